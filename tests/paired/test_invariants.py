from dataclasses import replace
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from screeneval.paired.counts import Pairs
from screeneval.paired.mcnemar import VARIANTS, mcnemar
from screeneval.paired.rates import tango
from screeneval.paired.ratio import noninferiority, score_ratio

counts = st.integers(0, 12) | st.integers(0, 10**6)
weights = st.just((1, 1, 1)) | st.tuples(*[st.floats(1, 20)] * 3)
tables = st.builds(Pairs, counts, counts, counts, weights, st.sampled_from([inf, inf, 4, 30]))
levels = st.sampled_from([0.01, 0.05, 0.2])


@given(tables.filter(lambda pairs: pairs.new and pairs.old), levels)
def test_swapping_the_tests_inverts_the_ratio(pairs, alpha):
    ratio, inverse = score_ratio(pairs, alpha), score_ratio(pairs.swapped(), alpha)
    assert (inverse.value, inverse.low, inverse.high) == pytest.approx((1 / ratio.value, 1 / ratio.high, 1 / ratio.low))
    assert ratio.low < ratio.value < ratio.high


@given(tables, st.sampled_from(list(VARIANTS)))
def test_swapping_the_tests_keeps_the_p_value(pairs, test):
    assert 0 <= mcnemar(pairs, test).p == mcnemar(pairs.swapped(), test).p <= 1


@given(tables, levels)
def test_the_intervals_and_the_plain_test_agree(pairs, alpha):
    ratio, change, rejected = (
        score_ratio(pairs, alpha),
        tango(replace(pairs, both=pairs.both + 50), alpha),
        mcnemar(pairs, "plain").p < alpha,
    )
    assert (ratio.low > 1 or ratio.high < 1) == rejected
    assert (change.low > 0 or change.high < 0) == rejected


@given(tables, levels, st.floats(0.5, 0.99))
def test_the_interval_and_the_margin_test_agree(pairs, alpha, margin):
    assert (score_ratio(pairs, alpha).low > margin) == (noninferiority(pairs, margin).p < alpha / 2)
