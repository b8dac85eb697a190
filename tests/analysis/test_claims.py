import pandas as pd
import pytest

from screeneval.analysis.claims import bias_claim, gain_claim, overall

UNSETTLED = "not settled by so few replicates"


def performance(bias=0.0, rmse=0.036, mcse=0.0001):
    rows = {"method": ["RS", "SRS-P"], "bias": [0, bias], "rmse": [0.04, rmse]}
    return pd.DataFrame(rows).assign(correlation="low", n=200, bias_mcse=mcse, rmse_mcse=mcse)


@pytest.mark.parametrize(
    ("bias", "if_unbiased", "if_biased"),
    [
        (0.001, "reproduced", "not reproduced"),
        (-0.02, "not reproduced", "reproduced"),
        (0.0052, UNSETTLED, "reproduced"),
        (-0.0048, "reproduced", UNSETTLED),
    ],
)
def test_a_claim_on_bias(bias, if_unbiased, if_biased):
    assert [bias_claim(performance(bias), "SRS-P", claim)[2] for claim in (True, False)] == [if_unbiased, if_biased]


@pytest.mark.parametrize(
    ("gain", "mcse", "verdict"),
    [
        (0.1, 0.0001, "reproduced"),
        (0.1, 0.004, UNSETTLED),
        (0.072, 0.0001, UNSETTLED),
        (0.128, 0.0001, UNSETTLED),
        (0.02, 0.0001, "not reproduced"),
        (0.2, 0.0001, "not reproduced"),
    ],
)
def test_the_claim_of_a_tenth_less_error(gain, mcse, verdict):
    found, _, said = gain_claim(performance(rmse=0.04 * (1 - gain), mcse=mcse), "SRS-P")
    assert (found, said) == (pytest.approx(gain), verdict)


@pytest.mark.parametrize(
    ("verdicts", "together"),
    [
        (["reproduced"] * 2, "reproduced"),
        (["reproduced", UNSETTLED], "only partly reproduced"),
        (["not reproduced", UNSETTLED], "not reproduced"),
    ],
)
def test_several_claims(verdicts, together):
    assert overall({str(at): (0, 0, verdict) for at, verdict in enumerate(verdicts)}) == together
