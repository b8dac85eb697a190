"""The tables and figures of a sample size."""

from functools import partial
from math import nan
from typing import Any

import numpy as np

from screeneval.analysis.sample_size import Size, Sizing
from screeneval.display.sample_size import ENDPOINTS, SizeText
from screeneval.display.tables import Shown, Table
from screeneval.display.view import Picture, draw, figure, paragraph, table
from screeneval.display.words import capital, chance, listed, percent, sentences, significant, when
from screeneval.paired.design import Sensitivities

_READINGS = {"paper": "Schatzkin, as in the worked example", "unpaired": "Schatzkin, formula 3 as it reads"}


_TITLES = {
    "sensitivity_old": "old sensitivity",
    "sensitivity_new": "new sensitivity",
    "missed_by_new": "share missed by the new test",
    "false_positive_old": "old false-positive rate",
    "false_positive_new": "new false-positive rate",
    "ratio": "true-positive ratio",
    "alpha": "significance level",
}


def _title(parameter: str) -> str:
    return _TITLES.get(parameter, parameter.replace("_", " ").replace("false positive", "false-positive"))


def _typed(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.10g}"


class SizeView(SizeText):
    @figure()
    def power(self) -> Picture:
        sizing, screened = self.sizing, self.sizing.needed
        sizes = np.unique(np.linspace(0.1, 1.5, 15 if sizing.others or sizing.posterior else 29) * screened).astype(int)
        curves: dict[str, Any] = {capital(self.cases.many) if sizing.others else "As assumed": sizing.power}
        if sizing.posterior:
            curves["Averaged over the pilot's error"] = sizing.posterior.power
        if sizing.others:
            curves |= {
                capital(ENDPOINTS[name]): partial(sizing.power, design=each) for name, each in sizing.others.items()
            }
            curves["All together"] = sizing.joint_power
        elif self._on_worst() and isinstance(sizing.worst_size, int):
            name = "Worst case" if sizing.by_sensitivity else f"New test misses {percent(sizing.worst)}"
            curves[name] = partial(sizing.power, design=sizing.worst_design)
        return Picture(
            draw.lines(
                {name: (sizes, [100 * each(max(n, 1)) for n in sizes.tolist()]) for name, each in curves.items()},
                f"{capital(self.units.many)} screened",
                "Power (%)",
                {self.units(screened): (screened, 100 * sizing.joint_power(screened))},
            ),
            "Power against the number screened.",
            f"A rising curve of power, which reaches {self.wanted} at {self.units(screened)}.",
        )

    @paragraph()
    def two_steps(self) -> str:
        sizing, (cases, assured) = self.sizing, self.sizing.two_steps
        return sentences(
            f"Among {self.units(sizing.screened)}, {significant(sizing.screened * sizing.case_rate)} cases are",
            f"expected ({self.cases}{', found or not' if sizing.by_sensitivity else ' that either test finds'}"
            f"{when(self.settings.attendance < 1, ', in those who would attend')}).",
            f"The two-step size {'takes the pilot’s estimates as true' if sizing.posterior else 'is more cautious'}. "
            f"It fixes the number of {when(self.settings.design_effect > 1, 'independent ')}cases that gives the "
            f"power, {cases:,}, and",
            f"screens enough {self.units} to get that many with probability {percent(self.settings.assurance)},",
            f"which is {assured:,}.",
        )

    @property
    def _axis(self) -> str:
        return f"Correlation among {self.cases}" if self.sizing.by_sensitivity else "Share missed by the new test"

    @figure()
    def dependence(self) -> Picture:
        along, mark = self.sizing.along_dependence(), (self.assumed.dependence, self.sizing.at_estimate)
        curve = {"Exact size": (list(along), list(along.values()))}
        return Picture(
            draw.lines(curve, self._axis, f"{capital(self.units.many)} to screen", {"As assumed": mark}),
            f"The size across {'the whole feasible' if self.sizing.by_sensitivity else 'a'} range of dependence "
            "between the tests.",
            f"The size runs from {min(along.values()):,} to {self.units(max(along.values()))}.",
        )

    @table()
    def grid(self) -> Table:
        varied, steps = self.sizing.variants()
        heads = [f"{capital(varied)} {step:.6g}" for step in steps]
        if varied == "ratio" and isinstance(self.assumed, Sensitivities):
            heads = [f"New sensitivity {percent(step * self.assumed.old)}" for step in steps]
        rows = [
            [
                Shown(None, cell or "Lowest possible") if cell is None or isinstance(cell, str) else cell
                for cell in (value, *sizes)
            ]
            for value, sizes in self.sizing.grid().items()
        ]
        caption = sentences(
            f"{capital(self.units.many)} to screen for {self.wanted} power, under other assumptions.",
            self.sizing.others and f"These sizes are for the {self.cases} alone.",
            self.sizing.posterior and "They leave out the pilot's error.",
        )
        return Table(rows, caption, columns=[self._axis, *heads])

    @table()
    def approximations(self) -> Table:
        sizing, powers = self.sizing, ["Power with these cases", f"Power with these {self.units}"]
        sizes = sizing.approximations() | {_READINGS[name]: size for name, size in sizing.readings.items()}
        sizes |= {"Exact, two steps": sizing.two_steps, "Exact": Size(None, sizing.at_estimate)}
        return Table(
            [
                [name, cases, cases and sizing.power_of_cases(cases), n, sizing.power(n)]
                for name, (cases, n) in sizes.items()
            ],
            f"Each method's size, and the exact power that it really gives; the target is {self.wanted}. "
            "Two-step sizes include the assurance of getting the cases. The others rest on the expected number."
            + when(sizing.others, f" All are for the {self.cases} alone.")
            + when(sizing.posterior, " All take the pilot's estimates as true."),
            dict.fromkeys(powers, chance),
            ["Method", "Cases", powers[0], capital(self.units.many), powers[1]],
        )

    @paragraph(lambda sizing: sizing.readings)
    def two_readings(self) -> str:
        sizing, chances = self.sizing, self.sizing.independent.chances
        paper, unpaired = sizing.readings["paper"], sizing.readings["unpaired"]
        return (
            "Here the formula as it reads has "
            f"{significant(chances.discordant - (chances.new - chances.old) ** 2, 4)}, which gives {unpaired.cases:,} "
            f"cases and {self.units(unpaired.screened)}. The example's version has "
            f"{significant(chances.discordant, 4)}, which gives {paper.cases:,} cases and "
            f"{self.units(paper.screened)}. The paper calls its first step conservative. Under this report's "
            f"assumptions {paper.cases:,} cases have an exact power of "
            f"{percent(sizing.power_of_cases(paper.cases or 0), 1)}, so it "
            f"is{when(not sizing.paper_is_conservative, ' not')}."
        )

    @paragraph()
    def randomised(self) -> str:
        size, paired = self.sizing.randomised, self.sizing.at_estimate
        return (
            f"A randomised trial, in which each has one test, would need {self.units(size)} in two equal arms for the "
            f"{self.cases} alone, by the score test of two Poisson rates. That is {significant(size / paired, 2)} "
            f"times the {paired:,} of the paired "
            f"design{when(self.sizing.posterior, ', both at the pilot’s estimates')}."
        )

    @table(lambda sizing: sizing.settings.scenarios)
    def scenarios(self) -> Table:
        found = self.sizing.scenarios
        sizes = {"screened": "screened"} | ({"overall_screened": "needed"} if self.settings.false_positive_old else {})
        sizes |= {"estimate_screened": "at_estimate"} if self.settings.pilot else {}

        def cell(sizing: Sizing | str, size: str) -> Any:
            if isinstance(sizing, str):
                return Shown(None, sizing)
            return (
                Shown(None, "out of reach") if sizing.out_of_reach and size != "at_estimate" else getattr(sizing, size)
            )

        rows = [[*changes.values(), *(cell(each, size) for size in sizes.values())] for changes, each in found]
        names, long = list(self.settings.varied), len(rows) > 60
        titles = {name: capital(_title(name)) for name in names}
        titles["screened"] = f"For the {self.cases} alone" if "overall_screened" in sizes else "To screen"
        titles |= {"overall_screened": "For all endpoints", "estimate_screened": "If the pilot's estimates are true"}
        caption = f"{capital(self.units.many)} to screen in each scenario{'.' * (not long)}"
        return Table(rows, caption, dict.fromkeys(names, _typed), [*names, *sizes], long, titles=titles)

    @figure(lambda sizing: sizing.settings.scenarios)
    def scenarios_plot(self) -> Picture:
        varied, sizes = self.settings.varied, dict[tuple[str, str], tuple[list[Any], list[float]]]()
        across, *others = sorted(varied, key=lambda name: (isinstance(varied[name][0], str), -len(varied[name])))
        lined = [name for name in others if len(varied[name]) <= 12][:1]
        panelled = [name for name in others if name not in lined and len(varied[name]) <= 6][:1]
        held = {name: varied[name][0] for name in others if name not in lined + panelled}

        def label(changes: dict[str, Any], names: Any) -> str:
            return listed(f"{_title(name)} {_typed(changes[name])}" for name in names) if names else ""

        for changes, each in sorted(self.sizing.scenarios, key=lambda scenario: scenario[0][across]):
            if held.items() <= changes.items():
                x, y = sizes.setdefault(
                    (capital(label(changes, panelled)), capital(label(changes, lined)) or "Size"), ([], [])
                )
                x.append(changes[across])
                y.append(nan if isinstance(each, str) or each.out_of_reach else each.needed)
        panels = {title: {line: own for (panel, line), own in sizes.items() if panel == title} for title, _ in sizes}
        return Picture(
            draw.panels(panels, capital(_title(across)), f"{capital(self.units.many)} to screen"),
            f"The size in the scenarios{when(held, f' with {label(held, held)}')}. The scale is logarithmic, and a "
            "scenario without a size has no point.",
            f"Curves of the size against the {_title(across)}, over {len(self.sizing.scenarios)} scenarios.",
        )
