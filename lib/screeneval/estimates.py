"""The results that every method returns, and the numerics that they share.

A field that the data leave undefined is NaN.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, nan, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, gammainc, ndtri, stdtrit

Array = NDArray[Any]
Numbers = Array | float
_STEPS = np.linspace(0, 1, 129)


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


def critical_t(df: Numbers, alpha: float) -> Numbers:
    """Student's two-sided critical value; the normal one where `df` is infinite."""
    return critical_z(alpha) if np.all(np.isinf(df)) else -stdtrit(df, alpha / 2)


def holm(p: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. One that is undefined is no test, and stays undefined.

    >>> holm([0.04, 0.01, nan, 0.03])
    [0.06, 0.03, nan, 0.06]
    """
    values = np.array(p, dtype=float)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.minimum(np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)), 1)
    return list(values.tolist())


def wilson(share: Numbers, size: Numbers, alpha: float, df: Numbers = inf) -> tuple[Array, Array]:
    """Wilson's score limits: the p at which (share - p)² = z² p (1 - p) / size.

    >>> np.round(wilson(0.0, 20, 0.05), 4).tolist()
    [0.0, 0.1611]
    """
    pull = critical_t(df, alpha) ** 2 / size
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((centre - half) / (1 + pull), 0, share), np.clip((centre + half) / (1 + pull), share, 1)


def boundary(holds: Callable[[Array], Array], inside: float, outside: float, rounds: int = 8) -> float:
    """The point between `inside` and `outside` at which a vectorised condition stops holding.

    It stands in for scipy.optimize, whose import takes longer than a report's statistics.

    >>> round(boundary(lambda x: x * x < 2, 0, 10), 9)
    1.414213562
    """
    for _ in range(rounds):
        grid = inside + _STEPS * (outside - inside)
        first_failure = 1 + np.argmin(np.append(holds(grid[1:-1]), False))
        inside, outside = grid[first_failure - 1], grid[first_failure]
    return float(outside)


def weighted_count(total: float, variance: float, heaviest: float, alpha: float) -> Estimate:
    """A sum of weighted Poisson counts, with a gamma interval that allows for one more of the `heaviest` (Fay-Feuer).

    Each tail is two thirds of the exact one and a third of the one without the observed count. So for a plain count
    it is at most 1.5 times its nominal size, where the mid-p interval's can be twice.

    >>> round(weighted_count(0, 0, 1, 0.05).high, 2)
    3.28
    """

    def below(limit: Array, weight: float) -> Array:
        more, spread = total + heaviest, variance + heaviest**2
        seen = gammainc(total**2 / variance, limit * total / variance) if total else 1
        return np.asarray(weight * seen + (1 - weight) * gammainc(more**2 / spread, limit * more / spread))

    far = total + 20 * (sqrt(variance) + heaviest)
    low = boundary(lambda limit: below(limit, 2 / 3) < alpha / 2, 0, total)
    return Estimate(total, low, boundary(lambda limit: below(limit, 1 / 3) < 1 - alpha / 2, total, far))


def negated(estimate: Estimate) -> Estimate:
    return Estimate(-estimate.value, -estimate.high, -estimate.low)


def quotient(top: Estimate, bottom: Estimate, correlation: float = 0) -> Estimate:
    """A ratio with Fieller's interval, its variances recovered from the two estimates' own limits (MOVER).

    `bottom` is not negative. Where it may be 0, the interval is unbounded.

    >>> quotient(Estimate(6, 3, 12), Estimate(2, 2, 2))
    Estimate(value=3.0, low=1.5, high=6.0)
    """

    def lower(top: Estimate, correlation: float) -> float:
        slack, other = top.value - top.low, abs((bottom.low if top.low < 0 else bottom.high) - bottom.value)
        square, constant = bottom.value**2 - other**2, top.value**2 - slack**2
        cross = top.value * bottom.value - correlation * slack * other
        root = sqrt(max(cross**2 - square * constant, 0))
        if top.low < 0:
            return (cross - root) / square if square > 0 else -inf
        return constant and constant / (cross + root)

    value = top.value / bottom.value if bottom.value else inf
    return Estimate(value, lower(top, correlation), -lower(negated(top), -correlation))
