"""Power when the tests' overlap, and perhaps their ratio, are known only from a pilot's counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import betaincinv, ndtri

from screeneval.estimates import Array
from screeneval.paired.counts import Pairs
from screeneval.paired.design import Design
from screeneval.paired.power import PLENTY, approximate_power, given_informative

_NODES = 2048
# An even spread over the unit cube: multiples of the powers of the root of x⁴ = x + 1.
_CUBE = (0.5 + np.arange(1, _NODES + 1) / 1.2207440846057596 ** np.array([[1], [2], [3]])) % 1


@dataclass(frozen=True)
class Posterior:
    """Jeffreys's posterior for a `pilot`'s cases, around the `design` at its estimate. A `ratio`, if given, is known.

    >>> design = Design(Pairs(0.8, 0.1, 0.1), 0.005, margin=0.9)
    >>> round(Posterior(Pairs(40, 5, 5), design).ceiling, 2)
    0.93
    """

    pilot: Pairs
    design: Design
    ratio: float | None = None

    @cached_property
    def _per_old_case(self) -> Array:
        """At each node, the cases positive on both, on the new test only and on the old only."""
        both, new_only, old_only = np.add(self.pilot.counts, 0.5)
        missed = betaincinv(old_only, both, _CUBE[0])
        if self.ratio is not None:
            missed = np.maximum(missed, 1 - self.ratio)
            return np.array([1 - missed, np.maximum(self.ratio - 1 + missed, 0), missed])
        share = betaincinv(new_only, both + old_only, _CUBE[1])
        return np.array([1 - missed, share / (1 - share), missed])

    @property
    def ceiling(self) -> float:
        """The chance that the claim is true, which is what the power tends to."""
        ratio, margin = self._per_old_case[:2].sum(axis=0), self.design.margin
        return float(np.mean(ratio > (margin or 1) if margin or self.design.ratio > 1 else ratio < 1))

    @cached_property
    def power(self) -> Callable[[int], float]:
        return cache(self._power)

    def _power(self, screened: int) -> float:
        """The exact power, averaged over the posterior and over the number of informative cases."""
        design, z = self.design, ndtri(_CUBE[2])
        counts = screened * design.case_rate * design.chances.old * self._per_old_case
        mean = counts[0 if design.margin else 1 :].sum(axis=0)
        rate = np.minimum(mean / screened, 1)
        m = np.maximum(mean + z * np.sqrt(mean * (1 - rate)) + (z**2 - 1) * (1 - 2 * rate) / 6, 0).round().astype(int)
        powers, few = approximate_power(design, counts), (counts[1:].sum(axis=0) < PLENTY / 10) & (m < 10 * PLENTY)
        if few.any():
            powers[few] = given_informative(design, m[few], counts[:, few])
        return float(powers.mean())
