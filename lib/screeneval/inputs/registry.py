"""A registry's export of examinations, from which a case set is drawn."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import NEGATIVE, POSITIVE, Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.kinds import Codes
from screeneval.inputs.strata import Strata, find_strata, read_labels
from screeneval.inputs.table import decoded


@dataclass(frozen=True)
class Registry:
    """The eligible examinations, and how many rows were `excluded` for each reason."""

    ids: Array = field(repr=False)
    person: Array | None = field(repr=False)
    stratum: Array = field(repr=False)
    strata: Strata
    excluded: dict[str, int]
    recoding: pd.DataFrame = field(repr=False)

    @property
    def is_cancer(self) -> Array:
        return np.asarray(self.strata.diseased[self.stratum])

    def keep(self, rows: Array, reason: str) -> "Registry":
        """The registry with only these rows, the others being excluded for `reason`."""
        stratum, strata = find_strata(self.stratum[rows], self.strata.labels, self.is_cancer[rows], "The registry")
        person = None if self.person is None else self.person[rows]
        excluded = self.excluded | {reason: len(self.ids) - len(rows)}
        return Registry(
            self.ids[rows], person, stratum, replace(strata, sizes=np.bincount(stratum)), excluded, self.recoding
        )

    def check_strata(self, least: int) -> None:
        if (sizes := np.bincount(self.stratum)).min() < least:
            raise InputError(
                f"The stratum {self.strata.names[sizes.argmin()]} has {sizes.min()} eligible in the registry, and "
                f"at least {least} are needed. Merge it with another, "
                "or list it as `missing` in `codes` to leave it out."
            )


def read_registry(
    data: Path,
    id: str | None = None,
    disease: str | None = None,
    stratum: str | None = None,
    person: str | None = None,
    codes: Codes | None = None,
) -> Registry:
    """Read a row per examination. Columns default to their own names; `stratum` and `person` may be absent."""
    named = [id or "id", disease or "disease", *filter(None, (stratum, person))]
    (id, disease), stratum, person = named[:2], stratum or "stratum", person or "person"
    table, book = read_table(data, named, [stratum, person]), Codebook(codes, [disease, stratum])
    ids = decoded(
        table.unique_ids(id, "Each examination needs an ID of its own; name the person's column as `person`.")
    )
    people = decoded(table.ids(person)) if person in table else None
    status = book.read(table, disease)
    label, labels = read_labels(table, stratum, missing=book.missing(stratum))
    faults = {
        "No ID": ids == "",
        "No person": people == "" if people is not None else False,
        "No disease status": (status != POSITIVE) & (status != NEGATIVE),
        "No stratum": (np.array(labels) == "")[label] & (stratum in table),
    }
    eligible, excluded = np.ones(len(table), dtype=bool), {"Blank row": table.blank_rows}
    for reason, faulty in faults.items():
        excluded[reason] = int((eligible & faulty).sum())
        eligible &= np.logical_not(faulty)
    rows, strata = find_strata(label[eligible], labels, status[eligible] == POSITIVE, table.name)
    return Registry(
        ids[eligible],
        None if people is None else people[eligible],
        rows,
        replace(strata, sizes=np.bincount(rows)),
        excluded,
        book.recoding(),
    )
