"""Draw many case sets at once, as counts, without ever making a case."""

from collections.abc import Iterator

import numpy as np

from screeneval.estimates import Array
from screeneval.roc.population import Population

_CHUNK = 100_000  # numbers held at a time: small enough to stay in the processor's cache
_FEW_CATEGORIES = 30


def draw_samples(
    population: Population, allocation: Array, replicates: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Counts by stratum, category and replicate, in chunks that bound memory.

    With many categories each replicate gets categories of its own, which give the same curve.

    >>> population = Population.from_counts(("a", "b"), np.array([False, True]), np.array([[9, 1], [5, 5]]))
    >>> next(draw_samples(population, np.array([30, 10]), 5, np.random.default_rng(1))).sum(axis=(0, 1)).tolist()
    [40.0, 40.0, 40.0, 40.0, 40.0]
    """
    strata, categories = population.probabilities.shape
    if categories <= max(_FEW_CATEGORIES, allocation.sum() / (3 * strata)):
        for size in _chunks(replicates, strata * categories):
            counts = np.empty((strata, categories, size))
            for stratum, (cases, chances) in enumerate(zip(allocation, population.probabilities, strict=True)):
                counts[stratum] = rng.multinomial(cases, chances, size).T
            yield counts
    else:
        yield from _draw_ranks(population, allocation, replicates, rng)


def _chunks(replicates: int, numbers_each: int) -> list[int]:
    size = max(_CHUNK // numbers_each, 1)
    return [min(size, replicates - start) for start in range(0, replicates, size)]


def _draw_ranks(
    population: Population, allocation: Array, replicates: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Draw each case's rank, sort, and count the runs of one class."""
    from scipy.stats.sampling import DiscreteAliasUrn  # slow to import, and only continuous ratings need it

    strata = len(allocation)
    urns = [DiscreteAliasUrn(chances, random_state=rng) for chances in population.probabilities]
    noncancer, cancer = population.distributions
    # Sorted neighbours are in one run if they have the same tag: their class, or a rank that both classes hold.
    tags = np.where(cancer == 0, -1, np.where(noncancer == 0, -2, np.arange(len(cancer)))).astype(np.int32)
    bits = (strata - 1).bit_length()
    for size in _chunks(replicates, allocation.sum()):
        draws = [
            urn.rvs((size, cases)) << bits | stratum
            for stratum, (urn, cases) in enumerate(zip(urns, allocation, strict=True))
        ]
        keys = np.concatenate(draws, axis=1, dtype=np.int32)
        keys.sort(axis=1)
        tag = tags.take(keys >> bits)
        cell = np.zeros(keys.shape, dtype=np.intp)
        np.not_equal(tag[:, 1:], tag[:, :-1], out=cell[:, 1:])
        np.cumsum(cell, axis=1, out=cell)
        runs = cell[:, -1].max() + 1
        cell += (keys & (1 << bits) - 1) * np.int32(runs)
        cell *= size
        cell += np.arange(size)[:, None]
        yield np.bincount(cell.ravel(), minlength=strata * runs * size).reshape(strata, runs, size).astype(float)
