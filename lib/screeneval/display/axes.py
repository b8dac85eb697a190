"""What figures have in common: their ticks, lines, legends and rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from screeneval.display import words
from screeneval.display.canvas import COLOURS, DASHES, wrapped

Series = Mapping[str, tuple[ArrayLike, ArrayLike]]
GREY = "#666666"
MARKERS = "osD^vP"
MARGIN: dict[str, Any] = {"color": COLOURS[1], "linestyle": "--", "linewidth": 1.2}


def plain_ticks(axis: Axis, log_span: float | None = None, most: int = 6) -> None:
    """Ticks as ordinary numbers, also on a logarithmic axis whose ends differ by the factor `log_span`."""
    if log_span is None or log_span < 5:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    elif log_span < 12:
        axis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    else:
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if log_span < 200 else (1,), numticks=None if log_span < 200 else 6)
        )
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: words.significant(round(value, 10), 6)))


def legend(axes: Axes, entries: Mapping[str, Artist]) -> None:
    drawn = axes.legend(list(entries.values()), ["."] * len(entries), loc="upper left", bbox_to_anchor=(1, 1))
    for text, label in zip(drawn.get_texts(), entries, strict=True):  # set here, or a leading _ would hide it
        text.set_text(wrapped(label, 22))


def line_style(at: int) -> dict[str, Any]:
    return {"color": COLOURS[at % 6], "linestyle": DASHES[(at + at // 6) % 6], "linewidth": 1.8}


def curves(axes: Axes, series: Series) -> dict[str, Artist]:
    return {label: axes.plot(x, y, **line_style(at))[0] for at, (label, (x, y)) in enumerate(series.items())}


def name_rows(axes: Axes, labels: Sequence[str], notes: Sequence[str]) -> None:
    """Name each row on the left and annotate it on the right."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    for row, note in enumerate(notes):
        axes.text(1.03, row, note, transform=axes.get_yaxis_transform(), va="center")
