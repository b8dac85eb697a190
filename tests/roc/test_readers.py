import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from screeneval.roc.curves import left_end
from screeneval.roc.inference import Difference, classic, reader_mean
from screeneval.roc.readers import Cases, Reading, bootstrap_left_end

STRATUM = np.repeat([0, 1, 2], [150, 150, 200])
CASES = Cases(STRATUM, np.array([False, False, True]), np.array([0.9, 0.1, 1]))


def reading(rng, case=slice(None)):
    return Reading(CASES, np.arange(500)[case], (rng.normal(size=500) + STRATUM * 0.8)[case])


def test_the_variance_is_the_stratified_jackknifes():
    whole = reading(np.random.default_rng(1), slice(0, None, 3))
    left_out = np.array(
        [
            Reading(CASES, np.delete(whole.case, at), np.delete(whole.rating, at)).auc().value
            for at in range(len(whole.case))
        ]
    )
    jackknife = sum(left_out[whole.stratum == each].var() * (size - 1) for each, size in enumerate(whole.sizes))
    assert reader_mean([whole.auc()]).se ** 2 == pytest.approx(jackknife)


def test_the_bootstrap_matches_the_spread_over_samples():
    rng = np.random.default_rng(2)
    runs = [bootstrap_left_end([reading(rng)], 0.8, rng)[0] for _ in range(60)]
    spread = np.std([left_end(*reading(rng).distributions(), 0.8) for _ in range(3000)], axis=0) / [0.2, 1]
    claimed = np.mean([[reader_mean([score]).se for score in both] for both in runs], axis=0)
    assert claimed == pytest.approx(spread, rel=0.1)


def test_imputation_agrees_with_weighting():
    rng = np.random.default_rng(3)
    one = reading(rng)
    assert one.imputed_auc(rng, 200) == pytest.approx(one.auc().value, abs=0.002)
    assert one.raw_auc() < one.auc().value - 0.03


@pytest.mark.parametrize(("rating", "auc"), [(STRATUM, 1), (-STRATUM, 0), (0 * STRATUM, 0.5)])
@pytest.mark.parametrize("readers", [1, 3])
def test_an_interval_never_has_zero_width(rating, auc, readers):
    score = Reading(CASES, np.arange(500), rating).auc()
    estimate = reader_mean([score] * readers)
    assert estimate.value == pytest.approx(auc)
    assert estimate.high - estimate.low > 0.01
    assert Difference.of([score] * readers, [score] * readers).inference().low < -0.01


@pytest.mark.parametrize("readers", [1, 2, 5])
def test_a_differences_p_value_is_the_level_at_which_a_limit_reaches_the_value_tested(readers):
    rng = np.random.default_rng(readers)
    first, second = ([reading(rng, slice(0, None, 5)).auc() for _ in range(readers)] for _ in range(2))
    change = Difference.of(first, second)
    ours = change.inference()
    touching = change.inference(ours.p)
    assert min(abs(touching.low), abs(touching.high)) < 1e-8
    assert [change.p_above(limit) for limit in (ours.low, ours.high)] == pytest.approx([0.025, 0.975])
    assert ours.se == classic(first, second).se
    assert vars(Difference.of(second, first).inference())["high"] == pytest.approx(-ours.low)


def test_in_a_large_study_the_interval_is_the_classic_one():
    rng, stratum = np.random.default_rng(6), np.arange(20_000) % 2
    cases = Cases(stratum, np.array([False, True]), np.ones(2))
    first, second = ([Reading(cases, np.arange(20_000), rng.normal(size=20_000) + stratum).auc()] for _ in range(2))
    for ours, theirs in (
        (reader_mean(first), classic(first)),
        (Difference.of(first, second).inference(), classic(first, second)),
    ):
        assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=0.02 * theirs.se)


@pytest.mark.parametrize(("sizes", "weights"), [((100, 25), (1, 1)), ((5, 55, 40), (0.9, 0.1, 1))])
def test_the_lower_limit_holds_where_the_classic_one_fails(sizes, weights):
    rng, stratum = np.random.default_rng(7), np.repeat(range(len(sizes)), sizes)
    cancer = stratum == len(sizes) - 1
    cases, truth = Cases(stratum, np.arange(len(sizes)) == len(sizes) - 1, np.array(weights)), 0.96
    ratings = rng.normal(size=(1500, len(stratum))) * np.where(cancer, 1 / 0.7, 1) + cancer * ndtri(truth) * np.hypot(
        1, 1 / 0.7
    )
    scores = [[Reading(cases, np.arange(len(stratum)), each).auc()] for each in ratings]
    ours, theirs = (np.mean([method(each).low > truth for each in scores]) for method in (reader_mean, classic))
    assert ours < 0.04 < 0.1 < theirs


def test_two_readers_who_differ_much_more_than_the_cases_do():
    rng, stratum = np.random.default_rng(8), np.arange(600) % 2
    cases, truth = Cases(stratum, np.array([False, True]), np.ones(2)), ndtr(1.5 / np.sqrt(2 + 0.3**2))
    ratings = 0.8 * rng.normal(size=(1500, 1, 600)) + 0.6 * rng.normal(size=(1500, 2, 600))
    ratings += stratum * rng.normal(1.5, 0.3, (1500, 2, 1))
    scores = [[Reading(cases, np.arange(600), own).auc() for own in panel] for panel in ratings]
    ours, theirs = (np.mean([method(each).low > truth for each in scores]) for method in (reader_mean, classic))
    assert ours < 0.04 < 0.05 < theirs
