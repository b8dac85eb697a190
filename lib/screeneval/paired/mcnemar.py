"""McNemar's test in four variants, and the tests that join the diseased and the non-diseased."""

from math import inf

import numpy as np
from scipy.special import betainc, erfc, ndtri, stdtr

from screeneval.estimates import Array, Numbers, Significance, chi_square
from screeneval.paired.counts import Pairs
from screeneval.paired.ratio import deviate

VARIANTS = {"corrected": "continuity-corrected", "plain": "uncorrected", "exact": "exact binomial", "midp": "mid-p"}
_CORRECTIONS = {"corrected": 1, "plain": 0}


def _statistic(new_only: Numbers, old_only: Numbers, test: str) -> Array:
    excess = np.maximum(np.abs(new_only - old_only) - _CORRECTIONS[test], 0)
    return np.asarray(excess**2 / np.maximum(new_only + old_only, 1e-300))


def mcnemar_p(new_only: Numbers, old_only: Numbers, test: str) -> Array:
    """Two-sided p-values, for arrays of counts. Counts may be fractional, as effective counts are.

    >>> float(mcnemar_p(6, 0, "exact"))
    0.03125
    """
    if test in _CORRECTIONS:
        return np.asarray(erfc(np.sqrt(_statistic(new_only, old_only, test) / 2)))
    fewer, more = np.minimum(new_only, old_only), np.maximum(new_only, old_only)
    at_most = betainc(more, fewer + 1, 0.5)
    below = np.where(fewer > 0, betainc(more + 1, fewer, 0.5), 0)
    p = {"exact": 2 * at_most, "midp": at_most + below}[test]
    return np.where(fewer == more, 1.0, np.minimum(p, 1))


def mcnemar(pairs: Pairs, test: str = "corrected") -> Significance:
    """McNemar's test. Corrected, it is max(|b - c| - 1, 0)² / (b + c), as in Schatzkin et al. (1987).

    >>> round(mcnemar(Pairs(10, 21, 24)).statistic, 3)
    0.089
    """
    pairs = pairs.effective()
    p = float(mcnemar_p(pairs.new_only, pairs.old_only, test))
    if pairs.df != inf:  # the same deviate, on Student's distribution
        p = float(2 * stdtr(pairs.df, ndtri(p / 2)))
    if test in _CORRECTIONS:
        return Significance(p, float(_statistic(pairs.new_only, pairs.old_only, test)), 1)
    return Significance(p)


def global_test(diseased: Pairs, nondiseased: Pairs) -> Significance:
    """Schatzkin's global test: corrected McNemar on the pairs that favour each test.

    >>> global_test(Pairs(50, 30, 10), Pairs(100, 60, 40)).p  # opposite effects cancel
    1.0
    """
    true, false = diseased.effective(), nondiseased.effective()
    return mcnemar(Pairs(0, true.new_only + false.old_only, true.old_only + false.new_only, df=min(true.df, false.df)))


def joint_test(diseased: Pairs, nondiseased: Pairs) -> Significance:
    """The sum of the two uncorrected statistics on 2 degrees of freedom, in which nothing cancels.

    >>> result = joint_test(Pairs(50, 30, 10), Pairs(100, 60, 40))
    >>> round(result.statistic, 9), result.df
    (14.0, 2)
    """
    return chi_square(float(deviate(diseased, 1.0) ** 2 + deviate(nondiseased, 1.0) ** 2), 2)
