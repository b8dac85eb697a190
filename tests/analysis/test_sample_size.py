import re

import numpy as np
import pytest

import screeneval as se
from screeneval.paired.design import correlation_range
from screeneval.paired.mcnemar import mcnemar_p
from screeneval.paired.ratio import score
from support import stopped, trials, wording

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
    assert "worked example" not in wording(sizing, figures=True)


@pytest.mark.parametrize(
    ("sizing", "aim", "direction"),
    [
        (PAPER, "a fall in sensitivity from 90% to 81% with 90% power", "less"),
        (PAPER.rerun(sensitivity_new=0.97), "a rise in sensitivity from 90% to 97% with 90% power", "more"),
        (PAPER.rerun(margin=0.7), "that the new test is non-inferior", "more"),
    ],
)
def test_the_aim_and_the_detectable_effect_point_the_same_way(sizing, aim, direction):
    planned = sizing.rerun(planned=sizing.screened)
    assert planned.headline.endswith(f"{aim}.")
    assert f"{planned.detectable_ratio:.3f} or {direction}" in planned.verdict
    assert planned.detectable_ratio == pytest.approx(sizing.settings.sensitivity_new / 0.9, abs=0.002)


def test_a_trial_that_is_too_small_for_any_effect():
    assert "No effect in this direction" in PAPER.rerun(planned=10).verdict


@pytest.mark.parametrize(("missed", "worst"), [(0.05, "10%"), (0.001, "5%"), (0, "5%"), (0.6, "100%")])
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
    sizing = PAPER.rerun(false_positive_old=0.1, false_positive_new=0.105)
    assert sizing.false_positive_screened == sizing.overall_screened == pytest.approx(77719 / 0.9, rel=0.002)
    assert sizing.work_ups == pytest.approx(sizing.overall_screened * (0.1 * 0.981 + 0.9 * (1 - 0.9 * 0.895)))
    assert f"Screen {sizing.overall_screened:,} people to show, with 90% power, both" in sizing.headline
    assert "set false_positive_margin" in sizing.cautions[0]
    assert sizing.rerun(false_positive_new=0.2).overall_screened == 3404
    alike = sizing.rerun(false_positive_new=0.1)
    assert (alike.headline, alike.false_positive_screened) == (PAPER.headline, None)
    assert "Both tests are assumed" in alike.verdict


TWO = PROGRAMME.rerun(
    false_positive_old=0.03, false_positive_new=0.03, false_positive_correlation=0.4, false_positive_margin=1.1
)


def test_the_protocol_gives_one_size_and_every_endpoints_power():
    protocol = TWO.paragraphs["protocol"]
    assert set(re.findall(r"\d+,\d{3}", protocol)) == {f"{TWO.overall_screened:,}", "1,000"}
    cases, false, both = map(float, re.findall(r"([\d.]+)% (?:power )?to show", protocol))
    assert cases * false / 100 == pytest.approx(both, abs=0.1)
    assert both == 90 == round(100 * TWO.joint_power, 1)
    assert TWO.overall_screened > max(TWO.screened, TWO.false_positive_screened)
    assert TWO.rerun(planned=TWO.screened).joint_power < 0.85


@pytest.mark.parametrize(
    "changes",
    [
        {"attendance": 0.5, "unverified": "at_random"},
        {"attendance": 0.7, "false_positive_margin": None, "false_positive_new": 0.027, "margin": None, "ratio": 1.15},
        {"false_positive_margin": None, "specificity_margin": 0.997},
    ],
    ids=str,
)
def test_trials_of_the_recommended_size_have_its_power_in_mcnemar(changes):
    sizing = TWO.rerun(power=0.8, **changes)
    assert np.mean([*trials(sizing, 300, np.random.default_rng(1))]) == pytest.approx(0.8, abs=3 * (0.16 / 300) ** 0.5)


def test_a_design_effect_multiplies_the_size_and_not_the_cases():
    doubled = PROGRAMME.rerun(design_effect=2)
    assert doubled.screened == pytest.approx(2 * PROGRAMME.screened, rel=0.001)
    assert doubled.data["expected"].sum() == pytest.approx(2 * PROGRAMME.data["expected"].sum(), rel=0.001)
    assert "design effect of 2" in doubled.paragraphs["protocol"]


@pytest.mark.parametrize("sizing", [PROGRAMME, PROGRAMME.rerun(margin=None, ratio=1.3)], ids=["margin", "superiority"])
def test_a_randomised_trial_of_the_size_given_has_the_power(sizing):
    margin, ratio = sizing.settings.margin or 1, sizing.settings.ratio
    new, old = (
        np.random.default_rng(2).poisson(0.0045 * sizing.randomised_screened / 2 * np.array([ratio, 1]), (40_000, 2)).T
    )
    assert np.mean((new - margin * old) / np.sqrt(margin * (new + old)) > 1.96) == pytest.approx(0.9, abs=0.008)


@pytest.mark.parametrize(
    ("pilot", "ratio", "margin"), [([57, 3, 3], 1, 0.9), ([80, 12, 6], None, 0.9), ([30, 25, 4], None, None)]
)
def test_a_pilots_size_has_the_power_on_average(pilot, ratio, margin):
    sizing, rng = (
        se.sample_size(detection_rate=0.005, pilot=pilot, ratio=ratio, margin=margin),
        np.random.default_rng(3),
    )
    both, new_only, old_only = rng.dirichlet(np.add(pilot, 0.5), 100_000).T
    per_old_case = np.array([both, new_only if ratio is None else old_only, old_only]) / (both + old_only)
    a, b, c = rng.poisson(0.005 * sizing.screened * per_old_case)
    shown = score((a, b, c), (0.1, 1, -0.9)) > 1.96 if margin else (mcnemar_p(b, c, "corrected") < 0.05) & (b > c)
    assert shown.mean() == pytest.approx(sizing.expected_power, abs=0.005) == pytest.approx(0.9, abs=0.005)
    plain = se.sample_size(
        detection_rate=0.005,
        ratio=ratio or sum(pilot[:2]) / sum(pilot[::2]),
        missed_by_new=pilot[2] / sum(pilot[::2]),
        margin=margin,
    )
    assert sizing.screened > sizing.estimate_screened == plain.screened
    assert "allows for the pilot's own error" in sizing.verdict


def test_a_planned_size_has_the_same_powers_in_the_verdict_and_the_protocol():
    sizing = TWO.rerun(missed_by_new=None, ratio=None, pilot=[80, 12, 6], planned=15_000)
    powers = [f"{100 * each:.1f}%" for each in (sizing.expected_power, sizing.planned_power, sizing.joint_power)]
    assert len(set(powers)) == 3
    for text in (sizing.verdict.partition("The planned")[2], sizing.paragraphs["protocol"]):
        assert all(each in text for each in powers)


def test_a_pilot_can_put_the_power_out_of_reach():
    sizing = se.sample_size(detection_rate=0.005, pilot=[20, 3, 3], margin=0.9)
    assert sizing.expected_power < sizing.power_ceiling < 0.9
    assert all("out of reach" in text for text in (sizing.headline, sizing.paragraphs["protocol"]))
    assert "Averaged over" in wording(sizing, figures=True)


def test_each_scenario_is_its_own_run():
    crossed = {"margin": [0.85, "90%"], "ratio": [0.88, 1.0], "missed_by_new": [0.05, 0.15], "test": ["plain"]}
    sizing = se.sample_size(detection_rate=0.0045, ratio=1, scenarios=crossed)
    table = sizing.tables["scenarios"]
    assert list(table) == [*crossed, "screened"]
    assert sizing.screened == table["screened"][2]
    assert se.sample_size(detection_rate=0.0045, scenarios=crossed).screened == table["screened"][1]
    for *values, screened in table.dropna().itertuples(index=False):
        assert se.sample_size(detection_rate=0.0045, **dict(zip(crossed, values, strict=True))).screened == screened
    assert all(
        words in wording(sizing, figures=True)
        for words in ("impossible", "no size will do", "Share missed by the new test")
    )
    assert list(TWO.rerun(scenarios="{power: [0.8, 0.9]}").tables["scenarios"].iloc[1]) == [
        0.9,
        TWO.screened,
        TWO.overall_screened,
    ]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"sensitivity_new": 0.9}, "no trial can show a difference"),
        ({"correlation": 0.9}, "can only have a correlation"),
        ({"detection_rate": 0.005}, "cannot be used together"),
        ({"prevalence": None}, "needs `prevalence`"),
        ({"margin": 0.95}, "not above the `margin`"),
        ({"specificity_margin": 0.98}, "needs `false_positive_old`"),
        (
            {"false_positive_old": 0.1, "false_positive_new": 0.12, "false_positive_margin": 1.1},
            "a ratio of 1.2, which",
        ),
        ({"pilot": [5, 1, 1]}, "cannot be used together"),
        ({"scenarios": {"margn": [0.9]}}, "Did you mean `margin`"),
        ({"scenarios": {"margin": [90]}}, "In `scenarios`, `margin`"),
        ({"scenarios": {"power": []}}, "lacks a value"),
        ({"scenarios": {"correlation": [0.1], "detection_rate": [0.1]}}, "cannot be used together"),
        ({"scenarios": {"power": np.linspace(0.6, 0.9, 30), "alpha": np.linspace(0.01, 0.1, 30)}}, "limit is 500"),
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
