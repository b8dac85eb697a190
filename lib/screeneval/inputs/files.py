"""The one reader of tables, whether a DataFrame or a file of any kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from screeneval.errors import InputError
from screeneval.inputs.delimited import read_delimited
from screeneval.inputs.header import Required, absent, check_size, column_key, no_header
from screeneval.inputs.kinds import Names, Source
from screeneval.inputs.table import Table, as_text, without_blank_rows
from screeneval.inputs.text import check_file, decoded, tidy

_DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".gz", ".imrmc")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_STATISTICAL = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
SUFFIXES = (*_DELIMITED, *_WORKBOOKS, *_STATISTICAL, ".parquet")


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    """These libraries raise errors of many classes for a file that is damaged or of another kind."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{path.name} cannot be opened as a {path.suffix} file ({str(error)[:200]}).") from None


def _framed(name: str, frame: pd.DataFrame, required: Required, **about: Any) -> Table:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = [tidy(str(column)) for column in frame.columns.tolist()]
    if absent(required, header):
        raise no_header(name, [[header]], required)
    check_size(name, *frame.shape)
    numbered = frame.set_axis(header, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return without_blank_rows(name, numbered, **about)


def _check_transport(path: Path) -> None:
    """A SAS transport file does not say how many rows it has, so the library reads what is there."""
    content = path.read_bytes()
    if len(content) % 80:
        raise InputError(f"{path.name} is not a whole SAS transport file. It may have been cut short.")
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        raise InputError(f"{path.name} holds several data sets. Export the one to be read by itself.")


def _statistical(path: Path, required: Required) -> Table:
    import pyreadstat

    kind = _STATISTICAL[path.suffix.lower()]
    read, options = getattr(pyreadstat, f"read_{kind}"), dict[str, Any](user_missing=True)
    if kind == "xport":
        _check_transport(path)
        options = {"encoding": "latin1"}  # it names none, and this one keeps every byte
    with _opening(path):
        about = read(str(path), metadataonly=True, **options)[1]
        check_size(path.name, about.number_rows or 0, about.number_columns)
        frame, about = read(str(path), disable_datetime_conversion=True, **options)
    for name, cells in frame.items() if kind == "xport" else ():
        if accented := [cell for cell in cells.unique() if isinstance(cell, str) and not cell.isascii()]:
            frame[name] = cells.replace({cell: decoded(cell.encode("latin1")) for cell in accented})
    labels = {
        column_key(name): {as_text(value): label for value, label in own.items()}
        for name, own in about.variable_value_labels.items()
    }
    missing = {column_key(name): set(values) for name, values in about.missing_user_values.items()}
    for name, ranges in about.missing_ranges.items():
        values = frame[name].dropna().unique()
        missing[column_key(name)] = {as_text(v) for v in values if any(r["lo"] <= v <= r["hi"] for r in ranges)}
    return _framed(path.name, frame, required, value_labels=labels, declared_missing=missing)


def _parquet(path: Path, required: Required) -> Table:
    from pyarrow.parquet import read_metadata

    with _opening(path):
        about = read_metadata(path)
        check_size(path.name, about.num_rows, about.num_columns)
        frame = pd.read_parquet(path, dtype_backend="pyarrow")  # which converts no value until it is used
    return _framed(path.name, frame, required)


def read_table(source: Source, required: Required, sheet: Names | None = None, alone: bool = False) -> Table:
    """A table that has the `required` columns. In a file, the header is the first row that names them all.

    A table that `sheet` could choose must stand `alone`: no other visible sheet may look like more of it.
    """
    suffix = source.suffix.lower() if isinstance(source, Path) else ""
    if sheet and suffix not in _WORKBOOKS:
        raise InputError("`sheet` is for a workbook, and `data` is not one.")
    if isinstance(source, pd.DataFrame):
        return _framed("The DataFrame", source, required)
    check_file(source)
    if suffix not in SUFFIXES:
        raise InputError(f"{source.name} is not a kind of table that can be read. Use one of {', '.join(SUFFIXES)}.")
    if suffix in _WORKBOOKS:
        from screeneval.inputs.workbook import read_workbook

        return read_workbook(source, required, sheet, alone)
    read = read_delimited if suffix in _DELIMITED else _statistical if suffix in _STATISTICAL else _parquet
    return read(source, required)
