"""The size of a paired trial in which only the positives will be verified."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from screeneval.analysis import Results
from screeneval.analysis.scenarios import converted, crossed
from screeneval.analysis.size_endpoints import Endpoints
from screeneval.errors import InputError
from screeneval.inputs.kinds import (
    Alpha,
    Correlation,
    Count,
    DesignEffect,
    ExcessMargin,
    People,
    Power,
    Probability,
    Proportion,
    Rate,
    Ratio,
    RatioMargin,
    Scenarios,
    Unverified,
    Variant,
)
from screeneval.inputs.settings import Settings
from screeneval.paired import formulas
from screeneval.paired.counts import Pairs
from screeneval.paired.design import Design, Detection, Sensitivities, at_ratio
from screeneval.paired.pilot import Posterior
from screeneval.paired.power import (
    MAX_DETECTED,
    SizeLimitError,
    any_power,
    assured_size,
    detectable_ratio,
    exact_power,
    exact_size,
    or_reason,
    size_for,
    type_one_error,
)

UNFAVOURABLE = 0.05  # the least share missed by the new test that the unfavourable case assumes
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
    pilot: list[Count] | None = None  # instead of that, a pilot's cases: both positive, new only, old only
    margin: RatioMargin | None = None  # for non-inferiority, the margin on that ratio, as in 0.9
    test: Variant = "corrected"  # for superiority, McNemar's test: corrected, plain, exact or midp
    alpha: Alpha = 0.05  # the two-sided significance level
    power: Power = 0.9  # the power wanted
    assurance: Power = 0.975  # for the two-step size, the chance of getting enough cases
    attendance: Rate = 1.0  # the share of positives who attend their work-up
    unverified: Unverified | None = None  # how the others will be analysed: at_random, or by default negative
    design_effect: DesignEffect = 1.0  # the factor by which clusters or repeated rounds multiply the variance
    planned: People | None = None  # a fixed number screened, whose power is wanted
    false_positive_old: Probability | None = None  # the old test's false-positive rate, or 1 - specificity
    false_positive_new: Probability | None = None  # the new test's false-positive rate
    false_positive_correlation: Correlation | None = None  # between the tests among the healthy; by default 0
    false_positive_margin: ExcessMargin | None = None  # the highest false-positive ratio accepted, as in 1.1
    specificity_margin: RatioMargin | None = None  # the lowest ratio of specificities accepted, as in 0.98
    scenarios: Scenarios | None = None  # values to cross, as in {margin: [0.85, 0.9], power: [0.8, 0.9]}

    OWN_STUDY = f"{_DETECTION} pilot"

    @property
    def varied(self) -> dict[str, list[Any]]:
        return converted(self.scenarios or {}, self.parameters())

    def completed(self) -> "SizeSettings":
        """Parameters that only the scenarios set take the first of their values that some size will do for."""
        unset = {name: own for name, own in self.varied.items() if getattr(self, name) is None}
        candidates = [replace(self, **changes) for changes in crossed(unset)]
        for each in candidates if unset else ():
            with suppress(InputError):
                each.check()
                if (endpoints := Endpoints(each, _assumed(each))).cases(each.margin).attainable:
                    endpoints.others()
                    return each
        return candidates[0]

    def check(self) -> None:
        self.one_of(f"{_SENSITIVITIES} correlation", f"{_DETECTION} pilot")
        self.one_of("pilot", "missed_by_new")
        if self.pilot is None:
            self.needs(_DETECTION, when=_DETECTION)
        elif len(self.pilot) != 3 or not self.pilot[0] + self.pilot[2] or not self.pilot[0] + self.pilot[1]:
            raise InputError(
                "`pilot` takes three counts, both positive, new only and old only, with some on each test."
            )
        self.needs("detection_rate", when="pilot")
        if not self.detection_rate:
            self.needs(_SENSITIVITIES)
        self.needs(
            _FALSE_POSITIVES,
            when=f"{_FALSE_POSITIVES} false_positive_correlation false_positive_margin specificity_margin",
        )


class Size(NamedTuple):
    cases: int | None
    screened: int


def _seen(pilot: list[int]) -> Pairs:
    return Pairs(pilot[0], pilot[1], pilot[2])


def _assumed(settings: Any) -> Sensitivities | Detection:
    if settings.pilot:
        seen = _seen(settings.pilot)
        return at_ratio(
            Detection(settings.detection_rate, 1, seen.old_only / seen.old), settings.ratio or seen.new / seen.old
        )
    if settings.detection_rate:
        return Detection(settings.detection_rate, settings.ratio, settings.missed_by_new)
    ratio = settings.sensitivity_new / settings.sensitivity_old
    return Sensitivities(settings.sensitivity_old, ratio, settings.prevalence, settings.correlation or 0)


def _number(size: int | str) -> int | None:
    return size if isinstance(size, int) else None


class Sizing:
    """`screened` is the size for the cases alone, and `needed` that for every endpoint together.

    A size that cannot be had is a few words on why.
    """

    sources = ()

    def __init__(self, settings: SizeSettings) -> None:
        self.settings, self.assumed = settings, _assumed(settings)
        self.by_sensitivity = isinstance(self.assumed, Sensitivities)
        self.endpoints = Endpoints(settings, self.assumed)
        self.design, self.others = self.design_of(self.assumed), self.endpoints.others()
        self.at_estimate = exact_size(self.design, settings.power)
        self.posterior = Posterior(_seen(settings.pilot), self.design, settings.ratio) if settings.pilot else None
        self.planned_power = exact_power(self.design, settings.planned) if settings.planned else None

    def design_of(self, assumed: Sensitivities | Detection, margin: float | None = None) -> Design:
        return replace(self.endpoints, assumed=assumed).cases(margin or self.settings.margin)

    def size_if(self, margin: float | None = None, **changes: Any) -> int | str:
        return or_reason(
            lambda: exact_size(self.design_of(replace(self.assumed, **changes), margin), self.settings.power)
        )

    @property
    def _power_of(self) -> Callable[[Design, int], float]:
        """A pilot's error, or another endpoint, can ask for a size past the limit of the exact sums."""
        return any_power if self.posterior or self.others else exact_power

    def power(self, screened: int, design: Design | None = None) -> float:
        return self._power_of(design or self.design, screened)

    def power_of_cases(self, cases: int) -> float:
        return exact_power(replace(self.design, case_rate=1), cases)

    @property
    def out_of_reach(self) -> bool:
        """Whether the pilot leaves so much doubt of the claim that no size has the power on average."""
        return self.posterior is not None and self.posterior.ceiling < self.settings.power + 0.002

    def _sizing_power(self, screened: int) -> float:
        return self.posterior.power(screened) if self.posterior and not self.out_of_reach else self.power(screened)

    @cached_property
    def screened(self) -> int:
        return (
            size_for(self._sizing_power, self.settings.power, self.at_estimate) if self.posterior else self.at_estimate
        )

    @cached_property
    def other_sizes(self) -> dict[str, int]:
        """For each other endpoint alone."""
        sizes = {}
        for name, design in self.others.items():
            try:
                sizes[name] = exact_size(design, self.settings.power)
            except SizeLimitError:
                sizes[name] = size_for(partial(any_power, design), self.settings.power, MAX_DETECTED)
        return sizes

    def other_powers(self, screened: int) -> dict[str, float]:
        return {name: any_power(design, screened) for name, design in self.others.items()}

    def joint_power(self, screened: int) -> float:
        """Cases and others are all but independent. Two endpoints among the others get Bonferroni's bound."""
        return self._sizing_power(screened) * max(1 - sum(1 - each for each in self.other_powers(screened).values()), 0)

    @cached_property
    def needed(self) -> int:
        if not self.others:
            return self.screened
        return size_for(self.joint_power, self.settings.power, max(self.screened, *self.other_sizes.values()))

    @property
    def chosen(self) -> int:
        """The one size that the protocol gives."""
        return self.settings.planned or self.needed

    @cached_property
    def type_one_error(self) -> float:
        return type_one_error(self.design, self.screened, self._power_of)

    @property
    def randomised(self) -> int:
        """In both arms of a trial that gives each person one test, for the cases alone."""
        settings, cases = self.settings, formulas.randomised_cases(self.design, self.settings.power)
        per_pair = self.old_rate * (1 + self.assumed.ratio) * settings.attendance / settings.design_effect
        return 2 * ceil(cases / per_pair)

    @cached_property
    def scenarios(self) -> list[tuple[dict[str, Any], "Sizing | str"]]:
        def sized(changes: dict[str, Any]) -> Sizing:
            sizing = Sizing(replace(self.settings, **changes, planned=None))
            _ = sizing.needed
            return sizing

        return [(changes, or_reason(partial(sized, changes))) for changes in crossed(self.settings.varied)]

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
        if self.by_sensitivity:
            return self.assumed.dependence_range[0]
        return min(max(2 * self.assumed.dependence, UNFAVOURABLE), 1)

    @property
    def worst_design(self) -> Design:
        return self.design_of(replace(self.assumed, dependence=self.worst))

    @cached_property
    def worst_size(self) -> int | str:
        return self.size_if(dependence=self.worst)

    @property
    def work_ups(self) -> float:
        return float(self.chosen * self.settings.attendance * (self.endpoints.diseased + self.endpoints.healthy).sum())

    @property
    def case_rate(self) -> float:
        """Of those who would attend."""
        return self.assumed.cases()[1] * self.settings.attendance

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
        chances = pd.Series(self.design.chances.counts, ["both", "new only", "old only"])
        expected = chances * self.case_rate * self.screened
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
        results["randomised_screened"] = lambda: self.randomised
        if self.settings.false_positive_old:
            results["false_positive_screened"] = lambda: next(iter(self.other_sizes.values()), None)
            results |= {"overall_screened": lambda: self.needed, "work_ups": lambda: self.work_ups}
            results["joint_power"] = lambda: self.joint_power(self.chosen)
        if self.settings.specificity_margin:
            results["specificity_screened"] = lambda: self.other_sizes["specificity"]
        if posterior := self.posterior:
            results["expected_power"] = lambda: posterior.power(self.chosen)
            results |= {"estimate_screened": lambda: self.at_estimate, "power_ceiling": lambda: posterior.ceiling}
        if self.settings.planned:
            results |= {"planned_power": lambda: self.planned_power, "detectable_ratio": lambda: self.detectable_ratio}
        for name in _READINGS:
            for part in Size._fields:
                results[f"{name}_{part}"] = partial(getattr, self.readings.get(name), part, None)
        return results
