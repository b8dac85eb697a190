"""The ROC curve of a reader study, for the population that its cases were drawn from."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from math import nan
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from screeneval.analysis import THIN, Results
from screeneval.errors import InputError
from screeneval.estimates import Array, holm
from screeneval.inputs.attrition import audit
from screeneval.inputs.kinds import Alpha, AucMargin, Codes, Ends, Names, Probability, Seed, Source
from screeneval.inputs.ratings import read_ratings
from screeneval.inputs.scale import Scale
from screeneval.inputs.settings import Settings
from screeneval.inputs.text import fold, suggestion
from screeneval.roc.inference import Difference, Inference, classic, reader_mean
from screeneval.roc.population import class_shares
from screeneval.roc.readers import Cases, Reading, Score, Support, bootstrap_left_end, support

_ROLES = "case reader modality rating disease stratum count cluster weight"
_T = TypeVar("_T")
Panels = dict[str, dict[str, _T]]
"""Something of each modality and reader."""


@dataclass(frozen=True, kw_only=True)
class ReaderSettings(Settings):
    data: Source | None = None  # a table of ratings, or a folder of returned worklists
    sheet: Names | None = None  # the workbook's sheet, or several to stack
    key: Source | None = None  # the key.csv that case_set issued
    population: Source | None = None  # instead of a key, the strata's sizes: stratum, population and optionally disease
    case: str | None = None  # the column of case IDs; by default case
    reader: str | None = None  # the column of readers; by default reader, if present
    modality: str | None = None  # the column of modalities; by default modality, if present
    rating: str | None = None  # the column of ratings, higher for more suspicious; by default rating
    disease: str | None = None  # without a key, the column of disease status; by default disease
    stratum: str | None = None  # with population, the column of strata; by default stratum
    count: str | None = None  # in a table of counts by rating, their column; by default count
    cluster: str | None = None  # the column that joins one person's cases: images, breasts or lesions
    weight: str | None = None  # instead of a key or population, the column of each case's sampling weight
    ignore: Names | None = None  # columns that look like counts, weights or people's IDs, and are not
    codes: Codes | None = None  # the values that mean positive, negative or missing
    scale: list[str] | None = None  # the ratings from least to most suspicious, if they are labels
    range: Ends | None = None  # the lowest and highest rating of a numeric scale
    reference_modality: str | None = None  # the modality that the others are compared with; by default the first
    margin: AucMargin | None = None  # the non-inferiority margin on the difference in AUC, as in 0.05
    specificity: Probability = 0.9  # where the partial AUC ends and the sensitivity is read
    alpha: Alpha = 0.05  # the two-sided significance level
    seed: Seed = 1  # of the bootstrap and the imputations

    OWN_STUDY = f"data sheet key population ignore codes scale range {_ROLES}"

    def check(self) -> None:
        self.needs("data")
        self.one_of("key", "population disease stratum count weight")
        self.one_of("population", "weight")
        self.one_of("scale", "range")
        self.needs("population", when="stratum")


@dataclass(frozen=True)
class Change(Inference):
    """A difference between modalities, with its p-value adjusted for the other comparisons by Holm's method."""

    p_adjusted: float = nan


def each(panels: Panels[Any], work: Callable[[Any], _T]) -> Panels[_T]:
    return {name: {who: work(own) for who, own in panel.items()} for name, panel in panels.items()}


def means(panels: Panels[float]) -> dict[str, float]:
    return {name: float(np.mean(list(panel.values()))) for name, panel in panels.items()}


class ReaderStudy:
    def __init__(self, settings: ReaderSettings) -> None:
        assert settings.data is not None
        self.settings = settings
        self.ratings = ratings = read_ratings(
            settings.data,
            {role: getattr(settings, role) for role in settings.given(_ROLES)},
            Scale(settings.scale, settings.range),
            **{name: getattr(settings, name) for name in ("key", "population", "codes", "sheet", "ignore")},
        )
        self.strata, self.sources = ratings.strata, ratings.tables
        self.stratified = len(self.strata) > 2
        self.weighted = self.stratified or bool(settings.weight)
        self.of_population = "population" in self.strata or bool(settings.weight)
        diseased, about = self.strata["diseased"].to_numpy(), ratings.cases
        shares = (
            class_shares(self.strata["population"].to_numpy(), diseased) if "population" in self.strata else np.ones(2)
        )
        extras = (about[name].to_numpy() if name in about else None for name in ("count", "weight", "cluster"))
        self.cases = Cases(about["stratum"].cat.codes.to_numpy(int), diseased, shares, *extras)
        self.readings = self._readings()
        self.reference = self._reference()
        self._check()

    def _readings(self) -> Panels[Reading]:
        rows = self.ratings.rows
        modality, reader, case = (pd.Categorical(rows[name]) for name in ("modality", "reader", "case"))
        readers, rating = reader.categories.tolist(), rows["rating"].to_numpy()
        used = np.flatnonzero((rows["use"].array == "used") & (rows["count"].to_numpy() > 0))
        reading = (modality.codes.astype(int) * len(readers) + reader.codes)[used]
        numbers, sizes = np.unique(reading, return_counts=True)
        panels: Panels[Reading] = {}
        for number, own in zip(numbers, np.split(used[reading.argsort(kind="stable")], sizes.cumsum()), strict=False):
            panel = panels.setdefault(modality.categories[number // len(readers)], {})
            panel[readers[number % len(readers)]] = Reading(self.cases, case.codes[own].astype(int), rating[own])
        return panels

    def _reference(self) -> str:
        """The modality with which the others are compared: the one named, or else the first."""
        name = self.settings.reference_modality
        found = [modality for modality in self.readings if name is None or fold(modality) == fold(name)]
        if not found:
            raise InputError(
                f"`reference_modality` is {name!r}, which nobody rated. {suggestion(str(name), self.readings)}"
            )
        return found[0]

    def _check(self) -> None:
        for modality, panel in self.readings.items():
            for reader, reading in panel.items():
                if (sizes := reading.independent).min() < 2:
                    raise InputError(
                        f"{reader} has {sizes.min()} usable {'clusters' if self.settings.cluster else 'ratings'}"
                        f"{modality and f' with {modality}'} in the stratum {self.strata.index[int(sizes.argmin())]}, "
                        "and at least 2 are needed. Complete the ratings, or leave that reader out."
                    )
        rows = self.ratings.rows
        if (rows["use"].array == "blank").any():
            blank, used = (rows["count"][rows["use"] == use].sum() for use in ("blank", "used"))
            if (missing := min(blank, self.audit["missing"].sum()) if blank > used else 0) > used:
                raise InputError(
                    f"Most ratings are missing: {missing:,}, against {used:,} that can be used. Check `rating`, and "
                    "take out the worklists of readers who have not started."
                )
        if self.settings.margin and not self.compared:
            raise InputError(
                "`margin` is for comparing modalities, and no reader rated both the reference and another."
            )

    @cached_property
    def audit(self) -> pd.DataFrame:
        return audit(self.ratings)

    @cached_property
    def compared(self) -> dict[str, list[str]]:
        """Each other modality's readers who also used the reference. One without any is not compared."""
        base = self.readings[self.reference]
        shared = {name: [who for who in panel if who in base] for name, panel in self.readings.items()}
        return {name: readers for name, readers in shared.items() if name != self.reference and readers}

    def _paired(self, scores: Panels[Score]) -> dict[str, tuple[list[Score], list[Score]]]:
        """Each other modality's scores and the reference's, in the readers who have both."""
        base = scores.get(self.reference)
        return {
            name: ([scores[name][who] for who in readers], [base[who] for who in readers])
            for name, readers in self.compared.items()
            if base and name in scores
        }

    def differences(self, scores: Panels[Score]) -> dict[str, Inference]:
        """Each modality minus the reference."""
        return {name: Difference(*both).inference(self.settings.alpha) for name, both in self._paired(scores).items()}

    def _means(self, scores: Panels[Score]) -> dict[str, Inference]:
        return {name: reader_mean(list(panel.values()), self.settings.alpha) for name, panel in scores.items()}

    @cached_property
    def scores(self) -> Panels[Score]:
        return each(self.readings, Reading.auc)

    @cached_property
    def aucs(self) -> dict[str, Inference]:
        return self._means(self.scores)

    @cached_property
    def own_aucs(self) -> Panels[Inference]:
        return each(self.scores, lambda score: reader_mean([score], self.settings.alpha))

    @cached_property
    def changes(self) -> dict[str, Change]:
        plain = self.differences(self.scores)
        adjusted = holm([change.p for change in plain.values()])
        return {name: Change(**vars(plain[name]), p_adjusted=p) for name, p in zip(plain, adjusted, strict=True)}

    @cached_property
    def classic_aucs(self) -> dict[str, Inference]:
        return {name: classic(list(panel.values()), alpha=self.settings.alpha) for name, panel in self.scores.items()}

    @cached_property
    def classic_changes(self) -> dict[str, Inference]:
        return {name: classic(*both, self.settings.alpha) for name, both in self._paired(self.scores).items()}

    def significant(self, modality: str) -> bool:
        return self.changes[modality].p_adjusted < self.settings.alpha

    def higher(self, modality: str) -> bool:
        return self.changes[modality].value > 0

    @cached_property
    def noninferiority(self) -> dict[str, float]:
        """One-sided p-values at the margin, adjusted by Holm's method."""
        paired = self._paired(self.scores)
        plain = [Difference(*both).p_above(-(self.settings.margin or 0)) for both in paired.values()]
        return dict(zip(paired, holm(plain), strict=True))

    def noninferior(self, modality: str) -> bool:
        return self.noninferiority[modality] < self.settings.alpha / 2

    def support(self, modality: str) -> Support:
        return support(list(self.readings[modality].values()))

    @cached_property
    def decided(self) -> dict[str, float]:
        """The modalities whose ratings take two values, and so are a decision, with the value that is a call."""
        found = {}
        for name, panel in self.readings.items():
            ratings = np.concatenate([reading.rating for reading in panel.values()])
            low, high = ratings.min(), ratings.max()
            if low < high and ((ratings == low) | (ratings == high)).all():
                found[name] = float(high)
        return found

    def decisions(self, diseased: bool) -> dict[str, Inference]:
        """The sensitivity of each modality that is a decision or, among those not `diseased`, its specificity."""
        return self._means(
            {
                name: {who: own.decision(own.rating == call, diseased) for who, own in self.readings[name].items()}
                for name, call in self.decided.items()
            }
        )

    def specificities(self, modality: str) -> tuple[float, float]:
        """The range in which every reader's curve is more than a chord to a corner."""
        lowest, highest = zip(*(reading.specificities for reading in self.readings[modality].values()), strict=True)
        return max(lowest), min(highest)

    @cached_property
    def raw(self) -> Panels[float]:
        return each(self.readings, Reading.raw_auc)

    @cached_property
    def _random(self) -> tuple[Panels[float], np.random.Generator]:
        """The imputed AUCs, which come first in the seed's stream, and the rest of the stream."""
        rng = np.random.default_rng(self.settings.seed)
        return each(self.readings, lambda reading: reading.imputed_auc(rng)) if self.stratified else {}, rng

    @property
    def imputed(self) -> Panels[float]:
        return self._random[0]

    @cached_property
    def left_end(self) -> dict[str, Panels[Score]]:
        """The scores of `partial_auc` and of `sensitivity`, in the modalities whose curves have that part."""
        rng, specificity = (
            deepcopy(self._random[1]),
            self.settings.specificity,
        )  # an interruption must not move the stream
        resampled = iter(bootstrap_left_end(self.every_reading, specificity, rng))
        both = each(self.readings, lambda _: next(resampled))
        curved = {name: panel for name, panel in both.items() if name not in self.decided}
        reached = {
            name: panel
            for name, panel in curved.items()
            if all(reading.reaches(specificity) for reading in self.readings[name].values())
        }
        return {"partial_auc": each(curved, itemgetter(0)), "sensitivity": each(reached, itemgetter(1))}

    def left_means(self, measure: str) -> dict[str, Inference]:
        return dict.fromkeys(self.readings, Inference()) | self._means(self.left_end[measure])

    @property
    def every_reading(self) -> list[Reading]:
        return [reading for panel in self.readings.values() for reading in panel.values()]

    @property
    def readers(self) -> int:
        return len({who for panel in self.readings.values() for who in panel})

    @property
    def same_panel(self) -> bool:
        return all(len(panel) == self.readers for panel in self.readings.values())

    @cached_property
    def rated_cases(self) -> pd.DataFrame:
        """The cases that anybody rated, with whether each is `diseased`."""
        cases = self.ratings.cases.assign(diseased=self.cases.diseased[self.cases.stratum])
        return cases.iloc[np.unique(np.concatenate([reading.case for reading in self.every_reading]))]

    @property
    def crossed(self) -> bool:
        """Whether every reader rated at least three quarters of the cases in each of their modalities."""
        return all(4 * len(reading.case) >= 3 * len(self.rated_cases) for reading in self.every_reading)

    @property
    def fewest_rated(self) -> pd.Series:
        """By stratum, the fewest cases that any reader rated in a modality."""
        return pd.Series(np.min([reading.sizes for reading in self.every_reading], axis=0), self.strata.index)

    @property
    def thin(self) -> list[str]:
        return self.strata.index[self.fewest_rated < THIN].tolist()

    @property
    def below_chance(self) -> list[tuple[str, str]]:
        return [(name, who) for name, panel in self.scores.items() for who, own in panel.items() if own.value < 0.5]

    @property
    def drawn(self) -> Array:
        """The cases in each stratum of the set."""
        return np.bincount(self.cases.stratum, self.cases.count).astype(int)

    def data(self) -> pd.DataFrame:
        ends = np.cumsum([len(table) for table in self.sources])
        parts = (self.ratings.rows.iloc[end - len(table) : end] for table, end in zip(self.sources, ends, strict=True))
        beside = (table.beside(rows.reset_index(drop=True)) for table, rows in zip(self.sources, parts, strict=True))
        return pd.concat(beside, ignore_index=True)

    def results(self) -> Results:
        def keys(key: str, values: Callable[[], dict[str, Any]], names: Any, single: bool) -> Results:
            return {key if single else f"{key}[{name}]": partial(lambda name: values()[name], name) for name in names}

        every, single = self.readings, len(self.readings) == 1
        results = keys("auc", lambda: self.aucs, every, single) | keys(
            "raw_auc", lambda: means(self.raw), every, single
        )
        results |= keys("auc_difference", lambda: self.changes, self.compared, len(every) == 2)
        results |= keys("classic_auc", lambda: self.classic_aucs, every, single)
        results |= keys("classic_auc_difference", lambda: self.classic_changes, self.compared, len(every) == 2)
        for key, diseased in (("decision_sensitivity", True), ("decision_specificity", False)):
            results |= keys(key, partial(self.decisions, diseased), self.decided, single)
        results |= keys("imputed_auc", lambda: means(self.imputed), every if self.stratified else (), single)
        for measure in ("partial_auc", "sensitivity"):
            results |= keys(measure, partial(self.left_means, measure), every, single)
        return results
