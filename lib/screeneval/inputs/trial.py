"""A paired screening trial, from typed counts or from an export."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import INDETERMINATE, MISSING, NEGATIVE, POSITIVE, Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.kinds import Codes
from screeneval.inputs.table import column_key

MAX_SUBGROUPS = 50


@dataclass(frozen=True)
class Trial:
    """Rows of results that each stand for `count` people. Only totals ever leave it.

    `unlisted` people were negative on both tests but have no row. `screened` is None where the number
    screened is unknown, and `has_nondiseased` false where only the diseased were given.
    """

    new: Array = field(repr=False)
    old: Array = field(repr=False)
    disease: Array = field(repr=False)
    count: Array = field(repr=False)
    subgroup: Array | None = field(default=None, repr=False)
    cluster: Array | None = field(default=None, repr=False)
    subgroups: Sequence[str] = ()
    recoding: pd.DataFrame | None = field(default=None, repr=False)
    blank_rows: int = 0
    unlisted: int = 0
    screened: int | None = None
    has_nondiseased: bool = True
    containing: str | None = None

    @property
    def _incomplete(self) -> Array:
        return np.asarray((self.new == MISSING) | (self.old == MISSING))

    @property
    def excluded(self) -> int:
        """People without a result on one of the tests."""
        return int(self.count[self._incomplete].sum())

    @property
    def excluded_cancers(self) -> int:
        return int(self.count[self._incomplete & (self.disease == POSITIVE)].sum())

    @property
    def indeterminate(self) -> int:
        """People analysed whose result on one of the tests is indeterminate."""
        unclear = (self.new == INDETERMINATE) | (self.old == INDETERMINATE)
        return int(self.count[unclear & ~self._incomplete].sum())

    def tally(self, indeterminate: str = "positive", subgroup: int | None = None) -> tuple[Array, Array | None]:
        """People by pattern (both, new only, old only, neither) and status (diseased, not, unverified).

        The second array has such a tally for each cluster, if there are clusters.
        """
        new, old, disease = np.ogrid[:4, :4, :4]
        cut = INDETERMINATE if indeterminate == "positive" else POSITIVE
        cells = 6 * (new < cut) + 3 * (old < cut) + np.array([1, 2, 2, 0])[disease]
        cell = np.where((new == MISSING) | (old == MISSING), 12, cells).take(
            self.new * 16 + self.old * 4 + self.disease
        )
        if subgroup is not None:
            cell[self.subgroup != subgroup] = 12
        tally = np.bincount(cell, self.count, 13)[:12].astype(int).reshape(4, 3)
        tally[3, 2] += self.unlisted if subgroup is None else 0
        if self.cluster is None:
            return tally, None
        kept = cell < 12
        clusters = np.bincount(self.cluster[kept] * 12 + cell[kept], self.count[kept], 12 * (self.cluster.max() + 1))
        return tally, clusters.reshape(-1, 4, 3)

    def with_screened(self, screened: int | None) -> "Trial":
        """Settle the denominator: `screened`, or else everyone listed, provided that negatives are listed too."""
        listed = int(self.count.sum())
        if screened is None:
            lists_negatives = (
                self.has_nondiseased
                and self.count[(self.new == NEGATIVE) & (self.old == NEGATIVE) & (self.disease != POSITIVE)].any()
            )
            return replace(self, screened=listed - self.excluded if lists_negatives else None)
        if screened < listed:
            raise InputError(f"`screened` is {screened:,}, but the counts already add up to {listed:,} people.")
        return replace(self, screened=screened - self.excluded, unlisted=screened - listed)

    def check_verification(self, complete: bool, unverified: str | None) -> None:
        """Stop if someone who should have a disease status has none and `unverified` does not say why."""
        tally = self.tally()[0]
        if complete and self.unlisted and self.has_nondiseased:
            raise InputError(
                f"With `verification: complete` everyone must be counted, but `screened` is {self.unlisted:,} more."
            )
        # Typed counts give their negatives a status by construction, so only a file's can lack one.
        negatives_need_status = complete and self.recoding is not None
        if negatives_need_status and not tally[3, :2].any():
            raise InputError(
                "`verification` is `complete`, but nobody who is negative on both tests has a disease status."
            )
        lacking = tally[:, 2] * [1, 1, 1, negatives_need_status]
        if lacking.any() and unverified == "at_random" and not tally[:, 1].any():
            raise InputError(
                "Everyone with a disease status has cancer, so `unverified: at_random` would count all "
                f"{lacking.sum():,} others as cancers too. If the export marks only the cancers, "
                "set `unverified: negative`."
            )
        if lacking.any() and unverified is None:
            both, new_only, old_only, neither = lacking
            raise InputError(
                f"{lacking.sum():,} people have no disease status: {both:,} positive or indeterminate on both tests, "
                f"{new_only:,} on the new test only, {old_only:,} on the old test only"
                f"{f', {neither:,} on neither' if neither else ''}.\n"
                "If they missed their work-up, set `unverified: at_random`. If a blank means no disease (dismissed "
                "at consensus, or the export marks only cancers), set `unverified: negative`."
            )


def typed_trial(
    diseased: Sequence[int], nondiseased: Sequence[int] | None, screened: int | None, complete: bool
) -> Trial:
    """A trial from counts of both positive, new only, old only and, with complete verification, neither.

    >>> typed_trial([10, 21, 24], None, None, complete=False).tally()[0][:, 0].tolist()
    [10, 21, 24, 0]
    """
    for name, counts in (("diseased", diseased), ("nondiseased", nondiseased)):
        if counts is not None and len(counts) != 3 + complete:
            raise InputError(
                f"`{name}` has {len(counts)} counts. Give three: both positive, new only, old only. "
                "Give a fourth, neither, if and only if `verification` is `complete`."
            )
    count = np.array([[*counts, 0][:4] for counts in (diseased, nondiseased or [0, 0, 0])]).ravel()
    new, old = np.tile([[POSITIVE, POSITIVE, NEGATIVE, NEGATIVE], [POSITIVE, NEGATIVE, POSITIVE, NEGATIVE]], 2)
    trial = Trial(new, old, np.repeat([POSITIVE, NEGATIVE], 4), count, has_nondiseased=nondiseased is not None)
    return trial.with_screened(screened)


def read_trial(
    data: Path,
    new: Sequence[str] | None = None,
    old: Sequence[str] | None = None,
    disease: str | None = None,
    *,
    id: str | None = None,
    count: str | None = None,
    subgroup: str | None = None,
    cluster: str | None = None,
    codes: Codes | None = None,
    screened: int | None = None,
) -> Trial:
    """A trial from a file with a row per person, or per pattern with a count. Columns default to their own names."""
    new, old, disease = new or ["new"], old or ["old"], disease or "disease"
    new_keys, old_keys = set(map(column_key, new)), set(map(column_key, old))
    if new_keys == old_keys or column_key(disease) in new_keys | old_keys:
        raise InputError("`new`, `old` and `disease` must not name the same columns.")
    if subgroup and column_key(subgroup) in (column_key(id or "id"), column_key(cluster or "")):
        raise InputError("`subgroup` names the column of IDs, which must not appear in a report.")
    table = read_table(
        data, [*new, *old, disease, *filter(None, (id, count, subgroup, cluster))], [id or "id", count or "count"]
    )
    if (id or "id") in table and not cluster:
        table.unique_ids(
            id or "id", "If a person has several rows (rounds, breasts, lesions), name that column as `cluster`."
        )
    people = table.counts(count or "count")
    weights = people if (count or "count") in table else None
    book = Codebook(codes, [*new, *old, disease, *filter(None, [subgroup])])
    tests = {column_key(column): column for column in (*new, *old)}
    results = {key: book.read(table, column, weights) for key, column in tests.items()}
    for key, result in results.items():
        if (result == MISSING).any() and not (result == NEGATIVE).any():
            raise table.error(
                tests[key],
                'it has missing values but no negatives. If a blank is negative, list "" under `negative` in `codes`.',
            )
    status = book.read(table, disease, weights)
    groups, names = table.labels(subgroup, MAX_SUBGROUPS, book.missing(subgroup)) if subgroup else (None, [])
    trial = Trial(
        np.max([results[key] for key in new_keys], axis=0),
        np.max([results[key] for key in old_keys], axis=0),
        status,
        people,
        subgroup=groups,
        cluster=table.clusters(cluster) if cluster else None,
        subgroups=names,
        recoding=book.recoding(),
        blank_rows=table.blank_rows,
        has_nondiseased=bool((status != POSITIVE).any()),
        containing="new" if new_keys > old_keys else "old" if old_keys > new_keys else None,
    )
    if trial.excluded == people.sum():
        raise InputError(f"{table.name} has nobody with a result on both tests.")
    return trial.with_screened(screened)
