"""The kinds of figure that the reports draw. Each returns a matplotlib Figure, which a notebook may edit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from math import isfinite, isnan, nan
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
from screeneval.display.canvas import COLOURS, DASHES, WIDTH, canvas, panelled, wrapped
from screeneval.estimates import Array, Estimate
from screeneval.roc.curves import Curve

Series = Mapping[str, tuple[ArrayLike, ArrayLike]]
GREY = "#666666"
MARKERS = "osD^vP"
MARGIN: dict[str, Any] = {"color": COLOURS[1], "linestyle": "--", "linewidth": 1.2}
_HOLLOW: dict[str, Any] = {"linestyle": "", "markerfacecolor": "none", "markersize": 6.5}
_MEAN: dict[str, Any] = {"marker": "D", "markersize": 6, "color": "black"}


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


def power_curves(
    parts: Mapping[str, Series], marks: Mapping[str, tuple[float, float] | None], target: float, xlabel: str
) -> Figure:
    """Powers in per cent, in titled panels side by side, each with a line at the `target` and perhaps a mark."""
    with panelled(2.9, 5.4, 1, len(parts), sharex="all", sharey="all") as (figure, (row,)):
        for axes, (title, series) in zip(row, parts.items(), strict=True):
            entries = curves(axes, series)
            axes.set(xlabel=wrapped(xlabel, 28), xlim=(0, axes.get_xlim()[1]), ylim=(0, 100.5))
            axes.axhline(target, color=GREY, linewidth=0.8)
            axes.plot(*marks[title] or ([], []), "o", color="black", markersize=5)
            axes.set_title(title, size=9.5)
            axes.grid(color="#e6e6e6")
            plain_ticks(axes.xaxis, most=3)
        row[0].set_ylabel("Power (%)")
        legend(row[-1], dict(reversed(entries.items())))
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
            line: dict[str, Any] = line_style(at) | {
                "marker": MARKERS[at % 6] * bool(own.point),
                "mec": "white",
                "ms": 7.5,
            }
            line["linestyle"] = line["linestyle"] if own.curve else ""
            for curve in own.curves:
                axes.plot(*curve, color=line["color"], alpha=0.25, linewidth=0.7)
            for cleared, found in own.points:
                axes.plot(1 - cleared, found, line["marker"], color=line["color"], alpha=0.35, markersize=3.5)
            if own.curve:
                axes.plot(*own.curve, **line_style(at))
            if own.point:
                x, y = own.point
                cross = [1 - x.low, 1 - x.high, nan, 1 - x.value, 1 - x.value], [y.value, y.value, nan, y.low, y.high]
                axes.plot(*cross, color=line["color"], linewidth=1, zorder=3)
                axes.plot(1 - x.value, y.value, **line, zorder=4, clip_on=False)
            entries[label] = Line2D([], [], **line)
        legend(axes, entries)
        axes.set(xlabel="False-positive fraction (1 − specificity)", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.005))
    return figure


def reader_changes(grid: Mapping[str, Mapping[str, Mapping[str, Estimate]]], margins: Mapping[str, float]) -> Figure:
    """Differences by comparison (a row of panels), measure (a column) and reader. The reader "" is their mean."""
    measures = list(dict.fromkeys(measure for panels in grid.values() for measure in panels))
    readers = [[*dict.fromkeys(who for own in row.values() for who in own if who), ""] for row in grid.values()]
    heights = [min(0.2 * len(own), 6 / len(grid)) + 0.2 for own in readers]
    size = sum(heights) + 0.8 * len(grid), 3.2 + 0.7 * len(measures)
    spacing: dict[str, Any] = {"height_ratios": heights, "hspace": 0.9 * len(grid) / sum(heights)}
    with panelled(*size, len(grid), len(measures), sharex="col", **spacing) as (figure, rows):
        for row, (title, panels), names, height in zip(rows, grid.items(), readers, heights, strict=True):
            for axes, measure in zip(row, measures, strict=True):
                axes.axvline(0, color=GREY, linewidth=0.8)
                if measure in margins:
                    axes.axvline(margins[measure], **MARGIN)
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
                name_rows(axes, [*labels, "Mean"] if axes is row[0] else [""] * len(names), ())
                plain_ticks(axes.xaxis, most=6 if len(measures) == 1 else 3)
                axes.tick_params(labelbottom=True)
                axes.set_xlabel(measure)
            row[0].set_title(wrapped(title, 50), loc="left", size=9.5, weight="bold")
    return figure


def _log_limits(values: Iterable[float]) -> tuple[float, float]:
    finite = [value for value in values if value > 0 and isfinite(value)]
    pad = max(max(finite) / min(finite), 1.01) ** 0.08
    return min(finite) / pad, max(finite) * pad


def name_rows(axes: Axes, labels: Sequence[str], notes: Sequence[str]) -> None:
    """Name each row on the left and annotate it on the right."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    for row, note in enumerate(notes):
        axes.text(1.03, row, note, transform=axes.get_yaxis_transform(), va="center")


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


class Simulations(NamedTuple):
    """Simulated values with their Monte Carlo SEs, and the `published` ones, which are NaN where there is none."""

    x: Array
    value: Array
    mcse: Array
    published: Array


def performance(grid: Mapping[str, Mapping[str, Mapping[str, Simulations]]], levels: Mapping[str, float]) -> Figure:
    """Series by measure (a row of panels) and by what varies (a column). Some measures have `levels` to be near."""
    across = list(next(iter(grid.values())))
    names = list(dict.fromkeys(name for row in grid.values() for series in row.values() for name in series))
    entries: dict[str, Artist] = {}
    size = 2.9 if len(grid) == 1 else 2 * len(grid), 2 + 2.1 * len(across)
    with panelled(*size, len(grid), len(across), sharex="col", hspace=0.15, wspace=0.35) as (figure, rows):
        for row, (measure, panels) in zip(rows, grid.items(), strict=True):
            for axes, (xlabel, series) in zip(row, panels.items(), strict=True):
                ticks = np.unique(np.concatenate([own.x for own in series.values()]))
                for name, own in series.items():
                    at = names.index(name)
                    x = np.searchsorted(ticks, own.x) + 0.08 * (at - (len(names) - 1) / 2)
                    style = line_style(at) | {"linewidth": 1.1, "marker": MARKERS[at % 6], "markersize": 3.5}
                    (entries[name],) = axes.plot(x, own.value, **style)
                    axes.vlines(x, own.value - 1.96 * own.mcse, own.value + 1.96 * own.mcse, style["color"], lw=1)
                    axes.plot(x, own.published, **style | _HOLLOW)
                if measure in levels:
                    axes.axhline(levels[measure], color=GREY, linewidth=0.8, zorder=0)
                shown = range(0, len(ticks), -(-len(ticks) // 5))
                axes.set_xticks(shown, [words.significant(ticks[at], 6) for at in shown])
                axes.set_xlabel(wrapped(xlabel, 28) if axes in rows[-1] else "")
                plain_ticks(axes.yaxis, most=4)
            row[0].set_ylabel(measure)
        figure.align_ylabels()
        if any(
            np.isfinite(own.published).any() for row in grid.values() for each in row.values() for own in each.values()
        ):
            entries["The paper's"] = Line2D([], [], color=GREY, marker="o", **_HOLLOW)
        legend(rows[0, -1], entries)
    return figure


def dots(series: Mapping[str, Sequence[Estimate]], labels: Sequence[str], xlabel: str, claimed: float) -> Figure:
    """Rows with a point from each series, and a bar where it has limits. A dashed line marks what is `claimed`."""
    with canvas(0.4 + 0.36 * len(labels), 3.8) as (figure, axes):
        entries: dict[str, Artist] = {}
        for at, (name, own) in enumerate(series.items()):
            y, (value, low, high) = (
                np.arange(len(own)) + 0.2 * at - 0.1 * (len(series) - 1),
                np.transpose([astuple(each) for each in own]),
            )
            style: dict[str, Any] = {"color": COLOURS[at], "marker": MARKERS[at], "linestyle": "", "markersize": 5}
            (entries[name],) = axes.plot(value, y, **style | (_HOLLOW if np.isnan(low).all() else {}))
            axes.hlines(y, low, high, COLOURS[at], linewidth=1.2)
        axes.axvline(0, color=GREY, linewidth=0.8)
        entries["The claim"] = axes.axvline(claimed, color=GREY, linestyle="--", linewidth=1.2)
        axes.set_xlabel(wrapped(xlabel, 45))
        plain_ticks(axes.xaxis)
        name_rows(axes, labels, ())
        legend(axes, entries)
    return figure
