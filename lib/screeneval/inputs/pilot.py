"""Ratings that describe a population: a user's pilot or registry, or the published DMIST tables."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook, as_status
from screeneval.inputs.counts import read_counts
from screeneval.inputs.files import read_table
from screeneval.inputs.groups import read_labels
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.scale import Scale
from screeneval.inputs.strata import MAX_STRATA, find_strata, read_status, with_population
from screeneval.inputs.table import Table
from screeneval.inputs.unused import check_unused
from screeneval.locations import PUBLISHED

PUBLISHED_FILES = [
    PUBLISHED / f"{name}.csv" for name in ("dmist_joint", "dmist_digital_7pt", "dmist_digital_birads", "zur_tables")
]
_ADVICE = {
    "count": "call the column `count`",
    "weight": "give each row's `stratum` instead, and the strata's sizes as `population`",
    "person": "keep one reader's ratings, and one row for each person",
}


@dataclass(frozen=True)
class Pilot:
    """`rows` of `disease`, `stratum`, `rating` and the `count` of cases. `unrated` cases were left out."""

    rows: pd.DataFrame = field(repr=False)
    strata: pd.DataFrame
    table: Table
    unrated: int

    @cached_property
    def rated(self) -> pd.Series:
        """The cases in each stratum."""
        return self.rows.groupby("stratum")["count"].sum()


def read_pilot(
    data: Source,
    scale: Scale,
    population: Source | None = None,
    *,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
) -> Pilot:
    """Read the columns `disease`, `rating` and, if present, `stratum` and `count`."""
    required = ["disease", "rating", *(["stratum"] if population is not None else [])]
    is_data = not scale.prefix  # and not case_set's `pilot`, which has no `sheet` and whose sizes are the registry's
    table, book = read_table(data, [required], sheet, alone=is_data), Codebook(codes, [*required, "stratum"])
    counted, count = read_counts(table, None, [*required, "stratum"], ignore, "add up like rows, without IDs")
    rating, is_cancer = scale.read(table, "rating", book), read_status(table, "disease", book)
    label = read_labels(table, "stratum", MAX_STRATA, book, count)
    unasked = {"count": counted, "weight": population is not None or not is_data}
    advice = {kind: text for kind, text in _ADVICE.items() if not unasked.get(kind)}
    check_unused(table, [*required, "stratum", counted], ignore, advice)
    kept = np.flatnonzero(~np.isnan(rating) & (count > 0))
    if 2 * count[kept].sum() < count.sum():
        raise table.error("rating", "most cases have no rating. Keep only the rows of those that were to be rated.")
    stratum, strata = find_strata(label[kept], is_cancer[kept], table.name)
    scale.check(rating[kept], is_cancer[kept], count[kept], table.name, lambda at: table.place(kept[at]))
    rows = {"disease": as_status(is_cancer[kept]), "stratum": stratum, "rating": rating[kept], "count": count[kept]}
    strata = strata if population is None else with_population(strata, population, book)
    pilot = Pilot(pd.DataFrame(rows, kept), strata, table, int(count.sum() - count[kept].sum()))
    if pilot.rated.min() < 5:
        raise InputError(
            f"{table.name} has {pilot.rated.min()} rated in the stratum {pilot.rated.idxmin()}, "
            "and at least 5 are needed to judge its spread. Merge it with another."
        )
    return pilot


def published_margins(correlation: str) -> tuple[Array, Array, Array]:
    """The reconstructed non-cancer table of BI-RADS 1, 2, 0 by score, and the cancers by score and by BI-RADS."""
    joint, scores, birads = map(pd.read_csv, PUBLISHED_FILES[:3])
    noncancers = joint[joint["correlation"] == correlation].filter(like="score").to_numpy()
    by_score, by_birads = (table.loc[table["disease"] == 1, "count"].to_numpy() for table in (scores, birads))
    return noncancers, by_score, by_birads


def published_performance() -> pd.DataFrame:
    """Tables 5 to 8 of Zur et al. (2015)."""
    return pd.read_csv(PUBLISHED_FILES[3])
