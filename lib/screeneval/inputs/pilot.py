"""Ratings that describe a population: a user's pilot or registry, or the published DMIST tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook, as_status
from screeneval.inputs.counts import read_counts
from screeneval.inputs.files import read_table
from screeneval.inputs.groups import read_crossed, read_people
from screeneval.inputs.key import MAX_READERS
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.scale import Scale
from screeneval.inputs.strata import MAX_STRATA, find_strata, read_status, with_population
from screeneval.inputs.table import Table
from screeneval.inputs.unused import check_unused, present
from screeneval.locations import PUBLISHED

PUBLISHED_FILES = [
    PUBLISHED / f"{name}.csv" for name in ("dmist_joint", "dmist_digital_7pt", "dmist_digital_birads", "zur_tables")
]
_ADVICE = {
    "count": "call the column `count`",
    "weight": "give each row's `stratum` instead, and the strata's sizes as `population`",
    "person": "keep one row for each person or, if several readers rated each, call the columns `reader` and `case`",
}


@dataclass(frozen=True)
class Pilot:
    """`rows` of `disease`, `stratum`, `rating` and the `count` of ratings, and their `reader`.

    `rated` is the cases in each stratum, however many readers rated them. `unrated` ratings were left out.
    """

    rows: pd.DataFrame = field(repr=False)
    strata: pd.DataFrame
    table: Table
    unrated: int
    rated: pd.Series = field(repr=False)

    @property
    def readers(self) -> int:
        return int(self.rows["reader"].nunique())


def _cases_rated(table: Table, rows: pd.DataFrame, case: str | None, unit: Array | None) -> pd.Series:
    """The cases in each stratum: by their IDs if several readers rated them, or else as many as any reader rated."""
    by_reader = rows.pivot_table("count", "stratum", "reader", "sum", observed=False, fill_value=0)
    by_reader = by_reader.loc[:, by_reader.any()]
    if (fewest := by_reader.min(axis=1)).min() < 5:
        raise InputError(
            f"{table.name} has {fewest.min()} rated{' by one reader' * (by_reader.shape[1] > 1)} in the stratum "
            f"{fewest.idxmin()}, and at least 5 are needed to judge its spread. Merge it with another."
        )
    if not case or unit is None:
        return by_reader.max(axis=1)
    cases = rows.assign(case=unit[rows.index])
    if (again := cases.duplicated(["reader", "case"])).any():
        problem = "a reader rated this case more than once. Keep one modality's ratings, and one of each."
        raise table.error(case, problem, cases.index[again][0])
    if (unlike := cases.groupby("case")["stratum"].transform("nunique") > 1).any():
        raise table.error(case, "this case's rows differ in disease status or stratum.", cases.index[unlike][0])
    return cases.groupby("stratum")["case"].nunique()


def read_pilot(
    data: Source,
    scale: Scale,
    population: Source | None = None,
    *,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
    crossed: Sequence[str] = (),
) -> Pilot:
    """Read the columns `disease`, `rating` and, if present, `stratum`, `count`, `reader` and `case`.

    A registry's `crossed` columns may stand in for `stratum`.
    """
    required = ["disease", "rating", *(["stratum"] if population is not None else [])]
    is_data = not scale.prefix  # and not case_set's `pilot`, which has no `sheet` and whose sizes are the registry's
    table = read_table(data, [required], sheet, alone=is_data)
    by = list(crossed) if "stratum" not in table and all(name in table for name in crossed) else ["stratum"]
    book = Codebook(codes, [*required, "stratum", *by])
    counted, count = read_counts(table, None, [*required, *by, "reader"], ignore, "add up like rows, without IDs")
    rating, is_cancer = scale.read(table, "rating", book), read_status(table, "disease", book)
    label = read_crossed(table, by, MAX_STRATA, book, count)
    unasked = {"count": counted, "weight": population is not None or not is_data}
    advice = {kind: text for kind, text in _ADVICE.items() if not unasked.get(kind)}
    reader = table.labels(present(table, "reader", ignore), MAX_READERS)
    case = present(table, "case", ignore) if len(reader.categories) > 1 else None
    unit = read_people(table, case)[0] if case else None
    check_unused(table, [*required, *by, counted, "reader", case], ignore, advice, unit)
    kept = np.flatnonzero(~np.isnan(rating) & (count > 0))
    if 2 * count[kept].sum() < count.sum():
        raise table.error("rating", "most cases have no rating. Keep only the rows of those that were to be rated.")
    stratum, strata = find_strata(label[kept], is_cancer[kept], table.name)
    scale.check(rating[kept], is_cancer[kept], count[kept], table.name, lambda at: table.place(kept[at]))
    rows = {"disease": as_status(is_cancer[kept]), "stratum": stratum, "rating": rating[kept], "count": count[kept]}
    strata = strata if population is None else with_population(strata, population, book)
    frame = pd.DataFrame(rows | {"reader": reader[kept]}, kept)
    return Pilot(frame, strata, table, int(count.sum() - count[kept].sum()), _cases_rated(table, frame, case, unit))


def published_margins(correlation: str) -> tuple[Array, Array, Array]:
    """The reconstructed non-cancer table of BI-RADS 1, 2, 0 by score, and the cancers by score and by BI-RADS."""
    joint, scores, birads = map(pd.read_csv, PUBLISHED_FILES[:3])
    noncancers = joint[joint["correlation"] == correlation].filter(like="score").to_numpy()
    by_score, by_birads = (table.loc[table["disease"] == 1, "count"].to_numpy() for table in (scores, birads))
    return noncancers, by_score, by_birads


def published_performance() -> pd.DataFrame:
    """Tables 5 to 8 of Zur et al. (2015)."""
    return pd.read_csv(PUBLISHED_FILES[3])
