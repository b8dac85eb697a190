"""Two tests on the same people, of whom perhaps only the positives were verified."""

from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd

from screeneval.analysis import FEW_CLUSTERS, Results
from screeneval.analysis.tally import PATTERNS, STATUSES, Tally, incomplete, tally
from screeneval.errors import InputError
from screeneval.estimates import Array, Estimate, Significance
from screeneval.inputs.header import column_key
from screeneval.inputs.kinds import (
    Alpha,
    Codes,
    Count,
    Names,
    People,
    RatioMargin,
    Result,
    Source,
    Unverified,
    Variant,
    Verification,
)
from screeneval.inputs.settings import Settings
from screeneval.inputs.trial import Export, read_trial, typed_trial
from screeneval.paired.cohort import DISEASED, EVERYONE, NONDISEASED, Cohort, estimate_cohort, ratio_bounds
from screeneval.paired.counts import Pairs
from screeneval.paired.mcnemar import global_test, joint_test, mcnemar
from screeneval.paired.rates import compare_accuracy, difference, trade_off
from screeneval.paired.ratio import heterogeneity, noninferiority, score_ratio

_OF_A_FILE = "data sheet new old disease id count subgroup cluster ignore codes"


@dataclass(frozen=True, kw_only=True)
class TrialSettings(Settings):
    diseased: list[Count] | None = None  # counts with the disease: both positive, new only, old only; or give data
    nondiseased: list[Count] | None = None  # the same counts for those without it
    screened: People | None = None  # the number screened, if the counts or the file leave out the negatives
    data: Source | None = None  # a table with a row per person, or per pattern with a count
    sheet: Names | None = None  # the workbook's sheet, or several to stack
    new: Names | None = None  # the new test's columns, positive if any is; by default new
    old: Names | None = None  # the old test's columns, positive if any is; by default old
    disease: str | None = None  # the column of disease status; by default disease
    id: str | None = None  # the column of IDs, which must not repeat; by default id, if present
    count: str | None = None  # the column of people per row; by default count, if present
    subgroup: str | None = None  # a column to compare the tests within
    cluster: str | None = None  # the column that joins one person's rows: rounds, breasts or lesions
    ignore: Names | None = None  # columns that look like counts, weights or people's IDs, and are not
    codes: Codes | None = None  # per column, the values that mean positive, negative, indeterminate or missing
    verification: Verification = "positives_only"  # who has a disease status: positives_only or complete
    unverified: Unverified | None = None  # at_random or negative: what a positive without a disease status is
    indeterminate: Result = "positive"  # how the main analysis counts indeterminate results: positive or negative
    test: Variant = "corrected"  # McNemar's test: corrected, plain, exact or midp
    margin: RatioMargin | None = None  # the non-inferiority margin on the true-positive ratio, as in 0.9
    alpha: Alpha = 0.05  # the two-sided significance level
    new_label: str | None = None  # the new test's name, as it should read in a sentence
    old_label: str | None = None  # the old test's name, as it should read in a sentence

    OWN_STUDY = f"diseased nondiseased screened unverified new_label old_label {_OF_A_FILE}"

    def check(self) -> None:
        self.one_of("diseased nondiseased", _OF_A_FILE)
        self.needs("data", when=_OF_A_FILE)
        if self.data is None:
            self.needs("diseased")


@dataclass(frozen=True)
class Comparison:
    """The two tests on one outcome. `effective` counts are worth what the `counts` are, given the design."""

    counts: Pairs
    effective: Pairs
    ratio: Estimate
    test: Significance
    alpha: float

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


def _read(settings: TrialSettings) -> Export:
    if settings.data is None:
        return typed_trial(settings.diseased or [], settings.nondiseased, settings.verification == "complete")
    options = {name: getattr(settings, name) for name in settings.given(_OF_A_FILE)}
    return read_trial(**options)


class Trial:
    def __init__(self, settings: TrialSettings) -> None:
        self.settings, self.export = settings, _read(settings)
        self.rows, self.sources = self.export.rows, [self.export.table] if self.export.table else []
        self.complete = settings.verification == "complete"
        count, diseased, lost = self.rows["count"], self.rows["disease"] == "positive", incomplete(self.rows)
        self.has_nondiseased = not diseased.all()
        self.listed, self.excluded = int(count.sum()), int(count[lost].sum())
        self.excluded_diseased = int(count[lost & diseased].sum())
        self._check_excluded(int(count[diseased].sum()))
        self.unlisted = max((settings.screened or 0) - self.listed, 0)
        self.screened = self._denominator()
        self.tally = self._tally(settings.indeterminate)
        self._check_verification()
        self.cohort = self._cohort(self.tally)

    def _check_excluded(self, diseased: int) -> None:
        most = 2 * self.excluded > self.listed or (self.sources and not self.listed)
        if most or 0 < diseased == self.excluded_diseased:
            raise InputError(
                f"{self.excluded:,} of {self.listed:,} lack a result on one of the tests, and with them "
                f"{self.excluded_diseased:,} of the {diseased:,} with the disease. The rest cannot stand for the "
                "trial. Check `new` and `old`, and keep only the rows of those who were to have both tests."
            )

    def _denominator(self) -> int | None:
        """`screened`, or else everyone listed, provided that negatives are listed too; less those excluded."""
        rows, screened = self.rows, self.settings.screened
        if screened is None:
            negative = (rows["new"] == "negative") & (rows["old"] == "negative") & (rows["disease"] != "positive")
            return self.listed - self.excluded if rows["count"][negative].any() else None
        if screened < self.listed:
            raise InputError(f"`screened` is {screened:,}, but the counts already add up to {self.listed:,}.")
        return screened - self.excluded

    def _tally(self, indeterminate: str) -> Tally:
        counted = tally(self.rows, indeterminate)
        counted.people[3, 2] += self.unlisted
        return counted

    def _check_verification(self) -> None:
        """Stop if someone who should have a disease status has none and `unverified` does not say why."""
        people, unverified = tally(self.rows, "positive").people, self.settings.unverified
        if self.complete and self.unlisted and self.has_nondiseased:
            raise InputError(
                f"With `verification: complete` everyone must be counted, but `screened` is {self.unlisted:,} more."
            )
        if self._negatives_need_status and not people[3, :2].any():
            raise InputError(
                "`verification` is `complete`, but nobody who is negative on both tests has a disease status."
            )
        lacking = people[:, 2] * [1, 1, 1, self._negatives_need_status]
        if lacking.any() and not people[:3, :2].any():
            raise InputError("Nobody who is positive on a test has a disease status. Is `disease` the right column?")
        if lacking.any() and unverified == "at_random" and not people[:, 1].any():
            raise InputError(
                "Everyone with a disease status has the disease, so `unverified: at_random` would count all "
                f"{lacking.sum():,} others as having it too. If the export marks only those with the disease, "
                "set `unverified: negative`."
            )
        if lacking.any() and unverified is None:
            both, new_only, old_only, neither = lacking
            raise InputError(
                f"{lacking.sum():,} have no disease status: {both:,} positive or indeterminate on both tests, "
                f"{new_only:,} on the new test only, {old_only:,} on the old test only"
                f"{f', {neither:,} on neither' if neither else ''}.\n"
                "If they missed their work-up, set `unverified: at_random`. If a blank means no disease (dismissed "
                "at consensus, or the export marks only the disease), set `unverified: negative`."
            )

    @property
    def _negatives_need_status(self) -> bool:
        """Typed counts give their negatives a status by construction, so only a table's can lack one."""
        return self.complete and bool(self.sources)

    def _cohort(self, counted: Tally) -> Cohort:
        return estimate_cohort(counted.people, counted.clusters, self.settings.unverified, self.complete)

    def _compare(self, cohort: Cohort, outcome: Array) -> Comparison:
        effective, alpha = cohort.effective(outcome), self.settings.alpha
        test = mcnemar(effective, self.settings.test)
        return Comparison(cohort.pairs(outcome), effective, score_ratio(effective, alpha), test, alpha)

    def _both_outcomes(self, counted: Tally) -> tuple[Comparison, Comparison] | None:
        """True and false positives in another tally, unless it has a pattern in which nobody was verified."""
        try:
            cohort = self._cohort(counted)
        except InputError:
            return None
        return self._compare(cohort, DISEASED), self._compare(cohort, NONDISEASED)

    @cached_property
    def true_positives(self) -> Comparison:
        return self._compare(self.cohort, DISEASED)

    @cached_property
    def false_positives(self) -> Comparison:
        return self._compare(self.cohort, NONDISEASED)

    @cached_property
    def recalls(self) -> Comparison:
        return self._compare(self.cohort, EVERYONE)

    @property
    def containing(self) -> str | None:
        """`new` or `old`, if that test is the other and more, and so cannot find less."""
        new, old = (set(map(column_key, columns)) for columns in self.export.columns)
        return "new" if new > old else "old" if old > new else None

    @property
    def margin_tested(self) -> bool:
        return bool(self.settings.margin) and self.containing != "new"

    @cached_property
    def noninferiority(self) -> Significance:
        margin = self.settings.margin
        return noninferiority(self.true_positives.effective, margin) if margin else Significance()

    @property
    def noninferior(self) -> bool:
        return self.noninferiority.p < self.settings.alpha / 2

    @cached_property
    def detection_difference(self) -> Estimate:
        return difference(self.cohort, DISEASED, alpha=self.settings.alpha)

    @cached_property
    def cost(self) -> Estimate:
        return trade_off(self.cohort, self.settings.alpha)

    @cached_property
    def combined_tests(self) -> tuple[Significance, Significance]:
        """The global test, and the joint one."""
        both = self.true_positives.effective, self.false_positives.effective
        return global_test(*both), joint_test(*both)

    @property
    def no_status(self) -> int:
        """People who should have a disease status, and have none."""
        return int(self.tally.people[: 3 + self._negatives_need_status, 2].sum())

    @property
    def corrected(self) -> bool:
        return self.no_status > 0 and self.settings.unverified == "at_random"

    @cached_property
    def indeterminate(self) -> int:
        """People analysed whose result on one of the tests is indeterminate."""
        unclear = (self.rows["new"] == "indeterminate") | (self.rows["old"] == "indeterminate")
        return int(self.rows["count"][unclear & ~incomplete(self.rows)].sum())

    @property
    def mostly_positive(self) -> bool:
        """Whether a file that was taken to list everyone screened looks like a list of those recalled."""
        inferred = self.screened and not (self.settings.screened or self.complete)
        return bool(inferred) and 2 * self.tally.people[3].sum() < (self.screened or 0)

    @property
    def diseased_clusters(self) -> int:
        return 0 if self.tally.clusters is None else int(self.tally.clusters[:, :3, 0].any(axis=1).sum())

    @property
    def diseased_seen(self) -> int:
        return int(self.tally.people[:3, 0].sum())

    @property
    def repeats(self) -> bool:
        """Whether a cluster has several rows with the disease, which may then be one case of it."""
        return 0 < self.diseased_clusters < self.diseased_seen

    @property
    def few_clusters(self) -> bool:
        return 0 < self.diseased_clusters < FEW_CLUSTERS

    @property
    def measures(self) -> list[str]:
        """Those of accuracy that the design can estimate."""
        if not self.has_nondiseased:
            return ["sensitivity"] * self.complete
        return ["sensitivity", "specificity", "ppv", "npv"] if self.complete else ["ppv"]

    def accuracy(self, measure: str, part: str) -> Estimate:
        """The `new` test's, the `old` test's, their `ratio` or, for sensitivity and specificity, their `difference`."""
        alpha, among = self.settings.alpha, DISEASED if measure == "sensitivity" else NONDISEASED
        if part == "difference":
            change = difference(self.cohort, among, among, alpha)
            return change if measure == "sensitivity" else Estimate(-change.value, -change.high, -change.low)
        if (measure, part) == ("sensitivity", "ratio"):
            return self.true_positives.ratio
        return compare_accuracy(self.cohort, measure, alpha)[("new", "old", "ratio").index(part)]

    def verified_only(self, outcome: Array) -> Estimate:
        """The ratio without those who have no status."""
        people, clusters = self.tally
        cohort = estimate_cohort(people * [1, 1, 0], None if clusters is None else clusters * [1, 1, 0])
        return self._compare(cohort, outcome).ratio

    def bounds(self, outcome: Array) -> tuple[float, float]:
        return ratio_bounds(self.tally.people, outcome)

    def counting(self, indeterminate: str) -> tuple[Comparison, Comparison] | None:
        return self._both_outcomes(self._tally(indeterminate))

    @cached_property
    def subgroups(self) -> dict[str, tuple[Tally, tuple[Comparison, Comparison] | None]]:
        """Each level's tally and comparisons. The level "" is those whose subgroup was not recorded."""
        parts = {str(level): tally(rows, self.settings.indeterminate) for level, rows in self.rows.groupby("subgroup")}
        return {level: (counted, self._both_outcomes(counted)) for level, counted in parts.items()}

    @cached_property
    def heterogeneity(self) -> tuple[Significance, Significance]:
        """Of the true-positive ratio, and of the false-positive ratio."""
        parts = [both for level, (_, both) in self.subgroups.items() if level and both]
        return heterogeneity(true.effective for true, _ in parts), heterogeneity(false.effective for _, false in parts)

    @property
    def heterogeneous(self) -> bool:
        return self.heterogeneity[0].p < self.settings.alpha

    def counts(self) -> pd.DataFrame:
        return pd.DataFrame(self.tally.people, pd.Index(PATTERNS, name="positive on"), STATUSES)

    def data(self) -> pd.DataFrame:
        own = {name: result for name, result in self.export.results.items() if column_key(name) not in self.rows}
        rows = self.rows.drop(columns=["subgroup", "cluster"], errors="ignore").assign(**own)
        return self.sources[0].beside(rows) if self.sources else rows

    def results(self) -> Results:
        results: Results = {
            "mcnemar_diseased": lambda: self.true_positives.test,
            "true_positive_ratio": lambda: self.true_positives.ratio,
        }
        if self.screened:
            results["detection_difference"] = lambda: self.detection_difference
        if self.settings.margin:
            results["noninferiority"] = lambda: self.noninferiority
        if self.has_nondiseased:
            results |= {
                "mcnemar_nondiseased": lambda: self.false_positives.test,
                "false_positive_ratio": lambda: self.false_positives.ratio,
                "recall_ratio": lambda: self.recalls.ratio,
                "mcnemar_global": lambda: self.combined_tests[0],
                "mcnemar_joint": lambda: self.combined_tests[1],
                "false_positives_per_true_positive": lambda: self.cost,
            }
        for measure in self.measures:
            for part in ("new", "old", "ratio", "difference")[: 3 if measure.endswith("pv") else 4]:
                results[f"{measure}_{part}"] = partial(self.accuracy, measure, part)
        if self.no_status:
            results["uncorrected_true_positive_ratio"] = lambda: self.verified_only(DISEASED)
            results["true_positive_ratio_bounds"] = lambda: Estimate(
                self.true_positives.ratio.value, *self.bounds(DISEASED)
            )
        if self.settings.subgroup:
            results["heterogeneity"] = lambda: self.heterogeneity[0]
            results["heterogeneity_false_positives"] = lambda: self.heterogeneity[1]
        return results
