"""Ratings as numbers on a scale of suspicion."""

from collections.abc import Sequence

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold

_NO_VALUE = (-9999, -999, -99, -9, 99, 999, 9999)


def read_rating(table: Table, column: str, scale: Sequence[str] | None, book: Codebook) -> Array:
    """Ratings as numbers, higher for more suspicious and NaN where missing. `scale` lists labels from the lowest."""
    missing = book.missing(column)
    if not scale:
        advice = "List labels in order as `scale`, or a value that means no rating as `missing` in `codes`."
        return table.numbers(column, missing=missing, advice=advice)
    ranks = {fold(label): float(rank) for rank, label in enumerate(scale)}
    if len(ranks) < len(scale):
        raise InputError("`scale` lists a label twice.")
    ranks = dict.fromkeys(["", *missing], np.nan) | ranks
    codes, cells = table.distinct(column)
    found = [ranks.get(fold(table.shown(column, cell)), ranks.get(fold(cell))) for cell in cells]
    if None in found:
        at = found.index(None)
        raise table.error(column, f"{cells[at]!r} is not in `scale` ({', '.join(scale)}).", np.argmax(codes == at))
    return np.asarray(np.array(found)[codes])


def check_scale(rating: Array, is_cancer: Array, count: Array, source: str) -> None:
    """Stop where numbers that came without a `scale` are plainly not all on one."""
    ordinary = rating[~np.isin(rating, _NO_VALUE)]
    low, high = (ordinary.min(), ordinary.max()) if len(ordinary) else (-np.inf, np.inf)
    for code in np.intersect1d(rating, _NO_VALUE):
        if code < 0 <= low < np.inf or max(low - code, code - high) > 1.5 * (high - low) > 0:
            raise InputError(
                f"{source} has ratings from {low:g} to {high:g}, "
                f"and {count[rating == code].sum():,} of {code:g}. If that "
                "means no rating, list it as `missing` in `codes`. If it is a rating, list all the values as `scale`."
            )
    (cancers, cases), (next_cancers, next_cases) = (
        (count[(rating == value) & is_cancer].sum(), count[rating == value].sum()) for value in (0, 1)
    )
    if cases and next_cases and np.isin(rating, range(7)).all() and high > 1:
        pooled = (cancers + next_cancers) / (cases + next_cases)
        markedly = cancers / cases - next_cancers / next_cases > 3 * np.sqrt(
            pooled * (1 - pooled) * (1 / cases + 1 / next_cases)
        )
        rising = np.average(is_cancer, weights=count * (rating > 1)) > next_cancers / next_cases
        if markedly and rising:
            raise InputError(
                f"In {source}, a rating of 0 has far more cancers than one of 1, as BI-RADS 0 (a recall) would. "
                "List the ratings from least to most suspicious as `scale`, such as [1, 2, 3, 0, 4, 5]."
            )
