"""The three observable cells of a paired table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pairs:
    """People positive on both tests, or on one only. Those whom both miss are unknown, not zero.

    >>> Pairs(both=10, new_only=21, old_only=24).new
    31
    """

    both: float
    new_only: float
    old_only: float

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
        return Pairs(self.both, self.old_only, self.new_only)

    def scaled(self, factor: float) -> "Pairs":
        return Pairs(self.both * factor, self.new_only * factor, self.old_only * factor)

    def missed_if_independent(self) -> float:
        """How many both tests miss if they err independently: new only × old only / both."""
        return self.new_only * self.old_only / self.both if self.both else float("nan")
