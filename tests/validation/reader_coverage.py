"""Each tail of the reader study's intervals, on scenarios drawn at random."""

from dataclasses import replace

import numpy as np
from reader_studies import SPECIFICITY, Scenario
from tails import grids, summary, tails

from screeneval.roc.inference import Difference, classic, predictive_value, reader_mean
from screeneval.roc.readers import bootstrap_left_end


def _intervals(name, first, second, truths, fixed=False):
    yield name, reader_mean(first, fixed=fixed), truths[0]
    yield f"{name}, difference", Difference.of(second, first, fixed).inference(), truths[1] - truths[0]


def areas(rng, grid):
    scenario = Scenario.drawn(rng, grid)

    def study():
        first, second = ([each.auc() for each in readings] for readings in scenario.readings(rng))
        truths = scenario.truths[:, 0]
        yield from _intervals("AUC", first, second, truths)
        yield "AUC, classic", classic(first), truths[0]
        yield "AUC, difference, classic", classic(second, first), truths[1] - truths[0]

    return grid, scenario, tails(study, 3000)


def left_ends(rng, grid):
    scenario = Scenario.drawn(rng, grid)

    def study():
        first, second = scenario.readings(rng)
        scores = np.reshape(bootstrap_left_end(first + second, SPECIFICITY, rng), (2, -1, 2))
        for at, name in enumerate(("Partial AUC", "Sensitivity at 90%")):
            if not at or all(each.reaches(SPECIFICITY) for each in first + second):
                yield from _intervals(name, *scores[:, :, at].tolist(), scenario.truths[:, at + 1])

    return grid, scenario, tails(study, 1500)


def decisions(rng, grid):
    scenario = replace(Scenario.drawn(rng, grid), lean=float(rng.choice([0, 0.15, 0.3])))
    prevalence = rng.choice([0.005, 0.05, 0.2])
    found, cleared = scenario.decided
    recalled = prevalence * found + (1 - prevalence) * (1 - cleared)

    def study():
        calls = [
            [replace(one, rating=1 * (one.rating > scenario.threshold)) for one in own]
            for own in scenario.readings(rng)
        ]
        scores = {kind: [[one.decision(kind) for one in own] for own in calls] for kind in (True, False)}
        yield from _intervals("A decision's sensitivity", *scores[True], found)
        yield from _intervals("A decision's specificity", *scores[False], cleared)
        yield from _intervals("Recall rate", *([one.recall_rate(prevalence) for one in own] for own in calls), recalled)
        ppv = predictive_value(scores[True][0], scores[False][0], prevalence, 0.05, fixed=False)
        yield "PPV", ppv, prevalence * found[0] / recalled[0]

    return grid, scenario, tails(study, 3000)


def panels(rng, grid):
    """Fixed readers, an algorithm against the readers, and a subgroup of 60% of the cases."""
    scenario = Scenario.drawn(rng, grid)
    skills, truths = scenario.skills(rng), scenario.truths[:, 0]
    own = np.mean(
        [[scenario.summaries(each, one=True)[0] for each in row] for row in scenario.separations[:, None] + skills],
        axis=1,
    )
    alone = scenario.summaries(scenario.separations[1], one=True)[0]

    def study():
        first, second = ([each.auc() for each in readings] for readings in scenario.readings(rng, skills))
        yield from _intervals("AUC, fixed readers", first, second, own, fixed=True)
        (*first, _), (*second, algorithm) = scenario.readings(rng, np.column_stack([scenario.skills(rng), [0, 0]]))
        change = Difference.of([algorithm.auc()] * len(first), [each.auc() for each in first])
        yield "AUC, algorithm less readers", change.inference(), alone - truths[0]
        inside = rng.random(len(algorithm.case)) < 0.6
        parts = [[replace(each, inside=inside[each.case]) for each in readings] for readings in (first, second)]
        if all(np.bincount(each.cases.diseased, each.independent).min() > 1 for each in parts[0]):
            yield from _intervals("AUC in a subgroup", *([each.auc() for each in part] for part in parts), truths)

    return grid, scenario, tails(study, 3000)


PARTS = {
    "areas": (areas, grids(70, 20), summary),
    "left_ends": (left_ends, grids(30, 10), summary),
    "decisions": (decisions, grids(30, 10), summary),
    "panels": (panels, grids(30, 10), summary),
}
