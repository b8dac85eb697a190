"""The published approximations to the number of cases, unrounded.

ψ is a case's chance of discordant results and δ the difference of the two sensitivities.
"""

from math import ceil, log, sqrt

from scipy.special import ndtri

from screeneval.estimates import critical_z
from screeneval.paired.counts import Pairs
from screeneval.paired.design import Design


def _normal_cases(design: Design, power: float, null_variance: float, variance: float, effect: float) -> float:
    return float((critical_z(design.alpha) * sqrt(null_variance) + ndtri(power) * sqrt(variance)) / effect) ** 2


def _gap(chances: Pairs) -> float:
    return chances.new_only - chances.old_only


def paper_cases(design: Design, power: float) -> float:
    """(z + z_power)² ψ / δ², which is what the worked example of Schatzkin et al. (1987) computes.

    >>> ceil(paper_cases(Design(Pairs(0.729, 0.081, 0.171), 0.1), 0.9))
    327
    """
    return _normal_cases(design, power, design.chances.discordant, design.chances.discordant, _gap(design.chances))


def unpaired_cases(design: Design, power: float) -> float:
    """Formula 3 of Schatzkin et al. (1987) as it reads: the sum of the two binomial variances in place of ψ.

    >>> ceil(unpaired_cases(Design(Pairs(0.729, 0.081, 0.171), 0.1), 0.9))
    317
    """
    variance = sum(max(rate * (1 - rate), 0) for rate in (design.chances.new, design.chances.old))
    return _normal_cases(design, power, variance, variance, _gap(design.chances))


def connor_cases(design: Design, power: float) -> float:
    """Connor's formula: (z √ψ + z_power √(ψ - δ²))² / δ².

    >>> round(connor_cases(Design(Pairs(0.729, 0.081, 0.171), 0.1), 0.9), 2)
    322.72
    """
    psi, delta = design.chances.discordant, _gap(design.chances)
    return _normal_cases(design, power, psi, psi - delta**2, delta)


def miettinen_cases(design: Design, power: float) -> float:
    """Miettinen's formula: (z √ψ + z_power √(ψ - δ²(3 + ψ) / (4ψ)))² / δ².

    >>> ceil(miettinen_cases(Design(Pairs(0.729, 0.081, 0.171), 0.1), 0.9))
    314
    """
    psi, delta = design.chances.discordant, _gap(design.chances)
    return _normal_cases(design, power, psi, psi - delta**2 * (3 + psi) / (4 * psi), delta)


def log_ratio_cases(design: Design, power: float) -> float:
    """The Alonzo-Pepe-Moskowitz formula: (z + z_power)² ψ / (new × old × log²(ratio / margin)).

    >>> ceil(log_ratio_cases(Design(Pairs(0.95, 0.05, 0.05), 0.0045, margin=0.9), 0.9) / 0.0045)
    21035
    """
    variance = design.chances.discordant / (design.chances.new * design.chances.old)
    return _normal_cases(design, power, variance, variance, log(design.ratio / (design.margin or 1)))


def randomised_cases(design: Design, power: float) -> float:
    """The cases in two equal arms, for the score test of two Poisson rates at the same margin.

    Given their total, the new arm's cases are binomial, with the odds of the ratio.

    >>> ceil(randomised_cases(Design(Pairs(0.95, 0.05, 0.05), 0.0045, margin=0.9), 0.9))
    3787
    """
    null, true = (ratio / (1 + ratio) for ratio in (design.margin or 1, design.ratio))
    return _normal_cases(design, power, null * (1 - null), true * (1 - true), true - null)


def paper_screened(cases: int, case_rate: float, assurance: float) -> int:
    """Formula 4 of Schatzkin et al. (1987): the N at which (NP - cases) / √(NP(1 - P)) is the assurance's deviate.

    >>> paper_screened(327, 0.1, 0.975)
    3624
    """
    spread = ndtri(assurance) * sqrt(case_rate * (1 - case_rate))
    return ceil(float((spread + sqrt(spread**2 + 4 * case_rate * cases)) / (2 * case_rate)) ** 2)
