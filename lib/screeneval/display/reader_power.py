"""The sentences, tables and figure of a reader study's size."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import isfinite, sqrt
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from screeneval.analysis import THIN
from screeneval.analysis.reader_outlook import CORRELATIONS, READER_RANGE, WIDER
from screeneval.analysis.reader_power import Designs, ReaderSizing, whole
from screeneval.display.reader_roc import called, losses
from screeneval.display.tables import Shown, Table
from screeneval.display.terms import CASES, Terms
from screeneval.display.view import (
    Attachment,
    Picture,
    View,
    attachment,
    draw_roc,
    figure,
    frame,
    paragraph,
    table,
)
from screeneval.display.words import capital, chance, counted, listed, number, percent, sentences, significant, when
from screeneval.roc.reader_design import MAX_CASES
from screeneval.roc.variation import DOUBT, Layout

_SMALL_GAIN = 0.1
_FEW_READERS = 4
_WHOLE = partial(percent, decimals=0)


class PowerView(View):
    def __init__(self, sizing: ReaderSizing) -> None:
        super().__init__(sizing)
        self.sizing, self.settings, self.first = sizing, sizing.settings, sizing.readers[0]
        self.terms = Terms.of(self.settings, CASES, repeats=bool(self.settings.cluster))
        self.units, self.measure = self.terms.units, self.settings.endpoint.replace("auc", "AUC")
        self.outlooks = {"Classic": sizing.classic, "Cautious": sizing.cautious}
        self.wanted, self.team = percent(self.settings.power), counted(self.first, "reader")
        self.usual = (
            "the pilot's mix" if sizing.pilot else "the paper's mix" if self.settings.components else "an even mix"
        )

    def files(self) -> Sequence[Path]:
        return self.sizing.pilot.files if self.sizing.pilot else ()

    def _aim(self) -> str:
        margin, difference = self.settings.margin, self.sizing.difference
        if not margin:
            return f"to detect a difference in {self.measure} of {significant(difference, 6)}"
        truth = f"the true difference is {significant(difference, 6)}" if difference else "the two are in truth equal"
        return f"to show non-inferiority in {self.measure} at a margin of {margin:g}, if {truth}"

    def _cases(self, layout: Layout) -> str:
        diseased = int(whole(layout)[self.sizing.diseased].sum())
        return f"{self.units(layout.cases)} ({diseased:,} with {self.terms.condition})"

    @property
    def _clusters(self) -> str:
        assert self.sizing.pilot
        cases = self.sizing.pilot.rated_cases
        return f"there are {significant(len(cases) / cases['cluster'].nunique())} of them in a cluster on average"

    def _design(self, layout: Layout) -> str:
        how = f"in {layout.groups} groups" if layout.groups > 1 else "fully crossed"
        return f"{self._cases(layout)}, {how}: {self.sizing.readings(layout):,} readings"

    def _out_of_reach(self, designs: Designs) -> str:
        fewest, limited = designs.fewest_readers, self.settings.available is not None
        limit = f"from the {self.units} on hand" if limited else f"with up to {self.units(MAX_CASES)}"
        return f"no design with {self.team} has {self.wanted} power {limit}" + when(
            fewest and fewest > self.first, f"; it takes at least {fewest} readers"
        )

    def _gain(self) -> str:
        """What the choice of groups and mix saves, with both designs sized the classic way."""
        sizing = self.sizing
        plain, best = sizing.classic.crossed(self.first), sizing.classic.chosen(self.first)
        if not (plain and best):
            return (
                "By the classic formula, "
                f"{f'the size is {self._design(best)}' if best else self._out_of_reach(sizing.classic)}."
            )
        opening = (
            f"By the classic formula, a crossed study at {self.usual} needs {self.units(plain.cases)} and "
            f"{sizing.readings(plain):,} readings."
        )
        if self.settings.planned:
            return opening
        ratio, extra = best.ratings / plain.ratings, best.cases - plain.cases
        if best is plain:
            return f"{opening} No split plot or other mix saves any readings to speak of."
        if ratio >= 1:
            return f"{opening} Within the limits that were given there is no gain: it takes {self._design(best)}."
        cost = (
            f"at the cost of {abs(extra):,} more"
            if extra > 0
            else f"from {abs(extra):,} fewer"
            if extra
            else "from as many"
        )
        return sentences(
            opening,
            f"The same power can be had from {self._design(best)}. That is {_WHOLE(ratio)} of the readings, {cost} "
            f"{self.units}.",
            ratio > 1 - _SMALL_GAIN and "So there is next to no gain, and the crossed study is simpler.",
        )

    def _basis(self) -> str:
        sizing, settings, basis = self.sizing, self.settings, self.sizing.basis
        size = f"{when(basis.readers, counted(basis.readers, 'reader') + ' and ')}{self.units(int(basis.sizes.sum()))}"
        r1, r2, r3 = settings.correlations or CORRELATIONS
        guessed = (
            f"correlations of {r1:g} within a reader, {r2:g} within a modality and {r3:g} otherwise, and readers' true "
            f"differences that span {READER_RANGE if settings.reader_range is None else settings.reader_range:g}"
        )
        if settings.components:
            return f"the variance components of a study of {size}"
        if sizing.pilot:
            return f"a pilot of {size}{when(basis.conjectured, f', with conjectured {guessed}')}"
        curve = when(settings.auc, f" (binormal, with a slope of {settings.slope or 1:g})")
        return f"a conjectured {self.measure} of {basis.level:g}{curve}, {guessed}"

    def _caution(self) -> str:
        """How the cautious design differs."""
        sizing, fixed = self.sizing, self.settings.fixed_readers
        expected, doubted = (sqrt(own.search.outlook.change.between) for own in self.outlooks.values())
        parts = [
            "the wider interval that the analysis will use",
            when(sizing.pilot or self.settings.components, f"the error in the variance between {self.units}"),
            when(
                not fixed,
                f"a standard deviation of {doubted:.3f} between readers' true differences, in place of {expected:.3f}",
            ),
        ]
        return listed(filter(None, parts))

    def verdict(self) -> list[str]:
        sizing, layout = self.sizing, self.sizing.cautious.chosen(self.first)
        if layout and self.settings.planned:
            headline = (
                f"With {self.team} and {self._cases(layout)}{when(layout.groups > 1, f' in {layout.groups} groups')}, "
                f"the power {self._aim()} is {chance(sizing.cautious.power(layout))}, or "
                f"{chance(sizing.classic.power(layout))} by the classic formula."
            )
        elif layout:
            headline = f"With {self.team}, plan for {self._design(layout)}."
        else:
            headline = f"On cautious assumptions, {self._out_of_reach(sizing.cautious)}."
        power = (
            "The first figure is cautious" if self.settings.planned else f"The aim is {self.wanted} power {self._aim()}"
        )
        return [
            headline,
            f"{power}{when(layout and not self.settings.planned, '. The size is cautious')}. It rests on "
            f"{self._basis()}, and allows for {self._caution()}.",
            self._gain(),
        ]

    def cautions(self) -> Iterator[str]:
        sizing, basis, pilot = self.sizing, self.sizing.basis, self.sizing.pilot
        layout, named = sizing.cautious.chosen(self.first), partial(map, self.terms.stratum)
        if pilot:
            yield when(lost := losses(pilot), f"Not every rating of the pilot could be used ({lost}).")
            yield sentences(*pilot.ratings.notes)
            if pilot.thin:
                yield (
                    f"A pilot reader rated fewer than {THIN} {self.units} in {listed(named(pilot.thin))}, so the size "
                    "is rough."
                )
            if basis.conjectured:
                yield (
                    "In the pilot, no two readers compared two modalities on the same cases, so the correlations are "
                    "conjecture."
                )
        if 1 < basis.readers < _FEW_READERS and not (basis.conjectured or self.settings.fixed_readers):
            yield (
                f"{basis.readers} readers say little about how readers differ, so the classic size may be far too "
                "small."
            )
        if abs(sizing.level - basis.level) > 1e-9:
            yield (
                f"The reference's {self.measure} of {basis.level:.3f} leaves next to no room for this difference. The "
                f"cautious size takes it to be {sizing.level:.3f}."
            )
        if self.settings.cluster:
            yield (
                f"The {self.units} are taken to be clustered as in the pilot, so {self._clusters}. case_set draws one "
                "for each cluster, so there is no study file for it."
            )
        if layout and (thin := sizing.thin(layout)):
            yield f"A reader will rate fewer than {THIN} {self.units} in {listed(named(thin))}."
        if layout and "population" in basis.strata and self.settings.available is None:
            short = basis.strata.index[whole(layout) > basis.strata["population"]].tolist()
            yield when(
                short,
                f"The pilot's own population has too few in {listed(named(short or ['']))}. Give what you have as "
                "available.",
            )
        if self.settings.endpoint != "auc" and not self.settings.planned:
            yield (
                f"This size is for {self.measure} alone. Give its design as allocation and groups to check "
                "another endpoint."
            )

    @frame()
    def curves(self) -> pd.DataFrame:
        return self.sizing.curves.copy()

    @frame()
    def strata(self) -> pd.DataFrame:
        change, sizing = self.sizing.classic.search.outlook.change, self.sizing
        return sizing.basis.strata[["diseased"]].assign(mix=sizing.mix, shared=change.shared, own=change.own)

    @figure()
    def power(self) -> Picture:
        curves, panels, marks = self.sizing.curves.groupby("readers"), {}, {}
        for (title, designs), column in zip(self.outlooks.items(), ("power", "cautious_power"), strict=True):
            panels[title] = {counted(int(str(n)), "reader"): (own["cases"], 100 * own[column]) for n, own in curves}
            layout = designs.crossed(self.first)
            marks[title] = (layout.cases, 100 * designs.power(layout)) if layout else None
        return Picture(
            draw_roc.power_curves(panels, marks, 100 * self.settings.power, capital(self.units.many)),
            f"The power of a crossed study at {self.usual}. A dot marks where {self.team} reach {self.wanted}.",
            f"Power against the number of {self.units}, for several numbers of readers. {self._gain()}",
        )

    def _row(self, layout: Layout | None) -> list[Any]:
        if layout is None:
            return [None, Shown(None, "out of reach"), None, None]
        return [layout.groups, layout.cases, self.sizing.share(layout), self.sizing.readings(layout)]

    @property
    def _heads(self) -> list[str]:
        return ["Groups", capital(self.units.many), f"With {self.terms.condition}", "Readings"]

    @table()
    def designs(self) -> Table:
        rows, chosen = [], "As given" if self.settings.planned else "Fewest readings"
        for readers in self.sizing.readers:
            for title, own in self.outlooks.items():
                for design, layout in (("Crossed", own.crossed(readers)), (chosen, own.chosen(readers))):
                    power = layout and own.power(layout)
                    rows.append([Shown(readers, counted(readers, "reader")), title, design, *self._row(layout), power])
        return Table(
            rows,
            f"Designs for {self.wanted} power. The crossed ones are at {self.usual}"
            f"{when(self.settings.available is not None, ', whatever is on hand')}."
            + when(
                not self.settings.planned,
                f" The others {when(self.settings.available is not None, 'draw on that stock. If it allows, they ')}"
                f"give a reader at least {self.terms.units(self.settings.minimum)} a stratum, and so may need more "
                "readings.",
            ),
            {self._heads[2]: _WHOLE, "Power": chance},
            ["Readers", "Size", "Design", *self._heads, "Power"],
            grouped=True,
        )

    @table(lambda sizing: not sizing.settings.planned and len(sizing.classic.by_groups(sizing.readers[0])) > 1)
    def by_groups(self) -> Table:
        return Table(
            [
                [title, *self._row(layout)]
                for title, own in self.outlooks.items()
                for layout in own.by_groups(self.first)
            ],
            f"What more groups save in readings and cost in {self.units}, for {self.team}, each at its best mix.",
            {self._heads[2]: _WHOLE},
            ["Size", *self._heads],
            grouped=True,
        )

    @table(lambda sizing: sizing.classic.chosen(sizing.readers[0]))
    def by_stratum(self) -> Table:
        sizing = self.sizing
        columns: dict[str, Any] = {"Stratum": self.terms.strata(sizing.basis.strata.index)}
        if sizing.pilot:
            columns["In the pilot"] = sizing.basis.sizes
        if self.settings.available is not None:
            columns["On hand"] = [int(each) if isfinite(each) else Shown(None, "no limit") for each in sizing.available]
        columns |= {title: whole(layout) for title, own in self.outlooks.items() if (layout := own.chosen(self.first))}
        return Table(columns, f"The {self.units} to draw from each stratum, for {self.team}.")

    @table()
    def variances(self) -> Table:
        rows, mix = [], self.sizing.mix
        for title, own in self.outlooks.items():
            change = own.search.outlook.change
            between = 0.0 if self.settings.fixed_readers else change.between
            rows.append([title, between, (change.shared / mix).sum(), (change.own / mix).sum()])
        basis, doubt = self.sizing.basis, f"the upper {percent(DOUBT)} limit of the estimate"
        doubt = f"that of a range {WIDER:g} times as wide" if basis.conjectured or basis.readers < 2 else doubt
        return Table(
            rows,
            f"The variance of the difference between readers (T), and for one {self.units.one} at {self.usual}, the "
            "part that readers share (S) and the rest (P). "
            + when(
                not self.settings.fixed_readers,
                f"The cautious T is {doubt}, and at least a sixteenth of the effect's square.",
            ),
            {"T": partial(number, decimals=6), "S": 4, "P": 4},
            ["Size", "T", "S", "P"],
        )

    def _study_file(self, designs: Designs, kind: str) -> Attachment:
        sizing, settings, layout = self.sizing, self.settings, designs.chosen(self.first)
        assert layout
        pilot, study = sizing.pilot, dict[str, Any]()
        study["allocation"] = dict(zip(sizing.basis.strata.index, whole(layout).tolist(), strict=True))
        study |= {"groups": layout.groups, "readers": self.first}
        names = [pilot.reference, sizing.modality] if pilot and sizing.modality else ["Reference", "New"]
        study["modalities"] = [called(name) for name in names if not (pilot and name in pilot.algorithms)]
        if settings.endpoint == "auc" and 0.5 <= (level := round(sizing.basis.level, 3)) < 1:
            study |= {"auc": level, "slope": settings.slope}
        scale = pilot and pilot.ratings.tables.scale
        study |= {"rating_scale": scale.labels, "range": scale.ends} if scale else {}
        study["decision"] = settings.endpoint != "auc" or bool(pilot and pilot.called and not settings.threshold)
        study |= {"condition": when(settings.condition != "cancer", settings.condition), "unit": settings.unit}
        given = {name: value for name, value in study.items() if value}
        text = yaml.safe_dump(given, sort_keys=False, allow_unicode=True, default_flow_style=None)
        return Attachment(f"# Add the registry as `data`, and name its columns.\n{text}", f"The {kind} design", ".yaml")

    @attachment(lambda sizing: not sizing.settings.cluster and sizing.cautious.chosen(sizing.readers[0]))
    def case_set(self) -> Attachment:
        return self._study_file(self.sizing.cautious, "cautious")

    @attachment(lambda sizing: not sizing.settings.cluster and sizing.classic.chosen(sizing.readers[0]))
    def classic_case_set(self) -> Attachment:
        return self._study_file(self.sizing.classic, "classic")

    @paragraph()
    def protocol(self) -> str:
        sizing, settings, layout = self.sizing, self.settings, self.sizing.cautious.chosen(self.first)
        if layout is None:
            return f"No size can be recommended: on cautious assumptions, {self._out_of_reach(sizing.cautious)}."
        level = (
            f"one-sided {percent(settings.alpha / 2)}" if settings.margin else f"two-sided {percent(settings.alpha)}"
        )
        both = "for comparison with the algorithm" if sizing.standalone else "in both modalities"
        plan = (
            f"in a split-plot design: {layout.groups} groups of readers will each rate their own share of the "
            f"{self.units} {both}"
            if layout.groups > 1
            else f"in a fully crossed design, each rating every {self.units.one} {both}"
        )
        return sentences(
            f"The study will have {self.team} and {self._cases(layout)}, {plan}, for {sizing.readings(layout):,} "
            "readings in all.",
            settings.cluster and f"The {self.units} will be clustered as in the pilot, where {self._clusters}.",
            len(sizing.basis.strata) > 2
            and f"The {self.units} will be drawn from {len(sizing.basis.strata)} strata, and weighted to the "
            "population.",
            f"At a {level} level, this gives {chance(sizing.cautious.power(layout))} power {self._aim()}, with "
            f"{'readers fixed and' if settings.fixed_readers else 'both readers and'} {self.units} random.",
            "The calculation follows the Obuchowski-Rockette model (Hillis, Obuchowski and Berbaum 2011). It rests on",
            f"{self._basis()}, and allows for {self._caution()}.",
            f"Without those allowances, the power would be {chance(sizing.classic.power(layout))}.",
        )
