"""Who was to get a disease status, who has one, and what is assumed of the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from screeneval.analysis.census import Census, numbered
from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import INDETERMINATE, MEANINGS, MISSING, NEGATIVE, POSITIVE
from screeneval.inputs.header import column_key
from screeneval.inputs.rules import ORDERINGS, conditions
from screeneval.paired.cohort import Sample

BY_CHANCE = 20  # with 30% attendance, so many in a row miss their work-up once in a thousand times
_PATTERNS = (
    "positive on both tests",
    "positive on the new test only",
    "positive on the old test only",
    "negative on both",
)


def unverified_from(scores: Array, people: Array, verified: Array, to_the_end: bool = False) -> float:
    """Going down the scores, the one at which verification ends abruptly, or -inf.

    That is the start of a run of unverified people, where as many just above them include `BY_CHANCE` who are verified.
    With `to_the_end`, a run that nobody verified follows counts too.

    >>> unverified_from(np.arange(100.0), np.ones(100), np.arange(100) >= 40)
    39.0
    """
    values, place = np.unique(-scores, return_inverse=True)
    everyone, known = (
        np.append(0, np.cumsum(np.bincount(place, each, len(values)))) for each in (people, people * verified)
    )
    edges = np.flatnonzero(np.diff(np.concatenate([[0], np.diff(known) == 0, [0]])))
    starts, ends = edges[0::2], edges[1::2]
    above = known[starts] - np.interp(2 * everyone[starts] - everyone[ends], everyone, known)
    found = starts[(above >= BY_CHANCE) | (to_the_end & (ends == len(values)))]
    return float(-values[found[0]]) if found.size else -np.inf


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
        """Whether the design says how many of the negatives have the disease."""
        return self.verification != "positives_only"

    @cached_property
    def tests(self) -> Array:
        """A row of results for each strategy, and last the old test's."""
        return np.array([self.census.test(rule) for rule in self.census.export.tests])

    def positive(self, results: Array, indeterminate: str | None = None) -> Array:
        return results >= (INDETERMINATE if (indeterminate or self.indeterminate) == "positive" else POSITIVE)

    def patterns(self, indeterminate: str | None = None) -> Array:
        """For each strategy, each kind's pattern with the old test, or -1 without a result on either."""
        positive, absent = self.positive(self.tests, indeterminate), self.tests == MISSING
        return np.where(absent[:-1] | absent[-1], -1, 3 - 2 * positive[:-1] - positive[-1])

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
        due = (self.flagged(indeterminate) & self.recalled) | (everyone & (self.patterns() >= 0).any(axis=0))
        return np.asarray(due & (self.recorded == 2) & (self.census.people > 0))

    @cached_property
    def not_sampled(self) -> Array:
        negative = ~(self.flagged() & self.recalled) & (self.patterns() >= 0).any(axis=0)
        return np.asarray((self.verification == "sampled") & negative & (self.recorded == 2))

    def _cells(self) -> list[Array]:
        """Groups within which a work-up is taken to be missed at random, from the finest to the coarsest.

        They start from every condition of every test, crossed with every subgroup, and drop the subgroups first.
        """
        census, positive = self.census, self.positive(self.tests)
        coarsest: list[Any] = [self.recalled, positive[-1], (positive[:-1] & (self.patterns() >= 0)).any(axis=0)]
        coarsest.append((self.patterns() >= 0).any(axis=0))
        by_test = [*coarsest, *self.patterns() + 1]
        by_condition = [*by_test, *(census.results[each] for each in conditions(*census.export.tests))]
        factors = list(census.levels.values())
        finer = [[*by_condition, *factors[:kept]] for kept in range(len(factors), -1, -1)]
        return [numbered(each) for each in (*finer, by_test, coarsest)]

    @cached_property
    def sample(self) -> Sample:
        estimated = self.not_sampled | (self.lacking() & (self.unverified == "at_random"))
        status = np.where(estimated, 2, np.minimum(self.recorded, 1))
        # Those who are merely counted as free of the disease say nothing about anyone's risk.
        apart = (self.recorded == 2) & ~estimated
        cells = [numbered([cell, apart]) for cell in self._cells()] if self.census.count(estimated) else []
        sample = Sample(self.census.people, status if cells else np.minimum(status, 1), cells, self.census.together)
        self._check_cells(sample)
        return sample

    @property
    def pooled(self) -> int:
        """People whose risk comes from a wider group than their own, in which nobody was verified."""
        return self.census.count(np.append(((self.sample.status == 2) & (self.sample.level > 0))[:-1], False))

    def _check_cells(self, sample: Sample) -> None:
        census, listed = self.census, np.arange(len(sample.people)) < len(sample.people) - 1
        for level in reversed(range(len(sample.cells))):
            cell, last = sample.cells[level], level == len(sample.cells) - 1
            stranded = np.bincount(
                cell, sample.people * (sample.status == 2) * (sample.level > level) * (listed | last)
            )
            if stranded.max() > (0 if last else BY_CHANCE):
                kind = int(np.argmax(cell == stranded.argmax()))
                group = [f"{each}: {MEANINGS[census.results[each][kind]]}" for each in conditions(*census.export.tests)]
                group += [
                    f"{name}: {labels.categories[census.levels[name][kind]] or 'not recorded'}"
                    for name, labels in list(census.export.subgroups.items())[: max(len(census.levels) - level, 0)]
                ]
                who = _PATTERNS[self.patterns()[:, kind].min(initial=3, where=self.patterns()[:, kind] >= 0)]
                who = who if last else f"with these results ({'; '.join(group)})"
                raise InputError(
                    f"None of the {stranded.max():,.0f} people {who} has a "
                    f"disease status{self._under}, so there is nothing to estimate their risk from. If they were never "
                    "due for a work-up, no rule may flag them. If a blank means no disease, set `unverified: negative`."
                )

    @property
    def _under(self) -> str:
        return f" for {self.endpoint}" if self.endpoint else ""

    def _by_score_alone(self) -> Iterator[tuple[str, int, Array]]:
        """Each score column, a sign under which its higher values flag, and the rows that nothing else flags."""
        census = self.census
        scored = [each for each in conditions(*census.export.tests) if each.relation in ORDERINGS]
        for key, sign in ((key, sign) for key in {each.key: 0 for each in scored} for sign in (1, -1)):
            own = [each for each in scored if each.key == key]
            least = {
                each: np.full(len(census.people), POSITIVE * ORDERINGS[each.relation](-sign * np.inf, 0))
                for each in own
            }
            otherwise = self.positive(np.array([census.test(rule, least) for rule in census.export.tests])).any(axis=0)
            alone = (self.flagged() & ~otherwise)[census.kind] & ~np.isnan(census.export.scores[key])
            yield own[0].column, sign, np.flatnonzero(alone)

    @property
    def worked_up(self) -> Array:
        """Those who were surely called back. A disease alone may have come to light in another way."""
        return self.recalled if self.census.export.recalled else self.recorded == 1

    def _check_thresholds(self) -> None:
        """Stop if a rule's threshold is looser than the one by which the trial chose whom to verify."""
        census = self.census
        if not (census.count(self.flagged() & (self.recorded == 2)) and census.count(self.worked_up)):
            return
        for column, sign, rows in self._by_score_alone():
            scores, people = sign * census.export.scores[column_key(column)][rows], census.export.count[rows]
            verified = (self.worked_up | (self.recorded == 1))[census.kind[rows]]
            edge = unverified_from(scores, people, verified, not verified.any() and people.sum() > 5 * BY_CHANCE)
            if edge > -np.inf:
                raise InputError(
                    f"From {sign * edge:g} {'down' if sign > 0 else 'up'}, there is a range of `{column}` in which "
                    "nobody flagged by that score alone was verified, as when a rule's threshold is looser than the "
                    "trial's own. What they had cannot be estimated. Keep the threshold within the range that was "
                    "verified."
                )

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
        estimating = self.not_sampled | (lacking & (self.unverified == "at_random"))
        if census.count(estimating) and not census.count(self.recorded == 1):
            raise InputError(
                f"Everyone with a disease status{self._under} has the disease, so all {census.count(estimating):,} "
                "others would be estimated to have it too. If the export marks only those with the disease, "
                "set `unverified: negative`."
            )
        if self.verification != "sampled":
            self._check_thresholds()
        if lacking.any() and self.unverified is None:
            both, new_only, old_only = (census.count(lacking & (self.patterns("positive")[0] == at)) for at in range(3))
            others = census.count(lacking) - both - new_only - old_only
            raise InputError(
                f"{census.count(lacking):,} have no disease status{self._under}: {both:,} positive or indeterminate on "
                f"both tests, {new_only:,} on the new test only, {old_only:,} on the old test only"
                f"{f', {others:,} on neither' if others else ''}.\n"
                "If they missed their work-up, set `unverified: at_random`. If a blank means no disease (dismissed "
                "at consensus, or the export marks only the disease), set `unverified: negative`. If a column says who "
                "was called back, name it as `recalled`."
            )
        _ = self.sample  # which stops at a group whose risk cannot be estimated
