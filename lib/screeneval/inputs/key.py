"""The private key of an issued case set."""

import json
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.kinds import Source
from screeneval.inputs.strata import MAX_STRATA, find_strata, read_status
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold, tidy

MAX_READERS = 200
MAX_MODALITIES = 10


@dataclass(frozen=True)
class Key:
    """Each blinded case's `stratum` and, if the key says, the modalities and the rows that each reader was given."""

    cases: pd.DataFrame = field(repr=False)
    strata: pd.DataFrame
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
        raise table.error(column, "this is no longer as it was issued. Restore the key from your backup.") from None
    names = dict.fromkeys(name for names in lists for name in names)
    return {name: np.flatnonzero(np.array([name in names for names in lists])[codes]) for name in names}


def read_key(source: Source) -> Key:
    table = read_table(source, ["case", "disease", "stratum", "population"])
    codes, ids = table.ids("case")
    table.check_unique("case", codes, ids, "A key lists each case once.")
    is_cancer = read_status(table, "disease", Codebook(None, []))
    stratum, strata = find_strata(table.labels("stratum", MAX_STRATA), is_cancer, table.name)
    populations, sizes = table.counts("population"), np.zeros(len(strata), dtype=int)
    sizes[stratum.codes] = populations
    if (uneven := np.flatnonzero((sizes[stratum.codes] != populations) | (populations == 0))).size:
        raise table.error("population", "all cases of a stratum must have the same, positive population.", uneven[0])
    cases = pd.DataFrame({"stratum": stratum}, ids[codes])
    if (ids == "").any() or len(set(map(fold, ids))) < len(cases):
        raise table.error("case", "each case needs a name of its own. Restore the key from your backup.")
    readers, modalities = _rows_by_name(table, "readers"), list(_rows_by_name(table, "modalities"))
    return Key(cases, strata.assign(population=sizes), readers, modalities)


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
