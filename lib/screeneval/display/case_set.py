"""The sentences, tables and figures of a case set."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from screeneval.analysis import THIN
from screeneval.analysis.case_set import CaseSet
from screeneval.analysis.pilot import THIN as THIN_PILOT
from screeneval.analysis.pilot import thin_strata
from screeneval.display.issue import IssueView
from screeneval.display.tables import Table
from screeneval.display.terms import Noun
from screeneval.display.view import Picture, draw, figure, frame, paragraph, table
from screeneval.display.words import capital, counted, listed, percent, sentences, when
from screeneval.inputs.key import FORMAT


class CaseSetView(IssueView):
    def __init__(self, plan: CaseSet) -> None:
        super().__init__(plan)
        self.plan = plan
        self.examinations = self.terms.units if self.settings.unit else Noun("examination", "examinations")

    def _basis(self) -> str:
        plan = self.plan
        if plan.pilot:
            readers = when(plan.pilot.readers > 1, f", each rated by up to {plan.pilot.readers} readers")
            return (
                f"the pilot's {self.terms.units(plan.pilot.rated.sum())}{readers}, which give an AUC of "
                f"{plan.expected.auc:.3f}, with an allowance for the pilot's own error"
            )
        return "an assumed binormal curve with an AUC of {:g} and a slope of {:g}".format(*plan.curve) + when(
            len(plan.strata) > 2,
            f", and a latent correlation of {self.settings.correlation or 0:g} between stratum and rating",
        )

    def _how(self) -> str:
        rule, least = self.plan.rule, self.plan.binding_minimum
        if isinstance(rule, dict):
            return "as given"
        how = "by Neyman allocation" if rule == "best" else "in proportion within each class"
        return how + when(least, f" with a minimum of {least} a stratum")

    def _classes(self) -> list[str]:
        return [self.terms.diseased(self.plan.diseased), self.terms.healthy(self.plan.size - self.plan.diseased)]

    def _spare(self) -> str:
        plan, who = self.plan, "people" if "person" in self.plan.rows else self.examinations
        parts = [
            when(
                plan.reserves.any(), f"{plan.reserves.sum():,} reserves, each to replace an unusable one of its stratum"
            ),
            when(
                plan.practice.any(), f"a practice set of {plan.practice.sum():,}, from {who} who are not in the study"
            ),
        ]
        return when(any(parts), f"There will also be {', and '.join(filter(None, parts))}.")

    def verdict(self) -> list[str]:
        plan, se, folder = self.plan, self.plan.standard_error, self.settings.issue_to
        return [
            f"Draw {self.terms.units(plan.size)}: {listed(self._classes())}.",
            f"The expected standard error of one reader's AUC is {se:.4f}, so a 95% interval of about "
            f"±{1.96 * se:.3f}. This rests on {self._basis()}. "
            f"The {counted(len(plan.readers), 'reader') if plan.readers[1:] else 'reader'} will make "
            f"{len(self.issue.readings):,} readings in all.",
            self._spare(),
            f"The worklists, the pull list and the key were issued to {folder.name}. Keep the key from the readers."
            if folder
            else "This is only a plan. Set issue_to to write the worklists and the key.",
        ]

    def cautions(self) -> Iterator[str]:
        plan, units, named = self.plan, self.terms.units, partial(map, self.terms.stratum)
        if thin := thin_strata(plan.pilot):
            yield (
                f"The pilot has fewer than {THIN_PILOT} ratings in {listed(named(thin))}, "
                "so the standard error is rough."
            )
        if plan.pilot and plan.pilot.unrated:
            yield f"{plan.pilot.unrated:,} of the pilot's {units} have no rating and were left out."
        yield from plan.notes
        if short := plan.strata.index[plan.reserves < self.settings.reserve].tolist():
            yield (
                f"The registry has too few {units} left for {self.settings.reserve:,} reserves in "
                f"{listed(named(short))}."
            )
        if self.issue.design.format < FORMAT:
            yield (
                "The folder holds this study as an earlier release issued it, with all of a reader's sessions in one "
                "worklist. Nothing in it was changed."
            )
        elif self.settings.issue_to and not self.settings.given("rating_scale range"):
            yield (
                "The worklists accept any rating, because there is no rating_scale or range. Tell the readers the "
                "scale."
            )
        if plan.exhausted:
            yield f"The registry has no more {units} in {listed(named(plan.exhausted))}, so all of them are drawn."
        if plan.thin:
            yield (
                f"A reader will rate fewer than {THIN} {units} in {listed(named(plan.thin))}. "
                "With fewer than 2 ratings there, their ratings cannot be used."
            )

    @frame()
    def strata(self) -> pd.DataFrame:
        plan = self.plan
        return plan.strata.assign(share=plan.expected.weights, spread=plan.expected.spread, drawn=plan.allocation)

    @figure()
    def flow(self) -> Picture:
        plan, eligible = self.plan, len(self.plan.eligible)
        steps = [
            f"{eligible + sum(plan.exclusions.values()):,} rows in the export",
            f"{eligible:,} eligible {self.examinations}",
            f"{plan.size:,} drawn",
        ]
        left = {"Reserves": plan.reserves.sum(), "For practice": plan.practice.sum()}
        left["Not drawn"] = eligible - plan.size - sum(left.values())
        exits = [
            "\n".join(f"{reason}: {rows:,}" for reason, rows in plan.exclusions.items()),
            "\n".join(f"{name}: {n:,}" for name, n in left.items() if n),
        ]
        caption = (
            f"A person's {self.examinations.one} is chosen at random, but is one with {self.terms.condition} if there "
            "is any."
            if "person" in plan.rows
            else "No column named the person, so one may be drawn twice."
        )
        return Picture(
            draw.flow(steps, exits, self._classes()),
            f"Every row of the export. {caption}",
            f"Flow diagram: {listed(steps)}.",
        )

    @table()
    def exclusions(self) -> Table:
        rows = [*self.plan.exclusions.items(), ("Eligible", len(self.plan.eligible))]
        return Table(rows, "The export's rows.", columns=["Outcome", "Rows"])

    @table()
    def recoding(self) -> Table:
        return Table(self.plan.registry.recoding, "How each disease status was read, ignoring case and spaces.")

    @table()
    def allocation(self) -> Table:
        plan, units = self.plan, self.terms.units
        sizes, drawn, parts = (
            plan.strata["population"].to_numpy(),
            plan.allocation,
            plan.expected.contributions(plan.allocation),
        )
        return Table(
            zip(self.terms.strata(plan.strata.index), sizes, drawn, sizes / drawn, parts / parts.sum(), strict=True),
            f"{capital(units.many)} drawn {self._how()}. The weight is the number of usable {self.examinations} "
            f"that each {units.one} stands for{when('person' in plan.rows, ', counting every one that a person had')}.",
            {"Weight": 2, "Share of variance": partial(percent, decimals=1)},
            ["Stratum", "Population", "Sample", "Weight", "Share of variance"],
        )

    @paragraph()
    def comparison(self) -> str:
        return sentences(
            f"For comparison, a random sample of this size, a quarter of it {self.terms.diseased}, would have a "
            "standard",
            f"error of {self.plan.random_standard_error:.4f}.",
            self.plan.too_few_for_random and f"The registry has too few {self.terms.diseased} for that.",
            "Both figures leave out the variation between readers.",
        )

    def _sessions(self) -> str:
        design, units = self.issue.design, self.terms.units
        if len(design.modalities) == 1:
            return ""
        washout = f"separated by a washout of at least {counted(self.settings.washout, 'day')}"
        return sentences(
            f"Each reader will have {len(design.modalities)} sessions, {washout}, and will see each of their {units} "
            f"once in a session{when(design.format == FORMAT, ', under a new identifier each time')}.",
            f"A session will be read in {len(design.modalities)} blocks, each of one modality and balanced by stratum. "
            "In a crossover, each block will change modality between sessions, and the modality that comes first will "
            "rotate among the readers."
            if design.format == FORMAT
            else "Every session will mix the modalities evenly.",
        )

    def _form(self) -> str:
        design = self.issue.design
        scale = f"of {listed(design.rating_scale)}" if design.rating_scale else ""
        scale = "from {:g} to {:g}".format(*design.range) if design.range else scale
        asked = [when(scale, f"a rating on a scale {scale}") or "a rating", when(design.decision, "a recall decision")]
        return when(scale or design.decision, f"Readers will give {', and '.join(filter(None, asked))}.")

    @paragraph()
    def protocol(self) -> str:
        plan, groups = self.plan, self.settings.groups
        return sentences(
            f"From {len(plan.eligible):,} eligible "
            f"{self.examinations}{when('person' in plan.rows, ', one per person')},",
            f"we will draw {plan.size:,} ({plan.diseased:,} with {self.terms.condition}) at random within",
            f"{len(plan.strata)} strata, {self._how()}.",
            f"They will be rated under blinded identifiers by {counted(len(plan.readers), 'reader')}",
            len(plan.modalities) > 1 and f"in each of {len(plan.modalities)} modalities ({listed(plan.modalities)})",
            f"in a split-plot design of {groups} groups,"
            if groups > 1
            else when(len(plan.readers) > 1, "in a fully crossed design,"),
            "in random order.",
            self._sessions(),
            self._form(),
            self._spare(),
            "Each stratum will be weighted to its share of",
            f"all {plan.strata['population'].sum():,} usable {self.examinations}."
            if "person" in plan.rows or self.settings.exclude
            else "the eligible population.",
            f"On the basis of {self._basis()}, the expected standard error of one reader's AUC is "
            f"{plan.standard_error:.4f}.",
        )
