"""Who was to get a disease status, who has one, and what is assumed of the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from screeneval.analysis.census import Census, numbered
from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import INDETERMINATE, MEANINGS, MISSING, NEGATIVE, POSITIVE
from screeneval.inputs.rules import conditions
from screeneval.paired.cohort import Sample

LEAST_ATTENDANCE = 0.25  # under which missed work-ups are more likely a design than chance
BY_CHANCE = 20  # with 30% attendance, so many in a row miss their work-up once in a thousand times
_PATTERNS = (
    "positive on both tests",
    "positive on the new test only",
    "positive on the old test only",
    "negative on both",
)


def is_complete(verification: str) -> bool:
    """Whether a design says how many of the negatives have the disease."""
    return verification != "positives_only"


@dataclass(frozen=True, eq=False)
class WorkUps:
    """A trial's kinds of people under one `endpoint`, and under the settings of the same names."""

    census: Census
    endpoint: str
    verification: str
    unverified: str | None
    indeterminate: str

    @property
    def complete(self) -> bool:
        return is_complete(self.verification)

    @cached_property
    def tests(self) -> Array:
        """A row of results for each strategy, and last the old test's."""
        return np.array([self.census.test(rule) for rule in self.census.export.tests])

    def positive(self, results: Array, indeterminate: str | None = None) -> Array:
        return results >= (INDETERMINATE if (indeterminate or self.indeterminate) == "positive" else POSITIVE)

    @cached_property
    def _compared(self) -> Array:
        """For each strategy, the kinds with a result on both it and the old test."""
        return np.asarray((self.tests[:-1] != MISSING) & (self.tests[-1] != MISSING))

    @cached_property
    def _analysed(self) -> Array:
        return np.asarray(self._compared.any(axis=0))

    def patterns(self, indeterminate: str | None = None) -> Array:
        """For each strategy, each kind's pattern with the old test, or -1 without a result on either."""
        positive = self.positive(self.tests, indeterminate)
        return np.where(self._compared, 3 - 2 * positive[:-1] - positive[-1], -1)

    def flagged(self, indeterminate: str | None = None) -> Array:
        return np.asarray(np.isin(self.patterns(indeterminate), (0, 1, 2)).any(axis=0))

    @cached_property
    def recorded(self) -> Array:
        """0 for the diseased, 1 for the others, and 2 without a status."""
        result = self.census.result(self.census.export.disease[self.endpoint])
        return np.asarray(2 - 2 * (result == POSITIVE) - (result == NEGATIVE))

    @cached_property
    def recalled(self) -> Array:
        """Everyone, unless a column says who was called back."""
        rule = self.census.export.recalled
        return self.census.result(rule) == POSITIVE if rule else np.ones(len(self.recorded), dtype=bool)

    def lacking(self, indeterminate: str | None = None) -> Array:
        """Those without a status whom the design gives one. Typed counts give theirs by construction."""
        everyone = self.verification in ("complete", "case_control") and self.census.export.table is not None
        flagged = self.flagged(indeterminate)
        due = (flagged & self.recalled) | (everyone & ~flagged & self._analysed)
        return np.asarray(due & (self.recorded == 2) & (self.census.people > 0))

    @cached_property
    def dismissed(self) -> Array:
        """Those who were flagged and not called back."""
        return np.asarray(self.flagged() & ~self.recalled)

    @property
    def negatives(self) -> Array:
        """Those whom no test flagged, and the dismissed if any of them has a negative status."""
        dismissed_too = (self.dismissed & (self.recorded == 1)).any()
        return np.asarray((~self.flagged() & self._analysed) | (self.dismissed & dismissed_too))

    @cached_property
    def estimated(self) -> Array:
        """Those who take the risk of others like them."""
        not_sampled = (
            (self.verification == "sampled") & self.negatives & (self.recorded == 2) & (self.census.people > 0)
        )
        return np.asarray(not_sampled | (self.lacking() & (self.unverified == "at_random")))

    def _cells(self) -> list[Array]:
        """Groups within which a work-up is taken to be missed at random, from the finest to the coarsest.

        They start from every condition of every test, crossed with every subgroup, and drop the subgroups first. The
        last three are the pattern of the old test and any other, whether they agree, and whether any test is positive.
        """
        census, positive = self.census, self.positive(self.tests)
        old, new = positive[-1], (positive[:-1] & self._compared).any(axis=0)
        flagged: list[Any] = [self.recalled, self._analysed, old | new]
        by_test = [*flagged, old, new, *self.patterns() + 1]
        by_condition = [*by_test, census.bands, *(census.results[each] for each in conditions(*census.export.tests))]
        factors = list(census.levels.values())
        finer = [[*by_condition, *factors[:kept]] for kept in range(len(factors), -1, -1)]
        return [numbered(each) for each in (*finer, by_test, [*flagged, old, new], [*flagged, old & new], flagged)]

    @cached_property
    def sample(self) -> Sample:
        estimated = self.estimated
        status = np.where(estimated, 2, np.minimum(self.recorded, 1))
        # Those who are merely counted as free of the disease say nothing about anyone's risk.
        apart = (self.recorded == 2) & ~estimated
        cells = [numbered([cell, apart]) for cell in self._cells()] if self.census.count(estimated) else []
        sample = Sample(self.census.people, status, cells, self.census.together)
        self._check_cells(sample)
        return sample

    @property
    def pooled(self) -> int:
        """People whose risk comes from a wider group than their own, in which nobody was verified."""
        return self.census.count(np.append(((self.sample.status == 2) & (self.sample.level > 0))[:-1], False))

    def _described(self, kind: int, level: int) -> str:
        """A kind's group at a level of `_cells`."""
        census, patterns = self.census, self.patterns()[:, kind]
        if level > len(census.levels) + 1:
            return _PATTERNS[patterns.min(initial=3, where=patterns >= 0)]
        group = [f"{each}: {MEANINGS[census.results[each][kind]]}" for each in conditions(*census.export.tests)]
        group += [
            f"{name}: {labels.categories[census.levels[name][kind]] or 'not recorded'}"
            for name, labels in list(census.export.subgroups.items())[: max(len(census.levels) - level, 0)]
        ]
        return f"with these results ({'; '.join(group)})"

    def _check_cells(self, sample: Sample) -> None:
        """Stop at a group without a verified person that is too large to be so by chance.

        A whole pattern is judged by the trial's own attendance, and a part of one by the lowest that is likely.
        """
        census, listed = self.census, np.arange(len(sample.people)) < len(sample.people) - 1
        due = self.flagged() & self.recalled
        missed = census.count(due & (self.recorded == 2)) / max(census.count(due), 1)
        for level, cell in reversed(list(enumerate(sample.cells))):
            whole, last = level > len(census.levels) + 1, level == len(sample.cells) - 1
            stranded = np.bincount(
                cell, sample.people * (sample.status == 2) * (sample.level > level) * (listed | whole)
            )
            if (most := stranded.max()) > (0 if last else BY_CHANCE) or (whole and missed**most < 1e-4):
                raise InputError(
                    f"None of the {most:,.0f} people "
                    f"{self._described(int(np.argmax(cell == stranded.argmax())), level)} has a disease "
                    f"status{self._under}, so there is nothing to estimate their risk from. If they were never due for "
                    "a work-up, no rule may flag them. If a blank means no disease, set `unverified: negative`."
                )

    @property
    def _under(self) -> str:
        return f" for {self.endpoint}" if self.endpoint else ""

    @property
    def worked_up(self) -> Array:
        """Those called back or with a status. Statuses that are all of disease may have come to light later."""
        if self.census.export.recalled:
            return np.asarray(self.recalled | (self.recorded == 1))
        return np.asarray((self.recorded < 2) & (self.recorded == 1).any())

    def check(self) -> None:
        """Stop if someone who should have a disease status has none and the settings do not say why."""
        census, flagged, lacking = self.census, self.flagged("positive"), self.lacking("positive")
        known, rule = self.recorded < 2, census.export.recalled
        if rule and (unsaid := census.count(self.flagged() & np.isin(census.result(rule), (MISSING, INDETERMINATE)))):
            raise InputError(
                f"`recalled` does not say whether {unsaid:,} who were flagged were called back. If a blank means that "
                'they were not, list "" under `negative` in `codes`. If they never went to the consensus, no rule may '
                "flag them."
            )
        sought = self.verification in ("complete", "case_control", "sampled") and census.export.table is not None
        if sought and not census.count(known & (self.patterns("positive") == 3).any(axis=0)):
            raise InputError(
                f"`verification` is `{self.verification}`, but nobody who is negative on both tests has a disease "
                f"status{self._under}."
            )
        if lacking.any() and not census.count(flagged & known):
            raise InputError("Nobody who is positive on a test has a disease status. Is `disease` the right column?")
        estimating = self.estimated | (lacking & (self.unverified == "at_random"))
        if census.count(estimating) and not census.count(self.recorded == 1):
            raise InputError(
                f"Everyone with a disease status{self._under} has the disease, so all {census.count(estimating):,} "
                "others would be estimated to have it too. If the export marks only those with the disease, "
                "set `unverified: negative`."
            )
        if lacking.any() and self.unverified is None:
            both, new_only, old_only = (census.count(lacking & (self.patterns("positive")[0] == at)) for at in range(3))
            others = census.count(lacking) - both - new_only - old_only
            raise InputError(
                f"{census.count(lacking):,} have no disease status{self._under}: {both:,} positive or indeterminate on "
                f"both tests, {new_only:,} on the new test only, {old_only:,} on the old test only"
                f"{f', {others:,} on neither' if others else ''}.\n"
                "If they missed their work-up, set `unverified: at_random`. If a blank means no disease (dismissed "
                "at consensus, or the export marks only the disease), set `unverified: negative`."
                + " If a column says who was called back, name it as `recalled`."
                * (not rule)
            )
        _ = self.sample  # which stops at a group whose risk cannot be estimated

    def check_beside(self, other: "WorkUps") -> None:
        """Stop if those with a status under another endpoint would be taken to have missed their work-up."""
        if unlike := self.census.count(self.estimated & (other.recorded < 2)):
            raise InputError(
                f"{unlike:,} have a disease status{other._under} but none{self._under}, so they did not miss their "
                "work-up. Write the rule so that it covers them: `cancer and invasive` is negative wherever `cancer` "
                "is."
            )
