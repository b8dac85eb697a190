"""The tables of a reader study, each read by itself and then chained, column by column."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.counts import read_counts
from screeneval.inputs.files import SUFFIXES, read_table
from screeneval.inputs.groups import check_roles, read_labels, read_people
from screeneval.inputs.header import column_key
from screeneval.inputs.key import MAX_MODALITIES, MAX_READERS, Key
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.scale import Scale
from screeneval.inputs.strata import MAX_STRATA, read_status
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.text import fold, visible_entries
from screeneval.inputs.unused import check_ignored, check_unused

_USUAL = ("case", "reader", "modality", "rating", "disease", "stratum")


def _sources(folder: Source) -> tuple[Sequence[Source], list[str]]:
    """The tables in a folder, or the one table, and a note on any other file."""
    if not (isinstance(folder, Path) and folder.is_dir()):
        return [folder], []
    found = visible_entries(folder)
    if (folder / "key.csv").exists() and (folder / "worklists").is_dir():
        raise InputError(f"`data` must hold only the worklists: give {folder / 'worklists'}, and key.csv as `key`.")
    tables = [path for path in found if path.suffix.lower() in SUFFIXES]
    if not 0 < len(tables) <= MAX_READERS * MAX_MODALITIES:
        raise InputError(
            f"The folder {folder} holds {len(tables):,} tables. Put the returned worklists in it, and nothing else."
        )
    others = [path.name for path in found if path not in tables]
    return tables, [f"These are not tables, and were not read: {', '.join(others)}."] if others else []


class RatingTables:
    """`named` gives the columns that do not go by their role. `stratified` says that a population will weight them."""

    def __init__(
        self,
        data: Source,
        named: Mapping[str, str],
        scale: Scale,
        key: Key | None,
        stratified: bool,
        codes: Codes | None,
        sheet: Names | None,
        ignore: Names | None,
    ) -> None:
        taken = set(map(column_key, named.values()))
        self.column = {role: "" if role in taken else role for role in _USUAL} | dict(named)
        check_roles(self.column)
        self.scale, self.key, self.ignore = scale, key, ignore
        self.book = Codebook(codes, [self.column[role] for role in ("disease", "rating", "case")])
        self.name = data.name if isinstance(data, Path) else "The DataFrame"
        self.folder = data if isinstance(data, Path) and data.is_dir() else None
        wanted = {"rating": True, "case": key or self.folder, "disease": not key, "stratum": stratified}
        self.needed = [role for role in self.column if wanted.get(role) or role in named]
        required = [self.column[role] or role for role in self.needed if role != "disease"]
        sources, self.notes = _sources(data)
        self.tables = [read_table(source, [required], sheet, alone=True) for source in sources]
        check_ignored(ignore, self.tables)
        self._parts = [self._read(table) for table in self.tables]

    def _names(
        self, table: Table, role: str, limit: int, known: Sequence[str], otherwise: str, counts: Array
    ) -> Labels:
        """Readers or modalities, from a column that is either blank throughout or filled in every row."""
        labels = read_labels(table, self.column[role], limit, counts=counts)
        if labels.categories.tolist() == [""]:
            return labels.rename_categories({"": known[0] if len(known) == 1 else otherwise})
        if "" in labels.categories:
            raise table.error(
                self.column[role], "this cell is blank, where other rows have a name.", np.argmax(labels == "")
            )
        return labels

    def _read(self, table: Table) -> dict[str, Any]:
        column, needed, key = self.column, self.needed, self.key
        if "disease" in needed and column["disease"] not in table:
            raise InputError(
                f"{table.name} has no column `{column['disease']}`. Name it as `disease`, or give the worklists' `key`."
            )
        used = [column[role] for role in column if role != "count"]
        counted, count = read_counts(table, column.get("count"), used, self.ignore)
        read: dict[str, Any] = {"count": count, "rating": self.scale.read(table, column["rating"], self.book)}
        if column["case"] in table:
            if (count != 1).any():
                raise table.error(
                    str(counted),
                    "a row with a case ID is one rating. If this is no count of rows, list it in `ignore`.",
                )
            read["case"] = pd.Categorical.from_codes(*read_people(table, column["case"], self.book))
        if "cluster" in needed:
            read["cluster"] = pd.Categorical.from_codes(*read_people(table, column["cluster"]))
        if "weight" in needed:
            read["weight"] = table.numbers(column["weight"])
            if (bad := np.flatnonzero(~(read["weight"] > 0))).size:
                raise table.error(column["weight"], "every row needs a weight above 0.", bad[0])
        if "disease" in needed:
            read["disease"] = read_status(table, column["disease"], self.book)
            read["stratum"] = read_labels(table, column["stratum"] * ("stratum" in needed), MAX_STRATA, counts=count)
        readers, modalities = (list(key.assigned), key.modalities) if key else ([], [])
        sole = Path(table.name).stem if self.folder else "Reader"
        read["reader"] = self._names(table, "reader", MAX_READERS, readers, sole, count)
        read["modality"] = self._names(table, "modality", MAX_MODALITIES, modalities, "", count)
        for name in read["modality"].categories if modalities else ():
            if fold(name) not in map(fold, modalities):
                problem = f"{name!r} is not a modality in the key." if name else "each row needs one of the key's."
                raise table.error(column["modality"], problem)
        self._check_unused(table, counted, read.get("cluster", read.get("case")))
        return read

    def _check_unused(self, table: Table, counted: str | None, unit: Labels | None) -> None:
        advice, used = {"person": "name it as `cluster`"}, [*self.column.values(), counted or ""]
        if not (counted or self.column["case"] in table):
            advice["count"] = "name it as `count`"
        if not (self.key or {"weight", "stratum"} & set(self.needed)):
            advice["weight"] = "name it as `weight`"
        check_unused(table, used, self.ignore, advice, None if unit is None else unit.codes)
        known = set(map(column_key, [*used, *table.resolve(self.ignore or []), ""]))
        if unit is None and not counted and set(table.header) - known:
            raise InputError(
                f"{table.name} has no `case` or `count` column. Name the one that holds case IDs or counts. "
                "If each row is a case of its own, list the other columns in `ignore`."
            )

    def __contains__(self, role: str) -> bool:
        return role in self._parts[0]

    def values(self, role: str) -> Array:
        return np.concatenate([part[role] for part in self._parts])

    def labels(self, role: str, known: Sequence[str] = ()) -> Labels:
        """Blind to spelling. Those `known` come first, and the rest as they are met."""
        labels = union_categoricals([part[role] for part in self._parts]) if self.folder else self._parts[0][role]
        places: dict[str, tuple[int, str]] = {}
        codes = [
            places.setdefault(fold(name), (len(places), name))[0] for name in (*known, *labels.categories.tolist())
        ]
        names = pd.Index([name for _, name in places.values()], dtype="str")
        return pd.Categorical.from_codes(np.array(codes[len(known) :])[labels.codes], names)

    def place(self, at: int) -> str:
        """Where a row of the chained tables is."""
        for table in self.tables:
            if at < len(table):
                break
            at -= len(table)
        return table.place(at) + (f" of {table.name}" if self.folder else "")
