"""Intervals and tests for the readers' mean of any score, which cover the choice of both readers and cases.

A small or a very accurate sample often lacks the rare case on which readers fail. Its estimate is then too high and its
variance too low together. So each limit allows for one such unseen case, and is a score limit, not a symmetric one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, inf, isnan, nan, sqrt

import numpy as np
from scipy.special import stdtr, stdtrit

from screeneval.estimates import Array, Estimate, Numbers, boundary, critical_t, quotient
from screeneval.roc.readers import Score, Support, support

FEWEST = 4  # effective cases or clusters in a class, below which there is no interval
_FEW_READERS = (2, 3)
_NOTHING = 1e-20


@dataclass(frozen=True)
class Inference(Estimate):
    """An estimate with the classic Obuchowski-Rockette `se`, `df` and `statistic`, and a difference's two-sided `p`."""

    se: float = nan
    df: float = nan
    statistic: float = nan
    p: float = nan


@dataclass(frozen=True)
class Spread:
    """The mean of some `readers`' values, with its variance `between` them, and over the cases for `fixed` readers.

    `shared` is the readers' mean covariance over the cases.
    """

    value: float
    readers: int
    between: float
    shared: float
    fixed: float

    @classmethod
    def of(cls, scores: Sequence[Score], others: Sequence[Score] = (), fixed: bool = False) -> "Spread":
        """Of the scores or, reader by reader, of what they exceed the `others` by."""
        readers, values, summed, own = len(scores), [], np.zeros(1), 0.0
        for at, score in enumerate(scores):
            deviations = score.deviations - others[at].deviations if others else score.deviations
            values.append(score.value - (others[at].value if others else 0))
            summed, own = summed + deviations, own + float(deviations @ deviations)
        if readers == 1:
            return cls(values[0], 1, 0, own, own)
        total = float(summed @ summed)
        shared = max((total - own) / (readers * (readers - 1)), 0)
        mean, between = sum(values) / readers, float(np.var(values, ddof=1)) / readers
        return cls(mean, readers, between, shared, total / readers**2).given(fixed)

    def given(self, fixed: bool) -> "Spread":
        """Readers who are `fixed` stand for no others, so their mean is like one reader's score."""
        return Spread(self.value, 1, 0, self.fixed, self.fixed) if fixed else self

    @property
    def classic(self) -> float:
        """The Obuchowski-Rockette variance s²/r + max(C, 0); for one reader, DeLong's."""
        return self.between + self.shared

    @property
    def variance(self) -> float:
        """Readers who agree by chance cannot make it less than that of the cases alone."""
        return max(self.classic, self.fixed)

    @property
    def hillis(self) -> float:
        """The classic degrees of freedom, which take the variance over the cases as known."""
        return (self.readers - 1) * (self.classic / self.between) ** 2 if self.between > _NOTHING else inf

    @property
    def _share(self) -> float:
        return self.between / self.variance if self.variance > _NOTHING else 0

    def _df(self, units: float) -> float:
        return 1 / (self._share**2 / max(self.readers - 1, 1) + (1 - self._share) ** 2 / (units - 1))

    def critical(self, units: float, alpha: Numbers) -> Numbers:
        """Student's value on Satterthwaite's degrees of freedom, with the cases' part on `units` - 1.

        That is too small for two or three readers, who get the two parts' own values, weighted (Cochran and Cox).
        """
        if self.readers in _FEW_READERS:
            of_readers, of_cases = stdtrit(self.readers - 1, alpha / 2), stdtrit(units - 1, alpha / 2)
            return np.asarray(-self._share * of_readers - (1 - self._share) * of_cases)
        return np.asarray(-stdtrit(self._df(units), alpha / 2))

    def tail(self, units: float, t: float) -> float:
        """Half the level at which `t` is the `critical` value."""
        if self.readers in _FEW_READERS:
            return exp(boundary(lambda logs: np.less(self.critical(units, np.exp(logs)), t), 0, -200, rounds=5)) / 2
        return float(stdtr(self._df(units), -t))


@dataclass(frozen=True)
class Mean:
    """The readers' mean of a score, with what it rests on: one class, if it says which is `diseased`, or both."""

    spread: Spread
    support: Support
    exposure: Array
    diseased: bool | None = None
    needs: float = 0

    @classmethod
    def of(cls, scores: Sequence[Score], fixed: bool = False) -> "Mean":
        rests_on, exposure = support([score.reading for score in scores]), np.mean([s.exposure for s in scores], axis=0)
        return cls(Spread.of(scores, fixed=fixed), rests_on, exposure, scores[0].diseased, scores[0].needs)

    def _least(self, by_class: Array) -> float:
        return float(by_class.min() if self.diseased is None else by_class[1 * self.diseased])

    @cached_property
    def units(self) -> float:
        return self._least(self.support.units)

    @property
    def supported(self) -> bool:
        return bool(self.units > FEWEST - 1e-9 and self.support.cases[0] > self.needs - 1e-9)

    @cached_property
    def _pulls(self) -> list[float]:
        """For each limit, the reciprocal of the size of a binomial sample that would be as precise."""
        pulls = []
        for side, unseen in zip((-1, 1), (self.exposure / (self.support.cases + 1)).max(axis=1).tolist(), strict=True):
            variance, moved = self.spread.variance + unseen**2, self.spread.value + side * unseen
            flat = variance < _NOTHING or not 0 < moved < 1
            pulls.append(1 / self._least(self.support.cases) if flat else variance / (moved * (1 - moved)))
        return pulls

    def reach(self, side: int, t: Numbers, bias: float = 0) -> Array:
        """How far below (-1) or above (1) the mean is Wilson's limit, at a critical value `t`.

        For a few decisions that went one way it is too close on their side, by about half a decision at 95%.
        """
        room = self.spread.value if side < 0 else 1 - self.spread.value
        decisions = inf if self.diseased is None else self._least(self.support.cases) * self.spread.readers
        skew = max(1 - 2 * room, 0) * t**2 / (8 * decisions)
        left, pull = np.maximum(room + min(side * bias, 0) - skew, 0), t**2 * self._pulls[side > 0]
        return np.asarray(room - left**2 / (left + pull / 2 + np.sqrt(pull * left * (1 - left) + pull**2 / 4) + 1e-300))


def reader_mean(scores: Sequence[Score], alpha: float = 0.05, fixed: bool = False) -> Inference:
    """The readers' mean. Its limits are Wilson's, for a sample as precise as this one would be with an unseen case.

    A score's bias widens the limit that it works against.
    """
    mean = Mean.of(scores, fixed)
    value, se = mean.spread.value, sqrt(mean.spread.classic)
    if not mean.supported:
        return Inference(value, se=se)
    t, bias = mean.spread.critical(mean.units, alpha), sum(score.bias for score in scores) / len(scores)
    below, above = (float(mean.reach(side, t, bias)) for side in (-1, 1))
    return Inference(value, value - below, value + above, se, mean.spread.hillis)


class Difference:
    """One mean less another, where `spread` is that of each reader's difference.

    A limit is the widest of the classic one, the symmetric one on our variance, and the one recovered from the two
    means' own limits (MOVER). A p-value is the level at which a limit reaches the value tested, so the two agree.
    """

    def __init__(self, mean: Mean, base: Mean, spread: Spread) -> None:
        self._means, self._spread = (mean, base), spread
        self.value, first, second = spread.value, mean.spread.variance, base.spread.variance
        shared = (first + second - spread.variance) / 2
        self.correlation = min(max(shared / sqrt(first * second), -1), 1) if first * second > _NOTHING**2 else 0
        # Two modalities that are both perfect differ by at most what each mean's own limit allows.
        varies = spread.variance > _NOTHING or max(first, second) < _NOTHING
        self.testable = varies and mean.supported and base.supported
        self._units = min(mean.units, base.units)

    @classmethod
    def of(cls, scores: Sequence[Score], base: Sequence[Score], fixed: bool = False) -> "Difference":
        return cls(Mean.of(scores, fixed), Mean.of(base, fixed), Spread.of(scores, base, fixed))

    def _reach(self, side: int, t: Numbers) -> Array:
        first, second = self._means[0].reach(side, t), self._means[1].reach(-side, t)
        recovered = first**2 + second**2 - 2 * self.correlation * first * second
        return np.asarray(np.sqrt(np.maximum(recovered, t**2 * self._spread.variance)))

    def reach(self, side: int, alpha: float) -> float:
        """How far below (-1) or above (1) the difference its limit is."""
        symmetric = -float(stdtrit(self._spread.hillis, alpha / 2)) * sqrt(self._spread.classic)
        return max(float(self._reach(side, self._spread.critical(self._units, alpha))), symmetric)

    def _tail(self, tested: float) -> float:
        spread, gap = self._spread, abs(self.value - tested)
        side, most = -1 if self.value > tested else 1, min(gap / sqrt(spread.variance + 1e-300), 100)
        ours = boundary(lambda t: self._reach(side, t) < gap, 0, most, rounds=5)
        return float(max(spread.tail(self._units, ours), stdtr(spread.hillis, -gap / sqrt(spread.classic + 1e-300))))

    def p_above(self, tested: float) -> float:
        """The one-sided p-value."""
        if not self.testable:
            return nan
        return self._tail(tested) if self.value > tested else 1 - self._tail(tested)

    def inference(self, alpha: float = 0.05) -> Inference:
        plain = _classic(self._spread, alpha)
        if not self.testable:
            return replace(plain, low=nan, high=nan, p=nan)
        low, high = max(self.value - self.reach(-1, alpha), -1), min(self.value + self.reach(1, alpha), 1)
        return replace(plain, low=low, high=high, p=2 * self._tail(0))


def predictive_value(
    sensitivities: Sequence[Score], specificities: Sequence[Score], prevalence: float, alpha: float, fixed: bool
) -> Estimate:
    """The share of all the readers' recalls that are cancers. Its limits are those of a ratio of two means (MOVER)."""
    found, cleared = reader_mean(sensitivities, alpha, fixed), reader_mean(specificities, alpha, fixed)
    false = Estimate(1 - cleared.value, 1 - cleared.high, 1 - cleared.low)
    if not found.value + false.value:
        return Estimate()
    ratio = quotient(false, found, -Difference.of(sensitivities, specificities, fixed).correlation)
    limits = (nan, nan) if isnan(found.low + false.low) else (ratio.high, ratio.low)
    return Estimate(*(prevalence / (prevalence + (1 - prevalence) * each) for each in (ratio.value, *limits)))


def _classic(spread: Spread, alpha: float) -> Inference:
    if spread.classic < _NOTHING:
        return Inference(spread.value)
    value, se, df = spread.value, sqrt(spread.classic), spread.hillis
    reach = float(critical_t(df, alpha)) * se
    return Inference(value, value - reach, value + reach, se, df, value / se, float(2 * stdtr(df, -abs(value / se))))


def classic(scores: Sequence[Score], base: Sequence[Score] = (), alpha: float = 0.05, fixed: bool = False) -> Inference:
    """The symmetric Obuchowski-Rockette result with Hillis's degrees of freedom, which other software gives.

    It is of the mean or, with a `base`, of the difference. For one reader it is DeLong's.
    """
    result = _classic(Spread.of(scores, base, fixed), alpha)
    if base:
        return result
    return replace(result, low=max(result.low, 0), high=min(result.high, 1), statistic=nan, p=nan)
