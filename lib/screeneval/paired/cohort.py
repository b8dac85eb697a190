"""A trial's counts, with the covariance that missed work-ups and clustering give them.

A tally has a row per pattern (both positive, new only, old only, neither) and a column per status
(diseased, non-diseased, unverified). The masks below pick sums of cells: `NEW * DISEASED` is the
new test's true positives.
"""

from dataclasses import dataclass
from itertools import product
from math import nan

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.paired.counts import Pairs

PATTERNS = (
    "positive on both tests",
    "positive on the new test only",
    "positive on the old test only",
    "negative on both",
)

EVERYONE = np.ones((4, 2))
NEW = EVERYONE * [[1], [1], [0], [0]]
OLD = EVERYONE * [[1], [0], [1], [0]]
EITHER = np.maximum(NEW, OLD)
DISEASED = EVERYONE * [1, 0]
NONDISEASED = EVERYONE * [0, 1]


@dataclass(frozen=True)
class Cohort:
    """Estimated people by pattern and disease, and the covariance of those eight numbers.

    Unless verification is `complete`, those negative on both tests only fill the denominator of rates.
    """

    cells: Array
    covariance: Array
    complete: bool

    def total(self, mask: Array) -> float:
        return float((self.cells * mask).sum())

    def covary(self, first: Array, second: Array) -> float:
        """The covariance of two weighted sums of cells."""
        return float(first.ravel() @ self.covariance @ second.ravel())

    def information(self, contrast: Array, among: Array) -> float:
        """The variance of a contrast among independent, verified people over its variance in this design.

        Where the contrast has no variance to compare, that of the head count `among` stands in.
        The result is at most 1: chance cancelling within clusters must not invent people.
        """
        for weights in (contrast, among):
            simple = self.total(weights**2)
            if simple > 1e-12:
                return simple / max(self.covary(weights, weights), simple)
        return 1.0

    def pairs(self, outcome: Array) -> Pairs:
        """The three observable cells among the `DISEASED`, the `NONDISEASED` or `EVERYONE`."""
        return Pairs(*(self.cells * outcome).sum(axis=1)[:3].tolist())

    def effective(self, outcome: Array) -> Pairs:
        """`pairs`, scaled to the size of a simple study whose log ratio has the same variance."""
        pairs = self.pairs(outcome)
        return pairs.scaled(self.information((NEW * pairs.old - OLD * pairs.new) * outcome, EITHER * outcome))


def estimate_cohort(
    tally: Array, clusters: Array | None = None, unverified: str | None = None, complete: bool = False
) -> Cohort:
    """Turn a tally into estimated cells. `clusters` holds a tally per cluster.

    With `unverified="at_random"`, a pattern of k people, v verified and d diseased holds D = kd/v diseased,
    with variance D + k(k - v)q(1 - q)/v and q = (d + 1/2)/(v + 1). Otherwise the unverified are non-diseased.
    Clustering replaces the variance by the sum of the clusters' squared contributions (the sandwich estimator).

    >>> tally = np.array([[10, 10, 20], [5, 15, 0], [2, 8, 0], [0, 0, 900]])
    >>> estimate_cohort(tally, unverified="at_random").pairs(DISEASED)
    Pairs(both=20.0, new_only=5.0, old_only=2.0)
    """
    influence, smoothing = np.zeros((4, 3, 4, 2)), np.zeros(4)
    for pattern, (diseased, healthy, unknown) in enumerate(tally.astype(float)):
        verified, people = diseased + healthy, diseased + healthy + unknown
        risk, weight = 0.0, 1.0
        if unverified == "at_random" and unknown and (complete or pattern < 3):
            if not verified:
                raise InputError(
                    f"None of the {unknown:,.0f} people {PATTERNS[pattern]} has a disease status, so "
                    "`unverified: at_random` has nothing to estimate their risk from."
                )
            risk, weight, shrunk = diseased / verified, people / verified, (diseased + 0.5) / (verified + 1)
            smoothing[pattern] = weight * unknown * (shrunk * (1 - shrunk) - risk * (1 - risk))
        counted = risk + weight * np.array([1 - risk, -risk, 0])
        influence[pattern, :, pattern] = np.column_stack([counted, 1 - counted])
    moments = np.diag(tally.ravel().astype(float))
    if clusters is not None:
        flat = clusters.reshape(-1, 12).astype(float, copy=False)
        moments += flat.T @ flat - np.diag(flat.sum(axis=0))
    loading = influence.reshape(12, 8)
    covariance = loading.T @ moments @ loading + np.kron(np.diag(smoothing), [[1, -1], [-1, 1]])
    return Cohort((tally.ravel() @ loading).reshape(4, 2).round(9) + 0.0, covariance, complete)


def ratio_bounds(tally: Array, outcome: Array) -> tuple[float, float]:
    """The lowest and highest ratio that any disease status of the unverified positives could give.

    >>> ratio_bounds(np.array([[10, 0, 0], [10, 0, 5], [5, 0, 5], [0, 0, 0]]), DISEASED)
    (1.0, 1.6666666666666667)
    """
    known = (tally[:, :2] * outcome).sum(axis=1)[:3]
    corners = [Pairs(*(known + tally[:3, 2] * pick).tolist()) for pick in product((0, 1), repeat=3)]
    ratios = [pairs.new / pairs.old if pairs.old else np.inf for pairs in corners if pairs.either]
    return min(ratios, default=nan), max(ratios, default=nan)
