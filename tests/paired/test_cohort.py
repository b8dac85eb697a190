from math import inf, isnan, sqrt

import numpy as np
import pytest
from scipy import optimize, stats

from screeneval.errors import InputError
from screeneval.paired.cohort import DISEASED, EVERYONE, NEW, NONDISEASED, estimate_cohort, ratio_bounds
from screeneval.paired.counts import Pairs
from screeneval.paired.rates import compare_accuracy, difference, proportion, trade_off
from screeneval.paired.ratio import heterogeneity, score_at, score_ratio

FULL = np.array([[40, 60, 0], [25, 90, 0], [8, 30, 0], [12, 2000, 0]])
PARTIAL = np.array([[40, 50, 10], [20, 60, 5], [6, 30, 24], [0, 0, 5000]])


def log_variance(pairs):
    return pairs.discordant / (pairs.new * pairs.old)


def singles(tally):
    """A cluster for each person."""
    return np.repeat(np.eye(12), tally.ravel(), axis=0).reshape(-1, 4, 3)


def test_missed_work_ups_give_the_variance_of_the_formula():
    diseased, verified, people = PARTIAL[:3, 0], PARTIAL[:3, :2].sum(axis=1), PARTIAL[:3].sum(axis=1)
    expected, shrunk = people * diseased / verified, (diseased + 0.5) / (verified + 1)
    variances = expected + people * (people - verified) * shrunk * (1 - shrunk) / verified
    new, old = expected[0] + expected[1], expected[0] + expected[2]
    effective = estimate_cohort(PARTIAL, unverified="at_random").effective(DISEASED)
    assert effective.new / effective.old == pytest.approx(new / old)
    assert log_variance(effective) == pytest.approx(variances @ [(1 / new - 1 / old) ** 2, new**-2, old**-2])


def test_missed_work_ups_leave_recalls_alone():
    effective = estimate_cohort(PARTIAL, unverified="at_random").effective(EVERYONE)
    assert (effective.both, effective.new_only, effective.old_only) == pytest.approx((100, 85, 60))


def test_the_unverified_can_be_negative():
    assert estimate_cohort(PARTIAL, unverified="negative").pairs(NONDISEASED) == Pairs(60, 65, 54)


def test_a_pattern_with_nobody_verified_is_an_error():
    with pytest.raises(InputError, match="None of the 7 people positive on the old test only"):
        estimate_cohort(np.array([[4, 5, 1], [2, 6, 0], [0, 0, 7], [0, 0, 50]]), unverified="at_random")


def test_bounds_match_brute_force():
    ratios = [(60 + a + b) / (46 + a + c) for a in range(11) for b in range(6) for c in range(25)]
    assert ratio_bounds(PARTIAL, DISEASED) == pytest.approx((min(ratios), max(ratios)))


def test_clusters_of_one_change_nothing():
    plain, clustered = (estimate_cohort(PARTIAL, clusters, "at_random") for clusters in (None, singles(PARTIAL)))
    assert clustered.covariance == pytest.approx(plain.covariance)


def test_copies_within_a_cluster_add_no_information():
    once, twice = estimate_cohort(FULL), estimate_cohort(2 * FULL, 2 * singles(FULL))
    for measure in (
        lambda cohort: score_ratio(cohort.effective(DISEASED)),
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
    effective = estimate_cohort(clusters.sum(axis=0), clusters).effective(DISEASED)
    assert log_variance(effective) == pytest.approx(((new / new.sum() - old / old.sum()) ** 2).sum())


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


@pytest.mark.parametrize("measure", ["specificity", "npv"])
def test_delta_method_matches_resampling(measure):
    rng = np.random.default_rng(2)
    tallies = rng.multinomial(FULL.sum(), FULL.ravel() / FULL.sum(), 3000).reshape(-1, 4, 3)
    resampled = [compare_accuracy(estimate_cohort(tally, complete=True), measure)[2].value for tally in tallies]
    ours = compare_accuracy(estimate_cohort(FULL, complete=True), measure)[2]
    assert np.log(ours.high / ours.low) / 3.92 == pytest.approx(np.log(resampled).std(), rel=0.05)


def test_fieller_limits_solve_their_equation():
    cost = trade_off(estimate_cohort(FULL))
    assert cost.value == pytest.approx(60 / 17)
    assert [abs(60 - 17 * limit) / sqrt(120 + 33 * limit**2) for limit in (cost.low, cost.high)] == pytest.approx(
        [1.959964] * 2
    )


def test_the_trade_off_is_unbounded_or_undefined_when_it_must_be():
    assert trade_off(estimate_cohort(np.array([[10, 13, 0], [24, 144, 0], [21, 95, 0], [0, 0, 0]]))).high == inf
    assert isnan(trade_off(estimate_cohort(np.array([[10, 13, 0], [30, 95, 0], [10, 144, 0], [0, 0, 0]]))).value)


def test_heterogeneity_finds_the_minimum():
    groups = [Pairs(30, 20, 5), Pairs(12, 4, 9), Pairs(0, 3, 0)]
    found = optimize.minimize_scalar(lambda t: sum(score_at(each, t) ** 2 for each in groups), bounds=(0.2, 5))
    result = heterogeneity(groups)
    assert (result.statistic, result.df) == pytest.approx((found.fun, 2))
