"""The allocation for a real registry, whose strata can run out of cases."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.roc.allocation import MAX_CASES, best_allocation, by_class, smallest_size
from screeneval.roc.inference import FEWEST
from screeneval.roc.population import Population


@dataclass(frozen=True)
class Plan:
    """A rule for drawing from the `available` cases: the `best` allocation, or each class in proportion.

    Each of `groups` groups of readers rates its own part of the set, and needs 2 cases from every stratum.
    Standard errors are those of the `cautious` population, if there is one.

    >>> population = Population.from_counts(("a", "b"), np.array([False, True]), np.array([[9, 1], [5, 5]]))
    >>> Plan(population, available=np.array([5000, 60])).of_size(200).tolist()
    [140, 60]
    """

    expected: Population
    available: Array
    best: bool = False
    cancer_share: float | None = None
    minimum: int = 10
    groups: int = 1
    cautious: Population | None = None

    @property
    def floor(self) -> int:
        """The fewest cases from a stratum that has as many."""
        return max(self.minimum * self.best, 2 * self.groups)

    @property
    def _least(self) -> Array:
        return np.asarray(np.minimum(self.floor, self.available))

    def standard_error(self, allocation: Array) -> float:
        """That of one reader's AUC."""
        return sqrt((self.cautious or self.expected).variance(allocation / self.groups))

    def of_size(self, size: int) -> Array:
        """Without a `cancer_share`, a proportional set is as near to half cancers as the registry allows."""
        expected, least, available = self.expected, self._least, self.available
        if self.best and self.cancer_share is None:
            return best_allocation(expected, size, least, available)
        cancers = np.clip(size // 2, size - available[~expected.diseased].sum(), available[expected.diseased].sum())
        weights = expected.weights * (expected.spread if self.best else 1)
        return by_class(size, self.cancer_share or cancers / size, expected.diseased, weights, least, available)

    def for_precision(self, target_se: float) -> Array:
        """The smallest set whose standard error is at most `target_se`."""
        share, classes = self.cancer_share or 0.5, (~self.expected.diseased, self.expected.diseased)
        fewest, most = (
            np.array([cases[members].sum() for members in classes]) / [1 - share, share]
            for cases in (self._least, self.available)
        )
        largest = min(int(most.min()) if self.cancer_share else self.available.sum(), MAX_CASES)
        smallest = self._least.sum() if self.best and not self.cancer_share else int(np.ceil(fewest.max()))
        size = smallest_size(
            lambda size: self.standard_error(self.of_size(size)), target_se, range(smallest, largest + 1)
        )
        if size is None:
            raise InputError(
                f"`target_se` is {target_se:g}, but the largest set that this registry and design allow, "
                f"of {largest:,} cases, has a standard error of {self.standard_error(self.of_size(largest)):.4f}."
            )
        return self.of_size(size)

    def check_supported(self, allocation: Array) -> None:
        """Stop at a set whose analysis could give no interval."""
        expected = self.expected
        parts = expected.weights**2 / allocation
        worth = 1 / np.bincount(expected.diseased, parts)
        if worth.min() < FEWEST - 1e-9:
            at = int(np.argmax(parts * (expected.diseased == worth.argmin())))
            raise InputError(
                f"The stratum {expected.names[at]} is {expected.weights[at]:.0%} of its class but would get only "
                f"{allocation[at]} cases. The class would be worth {worth.min():.1f} independent cases, and an "
                f"interval needs {FEWEST}. Draw more from it."
            )

    def as_given(self, allocation: Array, size: int | None = None) -> Array:
        """A user's own allocation, checked."""
        if size not in (None, allocation.sum()):
            raise InputError(f"`allocation` adds up to {allocation.sum():,}, but `size` is {size:,}.")
        for name, wanted, available in zip(self.expected.names, allocation, self.available, strict=True):
            if not 2 * self.groups <= wanted <= available:
                raise InputError(
                    f"`allocation` asks for {wanted:,} from {name}. It must be from {2 * self.groups} to {available:,}."
                )
        return allocation
