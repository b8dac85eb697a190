"""Each tail of one reader's AUC interval, where cases are clustered or carry sampling weights."""

from itertools import product
from math import sqrt

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import ndtri

from screeneval.roc.readers import Cases, Reading, reader_mean

SEED, REPLICATES = 20270102, 5000
CLASSES = np.array([False, True]), np.ones(2)


def clustered(rng, people):
    """Four cases a person, half of whose variance is the person's. A diseased person has the disease in two."""
    person, place = np.divmod(np.arange(12 * people), 4)
    cancer = (person < people) & (place < 2)
    noise = (rng.normal(size=3 * people)[person] + rng.normal(size=len(person))) / sqrt(2)
    return Cases(cancer.astype(int), *CLASSES, cluster=person), noise


def weighted(rng, people):
    """The tenth of non-cancers that a clinical score (correlated 0.7) ranks highest are about half of those drawn."""
    cancer = np.arange(3 * people) < people
    suspicious = rng.random(len(cancer)) < np.where(cancer, 0.1, 0.5)
    clinical = ndtri(rng.uniform(np.where(suspicious, 0.9, 0), np.where(suspicious, 1, 0.9)))
    weight = np.where(cancer | suspicious, 1.0, 9.0)
    return Cases(cancer.astype(int), *CLASSES, sampling_weight=weight), 0.7 * clinical + sqrt(0.51) * rng.normal(
        size=len(cancer)
    )


def run(design, people, auc):
    rng, missed = np.random.default_rng([SEED, design is weighted, people, round(100 * auc)]), []
    for _ in range(REPLICATES):
        cases, noise = design(rng, people)
        estimate = reader_mean(
            [Reading(cases, np.arange(len(noise)), noise + sqrt(2) * ndtri(auc) * cases.stratum).auc()]
        )
        missed.append([estimate.low > auc, estimate.high < auc])
    return [design.__name__.capitalize(), people, *100 * np.mean(missed, axis=0)]


def tables():
    grid = product((clustered, weighted), (15, 30, 100), (0.7, 0.85, 0.95))
    rows = Parallel(n_jobs=-1)(delayed(run)(*cell) for cell in grid)
    results = pd.DataFrame(
        rows, columns=["Design", "People with cancer", "Lower limit too high", "Upper limit too low"]
    )
    yield (
        results.groupby(["Design", "People with cancer"])
        .agg(lambda each: f"{each.min():.1f}–{each.max():.1f}")
        .reset_index()
    )
