"""Make the synthetic examples beside this file: .venv/bin/python data/examples/synthetic_data.py"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parent


def trial(rng: np.random.Generator, women: int = 9000) -> pd.DataFrame:
    """One or two screening rounds a woman, read by two radiologists and an AI. Some miss their work-up."""
    woman = np.repeat(np.arange(women), rng.choice([1, 2], women, p=[0.7, 0.3]))
    rows, density = len(woman), rng.choice(["fatty", "scattered", "dense"], women, p=[0.25, 0.45, 0.3])[woman]
    cancer = rng.random(rows) < 0.015
    looks = (
        0.5 * rng.normal(size=women)[woman]
        + 0.5 * rng.normal(size=rows)
        + cancer * np.where(density == "dense", 2.1, 2.6)
    )
    first, second, ai = (looks + 0.7 * rng.normal(size=rows) > cut for cut in (2.0, 2.0, 1.85))
    failed, unread = rng.random(rows) < 0.002, rng.random(rows) < 0.001
    worked_up = (first | second | ai | failed) & (rng.random(rows) < np.where(first, 0.97, 0.88))
    columns = {
        "woman": [f"SYN{number:05}" for number in woman],
        "density": density,
        "reader_1": np.where(first, "yes", "no"),
        "reader_2": np.where(
            unread, "", np.where(second, rng.choice(["0", "4", "5"], rows), rng.choice(["1", "2"], rows))
        ),
        "ai": np.where(failed, "failed", np.where(ai, "flag", "clear")),
        "cancer": np.where(worked_up, cancer.astype(int).astype(str), ""),
    }
    return pd.DataFrame(columns)


def registry(rng: np.random.Generator, women: int = 5000) -> pd.DataFrame:
    """Examinations with a clinical assessment, and how suspicious each `looks`, which no registry would hold."""
    woman = np.repeat(np.arange(women), rng.choice([1, 2], women, p=[0.8, 0.2]))
    rows = len(woman)
    cancer = rng.random(rows) < 0.035
    looks = rng.normal(size=rows) + 1.75 * cancer
    columns = {
        "exam": [f"SYNX{number:05}" for number in rng.permutation(rows)],
        "woman": [f"SYN{number:05}" for number in woman],
        "cancer": np.where(rng.random(rows) < 0.005, "", np.where(cancer, "yes", "no")),
        "assessment": np.array(["negative", "benign", "recalled"])[
            np.digitize(looks + 0.7 * rng.normal(size=rows), [0.6, 1.55])
        ],
        "looks": looks,
    }
    return pd.DataFrame(columns)


def ratings(rng: np.random.Generator, worklists: pd.DataFrame, looks: pd.Series) -> pd.DataFrame:
    """Simulated readers fill in their worklists from 0 to 100. They differ in skill, and the AI helps."""
    skill = worklists["reader"].map({reader: rng.uniform(0.6, 1.1) for reader in worklists["reader"].unique()})
    noise = skill * np.where(worklists["modality"] == "With AI", 0.75, 1) * rng.normal(size=len(worklists))
    score = worklists["case"].map(looks) + noise
    return worklists.assign(rating=(100 / (1 + np.exp(1.2 - score))).round().astype(int))[
        ["reader", "modality", "case", "rating"]
    ]


def main() -> None:
    rng = np.random.default_rng(1)
    trial(rng).to_csv(HERE / "synthetic_trial.csv", index=False)
    exams = registry(rng)
    exams.drop(columns="looks").to_csv(HERE / "synthetic_registry.csv", index=False)
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("screeneval"), "run", "case_set", "--to", "html"]
        subprocess.run([*command, "-p", "issue_to", folder, "--out", f"{folder}/report"], check=True)
        (HERE / "synthetic_key.csv").write_bytes(Path(folder, "key.csv").read_bytes())
        paths = sorted(Path(folder, "worklists").iterdir())
        worklists = pd.concat([pd.read_excel(path, engine="calamine") for path in paths], ignore_index=True)
    looks = pd.read_csv(HERE / "synthetic_key.csv", index_col="case")["id"].map(exams.set_index("exam")["looks"])
    ratings(rng, worklists, looks).to_csv(HERE / "synthetic_ratings.csv", index=False)


if __name__ == "__main__":
    main()
