"""The tables of a reader study, each read by itself and then chained, column by column."""

from collections.abc import Collection, Iterator, Sequence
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
from screeneval.inputs.header import IMRMC, column_key
from screeneval.inputs.key import Key
from screeneval.inputs.kinds import Names, Source
from screeneval.inputs.layouts import Answers, answers, without_truth_rows
from screeneval.inputs.raters import Raters
from screeneval.inputs.rating_settings import ROLES, RatingSettings
from screeneval.inputs.scale import Scale
from screeneval.inputs.strata import MAX_STRATA, read_status
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.text import fold, tidy, visible_entries
from screeneval.inputs.unused import check_ignored, check_unused

_USUAL = ("case", "reader", "modality", "disease", "stratum")
_MAX_FILES = 5000


def _sources(folder: Source) -> tuple[Sequence[Source], list[str]]:
    """The tables in a folder, or the one table, and a note on any other file."""
    if not (isinstance(folder, Path) and folder.is_dir()):
        return [folder], []
    found = visible_entries(folder)
    if (folder / "key.csv").exists() and (folder / "worklists").is_dir():
        raise InputError(f"`data` must hold only the worklists: give {folder / 'worklists'}, and key.csv as `key`.")
    tables = [path for path in found if path.suffix.lower() in SUFFIXES]
    if not 0 < len(tables) <= _MAX_FILES:
        raise InputError(
            f"The folder {folder} holds {len(tables):,} tables. Put the returned worklists in it, and nothing else."
        )
    others = [path.name for path in found if path not in tables]
    return tables, [f"These are not tables, and were not read: {', '.join(others)}."] if others else []


class RatingTables:
    """A wide table is in `tables` once for each of its columns of answers."""

    def __init__(self, settings: RatingSettings, key: Key | None, subgroup: Names | None) -> None:
        assert settings.data is not None
        self.settings, self.key, data, design = settings, key, settings.data, key and key.design
        issued = design and not settings.given("scale range") and Scale(design.rating_scale, design.range)
        self.scale = issued or Scale(settings.scale, settings.range)
        self.algorithms = {fold(name): tidy(name) for name in settings.standalone or ()}
        self.name = data.name if isinstance(data, Path) else "The DataFrame"
        self.folder = data if isinstance(data, Path) and data.is_dir() else None
        self.named = {role: getattr(settings, role) for role in settings.given(ROLES)}
        wanted = {"case": key or self.folder, "disease": not key, "stratum": settings.population is not None}
        self.needed = [role for role in ROLES.split() if wanted.get(role) or role in self.named]
        sources, self.notes = _sources(data)
        self.sources = [read_table(source, [self._required], settings.sheet, alone=True) for source in sources]
        check_ignored(settings.ignore, self.sources)
        keys = {name for table in self.sources for name in table.header}
        self.column, given = self._columns(keys), self._answers(keys)
        self.subgroups = self.sources[0].resolve(subgroup or [])
        self.answered = [name for each in given for name in (each.rating, each.decision) if name]
        check_roles({**self.column, "rating": self.answered, "subgroup": self.subgroups})
        coded = [self.column["disease"], *self.answered, self.column["case"], *self.subgroups]
        self.book, self.tables = Codebook(settings.codes, coded), list[Table]()
        self._raters = Raters(self.column, key, self.algorithms, bool(self.folder))
        self._parts = [part for table in self.sources for part in self._read(table)]
        if np.isnan(self.values("rating")).all():  # then there may still be decisions
            self._parts = [part | {"rating": part["call"], "plain": part["call"] > -1} for part in self._parts]

    def _columns(self, keys: Collection[str]) -> dict[str, str]:
        """Each role's column. One that is not named goes by its role or, in iMRMC's tables, by its name there."""
        usual = IMRMC if all(column_key(name) in keys for name in IMRMC.values()) else {}
        taken = {column_key(str(name)) for name in (*self.named.values(), self.settings.rating, self.settings.decision)}
        names = {role: role if role in keys else usual.get(role, role) for role in (*_USUAL, "rating")}
        return {role: "" if column_key(name) in taken else name for role, name in names.items()} | self.named

    def _answers(self, keys: Collection[str]) -> list[Answers]:
        """A table may have only decisions. Where a key asked for them, one may lack them, as an algorithm's does."""
        settings, design, usual = self.settings, self.key and self.key.design, self._columns(keys)["rating"]
        decision, long = settings.decision, not isinstance(settings.decision, dict | list)
        asked = design and design.decision and not decision and not isinstance(settings.threshold, str)
        if (asked or (self.folder and isinstance(decision, str) and self.algorithms)) and long:
            decision = name if column_key(name := str(decision or "recall")) in keys else None
        rated = not decision or (long and column_key(usual) in keys)
        return answers(settings.rating or ([usual or "rating"] if rated else None), decision, keys, self.algorithms)

    def _required(self, keys: Collection[str]) -> list[str]:
        column = self._columns(keys)
        answered = [name for each in self._answers(keys) for name in (each.rating, each.decision) if name]
        return [*(column[role] or role for role in self.needed if role != "disease"), *answered]

    def _ratings(self, table: Table, column: str, is_algorithm: Array) -> tuple[Array, Array]:
        """The ratings, and which are an algorithm's that are not on the readers' scale, and so are plain numbers."""
        try:
            return self.scale.read(table, column, self.book), np.zeros(len(table), dtype=bool)
        except InputError:
            if not is_algorithm.any():
                raise
        ratings = np.empty(len(table))
        for rows, scale in ((~is_algorithm, self.scale), (is_algorithm, Scale())):
            ratings[rows] = scale.read(table.only(rows), column, self.book)
        return ratings, is_algorithm

    def _of_rows(self, table: Table, wide: bool) -> dict[str, Any]:
        """What all of a row's answers have in common."""
        column, needed, ignore = self.column, self.needed, self.settings.ignore
        if "disease" in needed and column["disease"] not in table:
            raise InputError(
                f"{table.name} has no column `{column['disease']}`. Name it as `disease`, or give the worklists' `key`."
            )
        used = [*(column[role] for role in column if role != "count"), *self.answered, *self.subgroups]
        counted, count = read_counts(table, column.get("count"), used, ignore)
        read: dict[str, Any] = {"count": count}
        if column["case"] in table:
            if (count != 1).any():
                raise table.error(
                    str(counted),
                    "a row with a case ID is one rating. If this is no count of rows, list it in `ignore`.",
                )
            read["case"] = pd.Categorical.from_codes(*read_people(table, column["case"], self.book))
        else:
            read["row"] = np.arange(len(table))
        if "cluster" in needed:
            read["cluster"] = pd.Categorical.from_codes(*read_people(table, column["cluster"]))
        if "weight" in needed:
            read["weight"] = table.numbers(column["weight"])
            if (bad := np.flatnonzero(~(read["weight"] > 0))).size:
                raise table.error(column["weight"], "every row needs a weight above 0.", bad[0])
        if "disease" in needed:
            read["disease"] = read_status(table, column["disease"], self.book)
            read["stratum"] = read_labels(table, column["stratum"] * ("stratum" in needed), MAX_STRATA, counts=count)
        unit = read.get("cluster", read.get("case"))
        for name in self.subgroups:
            read[f"by {name}"] = read_labels(
                table, name, MAX_STRATA, self.book, count, None if unit is None else unit.codes
            )
        self._check_unused(table, [*used, counted or ""], counted, unit, wide)
        return read

    def _read(self, table: Table) -> Iterator[dict[str, Any]]:
        given = self._answers(table.header)
        table = without_truth_rows(table, self.column, given[0].rating or given[0].decision)
        shared = self._of_rows(table, wide=len(given) > 1)
        for own in given:
            reader, modality, is_algorithm = self._raters.read(table, own, shared["count"])
            call = np.full(len(table), np.nan)
            if own.decision:
                meaning = self.book.read(table, own.decision)
                call[meaning == "positive"], call[meaning == "negative"] = 1, 0
            rating, plain = self._ratings(table, own.rating, is_algorithm) if own.rating else (call, call > -1)
            self.tables.append(table)
            whose = {"reader": reader, "modality": modality, "algorithm": is_algorithm}
            yield shared | whose | {"rating": rating, "plain": plain, "call": call}

    def _check_unused(
        self, table: Table, used: list[str], counted: str | None, unit: Labels | None, wide: bool
    ) -> None:
        advice, ignore = {"person": "name it as `cluster`"}, self.settings.ignore
        if not (counted or self.column["case"] in table):
            advice["count"] = "name it as `count`"
        if not (self.key or {"weight", "stratum"} & set(self.needed)):
            advice["weight"] = "name it as `weight`"
        check_unused(table, used, ignore, advice, None if unit is None else unit.codes)
        known = set(map(column_key, [*used, *table.resolve(ignore or []), ""]))
        if unit is None and not (counted or wide) and set(table.header) - known:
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
        parts = [part[role] for part in self._parts]
        labels = union_categoricals(parts) if len(parts) > 1 else parts[0]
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
