import pytest

import screeneval as se
from screeneval.paired.design import correlation_range
from support import stopped, wording

PAPER = se.sample_size(sensitivity_old=0.9, sensitivity_new=0.81, prevalence=0.1)
PROGRAMME = se.sample_size(detection_rate=0.0045, ratio=1, missed_by_new="5%", margin=0.9)


def test_the_example_reproduces_the_paper():
    expected = {"paper_cases": 327, "paper_screened": 3624, "unpaired_cases": 317, "unpaired_screened": 3519}
    expected |= {"exact_cases": 340, "assured_screened": 3752, "screened": 3404, "worst_case_screened": 3901}
    assert expected.items() <= PAPER.to_dict().items()
    assert "has 0.2439, which gives 317 cases" in PAPER.paragraphs["two_readings"]
    assert PAPER.tables["approximations"]["Cases"].tolist()[:2] == [314, 323]


def test_whether_the_papers_first_step_is_conservative():
    assert PAPER.paragraphs["two_readings"].endswith("88.9%, so it is not.")
    assert PAPER.rerun(correlation=0.3).paragraphs["two_readings"].endswith("so it is.")


def test_a_programmes_own_figures_inherit_nothing():
    sizing = PROGRAMME.rerun(planned=21034)
    assert (sizing.screened, sizing.paper_cases) == (27530, None)
    assert 0.75 < sizing.planned_power < 0.85
    assert "loss of 0.45 cancers per 1,000" in sizing.verdict
    assert "one-sided level of 0.025" in sizing.verdict
    assert "Schatzkin" not in wording(sizing, figures=True)


@pytest.mark.parametrize(
    ("sizing", "aim", "direction"),
    [
        (PAPER, "finds fewer cancers", "less"),
        (PAPER.rerun(sensitivity_new=0.97), "finds more cancers", "more"),
        (PAPER.rerun(margin=0.7), "is non-inferior", "more"),
    ],
)
def test_the_aim_and_the_detectable_effect_point_the_same_way(sizing, aim, direction):
    planned = sizing.rerun(planned=sizing.screened)
    assert planned.headline.endswith(f"to show that the new test {aim}.")
    assert f"{planned.detectable_ratio:.3f} or {direction}" in planned.verdict
    assert planned.detectable_ratio == pytest.approx(sizing.settings.sensitivity_new / 0.9, abs=0.002)


def test_a_trial_that_is_too_small_for_any_effect():
    assert "No effect in this direction" in PAPER.rerun(planned=10).verdict


@pytest.mark.parametrize(("missed", "worst"), [(0.05, "10%"), (0, "5%"), (0.6, "100%")])
def test_the_unfavourable_case(missed, worst):
    sizing = PROGRAMME.rerun(missed_by_new=missed, margin=0.7)
    assert f"misses {worst} instead, the trial needs {sizing.worst_case_screened:,}" in sizing.verdict
    assert sizing.worst_case_screened == sizing.rerun(missed_by_new=worst).screened


def test_the_grid_holds_the_sizes_of_its_assumptions():
    grid = PAPER.tables["grid"].set_index("Correlation among cancers")
    assert list(grid) == [f"New sensitivity {value}%" for value in (85.5, 83.25, 81, 78.75)]
    assert grid["New sensitivity 81%"].tolist()[:2] == [3901, 3404]
    assert grid.iloc[2, 0] == PAPER.rerun(sensitivity_new=0.855, correlation=grid.index[2]).screened
    grid = PROGRAMME.tables["grid"].set_index("Share missed by the new test")
    assert (list(grid), grid.index.tolist()) == (["Margin 0.85", "Margin 0.9", "Margin 0.925"], [0.025, 0.05, 0.1])
    assert grid.loc[0.1, "Margin 0.85"] == PROGRAMME.rerun(missed_by_new=0.1, margin=0.85).screened


def test_false_positives_can_decide_the_size():
    sizing = PAPER.rerun(false_positive_old=0.1, false_positive_new=0.105, attendance=0.8)
    assert sizing.screened == pytest.approx(3404 / 0.8, rel=0.002)
    assert sizing.false_positive_screened == pytest.approx(77719 / 0.9 / 0.8, rel=0.002)
    assert sizing.work_ups == pytest.approx(sizing.overall_screened * 0.8 * (0.1 * 0.981 + 0.9 * (1 - 0.9 * 0.895)))
    assert all(words in sizing.verdict for words in ("The false positives decide", "80% of positives attending"))
    assert f"Screen {sizing.overall_screened:,} to compare" in sizing.headline
    easy = sizing.rerun(false_positive_new=0.2, attendance=1)
    assert (easy.overall_screened, easy.headline) == (3404, PAPER.headline)
    assert "The cancers decide" in easy.verdict
    assert "attending" not in easy.verdict
    assert "Both tests are assumed" in sizing.rerun(false_positive_new=0.1).verdict


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"sensitivity_new": 0.9}, "no trial can show a difference"),
        ({"correlation": 0.9}, "can only have a correlation"),
        ({"detection_rate": 0.005}, "cannot be used together"),
        ({"prevalence": None}, "needs `prevalence`"),
        ({"margin": 0.95}, "not above the `margin`"),
        ({"false_positive_new": 0.1}, "needs `false_positive_old`"),
    ],
)
def test_impossible_designs_are_refused(parameters, message):
    assert message in stopped(PAPER.rerun, **parameters)
    assert "needs `missed_by_new`" in stopped(PROGRAMME.rerun, missed_by_new=None)


def test_the_lowest_correlation_in_the_grid_is_each_effects_own():
    lowest = correlation_range(0.9, 0.855)[0]
    assert PAPER.tables["grid"].iloc[0, 1] == PAPER.rerun(sensitivity_new=0.855, correlation=lowest).screened


def test_the_assumptions_are_worded_as_they_are():
    assert "the new test finds as many" in PROGRAMME.verdict
    assert "finds 1.1 times as many" in PROGRAMME.rerun(ratio=1.1).verdict
    assert ["would attend" in wording(PAPER.rerun(attendance=share)) for share in (0.9, 1)] == [True, False]
    assert ["assuming instead" in PROGRAMME.rerun(planned=n).verdict for n in (200_000, 27_530)] == [True, False]
