"""A paired screening trial, from typed counts or from an export."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import MISSING, NEGATIVE, POSITIVE, Codebook
from screeneval.inputs.conditions import read_condition, read_scores
from screeneval.inputs.counts import read_counts
from screeneval.inputs.files import read_table
from screeneval.inputs.groups import check_roles, read_labels, read_people
from screeneval.inputs.header import NoColumnError, column_key
from screeneval.inputs.kinds import Codes, Names, Rules, Source
from screeneval.inputs.rules import ORDERINGS, Condition, Rule, conditions, evaluate, implies, parse
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.unused import check_ignored, check_unused, present

MAX_SUBGROUPS = 50
LIMITS = {"new": (10, "strategies"), "disease": (5, "endpoints"), "subgroup": (5, "columns")}
_ADVICE = {
    "count": "name it as `count`",
    "weight": "this report cannot use it: give a row for everyone screened, with a blank status where there is none",
    "person": "delete any rows that are mere copies, and for rounds, breasts or lesions name it as `cluster`",
}


@dataclass(frozen=True)
class Export:
    """Rules, and the `results` of their conditions in rows that each stand for `count` people.

    A strategy or an endpoint that was given without a name has the name "". `scores` are the columns that have
    thresholds, by their keys. A file also gives its `table`, the `recoding` of its values, and `notes` on it.
    """

    new: dict[str, Rule]
    old: Rule
    disease: dict[str, Rule]
    results: dict[Condition, Array] = field(repr=False)
    count: Array = field(repr=False)
    recalled: Rule | None = None
    scores: dict[str, Array] = field(default_factory=dict, repr=False)
    subgroups: dict[str, Labels] = field(default_factory=dict, repr=False)
    cluster: Array | None = field(default=None, repr=False)
    table: Table | None = None
    recoding: pd.DataFrame | None = field(default=None, repr=False)
    notes: Sequence[str] = ()

    @property
    def tests(self) -> list[Rule]:
        return [*self.new.values(), self.old]

    def result(self, rule: Rule) -> Array:
        return evaluate(rule, self.results)


def typed_trial(diseased: Sequence[int], nondiseased: Sequence[int] | None, complete: bool) -> Export:
    """A trial from counts of both positive, new only, old only and, where the negatives have a status, neither.

    >>> typed_trial([10, 21, 24], None, complete=False).count.tolist()
    [10, 21, 24]
    """
    patterns = [(new, old) for new in (POSITIVE, NEGATIVE) for old in (POSITIVE, NEGATIVE)]
    rows = []
    for name, status, counts in (("diseased", POSITIVE, diseased), ("nondiseased", NEGATIVE, nondiseased)):
        if counts is not None and len(counts) != 3 + complete:
            raise InputError(
                f"`{name}` has {len(counts)} counts. Give three: both positive, new only, old only. "
                "Give a fourth, neither, if and only if `verification` is other than `positives_only`."
            )
        rows += [(*pattern, status, count) for pattern, count in zip(patterns, counts or (), strict=False)]
    new, old, disease = (Condition(name, column=name) for name in ("new", "old", "disease"))
    *results, count = np.array(rows).T
    return Export({"": new}, old, {"": disease}, dict(zip((new, old, disease), results, strict=True)), count)


def _check_limit(role: str, items: Collection[str]) -> None:
    limit, noun = LIMITS.get(role, (1, "rule"))
    if not 0 < len(items) <= limit:
        raise InputError(f"`{role}` takes from 1 to {limit} {noun}, and has {len(items):,}.")


def _label(role: str, name: str) -> str:
    return f"The rule for {name!r} in `{role}`" if name else f"`{role}`"


def _columns(names: Names, keys: Collection[str]) -> list[str]:
    """Those that a rule needs. If it is no rule, it may be the odd name of a column in another row."""
    with suppress(InputError):
        return [each.column for each in conditions(parse(names, keys))]
    return [names] if isinstance(names, str) else names


def _read_rules(
    data: Source, texts: Mapping[str, Mapping[str, Names]], others: Sequence[Names], sheet: Names | None
) -> tuple[Table, dict[str, dict[str, Rule]]]:
    """The table that has every column in the rules, and the rules by role and name."""
    every = [(role, name, text) for role, own in texts.items() for name, text in own.items()]
    try:
        table = read_table(data, [*(partial(_columns, text) for *_, text in every), *others], sheet, alone=True)
    except NoColumnError as error:
        for role, name, text in every:  # what was taken for a column may be a rule with a mistake
            if error.column in ([text] if isinstance(text, str) else text):
                parse(error.column, (), _label(role, name))
            elif isinstance(text, str) and re.search(rf"==.* or {re.escape(error.column)}\b", text):
                raise InputError(f"{error} If `{error.column}` is another value, use `in [...]`.") from None
        raise
    rules: dict[str, dict[str, Rule]] = {role: {} for role in texts}
    for role, name, text in every:
        rules[role][name] = parse(text, table.header, _label(role, name))
    return table, rules


def _check_same_rows(export: Export, table: Table) -> None:
    """Stop if the statuses are on rows of their own, as in a REDCap export with a repeating instrument."""
    endpoint = next(iter(export.disease.values()))
    status = export.result(endpoint)
    flagged = reduce(np.logical_or, (export.result(rule) == POSITIVE for rule in export.tests))
    if 2 * (flagged & (status != MISSING)).sum() > flagged.sum():
        return
    diseased = np.flatnonzero(status == POSITIVE)
    cells = pd.concat([table[each.column].iloc[diseased] for each in conditions(*export.tests)], axis=1)
    untested = diseased[(cells.isna() | cells.isin([""])).all(axis=1).to_numpy()]
    if 2 * len(untested) > len(diseased):
        raise table.error(
            conditions(endpoint)[0].column,
            "the status is on rows without a test result, so probably on other rows of the same person. "
            "Join each person's rows, so that the results and the status are on one.",
            untested[0],
        )


def _check_blanks(export: Export, table: Table) -> None:
    for condition in conditions(*export.tests):
        result = export.results[condition]
        if not condition.relation and (result == MISSING).any() and not (result == NEGATIVE).any():
            raise table.error(
                condition.column,
                "it has missing values but no negatives. If a blank is a negative result, and not a test that was "
                'not done, list "" under `negative` in `codes`.',
            )


def read_trial(
    data: Source,
    new: Rules = "new",
    old: Names = "old",
    disease: Rules = "disease",
    *,
    recalled: str | None = None,
    id: str | None = None,
    count: str | None = None,
    subgroup: Names | None = None,
    cluster: str | None = None,
    codes: Codes | None = None,
    sheet: Names | None = None,
    ignore: Names | None = None,
) -> Export:
    """A trial from a table with a row per person, or per pattern with a count."""
    given = {"new": new, "old": old, "disease": disease} | ({"recalled": recalled} if recalled else {})
    texts = {role: own if isinstance(own, dict) else {"": own} for role, own in given.items()}
    for role, own in texts.items():
        _check_limit(role, own)
    table, rules = _read_rules(data, texts, [subgroup or [], list(filter(None, (id, count, cluster)))], sheet)
    for name, rule in rules["new"].items():
        if implies(rule, rules["old"][""]) and implies(rules["old"][""], rule):
            raise InputError(f"{_label('new', name)} and `old` must not name the same columns, or be the same rule.")
    factors = list({column_key(name): name for name in table.resolve(subgroup or [])}.values())
    _check_limit("subgroup", factors or [""])
    check_ignored(ignore, [table])
    id = id or present(table, "id", ignore)
    columns = {role: [each.column for each in conditions(*own.values())] for role, own in rules.items()}
    check_roles({"id": id, "cluster": cluster, **columns, "count": count, "subgroup": factors})
    used = list(dict.fromkeys([*(name for names in columns.values() for name in names), *factors]))
    count, people = read_counts(table, count, [*used, cluster], ignore)
    book, every = Codebook(codes, used), conditions(*(rule for own in rules.values() for rule in own.values()))
    scored = {each.key: each.column for each in every if each.relation in ORDERINGS}
    scores = {key: read_scores(table, column, book) for key, column in scored.items()}
    # A secondary endpoint may well have no case.
    vital = conditions(*rules["new"].values(), rules["old"][""], next(iter(rules["disease"].values())))
    results = {each: read_condition(table, each, book, people, scores.get(each.key), each in vital) for each in every}
    read = Export(rules["new"], rules["old"][""], rules["disease"], results, people, rules.get("recalled", {}).get(""))
    _check_same_rows(read, table)
    _check_blanks(read, table)
    unit = read_people(table, cluster)[0] if cluster else None
    subgroups = {name: read_labels(table, name, MAX_SUBGROUPS, book, people, unit) for name in factors}
    if id and not cluster:
        table.check_unique(id, *table.ids(id), f"If it is one person's, {_ADVICE['person']}.")
    advice = {kind: text for kind, text in _ADVICE.items() if kind != "count" or not count}
    check_unused(table, [*used, id, count, cluster], ignore, advice, unit)
    return replace(
        read, scores=scores, subgroups=subgroups, cluster=unit, table=table, recoding=book.recoding(), notes=book.notes
    )
