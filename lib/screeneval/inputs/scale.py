"""Ratings as numbers on a scale of suspicion, and the values that are plainly not on it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.header import column_key
from screeneval.inputs.identity import are_serial
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold

_NO_VALUE = (-9999, -999, -99, -9, 99, 777, 888, 997, 998, 999, 8888, 9999)
_NO_RATING = re.compile(
    r"\b((not? |non-?|un|cannot be )(rat(ed|ing|able)|read|done|assess|evalua|diagnostic|interpret"
    r"|applicable|available)|unknown|unsatisfactory|inadequate|missing|technical|refused|skipped|don.t know|n/?a\b)"
)


@dataclass(frozen=True)
class Scale:
    """A scale as the user declared it: `labels` from the lowest, or the `ends` of a range, or neither.

    `prefix` starts the names of the parameters that messages advise.
    """

    labels: Sequence[str] | None = None
    ends: Sequence[float] | None = None
    prefix: str = ""

    @property
    def _if_missing(self) -> str:
        return f"If it means no rating, list it as `missing` in `{self.prefix}codes`."

    def read(self, table: Table, column: str, book: Codebook) -> Array:
        """Ratings as numbers, higher for more suspicious and NaN where missing. Labels become places from 1."""
        missing = book.missing(column)
        if self.labels:
            return self._places(table, column, self.labels, missing)
        ratings = table.numbers(column, missing=missing, advice=f"List labels in order as `scale`. {self._if_missing}")
        for value, label in table.value_labels.get(column_key(column), {}).items():
            if _NO_RATING.search(fold(label)) and (rows := np.flatnonzero(ratings.astype(str) == f"{value}.0")).size:
                raise table.error(column, f"{value} is labelled {label!r}. {self._if_missing}", rows[0])
        if self.ends and (rows := np.flatnonzero((ratings < self.ends[0]) | (ratings > self.ends[1]))).size:
            shown = table.quoted(column, f"{ratings[rows[0]]:.12g}", [f"{each:.12g}" for each in set(ratings[rows])])
            problem = f"{shown} is outside `{self.prefix}range` ({len(rows):,} in all). Correct it. {self._if_missing}"
            raise table.error(column, problem, rows[0])
        return ratings

    def _places(self, table: Table, column: str, labels: Sequence[str], missing: Sequence[str]) -> Array:
        places = {fold(label): float(place) for place, label in enumerate(labels, 1)}
        if len(places) < len(labels):
            raise InputError("`scale` lists a label twice.")
        codes, cells = table.distinct(column)
        table.check_cells(column, codes, cells, missing)
        found = [
            places.get(fold(table.shown(column, cell)), places.get(fold(cell)))
            or (np.nan if table.is_missing(column, cell, missing) else None)
            for cell in cells
        ]
        if strays := [cell for cell, place in zip(cells, found, strict=True) if place is None]:
            problem = f"{table.quoted(column, strays[0], strays)} is not in `scale` ({', '.join(labels)})."
            raise table.error(column, f"{problem} {self._if_missing}", np.argmax(codes == found.index(None)))
        return np.asarray(np.array(found)[codes])

    def check(
        self,
        rating: Array,
        is_cancer: Array,
        count: Array,
        source: str,
        place: Callable[[int], str],
        alike: Array | None = None,
    ) -> None:
        """Stop where numbers without labels are plainly not on one scale, within each group of `alike` ones."""
        groups = [np.ones(len(rating), dtype=bool)] if alike is None else [alike == each for each in np.unique(alike)]
        points = np.zeros(len(rating), dtype=bool)
        for group in () if self.labels else groups:
            values, which = np.unique(rating[group], return_inverse=True)
            if not self.ends and are_serial(values):
                raise InputError(f"In {source}, the ratings look like IDs. If they are not, give `{self.prefix}range`.")
            if not self.ends and (strays := off_scale(values, np.bincount(which, count[group]))).size:
                rest, stray = np.setdiff1d(values, strays), group & (rating == strays[-1])
                raise InputError(
                    f"{source} has ratings from {rest[0]:g} to {rest[-1]:g}, and {count[stray].sum():,} of "
                    f"{strays[-1]:g}, the first in {place(int(stray.argmax()))}. If that is a slip, correct it. "
                    f"{self._if_missing} If it is a true rating, give the ends of the scale as `{self.prefix}range`."
                )
            points |= group & (values[0] == 0 and set(values[:8]) <= set(range(7)))
        if points.any() and _recalls(rating[points], is_cancer[points], count[points]):
            raise InputError(
                f"In {source}, a rating of 0 has far more disease than the next, as BI-RADS 0 (a recall) would. "
                "List the ratings from least to most suspicious as `scale`, such as [1, 2, 3, 0, 4, 5]."
            )


def alike_scales(rating: Array, reading: Array, modality: Array) -> Array:
    """Groups of ratings of one modality whose readings mostly stay within 1, within 10, or neither.

    An algorithm's 0 to 1 may stand beside readers' 1 to 5 or 0 to 100.
    """
    sizes, over_1, over_10 = (np.bincount(reading, rating > cut) for cut in (-np.inf, 1, 10))
    return np.asarray(3 * modality + (10 * over_1 > sizes)[reading] + (10 * over_10 > sizes)[reading])


def _recalls(rating: Array, is_cancer: Array, count: Array) -> bool:
    """Whether the risk is markedly higher at 0 than at the next rating, and rises again after that."""
    if len(values := np.unique(rating)) < 3:
        return False
    parts = rating == 0, rating == values[1], rating > values[1]
    cases = np.array([count[part].sum() for part in parts], dtype=float)
    risk = np.array([count[part & is_cancer].sum() for part in parts]) / cases
    pooled = np.average(risk[:2], weights=cases[:2])
    return bool(risk[0] - risk[1] > 3 * np.sqrt(pooled * (1 - pooled) * (1 / cases[:2]).sum()) and risk[2] > risk[1])


def _past_points(rest: Array, strays: Array) -> bool:
    """Whether ratings are the points of a short scale, and the others are not its next points."""
    top, first = rest[-1], strays[0]
    if len(rest) < 3 or top > 7 or (rest % 0.5).any() or len(rest) < top - rest[0]:
        return False
    if rest[0] == 1:  # from 0, they may be a count with a long tail
        return bool(first >= top + 2 and (first >= 11 or strays[-1] == 9 or (len(strays) == 1 and top in (5, 7))))
    return bool(first >= max(3 * top, 11) or (top < 7 and strays.tolist() == [9]))  # 9 is the usual code for no rating


def _past_the_end(rest: Array, first: float) -> bool:
    """Whether ratings fill a scale that ends at 1, 10 or 100, and the next value lies well beyond it."""
    whole, top = (rest % 1 == 0).all(), rest[-1]
    end = next((end for end in (1, 10, 100) if top <= end), np.inf)
    if len(rest) < 6 or first <= end or top < 0.6 * end:
        return False
    # A marker with a long tail thins out towards its highest value, as a bounded scale does not.
    filled, spacing = np.quantile(rest, 0.8) > 0.55 * top, np.diff(rest[-11:]).mean()
    if end == 10 and not whole:  # as a marker's normal range may be
        return bool(np.quantile(rest, 0.8) > 0.65 * top and first > 4 * top)
    gap = 2 * spacing if top == end and rest[0] <= end / 10 else max(0.75 * top, 12 * spacing)
    return bool(first - top > gap if filled else whole and first > 4 * top)


def off_scale(values: Array, counts: Array) -> Array:
    """Those of some sorted, distinct ratings that are plainly not on the scale of the others.

    >>> off_scale(np.array([1.0, 2, 3, 4, 5, 9]), np.ones(6)).tolist()
    [9.0]
    >>> off_scale(np.array([0.4, 0.9, 1.3, 2.2, 3.1, 4.7, 8.5, 21.0, 64.2, 755.0]), np.ones(10)).tolist()  # a marker
    []
    """
    ordinary, codes = np.setdiff1d(values, _NO_VALUE), np.intersect1d(values, _NO_VALUE)
    if len(ordinary) < 2:
        return values[:0]
    low, high, negative = ordinary[0], ordinary[-1], values[values < 0]
    if (far := codes[np.maximum(low - codes, codes - high) > 1.5 * (high - low)]).size:
        return np.asarray(far)
    if 0 < len(negative) <= 5 and not (negative % 1).any():
        steps = np.diff(values)
        joined = not (values % 1).any() and steps[: len(negative)].max() <= steps.min()
        centred = joined and high <= -3 * negative[0]  # as on a scale from -2 to 2
        apart = (negative[-1] < -3 or (0 not in values and high <= 10)) and 8 * counts[values < 0].sum() < counts.sum()
        if not centred if len(negative) <= 2 else apart:
            return negative
    fractions = values[values % 1 != 0]  # what a spreadsheet makes of 45% among numbers from 0 to 100
    if fractions.size and 0 < fractions[0] <= fractions[-1] < 1 and 10 < high <= 100 and (values > 10).sum() > 5:
        return np.asarray(fractions)
    for few in range(1, min(len(values) - 2, 9)) if low >= 0 else ():
        rest, strays = values[:-few], values[-few:]
        rare = few == 1 or 8 * counts[-few:].sum() < counts.sum()
        if rare and (_past_points(rest, strays) or _past_the_end(rest, strays[0])):
            return strays
    return values[:0]
