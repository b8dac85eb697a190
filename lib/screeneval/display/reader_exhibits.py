"""The tables and figures of a reader study."""

from dataclasses import astuple, fields
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from screeneval.analysis.endpoints import SENSITIVITY, SPECIFICITY
from screeneval.analysis.reader_roc import means
from screeneval.analysis.readings import flat
from screeneval.display.reader_roc import MEASURES, ReaderWords, called, losses
from screeneval.display.tables import Table
from screeneval.display.view import Picture, draw_roc, figure, frame, paragraph, table
from screeneval.display.words import capital, number, p_value, percent, sentences, significant, when
from screeneval.estimates import Estimate
from screeneval.roc.curves import average_curve
from screeneval.roc.readers import RESAMPLES
from screeneval.roc.variation import Components


class ReaderView(ReaderWords):
    @cached_property
    def _level(self) -> str:
        return f"({percent(1 - self.settings.alpha)} CI)"

    def _minus(self, name: str) -> str:
        return f"{capital(called(name))} minus {self._base(name)}"

    def _by_reader(self, rows: list[list[Any]], heads: list[str], caption: str, formats: dict[str, Any]) -> Table:
        """Rows that start with the modality, which is left out if there is one."""
        first = len(self.study.rated) == 1
        return Table([row[first:] for row in rows], caption, formats, ["Modality", "Reader", *heads][first:])

    @frame()
    def curves(self) -> pd.DataFrame:
        curves = {
            (name, who): pd.DataFrame(dict(zip(("fpf", "tpf"), reading.curve(), strict=True)))
            for name, panel in self.study.rated.items()
            for who, reading in panel.items()
        }
        return pd.concat(curves, names=["modality", "reader"]).droplevel(-1).reset_index()

    @figure()
    def roc(self) -> Picture:
        study, drawn = self.study, {}
        for name, panel in study.rated.items():
            curves = [] if name in study.two_valued else [each.curve() for each in panel.values()]
            label = [capital(called(name)), when(curves, f"AUC {study.auc.means[name].value:.3f}")]
            point, points = None, []
            if name in study.called:
                found, cleared = study.endpoints[SENSITIVITY], study.endpoints[SPECIFICITY]
                point = cleared.means[name], found.means[name]
                points = [(cleared.scores[name][who].value, own.value) for who, own in found.scores[name].items()]
            faint = [average_curve([curve]) for curve in curves]
            drawn["\n".join(filter(None, label)) or "Decision"] = draw_roc.Roc(
                average_curve(curves) if curves else None, faint * (len(faint) > 1), point, points * (len(points) > 1)
            )
        several = len(study.readers) > 1
        return Picture(
            draw_roc.roc_curves(drawn),
            sentences(
                f"The {self.whose} {'ROC curve' if self.curved else 'operating point'}{'s' * (len(drawn) > 1)}.",
                study.called and f"A cross marks a decision, with its {percent(1 - self.settings.alpha)} intervals.",
                several
                and "Faint "
                f"{'lines and marks' if study.called and self.curved else 'lines' if self.curved else 'marks'} are the "
                "readers.",
                several and self.curved and "Their curves are averaged along the diagonal, which keeps the mean AUC.",
            ),
            sentences("ROC plot.", self.curved and self._on_areas(), self._on_decisions()),
        )

    @figure(lambda study: any(len(readers) > 1 for readers in study.compared.values()))
    def changes(self) -> Picture:
        study, grid = self.study, dict[str, dict[str, dict[str, Estimate]]]()
        for key, endpoint in list(study.endpoints.items())[not self.curved :]:
            for name, own in endpoint.own_changes.items():
                rows = {f"Reader {who}" if who.isdecimal() else who: each for who, each in own.items()}
                grid.setdefault(self._minus(name), {})[capital(MEASURES[key])] = rows | {"": endpoint.changes[name]}
        margins = {capital(MEASURES[key]): -own.margin for key, own in study.margins.items() if own.margin}
        return Picture(
            draw_roc.reader_changes(grid, margins),
            sentences(
                f"Each reader's difference and their mean, with {percent(1 - self.settings.alpha)} intervals. A "
                f"reader's own covers the choice of {self.units} only.",
                study.algorithms
                and not study.crossed
                and f"Beside a reader, an algorithm is scored on that reader's {self.units}, and for the mean on all.",
                margins and "A dashed line is a margin.",
            ),
            sentences("Forest plot of the readers' differences.", *map(self._on_comparison, study.compared)),
        )

    @table(lambda study: study.called or study.compared)
    def endpoints(self) -> Table:
        study, head, rows = self.study, f"Estimate {self._level}", list[list[Any]]()
        for key, own in study.endpoints.items():
            measure = capital(MEASURES[key]) + when(own.margin, f", with a margin of {own.margin}")
            rows += [[measure, capital(called(name)), mean, None, None] for name, mean in own.means.items()]
            for name, change in own.changes.items():
                at_margin = own.noninferiority[name].p if own.margin else None
                rows.append([measure, self._minus(name), change, change.p_adjusted, at_margin])
        adjusted = when(any(map(study.is_adjusted, study.compared)), " P-values are adjusted by Holm's method.")
        heads = ["Measure", "Modality", head, "p", "One-sided p at the margin"]
        cells = pd.DataFrame(rows, columns=heads, dtype=object).dropna(axis=1, how="all")
        return Table(
            cells if len(study.rated) > 1 else cells.drop(columns="Modality"),
            f"The endpoints{when(study.weighted, ', weighted to the population')}.{adjusted}",
            {head: 3, **dict.fromkeys(heads[3:], p_value)},
            grouped=len(study.rated) > 1,
        )

    @table(lambda study: study.called and study.prevalence)
    def rates(self) -> Table:
        study, per_1000 = self.study, lambda each: Estimate(*(1000 * part for part in astuple(each)[:3]))
        recalls, changes, found = study.recall_rate.means, study.recall_rate.changes, study.detection_rates
        rows = [
            [capital(called(name)), *map(per_1000, (recalls[name], found[name])), study.ppvs[name]] for name in found
        ]
        rows += [
            [self._minus(name), *map(per_1000, (changes[name], study.detection_changes[name])), None]
            for name in changes
        ]
        heads = ["Modality", "Recalls per 1,000", f"{capital(self.terms.diseased.many)} found per 1,000", "PPV"]
        first = len(study.rated) == 1
        return Table(
            [row[first:] for row in rows],
            f"What the decisions would give in the population, where {significant(1000 * (study.prevalence or 0))} per "
            f"1,000 have {self.terms.condition}, with {percent(1 - self.settings.alpha)} intervals. The positive "
            "predictive value (PPV) is that of all the recalls together.",
            dict(zip(heads[1:], (1, 1, 3), strict=True)),
            heads[first:],
        )

    @table(lambda study: study.ratings.subgroups)
    def subgroups(self) -> Table:
        study, rows = self.study, list[list[Any]]()
        keys = list(study.endpoints)[not self.curved :]
        for column, level, endpoints in study.subgroups():
            title, first = f"{column}: {level or 'not recorded'}", endpoints[keys[0]]
            if readings := flat(first.readings):
                read = np.unique(
                    np.concatenate([one.case if one.inside is None else one.case[one.inside] for one in readings])
                )
                cases = study.rated_cases[study.rated_cases.index.isin(study.ratings.cases.index[read])]
                counts = [
                    noun(cases["count"][cases["diseased"] == kind].sum())
                    for kind, noun in ((True, self.terms.diseased), (False, self.terms.healthy))
                ]
                readers = len({who for panel in first.readings.values() for who in panel} & set(study.readers))
                title += f" ({', '.join(counts)}{when(readers < len(study.readers), f', {readers} of the readers')})"
            for name in study.rated:
                rows.append(
                    [
                        title,
                        capital(called(name)) or "All",
                        *(endpoints[key].means.get(name, Estimate()) for key in keys),
                    ]
                )
            for name in study.compared:
                rows.append([title, self._minus(name), *(endpoints[key].changes.get(name, Estimate()) for key in keys)])
        heads = [capital(MEASURES[key]) for key in keys]
        return Table(
            rows,
            f"Subgroups, with {percent(1 - self.settings.alpha)} intervals that are not adjusted for their number. A "
            "reader needs two of each class in a subgroup to count in it.",
            dict.fromkeys(heads, 3),
            ["Subgroup", "Modality", *heads],
            grouped=True,
        )

    @table()
    def readers(self) -> Table:
        study, auc, rows = self.study, f"AUC {self._level}", list[list[Any]]()
        checks = {"Raw AUC": study.raw} if study.weighted else {}
        checks |= {"By imputation": study.imputed} if study.stratified else {}
        for name, panel in study.rated.items():
            for who, reading in panel.items():
                own, used = study.auc.own_means[name][who], map(significant, np.quantile(reading.rating, [0, 1]))
                rows.append([name, who, " to ".join(used), own, own.se, *(each[name][who] for each in checks.values())])
            if len(panel) > 1:
                mean = study.auc.means[name]
                rows.append([name, "Mean", None, mean, mean.se, *(means(check)[name] for check in checks.values())])
        return self._by_reader(
            rows,
            ["Ratings", auc, "SE", *checks],
            f"The range of each reader's ratings{when(study.ratings.tables.scale.labels, ', as places on the scale')}, "
            "and their AUC with its interval."
            + when(
                study.stratified,
                " The last column, a cross-check, is the multiple-imputation estimate of Zur et al. (2015).",
            ),
            {auc: 3, "SE": 4, **dict.fromkeys(checks, 3)},
        )

    @table(lambda study: study.called and len(study.readers) > 1)
    def decisions(self) -> Table:
        found, cleared = (self.study.endpoints[key].own_means for key in (SENSITIVITY, SPECIFICITY))
        heads = [f"{measure} {self._level}" for measure in ("Sensitivity", "Specificity")]
        rows = [[name, who, own, cleared[name][who]] for name in found for who, own in found[name].items()]
        return self._by_reader(rows, heads, "Each reader's decisions.", dict.fromkeys(heads, 3))

    @paragraph(lambda study: len(study.left_end["sensitivity"].readings) < len(study.rated))
    def no_left_end(self) -> str:
        return sentences(self._on_sensitivity(), self.study.two_valued and "A decision has no curve to read them from.")

    @table(lambda study: len(study.two_valued) < len(study.rated))
    def left_end(self) -> Table:
        study, head, rows = self.study, f"Estimate {self._level}", []
        for measure, label in (("partial_auc", "Partial AUC"), ("sensitivity", "Sensitivity")):
            rows += [[label + self._using(name), mean] for name, mean in study.left_means(measure).items()]
            changes = study.left_end[measure].changes.items()
            rows += [[f"{label}, {called(name)} minus {self._base(name)}", change] for name, change in changes]
        return Table(
            rows,
            f"The partial AUC above a specificity of {percent(self.settings.specificity)}, and the sensitivity at it. "
            f"The variation between {self.units} comes from {RESAMPLES} stratified bootstrap resamples.",
            {head: 3},
            ["Measure", head],
        )

    @table(lambda study: any(own.components for own in study.endpoints.values()))
    def components(self) -> Table:
        columns: dict[str, Any] = {"Component": [each.name for each in fields(Components)]}
        for key, endpoint in self.study.endpoints.items():
            for name, own in endpoint.components.items():
                columns[capital(MEASURES[key]) + when(len(self.study.compared) > 1, f", {called(name)}")] = astuple(own)
        return Table(
            columns,
            f"The Obuchowski-Rockette variance components, for a crossed study of so many {self.units}. An estimate "
            "may be negative. To size the next study, give reader_power a column as its components, or better, the "
            "ratings.",
            dict.fromkeys(columns, lambda value: number(value, 0 if isinstance(value, int) else 6)),
        )

    @table()
    def audit(self) -> Table:
        rare = [use for use in ("not in the study", "too few to use") if not self.study.audit[use].any()]
        rows = self.study.audit.drop(columns=rare).rename(columns={"used": "ratings used"}).rename(columns=capital)
        whole = len(rare) == 2 and not losses(self.study)
        return Table(
            rows.rename_axis("Reader").reset_index(),
            "No rating was missing, repeated or unknown. The count by reader"
            if whole
            else f"Every rating, by reader. A second rating of the same {self.units.one} counts once if the two agree, "
            "and not at all if they conflict. An unknown case has no ID, or one that is not in the key."
            + when("not in the study" not in rare, " Withdrawn, reserve and practice cases are not in the study."),
            long=whole,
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

    @table()
    def classic(self) -> Table:
        study, head, rows = self.study, f"Estimate {self._level}", list[list[Any]]()
        for key, own in study.endpoints.items():
            measure = capital(MEASURES[key])
            rows += [[measure + self._using(name), each, each.se, None] for name, each in own.classic_means.items()]
            rows += [
                [f"{measure}, {called(name)} minus {self._base(name)}", each, each.se, each.p]
                for name, each in own.classic_changes.items()
            ]
        width = 4 if study.compared else 3
        return Table(
            [row[:width] for row in rows],
            "For comparison with other software, the classic symmetric "
            f"{'Obuchowski-Rockette' if len(study.readers) > 1 else 'DeLong'} results. With high accuracy or few "
            f"{self.terms.diseased} these intervals miss too often, so the verdict does not use them.",
            {head: 3, "SE": 4, "p": p_value},
            ["Measure", head, "SE", "p"][:width],
        )
