"""A reader study's ratings: returned worklists with their key, a long table, or counts by rating."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.calls import read_calls
from screeneval.inputs.codes import as_status
from screeneval.inputs.files import SUFFIXES
from screeneval.inputs.groups import read_labels
from screeneval.inputs.key import MAX_MODALITIES, MAX_READERS, RESERVE, STUDY, Key, read_key
from screeneval.inputs.kinds import Names
from screeneval.inputs.raters import ALGORITHM
from screeneval.inputs.rating_settings import RatingSettings
from screeneval.inputs.rating_tables import RatingTables
from screeneval.inputs.scale import alike_scales, off_scale
from screeneval.inputs.strata import MAX_STRATA, find_strata, with_population
from screeneval.inputs.table import Labels
from screeneval.inputs.text import fold, suggestion

USES = pd.Index(
    ["used", "blank", "duplicate, same", "duplicate, conflicting", "unknown case", "not in the study", "too few to use"]
)
_UNKNOWN, _OUTSIDE = -1, -2
_IF_IMAGES = "name the column that tells them apart as `case`, and the person's as `cluster`"


class Subgroups(NamedTuple):
    """The label of each case or else of each reader."""

    of_cases: bool
    labels: Labels


@dataclass(frozen=True)
class Ratings:
    """`rows` of `reader`, `modality`, `case`, `disease`, `stratum`, `rating`, `count` and `use`, one of `USES`.

    `calls` has each row's decision as 1, 0 or NaN, and `decided` says where that is to be used. `sessions` are those
    of the key's names. `cases` gives each case's `stratum`, `count`, and any `weight` and `cluster`.
    `notes` say what else was left unused.
    """

    rows: pd.DataFrame = field(repr=False)
    calls: Array = field(repr=False)
    decided: Array = field(repr=False)
    sessions: Array = field(repr=False)
    cases: pd.DataFrame = field(repr=False)
    strata: pd.DataFrame
    subgroups: dict[str, Subgroups] = field(repr=False)
    algorithms: list[str]
    tables: RatingTables = field(repr=False)
    notes: list[str]


def _in_key(tables: RatingTables, key: Key) -> tuple[Array, Array]:
    """Each row's case and session. An algorithm, which needs no blinding, may name a case by its registry ID."""
    named = tables.labels("case", key.names.index.tolist())
    row, status = named.set_categories(key.names.index).codes.astype(int), key.names["status"].to_numpy()
    if "id" in key.table and (lost := (row < 0) & tables.values("algorithm")).any():
        codes, ids = key.table.ids("id")
        rows = dict(zip(ids[codes][::-1], range(len(codes) - 1, -1, -1), strict=True))
        row[lost] = np.array([rows.get(name, -1) for name in named.categories])[named.codes[lost]]
    spare = np.append(status == RESERVE, False)[row] & ~tables.values("algorithm")
    if spare.any():
        raise InputError(
            f"{tables.name}, {tables.place(int(spare.argmax()))}: this case is a reserve that the key has not called "
            "on. Keep the keys that amendments wrote, such as key_2.csv, beside key.csv, or give the latest as `key`."
        )
    case = np.append(key.names["case"].where(status == STUDY, _OUTSIDE), _UNKNOWN)
    return case[row], np.append(key.names["session"], 1)[row]


def _case(tables: RatingTables, key: Key | None) -> tuple[Array, Array, pd.Index]:
    """Each row's place among the key's cases, or else all that have an ID; its session; and those cases."""
    sessions, theirs = np.ones(len(tables.values("count")), dtype=int), ~tables.values("algorithm")
    if "case" not in tables:
        return tables.values("row"), sessions, pd.RangeIndex(len(tables.tables[0]))
    if key:
        known, (case, sessions) = key.cases.index, _in_key(tables, key)
    else:
        named = tables.labels("case")
        known = pd.Index(sorted(filter(None, named.categories.tolist()), key=fold), dtype="str")
        case = named.set_categories(known).codes.astype(int)
    if 2 * (unknown := (case[theirs] == _UNKNOWN).sum()) > theirs.sum():
        lacking = "name a case that is not in the key. Is it this study's key?" if key else "have no case ID."
        raise InputError(f"In {tables.name}, {unknown:,} of {len(case):,} rows {lacking}")
    return case, sessions, known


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

    about: dict[str, Any] = {"count": 1 if "case" in tables else of_case(tables.values("count"), "count")}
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
    use = np.select([case == _UNKNOWN, case == _OUTSIDE, np.isnan(rating)], [4, 5, 1])
    rated = np.flatnonzero(use == 0)
    slot = pd.Index(reading[rated] * (int(case.max()) + 1) + case[rated])
    if not slot.is_unique:
        same = pd.DataFrame({"slot": slot, "rating": rating[rated]}).duplicated().to_numpy()
        use[rated[same]] = 2
        use[rated[~same][slot[~same].duplicated(keep=False)]] = 3
    used, _, _, conflicts, *_ = np.bincount(use, minlength=len(USES))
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
    if "case" not in tables and len(np.unique(reader.codes.astype(int) * MAX_READERS + modality.codes)) > len(
        tables.tables
    ):
        raise InputError("Several readers or modalities need a `case` column, to tell which ratings are of one case.")
    return reader, modality


def _subgroups(tables: RatingTables, name: str, case: Labels, reader: Labels) -> Subgroups:
    """A column of the ratings or of the key. Rows that leave it blank take the label from the others."""
    key = tables.key
    if not any(name in table for table in tables.sources):
        if not (key and name in key.table):
            columns = [*tables.sources[0].columns, *(key.table.columns if key else ())]
            raise InputError(f"`subgroup` names `{name}`, which is not a column. {suggestion(name, columns[:40])}")
        rows = key.table.only(np.isin(np.arange(len(key.table)), key.cases["row"]))
        return Subgroups(True, read_labels(rows, name, MAX_STRATA, tables.book))
    labels = tables.labels(f"by {name}", [""])
    for owner in (case, reader):
        known, own = (owner.codes >= 0) & (labels.codes > 0), np.zeros(len(owner.categories), dtype=int)
        own[owner.codes[known]] = labels.codes[known]
        if (own[owner.codes] == labels.codes)[known].all():
            return Subgroups(owner is case, pd.Categorical.from_codes(own, dtype=labels.dtype))
    raise InputError(f"`subgroup`: `{name}` must be the same in all of a case's rows, or in all of a reader's.")


def _algorithms(tables: RatingTables, modality: Labels, use: Array) -> list[str]:
    names = [name for name in modality.categories if fold(name) in tables.algorithms]
    for name in tables.algorithms.keys() - set(map(fold, names)):
        others = suggestion(name, modality.categories)
        if Path(name).suffix in SUFFIXES:
            others = "Put that file among the worklists, with `case` and `rating`, and name it without its suffix."
        raise InputError(f"`standalone` is {tables.algorithms[name]!r}, which is no modality or reader. {others}")
    if names and (rows := np.flatnonzero(tables.values("algorithm") & (use == 3))).size:
        raise InputError(
            f"{tables.name}, {tables.place(rows[0])}: {modality[rows[0]]} has different ratings of this case, and a "
            "`standalone` algorithm gives one."
        )
    return names


def _check_scales(tables: RatingTables, rows: pd.DataFrame, used: Array, alike: Array) -> None:
    """The readers' ratings must be on their scale, and an algorithm's on one of its own."""
    rating, count, is_cancer = rows["rating"].to_numpy(), rows["count"].to_numpy(), rows["disease"].array == "positive"
    apart = (tables.values("plain") | tables.values("algorithm"))[used]
    if (own := used[~apart]).size:
        about = rating[own], is_cancer[own], count[own]
        tables.scale.check(*about, tables.name, lambda at: tables.place(own[at]), alike[~apart])
    for group in () if any(map(tables.book.keeps_all, tables.answered)) else np.unique(alike[apart]):
        scores = used[apart & (alike == group)]
        if (strays := off_scale(*np.unique(rating[scores], return_counts=True))).size:
            raise InputError(
                f"{tables.name}, {tables.place(scores[rating[scores] == strays[-1]][0])}: the algorithm's score of "
                f"{strays[-1]:g} is far from its others. If it means no score, list it as `missing` in `codes`. An "
                "empty list there keeps it."
            )


def _check_sittings(tables: RatingTables, reading: Array, rating: Array, sessions: Array, used: Array) -> None:
    """A reading pools a reader's sessions and files, so one of them on a smaller scale would rank below the rest."""
    sitting = np.repeat(np.arange(len(tables.tables)), list(map(len, tables.tables))) * (MAX_MODALITIES + 1) + sessions
    if tables.scale.labels or not (tables.folder or sessions.max() > 1):
        return
    own = pd.Series(rating[used], used).groupby([reading[used], sitting[used]])
    highest = own.quantile(0.9).groupby(level=0).transform("max")
    if (low := own.idxmax()[(own.size() >= 10) & (own.max() > 0) & (own.max() <= 10) & (4 * own.max() < highest)]).size:
        raise InputError(
            f"{tables.name}, {tables.place(low.iloc[0])}: this is the reader's highest rating in that worklist, and "
            "their other ratings in the same modality go several times higher. Put them all on one scale."
        )


def read_ratings(settings: RatingSettings, subgroup: Names | None = None) -> Ratings:
    """Read a table or a folder of tables."""
    key = None if settings.key is None else read_key(settings.key)
    tables = RatingTables(settings, key, subgroup)
    (reader, modality), (place, sessions, known), notes = _panel(tables, key), _case(tables, key), tables.notes
    case = pd.Categorical.from_codes(np.maximum(place, -1), known)
    cases, strata = _cases(tables, case, key)
    if settings.population is not None:
        strata = with_population(strata, settings.population, tables.book, tables.column["disease"])
    elif not key and "weight" not in tables and tables.column["stratum"] in tables.tables[0]:
        notes.append("The ratings have strata, but no `population` file gives their sizes, so they were not used.")

    rating, count = tables.values("rating"), tables.values("count")
    reading = modality.codes.astype(int) * len(reader.categories) + reader.codes
    use, stratum = _uses(reading, place, rating, tables.name), cases["stratum"].array.take(case.codes, allow_fill=True)
    is_cancer, used = strata["diseased"].to_numpy()[stratum.codes], np.flatnonzero((use == 0) & (count > 0))
    if not used.size:
        raise InputError(f"{tables.name} holds no rating yet: no row has both a rating and a case.")
    count = np.where(tables.values("algorithm") & (use == 2), 0, count)  # its score may stand beside every reader's
    algorithms, raters = _algorithms(tables, modality, use), reader.categories[np.unique(reader.codes[used])]
    if key and key.assigned and (strangers := [name for name in raters if name not in [*key.assigned, ALGORITHM]]):
        notes.append(f"The key has no reader called {', '.join(strangers)}. Their ratings were used.")
    columns: dict[str, Any] = {"reader": reader, "modality": modality, "case": case}
    columns |= {"disease": as_status(is_cancer, place >= 0), "stratum": stratum, "rating": rating, "count": count}
    rows = pd.DataFrame(columns | {"use": pd.Categorical.from_codes(use, USES)})
    alike = alike_scales(rating[used], reading[used], modality.codes[used])
    _check_scales(tables, rows, used, alike)
    _check_sittings(tables, reading, rating, sessions, used)
    calls = read_calls(tables, modality, rating, used, alike)
    decided = ~np.isnan(calls)
    if decided.any():  # a decision that follows from a rating is unusable where that is
        decided = (_uses(reading, place, calls, tables.name) == 0) & ((use != 3) | ~np.isnan(tables.values("call")))
    subgroups = {name: _subgroups(tables, name, case, reader) for name in tables.subgroups}
    return Ratings(rows, calls, decided, sessions, cases, strata, subgroups, algorithms, tables, notes)
