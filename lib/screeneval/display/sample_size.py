"""The sentences, tables and figures of a sample size."""

from dataclasses import replace
from math import isnan

import numpy as np

from screeneval.analysis.sample_size import Size, Sizing
from screeneval.display.tables import Shown, Table
from screeneval.display.terms import PEOPLE, Noun, Terms
from screeneval.display.view import Picture, View, draw, figure, paragraph, table
from screeneval.display.words import capital, chance, percent, sentences, significant, when
from screeneval.paired.design import Sensitivities, at_ratio
from screeneval.paired.mcnemar import VARIANTS
from screeneval.paired.power import exact_power

_READINGS = {"paper": "Schatzkin, as in the worked example", "unpaired": "Schatzkin, formula 3 as it reads"}


class SizeView(View):
    def __init__(self, sizing: Sizing) -> None:
        super().__init__(sizing)
        self.sizing, self.settings, self.assumed = sizing, sizing.settings, sizing.assumed
        self.terms = Terms.of(self.settings, PEOPLE)
        self.units, self.cases, self.wanted = self.terms.units, self.terms.diseased, percent(self.settings.power)

    def _dependence(self, value: float) -> str:
        if self.sizing.by_sensitivity:
            return f"a correlation of {significant(value)} between the tests among {self.cases}"
        return f"that the new test misses {percent(value)} of the old test's {self.cases}"

    def _setting(self) -> str:
        assumed = self.assumed
        if isinstance(assumed, Sensitivities):
            setting = (
                f"sensitivities of {percent(assumed.old * assumed.ratio)} for the new test and {percent(assumed.old)} "
                f"for the old, a prevalence of {significant(1000 * assumed.prevalence, 6)} per 1,000"
            )
        else:
            setting = (
                f"that the old test finds {significant(1000 * assumed.rate, 6)} {self.cases} per 1,000 screened, "
                f"that the new test finds {when(assumed.ratio != 1, f'{assumed.ratio:g} times ')}as many"
            )
        return f"{setting}, and {self._dependence(assumed.dependence)}"

    def _aim(self) -> str:
        finds = f"finds {'more' if self.sizing.seeks_more else 'fewer'} {self.cases}"
        return f"that the new test {'is non-inferior' if self.settings.margin else finds}"

    def _test(self) -> str:
        alpha, margin = self.settings.alpha, self.settings.margin
        if margin:
            return (
                f"the score test for the true-positive ratio, at a one-sided level of {alpha / 2:g} and a margin of "
                f"{margin:g}"
            )
        return f"the {VARIANTS[self.settings.test]} McNemar test, at a two-sided level of {alpha:g}"

    def _on_worst(self) -> str:
        worst, size = self.sizing.worst, self.sizing.worst_size
        if worst == self.assumed.dependence:
            return ""
        return sentences(
            f"In the worst case, the lowest possible correlation of {significant(worst)},"
            if self.sizing.by_sensitivity
            else f"If the new test misses {percent(worst)} instead,",
            f"the trial needs {size:,}." if isinstance(size, int) else f"there is no exact size ({size}).",
        )

    def _on_margin(self) -> str:
        found, margin = 1000 * self.sizing.old_rate, self.settings.margin or 0
        return when(
            margin,
            f"The margin accepts a loss of {significant(found * (1 - margin))} {self.cases} per 1,000 screened, "
            f"out of the {significant(found)} that the old test finds.",
        )

    def _on_attendance(self) -> str:
        return when(
            self.settings.attendance < 1,
            f"The size allows for {percent(self.settings.attendance)} of positives attending their work-up, whatever "
            f"their results, and is for comparing the {self.cases} that are verified.",
        )

    def _on_units(self) -> str:
        return when(self.settings.unit, f"The {self.units} are taken to be independent of one another.")

    def _on_recalls(self) -> str:
        sizing, settings, design = self.sizing, self.settings, self.sizing.recall_design
        if not design:
            return ""
        size, new, old = sizing.recall_size, percent(design.chances.new), percent(design.chances.old)
        comparing = sentences(
            f"Comparing false-positive rates of {new} (new) and {old} (old), with a correlation of",
            f"{significant(settings.false_positive_correlation or 0)}, by the {VARIANTS[settings.test]} McNemar test",
            f"needs {self.units(size)}." if isinstance(size, int) else f"has no exact size ({size}).",
        )
        return sentences(
            comparing if design.attainable else f"Both tests are assumed to have a false-positive rate of {old}.",
            f"The {'false positives' if sizing.recalls_decide else self.cases} decide the size needed.",
            f"Among {when(settings.planned, 'the planned ')}{self.units(settings.planned or sizing.needed)},",
            f"about {sizing.work_ups:,.0f} work-ups are expected.",
        )

    def _on_planned(self) -> str:
        sizing, assumed, planned = self.sizing, self.assumed, self.settings.planned
        if not planned:
            return ""
        opening = (
            f"With the planned {self.units(planned)}, the power for {self.cases} is {chance(sizing.power(planned))}."
        )
        if isnan(ratio := sizing.detectable_ratio):
            return f"{opening} No effect in this direction gives them {self.wanted} power."
        effect = f"a true-positive ratio of {ratio:.3f} or {'more' if sizing.seeks_more else 'less'}"
        if isinstance(assumed, Sensitivities):
            effect += f" (a new sensitivity of {percent(ratio * assumed.old, 1)})"
        if (moved := at_ratio(assumed, ratio).dependence) != assumed.dependence:
            effect += f", assuming instead {self._dependence(round(moved, 3))}, the nearest that such a ratio allows"
        return f"{opening} They have {self.wanted} power for {effect}."

    def verdict(self) -> list[str]:
        sizing = self.sizing
        return [
            f"Screen {self.units(sizing.screened)} for {self.wanted} power to show {self._aim()}."
            + when(sizing.recalls_decide, f" Screen {sizing.needed:,} to compare the false positives too."),
            sentences(f"This assumes {self._setting()}.", self._on_worst(), self._on_attendance(), self._on_units()),
            sentences(
                f"The analysis is {self._test()}. Its exact power is {percent(sizing.power(sizing.screened), 1)},",
                f"and its exact type I error {significant(sizing.type_one_error, 2)}.",
                self._on_margin(),
            ),
            self._on_recalls(),
            self._on_planned(),
        ]

    @figure()
    def power(self) -> Picture:
        sizing, screened = self.sizing, self.sizing.screened
        sizes, curves = np.unique(np.linspace(0.1, 1.5, 29) * screened).astype(int), {"As assumed": sizing.design}
        if self._on_worst() and isinstance(sizing.worst_size, int):
            name = "Worst case" if sizing.by_sensitivity else f"New test misses {percent(sizing.worst)}"
            curves[name] = sizing.design_of(replace(self.assumed, dependence=sizing.worst))
        return Picture(
            draw.lines(
                {name: (sizes, [100 * exact_power(each, n) for n in sizes]) for name, each in curves.items()},
                f"{capital(self.units.many)} screened",
                "Exact power (%)",
                {self.units(screened): (screened, 100 * sizing.power(screened))},
            ),
            "Exact power against the number screened.",
            f"A rising curve of power, which reaches {self.wanted} at {self.units(screened)}.",
        )

    @paragraph()
    def two_steps(self) -> str:
        sizing, (cases, assured) = self.sizing, self.sizing.two_steps
        return sentences(
            f"Among {self.units(sizing.screened)}, {significant(sizing.screened * sizing.design.case_rate)} cases are",
            f"expected ({self.cases}{', found or not' if sizing.by_sensitivity else ' that either test finds'}"
            f"{when(self.settings.attendance < 1, ', in those who would attend')}).",
            f"The two-step size is more cautious. It fixes the number of cases that gives the power, {cases:,}, and",
            f"screens enough {self.units} to get that many with probability {percent(self.settings.assurance)},",
            f"which is {assured:,}.",
        )

    @property
    def _axis(self) -> str:
        return f"Correlation among {self.cases}" if self.sizing.by_sensitivity else "Share missed by the new test"

    @figure()
    def dependence(self) -> Picture:
        along, mark = self.sizing.along_dependence(), (self.assumed.dependence, self.sizing.screened)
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
        caption = f"{capital(self.units.many)} to screen for {self.wanted} power, under other assumptions."
        return Table(rows, caption, columns=[self._axis, *heads])

    @table()
    def approximations(self) -> Table:
        sizing, powers = self.sizing, ["Power with these cases", f"Power with these {self.units}"]
        sizes = sizing.approximations() | {_READINGS[name]: size for name, size in sizing.readings.items()}
        sizes |= {"Exact, two steps": sizing.two_steps, "Exact": Size(None, sizing.screened)}
        return Table(
            [
                [name, cases, cases and sizing.power_of_cases(cases), n, sizing.power(n)]
                for name, (cases, n) in sizes.items()
            ],
            f"Each method's size, and the exact power that it really gives; the target is {self.wanted}. "
            "Two-step sizes include the assurance of getting the cases. The others rest on the expected number.",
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
    def protocol(self) -> str:
        sizing, planned = self.sizing, self.settings.planned
        subjects = self.units if self.settings.unit else Noun("participant", "participants")
        return sentences(
            f"Every {subjects.one} will undergo both tests, and those positive on either will be referred for the",
            f"reference procedure. {capital(self.terms.condition)} detection will be compared by {self._test()}.",
            self._on_margin(),
            f"We assume {self._setting()}.",
            self._on_attendance(),
            self._on_units(),
            f"By exact enumeration of the outcomes, {subjects(sizing.screened)} give",
            f"{percent(sizing.power(sizing.screened), 1)} power to show {self._aim()},",
            f"with a type I error of {significant(sizing.type_one_error, 2)}.",
            self._on_worst(),
            self._on_recalls(),
            f"We will screen {subjects(planned)}, which gives {chance(sizing.power(planned))} power for "
            f"{self.terms.condition} detection."
            if planned
            else f"We will therefore screen {subjects(sizing.needed)}.",
        )
