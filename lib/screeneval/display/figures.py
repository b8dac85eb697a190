"""The kinds of figure that the reports draw. Each returns a matplotlib Figure, which a notebook may edit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from itertools import groupby
from math import isfinite, isnan, nan
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from screeneval.display import words
from screeneval.display.canvas import COLOURS, DASHES, WIDTH, canvas, wrapped
from screeneval.estimates import Array, Estimate
from screeneval.roc.curves import Curve

Series = Mapping[str, tuple[ArrayLike, ArrayLike]]
_GREY = "#666666"
_MARKERS = "osD^vP"
_MEAN: dict[str, Any] = {"marker": "D", "markersize": 6, "color": "black"}


def _plain_ticks(axis: Axis, log_span: float | None = None, most: int = 6) -> None:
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


def _legend(axes: Axes, entries: Mapping[str, Artist]) -> None:
    legend = axes.legend(list(entries.values()), ["."] * len(entries), loc="upper left", bbox_to_anchor=(1, 1))
    for text, label in zip(legend.get_texts(), entries, strict=True):  # set here, or a leading _ would hide it
        text.set_text(wrapped(label, 22))


def _line(at: int) -> dict[str, Any]:
    return {"color": COLOURS[at % 6], "linestyle": DASHES[(at + at // 6) % 6], "linewidth": 1.8}


def _draw(axes: Axes, series: Series) -> dict[str, Artist]:
    return {label: axes.plot(x, y, **_line(at))[0] for at, (label, (x, y)) in enumerate(series.items())}


def lines(series: Series, xlabel: str, ylabel: str, marks: Series | None = None) -> Figure:
    """Curves that differ in colour and dash, with labelled points."""
    with canvas(2.9, 4.7) as (figure, axes):
        entries = _draw(axes, series)
        for (label, point), marker in zip((marks or {}).items(), _MARKERS, strict=False):
            entries[label] = axes.plot(*point, marker, color="black", markersize=5.5, clip_on=False)[0]
        axes.set(xlabel=wrapped(xlabel, 55), ylabel=wrapped(ylabel, 30))
        axes.grid(color="#e6e6e6")
        _plain_ticks(axes.xaxis)
        _plain_ticks(axes.yaxis)
        _legend(axes, entries)
    return figure


def panels(parts: Mapping[str, Series], xlabel: str, ylabel: str) -> Figure:
    """Curves with their points, in titled panels that share a logarithmic scale."""
    values = [value for series in parts.values() for _, y in series.values() for value in np.ravel(y) if value > 0]
    low, high = _log_limits(values or [1])
    columns = min(len(parts), 2 if len(parts) == 4 else 3)
    rows = -(-len(parts) // columns)
    with canvas(2.9 if rows == 1 else 2.3 * rows, 4.7) as (figure, first):
        first.remove()
        grid = figure.subplots(rows, columns, squeeze=False, sharey=True, gridspec_kw={"hspace": 0.55, "wspace": 0.15})
        for axes in grid.ravel()[len(parts) :]:
            axes.remove()
        for axes, (title, series) in zip(grid.ravel(), parts.items(), strict=False):
            entries = _draw(axes, series)
            for line in axes.lines:
                line.set(marker="o", markersize=3)
            axes.set(yscale="log", ylim=(low, high), xlabel=wrapped(xlabel, 60 // columns))
            axes.set_title(wrapped(title, 60 // columns), size=9.5)
            axes.grid(color="#e6e6e6")
            ticks = list(dict.fromkeys(np.ravel(next(iter(series.values()))[0]).tolist()))
            axes.set_xticks(ticks[:: -(-len(ticks) * columns // 9)])
            if not isinstance(ticks[0], str):
                axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: words.significant(value, 6)))
            _plain_ticks(axes.yaxis, high / low)
        for axes in grid[:, 0]:
            axes.set_ylabel(wrapped(ylabel, 30))
        _legend(grid[0, -1], entries)
    return figure


def power_curves(
    parts: Mapping[str, Series], marks: Mapping[str, tuple[float, float] | None], target: float, xlabel: str
) -> Figure:
    """Powers in per cent, in titled panels side by side, each with a line at the `target` and perhaps a mark."""
    with canvas(2.9, 5.4) as (figure, first):
        first.remove()
        row = figure.subplots(1, len(parts), sharex=True, sharey=True, gridspec_kw={"wspace": 0.12})
        for axes, (title, series) in zip(row, parts.items(), strict=True):
            entries = _draw(axes, series)
            axes.set(xlabel=wrapped(xlabel, 28), xlim=(0, axes.get_xlim()[1]), ylim=(0, 100.5))
            axes.axhline(target, color=_GREY, linewidth=0.8)
            axes.plot(*marks[title] or ([], []), "o", color="black", markersize=5)
            axes.set_title(title, size=9.5)
            axes.grid(color="#e6e6e6")
            _plain_ticks(axes.xaxis, most=3)
        row[0].set_ylabel("Power (%)")
        _legend(row[-1], dict(reversed(entries.items())))
    return figure


class Roc(NamedTuple):
    """A `curve` and a `point` of specificity and sensitivity, either of which may be None, and the readers' own."""

    curve: Curve | None
    curves: Sequence[Curve] = ()
    point: tuple[Estimate, Estimate] | None = None
    points: Sequence[tuple[float, float]] = ()


def roc_curves(modalities: Mapping[str, Roc]) -> Figure:
    with canvas(4.0, 4.0) as (figure, axes):
        axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
        entries: dict[str, Artist] = {}
        for at, (label, own) in enumerate(modalities.items()):
            line: dict[str, Any] = _line(at) | {"marker": _MARKERS[at % 6] * bool(own.point), "mec": "white", "ms": 7.5}
            line["linestyle"] = line["linestyle"] if own.curve else ""
            for curve in own.curves:
                axes.plot(*curve, color=line["color"], alpha=0.25, linewidth=0.7)
            for cleared, found in own.points:
                axes.plot(1 - cleared, found, line["marker"], color=line["color"], alpha=0.35, markersize=3.5)
            if own.curve:
                axes.plot(*own.curve, **_line(at))
            if own.point:
                x, y = own.point
                cross = [1 - x.low, 1 - x.high, nan, 1 - x.value, 1 - x.value], [y.value, y.value, nan, y.low, y.high]
                axes.plot(*cross, color=line["color"], linewidth=1, zorder=3)
                axes.plot(1 - x.value, y.value, **line, zorder=4, clip_on=False)
            entries[label] = Line2D([], [], **line)
        _legend(axes, entries)
        axes.set(xlabel="False-positive fraction (1 − specificity)", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.005))
    return figure


def reader_changes(grid: Mapping[str, Mapping[str, Mapping[str, Estimate]]], margins: Mapping[str, float]) -> Figure:
    """Differences by comparison (a row of panels), measure (a column) and reader. The reader "" is their mean."""
    measures = list(dict.fromkeys(measure for panels in grid.values() for measure in panels))
    readers = [[*dict.fromkeys(who for own in row.values() for who in own if who), ""] for row in grid.values()]
    heights = [min(0.2 * len(own), 6 / len(grid)) + 0.2 for own in readers]
    with canvas(sum(heights) + 0.8 * len(grid), 3.2 + 0.7 * len(measures)) as (figure, first):
        first.remove()
        spacing = {"height_ratios": heights, "hspace": 0.9 * len(grid) / sum(heights), "wspace": 0.15}
        rows = figure.subplots(len(grid), len(measures), squeeze=False, sharex="col", gridspec_kw=spacing)
        for row, (title, panels), names, height in zip(rows, grid.items(), readers, heights, strict=True):
            for axes, measure in zip(row, measures, strict=True):
                axes.axvline(0, color=_GREY, linewidth=0.8)
                if measure in margins:
                    axes.axvline(margins[measure], color=COLOURS[1], linestyle="--", linewidth=1.2)
                for style, kept in (({"marker": "s", "markersize": 3.5, "color": COLOURS[0]}, 1), (_MEAN, 0)):
                    own = [
                        (names.index(who), each) for who, each in panels.get(measure, {}).items() if bool(who) == kept
                    ]
                    at, (value, low, high) = (
                        [y for y, _ in own],
                        np.reshape([astuple(e)[:3] for _, e in own], (-1, 3)).T,
                    )
                    axes.hlines(at, low, high, color=style["color"], linewidth=1.2 if kept else 2)
                    axes.plot(value, at, linestyle="", **style)
                labels = [
                    (who if len(who) <= 28 else f"{who[:27]}…") if height > 0.14 * len(names) else ""
                    for who in names[:-1]
                ]
                _rows(axes, [*labels, "Mean"] if axes is row[0] else [""] * len(names), ())
                _plain_ticks(axes.xaxis, most=6 if len(measures) == 1 else 3)
                axes.tick_params(labelbottom=True)
                axes.set_xlabel(measure)
            row[0].set_title(wrapped(title, 50), loc="left", size=9.5, weight="bold")
    return figure


def _log_limits(values: Iterable[float]) -> tuple[float, float]:
    finite = [value for value in values if value > 0 and isfinite(value)]
    pad = max(max(finite) / min(finite), 1.01) ** 0.08
    return min(finite) / pad, max(finite) * pad


def _rows(axes: Axes, labels: Sequence[str], notes: Sequence[str]) -> None:
    """Name each row on the left and annotate it on the right."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    for row, note in enumerate(notes):
        axes.text(1.03, row, note, transform=axes.get_yaxis_transform(), va="center")


def _rows_height(labels: Sequence[str]) -> float:
    return 0.3 + len(labels) * (0.14 + 0.2 * max(label.count("\n") + 1 for label in labels))


def _forest(
    labels: Sequence[str], rows: Sequence[Estimate | None], xlabel: str, marks: Sequence[float]
) -> tuple[Figure, Axes]:
    """Ratios with their intervals on a log scale, and headings for None. An arrowhead marks an unbounded limit."""
    left, right = _log_limits(
        [*marks, *(limit for each in rows if each for limit in (each.low, each.value, each.high))]
    )
    tall = sum(label.count("\n") for label in labels) / len(labels)
    with canvas(
        min(_rows_height(labels), 0.3 + len(labels) * (0.2 + 0.5 * tall)) if None in rows else _rows_height(labels), 3.6
    ) as (figure, axes):
        axes.set(xscale="log", xlim=(left, right), xlabel=wrapped(xlabel, 50))
        axes.axvline(1, color=_GREY, linewidth=0.8)
        drawn = [(row, each) for row, each in enumerate(rows) if each and not isnan(each.value)]
        limits = np.clip([[each.low, each.high] for _, each in drawn], left, right).reshape(-1, 2)
        axes.hlines([row for row, _ in drawn], *limits.T, color=COLOURS[0], linewidth=1.8)
        for marker, points in (
            ("s", [(each.value, row) for row, each in drawn if left < each.value < right]),
            ("<", [(left, row) for row, each in drawn if each.low == 0]),
            (">", [(right, row) for row, each in drawn if each.high == np.inf]),
        ):
            if points:
                axes.plot(*np.transpose(points), marker, color=COLOURS[0], clip_on=False)
        _plain_ticks(axes.xaxis, right / left)
        _rows(axes, labels, [words.interval(each, apart=marks) if each else "" for each in rows])
        for label, each in zip(axes.get_yticklabels(), rows, strict=True):
            label.set_fontweight("normal" if each else "bold")
    return figure, axes


def forest(rows: Mapping[str, Estimate], xlabel: str, margin: float | None = None) -> Figure:
    figure, axes = _forest([wrapped(label, 24) for label in rows], list(rows.values()), xlabel, [1, margin or 1])
    if margin:
        axes.axvline(margin, color=COLOURS[1], linestyle="--", linewidth=1.2)
        axes.text(
            margin, 1.01, f"margin {margin:g}", transform=axes.get_xaxis_transform(), ha="center", va="bottom", size=9.5
        )
    return figure


def grouped_forest(
    rows: Iterable[tuple[str, str, Estimate]], xlabel: str, margins: Mapping[str, float | None]
) -> Figure:
    """Rows of a group, a label and a ratio. Each group has a heading, and may have a margin."""
    labels, ratios, dashes = list[str](), list[Estimate | None](), list[tuple[float, float, float]]()
    for group, members in groupby(rows, itemgetter(0)):
        _, names, own = zip(*members, strict=True)
        if margin := margins.get(group):
            dashes.append((margin, len(labels) + 0.5, len(labels) + len(own) + 0.5))
        labels += [wrapped(label, 34) for label in (group, *names)]
        ratios += [None, *own]
    figure, axes = _forest(labels, ratios, xlabel, [1, *(margin for margin, *_ in dashes)])
    for margin, *ends in dashes:
        axes.plot([margin] * 2, ends, color=COLOURS[1], linestyle="--", linewidth=1.2)
    return figure


def trade_off(points: Sequence[tuple[float, Estimate]], marks: Series, labels: Sequence[str]) -> Figure:
    """One ratio with its band against another, with lines where each is 1."""
    x, (y, low, high) = [at for at, _ in points], np.transpose([astuple(each) for _, each in points])
    figure = lines({"As the threshold moves": (x, y)}, labels[0], labels[1], marks)
    axes = figure.axes[0]
    axes.lines[0].set(marker=".")
    axes.fill_between(x, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    axes.axhline(1, color=_GREY, linewidth=0.8)
    axes.axvline(1, color=_GREY, linewidth=0.8)
    return figure


def shares(parts: Mapping[str, float], xlabel: str) -> Figure:
    """Bars for the parts of a whole."""
    labels = [wrapped(label, 28) for label in parts]
    with canvas(_rows_height(labels), 4.2) as (figure, axes):
        axes.barh(range(len(parts)), [100 * share for share in parts.values()], color=COLOURS[0], height=0.6)
        axes.set(xlabel=xlabel, xlim=(0, 100))
        _rows(axes, labels, [words.percent(share, 1) for share in parts.values()])
    return figure


def joint_region(
    statistic: Callable[[Array, Array], Array],
    level: float,
    x: Estimate,
    y: Estimate,
    labels: Sequence[str],
    margins: tuple[float | None, float | None],
) -> Figure:
    """The pairs of ratios at which a `statistic` is below `level`. `x` and `y` give its centre and its extent."""
    xs = np.geomspace(*_log_limits([1, margins[0] or 1, x.low, x.high]), 160)
    ys = np.geomspace(*_log_limits([1, margins[1] or 1, y.low, y.high]), 160)
    with canvas(3.4, 4.2) as (figure, axes):
        surface = statistic(xs[None, :], ys[:, None])
        axes.contourf(xs, ys, surface, [-1, level], colors=[COLOURS[0]], alpha=0.25)
        axes.plot(x.value, y.value, "s", color=COLOURS[0])
        entries: dict[str, Artist] = {"No difference": axes.axhline(1, color=_GREY, linewidth=0.8)}
        axes.axvline(1, color=_GREY, linewidth=0.8)
        for margin, line, dashes in zip(margins, (axes.axvline, axes.axhline), (":", "--"), strict=True):
            if margin:
                entries[f"Margin {margin:g}"] = line(margin, color=COLOURS[1], linestyle=dashes, linewidth=1.2)
        axes.set(xscale="log", yscale="log", xlabel=labels[0], ylabel=labels[1])
        _plain_ticks(axes.xaxis, xs[-1] / xs[0])
        _plain_ticks(axes.yaxis, ys[-1] / ys[0])
        _legend(axes, entries)
    return figure


def flow(steps: Sequence[str], exits: Sequence[str], branches: Sequence[str]) -> Figure:
    """A flow diagram: a chain of `steps`, with one of `exits` (or "") after each but the last, ending in `branches`."""
    line, gap, top = 0.16, 0.22, 0.08
    boxes, links = [], []

    def box(text: str, x: float, width: int) -> float:
        boxes.append((x, top, wrapped(text, width)))
        return line * (boxes[-1][2].count("\n") + 1) + 0.05

    for step, leaving in zip(steps, [*exits, ""], strict=True):
        top += box(step, WIDTH / 2, 50) + gap
        if leaving:
            height = box(leaving, WIDTH * 0.78, 28)
            links.append(([WIDTH / 2, WIDTH * 0.78], [top + height / 2] * 2))
            top += height + gap
    centres = (np.arange(len(branches)) + 0.5) * WIDTH / len(branches)
    links += [
        ([WIDTH / 2] * 2, [0.18, top]),
        ([centres[0], centres[-1]], [top] * 2),
        *(([x, x], [top, top + gap]) for x in centres),
    ]
    top += gap
    top += max(box(branch, x, 76 // len(branches)) for branch, x in zip(branches, centres, strict=True))
    with canvas(top) as (figure, axes):
        axes.set(position=(0, 0, 1, 1), xlim=(0, WIDTH), ylim=(top, 0))
        axes.set_axis_off()
        for link in links:
            axes.plot(*link, color=_GREY, linewidth=0.9)
        for x, y, text in boxes:
            axes.text(
                x,
                y,
                text,
                ha="center",
                va="top",
                size=8.5,
                bbox={"fc": "white", "ec": _GREY, "boxstyle": "square,pad=0.5"},
            )
    return figure
