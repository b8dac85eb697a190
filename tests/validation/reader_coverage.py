"""Each tail of the reader study's intervals, on scenarios drawn at random."""

import numpy as np
from reader_studies import SPECIFICITY, Scenario
from tails import grids, summary, tails

from screeneval.roc.inference import Difference, classic, reader_mean
from screeneval.roc.readers import bootstrap_left_end


def _intervals(name, first, second, truths):
    yield name, reader_mean(first), truths[0]
    yield f"{name}, difference", Difference(second, first).inference(), truths[1] - truths[0]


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
    scenario = Scenario.drawn(rng, grid)

    def study():
        readings = scenario.readings(rng)[0]
        for name, diseased, truth in zip(("sensitivity", "specificity"), (True, False), scenario.decided, strict=True):
            scores = [each.decision(each.rating > scenario.threshold, diseased) for each in readings]
            yield f"A yes-or-no rating's {name}", reader_mean(scores), truth

    return grid, scenario, tails(study, 3000)


PARTS = {
    "areas": (areas, grids(70, 20), summary),
    "left_ends": (left_ends, grids(30, 10), summary),
    "decisions": (decisions, grids(30, 10), summary),
}
