"""Tests on the same people, of whom perhaps only the positives were verified."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from screeneval.analysis import FEW_CLUSTERS, Results
from screeneval.analysis.census import Census
from screeneval.analysis.comparisons import OUTCOMES, Row, by_subgroup, overall
from screeneval.analysis.pair import Pair
from screeneval.analysis.score_steps import banded, check_thresholds
from screeneval.analysis.sweep import Sweep
from screeneval.analysis.work_ups import WorkUps, is_complete
from screeneval.errors import InputError
from screeneval.estimates import Array, Estimate, Significance, holm
from screeneval.inputs.codes import MISSING, NEGATIVE, as_results
from screeneval.inputs.header import column_key
from screeneval.inputs.kinds import (
    Alpha,
    Codes,
    Count,
    ExcessMargin,
    Names,
    People,
    RatioMargin,
    Result,
    Rules,
    Source,
    Unverified,
    Variant,
    Verification,
)
from screeneval.inputs.rules import conditions
from screeneval.inputs.settings import Settings
from screeneval.inputs.trial import Export, read_trial, typed_trial
from screeneval.paired.cohort import DISEASED
from screeneval.paired.mcnemar import global_test, joint_test
from screeneval.paired.rates import sampled
from screeneval.paired.ratio import heterogeneity

MAX_IN_SUBGROUPS = 1000
PATTERNS = ("both", "new only", "old only", "neither")
STATUSES = ("diseased", "nondiseased", "no status")
_OF_A_FILE = "data sheet new old disease recalled id count subgroup cluster ignore codes"


@dataclass(frozen=True, kw_only=True)
class TrialSettings(Settings):
    diseased: list[Count] | None = None  # counts with the disease: both positive, new only, old only; or give data
    nondiseased: list[Count] | None = None  # the same counts for those without it
    screened: People | None = None  # the number screened, if the counts or the file leave out the negatives
    data: Source | None = None  # a table with a row per person, or per pattern with a count
    sheet: Names | None = None  # the workbook's sheet, or several to stack
    new: Rules | None = None  # the new test's column or rule, or strategies by name; by default new
    old: Names | None = None  # the old test's column or rule; by default old
    disease: Rules | None = None  # the status's column or rule, or endpoints by name; by default disease
    recalled: str | None = None  # the column that says who was called back, where a consensus follows the flags
    id: str | None = None  # the column of IDs, which must not repeat; by default id, if present
    count: str | None = None  # the column of people per row; by default count, if present
    subgroup: Names | None = None  # columns to compare the tests within
    cluster: str | None = None  # the column that joins one person's rows: rounds, breasts or lesions
    ignore: Names | None = None  # columns that look like counts, weights or people's IDs, and are not
    codes: Codes | None = None  # per column, the values that mean positive, negative, indeterminate or missing
    verification: Verification = "positives_only"  # positives_only, complete, sampled, follow_up or case_control
    unverified: Unverified | None = None  # at_random or negative: what a positive without a disease status is
    indeterminate: Result = "positive"  # how the main analysis counts indeterminate results: positive or negative
    test: Variant = "corrected"  # McNemar's test: corrected, plain, exact or midp
    margin: RatioMargin | None = None  # the non-inferiority margin on the true-positive ratio, as in 0.9
    false_positive_margin: ExcessMargin | None = None  # the highest false-positive ratio accepted, as in 1.1
    specificity_margin: RatioMargin | None = None  # the lowest ratio of specificities accepted, as in 0.98
    sweep: str | None = None  # a score column in the primary rule, whose threshold is varied
    alpha: Alpha = 0.05  # the two-sided significance level
    new_label: str | None = None  # the new test's name, as it should read in a sentence
    old_label: str | None = None  # the old test's name, as it should read in a sentence

    OWN_STUDY = f"diseased nondiseased screened unverified new_label old_label sweep {_OF_A_FILE}"

    @property
    def complete(self) -> bool:
        return is_complete(self.verification)

    def check(self) -> None:
        self.one_of("diseased nondiseased", _OF_A_FILE)
        self.needs("data", when=f"{_OF_A_FILE} sweep")
        if self.data is None:
            self.needs("diseased")
            self.needs("nondiseased", when="false_positive_margin specificity_margin")
        if self.verification == "sampled" and self.data is None:
            self.needs("nondiseased screened")
        if self.verification == "case_control" and self.screened:
            raise InputError("`screened` gives rates, which a `case_control` set cannot estimate. Leave it out.")
        if self.specificity_margin and not self.complete:
            raise InputError(
                "`specificity_margin` needs the disease status of the negatives. Say in `verification` how they got "
                "it: complete, sampled, follow_up or case_control. If they have none, use `false_positive_margin`."
            )


def _read(settings: TrialSettings) -> Export:
    if settings.data is None:
        return typed_trial(settings.diseased or [], settings.nondiseased, settings.complete)
    return read_trial(**{name: getattr(settings, name) for name in settings.given(_OF_A_FILE)})


class Trial:
    """Its `pairs` are by endpoint and strategy, and the first is the `primary` one."""

    def __init__(self, settings: TrialSettings) -> None:
        self.settings, self.export = settings, _read(settings)
        self.sources, self.listed = [self.export.table] if self.export.table else [], int(self.export.count.sum())
        self.complete = settings.complete
        self.census = Census.of(self.export, max((settings.screened or 0) - self.listed, 0))
        design = settings.verification, settings.unverified, settings.indeterminate
        self.census = banded(WorkUps(self.census, next(iter(self.export.disease)), *design))
        endpoints = [WorkUps(self.census, name, *design) for name in self.export.disease]
        self.pairs = [Pair(each, name, settings.test, settings.alpha) for each in endpoints for name in self.export.new]
        self.primary, self.several = self.pairs[0], len(self.pairs) > 1
        levels = sum(len(labels.categories) for labels in self.export.subgroups.values())
        if levels * len(self.pairs) > MAX_IN_SUBGROUPS:
            raise InputError(
                f"{len(self.pairs)} comparisons in each of {levels} subgroups are more than the limit of "
                f"{MAX_IN_SUBGROUPS:,} in all. Use fewer subgroups, strategies or endpoints."
            )
        self.has_nondiseased = bool((endpoints[0].recorded[:-1] != 0).any())
        for pair in self.pairs[: len(self.export.new)]:
            self._check_excluded(pair)
        self.excluded, self.excluded_diseased = self.exclusions(self.primary)
        self.screened = self._denominator()
        check_thresholds(endpoints[0])
        for each in endpoints:
            for other in endpoints:
                each.check_beside(other)
            each.check()
        self._check_negatives()
        if settings.given("false_positive_margin specificity_margin sweep") and not self.has_nondiseased:
            raise InputError("The file lists only those with the disease, so it says nothing of false positives.")
        self.sweep = Sweep(self.primary, settings.sweep) if settings.sweep else None

    def exclusions(self, pair: Pair) -> tuple[int, int]:
        """Those who lack a result on one of a pair's tests, and those of them with the disease."""
        lost = pair.pattern < 0
        return self.census.count(lost), self.census.count(lost & (pair.work_ups.recorded == 0))

    def _check_excluded(self, pair: Pair) -> None:
        (lost, lost_diseased), diseased = self.exclusions(pair), self.census.count(pair.work_ups.recorded == 0)
        if 2 * lost > self.listed or (self.sources and not self.listed) or 0 < diseased == lost_diseased:
            raise InputError(
                f"{lost:,} of {self.listed:,} lack a result on {pair.strategy or 'one of the tests'}"
                f"{pair.strategy and ' or the old test'}, and with them {lost_diseased:,} of the {diseased:,} with the "
                "disease. The rest cannot stand for the trial. Check `new` and `old`, and keep only the rows of those "
                "who were to have both tests."
            )

    def _denominator(self) -> int | None:
        """`screened`, or else everyone listed, provided that negatives are listed too; less those excluded."""
        screened, verification, work_ups = self.settings.screened, self.settings.verification, self.primary.work_ups
        if screened is None:
            negative = np.isin(work_ups.tests, (NEGATIVE, MISSING)).all(axis=0) & (work_ups.recorded != 0)
            listed = self.primary.count(negative) and verification != "case_control"
            return self.listed - self.excluded if listed else None
        if screened < self.listed:
            raise InputError(f"`screened` is {screened:,}, but the counts already add up to {self.listed:,}.")
        if verification == "complete" and self.census.unlisted and self.has_nondiseased:
            raise InputError(
                f"With `verification: complete` everyone must be counted, but `screened` is {self.census.unlisted:,} "
                "more. If only a random sample of the negatives was verified, set `verification: sampled`."
            )
        return screened - self.excluded

    def _check_negatives(self) -> None:
        """Stop if a design that counts the negatives has none to count."""
        verification, work_ups = self.settings.verification, self.primary.work_ups
        unscaled = verification == "sampled" and not self.census.count(work_ups.estimated & work_ups.negatives)
        if unscaled or (verification == "follow_up" and self.has_nondiseased and not self.screened):
            raise InputError(
                f"With `verification: {verification}` the negatives who had no work-up must be counted too, and there "
                "are none. List them, or give the number `screened`."
            )

    @property
    def margins(self) -> dict[str, float]:
        """Those that are set, by the key of their test."""
        names = {"": "margin", "false_positive_": "false_positive_margin", "specificity_": "specificity_margin"}
        return {f"{key}noninferiority": value for key, name in names.items() if (value := getattr(self.settings, name))}

    @cached_property
    def criteria(self) -> dict[str, Row]:
        """The primary comparison against each margin. All must hold, so none is adjusted."""
        return {row.measure: row for row in overall([self.primary], self.margins)}

    @property
    def ratios(self) -> list[str]:
        """The measures that the design gives."""
        applies = {"true_positive_ratio": True, "false_positive_ratio": self.has_nondiseased}
        applies["specificity_ratio"] = self.has_nondiseased and self.complete
        applies["positive_ratio"] = bool(self.export.recalled)
        applies["recall_ratio"] = applies["false_recall_ratio"] = (
            self.has_nondiseased and self.settings.verification != "case_control"
        )
        return [measure for measure in applies if applies[measure]]

    @cached_property
    def comparisons(self) -> list[Row]:
        return overall(self.pairs, {**dict.fromkeys(self.ratios), **self.margins})

    @property
    def subgroup_comparisons(self) -> list[Row]:
        return by_subgroup(self.pairs, list(self.export.subgroups), self.ratios[:2])

    @cached_property
    def subgroups(self) -> dict[str, dict[str, Pair]]:
        return {column: self.primary.by(column) for column in self.export.subgroups}

    @cached_property
    def heterogeneity(self) -> dict[str, tuple[Significance, Significance]]:
        """By subgroup column, that of the primary true-positive ratio, and of the false-positive ratio."""
        recorded = {name: [pair for level, pair in own.items() if level] for name, own in self.subgroups.items()}
        return {
            name: (
                heterogeneity(p.true_positives.counts for p in own),
                heterogeneity(p.false_positives.counts for p in own),
            )
            for name, own in recorded.items()
        }

    @property
    def heterogeneity_adjusted(self) -> dict[str, float]:
        return dict(zip(self.heterogeneity, holm([true.p for true, _ in self.heterogeneity.values()]), strict=True))

    @property
    def heterogeneous(self) -> list[str]:
        return [name for name, p in self.heterogeneity_adjusted.items() if p < self.settings.alpha]

    @cached_property
    def combined_tests(self) -> tuple[Significance, Significance]:
        """The global test, and the joint one."""
        both = self.primary.true_positives.counts, self.primary.false_positives.counts
        return global_test(*both), joint_test(*both)

    @property
    def mostly_positive(self) -> bool:
        """Whether a file that was taken to list everyone screened looks like a list of those recalled."""
        inferred = (
            self.screened
            and not self.settings.screened
            and self.settings.verification in ("positives_only", "follow_up")
        )
        return bool(inferred) and 2 * self.primary.tally[3].sum() < (self.screened or 0)

    @property
    def may_be_chosen(self) -> bool:
        """Whether a file that gives rates looks like a case-control set."""
        tally, inferred = self.primary.tally, self.screened and not (self.settings.screened or self.complete)
        return bool(inferred and not tally[:, 2].any() and tally[3, 0] and 20 * tally[:, 0].sum() > tally.sum())

    @cached_property
    def diseased_clusters(self) -> int:
        return self.census.clusters_of(np.isin(self.primary.pattern, (0, 1, 2)) & (self.primary.work_ups.recorded == 0))

    @property
    def diseased_seen(self) -> int:
        return int(self.primary.tally[:3, 0].sum())

    @property
    def repeats(self) -> bool:
        """Whether a cluster has several rows with the disease, which may then be one case of it."""
        return 0 < self.diseased_clusters < self.diseased_seen

    @property
    def few_clusters(self) -> bool:
        """Whether the design effect rests on so few that an interval is rough, though it allows for that."""
        return not self.primary.true_positives.counts.df > FEW_CLUSTERS

    @property
    def negatives(self) -> Array:
        """Those whom no test sent for a work-up, by recorded status: diseased, not, or none."""
        work_ups = self.primary.work_ups
        return np.array([self.primary.count(work_ups.negatives & (work_ups.recorded == each)) for each in range(3)])

    @cached_property
    def with_every_result(self) -> Pair | None:
        """The primary comparison without those whom its rules decide on part of their results, if they may matter.

        Only some such people are decided, and not at random.
        """
        pair, census = self.primary, self.census
        whole = np.all(
            [census.results[each] != MISSING for each in conditions(self.export.tests[0], self.export.old)], axis=0
        )
        whole[-1] = True
        return (
            replace(pair, among=whole)
            if 100 * self.excluded > self.listed and pair.count(~whole & (pair.pattern < 3))
            else None
        )

    @property
    def design(self) -> str:
        """`verification`, but `sampled` if it was to be complete and a tenth of the negatives are estimated."""
        estimated = sampled(self.primary.cohort) and 10 * self.negatives[2] > self.negatives.sum()
        return "sampled" if estimated and self.settings.verification == "complete" else self.settings.verification

    @property
    def known_missed(self) -> int:
        """Those negative on both tests who are known to have the disease, though the design did not seek them."""
        return 0 if self.complete else int(self.primary.tally[3, 0])

    @property
    def measures(self) -> list[str]:
        """Those of accuracy that the design can estimate."""
        if not self.has_nondiseased:
            return ["sensitivity"] * self.complete
        predictive = [] if self.settings.verification == "case_control" else ["ppv", "npv"]
        return ["sensitivity", "specificity", *predictive] if self.complete else ["ppv"]

    def counts(self) -> pd.DataFrame:
        return pd.DataFrame(self.primary.tally, pd.Index(PATTERNS, name="positive on"), STATUSES)

    def data(self) -> pd.DataFrame:
        """The primary comparison's results, then those of each test's column, strategy and endpoint."""
        export, header = self.export, self.sources[0].header if self.sources else ()
        rules = {"new": export.tests[0], "old": export.old, "disease": export.disease[self.primary.work_ups.endpoint]}
        rows = pd.DataFrame({name: as_results(export.result(rule)) for name, rule in rules.items()})
        rows["count"] = export.count
        named = {name: rule for name, rule in (export.new | export.disease).items() if column_key(name) not in header}
        for name, rule in (
            {each.column: each for each in conditions(*export.tests) if not each.relation} | named
        ).items():
            if name and column_key(name) not in rows:
                rows[name] = as_results(export.result(rule))
        return self.sources[0].beside(rows) if self.sources else rows

    def results(self) -> Results:
        pair = self.primary
        results: Results = {"mcnemar_diseased": lambda: pair.true_positives.test}
        results |= {key: partial(lambda name: getattr(pair, name).ratio, OUTCOMES[key]) for key in self.ratios}
        if self.screened:
            results["detection_difference"] = lambda: pair.detection_difference
        for key, margin in self.margins.items():
            results[key] = partial(lambda name, margin: getattr(pair, name).against(margin), OUTCOMES[key], margin)
        if self.has_nondiseased:
            results["mcnemar_nondiseased"] = lambda: pair.false_positives.test
            results["mcnemar_global"] = lambda: self.combined_tests[0]
            results["mcnemar_joint"] = lambda: self.combined_tests[1]
        if "recall_ratio" in self.ratios:
            results["false_positives_per_true_positive"] = lambda: pair.cost
        for measure in self.measures:
            for part in ("new", "old", "ratio", "difference")[: 3 if measure.endswith("pv") else 4]:
                results[f"{measure}_{part}"] = partial(pair.accuracy, measure, part)
        if pair.no_status:
            results["uncorrected_true_positive_ratio"] = lambda: pair.verified_only(DISEASED)
            results["true_positive_ratio_bounds"] = lambda: Estimate(
                pair.true_positives.ratio.value, *pair.bounds(DISEASED)
            )
        for column in self.export.subgroups:
            which = f"[{column}]" * (len(self.export.subgroups) > 1)
            for at, key in enumerate(("heterogeneity", "heterogeneity_false_positives")):
                results[key + which] = partial(lambda column, at: self.heterogeneity[column][at], column, at)
        if sweep := self.sweep:
            results["matched_threshold"] = lambda: sweep.matched
        return results
