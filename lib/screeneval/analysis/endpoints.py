"""The endpoints of a reader study. Each is a score of every reading, and all are analysed alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isnan, nan

import numpy as np

from screeneval.analysis.readings import Panels, Readings, each, those
from screeneval.estimates import Significance
from screeneval.inputs.raters import ALGORITHM
from screeneval.inputs.ratings import Subgroups
from screeneval.roc.inference import Difference, Inference, classic, reader_mean
from screeneval.roc.readers import Reading, Score
from screeneval.roc.variation import Components

AUC, SENSITIVITY, SPECIFICITY = "auc", "decision_sensitivity", "decision_specificity"
SCORES: dict[str, Callable[[Reading], Score]] = {
    AUC: Reading.auc,
    SENSITIVITY: partial(Reading.decision, diseased=True),
    SPECIFICITY: partial(Reading.decision, diseased=False),
}


@dataclass(frozen=True)
class Change(Inference):
    """A difference between modalities, with its p-value adjusted for the other comparisons by Holm's method."""

    p_adjusted: float = nan


@dataclass(frozen=True, eq=False)
class Endpoint:
    """A `score` of some of a study's `readings`. All below is by modality, and a change is from the reference."""

    study: Readings
    readings: Panels[Reading]
    score: Callable[[Reading], Score]
    alpha: float
    margin: float | None = None

    @cached_property
    def scores(self) -> Panels[Score]:
        return each(self.readings, self.score)

    @property
    def _fixed(self) -> bool:
        return self.study.settings.fixed_readers

    @cached_property
    def compared(self) -> list[str]:
        return list(self.study.pairs(self.readings))

    def _paired(self, modality: str) -> tuple[tuple[Score, ...], tuple[Score, ...]]:
        scores, base = zip(*self.study.pairs(self.scores)[modality].values(), strict=True)
        return scores, base

    @cached_property
    def _differences(self) -> dict[str, Difference]:
        return {name: Difference.of(*self._paired(name), self._fixed) for name in self.compared}

    @cached_property
    def means(self) -> dict[str, Inference]:
        return {name: reader_mean([*panel.values()], self.alpha, self._fixed) for name, panel in self.scores.items()}

    @cached_property
    def changes(self) -> dict[str, Change]:
        plain = {name: difference.inference(self.alpha) for name, difference in self._differences.items()}
        tests = self.study.adjusted({name: change.p for name, change in plain.items()})
        return {name: Change(**vars(change), p_adjusted=tests[name].p) for name, change in plain.items()}

    @cached_property
    def own_means(self) -> Panels[Inference]:
        return each(self.scores, lambda score: reader_mean([score], self.alpha))

    @cached_property
    def own_changes(self) -> Panels[Inference]:
        pairs = self.study.pairs(self.scores)
        return each(pairs, lambda pair: Difference.of(pair[:1], pair[1:]).inference(self.alpha))

    @cached_property
    def classic_means(self) -> dict[str, Inference]:
        return {name: classic([*panel.values()], (), self.alpha, self._fixed) for name, panel in self.scores.items()}

    @cached_property
    def classic_changes(self) -> dict[str, Inference]:
        return {name: classic(*self._paired(name), self.alpha, self._fixed) for name in self.compared}

    @cached_property
    def above_margin(self) -> dict[str, float]:
        """One-sided p-values, before any adjustment."""
        return {name: difference.p_above(-(self.margin or 0)) for name, difference in self._differences.items()}

    @cached_property
    def noninferiority(self) -> dict[str, Significance]:
        return self.study.adjusted(self.above_margin)

    def significant(self, modality: str) -> bool:
        return self.changes[modality].p_adjusted < self.alpha

    def noninferior(self, modality: str) -> bool:
        return self.noninferiority[modality].p < self.alpha / 2

    def matched(self, modality: str) -> tuple[list[Score], list[Score]]:
        """A modality's scores and the reference's, each reader's from just the cases that they rated in both."""
        pairs = self.study.pairs(self.readings).get(modality, {}).values()
        both = [(new.only(old.case), old.only(new.case)) for new, old in pairs]
        both = [pair for pair in both if pair[0].independent.min() >= 2]
        return [self.score(new) for new, _ in both], [self.score(old) for _, old in both]

    @cached_property
    def components(self) -> dict[str, Components]:
        """Those of each comparison in which several readers share cases."""
        matched = {name: self.matched(name) for name in self.compared}
        found = {name: Components.of(scores, base) for name, (scores, base) in matched.items() if len(base) > 1}
        return {name: each for name, each in found.items() if not isnan(each.cov2)}

    def within(self, groups: Subgroups, level: str) -> "Endpoint":
        """In a subgroup, by the readers who have two cases of each class there.

        A class in which no case has a label, as no non-cancer has a lesion's size, is in every subgroup.
        """
        inside = np.asarray(groups.labels == level)
        if not groups.of_cases:
            members = [*self.study.ratings.rows["reader"].cat.categories[inside], ALGORITHM]
            return replace(self, readings=those(self.readings, lambda who, _: who in members))
        cases = self.study.cases
        is_cancer = cases.diseased[cases.stratum]
        inside = inside | (np.bincount(is_cancer, groups.labels != "") == 0)[1 * is_cancer]
        readings = each(self.readings, lambda reading: replace(reading, inside=inside[reading.case]))
        return replace(
            self, readings=those(readings, lambda _, own: np.bincount(cases.diseased, own.independent).min() > 1)
        )
