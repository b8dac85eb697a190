"""What the values in a test's or a disease's column mean."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.kinds import Codes
from screeneval.inputs.table import Table, column_key
from screeneval.inputs.text import fold, suggestion

# In this order, the largest of several columns' meanings is that of "positive if any is".
MEANINGS = ("negative", "missing", "indeterminate", "positive")
NEGATIVE, MISSING, INDETERMINATE, POSITIVE = range(4)
_USUAL = {
    **dict.fromkeys(("1", "yes", "pos", "positive", "true", "+"), POSITIVE),
    **dict.fromkeys(("0", "no", "neg", "negative", "false", "-"), NEGATIVE),
}


@dataclass
class Codebook:
    """The user's `codes` for the `columns` that may have them, and a log of how values were read."""

    declared: Codes | None
    columns: Sequence[str]
    log: list[tuple[str, str, str, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for column in self.declared or {}:
            if column_key(column) not in map(column_key, self.columns):
                raise InputError(
                    f"`codes` names `{column}`, which is not a coded column. {suggestion(column, self.columns)}"
                )

    def _of(self, column: str) -> dict[str, int]:
        meanings: dict[str, int] = {}
        for name, lists in (self.declared or {}).items():
            for meaning, values in lists.items() if column_key(name) == column_key(column) else ():
                for value in values:
                    if meanings.setdefault(fold(value), MEANINGS.index(meaning)) != MEANINGS.index(meaning):
                        raise InputError(f"`codes` gives {value!r} in `{column}` two meanings.")
        return meanings

    def missing(self, column: str) -> list[str]:
        """The values that stand for no value, in a column that is not positive or negative."""
        declared = self._of(column)
        if set(declared.values()) - {MISSING}:
            raise InputError(f"`codes` for `{column}` may only list `missing` values.")
        return list(declared)

    def read(self, table: Table, column: str, counts: Array | None = None) -> Array:
        """Each row's meaning. A value that is neither declared nor beyond doubt stops the run."""
        codes, cells = table.distinct(column)
        if len(cells) > 1000:
            raise table.error(column, f"{len(cells):,} different values cannot be codes for positive and negative.")
        declared, texts = self._of(column), [table.shown(column, cell) for cell in cells]
        known = _usual(declared, map(fold, texts)) | declared
        meanings = [known.get(fold(text), declared.get(fold(cell))) for text, cell in zip(texts, cells, strict=True)]
        people = np.bincount(codes, counts).astype(int).tolist()
        entries = pd.DataFrame({"value": map(fold, texts), "text": texts, "meaning": meanings, "people": people})
        entries = entries.groupby("value").agg({"text": "min", "meaning": "first", "people": "sum"})
        if None in meanings:
            raise table.error(column, _undeclared(column, entries), np.argmax(codes == meanings.index(None)))
        self.log += [
            (column, value or "(blank)", MEANINGS[int(meaning)], n) for value, _, meaning, n in entries.itertuples()
        ]
        return np.asarray(np.array(meanings, dtype=np.int8)[codes])

    def recoding(self) -> pd.DataFrame:
        return pd.DataFrame(self.log, columns=["Column", "Value", "Read as", "Count"])


def _usual(declared: Mapping[str, int], values: Iterable[str]) -> dict[str, int]:
    """The usual codes that still hold. None does where the declared ones are a scale, or contradict them."""
    decided = {value: meaning for value, meaning in declared.items() if meaning in (POSITIVE, NEGATIVE)}
    if any(
        _USUAL.get(value) != meaning and (value in _USUAL or re.match(r"-?\d", value))
        for value, meaning in decided.items()
    ):
        return {"": MISSING}
    usual = _USUAL | {"": MISSING}
    if set(values) & (set(_USUAL) - {"+", "-"}):
        del usual["-"]  # beside 1/0 or yes/no, a dash may well mean "not done"
    return usual


def _undeclared(column: str, entries: pd.DataFrame) -> str:
    unknown = entries[entries["meaning"].isna()].sort_values("people", ascending=False, kind="stable")
    listed = ", ".join(f"{text!r} ({people:,})" for _, text, _, people in unknown.head(12).itertuples())
    values = ", ".join(json.dumps(text, ensure_ascii=False) for text in entries["text"].head(20) if text)
    return (
        "these values (with their counts) have no agreed meaning: "
        f"{listed}{', and more' if len(unknown) > 12 else ''}.\n"
        f"Add the lines below to the study file, share out {values} among them, and run again.\n"
        f"codes:\n  {json.dumps(column, ensure_ascii=False)}:\n"
        + "\n".join(f"    {meaning}: []" for meaning in ("positive", "negative", "indeterminate", "missing"))
    )
