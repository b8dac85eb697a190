"""Rates, their differences, predictive values and the price of an extra true positive."""

from collections.abc import Callable
from dataclasses import astuple, replace
from math import isnan, nan, sqrt

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array, Estimate, boundary, critical_t, negated, quotient, weighted_count, wilson
from screeneval.paired.cohort import DISEASED, EITHER, EVERYONE, NEW, NONDISEASED, OLD, PATTERNS, Cohort
from screeneval.paired.counts import Pairs
from screeneval.paired.ratio import log_interval, score, score_ratio

# Each measure's numerator and denominator, given a test's positives.
_MEASURES: dict[str, Callable[[Array], tuple[Array, Array]]] = {
    "sensitivity": lambda positive: (positive * DISEASED, DISEASED),
    "specificity": lambda positive: ((1 - positive) * NONDISEASED, NONDISEASED),
    "ppv": lambda positive: (positive * DISEASED, positive),
    "npv": lambda positive: ((1 - positive) * NONDISEASED, 1 - positive),
}


def _count(cohort: Cohort, mask: Array, effect: float, alpha: float) -> Estimate:
    """A sum of cells, of which a part may rest on a thin sample that happened to hold none."""
    variance = float((cohort.cells * mask).sum(axis=1) @ [cohort.weight(each * mask) for each in PATTERNS])
    heaviest = float(cohort.heaviest[mask.any(axis=1)].max())
    return weighted_count(cohort.total(mask), effect * variance, effect * heaviest, alpha)


def sampled(cohort: Cohort) -> bool:
    """Whether the cases that both tests missed are scaled up from a sample of the negatives."""
    return cohort.complete and bool(cohort.heaviest[3] > 1)


def proportion(
    cohort: Cohort, part: Array, whole: Array = EVERYONE, alpha: float = 0.05, by_counts: bool = False
) -> Estimate:
    """The share of `whole` that is `part`, with Wilson's interval on the effective number of people.

    If the rest are missed cases, the interval is that of the two counts' quotient where they come from a sample of the
    negatives, or where `by_counts` asks for it. That one holds with very few missed, as Wilson's does not.
    """
    if not (size := cohort.total(whole)):
        return Estimate()
    share, rest = min(cohort.total(part) / size, 1), whole - part
    contrast = part - share * whole
    effect, df = cohort.design_effect(contrast, whole if share in (0, 1) else part if share < 0.5 else rest)
    if (by_counts or sampled(cohort)) and rest[3, 0] and whole is not EVERYONE:
        odds = quotient(_count(cohort, rest, effect, alpha), _count(cohort, part, effect, alpha))
        return Estimate(share, 1 / (1 + odds.high), 1 / (1 + odds.low))
    low, high = wilson(share, size / effect / cohort.weight(contrast), alpha, df)
    return Estimate(share, float(low), float(high))


def tango(pairs: Pairs, alpha: float = 0.05) -> Estimate:
    """The paired difference (b - c) / N with Tango's score interval. Here `both` is everyone who is not discordant.

    >>> round(tango(Pairs(3025, 21, 24)).high, 6)
    0.003442
    """

    def lower(pairs: Pairs, value: float) -> float:
        z = critical_t(pairs.df, alpha)
        return boundary(lambda d: score(pairs.counts, (-d, 1 - d, -1 - d), pairs.weights) > z, -1, value)

    value = (pairs.new_only - pairs.old_only) / pairs.either
    return Estimate(value) if isnan(pairs.df) else Estimate(value, lower(pairs, value), -lower(pairs.swapped(), -value))


def difference(cohort: Cohort, outcome: Array, whole: Array = EVERYONE, alpha: float = 0.05) -> Estimate:
    """New minus old positives with an `outcome`, as a share of `whole`."""
    size, gained, lost = cohort.total(whole), PATTERNS[1] * outcome, PATTERNS[2] * outcome
    if not size:
        return Estimate()
    if sampled(cohort) and whole is DISEASED:
        excess, everyone = difference(cohort, outcome, alpha=alpha), cohort.total(EVERYONE)
        effect = cohort.design_effect(whole - size / everyone, whole)[0]
        change = quotient(
            Estimate(*(everyone * each for each in astuple(excess))), _count(cohort, whole, effect, alpha)
        )
        return Estimate(change.value, max(change.low, -1), min(change.high, 1))
    contrast = gained - lost - cohort.total(gained - lost) / size * whole
    return tango(cohort.paired([whole - gained - lost, gained, lost], contrast, EITHER * outcome), alpha)


def negatives(cohort: Cohort) -> Pairs:
    """The non-diseased who are negative on both tests or on one only, whose ratio is that of the specificities."""
    return cohort.pairs(NONDISEASED, 1 - NEW, 1 - OLD)


def compare_accuracy(
    cohort: Cohort, measure: str, alpha: float = 0.05, by_counts: bool = False
) -> tuple[Estimate, Estimate, Estimate]:
    """The new test's `ppv`, `npv`, `sensitivity` or `specificity`, the old test's, and their ratio.

    A ratio of predictive values has its interval by the delta method on the log scale, and the others by the score
    statistic. Only `ppv` is known without complete verification.
    """
    if measure != "ppv" and not cohort.complete:
        raise InputError(f"The {measure} cannot be estimated unless everyone is verified.")
    masks = [*_MEASURES[measure](NEW), *_MEASURES[measure](OLD)]
    new, old = (proportion(cohort, masks[at], masks[at + 1], alpha, by_counts) for at in (0, 2))
    if not measure.endswith("pv"):
        return new, old, score_ratio(cohort.pairs(DISEASED) if measure == "sensitivity" else negatives(cohort), alpha)
    if not (new.value > 0 and old.value > 0):
        return new, old, Estimate(new.value / old.value if old.value else nan)
    gradient = np.sum([sign * mask / cohort.total(mask) for sign, mask in zip((1, -1, -1, 1), masks, strict=True)], 0)
    effect, df = cohort.design_effect(gradient, EITHER * DISEASED)
    variance = effect * cohort.weight(gradient) * cohort.total(gradient**2)
    return new, old, log_interval(new.value / old.value, variance, alpha, df)


def trade_off(cohort: Cohort, alpha: float = 0.05) -> Estimate:
    """Extra false positives per extra true positive: the `quotient` of two differences with Tango's intervals.

    It is undefined unless the same test has more of both, and unbounded where the extra true
    positives may be none. Negative limits, at which there is no trade-off, are given as 0.
    """
    cost, gain = (NEW - OLD) * NONDISEASED, (NEW - OLD) * DISEASED
    if cohort.total(cost) * cohort.total(gain) <= 0:
        return Estimate()
    cost, gain = (each - cohort.total(each) / cohort.total(EVERYONE) for each in (cost, gain))
    spread = sqrt(max(cohort.covary(cost, cost) * cohort.covary(gain, gain), 1e-12))
    false, true = (difference(cohort, outcome, alpha=alpha) for outcome in (NONDISEASED, DISEASED))
    if isnan(false.low + true.low):
        return Estimate(false.value / true.value)
    if true.value < 0:
        false, true = negated(false), negated(true)
    price = quotient(false, true, float(np.clip(cohort.covary(cost, gain) / spread, -1, 1)))
    return replace(price, low=max(price.low, 0))
