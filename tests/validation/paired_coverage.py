"""Each tail of the paired analysis's intervals, on scenarios drawn at random."""

from dataclasses import dataclass
from itertools import product
from math import isnan, log, sqrt

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from tails import grids, summary, tails

from screeneval.analysis.census import Census
from screeneval.analysis.pair import Pair
from screeneval.analysis.work_ups import WorkUps
from screeneval.errors import InputError
from screeneval.estimates import Estimate
from screeneval.inputs.codes import MISSING, NEGATIVE, POSITIVE
from screeneval.inputs.rules import Condition, Joined
from screeneval.inputs.trial import Export
from screeneval.paired.ratio import deviate

REPLICATES = 2500
A, B, C, DISEASE = (Condition(name, column=name) for name in ("a", "b", "c", "disease"))
# Each kind of person: three tests' results, a centre and the disease.
KINDS = np.array(list(product((1, 0), repeat=5)), dtype=bool)
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(40)


@dataclass(frozen=True)
class Scenario:
    """Test a is new and b old; where `nested`, the new one is a or b. With `three` tests, c also leads to a work-up."""

    design: str
    cancers: int
    false_positives: int
    sensitivities: tuple
    overlap: float
    excess: float
    nested: bool
    attendance: tuple
    clusters: int
    sampled: float

    @classmethod
    def drawn(cls, rng, grid, design):
        def between(low, high):
            return round(np.exp(rng.uniform(np.log(low), np.log(high))))

        hard = grid == "hard"
        return cls(
            design,
            between(25, 100) if hard else between(120, 400),
            between(100, 1000) if hard else between(500, 2000),
            tuple(rng.uniform(0.6, 0.92 if hard else 0.85, 3).round(2).tolist()),
            round(rng.uniform(0.3, 0.85 if hard else 0.7), 2),
            round(rng.uniform(0.7, 1.5), 2),
            bool(rng.random() < 0.25),
            tuple(rng.uniform(0.3 if hard else 0.7, 1, 16).round(2).tolist()),
            int(rng.choice([5, 5, 10, 20] if hard else [40, 100])),
            round(rng.uniform(0.05, 0.3) if hard else rng.uniform(0.3, 0.6), 2),
        )

    @property
    def screened(self):
        return 10 * self.false_positives

    def chances(self, shifts):
        """Of each kind, for each row of `shifts` in the tests' thresholds. The tests share a normal latent score."""
        rates = np.where(KINDS[:, 4:], self.sensitivities, [0.1 * self.excess, 0.1, 0.1])
        thresholds = ndtri(rates) + 0.15 * (2 * KINDS[:, 3:4] - 1) * [1, -1, 0] + shifts[:, None]
        positive = ndtr((thresholds[..., None] + sqrt(self.overlap) * NODES) / sqrt(1 - self.overlap))
        results = np.where(KINDS[:, :3, None], positive, 1 - positive).prod(axis=2) @ WEIGHTS / WEIGHTS.sum()
        prevalence = self.cancers / self.screened
        return results * np.where(KINDS[:, 4], prevalence, 1 - prevalence) / 2

    @property
    def flags(self):
        return KINDS[:, 0] | (self.nested & KINDS[:, 1]), KINDS[:, 1]

    def verified(self):
        """Each kind's chance of a disease status."""
        a, b, c, centre, _ = KINDS.T
        attends = np.array(self.attendance)[
            8 * centre + 4 * a + 2 * b + c if self.design == "three tests" else 2 * a + b
        ]
        flagged = a | b | (c & (self.design == "three tests"))
        if self.design in ("missed work-ups", "three tests"):
            return flagged * attends
        return np.where(
            flagged, 1, {"complete": 1, "follow-up": KINDS[:, 4], "sampled negatives": self.sampled}.get(self.design, 0)
        )

    def pair(self, rng, chances):
        """One simulated trial, given each cluster's chances of the kinds."""
        people = rng.multinomial(self.screened // len(chances), chances / chances.sum(axis=1, keepdims=True))
        known = rng.binomial(people, self.verified())
        count = np.stack([known, people - known], axis=1).ravel()
        cluster, blank, kind = (
            each[count > 0] for each in np.unravel_index(np.arange(count.size), (len(people), 2, 32))
        )
        results = dict(zip((A, B, C), POSITIVE * KINDS[kind, :3].T.astype(np.int8), strict=True))
        results[DISEASE] = np.where(blank, MISSING, np.where(KINDS[kind, 4], POSITIVE, NEGATIVE))
        new, extras = {"": Joined("or", (A, B)) if self.nested else A}, {}
        if self.design == "three tests":
            new["c"] = C
            extras["subgroups"] = {"centre": pd.Categorical.from_codes(KINDS[kind, 3].astype(int), ["A", "B"])}
        if len(chances) > 1:
            extras["cluster"] = cluster
        census = Census.of(Export(new, B, {"": DISEASE}, results, count[count > 0], **extras), 0)
        verification = {"complete": "complete", "follow-up": "follow_up", "sampled negatives": "sampled"}.get(
            self.design, "positives_only"
        )
        return Pair(WorkUps(census, "", verification, "at_random", "positive"), "", "plain", 0.05)


def _intervals(pair, chances, scenario):
    ill = KINDS[:, 4]
    (new_true, old_true), (new_false, old_false) = (
        [chances @ (each & own) for each in scenario.flags] for own in (ill, ~ill)
    )
    ratios = new_true / old_true, new_false / old_false
    yield "True-positive ratio", pair.true_positives.ratio, ratios[0]
    yield "False-positive ratio", pair.false_positives.ratio, ratios[1]
    if scenario.design in ("complete", "follow-up", "sampled negatives"):
        healthy = chances @ ~ill
        yield "Sensitivity", pair.accuracy("sensitivity", "new"), new_true / (chances @ ill)
        yield "Specificity ratio", pair.true_negatives.ratio, (healthy - new_false) / (healthy - old_false)
        return
    yield "Detection difference", pair.detection_difference, new_true - old_true
    if pair.true_positives.significant and pair.cost_shown:
        yield (
            "Extra false positives per extra case",
            pair.cost,
            max((new_false - old_false) / (new_true - old_true or 1e-12), 0),
        )
    counts = pair.true_positives.counts, pair.false_positives.counts
    if not isnan(summed := sum(float(deviate(*each)) ** 2 for each in zip(counts, ratios, strict=True))):
        # The region has no sides, so a miss counts on the side of the true-positive ratio.
        side = (summed > -2 * log(0.05)) * np.sign(deviate(counts[0], ratios[0]))
        yield "Joint region", Estimate(side, side, side), 0


def _part(design):
    def simulate(rng, grid):
        scenario, clustered = Scenario.drawn(rng, grid, design), design == "clusters"
        # Centres differ in how readily each test calls a positive.
        centres = scenario.chances(rng.normal(0, 0.25, (500, 3)) if clustered else np.zeros((1, 3)))

        def study():
            pair = scenario.pair(rng, centres[rng.integers(len(centres), size=scenario.clusters if clustered else 1)])
            try:
                found = list(_intervals(pair, centres.mean(axis=0), scenario))
            except InputError:
                return
            yield from ((f"{name}, {design}", *rest) for name, *rest in found)

        return grid, scenario, tails(study, REPLICATES)

    return simulate, grids(16, 6), summary


DESIGNS = (
    "positives verified",
    "missed work-ups",
    "three tests",
    "clusters",
    "complete",
    "follow-up",
    "sampled negatives",
)
PARTS = {design.replace(" ", "_").replace("-", "_"): _part(design) for design in DESIGNS}
