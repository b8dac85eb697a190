"""Decisions, algorithms, fixed readers, subgroups and variance components."""

import numpy as np
import pandas as pd
import pytest

import screeneval as se
from support import EXAMPLES, analyse, outside, ratings, reference, stopped, wording

PEERS = {name: own.set_index("quantity")["value"] for name, own in reference("reader_values").groupby("subset")}
ROWS = ratings(readers=5, cases=200, gains=(1.5, 2.2)).eval("recall = rating > 1")
STRATIFIED = ROWS.assign(
    stratum=np.where(ROWS["case"] % 3, "a", "b"), side=np.where(ROWS["case"] % 5 < 2, "left", "right")
)
POPULATION = pd.DataFrame({"disease": [0, 0, 1, 1], "stratum": list("abab"), "population": [9000, 900, 20, 80]})


def agrees(estimate, subset):
    wanted = PEERS[subset].filter(["diff", "se", "df", "p"]).rename({"diff": "value"})
    assert [getattr(estimate, name) for name in wanted.index] == pytest.approx(wanted.tolist(), abs=1e-9)


@pytest.mark.parametrize(
    ("key", "subset", "fixed"),
    [
        ("decision_sensitivity", "sensitivity;rating>=3;modality=2-1", False),
        ("decision_specificity", "specificity;rating>=3;modality=2-1", False),
        ("auc", "auc;fixed readers;modality=2-1", True),
    ],
)
def test_endpoints_agree_with_mrmcaov(key, subset, fixed):
    roc = se.reader_roc(data=outside("vandyke"), threshold=3, fixed_readers=fixed)
    agrees(roc[f"classic_{key}_difference"], subset)
    for modality in "12":
        mean, wanted = roc[f"{key}[{modality}]"], PEERS[subset][[f"mean_{modality}", f"se_{modality}"]]
        assert [mean.value, mean.se] == pytest.approx(wanted.tolist(), abs=1e-9)
    assert roc[f"{key}_difference"].low <= roc[f"classic_{key}_difference"].low
    assert ("holds for no others" in roc.verdict) == ("treated as fixed" in roc.paragraphs["methods"]) == fixed


def test_an_algorithm_and_the_components_agree_with_mrmcaov():
    rows = pd.read_csv(outside("vandyke"))
    roc = se.reader_roc(data=rows.query("(modality == 1) != (reader == 5)"), standalone=2)
    agrees(roc.classic_auc_difference, next(name for name in PEERS if "standalone" in name))
    assert (
        "Four readers rated 114 cases, 45 of them cancers, and gave 456 usable ratings. Modality 2 scored 114"
        in wording(roc)
    )
    components, wanted = vars(se.reader_roc(data=rows).auc_components), PEERS["auc;variance components"]
    assert components == pytest.approx(wanted.to_dict() | {"cases": 114, "diseased": 45, "readers": 5}, abs=1e-12)


def test_a_decision_is_the_same_however_it_is_given():
    wanted = se.reader_roc(data=ROWS, decision="recall")
    assert wanted["decision_sensitivity[A]"].value == pytest.approx(
        ROWS.query("modality == 'A' and disease == 1")["recall"].mean()
    )
    coded, labelled = (
        ROWS.assign(recall=2 - ROWS["recall"]),
        ROWS.assign(rating=pd.cut(ROWS["rating"], [-9, 0, 1, 9], labels=list("120"))),
    )
    for same in (
        se.reader_roc(data=ROWS, threshold=1),
        se.reader_roc(data=ROWS.drop(columns="rating"), decision="recall"),
        se.reader_roc(data=ROWS.assign(rating=1 * ROWS["recall"])),
        se.reader_roc(data=labelled, scale="1,2,0", threshold=0),
        se.reader_roc(data=coded, decision="recall", codes={"recall": {"positive": [1], "negative": [2]}}),
        se.reader_roc(
            data=ROWS.assign(recall=ROWS["recall"].where(ROWS["modality"] == "A")),
            decision="recall",
            threshold={"b": 1},
        ),
    ):
        assert same.decision_specificity_difference == wanted.decision_specificity_difference
    assert "no agreed meaning" in stopped(se.reader_roc, data=coded, decision="recall")
    assert "worse than chance" in wanted.rerun(data=ROWS.assign(recall=~ROWS["recall"])).cautions[0]


def test_a_missing_decision_or_rating_leaves_the_other_in_use():
    whole = se.reader_roc(data=ROWS, decision="recall")
    undecided, unrated = (
        whole.rerun(data=ROWS.assign(**{name: ROWS[name].mask(ROWS.index < 7)})) for name in ("recall", "rating")
    )
    assert undecided.auc == whole.auc != unrated.auc
    assert unrated.decision_sensitivity == whole.decision_sensitivity != undecided.decision_sensitivity
    assert "7 had no usable decision" in undecided.paragraphs["results"]


def test_the_rates_are_those_of_the_population_listed_in_full():
    roc = se.reader_roc(data=STRATIFIED, population=POPULATION, decision="recall")
    cells = STRATIFIED.groupby(["modality", "disease", "stratum"])["recall"].mean().reset_index().merge(POPULATION)
    recalls = cells.eval("recall * population / 10000").groupby([cells["modality"], cells["disease"]]).sum().unstack()
    for name in "AB":
        assert roc.recall_rate[name].value == pytest.approx(recalls.loc[name].sum())
        assert roc.detection_rate[name].value == pytest.approx(recalls.loc[name, 1])
        assert roc.ppv[name].low < roc.ppv[name].value == pytest.approx(recalls.loc[name, 1] / recalls.loc[name].sum())
    assert roc.recall_rate_difference.value == pytest.approx(recalls.sum(axis=1).diff()["B"])
    assert roc.detection_rate_difference.p == roc.decision_sensitivity_difference.p
    assert "ppv" not in se.reader_roc(data=ROWS, decision="recall")


def test_the_joint_verdict_needs_every_margin():
    roc = se.reader_roc(data=ROWS, decision="recall", reference_modality="A", margin=0, sensitivity_margin=0)
    limit = -roc.decision_specificity_difference.low
    met, missed = (roc.rerun(specificity_margin=limit + step) for step in (1e-4, -1e-4))
    assert (
        met.headline
        == "B met all three criteria against A: higher AUC, higher sensitivity and non-inferior specificity."
    )
    assert missed.headline == "B did not meet the criteria against A: non-inferior specificity was not shown."
    assert (
        met.joint_noninferiority.p == met.decision_specificity_noninferiority.p < 0.025 < missed.joint_noninferiority.p
    )
    assert "did not meet" in roc.rerun(reference_modality="B").headline
    assert "Give `decision` or `threshold`" in stopped(roc.rerun, decision=None)


def test_an_algorithm_is_the_same_however_it_is_listed(tmp_path):
    readers = ROWS.query("modality == 'A'").drop(columns="recall")
    scores = ROWS.query("modality == 'B' and reader == 'R0'").drop(columns="recall").assign(modality="AI")
    wanted = se.reader_roc(data=pd.concat([scores, readers]), standalone="AI")
    assert wanted.auc_difference.value == pytest.approx(wanted["auc[AI]"].value - wanted["auc[A]"].value)
    assert "AI minus the mean reader," in wanted.verdict
    readers.to_csv(tmp_path / "readers.csv")
    scores.drop(columns=["reader", "modality"]).to_csv(tmp_path / "AI.csv")
    for same in (
        pd.concat([readers, scores.assign(reader=None)]),
        pd.concat([readers, scores.assign(reader="AI")]).drop(columns="modality"),
        pd.concat([readers, *(scores.assign(reader=who) for who in readers["reader"].unique())]),
        tmp_path,
    ):
        assert vars(wanted.rerun(data=same).auc_difference) == pytest.approx(vars(wanted.auc_difference))
    assert wanted.rerun(reference_modality="AI").auc_difference.high == pytest.approx(-wanted.auc_difference.low)
    assert "no modality or reader" in stopped(wanted.rerun, standalone="CAD")
    assert "without its suffix" in stopped(wanted.rerun, standalone="scores.csv")
    assert "gives one" in stopped(wanted.rerun, data=pd.concat([readers, scores, scores[:1].assign(rating=0)]))


def test_an_algorithm_has_a_scale_and_a_threshold_of_its_own():
    readers = ROWS.query("modality == 'A'").assign(rating=lambda rows: np.digitize(rows["rating"], [-1, 0, 1, 2]) + 1)
    scores = ROWS.query("modality == 'B' and reader == 'R0'").assign(modality="AI")
    scores["rating"] = (100 / (1 + np.exp(1 - scores["rating"]))).round(1)
    roc = se.reader_roc(data=pd.concat([readers, scores]), standalone="AI", threshold={"A": 4, "AI": 50})
    for declared in ({"range": [1, 5]}, {"scale": "1,2,3,4,5"}):
        assert roc.rerun(**declared).decision_sensitivity == roc.decision_sensitivity
    assert roc.decision_sensitivity["AI"].value == pytest.approx((scores.query("disease == 1")["rating"] >= 50).mean())
    assert "on different scales" in stopped(roc.rerun, threshold=4)
    assert "calls none" in stopped(roc.rerun, threshold={"A": 6})
    assert "not a modality" in stopped(roc.rerun, threshold={"C": 4})
    failed = pd.concat([readers, scores.assign(rating=scores["rating"].mask(scores["case"] == 3, -999))])
    assert "-999 is far from its others" in stopped(roc.rerun, data=failed, range=[1, 5])


def test_two_algorithms_alone_on_an_enriched_set():
    wide = STRATIFIED.query("reader == 'R0'").pivot(
        index=["case", "disease", "stratum"], columns="modality", values="rating"
    )
    roc = se.reader_roc(data=wide, rating=["A", "B"], standalone=["A", "B"], threshold=1, population=POPULATION)
    as_reader = se.reader_roc(data=STRATIFIED.query("reader == 'R0'"), threshold=1, population=POPULATION)
    assert (roc.decision_sensitivity_difference, roc.ppv) == (as_reader.decision_sensitivity_difference, as_reader.ppv)
    assert "An algorithm stands for no others" in roc.verdict
    assert roc.rerun(rating="B", standalone="B").recall_rate == roc.recall_rate["B"]
    assert "reader" not in roc.paragraphs["results"]


def subgroup(roc, level, row=0):
    rows = roc.tables["subgroups"]
    return rows[rows["Subgroup"].str.contains(level)].iloc[row][["AUC", "AUC low", "AUC high"]].tolist()


@pytest.mark.parametrize(("row", "healthy"), [(0, ""), (2, "none")])
def test_a_subgroup_of_a_simple_sample_is_that_part_by_itself(row, healthy):
    rows = STRATIFIED.drop(columns="stratum").assign(grade=np.where(ROWS["reader"] < "R3", "senior", "junior"))
    rows["lesion"] = np.where(rows["disease"], np.where(rows["case"] % 2, "mass", "calcification"), healthy)
    roc = se.reader_roc(data=rows, subgroup=["side", "grade", "lesion"])
    for level, query in (
        ("left", "side == 'left'"),
        ("senior", "grade == 'senior'"),
        ("mass", "lesion != 'calcification'"),
    ):
        alone = se.reader_roc(data=rows.query(query))["auc_difference" if row else "auc[A]"]
        assert subgroup(roc, level, row) == pytest.approx([alone.value, alone.low, alone.high])
    assert "lesion: mass (50 cancers, 100 non-cancers)" in wording(roc)
    assert "not recorded" not in wording(roc)
    assert "must be the same in all" in stopped(roc.rerun, subgroup="recall")
    assert "not a column" in stopped(roc.rerun, subgroup="age")


def test_a_subgroup_keeps_its_weights_and_agrees_with_the_jackknife():
    rows = STRATIFIED.query("reader == 'R0' and modality == 'A'")

    def auc(rows):
        weighed = rows.assign(n=rows.groupby(["disease", "stratum"])["case"].transform("size")).merge(POPULATION)
        (low, lighter), (high, heavier) = (
            (own["rating"].to_numpy(), own.eval("population / n"))
            for _, own in weighed.query("side == 'left'").groupby("disease")
        )
        return heavier @ np.greater.outer(high, low) @ lighter / heavier.sum() / lighter.sum()

    left_out = rows.assign(auc=[auc(rows.drop(at)) for at in rows.index]).groupby(["disease", "stratum"])["auc"]
    jackknife = (left_out.var(ddof=0) * (left_out.size() - 1)).sum() ** 0.5
    study = se.reader_roc(data=rows, population=POPULATION, subgroup="side")._view.analysis
    found = next(study.subgroups())[2]["auc"].means["A"]
    assert found.value == pytest.approx(auc(rows))
    assert found.se == pytest.approx(jackknife, rel=0.03)


def test_the_pivotal_example_asks_two_questions_and_adjusts_neither():
    roc = analyse("reader_roc", EXAMPLES / "reader_roc_pivotal.yaml")
    assert all(change.p == change.p_adjusted for change in roc.auc_difference.values())
    assert set(roc.figures) == {"roc", "changes"}
    assert f"AUC {roc['auc[AI alone]'].value:.3f}" in wording(roc, figures=True)
    assert not roc.cautions


def test_an_algorithm_that_fails_on_hard_cases_gains_nothing_by_it():
    readers = ROWS.query("modality == 'A'").drop(columns="recall")
    scores = readers.query("reader == 'R0'").assign(modality="AI")
    scores = scores.drop(scores.query("disease == 1").nsmallest(20, "rating").index)
    roc = se.reader_roc(data=pd.concat([readers, scores]), standalone="AI")
    common = roc.rerun(data=pd.concat([readers[readers["case"].isin(scores["case"])], scores]))
    assert vars(roc.auc_difference) == pytest.approx(vars(common.auc_difference))
    assert roc.tables["audit"]["Missing"].tolist() == [0] * 5 + [20]
    assert all(words in wording(roc) for words in ("in the 180 cases that both have", "The algorithm lacks 20 scores"))
    assert "that both have" not in wording(common)


def test_an_algorithm_without_a_decision_is_not_said_to_meet_its_margins():
    scores = ROWS.query("modality == 'B' and reader == 'R0'").assign(modality="AI", recall=None)
    margins = {"margin": 0.05, "sensitivity_margin": 0.05, "specificity_margin": 0.05, "reference_modality": "A"}
    roc = se.reader_roc(data=pd.concat([ROWS, scores]), decision="recall", standalone="AI", **margins)
    untested = "AI has no decision to compare, so it was not held to the margins on sensitivity and specificity."
    assert untested in roc.verdict
    assert untested in roc.paragraphs["results"]
    assert list(roc.cautions) == ["Not every margin was tested for AI. Give it a threshold, or a decision."]
    assert "not held" not in wording(roc.rerun(threshold={"AI": 1}))


@pytest.mark.parametrize("reference", ["A", "AI"])
def test_in_a_split_plot_a_reader_meets_the_algorithm_on_their_own_cases(reference):
    readers = ROWS.query("modality == 'A' and (reader < 'R2') == (case % 2 == 0)")
    scores = ROWS.query("modality == 'B' and reader == 'R0'").assign(modality="AI")
    roc = se.reader_roc(data=pd.concat([readers, scores]), standalone="AI", reference_modality=reference)
    assert abs(roc.auc_difference.value) == pytest.approx(abs(roc["auc[AI]"].value - roc["auc[A]"].value))
    plotted = roc.figures["changes"].axes[0].lines[1].get_xdata()
    for shown, (_, own) in zip(plotted, readers.groupby("reader"), strict=True):
        alone = roc.rerun(data=pd.concat([own, scores[scores["case"].isin(own["case"])]]))
        assert shown == pytest.approx(alone.auc_difference.value)
    assert "Each rated 100 cases." in roc.paragraphs["results"]
    assert "did not all rate" in roc.paragraphs["methods"]


def test_an_algorithm_may_be_a_column_beside_the_readers_ratings():
    rows = ROWS.query("modality == 'A'").drop(columns="recall")
    scores = ROWS.query("modality == 'B' and reader == 'R0'").drop(columns="recall").assign(modality="score")
    roc = se.reader_roc(
        data=rows.assign(score=rows["case"].map(scores.set_index("case")["rating"])), standalone="score"
    )
    assert roc.auc_difference == roc.rerun(data=pd.concat([rows, scores])).auc_difference
    assert not roc.cautions


def test_blank_decisions_are_not_taken_for_a_no_and_blank_ratings_leave_the_decisions():
    rows = ROWS.assign(recall=np.where(ROWS["recall"], "yes", ""))
    assert "all yes or blank" in stopped(se.reader_roc, data=rows, decision="recall")
    roc = se.reader_roc(data=rows.assign(rating=None), decision="recall", codes={"recall": {"negative": [""]}})
    assert roc.decision_specificity == se.reader_roc(data=ROWS, decision="recall").decision_specificity
