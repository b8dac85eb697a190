"""The ratio of two tests' positive rates, new over old, by the score statistic."""

from collections.abc import Iterable
from math import exp, inf, log, nan, sqrt

import numpy as np
from scipy.special import ndtr

from screeneval.estimates import Array, Estimate, Numbers, Significance, boundary, chi_square, critical_z
from screeneval.paired.counts import Pairs

_LOG_RANGE = 22.0  # of the ratio: wider than any table of counts can reach


def score_z(both: Numbers, new_only: Numbers, old_only: Numbers, ratio: Numbers) -> Array:
    """The Nam-Blackwelder score statistic for a ratio t, which needs no fourth cell.

    With a, b, c for the three counts and n for their sum, Z = (a + b - t(a + c)) / sqrt((1 + t)u + n(t - 1)),
    where u is the larger root of (1 + t)u² + ((a + c)t² - n - c)u + cn(1 - t) = 0. Z is 0 where that is 0/0.

    >>> round(float(score_z(10, 21, 24, 0.9)), 4)
    0.0628
    """
    old = both + old_only
    either = old + new_only
    linear = old * ratio**2 - either - old_only
    root = np.sqrt(np.maximum(linear**2 - 4 * (1 - ratio**2) * old_only * either, 0))
    variance = (root - linear) / 2 + either * (ratio - 1)
    return np.asarray((both + new_only - ratio * old) / np.sqrt(np.maximum(variance, 1e-200)))


def score_at(pairs: Pairs, ratio: Numbers) -> Array:
    """`score_z` for one table.

    >>> float(score_at(Pairs(5, 9, 0), 1.0))  # the root of McNemar's uncorrected statistic
    3.0
    """
    return score_z(pairs.both, pairs.new_only, pairs.old_only, ratio)


def _value(pairs: Pairs) -> float:
    if pairs.old:
        return pairs.new / pairs.old
    return inf if pairs.new else nan


def _lower_limit(pairs: Pairs, alpha: float) -> float:
    if not pairs.new:
        return 0.0
    z = critical_z(alpha)
    return exp(boundary(lambda logs: score_at(pairs, np.exp(logs)) > z, -_LOG_RANGE, _LOG_RANGE))


def score_ratio(pairs: Pairs, alpha: float = 0.05) -> Estimate:
    """The ratio (a + b) / (a + c), with the interval of ratios that the score test does not reject.

    >>> round(score_ratio(Pairs(10, 21, 24)).low, 4)
    0.6064
    """
    inverse = _lower_limit(pairs.swapped(), alpha)
    return Estimate(_value(pairs), _lower_limit(pairs, alpha), 1 / inverse if inverse else inf)


def joint_limits(pairs: Pairs, alpha: float) -> tuple[float, Estimate]:
    """The critical value of two ratios' summed Z², on 2 df, and how far one ratio reaches in that region.

    >>> round(joint_limits(Pairs(10, 21, 24), 0.05)[0], 2)
    5.99
    """
    level = -2 * log(alpha)
    return level, score_ratio(pairs, chi_square(level, 1).p)


def log_interval(value: float, variance: float, alpha: float) -> Estimate:
    """A ratio with the normal interval of its logarithm, or with none where that would have no width.

    >>> log_interval(1.0, 0.0, 0.05)
    Estimate(value=1.0, low=nan, high=nan)
    """
    if not variance > 1e-20:
        return Estimate(value)
    spread = exp(critical_z(alpha) * sqrt(variance))
    return Estimate(value, value / spread, value * spread)


def wald_ratio(pairs: Pairs, alpha: float = 0.05) -> Estimate:
    """The Wald interval, var(log r) = (b + c) / ((a + b)(a + c)). It is too narrow with few cases.

    >>> round(wald_ratio(Pairs(10, 21, 24)).low, 4)
    0.6081
    """
    product = pairs.new * pairs.old
    return log_interval(_value(pairs), pairs.discordant / product if product else nan, alpha)


def noninferiority(pairs: Pairs, margin: float) -> Significance:
    """The one-sided score test that the ratio exceeds `margin`.

    >>> round(noninferiority(Pairs(25, 0, 0), 0.9).p, 4)
    0.0478
    """
    z = float(score_at(pairs, margin))
    return Significance(float(ndtr(-z)), z)


def heterogeneity(subgroups: Iterable[Pairs]) -> Significance:
    """Whether subgroups share a ratio: their summed Z² at the common ratio that minimises it.

    Subgroups without a positive carry no information and no degree of freedom.

    >>> round(heterogeneity([Pairs(10, 20, 5), Pairs(20, 40, 10), Pairs(0, 0, 0)]).p, 3)
    1.0
    """
    informative = [pairs for pairs in subgroups if pairs.either]
    if len(informative) < 2:
        return Significance()
    centre = 0.0
    for reach in _LOG_RANGE / 200.0 ** np.arange(4):
        logs = centre + np.linspace(-reach, reach, 401)
        summed = np.sum([score_at(pairs, np.exp(logs)) ** 2 for pairs in informative], axis=0)
        centre = logs[summed.argmin()]
    return chi_square(summed.min(), len(informative) - 1)
