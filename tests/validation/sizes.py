"""Whether recommended sizes keep their promise, on scenarios drawn at random."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import screeneval as se
from screeneval.roc.plan import Plan
from screeneval.roc.population import Population

sys.path.append(str(Path(__file__).parents[1]))
from support import trials

TRIALS, PILOTS = 2500, 400
AIMS = {
    "Cancers alone": {},
    "Cancers alone, missed work-ups counted as negative": {"unverified": "negative"},
    "Cancers alone, `at_random`": {"unverified": "at_random"},
    "And fewer false positives": {"unverified": "negative", "false_positive_new": 0.85},
    "And a margin on false positives, `at_random`": {
        "unverified": "at_random",
        "false_positive_new": 1,
        "false_positive_margin": 1.1,
    },
    "Cancers alone, `at_random`, with few false positives": {
        "unverified": "at_random",
        "false_positive_new": 1,
        "common": True,
    },
    "And a margin on specificity": {"false_positive_new": 1, "specificity_margin": 0.996},
}


def power(rng, aim):
    """The points by which trials of the recommended size, analysed by `se.mcnemar`, exceed the promised power."""
    given = {"detection_rate": rng.uniform(0.004, 0.01), "power": rng.choice([0.8, 0.9])} | AIMS[aim]
    if rng.random() < 0.6:
        given |= {"ratio": rng.uniform(0.99, 1.05), "margin": rng.choice([0.85, 0.9])}
    else:
        given |= {"ratio": rng.uniform(1.1, 1.3), "test": rng.choice(["corrected", "exact", "midp"])}
    given["missed_by_new"] = np.exp(rng.uniform(np.log(0.01), np.log(0.2)))
    if "unverified" in given:
        given["attendance"] = rng.uniform(0.3, 0.95)
    if "false_positive_new" in given:
        common = given.pop("common", False)
        rate, given["detection_rate"] = (
            (rng.uniform(0.005, 0.02), rng.uniform(0.02, 0.06))
            if common
            else (rng.uniform(0.02, 0.08), given["detection_rate"])
        )
        given |= {"false_positive_old": rate, "false_positive_new": rate * given["false_positive_new"]}
        given["false_positive_correlation"] = rng.uniform(0.2, 0.6)
    try:
        sizing = se.sample_size(**given)
    except se.InputError:  # the cancers who miss their work-up can put the false positives past the margin
        return power(rng, aim)
    return aim, 100 * (np.mean([*trials(sizing, TRIALS, rng)]) - given["power"])


def pilot(rng, _):
    """How often the true SE of a set sized from a pilot is a fifth above its target, with and without the allowance."""
    auc, rated, diseased = rng.uniform(0.9, 0.96), np.full(3, rng.integers(20, 51)), np.arange(3) == 2
    cuts = np.concatenate([[-np.inf], np.linspace(-2, 5, 100), [np.inf]])
    means = np.array([-0.1, 0.9, ndtri(auc) * np.hypot(1, 1 / 0.7)])
    chances = np.diff(ndtr((cuts - means[:, None]) / [[0.95], [0.95], [1 / 0.7]]))
    truth, missed = Population(("usual", "recalled", "cancer"), diseased, np.array([0.9, 0.1, 1]), chances), []
    for _ in range(PILOTS):
        seen = Population.from_counts(truth.names, diseased, rng.multinomial(rated, chances), truth.weights)
        if seen.spread.max() > 1e-9:
            plans = [Plan(seen, np.full(3, 10_000), True, cautious=each) for each in (seen.doubted(rated), None)]
            missed.append([truth.variance(plan.for_precision(0.015)) > (1.2 * 0.015) ** 2 for plan in plans])
    return 100 * np.mean(missed, axis=0)


def _power_table(results):
    by_aim = pd.DataFrame(results, columns=["Sized for", "gap"]).groupby("Sized for", sort=False)["gap"]
    columns = {"Lowest": by_aim.min(), "Mean": by_aim.mean(), "Highest": by_aim.max()}
    return pd.DataFrame(columns).round(1).assign(Beyond=by_aim.agg(lambda gaps: (gaps.abs() > 2).sum())).reset_index()


def _pilot_table(results):
    ends = {"Lowest": np.min(results, axis=0), "Highest": np.max(results, axis=0)}
    return pd.DataFrame({"Sized": ["With the allowance", "Without"], **ends}).round(1)


PARTS = {"power": (power, [*AIMS] * 6, _power_table), "pilots": (pilot, [None] * 8, _pilot_table)}
