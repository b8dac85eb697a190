"""How many cases to draw from each stratum."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array, Numbers, boundary
from screeneval.roc.population import Population

PAPER_CANCER_SHARE = 0.25
MAX_CASES = 1_000_000
PILOT_RESAMPLES = 200


def apportion(total: int, weights: Array, least: Numbers = 0, most: Numbers = np.inf) -> Array:
    """Split `total` in proportion to `weights`, within bounds, rounding by largest remainder.

    >>> apportion(20, np.array([90, 9, 1]), least=2, most=np.array([12, 50, 50])).tolist()
    [12, 6, 2]
    """
    most = np.broadcast_to(most, weights.shape)
    least = np.minimum(least, most)
    if total < least.sum():
        raise InputError(
            f"{total:,} cases are too few: the strata's minimums add up to {least.sum():,.0f}. Ask for more."
        )
    if total > most.sum():
        raise InputError(f"{total:,} cases are asked for where only {most.sum():,.0f} are available. Ask for fewer.")
    shares = np.maximum(weights / (weights.sum() or 1), 1e-9)

    def quotas(log_scale: Numbers) -> Array:
        return np.asarray(np.clip(np.multiply.outer(np.exp(log_scale), shares), least, most))

    quota = quotas(boundary(lambda scale: quotas(scale).sum(axis=-1) < total, -30, 40)).round(7)
    whole = np.floor(quota).astype(int)
    whole[np.argsort((whole - quota).round(6), kind="stable")[: total - whole.sum()]] += 1
    return np.asarray(whole)


def by_class(
    size: int, cancer_share: float, diseased: Array, weights: Array, least: Numbers = 0, most: Numbers = np.inf
) -> Array:
    """Give the cancers their share of `size`, and split each class in proportion to `weights`.

    >>> by_class(200, 0.25, np.array([False, False, True]), np.array([0.9, 0.1, 1.0])).tolist()
    [135, 15, 50]
    """
    cancers, allocation = round(size * cancer_share), np.zeros(len(diseased), dtype=int)
    least, most = np.broadcast_to(least, diseased.shape), np.broadcast_to(most, diseased.shape)
    for name, members, total in (("cancers", diseased, cancers), ("non-cancers", ~diseased, size - cancers)):
        try:
            allocation[members] = apportion(total, weights[members], least[members], most[members])
        except InputError as error:
            raise InputError(
                f"A set of {size:,} with a `cancer_share` of {cancer_share:g} has {total:,} {name}. {error}"
            ) from None
    return allocation


def disproportional(population: Population, share: float) -> Array:
    """Weights that give `share` of the non-cancers to all their strata but the most suspicious one."""
    ordinary = ~population.diseased
    ordinary[population.most_suspicious] = False
    weights = population.weights.copy()
    weights[ordinary] *= share / weights[ordinary].sum()
    weights[population.most_suspicious] = 1 - share
    return weights


def best_allocation(population: Population, size: int, least: Numbers = 10, most: Numbers = np.inf) -> Array:
    """Neyman's allocation over the strata of both classes, n ∝ W × S, which minimises the AUC's variance.

    >>> population = Population.from_counts(("a", "b"), np.array([False, True]), np.array([[9, 1], [5, 5]]))
    >>> best_allocation(population, 200).tolist()
    [75, 125]
    """
    return apportion(size, population.weights * population.spread, least, most)


def random_sampling_variance(population: Population, size: float, cancer_share: float = PAPER_CANCER_SHARE) -> float:
    """The AUC's variance when each class is sampled at random."""
    return population.pooled().variance(size * np.array([1 - cancer_share, cancer_share]))


def smallest_size(variance_at: Callable[[int], float], target: float, sizes: range) -> int | None:
    """The first of `sizes` at which a falling variance is at most `target`, if there is one.

    >>> smallest_size(lambda size: 1 / size, 0.01, range(10, 1000))
    100
    """
    found = bisect_left(sizes, True, key=lambda size: variance_at(size) <= target)
    return sizes[found] if found < len(sizes) else None


def equivalent_size(population: Population, variance: float, least: Numbers = 10, most: Numbers = np.inf) -> int | None:
    """The fewest cases, best allocated, that give this `variance`. None if those available cannot."""
    most = np.broadcast_to(most, population.weights.shape)
    sizes = range(int(np.minimum(least, most).sum()), int(min(most.sum(), MAX_CASES)) + 1)
    return smallest_size(
        lambda size: population.variance(best_allocation(population, size, least, most)), variance, sizes
    )


def surviving_efficiency(
    pilot: Population, rated: Array, size: int, least: Numbers, most: Numbers, rng: np.random.Generator
) -> tuple[Array, Array]:
    """What designs fitted to resamples of a pilot promise, and what they deliver in the pilot's own population.

    `rated` is the pilot's cases in each stratum. The gap is what fitting a design to noise costs.
    """
    promised, delivered = [], []
    for _ in range(PILOT_RESAMPLES):
        resampled = Population.from_counts(
            pilot.names, pilot.diseased, rng.multinomial(rated, pilot.probabilities), pilot.weights
        )
        allocation = best_allocation(resampled, size, least, most)
        promised.append(random_sampling_variance(resampled, size) / max(resampled.variance(allocation), 1e-300))
        delivered.append(random_sampling_variance(pilot, size) / pilot.variance(allocation))
    return np.array(promised), np.array(delivered)
