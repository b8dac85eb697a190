"""A trial's counts, with the covariance that missed work-ups and clustering give them.

A cohort has a row per pattern (both positive, new only, old only, neither) and a column per status (diseased,
non-diseased). The masks below pick sums of cells: `NEW * DISEASED` is the new test's true positives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import inf, nan
from typing import Any

import numpy as np

from screeneval.estimates import Array
from screeneval.paired.counts import Pairs

EVERYONE = np.ones((4, 2))
NEW = EVERYONE * [[1], [1], [0], [0]]
OLD = EVERYONE * [[1], [0], [1], [0]]
EITHER = np.maximum(NEW, OLD)
DISEASED = EVERYONE * [1, 0]
NONDISEASED = EVERYONE * [0, 1]
PATTERNS = [EVERYONE * np.eye(4)[:, [at]] for at in range(4)]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Estimated people by pattern and disease. Unless verification is `complete`, the last row only fills denominators.

    `expected` is `cells` with the risks smoothed, and `noise` the variance that estimating a pattern's risk adds.
    `heaviest` is the most people that one verified person of a pattern stands for. `clustering` is what clusters add to
    the covariance. Of the rows themselves, `seen` counts them and `together` their pairs within a cluster.
    """

    cells: Array
    expected: Array
    noise: Array
    heaviest: Array
    clustering: Array
    seen: Array
    together: Array
    complete: bool

    def total(self, mask: Array) -> float:
        return float((self.cells * mask).sum())

    def _from_work_ups(self, first: Array, second: Array) -> float:
        return float(self.noise @ ((first[:, 0] - first[:, 1]) * (second[:, 0] - second[:, 1])))

    def _from_clusters(self, first: Array, second: Array) -> float:
        return float(first.ravel() @ self.clustering @ second.ravel())

    def covary(self, first: Array, second: Array) -> float:
        """The covariance of two weighted sums of cells."""
        return self.total(first * second) + self._from_work_ups(first, second) + self._from_clusters(first, second)

    def design_effect(self, contrast: Array, among: Array) -> tuple[float, float]:
        """The factor by which clusters multiply a contrast's variance, and its degrees of freedom.

        If the contrast has no variance, that of the count `among` stands in. The factor is at least 1: chance
        cancelling within clusters must not invent people. For C large clusters it has C - 1 degrees of freedom, and is
        raised by C / (C - 1). Clusters of one row, or of copies, leave nothing to estimate, so the degrees of freedom
        grow as each comes to be worth one person. One cluster of different people gives NaN.
        """
        weights, effect = contrast if self.total(contrast**2) > 1e-12 else among, 1.0
        if simple := self.total(weights**2):
            effect += max(self._from_clusters(weights, weights), 0) / (simple + self._from_work_ups(weights, weights))
        rows, pairs = float((self.seen * among).sum()), float(among.ravel() @ self.together @ among.ravel())
        if pairs < 0.5 or (estimated := 1 - effect * rows / (rows + pairs)) < 1e-6:
            return effect, inf
        clusters = rows**2 / (rows + pairs)
        df = max(clusters - 1, 1) / estimated
        return effect * (1 + 1 / df), df if clusters > 1 + 1e-9 else nan

    def weight(self, contrast: Array) -> float:
        """The factor by which missed work-ups multiply a contrast's variance."""
        noise = self._from_work_ups(contrast, contrast)
        return 1 + (noise and noise / float((self.expected * contrast**2).sum()))

    def paired(self, masks: Sequence[Array], contrast: Array, among: Array) -> Pairs:
        """Three sums of cells, with the weights and degrees of freedom that the design gives their contrast."""
        effect, df = self.design_effect(contrast, among)
        both, new_only, old_only = (effect * self.weight(mask) for mask in masks)
        first, second, third = map(self.total, masks)
        return Pairs(first, second, third, (both, new_only, old_only), df)

    def pairs(self, outcome: Array, new: Array = NEW, old: Array = OLD) -> Pairs:
        """The positives among the `DISEASED`, the `NONDISEASED` or `EVERYONE`; with other masks, the negatives."""
        new, old = new * outcome, old * outcome
        contrast = new * self.total(old) - old * self.total(new)
        return self.paired([new * old, new * (1 - old), old * (1 - new)], contrast, np.maximum(new, old))


@dataclass(frozen=True, eq=False)
class Sample:
    """Kinds of people: how many of each, and their `status` as 0 (diseased), 1 (not) or 2 (to be estimated).

    Each of `cells` numbers the groups within which a work-up is missed at random, from the finest to the coarsest.
    The unverified take the risk of the finest group in which anyone was verified. `together` is a matrix of the ordered
    pairs of people who share a cluster, by their kinds.

    >>> sample = Sample(np.array([10, 10, 20, 5]), np.array([0, 1, 2, 0]), [np.array([0, 0, 0, 1])])
    >>> sample.cohort(np.array([0, 0, 0, 1])).pairs(DISEASED)
    Pairs(both=20.0, new_only=5.0, old_only=0.0)
    """

    people: Array
    status: Array
    cells: Sequence[Array] = ()
    together: Any = None

    @cached_property
    def verified(self) -> list[Array]:
        """For each of `cells`, the verified people in each kind's group."""
        return [np.bincount(cell, self.people * (self.status < 2))[cell] for cell in self.cells]

    @cached_property
    def level(self) -> Array:
        """Which of `cells` gives each kind its risk. It is past the last if none does."""
        return sum((verified == 0 for verified in self.verified), np.zeros_like(self.status))

    @cached_property
    def _risks(self) -> tuple[list[Array], Array]:
        """Each kind's risk in each of `cells`, and the finest one smoothed towards the coarsest."""
        diseased = [np.bincount(cell, self.people * (self.status == 0))[cell] for cell in self.cells]
        risks = [each / np.maximum(verified, 1) for each, verified in zip(diseased, self.verified, strict=True)]
        if not risks:
            return [], np.zeros(len(self.people))
        return risks, (diseased[0] + (diseased[-1] + 0.5) / (self.verified[-1] + 1)) / (self.verified[0] + 1)

    def cohort(self, pattern: Array, complete: bool = False) -> Cohort:
        """The estimate for a pair of tests, on which each kind has a `pattern`, or -1 to be left out.

        A group of k people, v verified and d diseased holds D = kd/v diseased, with variance D + k(k - v)q(1 - q)/v,
        where q is its smoothed risk. Clusters add the products of their rows' contributions (the sandwich estimator).
        """
        own, known, ill = 1.0 * np.equal.outer(pattern, range(4)), self.status < 2, 1.0 * (self.status == 0)
        (risks, smooth), lent, moved, risk = self._risks, np.zeros_like(own), np.zeros_like(own), ill
        for level, cell in enumerate(self.cells):
            if (takers := ~known & (self.level == level)).any():
                due = np.column_stack([np.bincount(cell, self.people * takers * each)[cell] for each in own.T])
                share = due * (known / np.maximum(self.verified[level], 1))[:, None]
                lent, moved = lent + share, moved + share * (ill - risks[level])[:, None]
                risk = np.where(takers, risks[level], risk)
        diseased, stands_for = own * risk[:, None] + moved, (own + lent) * known[:, None]
        loading = np.stack([diseased, own - diseased], axis=2).reshape(-1, 8)
        seen = np.stack([own * ill[:, None], own * (self.status == 1)[:, None]], axis=2).reshape(-1, 8)
        clustering, together = (
            np.zeros((8, 8)) if self.together is None else each.T @ (self.together @ each) for each in (loading, seen)
        )
        return Cohort(
            (self.people @ loading).reshape(4, 2).round(9) + 0.0,
            (self.people * [smooth, 1 - smooth] @ stands_for).T,
            np.maximum(self.people * smooth * (1 - smooth) @ (lent * (lent + 2 * own - 1)), 0),
            stands_for.max(axis=0, initial=1),
            clustering,
            (self.people @ seen).reshape(4, 2),
            together,
            complete,
        )


def ratio_bounds(tally: Array, outcome: Array) -> tuple[float, float]:
    """The lowest and highest ratio that any disease status of the unverified positives could give.

    A `tally` is a cohort's table of people, with a third column for the unverified.

    >>> ratio_bounds(np.array([[10, 0, 0], [10, 0, 5], [5, 0, 5], [0, 0, 0]]), DISEASED)
    (1.0, 1.6666666666666667)
    """
    known = (tally[:, :2] * outcome).sum(axis=1)[:3]
    corners = [Pairs(*(known + tally[:3, 2] * pick).tolist()) for pick in product((0, 1), repeat=3)]
    ratios = [pairs.new / pairs.old if pairs.old else np.inf for pairs in corners if pairs.either]
    return min(ratios, default=nan), max(ratios, default=nan)
