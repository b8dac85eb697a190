"""Columns that put rows into groups, read so that no stand-in for a blank, and no ID, becomes a group."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.header import column_key
from screeneval.inputs.identity import identifies, is_ordinary, looks_like_id
from screeneval.inputs.table import Labels, Table

_NO_LABEL = ("na", "n/a", "nan", "null", "<na>", ".")
_NO_ID = (*_NO_LABEL, "none", "unknown", "missing", "-", "?", "-1", "-9", "-99")
_MAY_BE_IDS = {"id", "cluster", "person", "case"}


def check_roles(columns: Mapping[str, list[str] | str | None]) -> None:
    """Stop if a column has two roles that cannot go together, or if one of IDs has a role that a report shows."""
    taken: dict[str, str] = {}
    for role, names in columns.items():
        for name in [names] if isinstance(names, str) else names or ():
            other = taken.setdefault(column_key(name), role)
            shown = {role, other} - _MAY_BE_IDS
            if shown and ({role, other} & _MAY_BE_IDS or identifies(name)):
                raise InputError(f"`{min(shown)}` names the column of IDs `{name}`, which must not appear in a report.")
            if other != role and shown and shown != {"new", "old"} and not {"subgroup", "recalled"} & shown:
                raise InputError(f"`{other}` and `{role}` must not name the same columns.")


def _check_stand_ins(table: Table, column: str, codes: Array, names: pd.Index, doubtful: Array, advice: str) -> None:
    if names.str.startswith("#").any():
        table.check_cells(column, codes, names.tolist())
    if doubtful.any():
        at = int(doubtful.argmax())
        what = repr(names[at]) if names[at].lower() in _NO_ID else "one value"
        problem = f"{what} is in {(codes == at).sum():,} rows, and may stand for no value. {advice}"
        raise table.error(column, problem, np.argmax(codes == at))


def _picks_out_people(column: str, labels: Labels, counts: Array | None, cluster: Array | None) -> bool:
    """Whether a typical label has hardly anybody, or many labels look like IDs and are not of places or staff."""
    names, ordinary = list(filter(None, labels.categories)), is_ordinary(column)
    sizes: Array = np.bincount(labels.codes, counts)
    if cluster is not None and not ordinary:
        sizes = pd.Series(cluster).groupby(labels.codes).nunique().to_numpy()
    typical, coded = np.median(sizes[: len(names) or None]), all(map(looks_like_id, names))
    many = len(names) >= 10
    return bool(
        names
        and (
            (len(names) >= 4 and typical < 2) or (typical < 5 and (many or coded)) or (many and coded and not ordinary)
        )
    )


def read_labels(
    table: Table,
    column: str | None,
    limit: int,
    book: Codebook | None = None,
    counts: Array | None = None,
    cluster: Array | None = None,
) -> Labels:
    """`Table.labels`, for labels that a report will show. With a `book`, `codes` may say which are missing."""
    labels = table.labels(column, limit, book.missing(column) if book and column else ())
    if column is None or column not in table:
        return labels
    names = labels.categories
    if _picks_out_people(column, labels, counts, cluster):
        raise table.error(column, "its values pick out single people, as IDs do, and must not appear in a report.")
    if twins := [name for name in names if name[-1:] in (".", ",", ";") and name[:-1] in names and name[:-1]]:
        problem = f"{twins[0]!r} differs from another label only by its last mark. Spell them alike, or apart."
        raise table.error(column, problem, np.argmax(labels == twins[0]))
    advice = f'Declare it in `codes`: {{"{column}": {{missing: [...]}}}}. An empty list there keeps it as a label.'
    doubtful = np.array([name.lower() in _NO_LABEL and book is not None and column not in book for name in names])
    _check_stand_ins(table, column, labels.codes, names, doubtful, advice)
    return labels


def read_crossed(
    table: Table, columns: Sequence[str], limit: int, book: Codebook | None = None, counts: Array | None = None
) -> Labels:
    """`read_labels` for the combinations of some columns, as in `dense/recalled`. They are blank if any column is."""
    first, *others = (read_labels(table, column, limit, book, counts) for column in columns or [""])
    for other in others:
        pairs, codes = np.unique(first.codes.astype(int) * limit + other.codes, return_inverse=True)
        parts = zip(first.categories[pairs // limit], other.categories[pairs % limit], strict=True)
        names = pd.DataFrame({"crossed": pd.Categorical(["/".join(both) * all(both) for both in parts])[codes]})
        if len(pairs) > limit:
            raise InputError(f"{table.name}: {' and '.join(columns)} make more than the limit of {limit} strata.")
        first = Table(table.name, names).labels("crossed", limit)
    return first


def read_people(table: Table, column: str, book: Codebook | None = None) -> tuple[Array, pd.Index]:
    """`Table.ids`, for IDs that may repeat. With a `book` some may be missing, and otherwise every row needs one."""
    codes, ids = table.ids(column, book.missing(column) if book else ())
    if (
        not (lower := ids.str.lower()).equals(ids)
        and not ids.str.upper().equals(ids)
        and ids.str.fullmatch(r"\D*\d*").all()
    ):
        merged, lower = lower.factorize()[0], lower.unique()  # p1 is P1, though a hash's case is a part of it
        codes, ids = merged[codes], ids[np.unique(merged, return_index=True)[1]]
    sizes = np.bincount(codes) * (ids != "")
    doubtful = lower.isin(_NO_ID) & (sizes > 1)
    if len(ids) >= 20 and np.median(sizes) < 10:  # one "person" with far more rows than any other is a code
        doubtful |= sizes >= max(10, 5 * np.partition(sizes, -2)[-2])
    advice = "Give each of those rows an ID of its own"
    if book:
        doubtful &= column not in book
        advice += f', or leave them out with `codes`: {{"{column}": {{missing: [...]}}}}'
    _check_stand_ins(table, column, codes, ids, doubtful, f"{advice}.")
    if book is None and (blank := ids == "").any():
        raise table.error(column, "every row needs an ID here, and this one is blank.", np.argmax(blank[codes]))
    return codes, ids
