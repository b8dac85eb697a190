"""Make the synthetic examples beside this file: .venv/bin/python data/examples/synthetic_data.py"""

import io
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import screeneval as se
from screeneval.analysis.case_set import CaseSet
from screeneval.display.worklists import issued_files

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


def ai_trial(rng: np.random.Generator, women: int = 24_000) -> pd.DataFrame:
    """Two radiologists and an AI score. Every flag goes to a consensus, which recalls some for a work-up."""
    age, density, machine = (
        rng.choice(labels, women, p=chances)
        for labels, chances in (
            (["40-49", "50-59", "60-74"], [0.3, 0.35, 0.35]),
            (["non-dense", "dense"], [0.6, 0.4]),
            (["A", "B"], [0.55, 0.45]),
        )
    )
    cancer = rng.random(women) < np.select([age == "40-49", age == "50-59"], [0.007, 0.011], 0.015)
    looks = 0.8 * rng.normal(size=women) + cancer * np.where(density == "dense", 2.5, 2.9)
    first, second = (looks + 0.6 * rng.normal(size=women) > 1.85 for _ in range(2))
    score = (100 / (1 + np.exp(1.85 - looks - 0.5 * rng.normal(size=women)))).round(1)
    recalled = (first | second | (score >= 45)) & (looks + 0.5 * rng.normal(size=women) > 1.3)
    found = np.where(cancer, np.where(rng.random(women) < 0.78, "invasive", "dcis"), "benign")
    columns = {"age_group": age, "density": density, "machine": machine, "reader_1": 1 * first, "reader_2": 1 * second}
    histology = np.where(recalled & (rng.random(women) < 0.97), found, "")
    return pd.DataFrame(columns | {"ai_score": score, "consensus": 1 * recalled, "histology": histology})


def hpv_validation(rng: np.random.Generator, women: int = 6000) -> pd.DataFrame:
    """Two HPV assays and cytology on the same samples, with the worst histology of a work-up or of follow-up."""
    grade = rng.choice(4, women, p=[0.945, 0.03, 0.012, 0.013])
    load = rng.normal(size=women) + np.array([0, 2.2, 3.2, 3.5])[grade]
    new, old = (load + 0.2 * rng.normal(size=women) > 1.5 for _ in range(2))
    types = np.where(
        rng.random(women) < np.array([0.2, 0.25, 0.45, 0.65])[grade],
        rng.choice(["16", "18"], women, p=[0.8, 0.2]),
        "other",
    )
    cells = np.digitize(rng.normal(size=women) + 0.6 * (new | old) + 0.7 * grade, [1.5, 2.1, 2.7])
    columns = {
        "sample": [f"SYNH{number:04}" for number in range(women)],
        "new_assay": np.where(new, "pos", "neg"),
        "genotype": np.where(new, types, ""),
        "comparator": np.where(old, "pos", "neg"),
        "cytology": np.array(["NILM", "ASC-US", "LSIL", "HSIL"])[cells],
        "histology": np.where(new | old | (grade > 1), np.array(["normal", "CIN1", "CIN2", "CIN3"])[grade], ""),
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


def pivotal(rng: np.random.Generator, worklists: pd.DataFrame, key: pd.DataFrame, looks: pd.Series) -> pd.DataFrame:
    """Those readers also decide on a recall, each from a rating of their own. The AI scores every case from 0 to 1."""
    cases = key.set_index("case")["id"]
    rows = ratings(rng, worklists, cases.map(looks))
    cut = rows["reader"].map({reader: rng.uniform(48, 62) for reader in rows["reader"].unique()})
    rows["recall"] = np.where(rows["rating"] + 4 * rng.normal(size=len(rows)) >= cut, "yes", "no")
    once = cases[~cases.duplicated()]
    score = 1 / (1 + np.exp(1.2 - once.map(looks) - 0.6 * rng.normal(size=len(once))))
    rows = pd.concat([rows, score.round(3).astype(str).rename("rating").reset_index().assign(modality="AI alone")])
    density = dict(zip(once, rng.choice(["dense", "not dense"], len(once)), strict=True))
    return rows.assign(density=rows["case"].map(cases).map(density))


def main() -> None:
    ai_trial(np.random.default_rng(2)).to_csv(HERE / "synthetic_ai_trial.csv", index=False)
    hpv_validation(np.random.default_rng(3)).to_csv(HERE / "synthetic_hpv.csv", index=False)
    rng = np.random.default_rng(1)
    trial(rng).to_csv(HERE / "synthetic_trial.csv", index=False)
    exams = registry(rng)
    exams.drop(columns="looks").to_csv(HERE / "synthetic_registry.csv", index=False)
    looks, study = exams.set_index("exam")["looks"], yaml.safe_load((HERE / "case_set.yaml").read_text())
    study["data"] = HERE / study["data"]

    # The plain example stays in format 1, with one name for a case in every session.
    issue = CaseSet(se.case_set.settings.checked(study)).issue
    first = replace(issue, names=issue.names[:, :1], design=replace(issue.design, format=1))
    key = pd.read_csv(io.BytesIO(issued_files(first, ["key.csv"])["key.csv"]))
    key.loc[:, :"modalities"].to_csv(HERE / "synthetic_key.csv", index=False)
    rated = ratings(rng, first.readings, key.set_index("case")["id"].map(looks))
    rated.to_csv(HERE / "synthetic_ratings.csv", index=False)

    with tempfile.TemporaryDirectory() as folder:
        design = {"size": 300, "readers": 12, "groups": 2, "decision": True, "seed": 2}
        worklists = se.case_set(**study | design, issue_to=folder).worklists
        key = pd.read_csv(shutil.copyfile(Path(folder, "key.csv"), HERE / "synthetic_pivotal_key.csv"))
    pivotal(np.random.default_rng(4), worklists, key, looks).to_csv(HERE / "synthetic_pivotal_ratings.csv", index=False)


if __name__ == "__main__":
    main()
