"""What the values in a test's or a disease's column mean."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.header import column_key
from screeneval.inputs.identity import quotable
from screeneval.inputs.kinds import Codes
from screeneval.inputs.table import Labels, Table
from screeneval.inputs.text import fold, suggestion

# In this order, the largest of several columns' meanings is that of "positive if any is".
MEANINGS = ("negative", "missing", "indeterminate", "positive")
NEGATIVE, MISSING, INDETERMINATE, POSITIVE = range(len(MEANINGS))
RESULT = pd.CategoricalDtype(pd.Index(MEANINGS), ordered=True)
_USUAL = {
    **dict.fromkeys(("1", "yes", "pos", "positive", "true", "+"), "positive"),
    **dict.fromkeys(("0", "no", "neg", "negative", "false", "-"), "negative"),
}


def as_results(codes: Array) -> Labels:
    return pd.Categorical.from_codes(codes, dtype=RESULT)


def as_status(is_cancer: Array, known: Array | bool = True) -> Labels:
    return as_results(np.where(known, POSITIVE * is_cancer, MISSING))


@dataclass
class Codebook:
    """The user's `codes` for the `columns` that may have them, and a log of how values were read."""

    declared: Codes | None
    columns: Sequence[str]
    log: list[tuple[str, str, str, int]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for column in self.declared or {}:
            if column_key(column) not in map(column_key, self.columns):
                raise InputError(
                    f"`codes` names `{column}`, which is not a coded column that is in use. "
                    f"{suggestion(column, self.columns)}"
                )

    def __contains__(self, column: str) -> bool:
        return column_key(column) in map(column_key, self.declared or ())

    def _of(self, column: str) -> dict[str, str]:
        meanings: dict[str, str] = {}
        for name, lists in (self.declared or {}).items():
            for meaning, values in lists.items() if column_key(name) == column_key(column) else ():
                for value in values:
                    if meanings.setdefault(fold(value), meaning) != meaning:
                        raise InputError(f"`codes` gives {value!r} in `{column}` two meanings.")
        return meanings

    def missing(self, column: str) -> list[str]:
        """The values that stand for no value, in a column that is not positive or negative."""
        declared = self._of(column)
        if set(declared.values()) - {"missing"}:
            raise InputError(f"`codes` for `{column}` may only list `missing` values.")
        return list(declared)

    def keeps_all(self, column: str) -> bool:
        """Whether the column has an empty list, by which the user says that its other values are what they seem."""
        own = (lists for name, lists in (self.declared or {}).items() if column_key(name) == column_key(column))
        return any(not values for lists in own for values in lists.values())

    def overriding(self, column: str) -> dict[str, str]:
        """The declared values that settle a comparison in a rule. A number does so only if it is no result."""
        return {
            value: meaning
            for value, meaning in self._of(column).items()
            if meaning in ("missing", "indeterminate") or not re.fullmatch(r"[-+.,\d]*\d", value)
        }

    def read(self, table: Table, column: str, counts: Array | None = None) -> Labels:
        """Each row's meaning. A value that is neither declared nor beyond doubt stops the run."""
        codes, cells = table.distinct(column)
        if len(cells) > 1000:
            raise table.error(column, f"{len(cells):,} different values cannot be codes for positive and negative.")
        declared, texts = self._of(column), [table.shown(column, cell) for cell in cells]
        table.check_cells(column, codes, cells, declared)
        usual = _usual(declared, map(fold, texts))
        if table[column].dtype == RESULT:  # a result's own `data`
            usual = dict(zip(MEANINGS, MEANINGS, strict=True))
        # What the file calls missing may be a failed test or a lost work-up, so only the user can say.
        doubtful = table.declared_missing.get(column_key(column), ())
        found: dict[str, tuple[str, str | None, int]] = {}
        meanings = []
        for cell, text, people in zip(cells, texts, np.bincount(codes, counts).astype(int).tolist(), strict=True):
            value = fold(text)
            meanings.append(declared.get(value) or declared.get(fold(cell)) or usual.get(value))
            if cell in doubtful and not {value, fold(cell)} & declared.keys():
                meanings[-1] = None
            spelling, _, before = found.get(value, (text, None, 0))
            found[value] = min(spelling, text), meanings[-1], before + people
        entries = [found[value] for value in sorted(found)]
        if None in meanings:
            raise table.error(column, _undeclared(column, entries), np.argmax(codes == meanings.index(None)))
        self.log += [(column, fold(text) or "(blank)", str(meaning), people) for text, meaning, people in entries]
        return as_results(np.array([MEANINGS.index(str(each)) for each in meanings], dtype=np.int8)[codes])

    def recoding(self) -> pd.DataFrame:
        return pd.DataFrame(self.log, columns=["Column", "Value", "Read as", "Count"])


def _usual(declared: Mapping[str, str], values: Iterable[str]) -> dict[str, str]:
    """The usual codes that still hold. None does where the declared ones are a scale, or contradict them."""
    decided = {value: meaning for value, meaning in declared.items() if meaning in ("positive", "negative")}
    if any(
        _USUAL.get(value) != meaning and (value in _USUAL or re.match(r"-?\d", value))
        for value, meaning in decided.items()
    ):
        return {"": "missing"}
    usual = _USUAL | {"": "missing"}
    if set(values) & (set(_USUAL) - {"+", "-"}):
        del usual["-"]  # beside 1/0 or yes/no, a dash may well mean "not done"
    return usual


def _undeclared(column: str, entries: Sequence[tuple[str, str | None, int]]) -> str:
    unknown = sorted((entry for entry in entries if entry[1] is None), key=lambda entry: -entry[2])
    if not quotable(column, {text: people for text, _, people in unknown}, sum(people for *_, people in entries)):
        return (
            f"{len(unknown):,} of its values have no agreed meaning. They are not shown, as they may identify someone. "
            "If this is the right column, say in `codes` which values are positive, negative, indeterminate or missing."
        )
    listed = ", ".join(f"{text!r} ({people:,})" for text, _, people in unknown[:12])
    values = ", ".join(json.dumps(text, ensure_ascii=False) for text, _, _ in entries[:20] if text)
    return (
        "these values (with their counts) have no agreed meaning: "
        f"{listed}{', and more' if len(unknown) > 12 else ''}.\n"
        f"Add the lines below to the study file, share out {values} among them, and run again.\n"
        f"codes:\n  {json.dumps(column, ensure_ascii=False)}:\n"
        + "\n".join(f"    {meaning}: []" for meaning in ("positive", "negative", "indeterminate", "missing"))
    )
