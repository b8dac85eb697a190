"""The three observable cells of a paired table."""

from dataclasses import dataclass, field, replace
from itertools import permutations
from math import inf


@dataclass(frozen=True)
class Pairs:
    """People positive on both tests, or on one only. Those whom both miss are unknown, not zero.

    Missed work-ups and clusters make each count's variance its `weights` times itself, on `df` degrees of freedom.

    >>> Pairs(both=10, new_only=21, old_only=24).new
    31
    """

    both: float
    new_only: float
    old_only: float
    weights: tuple[float, float, float] = field(default=(1, 1, 1), repr=False)
    df: float = field(default=inf, repr=False)

    @property
    def counts(self) -> tuple[float, float, float]:
        return self.both, self.new_only, self.old_only

    @property
    def new(self) -> float:
        return self.both + self.new_only

    @property
    def old(self) -> float:
        return self.both + self.old_only

    @property
    def discordant(self) -> float:
        return self.new_only + self.old_only

    @property
    def either(self) -> float:
        return self.both + self.discordant

    def swapped(self) -> "Pairs":
        both, new_only, old_only = self.weights
        return Pairs(self.both, self.old_only, self.new_only, (both, old_only, new_only), self.df)

    def scaled(self, factor: float) -> "Pairs":
        return replace(self, both=self.both * factor, new_only=self.new_only * factor, old_only=self.old_only * factor)

    def effective(self) -> "Pairs":
        """The counts of a simple study that has the same ratio, and the same score statistic at a ratio of 1."""
        variance = max(self.new_only * one + self.old_only * other for one, other in permutations(self.weights[1:]))
        scale = self.discordant / variance if variance else 1 / max(self.weights[1:])
        return replace(self.scaled(scale), weights=(1, 1, 1))

    def missed_if_independent(self) -> float:
        """How many both tests miss if they err independently: new only × old only / both."""
        return self.new_only * self.old_only / self.both if self.both else float("nan")
