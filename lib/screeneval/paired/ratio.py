"""The ratio of two tests' positive rates, new over old, by the score statistic."""

from collections.abc import Iterable, Sequence
from math import exp, inf, isnan, log, nan, sqrt

import numpy as np
from scipy.special import ndtri, stdtr

from screeneval.estimates import Array, Estimate, Numbers, Significance, boundary, chi_square, critical_t
from screeneval.paired.counts import Pairs

_LOG_RANGE = 22.0  # of the ratio: wider than any table of counts can reach


def null_variance(
    counts: Sequence[Numbers], contrast: Sequence[Numbers], weights: Sequence[float] = (1, 1, 1)
) -> Array:
    """The variance of Σ gᵢnᵢ, at the maximum-likelihood means λ for which Σ gᵢλᵢ = 0. Count nᵢ has the variance wᵢλᵢ.

    For three counts it is the larger root of a quadratic.
    """
    a, b, c = (count * each for count, each in zip(counts, contrast, strict=True))
    x, y, z = (weight * each for weight, each in zip(weights, contrast, strict=True))
    half = a * ((y + z) / 2) + b * ((x + z) / 2) + c * ((x + y) / 2)
    root = np.sqrt(np.maximum(half**2 - (a + b + c) * (a * (y * z) + b * (x * z) + c * (x * y)), 0))
    return np.asarray(np.maximum(root - half, 1e-200))


def score(counts: Sequence[Numbers], contrast: Sequence[Numbers], weights: Sequence[float] = (1, 1, 1)) -> Array:
    """The score statistic Σ gᵢnᵢ / √`null_variance`, which is 0 where that is 0/0.

    With g = (1 - t, 1, -t) it is the Nam-Blackwelder statistic for a ratio t, and with g = (-d, 1 - d, -1 - d) Tango's
    for a difference d. Unequal weights get the larger of that variance and the one for their mean, since each is too
    small on one side.

    >>> round(float(score((10, 21, 24), (0.1, 1, -0.9))), 4)
    0.0628
    """
    total = counts[0] * contrast[0] + counts[1] * contrast[1] + counts[2] * contrast[2]
    variance = null_variance(counts, contrast, weights)
    if min(weights) < max(weights):
        parts = [count * each**2 for count, each in zip(counts, contrast, strict=True)]
        mean = sum(part * weight for part, weight in zip(parts, weights, strict=True)) / (sum(parts) + 1e-300)
        variance = np.maximum(variance, mean * null_variance(counts, contrast))
    return np.asarray(total / np.sqrt(variance))


def score_at(pairs: Pairs, ratio: Numbers) -> Array:
    """The `score` statistic for a ratio, which needs no fourth cell.

    >>> float(score_at(Pairs(5, 9, 0), 1.0))  # the root of McNemar's uncorrected statistic
    3.0
    """
    return score(pairs.counts, (1 - ratio, 1, -ratio), pairs.weights)


def deviate(pairs: Pairs, ratio: Numbers) -> Array:
    """`score_at`, as the normal deviate of its p-value, so that statistics on few degrees of freedom can be summed."""
    z = score_at(pairs, ratio)
    return z if pairs.df == inf else np.asarray(-np.sign(z) * ndtri(stdtr(pairs.df, -np.abs(z))))


def _value(pairs: Pairs) -> float:
    if pairs.old:
        return pairs.new / pairs.old
    return inf if pairs.new else nan


def _lower_limit(pairs: Pairs, alpha: float) -> float:
    if not pairs.new:
        return 0.0
    z = critical_t(pairs.df, alpha)
    return exp(boundary(lambda logs: score_at(pairs, np.exp(logs)) > z, -_LOG_RANGE, _LOG_RANGE))


def score_ratio(pairs: Pairs, alpha: float = 0.05) -> Estimate:
    """The ratio (a + b) / (a + c), with the interval of ratios that the score test does not reject.

    >>> round(score_ratio(Pairs(10, 21, 24)).low, 4)
    0.6064
    """
    if isnan(pairs.df):
        return Estimate(_value(pairs))
    inverse = _lower_limit(pairs.swapped(), alpha)
    return Estimate(_value(pairs), _lower_limit(pairs, alpha), 1 / inverse if inverse else inf)


def joint_limits(pairs: Pairs, alpha: float) -> tuple[float, Estimate]:
    """The critical value of two ratios' summed Z², on 2 df, and how far one ratio reaches in that region.

    >>> round(joint_limits(Pairs(10, 21, 24), 0.05)[0], 2)
    5.99
    """
    level = -2 * log(alpha)
    return level, score_ratio(pairs, chi_square(level, 1).p)


def log_interval(value: float, variance: float, alpha: float, df: float = inf) -> Estimate:
    """A ratio with the normal interval of its logarithm, or with none where that would have no width.

    >>> log_interval(1.0, 0.0, 0.05)
    Estimate(value=1.0, low=nan, high=nan)
    """
    if not variance > 1e-20:
        return Estimate(value)
    spread = exp(critical_t(df, alpha) * sqrt(variance))
    return Estimate(value, value / spread, value * spread)


def wald_ratio(pairs: Pairs, alpha: float = 0.05) -> Estimate:
    """The Wald interval, var(log r) = (b + c) / ((a + b)(a + c)). It is too narrow with few cases.

    >>> round(wald_ratio(Pairs(10, 21, 24)).low, 4)
    0.6081
    """
    if not pairs.new * pairs.old:
        return Estimate(_value(pairs))
    gradient = np.array([1 / pairs.new - 1 / pairs.old, 1 / pairs.new, 1 / pairs.old])
    return log_interval(_value(pairs), float(gradient**2 * pairs.weights @ pairs.counts), alpha, pairs.df)


def noninferiority(pairs: Pairs, margin: float) -> Significance:
    """The one-sided score test that the ratio exceeds `margin`.

    >>> round(noninferiority(Pairs(25, 0, 0), 0.9).p, 4)
    0.0478
    """
    z = float(score_at(pairs, margin))
    return Significance(float(stdtr(pairs.df, -z)), z)


def heterogeneity(subgroups: Iterable[Pairs]) -> Significance:
    """Whether subgroups share a ratio: their summed Z² at the common ratio that minimises it.

    Subgroups without a positive carry no information and no degree of freedom.

    >>> round(heterogeneity([Pairs(10, 20, 5), Pairs(20, 40, 10), Pairs(0, 0, 0)]).p, 3)
    1.0
    """
    informative = [pairs for pairs in subgroups if pairs.either and not isnan(pairs.df)]
    if len(informative) < 2:
        return Significance()
    centre = 0.0
    for reach in _LOG_RANGE / 200.0 ** np.arange(4):
        logs = centre + np.linspace(-reach, reach, 401)
        summed = np.sum([deviate(pairs, np.exp(logs)) ** 2 for pairs in informative], axis=0)
        centre = logs[summed.argmin()]
    return chi_square(summed.min(), len(informative) - 1)
