"""The sentences, tables and figures of a reader study."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from screeneval.analysis import THIN
from screeneval.analysis.reader_roc import ReaderStudy, means
from screeneval.display.tables import Table
from screeneval.display.terms import CASES, Terms
from screeneval.display.view import Picture, View, draw, figure, frame, paragraph, table
from screeneval.display.words import (
    capital,
    counted,
    interval,
    listed,
    number,
    p_is,
    p_value,
    percent,
    sentences,
    significant,
    when,
)
from screeneval.estimates import Estimate
from screeneval.roc.curves import average_curve
from screeneval.roc.inference import FEWEST
from screeneval.roc.population import class_shares
from screeneval.roc.readers import RESAMPLES


def _called(modality: str) -> str:
    return f"modality {modality}" if modality.isdecimal() else modality


class ReaderView(View):
    def __init__(self, study: ReaderStudy) -> None:
        super().__init__(study)
        self.study, self.settings = study, study.settings
        self.terms = Terms.of(self.settings, CASES, repeats=bool(self.settings.cluster))
        self.units, self.reference = self.terms.units, _called(study.reference)
        self.whose = "population's" if study.of_population else "case set's"

    def _using(self, modality: str) -> str:
        return when(len(self.study.readings) > 1, f" for {_called(modality)}")

    def _by_modality(self, estimates: Mapping[str, Estimate]) -> str:
        return listed(
            interval(each, 3, alpha=self.settings.alpha) + self._using(name) for name, each in estimates.items()
        )

    def _on_change(self, name: str) -> str:
        study, change, margin = self.study, self.study.changes[name], self.settings.margin
        opening = (
            f"The difference in AUC, {_called(name)} minus {self.reference}, "
            f"is {interval(change, 3, alpha=self.settings.alpha, apart=[0, -(margin or 0)])}"
            + when(not study.same_panel, f" in the {counted(len(study.compared[name]), 'reader')} who used both")
        )
        if isnan(change.p):
            why = when(isnan(change.se), f": it does not vary over readers or {self.units}")
            return f"{opening}, and cannot be tested{when(margin, ', against the margin or otherwise')}{why}."
        finding = f"significantly {'higher' if study.higher(name) else 'lower'}"
        adjusted = when(len(study.compared) > 1, "adjusted ")
        stricter = ", although the interval, which is not adjusted for the other comparisons, excludes"
        return sentences(
            f"{opening}: {finding if study.significant(name) else 'not a significant difference'} "
            f"({adjusted}{p_is(change.p_adjusted)})"
            f"{when(change.p < self.settings.alpha and not study.significant(name), f'{stricter} 0')}.",
            margin
            and f"At a margin of {margin:g}, {_called(name)} is "
            f"{when(not study.noninferior(name), 'not shown to be ')}non-inferior "
            f"({adjusted}one-sided {p_is(study.noninferiority[name])}, against {self.settings.alpha / 2:g})"
            f"{when(change.low > -margin and not study.noninferior(name), f'{stricter} that loss')}.",
            not (margin or study.significant(name)) and "That does not show that they are equivalent.",
        )

    def _on_no_interval(self) -> str:
        lacking = [name for name, auc in self.study.aucs.items() if isnan(auc.low)]
        if not lacking:
            return ""
        units = self.study.support(lacking[0]).units
        kind = self.terms.diseased if units.argmin() else self.terms.healthy
        return (
            f"There is no interval{self._using(lacking[0])}, because the {kind} are worth only "
            f"{significant(units.min(), 2)} independent {'clusters' if self.settings.cluster else self.units}. With "
            f"fewer than {FEWEST}, the sample cannot show how far it may be wrong."
        )

    def _on_decisions(self) -> str:
        sensitivities, specificities = self.study.decisions(True), self.study.decisions(False)
        return " ".join(
            f"The ratings{self._using(name)} take two values, so they are a decision, with a sensitivity of "
            f"{interval(each, alpha=self.settings.alpha)} and a specificity of {interval(specificities[name])}. "
            "Their AUC is only the mean of the two."
            for name, each in sensitivities.items()
        )

    def _on_sensitivity(self) -> str:
        study, wanted = self.study, percent(self.settings.specificity)
        found = {name: each for name, each in study.left_means("sensitivity").items() if not isnan(each.value)}
        said = [found and f"At a specificity of {wanted}, the sensitivity is {self._by_modality(found)}."]
        if any(isnan(each.low) > isnan(study.aucs[name].low) for name, each in found.items()):
            said.append(f"There are too few {self.terms.healthy} for an interval at that specificity.")
        for name in (name for name in study.readings if name not in found and name not in study.decided):
            low, high = study.specificities(name)
            said.append(
                f"There is no sensitivity at a specificity of {wanted}{self._using(name)}, because that lies beyond a "
                "reader's operating points"
                + when(low < high, f", which cover {percent(low, 1)} to {percent(high, 1)} for every reader")
                + "."
            )
        return sentences(*said)

    def _on_scope(self) -> str:
        study = self.study
        if not study.same_panel:
            panels = listed(counted(len(panel), "reader") + self._using(name) for name, panel in study.readings.items())
            return sentences(
                f"The readers differ by modality: {panels}.",
                f"An interval covers the choice of {self.units}, and of readers where it rests on more than one.",
                len(study.compared) < len(study.readings) - 1
                and "A modality that shares no reader with the reference is not compared with it.",
            )
        if study.readers == 1:
            return f"There is one reader, so an interval covers the choice of {self.units} only."
        return (
            f"This is the mean of {study.readers} readers, and an interval covers the choice of both readers and "
            f"{self.units}."
        )

    def _on_raw(self) -> str:
        study, shares = self.study, self.study.cases.weights
        if not study.of_population:
            return (
                "No population counts were given. This is the population's AUC only if each class was sampled at "
                "random."
            )
        if not study.weighted:
            return "Each class is a single stratum, so this is also the raw AUC of the case set."
        raw = listed(f"{value:.3f}{self._using(name)}" for name, value in means(study.raw).items())
        if not study.stratified:
            return f"The raw AUC of the case set is {raw}. It ignores the sampling weights."
        drawn = class_shares(study.drawn, study.cases.diseased)
        most = int(np.argmax(np.abs(drawn - shares)))
        return (
            f"The raw AUC of the case set is {raw}. It ignores that the set's mix is not the population's: "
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

    def _findings(self) -> tuple[str, str]:
        headline = f"The {self.whose} AUC is {self._by_modality(self.study.aucs)}."
        return headline, sentences(
            self._on_no_interval(), self._on_decisions(), *map(self._on_change, self.study.compared)
        )

    def verdict(self) -> list[str]:
        return [*self._findings(), sentences(self._on_scope(), self._on_clusters(), self._on_raw())]

    def _losses(self) -> str:
        return "; ".join(f"{use}: {n:,}" for use, n in self.study.audit.drop(columns="used").sum().items() if n)

    def _doubts(self) -> Iterator[tuple[str, str]]:
        """Cautions as a fact, which a manuscript carries too, and as advice."""
        study = self.study
        if study.thin:
            strata = listed(map(self.terms.stratum, study.thin))
            yield f"A reader rated fewer than {THIN} {self.units} in {strata}, so the estimates are rough.", ""
        if study.below_chance:
            yield (
                f"The AUC is under 0.5 for {listed(who + self._using(name) for name, who in study.below_chance)}, and "
                "is reported as it is.",
                "A higher rating must mean more suspicious: check the direction of the scale, and that BI-RADS 0 is "
                "not ranked lowest.",
            )

    def cautions(self) -> Iterator[str]:
        study = self.study
        if losses := self._losses():
            yield f"Not every rating could be used ({losses})."
        yield sentences(*study.ratings.notes)
        yield from (sentences(*each) for each in self._doubts())
        if self.settings.margin and not self.settings.reference_modality:
            yield (
                f"The reference was taken to be {self.reference}. If it is not the established modality, set "
                "reference_modality."
            )

    @frame()
    def curves(self) -> pd.DataFrame:
        curves = {
            (name, who): pd.DataFrame(dict(zip(("fpf", "tpf"), reading.curve(), strict=True)))
            for name, panel in self.study.readings.items()
            for who, reading in panel.items()
        }
        return pd.concat(curves, names=["modality", "reader"]).droplevel(-1).reset_index()

    @table()
    def audit(self) -> Table:
        rows = self.study.audit.rename(columns={"used": "ratings used"}).rename(columns=capital)
        return Table(
            rows.rename_axis("Reader").reset_index(),
            f"Every rating, by reader. A second rating of the same {self.units.one} counts once if the two agree, and "
            "not at all if they conflict. An unknown case has no ID, or one that is not in the key.",
        )

    @table()
    def strata(self) -> Table:
        study = self.study
        columns: dict[str, Any] = {
            "Stratum": self.terms.strata(study.strata.index),
            capital(self.units.many): study.drawn,
        }
        columns["Fewest rated"] = study.fewest_rated.tolist()
        if "population" in study.strata:
            columns |= {"Population": study.strata["population"].tolist(), "Share of class": study.cases.weights}
        return Table(
            columns,
            f"The case set, and the fewest {self.units} that any reader rated in a modality."
            + when(study.weighted, f" Each reader's weights use the {self.units} that they rated."),
            {"Share of class": partial(percent, decimals=1)},
        )

    @figure()
    def roc(self) -> Picture:
        curves = {name: [each.curve() for each in panel.values()] for name, panel in self.study.readings.items()}
        several = self.study.readers > 1
        return Picture(
            draw.roc_curves(
                {_called(name) or "ROC curve": average_curve(own) for name, own in curves.items()},
                [[average_curve([curve]) for curve in own] for own in curves.values()] if several else (),
            ),
            f"The {self.whose} ROC curve."
            + when(
                several, " Faint lines are the readers. They are averaged along the diagonal, which keeps the mean AUC."
            ),
            f"ROC curves. {self._findings()[0]}",
        )

    @table()
    def readers(self) -> Table:
        study, auc, rows = self.study, f"AUC ({percent(1 - self.settings.alpha)} CI)", list[list[Any]]()
        checks = {"Raw AUC": study.raw} if study.weighted else {}
        checks |= {"By imputation": study.imputed} if study.stratified else {}
        for name, panel in study.readings.items():
            for who, reading in panel.items():
                own, used = (
                    study.own_aucs[name][who],
                    " to ".join(map(significant, np.quantile(reading.rating, [0, 1]))),
                )
                rows.append([name, who, used, own, own.se, *(check[name][who] for check in checks.values())])
            if len(panel) > 1:
                mean = study.aucs[name]
                rows.append([name, "Mean", None, mean, mean.se, *(means(check)[name] for check in checks.values())])
        first = len(study.readings) == 1
        return Table(
            [row[first:] for row in rows],
            f"The range of each reader's ratings{when(self.settings.scale, ', as places on the scale')}, "
            "and their AUC with its interval."
            + when(
                study.stratified,
                " The last column, a cross-check, is the multiple-imputation estimate of Zur et al. (2015).",
            ),
            {auc: 3, "SE": 4, **dict.fromkeys(checks, 3)},
            ["Modality", "Reader", "Ratings", auc, "SE", *checks][first:],
        )

    @table()
    def classic(self) -> Table:
        study, head = self.study, f"Estimate ({percent(1 - self.settings.alpha)} CI)"
        rows = [[f"AUC{self._using(name)}", each, each.se, None] for name, each in study.classic_aucs.items()]
        rows += [
            [f"{capital(_called(name))} minus {self.reference}", each, each.se, each.p]
            for name, each in study.classic_changes.items()
        ]
        width = 4 if study.compared else 3
        return Table(
            [row[:width] for row in rows],
            "For comparison with other software, the classic symmetric "
            f"{'Obuchowski-Rockette' if study.readers > 1 else 'DeLong'} results. With high AUCs or few "
            f"{self.terms.diseased} these intervals miss too often, so the verdict does not use them.",
            {head: 3, "SE": 4, "p": p_value},
            ["Measure", head, "SE", "p"][:width],
        )

    @paragraph(lambda study: len(study.left_end["sensitivity"]) < len(study.readings))
    def no_left_end(self) -> str:
        return sentences(self._on_sensitivity(), self.study.decided and "A decision has no curve to read them from.")

    @table(lambda study: len(study.decided) < len(study.readings))
    def left_end(self) -> Table:
        study, head, rows = self.study, f"Estimate ({percent(1 - self.settings.alpha)} CI)", []
        for measure, label in (("partial_auc", "Partial AUC"), ("sensitivity", "Sensitivity")):
            rows += [[label + self._using(name), mean] for name, mean in study.left_means(measure).items()]
            changes = study.differences(study.left_end[measure])
            rows += [[f"{label}, {_called(name)} minus {self.reference}", change] for name, change in changes.items()]
        return Table(
            rows,
            f"The partial AUC above a specificity of {percent(self.settings.specificity)}, and the sensitivity at it. "
            f"The variation between {self.units} comes from {RESAMPLES} stratified bootstrap resamples.",
            {head: 3},
            ["Measure", head],
        )

    @paragraph()
    def methods(self) -> str:
        study, settings = self.study, self.settings
        return sentences(
            "Methods. We estimated the empirical area under the ROC curve (AUC), counting ties as one half"
            + when(study.stratified, ", with each stratum weighted to its share of the population")
            + when(settings.weight, f", with each {self.units.one} given its sampling weight")
            + ".",
            not study.crossed
            and f"Readers did not all rate the same {self.units}, and the covariances allow for that.",
            f"Its variance was estimated by {when(study.stratified, 'a stratified form of ')}"
            f"{when(settings.weight, 'a weighted form of ')}DeLong's method"
            f"{when(settings.cluster, ', extended to clustered data as by Obuchowski')}.",
            study.readers > 1
            and f"Readers and {self.units} were treated as random, by the Obuchowski-Rockette method.",
            "Intervals were Wilson score intervals with Student's critical values, whose variance allowed for one",
            f"unseen {self.units.one} rated like the other class.",
            study.compared
            and "Each limit of a difference was the wider of the symmetric limit and the one recovered from those "
            "intervals (MOVER), and its p-value was found by inverting that interval.",
            len(study.compared) > 1 and "P-values were adjusted for the number of comparisons by Holm's method.",
            settings.margin
            and f"Non-inferiority required the lower {percent(1 - settings.alpha)} limit of the difference in AUC to "
            f"exceed {number(-settings.margin, 3)}{when(len(study.compared) > 1, ', with the same adjustment')}.",
            study.left_end["sensitivity"]
            and f"The sensitivity at a specificity of {percent(settings.specificity)} was interpolated, with a "
            f"stratified bootstrap of the {'clusters' if settings.cluster else self.units}.",
        )

    @paragraph()
    def results(self) -> str:
        study, cases, (headline, changes) = self.study, self.study.rated_cases, self._findings()
        diseased, plain = cases["count"][cases["diseased"]].sum(), self.terms.diseased.many == "cancers"
        silent = int((study.audit["used"] == 0).sum())
        return sentences(
            f"Results. {counted(study.readers, 'reader')} gave {study.audit['used'].sum():,} usable ratings of",
            f"{self.units(cases['count'].sum())}, {diseased:,} of them "
            f"{'cancers' if plain else f'with {self.terms.condition}'}.",
            self._on_clusters(),
            self._losses() and f"Some ratings could not be used ({self._losses()}).",
            silent and f"{counted(silent, 'other reader')} gave no usable rating.",
            headline,
            not study.same_panel and self._on_scope(),
            changes,
            self._on_sensitivity(),
            *(fact for fact, _ in self._doubts()),
        )
