"""The private key of an issued case set."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.strata import Strata, find_strata, read_labels, read_status
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold, tidy


@dataclass(frozen=True)
class Key:
    """Each blinded case's stratum and, if the key says, the cases that each reader was given and the modalities."""

    cases: list[str] = field(repr=False)
    stratum: Array = field(repr=False)
    strata: Strata
    assigned: dict[str, Array] = field(repr=False)
    modalities: list[str]


def _rows_by_name(table: Table, column: str) -> dict[str, Array]:
    """The rows that list each name, in a column of JSON lists."""
    if column not in table:
        return {}
    codes, cells = table.distinct(column)
    try:
        lists = [[str(name) for name in json.loads(cell)] for cell in cells]
    except (ValueError, TypeError):
        raise table.error(
            column, "this is no longer as it was issued. Restore the key, or delete the column."
        ) from None
    names = dict.fromkeys(name for names in lists for name in names)
    return {name: np.flatnonzero(np.array([name in names for names in lists])[codes]) for name in names}


def read_key(path: Path) -> Key:
    table = read_table(path, ["case", "disease", "stratum", "population"], ["readers", "modalities"])
    cases = [fold(case.decode()) for case in table.unique_ids("case", "A key lists each case once.")]
    stratum, strata = find_strata(
        *read_labels(table, "stratum"), read_status(table, "disease", Codebook(None, [])), table.name
    )
    populations, sizes = table.counts("population"), np.zeros(len(strata.labels), dtype=int)
    sizes[stratum] = populations
    if (uneven := np.flatnonzero((sizes[stratum] != populations) | (populations == 0))).size:
        raise table.error("population", "all cases of a stratum must have the same, positive population.", uneven[0])
    strata = Strata(strata.labels, strata.diseased, sizes)
    return Key(cases, stratum, strata, _rows_by_name(table, "readers"), list(_rows_by_name(table, "modalities")))


def roster(parameter: str, given: list[str] | None, noun: str, limit: int) -> list[str]:
    """The names of readers or modalities, from a list of them or from their number.

    >>> roster("readers", ["2"], "Reader", 10)
    ['Reader 1', 'Reader 2']
    """
    names = [tidy(name) for name in given or ["1"]]
    if len(names) == 1 and names[0].isdecimal():
        names = [f"{noun} {number + 1}" for number in range(min(int(names[0]), limit + 1))]
    if not 0 < len(names) <= limit or len({fold(name) for name in names} - {""}) < len(names):
        raise InputError(f"`{parameter}` must be a number from 1 to {limit}, or as many names, none blank or repeated.")
    return names
