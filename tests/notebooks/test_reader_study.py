import re
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import ndtr

from support import EXAMPLES, REFERENCE, SCREENEVAL, build, outside, refusal


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """A synthetic registry in which a reader who adds unit noise to `looks` has an AUC of Φ(1.8 / 2)."""
    rng, path = np.random.default_rng(1), tmp_path_factory.mktemp("registry") / "registry.csv"
    disease = (rng.random(60000) < 0.05).astype(int)
    looks = rng.normal(size=60000) + 1.8 * disease
    stratum = np.where(looks + 0.5 * rng.normal(size=60000) > 1.4, "flagged", "cleared")
    rows = pd.DataFrame(
        {"id": [f"REG{n:06}" for n in range(60000)], "disease": disease, "stratum": stratum, "looks": looks}
    )
    rows.to_csv(path, index=False)
    return path, rows


@pytest.mark.parametrize("groups", [1, 2])
def test_round_trip(registry, groups, tmp_path):
    (path, rows), issued, rng = registry, tmp_path / "issued", np.random.default_rng(2)
    allocation = "{non-cancer/cleared: 700, non-cancer/flagged: 700, cancer/cleared: 700, cancer/flagged: 700}"
    design = {"allocation": allocation, "readers": "=1+1,Łucja,C,D", "modalities": "old,new", "groups": groups}
    plan = build("case_set", tmp_path / "plan", data=path, issue_to=issued, **design)
    key = pd.read_csv(issued / "key.csv")
    assert not re.search(rf"REG\d|{key['case'][0][:5]}", plan.everything)
    looks = key.merge(rows, on="id").set_index("case")["looks"]
    for worklist in sorted((issued / "worklists").iterdir()):
        book = openpyxl.load_workbook(worklist)
        header, *lines = book.active.rows
        assert [cell.value for cell in header] == ["reader", "session", "order", "case", "modality", "rating"]
        for reader, _, _, case, _, rating in lines:
            assert (reader.data_type, rating.value) == ("s", None)
            rating.value = looks[case.value] + rng.normal()
        book.save(worklist)

    built = build(
        "reader_roc",
        tmp_path / "roc",
        data=issued / "worklists",
        key=issued / "key.csv",
        margin=0.05,
        reference_modality="old",
    )
    for modality in ("old", "new"):
        auc = built.results[f"auc[{modality}]"]
        assert auc["value"] == pytest.approx(ndtr(0.9), abs=0.02)
        assert auc["value"] - built.results[f"raw_auc[{modality}]"] > 0.1
        assert built.results[f"imputed_auc[{modality}]"] == pytest.approx(auc["value"], abs=0.005)
    change = built.results["auc_difference"]["value"]
    assert change == pytest.approx(built.results["auc[new]"]["value"] - built.results["auc[old]"]["value"])
    assert "Caution" not in built.text
    assert "new is non-inferior" in built.text


def test_an_issued_key_is_safe(registry, tmp_path):
    (path, rows), issued = registry, tmp_path / "out" / "issued"
    first = build("case_set", tmp_path / "out", "--to", "html", data=path, size=100, issue_to=issued)
    assert first.results["allocation"] == {
        "non-cancer/cleared": 45,
        "non-cancer/flagged": 5,
        "cancer/cleared": 18,
        "cancer/flagged": 32,
    }
    next((issued / "worklists").iterdir()).write_text("filled in")
    before = snapshot(issued)
    rows.sample(frac=1, random_state=1).to_csv(tmp_path / "shuffled.csv", index=False)
    build("case_set", tmp_path / "out", "--to", "html", data=tmp_path / "shuffled.csv", size=100, issue_to=issued)
    rows[100:].to_csv(tmp_path / "refreshed.csv", index=False)
    for change in ({"seed": 2}, {"readers": 2}, {"data": tmp_path / "refreshed.csv"}):
        assert "another draw" in refusal(
            "case_set", tmp_path / "out", **{"data": path, "size": 100, "issue_to": issued} | change
        )
    subprocess.run([SCREENEVAL, "clean", tmp_path], check=True)
    assert snapshot(issued) == before
    (issued / "key.csv").unlink()
    assert "no key.csv" in refusal("case_set", tmp_path / "out", data=path, size=100, issue_to=issued)


def test_a_pilot_gives_the_best_allocation_for_a_target(registry, tmp_path):
    path, rows = registry
    rows.groupby(["disease", "stratum"]).head(60).rename(columns={"looks": "rating"}).to_csv(
        tmp_path / "pilot.csv", index=False
    )
    built = build("case_set", tmp_path / "out", data=path, pilot=tmp_path / "pilot.csv", target_se=0.01)
    assert 0.0099 < built.results["expected_se"] <= 0.01
    assert "Neyman" in built.text
    assert "only a plan" in built.text


def test_the_example_is_issued_as_it_was(tmp_path):
    build("case_set", tmp_path / "out", "--to", "html", issue_to=tmp_path / "issued")
    assert (tmp_path / "issued/key.csv").read_bytes() == (EXAMPLES / "synthetic_key.csv").read_bytes()


def test_one_reader_with_population_counts(tmp_path):
    built = build(
        "reader_roc", tmp_path, data=REFERENCE / "strat_ordinal.csv", population=REFERENCE / "strat_ordinal_strata.csv"
    )
    assert (built.results["auc"]["value"], built.results["auc"]["se"]) == pytest.approx(
        (0.7550461718628, 0.0290312211462), abs=1e-9
    )
    assert "raw AUC of the case set is 0.640" in built.text


def test_a_reversed_scale_is_reported_as_it_is(tmp_path):
    built = build("reader_roc", tmp_path, data=REFERENCE / "hanley_mcneil_1982.csv", scale="5,4,3,2,1")
    assert built.results["auc"]["value"] == pytest.approx(1 - 0.8931710615280595)
    assert "direction of the scale" in built.text


def test_the_report_matches_mrmcaov(tmp_path):
    results = build("reader_roc", tmp_path, data=outside("vandyke"), reference_modality=2).results
    assert results["auc[1]"]["low"] == pytest.approx(0.8253460774456577, abs=1e-9)
    assert (results["auc_difference"]["value"], results["auc_difference"]["p"]) == pytest.approx(
        (-0.043800322061, 0.051233030825), abs=1e-9
    )


def test_panels_that_differ_are_described(tmp_path):
    rows = pd.read_csv(EXAMPLES / "synthetic_ratings.csv").query("modality == 'Unaided' or reader == 'Reader 1'")
    rows.to_csv(tmp_path / "some.csv", index=False)
    built = build("reader_roc", tmp_path / "out", data=tmp_path / "some.csv", key=EXAMPLES / "synthetic_key.csv")
    assert "6 readers for Unaided and 1 reader for With AI" in built.text
    assert "in the 1 reader who used both" in built.text
