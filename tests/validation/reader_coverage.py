"""Coverage of the multi-reader intervals under the Roe-Metz model, with a stratified case set."""

from itertools import product
from math import sqrt

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import ndtri

from screeneval.roc.readers import Cases, Reading, reader_difference, reader_mean

SEED, REPLICATES = 20270103, 5000
# Variances of: case, modality by case, reader by case, residual, reader, modality by reader.
STRUCTURES = {"high": (0.3, 0.3, 0.2, 0.2, 0.03, 0.03), "low": (0.1, 0.1, 0.2, 0.6, 0.0055, 0.0055)}
SHARES, DRAWN, CANCERS = np.array([0.7, 0.2, 0.1]), np.array([32, 32, 56]), 80


def case_effects(rng, variance):
    """Non-cancers come from strata of a clinical score that is correlated 0.8 with the case effect."""
    edges = np.append(0, np.cumsum(SHARES))
    clinical = ndtri(np.concatenate([rng.uniform(*edges[at : at + 2], cases) for at, cases in enumerate(DRAWN)]))
    noncancers = 0.8 * clinical + 0.6 * rng.normal(size=len(clinical))
    return sqrt(variance) * np.append(noncancers, rng.normal(size=CANCERS))


def run(readers, auc, groups, structure):
    rng = np.random.default_rng([SEED, readers, round(100 * auc), groups, list(STRUCTURES).index(structure)])
    case, modality_case, reader_case, residual, reader, modality_reader = STRUCTURES[structure]
    stratum = np.repeat(np.arange(4), [*DRAWN, CANCERS])
    cases, cancer, size = Cases(stratum, np.arange(4) == 3, np.append(SHARES, 1)), stratum == 3, len(stratum)
    shift, covered = ndtri(auc) * sqrt(2 * sum(STRUCTURES[structure])), []

    def noise(variance, *shape):
        return rng.normal(0, sqrt(variance), shape)

    for _ in range(REPLICATES):
        skill = shift + noise(2 * reader, readers, 1) + noise(2 * modality_reader, 2, readers, 1)
        ratings = cancer * skill + case_effects(rng, case) + noise(modality_case, 2, 1, size)
        ratings += noise(reader_case, readers, size) + noise(residual, 2, readers, size)
        own = [np.arange(who % groups, size, groups) for who in range(readers)]
        first, second = (
            [Reading(cases, read, rated[read]).auc() for read, rated in zip(own, modality, strict=True)]
            for modality in ratings
        )
        mean, change = reader_mean(first), reader_difference(a - b for a, b in zip(first, second, strict=True))
        classic = reader_mean(first, classic=True)
        covered.append(
            [mean.low <= auc <= mean.high, change.low <= 0 <= change.high, classic.low <= auc <= classic.high]
        )
    design = "Crossed" if groups == 1 else "Split plot"
    return [design, readers, *100 * np.mean(covered, axis=0)]


def tables():
    grid = product((5, 10, 20), (0.7, 0.8, 0.9), (1, 2), STRUCTURES)
    rows = Parallel(n_jobs=-1)(delayed(run)(*cell) for cell in grid)
    results = pd.DataFrame(rows, columns=["Design", "Readers", "Mean AUC", "Difference", "Mean AUC, if classic"])
    yield (
        results.groupby(["Design", "Readers"])
        .agg(lambda column: f"{column.min():.1f}–{column.max():.1f} ({(column < 93.5).sum()}, {(column > 97).sum()})")
        .reset_index()
    )
