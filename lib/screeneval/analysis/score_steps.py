"""The scores at which the share of people verified changes, as it does at a trial's own threshold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from screeneval.analysis.census import Census, numbered
from screeneval.analysis.work_ups import BY_CHANCE, LEAST_ATTENDANCE, WorkUps
from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import POSITIVE
from screeneval.inputs.rules import ORDERINGS, Condition, conditions

_DEVIANCE = 30  # that a step must explain. The best of all cuts does so by chance less than once in 10,000 times.


class Step(NamedTuple):
    """From a `score` down, the share verified is at first a `part` of what it was just above."""

    score: float
    part: float


def _fit(people: Array, verified: Array) -> Array:
    return np.asarray(xlogy(verified, verified / people) + xlogy(people - verified, 1 - verified / people))


def steps(scores: Array, people: Array, verified: Array) -> list[Step]:
    """From the highest down, by binary segmentation of the binomial likelihood.

    >>> steps(np.arange(100.0), np.ones(100), np.arange(100) >= 40)
    [Step(score=39.0, part=0.0)]
    """
    values, place = np.unique(-scores[people > 0], return_inverse=True)
    everyone, known = (
        np.append(0, np.cumsum(np.bincount(place, each[people > 0]))) for each in (people, people * verified)
    )

    def between(start: int, end: int) -> Iterator[Step]:
        n, v = everyone[start + 1 : end + 1] - everyone[start], known[start + 1 : end + 1] - known[start]
        gains = 2 * (_fit(n[:-1], v[:-1]) + _fit(n[-1:] - n[:-1], v[-1:] - v[:-1]) - _fit(n[-1:], v[-1:]))
        if gains.max(initial=0) > _DEVIANCE:
            at = start + 1 + int(gains.argmax())
            near = everyone[at] - everyone[np.searchsorted(known, known[at] - BY_CHANCE, "right").clip(start + 1) - 1]
            reach = min(near, everyone[end] - everyone[at])
            above, here, below = np.interp(everyone[at] + np.array([-near, 0, reach]), everyone, known)
            yield from between(start, at)
            yield Step(float(-values[at]), float((below - here) / reach / max((here - above) / near, 1e-12)))
            yield from between(at, end)

    return list(between(0, len(values)))


def _by_score_alone(work_ups: WorkUps, among: Array) -> Iterator[tuple[Condition, int, Array, Array]]:
    """Each score, the sign under which higher values flag, the rows that nothing else flags, and their scores."""
    census = work_ups.census
    scored = [each for each in conditions(*census.export.tests) if each.relation in ORDERINGS]
    for first in {each.key: each for each in scored}.values():
        scores, own = census.export.scores[first.key], [each for each in scored if each.key == first.key]
        for sign in (1, -1):
            least = {
                each: np.full(len(census.people), POSITIVE * ORDERINGS[each.relation](-sign * np.inf, 0))
                for each in own
            }
            results = np.array([census.test(rule, least) for rule in census.export.tests])
            otherwise = work_ups.positive(results).any(axis=0)
            if (work_ups.flagged() & ~otherwise).any():
                rows = np.flatnonzero((among & ~otherwise)[census.kind] & ~np.isnan(scores))
                yield first, sign, rows, sign * scores[rows]


def banded(work_ups: WorkUps) -> Census:
    """The census, with its scores cut where the share verified changes, if any status is to be estimated."""
    census, bands = work_ups.census, []
    due = work_ups.estimated | (work_ups.recorded < 2)
    for first, sign, rows, scores in _by_score_alone(work_ups, due) if work_ups.estimated.any() else ():
        if found := steps(scores, census.export.count[rows], (work_ups.recorded < 2)[census.kind[rows]]):
            cuts = [each.score for each in reversed(found)]
            bands.append(np.searchsorted(cuts, sign * census.export.scores[first.key]))
    return census.with_bands(numbered(bands)) if bands else census


def check_thresholds(work_ups: WorkUps) -> None:
    """Stop if a rule's threshold is looser than the one by which the trial chose whom to verify."""
    census, blank_is_negative = work_ups.census, work_ups.unverified == "negative"
    if not (census.count(work_ups.flagged() & (work_ups.recorded == 2)) and census.count(work_ups.worked_up)):
        return
    settled = {"positives_only": False, "follow_up": blank_is_negative, "sampled": not blank_is_negative}
    if settled.get(work_ups.verification, True):  # the design gives a status, or a sample, under the threshold too
        return
    # Where a blank is a dismissal, which is likelier at a low score, only an end of all work-ups is a threshold.
    least = 0 if (blank_is_negative or census.export.recalled) and not work_ups.complete else LEAST_ATTENDANCE
    for first, sign, rows, scores in _by_score_alone(work_ups, work_ups.flagged()):
        people, verified = census.export.count[rows], work_ups.worked_up[census.kind[rows]]
        edges = [each.score for each in steps(scores, people, verified) if each.part <= least]
        if people.sum() > 5 * BY_CHANCE and not verified.any():
            edges.append(scores.max())
        if edges:
            raise InputError(
                f"From {sign * edges[0]:g} {'down' if sign > 0 else 'up'}, there is a range of `{first.column}` in "
                "which nobody, or hardly anybody, flagged by that score alone was verified, as when a rule's "
                "threshold is looser than the trial's own. What they had cannot be estimated. Keep the threshold "
                "within the range that was verified."
            )
