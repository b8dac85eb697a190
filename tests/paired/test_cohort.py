from dataclasses import replace
from math import inf, isnan, sqrt

import numpy as np
import pytest
from scipy import optimize, stats

from screeneval.errors import InputError
from screeneval.estimates import weighted_count
from screeneval.paired.cohort import DISEASED, EVERYONE, NEW, NONDISEASED, ratio_bounds
from screeneval.paired.counts import Pairs
from screeneval.paired.rates import compare_accuracy, difference, proportion, trade_off
from screeneval.paired.ratio import heterogeneity, null_variance, score_at, score_ratio, wald_ratio
from support import cohort as estimate_cohort

FULL = np.array([[40, 60, 0], [25, 90, 0], [8, 30, 0], [12, 2000, 0]])
PARTIAL = np.array([[40, 50, 10], [20, 60, 5], [6, 30, 24], [0, 0, 5000]])


def log_variance(pairs):
    ratio = wald_ratio(replace(pairs, df=inf))
    return (np.log(ratio.high / ratio.value) / stats.norm.isf(0.025)) ** 2


def singles(tally):
    """A cluster for each person."""
    return np.repeat(np.eye(12), tally.ravel(), axis=0).reshape(-1, 4, 3)


def test_missed_work_ups_give_the_variance_of_the_formula():
    diseased, verified, people = PARTIAL[:3, 0], PARTIAL[:3, :2].sum(axis=1), PARTIAL[:3].sum(axis=1)
    expected, shrunk = people * diseased / verified, (diseased + 0.5) / (verified + 1)
    shrunk = (diseased + shrunk) / (verified + 1)
    variances = expected * (1 + (people / verified - 1) * (1 - shrunk))
    new, old = expected[0] + expected[1], expected[0] + expected[2]
    effective = estimate_cohort(PARTIAL, unverified="at_random").pairs(DISEASED)
    assert effective.new / effective.old == pytest.approx(new / old)
    assert log_variance(effective) == pytest.approx(variances @ [(1 / new - 1 / old) ** 2, new**-2, old**-2])


def test_missed_work_ups_leave_recalls_alone():
    effective = estimate_cohort(PARTIAL, unverified="at_random").pairs(EVERYONE)
    assert (effective.both, effective.new_only, effective.old_only) == pytest.approx((100, 85, 60))


def test_the_unverified_can_be_negative():
    assert estimate_cohort(PARTIAL, unverified="negative").pairs(NONDISEASED) == Pairs(60, 65, 54)


def test_bounds_match_brute_force():
    ratios = [(60 + a + b) / (46 + a + c) for a in range(11) for b in range(6) for c in range(25)]
    assert ratio_bounds(PARTIAL, DISEASED) == pytest.approx((min(ratios), max(ratios)))


def test_clusters_of_one_change_nothing():
    plain, clustered = (estimate_cohort(PARTIAL, clusters, "at_random") for clusters in (None, singles(PARTIAL)))
    assert clustered.pairs(DISEASED) == plain.pairs(DISEASED)


def test_copies_within_a_cluster_add_no_information():
    once, twice = estimate_cohort(FULL), estimate_cohort(2 * FULL, 2 * singles(FULL))
    for measure in (
        lambda cohort: score_ratio(cohort.pairs(DISEASED)),
        lambda cohort: difference(cohort, DISEASED),
        lambda cohort: proportion(cohort, NEW * DISEASED),
        lambda cohort: compare_accuracy(cohort, "ppv")[2],
        trade_off,
    ):
        assert vars(measure(twice)) == pytest.approx(vars(measure(once)))


def test_clusters_give_the_sandwich_variance():
    rng = np.random.default_rng(1)
    clusters = np.zeros((200, 4, 3))
    clusters[:, :3, 0] = rng.poisson(rng.gamma(0.5, size=(200, 3)))
    new, old = clusters[:, [0, 1], 0].sum(axis=1), clusters[:, [0, 2], 0].sum(axis=1)
    effective = estimate_cohort(clusters.sum(axis=0), clusters).pairs(DISEASED)
    sandwich = ((new / new.sum() - old / old.sum()) ** 2).sum()
    assert log_variance(effective) == pytest.approx(sandwich * (1 + 1 / effective.df))
    assert 50 < effective.df < 200


def test_accuracy_needs_complete_verification():
    with pytest.raises(InputError, match="cannot be estimated"):
        compare_accuracy(estimate_cohort(FULL), "sensitivity")
    cohort = estimate_cohort(FULL, complete=True)
    for measure, hits, total in [
        ("sensitivity", 65, 85),
        ("specificity", 2030, 2180),
        ("ppv", 65, 215),
        ("npv", 2030, 2050),
    ]:
        ours, wilson = compare_accuracy(cohort, measure)[0], stats.binomtest(hits, total).proportion_ci(method="wilson")
        assert (ours.value, ours.low, ours.high) == pytest.approx((hits / total, wilson.low, wilson.high))


@pytest.mark.parametrize("measure", ["specificity", "ppv", "npv"])
def test_delta_method_matches_resampling(measure):
    rng = np.random.default_rng(2)
    tallies = rng.multinomial(FULL.sum(), FULL.ravel() / FULL.sum(), 3000).reshape(-1, 4, 3)
    resampled = [compare_accuracy(estimate_cohort(tally, complete=True), measure)[2].value for tally in tallies]
    ours = compare_accuracy(estimate_cohort(FULL, complete=True), measure)[2]
    assert np.log(ours.high / ours.low) / 3.92 == pytest.approx(np.log(resampled).std(), rel=0.05)


def test_the_trade_off_is_fiellers_in_a_large_trial():
    cost = trade_off(estimate_cohort(1000 * FULL))
    assert cost.value == pytest.approx(60 / 17)
    deviates = [sqrt(1000) * abs(60 - 17 * limit) / sqrt(120 + 33 * limit**2) for limit in (cost.low, cost.high)]
    assert deviates == pytest.approx([1.96] * 2, abs=0.01)


def test_the_trade_off_of_a_containing_test_is_no_narrower_than_wilsons_odds():
    cost = trade_off(estimate_cohort(np.array([[40, 90, 0], [5, 80, 0], [0, 0, 0], [0, 9000, 0]])))
    shares = stats.binomtest(80, 85).proportion_ci(method="wilson")
    low, high = (share / (1 - share) for share in shares)
    assert 0.98 * low < cost.low < low < high < cost.high < 2 * high


@pytest.mark.parametrize("counts", [(40, 5, 10), (40, 0, 3), (25, 0, 0), (0, 4, 9)])
@pytest.mark.parametrize("ratio", [0.8, 1.1])
def test_the_null_variance_is_that_of_the_restricted_likelihood(counts, ratio):
    weights, contrast = np.array([1.2, 3.0, 1.5]), np.array([1 - ratio, 1, -ratio])
    fit = optimize.minimize(
        lambda means: ((means - counts * np.log(means)) / weights).sum(),
        np.add(counts, 1.0),
        bounds=[(1e-12, None)] * 3,
        constraints=optimize.LinearConstraint(contrast, 0, 0),
        tol=1e-13,
    )
    assert null_variance(counts, contrast, weights) == pytest.approx(contrast**2 * weights @ fit.x, rel=1e-4)


def test_a_few_large_clusters_get_students_distribution():
    clusters = np.zeros((5, 4, 3))
    clusters[:, :3, 0] = [[90, 30, 5], [80, 5, 25], [100, 20, 20], [95, 40, 5], [85, 10, 30]]
    assert 4 < estimate_cohort(clusters.sum(axis=0), clusters).pairs(DISEASED).df < 4.5
    assert isnan(score_ratio(estimate_cohort(clusters[0], clusters[:1]).pairs(DISEASED)).low)


def test_neither_limit_of_a_count_is_wrong_more_than_one_and_a_half_times_too_often():
    means, limits = np.arange(0.01, 30, 0.01)[:, None], [weighted_count(count, count, 1, 0.05) for count in range(60)]
    chances = stats.poisson.pmf(np.arange(60), means)
    for wrong in ([each.low for each in limits] > means, [each.high for each in limits] < means):
        assert 0.03 < (chances * wrong).sum(axis=1).max() <= 0.0375


def test_the_trade_off_is_unbounded_or_undefined_when_it_must_be():
    assert trade_off(estimate_cohort(np.array([[10, 13, 0], [24, 144, 0], [21, 95, 0], [0, 0, 0]]))).high == inf
    assert isnan(trade_off(estimate_cohort(np.array([[10, 13, 0], [30, 95, 0], [10, 144, 0], [0, 0, 0]]))).value)


def test_heterogeneity_finds_the_minimum():
    groups = [Pairs(30, 20, 5), Pairs(12, 4, 9), Pairs(0, 3, 0)]
    found = optimize.minimize_scalar(lambda t: sum(score_at(each, t) ** 2 for each in groups), bounds=(0.2, 5))
    result = heterogeneity(groups)
    assert (result.statistic, result.df) == pytest.approx((found.fun, 2))
