"""The tables and figures of a trial with several strategies, endpoints or subgroups, or with a threshold to vary."""

from math import isnan, nan
from typing import Any

from screeneval.analysis.comparisons import WHATEVER_THE_ENDPOINT, Row
from screeneval.analysis.mcnemar import Trial
from screeneval.analysis.pair import Pair
from screeneval.display.mcnemar import in_a_sentence
from screeneval.display.mcnemar_paragraphs import TrialParagraphs, is_a_list
from screeneval.display.tables import Table
from screeneval.display.view import Picture, draw, figure, table
from screeneval.display.words import capital, count, interval, listed, number, p_value, percent, sentences, when
from screeneval.inputs.codes import INDETERMINATE, MISSING, POSITIVE

RATIOS = ["True-positive ratio", "False-positive ratio"]
_OUTCOMES = {
    "false_positive_ratio": "False positives",
    "specificity_ratio": "True negatives",
    "recall_ratio": "Recalls",
    "false_recall_ratio": "False recalls",
}


def _has_rules(trial: Trial) -> bool:
    export = trial.export
    return trial.several or not all(map(is_a_list, [*export.tests, *export.disease.values()]))


def _per_1000(rate: float) -> str:
    return number(1000 * rate, 1)


class StrategiesView(TrialParagraphs):
    @property
    def _heads(self) -> list[str]:
        new, old = self.settings.new_label or self.pair.strategy or "New test", self.settings.old_label or "Old test"
        return [new, old] if new != old else [f"{new} (new)", f"{old} (old)"]

    @property
    def _ci(self) -> str:
        return f"{percent(1 - self.settings.alpha)} CI"

    def _strategy(self, pair: Pair) -> str:
        return pair.strategy or self._heads[0]

    @table(_has_rules)
    def rules(self) -> Table:
        census, export = self.trial.census, self.trial.export
        tests = {name or self._heads[0]: rule for name, rule in export.new.items()}
        rows: list[list[Any]] = [
            [name, str(rule), census.test(rule)] for name, rule in (*tests.items(), (self._heads[1], export.old))
        ]
        others = [(name or capital(self.terms.condition), rule) for name, rule in export.disease.items()]
        others += [("Called back", export.recalled)] if export.recalled else []
        rows += [[name, str(rule), census.result(rule)] for name, rule in others]
        return Table(
            [
                [*row, *(census.count(result == each) for each in (POSITIVE, INDETERMINATE, MISSING))]
                for *row, result in rows
            ],
            "Each rule as it was understood, and how many it flagged. A comparison leaves out those without a result "
            "on one of its two tests.",
            columns=["Name", "Rule", "Positive", "Indeterminate", "No result"],
        )

    def _outcome(self, row: Row) -> str:
        if row.measure in ("true_positive_ratio", "noninferiority"):
            return row.endpoint or capital(self.terms.diseased.many)
        name = _OUTCOMES[row.measure.replace("noninferiority", "ratio")]
        several = len(self.trial.export.disease) > 1 and row.measure not in WHATEVER_THE_ENDPOINT
        return name + when(several, f" for {in_a_sentence(row.endpoint)}")

    @property
    def _main(self) -> list[Row]:
        """Every endpoint's true positives, and the rest for the primary endpoint."""
        also = ["false_positive_ratio", *["specificity_ratio"] * bool(self.settings.specificity_margin)]
        also += ["recall_ratio", "false_recall_ratio"] * bool(self.settings.recalled)
        return [
            row
            for row in self.trial.comparisons
            if row.measure == "true_positive_ratio"
            or (row.measure in also and row.endpoint == self.pair.work_ups.endpoint)
        ]

    @table(lambda trial: trial.several)
    def strategies(self) -> Table:
        ratio, rates, rows = f"Ratio ({self._ci})", ["Rate", "Old rate"] * bool(self.trial.screened), []
        for row in self._main:
            counts = row.comparison.counts.new, row.comparison.counts.old
            per_1000 = [each / row.pair.count() for each in counts][: len(rates)]
            adjusted = None if row.pair is self.pair else row.adjusted
            rows.append(
                [
                    self._outcome(row),
                    self._strategy(row.pair),
                    *counts,
                    *per_1000,
                    row.comparison.ratio,
                    row.p,
                    adjusted,
                ]
            )
        return Table(
            rows,
            sentences(
                f"Every strategy against {self.old}{when(rates, ', with rates per 1,000 screened')}.",
                any(pair.corrected for pair in self.trial.pairs) and "Counts are corrected for missed work-ups.",
                "The primary comparison comes first, and is not adjusted. For each measure, Holm's method adjusts the",
                "p-values of the others, but not their intervals.",
            ),
            {
                "n": count,
                "Old n": count,
                ratio: self.ratio_text,
                "p": p_value,
                "Adjusted p": p_value,
                **dict.fromkeys(rates, _per_1000),
            },
            ["Outcome", "Strategy", "n", "Old n", *rates, ratio, "p", "Adjusted p"],
            grouped=True,
        )

    @figure(lambda trial: trial.several)
    def strategies_forest(self) -> Picture:
        rows = [row for row in self._main if row.measure != "specificity_ratio"]
        lines = [(self._outcome(row), self._strategy(row.pair), row.comparison.ratio) for row in rows]
        margins = {self._outcome(row): row.margin for row in self.trial.comparisons if row.margin}
        return Picture(
            draw.forests(lines, "Ratio, strategy over old test", margins),
            f"Every strategy against {self.old}, with {self._ci}s that are not adjusted. Each outcome has its own "
            "scale." + when(margins.keys() & {group for group, *_ in lines}, " Dashed lines are the margins."),
            "Forest plot. " + " ".join(f"{group}, {name}: {interval(ratio)}." for group, name, ratio in lines),
        )

    @table(lambda trial: trial.several and trial.margins)
    def margins(self) -> Table:
        ratio = f"Ratio ({self._ci})"
        return Table(
            (
                [
                    *(self._outcome(row), self._strategy(row.pair), row.margin, row.comparison.ratio),
                    *((None, None) if row.by_design else (row.p, None if row.pair is self.pair else row.adjusted)),
                    "by design" if row.by_design else "yes" if row.shown else "not shown",
                ]
                for row in self.trial.comparisons
                if row.margin
            ),
            f"Non-inferiority, at a one-sided level of {self.settings.alpha / 2:g}. Except for the primary comparison, "
            "the finding follows the adjusted p-value, and so can be stricter than the interval.",
            {ratio: self.ratio_text, "Margin": "{:g}".format, "p": p_value, "Adjusted p": p_value},
            ["Outcome", "Strategy", "Margin", ratio, "p", "Adjusted p", "Non-inferior"],
            grouped=True,
        )

    @table()
    def comparisons(self) -> Table:
        return Table(
            [
                [
                    *(self._strategy(row.pair), row.endpoint or self.terms.condition, row.subgroup or nan),
                    (row.level or "Not recorded") if row.subgroup else nan,
                    *(row.measure, row.comparison.counts.new, row.comparison.counts.old),
                    *(*vars(row.comparison.ratio).values(), row.p, row.adjusted),
                ]
                for row in (*self.trial.comparisons, *self.trial.subgroup_comparisons)
            ],
            "Every comparison, at full precision",
            columns=[
                "test",
                "endpoint",
                "subgroup",
                "level",
                "measure",
                "new",
                "old",
                "value",
                "low",
                "high",
                "p",
                "p_adjusted",
            ],
            long=True,
        )

    @property
    def _levels(self) -> list[tuple[str, str, Pair]]:
        subgroups = self.trial.subgroups
        return [(name, level or "Not recorded", pair) for name in subgroups for level, pair in subgroups[name].items()]

    @table(lambda trial: trial.export.subgroups)
    def subgroups(self) -> Table:
        cases, first = capital(self.terms.diseased.many), len(self.trial.subgroups) == 1
        rows = [
            [
                *(name, level, pair.count(), pair.tally[:3, 0].sum()),
                *(pair.true_positives.counts.new, pair.true_positives.counts.old),
                *(pair.true_positives.ratio, pair.false_positives.ratio),
            ]
            for name, level, pair in self._levels
        ]
        return Table(
            [row[first:] for row in rows],
            f"{cases} found by {self.new} and by "
            f"{self.old}{when(self.pair.corrected, ', corrected for missed work-ups')}, and the ratios with "
            f"{self._ci}s, by {listed(self.trial.subgroups)}.",
            {"New": count, "Old": count},
            ["Factor", "Subgroup", "Listed", f"{cases} seen", "New", "Old", *RATIOS][first:],
            grouped=not first,
        )

    @figure(lambda trial: trial.export.subgroups)
    def subgroups_forest(self) -> Picture:
        lines = [
            (capital(name.replace("_", " ")), level, pair.true_positives.ratio) for name, level, pair in self._levels
        ]
        lines.append(("Overall", "All", self.pair.true_positives.ratio))
        return Picture(
            draw.grouped_forest(lines, RATIOS[0], self.settings.margin),
            f"The true-positive ratio by {listed(self.trial.subgroups)}, with {self._ci}s."
            + when(self.settings.margin, " The dashed line is the margin."),
            f"Forest plot of the true-positive ratio in {len(lines) - 1} subgroups.",
        )

    @table(lambda trial: trial.sweep)
    def sweep(self) -> Table:
        assert self.trial.sweep
        return Table(
            [
                [
                    threshold,
                    pair.true_positives.counts.new,
                    pair.false_positives.counts.new,
                    pair.true_positives.ratio,
                    pair.false_positives.ratio,
                ]
                for threshold, pair in self.trial.sweep.points.items()
            ],
            "Each point of the curve",
            columns=["Threshold", "True positives", "False positives", *RATIOS],
            long=True,
        )

    @figure(lambda trial: trial.sweep)
    def sweep_curve(self) -> Picture:
        sweep = self.trial.sweep
        assert sweep
        points = {
            at: (pair.false_positives.ratio.value, pair.true_positives.ratio) for at, pair in sweep.points.items()
        }
        marked = {"The rule's own": sweep.condition.threshold} | (
            {} if isnan(sweep.matched) else {"Matched on these data": sweep.matched}
        )
        if sweep.matched == sweep.condition.threshold:
            marked = {"The rule's own, and matched": sweep.matched}
        return Picture(
            draw.trade_off(
                list(points.values()),
                {f"{name}: {at:.6g}": (points[at][0], points[at][1].value) for name, at in marked.items()},
                RATIOS[::-1],
            ),
            f"{capital(self.new)} against {self.old}, as the threshold on {sweep.condition.column} moves over the "
            f"range that was verified. The band is the true-positive ratio's {self._ci} at each threshold.",
            f"A curve of the true-positive ratio against the false-positive ratio, at {len(points)} thresholds.",
        )
