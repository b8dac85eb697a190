"""A paired screening trial, from typed counts or from an export."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.inputs.codes import RESULT, Codebook, as_results
from screeneval.inputs.counts import read_counts
from screeneval.inputs.files import read_table
from screeneval.inputs.groups import check_roles, read_labels, read_people
from screeneval.inputs.header import column_key
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.unused import check_ignored, check_unused, present

MAX_SUBGROUPS = 50
_ADVICE = {
    "count": "name it as `count`",
    "weight": "this report cannot use it: give a row for everyone screened, with a blank status where there is none",
    "person": "delete any rows that are mere copies, and for rounds, breasts or lesions name it as `cluster`",
}


@dataclass(frozen=True)
class Export:
    """`rows` of the results `new`, `old` and `disease`, each for `count` people, and any `subgroup` and `cluster`.

    A file also gives its `table`, the `columns` of each test, those columns' own `results`, and their `recoding`.
    """

    rows: pd.DataFrame = field(repr=False)
    table: Table | None = None
    columns: tuple[Sequence[str], Sequence[str]] = ((), ())
    results: dict[str, Labels] = field(default_factory=dict, repr=False)
    recoding: pd.DataFrame | None = field(default=None, repr=False)


def typed_trial(diseased: Sequence[int], nondiseased: Sequence[int] | None, complete: bool) -> Export:
    """A trial from counts of both positive, new only, old only and, with complete verification, neither.

    >>> typed_trial([10, 21, 24], None, complete=False).rows.iloc[1].tolist()
    ['positive', 'negative', 'positive', np.int64(21)]
    """
    patterns = [(new, old) for new in ("positive", "negative") for old in ("positive", "negative")]
    rows = []
    for name, status, counts in (("diseased", "positive", diseased), ("nondiseased", "negative", nondiseased)):
        if counts is not None and len(counts) != 3 + complete:
            raise InputError(
                f"`{name}` has {len(counts)} counts. Give three: both positive, new only, old only. "
                "Give a fourth, neither, if and only if `verification` is `complete`."
            )
        rows += [(*pattern, status, count) for pattern, count in zip(patterns, counts or (), strict=False)]
    results = dict.fromkeys(["new", "old", "disease"], RESULT)
    return Export(pd.DataFrame(rows, columns=[*results, "count"]).astype(results))


def _check_same_rows(table: Table, tests: Sequence[str], disease: str, rows: pd.DataFrame) -> None:
    """Stop if the statuses are on rows of their own, as in a REDCap export with a repeating instrument."""
    diseased = rows["disease"] == "positive"
    flagged = (rows["new"] == "positive") | (rows["old"] == "positive")
    if 2 * (flagged & (rows["disease"] != "missing")).sum() > flagged.sum():
        return
    untested = reduce(np.logical_and, ((np.array(cells) == "")[codes] for codes, cells in map(table.distinct, tests)))
    if 2 * (diseased & untested).sum() > diseased.sum():
        raise table.error(
            disease,
            "the status is on rows without a test result, so probably on other rows of the same person. "
            "Join each person's rows, so that the results and the status are on one.",
            np.argmax(diseased & untested),
        )


def read_trial(
    data: Source,
    new: Names = "new",
    old: Names = "old",
    disease: str = "disease",
    *,
    id: str | None = None,
    count: str | None = None,
    subgroup: str | None = None,
    cluster: str | None = None,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
) -> Export:
    """A trial from a table with a row per person, or per pattern with a count."""
    named = [disease, *filter(None, (id, count, subgroup, cluster))]
    table = read_table(data, [new, old, named], sheet, alone=True)
    new, old = table.resolve(new), table.resolve(old)
    if not (new and old) or set(map(column_key, new)) == set(map(column_key, old)):
        raise InputError("`new` and `old` must each name a column, and must not name the same columns.")
    check_ignored(ignore, [table])
    id = id or present(table, "id", ignore)
    check_roles(
        {"id": id, "cluster": cluster, "new": new, "old": old, "disease": disease, "count": count, "subgroup": subgroup}
    )
    count, people = read_counts(table, count, [*new, *old, disease, subgroup, cluster], ignore)
    book = Codebook(codes, [*new, *old, disease, *filter(None, [subgroup])])
    tests = {column_key(column): column for column in (*new, *old)}
    results = {column: book.read(table, column, people) for column in tests.values()}
    new_result, old_result = (
        as_results(np.max([results[tests[column_key(column)]].codes for column in test], axis=0)) for test in (new, old)
    )
    rows = pd.DataFrame(
        {"new": new_result, "old": old_result, "disease": book.read(table, disease, people), "count": people}
    )
    _check_same_rows(table, list(results), disease, rows)
    for column, result in results.items():
        if (result == "missing").any() and not (result == "negative").any():
            raise table.error(
                column,
                "it has missing values but no negatives. If a blank is a negative result, and not a test that was "
                'not done, list "" under `negative` in `codes`.',
            )
    unit = read_people(table, cluster)[0] if cluster else None
    if subgroup:
        rows["subgroup"] = read_labels(table, subgroup, MAX_SUBGROUPS, book, people, unit)
    if cluster:
        rows["cluster"] = unit
    elif id:
        table.check_unique(id, *table.ids(id), f"If it is one person's, {_ADVICE['person']}.")
    advice = {kind: text for kind, text in _ADVICE.items() if kind != "count" or not count}
    check_unused(table, [*results, disease, id, count, subgroup, cluster], ignore, advice, unit)
    return Export(rows, table, (new, old), results, book.recoding())
