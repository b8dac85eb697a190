"""The weighted AUC, its stratified DeLong variance and its interval."""

from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from screeneval.estimates import Array, Numbers, critical_t, wilson


def running_total(mass: Array) -> Array:
    """The cumulative sum over categories. Adding whole rows is much faster than `cumsum` when they are long.

    >>> running_total(np.array([1.0, 2.0, 3.0])).tolist()
    [1.0, 3.0, 6.0]
    """
    if mass[0].size < 256:
        return np.cumsum(mass, axis=0)
    total = mass.copy()
    for previous, row in pairwise(total):
        row += previous
    return total


def placements(noncancer: Array, cancer: Array) -> tuple[Array, Array]:
    """Each category's placement value as a non-cancer and as a cancer, given each class's distribution.

    That is the share of the other class which it is correctly ranked against, ties counting one half.
    The AUC is the mean placement of either class.

    >>> [values.tolist() for values in placements(np.array([0.5, 0.5]), np.array([0.0, 1.0]))]
    [[1.0, 0.5], [0.25, 0.75]]
    """
    return 1 - running_total(cancer) + cancer / 2, running_total(noncancer) - noncancer / 2


def class_distributions(counts: Array, diseased: Array, weights: Array) -> tuple[Array, Array]:
    """The non-cancers' and the cancers' distribution of ratings, with each stratum given its weight.

    Every replicate has the same number of cases in a stratum.

    >>> class_distributions(np.array([[2, 0], [1, 1], [0, 3]]), np.array([0, 0, 1]), np.array([0.9, 0.1, 1]))[0]
    array([0.95, 0.05])
    """
    per_case = weights / stratum_sizes(counts)
    noncancer, cancer = np.tensordot([per_case * (1 - diseased), per_case * diseased], counts, axes=1)
    return noncancer, cancer


def stratum_sizes(counts: Array) -> Array:
    return np.asarray(counts.reshape(*counts.shape[:2], -1)[:, :, 0].sum(axis=1))


def placement_moments(counts: Array, diseased: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and the (uncorrected) variance of the placement values in each stratum."""
    values = placements(*class_distributions(counts, diseased, weights))
    means, variances = [], []
    for stratum, size, is_cancer in zip(counts, stratum_sizes(counts), diseased, strict=True):
        placed = values[int(is_cancer)]
        mean = np.einsum("k...,k...->...", stratum, placed) / size
        centred = placed - mean
        means.append(mean)
        variances.append(np.einsum("k...,k...,k...->...", stratum, centred, centred) / size)
    return np.array(means), np.array(variances)


def weighted_auc(counts: Array, diseased: Array, weights: Array) -> tuple[Array, Array]:
    """The AUC and its variance, the sum over strata of W²S²/n, where S² is the variance of placement values.

    With one stratum a class this is DeLong's variance. In general it equals the stratified jackknife's.

    >>> counts = np.array([[33, 6, 6, 11, 2], [3, 2, 2, 11, 33]])  # Hanley and McNeil (1982)
    >>> auc, variance = weighted_auc(counts, np.array([False, True]), np.ones(2))
    >>> print(f"{auc:.4f} {variance**0.5:.4f}")
    0.8932 0.0307
    """
    means, variances = placement_moments(counts, diseased, weights)
    return (weights * diseased) @ means, (weights**2 / (stratum_sizes(counts) - 1)) @ variances


def logit_interval(
    value: Numbers, variance: Numbers, fewest: float, alpha: float = 0.05, df: Numbers = np.inf
) -> tuple[Array, Array]:
    """Confidence limits for an AUC or a like share, symmetric on the logit scale.

    Where the sample shows no variance, as at an AUC of 1, the limits are Wilson's for the `fewest` cases
    in a class: an AUC's variance is never above that of such a proportion.

    >>> np.round(logit_interval(1.0, 0.0, fewest=20), 3).tolist()
    [0.839, 1.0]
    """
    inner = np.clip(value, 1e-12, 1 - 1e-12)
    centre, reach = logit(inner), critical_t(df, alpha) * np.sqrt(variance) / (inner * (1 - inner))
    low, high = expit(centre - reach), expit(centre + reach)
    flat = np.less(variance, 1e-20)
    if flat.any():
        low, high = np.where(flat, wilson(np.clip(value, 0, 1), fewest, alpha), (low, high))
    return low, high
