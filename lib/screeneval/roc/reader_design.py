"""The power of a reader study, and the design that reaches a power from the fewest readings."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle
from math import ceil, floor, sqrt

import numpy as np
from scipy.special import chdtri, nctdtr, ndtr, stdtrit

from screeneval.estimates import Array
from screeneval.roc.allocation import apportion, by_class
from screeneval.roc.inference import Difference, Mean, Spread
from screeneval.roc.readers import Support, exposure
from screeneval.roc.variation import VARIABILITY, Layout, Variation

MAX_CASES = 100_000
MAX_GROUPS = 10  # that are tried; more may be given
SHARES = (0.2, 0.8)  # of cancers, beyond which readers would soon notice, and the other class would say little
_FEWEST = 20
_NEAR_MISS = 0.84  # standard errors by which a study that just succeeds falls short of the truth, at 80% power
_NODES = (np.arange(12) + 0.5) / 12


@dataclass(frozen=True, eq=False)
class Classic:
    """A true `difference` that varies as `change` says, to be shown above `-margin`, or other than 0."""

    change: Variation
    difference: float
    margin: float
    alpha: float
    fixed: bool

    @property
    def effect(self) -> float:
        return abs(self.difference + self.margin)

    def power(self, layout: Layout) -> float:
        """That of the Obuchowski-Rockette test in the true direction: a non-central t on Hillis's degrees of freedom.

        >>> change = Variation(0.000409, shared=np.array([0.0236]), own=np.array([0.079]))
        >>> round(Classic(change, 0.05, margin=0, alpha=0.05, fixed=False).power(Layout(10, 1, np.array([118]))), 2)
        0.8
        """
        spread = self.change.spread(self.difference, layout).given(self.fixed)
        df, shift = spread.hillis, min(self.effect / sqrt(spread.classic), 1e3)
        return float(1 - np.nan_to_num(nctdtr(df, shift, -stdtrit(df, self.alpha / 2))))


@dataclass(frozen=True, eq=False)
class Cautious(Classic):
    """The power of our own interval, which also depends on the reference's `level` and on each modality's variation.

    That is `single`, per unit of level × (1 - level). The strata are `diseased` or not, with `weights` in their class.
    """

    level: float
    single: Variation
    diseased: Array
    weights: Array
    of_class: bool | None

    def _support(self, layout: Layout) -> Support:
        each = self.weights / layout.allocation
        heaviest = np.array([each[own].max() for own in (~self.diseased, self.diseased)])
        return Support(1 / np.bincount(self.diseased, self.weights * each), 1 / heaviest)

    def _mean(self, true: float, slip: float, layout: Layout, support: Support) -> Mean:
        """As it looks if its estimate has a `slip`. An AUC's estimated variance goes with the square of A(1 - A)."""
        value = min(max(true + slip, 0.001), 0.999)
        unit = value * (1 - value)
        scale = unit if self.of_class is not None else unit**2 / (true * (1 - true))
        spread = self.single.scaled(scale).spread(value, layout).given(self.fixed)
        return Mean(spread, support, np.array(exposure(value, self.of_class)), self.of_class)

    def _of_pairs(self, layout: Layout, support: Support) -> float:
        """What pairs of cases add to the variance of a difference in AUC. It matters only where a reader has few.

        In binormal curves it is about 0.4 A(1 - A) a pair for one modality, and falls slowly as two are more alike.
        """
        if self.of_class is not None:
            return 0
        unit = self.level * (1 - self.level)
        change, single = (float((each.shared + each.own).sum()) for each in (self.change, self.single))
        unlike = min(change / (2 * unit * single or 1), 1)
        return float(0.8 * unit * sqrt(unlike) * layout.groups**2 / support.units.prod() / layout.readers)

    def power(self, layout: Layout) -> float:
        """The chance that the estimate exceeds its own limit's reach, over the variances that a study may show."""
        support, side = self._support(layout), -1 if self.difference + self.margin > 0 else 1
        first, pairs = self.change.spread(self.difference, layout), self._of_pairs(layout, support)
        true = replace(first, between=first.between + pairs, fixed=first.fixed + pairs)
        df, se, reaches = max(true.readers - 1, 1), sqrt(true.given(self.fixed).classic), []
        slip, noise = side * _NEAR_MISS * se / 2, VARIABILITY * true.fixed / sqrt(support.units @ self._classes)
        means = (
            self._mean(self.level + self.difference, slip, layout, support),
            self._mean(self.level, -slip, layout, support),
        )
        for shown, error in zip(
            (chdtri(df, _NODES) / df).tolist(), cycle([noise, -noise, -noise, noise]), strict=False
        ):
            # DeLong's variance counts the pairs twice.
            found = true.between * shown, max(true.shared + error, 0), max(true.fixed + pairs + error, 0)
            limit = Difference(*means, Spread(true.value, true.readers, *found).given(self.fixed))
            reaches.append(limit.reach(side, self.alpha) if limit.testable else 1)
        return float(ndtr((self.effect - np.array(reaches)) / se).mean())

    @property
    def _classes(self) -> Array:
        return np.array([self.of_class is not True, self.of_class is not False])


def _first(holds: Callable[[int], bool], low: int, high: int) -> int | None:
    """The smallest size that is enough. With few readers the power can fall again, so the search works upwards.

    >>> _first(lambda size: 300 <= size < 900, 20, 5000), _first(lambda size: False, 20, 5000)
    (300, None)
    """
    below, size = low - 1, low
    while size <= high:
        if holds(size):
            return below + 1 + bisect_left(range(below + 1, size), True, key=holds)
        below, size = size, max(min(2 * size, high), size + 1)
    return None


@dataclass(frozen=True, eq=False)
class Search:
    """Designs from the cases `available` in strata with the pilot's `mix`, and with `weights` in their class.

    Unless the mix is `kept`, each reader has at least `minimum` cases from each stratum.
    """

    outlook: Classic
    target: float
    diseased: Array
    weights: Array
    mix: Array
    available: Array
    minimum: int
    cancer_share: float | None
    kept: bool

    def _smallest(self, layout: Callable[[int], Layout], low: float, high: float) -> Layout | None:
        enough = _first(
            lambda size: self.outlook.power(layout(size)) >= self.target, ceil(low), floor(min(high, MAX_CASES))
        )
        return None if enough is None else layout(enough)

    def crossed(self, readers: int) -> Layout | None:
        """The smallest crossed design at the pilot's mix, whatever is available."""
        return self._smallest(
            lambda size: Layout(readers, 1, size * self.mix), max(_FEWEST, 2 / self.mix.min()), MAX_CASES
        )

    @property
    def _mix(self) -> Array:
        """The pilot's within each class, and between the classes unless the share is fixed."""
        if self.cancer_share is None:
            return self.mix
        classes = np.array([1 - self.cancer_share, self.cancer_share]) / np.bincount(self.diseased, self.mix)
        return np.asarray(self.mix * classes[1 * self.diseased])

    def as_mixed(self, readers: int, groups: int, size: int) -> Layout:
        """At that mix, as far as the cases on hand allow."""
        wanted, least, share = size * self._mix, 2 * groups, self.cancer_share
        if ((wanted < least - 1e-9) | (wanted > self.available + 1e-9)).any():
            bounded = self._mix, least, self.available
            wanted = by_class(size, share, self.diseased, *bounded) if share else apportion(size, *bounded)
        return Layout(readers, groups, wanted)

    def _best_mixed(self, readers: int, groups: int, size: int, least: Array) -> Layout:
        """Neyman's allocation. A class that the endpoint ignores is drawn in proportion."""
        spread = np.sqrt(self.outlook.change.per_case(Layout(readers, groups, least)))
        ignored = np.bincount(self.diseased, spread)[1 * self.diseased] < 1e-9 * spread.max()
        bounded, share = (
            (np.where(ignored, 1e-6 * spread.max() * self.weights, spread), least, self.available),
            self.cancer_share,
        )
        if share is None:
            free = apportion(size, *bounded)
            (fewest, most), own = (
                (np.bincount(self.diseased, each) for each in bounded[1:]),
                self.mix[self.diseased].sum(),
            )
            cancers = np.clip(
                free[self.diseased].sum(), ceil(size * min(SHARES[0], own)), floor(size * max(SHARES[1], own))
            )
            cancers = np.clip(cancers, max(fewest[1], size - most[0]), min(most[1], size - fewest[0]))
            if cancers == free[self.diseased].sum():
                return Layout(readers, groups, free)
            share = cancers / size
        return Layout(readers, groups, by_class(size, share, self.diseased, *bounded))

    def _sizes(self, least: Array) -> tuple[float, float]:
        if self.cancer_share is None:
            return least.sum(), self.available.sum()
        shares = [1 - self.cancer_share, self.cancer_share]
        fewest, most = (np.bincount(self.diseased, each) / shares for each in (least, self.available))
        return fewest.max(), most.min()

    def in_groups(self, readers: int, groups: int) -> Layout | None:
        """The smallest design with so many groups."""
        least = np.minimum(self.minimum * groups, self.available)
        if self.kept:
            low, high = (least / self._mix).max(), (self.available / self._mix).min()
            return self._smallest(lambda size: self.as_mixed(readers, groups, size), low, high)
        if least.min() < 2 * groups:
            return None
        return self._smallest(lambda size: self._best_mixed(readers, groups, size, least), *self._sizes(least))


def fewest_readings(layouts: list[Layout]) -> Layout | None:
    """Of designs from the simplest, the first that is within 2% of the fewest readings."""
    fewest = min((each.ratings for each in layouts), default=0)
    return next((each for each in layouts if each.ratings <= 1.02 * fewest), None)
