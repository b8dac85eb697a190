"""The endpoints of a reader study. Each is a score of every reading, and all are analysed alike."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isnan, nan

from screeneval.analysis.readings import Panels, Readings, each, scorable, those
from screeneval.estimates import Array, Significance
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


def _shared(new: Reading, old: Reading) -> tuple[Reading, Reading]:
    return new.only(old.case), old.only(new.case)


class _Once(dict[Reading, Score]):
    def __init__(self, score: Callable[[Reading], Score]) -> None:
        self._score = score

    def __missing__(self, reading: Reading) -> Score:
        return self.setdefault(reading, self._score(reading))


@dataclass(frozen=True, eq=False)
class Endpoint:
    """A `score` of some of a study's `readings`. All below is by modality, and a change is from the reference."""

    study: Readings
    readings: Panels[Reading]
    score: Callable[[Reading], Score]
    alpha: float
    margin: float | None = None

    @cached_property
    def _score(self) -> Callable[[Reading], Score]:
        return _Once(self.score).__getitem__

    @cached_property
    def scores(self) -> Panels[Score]:
        return each(self.readings, self._score)

    @cached_property
    def pairs(self) -> Panels[tuple[Reading, Reading]]:
        return self.study.pairs(self.readings)

    @property
    def _fixed(self) -> bool:
        return self.study.settings.fixed_readers

    @cached_property
    def compared(self) -> list[str]:
        return list(self.pairs)

    def _paired(self, modality: str) -> tuple[list[Score], list[Score]]:
        return self._scored(self.pairs[modality].values())

    def _scored(self, pairs: Collection[tuple[Reading, Reading]]) -> tuple[list[Score], list[Score]]:
        return [self._score(new) for new, _ in pairs], [self._score(old) for _, old in pairs]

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
        """An algorithm is held to the reader's own cases here, or a split plot would show whose were the hard ones."""
        study = self.study
        mixed = {name: own for name, own in self.pairs.items() if {name, study.reference} & set(study.algorithms)}
        pairs = self.pairs | each(mixed, lambda pair: _shared(*pair))
        return each(pairs, lambda pair: Difference.of(*self._scored([pair])).inference(self.alpha))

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
        both = [_shared(*pair) for pair in self.pairs.get(modality, {}).values()]
        return self._scored([pair for pair in both if scorable(pair[0])])

    @cached_property
    def components(self) -> dict[str, Components]:
        """Those of each comparison in which several readers share cases."""
        matched = {name: self.matched(name) for name in self.compared}
        found = {name: Components.of(scores, base) for name, (scores, base) in matched.items() if len(base) > 1}
        return {name: each for name, each in found.items() if not isnan(each.cov2)}

    def within(self, groups: Subgroups, inside: Array) -> "Endpoint":
        """For the cases or the readers who are `inside` a subgroup, by those who have two cases of each class there."""
        if not groups.of_cases:
            members = [*self.study.ratings.rows["reader"].cat.categories[inside], ALGORITHM]
            return replace(self, readings=those(self.readings, lambda who, _: who in members))
        readings = each(self.readings, lambda reading: replace(reading, inside=inside[reading.case]))
        return replace(self, readings=those(readings, lambda _, own: scorable(own)))
