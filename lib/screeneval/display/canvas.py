"""The house style of figures, their fonts, and their conversion to SVG."""

import io
import textwrap
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numpy as np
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
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "svg.hashsalt": "screeneval",
}


@contextmanager
def canvas(height: float, width: float = WIDTH) -> Iterator[tuple[Figure, Axes]]:
    """A figure in the house style, whatever the user's own settings. Its size is in inches."""
    with rc_context(_STYLE):
        figure = Figure(figsize=(width, height))
        yield figure, figure.add_subplot()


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


def as_svg(figure: Figure) -> str:
    """Repeatable SVG, cropped to its contents, with its text as outlines so that it needs no font."""
    with rc_context(_STYLE):
        for text in figure.findobj(Text):
            if not text.get_text().isascii():
                text.set_fontfamily(
                    list(dict.fromkeys([_FAMILY, *map(_family_for, text.get_text().replace("\n", ""))]))
                )
        stream = io.StringIO()
        figure.savefig(
            stream, format="svg", bbox_inches="tight", pad_inches=0.04, metadata={"Date": None, "Creator": None}
        )
    return stream.getvalue()


def digest(figure: Figure) -> str:
    """A figure's words and numbers as text, which is what nbval compares. Long lines are given by their moments."""
    parts = []
    for axes in figure.axes:
        parts += [text.get_text().replace("\n", " ") for text in axes.texts]
        for line in axes.lines:
            points = np.nan_to_num(np.asarray(line.get_xydata(), dtype=float), posinf=0, neginf=0)
            numbers = (
                points.ravel()
                if len(points) <= 12
                else [*points.mean(axis=0), *points.std(axis=0), points.prod(axis=1).mean()]
            )
            parts.append(f"{len(points)} points: {' '.join(f'{number:z.5g}' for number in np.round(numbers, 9))}")
    return "\n".join(parts)
