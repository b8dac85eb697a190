"""A figure as a few lines of text, which is what nbval compares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D


def _points(points: Any) -> str:
    """A few points as they are, and more by their moments."""
    points = np.nan_to_num(np.asarray(points, dtype=float).reshape(-1, 2), posinf=0, neginf=0)
    numbers = points.ravel() if len(points) <= 3 else [*points.mean(0), *points.std(0), points.prod(1).mean()]
    return " ".join(f"{number:z.5g}" for number in np.round(numbers, 9))


def _look(artist: Any) -> str:
    if not isinstance(artist, Line2D):
        return "shape"
    return f"{to_hex(artist.get_color())} {artist.get_linestyle()} {artist.get_marker()}".replace(" None", "")


def _parts(axes: Axes) -> Iterator[str]:
    rows = [] if axes.spines.get("left") is None or axes.spines["left"].get_visible() else axes.get_yticklabels()
    yield " | ".join(text.get_text() for text in (axes.title, axes.xaxis.label, axes.yaxis.label, *rows, *axes.texts))
    if legend := axes.get_legend():
        entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
        yield "legend: " + " | ".join(f"{text.get_text()} {_look(handle)}" for text, handle in entries)
    drawn: dict[str, list[Any]] = {}
    for line in axes.lines:
        drawn.setdefault(_look(line), []).append(line.get_xydata())
    for collection in axes.collections:
        drawn.setdefault("regions", []).extend(
            [collection.get_offsets(), *(p.vertices for p in collection.get_paths())]
        )
    for patch in axes.patches:
        drawn.setdefault("bars", []).append(patch.get_patch_transform().transform(patch.get_path().vertices))
    for look, parts in drawn.items():
        yield f"{look}: {'; '.join(map(_points, parts if len(parts) <= 12 else [np.concatenate(parts)]))}"


def digest(figure: Figure) -> str:
    """A figure's words, its legend, and the numbers of what it draws in each style."""
    return "\n".join(part.replace("\n", " ").strip(" |") for axes in figure.axes for part in _parts(axes))
