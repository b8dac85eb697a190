"""The one reader of tables: CSV, TSV, Excel, Stata and SPSS, as people really save them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.table import Table, column_key
from screeneval.inputs.text import MAX_BYTES, check_file, read_text, suggestion, tidy

MAX_ROWS = 10_000_000
_HEADER_WITHIN = 50
_WIDEST = 256
_Sheet = tuple[list[str], int, dict[int, Array], dict[int, dict[str, str]]]
"""A header, its row number, the columns under it by position, and any labels of their values."""


def _find_header(layouts: dict[str, list[list[str]]], required: Sequence[str], name: str) -> list[tuple[str, int]]:
    """In each layout (a separator, or a sheet) that has one, the first row with all the required columns."""
    wanted, found, nearest = {column_key(column) for column in required}, [], (0, 0, [""])
    for layout, rows in layouts.items():
        for number, row in enumerate(rows):
            keys = {column_key(cell) for cell in row} - {""}
            if wanted <= keys:
                found.append((layout, number))
                break
            nearest = max(nearest, (len(wanted & keys), len(keys), row), key=lambda entry: entry[:2])
    if found:
        return found
    header = [tidy(cell) for cell in nearest[2] if tidy(cell)]
    if not header:
        raise InputError(f"{name} is empty.")
    absent = next(column for column in required if column_key(column) not in map(column_key, header))
    raise InputError(f"{name} has no column `{absent}` in a header row. {suggestion(absent, header[:40])}")


def _check_rows(rows: int, name: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has about {rows:,} rows, and the limit is {MAX_ROWS:,}.")


def _delimited(path: Path, required: Sequence[str], wanted: set[str]) -> _Sheet:
    text = read_text(path)
    top = list(islice(io.StringIO(text[:1_000_000], newline=""), _HEADER_WITHIN))
    layouts = {
        mark: [next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for line in top] for mark in ",;\t|"
    }
    separator, above = min(_find_header(layouts, required, path.name), key=lambda found: found[1])
    header, body = layouts[separator][above], text[sum(map(len, top[:above])) :].encode()
    line_end = b"\n" if b"\n" in body else b"\r"
    lines = int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord(line_end))) - body.endswith(line_end)
    _check_rows(lines, path.name)
    # Fixed-width bytes are parsed several times faster than strings. Of a column that is not wanted,
    # one byte shows whether a row is blank, and a spare column shows rows that spill over.
    used = [at for at, cell in enumerate(header) if column_key(cell) in wanted]
    sample = [row for row in layouts[separator][above + 1 :] if len(row) >= len(header)]
    widths = dict.fromkeys(range(len(header) + 1), 1)
    widths |= {at: 8 * (max((len(row[at]) for row in sample), default=0) // 7 + 1) for at in used}
    while True:
        columns = _parse(path, body, separator, widths, above)
        full = [at for at in used if columns[at].view(np.uint8)[widths[at] - 1 :: widths[at]].any()]
        if not full:
            break
        if widths[widest := max(full, key=widths.__getitem__)] >= _WIDEST:
            raise InputError(
                f"{path.name}, column `{tidy(header[widest])}`: a cell is hundreds of characters long. "
                "Check the quotation marks."
            )
        widths |= {at: 4 * widths[at] for at in full}
    if len(columns[0]) < lines:
        _check_quotes(body.decode(), separator, len(header), path.name, above)
    if (spilled := np.flatnonzero(columns.pop(len(header)).view(np.uint8))).size:
        raise InputError(
            f"{path.name}: row {spilled[0] + above + 2} has more cells than the header. "
            f"A value that holds {separator!r} needs quotes around it."
        )
    return header, above + 1, columns, {}


def _check_quotes(text: str, separator: str, columns: int, name: str, above: int) -> None:
    """Stop if a cell that runs over several lines is really rows between two stray quotation marks."""
    csv.field_size_limit(MAX_BYTES)
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(rows):
        if any(0 < cell.count("\n") * (columns - 1) <= cell.count(separator) for cell in row):
            raise InputError(
                f"{name}, row {number + above + 1}: a stray quotation mark swallows the rows after it. Remove it."
            )


def _parse(path: Path, body: bytes, separator: str, widths: dict[int, int], above: int) -> dict[int, Array]:
    types: dict[Any, Any] = {at: f"S{width}" for at, width in widths.items()}
    as_saved = len(body) == path.stat().st_size and body.isascii()
    try:
        frame = pd.read_csv(
            path if as_saved else io.BytesIO(body),  # pandas reads a path on all cores
            sep=separator,
            names=list(types),
            dtype=types,
            na_filter=False,
            skipinitialspace=b" " in body,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        line = re.search(r"line (\d+)", str(error))
        problem = (
            f"row {int(line[1]) + above} has more cells than the header" if line else "a quotation mark is never closed"
        )
        raise InputError(f"{path.name}: {problem}.") from None
    return {at: np.ascontiguousarray(frame[at], dtype=kind)[1:] for at, kind in types.items()}


def _as_text(cell: Any) -> str:
    """A cell as a CSV file would hold it."""
    if cell is None or cell != cell:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_bytes(cells: Iterable[Any], wanted: bool) -> Array:
    texts = [_as_text(cell).strip()[: _WIDEST if wanted else 1].encode() for cell in cells]
    return np.array(texts, dtype=f"S{8 * (max(map(len, texts), default=0) // 8 + 1)}")


def _workbook(path: Path, required: Sequence[str], wanted: set[str]) -> _Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    check_file(path, limit=100_000_000)
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except CalamineError as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it again, without a password."
        ) from None
    tops = {name: [list(map(_as_text, row)) for row in rows[:_HEADER_WITHIN]] for name, rows in sheets.items()}
    (sheet, above), *others = _find_header(tops, required, path.name)
    if others:
        raise InputError(f"{path.name}: sheets {sheet!r} and {others[0][0]!r} both hold these columns. Keep one.")
    header, rows = tops[sheet][above], sheets[sheet][above + 1 :]
    columns = {at: _as_bytes((row[at] for row in rows), column_key(name) in wanted) for at, name in enumerate(header)}
    return header, above + 1, columns, {}


def _statistical(path: Path, required: Sequence[str], wanted: set[str]) -> _Sheet:
    import pyreadstat

    read: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        about = read(str(path), metadataonly=True)[1]
        _find_header({"": [about.column_names]}, required, path.name)
        _check_rows(about.number_rows or 0, path.name)
        frame, about = read(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path.name} cannot be opened as a Stata or SPSS file ({error}).") from None
    columns, labels = {}, {}
    for at, name in enumerate(frame):
        codes, values = pd.factorize(frame[name], use_na_sentinel=False)
        columns[at] = _as_bytes(values, column_key(name) in wanted)[codes]
        labels[at] = {_as_text(value): label for value, label in about.variable_value_labels.get(name, {}).items()}
    return list(frame), 0, columns, labels


READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), _delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _workbook),
    **dict.fromkeys((".dta", ".sav", ".zsav"), _statistical),
}


def _blank_rows(columns: Iterable[Array], rows: Array) -> Array:
    blank = rows
    for cells in columns:
        blank = blank[cells.view(np.uint8)[:: cells.itemsize][blank] == 0]
    return blank


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The named columns of a file, as text. The header is the first row that has all the required ones."""
    check_file(path)
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path.name} is not a kind of table that can be read. Use one of {', '.join(READERS)}.")
    wanted = {column_key(column) for column in (*required, *optional)}
    header, above, columns, labels = READERS[path.suffix.lower()](path, required, wanted)
    keys = [column_key(cell) for cell in header]
    for key in sorted(wanted):
        if keys.count(key) > 1:
            raise InputError(f"{path.name} has more than one column called `{tidy(header[keys.index(key)])}`.")
    rows = np.arange(len(columns[0]))
    blank = _blank_rows(columns.values(), rows)
    if len(blank) == len(rows):
        raise InputError(f"{path.name} has a header but no rows under it.")
    kept = np.delete(rows, blank) if len(blank) else slice(None)
    cells = {key: columns[at][kept] for at, key in enumerate(keys) if key in wanted}
    return Table(
        path.name, tuple(keys), rows[kept] + above + 1, len(blank), cells, {keys[at]: labels[at] for at in labels}
    )
