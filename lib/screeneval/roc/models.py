"""Populations built from published margins or from a binormal model."""

from math import sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from screeneval.estimates import Array
from screeneval.roc.population import Population

_BIRADS = ("BI-RADS 1", "BI-RADS 2", "BI-RADS 0")


def copula_table(shares: Array, ratings: Array, correlation: float) -> Array:
    """The joint table of ordered strata and ratings with these margins and a Gaussian copula.

    >>> copula_table(np.array([0.5, 0.5]), np.array([0.5, 0.5]), 0.5).round(4).tolist()  # 1/4 + asin(ρ)/2π
    [[0.3333, 0.1667], [0.1667, 0.3333]]
    """
    nodes, node_weights = np.polynomial.legendre.leggauss(64)
    latent = ndtri(
        np.clip((np.cumsum(ratings) - ratings)[:, None] + ratings[:, None] * (nodes + 1) / 2, 1e-300, 1 - 1e-16)
    )
    cuts = ndtri(np.cumsum(shares)[:-1])[:, None, None]
    below = ndtr((cuts - correlation * latent) / sqrt(1 - correlation**2)) @ node_weights / 2
    return np.asarray(np.maximum(np.diff(below, axis=0, prepend=0, append=1), 0) * ratings)


def _population(names: tuple[str, ...], noncancers: Array, cancers: Array) -> Population:
    return Population.from_counts(
        tuple(f"{kind}/{name}" for kind in ("non-cancer", "cancer") for name in names),
        np.repeat([False, True], len(names)),
        np.vstack([noncancers, cancers]),
    )


def birads_population(noncancers: Array, cancer_ratings: Array, cancer_birads: Array, correlation: float) -> Population:
    """Six strata by BI-RADS 1, 2 and 0: the non-cancers' joint table, and a copula for the cancers' margins."""
    cancers = copula_table(cancer_birads / cancer_birads.sum(), cancer_ratings / cancer_ratings.sum(), correlation)
    return _population(_BIRADS, noncancers, cancers)


def binormal_ratings(auc: float, slope: float) -> tuple[Array, Array]:
    """Both classes' distributions over a fine grid of scores, for the curve TPF = Φ(a + slope Φ⁻¹(FPF)).

    The intercept is a = Φ⁻¹(auc) √(1 + slope²). The grid's AUC is within 1e-5 of `auc`.

    >>> noncancer, cancer = binormal_ratings(0.8, 1.0)
    >>> round(float(cancer @ (np.cumsum(noncancer) - noncancer / 2)), 5)
    0.8
    """
    intercept, grid = ndtri(auc) * sqrt(1 + slope**2), np.linspace(-4, 4, 400)
    cuts = np.union1d(grid, (grid + intercept) / slope)
    return np.diff(ndtr(cuts), prepend=0, append=1), np.diff(ndtr(slope * cuts - intercept), prepend=0, append=1)


def binormal_population(auc: float, slope: float, correlation: float, recall_rate: float) -> Population:
    """A binormal population, stratified by a clinical assessment whose latent score has this `correlation`.

    The assessment recalls `recall_rate` of non-cancers, and the share of cancers that the curve gives there.

    >>> round(binormal_population(0.85, 0.7, 0.6, 0.1).auc, 4)
    0.85
    """
    recalled = recall_rate, ndtr(ndtri(auc) * sqrt(1 + slope**2) + slope * ndtri(recall_rate))
    noncancers, cancers = (
        copula_table(np.array([1 - share, share]), ratings, correlation)
        for share, ratings in zip(recalled, binormal_ratings(auc, slope), strict=True)
    )
    return _population(("not recalled", "recalled"), noncancers, cancers)


def assumed_population(
    names: tuple[str, ...], diseased: Array, sizes: Array, ratings: tuple[Array, Array], rank: Array, correlation: float
) -> Population:
    """A registry's strata, given each class's `ratings` and the strata's `rank` in suspicion, joined by a copula.

    With a `correlation` of 0 the strata tell nothing about the ratings, and their rank does not matter.
    """
    table = np.empty((len(names), len(ratings[0])))
    for members, distribution in zip((~diseased, diseased), ratings, strict=True):
        order = np.flatnonzero(members)[np.argsort(rank[members])]
        table[order] = copula_table(sizes[order] / sizes[order].sum(), distribution, correlation)
    return Population.from_counts(names, diseased, table, sizes)
