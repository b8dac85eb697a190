"""A case set as it is issued: who reads what, under which name and in which file. All of it follows from the key."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.header import column_key
from screeneval.inputs.key import (
    COLUMNS,
    FORMAT,
    PRACTICE,
    RESERVE,
    STUDY,
    WITHDRAWN,
    Design,
    Key,
    Step,
    issued_name,
)
from screeneval.inputs.text import unquoted
from screeneval.roc.draw import blind, deal, draw_cases

PRACTICE_FILE = "practice/worklist.xlsx"


@dataclass(frozen=True, eq=False)
class Issue:
    """`cases` as drawn, with `id`, `disease`, `stratum`, `population` and `role`, and their `names` in each session."""

    cases: pd.DataFrame = field(repr=False)
    names: Array = field(repr=False)
    design: Design

    @property
    def readers(self) -> dict[str, int]:
        return self.design.readers

    @cached_property
    def occupants(self) -> list[Array]:
        """After each step, the case in each place of the study, or -1. A reserve takes the place that it fills."""
        entry = {name: at for at, name in enumerate(self.names[:, 0])} | {"": -1}
        found = [np.flatnonzero(self.cases["role"] == STUDY)]
        for step in self.design.steps[1:]:
            found.append(found[-1].copy())
            for old, new in step.withdrawn.items():
                found[-1][found[-1] == entry[old]] = entry[new]
        return found

    @cached_property
    def status(self) -> Array:
        status = self.cases["role"].to_numpy(object, copy=True)
        for occupants, now in ((np.concatenate(self.occupants), WITHDRAWN), (self.occupants[-1], STUDY)):
            status[occupants[occupants >= 0]] = now
        return status

    def _session(self, entries: Array, places: Array, number: int, session: int) -> pd.DataFrame:
        design, blocked = self.design, self.design.format > 1
        how = design.groups, len(design.modalities), design.seed, blocked
        order, modality = deal(self.cases["id"].to_numpy()[entries], places, number, session, *how)
        return pd.DataFrame(
            {
                "session": session + 1,
                "order": np.arange(len(order)) + 1 + (not blocked) * session * len(order),
                "case": self.names[entries[order], session * blocked],
                "modality": np.take(design.modalities, modality),
            }
        )

    def _file(self, reader: str, session: int, added: int) -> str:
        apart = self.design.format > 1 and len(self.design.modalities) > 1
        stem = re.sub(r"\W+", "_", reader)[:40] + f"_session_{session + 1}" * apart + f"_added_{added}" * bool(added)
        return f"worklists/{self.readers[reader] + 1:02}_{stem}.xlsx"

    @cached_property
    def readings(self) -> pd.DataFrame:
        """Every row of every worklist, with its `file`, and the `step` that issued it."""
        sessions, readers, before = [], dict[str, int](), self.occupants[0]
        for at, (step, occupants) in enumerate(zip(self.design.steps, self.occupants, strict=True), 1):
            readers |= step.readers
            for reader, number in readers.items():
                due = np.flatnonzero((occupants >= 0) & ((reader in step.readers) | (occupants != before)))
                places = due[due % self.design.groups == number % self.design.groups]
                for session in range(len(self.design.modalities)) if places.size else ():
                    file = self._file(reader, session, at * (reader not in step.readers))
                    rows = self._session(occupants[places], places, number, session)
                    sessions.append(rows.assign(reader=reader, file=file, step=at))
            before = occupants
        columns = ["reader", "session", "order", "case", "modality", "file", "step"]
        return pd.concat(sessions, ignore_index=True)[columns]

    @cached_property
    def practice(self) -> pd.DataFrame:
        """The one worklist on which every reader practises, in blocks of each modality."""
        entries = np.flatnonzero(self.cases["role"] == PRACTICE)
        rows = self._session(entries, np.arange(len(entries)) * self.design.groups, 0, 0)
        return rows.drop(columns="session")

    def pulled(self, step: int) -> pd.DataFrame:
        """The images that a step needs: each blinded name with its ID, and its session."""
        names = self.readings.loc[self.readings["step"] == step, "case"]
        earlier = self.readings.loc[self.readings["step"] < step, "case"]
        key = self.key[self.key["case"].isin(pd.concat([names, self.practice["case"]] if step == 1 else [names]))]
        key = key[~key["case"].isin(earlier)].sort_values(["session", "case"])
        return key[["case", "id"]].assign(
            session=key["session"].astype(object).mask(key["status"] == PRACTICE, PRACTICE)
        )

    @cached_property
    def files(self) -> pd.DataFrame:
        """Each `file` of the study, with any `reader` that it is for, and its `step`. Of the keys, only the latest."""
        last = len(self.design.steps)
        others = [(issued_name("pull_list", step), "", step) for step in range(1, last + 1) if len(self.pulled(step))]
        others += [(PRACTICE_FILE, "", 1)] * bool(len(self.practice)) + [(issued_name("key", last), "", last)]
        worklists = self.readings[["file", "reader", "step"]].drop_duplicates()
        return pd.concat([worklists, pd.DataFrame(others, columns=worklists.columns)], ignore_index=True)

    @cached_property
    def key(self) -> pd.DataFrame:
        """A row for each name. The study's come first, by name, and then the reserves in their order."""
        cases, groups, occupants = self.cases, self.design.groups, self.occupants[-1]
        panels = [[name for name, number in self.readers.items() if number % groups == at] for at in range(groups)]
        readers = {entry: panels[place % groups] for place, entry in enumerate(occupants)}
        spare = cases["role"] == RESERVE
        about = cases[["id", "disease", "stratum", "population"]].assign(
            readers=pd.Series([readers.get(entry, []) for entry in range(len(cases))]),
            modalities=pd.Series([self.design.modalities] * len(cases)),
            session=1,
            status=self.status,
            reserve=(cases.groupby(["role", "disease", "stratum"]).cumcount() + 1).astype(object).where(spare, ""),
            entry=np.arange(len(cases)) + 1,
        )
        about = about.join(cases.drop(columns=["role", *about], errors="ignore"))
        parts = []
        for session, names in enumerate(self.names.T):
            rows = about.assign(case=names, session=session + 1)[["case", *about]]
            parts.append(rows[cases["role"] == STUDY].sort_values("case"))
            parts.append(rows[spare | ((cases["role"] == PRACTICE) & (session == 0))])
        return pd.concat([*parts[::2], *parts[1::2]], ignore_index=True)

    def same_study(self, other: "Issue") -> bool:
        """Whether the cases and the design are the same, whatever the format and the strata's sizes."""
        columns = ["id", "disease", "stratum", "role"]
        same_cases = np.array_equal(self.cases[columns].to_numpy(str), other.cases[columns].to_numpy(str))
        return same_cases and replace(self.design, format=FORMAT) == replace(other.design, format=FORMAT)


def _first_format(key: Key, ids: Array, seed: int) -> tuple[Array, Design]:
    """The rows of a key of format 1 in the order of their draw, and its design, which it does not spell out."""
    stratum = key.cases["stratum"].cat.codes.to_numpy()
    order = draw_cases(ids, stratum, np.bincount(stratum), seed)
    panels = dict.fromkeys(tuple(name for name, own in key.assigned.items() if at in own) for at in order[:200])
    readers = {name: number for number, name in enumerate(sum(zip_longest(*panels), ())) if name}
    return order, Design(1, seed, len(panels), key.modalities, [Step(readers, {})])


def issued(key: Key, seed: int) -> Issue:
    """The study that a key belongs to. A key of format 1 does not hold its `seed`."""
    table = key.table
    if not ("id" in table and key.assigned and key.modalities):
        raise InputError(f"{table.name} lacks columns that case_set wrote. Restore the key from your backup.")

    def text(column: str) -> Array:
        codes, cells = table.distinct(column)
        return np.array(list(map(unquoted, cells)), dtype=object)[codes]

    if design := key.design:
        first = np.flatnonzero(table.counts("session") == 1)
        rows = first[table.counts("entry")[first].argsort()]
        role = np.where(text("status") == PRACTICE, PRACTICE, np.where(text("reserve") != "", RESERVE, STUDY))
    else:
        (rows, design), role = _first_format(key, text("id"), seed), np.full(len(table), STUDY)
    columns = {"id": text("id"), "disease": table.counts("disease"), "stratum": text("stratum")}
    columns |= {"population": table.counts("population"), "role": role}
    columns |= {name: text(name) for name in table.columns if name and column_key(name) not in COLUMNS.split()}
    cases = pd.DataFrame(columns).iloc[rows].reset_index(drop=True)
    ids, sessions = cases["id"].to_numpy(), len(design.modalities) if design.format > 1 else 1
    names = blind(ids[role[rows] == STUDY], ids[role[rows] != STUDY], design.seed, sessions)
    if (names[:, 0] != text("case")[rows]).any():
        raise InputError(
            f"The names in {table.name} do not follow from its IDs{f' and the seed {seed}' * (not key.design)}. "
            f"{'Give the `seed` that it was drawn with. ' * (not key.design)}If a spreadsheet has changed the IDs, "
            "restore the key from your backup."
        )
    return Issue(cases, names, design)
