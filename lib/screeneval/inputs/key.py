"""The private key of an issued case set, as an analysis needs it.

A key of format 1 has a row for each case. One of format 2 has a row for each name, a `status` and a `design`.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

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
FORMAT = 2
COLUMNS = "case id disease stratum population readers modalities session status reserve entry design role"
STUDY, RESERVE, PRACTICE, WITHDRAWN = STATUSES = "study", "reserve", "practice", "withdrawn"
EDITED = "this is no longer as it was issued. Restore the key from your backup."


@dataclass(frozen=True)
class Step:
    """One issue of files: the `readers` who joined, with their numbers, and the cases `withdrawn`, with any reserve."""

    readers: dict[str, int]
    withdrawn: dict[str, str]


@dataclass(frozen=True)
class Design:
    """What it takes, beside the cases, to write every worklist again. `format` is that of the worklists."""

    format: int
    seed: int
    groups: int
    modalities: list[str]
    steps: list[Step]
    rating_scale: list[str] | None = None
    range: list[float] | None = None
    decision: bool = False

    @property
    def readers(self) -> dict[str, int]:
        return {name: number for step in self.steps for name, number in step.readers.items()}


@dataclass(frozen=True)
class Key:
    """The study's `cases`, each with its `stratum`, its `place` in the draw and its `row` of the `table`.

    `names` gives every blinded name's `status`, `session` and, in the study, `case`. Readers are `assigned` cases.
    """

    cases: pd.DataFrame = field(repr=False)
    names: pd.DataFrame = field(repr=False)
    strata: pd.DataFrame
    assigned: dict[str, Array] = field(repr=False)
    modalities: list[str]
    design: Design | None
    table: Table
    files: list[Path]

    @property
    def numbers(self) -> dict[str, int]:
        return self.design.readers if self.design else {}


def issued_name(stem: str, step: int) -> str:
    """
    >>> issued_name("key", 1), issued_name("pull_list", 2)
    ('key.csv', 'pull_list_2.csv')
    """
    return f"{stem}{f'_{step}' * (step > 1)}.csv"


def _design(table: Table) -> Design | None:
    if "entry" not in table or "design" not in table:
        return None
    try:
        (text,) = filter(None, table.distinct("design")[1])
        if json.loads(text)["format"] > FORMAT:
            raise InputError(f"{table.name} was issued by a later release of screeneval. Upgrade to read it.")
        return TypeAdapter(Design).validate_json(text)
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise error if isinstance(error, InputError) else table.error("design", EDITED) from None


def _rows_by_name(table: Table, column: str, rows: Array) -> dict[str, Array]:
    """Those of the `rows` that list each name, in a column of JSON lists."""
    if column not in table:
        return {}
    codes, cells = table.distinct(column)
    try:
        lists = [[str(name) for name in json.loads(cell)] for cell in cells]
    except (ValueError, TypeError):
        raise table.error(column, EDITED) from None
    names = dict.fromkeys(name for names in lists for name in names)
    return {name: np.flatnonzero(np.array([name in names for names in lists])[codes[rows]]) for name in names}


def _read(source: Source) -> Key:
    table = read_table(source, ["case", "disease", "stratum", "population"])
    (codes, ids), design = table.ids("case"), _design(table)
    table.check_unique("case", codes, ids, "A key lists each case once.")
    if (ids == "").any() or len(set(map(fold, ids))) < len(table):
        raise table.error("case", "each case needs a name of its own. Restore the key from your backup.")
    status, entry, session = np.full(len(table), STUDY), np.arange(len(table)) + 1, np.ones(len(table), dtype=int)
    if design:
        status, entry = np.asarray(table.labels("status", len(STATUSES))), table.counts("entry")
        session = table.counts("session")
        if not set(status) <= set(STATUSES) or sorted(entry[session == 1]) != list(range(1, entry.max() + 1)):
            raise table.error("status", EDITED)
    rows = np.flatnonzero((session == 1) & (status == STUDY))
    is_cancer, labels = read_status(table, "disease", Codebook(None, [])), table.labels("stratum", MAX_STRATA)
    stratum, strata = find_strata(labels[rows], is_cancer[rows], table.name)
    populations, sizes = table.counts("population")[rows], np.zeros(len(strata), dtype=int)
    sizes[stratum.codes] = populations
    if (uneven := rows[(sizes[stratum.codes] != populations) | (populations == 0)]).size:
        raise table.error("population", "all cases of a stratum must have the same, positive population.", uneven[0])
    assigned = _rows_by_name(table, "readers", rows)
    enrolled, places = design.readers if design else {}, dict(zip(ids[codes], (entry - 1).tolist(), strict=True))
    for step in design.steps if design else ():
        places |= {new: places.get(old, 0) for old, new in step.withdrawn.items()}
    names, case = ids[codes[rows]], pd.Index(entry[rows]).get_indexer(pd.Index(entry))
    return Key(
        pd.DataFrame({"stratum": stratum, "place": [places[name] for name in names], "row": rows}, names),
        pd.DataFrame({"status": status, "session": session, "case": case}, ids[codes]),
        strata.assign(population=sizes),
        {name: assigned[name] for name in [*enrolled, *assigned] if name in assigned},
        list(_rows_by_name(table, "modalities", rows)),
        design,
        table,
        [source] if isinstance(source, Path) else [],
    )


def read_key(source: Source, latest: bool = True) -> Key:
    """A key or, if amendments have put later ones of the same study beside it, the `latest`."""
    key = _read(source)
    if latest and isinstance(source, Path):
        later = {path.stem[4:]: path for path in source.parent.glob("key_*.csv")}
        last = max(map(int, filter(str.isdecimal, later)), default=0)
        if last > (len(key.design.steps) if key.design else 1):
            amended = _read(later[str(last)])
            if amended.design and key.names.index.isin(amended.names.index).all():
                return amended
    return key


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
