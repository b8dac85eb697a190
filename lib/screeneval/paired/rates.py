"""Rates, their differences, predictive values and the price of an extra true positive."""

from collections.abc import Callable
from math import inf, nan, sqrt

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array, Estimate, boundary, critical_z, wilson
from screeneval.paired.cohort import DISEASED, EVERYONE, NEW, NONDISEASED, OLD, Cohort
from screeneval.paired.counts import Pairs
from screeneval.paired.ratio import log_interval

# Each measure's numerator and denominator, given a test's positives.
_MEASURES: dict[str, Callable[[Array], tuple[Array, Array]]] = {
    "sensitivity": lambda positive: (positive * DISEASED, DISEASED),
    "specificity": lambda positive: ((1 - positive) * NONDISEASED, NONDISEASED),
    "ppv": lambda positive: (positive * DISEASED, positive),
    "npv": lambda positive: ((1 - positive) * NONDISEASED, 1 - positive),
}


def proportion(cohort: Cohort, part: Array, whole: Array = EVERYONE, alpha: float = 0.05) -> Estimate:
    """The share of `whole` that is `part`, with Wilson's interval on the effective number of people.

    >>> cohort = Cohort(np.array([[5, 0], [0, 0], [0, 0], [0, 95]]), np.zeros((8, 8)), complete=False)
    >>> proportion(cohort, NEW * DISEASED).value
    0.05
    """
    size = cohort.total(whole)
    if not size:
        return Estimate()
    share = min(cohort.total(part) / size, 1)
    low, high = wilson(share, size * cohort.information(part - share * whole, whole), alpha)
    return Estimate(share, float(low), float(high))


def _tango_lower(pairs: Pairs, size: float, alpha: float) -> float:
    def too_low(difference: Array) -> Array:
        spread = difference * (1 - difference)
        linear = (2 * size - pairs.new_only + pairs.old_only) * difference - pairs.discordant
        old_only = (np.sqrt(np.maximum(linear**2 + 8 * size * pairs.old_only * spread, 0)) - linear) / (4 * size)
        se = np.sqrt(np.maximum(size * (2 * old_only + spread), 0))
        return np.asarray(pairs.new_only - pairs.old_only - size * difference > critical_z(alpha) * se)

    return boundary(too_low, -1, (pairs.new_only - pairs.old_only) / size)


def tango(pairs: Pairs, size: float, alpha: float = 0.05) -> Estimate:
    """The paired difference (b - c) / N with Tango's score interval.

    >>> round(tango(Pairs(10, 21, 24), 3070).high, 6)
    0.003442
    """
    value = (pairs.new_only - pairs.old_only) / size
    return Estimate(value, _tango_lower(pairs, size, alpha), -_tango_lower(pairs.swapped(), size, alpha))


def difference(cohort: Cohort, outcome: Array, whole: Array = EVERYONE, alpha: float = 0.05) -> Estimate:
    """New minus old positives with an `outcome`, as a share of `whole`: `tango` on effective counts."""
    size, excess = cohort.total(whole), (NEW - OLD) * outcome
    if not size:
        return Estimate()
    scale = cohort.information(excess - cohort.total(excess) / size * whole, np.maximum(NEW, OLD) * outcome)
    return tango(cohort.pairs(outcome).scaled(scale), size * scale, alpha)


def compare_accuracy(cohort: Cohort, measure: str, alpha: float = 0.05) -> tuple[Estimate, Estimate, Estimate]:
    """The new test's `ppv`, `npv`, `sensitivity` or `specificity`, the old test's, and their ratio.

    The ratio's interval is by the delta method on the log scale. Only `ppv` is known without complete verification.
    """
    if measure != "ppv" and not cohort.complete:
        raise InputError(f"The {measure} cannot be estimated unless everyone is verified.")
    masks = [*_MEASURES[measure](NEW), *_MEASURES[measure](OLD)]
    new, old = proportion(cohort, masks[0], masks[1], alpha), proportion(cohort, masks[2], masks[3], alpha)
    if not (new.value > 0 and old.value > 0):
        return new, old, Estimate(new.value / old.value if old.value else nan)
    gradient = np.sum([sign * mask / cohort.total(mask) for sign, mask in zip((1, -1, -1, 1), masks, strict=True)], 0)
    return new, old, log_interval(new.value / old.value, cohort.covary(gradient, gradient), alpha)


def trade_off(cohort: Cohort, alpha: float = 0.05) -> Estimate:
    """Extra false positives per extra true positive, with Fieller's interval.

    It is undefined unless the same test has more of both, and unbounded where the extra true
    positives may be none. Negative limits, at which there is no trade-off, are given as 0.
    """
    cost, gain = (NEW - OLD) * NONDISEASED, (NEW - OLD) * DISEASED
    extra_false, extra_true = cohort.total(cost), cohort.total(gain)
    if extra_false * extra_true <= 0:
        return Estimate()
    z2 = critical_z(alpha) ** 2
    square = extra_true**2 - z2 * cohort.covary(gain, gain)
    cross = extra_false * extra_true - z2 * cohort.covary(cost, gain)
    constant = extra_false**2 - z2 * cohort.covary(cost, cost)
    root = sqrt(max(cross**2 - square * constant, 0))
    low = constant / (cross + root) if constant > 0 else 0.0
    return Estimate(extra_false / extra_true, low, (cross + root) / square if square > 0 else inf)
