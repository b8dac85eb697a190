"""A reader study's ratings: returned worklists with their key, a long table, or counts by rating."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import as_status
from screeneval.inputs.key import MAX_MODALITIES, MAX_READERS, Key, read_key
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.rating_tables import RatingTables
from screeneval.inputs.scale import Scale, alike_scales
from screeneval.inputs.strata import find_strata, with_population
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.text import fold

USES = pd.Index(["used", "blank", "duplicate, same", "duplicate, conflicting", "unknown case"])
_IF_IMAGES = "name the column that tells them apart as `case`, and the person's as `cluster`"


@dataclass(frozen=True)
class Ratings:
    """`rows` of `reader`, `modality`, `case`, `disease`, `stratum`, `rating`, `count` and `use`, one of `USES`.

    `cases` gives each case's `stratum`, `count`, and any `weight` and `cluster`. `notes` say what else was left unused.
    """

    rows: pd.DataFrame = field(repr=False)
    cases: pd.DataFrame = field(repr=False)
    strata: pd.DataFrame
    key: Key | None
    tables: Sequence[Table]
    notes: list[str]


def _case(tables: RatingTables, key: Key | None) -> Labels:
    """Each row's case, among the key's or else all that have an ID, in order. An unknown case is NaN."""
    if "case" not in tables:
        rows = len(tables.tables[0])
        return pd.Categorical.from_codes(np.arange(rows), pd.RangeIndex(rows))
    named = tables.labels("case", key.cases.index.tolist() if key else ())
    known = key.cases.index if key else pd.Index(sorted(filter(None, named.categories.tolist()), key=fold), dtype="str")
    case = named.set_categories(known)
    if 2 * (unknown := case.isna().sum()) > len(case):
        lacking = "name a case that is not in the key. Is it this study's key?" if key else "have no case ID."
        raise InputError(f"In {tables.name}, {unknown:,} of {len(case):,} rows {lacking}")
    return case


def _cases(tables: RatingTables, case: Labels, key: Key | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables of cases and of strata."""

    def of_case(values: Array, what: str) -> Array:
        known, own = case.codes >= 0, np.zeros(len(case.categories), dtype=values.dtype)
        own[case.codes[known]] = values[known]
        if (differs := np.flatnonzero(known & (own[case.codes] != values))).size:
            raise InputError(
                f"{tables.name}, {tables.place(differs[0])}: another row gives this case a different {what}. Each "
                f"case needs an ID of its own, across both classes. If these are one person's lesions, {_IF_IMAGES}."
            )
        return own

    about: dict[str, Any] = {"count": 1 if "case" in tables else tables.values("count")}
    if key:
        about["stratum"], strata = key.cases["stratum"].array, key.strata
    else:
        is_cancer, label = of_case(tables.values("disease"), "disease status"), tables.labels("stratum")
        label = pd.Categorical.from_codes(of_case(label.codes, "stratum"), dtype=label.dtype)
        about["stratum"], strata = find_strata(label, is_cancer, tables.name)
    if "weight" in tables:
        about["weight"] = of_case(tables.values("weight"), "weight")
    if "cluster" in tables:  # a case of the key that nobody rated is left with 0, and becomes a cluster of its own
        cluster = of_case(tables.labels("cluster").codes.astype(int) + 1, "cluster")
        about["cluster"] = pd.factorize(np.where(cluster, cluster, -np.arange(len(cluster))))[0]
    return pd.DataFrame(about, case.categories), strata


def _uses(reading: Array, case: Array, rating: Array, source: str) -> Array:
    """Each row's place in `USES`. A case rated twice counts once, or not at all if differently."""
    use = np.select([case < 0, np.isnan(rating)], [4, 1])
    rated = np.flatnonzero(use == 0)
    slot = pd.Index(reading[rated] * (int(case.max()) + 1) + case[rated])
    if not slot.is_unique:
        same = pd.DataFrame({"slot": slot, "rating": rating[rated]}).duplicated().to_numpy()
        use[rated[same]] = 2
        use[rated[~same][slot[~same].duplicated(keep=False)]] = 3
    used, _, _, conflicts, _ = np.bincount(use, minlength=len(USES))
    if conflicts > min(max(used / 10, 10), used):
        raise InputError(
            f"In {source}, {conflicts:,} ratings conflict with another of the same case by the same reader. If a "
            "column tells readers or modalities apart, name it as `reader` or `modality`, and add one if none does. "
            f"If these are one person's images, {_IF_IMAGES}."
        )
    return use


def _panel(tables: RatingTables, key: Key | None) -> tuple[Labels, Labels]:
    """Each row's reader and modality."""
    reader = tables.labels("reader", list(key.assigned) if key else ())
    modality = tables.labels("modality", key.modalities if key else ())
    if len(reader.categories) > MAX_READERS or len(modality.categories) > MAX_MODALITIES:
        raise InputError(f"There are more than the limit of {MAX_READERS} readers, or of {MAX_MODALITIES} modalities.")
    if "case" not in tables and len(reader.categories) * len(modality.categories) > 1:
        raise InputError("Several readers or modalities need a `case` column, to tell which ratings are of one case.")
    return reader, modality


def read_ratings(
    data: Source,
    named: Mapping[str, str],
    scale: Scale,
    *,
    key: Source | None = None,
    population: Source | None = None,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
) -> Ratings:
    """Read a table or a folder of tables. `named` gives the columns that do not go by their role."""
    issued = None if key is None else read_key(key)
    tables = RatingTables(data, named, scale, issued, population is not None, codes, sheet, ignore)
    (reader, modality), case, notes = _panel(tables, issued), _case(tables, issued), tables.notes
    cases, strata = _cases(tables, case, issued)
    if population is not None:
        strata = with_population(strata, population, tables.book, tables.column["disease"])
    elif not issued and "weight" not in tables and tables.column["stratum"] in tables.tables[0]:
        notes.append("The ratings have strata, but no `population` file gives their sizes, so they were not used.")
    if issued and issued.assigned and (strangers := reader.categories[len(issued.assigned) :]).size:
        notes.append(f"The key has no reader called {', '.join(strangers)}. Their ratings were used.")

    rating, count = tables.values("rating"), tables.values("count")
    reading = modality.codes.astype(int) * len(reader.categories) + reader.codes
    use, stratum = (
        _uses(reading, case.codes, rating, tables.name),
        cases["stratum"].array.take(case.codes, allow_fill=True),
    )
    is_cancer, used = strata["diseased"].to_numpy()[stratum.codes], np.flatnonzero((use == 0) & (count > 0))
    if not used.size:
        raise InputError(f"{tables.name} holds no rating yet: no row has both a rating and a case.")
    alike = alike_scales(rating[used], reading[used], modality.codes[used])
    scale.check(rating[used], is_cancer[used], count[used], tables.name, lambda at: tables.place(used[at]), alike)
    rows: dict[str, Any] = {
        "reader": reader,
        "modality": modality,
        "case": case,
        "disease": as_status(is_cancer, case.codes >= 0),
    }
    rows |= {"stratum": stratum, "rating": rating, "count": count, "use": pd.Categorical.from_codes(use, USES)}
    return Ratings(pd.DataFrame(rows), cases, strata, issued, tables.tables, notes)
