import numpy as np
import pytest

from screeneval.roc.curves import left_end
from screeneval.roc.readers import Cases, Reading, bootstrap_left_end, reader_difference, reader_mean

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
    estimate = reader_mean([score] * readers, classic=readers > 1)
    assert estimate.value == pytest.approx(auc)
    assert estimate.high - estimate.low > 0.01
    assert np.isnan(reader_difference([score - score] * readers).low)
