"""The verdict of a trial's report, and the cautions that go with it."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from screeneval.analysis.comparisons import Row
from screeneval.analysis.mcnemar import Trial
from screeneval.analysis.pair import Comparison
from screeneval.analysis.work_ups import LEAST_ATTENDANCE
from screeneval.display.terms import PEOPLE, SCREENS, Noun, Terms
from screeneval.display.view import View
from screeneval.display.words import capital, count, counted, interval, listed, p_is, percent, sentences, span, when
from screeneval.estimates import Estimate
from screeneval.paired.mcnemar import VARIANTS

FALSE_RECALLS, FALSE_POSITIVES = Noun("false recall", "false recalls"), Noun("false positive", "false positives")


def in_a_sentence(name: str) -> str:
    """An endpoint's name, without a capital that is only there because it starts a line.

    >>> in_a_sentence("Invasive cancer"), in_a_sentence("CIN2+")
    ('invasive cancer', 'CIN2+')
    """
    return name.lower() if name[1:].islower() and name.partition(" ")[0].isalpha() else name


class TrialText(View):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.trial, self.settings, self.pair = trial, trial.settings, trial.primary
        settings, endpoint = self.settings, self.pair.work_ups.endpoint
        if endpoint and settings.condition == "cancer":
            settings = replace(settings, condition=in_a_sentence(endpoint))
        self.terms = Terms.of(settings, SCREENS if settings.cluster else PEOPLE, trial.repeats)
        self.new = settings.new_label or self.pair.strategy or "the new test"
        self.old = settings.old_label or "the old test"
        flags = (
            self.pair.has_consensus or trial.several or settings.given("false_positive_margin specificity_margin sweep")
        )
        self.false = FALSE_POSITIVES if flags or settings.verification == "case_control" else FALSE_RECALLS
        self.margin_tested = bool(settings.margin) and self.pair.containing != "new"

    def ratio_text(self, estimate: Estimate, alpha: float | None = None) -> str:
        return interval(estimate, alpha=alpha, apart=[1, *self.trial.margins.values()])

    def _finding(self, outcome: Comparison) -> str:
        if isnan(outcome.test.p):
            return ", which cannot be tested, because they are all in one cluster"
        finding = f"significantly {'more' if outcome.more else 'fewer'}"
        finding = f": {finding if outcome.significant else 'not a significant difference'}"
        if not outcome.borderline:
            return f"{finding} ({p_is(outcome.test.p)})"
        return (
            f"{finding} by the {VARIANTS[self.settings.test]} McNemar test ({p_is(outcome.test.p)}), although the "
            f"interval, which inverts the uncorrected test, {'includes' if outcome.significant else 'excludes'} 1, so "
            "the two disagree and the result is borderline"
        )

    def _compared(self, noun: Noun, outcome: Comparison, exact: bool = False) -> str:
        counts, plain = outcome.counts, "for" if " with " in self.new + self.old else "with"
        found, by = (" found", "by") if " with " in noun.one else ("", plain)
        if not counts.either:
            return f"There were no {noun}{found} {by} either test."
        return (
            "There "
            f"{'were an estimated' if self.pair.corrected and not exact else 'was' if counts.new == 1 else 'were'} "
            f"{noun(counts.new)}{found} {by} {self.new} and {count(counts.old)} {by} {self.old}, a ratio of "
            f"{self.ratio_text(outcome.ratio, outcome.alpha)}{self._finding(outcome)}."
        )

    def _by_design(self) -> str:
        pair, extra = self.pair, self.pair.true_positives.counts.discordant
        larger, smaller = (self.new, self.old) if pair.containing == "new" else (self.old, self.new)
        return when(
            pair.containing,
            f"By design, {larger} cannot find fewer {self.terms.diseased} than {smaller}. "
            f"It found {when(pair.corrected and extra, 'an estimated ')}{count(extra) if extra else 'no'} more.",
        )

    def _on_cases(self) -> str:
        found, cases = self.pair.true_positives, self.terms.diseased
        if not found.counts.either:
            return f"No {cases} were found, so the tests' sensitivities cannot be compared."
        if self.margin_tested:
            noninferior = self.trial.criteria["noninferiority"].shown
            claim = f"{capital(self.new)} was {when(not noninferior, 'not shown to be ')}non-inferior to {self.old}"
            if not found.significant:
                superior = noninferior and not self.pair.containing and "It was not shown to find more."
                return sentences(f"{claim} in finding {cases}.", superior, self._by_design())
            change = "more" if found.more else "significantly fewer"
            return sentences(
                f"{claim}, {'and' if noninferior == found.more else 'but'} found {change} {cases}.", self._by_design()
            )
        if self.pair.containing:
            return self._by_design()
        if found.significant:
            return f"{capital(self.new)} found {'more' if found.more else 'fewer'} {cases} than {self.old}."
        both = f"{capital(self.new)} and {self.old}".replace("The new test and the old test", "The two tests")
        return f"{both} did not differ significantly in the {cases} they found."

    def subject(self, measure: str) -> str:
        """What a margin is on."""
        others = {"false_positive_noninferiority": "false positives", "specificity_noninferiority": "specificity"}
        return others.get(measure, f"finding {self.terms.diseased}")

    def _jointly(self) -> str:
        criteria = self.trial.criteria
        met, unmet = (
            [self.subject(key) for key, row in criteria.items() if row.shown == each] for each in (True, False)
        )
        if len(criteria) == 1:
            shown = when(unmet, "not shown to be ")
            return f"{capital(self.new)} was {shown}non-inferior to {self.old} in {listed(met + unmet)}."
        every = "both" if len(criteria) == 2 else "all three"
        if not unmet:
            return (
                f"{capital(self.new)} met {every} criteria: it was non-inferior to {self.old} in "
                f"{' and in '.join(met)}."
            )
        return (
            f"{capital(self.new)} did not meet {every} criteria: it was not shown to be non-inferior to {self.old} in "
            f"{' or in '.join(unmet)}{when(met, ', although it was in ' + ' and in '.join(met))}."
        )

    def _contradiction(self) -> str:
        parts = []
        for column in self.trial.heterogeneous:
            found = [pair.true_positives for level, pair in self.trial.subgroups[column].items() if level]
            ratios = span(each.ratio.value for each in found if each.counts.either)
            parts.append(f"by {column} (from {ratios}; {p_is(self.trial.heterogeneity_adjusted[column])})")
        if not parts:
            return ""
        return (
            f"But the true-positive ratio differed {listed(parts)}, so the overall result may not hold in every "
            "subgroup."
        )

    def headline(self) -> str:
        others = self.trial.criteria.keys() - {"noninferiority"}
        if not (others and self.pair.true_positives.counts.either):
            return sentences(self._on_cases(), self._contradiction())
        found = self.pair.true_positives
        return sentences(
            not self.settings.margin and self._on_cases(),
            self._jointly(),
            self.settings.margin
            and found.significant
            and f"It found significantly {'more' if found.more else 'fewer'} {self.terms.diseased}.",
            self._contradiction(),
        )

    def _on_margin(self, measure: str) -> str:
        row = self.trial.criteria.get(measure)
        if not (row and row.margin and row.comparison.counts.either):
            return ""
        if row.by_design:
            return "Non-inferiority holds by design, whatever the interval."
        if isnan(row.p):
            return "So the margin cannot be judged."
        end, side = ("lower", "above") if row.margin < 1 else ("upper", "below")
        return (
            f"The {end} limit was {when(not row.shown, 'not ')}{side} the non-inferiority margin of {row.margin:g} "
            f"(one-sided {p_is(row.p)})."
        )

    def _on_true_positives(self) -> str:
        trial, pair, found, cases = self.trial, self.pair, self.pair.true_positives, self.terms.diseased
        return sentences(
            self._compared(cases, found),
            found.counts.either
            and not (found.significant or self.settings.margin or found.borderline)
            and "That does not show that the tests are equivalent.",
            self._on_margin("noninferiority"),
            trial.screened
            and f"The difference was {interval(pair.detection_difference, 2, 1000, found.alpha, apart=[0])} "
            f"{cases} per 1,000 screened.",
            trial.repeats
            and f"The {cases(trial.diseased_seen)} that were verified belong to "
            f"{counted(trial.diseased_clusters, 'cluster')} "
            f"({self.settings.cluster}){when(not isnan(found.ratio.low), ', which the intervals allow for')}.",
            pair.dismissed_diseased
            and f"A test is credited with what it flagged, which includes {cases(pair.dismissed_diseased)} in "
            f"{self.terms.units} who were not called back.",
        )

    def _on_recalls(self) -> str:
        pair, blank = self.pair, int(self.pair.tally[:3, 2].sum())
        if self.settings.recalled:
            return sentences(
                self._compared(Noun("recall", "recalls"), pair.recalls, exact=True),
                self._compared(FALSE_RECALLS, pair.false_recalls),
            )
        return sentences(
            f"Of those whom either test flagged, {blank:,} have no disease status, and were counted as not having "
            f"{self.terms.condition}.",
            pair.false_recalls.counts.either
            and "Only those with a negative status count as recalled. "
            f"{self._compared(FALSE_RECALLS, pair.false_recalls)}",
        )

    def _on_false_positives(self) -> str:
        trial, pair, alpha = self.trial, self.pair, self.settings.alpha
        if not trial.has_nondiseased:
            return ""
        return sentences(
            self._compared(self.false, pair.false_positives),
            self._on_margin("false_positive_noninferiority"),
            self.gives_cost
            and f"Each extra {self.terms.diseased.one} found by {self.new if pair.true_positives.more else self.old} "
            f"came with {interval(pair.cost, 1, alpha=alpha)} extra {self.false}.",
            pair.has_consensus and self._on_recalls(),
        )

    @property
    def gives_cost(self) -> bool:
        return "recall_ratio" in self.trial.ratios and self.pair.cost_shown

    def _on_accuracy(self) -> str:
        pair, alpha, verification = self.pair, self.settings.alpha, self.trial.design
        said = []
        if verification in ("sampled", "follow_up") and pair.true_positives.counts.either:
            new, old = (interval(pair.accuracy("sensitivity", part), 0, 100, alpha) for part in ("new", "old"))
            source = "The sample of the negatives" if verification == "sampled" else "Follow-up"
            said.append(
                f"{source} found {self.terms.diseased(int(self.trial.negatives[0]))}. The sensitivity, "
                f"in per cent, was {new} for {self.new} and {old} for {self.old}."
            )
        if self.settings.specificity_margin:
            said.append(
                "The ratio of the specificities was "
                f"{interval(pair.true_negatives.ratio, 3, 1, alpha, self.trial.margins.values())}."
            )
        return sentences(*said, self._on_margin("specificity_noninferiority"), self.on_known_missed())

    def on_known_missed(self) -> str:
        missed, found = self.trial.known_missed, self.pair.true_positives.counts
        if not missed:
            return ""
        new, old = (percent(each / (found.either + missed), 1) for each in (found.new, found.old))
        return (
            f"Among those negative on both tests, {missed:,} {'is' if missed == 1 else 'are'} known to have had "
            f"{self.terms.condition}. So in this trial the sensitivity was at most {new} for {self.new}, and {old} for "
            f"{self.old}."
        )

    def named(self, row: Row) -> str:
        """A comparison's strategy and, if there are several, its endpoint."""
        strategy = self.new if row.pair.strategy == self.pair.strategy else row.pair.strategy
        return strategy + when(len(self.trial.export.disease) > 1, f" ({in_a_sentence(row.endpoint)})")

    def on_the_others(self) -> str:
        if not self.trial.several:
            return ""
        measure = "noninferiority" if self.settings.margin else "true_positive_ratio"
        _, *others = (row for row in self.trial.comparisons if row.measure == measure)
        opening = (
            f"Among the {len(others)} secondary comparisons, with Holm's adjustment,"
            if others[1:]
            else "In the secondary comparison,"
        )
        shown = [row for row in others if row.shown]
        if self.settings.margin:
            which = shown and f"shown for {'all' if 1 < len(shown) == len(others) else listed(map(self.named, shown))}"
            return f"{opening} non-inferiority in true positives was {which or 'not shown'}."
        if not shown:
            return f"{opening} no difference in true positives was shown."
        changes = [
            f"{'more' if row.comparison.more else 'fewer'} true positives for {self.named(row)}" for row in shown
        ]
        return f"{opening} there were significantly {listed(changes)}."

    def findings(self) -> list[str]:
        return [self._on_true_positives(), self._on_false_positives(), self._on_accuracy()]

    def verdict(self) -> list[str]:
        return [self.headline(), *self.findings(), self.on_the_others()]

    def doubts(self) -> Iterator[tuple[str, str]]:
        """Each caution as a fact, which a manuscript carries too, and as advice."""
        trial, cases = self.trial, self.terms.diseased
        if trial.excluded_diseased:
            yield (
                f"The {trial.excluded:,} excluded for lack of a test result include {cases(trial.excluded_diseased)}.",
                "If a test's failure to give a result should count against it, declare blanks as negative in codes.",
            )
        if whole := trial.with_every_result:
            yield (
                f"{trial.excluded:,} were excluded for lack of a result, while {self.pair.count() - whole.count():,} "
                "who also lacked one were kept, because their other results decide the rules. That can bias the "
                "comparison. Without them too, the true-positive ratio is "
                f"{self.ratio_text(whole.true_positives.ratio)}, and the false-positive ratio "
                f"{self.ratio_text(whole.false_positives.ratio)}.",
                "",
            )
        if (share := self.pair.least_verified) < LEAST_ATTENDANCE:
            yield (
                f"In one pattern of results only {percent(share, 0)} were verified, so the estimates hold only if "
                "those were chosen at random.",
                "If a consensus chose them, name its column as recalled, or set unverified to negative.",
            )
        if trial.mostly_positive:
            yield (
                f"The {trial.screened:,} in the file were taken to be everyone screened, yet most are positive.",
                "If the file lists mainly those recalled, the rates per 1,000 are too high until screened is set.",
            )
        if trial.few_clusters:
            yield (
                f"The {cases} are in only {counted(trial.diseased_clusters, 'cluster')}, so the intervals are rough.",
                "",
            )

    def cautions(self) -> Iterator[str]:
        yield from (sentences(*each) for each in self.doubts())
        yield from self.trial.export.notes
        if self.trial.may_be_chosen:
            yield (
                f"Everyone has a disease status, and many have {self.terms.condition}. If they were chosen by that "
                "status, set verification to case_control: the rates and predictive values do not hold."
            )
