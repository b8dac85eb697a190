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


def whole_trial(path, rows):
    """The parameters of a trial with 4 strategies, 2 endpoints, 3 factors, a consensus and missed work-ups."""
    rng = np.random.default_rng(rows)
    cancer = rng.random(rows) < 0.008
    looks = 0.8 * rng.normal(size=rows) + 2.7 * cancer
    first, second = (1 * (looks + 0.6 * rng.normal(size=rows) > 1.85) for _ in range(2))
    score = (100 / (1 + np.exp(1.85 - looks - 0.5 * rng.normal(size=rows)))).round(4)
    recalled = ((first + second > 0) | (score >= 45)) & (looks + 0.5 * rng.normal(size=rows) > 1.3)
    histology = np.where(cancer, rng.choice(["dcis", "invasive"], rows), "benign")
    factors = {"age": ["40-49", "50-59", "60-69", "70-74"], "density": list("ABCD"), "site": ["north", "south", "east"]}
    columns = {"id": rng.permutation(rows), **{name: rng.choice(levels, rows) for name, levels in factors.items()}}
    columns |= {"first": first, "second": second, "score": score, "consensus": 1 * recalled}
    columns["histology"] = np.where(recalled & (rng.random(rows) < 0.95), histology, "")
    pd.DataFrame(columns).to_csv(path, index=False)
    return {
        "data": path,
        "new": "{A: first or score >= 53.4, B: score >= 53.4, "
        "C: first or second or score >= 53.4, D: first and score > 45}",
        "old": "first or second",
        "disease": "{Cancer: 'histology in [dcis, invasive]', Invasive cancer: histology == invasive}",
        "subgroup": ",".join(factors),
        "recalled": "consensus",
        "unverified": "at_random",
        "margin": 0.85,
    }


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
