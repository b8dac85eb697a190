"""The tables and figures of a trial's primary comparison."""

from contextlib import suppress
from functools import partial
from math import isnan

import numpy as np
import pandas as pd

from screeneval.analysis.pair import Comparison
from screeneval.display.mcnemar_strategies import RATIOS, StrategiesView
from screeneval.display.tables import Cited, Shown, Table
from screeneval.display.view import Picture, draw, figure, frame, table
from screeneval.display.words import capital, count, counted, interval, number, p_value, percent, sentences, when
from screeneval.errors import InputError
from screeneval.estimates import Array, Estimate
from screeneval.paired.cohort import DISEASED, EVERYONE, NEW, NONDISEASED, OLD, Cohort
from screeneval.paired.mcnemar import VARIANTS, mcnemar
from screeneval.paired.rates import difference, proportion
from screeneval.paired.ratio import deviate, joint_limits, wald_ratio

_MEASURES = {"ppv": "Positive predictive value", "npv": "Negative predictive value"}


def _titles(heads: list[str]) -> dict[str, str]:
    return {head: capital(head) for head in heads}


class TrialView(StrategiesView):
    @property
    def _outcomes(self) -> dict[str, tuple[Cohort, Array, Comparison]]:
        pair, false = self.pair, capital(self.false.many)
        outcomes = {capital(self.terms.diseased.many): (pair.cohort, DISEASED, pair.true_positives)}
        if self.trial.has_nondiseased:
            outcomes["Recalls" if false == "False recalls" else "Positives"] = pair.cohort, EVERYONE, pair.positives
            outcomes[false] = pair.cohort, NONDISEASED, pair.false_positives
        if self.settings.recalled:
            outcomes["Recalls"] = pair.called, EVERYONE, pair.recalls
        if pair.has_consensus and pair.false_recalls.counts.either:
            outcomes["False recalls"] = pair.called, NONDISEASED, pair.false_recalls
        return outcomes

    @frame()
    def counts(self) -> pd.DataFrame:
        return self.trial.counts()

    @frame()
    def effective_counts(self) -> pd.DataFrame:
        rows = [outcome.counts.effective().counts for outcome in (self.pair.true_positives, self.pair.false_positives)]
        observed = self.counts()
        return pd.DataFrame(np.transpose(rows), observed.index[:3], observed.columns[:2])

    @figure(lambda trial: trial.sources)
    def flow(self) -> Picture:
        trial, people, blank = self.trial, self.pair.tally, self.trial.sources[0].blank_rows
        condition, names = self.terms.condition, ["Both positive", "New test only", "Old test only", "Both negative"]
        branches = [
            f"{name}\n{row.sum():,} in all\n{row[0]:,} {condition}\n{row[1]:,} no {condition}\n{row[2] - gone:,} no "
            "status" + when(self.settings.recalled, f"\n{gone:,} dismissed")
            for name, row, gone in zip(names, people, self.pair.dismissed, strict=True)
        ]
        steps = [
            f"{counted(len(trial.export.count) + blank, 'row')} in the file",
            f"{self.terms.units(trial.listed)} listed",
            f"{trial.listed - trial.excluded:,} with a result on both tests"
            + when(
                trial.census.unlisted,
                f", and {trial.census.unlisted:,} more who were negative on both and are not listed",
            ),
        ]
        exits = [
            when(blank, counted(blank, "blank row")),
            when(trial.excluded, f"{trial.excluded:,} excluded: no result on one of the tests"),
        ]
        caption = sentences(
            "Every row of the file, by test results and disease status.",
            trial.several and f"The new test is {self.new}.",
            self.pair.indeterminate
            and f"{self.pair.indeterminate:,} with an indeterminate result count as {self.settings.indeterminate}.",
            not trial.complete
            and people[3, :2].any()
            and "The ratios do not use the status of those negative on both tests.",
        )
        alt = f"Flow diagram from {steps[0]} to {steps[-1]}, divided by test results."
        return Picture(draw.flow(steps, exits, branches), caption, alt)

    @table(lambda trial: trial.sources)
    def recoding(self) -> Table:
        return Table(self.trial.export.recoding, "How each value in the file was read, ignoring case and spaces.")

    def _paired(self, column: int, status: str) -> Table:
        dismissed = self.pair.dismissed * column
        (both, new_only, old_only, neither), (new, old) = self.pair.tally[:, column] + dismissed, self._heads
        unknown = f"at least {neither:,}" if neither and not column else "unknown"
        rows = [
            ["Positive", both, new_only, both + new_only],
            ["Negative", old_only, neither if self.trial.complete else Shown(None, unknown), None],
            ["Total", both + old_only, None, None],
        ]
        caption = (
            f"{capital(self.terms.units.many)} {status} {self.terms.condition}"
            f"{when(self.pair.tally[: 3 + self.trial.complete, 2].any(), ', among those with a disease status')}"
            f"{when(dismissed.any(), ' or dismissed at consensus')}, by the results of the two tests."
        )
        heads = [new, f"{old}: positive", f"{old}: negative", "Total"]
        return Table(rows, caption, columns=heads, titles=_titles(heads))

    @table()
    def diseased(self) -> Table:
        return self._paired(0, "with")

    @table(lambda trial: trial.has_nondiseased)
    def nondiseased(self) -> Table:
        return self._paired(1, "without")

    @table()
    def ratios(self) -> Table:
        ratio = f"Ratio ({self._ci})"
        return Table(
            [
                [name, each.counts.new, each.counts.old, each.ratio, each.test.p]
                for name, (*_, each) in self._outcomes.items()
            ],
            f"Positives on each test and their ratio, new over old, with score intervals and the "
            f"{VARIANTS[self.settings.test]} McNemar test."
            + when(self.pair.corrected, " Counts are corrected for missed work-ups."),
            {**dict.fromkeys(self._heads, count), ratio: self.ratio_text, "p": p_value},
            ["Outcome", *self._heads, ratio, "p"],
            titles=_titles(self._heads),
        )

    @table()
    def intervals(self) -> Table:
        heads = [f"Ratio ({kind} {self._ci})" for kind in ("score", "Wald")]
        return Table(
            [[name, each.ratio, wald_ratio(each.counts, each.alpha)] for name, (*_, each) in self._outcomes.items()],
            f"The score interval beside Wald's, which is too narrow when few {self.terms.units} are discordant.",
            dict.fromkeys(heads, self.ratio_text),
            ["Outcome", *heads],
        )

    @figure(lambda trial: not trial.several)
    def forest(self) -> Picture:
        ratios, margin = {name: each.ratio for name, (*_, each) in self._outcomes.items()}, self.settings.margin
        return Picture(
            draw.forest(ratios, "Ratio, new over old", margin),
            f"The ratios of {self.new} to {self.old}, with {self._ci}s."
            + when(margin, f" The margin applies to {self.terms.diseased}."),
            "Forest plot. " + " ".join(f"{name}: {interval(estimate)}." for name, estimate in ratios.items()),
        )

    @table(lambda trial: trial.screened)
    def rates(self) -> Table:
        alpha, rate, rows = self.settings.alpha, f"Rate ({self._ci})", []
        for name, (cohort, outcome, _) in self._outcomes.items():
            for head, positive in zip(self._heads, (NEW * outcome, OLD * outcome), strict=True):
                fraction = f"{count(cohort.total(positive))}/{self.trial.screened:,}"
                rows.append([name, head, fraction, proportion(cohort, positive, alpha=alpha)])
            rows.append([name, "Difference", None, difference(cohort, outcome, alpha=alpha)])
        caption = "Rates per 1,000 screened, with Wilson's intervals, and new minus old, with Tango's."
        return Table(rows, caption, {rate: partial(interval, scale=1000)}, ["Outcome", "Test", "n/N", rate])

    @table()
    def tests(self) -> Table:
        trial = self.trial
        compared = {f"{capital(self.terms.diseased.many)} (sensitivities)": self.pair.true_positives}
        if trial.has_nondiseased:
            compared[f"{capital(self.false.many)} (specificities)"] = self.pair.false_positives
        tests = [
            (name, VARIANTS[key], mcnemar(each.counts, key)) for name, each in compared.items() for key in VARIANTS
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
                (self.pair.corrected or self.settings.cluster)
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
                [_MEASURES.get(key, capital(key)), *(self.pair.accuracy(key, part) for part in ("new", "old", "ratio"))]
                for key in trial.measures
            ],
            f"{subject}, in per cent, with {self._ci}s.",
            dict.fromkeys(self._heads, partial(interval, decimals=1, scale=100)),
            ["Measure", *self._heads, "Ratio, new over old"],
            titles=_titles(self._heads),
        )

    @figure(
        lambda trial: all(
            0 < each.ratio.low < each.ratio.high < np.inf
            for each in (trial.primary.true_positives, trial.primary.false_positives)
        )
    )
    def joint_region(self) -> Picture:
        true, false, alpha = (
            self.pair.true_positives.counts,
            self.pair.false_positives.counts,
            self.settings.alpha,
        )
        (critical, across), (_, up) = joint_limits(false, alpha), joint_limits(true, alpha)

        margins = self.settings.false_positive_margin, self.settings.margin

        def statistic(x: Array, y: Array) -> Array:
            return np.asarray(deviate(false, x) ** 2 + deviate(true, y) ** 2)

        return Picture(
            draw.joint_region(statistic, critical, across, up, RATIOS[::-1], margins),
            f"The joint {percent(1 - alpha)} confidence region of the two ratios. "
            "In the upper left quarter the new test is better on both.",
            f"A shaded region around a false-positive ratio of {across.value:.2f} and a true-positive ratio of "
            f"{up.value:.2f}.",
        )

    @table(lambda trial: trial.primary.no_status)
    def unverified(self) -> Table:
        pair = self.pair
        return Table(
            [
                [name, each.ratio, pair.verified_only(outcome), *pair.bounds(outcome)]
                for name, (_, outcome, each) in self._outcomes.items()
                if each is pair.true_positives or each is pair.false_positives
            ],
            f"Ratios with {self._ci}s. {self.handling()}",
            {"Lowest": 2, "Highest": 2},
            ["Outcome", "Corrected" if pair.corrected else "As analysed", "Verified only", "Lowest", "Highest"],
        )

    def _counting(self, indeterminate: str) -> list[Estimate]:
        """The two ratios, unless that way of counting leaves a group in which nobody was verified."""
        with suppress(InputError):
            pair = self.pair.counting(indeterminate)
            return [pair.true_positives.ratio, pair.false_positives.ratio]
        return [Estimate(), Estimate()]

    @table(lambda trial: trial.primary.indeterminate)
    def indeterminate(self) -> Table:
        return Table(
            [
                [way + when(way == self.settings.indeterminate, " (main analysis)"), *self._counting(way)]
                for way in ("positive", "negative")
            ],
            f"Ratios with {self._ci}s, counting the {self.pair.indeterminate:,} with an indeterminate result both "
            "ways.",
            {RATIOS[0]: self.ratio_text},
            ["Counted as", *RATIOS],
        )

    @figure(lambda trial: not trial.complete and trial.primary.true_positives.counts.either)
    def missed_by_both(self) -> Picture:
        found, cases = self.pair.true_positives.counts, self.terms.diseased
        independent = found.missed_if_independent()
        missed = self.trial.known_missed + np.linspace(0, np.fmax(1.5 * independent, found.either), 100)
        possible = independent >= self.trial.known_missed
        curves = {f"New: {self.new}": found.new, f"Old: {self.old}": found.old}
        shares = [100 * each / (found.either + independent) for each in curves.values()]
        return Picture(
            draw.lines(
                {name: (missed, 100 * each / (found.either + missed)) for name, each in curves.items()},
                f"Assumed number of {cases} that both tests missed",
                "Sensitivity if so (%)",
                {"If the tests err independently": ([independent] * 2, shares)} if possible else {},
            ),
            f"What the sensitivities would be, for each number of {cases} that both tests missed."
            + when(
                possible, f" Were the tests independent, it would be {independent:,.1f}. The data cannot test that."
            ),
            f"Two curves of sensitivity, which fall as the assumed number of missed {cases} rises.",
        )

    @table()
    def stard(self) -> Table:
        items = [
            ("12a", "What counts as a positive result", "rules" if self.has("rules") else "recoding"),
            ("14", "How accuracy was estimated and compared", "methods"),
            ("15", "Handling of indeterminate results", "indeterminate"),
            ("16", "Handling of missing data", "unverified" if self.pair.no_status else "flow"),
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
