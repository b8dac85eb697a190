"""A reader study's AUC and left-end summaries, with intervals that cover both readers and cases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
    """A case set: each case's `stratum`, and each stratum's class and population share of that class.

    A case may stand for a `count` of like cases, have a `sampling_weight` within its stratum, and be in a `cluster`.
    """

    stratum: Array = field(repr=False)
    diseased: Array
    weights: Array
    count: Array | None = field(default=None, repr=False)
    sampling_weight: Array | None = field(default=None, repr=False)
    cluster: Array | None = field(default=None, repr=False)

    def resamples(self, rng: np.random.Generator) -> Iterator[Array]:
        """How often each case is in each stratified bootstrap sample, of n - 1 draws from n (Rao and Wu).

        Clusters are drawn whole, each in the last stratum that it has a case in.
        """
        stratum, count, unit = self.stratum, self.count, np.arange(len(self.stratum))
        if self.cluster is not None:
            stratum, count, unit = np.zeros(self.cluster.max() + 1, dtype=int), None, self.cluster
            np.maximum.at(stratum, unit, self.stratum)
        count = np.ones(len(stratum), dtype=int) if count is None else count
        groups = [np.flatnonzero((stratum == each) & (count > 0)) for each in range(len(self.weights))]
        groups = [group for group in groups if count[group].sum() > 1]
        draws, times = [_drawing(count[group], rng) for group in groups], np.ones(len(stratum))
        for _ in range(RESAMPLES):
            for group, draw in zip(groups, draws, strict=True):
                times[group] = draw() / count[group]
            yield times[unit] + 1e-9  # the sliver keeps a stratum alive where all of one reader's cases are missed


def _drawing(count: Array, rng: np.random.Generator) -> Callable[[], Array]:
    """Draws of all but one of some counted cases. One by one is the faster way unless the counts are large."""
    total = count.sum()
    if total > max(50_000, 10 * len(count)):
        return lambda: rng.multinomial(total - 1, count / total)
    listed = np.repeat(np.arange(len(count)), count)
    return lambda: np.bincount(listed[rng.integers(total, size=total - 1)], minlength=len(count))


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

    def _own(self, values: Array | None) -> Array:
        return np.ones(len(self.case), dtype=int) if values is None else np.asarray(values[self.case])

    @cached_property
    def count(self) -> Array:
        return self._own(self.cases.count)

    @cached_property
    def _mass(self) -> Array:
        return np.asarray(self.count * self._own(self.cases.sampling_weight), dtype=float)

    @cached_property
    def sizes(self) -> Array:
        """The cases rated in each stratum."""
        return np.bincount(self.stratum, self.count, len(self.cases.weights)).astype(int)

    @cached_property
    def independent(self) -> Array:
        """The cases rated in each stratum or, if they are clustered, the clusters."""
        if self.cases.cluster is None:
            return self.sizes
        strata = len(self.cases.weights)
        return np.bincount(np.unique(self.cases.cluster[self.case] * strata + self.stratum) % strata, minlength=strata)

    @property
    def fewest(self) -> int:
        return int(min(self.independent[self.cases.diseased].sum(), self.independent[~self.cases.diseased].sum()))

    @cached_property
    def _cell(self) -> Array:
        """Each rating's category, doubled, plus one for a cancer."""
        is_cancer = self.cases.diseased[self.stratum]
        return np.asarray(2 * merge_runs(np.unique(self.rating, return_inverse=True)[1], is_cancer) + is_cancer)

    def distributions(self, multiplicity: Array | None = None) -> tuple[Array, Array]:
        """Each class's weighted ratings. Weights come from the cases rated, each counted `multiplicity` times."""
        each = self._mass if multiplicity is None else self._mass * multiplicity
        weight = (self.cases.weights / np.bincount(self.stratum, each))[self.stratum] * each
        mass = np.bincount(self._cell, weight, minlength=(self._cell.max() | 1) + 1)
        return mass[0::2], mass[1::2]

    def curve(self) -> Curve:
        return roc_curve(*self.distributions())

    def auc(self) -> Score:
        """The weighted AUC. A case's deviation is W(V - stratum's mean V) / √(n(n - 1)), and 0 if it was not read.

        Sampling weights scale it by the case's weight over the mean weight. A cluster's deviation is the sum of its
        cases', across both classes, and n then counts clusters under the root (Obuchowski 1997).

        >>> cases = Cases(np.array([0, 0, 1, 1]), np.array([False, True]), np.ones(2))
        >>> Reading(cases, np.arange(4), np.array([1, 3, 2, 4])).auc().value
        0.75
        """
        placed = np.column_stack(placements(*self.distributions())).ravel()[self._cell]
        cases, stratum, n = self.cases, self.stratum, self.independent
        totals = np.bincount(stratum, self._mass)
        means = np.bincount(stratum, self._mass * placed) / totals
        moved = (placed - means[stratum]) * self._mass * (cases.weights / totals * np.sqrt(n / (n - 1.0)))[stratum]
        if cases.cluster is None:
            deviations = np.bincount(self.case, moved / np.sqrt(self.count), len(cases.stratum))
        else:
            deviations = np.bincount(cases.cluster[self.case], moved, cases.cluster.max() + 1)
        return Score(float(np.clip((cases.weights * cases.diseased) @ means, 0, 1)), deviations, self.fewest)

    def raw_auc(self) -> float:
        """The AUC of the cases as they come."""
        as_drawn = replace(self.cases, weights=class_shares(self.sizes, self.cases.diseased), sampling_weight=None)
        return replace(self, cases=as_drawn).auc().value

    def imputed_auc(self, rng: np.random.Generator, imputations: int = 10) -> float:
        """The multiple-imputation estimate of Zur et al. (2015)."""
        counts = tabulate(self.stratum, self.rating, self.cases.diseased, self.count)[:, :, None]
        return float(imputed_auc(counts, self.cases.diseased, self.cases.weights, imputations, rng)[0][0])


def bootstrap_left_end(
    readings: Sequence[Reading], specificity: float, rng: np.random.Generator
) -> list[tuple[Score, Score]]:
    """Each reading's partial AUC, as a share of its largest possible value, and its sensitivity at a specificity.

    Deviations come from one stratified bootstrap of the cases.
    """
    resampled = [
        [left_end(*each.distributions(times[each.case]), specificity) for each in readings]
        for times in readings[0].cases.resamples(rng)
    ]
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
