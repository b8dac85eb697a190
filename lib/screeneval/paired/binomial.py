"""The binomial distribution over large arrays, without the cost of importing scipy.stats."""

from functools import cache

import numpy as np
from scipy.special import bdtr, gammaln

from screeneval.estimates import Array, Numbers


@cache
def _log_factorials(bits: int) -> Array:
    return np.asarray(gammaln(np.arange(2**bits) + 1))


def window(n: Numbers, p: Numbers, rough: bool = False) -> tuple[Array, Array]:
    """The counts between which Binomial(n, p) has all but 1e-9 of its mass, or if `rough` all but 1e-4.

    >>> [int(count) for count in window(10_000, 0.5)]
    [4682, 5318]
    """
    sds, more = (4, 3) if rough else (6.2, 8)
    reach = sds * np.sqrt(n * p * (1 - p)) + more
    return np.maximum(n * p - reach, 0).astype(int), np.minimum(n * p + reach, n).astype(int)


def mass(count: Array, n: Array, p: Numbers) -> Array:
    """P(X = count), for counts from 0 up.

    >>> mass(np.array([0, 1, 2, 3]), np.array(2), 0.5).round(9).tolist()
    [0.25, 0.5, 0.25, 0.0]
    """
    log_factorial, within = _log_factorials(int(n.max()).bit_length()), np.minimum(count, n)
    log_p, log_q = np.log(np.maximum(p, 1e-300)), np.log(np.maximum(1 - p, 1e-300))
    ways = log_factorial[n] - log_factorial[within] - log_factorial[n - within]
    return np.asarray(np.exp(ways + within * log_p + (n - within) * log_q) * (count <= n))


def at_most(count: Array, n: Array, p: Numbers) -> Array:
    """P(X ≤ count).

    >>> at_most(np.array([-1, 1, 5]), np.array(2), 0.5).tolist()
    [0.0, 0.75, 1.0]
    """
    return np.where(count < 0, 0.0, bdtr(np.clip(count, 0, n), n, p))


def at_most_in_bands(count: Array, n: Array, p: Numbers) -> Array:
    """`at_most`, several times faster where each n of a range recurs with a narrow band of counts.

    >>> at_most_in_bands(np.array([-1, 0, 1, 1]), np.array([2, 2, 2, 3]), 0.5).round(9).tolist()
    [0.0, 0.25, 0.75, 0.5]
    """
    sizes, row = np.arange(n.min(), n.max() + 1), n - n.min()
    lowest = sizes.copy()
    np.minimum.at(lowest, row.ravel(), count.ravel())
    column = count - lowest[row]
    steps = mass(lowest[:, None] + 1 + np.arange(column.max()), sizes[:, None], p)
    return np.asarray(np.cumsum(np.column_stack([at_most(lowest, sizes, p), steps]), axis=1)[row, column])
