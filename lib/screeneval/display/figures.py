"""The figures of ratios, sizes and flows. Each is a matplotlib Figure, which a notebook may edit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from math import isfinite, isnan
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from screeneval.display import words
from screeneval.display.axes import GREY, MARGIN, MARKERS, Series, curves, legend, name_rows, plain_ticks
from screeneval.display.canvas import COLOURS, WIDTH, canvas, panelled, wrapped
from screeneval.estimates import Array, Estimate


def lines(series: Series, xlabel: str, ylabel: str, marks: Series | None = None) -> Figure:
    """Curves that differ in colour and dash, with labelled points."""
    with canvas(2.9, 4.7) as (figure, axes):
        entries = curves(axes, series)
        for (label, point), marker in zip((marks or {}).items(), MARKERS, strict=False):
            entries[label] = axes.plot(*point, marker, color="black", markersize=5.5, clip_on=False)[0]
        axes.set(xlabel=wrapped(xlabel, 55), ylabel=wrapped(ylabel, 30))
        axes.grid(color="#e6e6e6")
        plain_ticks(axes.xaxis)
        plain_ticks(axes.yaxis)
        legend(axes, entries)
    return figure


def panels(parts: Mapping[str, Series], xlabel: str, ylabel: str) -> Figure:
    """Curves with their points, in titled panels that share a logarithmic scale."""
    values = [value for series in parts.values() for _, y in series.values() for value in np.ravel(y) if value > 0]
    low, high = _log_limits(values or [1])
    columns = min(len(parts), 2 if len(parts) == 4 else 3)
    rows = -(-len(parts) // columns)
    with panelled(2.9 if rows == 1 else 2.3 * rows, 4.7, rows, columns, sharey="all", hspace=0.55) as (figure, grid):
        for axes in grid.ravel()[len(parts) :]:
            axes.remove()
        for axes, (title, series) in zip(grid.ravel(), parts.items(), strict=False):
            entries = curves(axes, series)
            for line in axes.lines:
                line.set(marker="o", markersize=3)
            axes.set(yscale="log", ylim=(low, high), xlabel=wrapped(xlabel, 60 // columns))
            axes.set_title(wrapped(title, 60 // columns), size=9.5)
            axes.grid(color="#e6e6e6")
            ticks = list(dict.fromkeys(np.ravel(next(iter(series.values()))[0]).tolist()))
            axes.set_xticks(ticks[:: -(-len(ticks) * columns // 9)])
            if not isinstance(ticks[0], str):
                axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: words.significant(value, 6)))
            plain_ticks(axes.yaxis, high / low)
        for axes in grid[:, 0]:
            axes.set_ylabel(wrapped(ylabel, 30))
        legend(grid[0, -1], entries)
    return figure


def _log_limits(values: Iterable[float]) -> tuple[float, float]:
    finite = [value for value in values if value > 0 and isfinite(value)]
    pad = max(max(finite) / min(finite), 1.01) ** 0.08
    return min(finite) / pad, max(finite) * pad


def _rows_height(labels: Sequence[str]) -> float:
    return 0.3 + len(labels) * (0.14 + 0.2 * max(label.count("\n") + 1 for label in labels))


def _ratios(axes: Axes, labels: Sequence[str], rows: Sequence[Estimate | None], margins: Sequence[float]) -> None:
    """Ratios with their intervals on a log scale, and headings for None. An arrowhead marks an unbounded limit."""
    marks = [1, *margins]
    left, right = _log_limits([*marks, *(limit for each in rows if each for limit in astuple(each)[:3])])
    axes.set(xscale="log", xlim=(left, right))
    axes.axvline(1, color=GREY, linewidth=0.8)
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
    plain_ticks(axes.xaxis, right / left)
    name_rows(axes, labels, [words.interval(each, apart=marks) if each else "" for each in rows])
    for label, each in zip(axes.get_yticklabels(), rows, strict=True):
        label.set_fontweight("normal" if each else "bold")


def forest(rows: Mapping[str, Estimate], xlabel: str, margin: float | None = None) -> Figure:
    labels = [wrapped(label, 24) for label in rows]
    with canvas(_rows_height(labels), 3.6) as (figure, axes):
        _ratios(axes, labels, list(rows.values()), [margin] if margin else [])
        axes.set_xlabel(wrapped(xlabel, 50))
        if margin:
            axes.axvline(margin, **MARGIN)
            above = axes.get_xaxis_transform()
            axes.text(margin, 1.01, f"margin {margin:g}", transform=above, ha="center", va="bottom")
    return figure


def _grouped(rows: Iterable[tuple[str, str, Estimate]]) -> dict[str, list[tuple[str, Estimate]]]:
    groups: dict[str, list[tuple[str, Estimate]]] = {}
    for group, label, ratio in rows:
        groups.setdefault(group, []).append((wrapped(label, 34), ratio))
    return groups


def _height(labels: Sequence[str]) -> float:
    return len(labels) * (0.2 + 0.15 * max(label.count("\n") for label in labels))


def grouped_forest(rows: Iterable[tuple[str, str, Estimate]], xlabel: str, margin: float | None) -> Figure:
    """Rows of a group, a label and a ratio, on one scale. Each group has a heading."""
    lines = [line for group, own in _grouped(rows).items() for line in ((wrapped(group, 34), None), *own)]
    labels, ratios = zip(*lines, strict=True)
    with canvas(0.3 + _height(labels), 3.6) as (figure, axes):
        _ratios(axes, labels, ratios, [margin] if margin else [])
        axes.set_xlabel(wrapped(xlabel, 50))
        if margin:
            axes.axvline(margin, **MARGIN)
    return figure


def forests(rows: Iterable[tuple[str, str, Estimate]], xlabel: str, margins: Mapping[str, float]) -> Figure:
    """Likewise, where each group has a scale of its own, and may have a margin."""
    groups = _grouped(rows)
    heights = [_height([label for label, _ in own]) for own in groups.values()]
    spacing: dict[str, Any] = {"height_ratios": heights, "hspace": 0.55 * len(groups) / sum(heights)}
    with panelled((sum(heights) + 0.55 * (len(groups) - 1)) / 0.77, 3.6, len(groups), 1, **spacing) as (figure, grid):
        for axes, (group, own) in zip(grid[:, 0], groups.items(), strict=True):
            labels, ratios = zip(*own, strict=True)
            _ratios(axes, labels, ratios, [margins[group]] if group in margins else [])
            axes.set_title(wrapped(group, 40), loc="left", size=9.5, weight="bold", pad=3)
            if group in margins:
                axes.axvline(margins[group], **MARGIN)
        axes.set_xlabel(wrapped(xlabel, 50))
    return figure


def trade_off(points: Sequence[tuple[float, Estimate]], marks: Series, labels: Sequence[str]) -> Figure:
    """One ratio with its band against another, with lines where each is 1."""
    x, (y, low, high) = [at for at, _ in points], np.transpose([astuple(each) for _, each in points])
    figure = lines({"As the threshold moves": (x, y)}, labels[0], labels[1], marks)
    axes = figure.axes[0]
    axes.lines[0].set(marker=".")
    axes.fill_between(x, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    axes.axhline(1, color=GREY, linewidth=0.8)
    axes.axvline(1, color=GREY, linewidth=0.8)
    return figure


def shares(parts: Mapping[str, float], xlabel: str) -> Figure:
    """Bars for the parts of a whole."""
    labels = [wrapped(label, 28) for label in parts]
    with canvas(_rows_height(labels), 4.2) as (figure, axes):
        axes.barh(range(len(parts)), [100 * share for share in parts.values()], color=COLOURS[0], height=0.6)
        axes.set(xlabel=xlabel, xlim=(0, 100))
        name_rows(axes, labels, [words.percent(share, 1) for share in parts.values()])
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
        entries: dict[str, Artist] = {"No difference": axes.axhline(1, color=GREY, linewidth=0.8)}
        axes.axvline(1, color=GREY, linewidth=0.8)
        for margin, line, dashes in zip(margins, (axes.axvline, axes.axhline), (":", "--"), strict=True):
            if margin:
                entries[f"Margin {margin:g}"] = line(margin, color=COLOURS[1], linestyle=dashes, linewidth=1.2)
        axes.set(xscale="log", yscale="log", xlabel=labels[0], ylabel=labels[1])
        plain_ticks(axes.xaxis, xs[-1] / xs[0])
        plain_ticks(axes.yaxis, ys[-1] / ys[0])
        legend(axes, entries)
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
            axes.plot(*link, color=GREY, linewidth=0.9)
        for x, y, text in boxes:
            axes.text(
                x,
                y,
                text,
                ha="center",
                va="top",
                size=8.5,
                bbox={"fc": "white", "ec": GREY, "boxstyle": "square,pad=0.5"},
            )
    return figure
