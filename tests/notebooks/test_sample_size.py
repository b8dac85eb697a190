import pytest

from support import build, refusal


def test_the_default_reproduces_the_paper(defaults):
    expected = {"paper_cases": 327, "paper_screened": 3624, "unpaired_cases": 317, "unpaired_screened": 3519}
    expected |= {"exact_cases": 340, "assured_screened": 3752, "screened": 3404, "worst_case_screened": 3901}
    assert expected.items() <= defaults["sample_size"].results.items()


def test_a_programmes_own_figures_inherit_nothing(tmp_path):
    built = build(
        "sample_size", tmp_path, detection_rate=0.0045, ratio=1, missed_by_new="5%", margin=0.9, planned=21034
    )
    assert (built.results["screened"], built.results["paper_cases"]) == (27530, None)
    assert 0.75 < built.results["planned_power"] < 0.85
    assert "loss of 0.45 cancers per 1,000" in built.text
    assert "Schatzkin" not in built.text


def test_false_positives_can_decide_the_size(tmp_path):
    built = build("sample_size", tmp_path, false_positive_old=0.1, false_positive_new=0.105, attendance=0.8)
    results = built.results
    assert results["screened"] == pytest.approx(3404 / 0.8, rel=0.002)
    assert results["false_positive_screened"] == pytest.approx(77719 / 0.9 / 0.8, rel=0.002)
    assert results["work_ups"] == pytest.approx(
        results["overall_screened"] * 0.8 * (0.1 * 0.981 + 0.9 * (1 - 0.9 * 0.895))
    )
    assert "The false positives decide the size" in built.text


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"sensitivity_new": 0.9}, "no trial can show a difference"),
        ({"correlation": 0.9}, "can only have a correlation"),
        ({"detection_rate": 0.005, "prevalence": 0.01}, "cannot be used together"),
        ({"detection_rate": 0.005, "ratio": 1.2}, "needs `missed_by_new`"),
        ({"margin": 0.95}, "not above the `margin`"),
    ],
)
def test_impossible_designs_are_refused(parameters, message, tmp_path):
    assert message in refusal("sample_size", tmp_path, **parameters)
