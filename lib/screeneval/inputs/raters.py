"""Whose each rating is: which reader's, in which modality, or which algorithm's."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from screeneval.estimates import Array
from screeneval.inputs.groups import read_labels
from screeneval.inputs.key import MAX_MODALITIES, MAX_READERS, Key
from screeneval.inputs.layouts import Answers
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.text import fold

ALGORITHM = "Algorithm"  # the reader of a modality that is one


def _all(name: str, rows: int) -> Labels:
    return pd.Categorical.from_codes(np.zeros(rows, dtype=np.int8), pd.Index([name], dtype="str"))


def _among(labels: Labels, names: Collection[str]) -> Array:
    return np.asarray(np.array([fold(name) in names for name in labels.categories])[labels.codes])


def _renamed(labels: Labels, rows: Array, names: Labels) -> Labels:
    """Labels with other `names` in some rows."""
    both = union_categoricals([labels, names])
    return both.take(np.arange(len(labels)) + len(labels) * rows).remove_unused_categories()


def _nameless(labels: Labels) -> bool:
    return labels.categories.tolist() == [""]


@dataclass(frozen=True)
class Raters:
    """`algorithms` has their names by their folded ones. `in_folder`, a file's name may stand for its reader."""

    column: Mapping[str, str]
    key: Key | None
    algorithms: Mapping[str, str]
    in_folder: bool

    def _sole_reader(self, table: Table, alone: bool) -> str:
        stem = Path(table.name).stem if self.in_folder else "Reader"
        known = list(self.algorithms.values()) if alone and not self.in_folder else []
        known = known or list(self.key.assigned if self.key else ())
        return known[0] if len(known) == 1 and fold(stem) not in self.algorithms else stem

    def read(self, table: Table, own: Answers, counts: Array) -> tuple[Labels, Labels, Array]:
        """Each row's reader and modality, and whether it is an algorithm's, which a table may give as either."""
        reader, modality = (
            _all(name, len(table)) if name else read_labels(table, self.column[role], limit, counts=counts)
            for role, name, limit in (("reader", own.reader, MAX_READERS), ("modality", own.modality, MAX_MODALITIES))
        )
        issued, is_algorithm = self.key.modalities if self.key else [], np.zeros(len(table), dtype=bool)
        if _nameless(reader):
            reader = _all(self._sole_reader(table, _nameless(modality)), len(table))
        if _nameless(modality) and len(issued) < 2:
            modality = _all(issued[0] if issued else "the readers" * bool(self.algorithms), len(table))
        if self.algorithms:
            as_reader = _among(reader, self.algorithms.keys() - set(map(fold, modality.categories)))
            modality = _renamed(modality, as_reader, reader)
            is_algorithm = _among(modality, self.algorithms)
            reader = _renamed(reader, is_algorithm, _all(ALGORITHM, len(table)))
        for role, labels in (("reader", reader), ("modality", modality)):
            if "" in labels.categories and not _nameless(labels):
                problem = "this cell is blank, where other rows have a name."
                raise table.error(self.column[role], problem, np.argmax(labels == ""))
        for name in modality.categories if issued else ():
            if fold(name) not in [*map(fold, issued), *self.algorithms]:
                problem = f"{name!r} is not a modality in the key." if name else "each row needs one of the key's."
                raise table.error(self.column["modality"], f"{problem} Name an algorithm as `standalone`.")
        return reader, modality, is_algorithm
