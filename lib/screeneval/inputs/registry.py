"""A registry's export of examinations, from which a case set is drawn."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.inputs.codes import Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.groups import check_roles, read_labels, read_people
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.strata import MAX_STRATA
from screeneval.inputs.table import Table
from screeneval.inputs.unused import check_unused, present

REASONS = ("", "No ID", "No person", "No disease status", "No stratum", "Another examination of the same person")
_ADVICE = {
    "count": "the cases cannot be drawn from this table: give a row for each examination",
    "weight": "the strata's sizes here are not the population's: give the whole registry",
    "person": "name it as `person`",
}


@dataclass(frozen=True)
class Registry:
    """`rows` of `id`, `disease`, `stratum`, any `person`, and the reason for which a row is `excluded`, or ""."""

    rows: pd.DataFrame = field(repr=False)
    table: Table
    recoding: pd.DataFrame = field(repr=False)


def read_registry(
    data: Source,
    id: str | None = None,
    disease: str | None = None,
    stratum: str | None = None,
    person: str | None = None,
    *,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
) -> Registry:
    """Read a row per examination. Columns default to their own names; `stratum` and `person` may be absent."""
    id, disease = id or "id", disease or "disease"
    table = read_table(data, [[id, disease, *filter(None, (stratum, person))]], sheet, alone=True)
    stratum, person = stratum or present(table, "stratum", ignore), person or present(table, "person", ignore)
    check_roles({"id": id, "person": person, "disease": disease, "stratum": stratum})
    book = Codebook(codes, [disease, stratum or "stratum", id, *filter(None, [person])])
    number, ids = read_people(table, id, book)
    advice = "Each examination needs an ID of its own; name the person's column as `person`."
    table.check_unique(id, number, ids, advice)
    rows = pd.DataFrame(
        {
            "id": ids[number],
            "disease": book.read(table, disease),
            "stratum": read_labels(table, stratum, MAX_STRATA, book),
        }
    )
    if person:
        number, people = read_people(table, person, book)
        rows["person"] = people[number]
    check_unused(table, [id, disease, stratum, person], ignore, _ADVICE, number if person else None)
    faults = [
        rows["id"] == "",
        rows["person"] == "" if person else False,
        ~rows["disease"].isin(["positive", "negative"]),
        (rows["stratum"] == "") & bool(stratum),
    ]
    reason = np.select([np.asarray(fault) for fault in faults], range(1, 5))
    rows["excluded"] = pd.Categorical.from_codes(reason, pd.Index(REASONS))
    unplanned = reason[(reason != 4) | (stratum is None or not book.missing(stratum))]  # `codes` may drop strata
    if 2 * np.count_nonzero(unplanned) > len(unplanned):
        commonest = REASONS[np.bincount(unplanned)[1:].argmax() + 1].lower().replace(" id", " ID")
        raise InputError(
            f"{table.name}: {np.count_nonzero(unplanned):,} of {len(rows):,} rows would be excluded, most often for "
            f"having {commonest}. Fill that column in, or remove the rows that are not of the population."
        )
    return Registry(rows, table, book.recoding())
