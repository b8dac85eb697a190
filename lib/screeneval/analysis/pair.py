"""One strategy against the old test, on one endpoint."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from screeneval.analysis.work_ups import BY_CHANCE, WorkUps
from screeneval.estimates import Array, Estimate, Significance, negated
from screeneval.inputs.codes import INDETERMINATE
from screeneval.inputs.rules import implies
from screeneval.paired.cohort import DISEASED, EVERYONE, NONDISEASED, Cohort, Sample, ratio_bounds
from screeneval.paired.counts import Pairs
from screeneval.paired.mcnemar import mcnemar
from screeneval.paired.rates import compare_accuracy, difference, negatives, trade_off
from screeneval.paired.ratio import noninferiority, score_ratio


@dataclass(frozen=True)
class Comparison:
    """The two tests' `counts` of one outcome, with the `variant` of McNemar's test and its level."""

    counts: Pairs
    variant: str
    alpha: float

    @cached_property
    def ratio(self) -> Estimate:
        return score_ratio(self.counts, self.alpha)

    @cached_property
    def test(self) -> Significance:
        return mcnemar(self.counts, self.variant)

    @property
    def significant(self) -> bool:
        return self.test.p < self.alpha

    @property
    def more(self) -> bool:
        return self.counts.new > self.counts.old

    @property
    def borderline(self) -> bool:
        """Whether the interval, which inverts the uncorrected test, disagrees with the test that was chosen."""
        return (self.ratio.low > 1 or self.ratio.high < 1) != self.significant

    def against(self, margin: float) -> Significance:
        """The one-sided test that the ratio is on the side of a margin on which 1 is."""
        return noninferiority(self.counts, margin) if margin < 1 else noninferiority(self.counts.swapped(), 1 / margin)


@dataclass(frozen=True, eq=False)
class Pair:
    """`among` picks the kinds of people in a subgroup."""

    work_ups: WorkUps
    strategy: str
    variant: str
    alpha: float
    among: Array | bool = True

    @property
    def _place(self) -> int:
        return list(self.work_ups.census.export.new).index(self.strategy)

    @cached_property
    def pattern(self) -> Array:
        return np.where(self.among, self.work_ups.patterns()[self._place], -1)

    def count(self, kinds: Array | bool = True) -> int:
        """Of the people analysed."""
        return self.work_ups.census.count(kinds & (self.pattern >= 0))

    def _by_pattern(self, kinds: Array) -> Array:
        return np.array([self.count(kinds & (self.pattern == at)) for at in range(4)])

    @cached_property
    def tally(self) -> Array:
        """People by pattern, and by recorded status: diseased, not, or none."""
        cell = np.where(self.pattern < 0, 12, 3 * self.pattern + self.work_ups.recorded)
        return np.bincount(cell, self.work_ups.census.people, 13)[:12].astype(int).reshape(4, 3)

    @cached_property
    def cohort(self) -> Cohort:
        return self.work_ups.sample.cohort(self.pattern, self.work_ups.complete)

    def _compare(self, counts: Pairs) -> Comparison:
        return Comparison(counts, self.variant, self.alpha)

    @cached_property
    def true_positives(self) -> Comparison:
        return self._compare(self.cohort.pairs(DISEASED))

    @cached_property
    def false_positives(self) -> Comparison:
        return self._compare(self.cohort.pairs(NONDISEASED))

    @cached_property
    def positives(self) -> Comparison:
        return self._compare(self.cohort.pairs(EVERYONE))

    @cached_property
    def true_negatives(self) -> Comparison:
        return self._compare(negatives(self.cohort))

    @property
    def no_status(self) -> int:
        """People who should have a disease status, and have none."""
        return self.count(self.work_ups.lacking())

    @property
    def corrected(self) -> bool:
        """Whether the positives' counts are estimates."""
        return self.count((self.work_ups.sample.status == 2) & (self.pattern < 3)) > 0

    @property
    def least_verified(self) -> float:
        """The lowest share verified in a pattern whose risk is estimated, if it has enough people to tell."""
        estimated = self._by_pattern(self.work_ups.estimated)[:3]
        known = self._by_pattern(self.work_ups.recorded < 2)[:3]
        return float(np.min(known / np.maximum(known + estimated, 1), initial=1, where=estimated > BY_CHANCE))

    @property
    def dismissed(self) -> Array:
        """By pattern, those without a status who were flagged and not called back."""
        work_ups = self.work_ups
        return self._by_pattern(work_ups.dismissed & (work_ups.recorded == 2) & ~work_ups.estimated)

    @property
    def has_consensus(self) -> bool:
        """Whether some who were flagged may not have been called back."""
        blank = self.work_ups.unverified == "negative" and self.tally[:3, 2].any()
        return bool(self.work_ups.census.export.recalled or blank)

    @cached_property
    def called(self) -> Cohort:
        """The cohort in which only a recall is a positive. Unless a column says otherwise, a status shows a recall."""
        if not self.has_consensus:
            return self.cohort
        work_ups = self.work_ups
        called = work_ups.recalled if work_ups.census.export.recalled else work_ups.recorded < 2
        return work_ups.sample.cohort(np.where(called | (self.pattern < 0), self.pattern, 3))

    @cached_property
    def recalls(self) -> Comparison:
        """Everyone who was flagged, unless a column says who was called back."""
        return self._compare(self.called.pairs(EVERYONE)) if self.work_ups.census.export.recalled else self.positives

    @cached_property
    def false_recalls(self) -> Comparison:
        return self._compare(self.called.pairs(NONDISEASED))

    @property
    def dismissed_diseased(self) -> int:
        """Those who were flagged and not called back, and are known to have had the disease."""
        return self.count((self.pattern < 3) & ~self.work_ups.recalled & (self.work_ups.recorded == 0))

    @property
    def containing(self) -> str | None:
        """`new` or `old`, if that test flags whomever the other does, and so cannot find less."""
        export = self.work_ups.census.export
        new = export.new[self.strategy]
        return "new" if implies(export.old, new) else "old" if implies(new, export.old) else None

    @property
    def indeterminate(self) -> int:
        """People analysed whose result on one of the tests is indeterminate."""
        return self.count((self.work_ups.tests[[self._place, -1]] == INDETERMINATE).any(axis=0))

    @cached_property
    def detection_difference(self) -> Estimate:
        return difference(self.cohort, DISEASED, alpha=self.alpha)

    @cached_property
    def cost(self) -> Estimate:
        return trade_off(self.cohort, self.alpha)

    @property
    def cost_shown(self) -> bool:
        """Whether one test is shown to find more, so that what each extra case costs means something."""
        return self.true_positives.significant and self.cost.high < np.inf

    @property
    def by_counts(self) -> bool:
        """Whether the design gives a sensitivity the interval of the found and the missed cases' counts."""
        return self.work_ups.verification in ("sampled", "follow_up")

    def accuracy(self, measure: str, part: str) -> Estimate:
        """The `new` test's, the `old` test's, their `ratio` or, for sensitivity and specificity, their `difference`."""
        if part == "difference":
            among = DISEASED if measure == "sensitivity" else NONDISEASED
            change = difference(self.cohort, among, among, self.alpha)
            return change if measure == "sensitivity" else negated(change)
        return compare_accuracy(self.cohort, measure, self.alpha, self.by_counts)[("new", "old", "ratio").index(part)]

    def verified_only(self, outcome: Array) -> Estimate:
        """The ratio without those who should have a status and have none."""
        census, work_ups = self.work_ups.census, self.work_ups
        sample = Sample(census.people, np.minimum(work_ups.recorded, 1), together=census.together)
        return score_ratio(sample.cohort(np.where(work_ups.lacking(), -1, self.pattern)).pairs(outcome), self.alpha)

    def bounds(self, outcome: Array) -> tuple[float, float]:
        """The ratios that any status of those who lack one could give."""
        lacking = self._by_pattern(self.work_ups.lacking())
        return ratio_bounds(
            np.column_stack([self.tally[:, 0], self.tally[:, 1:].sum(axis=1) - lacking, lacking]), outcome
        )

    def counting(self, indeterminate: str) -> "Pair":
        return replace(self, work_ups=replace(self.work_ups, indeterminate=indeterminate))

    def by(self, column: str) -> dict[str, "Pair"]:
        """In each level of a subgroup column. The level "" is those for whom it was not recorded."""
        census = self.work_ups.census
        labels = census.export.subgroups[column].categories
        return {label: replace(self, among=census.levels[column] == at) for at, label in enumerate(labels)}
