"""What a row stands for: the columns that a study leaves out, and that could change its answer."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.header import column_key, resolve
from screeneval.inputs.identity import ID_WORDS, is_ordinary, looks_like_id, names_a_person, words
from screeneval.inputs.kinds import Names
from screeneval.inputs.table import Table
from screeneval.inputs.text import suggestion

_KINDS = {
    "count": "the number that each row stands for",
    "weight": "a sampling weight",
    "person": "the ID of a person who has several rows",
}
_TALLY = {"n", "nn", "count", "counts", "cnt", "freq", "frequency", "num", "number", "total", "tally", "nobs"}
_COUNTED = {"women", "men", "people", "persons", "patients", "participants", "subjects", "cases", "screens", "exams"}
_FILLER = {"of", "no", "nr", "screened", "examinations", "records", "rows", "obs", "ratings", "in", "per", "row"}
_WEIGHT = {"weight", "weights", "wt", "wts", "wgt", "wght", "w"}
_SAMPLED = r"samp|survey|svy|design|prob|inv|ipw|iptw|ipcw|strat|final|freq|^pw|^sw|^fw|pweight"
_OF_THE_BODY = {"kg", "g", "lb", "lbs", "body", "birth", "tumour", "tumor", "prostate", "loss", "gain", "change"}


def _numbers(table: Table, column: str, whole: bool = False) -> Array:
    """A column's numbers, if it is one of numbers that are not negative; otherwise none."""
    with suppress(InputError):
        values = table.numbers(column, whole, missing=["na", "."])
        if (values := values[~np.isnan(values)]).size and values.min() >= 0:
            return values
    return np.empty(0)


def other_columns(table: Table, but: Iterable[str]) -> dict[str, tuple[Array, list[str]]]:
    """`Table.distinct` of each other column that can be read."""
    columns, skipped = dict[str, tuple[Array, list[str]]](), {"", *map(column_key, but)}
    for name in table.columns:
        with suppress(InputError):
            columns |= {} if column_key(name) in skipped else {name: table.distinct(name)}
    return columns


def patterns(table: Table, column: str, used: Sequence[str]) -> tuple[int, int]:
    """How many patterns the rows make in the `used` columns and in others of few values, and how many they could."""
    coded = [table.distinct(name)[0] for name in used]
    factors = [each for each in other_columns(table, [column, *used]).values() if 2 * len(each[1]) <= len(table)]
    own, every = (
        len(pd.DataFrame(np.transpose(codes)).drop_duplicates()) for codes in (coded, coded + [c for c, _ in factors])
    )
    return every, own * prod(len(levels) for _, levels in factors)


def _cross_table(table: Table, column: str, used: Sequence[str]) -> bool:
    """Whether the rows are cells: the columns are codes, no pattern repeats, and many possible ones are there."""
    if not 2 < len(table) <= 5000 or any(len(table.distinct(name)[1]) > 0.6 * len(table) + 1 for name in used):
        return False
    seen, possible = patterns(table, column, used)
    return seen == len(table) and possible <= 4 * seen


def _like_count(table: Table, column: str, used: Sequence[str]) -> bool:
    own = set(words(column))
    named = own & (_TALLY | _COUNTED) and own <= _TALLY | _COUNTED | _FILLER
    if not named and (is_ordinary(column) or own & ID_WORDS or names_a_person(column)):
        return False
    values = _numbers(table, column, whole=True) if named or _cross_table(table, column, used) else np.empty(0)
    numbering = len(values) > 3 and (np.diff(values) == 1).all()
    return bool((values > 1).any()) and not numbering


def _like_weight(table: Table, column: str) -> bool:
    own, key = set(words(column)), column_key(column)
    if own & _OF_THE_BODY or not (own & _WEIGHT or re.search(r"ipw|iptw|ipcw|(?<!body)weight$|wg?t$|^[ps]w$", key)):
        return False
    values = _numbers(table, column)
    if len(kinds := np.unique(values)) < 2:
        return False
    light, heavy = np.quantile(values, [0.1, 0.9])
    of_people = 30 <= light <= heavy <= min(2.5 * light, 400) and len(kinds) >= min(10, len(values) / 3)
    return bool(re.search(_SAMPLED, key)) or not of_people


def _like_person(table: Table, column: str, unit: Array | None) -> bool:
    """Whether a column joins rows that the analysis takes to be independent `unit`s."""
    named = names_a_person(column) or set(words(column)) - ID_WORDS == {"case"}
    if not named and is_ordinary(column):
        return False
    codes, ids = table.ids(column)
    if len(ids) == len(table) or len(ids) < (2 if named else 10):
        return False
    kept = np.flatnonzero(~ids.str.lower().isin(["", "na", "."])[codes])
    if unit is not None:
        pairs = kept[~pd.Index(unit[kept].astype(np.int64) * len(ids) + codes[kept]).duplicated()]
        if not named and len(pairs) > len(np.unique(unit[kept])):  # it varies within a unit, so it is nobody's ID
            return False
        kept = pairs
    sizes = np.bincount(codes[kept])
    sizes = sizes[sizes > 0]
    if not (sizes > 1).any():
        return False
    if named:
        return len(sizes) > 2 or len(table) < 20  # two values are a yes and a no
    identifiers = set(words(column)) & ID_WORDS or all(map(looks_like_id, filter(None, ids[:50])))
    return bool(sizes.mean() <= 20 and (identifiers or (sizes.min() == sizes.max() and len(sizes) >= 20)))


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
