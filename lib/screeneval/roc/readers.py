"""A reader study's AUC and left-end summaries, with intervals that cover both readers and cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, nan, sqrt

import numpy as np
from scipy.special import stdtr

from screeneval.estimates import Array, Estimate
from screeneval.roc.auc import critical_t, logit_interval, placements
from screeneval.roc.curves import Curve, left_end, roc_curve
from screeneval.roc.imputation import imputed_auc
from screeneval.roc.population import class_shares, merge_runs, tabulate

RESAMPLES = 500


@dataclass(frozen=True)
class Inference(Estimate):
    """An estimate with its standard error and degrees of freedom, and for a difference its two-sided test."""

    se: float = nan
    df: float = nan
    statistic: float = nan
    p: float = nan


@dataclass(frozen=True, eq=False)
class Cases:
    """A case set: each case's `stratum`, and each stratum's class and population share of that class."""

    stratum: Array = field(repr=False)
    diseased: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Score:
    """One reader's summary, and `deviations` whose inner products are covariances due to the cases.

    `fewest` is the size of the smaller class.
    """

    value: float
    deviations: Array = field(repr=False)
    fewest: int

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.value - other.value, self.deviations - other.deviations, min(self.fewest, other.fewest))


@dataclass(frozen=True, eq=False)
class Reading:
    """One reader's ratings in one modality. `case` holds positions in `cases`, each at most once."""

    cases: Cases
    case: Array = field(repr=False)
    rating: Array = field(repr=False)

    @cached_property
    def stratum(self) -> Array:
        return np.asarray(self.cases.stratum[self.case])

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.stratum, minlength=len(self.cases.weights))

    @property
    def fewest(self) -> int:
        return int(min(self.sizes[self.cases.diseased].sum(), self.sizes[~self.cases.diseased].sum()))

    @cached_property
    def _cell(self) -> Array:
        """Each rating's category, doubled, plus one for a cancer."""
        is_cancer = self.cases.diseased[self.stratum]
        return np.asarray(2 * merge_runs(np.unique(self.rating, return_inverse=True)[1], is_cancer) + is_cancer)

    def distributions(self, multiplicity: Array | None = None) -> tuple[Array, Array]:
        """Each class's weighted ratings. Weights come from the cases rated, each counted `multiplicity` times."""
        totals = self.sizes if multiplicity is None else np.bincount(self.stratum, multiplicity)
        weight = (self.cases.weights / totals)[self.stratum] * (1 if multiplicity is None else multiplicity)
        mass = np.bincount(self._cell, weight, minlength=(self._cell.max() | 1) + 1)
        return mass[0::2], mass[1::2]

    def curve(self) -> Curve:
        return roc_curve(*self.distributions())

    def auc(self) -> Score:
        """The weighted AUC. A case's deviation is W(V - stratum's mean V) / √(n(n - 1)), and 0 if it was not read.

        >>> cases = Cases(np.array([0, 0, 1, 1]), np.array([False, True]), np.ones(2))
        >>> Reading(cases, np.arange(4), np.array([1, 3, 2, 4])).auc().value
        0.75
        """
        placed = np.column_stack(placements(*self.distributions())).ravel()[self._cell]
        weights, sizes = self.cases.weights, self.sizes
        means = np.bincount(self.stratum, placed) / sizes
        deviations = np.zeros(len(self.cases.stratum))
        deviations[self.case] = (placed - means[self.stratum]) * (weights / np.sqrt(sizes * (sizes - 1.0)))[
            self.stratum
        ]
        return Score(float(np.clip((weights * self.cases.diseased) @ means, 0, 1)), deviations, self.fewest)

    def raw_auc(self) -> float:
        """The AUC of the cases as they come."""
        as_drawn = replace(self.cases, weights=class_shares(self.sizes, self.cases.diseased))
        return replace(self, cases=as_drawn).auc().value

    def imputed_auc(self, rng: np.random.Generator, imputations: int = 10) -> float:
        """The multiple-imputation estimate of Zur et al. (2015)."""
        counts = tabulate(self.stratum, self.rating, self.cases.diseased)[:, :, None]
        return float(imputed_auc(counts, self.cases.diseased, self.cases.weights, imputations, rng)[0][0])


def bootstrap_left_end(
    readings: Sequence[Reading], specificity: float, rng: np.random.Generator
) -> list[tuple[Score, Score]]:
    """Each reading's partial AUC, as a share of its largest possible value, and its sensitivity at a specificity.

    Deviations come from one stratified bootstrap of the cases, n - 1 draws from a stratum of n (Rao and Wu).
    """
    cases = readings[0].cases
    members = [np.flatnonzero(cases.stratum == stratum) for stratum in range(len(cases.weights))]
    # The sliver keeps a reader's stratum alive in a resample that misses all of that reader's cases.
    multiplicity, resampled = np.empty(len(cases.stratum)), []
    for _ in range(RESAMPLES):
        for group in members:
            multiplicity[group] = (
                np.bincount(rng.integers(len(group), size=len(group) - 1), minlength=len(group)) + 1e-9
            )
        resampled.append([left_end(*each.distributions(multiplicity[each.case]), specificity) for each in readings])
    scale = np.array([1 - specificity, 1])
    deviations = (resampled - np.mean(resampled, axis=0)) / scale / sqrt(RESAMPLES - 1)
    values = np.clip([left_end(*each.distributions(), specificity) for each in readings] / scale, 0, 1)
    return [
        (Score(float(area), moved[:, 0], each.fewest), Score(float(sensitivity), moved[:, 1], each.fewest))
        for each, (area, sensitivity), moved in zip(readings, values, deviations.swapaxes(0, 1), strict=True)
    ]


def _obuchowski_rockette(scores: Iterable[Score]) -> tuple[float, float, float, int]:
    """The readers' mean, its variance s²/r + max(Cov2, 0), Hillis's degrees of freedom, and the fewest cases."""
    values, fewest, summed, own = [], [], np.zeros(1), 0.0
    for score in scores:
        values.append(score.value)
        fewest.append(score.fewest)
        summed, own = summed + score.deviations, own + float(score.deviations @ score.deviations)
    readers = len(values)
    if readers == 1:
        return values[0], own, inf, fewest[0]
    shared = max(float(summed @ summed - own) / (readers * (readers - 1)), 0)
    between = float(np.var(values, ddof=1)) / readers
    df = (readers - 1) * (1 + shared / between) ** 2 if between > 1e-20 else inf
    return float(np.mean(values)), between + shared, df, min(fewest)


def reader_mean(scores: Iterable[Score], alpha: float = 0.05, classic: bool = False) -> Inference:
    """The readers' mean by the Obuchowski-Rockette method; for one reader, the stratified DeLong estimate.

    The interval is on the logit scale. The `classic` one, which other software gives for several readers
    without weights, is symmetric and covers less often.
    """
    value, variance, df, fewest = _obuchowski_rockette(scores)
    low, high = map(float, logit_interval(value, variance, fewest, alpha, df))
    if classic and variance > 1e-20:
        reach = float(critical_t(df, alpha)) * sqrt(variance)
        low, high = max(value - reach, 0), min(value + reach, 1)
    return Inference(value, low, high, sqrt(variance), df)


def reader_difference(differences: Iterable[Score], alpha: float = 0.05) -> Inference:
    """The mean of each reader's difference between two modalities. Without any variance it has no interval."""
    value, variance, df, _ = _obuchowski_rockette(differences)
    if variance < 1e-20:
        return Inference(value)
    se = sqrt(variance)
    reach = float(critical_t(df, alpha)) * se
    return Inference(value, value - reach, value + reach, se, df, value / se, float(2 * stdtr(df, -abs(value / se))))
