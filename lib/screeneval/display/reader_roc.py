"""The sentences of a reader study."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from pathlib import Path

import numpy as np

from screeneval.analysis import THIN
from screeneval.analysis.endpoints import AUC, SENSITIVITY, SPECIFICITY
from screeneval.analysis.reader_roc import ReaderStudy, means
from screeneval.analysis.readings import Readings, flat
from screeneval.display.terms import CASES, Terms
from screeneval.display.view import View, paragraph
from screeneval.display.words import (
    capital,
    counted,
    counting,
    interval,
    listed,
    p_is,
    percent,
    sentences,
    significant,
    span,
    when,
)
from screeneval.estimates import Estimate
from screeneval.inputs.raters import ALGORITHM
from screeneval.roc.inference import FEWEST, Mean
from screeneval.roc.population import class_shares

MEASURES = {AUC: "AUC", SENSITIVITY: "sensitivity", SPECIFICITY: "specificity"}


def called(modality: str) -> str:
    return f"modality {modality}" if modality.isdecimal() else modality


def losses(study: Readings) -> str:
    """The ratings that were not used, by cause. Those of cases outside the study were not meant to be."""
    lost = study.audit.drop(columns=["used", "not in the study"]).sum()
    return "; ".join(f"{use}: {n:,}" for use, n in lost.items() if n)


class ReaderWords(View):
    def __init__(self, study: ReaderStudy) -> None:
        super().__init__(study)
        self.study, self.settings = study, study.settings
        self.terms = Terms.of(self.settings, CASES, repeats=bool(self.settings.cluster))
        self.units, self.reference = self.terms.units, called(study.reference)
        self.whose = "population's" if study.of_population else "case set's"
        self.curved = len(study.two_valued) < len(study.rated)

    def files(self) -> Sequence[Path]:
        return self.study.files

    def _using(self, modality: str) -> str:
        return when(len(self.study.rated) > 1, f" for {called(modality)}")

    def _by_modality(self, estimates: Mapping[str, Estimate], decimals: int = 3, scale: float = 1) -> str:
        return listed(
            interval(each, decimals, scale, None if at else self.settings.alpha) + self._using(name)
            for at, (name, each) in enumerate(estimates.items())
        )

    def _base(self, name: str) -> str:
        """What a modality is compared with."""
        study = self.study
        if name not in study.algorithms or study.reference in study.algorithms or len(study.compared[name]) == 1:
            return self.reference
        return "the mean reader" + when(len(study.panels) > 1, f" of {self.reference}")

    def _on_change(self, key: str, name: str, first: bool) -> str:
        study, endpoint, alpha = self.study, self.study.endpoints[key], self.settings.alpha
        change, margin, paired = endpoint.changes[name], endpoint.margin, len(study.compared[name])
        opening = f"The difference in {MEASURES[key]}{when(first, f', {called(name)} minus {self._base(name)},')} was "
        opening += interval(change, 3, alpha=alpha if first else None, apart=[0, -(margin or 0)])
        if first and (common := study.common_cases(name)):
            opening += f" in the {self.units(common)} that both have"
        elif first and not study.same_panel and name not in study.algorithms:
            opening += f" in the {counted(paired, 'reader')} who used both"
        if isnan(change.p):
            why = when(isnan(change.se), f": it does not vary over readers or {self.units}")
            return f"{opening}, and cannot be tested{when(margin, ', against the margin or otherwise')}{why}."
        finding = f"significantly {'higher' if change.value > 0 else 'lower'}"
        adjusted = when(study.is_adjusted(name), "adjusted ")
        stricter = ", although the interval, which is not adjusted for the other comparisons, excludes"
        tested = f"({adjusted}{p_is(change.p_adjusted)})"
        tested += when(change.p < alpha and not endpoint.significant(name), f"{stricter} 0")
        difference = f"{finding if endpoint.significant(name) else 'not a significant difference'} {tested}"
        if not margin:
            return f"{opening}: {difference}."
        shown = f"{when(not endpoint.noninferior(name), 'not shown to be ')}non-inferior"
        at_margin = (
            f"({adjusted}one-sided {p_is(endpoint.noninferiority[name].p)}{when(first, f', against {alpha / 2:g}')})"
        )
        at_margin += when(change.low > -margin and not endpoint.noninferior(name), f"{stricter} that loss")
        if first:
            shown += when(study.called, f" in {MEASURES[key]}")
            return f"{opening}: {difference}. At a margin of {margin:g}, {called(name)} was {shown} {at_margin}."
        return (
            f"{opening}: {shown} at a margin of {margin:g} "
            f"{at_margin}{when(endpoint.significant(name), f', and {difference}')}."
        )

    def _on_untested(self, name: str) -> str:
        lacking = [MEASURES[key] for key, own in self.study.margins.items() if name not in own.compared]
        if not lacking:
            return ""
        margins = f"margin{'s' * (len(lacking) > 1)} on {listed(lacking)}"
        return f"{capital(called(name))} has no decision to compare, so it was not held to the {margins}."

    def _on_comparison(self, name: str) -> str:
        study = self.study
        keys = [key for key, own in study.endpoints.items() if name in own.compared]
        if {name, study.reference} & set(study.two_valued) and AUC not in study.margins and len(keys) > 1:
            keys.remove(AUC)
        open_ended = name not in study.joint and any(
            not (own.margin or own.significant(name) or isnan(own.changes[name].p))
            for own in map(study.endpoints.__getitem__, keys)
        )
        return sentences(
            *(self._on_change(key, name, key == keys[0]) for key in keys),
            self._on_untested(name),
            open_ended and "A difference that is not significant does not show that they are equivalent.",
        )

    def _on_joint(self, name: str) -> str:
        study, met = self.study, self.study.joint[name].p < self.settings.alpha / 2
        criteria = {
            key: f"{'non-inferior' if own.margin else 'higher'} {MEASURES[key]}" for key, own in study.margins.items()
        }
        who, against = capital(called(name)), f"criteria against {self._base(name)}"
        if met:
            return f"{who} met {'both' if len(criteria) == 2 else 'all three'} {against}: {listed(criteria.values())}."
        failed = [text for key, text in criteria.items() if not study.margins[key].noninferior(name)]
        why = f": {listed(failed)} {'was' if len(failed) == 1 else 'were'} not shown" if failed else ""
        return f"{who} did not meet the {against}{why or ', once the other comparisons are allowed for'}."

    def _on_no_interval(self) -> str:
        lacking = [name for name, auc in self.study.auc.means.items() if isnan(auc.low)]
        if not lacking:
            return ""
        units = Mean.of([*self.study.auc.scores[lacking[0]].values()]).support.units
        kind = self.terms.diseased if units.argmin() else self.terms.healthy
        return (
            f"There is no interval{self._using(lacking[0])}, because the {kind} are worth only "
            f"{significant(units.min(), 2)} independent {'clusters' if self.settings.cluster else self.units}. With "
            f"fewer than {FEWEST}, the sample cannot show how far it may be wrong."
        )

    def _on_decisions(self) -> str:
        study = self.study
        if not study.called:
            return ""
        found, cleared = (self._by_modality(study.endpoints[key].means) for key in (SENSITIVITY, SPECIFICITY))
        return f"The decision's sensitivity was {found}. Its specificity was {cleared}."

    def _on_two_values(self) -> str:
        names = self.study.two_valued
        whose = when(self.curved, f" for {listed(map(called, names))}" if names else "")
        return when(
            names, f"The ratings{whose} take two values, so their AUC is only the mean of sensitivity and specificity."
        )

    def _on_rates(self) -> str:
        study = self.study
        if not (study.called and study.prevalence):
            return ""
        return (
            f"At the population's prevalence of {significant(1000 * study.prevalence)} per 1,000, the recalls per "
            f"1,000 would be {self._by_modality(study.recall_rate.means, 0, 1000)}, and the {self.terms.diseased} "
            f"found {self._by_modality(study.detection_rates, 1, 1000)}. The positive predictive value would be "
            f"{self._by_modality(study.ppvs)}."
        )

    def _on_sensitivity(self) -> str:
        study, wanted = self.study, percent(self.settings.specificity)
        found = {name: each for name, each in study.left_means("sensitivity").items() if not isnan(each.value)}
        said = [found and f"At a specificity of {wanted}, the curve's sensitivity was {self._by_modality(found)}."]
        if any(isnan(each.low) > isnan(study.auc.means[name].low) for name, each in found.items()):
            said.append(f"There are too few {self.terms.healthy} for an interval at that specificity.")
        for name in (name for name in study.rated if name not in found and name not in study.two_valued):
            low, high = study.specificities(name)
            said.append(
                f"There is no sensitivity at a specificity of {wanted}{self._using(name)}, because that lies beyond a "
                "reader's operating points"
                + when(low < high, f", which cover {percent(low, 1)} to {percent(high, 1)} for every reader")
                + "."
            )
        return sentences(*said)

    def _on_scope(self) -> str:
        study, readers, fixed = self.study, len(self.study.readers), self.settings.fixed_readers
        only = f"an interval covers the choice of {self.units} only."
        if not study.same_panel:
            panels = listed(counted(len(panel), "reader") + self._using(name) for name, panel in study.panels.items())
            return sentences(
                f"The readers differ by modality: {panels}.",
                f"They are taken as fixed, so {only}"
                if fixed
                else f"An interval covers the choice of {self.units}, and of readers where it rests on more than one.",
                len(study.compared) < len(study.rated) - 1
                and "A modality that shares no reader with the reference is not compared with it.",
            )
        if readers < 2:
            return f"{'There is one reader' if readers else 'An algorithm stands for no others'}, so {only}"
        whose = "The readers' figures are" if study.algorithms else "This is"
        if fixed:
            return f"{whose} the mean of these {readers} readers, and holds for no others: {only}"
        return (
            f"{whose} the mean of {readers} readers, and an interval covers the choice of both readers and "
            f"{self.units}."
        )

    def _on_raw(self) -> str:
        study, shares = self.study, self.study.cases.weights
        if not study.of_population:
            return (
                "No population counts were given. The figures are the population's only if each class was sampled at "
                "random."
            )
        if not self.curved:
            return ""
        if not study.weighted:
            return "Each class is a single stratum, so this is also the raw AUC of the case set."
        raw = listed(f"{value:.3f}{self._using(name)}" for name, value in means(study.raw).items())
        if not study.stratified:
            return f"The raw AUC of the case set was {raw}. It ignores the sampling weights."
        drawn = class_shares(study.drawn, study.cases.diseased)
        gaps = np.abs(drawn - shares)
        if np.bincount(study.cases.diseased, gaps).max() / 2 < 0.02:  # the share of a class that is out of place
            return f"The raw AUC of the case set was {raw}: within each class, its mix is close to the population's."
        most = int(gaps.argmax())
        return (
            f"The raw AUC of the case set was {raw}. It ignores that the set's mix is not the population's: "
            f"{self.terms.stratum(study.strata.index[most])}, for one, is {percent(drawn[most], 1)} of its class in "
            f"the set and {percent(shares[most], 1)} in the population."
        )

    def _on_clusters(self) -> str:
        if not self.settings.cluster:
            return ""
        cases = self.study.rated_cases
        return (
            f"The {self.units(cases['count'].sum())} belong to {counted(cases['cluster'].nunique(), 'cluster')} "
            f"({self.settings.cluster}), {cases['cluster'][cases['diseased']].nunique():,} of them with "
            f"{self.terms.condition}{when(not self._on_no_interval(), ', which the intervals allow for')}."
        )

    def _on_areas(self) -> str:
        return f"The {self.whose} AUC was {self._by_modality(self.study.auc.means)}."

    def _findings(self, brief: bool = False) -> list[str]:
        """The first is the headline. Beside a joint verdict, `brief` ones leave the decision's levels to a table."""
        levels = [when(self.curved, self._on_areas()), when(not (brief and self.study.joint), self._on_decisions())]
        joint = sentences(*map(self._on_joint, self.study.joint))
        headline, *others = filter(None, [joint, *levels])
        others = [*others, self._on_two_values(), self._on_no_interval()]
        return [headline, sentences(*others), *map(self._on_comparison, self.study.compared)]

    def verdict(self) -> list[str]:
        return [*self._findings(brief=True), sentences(self._on_scope(), self._on_clusters(), self._on_raw())]

    def _doubts(self) -> Iterator[tuple[str, str]]:
        """Cautions as a fact, which a manuscript carries too, and as advice."""
        study = self.study
        if study.dropped:
            whose = listed(who + self._using(name) for name, who in study.dropped)
            yield f"There were too few ratings to use from {whose}: under 2 in a stratum.", ""
        used, missing = (study.audit.loc[study.readers, use] for use in ("used", "missing"))
        if len(used) > 1 and (partly := used.index[2 * missing > used]).size:
            whose = listed(f"{who} gave {used[who]:,} of {used[who] + missing[who]:,}" for who in partly)
            yield f"Readers count equally in the mean, however few of their ratings they gave ({whose}).", ""
        if study.algorithms and (unscored := study.audit["missing"][ALGORITHM]):
            yield (
                f"The algorithm{'s lack' if study.algorithms[1:] else ' lacks'} {counted(unscored, 'score')}. If it "
                f"fails on hard {self.units}, its own figures are too high.",
                "To count a failure against it, give it the lowest score.",
            )
        if study.unassigned:
            whose = listed(f"{wrong:,} by {who}" for who, wrong in study.unassigned.items())
            yield (
                f"Some ratings were not of the {self.units.one} or in the modality assigned ({whose}), and were used "
                "as they came.",
                "Check the names of those readers, and their modalities.",
            )
        if study.undecided:
            yield f"Of the ratings that were used, {study.undecided:,} had no usable decision.", ""
        if study.thin:
            strata = listed(map(self.terms.stratum, study.thin))
            yield f"A reader rated fewer than {THIN} {self.units} in {strata}, so the estimates are rough.", ""
        if study.below_chance:
            yield (
                f"The AUC was under 0.5 for {listed(who + self._using(name) for name, who in study.below_chance)}, and "
                "is reported as it is.",
                "A higher rating must mean more suspicious: check the direction of the scale, and that BI-RADS 0 is "
                "not ranked lowest.",
            )
        for name in study.reversed_decisions:
            yield f"The decision{self._using(name)} was worse than chance.", "Check which of its codes is positive."

    def cautions(self) -> Iterator[str]:
        study = self.study
        if lost := losses(study):
            yield f"Not every rating could be used ({lost})."
        yield sentences(*study.ratings.notes)
        yield from (sentences(*each) for each in self._doubts())
        for name in filter(self._on_untested, study.compared):
            yield f"Not every margin was tested for {called(name)}. Give it a threshold, or a decision."
        if study.margins and not self.settings.reference_modality and len(study.panels) != 1:
            yield (
                f"The reference was taken to be {self.reference}. If it is not the established modality, set "
                "reference_modality."
            )

    def _on_calls(self) -> str:
        given = self.settings.threshold
        if isinstance(given, dict):
            return (
                "A call was a rating of at least "
                f"{listed(f'{text} for {called(name)}' for name, text in given.items())}."
            )
        return when(given, f"A call was a rating of at least {given}.")

    def _on_criteria(self) -> str:
        study, limits = self.study, self.study.margins.items()
        if not limits:
            return ""
        wanted = listed(f"{significant(-(own.margin or 0), 6)} for {MEASURES[key]}" for key, own in limits)
        claim = "Non-inferiority" if any(own.margin for _, own in limits) else "Superiority"
        return sentences(
            f"{'Success' if study.joint else claim} required the lower {percent(1 - self.settings.alpha)} limit of the "
            "difference to exceed "
            f"{wanted}{when(any(map(study.is_adjusted, study.compared)), ', with the same adjustment')}.",
            study.joint and "As all had to hold, the endpoints were not adjusted for one another.",
        )

    @paragraph()
    def methods(self) -> str:
        study, settings, several = self.study, self.settings, len(self.study.readers) > 1
        groups = study.key.design.groups if study.key and study.key.design else 1
        measures = [when(self.curved, "the empirical area under the ROC curve (AUC), counting ties as one half")]
        measures += [when(study.called, "the sensitivity and specificity of the decision")]
        return sentences(
            f"Methods. We estimated {', and '.join(filter(None, measures))}"
            + when(study.stratified, ", with each stratum weighted to its share of the population")
            + when(settings.weight, f", with each {self.units.one} given its sampling weight")
            + ".",
            self._on_calls(),
            study.called
            and study.prevalence
            and "Rates and predictive values follow from the population's prevalence.",
            not study.crossed
            and (
                f"In a split-plot design, {groups} groups of readers each rated their own share of the {self.units}"
                if groups > 1
                else f"Readers did not all rate the same {self.units}"
            )
            + ", and the covariances allow for that.",
            f"Variances were estimated by {when(study.stratified, 'a stratified form of ')}"
            f"{when(settings.weight, 'a weighted form of ')}DeLong's method"
            f"{when(settings.cluster, ', extended to clustered data as by Obuchowski')}.",
            several
            and f"Readers {'were treated as fixed and ' if settings.fixed_readers else 'and '}{self.units} "
            f"{when(not settings.fixed_readers, 'were treated ')}as random, by the Obuchowski-Rockette method.",
            several
            and study.algorithms
            and "An algorithm was compared with the mean reader by taking its difference from each reader.",
            "Intervals were Wilson score intervals with Student's critical values, whose variance allowed for one",
            f"unseen {self.units.one} rated like the other class.",
            study.compared
            and "Each limit of a difference was the wider of a symmetric limit and the one recovered from those "
            "intervals (MOVER), and its p-value was found by inverting that interval.",
            any(map(study.is_adjusted, study.compared))
            and "P-values were adjusted for the number of comparisons by Holm's method"
            f"{when(study.algorithms and study.readers, ', among the algorithms and among the other modalities')}.",
            self._on_criteria(),
            study.left_end["sensitivity"].readings
            and f"The sensitivity at a specificity of {percent(settings.specificity)} was interpolated, with a "
            f"stratified bootstrap of the {'clusters' if settings.cluster else self.units}.",
            settings.subgroup and "Subgroups were exploratory, and were not adjusted for their number.",
        )

    def _on_work(self) -> str:
        study, cases, used = self.study, self.study.rated_cases, self.study.audit["used"]
        diseased, plain = cases["count"][cases["diseased"]].sum(), self.terms.diseased.many == "cancers"
        mix = f"{self.units(cases['count'].sum())}, {diseased:,} of them "
        mix += "cancers" if plain else f"with {self.terms.condition}"
        sizes = {name: own.sizes.sum() for name in study.algorithms for own in study.rated[name].values()}
        scored = [f"{capital(called(name))} scored {self.units(size)}." for name, size in sizes.items()]
        if not study.readers:
            return sentences(f"The set had {mix}.", *scored)
        readers = counted(len(study.readers), "reader")
        rated = {own.sizes.sum() for own in flat(study.panels)}
        return sentences(
            counting(f"{readers} rated {mix}, and gave {used[study.readers].sum():,} usable ratings."),
            not study.crossed
            and f"Each rated {when(len(rated) > 1, 'from ')}{span(rated, 0)} {self.units.many}"
            f"{when(len(study.panels) > 1, ' in a modality')}.",
            *scored,
        )

    @paragraph()
    def results(self) -> str:
        study, key = self.study, self.study.key
        silent = int(((study.audit["used"] == 0) & (study.audit[["missing", "too few to use"]].sum(axis=1) > 0)).sum())
        changes = [new for step in (key.design.steps if key and key.design else ()) for new in step.withdrawn.values()]
        return sentences(
            f"Results. {self._on_work()}",
            changes
            and f"We withdrew {self.units(len(changes))}, and replaced {sum(map(bool, changes)):,} by reserves.",
            self._on_clusters(),
            losses(study) and f"Some ratings could not be used ({losses(study)}).",
            silent and counting(f"{counted(silent, 'other reader')} gave no usable rating."),
            *self._findings(),
            not study.same_panel and self._on_scope(),
            self._on_rates(),
            self._on_sensitivity(),
            *(fact for fact, _ in self._doubts()),
        )
