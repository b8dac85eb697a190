from dataclasses import replace
from itertools import product
from math import ceil, sqrt

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from screeneval.errors import InputError
from screeneval.paired import formulas
from screeneval.paired.cohort import DISEASED
from screeneval.paired.counts import Pairs
from screeneval.paired.design import Design, Detection, Sensitivities, at_ratio, correlation_range, from_rates
from screeneval.paired.mcnemar import VARIANTS, mcnemar
from screeneval.paired.power import assured_size, detectable_ratio, exact_power, exact_size, type_one_error
from screeneval.paired.ratio import noninferiority
from support import cohort, reference


def rejects(design, pairs):
    """The decision of the mcnemar report."""
    if design.margin:
        return noninferiority(pairs, design.margin).p < design.alpha / 2
    return mcnemar(pairs, design.test).p < design.alpha and (pairs.new > pairs.old) == (design.ratio > 1)


@pytest.mark.parametrize("row", list(reference("paired_power").itertuples()), ids=lambda row: row.id)
def test_agrees_with_r(row):
    chances = Pairs(row.p_both, row.sens_new - row.p_both, row.sens_old - row.p_both)
    design, cases = Design(chances, 1, row.alpha * 2 / row.sides, "exact"), int(row.n_cases)
    assert exact_power(design, cases) == pytest.approx(row.exact_power, abs=2e-6)
    assert assured_size(cases, row.prev, row.phi) == row.assured_screened
    if not np.isnan(row.midp_power):
        assert exact_power(replace(design, test="midp"), cases) == pytest.approx(row.midp_power, abs=2e-6)
    if design.attainable:
        assert formulas.connor_cases(design, row.power) == pytest.approx(row.connor_cases, abs=1e-3)


@pytest.mark.parametrize(
    ("correlation", "power", "cases", "assured", "screened"),
    [
        (correlation_range(0.9, 0.81)[0], 0.8385, 389, 4266, 3901),
        (0, 0.889, 340, 3752, 3404),
        (0.3, 0.969, 243, 2729, 2442),
        (0.5, 0.996, 177, 2026, 1780),
    ],
)
def test_the_papers_example(correlation, power, cases, assured, screened):
    design = Design(from_rates(0.9, 0.81, correlation), 1)
    assert exact_power(design, 327) == pytest.approx(power, abs=5e-4)
    assert (exact_size(design, 0.9), assured_size(cases, 0.1, 0.975)) == (cases, assured)
    assert exact_size(replace(design, case_rate=0.1), 0.9) == screened


@pytest.mark.parametrize(
    ("rate", "missed", "formula", "screened"), [(0.0045, 0.05, 21034, 27530), (0.008, 0.03, 7099, 11544)]
)
def test_noninferiority_sizes(rate, missed, formula, screened):
    design = Design(*Detection(rate, 1, missed).cases(), margin=0.9)
    assert round(formulas.log_ratio_cases(design, 0.9) / design.case_rate) == formula
    assert exact_size(design, 0.9) == screened


def test_specificity_can_need_many_people():
    assert exact_size(Design(from_rates(0.1, 0.105), 1), 0.9) == 77719


@pytest.mark.parametrize(
    "analysis",
    [{"test": test} for test in VARIANTS] + [{"margin": 0.5}, {"margin": 0.8}, {"margin": 0.95, "alpha": 0.3}],
    ids=str,
)
def test_power_matches_brute_force(analysis):
    design, people = Design(Pairs(0.5, 0.3, 0.1), 0.8, **analysis), 24
    tables = np.array(
        [(*cells, people - sum(cells)) for cells in product(range(people + 1), repeat=3) if sum(cells) <= people]
    )
    rejected = [rejects(design, Pairs(*table[:3])) for table in tables]
    assert exact_power(design, people) == pytest.approx(
        stats.multinomial.pmf(tables, people, [0.4, 0.24, 0.08, 0.28]) @ rejected, abs=1e-9
    )


@settings(max_examples=40)
@given(
    st.floats(0.7, 1.8),
    st.sampled_from([0, 0.01, 0.1, 0.35, 1]),
    st.sampled_from([0.1, 0.3]),
    st.sampled_from([*({"test": test} for test in VARIANTS), {"margin": 0.6}, {"margin": 0.85}, {"margin": 0.95}]),
    st.sampled_from([0.5, 0.8, 0.95]),
    st.booleans(),
)
def test_no_smaller_trial_has_the_power(ratio, missed, rate, analysis, power, cases_only):
    chances, case_rate = at_ratio(Detection(rate, 1, missed), ratio).cases()
    design = Design(chances, 1 if cases_only else case_rate, **analysis)
    assume(design.attainable and formulas.log_ratio_cases(design, power) < 700)
    size = exact_size(design, power)
    assert exact_power(design, size) >= power
    assert all(exact_power(design, smaller) < power for smaller in range(size))


TRIALS = [
    (Sensitivities(0.9, 0.9, 0.1), {}, 0.9, 1),
    (Sensitivities(0.75, 0.8 / 0.75, 0.005), {"test": "exact"}, 0.9, 1),
    (Sensitivities(0.5, 1.8, 0.02, 0.2), {"test": "midp"}, 0.8, 1),
    (Sensitivities(0.6, 1.3, 0.01, -0.3), {"test": "plain", "alpha": 0.01}, 0.85, 1),
    (Sensitivities(0.85, 1, 0.007, 0.4), {"margin": 0.9}, 0.8, 1),
    (Sensitivities(0.7, 1.2, 0.03), {}, 0.8, 0.7),
    (Detection(0.0045, 1, 0.05), {"margin": 0.9}, 0.9, 1),
    (Detection(0.008, 1, 0.03), {"margin": 0.9, "alpha": 0.1}, 0.95, 1),
    (Detection(0.006, 0.97, 0.1), {"margin": 0.85}, 0.8, 1),
    (Detection(0.005, 1.05, 0.15), {"margin": 0.95}, 0.9, 0.85),
    (Detection(0.005, 1.3, 0), {}, 0.9, 1),
    (Detection(0.02, 0.8, 0.3), {"test": "exact"}, 0.7, 1),
]


@pytest.mark.parametrize(("assumed", "analysis", "power", "attendance"), TRIALS)
def test_simulated_trials_have_the_promised_power(assumed, analysis, power, attendance):
    chances, rate = assumed.cases()
    design, trials = Design(chances, rate * attendance, **analysis), 4000
    size = exact_size(design, power)
    flagged = np.array([[rate * chance, 0.02] for chance in (chances.both, chances.new_only, chances.old_only)])
    cells = np.column_stack([flagged * attendance, flagged.sum(axis=1) * (1 - attendance)]).ravel()
    tallies = np.random.default_rng(7).multinomial(size, [*cells, 0, 0, 1 - cells.sum()], trials).reshape(-1, 4, 3)
    promised, error = exact_power(design, size), 3 * sqrt(power * (1 - power) / trials)

    def found(unverified):
        return np.mean([rejects(design, cohort(each, unverified=unverified).pairs(DISEASED)) for each in tallies])

    assert found("negative") == pytest.approx(promised, abs=error)
    if attendance < 1:  # with this many discordant cases, correcting for the unverified costs no power
        assert found("at_random") > promised - error


def test_type_one_error_matches_simulation():
    design = Design(*Detection(0.0045, 1, 0.05).cases(), margin=0.9)
    tables = np.random.default_rng(3).multinomial(27530, [*0.0045 * np.array([0.85, 0.05, 0.15]), 0], 40000)
    found = np.mean([rejects(design, Pairs(*table[:3])) for table in tables])
    assert type_one_error(design, 27530) == pytest.approx(found, abs=0.0025)


@pytest.mark.parametrize(("margin", "far", "step"), [(None, 2, 0.001), (None, 0.5, -0.001), (0.9, 2, 0.001)])
def test_the_detectable_effect_is_the_smallest(margin, far, step):
    def design_at(ratio):
        return Design(*at_ratio(Detection(0.005, 1, 0.2), ratio).cases(), margin=margin)

    ratio = detectable_ratio(design_at, margin or 1, far, 60000, 0.9)
    assert exact_power(design_at(ratio), 60000) >= 0.9 > exact_power(design_at(ratio - step), 60000)
    assert np.isnan(detectable_ratio(design_at, margin or 1, far, 100, 0.9))


def test_miettinens_size_lies_under_connors():
    design = Design(from_rates(0.9, 0.81), 1)
    by_hand = (1.959964 * 0.252 + 1.281552 * sqrt(0.252**2 - 0.09**2 * 3.252 / 4)) ** 2 / (0.252 * 0.09**2)
    assert ceil(formulas.miettinen_cases(design, 0.9)) == ceil(by_hand) < formulas.connor_cases(design, 0.9)


@pytest.mark.parametrize(
    ("assumed", "margin", "message"),
    [
        (Sensitivities(0.9, 1, 0.1), None, "no trial can show a difference"),
        (Sensitivities(0.9, 0.9, 0.1), 0.9, "not above the `margin`"),
        (Sensitivities(0.9, 0.9, 0.1, 0.8), None, "from -0.1614 to 0.6882"),
        (Detection(0.005, 0.9, 0.05), 0.8, "at least 0.95"),
        (Detection(0.005, 0.9001, 0.2), 0.9, "at most 50,000"),
    ],
)
def test_impossible_designs_are_explained(assumed, margin, message):
    with pytest.raises(InputError, match=message):
        exact_size(Design(*assumed.cases(), margin=margin), 0.9)
