"""Files that once gave a wrong report, a leak or a false refusal."""

import pytest

from screeneval.errors import InputError
from support import FAULTS, analyse, wording

NA_IS_MISSING = {"missing": ["NA"]}


def study(report, name, **changes):
    return analyse(report, FAULTS / f"{name}.yaml", **changes)


@pytest.mark.parametrize(
    ("report", "name", "changes", "message"),
    [
        ("mcnemar", "error_cells", {}, "`disease`, row 4: #REF! is a spreadsheet's error"),
        ("mcnemar", "hidden_sheet", {}, "no column `disease`"),
        ("mcnemar", "sheet_per_site", {}, "'North', 'South' may each hold.*`sheet`"),
        ("mcnemar", "sheet_per_site", {"sheet": "North,South"}, "sheet 'South', has no column `disease`"),
        ("mcnemar", "counts_by_site", {}, "`n`.*name it as `count`"),
        ("mcnemar", "unrelated_count", {}, "would multiply them.*`ignore`"),
        ("mcnemar", "repeated_person", {}, "`patient_id`.*name it as `cluster`"),
        ("mcnemar", "redcap", {}, "other rows of the same person"),
        ("mcnemar", "redcap", {"cluster": None, "codes": None, "unverified": None}, "other rows of the same person"),
        ("mcnemar", "id_as_subgroup", {}, "must not appear in a report"),
        ("mcnemar", "user_missing", {"codes": None}, "no agreed meaning: 'inadequate'"),
        ("mcnemar", "aliases", {}, "^.{,150}aliases included.{,50}$"),
        ("case_set", "na_person", {}, "`stratum`, row 2: 'NA' is in 12 rows"),
        ("case_set", "na_person", {"codes": {"stratum": NA_IS_MISSING}}, "`person`, row 3: 'NA' is in 30 rows"),
        ("reader_roc", "not_rated", {}, "9 is labelled 'not rated'"),
        ("reader_roc", "typo_rating", {}, "1 of 755, the first in row 52"),
        ("reader_roc", "typo_rating", {"range": [0, 100]}, "row 52: '755' is outside `range`"),
        ("reader_roc", "some_percent", {}, "per cent sign"),
        ("reader_roc", "birads_without_1", {}, "BI-RADS 0"),
        ("reader_roc", "weight_column", {}, "name it as `weight`"),
        ("reader_roc", "row_per_image", {}, "`patient_id`.*name it as `cluster`"),
        ("srs_simulation", "pilot_of_two_readers", {"ignore": "reader"}, "call the columns `reader` and `case`"),
    ],
)
def test_the_run_stops(report, name, changes, message):
    with pytest.raises(InputError, match=message):
        study(report, name, **changes)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("user_missing", {}),
        ("counts_by_site", {"count": "n"}),
        ("unrelated_count", {"ignore": "Count"}),
        ("wrapped_header", {}),
        ("two_line_note", {}),
    ],
)
def test_the_trial_is_read_whole(name, changes):
    trial = study("mcnemar", name, **changes)
    assert (trial.true_positive_ratio.value, trial.counts.sum(axis=None)) == (pytest.approx(13 / 11), 60)


@pytest.mark.parametrize(
    ("name", "changes", "auc"),
    [
        ("not_rated", {"codes": {"rating": {"missing": ["not rated"]}}}, 0.857),
        ("not_rated", {"codes": {"rating": {"missing": [9]}}}, 0.857),
        ("birads_without_1", {"scale": [2, 3, 0, 4, 5]}, 0.881),
        ("weight_column", {"weight": "weight"}, 0.880),
        ("weight_column", {"ignore": "weight"}, 0.742),
    ],
)
def test_following_the_advice_gives_the_right_auc(name, changes, auc):
    assert round(study("reader_roc", name, **changes).auc.value, 3) == auc


def test_repeated_people_are_clusters():
    trial = study("mcnemar", "repeated_person", cluster="patient_id")
    assert (trial.true_positive_ratio.low, trial.true_positive_ratio.high) == pytest.approx((0.72, 1.99), abs=0.005)
    assert "52 cancers" not in wording(trial)
    roc = study("reader_roc", "row_per_image", cluster="patient_id", unit=["image", "images"])
    assert round(roc.auc.se, 3) == 0.040
    assert "1,200 images belong to 300 clusters (patient_id)" in roc.verdict


def test_stand_ins_for_no_person_can_be_left_out():
    plan = study("case_set", "na_person", codes={"stratum": {"missing": []}, "person": NA_IS_MISSING}, size=12)
    assert dict(plan.tables["exclusions"].to_numpy().tolist())["No person"] == 30


def test_files_that_are_sound():
    assert study("mcnemar", "wild_date").true_positive_ratio.value == pytest.approx(40 / 38)
    assert not study("reader_roc", "crossover").cautions
    assert len(study("reader_roc", "many_counted").data) == 4
    assert (
        study("mcnemar", "sheet_per_site", sheet="north").note == "Read from the sheet 'North' of sheet_per_site.xlsx."
    )
