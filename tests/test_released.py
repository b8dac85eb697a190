"""What users stored with release 0.1.0 still opens, and gives the numbers that it gave, unless they were mended."""

import json
import re
import shutil
from functools import partial

import pandas as pd
import pytest
import yaml

import screeneval as se
from support import RELEASED, analyse, build, snapshot, stopped

STORED = RELEASED / "format-1"
STUDIES = yaml.safe_load((RELEASED / "studies.yaml").read_text())
RESULTS = json.loads((RELEASED / "results.json").read_text())

# What the changelog says moves, and by what share at most where it should be little. The first match holds.
MOVED = {
    r"mcnemar \w+ false_positives_per_true_positive\.(low|high)": None,
    r"mcnemar \w+ specificity_ratio\.(low|high)": 0.001,
    r"mcnemar export_negative .*\.(low|high|p|statistic)": 0.01,  # clusters
    r"mcnemar (export|containing) .*\.value": 0.02,  # missed work-ups
    r"mcnemar (export|containing|counts|counts_complete) .*": None,
    r"sample_size recalls (false_positive_screened|overall_screened|work_ups)": None,
    r"case_set (best|pilot) expected_se": 0.02,
    r"reader_roc .*\.(low|high|p)": None,
    r"reader_roc reversed sensitivity.*": None,  # beyond the reader's operating points
}


@pytest.mark.parametrize(("report", "study"), [(report, study) for report in STUDIES for study in STUDIES[report]])
def test_no_number_has_changed_but_those_in_the_changelog(report, study, monkeypatch):
    monkeypatch.chdir(RELEASED)
    ours, released = (
        pd.json_normalize(results).iloc[0].astype(float).to_dict()
        for results in (getattr(se, report)(**STUDIES[report][study]).to_dict(), RESULTS[report][study])
    )
    assert released.keys() <= ours.keys()
    for key, value in released.items():
        moved = [within for pattern, within in MOVED.items() if re.fullmatch(pattern, f"{report} {study} {key}")]
        if not moved:
            assert ours[key] == pytest.approx(value, rel=1e-9, abs=1e-12, nan_ok=True), key
        elif moved[0]:
            assert ours[key] == pytest.approx(value, rel=moved[0], abs=1e-4, nan_ok=True), key


def test_study_files_and_returned_worklists_give_their_results():
    study = analyse("reader_roc", STORED / "reader_roc.yaml")
    assert [study[f"auc[{name}]"].value for name in ("Unaided", "With AI")] == pytest.approx(
        [0.823213, 0.873410], abs=1e-6
    )
    assert study.tables["audit"]["Ratings used"].tolist() == [160] * 3
    assert analyse("sample_size", STORED / "sample_size.yaml").screened == 27530


def test_a_study_file_of_defaults_runs_the_example(default, tmp_path):
    assert build("mcnemar", tmp_path, STORED / "mcnemar.yaml", "--to", "html").results == default("mcnemar").results


def test_a_rerun_draws_the_same_cases_and_leaves_an_issued_folder_alone(tmp_path):
    old = shutil.copytree(STORED / "issued", tmp_path / "old")
    before = snapshot(old)
    assert "as an earlier release issued it" in analyse("case_set", STORED / "case_set.yaml", issue_to=old).cautions[0]
    for change in ({"seed": 2}, {"reserve": 2}, {"decision": True}, {"readers": 3}):
        assert "another draw" in stopped(analyse, "case_set", STORED / "case_set.yaml", issue_to=old, **change)
    assert snapshot(old) == before
    analyse("case_set", STORED / "case_set.yaml", issue_to=tmp_path / "new")
    first, second = (pd.read_csv(tmp_path / name / "key.csv", dtype=str) for name in ("old", "new"))
    assert second.query("session == '1'")[first.columns].equals(first)


def test_lost_worklists_are_rebuilt_from_the_key_alone(tmp_path):
    shutil.copy(STORED / "issued" / "key.csv", tmp_path)
    assert "Give the `seed`" in stopped(se.case_set, issue_to=tmp_path, rebuild="B", seed=2)
    assert se.case_set(issue_to=tmp_path, rebuild="B").files_added == ["worklists/02_B.xlsx"]
    se.case_set(issue_to=tmp_path, rebuild="all")
    for path in (STORED / "issued").rglob("*.*"):
        read = partial(pd.read_excel, engine="openpyxl") if path.suffix == ".xlsx" else partial(pd.read_csv, dtype=str)
        assert read(tmp_path / path.relative_to(STORED / "issued"))[read(path).columns].equals(read(path))


def test_a_reader_joins_a_study_of_format_1(tmp_path):
    folder = shutil.copytree(STORED / "issued", tmp_path / "issued")
    assert se.case_set(issue_to=folder, add_readers="D").files_added == ["worklists/04_D.xlsx", "key_2.csv"]
    study = se.reader_roc(data=STORED / "returned", key=folder / "key.csv")
    assert study["auc[With AI]"] == analyse("reader_roc", STORED / "reader_roc.yaml")["auc[With AI]"]
    assert study.tables["audit"]["Missing"].tolist() == [0, 0, 0, 160]


def test_a_users_own_notebook_runs(tmp_path):
    built = build(STORED / "own_notebook.ipynb", tmp_path, "--to", "html", rate="4%")
    assert built.results == {"recalls": 40}
    assert built.table("recalls").to_dict("records") == [{"rate": 0.04, "recalls": 40}]
