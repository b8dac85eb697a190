"""Trials with several strategies, endpoints and subgroups."""

import re

import numpy as np
import pandas as pd
import pytest

import screeneval as se
from support import EXAMPLES, ROOT, analyse, stopped, visible_text, wording


def screened(rng, people=6000):
    """Everyone has a status. The trial itself verifies those whom a reader flags, or whose score is at least 50."""
    cancer = rng.random(people) < 0.05
    looks = 0.8 * rng.normal(size=people) + 2.2 * cancer
    first, second = (1 * (looks + 0.6 * rng.normal(size=people) > 1.5) for _ in range(2))
    histology = np.where(cancer, rng.choice(["dcis", "invasive"], people, p=[0.3, 0.7]), "benign")
    score = (100 / (1 + np.exp(1.2 - looks - 0.6 * rng.normal(size=people)))).round(1)
    groups = {"site": rng.choice(["A", "B", "C"], people), "dense": rng.choice(["yes", "no"], people)}
    return pd.DataFrame({"first": first, "second": second, "score": score, "histology": histology, **groups})


ALL = screened(np.random.default_rng(1))
FLAGGED = ALL.eval("first == 1 or second == 1 or score >= 50")
ROWS = ALL.assign(histology=ALL["histology"].where(FLAGGED))
NEW = {"With AI": "first or score >= 65", "AI alone": "score >= 50", "Both agree": "first and second"}
BY_HAND = {"With AI": "first == 1 or score >= 65", "AI alone": "score >= 50", "Both agree": "first + second == 2"}
ENDPOINTS = {"Cancer": "histology in [dcis, invasive]", "Invasive cancer": "histology == invasive"}
TRIAL = se.mcnemar(data=ROWS, new=NEW, old="first or second", disease=ENDPOINTS, subgroup="site, dense", margin=0.8)
ONE = TRIAL.rerun(new=NEW["With AI"], disease=ENDPOINTS["Cancer"], subgroup=None)


def test_every_comparison_equals_the_two_test_analysis_of_recoded_columns():
    table = TRIAL.tables["comparisons"].fillna({"subgroup": "", "level": ""})
    assert len(table) == 3 * 2 * (5 + 5 * 2)
    for (test, endpoint, column, level), own in table.groupby(["test", "endpoint", "subgroup", "level"]):
        rows = ROWS[ROWS[column] == level] if column else ROWS
        recoded = {"new": rows.eval(BY_HAND[test]), "old": rows.eval("first + second > 0")}
        recoded["disease"] = rows["histology"].map({"benign": 0, "invasive": 1, "dcis": int(endpoint == "Cancer")})
        two, own = se.mcnemar(data=pd.DataFrame(recoded), margin=0.8), own.set_index("measure")
        for key, test_key in (
            ("true_positive_ratio", "mcnemar_diseased"),
            ("false_positive_ratio", "mcnemar_nondiseased"),
        ):
            assert own.loc[key, "value":"p"].tolist() == pytest.approx([*vars(two[key]).values(), two[test_key].p])
        assert column or own["p"]["noninferiority"] == pytest.approx(two.noninferiority.p)


def test_only_the_secondary_comparisons_are_adjusted():
    rows = TRIAL.tables["comparisons"].query("measure == 'true_positive_ratio' and subgroup.isna()")
    assert rows["p_adjusted"].iloc[0] == rows["p"].iloc[0] == TRIAL.mcnemar_diseased.p
    others = rows[1:].sort_values("p")
    assert others["p_adjusted"].tolist() == pytest.approx(
        (others["p"] * [5, 4, 3, 2, 1]).cummax().clip(upper=1).tolist()
    )
    assert TRIAL.true_positive_ratio == ONE.true_positive_ratio


def test_a_secondary_finding_follows_the_adjusted_p_value():
    trial = TRIAL.rerun(margin=0.95, subgroup=None)
    row = trial.tables["margins"].query("`Adjusted p` > 1.5 * p").sort_values("p").iloc[0]
    under, over = (trial.rerun(alpha=2 * row["Adjusted p"] * factor) for factor in (0.9, 1.1))
    assert [each.tables["margins"]["Non-inferior"][row.name] for each in (under, over)] == ["not shown", "yes"]
    assert under.verdict.endswith("was not shown.")
    assert row["Strategy"] in over.verdict.splitlines()[-1]


def test_the_report_shows_it_all_and_a_two_test_report_none_of_it():
    text = wording(TRIAL, figures=True)
    assert not re.search(r"\b(nan|inf|None)\b", text)
    assert TRIAL.tables["rules"]["Positive"][1] == (ROWS["score"] >= 50).sum()
    assert TRIAL.tables["strategies"]["Outcome"].unique().tolist() == [
        "Cancer",
        "Invasive cancer",
        "False positives for cancer",
    ]
    assert TRIAL.tables["subgroups"].groupby("Factor")["New"].sum().tolist() == [TRIAL.tables["strategies"]["n"][0]] * 2
    cited, listed = (set(re.findall(r"\[(\d+)\]", TRIAL.paragraphs[name])) for name in ("methods", "references"))
    assert cited == listed
    assert all(words in TRIAL.paragraphs["references"] for words in ("Holm", "Blackwelder", "screeneval"))
    plain = se.mcnemar(diseased=[10, 21, 24])
    assert not {"rules", "strategies", "margins", "sweep"} & {*plain.tables}


def test_too_many_comparisons_are_refused():
    rows = ROWS.assign(**{f"area_{n}": ROWS.index % n for n in range(40, 45)})
    assert "6 comparisons in each of 210 subgroups" in stopped(TRIAL.rerun, data=rows, subgroup=list(rows)[-5:])


def test_a_named_endpoint_is_what_the_sentences_call_the_disease():
    assert "cases of CIN2+" in ONE.rerun(disease={"CIN2+": ENDPOINTS["Cancer"]}).headline


def test_the_published_hpv_validation():
    """CLART4S (BMC Cancer 2020): 1,052 negative on both, 22 on the new test only, 26 on the old. Others invented."""
    trial = se.mcnemar(
        diseased=[120, 2, 1, 2], nondiseased=[70, 26, 22, 1052], verification="case_control", specificity_margin=0.98
    )
    assert round(trial.specificity_noninferiority.p, 3) == 0.008
    assert not [key for key in trial if key.startswith(("ppv", "npv", "detection", "recall"))]
    assert "a case-control set" in trial.paragraphs["methods"]
    assert not any(words in wording(trial, figures=True) for words in ("per 1,000", "ecall", "Each extra"))
    assert "cannot estimate" in stopped(trial.rerun, screened=5000)
    assert "needs the disease status of the negatives" in stopped(ONE.rerun, specificity_margin=0.98)


@pytest.mark.parametrize(("step", "said"), [(1e-4, "met both criteria"), (-1e-4, "although it was in finding cancers")])
def test_the_joint_verdict_turns_at_the_upper_limit_of_the_false_positives(step, said):
    trial = se.mcnemar(diseased=[200, 9, 8], nondiseased=[300, 100, 95], margin=0.9)
    judged = trial.rerun(false_positive_margin=trial.false_positive_ratio.high + step)
    assert said in judged.headline
    assert (judged.false_positive_noninferiority.p < 0.025) == (step > 0)
    assert (
        "The new test was non-inferior to the old test in false positives" in judged.rerun(margin=None).headline
    ) == (step > 0)


def test_flags_and_recalls_are_counted_apart():
    called = FLAGGED & ((ALL["histology"] != "benign") | (ALL.index % 2 == 0))
    rows = ROWS.assign(called=1 * called, histology=ROWS["histology"].where(called))
    trial, new, old = (
        ONE.rerun(data=rows, recalled="called"),
        ROWS.eval(BY_HAND["With AI"]),
        ROWS.eval("first + second > 0"),
    )
    false = called & (ALL["histology"] == "benign")
    assert trial.false_positive_ratio == ONE.false_positive_ratio
    assert trial.recall_ratio.value == (new & called).sum() / (old & called).sum()
    assert trial.false_recall_ratio.value == (new & false).sum() / (old & false).sum()
    assert "does not say whether" in stopped(trial.rerun, data=rows.assign(called=rows["called"].where(called)))
    assert "who were not called back" in trial.rerun(data=ROWS.assign(called=1 * (ALL.index % 9 > 0))).verdict


def test_missed_work_ups_are_corrected_within_the_pattern_of_all_the_tests():
    """Those whom the third test flags too are nearly all verified, and are likelier to have cancer."""
    rows = screened(np.random.default_rng(2), 200_000)
    attends = np.random.default_rng(3).random(len(rows)) < np.where(rows["score"] >= 50, 0.95, 0.3)
    whole = TRIAL.rerun(data=rows, new={"First": "first", "AI": "score >= 50"}, old="second", subgroup=None)
    partial = whole.rerun(data=rows.assign(histology=rows["histology"].where(attends)), unverified="at_random")
    counts = [each.tables["ratios"]["First"][0] for each in (whole, partial, partial.rerun(new={"First": "first"}))]
    assert counts[1] == pytest.approx(counts[0], abs=3 * np.sqrt(counts[0] * 0.4))
    assert counts[2] > 1.1 * counts[0]


@pytest.mark.parametrize(("stranded", "pooled"), [(20, True), (21, False)])
def test_a_group_that_is_empty_by_chance_is_pooled_openly(stranded, pooled):
    rows = [("A", 1, 1, 1, 30), ("A", 1, 0, 1, 10), ("A", 1, 0, 0, 30), ("B", 1, 1, 1, 30), ("B", 1, 0, None, stranded)]
    study = {"data": pd.DataFrame(rows, columns=["site", "new", "old", "disease", "count"]), "unverified": "at_random"}
    if pooled:
        trial = se.mcnemar(**study, subgroup="site")
        assert trial.tables["subgroups"]["New"].tolist() == [40, 35]
        assert "20 of them were in groups where nobody was verified" in trial.paragraphs["methods"]
    else:
        assert "21 people with these results (new: positive; old: negative; site: B)" in stopped(
            se.mcnemar, **study, subgroup="site"
        )
    study["data"] = study["data"].query("site == 'B' or disease == 0").assign(old=[1, 1, 0])
    assert "positive on the new test only has a disease status" in stopped(se.mcnemar, **study)


@pytest.mark.parametrize("unverified", [None, "at_random", "negative"])
def test_a_threshold_under_the_trials_own_stops_the_run(unverified):
    message = stopped(ONE.rerun, new="first or score >= 40", unverified=unverified)
    assert "From 49.9 down" in message
    assert "From 50.1 up" in stopped(
        ONE.rerun, data=ROWS.eval("score = 100 - score").round(1), new="first or score <= 60", unverified=unverified
    )


@pytest.mark.parametrize("unverified", [None, "at_random", "negative"])
def test_the_sweep_covers_the_range_that_was_verified(unverified):
    swept = ONE.rerun(sweep="score", unverified=unverified)
    points = swept.tables["sweep"]
    assert 49.9 < points["Threshold"].min() < 50.5
    for point in points[::6].itertuples(index=False):
        rerun = ONE.rerun(new=f"first or score >= {point[0]}")
        assert point[3:] == pytest.approx(
            [*vars(rerun.true_positive_ratio).values(), *vars(rerun.false_positive_ratio).values()]
        )
    at, looser = (ONE.rerun(new=f"first or score >= {swept.matched_threshold - step}") for step in (0, 0.3))
    assert at.false_positive_ratio.value <= 1 < looser.false_positive_ratio.value
    assert "chosen on these data" in swept.paragraphs["results"]


def test_the_sweep_in_either_direction_and_with_everyone_verified():
    swept = ONE.rerun(data=ALL, sweep="score", verification="complete")
    mirrored = swept.rerun(data=ALL.eval("score = -score"), new="first or not score > -65")
    assert swept.tables["sweep"]["Threshold"].min() < 5
    assert swept.matched_threshold == -mirrored.matched_threshold == ONE.rerun(sweep="score").matched_threshold
    assert "Nowhere in that range" in ONE.rerun(new="second and score >= 65", sweep="score").paragraphs["matched"]
    assert "must have one threshold" in stopped(ONE.rerun, sweep="first")


@pytest.mark.parametrize(("stranded", "pooled"), [(2, True), (6, False)])
def test_a_whole_pattern_is_pooled_only_if_the_trials_attendance_explains_it(stranded, pooled):
    rows = [(1, 1, 1, 60), (1, 1, None, 5), (1, 0, 1, 10), (1, 0, 0, 30), (0, 1, None, stranded)]
    study = {"data": pd.DataFrame(rows, columns=["new", "old", "disease", "count"]), "unverified": "at_random"}
    if pooled:
        assert se.mcnemar(**study).tables["ratios"]["Old test"][0] == 65 + 2 * 10 / 40
    else:
        assert "None of the 6 people positive on the old test only" in stopped(se.mcnemar, **study)


LARGE = screened(np.random.default_rng(4), 100_000)
DUE = LARGE.eval("first == 1 or second == 1 or score >= 50")
CHANCE = np.random.default_rng(5).random(len(LARGE))


@pytest.mark.parametrize("threshold", [30, 50, 80])
def test_a_sample_of_the_negatives_is_scaled_up_on_the_right_side_of_the_trials_threshold(threshold):
    whole = ONE.rerun(data=LARGE, new=f"score >= {threshold}", verification="complete")
    rows = LARGE.assign(histology=LARGE["histology"].where(DUE | (CHANCE < 0.1)))
    sampled = whole.rerun(data=rows, verification="sampled", unverified="at_random")
    for key in ("sensitivity_new", "sensitivity_old", "true_positive_ratio"):
        assert sampled[key].low < whole[key].value < sampled[key].high < sampled[key].low + 0.08


def test_the_sweep_ends_where_a_third_test_takes_over():
    rows = LARGE.assign(
        histology=LARGE["histology"].where(DUE | (np.where(LARGE["histology"] == "benign", 0.1, 0.8) > CHANCE))
    )
    trial = ONE.rerun(data=rows, unverified="at_random", sweep="score")
    assert trial.tables["sweep"]["Threshold"].min() == 50
    assert "others, whose status the ratios do not use" in trial.paragraphs["methods"]
    assert "From 49.9 down" in stopped(trial.rerun, new="first or score >= 40")


def test_the_sweep_of_whole_scores_is_the_same_with_either_sign():
    rows = ROWS.assign(score=ROWS["score"] // 10)
    at_least, above = (ONE.rerun(data=rows, new=f"first or score {rule}", sweep="score") for rule in (">= 8", "> 7"))
    assert (at_least.tables["sweep"] - above.tables["sweep"]).abs().max().tolist() == [1] + [0] * 8
    assert at_least.matched_threshold == above.matched_threshold + 1


@pytest.mark.parametrize("verification", ["follow_up", "sampled"])
def test_negatives_that_are_not_listed_must_be_counted(verification):
    listed = ALL[FLAGGED | ((ALL.index % 10 == 0) & (verification == "sampled"))]
    trial = ONE.rerun(data=ALL, new="first or score >= 50")
    assert "give the number `screened`" in stopped(trial.rerun, data=listed, verification=verification)
    assert trial.rerun(data=listed, verification=verification, screened=len(ALL)).specificity_new.value > 0.8


def test_a_status_that_is_blank_for_the_benign_is_no_missed_work_up():
    rows = ROWS.assign(invasive=ROWS["histology"].map({"invasive": 1, "dcis": 0}))
    endpoints = {"Cancer": ENDPOINTS["Cancer"], "Invasive": "invasive"}
    assert "but none for Invasive" in stopped(TRIAL.rerun, data=rows, disease=endpoints, unverified="at_random")
    mended = TRIAL.rerun(data=rows, disease=endpoints | {"Invasive": f"{ENDPOINTS['Cancer']} and invasive"})
    assert mended.tables["strategies"]["n"].tolist() == TRIAL.tables["strategies"]["n"].tolist()


def test_results_that_are_missing_for_part_of_a_rule_are_pointed_out():
    rows = ROWS.assign(score=ROWS["score"].where(ROWS.index % 5 > 0))
    trial, whole = ONE.rerun(data=rows), ONE.rerun(data=rows.dropna(subset="score"))
    assert (
        f"Without them too, the true-positive ratio is {whole.true_positive_ratio.value:.2f}"
        in trial.paragraphs["results"]
    )
    assert "1,200 for AI alone" in TRIAL.rerun(data=rows).paragraphs["methods"]
    assert not ONE.rerun(data=rows, codes={"score": {"negative": [""]}}).cautions


def test_a_correction_that_rests_on_few_is_questioned():
    rows = ROWS.assign(histology=ROWS["histology"].where((ROWS["first"] + ROWS["second"] > 0) | (ROWS.index % 10 == 0)))
    assert "name its column as recalled" in ONE.rerun(data=rows, unverified="at_random").cautions[0]


@pytest.mark.parametrize("name", ["ai_trial", "hpv"])
def test_the_examples_are_labelled_and_published_as_they_are(name):
    trial = analyse("mcnemar", EXAMPLES / f"mcnemar_{name}.yaml")
    published = visible_text(ROOT / f"reports/published/mcnemar_{name}.html")
    assert trial.settings.title.startswith("Synthetic")
    assert all(text in published for text in (*trial.verdict.split("\n\n"), *trial.paragraphs.values())), (
        "run `make publish`"
    )


def test_those_whom_only_another_strategy_flagged_are_named_among_the_unverified():
    rows = pd.DataFrame(
        [[1, 0, 1, 1, 20], [1, 0, 0, 0, 30], [1, 0, 0, None, 7], [0, 1, 0, None, 5], [0, 1, 0, 0, 9], [0, 0, 1, 0, 8]],
        columns=["a", "b", "old", "disease", "count"],
    )
    trial = se.mcnemar(data=rows, new={"A": "a", "B": "b"}, unverified="negative")
    assert "7 have no disease status" in trial.verdict
    assert "The 12 without a disease status (5 of them negative on both A and the old" in trial.paragraphs["methods"]
