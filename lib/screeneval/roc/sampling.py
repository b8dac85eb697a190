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


def _alias_table(chances: Array) -> tuple[Array, Array]:
    """Walker's alias method: u, uniform from 0 to the table's length, draws outcomes[2i + (u > cuts[i])] at i = ⌊u⌋.

    scipy's version draws more slowly, and is slow to import.
    """
    possible = np.flatnonzero(chances)
    height, alias = (chances[possible] * len(possible)).tolist(), list(range(len(possible)))
    short, tall = ([at for at, each in enumerate(height) if (each < 1) == wanted] for wanted in (True, False))
    while short and tall:
        filled = short.pop()
        alias[filled] = tall[-1]
        height[tall[-1]] -= 1 - height[filled]
        if height[tall[-1]] < 1:
            short.append(tall.pop())
    return np.arange(len(possible)) + height, np.column_stack([possible, possible[alias]]).ravel().astype(np.int32)


def _draw_ranks(
    population: Population, allocation: Array, replicates: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Draw each case's rank, with its stratum in the low bits. Then sort, and count the runs of one class."""
    strata, bits = len(allocation), (len(allocation) - 1).bit_length()
    tables = [
        (cuts, ranks << bits | stratum)
        for stratum, (cuts, ranks) in enumerate(map(_alias_table, population.probabilities))
    ]
    noncancer, cancer = population.distributions
    # Sorted neighbours are in one run if they have the same tag: their class, or a rank that both classes hold.
    tags = np.where(cancer == 0, -1, np.where(noncancer == 0, -2, np.arange(len(cancer)))).astype(np.int32)
    for size in _chunks(replicates, allocation.sum()):
        draws = []
        for (cuts, outcomes), cases in zip(tables, allocation, strict=True):
            uniform = rng.random((size, cases)) * len(cuts)
            column = uniform.astype(np.intp)
            draws.append(outcomes.take(2 * column + (uniform > cuts.take(column, mode="clip")), mode="clip"))
        keys = np.concatenate(draws, axis=1)
        keys.sort(axis=1)
        tag, starts = tags.take(keys >> bits, mode="clip"), np.zeros(keys.shape, dtype=bool)
        np.not_equal(tag[:, 1:], tag[:, :-1], out=starts[:, 1:])
        run = np.cumsum(starts, axis=1, dtype=np.int32)
        runs = run[:, -1].max() + 1
        cell = ((keys & (1 << bits) - 1) * runs + run) * size + np.arange(size, dtype=np.int32)[:, None]
        yield np.bincount(cell.ravel(), minlength=strata * runs * size).reshape(strata, runs, size).astype(float)
