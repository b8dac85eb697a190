"""A registry's export of examinations, from which a case set is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.groups import check_roles, read_crossed, read_labels, read_people
from screeneval.inputs.header import column_key
from screeneval.inputs.key import COLUMNS
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.strata import MAX_STRATA
from screeneval.inputs.table import Table
from screeneval.inputs.unused import check_unused, present

USED_BEFORE, SAME_PERSON = "In another set, or of a person who is", "Another examination of the same person"
REASONS = ("", "No ID", "No person", "No disease status", "No stratum", USED_BEFORE, SAME_PERSON)
_ADVICE = {
    "count": "the cases cannot be drawn from this table: give a row for each examination",
    "weight": "the strata's sizes here are not the population's: give the whole registry",
    "person": "name it as `person`",
}


@dataclass(frozen=True)
class Registry:
    """`rows` of `id`, `disease`, `stratum`, any `person`, and the reason for which a row is `excluded`, or "".

    `carried` holds the columns that go into the key, and `columns` names those of each role.
    """

    rows: pd.DataFrame = field(repr=False)
    carried: pd.DataFrame = field(repr=False)
    columns: dict[str, list[str]]
    table: Table
    recoding: pd.DataFrame = field(repr=False)


def read_registry(
    data: Source,
    id: str | None = None,
    disease: str | None = None,
    stratum: Names | None = None,
    person: str | None = None,
    subgroup: Names | None = None,
    *,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
) -> Registry:
    """Read a row per examination. Columns default to their own names; `stratum` and `person` may be absent."""
    id, disease = id or "id", disease or "disease"
    table = read_table(data, [[id, disease, *filter(None, [person])], stratum or [], subgroup or []], sheet, alone=True)
    strata = table.resolve(stratum or present(table, "stratum", ignore) or [])
    person, subgroups = person or present(table, "person", ignore), table.resolve(subgroup or [])
    check_roles({"id": id, "person": person, "disease": disease, "stratum": strata, "subgroup": subgroups})
    if taken := [name for name in subgroups if column_key(name) in COLUMNS.split()]:
        raise InputError(f"`subgroup` names `{taken[0]}`, and the key has a column of that name. Rename it.")
    book = Codebook(codes, [disease, *(strata or ["stratum"]), id, *filter(None, [person]), *subgroups])
    number, ids = read_people(table, id, book)
    advice = "Each examination needs an ID of its own; name the person's column as `person`."
    table.check_unique(id, number, ids, advice)
    rows = pd.DataFrame(
        {
            "id": ids[number],
            "disease": book.read(table, disease),
            "stratum": read_crossed(table, strata, MAX_STRATA, book),
        }
    )
    if person:
        number, people = read_people(table, person, book)
        rows["person"] = people[number]
    check_unused(table, [id, disease, *strata, person, *subgroups], ignore, _ADVICE, number if person else None)
    faults = [
        rows["id"] == "",
        rows["person"] == "" if person else False,
        ~rows["disease"].isin(["positive", "negative"]),
        (rows["stratum"] == "") & bool(strata),
    ]
    reason = np.select([np.asarray(fault) for fault in faults], range(1, 5))
    rows["excluded"] = pd.Categorical.from_codes(reason, pd.Index(REASONS))
    unplanned = reason[(reason != 4) | (not any(map(book.missing, strata)))]  # `codes` may drop strata
    if 2 * np.count_nonzero(unplanned) > len(unplanned):
        commonest = REASONS[np.bincount(unplanned)[1:].argmax() + 1].lower().replace(" id", " ID")
        raise InputError(
            f"{table.name}: {np.count_nonzero(unplanned):,} of {len(rows):,} rows would be excluded, most often for "
            f"having {commonest}. Fill that column in, or remove the rows that are not of the population."
        )
    names = dict.fromkeys(name for name in [*strata, *subgroups] if column_key(name) not in COLUMNS.split())
    carried = pd.DataFrame({name: read_labels(table, name, MAX_STRATA, book) for name in names}, rows.index)
    columns = {"id": [id], "person": [person] if person else [], "stratum": strata}
    return Registry(rows, carried, columns, table, book.recoding())


def _comparable(ids: pd.Series | pd.Index) -> pd.Index:
    """IDs as they may be after a spreadsheet has saved them. To exclude one too many does no harm."""
    return pd.Index(pd.Series(ids, dtype="str").str.lower().str.lstrip("'0"))


def used_before(registry: Registry, sources: Sequence[Source]) -> tuple[Array, list[str]]:
    """Whether each row is listed in some keys or tables of IDs, or is of a person who is; and notes on them."""
    rows, notes = registry.rows, []
    used = np.zeros(len(rows), dtype=bool)
    names = {role: [*registry.columns[role], role] for role in ("id", "person") if role in rows}
    every = [name for own in names.values() for name in own]
    for source in sources:
        table = read_table(source, [lambda keys: [name for name in every if column_key(name) in keys] or every[:1]])
        found = np.zeros(len(table), dtype=bool)
        for role, own in names.items():
            if column := next((name for name in own if name in table), None):
                codes, ids = table.ids(column)
                theirs, ours = _comparable(ids), _comparable(rows[role])
                used |= ours.isin(theirs[ids != ""]) & (rows[role] != "").to_numpy()
                found |= (theirs.isin(ours) & (ids != ""))[codes]
        if not found.any():
            raise InputError(f"`exclude`: none of the IDs in {table.name} is in the registry. Is it the right file?")
        if not found.all():
            notes.append(f"{table.name} has {(~found).sum():,} rows whose IDs are not in the registry.")
    if "person" in rows and used.any():
        used |= rows["person"].isin(rows["person"][used]).to_numpy()
    return used, notes
