import re

import numpy as np
import pandas as pd
import pytest

import screeneval as se
from support import EXAMPLES, REFERENCE, outside, ratings, stopped, wording


def test_one_reader_with_population_counts():
    roc = se.reader_roc(data=REFERENCE / "strat_ordinal.csv", population=REFERENCE / "strat_ordinal_strata.csv")
    assert (roc.auc.value, roc.auc.se) == pytest.approx((0.7550461718628, 0.0290312211462), abs=1e-9)
    assert all(
        words in roc.verdict
        for words in ("population's AUC was 0.755", "raw AUC of the case set was 0.640", "non_b0, for one")
    )
    assert "so they were not used" in roc.rerun(population=None).cautions[0]


def test_a_reversed_scale_is_reported_as_it_is():
    roc = se.reader_roc(data=REFERENCE / "hanley_mcneil_1982.csv", scale="5,4,3,2,1")
    assert roc.auc.value == pytest.approx(1 - 0.8931710615280595)
    assert "direction of the scale" in roc.cautions[0]
    assert not roc.rerun(scale=None).cautions


def test_the_report_matches_mrmcaov():
    roc = se.reader_roc(data=outside("vandyke"), reference_modality=2)
    assert roc["classic_auc[1]"].low == pytest.approx(0.8253460774456577, abs=1e-9)
    assert (roc.auc_difference.value, roc.classic_auc_difference.p) == pytest.approx(
        (-0.043800322061, 0.051233030825), abs=1e-9
    )
    assert roc.tables["classic"]["p"].iloc[-1] == roc.classic_auc_difference.p <= roc.auc_difference.p
    assert roc.auc_difference.se == roc.classic_auc_difference.se


@pytest.mark.parametrize(
    ("gains", "finding"),
    [((1, 3), "significantly higher"), ((3, 1), "significantly lower"), ((1, 1), "not a significant")],
)
def test_the_verdict_on_a_difference(gains, finding):
    verdict = se.reader_roc(data=ratings(gains=gains)).verdict
    assert "The difference in AUC, B minus A" in verdict
    assert finding in verdict
    assert ("does not show that they are equivalent" in verdict) == (gains == (1, 1))


def test_significance_turns_at_alpha():
    roc = se.reader_roc(data=ratings(gains=(1, 1.7)))
    assert [
        "not a significant" in roc.rerun(alpha=roc.auc_difference.p * factor).verdict for factor in (0.99, 1.01)
    ] == [True, False]


def test_non_inferiority_turns_at_the_lower_limit():
    roc = se.reader_roc(data=ratings(), reference_modality="a")
    wide, narrow = (roc.rerun(margin=step - roc.auc_difference.low) for step in (1e-4, -1e-4))
    assert "B was non-inferior" in wide.verdict
    assert "B was not shown to be non-inferior" in narrow.verdict
    assert f"to exceed −{wide.settings.margin:.6g}" in wide.paragraphs["methods"]
    assert not wide.cautions
    assert "The reference was taken to be A" in wide.rerun(reference_modality=None).cautions[0]


def test_a_difference_without_variance_is_not_tested():
    rows = ratings(gains=[1])
    verdict = se.reader_roc(data=pd.concat([rows, rows.assign(modality="B")]), margin=0.05).verdict
    assert "cannot be tested" in verdict
    assert "non-inferior" not in verdict


@pytest.mark.parametrize(("readers", "weight"), [(4, None), (1, None), (4, "w")])
def test_every_design_gets_the_score_interval(readers, weight):
    roc = se.reader_roc(data=ratings(readers, gains=[2]).assign(w=1), weight=weight)
    assert roc.auc.low < roc.classic_auc.low < roc.auc.high < roc.classic_auc.high
    assert ("Obuchowski-Rockette" in roc.paragraphs["methods"]) == ("mean of 4 readers" in roc.verdict) == (readers > 1)


def test_three_modalities_are_each_compared_with_the_reference():
    roc = se.reader_roc(data=ratings(gains=(1, 2, 3)), reference_modality="B")
    assert roc["auc_difference[A]"].value < 0 < roc["auc_difference[C]"].value
    smaller, larger = sorted(roc.auc_difference.values(), key=lambda change: change.p)
    assert (smaller.p_adjusted, larger.p_adjusted) == (2 * smaller.p, max(2 * smaller.p, larger.p))
    between = roc.rerun(alpha=1.5 * smaller.p)
    assert "significantly" not in between.verdict
    assert "although the interval, which is not adjusted for the other comparisons, excludes 0" in between.verdict
    assert "Holm" in roc.paragraphs["methods"]
    assert "which nobody rated" in stopped(roc.rerun, reference_modality="D")


def test_panels_that_differ_are_described():
    rows = pd.read_csv(EXAMPLES / "synthetic_ratings.csv").query("modality == 'Unaided' or reader == 'Reader 1'")
    verdict = se.reader_roc(data=rows, key=EXAMPLES / "synthetic_key.csv").verdict
    assert all(
        words in verdict for words in ("6 readers for Unaided and 1 reader for With AI", "the 1 reader who used both")
    )
    assert "is not compared" not in verdict
    apart = se.reader_roc(data=ratings().query("(modality == 'A') == (reader == 'R0')"))
    assert "is not compared" in apart.verdict
    assert "no reader rated both" in stopped(apart.rerun, margin=0.05)


@pytest.mark.parametrize(("cases", "warned"), [(18, True), (20, False)])
def test_thin_strata_are_questioned(cases, warned):
    assert (
        any("fewer than 10" in text for text in se.reader_roc(data=ratings(cases=cases, gains=[3])).cautions) == warned
    )


def test_counts_are_the_cases_that_they_stand_for():
    counts = pd.read_csv(REFERENCE / "hanley_mcneil_1982.csv")
    listed = counts.loc[counts.index.repeat(counts["count"]), ["disease", "rating"]]
    ours, theirs = (pd.json_normalize(se.reader_roc(data=rows).to_dict()) for rows in (counts, listed))
    pd.testing.assert_frame_equal(ours, theirs)


def test_huge_counts_are_resampled_as_small_ones_are():
    counts = pd.read_csv(REFERENCE / "hanley_mcneil_1982.csv")
    small, huge = (se.reader_roc(data=counts.assign(count=counts["count"] * times)) for times in (100, 10**8))
    assert 1000 * huge.partial_auc.se == pytest.approx(small.partial_auc.se, rel=0.1)
    assert "10,900,000,000 usable ratings" in huge.paragraphs["results"]


def test_listing_every_case_twice_changes_nothing_once_clustered():
    rows = ratings()
    twice = pd.concat([rows.assign(woman=rows["case"], case=rows["case"] * 2 + side) for side in (0, 1)])
    once, clustered = se.reader_roc(data=rows), se.reader_roc(data=twice, cluster="woman")
    for key in ("auc[A]", "auc_difference"):
        assert (clustered[key].value, clustered[key].se) == pytest.approx((once[key].value, once[key].se))
        assert clustered[key].low == pytest.approx(once[key].low)
    assert clustered["partial_auc[A]"].se == pytest.approx(once["partial_auc[A]"].se, rel=0.1)
    assert (
        "160 cases, 80 of them with cancer, and gave 1,280 usable ratings. The 160 cases belong to 80 clusters "
        "(woman), 40 of" in wording(clustered)
    )
    assert "cancers" not in wording(clustered)


def test_a_cluster_across_both_classes_agrees_with_the_jackknife():
    rows = ratings(readers=1, cases=300, gains=[1])
    woman = rows["case"] % 100
    rows = rows.assign(woman=woman, rating=rows["rating"] + 2 * np.random.default_rng(2).normal(size=100)[woman])
    left_out = [se.reader_roc(data=rows[woman != each], cluster="woman").auc.value for each in range(100)]
    clustered = se.reader_roc(data=rows, cluster="woman").auc.se
    assert clustered == pytest.approx(np.std(left_out) * 99**0.5, rel=0.02)
    assert clustered < 0.8 * se.reader_roc(data=rows, ignore="woman").auc.se


def test_sampling_weights_agree_with_every_pair_and_the_jackknife():
    rows = ratings(readers=1, cases=400, gains=[1]).assign(w=np.random.default_rng(3).uniform(1, 9, 400))
    cancers, others = rows[:200], rows[200:]
    above = np.greater.outer(cancers["rating"].to_numpy(), others["rating"].to_numpy())
    weights = np.array([cancers["w"], others["w"]])

    def auc(weights):
        return weights[0] @ above @ weights[1] / weights.sum(axis=1).prod()

    left_out = np.array([auc(weights * (np.arange(400) != at).reshape(2, -1)) for at in range(400)]).reshape(2, -1)
    roc = se.reader_roc(data=rows, weight="w")
    assert (roc.auc.value, roc.raw_auc) == pytest.approx((auc(weights), above.mean()))
    assert roc.auc.se == pytest.approx((199 * left_out.var(axis=1).sum()) ** 0.5, rel=0.01)
    assert all(words in roc.verdict for words in ("population's AUC", "ignores the sampling weights"))
    assert "above 0" in stopped(roc.rerun, data=rows.assign(w=rows["w"].where(rows["case"] > 0)))


def missing(rows):
    roc = se.reader_roc(data=rows)
    total = roc.tables["audit"]["Missing"].sum()
    assert (f"could not be used (missing: {total})" in roc.paragraphs["results"]) == bool(total)
    return total


ROWS = ratings()
WHO, WAY, CASE = ROWS["reader"].str[1].astype(int), (ROWS["modality"] == "B").astype(int), ROWS["case"]
DESIGNS = {
    "crossed": CASE >= 0,
    "crossover": (CASE + WHO) % 2 == WAY,
    "crossover at random": np.random.default_rng(4).integers(2, size=(4, 80))[WHO, CASE] == WAY,
    "cases nested in modality": CASE % 2 == WAY,
    "cases nested in reader": CASE % 4 == WHO,
    "split plot": CASE % 2 == WHO % 2,
    "three of four readers a case": CASE % 4 != WHO,
    "one reader reads all, the others a share": (WHO == 0) | (CASE % 3 == WHO - 1),
    "each case read by two": (CASE - WHO) % 4 < 2,
}


@pytest.mark.parametrize("design", DESIGNS)
def test_a_design_is_not_a_defect(design):
    read = DESIGNS[design]
    assert missing(ROWS[read]) == missing(ROWS.assign(rating=ROWS["rating"].where(read))) == 0
    lost = ROWS[read].index[[3, -5]]
    assert missing(ROWS.assign(rating=ROWS["rating"].drop(lost))[read]) == 2


@pytest.mark.parametrize(
    "lost", [(WHO == 1) & (CASE % 8 == 0), (WHO == 1) & (WAY == 1) & (CASE % 4 > 0), (WAY == 1) & (CASE == 5)]
)
def test_attrition_is_counted_whether_the_rows_are_blank_or_absent(lost):
    assert missing(ROWS.assign(rating=ROWS["rating"].mask(lost))) == lost.sum()
    assert missing(ROWS[~lost]) == lost.sum()


def test_heavy_attrition_is_no_design():
    lost = np.random.default_rng(5).random(len(ROWS)) < 0.4
    assert missing(ROWS.assign(rating=ROWS["rating"].mask(lost))) == lost.sum()
    assert missing(ROWS.assign(rating=ROWS["rating"].mask((WHO == 0) & (WAY == 1)))) == 80
    assert missing(ROWS[(WHO == 0) | (CASE % 2 == 0)]) == 3 * 2 * 40


def test_the_tables_and_paragraphs_fit_the_study():
    roc = se.reader_roc(data=ROWS, alpha=0.1, margin=0.1)
    assert roc.tables["readers"]["Reader"].tolist() == ["R0", "R1", "R2", "R3", "Mean"] * 2
    assert all(
        words in wording(roc, figures=True)
        for words in ("AUC (90% CI)", "Estimate (90% CI)", "lower 90% limit", "Faint")
    )
    assert all(words not in wording(roc) for words in ("did not all rate", "differ by modality"))
    assert "did not all rate" in roc.rerun(data=ROWS[DESIGNS["split plot"]]).paragraphs["methods"]
    assert "differ by modality" in roc.rerun(data=ROWS[(WHO > 0) | (WAY == 0)]).paragraphs["results"]
    assert list(se.reader_roc(data=ratings(1, gains=[1])).tables["readers"])[:2] == ["Reader", "Ratings"]
    assert list(roc.curves) == ["modality", "reader", "fpf", "tpf"]


def test_a_limit_is_printed_apart_from_the_margin():
    roc = se.reader_roc(data=ROWS)
    limit = round(-roc.auc_difference.low, 3)
    assert re.search(r"CI −0\.\d{4,} to", roc.rerun(margin=limit).verdict)


@pytest.mark.parametrize(("specificity", "given"), [(0.69, False), (0.71, True), (0.89, True), (0.91, False)])
def test_no_sensitivity_is_read_from_a_chord_to_a_corner(specificity, given):
    rows = pd.DataFrame({"disease": [0] * 3 + [1] * 3, "rating": [1, 2, 3] * 2, "count": [70, 20, 10, 10, 30, 60]})
    roc = se.reader_roc(data=rows, specificity=specificity)
    assert (roc.sensitivity.value > 0) == given
    assert ("which cover 70.0% to 90.0%" in roc.paragraphs["results"]) != given


@pytest.mark.parametrize(("thin", "given"), [(3, False), (4, True)])
def test_a_class_that_rests_on_too_few_cases_gets_no_interval(thin, given):
    rows = ratings(gains=(1, 2)).assign(stratum=np.where(80 - thin <= CASE, "usual", "rare"))
    strata = pd.DataFrame({"disease": [0, 0, 1], "stratum": ["usual", "rare", "rare"], "population": [9000, 1000, 50]})
    roc = se.reader_roc(data=rows, population=strata, margin=0.05)
    assert [each.low > -1 for each in (roc["auc[A]"], roc.auc_difference)] == [given] * 2
    assert ("worth only 3.7 independent cases" in roc.paragraphs["results"]) != given
    assert ("non-inferior" in roc.verdict) == given
    assert "so the estimates are rough" in roc.paragraphs["results"]


def test_worklists_that_are_all_but_blank_stop_the_run():
    assert "Most ratings are missing" in stopped(
        se.reader_roc, data=ROWS.assign(rating=ROWS["rating"].where(CASE % 4 == 0))
    )
