"""A trial's rows, counted by kind: by every result and subgroup that they have."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from screeneval.estimates import Array
from screeneval.inputs.codes import MISSING, NEGATIVE
from screeneval.inputs.rules import Condition, Rule, evaluate
from screeneval.inputs.trial import Export


def numbered(columns: Iterable[Array]) -> Array:
    """A number from 0 up for each combination of some columns of small whole numbers.

    >>> numbered([np.array([0, 0, 1, 0]), np.array([3, 2, 3, 3])]).tolist()
    [0, 1, 2, 0]
    """
    key: Array = np.zeros((), dtype=np.int64)
    size = 1
    for column in columns:
        width = int(column.max()) + 1
        if size * width > 2**62:
            key, size = pd.factorize(key)[0], len(key)
        key, size = key * width + column, size * width
    return np.asarray(pd.factorize(key)[0])


@dataclass(frozen=True, eq=False)
class Census:
    """Each row of an `export` has a `kind`. Arrays by kind end with one more, for the `unlisted` negatives.

    A row's `band` is its range of scores, where those differ in the share verified.
    """

    export: Export
    kind: Array = field(repr=False)
    unlisted: int
    band: Array | None = field(default=None, repr=False)

    @classmethod
    def of(cls, export: Export, unlisted: int) -> "Census":
        return cls(
            export, numbered([*export.results.values(), *(each.codes for each in export.subgroups.values())]), unlisted
        )

    def with_strategy(self, name: str, rule: Rule, condition: Condition, result: Array) -> "Census":
        """The same trial with one more strategy, whose rule has one more condition."""
        export = replace(
            self.export, new=self.export.new | {name: rule}, results=self.export.results | {condition: result}
        )
        return replace(self, export=export, kind=numbered([self.kind, result]))

    def with_bands(self, band: Array) -> "Census":
        return replace(self, kind=numbered([self.kind, band]), band=band)

    @property
    def bands(self) -> Array:
        return np.append(0 * self._example if self.band is None else self.band[self._example], 0)

    @cached_property
    def people(self) -> Array:
        return np.append(np.bincount(self.kind, self.export.count), self.unlisted)

    @cached_property
    def _example(self) -> Array:
        rows = np.zeros(len(self.people) - 1, dtype=int)
        rows[self.kind] = np.arange(len(self.kind))
        return rows

    @cached_property
    def results(self) -> dict[Condition, Array]:
        return {each: np.append(result[self._example], MISSING) for each, result in self.export.results.items()}

    @cached_property
    def levels(self) -> dict[str, Array]:
        """By subgroup column, each kind's place among its labels. The unlisted are past the last."""
        return {
            name: np.append(labels.codes[self._example], len(labels.categories))
            for name, labels in self.export.subgroups.items()
        }

    def result(self, rule: Rule) -> Array:
        return evaluate(rule, self.results)

    def test(self, rule: Rule, results: dict[Condition, Array] | None = None) -> Array:
        """A test's `result`, which for the unlisted is negative."""
        return np.append(evaluate(rule, self.results | (results or {}))[:-1], NEGATIVE)

    def count(self, kinds: Array) -> int:
        return int(self.people[kinds].sum())

    def clusters_of(self, kinds: Array) -> int:
        cluster = self.export.cluster
        return 0 if cluster is None else len(np.unique(cluster[kinds[self.kind] & (self.export.count > 0)]))

    @cached_property
    def together(self) -> Any:
        """A sparse matrix of the ordered pairs of people who share a cluster, by their kinds; None without clusters."""
        if (cluster := self.export.cluster) is None:
            return None
        from scipy.sparse import csr_array, diags_array

        members = csr_array(
            (self.export.count.astype(float), (cluster, self.kind)), (cluster.max() + 1, len(self.people))
        )
        return members.T @ members - diags_array(members.sum(axis=0))
