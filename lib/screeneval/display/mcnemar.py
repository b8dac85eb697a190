"""The sentences of a trial's report."""

from collections.abc import Iterator
from math import inf, isnan

from screeneval.analysis.mcnemar import Comparison, Trial
from screeneval.display.terms import PEOPLE, SCREENS, Noun, Terms
from screeneval.display.view import View, paragraph
from screeneval.display.words import capital, count, counted, interval, p_is, percent, sentences, when
from screeneval.estimates import Estimate
from screeneval.paired.mcnemar import VARIANTS

FALSE_RECALLS = Noun("false recall", "false recalls")


class TrialText(View):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.trial, self.settings = trial, trial.settings
        self.terms = Terms.of(self.settings, SCREENS if self.settings.cluster else PEOPLE, trial.repeats)
        self.new, self.old = self.settings.new_label or "the new test", self.settings.old_label or "the old test"

    def ratio_text(self, estimate: Estimate, alpha: float | None = None) -> str:
        return interval(estimate, alpha=alpha, apart=[1, self.settings.margin or 1])

    def _compared(self, noun: Noun, outcome: Comparison) -> str:
        counts = outcome.counts
        found, by = (" found", "by") if " with " in noun.one else ("", "with")
        if not counts.either:
            return f"There were no {noun}{found} {by} either test."
        finding = f"significantly {'more' if outcome.more else 'fewer'}"
        return (
            f"There {'were an estimated' if self.trial.corrected else 'was' if counts.new == 1 else 'were'} "
            f"{noun(counts.new)}{found} {by} {self.new} and {count(counts.old)} {by} {self.old}, "
            f"a ratio of {self.ratio_text(outcome.ratio, outcome.alpha)}: "
            f"{finding if outcome.significant else 'not a significant difference'} ({p_is(outcome.test.p)})."
        )

    def _by_design(self) -> str:
        trial = self.trial
        larger, smaller = (self.new, self.old) if trial.containing == "new" else (self.old, self.new)
        return when(
            trial.containing,
            f"By design, {larger} cannot find fewer {self.terms.diseased} than {smaller}. "
            f"It found {when(trial.corrected, 'an estimated ')}{count(trial.true_positives.counts.discordant)} more.",
        )

    def _headline(self) -> str:
        trial, found, cases = self.trial, self.trial.true_positives, self.terms.diseased
        if not found.counts.either:
            return f"No {cases} were found, so the tests' sensitivities cannot be compared."
        if trial.margin_tested:
            ending = "." + when(not trial.containing, " It is not shown to be superior.")
            if found.significant:
                fewer = f"{'but' if trial.noninferior else 'and'} finds significantly fewer {cases}"
                ending = f", {'and is superior' if found.more else fewer}."
            shown = when(not trial.noninferior, "not shown to be ")
            return sentences(
                f"In finding {cases}, {self.new} is {shown}non-inferior to {self.old}{ending}", self._by_design()
            )
        if trial.containing:
            return self._by_design()
        if found.significant:
            return f"{'More' if found.more else 'Fewer'} {cases} were found by {self.new} than by {self.old}."
        if " " in cases.many:
            return f"No difference was shown between {self.new} and {self.old} in the {cases} that they found."
        return f"No difference in {cases} found was shown between {self.new} and {self.old}."

    def _on_true_positives(self) -> str:
        trial, found, margin = self.trial, self.trial.true_positives, self.settings.margin
        return sentences(
            self._compared(self.terms.diseased, found),
            found.counts.either
            and not (found.significant or margin)
            and "That does not show that the tests are equivalent.",
            found.counts.either
            and trial.margin_tested
            and f"The lower limit is {'above' if trial.noninferior else 'not above'} the non-inferiority margin of "
            f"{margin:g} (one-sided {p_is(trial.noninferiority.p)}).",
            margin and not trial.margin_tested and "Non-inferiority holds by design, whatever the interval.",
            trial.screened
            and f"The difference is {interval(trial.detection_difference, 2, 1000, found.alpha)} "
            f"{self.terms.diseased} per 1,000 screened.",
            trial.repeats
            and f"The {self.terms.diseased(trial.diseased_seen)} that were verified belong to "
            f"{counted(trial.diseased_clusters, 'cluster')} "
            f"({self.settings.cluster}), which the intervals allow for.",
        )

    def _on_false_positives(self) -> str:
        trial = self.trial
        if not trial.has_nondiseased:
            return ""
        return sentences(
            self._compared(FALSE_RECALLS, trial.false_positives),
            trial.cost.value > 0
            and f"Each extra {self.terms.diseased.one} found by {self.new if trial.true_positives.more else self.old} "
            f"came with {interval(trial.cost, 1, alpha=self.settings.alpha)} extra false recalls.",
            trial.cost.high == inf
            and f"That cost has no upper limit, because the gain in {self.terms.diseased} may be nil.",
        )

    def verdict(self) -> list[str]:
        return [self._headline(), self._on_true_positives(), self._on_false_positives()]

    def cautions(self) -> Iterator[str]:
        trial, cases = self.trial, self.terms.diseased
        for kind, outcome in (("true", trial.true_positives), ("false", trial.false_positives)):
            if outcome.borderline:
                yield (
                    f"The {kind}-positive ratio's interval and the test disagree about a ratio of 1. The interval "
                    f"inverts the uncorrected McNemar test, while the verdict uses the {VARIANTS[self.settings.test]} "
                    "one. The result is borderline."
                )
        if trial.excluded_diseased:
            yield (
                f"The {trial.excluded:,} excluded for lack of a test result include {cases(trial.excluded_diseased)}. "
                "If a test's failure to give a result should count against it, declare blanks as negative in codes."
            )
        if trial.mostly_positive:
            yield (
                f"The {trial.screened:,} in the file were taken to be everyone screened, yet most are positive. "
                "If the file lists mainly those recalled, the rates per 1,000 are too high until screened is set."
            )
        if trial.few_clusters:
            yield (
                f"The {cases} are in only {counted(trial.diseased_clusters, 'cluster')}, so the intervals may be too "
                "narrow."
            )

    @paragraph(lambda trial: trial.sources)
    def reading(self) -> str:
        new, old = (" or ".join(columns) for columns in self.trial.export.columns)
        return sentences(
            (self.settings.new or self.settings.old)
            and f"The new test is positive if {new} is, and the old test if {old} is.",
            not self.settings.cluster and f"Rows are taken to be different {self.terms.units}.",
            not self.trial.screened
            and "The file lists no negatives and screened is not set, so there are no rates per 1,000.",
        )

    @paragraph(lambda trial: trial.complete)
    def differences(self) -> str:
        changes = {name: self.trial.accuracy(name, "difference") for name in self.trial.measures[:2]}
        return " ".join(
            f"The difference in {name}, new minus old, is {interval(change, 1, 100, self.settings.alpha)} percentage "
            "points."
            for name, change in changes.items()
        )

    def handling(self) -> str:
        opening = f"The {self.trial.no_status:,} without a disease status were"
        if self.trial.corrected:
            return f"{opening} assumed to have the same risk as verified {self.terms.units} with the same test results."
        return f"{opening} counted as not having {self.terms.condition}."

    def _on_subgroups(self) -> str:
        spread = self.trial.heterogeneity[0]
        if isnan(spread.p):
            return f"Too few subgroups had {self.terms.diseased} to test heterogeneity."
        return (
            f"The true-positive ratio {'differed' if self.trial.heterogeneous else 'was not shown to differ'} by "
            f"{self.settings.subgroup} (χ² = {spread.statistic:.2f} on {spread.df} df, {p_is(spread.p)})."
        )

    @paragraph(lambda trial: trial.settings.subgroup)
    def heterogeneity(self) -> str:
        false = self.trial.heterogeneity[1]
        return sentences(
            self._on_subgroups(),
            not isnan(false.p) and f"For the false-positive ratio, {p_is(false.p)}.",
            "" in self.trial.subgroups and "Those whose subgroup was not recorded are left out of these tests.",
        )

    @paragraph(lambda trial: not trial.complete)
    def unknowns(self) -> str:
        return (
            f"{capital(self.terms.units.many)} negative on both tests were not verified, so nobody knows how "
            f"many of them had {self.terms.condition}. There is therefore no estimate of either test's sensitivity, "
            "specificity or negative predictive value, of the ratio of the specificities, or of the prevalence. "
            "The ratios above do not depend on the unknown number."
        )

    @paragraph()
    def methods(self) -> str:
        trial, settings, alpha = self.trial, self.settings, self.settings.alpha
        return sentences(
            f"Methods. We compared {self.new} with {self.old} in a paired design, in which",
            f"the disease status of all {self.terms.units} was sought."
            if trial.complete
            else "only those positive on either test were verified [1].",
            "We estimated the ratio of true-positive "
            f"rates{when(trial.has_nondiseased, ', and that of false-positive rates,')}",
            f"with {percent(1 - alpha)} score intervals (Nam-Blackwelder), and compared the rates by the",
            f"{VARIANTS[settings.test]} McNemar test at a two-sided level of {alpha:g} [1].",
            trial.margin_tested
            and f"Non-inferiority was assessed by the score test at a one-sided level of {alpha / 2:g}, with a margin "
            f"of {settings.margin:g} on the true-positive ratio.",
            trial.screened and "Rates have Wilson intervals and their differences Tango intervals.",
            trial.has_nondiseased and "Predictive values were compared by the delta method on the log scale.",
            trial.cost.value > 0 and "Extra false positives per extra true positive have a Fieller interval.",
            trial.excluded
            and f"We excluded {trial.excluded:,} who lacked a result on one of the tests, "
            f"{trial.excluded_diseased:,} of them known to have {self.terms.condition}.",
            trial.no_status and self.handling(),
            settings.cluster and "We allowed for clustering with a sandwich variance.",
            (trial.corrected or settings.cluster)
            and "Tests and intervals used counts scaled down by the design effect.",
            trial.indeterminate
            and f"Indeterminate results were counted as {settings.indeterminate}, and in a second analysis the other "
            "way.",
            settings.subgroup and f"Heterogeneity by {settings.subgroup} was tested with summed score statistics.",
        )

    @paragraph()
    def results(self) -> str:
        headline, *findings = self.verdict()
        included = self.trial.screened and f"The analysis included {self.terms.units(self.trial.screened)}."
        return sentences("Results.", included, *findings, self.settings.subgroup and self._on_subgroups(), headline)

    @paragraph()
    def references(self) -> str:
        return (
            "[1] Schatzkin A, Connor RJ, Taylor PR, Bunnag B. Comparing new and old screening tests when a reference "
            "procedure cannot be performed on all screenees. Am J Epidemiol 1987;125:672-8."
        )
