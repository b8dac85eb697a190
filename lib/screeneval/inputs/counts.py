"""The column that says how many each row stands for."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from screeneval.estimates import Array
from screeneval.inputs.identity import are_serial, is_ordinary, names_a_person
from screeneval.inputs.kinds import Names
from screeneval.inputs.table import Table
from screeneval.inputs.unused import other_columns, patterns, present

_SUMMED = r"total|\b(?:all|overall|sum|combined|pooled|both|whole)\b"


def _single_people(table: Table, column: str, used: Sequence[str]) -> bool:
    """Whether rows have IDs, or repeat their patterns as a table of counts would not."""
    others = dict(other_columns(table, [column, *used]))
    own = (len(cells) == len(table) > 20 and not re.search("[.,%]", "".join(cells)) for _, cells in others.values())
    return (
        any(map(names_a_person, others))
        or any(own)
        or 5 * patterns(table, [*used, *(name for name, (_, cells) in others.items() if 2 * len(cells) <= len(table))])
        < 4 * len(table)
    )


def _check_totals(table: Table, column: str, counts: Array) -> None:
    """Stop at rows that are called totals, or that have no labels and add up to all the others."""
    others = dict(other_columns(table, [column]))
    unlabelled = np.sum([np.array([not cell for cell in cells])[codes] for codes, cells in others.values()], axis=0) > 1
    for name, (codes, cells) in others.items():
        texts = pd.Index(cells).str.lower()
        called, vague = texts.str.fullmatch("(grand |sub-?)?totals?:?")[codes], texts.str.contains(_SUMMED)[codes]
        margin = vague | ((texts == "")[codes] & (unlabelled | is_ordinary(name)))
        if called.any() or (2 * counts[margin].sum() == counts.sum() > 0 and 2 * margin.sum() < len(table)):
            raise table.error(column, "this is a total of other rows. Delete the totals.", np.argmax(called | margin))


def read_counts(
    table: Table,
    count: str | None,
    used: Iterable[str | None],
    ignore: Names | None,
    advice: str = "name it as `count`",
) -> tuple[str | None, Array]:
    """The column of counts, if there is one, and each row's count. A column called `count` need not be named."""
    column = count or present(table, "count", ignore)
    if column is None:
        return None, np.ones(len(table), dtype=int)
    counts = table.counts(column)
    if (counts != 1).any():
        if are_serial(counts) and counts.max() < 1.05 * counts.min():
            raise table.error(column, "these are IDs, not counts.")
        _check_totals(table, column, counts)
        if count is None and _single_people(table, column, [name for name in used if name and name in table]):
            raise table.error(
                column,
                "the rows look like single people, and this would multiply them. If it is the number that each row "
                f"stands for, {advice}. If not, list it in `ignore`.",
            )
    return column, counts
