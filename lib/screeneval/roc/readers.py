"""A reader's scores: the AUC and the left-end summaries, each with what its uncertainty is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from screeneval.estimates import Array
from screeneval.roc.auc import placements
from screeneval.roc.curves import Curve, left_end, roc_curve
from screeneval.roc.imputation import imputed_auc
from screeneval.roc.population import class_shares, merge_runs, tabulate

RESAMPLES = 500
_LISTED = 50_000  # counted cases, up to which they are resampled as if each had a row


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

    @property
    def unit_strata(self) -> Array:
        """The stratum of each case or, with clusters, the last one in which each cluster has a case."""
        if self.cluster is None:
            return self.stratum
        stratum = np.zeros(self.cluster.max() + 1, dtype=int)
        np.maximum.at(stratum, self.cluster, self.stratum)
        return stratum

    def resamples(self, rng: np.random.Generator) -> Iterator[Array]:
        """How often each case (a row) is in each stratified bootstrap sample, of n - 1 draws from n (Rao and Wu).

        The samples come in batches. Clusters are drawn whole.
        """
        stratum = self.unit_strata
        count, unit = (self.count, np.arange(len(stratum))) if self.cluster is None else (None, self.cluster)
        count = np.ones(len(stratum), dtype=int) if count is None else count
        groups = [np.flatnonzero((stratum == each) & (count > 0)) for each in range(len(self.weights))]
        groups = [group for group in groups if count[group].sum() > 1]
        rows = max(len(unit), min(count.sum(), _LISTED))
        for batch in np.array_split(np.arange(RESAMPLES), min(1 + rows // 500, RESAMPLES)):
            times, drawn = np.ones((len(stratum), len(batch))), _drawn([count[own] for own in groups], len(batch), rng)
            for group, own in zip(groups, drawn, strict=True):
                times[group] = own.T / count[group, None]
            yield times[unit] + 1e-9  # the sliver keeps a stratum alive where all of one reader's cases are missed


def _drawn(groups: Sequence[Array], samples: int, rng: np.random.Generator) -> list[Array]:
    """Samples of all but one of each group's counted cases. One by one is faster, unless the counts are large."""
    totals, count = np.array([each.sum() for each in groups]), np.concatenate(groups)
    if totals.sum() > max(_LISTED, 10 * len(count)):
        return [rng.multinomial(each.sum() - 1, each / each.sum(), samples) for each in groups]
    sizes, starts = np.repeat([totals, totals.cumsum() - totals], totals - 1, axis=1)
    drawn = np.repeat(np.arange(len(count)), count)[starts + rng.integers(sizes, size=(samples, len(sizes)))]
    times = np.bincount((drawn + len(count) * np.arange(samples)[:, None]).ravel(), minlength=samples * len(count))
    return np.split(times.reshape(samples, -1), np.cumsum([len(each) for each in groups])[:-1], axis=1)


def exposure(value: float, diseased: bool | None = None) -> list[list[float]]:
    """How far an unseen case could lower a score (the first row) or raise it, per share of its class.

    It is a non-cancer (the first column) or a cancer. For an AUC it is rated like the other class. For the share of
    one class, `diseased` or not, that is called correctly, it is called the other way.
    """
    if diseased is None:
        return [[max(value - 0.5, 0)] * 2, [max(0.5 - value, 0)] * 2]
    return [[each * (not diseased), each * diseased] for each in (value, 1 - value)]


@dataclass(frozen=True, eq=False)
class Score:
    """One reader's summary, from 0 to 1, and `deviations` whose inner products are covariances due to the cases.

    An interval `needs` at least so many effective non-cancers. A score of one class says whether that is `diseased`.
    """

    value: float
    deviations: Array = field(repr=False)
    reading: "Reading" = field(repr=False)
    exposure: list[list[float]] = field(repr=False)
    bias: float = 0
    needs: float = 0
    diseased: bool | None = None


@dataclass(frozen=True, eq=False)
class Reading:
    """One reader's ratings in one modality. `case` holds positions in `cases`, each at most once.

    For a subgroup, the scores are of the ratings `inside` it. The others still say how each stratum was sampled.
    """

    cases: Cases
    case: Array = field(repr=False)
    rating: Array = field(repr=False)
    inside: Array | None = field(default=None, repr=False)

    def only(self, cases: Array) -> "Reading":
        """The ratings of some cases, as if no others had been given."""
        kept = np.isin(self.case, cases)
        inside = None if self.inside is None else self.inside[kept]
        return self if kept.all() else Reading(self.cases, self.case[kept], self.rating[kept], inside)

    @cached_property
    def stratum(self) -> Array:
        return np.asarray(self.cases.stratum[self.case])

    @cached_property
    def is_cancer(self) -> Array:
        return np.asarray(self.cases.diseased[self.stratum])

    def _own(self, values: Array | None) -> Array:
        return np.ones(len(self.case), dtype=int) if values is None else np.asarray(values[self.case])

    @cached_property
    def count(self) -> Array:
        return self._own(self.cases.count)

    @cached_property
    def _mass(self) -> Array:
        return np.asarray(self.count * self._own(self.cases.sampling_weight), dtype=float)

    @property
    def _scored(self) -> Array | slice:
        return slice(None) if self.inside is None else self.inside

    @cached_property
    def sizes(self) -> Array:
        """The cases rated in each stratum."""
        return np.bincount(self.stratum[self._scored], self.count[self._scored], len(self.cases.weights)).astype(int)

    @cached_property
    def independent(self) -> Array:
        """The cases rated in each stratum or, if they are clustered, the clusters."""
        if self.cases.cluster is None:
            return self.sizes
        strata = len(self.cases.weights)
        pairs = (self.cases.cluster[self.case] * strata + self.stratum)[self._scored]
        return np.bincount(np.unique(pairs) % strata, minlength=strata)

    @cached_property
    def shares(self) -> Array:
        """Each rating's share of its class. Weights come from the cases rated."""
        shares = np.asarray((self.cases.weights / self._totals)[self.stratum] * self._mass)
        if self.inside is None:
            return shares
        return np.asarray(shares * self.inside / np.bincount(self.is_cancer, shares * self.inside)[1 * self.is_cancer])

    @cached_property
    def _totals(self) -> Array:
        return np.bincount(self.stratum, self._mass)

    @cached_property
    def _cell(self) -> Array:
        """Each rating's category, doubled, plus one for a cancer."""
        category = np.unique(self.rating, return_inverse=True)[1]
        return np.asarray(2 * merge_runs(category, self.is_cancer) + self.is_cancer)

    def distributions(self) -> tuple[Array, Array]:
        """Each class's weighted ratings."""
        mass = np.bincount(self._cell, self.shares, minlength=(self._cell.max() | 1) + 1)
        return mass[0::2], mass[1::2]

    @cached_property
    def _summers(self) -> tuple[Any, Any]:
        """Sparse matrices that add up the cases by stratum, and the ratings by cell."""
        from scipy.sparse import csr_array

        shape, own = (len(self.cases.weights), len(self.cases.stratum)), np.arange(len(self.case))
        by_cell = csr_array((self._mass, (self._cell, own)), ((self._cell.max() | 1) + 1, len(own)))
        return csr_array((self._mass, (self.stratum, self.case)), shape), by_cell

    def resampled(self, times: Array) -> tuple[Array, Array]:
        """`distributions` in each of a batch of resamples."""
        by_stratum, by_cell = self._summers
        mass = by_cell @ ((self.cases.weights[:, None] / (by_stratum @ times))[self.stratum] * times[self.case])
        return mass[0::2], mass[1::2]

    def curve(self) -> Curve:
        return roc_curve(*self.distributions())

    def _mean(self, values: Array, diseased: bool) -> tuple[float, Array]:
        """A class's weighted mean of some values V, and each rating's deviation: W(V - stratum's mean V) / √(n(n - 1)).

        Sampling weights scale that by the case's weight over the mean weight. With clusters, n counts those. In a
        subgroup, V is centred on the subgroup's mean and is 0 outside it, as for a survey's domain.
        """
        stratum, n, diseases = self.stratum, np.maximum(self.independent, 2), self.cases.diseased
        sums, totals = np.bincount(stratum, self.shares * values), np.bincount(stratum, self.shares)
        means = np.bincount(diseases, sums) / np.bincount(diseases, totals)
        centres = means[1 * diseases]
        drift = (sums - centres * totals) / self._totals
        moved = self.shares * (values - centres[stratum]) - self._mass * drift[stratum]
        return min(max(float(means[1 * diseased]), 0), 1), moved * np.sqrt(n / (n - 1.0))[stratum]

    @cached_property
    def placed(self) -> tuple[float, Array]:
        """The mean placement value, and each rating's deviation."""
        return self._mean(np.column_stack(placements(*self.distributions())).ravel()[self._cell], diseased=True)

    def _score(self, value: float, moved: Array, diseased: bool | None = None) -> Score:
        """A cluster's deviation is the sum of its cases', across both classes (Obuchowski 1997). The unread have 0."""
        if (cluster := self.cases.cluster) is None:
            deviations = np.bincount(self.case, moved / np.sqrt(self.count), len(self.cases.stratum))
        else:
            deviations = np.bincount(cluster[self.case], moved, cluster.max() + 1)
        return Score(value, deviations, self, exposure(value, diseased), diseased=diseased)

    def auc(self) -> Score:
        """The weighted AUC.

        >>> cases = Cases(np.array([0, 0, 1, 1]), np.array([False, True]), np.ones(2))
        >>> Reading(cases, np.arange(4), np.array([1, 3, 2, 4])).auc().value
        0.75
        """
        return self._score(*self.placed)

    def decision(self, diseased: bool) -> Score:
        """Of ratings that are 1 for a call and 0 for none, the sensitivity or, if not `diseased`, the specificity."""
        value, moved = self._mean(1.0 * (self.rating == diseased), diseased)
        return self._score(value, moved * (self.is_cancer == diseased), diseased)

    def recall_rate(self, prevalence: float) -> Score:
        """The share of the population that such calls would recall."""
        found, cleared = self.decision(True), self.decision(False)
        return Score(
            prevalence * found.value + (1 - prevalence) * (1 - cleared.value),
            prevalence * found.deviations - (1 - prevalence) * cleared.deviations,
            self,
            (prevalence * np.array(found.exposure) + (1 - prevalence) * np.array(cleared.exposure[::-1])).tolist(),
        )

    @property
    def specificities(self) -> tuple[float, float]:
        """The range that lies between the reader's own operating points, or beyond them where the curve is flat."""
        lowest, highest = (
            float(self.shares[end & ~self.is_cancer].sum()) * bool((end & self.is_cancer).any())
            for end in (self.rating == self.rating.min(), self.rating == self.rating.max())
        )
        return lowest, 1 - highest

    def reaches(self, specificity: float) -> bool:
        lowest, highest = self.specificities
        return lowest - 1e-9 < specificity < highest + 1e-9

    def raw_auc(self) -> float:
        """The AUC of the cases as they come."""
        as_drawn = replace(self.cases, weights=class_shares(self.sizes, self.cases.diseased), sampling_weight=None)
        return replace(self, cases=as_drawn).placed[0]

    def imputed_auc(self, rng: np.random.Generator, imputations: int = 10) -> float:
        """The multiple-imputation estimate of Zur et al. (2015)."""
        counts = tabulate(self.stratum, self.rating, self.cases.diseased, self.count)[:, :, None]
        return float(imputed_auc(counts, self.cases.diseased, self.cases.weights, imputations, rng)[0][0])


class Support(NamedTuple):
    """For the non-cancers and the cancers, Kish's effective number of independent `units`.

    `cases` is the reciprocal of the largest share that one case has, which is what an unseen one would have.
    """

    units: Array
    cases: Array


def support(readings: Sequence[Reading]) -> Support:
    """What the readers' mean rests on. Clustered cases count for less by the AUC's design effect."""
    cases = readings[0].cases
    case, is_cancer = np.concatenate([each.case for each in readings]), cases.diseased[cases.stratum]
    shares = np.bincount(case, np.concatenate([each.shares for each in readings]), len(is_cancer)) / len(readings)
    count = 1 if cases.count is None else np.maximum(cases.count, 1)
    rows = 1 / np.array([(shares / count)[own].max() for own in (~is_cancer, is_cancer)])
    if cases.cluster is None:
        return Support(1 / np.bincount(is_cancer, shares**2 / count), rows)
    clusters = np.array([1 / (np.bincount(cases.cluster, shares * own) ** 2).sum() for own in (~is_cancer, is_cancer)])
    moved = np.bincount(case, np.concatenate([each.placed[1] for each in readings]), len(is_cancer))
    apart, together = (moved**2 / count).sum(), (np.bincount(cases.cluster, moved) ** 2).sum()
    return Support(clusters, np.maximum(rows * apart / max(together, apart, 1e-20), np.minimum(rows, clusters)))


def bootstrap_left_end(
    readings: Sequence[Reading], specificity: float, rng: np.random.Generator
) -> list[tuple[Score, Score]]:
    """Each reading's partial AUC, as a share of its largest possible value, and its sensitivity at a specificity.

    Deviations come from one stratified bootstrap of the cases. So does the area's bias, which is upwards, because the
    curve is concave.
    """
    batches = (
        [left_end(*each.resampled(times), specificity) for each in readings]
        for times in readings[0].cases.resamples(rng)
    )
    scale, scores = np.array([1 - specificity, 1]), []
    for reading, resampled in zip(readings, np.concatenate(list(batches), axis=2) / scale[:, None], strict=True):
        (others, cancers), unseen = reading.distributions(), 1 / (support([reading]).cases[0] + 1)
        values, lowered = (
            np.clip(left_end((1 - share) * others + share * cancers, cancers, specificity) / scale, 0, 1)
            for share in (0, unseen)
        )
        centre = resampled.mean(axis=1)
        area, sensitivity = (
            Score(
                value,
                moved / sqrt(RESAMPLES - 1),
                reading,
                [[fall, value], [0, 1 - value]],
                bias,
                1 / (1 - specificity),
            )
            for value, moved, fall, bias in zip(
                values.tolist(),
                resampled - centre[:, None],
                np.maximum(values - lowered, 0) / unseen,
                [max(centre[0] - values[0], 0), 0],
                strict=True,
            )
        )
        scores.append((area, sensitivity))
    return scores
