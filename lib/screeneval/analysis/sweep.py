"""The primary strategy at other thresholds of its score, as far as those whom it would flag were verified."""

from bisect import bisect_left
from dataclasses import replace
from functools import cached_property
from math import inf, nan
from typing import NamedTuple

import numpy as np

from screeneval.analysis.pair import Comparison, Pair
from screeneval.analysis.score_steps import steps
from screeneval.analysis.work_ups import LEAST_ATTENDANCE
from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import NEGATIVE, POSITIVE
from screeneval.inputs.header import column_key
from screeneval.inputs.rules import ORDERINGS, Condition, Joined, Rule, conditions
from screeneval.inputs.text import suggestion

POINTS = 25
_MOVED = "\0"  # a name that no strategy of a user's has


class Point(NamedTuple):
    true_positives: Comparison
    false_positives: Comparison


def _swapped(rule: Rule, old: Condition, new: Condition) -> Rule:
    if isinstance(rule, Joined):
        return replace(rule, parts=tuple(_swapped(part, old, new) for part in rule.parts))
    return new if rule == old else rule


class Sweep:
    """With `sign` 1 a lower threshold flags more people, and with -1 a higher one does."""

    def __init__(self, primary: Pair, column: str) -> None:
        self.primary, self.census = primary, primary.work_ups.census
        self.rule = self.census.export.new[primary.strategy]
        scored = [each for each in conditions(self.rule) if each.relation in ORDERINGS]
        found = [each for each in scored if each.key == column_key(column.strip("`"))]
        if len(found) != 1:
            raise InputError(
                f"`sweep` is `{column}`, on which the primary rule must have one threshold, and has {len(found)}. "
                + ("" if found else suggestion(column, [each.column for each in scored]))
            )
        self.condition, self.scores = found[0], self.census.export.scores[found[0].key]
        met, unmet = (
            self.census.test(self.rule, {self.condition: np.full(len(self.census.people), each)})
            for each in (POSITIVE, NEGATIVE)
        )
        if (met > unmet).any() and (met < unmet).any():
            raise InputError(f"`sweep` cannot vary `{self.condition}`, which flags some people and clears others.")
        self.sign = (1 if self.condition.relation[0] == ">" else -1) * (-1 if (met < unmet).any() else 1)
        self._rows = np.flatnonzero(
            ((met != unmet) & (primary.pattern >= 0))[self.census.kind] & ~np.isnan(self.scores)
        )
        self._points: dict[float, Point | None] = {}

    def at(self, threshold: float) -> Point | None:
        """None where it would flag a group in which nobody was verified."""
        if threshold not in self._points:
            moved = replace(self.condition, threshold=threshold)
            result = ORDERINGS[moved.relation](self.scores, threshold) * np.int8(POSITIVE)
            result = np.where(np.isnan(self.scores), self.census.export.results[self.condition], result)
            census = self.census.with_strategy(_MOVED, _swapped(self.rule, self.condition, moved), moved, result)
            pair = replace(self.primary, work_ups=replace(self.primary.work_ups, census=census), strategy=_MOVED)
            try:
                self._points[threshold] = Point(pair.true_positives, pair.false_positives)
            except InputError:
                self._points[threshold] = None
        return self._points[threshold]

    @cached_property
    def _unverified_from(self) -> float:
        """The signed score from which a looser threshold would flag people whom the trial did not verify."""
        work_ups, kind = self.primary.work_ups, self.census.kind
        unflagged = ~work_ups.flagged()[kind[self._rows]]
        scores, blank = self.sign * self.scores[self._rows], unflagged & (work_ups.recorded == 2)[kind[self._rows]]
        if not blank.any():
            return -inf
        if work_ups.unverified or self.census.export.recalled:
            people, verified = self.census.export.count[self._rows], work_ups.worked_up[kind[self._rows]]
            cliffs = [each.score for each in steps(scores, people, verified) if each.part <= LEAST_ATTENDANCE]
            edge = max((score for score in cliffs if score <= scores[unflagged].max()), default=-inf)
            gained, own = (
                people[each] @ verified[each] / max(people[each].sum(), 1)
                for each in (unflagged & (scores > edge), ~unflagged)
            )
            if gained > LEAST_ATTENDANCE * own:
                return float(edge)
        return float(scores[blank].max())

    @cached_property
    def thresholds(self) -> Array:
        """Every score that makes a difference and is in the verified range, from the strictest to the loosest."""
        signed, own = np.unique(self.sign * self.scores[self._rows]), self.sign * self.condition.threshold
        flags_ties = self.condition.relation in ((">=", "<") if self.sign > 0 else ("<=", ">"))
        within = signed[signed > self._unverified_from] if flags_ties else signed[signed >= self._unverified_from][:-1]
        return np.asarray(self.sign * np.unique(np.append(within, own))[::-1])

    @property
    def cut_short(self) -> bool:
        return self._unverified_from > -inf

    def _excess(self, threshold: float) -> float:
        point = self.at(threshold)
        return round(point.false_positives.counts.new - point.false_positives.counts.old, 6) if point else nan

    @cached_property
    def matched(self) -> float:
        """The loosest threshold with no more false positives than the old test has; NaN if that is out of the range."""
        thresholds = self.thresholds.tolist()
        over = bisect_left(thresholds, True, key=lambda each: self._excess(each) > 0)
        excess = self._excess(thresholds[over - 1]) if over else nan
        return float(thresholds[over - 1]) if excess == 0 or (excess < 0 and over < len(thresholds)) else nan

    @cached_property
    def points(self) -> dict[float, Point]:
        """At the rule's own threshold, the matched one, and others spread over those whom the score flags."""
        places = np.linspace(0, 1, POINTS) ** (3 if len(self.thresholds) > 0.2 * len(self.scores) else 1)
        chosen = {*self.thresholds[(places * (len(self.thresholds) - 1)).round().astype(int)].tolist()}
        chosen |= {self.condition.threshold, *([] if np.isnan(self.matched) else [self.matched])}
        return {each: point for each in sorted(chosen, reverse=self.sign > 0) if (point := self.at(each))}
