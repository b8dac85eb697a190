from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import screeneval as se
from screeneval.inputs.codes import MISSING, NEGATIVE, POSITIVE
from screeneval.inputs.rules import conditions, evaluate, implies, parse
from support import stopped, wording

ROWS = pd.DataFrame(
    {
        "Reader 1": [1, 0, 0, 1, 0, 0] * 10,
        "AI score (%)": [80, 53.4, 53.3, 5, None, 60] * 10,
        "old": [1, 1, 0, 0, 1, 0] * 10,
        "histology": ["Invasive", "DCIS", None, "benign", "benign", "benign"] * 10,
    }
)
STUDY = {"data": ROWS, "new": "Reader 1", "disease": "histology in [dcis, invasive]"}
rules = st.recursive(
    st.sampled_from("abc"),
    lambda parts: (
        st.builds("not ({})".format, parts)
        | st.builds("({}) {} ({})".format, parts, st.sampled_from(["and", "or"]), parts)
    ),
    max_leaves=6,
)


@given(rules)
def test_a_rule_follows_three_valued_logic(text):
    """As does pandas, in which a missing value is NA."""
    values = pd.DataFrame(product([True, False, None], repeat=3), columns=list("abc"), dtype="boolean")
    rule = parse(text, ())
    results = {
        each: values[each.column].map({True: POSITIVE, False: NEGATIVE}).fillna(MISSING).to_numpy(int)
        for each in conditions(rule)
    }
    expected = eval(text.replace("not", "~").replace("and", "&").replace("or", "|"), {}, dict(values.items()))
    assert evaluate(rule, results).tolist() == [MISSING if each is pd.NA else POSITIVE * each for each in expected]
    assert parse(str(rule), ()) == rule


@given(rules, rules)
def test_one_rule_is_said_to_imply_another_only_if_it_does(first, second):
    if implies(parse(first, ()), parse(second, ())):
        for values in product([True, False], repeat=3):
            assert eval(f"not ({first}) or ({second})", dict(zip("abc", values, strict=True)))


@pytest.mark.parametrize(
    ("first", "second", "implied"),
    [
        ("s > 5", "s >= 5", True),
        ("s >= 5", "s > 5", False),
        ("s < 4", "s < 5", True),
        ("s < 4", "s > 3", False),
        ("g == 16", "g in [16, 18]", True),
        ("g != 16", "g not in [16, 18]", False),
    ],
)
def test_thresholds_and_lists_imply_one_another(first, second, implied):
    assert implies(parse(first, ()), parse(second, ())) == implied


@pytest.mark.parametrize(
    ("rule", "flagged"),
    [
        ("reader_1 or `AI score (%)` >= 53.4", 40),
        ("Reader 1 OR `ai score (%)` > 53.4", 30),
        ("reader_1 or `AI score (%)` ≥ '53,4'", 40),
        (["reader_1", "`AI score (%)` < 53.4"], 30),
        ("not reader_1 and old or reader_1 and not old", 30),
        ("reader_1 = 1.0", 20),
        ("reader_1 not in (1)", 40),
    ],
)
def test_rules_as_people_type_them(rule, flagged):
    trial = se.mcnemar(**STUDY | {"new": rule}, unverified="negative")
    assert trial.tables["rules"]["Positive"][0] == (trial.data["new"] == "positive").sum() == flagged


@pytest.mark.parametrize("name", ["a or b", "score >= 5", "AI (v2)", "Reader 1: recall", "not done", "x, y"])
def test_text_that_is_a_columns_name_is_that_column(name):
    trial = se.mcnemar(**STUDY | {"data": ROWS.rename(columns={"Reader 1": name}), "new": name})
    assert trial.true_positive_ratio.value == 0.5


@pytest.mark.parametrize(
    ("rule", "message", "at"),
    [
        ("reader_1 or or old", "a column's name", 12),
        ("reader_1 | old", "`or` or `not` in place of |", 9),
        ("(reader_1 or old", ") is expected", 16),
        ("reader_1 >= high", "the threshold is not a number", 12),
        ("reader_1 in 1, 2", "a list in [ ]", 12),
        ("`reader_1 or old", "this ` is not closed", 0),
        ("__import__('os').system('x')", "`and` or `or` is expected", 10),
        ("reader_1 > 1 > 0", "`and` or `or` is expected", 13),
        ("(" * 30 + "old" + ")" * 30, "nested at most 20", 21),
    ],
)
def test_a_mistake_is_pointed_at(rule, message, at):
    problem, shown, pointer = stopped(se.mcnemar, **STUDY | {"new": {"Mine": rule}}).splitlines()
    assert problem.startswith("The rule for 'Mine' in `new`")
    assert (message in problem, shown, pointer) == (True, f"  {rule}", " " * (at + 2) + "^")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"new": "raeder_1 or old"}, "Did you mean `Reader 1`"),
        ({"new": "old or old"}, "be the same rule"),
        ({"new": "histology == invasive"}, "must not name the same columns"),
        ({"new": "old or " * 400 + "old"}, "limit of 2,000"),
        ({"new": {str(n): "reader_1" for n in range(11)}}, "1 to 10 strategies"),
        ({"disease": {str(n): "histology == dcis" for n in range(6)}}, "1 to 5 endpoints"),
        ({"disease": "histology in [dcis, invasve]"}, "no row has 'invasve'.*Did you mean 'invasive'"),
        ({"disease": "histology == malignant"}, "Its values are 'benign', 'dcis', 'invasive'"),
        ({"disease": "histology == dcis or invasive"}, "is another value, use `in"),
        ({"disease": "histology == dcis, invasive"}, "for several values"),
        ({"new": "`AI score (%)` > 53,4"}, "with a decimal point"),
        ({"new": "`AI score (%)` > 80"}, "no row meets"),
        (
            {"data": ROWS.replace("Invasive", "invasive/DCIS"), "disease": "histology == dcis"},
            "holds a value of the rule",
        ),
        (
            {
                "data": ROWS.replace({"benign": "NA", "DCIS": "?"}),
                "disease": "histology == invasive",
                "codes": {"histology": {"missing": ["NA"]}},
            },
            "may stand for no result",
        ),
        ({"disease": "histology >= 2"}, "is not a number"),
        ({"data": ROWS.replace("benign", "Unknown")}, "'unknown' may stand for no result"),
        ({"data": ROWS.fillna({"AI score (%)": -99}), "new": "`AI score (%)` > 60"}, "-99 lies apart"),
        ({"data": ROWS.fillna({"AI score (%)": 999}), "new": "`AI score (%)` > 60"}, "999 lies apart"),
        ({"data": ROWS.assign(patient_id=range(60)), "new": "patient_id > 3"}, "must not appear"),
    ],
)
def test_a_rule_that_does_not_fit_the_file_stops_the_run(changes, message):
    with pytest.raises(se.InputError, match=message):
        se.mcnemar(**STUDY | changes)


def test_a_value_that_no_row_has_is_pointed_out():
    assert (
        "No row has sarcoma" in se.mcnemar(**STUDY | {"disease": "histology in [dcis, invasive, sarcoma]"}).cautions[-1]
    )


def test_a_secondary_endpoint_may_have_no_case():
    trial = se.mcnemar(**STUDY | {"disease": {"Cancer": STUDY["disease"], "Sarcoma": "histology == sarcoma"}})
    assert trial.tables["strategies"]["n"].tolist()[:2] == [10, 0]
    assert "No row has sarcoma" in wording(trial, figures=True)


def test_the_recoding_shows_the_rule_as_it_was_written():
    read = (
        se.mcnemar(**STUDY | {"disease": "histology != benign"})
        .tables["recoding"]
        .query("Column == 'histology != benign'")
    )
    assert dict(zip(read["Value"], read["Read as"], strict=True)) == {
        "(blank)": "missing",
        "benign": "negative",
        "dcis": "positive",
        "invasive": "positive",
    }


def test_codes_say_which_scores_are_missing_or_indeterminate():
    rows = ROWS.assign(score=np.tile(["80", "failed", "NA", "<5", "70", "60"], 10))
    codes = {"score": {"missing": ["NA"], "indeterminate": ["failed"], "negative": ["<5"]}}
    trial = se.mcnemar(**STUDY | {"data": rows, "new": "score > 65"}, codes=codes)
    assert trial.tables["rules"].iloc[0].tolist() == ["New test", "score > 65", 20, 10, 10]
    assert "the 10 with an indeterminate" in wording(trial)
