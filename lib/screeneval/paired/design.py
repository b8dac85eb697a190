"""What a planned trial assumes: how the tests overlap, and how it will be analysed."""

from dataclasses import dataclass, replace
from math import sqrt

from screeneval.errors import InputError
from screeneval.paired.counts import Pairs


@dataclass(frozen=True)
class Design:
    """A case's `chances` of each pattern, the verified cases per person screened, and the analysis.

    With a `margin` the analysis is the score test of non-inferiority, and otherwise McNemar's `test`.
    """

    chances: Pairs
    case_rate: float
    alpha: float = 0.05
    test: str = "corrected"
    margin: float | None = None

    @property
    def ratio(self) -> float:
        return self.chances.new / self.chances.old

    @property
    def attainable(self) -> bool:
        """Whether a large enough trial has any wanted power."""
        return abs(self.ratio - 1) > 1e-12 if self.margin is None else self.ratio > self.margin + 1e-12

    def under_null(self) -> "Design":
        """The nearest design in which a rejection is an error.

        For superiority the discordant chances are evened. For non-inferiority the ratio moves to the
        margin, with the old test's rate and, as far as possible, the new-only rate unchanged.
        """
        chances = self.chances
        if self.margin is None:
            return replace(self, chances=Pairs(chances.both, chances.discordant / 2, chances.discordant / 2))
        new_only = min(chances.new_only, self.margin * chances.old)
        both = self.margin * chances.old - new_only
        return replace(self, chances=Pairs(both, new_only, chances.old - both))


def correlation_range(old: float, new: float) -> tuple[float, float]:
    """The correlations that two tests with these positive rates can have (the Fréchet bounds).

    >>> [round(limit, 3) for limit in correlation_range(0.9, 0.81)]
    [-0.161, 0.688]
    """
    spread = sqrt(old * (1 - old) * new * (1 - new))
    if not spread:
        return 0.0, 0.0
    return (max(old + new - 1, 0) - old * new) / spread, (min(old, new) - old * new) / spread


def from_rates(old: float, new: float, correlation: float = 0.0, name: str = "correlation") -> Pairs:
    """A case's chances, given each test's positive rate: both = old × new + correlation × the two SDs.

    >>> round(from_rates(0.9, 0.81).discordant, 3)
    0.252
    """
    low, high = correlation_range(old, new)
    if not low - 1e-9 <= correlation <= high + 1e-9:
        raise InputError(
            f"`{name}` is {correlation:g}, but tests that are positive in {old:g} and {new:g} of people "
            f"can only have a correlation from {int(low * 1e4) / 1e4:g} to {int(high * 1e4) / 1e4:g}."
        )
    both = old * new + correlation * sqrt(old * (1 - old) * new * (1 - new))
    both = min(max(both, old + new - 1, 0), old, new)
    return Pairs(both, new - both, old - both)


@dataclass(frozen=True)
class Sensitivities:
    """Assumptions as in Schatzkin et al. (1987). The `dependence` is the tests' correlation among cases."""

    old: float
    ratio: float
    prevalence: float
    dependence: float = 0.0

    @property
    def dependence_range(self) -> tuple[float, float]:
        return correlation_range(self.old, min(self.old * self.ratio, 1))

    @property
    def ratio_range(self) -> tuple[float, float]:
        return 0.001, 1 / self.old

    def cases(self) -> tuple[Pairs, float]:
        """A case's chances, and the cases per person screened."""
        if self.old * self.ratio > 1 + 1e-12:
            raise InputError("A sensitivity cannot be above 1.")
        return from_rates(self.old, min(self.old * self.ratio, 1), self.dependence), self.prevalence


@dataclass(frozen=True)
class Detection:
    """A programme's own figures. The `dependence` is the share of its cancers that the new test misses.

    >>> Detection(0.004, ratio=1.0, dependence=0.25).cases()[1]
    0.005
    """

    rate: float
    ratio: float
    dependence: float

    @property
    def dependence_range(self) -> tuple[float, float]:
        return max(1 - self.ratio, 0), 1.0

    @property
    def ratio_range(self) -> tuple[float, float]:
        return 0.001, min(1 / self.rate - 1, 100)

    def cases(self) -> tuple[Pairs, float]:
        """The chances of a case that either test finds, and such cases per person screened."""
        missed = self.dependence
        if self.ratio < 1 - missed - 1e-12:
            raise InputError(
                f"`ratio` is {self.ratio:g}, but a test that misses only {missed:g} of the old test's cancers "
                f"(`missed_by_new`) has a ratio of at least {1 - missed:g}."
            )
        per_old_case = Pairs(1 - missed, max(self.ratio - 1 + missed, 0), missed)
        if self.rate * per_old_case.either > 1:
            raise InputError("`detection_rate` and `ratio` together give more cancers than people.")
        return per_old_case.scaled(1 / per_old_case.either), self.rate * per_old_case.either


def at_ratio(assumed: Sensitivities | Detection, ratio: float) -> Sensitivities | Detection:
    """The assumptions with another true ratio, and the nearest dependence that it allows.

    >>> at_ratio(Detection(0.005, 1.0, 0.05), 0.75).dependence
    0.25
    """
    moved = replace(assumed, ratio=ratio)
    low, high = moved.dependence_range
    return replace(moved, dependence=min(max(moved.dependence, low), high))
