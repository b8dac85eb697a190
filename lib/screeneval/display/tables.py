"""Tables as numbers, as HTML for reading and as CSV for reuse."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from itertools import chain, groupby
from numbers import Integral, Real
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from screeneval.display import words
from screeneval.errors import InputError
from screeneval.estimates import Estimate
from screeneval.inputs.text import suggestion

Formats = Mapping[str, Callable[[Any], str] | int]


@dataclass(frozen=True)
class Shown:
    """A cell whose `value` is printed as other `text`. Without a value, the text says why there is none."""

    value: Any
    text: str


@dataclass(frozen=True)
class Simulated:
    """A simulated figure and its Monte Carlo SE."""

    value: float
    mcse: float


class Cited(str):
    """The name of a table or figure, which a report prints as its number."""


def _years(cells: Iterable[Any]) -> bool:
    values = [cell for cell in cells if not pd.isna(cell)]
    return all(isinstance(value, Real) and value in range(1800, 2200) for value in values)


def _text(cell: Any, form: Callable[[Any], str] | int | None) -> str:
    if isinstance(cell, Shown):
        return cell.text
    if isinstance(cell, bool | np.bool_) or not isinstance(cell, Real | Estimate | Simulated):
        return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)
    if callable(form):
        return form(cell)
    if isinstance(cell, Simulated):
        return f"{words.number(cell.value, 4)} ({cell.mcse:.4f})"
    if isinstance(cell, Estimate):
        return words.interval(cell, 2 if form is None else form)
    if form is not None:
        return words.number(float(cell), form)
    return words.count(int(cell)) if isinstance(cell, Integral) else words.significant(float(cell))


def _split(name: str, cells: list[Any]) -> list[tuple[str, list[Any]]]:
    """A column of estimates as three, one of simulated figures as two, and any other as itself."""
    parts = {"": "value"}
    if any(isinstance(cell, Estimate) for cell in cells):
        parts |= {" low": "low", " high": "high"}
    elif any(isinstance(cell, Simulated) for cell in cells):
        name, parts = name.removesuffix(" (MCSE)"), parts | {" MCSE": "mcse"}
    own = Estimate | Simulated
    return [
        (name + suffix, [getattr(cell, part) if isinstance(cell, own) else None if suffix else cell for cell in cells])
        for suffix, part in parts.items()
    ]


@dataclass(frozen=True)
class Table:
    """Anything that makes a DataFrame, with its caption. A `long` one is saved, and not printed.

    A column's format is a function or a number of decimals. If `grouped`, the first column is printed as headings.
    `titles` are printed in place of some columns' names.
    """

    rows: Any
    caption: str
    formats: Formats = field(default_factory=dict)
    columns: list[str] | None = None
    long: bool = False
    grouped: bool = False
    titles: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", pd.DataFrame(self.rows, columns=self.columns, dtype=object))

    @property
    def _columns(self) -> list[tuple[str, list[Any]]]:
        return [(str(name), cells.tolist()) for name, cells in self.rows.items()]

    def _flat(self, of_shown: Callable[[Shown], Any]) -> list[tuple[str, list[Any]]]:
        parts = (part for column in self._columns for part in _split(*column))
        return [
            (name, [of_shown(cell) if isinstance(cell, Shown) else cell for cell in cells]) for name, cells in parts
        ]

    def numbers(self) -> pd.DataFrame:
        """At full precision, with an estimate's limits in columns of their own."""
        return pd.concat([pd.Series(cells, name=name) for name, cells in self._flat(lambda cell: cell.value)], axis=1)

    def csv(self) -> str:
        """`numbers`, with words where there is none, and no text that a spreadsheet would run.

        Excel needs a byte-order mark to read anything but ASCII, so only such files get one.

        >>> print(Table({"test": ["=1+1"], "ratio": [Estimate(1.5, 1.0, 2.0)]}, "").csv(), end="")
        test,ratio,ratio low,ratio high
        '=1+1,1.5,1.0,2.0
        """
        columns = self._flat(lambda cell: cell.text if cell.value is None else cell.value)
        rows = zip(*([_disarmed(cell) for cell in (name, *cells)] for name, cells in columns), strict=True)
        text = pd.DataFrame(rows, dtype=object).to_csv(index=False, header=False, lineterminator="\n")
        return text if text.isascii() else f"\ufeff{text}"

    def text(self) -> list[list[str]]:
        """The header and every cell as printed."""
        columns = ([name, *(_text(cell, self.formats.get(name)) for cell in cells)] for name, cells in self._columns)
        header, *rows = map(list, zip(*columns, strict=True))
        header = [self.titles.get(name, name) for name in header]
        if not self.grouped:
            return [header, *rows]
        groups = ([[name], *(row[1:] for row in own)] for name, own in groupby(rows, itemgetter(0)))
        return [header[1:], *chain.from_iterable(groups)]


def _disarmed(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def users_table(rows: Any, caption: str, formats: Formats | None, columns: list[str] | None) -> Table:
    """A table that keeps its row labels as columns and its column levels as one, and prints years as years."""
    frame = Table(rows.data if hasattr(rows, "set_caption") else rows, caption, columns=columns).rows
    levels = frame.columns.names
    heads = [
        ", ".join(
            f"{level}: {part}" if level else str(part) for level, part in zip(levels, parts, strict=True) if part != ""
        )
        for parts in (frame.columns if len(levels) > 1 else zip(frame.columns, strict=True))
    ]
    frame, index = frame.set_axis(heads, axis=1), frame.index
    labelled = isinstance(rows, pd.Series) or any(index.names) or index.dtype.kind not in "iu" or _years(index)
    if labelled and len(frame):
        frame = frame.reset_index(allow_duplicates=True, names=[str(name or "") for name in index.names])
    as_typed = [str(name or "") for name in index.names if labelled]
    as_typed += [name for name, cells in frame.items() if cells.notna().any() and _years(cells)]
    plain: dict[str, Any] = {name: lambda cell: "" if cell != cell else f"{cell:.12g}" for name in as_typed}
    plain |= {name: words.p_value for name in heads if re.fullmatch(r"(?i)p([-_ ]?val(ue)?)?", name)}
    for name in formats or ():
        if name not in frame:
            raise InputError(f"`formats` names `{name}`, which is not a column. {suggestion(name, heads)}")
    return Table(frame, caption, plain | dict(formats or {}))


def as_html(text: list[list[str]], caption: str, links: Mapping[str, str]) -> str:
    """A table in which columns of mostly figures are set to the right, and a lone cell is a heading.

    `caption` is HTML. `links` gives the anchors that cells of some texts lead to.
    """
    sides = [
        "right"
        if at and sum(cell[:1] in "0123456789−<∞?" or cell == words.UNDEFINED for cell in column) * 2 >= len(column)
        else "left"
        for at, (_, *column) in enumerate(zip(*(cells for cells in text if len(cells) == len(text[0])), strict=True))
    ]

    def linked(cell: str) -> str:
        return f'<a href="#{links[cell]}">{escape(cell)}</a>' if cell in links else escape(cell)

    def row(cells: list[str], tag: str) -> str:
        if len(cells) < len(sides):
            return (
                f'<tr><td colspan="{len(sides)}" style="text-align: left"><strong>{escape(cells[0])}</strong></td></tr>'
            )
        inner = (
            f'<{tag} style="text-align: {side}">{linked(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(inner)}</tr>"

    body = "".join(row(cells, "td") for cells in text[1:])
    return f"<table><caption>{caption}</caption><thead>{row(text[0], 'th')}</thead><tbody>{body}</tbody></table>"
