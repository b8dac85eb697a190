"""Strata, each a pair of disease status and name, and numbers that users attach to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import NEGATIVE, POSITIVE, Codebook
from screeneval.inputs.files import read_table
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold, suggestion

MAX_STRATA = 50
CLASSES = ("non-cancer", "cancer")


@dataclass(frozen=True)
class Strata:
    """The strata's own `labels` and classes, non-cancers first, with their `sizes` in the population if known."""

    labels: tuple[str, ...]
    diseased: Array
    sizes: Array | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """Names that tell the classes apart, such as `cancer/dense`."""
        pairs = zip(self.diseased.tolist(), self.labels, strict=True)
        return tuple(f"{CLASSES[is_cancer]}/{label}" if label else CLASSES[is_cancer] for is_cancer, label in pairs)


def find_strata(label: Array, labels: Sequence[str], is_cancer: Array, source: str) -> tuple[Array, Strata]:
    """Each row's stratum, and the strata, from each row's position in `labels` and its class."""
    for kind, present in zip(CLASSES, (~is_cancer, is_cancer), strict=True):
        if not present.any():
            raise InputError(f"{source} has no usable {kind} cases, and an ROC curve needs both classes.")
    pair = is_cancer * len(labels) + label
    pairs = np.flatnonzero(np.bincount(pair))
    return np.searchsorted(pairs, pair), Strata(
        tuple(labels[each % len(labels)] for each in pairs.tolist()), pairs >= len(labels)
    )


def read_labels(
    table: Table, column: str, limit: int = MAX_STRATA, missing: Sequence[str] = ()
) -> tuple[Array, list[str]]:
    """`Table.labels`, or one nameless label if the table has no such column."""
    return table.labels(column, limit, missing) if column in table else (np.zeros(len(table), dtype=int), [""])


def read_status(table: Table, column: str, book: Codebook) -> Array:
    """Whether each row is a cancer, where every row must say."""
    status = book.read(table, column)
    if (unknown := np.flatnonzero((status != POSITIVE) & (status != NEGATIVE))).size:
        raise table.error(column, f"every row needs a disease status, and {len(unknown):,} have none.", unknown[0])
    return np.asarray(status == POSITIVE)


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


def cases_on_hand(available: int | Mapping[str, int] | None, names: Sequence[str], weights: Array) -> Array:
    """The most cases that each stratum can give. A number for a whole class is shared out by `weights`.

    >>> cases_on_hand(100, ["non-cancer", "cancer/a", "cancer/b"], np.array([1, 0.25, 0.75])).tolist()
    [inf, 25.0, 75.0]
    """
    limits = dict(available) if isinstance(available, Mapping) else {} if available is None else {"cancer": available}
    most = np.full(len(names), np.inf)
    for key in [key for key in limits if fold(key).removesuffix("s") in CLASSES]:
        members = np.array([name.partition("/")[0] == fold(key).removesuffix("s") for name in names])
        most[members] = np.diff(np.round(limits.pop(key) * np.cumsum(weights[members])), prepend=0)
    most = np.fmin(most, by_stratum(list(limits.items()), names, "`available`"))
    if (most < 2).any():
        raise InputError(f"`available` leaves fewer than 2 cases in the stratum {names[most.argmin()]}.")
    return np.asarray(most)


def read_population(path: Path, strata: Strata, book: Codebook, disease: str = "disease") -> Strata:
    """The strata with their sizes, from a file of `stratum`, `population` and, where a name repeats, `disease`."""
    table = read_table(path, ["stratum", "population"], [disease, "disease"])
    codes, labels = table.labels("stratum", MAX_STRATA)
    names = [labels[code] for code in codes]
    if column := next((column for column in (disease, "disease") if column in table), None):
        names = list(Strata(tuple(names), read_status(table, column, book)).names)
    counted = [(name, size) for name, size in zip(names, table.counts("population"), strict=True) if size]
    return Strata(strata.labels, strata.diseased, for_every_stratum(counted, strata.names, table.name))


def stratum_ranks(order: Sequence[str] | None, strata: Strata) -> Array:
    """Each stratum's place in a list of labels, from the least suspicious. Without a list, all are equal."""
    if not order:
        return np.zeros(len(strata.labels))
    places = {fold(label): place for place, label in enumerate(order)}
    if absent := [label for label in strata.labels if fold(label) not in places]:
        raise InputError(f"`stratum_order` must list every stratum, and lacks {absent[0]!r}.")
    return np.array([places[fold(label)] for label in strata.labels])
