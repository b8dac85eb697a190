"""How many readers and cases a study needs, and the design that gets there from the fewest readings."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from screeneval.analysis import THIN, Results
from screeneval.analysis.endpoints import AUC, SENSITIVITY, SPECIFICITY
from screeneval.analysis.reader_outlook import Basis, from_components, from_conjecture, from_pilot
from screeneval.analysis.readings import Readings
from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.key import MAX_READERS
from screeneval.inputs.kinds import (
    Alpha,
    Auc,
    AucMargin,
    Available,
    Cases,
    Correlations,
    Count,
    Gain,
    Groups,
    Measure,
    Power,
    Probability,
    ReaderRange,
    Readers,
    Slope,
)
from screeneval.inputs.rating_settings import RatingSettings
from screeneval.inputs.strata import cases_on_hand, for_every_stratum
from screeneval.roc.allocation import apportion
from screeneval.roc.reader_design import MAX_CASES, MAX_GROUPS, Cautious, Classic, Search, fewest_readings
from screeneval.roc.variation import Layout

ENDPOINTS = {"auc": (AUC, None), "sensitivity": (SENSITIVITY, True), "specificity": (SPECIFICITY, False)}
USUAL_LEVEL = 0.85
HIGHEST = 0.99
_LEVELS = " ".join(ENDPOINTS)
_OF_A_PILOT = f"{RatingSettings.OWN_STUDY} threshold reference_modality new_modality"


@dataclass(frozen=True, kw_only=True)
class PowerSettings(RatingSettings):
    new_modality: str | None = None  # of several in the pilot, the modality to size the comparison for
    auc: Auc | None = None  # without a pilot, the reference's AUC
    sensitivity: Probability | None = None  # or its sensitivity, for that endpoint
    specificity: Probability | None = None  # or its specificity
    slope: Slope | None = None  # with auc, the binormal slope; by default 1
    correlations: Correlations | None = None  # r1, r2 and r3 of Obuchowski and Rockette; by default [0.5, 0.4, 0.3]
    reader_range: ReaderRange | None = None  # the range of 95% of readers' true differences; by default 0.05
    components: dict[str, float] | None = None  # instead, variance components from a paper or from reader_roc
    endpoint: Measure = "auc"  # auc, or a decision's sensitivity or specificity
    difference: Gain | None = None  # the true difference assumed, new minus reference; with a margin, by default 0
    margin: AucMargin | None = None  # for non-inferiority, the loss that is acceptable, as in 0.05
    power: Power = 0.8  # the power wanted
    alpha: Alpha = 0.05  # the two-sided significance level
    readers: Readers | None = None  # how many there are, or several numbers to compare; by default the pilot's
    available: Available | None = None  # the cases on hand: the number with the disease, or numbers by class or stratum
    cases: Cases | None = None  # a number of cases, to get their power
    allocation: dict[str, Count] | None = None  # or the cases from each stratum, likewise
    groups: Groups | None = None  # the groups of a split plot; by default what is best, or with cases 1
    cancer_share: Probability | None = None  # the share with the disease; by default the best or the pilot's
    minimum: Cases = 10  # the fewest cases that a reader rates in a stratum

    OWN_STUDY = f"{RatingSettings.OWN_STUDY} {_LEVELS} slope correlations reader_range components"

    @classmethod
    def not_borrowed(cls, given: Collection[str]) -> Collection[str]:
        return [*super().not_borrowed(given), *(["difference"] if "margin" in given else [])]

    @property
    def planned(self) -> int | None:
        return sum(self.allocation.values()) if self.allocation else self.cases

    def check(self) -> None:
        super().check()
        self.needs("data", when=_OF_A_PILOT)
        self.one_of("allocation", "cases cancer_share")
        self.one_of("data", f"components {_LEVELS} slope")
        self.one_of("components", "slope correlations reader_range")
        if strays := [name for name in self.given(_LEVELS) if name != self.endpoint]:
            raise InputError(f"`{strays[0]}` is given, but `endpoint` is {self.endpoint}. Set it to {strays[0]}.")
        if not self.given(f"data components {self.endpoint}"):
            raise InputError(
                f"Give a pilot's ratings as `data`, a paper's `components`, or a conjectured `{self.endpoint}`."
            )
        self.needs("auc", when="slope")
        if self.margin is None:
            self.needs("difference")
        if (self.difference or 0) + (self.margin or 0) < 1e-9 and (self.margin or not self.difference):
            raise InputError(
                "`difference` is at or beyond the `margin`, so no study could show non-inferiority."
                if self.margin
                else "`difference` is 0, which no study could show. For non-inferiority, give a `margin`."
            )


class Designs:
    """The designs under one outlook, classic or cautious."""

    def __init__(self, search: Search, settings: PowerSettings, paired: bool, given: Array | None) -> None:
        self._given = given
        self.search, self.settings, self._paired = search, settings, paired
        self.power, self._crossed, self._split = (
            search.outlook.power,
            dict[int, Layout | None](),
            dict[int, list[Layout]](),
        )

    def crossed(self, readers: int) -> Layout | None:
        if readers not in self._crossed:
            self._crossed[readers] = self.search.crossed(readers)
        return self._crossed[readers]

    def by_groups(self, readers: int) -> list[Layout]:
        """The smallest design for each number of groups that has one. A group has two readers or more."""
        if readers not in self._split:
            most = max(min(readers // 2, MAX_GROUPS), 1) if self._paired else 1
            counts = [self.settings.groups] if self.settings.groups else range(1, most + 1)
            self._split[readers] = [layout for groups in counts if (layout := self.search.in_groups(readers, groups))]
        return self._split[readers]

    def chosen(self, readers: int) -> Layout | None:
        """The design that was fixed, or else the one with the fewest readings."""
        settings, plain = self.settings, self.crossed(readers)
        if self._given is not None:
            return Layout(readers, settings.groups or 1, self._given)
        if settings.cases:
            return self.search.as_mixed(readers, settings.groups or 1, settings.cases)
        allowed = plain and (settings.groups or 1) == 1 and not settings.cancer_share
        simplest = [plain] if plain and allowed and (plain.allocation <= self.search.available).all() else []
        return fewest_readings([*simplest, *self.by_groups(readers)])

    @cached_property
    def fewest_readers(self) -> int | None:
        """The fewest with which the cases on hand can reach the power."""
        groups = self.settings.groups or 1
        counts = range(max(groups, 2), MAX_READERS + 1)
        found = bisect_left(counts, True, key=lambda readers: bool(self.search.in_groups(readers, groups)))
        return counts[found] if found < len(counts) else None


def whole(layout: Layout) -> Array:
    """A design's cases by stratum, in whole numbers."""
    return apportion(layout.cases, layout.allocation)


class ReaderSizing:
    def __init__(self, settings: PowerSettings) -> None:
        self.settings, self.difference = settings, settings.difference or 0
        self.pilot = Readings(settings) if settings.data is not None else None
        self.sources = self.pilot.ratings.tables.sources if self.pilot else []
        self.modality = self._modality(self.pilot) if self.pilot else None
        self.standalone = bool(self.pilot and {self.modality, self.pilot.reference} & set(self.pilot.algorithms))
        self.basis = basis = self._basis()
        self.readers = list(dict.fromkeys(settings.readers or [basis.readers]))
        self._check()
        self.diseased, self.mix = basis.strata["diseased"].to_numpy(), basis.sizes / basis.sizes.sum()
        self.available = cases_on_hand(settings.available, basis.strata.index.tolist(), basis.weights)
        # The level leaves room for the difference, which a pilot that was accurate by chance may not.
        low, high = 1 - HIGHEST + max(-self.difference, 0), HIGHEST - max(self.difference, 0)
        self.level = min(max(basis.level, low), high)
        classic = Classic(basis.expected, self.difference, settings.margin or 0, settings.alpha, settings.fixed_readers)
        self.classic, self.cautious = self._designs(classic), self._designs(self._cautious(classic))
        if settings.cases:
            self.classic.chosen(self.readers[0])  # so that too few cases on hand stop the run here

    def _cautious(self, classic: Classic) -> Cautious:
        """A few readers can agree by chance, so their true differences get an SD of a quarter of the effect or more."""
        basis, (_, of_class) = self.basis, ENDPOINTS[self.settings.endpoint]
        between = max(basis.doubted.between, basis.expected.between, (classic.effect / 4) ** 2)
        test: dict[str, Any] = vars(classic) | {"change": replace(basis.doubted, between=between)}
        return Cautious(
            **test,
            level=self.level,
            single=basis.single,
            diseased=self.diseased,
            weights=basis.weights,
            of_class=of_class,
        )

    def _designs(self, outlook: Classic) -> Designs:
        settings, strata = self.settings, (self.diseased, self.basis.weights, self.mix, self.available)
        search = Search(outlook, settings.power, *strata, settings.minimum, settings.cancer_share, self.basis.kept)
        names, given = self.basis.strata.index.tolist(), None
        if settings.allocation:
            given = for_every_stratum(list(settings.allocation.items()), names, "`allocation`")
            if ((given < 2 * (settings.groups or 1)) | (given > self.available)).any():
                raise InputError(
                    "`allocation` needs 2 cases a group from each stratum, and no more than are `available`."
                )
        return Designs(search, settings, not self.standalone, given)

    def _modality(self, pilot: Readings) -> str | None:
        names = list(pilot.compared)
        names = [name for name in names if name not in pilot.algorithms] or names
        if (named := pilot.find("new_modality")) is not None and named not in pilot.compared:
            raise InputError("`new_modality` must be one that the pilot's readers compared with the reference.")
        if named is None and len(names) > 1:
            raise InputError(
                f"The pilot compares {' and '.join(names)} with the reference. Name one as `new_modality`."
            )
        return named or next(iter(names), None)

    def _basis(self) -> Basis:
        settings, (key, of_class) = self.settings, ENDPOINTS[self.settings.endpoint]
        level, conjecture = getattr(settings, settings.endpoint), (settings.correlations, settings.reader_range)
        if self.pilot:
            return from_pilot(self.pilot, key, self.modality, *conjecture)
        if level and not 0 < level + self.difference < 1:
            raise InputError(f"`{settings.endpoint}` and `difference` add up to {level + self.difference:g}.")
        if settings.components:
            return from_components(settings.components, level or USUAL_LEVEL, of_class)
        return from_conjecture(level, self.difference, of_class, settings.slope or 1, *conjecture)

    def _check(self) -> None:
        settings, fewest = self.settings, min(self.readers)
        if not settings.readers and fewest < 2:
            settings.needs("readers")
        if fewest < 2 and not settings.fixed_readers:
            raise InputError("One reader stands for no others. Give more `readers`, or set `fixed_readers`.")
        if (settings.groups or 1) > (1 if self.standalone else fewest):
            why = (
                "a comparison with an algorithm is sized as a crossed study"
                if self.standalone
                else "a group needs a reader"
            )
            raise InputError(f"`groups` is {settings.groups}, but {why}.")

    def readings(self, layout: Layout) -> int:
        """The readers' ratings, in both modalities unless one is an algorithm."""
        return layout.ratings * (1 if self.standalone else 2)

    def share(self, layout: Layout) -> float:
        return float(layout.allocation[self.diseased].sum() / layout.cases)

    def thin(self, layout: Layout) -> list[str]:
        return self.basis.strata.index[whole(layout) // layout.groups < min(THIN, self.settings.minimum)].tolist()

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The power of crossed designs at the pilot's mix, for the numbers of readers given, or about the one."""
        first, fewest = self.readers[0], 1 if self.settings.fixed_readers else 2
        counts = (
            self.readers if len(self.readers) > 1 else {max(first // 2, fewest), first, min(2 * first, MAX_READERS)}
        )
        marked = [self.classic.crossed(first), self.cautious.crossed(first)]
        sizes = [layout.cases for layout in marked if layout] or [500]
        most = min(1.5 * max(min(max(sizes), 6 * min(sizes)), self.settings.planned or 0), MAX_CASES)
        rows = [
            [readers, size, *(own.power(Layout(readers, 1, size * self.mix)) for own in (self.classic, self.cautious))]
            for readers in sorted(counts)
            for size in np.unique(np.geomspace(max(most / 25, 10), most, 25).round().astype(int)).tolist()
        ]
        return pd.DataFrame(rows, columns=["readers", "cases", "power", "cautious_power"])

    def data(self) -> pd.DataFrame:
        return self.pilot.data() if self.pilot else self.curves.copy()

    def results(self) -> Results:
        first, names = self.readers[0], self.basis.strata.index

        def of(layout: Any, part: Any) -> Any:
            return None if (found := layout(first)) is None else part(found)

        results: Results = {"readers": lambda: first}
        for prefix, designs in (("", self.classic), ("cautious_", self.cautious)):
            parts: dict[str, Any] = {"cases": lambda own: own.cases, "readings": self.readings}
            results |= {f"{prefix}crossed_{key}": partial(of, designs.crossed, part) for key, part in parts.items()}
            parts |= {"groups": lambda own: own.groups, "cancer_share": self.share}
            parts["allocation"] = lambda own: dict(zip(names, whole(own).tolist(), strict=True))
            parts["planned_power" if self.settings.planned else "achieved_power"] = designs.power
            results |= {prefix + key: partial(of, designs.chosen, part) for key, part in parts.items()}
        return results
