"""A table's columns, read as labels, IDs, numbers or counts."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.header import column_key, resolve
from screeneval.inputs.identity import quotable
from screeneval.inputs.kinds import Names
from screeneval.inputs.text import fold, parse_number, tidy, unquoted, without_zero_decimals

if TYPE_CHECKING:
    Labels = pd.Categorical[Any]
else:
    Labels = pd.Categorical

SMALL = 5000  # rows, up to which a table keeps each column's distinct cells
MAX_COUNT = 10**10
UNSAVED = "#UNSAVED!"  # what stands for a workbook's formula that has no saved value
_ERROR = re.compile(r"#([A-ZÄÖÜ/0_]+[!?]|N/A|NV)")


def as_text(cell: Any) -> str:
    """A cell as a CSV file would hold it.

    >>> [as_text(cell) for cell in (1.0, 0.5, None, float("nan"), " a")]
    ['1', '0.5', '', '', 'a']
    """
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell).strip()


@dataclass(frozen=True, eq=False)
class Table:
    """A `frame` as it was saved, without its blank rows, and indexed by the row numbers that a spreadsheet shows.

    `sheets` gives the rows that each sheet of a workbook supplied. Stata, SPSS and SAS files also have `value_labels`
    and values `declared_missing`, both by column.
    """

    name: str
    frame: pd.DataFrame = field(repr=False)
    blank_rows: int = 0
    sheets: Mapping[str, int] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    declared_missing: Mapping[str, Collection[str]] = field(default_factory=dict, repr=False)
    _distinct: dict[str, tuple[Array, list[str]]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    @cached_property
    def header(self) -> list[str]:
        """The columns' names as they are compared."""
        return list(map(column_key, self.columns))

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str | None) -> bool:
        return bool(column) and column_key(str(column)) in self._places

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, key in enumerate(self.header):
            places.setdefault(key, []).append(at)
        return places

    def __getitem__(self, column: str) -> pd.Series:
        at, *again = self._places[column_key(column)]
        if again:
            raise InputError(f"{self.name} has more than one column called `{column}`.")
        return self.frame.iloc[:, at]

    def only(self, rows: Array) -> "Table":
        """The rows that a mask marks, which keep their places in the file."""
        sheet = np.repeat(np.arange(len(self.sheets)), list(self.sheets.values()))
        sizes = np.bincount(sheet[rows], minlength=len(self.sheets)).tolist() if self.sheets else []
        return replace(self, frame=self.frame[rows], sheets=dict(zip(self.sheets, sizes, strict=True)))

    def resolve(self, names: Names) -> list[str]:
        return resolve(names, self.header)

    def place(self, at: int | np.integer) -> str:
        """Where the row at a position is in the file."""
        if len(self.sheets) < 2:
            return f"row {self.frame.index[int(at)]}"
        sheet = list(self.sheets)[np.searchsorted(np.cumsum(list(self.sheets.values())), at, side="right")]
        return f"row {self.frame.index[int(at)]} of sheet {sheet!r}"

    def error(self, column: str, problem: str, at: int | np.integer | None = None) -> InputError:
        return InputError(f"{self.name}, column `{column}`{'' if at is None else f', {self.place(at)}'}: {problem}")

    def distinct(self, column: str) -> tuple[Array, list[str]]:
        """Each row's position among the column's distinct cells, and those cells as text."""
        if column in self._distinct:
            return self._distinct[column]
        try:
            codes, cells = self[column].array.factorize(use_na_sentinel=False)
            found = codes, [cell.strip() if type(cell) is str else as_text(cell) for cell in cells.tolist()]
        except (TypeError, NotImplementedError, OverflowError):  # lists, or dates out of range
            raise self.error(column, "its cells are not single, readable values.") from None
        return self._distinct.setdefault(column, found) if len(self) <= SMALL else found

    def check_cells(self, column: str, codes: Array, cells: Sequence[str], meant: Collection[str] = ()) -> None:
        """Stop at a spreadsheet's error among distinct `cells`, unless the user has said what is `meant` by it."""
        for at, cell in enumerate(cells):
            if cell == UNSAVED:
                problem = "this formula has no saved value. Open the workbook in a spreadsheet program and save it."
            elif _ERROR.fullmatch(cell) and fold(cell) not in meant:
                rows = np.count_nonzero(codes == at)
                mend = f", in {rows:,} rows. Mend those cells." if rows > 1 else ". Mend that cell."
                problem = f"{cell} is a spreadsheet's error{mend}"
            else:
                continue
            raise self.error(column, problem, np.argmax(codes == at))

    def quoted(self, column: str, cell: str, among: Collection[str]) -> str:
        """A cell for a message, unless it and the other faulty cells that it is `among` may identify someone."""
        codes, cells = self.distinct(column)
        rows = dict(zip(cells, np.bincount(codes).tolist(), strict=True))
        safe = quotable(column, {each: rows.get(each, 1) for each in among}, len(self))
        return repr(self.shown(column, cell)) if safe else "this value"

    def shown(self, column: str, cell: str) -> str:
        """A cell as its owner sees it: by its value label, and `unquoted`."""
        return unquoted(tidy(self.value_labels.get(column_key(column), {}).get(cell, cell)))

    def is_missing(self, column: str, cell: str, missing: Collection[str]) -> bool:
        """Whether a cell is blank, missing by the file's own declaration, or among the folded `missing` values."""
        if not cell or cell in self.declared_missing.get(column_key(column), ()):
            return True
        return bool(missing) and (fold(cell) in missing or fold(self.shown(column, cell)) in missing)

    def labels(self, column: str | None, limit: int, missing: Collection[str] = ()) -> Labels:
        """The column's labels in natural order, each as most often spelt. Missing ones, and no column, give ""."""
        if column is None or column not in self:
            return pd.Categorical.from_codes(np.zeros(len(self), dtype=np.int8), pd.Index([""]))
        codes, cells = self.distinct(column)
        spellings: dict[str, Counter[str]] = {}
        keys = []
        for cell, rows in zip(cells, np.bincount(codes).tolist(), strict=True):
            text = "" if self.is_missing(column, cell, missing) else without_zero_decimals(self.shown(column, cell))
            keys.append(fold(text))
            spellings.setdefault(keys[-1], Counter())[text] += rows
            if len(spellings) > limit:
                raise self.error(
                    column, f"it has more than {limit} different values, which is the limit for such a column."
                )
        order = sorted(
            spellings, key=lambda key: (not key, re.sub(r"\d+", lambda digits: digits[0].zfill(12), key), key)
        )
        names = [max(sorted(spellings[key]), key=spellings[key].__getitem__) for key in order]
        return pd.Categorical.from_codes(np.array([order.index(key) for key in keys])[codes], pd.Index(names))

    def ids(self, column: str, missing: Collection[str] = ()) -> tuple[Array, pd.Index]:
        """A number for each row that is the same where the ID is, and the IDs as text, so that 007 is not 7.

        A missing ID is "".
        """
        plain = not missing and column_key(column) not in self.declared_missing
        if plain and self[column].dtype == "str":
            codes, cells = np.arange(len(self)), self[column].fillna("").str.strip()
        else:
            codes, texts = self.distinct(column)
            cells = pd.Series(
                texts if plain else ["" if self.is_missing(column, one, missing) else one for one in texts]
            )
        if cells.iloc[:1000].is_unique and cells.is_unique:  # which is quicker to find than the numbers
            return codes, pd.Index(cells)
        merged, ids = cells.factorize()
        return merged[codes], pd.Index(ids)

    def check_unique(self, column: str, codes: Array, ids: pd.Index, advice: str) -> None:
        """Stop if one of a column's `ids` repeats, unless it is missing. The message names rows, never an ID."""
        if (
            len(ids) < len(codes)
            and (repeats := np.flatnonzero(pd.Index(codes).duplicated() & (ids != "")[codes])).size
        ):
            first = self.place(np.argmax(codes == codes[repeats[0]]))
            problem = f"this ID repeats that of {first} ({len(repeats):,} repeated in all). {advice}"
            raise self.error(column, problem, repeats[0])

    def numbers(self, column: str, whole: bool = False, missing: Collection[str] = (), advice: str = "") -> Array:
        """Numbers, with NaN where missing. One decimal comma that is beyond doubt settles the rest."""
        plain = not (whole or missing or column_key(column) in self.declared_missing)
        if plain and (cells := self[column]).dtype.kind in "iuf":
            values = cells.to_numpy(float, na_value=np.nan)
            if not np.isinf(values).any():
                return values
        codes, texts = self.distinct(column)
        with suppress(ValueError):
            values = np.array([text or "nan" for text in texts], dtype=object).astype(float)
            if plain and np.isfinite(values).sum() == len(texts) - texts.count(""):
                return np.asarray(values[codes])
        self.check_cells(column, codes, texts, missing)
        decimal_comma = any(re.fullmatch(r"-?(0,\d+|\d+,(\d\d?|\d{4,})) ?%?", text) for text in texts) and not whole
        present = {at: text for at, text in enumerate(texts) if not self.is_missing(column, text, missing)}
        bare = next((text for text in present.values() if not text.endswith("%") and text != "0"), None)
        values, faults = np.full(len(texts), np.nan), {}
        for at, text in present.items():
            try:
                if decimal_comma and "." in text:
                    raise ValueError("has a point, where other rows have a decimal comma")
                values[at] = parse_number(text.replace(",", ".") if decimal_comma else text, whole)
                if bare and text.endswith("%"):
                    faults[at] = "has a per cent sign, where other rows have none. Write them all the same way."
            except ValueError as error:
                bound = "If it is a bound, put one number beyond all the others in its place, in every such row."
                faults[at] = f"{error}. {bound if text[0] in '<>≤≥' else advice}".strip()
            if len(faults) > 12:
                break
        if faults:
            at = min(faults, key=lambda at: texts[at].endswith("%"))
            shown = self.quoted(column, texts[at], [texts[each] for each in faults])
            raise self.error(column, f"{shown} {faults[at]}", np.argmax(codes == at))
        return np.asarray(values[codes])

    def counts(self, column: str) -> Array:
        """The people that each row stands for: the numbers in `column`, or 1 if there is no such column."""
        if column not in self:
            return np.ones(len(self), dtype=int)
        counts = self.numbers(column, whole=True)
        if (bad := np.flatnonzero(~((counts >= 0) & (counts <= MAX_COUNT)))).size:
            raise self.error(column, f"a count must be a whole number from 0 to {MAX_COUNT:,}.", bad[0])
        return counts.astype(int)

    def beside(self, rows: pd.DataFrame) -> pd.DataFrame:
        """What was read from the table, then its other columns, with numbers as numbers. `rows` has its positions."""
        taken = {"", *map(column_key, rows.columns)}
        others = self.frame.iloc[rows.index, [at for at, key in enumerate(self.header) if key not in taken]]
        parts = [rows, *(_typed(cells).set_axis(rows.index) for _, cells in others.items())]
        return pd.concat(parts, axis=1).reset_index(drop=True)


def _typed(cells: pd.Series) -> pd.Series:
    """Text as numbers, if all of it is and none is an ID such as 007."""
    if cells.dtype != "str" and not (cells.dtype == "category" and cells.cat.categories.dtype == "str"):
        return cells
    text = cells.astype("str").replace("", None)
    with suppress(ValueError):
        return text if text.str.match(r"0\d").any() else pd.to_numeric(text)
    return text


def without_blank_rows(name: str, frame: pd.DataFrame, **about: Any) -> Table:
    blank = np.arange(len(frame))
    for at in range(frame.shape[1]):
        if blank.size:
            cells = frame.iloc[blank, at]
            blank = blank[
                cells.isna().to_numpy() | (cells.isin([""]).to_numpy() if cells.dtype.kind in "OU" else False)
            ]
    if len(blank) == len(frame):
        raise InputError(f"{name} has a header but no rows under it.")
    return Table(name, frame.drop(frame.index[blank]) if blank.size else frame, len(blank), **about)


def stacked(name: str, sheets: Mapping[str, Table]) -> Table:
    """Several sheets as one table, with their columns matched by name."""
    spellings: dict[str, str] = {}
    frames: Sequence[pd.DataFrame] = [table.frame for table in sheets.values()]
    if len(frames) > 1:
        frames = [
            pd.DataFrame({spellings.setdefault(column_key(each), each): table[each] for each in table.columns if each})
            for table in sheets.values()
        ]
    blank_rows = sum(table.blank_rows for table in sheets.values())
    return Table(name, pd.concat(frames), blank_rows, {sheet: len(table) for sheet, table in sheets.items()})
