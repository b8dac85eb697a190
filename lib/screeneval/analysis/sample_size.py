"""The size of a paired trial in which only the positives will be verified."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from screeneval.analysis import Results
from screeneval.inputs.kinds import (
    Alpha,
    Correlation,
    People,
    Power,
    Probability,
    Proportion,
    Rate,
    Ratio,
    RatioMargin,
    Variant,
)
from screeneval.inputs.settings import Settings
from screeneval.paired import formulas
from screeneval.paired.design import Design, Detection, Sensitivities, at_ratio, from_rates
from screeneval.paired.power import (
    assured_size,
    detectable_ratio,
    exact_power,
    exact_size,
    size_or_reason,
    type_one_error,
)

_SENSITIVITIES = "sensitivity_old sensitivity_new prevalence"
_DETECTION = "detection_rate ratio missed_by_new"
_FALSE_POSITIVES = "false_positive_old false_positive_new"
_READINGS = {"paper": formulas.paper_cases, "unpaired": formulas.unpaired_cases}


@dataclass(frozen=True, kw_only=True)
class SizeSettings(Settings):
    sensitivity_old: Rate | None = None  # the old test's sensitivity
    sensitivity_new: Rate | None = None  # the new test's sensitivity
    prevalence: Rate | None = None  # the share of those screened who have the disease
    correlation: Correlation | None = None  # between the tests' results among the diseased; by default 0
    detection_rate: Rate | None = None  # instead of the four above: the old test's cases per person screened
    ratio: Ratio | None = None  # the true ratio of cases found, new over old
    missed_by_new: Proportion | None = None  # the share of the old test's cases that the new one misses
    margin: RatioMargin | None = None  # for non-inferiority, the margin on that ratio, as in 0.9
    test: Variant = "corrected"  # for superiority, McNemar's test: corrected, plain, exact or midp
    alpha: Alpha = 0.05  # the two-sided significance level
    power: Power = 0.9  # the power wanted
    assurance: Power = 0.975  # for the two-step size, the chance of getting enough cases
    attendance: Rate = 1.0  # the share of positives who attend their work-up
    planned: People | None = None  # a fixed number screened, whose power is wanted
    false_positive_old: Probability | None = None  # the old test's false-positive rate, or 1 - specificity
    false_positive_new: Probability | None = None  # the new test's false-positive rate
    false_positive_correlation: Correlation | None = None  # between the tests among the healthy; by default 0

    OWN_STUDY = _DETECTION

    def check(self) -> None:
        self.one_of(f"{_SENSITIVITIES} correlation", _DETECTION)
        self.needs(_DETECTION, when=_DETECTION)
        if not self.detection_rate:
            self.needs(_SENSITIVITIES)
        self.needs(_FALSE_POSITIVES, when=f"{_FALSE_POSITIVES} false_positive_correlation")


class Size(NamedTuple):
    cases: int | None
    screened: int


def _assumed(settings: Any) -> Sensitivities | Detection:
    if settings.detection_rate:
        return Detection(settings.detection_rate, settings.ratio, settings.missed_by_new)
    ratio = settings.sensitivity_new / settings.sensitivity_old
    return Sensitivities(settings.sensitivity_old, ratio, settings.prevalence, settings.correlation or 0)


def _number(size: int | str) -> int | None:
    return size if isinstance(size, int) else None


class Sizing:
    """A size that cannot be had is a few words on why."""

    sources = ()

    def __init__(self, settings: SizeSettings) -> None:
        self.settings, self.assumed = settings, _assumed(settings)
        self.by_sensitivity = isinstance(self.assumed, Sensitivities)
        self.design = self.design_of(self.assumed)
        self.recall_design = self._recall_design()
        self.screened = exact_size(self.design, settings.power)
        self.planned_power = exact_power(self.design, settings.planned) if settings.planned else None

    def design_of(self, assumed: Sensitivities | Detection, margin: float | None = None) -> Design:
        (chances, case_rate), settings = assumed.cases(), self.settings
        return Design(
            chances, case_rate * settings.attendance, settings.alpha, settings.test, margin or settings.margin
        )

    def size_if(self, margin: float | None = None, **changes: Any) -> int | str:
        return size_or_reason(lambda: self.design_of(replace(self.assumed, **changes), margin), self.settings.power)

    def power(self, screened: int) -> float:
        return exact_power(self.design, screened)

    def power_of_cases(self, cases: int) -> float:
        return exact_power(replace(self.design, case_rate=1), cases)

    @cached_property
    def type_one_error(self) -> float:
        return type_one_error(self.design, self.screened)

    @property
    def old_rate(self) -> float:
        """The cases that the old test finds, per person screened."""
        return self.assumed.rate if isinstance(self.assumed, Detection) else self.assumed.prevalence * self.assumed.old

    @cached_property
    def two_steps(self) -> Size:
        cases = exact_size(replace(self.design, case_rate=1), self.settings.power)
        return Size(cases, assured_size(cases, self.design.case_rate, self.settings.assurance))

    @property
    def worst(self) -> float:
        """The least favourable dependence: the lowest possible correlation, or twice as many cases missed."""
        return self.assumed.dependence_range[0] if self.by_sensitivity else min(2 * self.assumed.dependence or 0.05, 1)

    @cached_property
    def worst_size(self) -> int | str:
        return self.size_if(dependence=self.worst)

    def _recall_design(self) -> Design | None:
        settings = self.settings
        if not (settings.false_positive_old and settings.false_positive_new):
            return None
        rates = settings.false_positive_old, settings.false_positive_new
        healthy = from_rates(*rates, settings.false_positive_correlation or 0, "false_positive_correlation")
        return Design(healthy, settings.attendance - self.design.case_rate, settings.alpha, settings.test)

    @cached_property
    def recall_size(self) -> int | str:
        """The size for showing a difference in false positives."""
        design = self.recall_design
        return size_or_reason(lambda: design, self.settings.power) if design and design.case_rate else "impossible"

    @property
    def needed(self) -> int:
        return max(self.screened, _number(self.recall_size) or 0)

    @property
    def recalls_decide(self) -> bool:
        return self.needed > self.screened

    @property
    def work_ups(self) -> float:
        each = sum(design.case_rate * design.chances.either for design in (self.design, self.recall_design) if design)
        return (self.settings.planned or self.needed) * each

    @property
    def seeks_more(self) -> bool:
        """Whether a higher ratio is the easier one to show."""
        return bool(self.settings.margin) or self.assumed.ratio > 1

    @cached_property
    def detectable_ratio(self) -> float:
        settings, far = self.settings, self.assumed.ratio_range[self.seeks_more]
        return detectable_ratio(
            lambda ratio: self.design_of(at_ratio(self.assumed, ratio)),
            settings.margin or 1,
            far,
            settings.planned or 0,
            settings.power,
        )

    @cached_property
    def independent(self) -> Design:
        return self.design_of(replace(self.assumed, dependence=0))

    @cached_property
    def readings(self) -> dict[str, Size]:
        """By the two readings of Schatzkin's formula, which is for superiority and for known sensitivities."""
        if not self.by_sensitivity or self.settings.margin:
            return {}
        cases = {name: ceil(formula(self.independent, self.settings.power)) for name, formula in _READINGS.items()}
        rate, assurance = self.design.case_rate, self.settings.assurance
        return {name: Size(n, formulas.paper_screened(n, rate, assurance)) for name, n in cases.items()}

    @property
    def paper_is_conservative(self) -> bool:
        return self.power_of_cases(self.readings["paper"].cases or 0) >= self.settings.power

    def approximations(self) -> dict[str, Size]:
        known: dict[str, Callable[[Design, float], float]] = {}
        if not self.settings.margin:
            known = {"Miettinen": formulas.miettinen_cases, "Connor": formulas.connor_cases}
        known["Alonzo-Pepe-Moskowitz"] = formulas.log_ratio_cases
        cases = {name: formula(self.design, self.settings.power) for name, formula in known.items()}
        return {name: Size(ceil(n), ceil(n / self.design.case_rate)) for name, n in cases.items()}

    @property
    def _dependences(self) -> tuple[float, float]:
        lowest, highest = self.assumed.dependence_range
        return (lowest, highest) if self.by_sensitivity else (max(lowest, self.assumed.dependence / 2), self.worst)

    def along_dependence(self) -> dict[float, int]:
        values = sorted({*np.linspace(*self._dependences, 4 if self.settings.margin else 25), self.assumed.dependence})
        return {value: size for value in values if isinstance(size := self.size_if(dependence=value), int)}

    def variants(self) -> tuple[str, list[float]]:
        """What the grid varies across, `margin` or `ratio`, and its values."""
        if margin := self.settings.margin:
            return "margin", [round(1 - (1 - margin) * factor, 6) for factor in (1.5, 1, 0.75)]
        return "ratio", [step for factor in (0.5, 0.75, 1, 1.25) if (step := 1 + (self.assumed.ratio - 1) * factor) > 0]

    def grid(self) -> dict[float | None, list[int | str]]:
        """Sizes by dependence and variant. None is the lowest correlation, which differs from one effect to another."""
        (name, steps), (low, high) = self.variants(), self._dependences
        rows: dict[float | None, list[int | str]] = {}
        for value in sorted({self.worst, self.assumed.dependence, high / 2 if self.by_sensitivity else low}):
            lowest = self.by_sensitivity and value == low
            ratios = steps if name == "ratio" else [self.assumed.ratio] * len(steps)
            floors = [replace(self.assumed, ratio=ratio).dependence_range[0] if lowest else value for ratio in ratios]
            sizes = [self.size_if(dependence=floor, **{name: step}) for floor, step in zip(floors, steps, strict=True)]
            rows[None if lowest else value] = sizes
        return rows

    def data(self) -> pd.DataFrame:
        """What is assumed: a case's chance of each pattern of results, and how many of each the trial expects."""
        chances = pd.Series(vars(self.design.chances)).rename(lambda name: name.replace("_", " "))
        expected = chances * self.design.case_rate * self.screened
        return pd.DataFrame({"chance": chances, "expected": expected}).rename_axis("positive on")

    def results(self) -> Results:
        results: Results = {
            "screened": lambda: self.screened,
            "power": lambda: self.power(self.screened),
            "type_one_error": lambda: self.type_one_error,
            "exact_cases": lambda: self.two_steps.cases,
            "assured_screened": lambda: self.two_steps.screened,
            "worst_case_screened": lambda: _number(self.worst_size),
        }
        if self.recall_design:
            results["false_positive_screened"] = lambda: _number(self.recall_size)
            results |= {"overall_screened": lambda: self.needed, "work_ups": lambda: self.work_ups}
        if self.settings.planned:
            results |= {"planned_power": lambda: self.planned_power, "detectable_ratio": lambda: self.detectable_ratio}
        for name in _READINGS:
            for part in Size._fields:
                results[f"{name}_{part}"] = partial(getattr, self.readings.get(name), part, None)
        return results
