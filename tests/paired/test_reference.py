from math import isinf, isnan, log

import numpy as np
import pytest

from screeneval.estimates import critical_z
from screeneval.paired.cohort import DISEASED, NONDISEASED
from screeneval.paired.mcnemar import VARIANTS, global_test, joint_test, mcnemar
from screeneval.paired.rates import compare_accuracy, difference
from screeneval.paired.ratio import noninferiority, score_ratio, wald_ratio
from support import cohort as cohort_of
from support import reference

TABLES, VALUES = reference("paired_tables").set_index("id"), reference("paired_values")


def our_values(table):
    tally = np.zeros((4, 3), dtype=int)
    tally[:3, :2] = table.iloc[:6].to_numpy().reshape(2, 3).T
    tally[3, 2] = table["n_screened"] - tally.sum()
    cohort, alpha, values = cohort_of(tally), 1 - table["conf"], {}
    for stratum, outcome in (("diseased", DISEASED), ("nondiseased", NONDISEASED)):
        pairs = cohort.pairs(outcome)
        score, wald, margin = score_ratio(pairs, alpha), wald_ratio(pairs, alpha), noninferiority(pairs, 0.9)
        own = {"ratio": score.value, "score_z_at_0.9": margin.statistic, "score_p_above_0.9": margin.p}
        own["ratio_se_log"] = log(wald.high / wald.low) / (2 * critical_z(alpha))
        for name, estimate in (
            ("score", score),
            ("wald", wald),
            ("difference", difference(cohort, outcome, alpha=alpha)),
        ):
            own |= {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        for test in VARIANTS:
            own |= {f"{test}_p": mcnemar(pairs, test).p, f"{test}_statistic": mcnemar(pairs, test).statistic}
        values[stratum] = own
    both, ppv = (cohort.pairs(DISEASED), cohort.pairs(NONDISEASED)), compare_accuracy(cohort, "ppv", alpha)[2]
    values["both"] = {"ppv_ratio": ppv.value, "ppv_ratio_low": ppv.low, "ppv_ratio_high": ppv.high}
    for name, result in (("global", global_test(*both)), ("joint", joint_test(*both))):
        values["both"] |= {f"{name}_statistic": result.statistic, f"{name}_p": result.p}
    return values


@pytest.mark.parametrize("name", TABLES.index)
def test_agrees_with_r(name):
    ours = our_values(TABLES.loc[name])
    theirs = VALUES[VALUES["id"] == name].set_index(["stratum", "quantity"])["value"].to_dict()
    assert theirs
    for (stratum, quantity), expected in theirs.items():
        interval = "wald" if quantity == "ratio_se_log" else quantity.removesuffix("_low").removesuffix("_high")
        low, high = (theirs.get((stratum, f"{interval}_{side}")) for side in ("low", "high"))
        zero_width = interval != quantity and low is not None and high in (None, pytest.approx(low, abs=1e-12))
        if zero_width and interval in ("wald", "ppv_ratio"):
            assert isnan(ours[stratum][quantity]), "an interval without width is never given"
        else:
            tolerance = 1e-5 if interval in ("score", "difference") else 1e-9
            assert ours[stratum][quantity] == pytest.approx(expected, rel=tolerance, abs=tolerance), (stratum, quantity)


@pytest.mark.parametrize("name", TABLES.index)
def test_what_r_leaves_undefined_is_defined(name):
    ours = our_values(TABLES.loc[name])
    for stratum, prefix in (("diseased", "d"), ("nondiseased", "nd")):
        own, old = ours[stratum], TABLES.loc[name, [f"{prefix}_both", f"{prefix}_old_only"]].sum()
        assert all(0 <= own[f"{test}_p"] <= 1 for test in VARIANTS)
        assert 0 <= own["score_low"] < own["score_high"]
        assert isinf(own["score_high"]) == (old == 0)
        assert own["difference_low"] < own["difference_high"]
