"""What a row stands for: the columns that a study leaves out, and that could change its answer."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.header import column_key, resolve
from screeneval.inputs.identity import ID_WORDS, is_ordinary, looks_like_id, names_a_person, words
from screeneval.inputs.kinds import Names
from screeneval.inputs.table import SMALL, Table
from screeneval.inputs.text import suggestion

_KINDS = {
    "count": "the number that each row stands for",
    "weight": "a sampling weight",
    "person": "the ID of a person who has several rows",
}
_TALLY = {"n", "nn", "count", "counts", "cnt", "freq", "frequency", "num", "number", "total", "tally", "nobs"}
_COUNTED = {"women", "men", "people", "persons", "patients", "participants", "subjects", "cases", "screens", "exams"}
_FILLER = {"of", "no", "nr", "screened", "examinations", "records", "rows", "obs", "ratings", "in", "per", "row"}
_WEIGHT = r"(?<!body)(?<!birth)weight|^wt|wg?h?ts?($|_)|ip[tc]?w|^[psf]?w$|(inv|samp|incl)\w*(prob|frac)"
_SAMPLED = r"samp|survey|svy|design|prob|inv|ipw|iptw|ipcw|strat|final|freq|^pw|^sw|^fw|pweight"
_OF_THE_BODY = {"kg", "g", "lb", "lbs", "body", "birth", "tumour", "tumor", "prostate", "loss", "gain", "change"}


def _numbers(table: Table, column: str, whole: bool = False) -> Array:
    """A column's numbers, if it is one of numbers that are not negative; otherwise none."""
    with suppress(InputError):
        values = table.numbers(column, whole, missing=["na", "."])
        if (values := values[~np.isnan(values)]).size and values.min() >= 0:
            return values
    return np.empty(0)


def other_columns(table: Table, but: Iterable[str]) -> Iterator[tuple[str, tuple[Array, list[str]]]]:
    """The name and `Table.distinct` of each other column that can be read."""
    skipped = {"", *map(column_key, but)}
    for name, key in zip(table.columns, table.header, strict=True):
        if key not in skipped:
            with suppress(InputError):
                yield name, table.distinct(name)


def patterns(table: Table, columns: Iterable[str]) -> int:
    """How many different rows some columns make."""
    return len(pd.DataFrame(np.transpose([table.distinct(name)[0] for name in columns])).drop_duplicates())


def _cross_table(table: Table, column: str, used: Sequence[str]) -> bool:
    """Whether the rows are cells: the columns are codes, no pattern repeats, and many possible ones are there."""
    rows = len(table)
    if not 2 < rows <= SMALL or any(len(table.distinct(name)[1]) > 0.6 * rows + 1 for name in used):
        return False
    factors, combinations = [], 1
    for name, (_, levels) in other_columns(table, [column, *used]):
        if 1 < len(levels) <= rows / 2:
            factors.append(name)
            if (combinations := combinations * len(levels)) > 4 * rows:
                return False
    return patterns(table, [*used, *factors]) == rows >= combinations * patterns(table, used) / 4


def _like_count(table: Table, column: str, used: Sequence[str]) -> bool:
    own = set(words(column))
    stage = column_key(column) == "n" and "t" in table  # of TNM
    named = own & (_TALLY | _COUNTED) and own <= _TALLY | _COUNTED | _FILLER and not stage
    other = (is_ordinary(column) and not own & {*_TALLY, "size"}) or own & ID_WORDS or names_a_person(column)
    if not named and (other or len(table) > SMALL):
        return False
    values = _numbers(table, column, whole=True)
    numbering = len(values) > 3 and (np.diff(values) == 1).all()
    return bool(
        (values > 1).any() and not numbering and (named or (values.std() and _cross_table(table, column, used)))
    )


def _like_weight(table: Table, column: str) -> bool:
    key = column_key(column)
    if set(words(column)) & _OF_THE_BODY or not re.search(_WEIGHT, key):
        return False
    values = _numbers(table, column)
    if len(kinds := np.unique(values := values[~np.isin(values, (0, 999, 9999))])) < 2:
        return False
    light, heavy = np.quantile(values, [0.1, 0.9])
    of_people = 30 <= light <= heavy <= min(2.5 * light, 400) and len(kinds) >= min(10, len(values) / 3)
    return bool(re.search(_SAMPLED, key)) or not of_people


def _measured(table: Table, column: str) -> bool:
    """Whether a column starts with decimals, as no column of IDs does."""
    start = Table(table.name, table[column].iloc[:50].to_frame(column))
    return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in start.distinct(column)[1])


def _like_person(table: Table, column: str, unit: Array | None) -> bool:
    """Whether a column joins rows that the analysis takes to be independent `unit`s."""
    named = names_a_person(column) or set(words(column)) - ID_WORDS == {"case"}
    if not named and (is_ordinary(column) or _measured(table, column)):
        return False
    codes, ids = table.ids(column)
    if len(ids) == len(table) or len(ids) < (2 if named else 10):
        return False
    kept = np.flatnonzero(~ids.str.lower().isin(["", "na", "."])[codes])
    if unit is not None:
        pairs = kept[~pd.Index(unit[kept].astype(np.int64) * len(ids) + codes[kept]).duplicated()]
        if not named and len(pairs) > np.count_nonzero(
            np.bincount(unit[kept] + 1)
        ):  # it varies within a unit, so it is nobody's ID
            return False
        kept = pairs
    sizes = np.bincount(codes[kept])
    sizes = sizes[sizes > 0]
    if not (sizes > 1).any():
        return False
    if named:
        return len(sizes) > 2 or len(table) < 20  # two values are a yes and a no
    identifiers = set(words(column)) & ID_WORDS or all(map(looks_like_id, filter(None, ids[:50])))
    return bool(sizes.mean() <= 8 and (identifiers or (sizes.min() == sizes.max() and len(sizes) >= 20)))


def _looks_like(kind: str, table: Table, column: str, used: Sequence[str], unit: Array | None) -> bool:
    with suppress(InputError):  # what cannot be read is none of these
        if kind == "count":
            return _like_count(table, column, used)
        return _like_weight(table, column) if kind == "weight" else _like_person(table, column, unit)
    return False


def check_unused(
    table: Table, used: Iterable[str | None], ignore: Names | None, advice: Mapping[str, str], unit: Array | None = None
) -> None:
    """Stop at an unused column that looks like a `count`, a `weight` or a repeated `person`, if `advice` has that kind.

    `unit` numbers the rows that the analysis takes to be one person's.
    """
    columns = [name for name in used if name and name in table]
    settled = {"", *map(column_key, [*columns, *table.resolve(ignore or [])])}
    for name, kind in product(table.columns, advice):
        if column_key(name) not in settled and _looks_like(kind, table, name, columns, unit):
            problem = f"this looks like {_KINDS[kind]}. If it is, {advice[kind]}. If not, list it in `ignore`."
            raise table.error(name, problem)


def present(table: Table, column: str, ignore: Names | None) -> str | None:
    """A column that is used without being named, if the table has it and it is not to be ignored."""
    return column if column in table and column not in map(column_key, table.resolve(ignore or [])) else None


def check_ignored(ignore: Names | None, tables: Iterable[Table]) -> None:
    """Stop if `ignore` names a column that no table has."""
    header = [name for table in tables for name in table.columns]
    keys = set(map(column_key, header))
    for name in resolve(ignore or [], keys):
        if column_key(name) not in keys:
            raise InputError(f"`ignore` names `{name}`, which is not a column. {suggestion(name, header[:40])}")
