import re

import pandas as pd
import pytest

import screeneval as se
from support import EXAMPLES, analyse, reference, stopped, wording


def counted(*rows, columns="new old disease count", **parameters):
    return se.mcnemar(data=pd.DataFrame(rows, columns=columns.split()), **parameters)


def test_the_example_reproduces_the_paper():
    trial = analyse("mcnemar", EXAMPLES / "mcnemar.yaml")
    assert round(trial.mcnemar_diseased.statistic, 3) == 0.089
    assert round(trial.mcnemar_nondiseased.statistic, 1) == 9.6
    assert trial.true_positive_ratio.value == pytest.approx(31 / 34)
    assert all(words in wording(trial, figures=True) for words in ("unknown", "50.4"))
    assert not [key for key in trial if key.startswith(("sensitivity", "specificity", "npv"))]


@pytest.mark.parametrize("row", reference("paired_tables").to_numpy().tolist(), ids=lambda row: row[0])
def test_every_reference_table_gets_a_worded_result(row):
    trial = se.mcnemar(diseased=row[1:4], nondiseased=row[4:7], screened=row[7], alpha=round(1 - row[8], 2), margin=0.9)
    assert not re.search(r"\b(nan|inf|None)\b|[( ](\d[\d.]*) to \2\)", wording(trial, figures=True))
    assert all(each.get("p", 0) <= 1 for each in trial.to_dict().values())


@pytest.mark.parametrize(
    ("diseased", "margin", "headline"),
    [
        ([50, 20, 5], None, "The new test found more cancers than the old test."),
        ([50, 5, 20], None, "The new test found fewer cancers than the old test."),
        ([50, 14, 5], None, "The two tests did not differ significantly in the cancers they found."),
        ([0, 0, 0], 0.9, "No cancers were found, so the tests' sensitivities cannot be compared."),
        ([50, 20, 5], 0.9, "was non-inferior to the old test, and found more cancers."),
        ([300, 5, 5], 0.9, "was non-inferior to the old test in finding cancers. It was not shown to find more."),
        ([900, 5, 20], 0.9, "was non-inferior to the old test, but found significantly fewer cancers."),
        ([50, 5, 20], 0.9, "was not shown to be non-inferior to the old test, and found significantly fewer cancers."),
        ([25, 0, 0], 0.9, "was not shown to be non-inferior to the old test in finding cancers."),
    ],
)
def test_the_headline(diseased, margin, headline):
    assert se.mcnemar(diseased=diseased, margin=margin).headline.endswith(headline)


def test_non_inferiority_turns_at_the_lower_limit():
    trial = se.mcnemar(diseased=[100, 8, 9])
    below, above = (trial.rerun(margin=trial.true_positive_ratio.low + step) for step in (-1e-4, 1e-4))
    assert " was non-inferior" in below.headline
    assert "The lower limit was above" in below.verdict
    assert "not shown to be non-inferior" in above.headline
    assert "The lower limit was not above" in above.verdict
    assert "one-sided level of 0.025" in above.paragraphs["methods"]


def test_significance_turns_at_alpha():
    trial = se.mcnemar(diseased=[50, 14, 5])
    under, over = (trial.rerun(alpha=trial.mcnemar_diseased.p + step).verdict for step in (-1e-4, 1e-4))
    assert "not a significant difference" in under
    assert "does not show that the tests are equivalent" in trial.rerun(alpha=0.01).verdict
    assert "significantly more" in over
    assert "equivalent" not in over


@pytest.mark.parametrize(
    ("diseased", "nondiseased", "said", "unsaid"),
    [
        ([50, 20, 5], [90, 60, 10], "Each extra cancer found by the new test came with 3.3", "fewer"),
        ([50, 5, 20], [90, 10, 60], "Each extra cancer found by the old test came with 3.3", "significantly more"),
        ([50, 6, 5], [90, 60, 10], "): significantly more", "Each extra"),
        ([50, 20, 5], [90, 10, 60], "): significantly fewer", "Each extra"),
        ([50, 20, 5], [0, 0, 0], "There were no false recalls", "Each extra"),
        ([50, 20, 5], None, "There were 70 cancers", "false recalls"),
    ],
)
def test_the_cost_in_false_recalls(diseased, nondiseased, said, unsaid):
    trial = se.mcnemar(diseased=diseased, nondiseased=nondiseased)
    assert said in trial.verdict
    assert unsaid not in trial.verdict
    assert ("Fieller" in trial.paragraphs["methods"]) == ("Each extra" in trial.verdict)


@pytest.mark.parametrize(
    ("diseased", "test", "borderline"),
    [
        ([40, 5, 0], "corrected", True),
        ([40, 0, 5], "corrected", True),
        ([40, 5, 0], "plain", False),
        ([40, 5, 4], "exact", False),
    ],
)
def test_a_disagreement_of_interval_and_test_is_in_the_same_sentence(diseased, test, borderline):
    trial = se.mcnemar(diseased=diseased, test=test)
    for text in (trial.verdict, trial.paragraphs["results"]):
        assert bool(re.search(r"a ratio of [^:]+: not a significant .+\), although the interval", text)) == borderline


def test_storm_gives_its_published_rates():
    trial = analyse("mcnemar", EXAMPLES / "storm.yaml")
    assert (1000 * trial.tables["rates"]["Rate (95% CI)"][:3]).round(1).tolist() == [8.1, 5.3, 2.7]
    assert trial.mcnemar_diseased.p < 0.0001


def test_an_export_is_corrected_for_missed_work_ups():
    trial, rows = analyse("mcnemar", EXAMPLES / "synthetic_trial.yaml"), pd.read_csv(EXAMPLES / "synthetic_trial.csv")
    rows = rows[rows["reader_2"].notna() | (rows["reader_1"] == "yes")]
    tests = {
        "first": rows["reader_1"] == "yes",
        "ai": rows["ai"] != "clear",
        "second": rows["reader_2"].isin([0, 4, 5]),
    }
    cells = [*tests.values(), rows["ai"], rows["reader_2"].isna(), rows["density"]]
    cancers = rows["cancer"].fillna(rows.groupby(cells)["cancer"].transform("mean"))
    new, old = (cancers[tests["first"] | tests[other]].sum() for other in ("ai", "second"))
    assert trial.true_positive_ratio.value == pytest.approx(new / old, abs=1e-4)
    assert all(words in wording(trial) for words in ("an estimated", "same risk", "Verified only", "sandwich"))
    plain = wording(trial.rerun(unverified="negative"))
    assert "counted as not having cancer" in plain
    assert "an estimated" not in plain


def test_a_strategy_that_contains_the_other():
    rows = (1, 1, 1, 200), (0, 1, 1, 8), (0, 0, None, 900)
    larger = counted(*rows, columns="a b disease count", new="a,b", old="a", margin=0.9)
    assert larger.headline == "By design, the new test cannot find fewer cancers than the old test. It found 8 more."
    assert "Non-inferiority holds by design" in larger.verdict
    assert "Non-inferiority was assessed" not in larger.paragraphs["methods"]
    smaller = larger.rerun(new="a", old="a,b")
    assert (
        "was non-inferior to the old test, but found significantly fewer cancers. By design, the old"
        in smaller.headline
    )
    assert "holds by design" not in smaller.verdict
    assert "By design" not in larger.rerun(new="a", old="b").verdict


@pytest.mark.parametrize(("new_only", "finding"), [(2, "was not shown to differ"), (60, "differed")])
def test_heterogeneity(new_only, finding):
    rows = [(1, 1, 1, 100, site) for site in "AB"] + [(1, 0, 1, 2, "A"), (1, 0, 1, new_only, "B"), (0, 1, 1, 40, None)]
    trial = counted(*rows, columns="new old disease count site", subgroup="site")
    assert f"The true-positive ratio {finding} by site" in trial.paragraphs["results"]
    assert "not recorded are left out" in trial.paragraphs["heterogeneity"]
    assert trial.heterogeneity.df == 1
    assert trial.tables["subgroups"]["Subgroup"].tolist() == ["A", "B", "Not recorded"]


@pytest.mark.parametrize(("negatives", "screened", "warned"), [(19, None, True), (20, None, False), (19, 5000, False)])
def test_a_file_of_mostly_positives_is_questioned(negatives, screened, warned):
    trial = counted((1, 1, 1, 10), (1, 1, 0, 10), (0, 0, None, negatives), screened=screened)
    assert any("yet most are positive" in text for text in trial.cautions) == warned


def test_half_may_be_excluded_and_their_cancers_are_counted():
    trial = counted((1, 1, 1, 5), (0, 0, 0, 5), (None, 1, 1, 3), (None, 0, 0, 7))
    assert "The 10 excluded for lack of a test result include 3 cancers" in trial.cautions[0]
    assert trial.rerun(screened=100).tables["rates"]["n/N"][0] == "5/90"


@pytest.mark.parametrize(("people", "each"), [(30, 1), (30, 2)])
def test_clusters_are_counted(people, each):
    trial = counted(
        *[(1, who % 2, 1, who) for who in range(people)] * each, columns="new old disease who", cluster="who"
    )
    assert (f"{people * each} cancers with the new test" in trial.verdict) == (each == 1)
    assert ("60 screens with cancer that were verified belong to 30 clusters" in trial.verdict) == (each == 2)


@pytest.mark.parametrize(
    ("centres", "said"), [(1, "cannot be tested"), (5, "in only 5 clusters"), (12, "belong to 12")]
)
def test_few_centres_are_pointed_out_also_in_what_is_pasted(centres, said):
    rows = [
        (*pattern, 1, 20 + 9 * (at + sum(pattern)) % 7 * pattern[0], at)
        for at in range(centres)
        for pattern in ((1, 1), (1, 0), (0, 1))
    ]
    trial = counted(*rows, columns="new old disease count centre", cluster="centre", margin=0.9)
    assert said in trial.paragraphs["results"]
    assert bool(trial.cautions) == (centres < 12)
    assert not re.search(r"\bnan\b", wording(trial, figures=True))


def test_complete_verification_gives_accuracy():
    trial = se.mcnemar(diseased="40,25,8,12", nondiseased="60,90,30,2000", verification="complete")
    assert trial.sensitivity_new.value == pytest.approx(65 / 85)
    assert trial.sensitivity_ratio == trial.true_positive_ratio
    assert trial.specificity_difference.low < trial.specificity_difference.value == pytest.approx(-60 / 2180)
    assert trial.detection_difference.value == pytest.approx(17 / 2265)
    assert "unknowns" not in trial.paragraphs
    assert "everyone must be counted" in stopped(trial.rerun, screened=3000)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "needs `diseased`"),
        ({"new_label": "HPV"}, "needs `diseased`"),
        ({"diseased": "1,2,3", "data": "x.csv"}, "cannot be used together"),
        ({"subgroup": "site"}, "needs `data`"),
        ({"data": "absent.csv"}, "There is no file"),
    ],
)
def test_incomplete_studies_are_refused(parameters, message):
    assert message in stopped(se.mcnemar, **parameters)


def test_what_the_report_says_of_the_file():
    rows = [(1, 1, 1, 9, "a"), ("?", 0, 0, 2, "a"), (0, "?", 1, 3, "b"), (1, 0, 0, 7, "b"), (None, "?", 0, 1, "b")]
    codes = {test: {"indeterminate": ["?"]} for test in ("new", "old")}
    trial = counted(*rows, columns="new old disease count site", codes=codes, subgroup="site", alpha=0.1)
    said = ("the 5 with an indeterminate", "different people", "no rates per 1,000", "positive ratio, p", "90% score")
    assert all(words in wording(trial) for words in said)
    assert not any(words in wording(trial.rerun(screened=99, cluster="site", subgroup=None)) for words in said[1:4])
