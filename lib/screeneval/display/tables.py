"""Tables as HTML for reading and as CSV for reuse."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from html import escape
from numbers import Integral, Real
from typing import Any

import pandas as pd

from screeneval.display import words
from screeneval.estimates import Estimate

Formats = Mapping[str, Callable[[Any], str] | int]


def _text(cell: Any, form: Callable[[Any], str] | int | None) -> str:
    if not isinstance(cell, Real | Estimate):
        return "" if cell is None else str(cell)
    if callable(form):
        return form(cell)
    if isinstance(cell, Estimate):
        return words.interval(cell, 2 if form is None else form)
    if form is not None:
        return words.number(float(cell), form)
    return words.count(int(cell)) if isinstance(cell, Integral) else words.significant(float(cell))


def as_text(frame: pd.DataFrame, formats: Formats) -> list[list[str]]:
    """The header and every cell as printed. A column's format is a function or a number of decimals."""
    header = [str(column) for column in frame.columns]
    rows = frame.to_numpy(dtype=object).tolist()
    return [header, *([_text(cell, formats.get(name)) for name, cell in zip(header, row, strict=True)] for row in rows)]


def as_html(text: list[list[str]], caption: str) -> str:
    """A table in which columns of mostly figures are set to the right. `caption` is HTML."""
    sides = [
        "right"
        if at and sum(cell[:1] in "0123456789−<∞?" or cell == words.UNDEFINED for cell in column) * 2 >= len(column)
        else "left"
        for at, (_, *column) in enumerate(zip(*text, strict=True))
    ]

    def row(cells: list[str], tag: str) -> str:
        inner = (
            f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(inner)}</tr>"

    body = "".join(row(cells, "td") for cells in text[1:])
    return f"<table><caption>{caption}</caption><thead>{row(text[0], 'th')}</thead><tbody>{body}</tbody></table>"


def _disarmed(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(frame: pd.DataFrame) -> str:
    """Full precision, with an estimate's limits in columns of their own, and no text that a spreadsheet would run.

    Excel needs a byte-order mark to read anything but ASCII, so only such files get one.

    >>> print(as_csv(pd.DataFrame({"test": ["=1+1"], "ratio": [Estimate(1.5, 1.0, 2.0)]})), end="")
    test,ratio,ratio low,ratio high
    '=1+1,1.5,1.0,2.0
    """
    columns = []
    for name, cells in frame.items():
        if any(isinstance(cell, Estimate) for cell in cells):
            parts = [asdict(cell) if isinstance(cell, Estimate) else {"value": cell} for cell in cells]
            columns += [
                (f"{name} {part}".removesuffix(" value"), [each.get(part) for each in parts])
                for part in ("value", "low", "high")
            ]
        else:
            columns.append((str(name), cells.tolist()))
    rows = zip(*([_disarmed(cell) for cell in (name, *cells)] for name, cells in columns), strict=True)
    text = pd.DataFrame(rows, dtype=object).to_csv(index=False, header=False, lineterminator="\n")
    return text if text.isascii() else f"\ufeff{text}"
