"""Verdicts on the claims in the abstract of Zur et al. (2015), from a table of simulated performance."""

from collections.abc import Mapping
from math import sqrt

import pandas as pd

UNBIASED = 0.005  # rounding an allocation alone gives a bias of up to 0.001
CLAIMED_GAIN = (0.075, 0.125)  # what may fairly be called 10%


def _verdict(holds: bool, clearly_fails: bool) -> str:
    return "not reproduced" if clearly_fails else "reproduced" if holds else "not settled by so few replicates"


def bias_claim(performance: pd.DataFrame, method: str, unbiased: bool) -> tuple[float, float, str]:
    """A method's least and greatest bias, and whether every cell is `unbiased`, or else every cell biased."""
    cells = performance[performance["method"] == method]
    excess = (cells["bias"].abs() - UNBIASED) * (1 if unbiased else -1)
    verdict = _verdict(bool((excess < 0).all()), bool((excess > 4 * cells["bias_mcse"]).any()))
    return cells["bias"].min(), cells["bias"].max(), verdict


def gain_claim(performance: pd.DataFrame, method: str) -> tuple[float, float, str]:
    """How much smaller than RS's a method's RMSE is on average, its Monte Carlo SE, and whether that is 10%."""
    cells = performance.assign(noise=(performance["rmse_mcse"] / performance["rmse"]) ** 2)
    own, random = (cells[cells["method"] == name].groupby(["correlation", "n"]) for name in (method, "RS"))
    ratios = own["rmse"].mean() / random["rmse"].mean()
    se = sqrt((ratios**2 * (own["noise"].mean() / own.size() + random["noise"].mean())).sum()) / len(ratios)
    gain, (low, high) = 1 - ratios.mean(), CLAIMED_GAIN
    return gain, se, _verdict(low <= gain <= high and 2 * se < low, not low - 2 * se <= gain <= high + 2 * se)


def overall(claims: Mapping[str, tuple[float, float, str]]) -> str:
    """One verdict for several claims.

    >>> overall({"RS": (0, 0, "reproduced"), "SRS-P": (0, 0, "not reproduced")})
    'only partly reproduced'
    """
    verdicts = {verdict for *_, verdict in claims.values()}
    if len(verdicts) == 1:
        return verdicts.pop()
    return "only partly reproduced" if "reproduced" in verdicts else "not reproduced"
