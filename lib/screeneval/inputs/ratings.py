"""A reader study's ratings: returned worklists with their key, a long table, or counts by rating."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook
from screeneval.inputs.files import MAX_ROWS, READERS, read_table
from screeneval.inputs.key import Key, read_key
from screeneval.inputs.kinds import Codes
from screeneval.inputs.scale import check_scale, read_rating
from screeneval.inputs.strata import Strata, find_strata, read_labels, read_population, read_status
from screeneval.inputs.table import Table, decoded
from screeneval.inputs.text import fold, suggestion, visible_entries

MAX_READERS = 200
MAX_MODALITIES = 10
_ROLES = ("case", "reader", "modality", "rating", "disease", "stratum", "count")


@dataclass(frozen=True)
class Ratings:
    """Each case's stratum, and by modality and reader the cases rated and their ratings.

    `audit` accounts for every row by reader, and `notes` say what else was left unused.
    """

    stratum: Array = field(repr=False)
    strata: Strata
    readings: dict[str, dict[str, tuple[Array, Array]]] = field(repr=False)
    audit: pd.DataFrame = field(repr=False)
    notes: list[str]

    def rated(self) -> pd.DataFrame:
        """The cases rated in each stratum (columns) by each modality and reader (rows)."""
        rows = {
            (modality, reader): np.bincount(self.stratum[case], minlength=len(self.strata.labels))
            for modality, readers in self.readings.items()
            for reader, (case, _) in readers.items()
        }
        return pd.DataFrame(list(rows.values()), index=list(rows), columns=list(self.strata.names))

    def check_strata(self) -> None:
        rated = self.rated()
        for (modality, reader), sizes in zip(rated.index, rated.to_numpy(), strict=True):
            if sizes.min() < 2:
                raise InputError(
                    f"{reader} has {sizes.min()} usable ratings{modality and f' with {modality}'} in the stratum "
                    f"{self.strata.names[sizes.argmin()]}, and at least 2 are needed. Complete the ratings, "
                    "or merge strata."
                )

    def reference(self, name: str | None) -> str:
        """The modality with which the others are compared: the one named, or else the first."""
        found = [modality for modality in self.readings if name is None or fold(modality) == fold(name)]
        if not found:
            raise InputError(
                f"`reference_modality` is {name!r}, which nobody rated. {suggestion(str(name), self.readings)}"
            )
        return found[0]


class _Names(dict[str, int]):
    """Numbers for the labels of several files, blind to spelling."""

    def __init__(self, known: Sequence[str] = ()) -> None:
        super().__init__()
        self.spelt: list[str] = []
        self.number(np.zeros(0, dtype=int), known)
        self.sole = known[0] if len(known) == 1 else ""  # what a file without the column can only mean
        self._known = len(known)

    @property
    def strangers(self) -> list[str]:
        """The names met since, if any were known at the start."""
        return self.spelt[self._known :] if self._known else []

    def number(self, codes: Array, labels: Sequence[str]) -> Array:
        for label in labels:
            if self.setdefault(fold(label), len(self)) == len(self.spelt):
                self.spelt.append(label)
        return np.asarray(np.array([self[fold(label)] for label in labels], dtype=int)[codes])


def _filled(table: Table, column: str, limit: int, otherwise: str) -> tuple[Array, list[str]]:
    """The labels of a column that is either blank throughout or filled in every row."""
    codes, labels = read_labels(table, column, limit)
    if labels == [""]:
        return codes, [otherwise]
    if "" in labels:
        raise table.error(
            column, "this cell is blank, where other rows have a name.", np.argmax(codes == labels.index(""))
        )
    return codes, labels


def _paths(data: Path) -> tuple[list[Path], list[str]]:
    """The tables to read, and a note on any other file in the folder."""
    if not data.is_dir():
        return [data], []
    found = visible_entries(data)
    if (data / "key.csv").exists() and (data / "worklists").is_dir():
        raise InputError(f"`data` must hold only the worklists: give {data / 'worklists'}, and key.csv as `key`.")
    tables = [path for path in found if path.suffix.lower() in READERS]
    if not 0 < len(tables) <= MAX_READERS * MAX_MODALITIES:
        raise InputError(
            f"The folder {data} holds {len(tables):,} tables. Put the returned worklists in it, and nothing else."
        )
    others = [path.name for path in found if path not in tables]
    return tables, [f"These are not tables, and were not read: {', '.join(others)}."] if others else []


def _number_cases(rows: pd.DataFrame, key: Key | None) -> Array:
    """Each row's case as a position in the key (-1 if unknown), or else in the order of the IDs."""
    if "case" not in rows:
        if rows["reader"].any() or rows["modality"].any():
            raise InputError(
                "Several readers or modalities need a `case` column, to tell which ratings are of the same case."
            )
        return np.arange(len(rows))
    codes, cells = pd.factorize(rows["case"])
    folded = pd.Index([fold(cell) for cell in cells], dtype=object)
    known = pd.Index(key.cases, dtype=object) if key else folded[folded != ""].unique().sort_values()
    cases = known.get_indexer(folded)[codes]
    if key and (cases < 0).mean() > 0.5:
        raise InputError(
            f"{(cases < 0).sum():,} of {len(rows):,} rows name a case that is not in the key. Is it this study's key?"
        )
    return np.asarray(cases)


def _case_strata(rows: pd.DataFrame, labels: Sequence[str], source: str) -> tuple[Array, Strata]:
    """Each case's stratum, on which all its rows must agree."""
    rows = rows[rows["case"] >= 0]
    stratum, strata = find_strata(rows["stratum"].to_numpy(), labels, rows["disease"].to_numpy(), source)
    of_case = np.zeros(rows["case"].max() + 1, dtype=int)
    of_case[rows["case"]] = stratum
    if (differs := np.flatnonzero(of_case[rows["case"]] != stratum)).size:
        raise InputError(
            f"{source}, row {rows['row'].iloc[differs[0]]}: another row gives this case a different disease status or "
            "stratum. Each case needs an ID of its own, across both classes."
        )
    return of_case, strata


def _audit(rows: pd.DataFrame, readers: Sequence[str], key: Key | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The usable ratings, and an account by reader. A case rated twice counts once, or not at all if differently."""
    known, reading = rows[rows["case"] >= 0], ["reader", "modality", "case"]
    rated = known.dropna(subset="rating")
    once = rated.drop_duplicates([*reading, "rating"])
    usable = once.drop_duplicates(reading, keep=False)
    listed = known.groupby("reader").agg({"case": "nunique", "modality": "nunique"}).prod(axis=1)
    due = listed.reindex(range(len(readers)), fill_value=0).to_numpy(copy=True)
    for at, cases in enumerate(key.assigned.values() if key else ()):
        due[at] = max(due[at], len(cases) * len(key.modalities if key else ()))

    def tally(part: pd.DataFrame) -> Array:
        return np.bincount(part["reader"], minlength=len(readers))

    audit = {
        "Reader": readers,
        "Ratings used": tally(usable),
        "Missing": due - tally(once.drop_duplicates(reading)),
        "Duplicate, same": tally(rated) - tally(once),
        "Duplicate, conflicting": tally(once) - tally(usable),
        "Unknown case": tally(rows) - tally(known),
    }
    return usable, pd.DataFrame(audit)


@dataclass
class _Files:
    """Reads file after file into rows of numbers, so that a name has one number in all of them."""

    column: dict[str, str]
    required: list[str]
    scale: Sequence[str] | None
    book: Codebook
    readers: _Names
    modalities: _Names
    strata: _Names = field(default_factory=_Names)
    has_strata: bool = False

    def read(self, path: Path, sole_reader: str) -> pd.DataFrame:
        column = self.column
        table = read_table(path, [column[role] for role in self.required if role != "disease"], list(column.values()))
        if "disease" in self.required and column["disease"] not in table:
            raise InputError(
                f"{table.name} has no column `{column['disease']}`. Name it as `disease`, or give the worklists' `key`."
            )
        count = table.counts(column["count"])
        if count.sum() > MAX_ROWS:
            raise table.error(
                column["count"], f"the counts add up to {count.sum():,} ratings, and the limit is {MAX_ROWS:,}."
            )
        rows = {
            "row": table.rows,
            "reader": self.readers.number(*_filled(table, column["reader"], MAX_READERS, sole_reader)),
            "modality": self.modalities.number(
                *_filled(table, column["modality"], MAX_MODALITIES, self.modalities.sole)
            ),
            "rating": read_rating(table, column["rating"], self.scale, self.book),
        }
        if self.modalities.strangers:
            raise table.error(column["modality"], f"{self.modalities.strangers[0]!r} is not a modality in the key.")
        if column["case"] in table:
            if (count != 1).any():
                raise table.error(column["count"], "a row with a case ID is one rating, so it cannot have a count.")
            rows["case"] = decoded(table.ids(column["case"]))
        elif column["count"] not in table and set(table.header) - {"", *table.cells}:
            raise InputError(
                f"{table.name} has no `case` or `count` column. Name the one that holds case IDs or counts."
            )
        if "disease" in self.required:
            rows["disease"] = read_status(table, column["disease"], self.book)
            rows["stratum"] = self.strata.number(
                *read_labels(table, column["stratum"] if "stratum" in self.required else "")
            )
            self.has_strata |= column["stratum"] in table
        return pd.DataFrame({name: values.repeat(count) for name, values in rows.items()})


def read_ratings(
    data: Path,
    columns: Mapping[str, str | None] | None = None,
    *,
    key: Path | None = None,
    population: Path | None = None,
    scale: Sequence[str] | None = None,
    codes: Codes | None = None,
) -> Ratings:
    """Read a file or a folder of files. `columns` gives the names of those columns that do not go by their role."""
    renamed = {role: name for role, name in (columns or {}).items() if name}
    column, issued = {role: role for role in _ROLES} | renamed, read_key(key) if key else None
    needed = {"rating": True, "case": key or data.is_dir(), "disease": not key, "stratum": population}
    book = Codebook(codes, [column["disease"], column["rating"]])
    readers, modalities = (_Names(list(issued.assigned)), _Names(issued.modalities)) if issued else (_Names(), _Names())
    files = _Files(
        column, [role for role in _ROLES if needed.get(role) or role in renamed], scale, book, readers, modalities
    )
    paths, notes = _paths(data)
    rows = pd.concat(
        [files.read(path, readers.sole or (path.stem if data.is_dir() else "Reader")) for path in paths],
        ignore_index=True,
    )
    if len(readers) > MAX_READERS:
        raise InputError(f"There are {len(readers)} readers, and the limit is {MAX_READERS}.")
    if readers.strangers:
        notes.append(f"The key has no reader called {', '.join(readers.strangers)}. Their ratings were used.")
    if files.has_strata and not population:
        notes.append("The ratings have strata, but no `population` file gives their sizes, so they were not used.")

    rows["case"] = _number_cases(rows, issued)
    stratum, strata = (issued.stratum, issued.strata) if issued else _case_strata(rows, files.strata.spelt, data.name)
    strata = read_population(population, strata, book, column["disease"]) if population else strata
    usable, audit = _audit(rows, readers.spelt, issued)
    if (conflicts := audit["Duplicate, conflicting"].sum()) > min(max(len(usable) / 10, 10), len(usable)):
        raise InputError(
            f"In {data.name}, {conflicts:,} ratings conflict with another of the same case by the same reader. "
            "If a column tells readers or modalities apart, name it as `reader` or `modality`."
        )
    if usable.empty:
        raise InputError(f"{data.name} holds no rating yet: no row has both a rating and a case.")
    if not scale:
        is_cancer = strata.diseased[stratum[usable["case"]]]
        check_scale(usable["rating"].to_numpy(), is_cancer, np.ones(len(usable), dtype=int), data.name)
    readings: dict[str, dict[str, tuple[Array, Array]]] = {}
    for _, own in usable.groupby(["modality", "reader"]):
        panel = readings.setdefault(modalities.spelt[own["modality"].iloc[0]], {})
        panel[readers.spelt[own["reader"].iloc[0]]] = own["case"].to_numpy(), own["rating"].to_numpy()
    ratings = Ratings(stratum, strata, readings, audit, notes)
    ratings.check_strata()
    return ratings
