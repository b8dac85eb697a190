"""The ROC curve and the decisions of a reader study, for the population that its cases were drawn from."""

from collections.abc import Callable, Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from screeneval.analysis import Results
from screeneval.analysis.endpoints import AUC, SCORES, SENSITIVITY, SPECIFICITY, Endpoint
from screeneval.analysis.readings import Panels, Readings, each, flat
from screeneval.errors import InputError
from screeneval.estimates import Array, Estimate, Significance
from screeneval.inputs.kinds import Alpha, Loss, Names, Probability, Seed
from screeneval.inputs.rating_settings import RatingSettings
from screeneval.inputs.ratings import Subgroups
from screeneval.roc.inference import Inference, predictive_value
from screeneval.roc.readers import Reading, bootstrap_left_end

_MARGINS = {AUC: "margin", SENSITIVITY: "sensitivity_margin", SPECIFICITY: "specificity_margin"}
MAX_SUBGROUPS = 100


@dataclass(frozen=True, kw_only=True)
class ReaderSettings(RatingSettings):
    subgroup: Names | None = None  # columns of the ratings or the key that divide the cases, or the readers
    margin: Loss | None = None  # the non-inferiority margin on the difference in AUC, as in 0.05; 0 asks for a gain
    sensitivity_margin: Loss | None = None  # likewise, on the decision's sensitivity
    specificity_margin: Loss | None = None  # likewise, on its specificity
    specificity: Probability = 0.9  # where the partial AUC ends and the sensitivity is read
    alpha: Alpha = 0.05  # the two-sided significance level
    seed: Seed = 1  # of the bootstrap and the imputations

    def check(self) -> None:
        self.needs("data")
        super().check()


def means(panels: Panels[float]) -> dict[str, float]:
    return {name: float(np.mean(list(panel.values()))) for name, panel in panels.items()}


def _scaled(estimates: dict[str, Any], factor: float) -> dict[str, Any]:
    parts = "value", "low", "high", "se"
    return {
        name: replace(own, **{part: factor * getattr(own, part) for part in parts}) for name, own in estimates.items()
    }


class ReaderStudy(Readings):
    settings: ReaderSettings

    def __init__(self, settings: ReaderSettings) -> None:
        super().__init__(settings, settings.subgroup)
        self.sources = self.ratings.tables.sources
        self.endpoints = {
            key: Endpoint(self, readings, SCORES[key], settings.alpha, getattr(settings, margin))
            for key, margin in _MARGINS.items()
            if (readings := self.rated if key == AUC else self.called)
        }
        self.auc = self.endpoints[AUC]
        self.margins = {key: own for key, own in self.endpoints.items() if own.margin is not None}
        for key, margin in _MARGINS.items():
            if settings.given(margin) and key not in self.endpoints:
                raise InputError(f"`{margin}` is for a decision. Give `decision` or `threshold`.")
            if key in self.margins and not self.margins[key].compared:
                both = "rated" if key == AUC else "gave a decision with"
                raise InputError(
                    f"`{margin}` is for comparing modalities, and no reader {both} both the reference and another."
                )
        if sum(len(groups.labels.categories) for groups in self.ratings.subgroups.values()) > MAX_SUBGROUPS:
            raise InputError(f"`subgroup` makes more than the limit of {MAX_SUBGROUPS} subgroups.")

    @cached_property
    def jointly_tested(self) -> list[str]:
        """The modalities that are held to several margins."""
        tested = [name for name in self.compared if all(name in own.compared for own in self.margins.values())]
        return tested if len(self.margins) > 1 else []

    @cached_property
    def joint(self) -> dict[str, Significance]:
        """All margins must be met, so the p-value is the largest of theirs (an intersection-union test)."""
        p = {name: np.max([own.above_margin[name] for own in self.margins.values()]) for name in self.jointly_tested}
        return self.adjusted(p)

    @cached_property
    def recall_rate(self) -> Endpoint:
        return Endpoint(
            self, self.called, partial(Reading.recall_rate, prevalence=self.prevalence or 0), self.settings.alpha
        )

    @property
    def detection_rates(self) -> dict[str, Inference]:
        return _scaled(self.endpoints[SENSITIVITY].means, self.prevalence or 0)

    @property
    def detection_changes(self) -> dict[str, Inference]:
        return _scaled(self.endpoints[SENSITIVITY].changes, self.prevalence or 0)

    @cached_property
    def ppvs(self) -> dict[str, Estimate]:
        found, cleared = (self.endpoints[key].scores for key in (SENSITIVITY, SPECIFICITY))
        how = self.prevalence or 0, self.settings.alpha, self.settings.fixed_readers
        return {name: predictive_value([*found[name].values()], [*cleared[name].values()], *how) for name in found}

    def _levels(self, groups: Subgroups) -> Iterator[tuple[str, Array]]:
        """Where the classes share no label, as with a lesion's type, a level is set against all the other class."""
        labels, is_cancer = groups.labels, self.cases.diseased[self.cases.stratum]
        apart = groups.of_cases and not set(labels[is_cancer]) & set(labels[~is_cancer]) - {""}
        for level in sorted(labels.remove_unused_categories().categories, key=lambda level: not level):
            inside = np.asarray(labels == level)
            if apart:
                whole = np.bincount(is_cancer, ~inside) == 0
                inside = inside | (np.bincount(is_cancer, inside) == 0)[1 * is_cancer]
                if whole.any():
                    continue
            yield level, inside

    def subgroups(self) -> Iterator[tuple[str, str, dict[str, Endpoint]]]:
        """Each column and level, with its endpoints."""
        for column, groups in self.ratings.subgroups.items():
            for level, inside in self._levels(groups):
                yield column, level, {key: own.within(groups, inside) for key, own in self.endpoints.items()}

    def specificities(self, modality: str) -> tuple[float, float]:
        """The range in which every reader's curve is more than a chord to a corner."""
        lowest, highest = zip(*(reading.specificities for reading in self.rated[modality].values()), strict=True)
        return max(lowest), min(highest)

    @cached_property
    def raw(self) -> Panels[float]:
        return each(self.rated, Reading.raw_auc)

    @cached_property
    def _random(self) -> tuple[Panels[float], np.random.Generator]:
        """The imputed AUCs, which come first in the seed's stream, and the rest of the stream."""
        rng = np.random.default_rng(self.settings.seed)
        return each(self.rated, lambda reading: reading.imputed_auc(rng)) if self.stratified else {}, rng

    @property
    def imputed(self) -> Panels[float]:
        return self._random[0]

    @cached_property
    def left_end(self) -> dict[str, Endpoint]:
        """The `partial_auc` and the `sensitivity`, in the modalities whose curves have that part."""
        rng = deepcopy(self._random[1])  # an interruption must not move the stream
        specificity, alpha, every = self.settings.specificity, self.settings.alpha, flat(self.rated)
        every = list(dict.fromkeys([*every, *(own for pair in flat(self.auc.pairs) for own in pair)]))
        both = dict(zip(every, bootstrap_left_end(every, specificity, rng), strict=True))
        areas, heights = ({reading: scores[at] for reading, scores in both.items()} for at in (0, 1))
        curved = {name: panel for name, panel in self.rated.items() if name not in self.two_valued}
        reached = {name: own for name, own in curved.items() if all(one.reaches(specificity) for one in own.values())}
        return {
            "partial_auc": Endpoint(self, curved, areas.__getitem__, alpha),
            "sensitivity": Endpoint(self, reached, heights.__getitem__, alpha),
        }

    def left_means(self, measure: str) -> dict[str, Inference]:
        return dict.fromkeys(self.rated, Inference()) | self.left_end[measure].means

    @property
    def below_chance(self) -> list[tuple[str, str]]:
        return [(name, who) for name, panel in self.auc.scores.items() for who, own in panel.items() if own.value < 0.5]

    @property
    def reversed_decisions(self) -> list[str]:
        """The modalities in which the healthy are called more often than the diseased, though rated lower."""
        found, cleared = (self.endpoints[key].means if self.called else {} for key in (SENSITIVITY, SPECIFICITY))
        return [name for name in found if found[name].value + cleared[name].value < 1 and name not in self.two_valued]

    def results(self) -> Results:
        results: Results = {}

        def add(key: str, values: Callable[[], dict[str, Any]], names: Collection[str], of: int = 1) -> None:
            """A key for each modality that has a value, which is named if the study has more than `of`."""
            for name in names:
                results[key if len(self.rated) == of else f"{key}[{name}]"] = partial(lambda at: values().get(at), name)

        for key, own in self.endpoints.items():
            add(key, partial(getattr, own, "means"), own.readings)
            add(f"{key}_difference", partial(getattr, own, "changes"), own.compared, of=2)
            add(
                f"{key}_noninferiority",
                partial(getattr, own, "noninferiority"),
                own.compared * (key in self.margins),
                2,
            )
            add(f"classic_{key}", partial(getattr, own, "classic_means"), own.readings)
            add(f"classic_{key}_difference", partial(getattr, own, "classic_changes"), own.compared, of=2)
            several = [name for name, pairs in own.pairs.items() if len(pairs) > 1]
            add(f"{key}_components", partial(getattr, own, "components"), several, of=2)
        add("joint_noninferiority", lambda: self.joint, self.jointly_tested, of=2)
        if self.called and self.prevalence:
            add("recall_rate", lambda: self.recall_rate.means, self.called)
            add("recall_rate_difference", lambda: self.recall_rate.changes, self.recall_rate.compared, of=2)
            add("detection_rate", lambda: self.detection_rates, self.called)
            add("detection_rate_difference", lambda: self.detection_changes, self.recall_rate.compared, of=2)
            add("ppv", lambda: self.ppvs, self.called)
        add("raw_auc", lambda: means(self.raw), self.rated)
        add("imputed_auc", lambda: means(self.imputed), self.rated if self.stratified else ())
        for measure in ("partial_auc", "sensitivity"):
            add(measure, partial(self.left_means, measure), self.rated)
        return results
