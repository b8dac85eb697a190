"""The tables and figures of a trial's report."""

from dataclasses import astuple
from functools import partial
from math import isnan

import numpy as np
import pandas as pd

from screeneval.analysis.mcnemar import Comparison
from screeneval.display.mcnemar import TrialText
from screeneval.display.tables import Cited, Shown, Table
from screeneval.display.view import Picture, draw, figure, frame, table
from screeneval.display.words import capital, count, counted, interval, number, p_value, percent, sentences, when
from screeneval.estimates import Array, Estimate
from screeneval.paired.cohort import DISEASED, EVERYONE, NEW, NONDISEASED, OLD
from screeneval.paired.mcnemar import VARIANTS, mcnemar
from screeneval.paired.rates import difference, proportion
from screeneval.paired.ratio import joint_limits, score_at, wald_ratio

_MEASURES = {"ppv": "Positive predictive value", "npv": "Negative predictive value"}
_RATIOS = ["True-positive ratio", "False-positive ratio"]


def _ratios(both: tuple[Comparison, Comparison] | None) -> list[Estimate]:
    return [outcome.ratio for outcome in both] if both else [Estimate(), Estimate()]


class TrialView(TrialText):
    @property
    def _heads(self) -> list[str]:
        return [self.settings.new_label or "New test", self.settings.old_label or "Old test"]

    @property
    def _ci(self) -> str:
        return f"{percent(1 - self.settings.alpha)} CI"

    @property
    def _outcomes(self) -> dict[str, tuple[Array, Comparison]]:
        trial = self.trial
        outcomes = {capital(self.terms.diseased.many): (DISEASED, trial.true_positives)}
        others = {"Recalls": (EVERYONE, trial.recalls), "False recalls": (NONDISEASED, trial.false_positives)}
        return outcomes | others if trial.has_nondiseased else outcomes

    @frame()
    def counts(self) -> pd.DataFrame:
        return self.trial.counts()

    @frame()
    def effective_counts(self) -> pd.DataFrame:
        rows = [astuple(outcome.effective) for outcome in (self.trial.true_positives, self.trial.false_positives)]
        observed = self.counts()
        return pd.DataFrame(np.transpose(rows), observed.index[:3], observed.columns[:2])

    @figure(lambda trial: trial.sources)
    def flow(self) -> Picture:
        trial, people, blank = self.trial, self.trial.tally.people, self.trial.sources[0].blank_rows
        condition, names = self.terms.condition, ["Both positive", "New test only", "Old test only", "Both negative"]
        branches = [
            f"{name}\n{row.sum():,} in all\n{row[0]:,} {condition}\n{row[1]:,} no {condition}\n{row[2]:,} no status"
            for name, row in zip(names, people, strict=True)
        ]
        steps = [
            f"{counted(len(trial.rows) + blank, 'row')} in the file",
            f"{trial.listed:,} screened and listed",
            f"{trial.listed - trial.excluded:,} with a result on both tests"
            + when(trial.unlisted, f", and {trial.unlisted:,} more who were negative on both and are not listed"),
        ]
        exits = [
            when(blank, counted(blank, "blank row")),
            when(trial.excluded, f"{trial.excluded:,} excluded: no result on one of the tests"),
        ]
        caption = sentences(
            "Every row of the file, by test results and disease status.",
            trial.indeterminate
            and f"{trial.indeterminate:,} with an indeterminate result count as {self.settings.indeterminate}.",
            not trial.complete and people[3, :2].any() and "The status of those negative on both tests is not used.",
        )
        alt = f"Flow diagram from {steps[0]} to {steps[-1]}, divided by test results."
        return Picture(draw.flow(steps, exits, branches), caption, alt)

    @table(lambda trial: trial.sources)
    def recoding(self) -> Table:
        return Table(self.trial.export.recoding, "How each value in the file was read, ignoring case and spaces.")

    def _paired(self, column: int, status: str) -> Table:
        (both, new_only, old_only, neither), (new, old) = self.trial.tally.people[:, column], self._heads
        rows = [
            ["Positive", both, new_only, both + new_only],
            ["Negative", old_only, neither if self.trial.complete else Shown(None, "unknown"), None],
            ["Total", both + old_only, None, None],
        ]
        caption = (
            f"{capital(self.terms.units.many)} {status} {self.terms.condition}"
            f"{when(self.trial.no_status, ', among those with a disease status')}, by the results of the two tests."
        )
        return Table(rows, caption, columns=[new, f"{old}: positive", f"{old}: negative", "Total"])

    @table()
    def diseased(self) -> Table:
        return self._paired(0, "with")

    @table(lambda trial: trial.has_nondiseased)
    def nondiseased(self) -> Table:
        return self._paired(1, "without")

    @table()
    def ratios(self) -> Table:
        score = f"Ratio (score {self._ci})"
        return Table(
            [
                [name, each.counts.new, each.counts.old, each.ratio, wald_ratio(each.effective, each.alpha)]
                for name, (_, each) in self._outcomes.items()
            ],
            "Positives on each test and their ratio, new over old. Wald's interval is only for comparison: "
            f"it is too narrow when few {self.terms.units} are discordant."
            + when(self.trial.corrected, " Counts are corrected for missed work-ups."),
            {**dict.fromkeys(self._heads, count), score: self.ratio_text},
            ["Outcome", *self._heads, score, f"Ratio (Wald {self._ci})"],
        )

    @figure()
    def forest(self) -> Picture:
        ratios, margin = {name: each.ratio for name, (_, each) in self._outcomes.items()}, self.settings.margin
        return Picture(
            draw.forest(ratios, "Ratio, new over old", margin),
            f"The ratios of {self.new} to {self.old}, with {self._ci}s."
            + when(margin, f" The margin applies to {self.terms.diseased}."),
            "Forest plot. " + " ".join(f"{name}: {interval(estimate)}." for name, estimate in ratios.items()),
        )

    @table(lambda trial: trial.screened)
    def rates(self) -> Table:
        cohort, alpha, rate, rows = self.trial.cohort, self.settings.alpha, f"Rate ({self._ci})", []
        for name, (outcome, _) in self._outcomes.items():
            for head, positive in zip(self._heads, (NEW * outcome, OLD * outcome), strict=True):
                fraction = f"{count(cohort.total(positive))}/{self.trial.screened:,}"
                rows.append([name, head, fraction, proportion(cohort, positive, alpha=alpha)])
            rows.append([name, "Difference", None, difference(cohort, outcome, alpha=alpha)])
        caption = "Rates per 1,000 screened, with Wilson's intervals, and new minus old, with Tango's."
        return Table(rows, caption, {rate: partial(interval, scale=1000)}, ["Outcome", "Test", "n/N", rate])

    @table()
    def tests(self) -> Table:
        trial = self.trial
        compared = {f"{capital(self.terms.diseased.many)} (sensitivities)": trial.true_positives}
        if trial.has_nondiseased:
            compared["False recalls (specificities)"] = trial.false_positives
        tests = [
            (name, VARIANTS[key], mcnemar(each.effective, key)) for name, each in compared.items() for key in VARIANTS
        ]
        if trial.has_nondiseased:
            tests += zip(["Both together"] * 2, ["global, 1 df", "joint, 2 df"], trial.combined_tests, strict=True)
        return Table(
            [
                [name, variant, None if isnan(each.statistic) else each.statistic, each.p]
                for name, variant, each in tests
            ],
            sentences(
                f"McNemar's test in four variants. The verdict uses the {VARIANTS[self.settings.test]} one.",
                (trial.corrected or self.settings.cluster)
                and "All are on effective counts, which allow for the design.",
                trial.has_nondiseased
                and "The global test asks whether one test is better on both counts, so a gain on one cancels a loss "
                "on the other. The joint test finds a difference of any kind.",
            ),
            {"χ²": lambda value: number(value, 3 if value < 1 else 2), "p": p_value},
            ["Comparison", "Variant", "χ²", "p"],
        )

    @table(lambda trial: trial.measures)
    def accuracy(self) -> Table:
        trial = self.trial
        subject = "Accuracy" if trial.complete else f"The share of each test’s positives who had {self.terms.condition}"
        return Table(
            [
                [_MEASURES.get(key, capital(key)), *(trial.accuracy(key, part) for part in ("new", "old", "ratio"))]
                for key in trial.measures
            ],
            f"{subject}, in per cent, with {self._ci}s.",
            dict.fromkeys(self._heads, partial(interval, decimals=1, scale=100)),
            ["Measure", *self._heads, "Ratio, new over old"],
        )

    @figure(
        lambda trial: all(each.counts.new * each.counts.old for each in (trial.true_positives, trial.false_positives))
    )
    def joint_region(self) -> Picture:
        true, false, alpha = (
            self.trial.true_positives.effective,
            self.trial.false_positives.effective,
            self.settings.alpha,
        )
        (critical, across), (_, up) = joint_limits(false, alpha), joint_limits(true, alpha)

        def statistic(x: Array, y: Array) -> Array:
            return np.asarray(score_at(false, x) ** 2 + score_at(true, y) ** 2)

        return Picture(
            draw.joint_region(statistic, critical, across, up, _RATIOS[::-1], self.settings.margin),
            f"The joint {percent(1 - alpha)} confidence region of the two ratios. "
            "In the upper left quarter the new test is better on both.",
            f"A shaded region around a false-positive ratio of {across.value:.2f} and a true-positive ratio of "
            f"{up.value:.2f}.",
        )

    @table(lambda trial: trial.no_status)
    def unverified(self) -> Table:
        trial = self.trial
        return Table(
            [
                [name, each.ratio, trial.verified_only(outcome), *trial.bounds(outcome)]
                for name, (outcome, each) in self._outcomes.items()
                if outcome is not EVERYONE
            ],
            f"Ratios with {self._ci}s. {self.handling()}",
            {"Lowest": 2, "Highest": 2},
            ["Outcome", "Corrected" if trial.corrected else "As analysed", "Verified only", "Lowest", "Highest"],
        )

    @table(lambda trial: trial.indeterminate)
    def indeterminate(self) -> Table:
        return Table(
            [
                [way + when(way == self.settings.indeterminate, " (main analysis)"), *_ratios(self.trial.counting(way))]
                for way in ("positive", "negative")
            ],
            f"Ratios with {self._ci}s, counting the {self.trial.indeterminate:,} with an indeterminate result both "
            "ways.",
            {_RATIOS[0]: self.ratio_text},
            ["Counted as", *_RATIOS],
        )

    @table(lambda trial: trial.settings.subgroup)
    def subgroups(self) -> Table:
        return Table(
            [
                [level or "Not recorded", counted.people.sum(), counted.people[:3, 0].sum(), *_ratios(both)]
                for level, (counted, both) in self.trial.subgroups.items()
            ],
            f"Ratios with {self._ci}s, by {self.settings.subgroup}. A ratio is not estimable without positives, or "
            f"without a verified {self.terms.units.one} in a pattern of results.",
            columns=["Subgroup", "Listed", f"{capital(self.terms.diseased.many)} seen", *_RATIOS],
        )

    @figure(lambda trial: trial.settings.subgroup)
    def subgroups_forest(self) -> Picture:
        ratios = {level or "Not recorded": _ratios(both)[0] for level, (_, both) in self.trial.subgroups.items()}
        return Picture(
            draw.forest(ratios, _RATIOS[0], self.settings.margin),
            f"The true-positive ratio by {self.settings.subgroup}, with {self._ci}s.",
            f"Forest plot of the true-positive ratio in {len(ratios)} subgroups.",
        )

    @figure(lambda trial: not trial.complete and trial.true_positives.counts.either)
    def missed_by_both(self) -> Picture:
        found, cases = self.trial.true_positives.counts, self.terms.diseased
        independent = found.missed_if_independent()
        missed = np.linspace(0, np.fmax(1.5 * independent, found.either), 100)
        curves = {f"New: {self.new}": found.new, f"Old: {self.old}": found.old}
        shares = [100 * each / (found.either + independent) for each in curves.values()]
        return Picture(
            draw.lines(
                {name: (missed, 100 * each / (found.either + missed)) for name, each in curves.items()},
                f"Assumed number of {cases} that both tests missed",
                "Sensitivity if so (%)",
                {"If the tests err independently": ([independent] * 2, shares)} if found.both else {},
            ),
            f"What the sensitivities would be, for each number of {cases} that both tests missed."
            + when(
                found.both, f" Were the tests independent, it would be {independent:,.1f}. The data cannot test that."
            ),
            f"Two curves of sensitivity, which fall as the assumed number of missed {cases} rises.",
        )

    @table()
    def stard(self) -> Table:
        items = [
            ("12a", "What counts as a positive result", "recoding"),
            ("14", "How accuracy was estimated and compared", "methods"),
            ("15", "Handling of indeterminate results", "indeterminate"),
            ("16", "Handling of missing data", "unverified" if self.trial.no_status else "flow"),
            ("17", "Analyses of variability", "subgroups"),
            ("19", "Flow of participants", "flow"),
            ("23", "Test results against the reference standard", "diseased"),
            ("24", "Estimates and their precision", "ratios"),
        ]
        return Table(
            [
                (*item, "The methods paragraph" if name == "methods" else Cited(name))
                for *item, name in items
                if self.has(name)
            ],
            "The STARD 2015 items that this report helps to cover. The others need facts that only the authors have.",
            columns=["Item", "Topic", "Where"],
        )
