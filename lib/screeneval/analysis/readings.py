"""A study's ratings and decisions, as one reading for each modality and reader."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from screeneval.analysis import THIN
from screeneval.errors import InputError
from screeneval.estimates import Array, Significance, holm
from screeneval.inputs.attrition import audit
from screeneval.inputs.codes import as_status
from screeneval.inputs.kinds import Names
from screeneval.inputs.raters import ALGORITHM
from screeneval.inputs.rating_settings import RatingSettings
from screeneval.inputs.ratings import read_ratings
from screeneval.inputs.text import fold, suggestion
from screeneval.roc.draw import modality_of
from screeneval.roc.population import class_shares
from screeneval.roc.readers import Cases, Reading

_T = TypeVar("_T")
Panels = dict[str, dict[str, _T]]
"""Something of each modality and reader."""


def each(panels: Panels[Any], work: Callable[[Any], _T]) -> Panels[_T]:
    return {name: {who: work(own) for who, own in panel.items()} for name, panel in panels.items()}


def those(panels: Panels[_T], kept: Callable[[str, _T], object]) -> Panels[_T]:
    """The readers that are `kept`, by their name and what they have, in the modalities that have any."""
    panels = {name: {who: own for who, own in panel.items() if kept(who, own)} for name, panel in panels.items()}
    return {name: panel for name, panel in panels.items() if panel}


def flat(panels: Panels[_T]) -> list[_T]:
    return [own for panel in panels.values() for own in panel.values()]


def scorable(reading: Reading) -> bool:
    """Whether it has two cases in each stratum or, within a subgroup, in each class."""
    if reading.inside is None:
        return bool(reading.independent.min() > 1)
    return bool(
        replace(reading, inside=None).independent.min()
        and np.bincount(reading.cases.diseased, reading.independent).min() > 1
    )


def _enough(_: str, reading: Reading) -> bool:
    return scorable(reading)


class Readings:
    """`rated` and `called` are the usable readings. `dropped` names those with too few ratings, as of one who left."""

    def __init__(self, settings: RatingSettings, subgroup: Names | None = None) -> None:
        self.settings, self.ratings = settings, read_ratings(settings, subgroup)
        self.strata, self.algorithms, about = self.ratings.strata, self.ratings.algorithms, self.ratings.cases
        self.key = self.ratings.tables.key
        self.files = self.key.files if self.key else []
        self.stratified = len(self.strata) > 2
        self.weighted = self.stratified or bool(settings.weight)
        self.of_population = "population" in self.strata or bool(settings.weight)
        diseased, sizes = self.strata["diseased"].to_numpy(), self.strata.get("population")
        shares = np.ones(2) if sizes is None else class_shares(sizes.to_numpy(), diseased)
        self.prevalence = None if sizes is None else float(sizes.to_numpy()[diseased].sum() / sizes.sum())
        extras = (about[name].to_numpy() if name in about else None for name in ("count", "weight", "cluster"))
        self.cases = Cases(about["stratum"].cat.codes.to_numpy(int), diseased, shares, *extras)
        rows, self._narrowed = self.ratings.rows, dict[tuple[Reading, bytes], Reading]()
        given = self._panels(rows["rating"].to_numpy(), np.asarray(rows["use"].array == "used"))
        self.rated = those(given, _enough)
        self.dropped = [(name, who) for name in given for who in given[name] if who not in self.rated.get(name, ())]
        if self.dropped:
            self._drop(given)
        self.reference = self._reference()
        for name in set(self.algorithms) - set(self.rated):
            raise InputError(f"{name} has no usable score. Name its cases as the others' are, or by the key's `id`.")
        self._check_missing()

    def _panels(self, values: Array, usable: Array) -> Panels[Reading]:
        rows = self.ratings.rows
        modality, reader, case = (pd.Categorical(rows[name]) for name in ("modality", "reader", "case"))
        readers, used = reader.categories.tolist(), np.flatnonzero(usable & (rows["count"].to_numpy() > 0))
        reading = (modality.codes.astype(int) * len(readers) + reader.codes)[used]
        numbers, sizes = np.unique(reading, return_counts=True)
        panels: Panels[Reading] = {}
        for number, own in zip(numbers, np.split(used[reading.argsort(kind="stable")], sizes.cumsum()), strict=False):
            panel = panels.setdefault(modality.categories[number // len(readers)], {})
            panel[readers[number % len(readers)]] = Reading(self.cases, case.codes[own].astype(int), values[own])
        return panels

    def _drop(self, given: Panels[Reading]) -> None:
        """Count those ratings as unused. Where most of a modality's readers have too few, the fault is the design's."""
        for name, who in self.dropped:
            if 2 * len(self.rated.get(name, ())) < len(given[name]):
                sizes = given[name][who].independent
                raise InputError(
                    f"{who} has {sizes.min()} usable {'clusters' if self.settings.cluster else 'ratings'}"
                    f"{name and f' with {name}'} in the stratum {self.strata.index[int(sizes.argmin())]}, and at least "
                    "2 are needed. Complete the ratings, or merge that stratum with another."
                )
        rows = self.ratings.rows
        short = pd.MultiIndex.from_frame(rows[["modality", "reader"]]).isin(self.dropped)
        rows = rows.assign(use=rows["use"].mask(short & (rows["use"] == "used"), "too few to use"))
        self.ratings = replace(self.ratings, rows=rows, decided=self.ratings.decided & ~short)

    def find(self, parameter: str) -> str | None:
        """The modality that a parameter names, if it is set."""
        name = getattr(self.settings, parameter)
        found = next((modality for modality in self.rated if name and fold(modality) == fold(name)), None)
        if name and found is None:
            raise InputError(f"`{parameter}` is {name!r}, which nobody rated. {suggestion(name, self.rated)}")
        return found

    def _reference(self) -> str:
        """The modality with which the others are compared: the one named, or else the first that readers used."""
        return self.find("reference_modality") or min(self.rated, key=self.algorithms.__contains__)

    def _check_missing(self) -> None:
        """Stop if even the readers whose ratings are used gave few of theirs."""
        rows = self.ratings.rows
        if (rows["use"].array == "blank").any():
            active = self.audit[self.audit["used"] > 0]
            blank = rows["count"][(rows["use"] == "blank") & rows["reader"].isin(active.index)].sum()
            used, most = active["used"].sum(), (active["used"] >= active["missing"]).mean()
            if (missing := min(blank, active["missing"].sum())) > used and most < 0.5:
                raise InputError(
                    f"Most ratings are missing: {missing:,}, against {used:,} that can be used. Check `rating`, and "
                    "that the readers have finished."
                )

    @cached_property
    def audit(self) -> pd.DataFrame:
        return audit(self.ratings)

    @cached_property
    def called(self) -> Panels[Reading]:
        """The decisions, as ratings of 1 for a call and 0 for none."""
        return those(self._panels(self.ratings.calls, self.ratings.decided), _enough)

    @cached_property
    def undecided(self) -> int:
        """The ratings that are used and have no usable decision, in the modalities that have decisions."""
        return sum(
            int(own.count[~np.isin(own.case, panel[who].case if who in panel else [])].sum())
            for name, panel in self.called.items()
            for who, own in self.rated.get(name, {}).items()
        )

    @cached_property
    def unassigned(self) -> dict[str, int]:
        """By reader, the ratings that were used though the key gave them another's case, or the other modality."""
        key, rows = self.key, self.ratings.rows
        if not (key and key.assigned):
            return {}
        rows, found = rows.assign(session=self.ratings.sessions)[rows["use"] == "used"], {}
        for who, own in rows.groupby("reader", observed=True):
            case, number = own["case"].cat.codes.to_numpy(), key.numbers.get(str(who))
            wrong = ~np.isin(case, key.assigned.get(str(who), case))
            if key.design and number is not None and own["session"].nunique() > 1:
                turn = key.cases["place"].to_numpy()[case], number, own["session"].to_numpy() - 1
                wrong |= own["modality"].cat.codes.to_numpy() != modality_of(
                    *turn, key.design.groups, len(key.modalities)
                )
            found[str(who)] = int(wrong.sum())
        return {who: wrong for who, wrong in found.items() if wrong}

    @cached_property
    def two_valued(self) -> list[str]:
        """The modalities whose ratings are a decision, and have no curve."""
        ratings = {name: np.concatenate([own.rating for own in panel.values()]) for name, panel in self.rated.items()}
        ends = {name: (own.min(), own.max()) for name, own in ratings.items()}
        return [name for name, own in ratings.items() if np.ptp(own) and np.isin(own, ends[name]).all()]

    def _within(self, reading: Reading, cases: Array) -> Reading:
        return self._narrowed.setdefault((reading, cases.tobytes()), reading.only(cases))

    def _against_algorithm(self, panel: dict[str, Reading], algorithm: Reading) -> dict[str, tuple[Reading, Reading]]:
        """On the cases that both sides have. Those on which an algorithm fails may be the hard ones."""
        read = np.unique(np.concatenate([own.case for own in panel.values()]))
        common = np.intersect1d(read, algorithm.case)
        pairs = {who: (self._within(algorithm, common), self._within(own, common)) for who, own in panel.items()}
        return {who: pair for who, pair in pairs.items() if all(map(scorable, pair))}

    def pairs(self, panels: Panels[Reading]) -> Panels[tuple[Reading, Reading]]:
        """Each reader's readings in each other modality and in the reference. An algorithm is paired with them all.

        A modality that shares no reader with the reference is not compared.
        """
        base, found = panels.get(self.reference), {}
        for name, panel in panels.items():
            if not base or name == self.reference:
                continue
            if name in self.algorithms:
                found[name] = self._against_algorithm(base, panel[ALGORITHM])
            elif self.reference in self.algorithms:
                found[name] = {who: (b, a) for who, (a, b) in self._against_algorithm(panel, base[ALGORITHM]).items()}
            else:
                found[name] = {who: (own, base[who]) for who, own in panel.items() if who in base}
        return {name: pairs for name, pairs in found.items() if pairs}

    def common_cases(self, modality: str) -> int | None:
        """The cases of a comparison with an algorithm, if they are not all that either side has."""
        pairs, whole = self.pairs(self.rated)[modality].values(), flat(self.rated)
        if all(own in whole for pair in pairs for own in pair):
            return None
        read = np.unique(np.concatenate([own.case for pair in pairs for own in pair]))
        return int(self.ratings.cases["count"].iloc[read].sum())

    @cached_property
    def compared(self) -> dict[str, list[str]]:
        return {name: list(pairs) for name, pairs in self.pairs(self.rated).items()}

    def _family(self, modality: str) -> list[str]:
        """An algorithm against the readers is another question than one way of reading against another."""
        return [name for name in self.compared if (name in self.algorithms) == (modality in self.algorithms)]

    def is_adjusted(self, modality: str) -> bool:
        return len(self._family(modality)) > 1

    def adjusted(self, p: Mapping[str, float]) -> dict[str, Significance]:
        """Comparisons' p-values, adjusted by Holm's method within their families."""
        families = {name: [other for other in self._family(name) if other in p] for name in p}
        return {name: Significance(holm([p[each] for each in own])[own.index(name)]) for name, own in families.items()}

    @cached_property
    def panels(self) -> Panels[Reading]:
        """The ratings of readers, as opposed to algorithms."""
        return {name: panel for name, panel in self.rated.items() if name not in self.algorithms}

    @cached_property
    def readers(self) -> list[str]:
        return list(dict.fromkeys(who for panel in self.panels.values() for who in panel))

    @property
    def same_panel(self) -> bool:
        return all(len(panel) == len(self.readers) for panel in self.panels.values())

    @cached_property
    def rated_cases(self) -> pd.DataFrame:
        """The cases that any reader rated, or without readers any algorithm, with whether each is `diseased`."""
        cases = self.ratings.cases.assign(diseased=self.cases.diseased[self.cases.stratum])
        return cases.iloc[np.unique(np.concatenate([reading.case for reading in flat(self.panels or self.rated)]))]

    @property
    def crossed(self) -> bool:
        """Whether every reader rated at least three quarters of the cases in each of their modalities."""
        return all(4 * len(reading.case) >= 3 * len(self.rated_cases) for reading in flat(self.panels))

    @property
    def fewest_rated(self) -> pd.Series:
        """By stratum, the fewest cases that any reader rated in a modality."""
        return pd.Series(np.min([reading.sizes for reading in flat(self.rated)], axis=0), self.strata.index)

    @property
    def thin(self) -> list[str]:
        return self.strata.index[self.fewest_rated < THIN].tolist()

    @property
    def drawn(self) -> Array:
        """The cases in each stratum of the set."""
        return np.bincount(self.cases.stratum, self.cases.count).astype(int)

    def data(self) -> pd.DataFrame:
        rows, tables, calls = self.ratings.rows, self.ratings.tables.tables, self.ratings.calls
        rows = rows.assign(decision=as_status(calls == 1, ~np.isnan(calls))) if self.called else rows
        ends = np.cumsum([len(table) for table in tables])
        parts = (rows.iloc[end - len(table) : end] for table, end in zip(tables, ends, strict=True))
        beside = (table.beside(own.reset_index(drop=True)) for table, own in zip(tables, parts, strict=True))
        return pd.concat(beside, ignore_index=True)
