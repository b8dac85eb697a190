"""A reader study's ratings: returned worklists with their key, a long table, or counts by rating."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import Codebook, as_status
from screeneval.inputs.files import SUFFIXES, read_table
from screeneval.inputs.groups import check_roles, read_labels, read_people
from screeneval.inputs.header import column_key
from screeneval.inputs.key import MAX_MODALITIES, MAX_READERS, Key, read_key
from screeneval.inputs.kinds import Codes, Names, Source
from screeneval.inputs.scale import Scale
from screeneval.inputs.strata import MAX_STRATA, find_strata, read_status, with_population
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.text import fold, visible_entries
from screeneval.inputs.unused import check_ignored, check_unused, read_counts

USES = pd.Index(["used", "blank", "duplicate, same", "duplicate, conflicting", "unknown case"])
_USUAL = ("case", "reader", "modality", "rating", "disease", "stratum")
_ADVICE = {"count": "name it as `count`", "weight": "name it as `weight`", "person": "name it as `cluster`"}


@dataclass(frozen=True)
class Ratings:
    """`rows` of `reader`, `modality`, `case`, `disease`, `stratum`, `rating`, `count` and `use`, one of `USES`.

    `cases` gives each case's `stratum`, `count`, and any `weight` and `cluster`. `notes` say what else was left unused.
    """

    rows: pd.DataFrame = field(repr=False)
    cases: pd.DataFrame = field(repr=False)
    strata: pd.DataFrame
    key: Key | None
    tables: Sequence[Table]
    notes: list[str]


def _paths(data: Source) -> tuple[list[Source], list[str]]:
    """The tables to read, and a note on any other file in the folder."""
    if not (isinstance(data, Path) and data.is_dir()):
        return [data], []
    found = visible_entries(data)
    if (data / "key.csv").exists() and (data / "worklists").is_dir():
        raise InputError(f"`data` must hold only the worklists: give {data / 'worklists'}, and key.csv as `key`.")
    tables = [path for path in found if path.suffix.lower() in SUFFIXES]
    if not 0 < len(tables) <= MAX_READERS * MAX_MODALITIES:
        raise InputError(
            f"The folder {data} holds {len(tables):,} tables. Put the returned worklists in it, and nothing else."
        )
    others = [path.name for path in found if path not in tables]
    return [*tables], [f"These are not tables, and were not read: {', '.join(others)}."] if others else []


def _filled(table: Table, column: str, limit: int, otherwise: str, counts: Array) -> Labels:
    """The labels of a column that is either blank throughout or filled in every row."""
    labels = read_labels(table, column, limit, counts=counts)
    if labels.categories.tolist() == [""]:
        return labels.rename_categories({"": otherwise})
    if "" in labels.categories:
        raise table.error(column, "this cell is blank, where other rows have a name.", np.argmax(labels == ""))
    return labels


def _joined(parts: Sequence[Labels], known: Sequence[str] = ()) -> Labels:
    """The labels of several files as one, blind to spelling. Those `known` come first, and the rest as they are met."""
    labels = union_categoricals(list(parts)) if len(parts) > 1 else parts[0]
    places: dict[str, tuple[int, str]] = {}
    codes = [places.setdefault(fold(name), (len(places), name))[0] for name in (*known, *labels.categories.tolist())]
    names = pd.Index([name for _, name in places.values()], dtype="str")
    return pd.Categorical.from_codes(np.array(codes[len(known) :])[labels.codes], names)


def _columns(
    table: Table, column: Mapping[str, str], needed: Sequence[str], scale: Scale, book: Codebook, ignore: Names | None
) -> dict[str, Any]:
    """What one file says of each of its rows, but for readers and modalities."""
    if "disease" in needed and column["disease"] not in table:
        raise InputError(
            f"{table.name} has no column `{column['disease']}`. Name it as `disease`, or give the worklists' `key`."
        )
    counted, count = read_counts(
        table, column.get("count"), [column[role] for role in column if role != "count"], ignore
    )
    read: dict[str, Any] = {"row": table.frame.index.to_numpy(), "count": count}
    read["rating"] = scale.read(table, column["rating"], book)
    if column["case"] in table:
        if (count != 1).any():
            raise table.error(str(counted), "a row with a case ID is one rating, so it cannot have a count.")
        read["case"] = pd.Categorical.from_codes(*read_people(table, column["case"], book))
    if "cluster" in needed:
        read["cluster"] = pd.Categorical.from_codes(*read_people(table, column["cluster"]))
    if "weight" in needed:
        read["weight"] = table.numbers(column["weight"])
        if (bad := np.flatnonzero(~(read["weight"] > 0))).size:
            raise table.error(column["weight"], "every row needs a weight above 0.", bad[0])
    if "disease" in needed:
        read["disease"] = read_status(table, column["disease"], book)
        read["stratum"] = read_labels(
            table, column["stratum"] if "stratum" in needed else None, MAX_STRATA, counts=count
        )
    by_case, weighted = "case" in read, {"weight", "stratum"} & set(needed) or "disease" not in needed
    advice = {
        kind: text for kind, text in _ADVICE.items() if not {"count": counted or by_case, "weight": weighted}.get(kind)
    }
    unit = read.get("cluster", read.get("case"))
    check_unused(table, [*column.values(), counted], ignore, advice, None if unit is None else unit.codes)
    known = {*map(column_key, [*column.values(), *table.resolve(ignore or [])]), ""}
    if not (by_case or counted or "cluster" in read) and set(table.header) - known:
        raise InputError(
            f"{table.name} has no `case` or `count` column. Name the one that holds case IDs or counts. "
            "If each row is a case of its own, list the other columns in `ignore`."
        )
    return read


def _cases(parts: Sequence[Mapping[str, Any]], key: Key | None) -> Labels:
    """Each row's case, among the key's or else all that have an ID, in order. An unknown case is NaN."""
    if "case" not in parts[0]:
        return pd.Categorical.from_codes(np.arange(len(parts[0]["row"])), pd.RangeIndex(len(parts[0]["row"])))
    named = _joined([part["case"] for part in parts], key.cases.index.tolist() if key else ())
    if not key:
        return named.set_categories(pd.Index(sorted(filter(None, named.categories.tolist()), key=fold), dtype="str"))
    cases = named.set_categories(key.cases.index)
    if 2 * (unknown := cases.isna().sum()) > len(cases):
        raise InputError(
            f"{unknown:,} of {len(cases):,} rows name a case that is not in the key. Is it this study's key?"
        )
    return cases


def _of_case(case: Labels, values: Array, what: str, rows: Array, source: str) -> Array:
    """Each case's value, on which all its rows must agree."""
    known, own = case.codes >= 0, np.zeros(len(case.categories), dtype=values.dtype)
    own[case.codes[known]] = values[known]
    if (differs := np.flatnonzero(known & (own[case.codes] != values))).size:
        raise InputError(
            f"{source}, row {rows[differs[0]]}: another row gives this case a different {what}. Each case needs an ID "
            "of its own, across both classes. If these are one person's images or lesions, name the column that tells "
            "them apart as `case`, and the person's as `cluster`."
        )
    return own


def _uses(reading: Array, case: Array, rating: Array) -> Labels:
    """What becomes of each row. A case rated twice counts once, or not at all if differently."""
    use = np.select([case < 0, np.isnan(rating)], [4, 1])
    rated = np.flatnonzero(use == 0)
    slot = pd.Index(reading[rated] * (int(case.max()) + 1) + case[rated])
    if not slot.is_unique:
        same = pd.DataFrame({"slot": slot, "rating": rating[rated]}).duplicated().to_numpy()
        use[rated[same]] = 2
        use[rated[~same][slot[~same].duplicated(keep=False)]] = 3
    return pd.Categorical.from_codes(use, USES)


def _check_usable(rows: pd.DataFrame, reading: Array, scale: Scale, source: str, numbers: Array) -> None:
    use, rating, count = rows["use"].array.codes, rows["rating"].to_numpy(), rows["count"].to_numpy()
    used, conflicts = np.flatnonzero((use == 0) & (count > 0)), np.count_nonzero(use == 3)
    if conflicts > min(max(len(used) / 10, 10), len(used)):
        raise InputError(
            f"In {source}, {conflicts:,} ratings conflict with another of the same case by the same reader. If a "
            "column tells readers or modalities apart, name it as `reader` or `modality`. If it tells one person's "
            "images or lesions apart, name it as `case`, and the person's as `cluster`."
        )
    if not used.size:
        raise InputError(f"{source} holds no rating yet: no row has both a rating and a case.")
    if 2 * np.count_nonzero(use == 4) > len(use):
        raise InputError(f"In {source}, most rows have no case ID. Give each row one.")
    # An algorithm's 0 to 1 may stand beside readers' 1 to 5 or 0 to 100, so each kind of scale is checked alone.
    readers = len(rows["reader"].cat.categories)
    sizes, over_1, over_10 = (np.bincount(reading[used], rating[used] > cut) for cut in (-np.inf, 1, 10))
    kind = (3 * (np.arange(len(sizes)) // readers) + (10 * over_1 > sizes) + (10 * over_10 > sizes))[reading[used]]
    is_cancer = np.asarray(rows["disease"].array == "positive")
    for each in np.unique(kind):
        own = used[kind == each]
        scale.check(rating[own], is_cancer[own], count[own], source, numbers[own])


def read_ratings(
    data: Source,
    columns: Mapping[str, str | None] | None = None,
    scale: Scale | None = None,
    *,
    key: Source | None = None,
    population: Source | None = None,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
) -> Ratings:
    """Read a table or a folder of tables. `columns` gives the names of those columns that do not go by their role."""
    renamed = {role: name for role, name in (columns or {}).items() if name}
    column = {role: role for role in _USUAL if role not in map(column_key, renamed.values())} | renamed
    column = dict.fromkeys(_USUAL, "") | column
    check_roles(column)
    issued, scale, (sources, notes) = None if key is None else read_key(key), scale or Scale(), _paths(data)
    in_folder, source = sources[0] is not data, data.name if isinstance(data, Path) else "The DataFrame"
    wanted = {"rating": True, "case": issued or in_folder, "disease": not issued, "stratum": population is not None}
    needed = [role for role in column if wanted.get(role) or role in renamed]
    required = [column[role] or role for role in needed if role != "disease"]
    book = Codebook(codes, [column["disease"], column["rating"], column["case"]])
    readers, modalities = (list(issued.assigned), issued.modalities) if issued else ([], [])

    tables, parts = [read_table(each, [required], sheet, alone=True) for each in sources], []
    check_ignored(ignore, tables)
    for table in tables:
        parts.append(part := _columns(table, column, needed, scale, book, ignore))
        sole = readers[0] if len(readers) == 1 else Path(table.name).stem if in_folder else "Reader"
        part["reader"] = _filled(table, column["reader"], MAX_READERS, sole, part["count"])
        sole = modalities[0] if len(modalities) == 1 else ""
        part["modality"] = _filled(table, column["modality"], MAX_MODALITIES, sole, part["count"])
        if modalities and (strange := _joined([part["modality"]], modalities).categories[len(modalities) :]).size:
            raise table.error(column["modality"], f"{strange[0]!r} is not a modality in the key.")

    def joined(name: str, known: Sequence[str] = ()) -> Labels:
        return _joined([part[name] for part in parts], known)

    def chained(name: str) -> Array:
        return np.concatenate([part[name] for part in parts])

    reader, modality, case = joined("reader", readers), joined("modality", modalities), _cases(parts, issued)
    if len(reader.categories) > MAX_READERS or len(modality.categories) > MAX_MODALITIES:
        raise InputError(
            f"There are more than {MAX_READERS} readers or {MAX_MODALITIES} modalities, which is the limit."
        )
    if "case" not in parts[0] and len(reader.categories) * len(modality.categories) > 1:
        raise InputError(
            "Several readers or modalities need a `case` column, to tell which ratings are of the same case."
        )
    if readers and (strangers := reader.categories[len(readers) :]).size:
        notes.append(f"The key has no reader called {', '.join(strangers)}. Their ratings were used.")
    if not issued and "stratum" not in needed and "weight" not in needed and column["stratum"] in tables[0]:
        notes.append("The ratings have strata, but no `population` file gives their sizes, so they were not used.")

    numbers, count, rating = chained("row"), chained("count"), chained("rating")
    about: dict[str, Any] = {"count": np.ones(len(case.categories), dtype=int) if "case" in parts[0] else count}
    if issued:
        strata, about["stratum"] = issued.strata, issued.cases["stratum"].array
    else:
        label = joined("stratum")
        is_cancer = _of_case(case, chained("disease"), "disease status", numbers, source)
        label = pd.Categorical.from_codes(_of_case(case, label.codes, "stratum", numbers, source), dtype=label.dtype)
        about["stratum"], strata = find_strata(label, is_cancer, source)
    if "weight" in needed:
        about["weight"] = _of_case(case, chained("weight"), "weight", numbers, source)
    if "cluster" in needed:  # a case of the key that nobody rated is left with 0, and becomes a cluster of its own
        cluster = _of_case(case, joined("cluster").codes.astype(int) + 1, "cluster", numbers, source)
        about["cluster"] = pd.factorize(np.where(cluster, cluster, -np.arange(len(cluster))))[0]
    if population is not None:
        strata = with_population(strata, population, book, column["disease"])

    reading = modality.codes.astype(np.int64) * len(reader.categories) + reader.codes
    stratum = about["stratum"].take(case.codes, allow_fill=True)
    disease = as_status(strata["diseased"].to_numpy()[stratum.codes], known=case.codes >= 0)
    rows = {"reader": reader, "modality": modality, "case": case, "disease": disease, "stratum": stratum}
    frame = pd.DataFrame(rows | {"rating": rating, "count": count, "use": _uses(reading, case.codes, rating)})
    _check_usable(frame, reading, scale, source, numbers)
    return Ratings(frame, pd.DataFrame(about, case.categories), strata, issued, tables, notes)
