"""A table's columns of text, read as labels, IDs, numbers or counts."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.text import fold, parse_number, tidy, without_zero_decimals

MAX_COUNT = 10**10
_LIKE_COUNT = ("n", "counts", "freq", "frequency", "number", "cases", "total")


def column_key(name: str) -> str:
    """The form in which column names are compared.

    >>> column_key(" Reader 1") == column_key("reader_1")
    True
    """
    return re.sub("[-_ ]+", "_", fold(name))


def _words(cells: Array) -> Array:
    """Fixed-width bytes as rows of 64-bit numbers, which hash and compare at machine speed."""
    return cells.view(np.uint64).reshape(len(cells), -1).T


def _factorise(cells: Array) -> tuple[Array, Array]:
    """A number for each distinct cell, in order of appearance, and the first row that has it."""
    first, *others = _words(cells)
    codes, distinct = pd.factorize(first)
    for word in filter(np.any, others):
        parts, values = pd.factorize(word)
        codes, distinct = pd.factorize(codes * len(values) + parts)
    return codes, np.searchsorted(np.maximum.accumulate(codes), np.arange(len(distinct)))


def decoded(ids: Array) -> Array:
    return np.array([each.decode() for each in ids.tolist()], dtype=object)


@dataclass(frozen=True)
class Table:
    """Columns of UTF-8 bytes, each a multiple of 8 wide, without the blank rows.

    `rows` are the row numbers that a spreadsheet shows.
    """

    name: str
    header: tuple[str, ...]
    rows: Array = field(repr=False)
    blank_rows: int
    cells: dict[str, Array] = field(repr=False)
    value_labels: dict[str, dict[str, str]] = field(repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return column_key(column) in self.cells

    def error(self, column: str, problem: str, at: int | np.integer | None = None) -> InputError:
        row = "" if at is None else f", row {self.rows[at]}"
        return InputError(f"{self.name}, column `{column}`{row}: {problem}")

    def distinct(self, column: str) -> tuple[Array, list[str]]:
        """Each row's position among the column's distinct cells, and those cells."""
        cells = self.cells[column_key(column)]
        codes, examples = _factorise(cells)
        return codes, [cell.decode() for cell in cells[examples].tolist()]

    def shown(self, column: str, cell: str) -> str:
        """A cell as its owner sees it: by its Stata or SPSS label, without the apostrophe that disarms a formula."""
        return re.sub(r"^'(?=[-=+@])", "", tidy(self.value_labels.get(column_key(column), {}).get(cell, cell)))

    def labels(self, column: str, limit: int, missing: Collection[str] = ()) -> tuple[Array, list[str]]:
        """Each row's position among the column's labels, in natural order, and those labels, as most often spelt.

        Blank and `missing` cells have the label "".
        """
        codes, cells = self.distinct(column)
        spellings: dict[str, Counter[str]] = {}
        keys, absent = [], {fold(value) for value in missing}
        for cell, rows in zip(cells, np.bincount(codes).tolist(), strict=True):
            text = self.shown(column, cell)
            text = "" if absent & {fold(text), fold(cell)} else without_zero_decimals(text)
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
        return np.array([order.index(key) for key in keys])[codes], names

    def ids(self, column: str) -> Array:
        """Identifiers as bytes, so that 007 is not 7, without the spaces around them."""
        cells = self.cells[column_key(column)]
        octets = cells.view(np.uint8)
        if (octets - np.uint8(1) < 32).any() or octets.max() > 127:  # a space, a control or a wide character
            return np.array([cell.decode().strip().encode() for cell in cells.tolist()], dtype=cells.dtype)
        return cells

    def unique_ids(self, column: str, advice: str) -> Array:
        """`ids`, none of them repeated unless blank. The message names rows, never an ID."""
        ids = self.ids(column)
        words = _words(ids)
        hashes = np.sort(reduce(lambda mixed, word: mixed * np.uint64(0x9E3779B97F4A7C15) + word, words))
        if (hashes[1:] == hashes[:-1]).any():
            codes, examples = _factorise(ids)
            if (repeats := np.flatnonzero((examples[codes] != np.arange(len(ids))) & (words[0] != 0))).size:
                first = self.rows[examples[codes[repeats[0]]]]
                raise self.error(
                    column,
                    f"this ID repeats that of row {first} ({len(repeats):,} repeated in all). {advice}",
                    repeats[0],
                )
        return ids

    def clusters(self, column: str) -> Array:
        """A number for each row that is the same where the ID is. Every row needs one."""
        ids = self.ids(column)
        if (blank := np.flatnonzero(_words(ids)[0] == 0)).size:
            raise self.error(column, "every row needs a cluster, and this one is blank.", blank[0])
        return _factorise(ids)[0]

    def numbers(self, column: str, whole: bool = False, missing: Collection[str] = (), advice: str = "") -> Array:
        """Numbers, with NaN for blank and `missing` cells. One decimal comma that is beyond doubt settles the rest."""
        codes, cells = self.distinct(column)
        with suppress(ValueError):
            values = np.array([cell or "nan" for cell in cells], dtype=object).astype(float)
            if not (whole or missing) and np.isfinite(values).sum() == len(cells) - ("" in cells):
                return np.asarray(values[codes])
        decimal_comma = any(re.fullmatch(r"\s*-?(0,\d+|\d+,(\d\d?|\d{4,}))\s*", cell) for cell in cells) and not whole
        absent, values = {"", *map(fold, missing)}, np.full(len(cells), np.nan)
        for at, cell in enumerate(cells):
            try:
                if fold(cell) in absent:
                    continue
                if decimal_comma and "." in cell:
                    raise ValueError("has a point, where other rows have a decimal comma")
                values[at] = parse_number(cell.replace(",", ".") if decimal_comma else cell, whole)
            except ValueError as error:
                raise self.error(column, f"{tidy(cell)!r} {error}. {advice}".strip(), np.argmax(codes == at)) from None
        return np.asarray(values[codes])

    def counts(self, column: str) -> Array:
        """The people that each row stands for: the numbers in `column`, or 1 if there is no such column."""
        if column not in self:
            lookalike = next((key for key in self.header if key in _LIKE_COUNT), None)
            if lookalike and len(self) <= 1000 and len(set(zip(*self.cells.values(), strict=True))) == len(self):
                raise self.error(
                    lookalike, "this looks like a count per row. If it is, call it `count`; if not, rename it."
                )
            return np.ones(len(self), dtype=int)
        counts = self.numbers(column, whole=True)
        if (bad := np.flatnonzero(~((counts >= 0) & (counts <= MAX_COUNT)))).size:
            raise self.error(column, f"a count must be a whole number from 0 to {MAX_COUNT:,}.", bad[0])
        unlabelled = any(fold(cells[-1].decode()) in ("", "total") for cells in self.cells.values())
        if len(self) > 2 and unlabelled and counts[-1] == counts[:-1].sum():
            raise self.error(column, "this is the total of the rows above it. Delete the row.", -1)
        return counts.astype(int)
