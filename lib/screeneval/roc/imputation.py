"""Multiple imputation of the cases that a disproportional sample left out (Zur et al. 2015)."""

import numpy as np

from screeneval.estimates import Array
from screeneval.roc.auc import stratum_sizes, weighted_auc


def pool_classes(counts: Array, diseased: Array) -> Array:
    """Counts with each class in one stratum."""
    return np.tensordot(np.array([~diseased, diseased], dtype=float), counts, axes=1)


def raw_auc(counts: Array, diseased: Array) -> tuple[Array, Array]:
    """The AUC and DeLong's variance of a case set, with its strata ignored."""
    return weighted_auc(pool_classes(counts, diseased), np.array([False, True]), np.ones(2))


def rubin(estimates: Array, variances: Array) -> tuple[Array, Array, Array]:
    """Rubin's rules over the first axis: the mean, T = U + (1 + 1/m)B, and df = (m - 1)(T / (T - U))².

    >>> np.round(rubin(np.array([0.7, 0.8]), np.array([0.01, 0.01])), 4).tolist()
    [0.75, 0.0175, 5.4444]
    """
    m = len(estimates)
    between = (1 + 1 / m) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    return estimates.mean(axis=0), total, (m - 1) * ((total + 1e-30) / (between + 1e-30)) ** 2


def top_up(counts: Array, diseased: Array, weights: Array, rng: np.random.Generator) -> Array:
    """Add cases until each stratum has its population share of its class.

    They are Dirichlet-multinomial over the ratings seen in the stratum. A flat prior would instead
    invent suspicious ratings in the least suspicious strata, and bias the AUC downwards.
    """
    sizes = stratum_sizes(counts)
    implied = sizes / weights
    missing = np.round(weights * np.where(diseased, implied[diseased].max(), implied[~diseased].max()) - sizes)
    completed = counts.copy()
    for stratum in np.flatnonzero(missing):
        chances = rng.standard_gamma(counts[stratum].T)
        completed[stratum] += rng.multinomial(int(missing[stratum]), chances / chances.sum(axis=1, keepdims=True)).T
    return completed


def imputed_auc(
    counts: Array, diseased: Array, weights: Array, imputations: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The pooled AUC, variance and degrees of freedom of counts by stratum, category and replicate."""
    completed = np.array([raw_auc(top_up(counts, diseased, weights, rng), diseased) for _ in range(imputations)])
    return rubin(completed[:, 0], completed[:, 1])
