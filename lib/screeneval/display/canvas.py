"""The house style of figures, their fonts, and their conversion to SVG and PNG."""

import io
import textwrap
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from matplotlib import font_manager, rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from screeneval.errors import missing_font

WIDTH = 5.2
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
_FAMILY = "DejaVu Sans"
_STYLE: dict[Any, Any] = {key: value for key, value in dict.items(rcParamsDefault) if key != "backend"} | {
    "font.family": [_FAMILY],
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "svg.hashsalt": "screeneval",
}


class _Figure(Figure):
    """A figure that shows itself in Jupyter without pyplot, and is saved whole, with the legend beside it."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("bbox_inches", "tight")
        super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png")


@contextmanager
def panelled(
    height: float, width: float, rows: int, columns: int, sharex: Any = False, sharey: Any = False, **spacing: Any
) -> Iterator[tuple[Figure, Any]]:
    """A figure with a grid of axes in the house style, whatever the user's own settings. Its size is in inches."""
    with rc_context(_STYLE):
        figure = _Figure(figsize=(width, height))
        shared = {"sharex": sharex, "sharey": sharey}
        yield figure, figure.subplots(rows, columns, squeeze=False, gridspec_kw={"wspace": 0.15} | spacing, **shared)
    for text in _with_fonts(figure):
        if "$" in text.get_text():  # a user's label is never a formula
            text.set_parse_math(False)


@contextmanager
def canvas(height: float, width: float = WIDTH) -> Iterator[tuple[Figure, Axes]]:
    with panelled(height, width, 1, 1) as (figure, ((axes,),)):
        yield figure, axes


def wrapped(text: str, width: int) -> str:
    """Text broken into lines, in which a character of a wide script counts as two."""
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in text)
    width = round(width / (1 + wide / max(len(text), 1)))
    return "\n".join(textwrap.fill(line, width) for line in text.splitlines())


@cache
def _family_for(character: str) -> str:
    """The house font if it has the character, or else the first system font that does."""
    if font_manager.get_font(font_manager.findfont(_FAMILY)).get_char_index(ord(character)):
        return _FAMILY
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("Regular" not in path, path)):
        with suppress(RuntimeError, OSError):  # not a font that matplotlib can draw
            font = FT2Font(path)
            if font.scalable and font.get_char_index(ord(character)):
                font_manager.fontManager.addfont(path)
                return font.family_name
    raise missing_font(character)


def _with_fonts(figure: Figure) -> list[Text]:
    """A figure's texts, each given fonts that have all its characters."""
    texts: list[Text] = figure.findobj(Text)
    for text in texts:
        if not text.get_text().isascii():
            text.set_fontfamily(list(dict.fromkeys([_FAMILY, *map(_family_for, text.get_text().replace("\n", ""))])))
    return texts


def rendered(figure: Figure, kind: str) -> bytes:
    """A repeatable png for the screen, or svg with its text as outlines, cropped to the figure's contents."""
    stream, unstamped = io.BytesIO(), dict.fromkeys(["Date", "Creator"] if kind == "svg" else ["Software"])
    with rc_context(_STYLE):
        _with_fonts(figure)
        figure.savefig(stream, format=kind, dpi=100, bbox_inches="tight", pad_inches=0.04, metadata=unstamped)
    return stream.getvalue()
