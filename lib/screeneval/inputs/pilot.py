"""Ratings that describe a population: a user's pilot or registry, or the published DMIST tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.kinds import Codes
from screeneval.inputs.scale import check_scale, read_rating
from screeneval.inputs.strata import Strata, find_strata, for_every_stratum, read_labels, read_population, read_status
from screeneval.locations import PUBLISHED

PUBLISHED_FILES = [
    PUBLISHED / f"{name}.csv" for name in ("dmist_joint", "dmist_digital_7pt", "dmist_digital_birads", "zur_tables")
]
PUBLISHED_NOTE = (
    "This is the example population: digital mammography in the DMIST trial, rated on seven points and stratified by "
    "BI-RADS, as tabulated by Zur, Pesce and Jiang (Acad Radiol 2015;22:580-590)."
)


@dataclass(frozen=True)
class Pilot:
    """Rows of a stratum, a rating and the cases that have them. `unrated` cases were left out."""

    stratum: Array = field(repr=False)
    rating: Array = field(repr=False)
    count: Array = field(repr=False)
    strata: Strata
    unrated: int

    @property
    def rated(self) -> Array:
        """The cases in each stratum."""
        return np.bincount(self.stratum, self.count).astype(int)

    @property
    def thin(self) -> list[str]:
        """The strata whose spread is poorly known."""
        return [name for name, cases in zip(self.strata.names, self.rated, strict=True) if cases < 20]

    def matched_to(self, strata: Strata) -> "Pilot":
        """The same ratings, numbered by a registry's strata, which must be the same ones."""
        numbered = [(name, at + 1) for at, name in enumerate(self.strata.names)]
        place = np.argsort(for_every_stratum(numbered, strata.names, "`pilot`"))
        return Pilot(place[self.stratum], self.rating, self.count, strata, self.unrated)


def read_pilot(
    data: Path, population: Path | None = None, scale: Sequence[str] | None = None, codes: Codes | None = None
) -> Pilot:
    """Read the columns `disease`, `rating` and, if present, `stratum` and `count`."""
    table = read_table(data, ["disease", "rating", *(["stratum"] if population else [])], ["stratum", "count"])
    book = Codebook(codes, ["disease", "rating"])
    count, rating = table.counts("count"), read_rating(table, "rating", scale, book)
    (label, labels), is_cancer = read_labels(table, "stratum"), read_status(table, "disease", book)
    kept = ~np.isnan(rating) & (count > 0)
    stratum, strata = find_strata(label[kept], labels, is_cancer[kept], table.name)
    if not scale:
        check_scale(rating[kept], is_cancer[kept], count[kept], table.name)
    strata = read_population(population, strata, book) if population else strata
    pilot = Pilot(stratum, rating[kept], count[kept], strata, int(count[~kept].sum()))
    if pilot.rated.min() < 5:
        raise InputError(
            f"{table.name} has {pilot.rated.min()} rated in the stratum {strata.names[pilot.rated.argmin()]}, "
            "and at least 5 are needed to judge its spread. Merge it with another."
        )
    return pilot


def published_margins(correlation: str) -> tuple[Array, Array, Array]:
    """The reconstructed non-cancer table of BI-RADS 1, 2, 0 by score, and the cancers by score and by BI-RADS."""
    joint, scores, birads = map(pd.read_csv, PUBLISHED_FILES[:3])
    noncancers = joint[joint["correlation"] == correlation].filter(like="score").to_numpy()
    by_score, by_birads = (table.query("disease == 1")["count"].to_numpy() for table in (scores, birads))
    return noncancers, by_score, by_birads


def published_performance() -> pd.DataFrame:
    """Tables 5 to 8 of Zur et al. (2015)."""
    return pd.read_csv(PUBLISHED_FILES[3])
