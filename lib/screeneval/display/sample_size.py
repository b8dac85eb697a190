"""The verdict of a sample size, and the paragraph for its protocol."""

from collections.abc import Iterator
from functools import cached_property
from math import isnan

from screeneval.analysis.sample_size import Sizing
from screeneval.display.references import Citations
from screeneval.display.terms import PEOPLE, Noun, Terms
from screeneval.display.view import View, paragraph
from screeneval.display.words import capital, chance, listed, percent, sentences, significant, when
from screeneval.paired.design import Sensitivities, at_ratio
from screeneval.paired.mcnemar import VARIANTS

ENDPOINTS = {"false_positives": "false positives", "specificity": "specificity"}


class SizeText(View):
    def __init__(self, sizing: Sizing) -> None:
        super().__init__(sizing)
        self.sizing, self.settings, self.assumed = sizing, sizing.settings, sizing.assumed
        self.terms = Terms.of(self.settings, PEOPLE)
        self.units, self.cases, self.wanted = self.terms.units, self.terms.diseased, percent(self.settings.power)

    def _dependence(self, value: float) -> str:
        if self.sizing.by_sensitivity:
            return f"a correlation of {significant(value)} between the tests among {self.cases}"
        return f"that the new test misses {percent(float(f'{value:.3g}'))} of the old test's {self.cases}"

    def _setting(self) -> str:
        assumed = self.assumed
        if isinstance(assumed, Sensitivities):
            common, rare = percent(assumed.prevalence), f"{significant(1000 * assumed.prevalence, 6)} per 1,000"
            setting = (
                f"sensitivities of {percent(assumed.old * assumed.ratio)} for the new test and {percent(assumed.old)} "
                f"for the old, a prevalence of {common if assumed.prevalence >= 0.05 else rare}"
            )
        else:
            setting = (
                f"that the old test finds {significant(1000 * assumed.rate, 6)} {self.cases} per 1,000 screened, "
                f"that the new test finds {when(assumed.ratio != 1, f'{assumed.ratio:.4g} times ')}as many"
            )
        return f"{setting}, and {self._dependence(assumed.dependence)}"

    def _aim(self) -> str:
        finds = f"finds {'more' if self.sizing.seeks_more else 'fewer'} {self.cases}"
        noninferior = "is non-inferior" + when(self.sizing.others, f" in finding {self.cases}")
        return f"that the new test {noninferior if self.settings.margin else finds}"

    def _test(self) -> str:
        alpha, margin = self.settings.alpha, self.settings.margin
        if margin:
            return (
                f"the score test for the true-positive ratio, at a one-sided level of {alpha / 2:g} and a margin of "
                f"{margin:g}"
            )
        return f"the {VARIANTS[self.settings.test]} McNemar test, at a two-sided level of {alpha:g}"

    def _on_worst(self) -> str:
        worst, size = self.sizing.worst, self.sizing.worst_size
        if worst == self.assumed.dependence or self.sizing.posterior:
            return ""
        return sentences(
            f"In the worst case, the lowest possible correlation of {significant(worst)},"
            if self.sizing.by_sensitivity
            else f"If the new test misses {percent(float(f'{worst:.3g}'))} instead,",
            f"{f'the {self.cases} need' if self.sizing.others else 'the trial needs'} {size:,}."
            if isinstance(size, int)
            else f"there is no exact size ({size}).",
        )

    def _on_margin(self) -> str:
        found, margin = 1000 * self.sizing.old_rate, self.settings.margin or 0
        return when(
            margin,
            f"The margin accepts a loss of {significant(found * (1 - margin))} {self.cases} per 1,000 screened, "
            f"out of the {significant(found)} that the old test finds.",
        )

    def _on_attendance(self) -> str:
        if self.settings.attendance == 1:
            return ""
        share = percent(self.settings.attendance)
        opening = f"The size allows for {share} of positives attending their work-up, whatever their results."
        if self.settings.unverified == "at_random":
            return f"{opening} The analysis will give the others the risk of those verified with the same results."
        return (
            f"{opening} The analysis will compare the {self.cases} that are verified, and count the others as false "
            "positives."
        )

    def _on_units(self) -> str:
        if (effect := self.settings.design_effect) > 1:
            return f"The size allows for a design effect of {effect:g}."
        return when(self.settings.unit, f"The {self.units} are taken to be independent of one another.")

    def _other_aims(self) -> list[str]:
        aims = []
        for name, design in self.sizing.others.items():
            differs = f"has {'more' if design.ratio > 1 else 'fewer'} false positives"
            aims.append(f"that it {f'is non-inferior in {ENDPOINTS[name]}' if design.margin else differs}")
        return aims

    def _on_false_positives(self) -> str:
        """What is assumed of them, and how they will be compared."""
        settings, others = self.settings, self.sizing.others
        if not (settings.false_positive_old and settings.false_positive_new):
            return ""
        new, old = percent(settings.false_positive_new), percent(settings.false_positive_old)
        if not others:
            return f"Both tests are assumed to have a false-positive rate of {old}."
        margins = {
            "the false-positive ratio": settings.false_positive_margin,
            "the ratio of the specificities": settings.specificity_margin,
        }
        scored = [f"{margin:g} on {name}" for name, margin in margins.items() if margin]
        return sentences(
            f"False-positive rates are assumed to be {new} (new) and {old} (old), with a correlation of",
            f"{significant(settings.false_positive_correlation or 0)}, and will be compared by",
            f"the score test, at a one-sided level of {settings.alpha / 2:g} and a margin of {listed(scored)}."
            if scored
            else f"the {VARIANTS[settings.test]} McNemar test.",
        )

    def _powers(self, screened: int) -> str:
        sizing, posterior = self.sizing, self.sizing.posterior
        own = f"{chance(sizing.power(screened))} power to show {self._aim()}"
        if posterior and sizing.out_of_reach:
            own += f" if the pilot's estimates are true ({chance(posterior.power(screened))} averaged over their error)"
        elif posterior:
            own = (
                f"{chance(posterior.power(screened))} power to show {self._aim()}, averaged over the pilot's error "
                f"({chance(sizing.power(screened))} if its estimates are true)"
            )
        others = [
            f"{chance(power)} to show {aim}"
            for power, aim in zip(sizing.other_powers(screened).values(), self._other_aims(), strict=True)
        ]
        joint = chance(sizing.joint_power(screened))
        together = f"at least {joint} to show all three" if others[1:] else f"{joint} to show both"
        return listed([own, *others, together]) if others else own

    def _on_others(self) -> str:
        sizing = self.sizing
        alone = {self.cases.many: sizing.screened} | {
            ENDPOINTS[name]: size for name, size in sizing.other_sizes.items()
        }
        return sentences(
            self._on_false_positives(),
            sizing.others
            and f"Alone, {listed(f'the {name} would need {size:,}' for name, size in alone.items())}. Every endpoint "
            f"must hold, and {self.units(sizing.needed)} give {self._powers(sizing.needed)}.",
            self.settings.false_positive_old
            and f"Among {when(self.settings.planned, 'the planned ')}{self.units(sizing.chosen)}, about "
            f"{sizing.work_ups:,.0f} work-ups are expected.",
        )

    def _on_pilot(self) -> str:
        if not (posterior := self.sizing.posterior):
            return ""
        both, new_only, old_only = posterior.pilot.counts
        moved = posterior.ratio and self.assumed.dependence > old_only / posterior.pilot.old
        source = "The overlap is the nearest that this ratio allows to that" if moved else "The overlap comes"
        return (
            f"{source if posterior.ratio else 'The ratio and the overlap come'} from a pilot with "
            f"{self.cases(both)} found by both tests, {new_only:,} by the new test only and {old_only:,} by the old "
            "only."
        )

    def _on_reach(self) -> str:
        posterior = self.sizing.posterior
        if not (posterior and self.sizing.out_of_reach):
            return ""
        return (
            f"The pilot gives a chance of only {chance(posterior.ceiling)} {self._aim()}, so {self.wanted} power is "
            "out of reach at any size once its error is allowed for."
        )

    def _headline(self) -> str:
        sizing, aims = self.sizing, [self._aim(), *self._other_aims()]
        what = f"{when(len(aims) == 2, 'both ')}{listed(aims)}"
        if sizing.posterior and sizing.out_of_reach:
            return (
                f"{self._on_reach()} Screening {self.units(sizing.needed)} gives {self.wanted} power to show {what} "
                f"only if the pilot's estimates are true; on average, that for {self.cases} is "
                f"{chance(sizing.posterior.power(sizing.needed))}."
            )
        screen, assumed = f"Screen {self.units(sizing.needed)}", self.assumed
        if self.settings.margin or sizing.others:
            return f"{screen} to show, with {self.wanted} power, {what}."
        change, effect = "rise" if sizing.seeks_more else "fall", f"a true-positive ratio of {assumed.ratio:.4g}"
        if isinstance(assumed, Sensitivities):
            effect = f"a {change} in sensitivity from {percent(assumed.old)} to {percent(assumed.old * assumed.ratio)}"
        return f"{screen} to detect {effect} with {self.wanted} power."

    def _on_planned(self) -> str:
        sizing, assumed, planned = self.sizing, self.assumed, self.settings.planned
        if not planned:
            return ""
        opening = f"The planned {self.units(planned)} give {self._powers(planned)}."
        within = when(sizing.others, f", for the {self.cases} alone")
        within += when(sizing.posterior, ", leaving out the pilot's error")
        if isnan(ratio := sizing.detectable_ratio):
            return f"{opening} No effect in this direction gives them {self.wanted} power{within}."
        effect = f"a true-positive ratio of {ratio:.3f} or {'more' if sizing.seeks_more else 'less'}"
        if isinstance(assumed, Sensitivities):
            effect += f" (a new sensitivity of {percent(ratio * assumed.old, 1)})"
        if (moved := at_ratio(assumed, ratio).dependence) != assumed.dependence:
            effect += f", assuming instead {self._dependence(round(moved, 3))}, the nearest that such a ratio allows"
        return f"{opening} They have {self.wanted} power for {effect}{within}."

    def verdict(self) -> list[str]:
        sizing = self.sizing
        allowance = (
            sizing.posterior
            and not sizing.out_of_reach
            and (
                f"The size allows for the pilot's own error. If its estimates were true, {sizing.at_estimate:,} would "
                f"do for the {self.cases}."
            )
        )
        return [
            self._headline(),
            sentences(
                f"This assumes {self._setting()}.",
                self._on_pilot(),
                allowance,
                self._on_worst(),
                self._on_attendance(),
                self._on_units(),
            ),
            sentences(
                f"The analysis is {self._test()}.",
                f"Its type I error is {significant(sizing.type_one_error, 2)}."
                if sizing.others or sizing.posterior
                else f"Its exact power is {percent(sizing.power(sizing.screened), 1)}, and its exact type I error "
                f"{significant(sizing.type_one_error, 2)}.",
                self._on_margin(),
            ),
            self._on_others(),
            self._on_planned(),
        ]

    def cautions(self) -> Iterator[str]:
        design, settings = self.sizing.others.get("false_positives"), self.settings
        if design and not design.margin and design.ratio > 1:
            yield (
                "With no margin on false positives, the size includes showing that the new test has more of them. To "
                "show instead that it does not have too many, set false_positive_margin."
            )
        if max(settings.false_positive_old or 0, settings.false_positive_new or 0) > 0.5:
            yield "A false-positive rate is over 50%. It should be 1 − specificity, and not the specificity."

    def _on_unfavourable(self) -> str:
        sizing = self.sizing
        if not (self._on_worst() and isinstance(sizing.worst_size, int)):
            return ""
        power = chance(sizing.power(sizing.chosen, sizing.worst_design))
        return f"Assuming instead {self._dependence(sizing.worst)}, the power for {self.cases} would be {power}."

    @cached_property
    def _protocol(self) -> tuple[str, Citations]:
        sizing, settings, cite = self.sizing, self.settings, Citations()
        subjects = self.units if settings.unit else Noun("participant", "participants")
        text = sentences(
            f"Every {subjects.one} will undergo both tests, and those positive on either will be referred for the",
            f"reference procedure {cite('schatzkin')}.",
            settings.specificity_margin and "The disease status of the others will be established too.",
            f"{capital(self.terms.condition)} detection will be compared by {self._test()} "
            f"{cite('score' if settings.margin else 'mcnemar')}.",
            self._on_margin(),
            f"We assume {self._setting()}.",
            self._on_pilot(),
            self._on_false_positives(),
            self._on_attendance(),
            self._on_units(),
            f"We will screen {subjects(sizing.chosen)}, which gives {self._powers(sizing.chosen)}.",
            self._on_reach(),
            self._on_unfavourable(),
            f"Power was computed with screeneval {cite('software')}, by enumerating the outcomes"
            + when(sizing.others, " (or, with thousands of discordant results, by the normal approximation)")
            + when(sizing.posterior, " and averaging over the pilot's Jeffreys posterior")
            + ".",
        )
        return text, cite

    @paragraph()
    def protocol(self) -> str:
        return self._protocol[0]

    @paragraph()
    def references(self) -> str:
        return str(self._protocol[1])
