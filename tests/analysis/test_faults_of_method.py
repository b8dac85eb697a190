"""Studies that once got a wrong number or a false sentence."""

import numpy as np
import pandas as pd
import pytest

import screeneval as se
from support import FAULTS, analyse, stopped, wording


def study(name, report="mcnemar", **changes):
    return analyse(report, FAULTS / f"{name}.yaml", **changes)


def test_missed_work_ups_are_corrected_within_each_centre():
    trial = study("unequal_centres")
    assert trial.tables["ratios"].iloc[0, 1:4].tolist() == pytest.approx([128, 128, 1])
    assert "same results on both tests and centre" in trial.paragraphs["methods"]


def test_dismissed_flags_are_not_called_recalls():
    trial = study("consensus")
    assert (trial.false_positive_ratio.value, trial.false_recall_ratio.value) == pytest.approx(
        (4650 / 3880, 1250 / 1380)
    )
    assert all(words in trial.verdict for words in ("4,650 false positives", "1,250 false recalls"))
    assert trial.tables["ratios"]["Outcome"].tolist() == ["Cancers", "Positives", "False positives", "False recalls"]


@pytest.mark.parametrize("changes", [{}, {"verification": "sampled", "unverified": None}], ids=str)
def test_a_sample_of_the_negatives(changes):
    trial = study("sampled_negatives", **changes)
    assert 0.68 < trial.sensitivity_new.low < 0.75
    assert trial.true_positive_ratio == se.mcnemar(diseased=[70, 45, 2]).true_positive_ratio
    assert "a sample of the negatives (650 of 9,300)" in trial.paragraphs["methods"]
    assert "was sought" not in trial.paragraphs["methods"]
    typed = se.mcnemar(diseased=[70, 45, 2, 0], nondiseased=[90, 450, 200, 650], screened=10157, verification="sampled")
    assert vars(typed.sensitivity_new) == pytest.approx(vars(trial.sensitivity_new))


def test_relative_specificity_is_by_the_score_statistic():
    trial = study("relative_specificity", specificity_margin=0.98)
    assert (round(trial.specificity_ratio.low, 4), round(trial.specificity_noninferiority.p, 3)) == (0.9785, 0.078)
    assert trial.headline.startswith("The new test did not meet both criteria")


def test_subgroups_that_contradict_the_verdict_are_in_its_headline():
    assert "differed by study (from 0.75 to 1.18" in study("unlike_studies").headline


def test_cancers_known_among_the_negatives_bound_the_sensitivities():
    trial = study("interval_cancers")
    assert all(words in trial.verdict for words in ("55 are known", "at most 80.0%", "76.9%"))
    assert "nobody knows" not in wording(trial)
    followed = trial.rerun(verification="follow_up")
    assert followed.sensitivity_new.value == 260 / 325
    assert "the others by follow-up" in followed.paragraphs["methods"]


def test_no_cost_is_given_for_a_gain_that_is_not_shown():
    trial = study("nil_gain")
    assert trial.false_positives_per_true_positive.value > 900
    assert "Each extra" not in trial.verdict + trial.paragraphs["results"]


def test_two_endpoints_must_hold_together():
    sizing = study("two_endpoints", "sample_size")
    assert (sizing.screened, sizing.overall_screened) == (24777, pytest.approx(29750, rel=0.01))
    assert round(sizing.rerun(planned=24777).joint_power, 2) == 0.82


def test_the_unfavourable_size_is_never_for_a_tiny_discordance():
    assert study("tiny_discordance", "sample_size").worst_case_screened == 20647


def test_a_perfect_sensitivity_has_wilsons_lower_limit():
    assert vars(study("perfect_sensitivity", "reader_roc").sensitivity)["low"] == pytest.approx(0.91, abs=0.01)


def test_a_yes_or_no_rating_is_a_decision():
    roc = study("yes_no_rating", "reader_roc")
    assert (roc.decision_sensitivity.value, roc.decision_specificity.value) == pytest.approx((0.8, 0.65))
    assert roc.to_dict()["sensitivity"]["value"] is None
    assert "0.229" not in wording(roc)


def test_a_pilot_of_two_readers_has_as_many_cases_as_it_has():
    simulation, rows = study("pilot_of_two_readers", "srs_simulation"), pd.read_csv(FAULTS / "pilot_of_two_readers.csv")
    assert simulation.population_auc == pytest.approx(se.reader_roc(data=rows).auc.value)
    assert "the 80 cases, as the mean of 2 readers" in simulation.note
    assert "more than once" in stopped(simulation.rerun, data=pd.concat([rows, rows[:1]]))
    coarse = rows.assign(rating=np.digitize(rows["rating"], [30, 50, 70]))
    assert simulation.rerun(data=coarse).population_auc == pytest.approx(se.reader_roc(data=coarse).auc.value)
