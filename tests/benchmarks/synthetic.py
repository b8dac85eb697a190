"""Synthetic inputs of any size, for the benchmarks."""

import numpy as np
import pandas as pd


def trial(path, rows, text=True):
    rng = np.random.default_rng(rows)
    cancer = rng.random(rows) < 0.008
    new, old = (rng.random(rows) < np.where(cancer, 0.8, 0.04) for _ in range(2))
    coded = ("pos", "neg") if text else (1, 0)
    columns = {
        "id": [f"SE-{number:09}" for number in rng.permutation(rows)] if text else rng.permutation(rows),
        "age": rng.integers(40, 75, rows),
        "site": rng.choice(["north", "south", "east"], rows) if text else rng.integers(1, 4, rows),
        "new": np.where(new, *coded),
        "old": np.where(old, *coded),
        "disease": np.where(new | old, np.where(cancer, *coded), ""),
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def registry(path, rows):
    """It serves as a pilot too, having ratings."""
    rng = np.random.default_rng(rows)
    cancer = rng.random(rows) < 0.01
    rating = rng.normal(size=rows) + 1.5 * cancer
    columns = {
        "id": np.arange(rows),
        "person": rng.integers(rows, size=rows),
        "disease": cancer.astype(int),
        "rating": rating.round(6),
    }
    pd.DataFrame(columns | {"stratum": np.digitize(rating + rng.normal(size=rows), [0.5, 1.8])}).to_csv(
        path, index=False
    )
    return path


def ratings(path, cases, readers, modalities=2):
    rng = np.random.default_rng(cases)
    cancer = rng.random(cases) < 0.4
    looks = rng.normal(size=cases) + 1.5 * cancer
    rows = pd.MultiIndex.from_product(
        [range(modalities), range(readers), range(cases)], names=["modality", "reader", "case"]
    ).to_frame()
    rows.assign(
        disease=cancer[rows["case"]].astype(int), rating=(looks[rows["case"]] + rng.normal(size=len(rows))).round(6)
    ).to_csv(path, index=False)
    return path
