"""The power that `se.reader_power`'s designs really have in `se.reader_roc`, on random Roe-Metz populations."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
import pandas as pd
from reader_studies import Scenario
from scipy.special import ndtri

import screeneval as se

KEYS = {"auc": "auc", "sensitivity": "decision_sensitivity", "specificity": "decision_specificity"}
# A clinical score, correlated 0.7 with a case's difficulty, is cut at these quantiles of each class.
STRATA = {
    "non-cancer/cleared": (0, 0.9),
    "non-cancer/flagged": (0.9, 1),
    "cancer/cleared": (0, 0.3),
    "cancer/flagged": (0.3, 1),
}
CLASSES = {"non-cancer": (0, 1), "cancer": (0, 1)}


@dataclass(frozen=True)
class Plan:
    """The first modality is the new one. It is better by the scenario's `loss`, or as good."""

    scenario: Scenario
    endpoint: str
    stratified: bool
    readers: int

    @classmethod
    def drawn(cls, rng):
        endpoint = str(rng.choice(list(KEYS), p=[0.6, 0.2, 0.2]))
        scenario = replace(
            Scenario.drawn(rng, "ordinary"),
            design="simple",
            readers=int(rng.integers(4, 9)),
            cancers=int(rng.integers(40, 101)),
            others=int(rng.integers(60, 151)),
            auc=round(rng.uniform(0.78, 0.94), 3),
            loss=0 if endpoint == "specificity" or rng.random() < 0.4 else round(rng.uniform(0.04, 0.06), 3),
            common=round(rng.uniform(0.6, 0.95), 2),
            reader_sd=round(rng.uniform(0.08, 0.35), 2),
            lean=(endpoint != "auc") * round(rng.uniform(0.05, 0.25), 2),
        )
        return cls(scenario, endpoint, bool(rng.random() < 0.3), int(rng.choice([8, 10, 12, 16, 20])))

    @property
    def strata(self):
        return STRATA if self.stratified else CLASSES

    @property
    def analysis(self):
        names = [name.partition("/") for name in self.strata]
        sizes = [
            [kind == "cancer", label, round(1000 * (b - a))]
            for (kind, _, label), (a, b) in zip(names, self.strata.values(), strict=True)
        ]
        population = pd.DataFrame(sizes, columns=["disease", "stratum", "population"]) if self.stratified else None
        threshold = None if self.endpoint == "auc" else self.scenario.threshold
        return {"population": population, "threshold": threshold, "reference_modality": "1"}

    @property
    def aim(self):
        truths = {"auc": self.scenario.truths[:, 0], **dict(zip(list(KEYS)[1:], self.scenario.decided, strict=True))}
        new, old = truths[self.endpoint]
        return {
            "endpoint": self.endpoint,
            "difference": round(new - old, 6),
            "margin": None if self.scenario.loss else 0.05,
        }

    def study(self, rng, sizes, readers, groups=1):
        stratum = np.repeat(list(self.strata), sizes)
        cancer, ends = np.char.startswith(stratum, "cancer"), np.repeat(list(self.strata.values()), sizes, axis=0)
        difficulty = 0.7 * ndtri(rng.uniform(*ends.T)) + sqrt(0.51) * rng.normal(size=len(stratum))
        ratings = replace(self.scenario, readers=readers).ratings(rng, cancer, difficulty)
        modality, reader, case = np.indices(ratings.shape).reshape(3, -1)
        rows = {
            "modality": modality,
            "reader": reader,
            "case": case,
            "disease": cancer[case],
            "rating": ratings.ravel(),
        }
        rows |= {"stratum": np.char.partition(stratum, "/")[case, 2]} if self.stratified else {}
        return pd.DataFrame(rows)[case % groups == reader % groups]

    def size(self, rng, readers, times=1):
        """From a pilot that has `times` the scenario's cases."""
        sizes = np.repeat([self.scenario.others, self.scenario.cancers], 1 + self.stratified) // (1 + self.stratified)
        pilot = self.study(rng, times * sizes, readers)
        return se.reader_power(data=pilot, readers=self.readers, range=[-99, 99], **self.analysis, **self.aim)

    def succeeds(self, rng, size, prefix):
        rows = self.study(rng, list(size[f"{prefix}allocation"].values()), self.readers, size[f"{prefix}groups"])
        roc = se.reader_roc(data=rows, range=[-99, 99], **self.analysis)
        return roc[f"{KEYS[self.endpoint]}_difference"].low > -(self.aim["margin"] or 0)


def _power(rng, plan, sizes, prefix, studies):
    """The percentage of successes, its Monte Carlo SE, and the share of the `sizes` that were within reach."""
    reached = [size for size in sizes if (size[f"{prefix}cases"] or np.inf) < 5000]
    wins = np.array([[plan.succeeds(rng, size, prefix) for _ in range(studies)] for size in reached]).reshape(
        -1, studies
    )
    each = wins.mean(axis=1) if len(sizes) > 1 else wins.ravel()
    return (
        (100 * each.mean(), 100 * each.std() / sqrt(len(each)), 100 * len(reached) / len(sizes))
        if len(each) > 9
        else [np.nan] * 3
    )


def from_pilots(rng, _):
    """Each of 200 pilots sizes four studies."""
    plan = Plan.drawn(rng)
    sizes = [plan.size(rng, plan.scenario.readers) for _ in range(200)]
    return plan, _power(rng, plan, sizes, "cautious_", 4), _power(rng, plan, sizes, "", 2)


def from_truth(rng, _):
    """A pilot of 200 readers and 10 times the cases leaves little doubt, and so tests the formula."""
    plan = Plan.drawn(rng)
    sizes = [plan.size(rng, 200, times=10)]
    return plan, _power(rng, plan, sizes, "cautious_", 1500), _power(rng, plan, sizes, "", 600)


def tabulated(results):
    rows = [
        [
            plan.endpoint,
            "non-inferiority" if plan.aim["margin"] else "superiority",
            plan.stratified,
            plan.scenario.auc,
            plan.scenario.readers,
            plan.readers,
            *cautious,
            classic[0],
        ]
        for plan, cautious, classic in results
    ]
    heads = [
        "Endpoint",
        "Aim",
        "Strata",
        "AUC",
        "Pilot's readers",
        "Readers",
        "Cautious",
        "MCSE",
        "Within reach",
        "Classic",
    ]
    return pd.DataFrame(rows, columns=heads).round(dict.fromkeys(heads[6:], 1)).sort_values("Cautious")


PARTS = {"reader_sizes": (from_pilots, range(24), tabulated), "reader_formula": (from_truth, range(16), tabulated)}
