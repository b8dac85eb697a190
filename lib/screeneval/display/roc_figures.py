"""The figures of ratings: ROC curves, readers, and simulated and planned studies."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from math import nan
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from screeneval.display import words
from screeneval.display.axes import GREY, MARGIN, MARKERS, Series, curves, legend, line_style, name_rows, plain_ticks
from screeneval.display.canvas import COLOURS, canvas, panelled, wrapped
from screeneval.estimates import Array, Estimate
from screeneval.roc.curves import Curve

_HOLLOW: dict[str, Any] = {"linestyle": "", "markerfacecolor": "none", "markersize": 6.5}
_MEAN: dict[str, Any] = {"marker": "D", "markersize": 6, "color": "black"}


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
                axes.set(xlabel=wrapped(xlabel, 28) if axes in rows[-1] else "", xlim=(-0.5, len(ticks) - 0.5))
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
