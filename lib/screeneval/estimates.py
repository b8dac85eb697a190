"""The results that every method returns, and the numerics that they share.

A field that the data leave undefined is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

Array = NDArray[Any]
Numbers = Array | float


@dataclass(frozen=True)
class Estimate:
    """A value with its two-sided confidence interval."""

    value: float = nan
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Significance:
    """The outcome of a hypothesis test."""

    p: float = nan
    statistic: float = nan
    df: float = nan


def chi_square(statistic: float, df: int) -> Significance:
    """Refer a statistic to the chi-square distribution.

    >>> round(chi_square(3.8415, 1).p, 4)
    0.05
    """
    return Significance(float(chdtrc(df, statistic)), float(statistic), df)


def critical_z(alpha: float) -> float:
    """The normal deviate of a two-sided level.

    >>> round(critical_z(0.05), 2)
    1.96
    """
    return float(-ndtri(alpha / 2))


def wilson(share: Numbers, size: Numbers, alpha: float) -> tuple[Array, Array]:
    """Wilson's score limits: the p at which (share - p)² = z² p (1 - p) / size.

    >>> np.round(wilson(0.0, 20, 0.05), 4).tolist()
    [0.0, 0.1611]
    """
    pull = critical_z(alpha) ** 2 / size
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((centre - half) / (1 + pull), 0, share), np.clip((centre + half) / (1 + pull), share, 1)


def boundary(holds: Callable[[Array], Array], inside: float, outside: float) -> float:
    """The point between `inside` and `outside` at which a vectorised condition stops holding.

    It stands in for scipy.optimize, whose import takes longer than a report's statistics.

    >>> round(boundary(lambda x: x * x < 2, 0, 10), 9)
    1.414213562
    """
    steps = np.linspace(0, 1, 129)
    for _ in range(8):
        grid = inside + steps * (outside - inside)
        first_failure = 1 + np.argmin(np.append(holds(grid[1:-1]), False))
        inside, outside = grid[first_failure - 1], grid[first_failure]
    return float(outside)
