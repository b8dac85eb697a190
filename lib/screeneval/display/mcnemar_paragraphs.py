"""The paragraphs of a trial's report, and those for its manuscript."""

from functools import cached_property
from math import isnan

from screeneval.analysis.comparisons import Row
from screeneval.display.mcnemar import TrialText, in_a_sentence
from screeneval.display.references import Citations
from screeneval.display.view import paragraph
from screeneval.display.words import capital, count, interval, listed, p_is, percent, sentences, significant, when
from screeneval.inputs.header import column_key
from screeneval.inputs.rules import Condition, Joined, Rule
from screeneval.paired.mcnemar import VARIANTS
from screeneval.paired.rates import sampled


def is_a_list(rule: Rule) -> bool:
    """Whether a rule is only columns, of which any may be positive."""
    parts = rule.parts if isinstance(rule, Joined) and rule.word == "or" else [rule]
    return all(isinstance(part, Condition) and not part.relation for part in parts)


def _defined(name: str, rule: Rule) -> str:
    return name + when(column_key(name) != column_key(str(rule)), f" ({rule})")


class TrialParagraphs(TrialText):
    @paragraph(lambda trial: trial.sources)
    def reading(self) -> str:
        new, old = self.trial.export.tests[0], self.trial.export.old
        return sentences(
            (self.settings.new or self.settings.old)
            and not self.has("rules")
            and f"The new test is positive if {new} is, and the old test if {old} is.",
            not self.settings.cluster and f"Rows are taken to be different {self.terms.units}.",
            not self.trial.screened
            and self.settings.verification != "case_control"
            and "The file lists no negatives and screened is not set, so there are no rates per 1,000.",
        )

    @paragraph(lambda trial: trial.complete)
    def differences(self) -> str:
        changes = {name: self.pair.accuracy(name, "difference") for name in self.trial.measures[:2]}
        return " ".join(
            f"The difference in {name}, new minus old, was {interval(change, 1, 100, self.settings.alpha)} percentage "
            "points."
            for name, change in changes.items()
        )

    @property
    def _strata(self) -> list[str]:
        """What, beside the tests' results, divides the groups in which verification is taken to be at random."""
        return ["range of scores"] * (self.trial.census.band is not None) + list(self.trial.export.subgroups)

    def _alike(self) -> str:
        """What those who stand in for the unverified have in common with them."""
        tests, pooled = "both tests" if len(self.trial.export.results) < 4 else "every test", self.pair.work_ups.pooled
        return f"the same {listed([f'results on {tests}', *self._strata])}" + when(
            pooled,
            f" ({pooled:,} of them were in groups where nobody was verified, which were pooled with a wider one)",
        )

    def handling(self) -> str:
        pair = self.pair
        neither = pair.count(pair.work_ups.lacking() & (pair.pattern == 3))
        aside = when(neither, f" ({neither:,} of them negative on both {self.new} and {self.old})")
        opening = f"The {pair.no_status:,} without a disease status{aside} were"
        if self.settings.unverified == "at_random":
            return f"{opening} assumed to have the same risk as verified {self.terms.units} with {self._alike()}."
        return f"{opening} counted as not having {self.terms.condition}."

    def _on_subgroups(self, column: str) -> str:
        trial, spread = self.trial, self.trial.heterogeneity[column][0]
        if isnan(spread.p):
            return f"Too few subgroups by {column} had {self.terms.diseased} to test heterogeneity."
        adjusted = when(len(trial.heterogeneity) > 1, f"; adjusted {p_is(trial.heterogeneity_adjusted[column])}")
        return (
            f"The true-positive ratio {'differed' if column in trial.heterogeneous else 'was not shown to differ'} by "
            f"{column} (χ² = {spread.statistic:.2f} on {spread.df} df, {p_is(spread.p)}{adjusted})."
        )

    @paragraph(lambda trial: trial.export.subgroups)
    def heterogeneity(self) -> str:
        trial = self.trial
        false = [
            p_is(each.p) + when(len(trial.heterogeneity) > 1, f" by {column}")
            for column, (_, each) in trial.heterogeneity.items()
            if not isnan(each.p)
        ]
        return sentences(
            *map(self._on_subgroups, trial.heterogeneity),
            false and f"For the false-positive ratio, {listed(false)}.",
            any("" in levels for levels in trial.subgroups.values())
            and "Those whose subgroup was not recorded are left out of these tests.",
        )

    @paragraph(lambda trial: not trial.complete)
    def unknowns(self) -> str:
        known, condition = self.trial.known_missed, self.terms.condition
        return sentences(
            f"{capital(self.terms.units.many)} negative on both tests were not",
            f"all verified. The {known:,} known to have had {condition} are therefore the fewest that both tests "
            "missed, and give only upper bounds on the sensitivities. If they come from a follow-up of everyone, set "
            "verification to follow_up. As it is, there is"
            if known
            else f"{when(self.trial.negatives[1], 'all ')}verified, so nobody knows how many of them had {condition}. "
            "There is therefore",
            "no estimate of either test's sensitivity, specificity or negative predictive value, of the ratio of the "
            "specificities, or of the prevalence. The ratios above do not depend on the unknown number.",
        )

    @paragraph(lambda trial: trial.sweep)
    def matched(self) -> str:
        sweep = self.trial.sweep
        assert sweep
        ends, column = sorted(sweep.points), sweep.condition.column
        opening = (
            f"The threshold on {column} was varied from {significant(ends[0], 6)} to {significant(ends[-1], 6)}"
            + when(sweep.cut_short, ", as a looser one would flag some who were not verified")
        )
        if isnan(sweep.matched):
            return f"{opening}. Nowhere in that range did the false positives match those of {self.old}."
        found, false = sweep.points[sweep.matched]
        return (
            f"{opening}. The loosest threshold with no more false positives than {self.old} had was "
            f"{sweep.matched:.10g} ({count(false.counts.new)} against {count(false.counts.old)}), where the "
            f"true-positive ratio was {self.ratio_text(found.ratio, found.alpha)}. That threshold was chosen on these "
            "data, and the interval does not allow for the choice."
        )

    def _design(self, cite: Citations) -> str:
        trial, pair, units, condition = self.trial, self.pair, self.terms.units, self.terms.condition
        verification, negatives = trial.design, trial.negatives
        positives = f"those positive on {'any' if len(trial.export.new) > 1 else 'either'} test"
        positives += when(self.settings.recalled, " who were called back after consensus")
        if verification == "case_control":
            return (
                f"{units} were selected by their disease status (a case-control set), so that rates and predictive "
                "values cannot be estimated."
            )
        if verification == "follow_up":
            return (
                f"{positives} were verified at once and the others by follow-up. {capital(condition)} found in "
                "follow-up counted as missed, and those without it as free of disease, so the sensitivities depend on "
                "its length."
            )
        if verification == "sampled":
            within = f" within each {listed(self._strata)}" if self._strata else ""
            return (
                f"{positives} were verified, and so was a sample of the negatives ({negatives[:2].sum():,} of "
                f"{negatives.sum():,}), which was taken to be random{within} and was scaled up {cite('verification')}."
            )
        if trial.complete:
            return f"the disease status of all {units} was sought."
        if negatives[1] and negatives[2]:
            others = f"So were {negatives[:2].sum():,} others, whose status the ratios do not use."
            return f"{positives} were to be verified {cite('schatzkin')}. {others}"
        return f"only {positives} were {when(pair.tally[:3, 2].any(), 'to be ')}verified {cite('schatzkin')}."

    def _margins(self) -> str:
        ratios = {"noninferiority": "true-positive ratio", "false_positive_noninferiority": "false-positive ratio"}
        tested = [
            f"{row.margin:g} on the {ratios.get(key, 'ratio of the specificities')}"
            for key, row in self.trial.criteria.items()
            if not row.by_design or self.trial.several
        ]
        return sentences(
            tested
            and f"Non-inferiority was assessed by the score test at a one-sided level of {self.settings.alpha / 2:g}, "
            f"with a margin of {listed(tested)}.",
            tested[1:] and "All had to hold, so no adjustment was needed.",
        )

    def _definitions(self) -> str:
        export = self.trial.export
        tests = {self.new: export.tests[0], **dict(list(export.new.items())[1:]), self.old: export.old}
        endpoints = [f"{in_a_sentence(name) or self.terms.condition} ({rule})" for name, rule in export.disease.items()]
        return (
            f"The tests were {listed(_defined(name, rule) for name, rule in tests.items())}. "
            f"The endpoint{'s were' if endpoints[1:] else ' was'} {listed(endpoints)}."
        )

    def _other_exclusions(self) -> str:
        others = self.trial.pairs[1 : len(self.trial.export.new)]
        lost = [
            f"{n:,} for {pair.strategy}"
            for pair in others
            if (n := self.trial.exclusions(pair)[0]) != self.trial.excluded
        ]
        return f"Those excluded for lack of a result were {listed(lost)}." if lost else ""

    @cached_property
    def _methods(self) -> tuple[str, Citations]:
        trial, pair, settings, alpha, cite = self.trial, self.pair, self.settings, self.settings.alpha, Citations()
        strategies, factors = len(trial.export.new), list(trial.export.subgroups)
        text = sentences(
            f"Methods. We compared {f'{strategies} strategies' if strategies > 1 else self.new} with {self.old} in a "
            f"paired design, in which {self._design(cite)}",
            self.has("rules") and self._definitions(),
            "We estimated the ratio of true-positive "
            f"rates{when(trial.has_nondiseased, ', and that of false-positive rates,')}",
            f"with {percent(1 - alpha)} score intervals (Nam-Blackwelder) {cite('score')}, and compared the rates by "
            "the",
            f"{VARIANTS[settings.test]} McNemar test at a two-sided level of {alpha:g} {cite('mcnemar')}.",
            self._margins(),
            trial.several
            and f"The primary comparison was that of {self.named(trial.comparisons[0])}. For each measure, the "
            f"p-values of the others were adjusted by Holm's method {cite('holm')}; the intervals were not.",
            settings.recalled
            and "A strategy's recalls were those whom it flagged and who were called back. The dismissed were counted "
            "as false positives unless they were known to have the disease.",
            trial.screened
            and f"Rates have Wilson intervals {cite('wilson')} and their differences Tango intervals {cite('tango')}.",
            trial.complete
            and not trial.screened
            and f"Accuracies have Wilson intervals {cite('wilson')} and their differences Tango intervals "
            f"{cite('tango')}.",
            (sampled(pair.cohort) or pair.by_counts)
            and f"The sensitivities' intervals combine {cite('mover')} gamma intervals {cite('gamma')} for the numbers "
            "found and missed.",
            "ppv" in trial.measures
            and f"Predictive values were compared by the delta method on the log scale {cite('predictive')}.",
            self.gives_cost
            and "Extra false positives per extra true positive have a Fieller interval from score limits "
            f"{cite('mover')}.",
            trial.excluded
            and f"We excluded {trial.excluded:,} who lacked a result on one of the tests, "
            f"{trial.excluded_diseased:,} of them known to have {self.terms.condition}.",
            self._other_exclusions(),
            pair.no_status and self.handling(),
            pair.corrected and f"The score statistic allowed for that correction {cite('verification')}.",
            settings.cluster
            and f"We allowed for clustering by a design effect from the sandwich variance {cite('clusters')}, with "
            "Student's distribution.",
            pair.indeterminate
            and f"Indeterminate results were counted as {settings.indeterminate}, and in a second analysis the other "
            "way.",
            factors
            and f"Heterogeneity by {listed(factors)} was tested with summed score statistics"
            + (f", with Holm's adjustment {cite('holm')}." if factors[1:] else "."),
            f"The analysis used screeneval {cite('software')}.",
        )
        return text, cite

    @paragraph()
    def methods(self) -> str:
        return self._methods[0]

    def _secondary(self, row: Row) -> str:
        ratio = self.ratio_text(row.comparison.ratio)
        return f"{ratio.removesuffix(')')}; {p_is(row.adjusted)}) for {self.named(row)}" if ratio[-1] == ")" else ""

    @paragraph()
    def results(self) -> str:
        trial = self.trial
        others = [row for row in trial.comparisons if row.measure == "true_positive_ratio"][1:] if trial.several else []
        others_text = list(filter(None, map(self._secondary, others)))
        return sentences(
            "Results.",
            trial.screened and f"The analysis included {self.terms.units(trial.screened)}.",
            *self.findings(),
            *(fact for fact, _ in self.doubts()),
            *map(self._on_subgroups, trial.heterogeneity),
            self.headline(),
            others_text
            and f"In the secondary comparisons, with adjusted p-values and unadjusted intervals, which can therefore "
            f"disagree, the true-positive ratio was {listed(others_text)}.",
            self.settings.margin and self.on_the_others(),
            trial.sweep and self.matched(),
        )

    @paragraph()
    def references(self) -> str:
        return str(self._methods[1])
