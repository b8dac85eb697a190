"""A case set from its issue to its analysis, through all that can happen in between."""

import shutil
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import screeneval as se
from screeneval.analysis.case_set import CaseSet
from screeneval.display.worklists import issued_files
from support import build, refusal, snapshot, stopped, wording

RNG = np.random.default_rng(1)
REGISTRY = pd.DataFrame(
    {
        "id": [f"{n:05}" for n in range(3000)],
        "person": [f"W{n // 2:04}" for n in range(3000)],
        "disease": (RNG.random(3000) < 0.15).astype(int),
        "density": RNG.choice(["dense", "fatty"], 3000),
        "recalled": RNG.choice(["yes", "no"], 3000, p=[0.3, 0.7]),
        "site": RNG.choice(["north", "south"], 3000),
    }
)
STUDY = {"data": REGISTRY, "stratum": "density", "size": 120, "readers": list("ABCD"), "modalities": ["old", "new"]}
STUDY |= {"range": [0, 100], "decision": True, "reserve": 2}


def key_of(folder, name="key.csv"):
    return pd.read_csv(folder / name, dtype={"id": str})


def sheets(folder):
    return {path.name: pd.read_excel(path, engine="openpyxl") for path in sorted((folder / "worklists").iterdir())}


def returned(folder, to, but=""):
    """The worklists as CSV files, filled in. A reader's rating of a case is the same whenever it is asked for."""
    to.mkdir(exist_ok=True)
    key = key_of(folder).set_index("case")
    for name, rows in sheets(folder).items():
        noise = pd.util.hash_pandas_object(rows[["reader", "case"]], index=False) % 70
        rating = noise + 30 * rows["case"].map(key["disease"])
        filled = rows if but and but in name else rows.assign(rating=rating, recall=np.where(rating > 55, "yes", "no"))
        filled.to_csv(to / f"{name}.csv", index=False)
    return to


@pytest.mark.parametrize("groups", [1, 2])
def test_sessions_are_apart_in_blocks_and_crossed_over(groups, tmp_path):
    plan = se.case_set(**STUDY, groups=groups, washout=30, issue_to=tmp_path)
    files, key = sheets(tmp_path), key_of(tmp_path)
    assert len(files) == 8
    assert all(
        own["session"].nunique() == 1 == (own["modality"] != own["modality"].shift())[1:].sum()
        for own in files.values()
    )
    rows = pd.concat(files.values()).merge(key[["case", "id", "disease", "stratum"]], validate="many_to_one")
    assert len(rows) == plan.readings == 4 * 2 * 120 // groups
    assert (rows.groupby("case")["session"].nunique() == 1).all()
    assert not rows.duplicated(["reader", "id", "modality"]).any()
    assert not rows.duplicated(["reader", "id", "session"]).any()
    sizes = rows.groupby(["reader", "session", "modality", "disease", "stratum"]).size().unstack([3, 4])
    assert (sizes.max() - sizes.min() <= 1).all()
    assert rows.query("session == 1 and order == 1")["modality"].value_counts().tolist() == [2, 2]
    assert set(key_of(tmp_path, "pull_list.csv")["case"]) == set(rows["case"])
    said = ("washout of at least 30 days", "crossover", "from 0 to 100, and a recall decision", "8 reserves")
    assert all(words in plan.paragraphs["protocol"] for words in said)


@pytest.mark.parametrize(
    ("scale", "kind", "formula"),
    [
        ({"range": [0, 100]}, "decimal", "0.0"),
        ({"rating_scale": "1,2,0"}, "list", '"1,2,0"'),
        ({"rating_scale": ["1", "=2", "high, recall"]}, "list", "scale!$A$1:$A$3"),
    ],
)
def test_a_worklist_accepts_only_the_scale_and_the_analysis_knows_it(scale, kind, formula, tmp_path):
    plan = se.case_set(**STUDY | {"range": None} | scale, issue_to=tmp_path)
    book = openpyxl.load_workbook(min((tmp_path / "worklists").iterdir()))
    rules = [(str(rule.sqref), rule.type, rule.formula1) for rule in book.active.data_validations.dataValidation]
    assert rules == [("F2:F121", kind, formula), ("G2:G121", "list", '"yes,no"')]
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    low, *_, high = plan.settings.rating_scale or plan.settings.range
    rows = plan.worklists.merge(key_of(tmp_path)[["case", "disease"]])
    rows = rows.assign(rating=np.where(rows.pop("disease"), high, low), recall="no")
    assert se.reader_roc(data=rows, key=tmp_path / "key.csv")["auc[old]"].value == pytest.approx(1)
    assert "101" in stopped(
        se.reader_roc,
        data=rows.assign(rating=rows["rating"].mask(rows.index == 3, type(low)(101))),
        key=tmp_path / "key.csv",
    )


def test_practice_and_later_sets_share_nobody_with_the_study(tmp_path):
    se.case_set(**STUDY, practice=20, issue_to=tmp_path / "study")
    key = key_of(tmp_path / "study").query("session == 1")
    assert key["status"].value_counts().to_dict() == {"study": 120, "practice": 20, "reserve": 8}
    assert key["person"].is_unique
    practice = pd.read_excel(tmp_path / "study/practice/worklist.xlsx", engine="openpyxl")
    assert set(practice["case"]) == set(key.query("status == 'practice'")["case"])
    plain = se.case_set(**STUDY | {"size": 60})
    for exclude in (tmp_path / "study/key.csv", key[["id"]].astype(int), [key[["person"]][:70], key[["id"]][70:]]):
        later = plain.rerun(exclude=exclude)
        assert not set(later.data.dropna(subset="case")["person"]) & set(key["person"])
        assert later.strata["population"].equals(plain.strata["population"])
    assert "none of the IDs" in stopped(plain.rerun, exclude=pd.DataFrame({"id": ["x", "y"]}))
    assert "1 rows whose IDs" in wording(plain.rerun(exclude=pd.DataFrame({"id": ["x", "00001"]})))
    assert "needs both classes" in stopped(plain.rerun, size=1000, practice=10)


def test_strata_cross_several_columns_which_serve_as_subgroups(tmp_path):
    plan = se.case_set(**STUDY | {"stratum": ["density", "recalled"], "size": 240}, subgroup="site", issue_to=tmp_path)
    by_hand = REGISTRY.assign(both=REGISTRY["density"] + "/" + REGISTRY["recalled"])
    assert plan.allocation == plan.rerun(data=by_hand, stratum="both").allocation
    assert "cancer/dense/yes" in plan.allocation
    roc = se.reader_roc(data=returned(tmp_path, tmp_path / "back"), key=tmp_path / "key.csv", subgroup="site, density")
    assert [name.split(" (")[0] for name in roc.tables["subgroups"]["Subgroup"].unique()] == [
        "site: north",
        "site: south",
        "density: dense",
        "density: fatty",
    ]
    pilot = REGISTRY[["disease", "density", "recalled"]].assign(rating=RNG.normal(size=3000) + REGISTRY["disease"])
    assert plan.rerun(pilot=pilot).expected_auc == pytest.approx(0.76, abs=0.03)


@pytest.mark.parametrize("groups", [1, 2])
def test_a_study_survives_its_amendments(groups, tmp_path):
    folder, back = tmp_path / "study", tmp_path / "back"
    se.case_set(**STUDY, groups=groups, issue_to=folder)
    key, before = key_of(folder), snapshot(folder)
    bad, worse = key.query("status == 'study' and session == 2 and disease == 1 and stratum == 'dense'")["case"][:2]
    plan = se.case_set(key=folder / "key.csv", replace=bad)
    assert "only a plan" in plan.headline
    assert "Back up" not in plan.verdict
    ((old, new),) = plan.tables["withdrawn"].to_numpy()
    named = key.set_index("case")
    assert (named.at[old, "id"], named.at[new, "reserve"]) == (named.at[bad, "id"], 1)
    for change in ({"replace": bad.lower()}, {"add_readers": {"E": "B"}}, {"replace": [bad, worse]}):
        assert se.case_set(issue_to=folder, **change).files_added
        now = snapshot(folder)
        assert "Nothing was changed" in se.case_set(issue_to=folder, **change).verdict
        se.case_set(**STUDY, groups=groups, issue_to=folder)
        assert before.items() < now.items() == snapshot(folder).items()
        before = now
    last = key_of(folder, "key_4.csv")
    assert last[["case", "id"]].equals(key[["case", "id"]])
    assert last.query("status == 'study' and session == 1")["reserve"].dropna().tolist() == [1, 2]
    assert len(key_of(folder, "pull_list_2.csv")) == 2
    third = last.query("status == 'study' and disease == 1 and stratum == 'dense'")["case"].iloc[0]
    assert "No reserve is left" in stopped(se.case_set, issue_to=folder, replace=third)

    roc = se.reader_roc(data=returned(folder, back), key=folder / "key.csv")
    assert roc.tables["audit"]["Ratings used"].tolist() == [240 // groups] * 5
    assert not roc.cautions
    assert "We withdrew 2 cases, and replaced 2 by reserves" in roc.paragraphs["results"]
    assert ("split-plot design, 2 groups" in roc.paragraphs["methods"]) == (groups == 2)
    assert "its mix is close to the population's" in roc.verdict
    used = roc.data.query("use == 'used'").groupby("reader", observed=True)["case"].agg(set)
    assert used["E"] == used["B"]
    assert roc.decision_sensitivity["old"].value > 0.5
    assert "a reserve that the key has not called on" in stopped(roc.rerun, key=key.astype(str).where(key.notna()))

    files = sheets(folder)
    shutil.rmtree(folder / "worklists")
    se.case_set(issue_to=folder, rebuild="all")
    assert files.keys() == sheets(folder).keys()
    assert all(own.equals(files[name]) for name, own in sheets(folder).items())


@pytest.mark.parametrize("kept", [0, 3, 120])
def test_a_reader_who_leaves_does_not_stop_the_analysis(kept, tmp_path):
    se.case_set(**STUDY, issue_to=tmp_path)
    back = returned(tmp_path, tmp_path / "back", but="_B_session_2")
    first = back / "02_B_session_1.xlsx.csv"
    pd.read_csv(first)[:kept].to_csv(first, index=False) if kept else first.unlink()
    roc = se.reader_roc(data=back, key=tmp_path / "key.csv")
    assert roc.tables["audit"]["Missing"].tolist() == [0, 240 - kept, 0, 0]
    assert f"mean of {3 + (kept == 120)} readers" in roc.verdict
    assert ("too few ratings to use from B" in roc.paragraphs["results"]) == (kept == 3)
    assert ("(B gave 120 of 240)" in roc.paragraphs["results"]) == (kept == 120)
    others = pd.concat(pd.read_csv(path) for path in back.iterdir()).query("reader != 'B'")
    assert (roc.rerun(data=others).auc_difference.low == pytest.approx(roc.auc_difference.low)) == (kept < 120)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replace": "00012"}, "Item 1 of `replace` is not a name"),
        ({"rebuild": "Z"}, "has no reader 'Z'"),
        ({"add_readers": 2}, "names, not their number"),
        ({"add_readers": {"E": "Z"}}, "has no reader 'Z'"),
    ],
)
def test_a_wrong_amendment_changes_nothing(change, message, tmp_path):
    se.case_set(**STUDY, issue_to=tmp_path)
    before = snapshot(tmp_path)
    assert message in stopped(se.case_set, issue_to=tmp_path, **change)
    assert "where its key is" in stopped(
        se.case_set, key=tmp_path / "key.csv", issue_to=tmp_path / "b", add_readers="E"
    )
    assert snapshot(tmp_path) == before


def test_a_key_that_a_spreadsheet_has_saved_is_analysed_but_not_amended(tmp_path):
    se.case_set(**STUDY, issue_to=tmp_path)
    roc = se.reader_roc(data=returned(tmp_path, tmp_path / "back"), key=tmp_path / "key.csv")
    pd.read_csv(tmp_path / "key.csv").sort_values("id").to_csv(tmp_path / "key.csv", index=False, sep=";")
    assert roc.rerun().auc_difference.low == pytest.approx(roc.auc_difference.low)
    assert "a spreadsheet has changed the IDs" in stopped(se.case_set, issue_to=tmp_path, add_readers="E")
    text = (tmp_path / "key.csv").read_text()
    for edit, message in (('""format"": 3', "a later release"), ('""form"": 2', "no longer as it was issued")):
        (tmp_path / "key.csv").write_text(text.replace('""format"": 2', edit))
        assert message in stopped(roc.rerun)


def test_a_split_plot_of_format_1_is_rebuilt(tmp_path):
    design = STUDY | {"readers": list("ABCDE"), "groups": 3, "range": None, "decision": False, "reserve": 0, "seed": 7}
    issue = CaseSet(se.case_set.settings.checked(design)).issue
    first = replace(issue, names=issue.names[:, :1], design=replace(issue.design, format=1))
    (tmp_path / "key.csv").write_bytes(issued_files(first, ["key.csv"])["key.csv"])
    key_of(tmp_path).loc[:, :"modalities"].to_csv(tmp_path / "key.csv", index=False)
    assert se.case_set(issue_to=tmp_path, rebuild="all", seed=7).worklists.equals(first.readings.iloc[:, :5])


def test_the_command_amends_only_when_its_report_is_written(tmp_path):
    se.case_set(**STUDY, issue_to=tmp_path / "study")
    (tmp_path / "taken").write_text("a file")
    refusal("case_set", tmp_path / "taken", issue_to=tmp_path / "study", add_readers="E")
    assert not (tmp_path / "study/key_2.csv").exists()
    built = build("case_set", tmp_path / "out", "--to", "html", issue_to=tmp_path / "study", add_readers="E")
    assert "E joined the readers" in built.text
    assert "allocation" not in built.text.lower().split("provenance")[0]
    stated = built.text.split("Provenance")[-1] + (tmp_path / "out/parameters.yaml").read_text()
    assert stated.count("add_readers") == 2
    assert "reserve" not in stated
    assert (tmp_path / "study/key_2.csv").stat().st_mode & 0o077 == 0


def test_what_comes_back_is_held_against_what_was_issued(tmp_path):
    se.case_set(**STUDY, groups=2, practice=10, issue_to=tmp_path)
    back, key = returned(tmp_path, tmp_path / "back"), key_of(tmp_path)
    roc = se.reader_roc(data=back, key=tmp_path / "key.csv")
    rows = pd.concat(map(pd.read_csv, back.iterdir()), ignore_index=True)
    swapped = rows.assign(
        modality=rows["modality"].mask(rows["reader"] == "B", rows["modality"].map({"old": "new", "new": "old"}))
    )
    assert "assigned (120 by B)" in roc.rerun(data=swapped).paragraphs["results"]
    assert "(120 by A and 120 by B)" in wording(roc.rerun(data=rows.replace({"reader": {"A": "B", "B": "A"}})))
    small = rows["rating"].mask((rows["reader"] == "C") & (rows["session"] == 2), 1 + rows["rating"] // 21)
    assert "Put them all on one scale" in stopped(roc.rerun, data=rows.assign(rating=small))

    practice = pd.read_excel(tmp_path / "practice/worklist.xlsx", engine="openpyxl")
    practice.assign(rating=50, recall="no").to_csv(back / "practice_A.csv")
    assert roc.rerun().paragraphs["results"] == roc.paragraphs["results"]
    scores = key.query("session == 1").assign(
        case=key["id"], rating=RNG.uniform(0, 0.75, len(key)) + key["disease"] / 4
    )
    scores[["case", "rating"]].to_csv(back / "AI.csv", index=False)
    assert "AI scored 120 cases" in roc.rerun(standalone="AI").paragraphs["results"]
    scores[["case", "rating"]].assign(case="x" + scores["case"]).to_csv(back / "AI.csv", index=False)
    assert "AI has no usable score" in stopped(roc.rerun, standalone="AI")


def test_an_amendment_that_cannot_be_made_is_not_called_done(tmp_path):
    se.case_set(**STUDY, groups=2, issue_to=tmp_path)
    case = key_of(tmp_path)["case"][0]
    assert se.case_set(issue_to=tmp_path, withdraw=case).size == 119
    assert "cannot be undone" in stopped(se.case_set, issue_to=tmp_path, replace=case)
    assert "a reader already" in stopped(se.case_set, issue_to=tmp_path, add_readers={"A": "B"})


def test_a_class_is_shared_out_over_its_strata():
    plan = se.case_set(**STUDY | {"size": None}, allocation={"cancer": 50, "non-cancer": 70})
    assert plan.allocation == se.case_set(**STUDY, cancer_share=50 / 120).allocation
