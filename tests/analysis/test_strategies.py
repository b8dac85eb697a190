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
    assert under.verdict.endswith("shown for none.")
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


@pytest.mark.parametrize(("step", "said"), [(1e-4, "met both criteria"), (-1e-4, "although it is in finding cancers")])
def test_the_joint_verdict_turns_at_the_upper_limit_of_the_false_positives(step, said):
    trial = se.mcnemar(diseased=[200, 9, 8], nondiseased=[300, 100, 95], margin=0.9)
    judged = trial.rerun(false_positive_margin=trial.false_positive_ratio.high + step)
    assert said in judged.headline
    assert (judged.false_positive_noninferiority.p < 0.025) == (step > 0)
    assert ("In false positives, the new test is non-inferior" in judged.rerun(margin=None).headline) == (step > 0)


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
        assert "for 20 of them, like whom nobody was verified" in trial.paragraphs["methods"]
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


@pytest.mark.parametrize("name", ["ai_trial", "hpv"])
def test_the_examples_are_labelled_and_published_as_they_are(name):
    trial = analyse("mcnemar", EXAMPLES / f"mcnemar_{name}.yaml")
    published = visible_text(ROOT / f"reports/published/mcnemar_{name}.html")
    assert trial.settings.title.startswith("Synthetic")
    assert all(text in published for text in (*trial.verdict.split("\n\n"), *trial.paragraphs.values())), (
        "run `make publish`"
    )
