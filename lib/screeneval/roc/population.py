"""A population of cases: strata, each with a distribution of ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.roc.auc import class_distributions, placement_moments


def class_shares(sizes: Array, diseased: Array) -> Array:
    """Each stratum's share of its own class.

    >>> class_shares(np.array([30, 10, 5]), np.array([False, False, True])).tolist()
    [0.75, 0.25, 1.0]
    """
    return np.asarray(sizes / np.where(diseased, sizes[diseased].sum(), sizes[~diseased].sum()))


def merge_runs(category: Array, is_cancer: Array) -> Array:
    """Renumber categories so that neighbours holding one and the same class are one, which keeps the ROC curve.

    >>> merge_runs(np.array([0, 1, 2, 2, 3, 4]), np.array([0, 0, 0, 1, 1, 1])).tolist()
    [0, 0, 1, 1, 2, 2]
    """
    holds = np.zeros((2, category.max() + 1), dtype=bool)
    holds[is_cancer.astype(int), category] = True
    present = np.flatnonzero(holds.any(axis=0))
    kind = holds[0, present] + 2 * holds[1, present]
    merged = np.zeros(holds.shape[1], dtype=int)
    merged[present[1:]] = np.cumsum((kind[1:] != kind[:-1]) | (kind[1:] == 3))
    return np.asarray(merged[category])


@dataclass(frozen=True, eq=False)
class Population:
    """Strata with their `names`, class, share of the class (`weights`) and chance of each rating."""

    names: tuple[str, ...]
    diseased: Array
    weights: Array
    probabilities: Array

    @classmethod
    def from_counts(
        cls, names: tuple[str, ...], diseased: Array, counts: Array, sizes: Array | None = None
    ) -> "Population":
        """From cases by stratum and category. `sizes` are the strata's in the population, if `counts` is a sample.

        >>> Population.from_counts(("a", "b"), np.array([False, True]), np.array([[3, 1], [1, 3]])).auc
        0.75
        """
        totals = counts.sum(axis=1)
        return cls(
            names, diseased, class_shares(totals if sizes is None else sizes, diseased), counts / totals[:, None]
        )

    @cached_property
    def distributions(self) -> tuple[Array, Array]:
        return class_distributions(self.probabilities, self.diseased, self.weights)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        return placement_moments(self.probabilities, self.diseased, self.weights)

    @property
    def auc(self) -> float:
        return float((self.weights * self.diseased) @ self._moments[0])

    @property
    def spread(self) -> Array:
        """S: the standard deviation of the placement values in each stratum."""
        return np.asarray(np.sqrt(self._moments[1]))

    @property
    def most_suspicious(self) -> int:
        """The non-cancer stratum that is rated highest."""
        return int(np.where(self.diseased, np.inf, self._moments[0]).argmin())

    def check_informative(self) -> None:
        """Stop where no design could be told from another."""
        if self.spread.max() < 1e-9:
            raise InputError(
                "The ratings separate the classes perfectly, or do not vary within any stratum, so they show no "
                "sampling error to plan for. Use more ratings, or an assumed `auc`."
            )

    def contributions(self, allocation: Array) -> Array:
        """Each stratum's part of the weighted AUC's variance: W²S²/n."""
        return np.asarray((self.weights * self.spread) ** 2 / allocation)

    def variance(self, allocation: Array) -> float:
        return float(self.contributions(allocation).sum())

    def reweighted(self, sizes: Array) -> "Population":
        """The population that a sample of these `sizes` stands for if it is not weighted."""
        return Population(self.names, self.diseased, class_shares(sizes, self.diseased), self.probabilities)

    def doubted(self, rated: Array) -> "Population":
        """A pilot's population, with one more rating in each stratum, drawn from all its `rated` cases.

        A small pilot often lacks the rare case that is rated badly, and so understates the spread.
        """
        counts = self.probabilities * rated[:, None]
        return Population.from_counts(
            self.names, self.diseased, counts + counts.sum(axis=0) / rated.sum(), self.weights
        )

    def pooled(self, noncancers: bool = True) -> "Population":
        """The same population with the cancers in one stratum, and unless told otherwise the non-cancers too."""
        noncancer, cancer = self.distributions
        if noncancers:
            return Population(
                ("non-cancer", "cancer"), np.array([False, True]), np.ones(2), np.array([noncancer, cancer])
            )
        kept = np.flatnonzero(~self.diseased)
        return Population(
            (*(self.names[stratum] for stratum in kept), "cancer"),
            np.append(self.diseased[kept], True),
            np.append(self.weights[kept], 1),
            np.vstack([self.probabilities[kept], cancer]),
        )


def mean_reader(panel: Sequence[Population]) -> Population:
    """Readers on one scale, the share of non-cancers that each rates lower. That keeps their mean ROC curve and AUC.

    >>> one, other = ([[3, 1, 0], [1, 1, 2]], [[1, 1], [0, 4]])
    >>> panel = [Population.from_counts(("a", "b"), np.array([False, True]), np.array(each)) for each in (one, other)]
    >>> [round(each.auc, 6) for each in (*panel, mean_reader(panel))]
    [0.8125, 0.75, 0.78125]
    """
    if len(panel) == 1:
        return panel[0]
    # A rating that only cancers got has no width on that scale, so the cancers give it a sliver.
    scales = [np.append(0, np.cumsum(np.array([1, 1e-9]) @ each.distributions)) for each in panel]
    edges = np.unique(np.concatenate(scales))
    below = [
        [np.interp(edges, scale, np.append(0, np.cumsum(stratum))) for stratum in each.probabilities]
        for scale, each in zip(scales, panel, strict=True)
    ]
    chances = np.maximum(np.diff(np.mean(below, axis=0)), 0)
    return replace(panel[0], probabilities=chances / chances.sum(axis=1, keepdims=True))


def tabulate(stratum: Array, rating: Array, diseased: Array, count: Array | None = None) -> Array:
    """Cases by stratum and rating category, with continuous ratings ranked once and their runs merged.

    >>> tabulate(np.array([0, 0, 1, 1]), np.array([0.1, 0.7, 0.7, 0.9]), np.array([False, True])).tolist()
    [[1.0, 1.0, 0.0], [0.0, 1.0, 1.0]]
    """
    category = merge_runs(np.unique(rating, return_inverse=True)[1], diseased[stratum])
    width = category.max() + 1
    return np.bincount(stratum * width + category, count, len(diseased) * width).reshape(-1, width).astype(float)
