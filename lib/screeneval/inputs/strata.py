"""Strata, each a pair of disease status and label, and numbers that users attach to them.

A table of strata is indexed by names such as `cancer/dense`, non-cancers first. Its columns are `label`, `diseased`
and, if the strata's real sizes are known, `population`.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.kinds import Source
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.text import fold, suggestion

MAX_STRATA = 50
CLASSES = ("non-cancer", "cancer")


def _name(is_cancer: bool, label: str) -> str:
    return f"{CLASSES[is_cancer]}/{label}" if label else CLASSES[is_cancer]


def find_strata(label: Labels, is_cancer: Array, source: str) -> tuple[Labels, pd.DataFrame]:
    """Each row's stratum, and the table of strata."""
    for kind, present in (("without", ~is_cancer), ("with", is_cancer)):
        if not present.any():
            raise InputError(f"{source} has no usable cases {kind} the disease, and an ROC curve needs both classes.")
    labels = label.categories.tolist()
    pair = is_cancer * len(labels) + label.codes
    pairs = np.flatnonzero(np.bincount(pair))
    own, diseased = [labels[each % len(labels)] for each in pairs], pairs >= len(labels)
    strata = pd.DataFrame({"label": own, "diseased": diseased}, pd.Index(list(map(_name, diseased.tolist(), own))))
    return pd.Categorical.from_codes(np.searchsorted(pairs, pair), strata.index), strata


def read_status(table: Table, column: str, book: Codebook) -> Array:
    """Whether each row is a cancer, where every row must say."""
    status = book.read(table, column)
    is_cancer = np.asarray(status == "positive")
    if (unknown := np.flatnonzero(~is_cancer & (status != "negative"))).size:
        raise table.error(column, f"every row needs a disease status ({len(unknown):,} without one).", unknown[0])
    return is_cancer


def _candidates(name: str, names: Sequence[str]) -> list[int]:
    """The strata that go by this full name, or else by this label."""
    exact = [at for at, each in enumerate(names) if fold(each) == fold(name)]
    return exact or [at for at, each in enumerate(names) if fold(each.partition("/")[2]) == fold(name)]


def by_stratum(values: Sequence[tuple[str, float]], names: Sequence[str], source: str) -> Array:
    """Values in the order of `names`, NaN where none is given. A label will do where only one class has it.

    >>> by_stratum([("dense", 5)], ["non-cancer/dense", "cancer"], "example").tolist()
    [5.0, nan]
    """
    ordered = np.full(len(names), np.nan)
    for name, value in values:
        found = _candidates(name, names)
        if not found:
            raise InputError(
                f"{source} names the stratum {name!r}, which is empty: it has no cases. {suggestion(name, names)}"
            )
        if len(found) > 1:
            raise InputError(
                f"{source}: both classes have a stratum {name!r}. Say which, "
                f"as in cancer/{name} or with a `disease` column."
            )
        if not np.isnan(ordered[found[0]]):
            raise InputError(f"{source} gives the stratum {name!r} twice.")
        ordered[found[0]] = value
    return ordered


def for_every_stratum(values: Sequence[tuple[str, float]], names: Sequence[str], source: str) -> Array:
    """`by_stratum` for whole numbers, where each stratum needs a positive one."""
    ordered = by_stratum(values, names, source)
    if lacking := [name for name, value in zip(names, ordered, strict=True) if not value > 0]:
        raise InputError(f"{source} has nothing for these strata: {', '.join(lacking)}.")
    return ordered.astype(int)


def members_of_class(typed: str, names: Sequence[str]) -> Array:
    """The strata of the class that was typed, if it is one."""
    return np.array([name.partition("/")[0] == fold(typed).removesuffix("s") for name in names])


def cases_on_hand(available: int | Mapping[str, int] | None, names: Sequence[str], weights: Array) -> Array:
    """The most cases that each stratum can give. A number for a whole class is shared out by `weights`.

    >>> cases_on_hand(100, ["non-cancer", "cancer/a", "cancer/b"], np.array([1, 0.25, 0.75])).tolist()
    [inf, 25.0, 75.0]
    """
    limits = dict(available) if isinstance(available, Mapping) else {} if available is None else {"cancer": available}
    most = np.full(len(names), np.inf)
    for key in [key for key in limits if members_of_class(key, names).any()]:
        members = members_of_class(key, names)
        most[members] = np.diff(np.round(limits.pop(key) * np.cumsum(weights[members])), prepend=0)
    most = np.fmin(most, by_stratum(list(limits.items()), names, "`available`"))
    if (most < 2).any():
        raise InputError(f"`available` leaves fewer than 2 cases in the stratum {names[most.argmin()]}.")
    return np.asarray(most)


def with_population(strata: pd.DataFrame, source: Source, book: Codebook, disease: str = "disease") -> pd.DataFrame:
    """The strata with their sizes, from a table of `stratum`, `population` and, where a name repeats, `disease`."""
    table = read_table(source, ["stratum", "population"])
    names = table.labels("stratum", MAX_STRATA).tolist()
    if column := next((column for column in (disease, "disease") if column in table), None):
        names = list(map(_name, read_status(table, column, book).tolist(), names))
    counted = [(name, size) for name, size in zip(names, table.counts("population"), strict=True) if size]
    return strata.assign(population=for_every_stratum(counted, strata.index.tolist(), table.name))


def stratum_ranks(order: Sequence[str] | None, strata: pd.DataFrame) -> Array:
    """Each stratum's place in a list of labels, from the least suspicious. Without a list, all are equal."""
    if not order:
        return np.zeros(len(strata))
    places = {fold(label): place for place, label in enumerate(order)}
    if absent := [label for label in strata["label"] if fold(label) not in places]:
        raise InputError(f"`stratum_order` must list every stratum, and lacks {absent[0]!r}.")
    return np.array([places[fold(label)] for label in strata["label"]])
