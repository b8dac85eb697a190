"""Ratings that are not one to a row under their usual names: wide tables, and iMRMC's with their truth rows."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.inputs.header import column_key, resolve
from screeneval.inputs.kinds import Columns
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold, tidy


class Answers(NamedTuple):
    """A column of ratings and one of decisions, either of which may be "". In a wide table, they say whose they are."""

    rating: str
    decision: str
    modality: str = ""
    reader: str = ""


def _lists(columns: Columns | None, keys: Collection[str]) -> dict[str, list[str]]:
    given = columns if isinstance(columns, dict) else {"": columns} if columns else {}
    return {tidy(modality): resolve(names, keys) for modality, names in given.items()}


def _stems(columns: Sequence[str]) -> list[str]:
    """Columns' names without the words that they all start or end with.

    >>> _stems(["reader_1_unaided", "reader_2_unaided"]), _stems(["Ann, AI", "Bo, AI"])
    (['Reader 1', 'Reader 2'], ['Ann', 'Bo'])
    """
    words = [re.split(r"[\W_]+", column) for column in columns]
    start, end = (
        sum(
            1
            for _ in takewhile(lambda alike: len(set(alike)) == 1, zip(*(each[::way] for each in words), strict=False))
        )
        for way in (1, -1)
    )
    stems = (" ".join(each[start : len(each) - end]) or column for each, column in zip(words, columns, strict=True))
    return [f"Reader {stem}" if stem.isdecimal() else stem for stem in stems]


def _check_order(lists: Sequence[Sequence[str]]) -> None:
    """Stop where a word that picks out one reader's column picks out another place in another list."""
    places: dict[str, tuple[int, str]] = {}
    for columns in lists:
        words = [set(re.split(r"[\W_]+", fold(column))) for column in columns]
        for at, own in enumerate(words):
            for word in own.difference(*words[:at], *words[at + 1 :]):
                if places.setdefault(word, (at, columns[at]))[0] != at:
                    raise InputError(
                        f"`{places[word][1]}` and `{columns[at]}` look like one reader's columns, but are at different "
                        "places in their lists. List the readers in the same order for each modality."
                    )


def _readers(lists: Mapping[str, list[str]], algorithms: Collection[str]) -> dict[str, list[str]]:
    """Whose each column is. Between modalities, columns are paired by their names if those agree, or else in order."""
    panels = {name: columns for name, columns in lists.items() if fold(name) not in algorithms}
    if len(panels) < 2 or all(len(columns) == 1 for columns in panels.values()):
        return {name: columns if len(columns) > 1 else [""] for name, columns in lists.items()}
    readers = {name: _stems(columns) for name, columns in panels.items()}
    if not set.intersection(*(set(map(fold, own)) for own in readers.values())):
        if len(set(map(len, panels.values()))) > 1:
            raise InputError(
                "Each modality needs a column for every reader, in one order. If one is an algorithm, name it as "
                "`standalone`."
            )
        _check_order(list(panels.values()))
        readers = {name: [" / ".join(own) for own in zip(*panels.values(), strict=True)] for name in panels}
    return {name: readers.get(name, [""] * len(columns)) for name, columns in lists.items()}


def answers(
    rating: Columns | None, decision: Columns | None, keys: Collection[str], algorithms: Mapping[str, str]
) -> list[Answers]:
    """The columns that `rating` and `decision` name, in a table with these `keys`, and any of `algorithms`.

    >>> answers({"old": "a", "new": "b"}, {"new": "c"}, [], {})[1]
    Answers(rating='b', decision='c', modality='new', reader='')
    """
    ratings, decisions = _lists(rating, keys), _lists(decision, keys)
    every = [column_key(name) for lists in (ratings, decisions) for own in lists.values() for name in own]
    if len(set(every)) < len(every):
        raise InputError("`rating` and `decision` name a column twice. For a decision alone, leave `rating` out.")
    readers, deciders, found = _readers(ratings or decisions, algorithms), _readers(decisions, algorithms), []
    if any(len(own) != len(readers.get(name, ())) for name, own in decisions.items()):
        raise InputError("`decision` must be laid out as `rating` is: the same modalities, and a column for each one.")
    for modality, names in readers.items():
        calls = decisions.get(modality, [""] * len(names))
        if sorted(deciders.get(modality, ())) == sorted(names):
            calls = [calls[deciders[modality].index(name)] for name in names]
        own = zip(ratings.get(modality, [""] * len(names)), calls, names, strict=True)
        found += [Answers(rated, called, modality, name) for rated, called, name in own]
    listed = {*every, *map(column_key, readers)}
    return found + [Answers(name, "", name) for name in algorithms.values() if column_key(name) in set(keys) - listed]


def without_truth_rows(table: Table, column: Mapping[str, str], score: str) -> Table:
    """A table in which the reader `truth`, or -1, gives each case's disease status, with that as a column instead."""
    if column["reader"] not in table or column["case"] not in table or column["disease"] in table:
        return table
    codes, readers = table.distinct(column["reader"])
    is_truth = np.array([fold(name) in ("truth", "-1") for name in readers])[codes]
    if not is_truth.any():
        return table
    (case, _), (value, values) = table.ids(column["case"]), table.distinct(score)
    truths = pd.DataFrame({"case": case, "status": pd.Index(values).map(fold)[value]})[is_truth].drop_duplicates()
    if (again := truths.index[truths["case"].duplicated()]).size:
        raise table.error(score, "another truth row gives this case a different status.", again[0])
    status = truths.set_index("case")["status"].reindex(case).to_numpy()
    if (lacking := np.flatnonzero(pd.isna(status))).size:
        raise table.error(column["case"], "this case has no truth row.", lacking[0])
    return replace(table, frame=table.frame.assign(**{column["disease"]: status})).only(~is_truth)
