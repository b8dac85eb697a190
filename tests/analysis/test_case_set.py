import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import ndtr

import screeneval as se
from support import EXAMPLES, analyse, snapshot, stopped, wording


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
    design = {"allocation": allocation, "readers": "=1+1,Łucja,{=1+1},D", "modalities": "old,new", "groups": groups}
    plan = se.case_set(data=path, issue_to=issued, **design)
    key = pd.read_csv(issued / "key.csv")
    assert not re.search(rf"REG\d|{key['case'][0][:5]}", wording(plan, figures=True))
    looks = key.merge(rows, on="id").set_index("case")["looks"]
    for worklist in sorted((issued / "worklists").iterdir()):
        book = openpyxl.load_workbook(worklist)
        header, *lines = book.active.rows
        assert [cell.value for cell in header] == ["reader", "session", "order", "case", "modality", "rating"]
        for reader, _, _, case, _, rating in lines:
            assert (reader.data_type, rating.value) == ("s", None)
            rating.value = looks[case.value] + rng.normal()
        book.save(worklist)

    roc = se.reader_roc(data=issued / "worklists", key=issued / "key.csv", margin=0.05, reference_modality="old")
    for modality in ("old", "new"):
        auc = roc[f"auc[{modality}]"].value
        assert auc == pytest.approx(ndtr(0.9), abs=0.02)
        assert auc - roc[f"raw_auc[{modality}]"] > 0.1
        assert roc[f"imputed_auc[{modality}]"] == pytest.approx(auc, abs=0.005)
    assert roc.auc_difference.value == pytest.approx(roc["auc[new]"].value - roc["auc[old]"].value)
    assert not roc.cautions
    assert "new was non-inferior" in roc.verdict
    assert ("split-plot" in plan.paragraphs["protocol"]) == ("split-plot" in roc.paragraphs["methods"]) == (groups > 1)


def test_an_issued_key_is_safe(registry, tmp_path):
    (path, rows), issued = registry, tmp_path / "issued"
    plan = se.case_set(data=path, size=100, issue_to=issued)
    expected = {"non-cancer/cleared": 45, "non-cancer/flagged": 5, "cancer/cleared": 18, "cancer/flagged": 32}
    assert plan.allocation == expected
    assert {each.name for each in issued.iterdir()} == {"key.csv", "pull_list.csv", "worklists"}
    next((issued / "worklists").iterdir()).write_text("filled in")
    before = snapshot(issued)
    assert "were issued to issued" in plan.rerun(data=rows.sample(frac=1, random_state=1), issue_to=issued).verdict
    assert "only a plan" in plan.rerun(seed=2).verdict
    for change in ({"seed": 2}, {"readers": 2}, {"data": rows[100:]}):
        assert "another draw" in stopped(plan.rerun, issue_to=issued, **change)
    assert snapshot(issued) == before
    (issued / "key.csv").unlink()
    assert "no key.csv" in stopped(plan.rerun, issue_to=issued)


def test_a_key_of_many_readers_opens_as_a_workbook(registry, tmp_path):
    plan = se.case_set(data=registry[0], size=100, readers=[f"Radiologist {n}" for n in range(22)], issue_to=tmp_path)
    pd.read_csv(tmp_path / "key.csv").to_excel(tmp_path / "key.xlsx", index=False)
    roc = se.reader_roc(data=plan.worklists.assign(rating=np.arange(2200) % 5), key=tmp_path / "key.xlsx")
    assert roc.tables["audit"]["Ratings used"].tolist() == [100] * 22


@pytest.mark.parametrize(("each", "warned"), [(19, True), (20, False)])
def test_a_pilot_gives_the_best_allocation_for_a_target(registry, each, warned):
    path, rows = registry
    pilot = rows.groupby(["disease", "stratum"]).head(each).rename(columns={"looks": "rating"})
    plan = se.case_set(data=path, pilot=pilot, target_se=0.01)
    assert 0.0099 < plan.expected_se <= 0.01
    assert "Neyman" in plan.paragraphs["protocol"]
    assert any("fewer than 20 ratings" in text for text in plan.cautions) == warned


@pytest.mark.parametrize(
    ("changes", "said", "unsaid"),
    [
        ({"size": 20}, "Draw 20 cases: 10 cancers and 10 non-cancers", "fewer than 10"),
        ({"size": 19}, "fewer than 10 cases in cancer.", "no more cases"),
        ({"size": 38, "groups": 2, "readers": 2}, "fewer than 10 cases in non-cancer and cancer.", "fully crossed"),
        ({"size": 120, "readers": 2}, "no more cases in cancer,", "too few cancers"),
        ({"size": 121}, "The registry has too few cancers for that", "minimum of"),
        ({"size": 40, "allocation": "best", "minimum": 20}, "by Neyman allocation with a minimum of 20", "crossed"),
        ({"allocation": {"cancer": 4, "non-cancer": 9}}, "strata, as given.", "minimum of"),
    ],
)
def test_what_a_plan_says(changes, said, unsaid):
    text = wording(se.case_set(data=pd.DataFrame({"id": range(500), "disease": np.arange(500) < 30}), **changes))
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": 7}, "at least as many `readers`"),
        ({"size": None}, "needs `size`"),
        ({"target_se": 0.02}, "cannot be used together"),
        ({"data": None}, "needs `data`"),
    ],
)
def test_impossible_plans_are_refused(changes, message):
    assert message in stopped(analyse, "case_set", EXAMPLES / "case_set.yaml", **changes)


def test_the_example_is_issued_as_it_was(tmp_path):
    analyse("case_set", EXAMPLES / "case_set.yaml", issue_to=tmp_path)
    first = pd.read_csv(EXAMPLES / "synthetic_key.csv")
    assert pd.read_csv(tmp_path / "key.csv").query("session == 1")[first.columns].equals(first)


def test_the_example_is_described_as_it_is():
    plan = analyse("case_set", EXAMPLES / "case_set.yaml")
    eligible = (plan.data["excluded"] == "").sum()
    said = ("latent correlation of 0.6", "in each of 2 modalities", f"Not drawn: {eligible - 200:,}")
    assert all(words in wording(plan, figures=True) for words in said)
    plain = plan.rerun(stratum=None, correlation=None, stratum_order=None, modalities=None)
    assert not any(words in wording(plain) for words in ("latent", "modalities"))


def test_the_weights_are_the_examinations_though_each_person_is_drawn_once():
    first = pd.DataFrame({"person": range(1000), "stratum": np.where(np.arange(1000) % 5, "negative", "recalled")})
    later = pd.DataFrame({"person": list(range(500)) * 2, "stratum": "negative"})
    rows = pd.concat([first, later], ignore_index=True).rename_axis("id").reset_index()
    plan = se.case_set(data=rows.assign(disease=(rows["id"] >= 900) & (rows["id"] < 1000)), size=100)
    assert plan.strata["population"]["non-cancer/recalled"] == 180
    assert plan.strata["share"]["non-cancer/recalled"] == pytest.approx(180 / 1900)
    assert plan.data.dropna(subset="case")["person"].is_unique


def test_a_set_that_could_get_no_interval_is_not_planned():
    rows = pd.DataFrame({"id": range(1050), "disease": np.arange(1050) < 50})
    rows["stratum"] = np.where(rows["id"] < 150, "recalled", "negative")
    wanted = {"cancer/recalled": 40, "non-cancer/recalled": 60}
    assert "an interval needs 4" in stopped(se.case_set, data=rows, allocation=wanted | {"non-cancer/negative": 3})
    assert se.case_set(data=rows, allocation=wanted | {"non-cancer/negative": 4}).size == 104
