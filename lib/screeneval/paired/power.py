"""Exact power, and the smallest trial that has it.

Both analyses depend on the trial's size only through a number m of informative cases: the discordant
ones for McNemar's test, all those detected for the score test. So the power of n people is the sum
over m of Binomial(m; n, rate) × P(reject | m), and P(reject | m) is computed once for each m.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from math import ceil, floor, nan, sqrt
from typing import TypeVar

import numpy as np
from scipy.special import betainc, ndtr, ndtri

from screeneval.errors import InputError
from screeneval.estimates import Array, critical_z
from screeneval.paired import binomial
from screeneval.paired.design import Design
from screeneval.paired.formulas import log_ratio_cases, paper_cases
from screeneval.paired.mcnemar import mcnemar_p
from screeneval.paired.ratio import null_variance, score

MAX_DISCORDANT = 1_000_000
MAX_DETECTED = 50_000
PLENTY = 5000  # discordant cases, with which the normal approximation is within 0.002 of the exact power
_BLOCK = 64
_T = TypeVar("_T")


class SizeLimitError(InputError):
    """The design needs more cases than the exact sums are run for."""


class UnattainableError(InputError):
    """What the design is to show is not so."""


def _last_rejecting(rejects: Callable[[Array], Array], guess: Array, most: Array) -> Array:
    """The highest count from 0 to `most` that `rejects`, or -1, found by stepping from a `guess`."""
    last = np.clip(guess, -1, most).astype(int)
    while (too_high := (last >= 0) & ~rejects(np.maximum(last, 0))).any():
        last -= too_high
    while (too_low := (last < most) & rejects(np.minimum(last + 1, most))).any():
        last += too_low
    return last


def given_informative(design: Design, m: Array, chances: Array | None = None, slack: int = 0) -> Array:
    """P(reject in the design's direction | m), under its own chances or, for each m, under other `chances`.

    A `slack` of 1 also counts the nearest miss, which tops the saw-teeth.
    """
    margin, z = design.margin, critical_z(design.alpha)
    both, gained, lost = design.chances.counts if chances is None else chances
    if margin is None:
        fewer = _last_rejecting(
            lambda few: mcnemar_p(m - few, few, design.test) < design.alpha, (m - z * np.sqrt(m)) / 2, m // 2
        )
        return binomial.at_most(fewer + slack, m, (lost if design.ratio > 1 else gained) / (gained + lost))
    share, missed = gained / (both + gained + lost), lost / (both + lost)
    m, share, missed = m[:, None], *(np.asarray(each)[..., None] for each in (share, missed))
    low, high = binomial.window(m, share, rough=chances is not None)
    spanned = low + np.arange((high - low).max() + 1)
    new_only = np.minimum(spanned, m)
    old = m - new_only
    # The score statistic is close to (room - c) / √(margin (b + c)), where c is the old test's own cases.
    room, pull = (1 - margin) * old + new_only, z**2 * margin / 2
    guess = room + pull - np.sqrt(pull**2 + 2 * pull * (room + new_only))
    old_only = _last_rejecting(lambda own: score((old - own, new_only, own), (1 - margin, 1, -margin)) > z, guess, old)
    rejection = (binomial.at_most_in_bands if chances is None else binomial.at_most)(old_only + slack, old, missed)
    return np.asarray((binomial.mass(spanned, m, share) * rejection).sum(axis=1))


@lru_cache(maxsize=20_000)
def _block(design: Design, index: int) -> Array:
    return given_informative(design, np.arange(index * _BLOCK, (index + 1) * _BLOCK))


def _informative_share(design: Design) -> float:
    return design.chances.discordant if design.margin is None else design.chances.either


def _check_limit(design: Design, informative: float, headroom: float = 1.0) -> None:
    limit, kind = (MAX_DISCORDANT, "discordant") if design.margin is None else (MAX_DETECTED, "detected")
    if informative > limit * headroom:
        raise SizeLimitError(
            f"This design involves about {informative:,.0f} {kind} cases, and exact power is computed for at most "
            f"{limit:,}. Check the assumptions: the effect may be too close to none, or to the margin."
        )


def _mixture(design: Design, n: int) -> tuple[Array, Array, float]:
    """The likely m's probabilities, P(reject | m) for them and one more, and the informative rate."""
    rate = min(design.case_rate * _informative_share(design), 1 - 1e-15)
    _check_limit(design, n * rate, headroom=2)
    low, high = map(int, binomial.window(n, rate))
    m = np.arange(low, high)
    log_mass = np.append(0, np.cumsum(np.log((n - m) / (m + 1) * rate / (1 - rate))))
    mass = np.exp(log_mass - log_mass.max())
    per_case = replace(design, case_rate=1.0)
    blocks = [_block(per_case, index) for index in range(low // _BLOCK, (high + 1) // _BLOCK + 1)]
    return mass / mass.sum(), np.concatenate(blocks)[low % _BLOCK :][: len(mass) + 1], rate


def exact_power(design: Design, screened: int) -> float:
    """The chance that a trial of `screened` people rejects, in the true direction.

    >>> from screeneval.paired.design import from_rates
    >>> round(exact_power(Design(from_rates(0.9, 0.81), case_rate=1), 327), 3)
    0.889
    """
    if not _informative_share(design):
        return 0.0
    mass, rejection, _ = _mixture(design, screened)
    return min(float(mass @ rejection[:-1]), 1.0)


def approximate_power(design: Design, counts: Array) -> Array:
    """The normal approximation to the score test's power, given the expected counts of the three patterns."""
    ratio = design.margin or 1
    contrast = np.array([1 - ratio, 1, -ratio]) * (1 if design.margin or design.ratio > 1 else -1)
    excess, null_se = contrast @ counts, np.sqrt(null_variance(list(counts), list(contrast)))
    return np.asarray(ndtr((excess - critical_z(design.alpha) * null_se) / np.sqrt(contrast**2 @ counts)))


def any_power(design: Design, screened: int) -> float:
    """`exact_power`, or its approximation where the cases are so many that the two agree."""
    counts = screened * design.case_rate * np.array(design.chances.counts)
    many = (
        counts[1:].sum() > PLENTY or counts.sum() > MAX_DETECTED if design.margin else counts[1:].sum() > MAX_DISCORDANT
    )
    return float(approximate_power(design, counts)) if many else exact_power(design, screened)


def size_for(power_at: Callable[[int], float], power: float, start: int) -> int:
    """The size from `start` up at which a power that rises, if not quite steadily, crosses the target.

    >>> size_for(lambda n: 1 - 10 / n, 0.75, start=11)
    40
    """
    low = high = max(start, 1)
    under = over = power_at(high) - power
    while over < 0:
        low, under, high = high, over, ceil(high * (1.15 if high < 2 * start else 2))
        if high > 10**11:
            raise SizeLimitError("This design needs more people than there are. Check the assumptions.")
        over = power_at(high) - power
    was_short = None
    while high - low > 1:  # the Illinois method, since each power can be a long sum
        guess = min(max(round(low + (high - low) * under / (under - over)), low + 1), high - 1)
        gap = power_at(guess) - power
        pull, was_short = 0.5 if was_short == (gap < 0) else 1, gap < 0
        low, under, high, over = (guess, gap, high, over * pull) if gap < 0 else (low, under * pull, guess, gap)
    return high


def type_one_error(design: Design, screened: int, power: Callable[[Design, int], float] = exact_power) -> float:
    """The exact size of the test under `design.under_null()`: two-sided for superiority, else one-sided.

    >>> from screeneval.paired.design import from_rates
    >>> round(type_one_error(Design(from_rates(0.9, 0.81), case_rate=1), 340), 3)
    0.038
    """
    return power(design.under_null(), screened) * (2 if design.margin is None else 1)


def exact_size(design: Design, power: float) -> int:
    """The smallest number screened whose exact power reaches `power`.

    Power is saw-toothed, so the search walks up from below. Each stride is as long as the power's slope
    and a bound on its curvature allow without passing the target.

    >>> from screeneval.paired.design import from_rates
    >>> exact_size(Design(from_rates(0.9, 0.81), case_rate=0.1), 0.9)
    3404
    """
    if not design.attainable:
        raise UnattainableError(
            "The two tests are assumed to be positive equally often, so no trial can show a difference. "
            "Assume unequal sensitivities (a `ratio` other than 1), or give a `margin` to show non-inferiority."
            if design.margin is None
            else f"The true ratio is assumed to be {design.ratio:.4g}, which is not above the `margin` of "
            f"{design.margin:g}. No trial of any size can show non-inferiority: "
            "lower the margin or assume a better test."
        )
    formula = paper_cases if design.margin is None else log_ratio_cases
    guess = formula(design, power) * _informative_share(design)
    _check_limit(design, guess)
    ladder = np.linspace(0, 1.2 * guess, 64).astype(int)
    start = ladder[bisect_left(ladder[1:], power, key=lambda m: given_informative(design, np.array([m]), slack=1)[0])]
    n = floor(max(start - sqrt(start) - 5, 0) / (design.case_rate * _informative_share(design)))
    while True:
        mass, rejection, rate = _mixture(design, n)
        gap = power - mass @ rejection[:-1]
        if gap <= 0:
            return n
        slope = rate * mass @ np.diff(rejection)
        curvature = rate**2 * np.abs(np.convolve(mass, [1, -2, 1])).sum() / 2
        n += max(floor((sqrt(slope**2 + 2 * curvature * gap) - slope) / curvature), 1)


def or_reason(size: Callable[[], _T]) -> _T | str:
    """A size for a cell in a grid of assumptions, or a few words on why there is none.

    >>> from screeneval.paired.design import from_rates
    >>> or_reason(lambda: exact_size(Design(from_rates(0.9, 0.9), case_rate=0.1), 0.9))
    'no size will do'
    """
    try:
        return size()
    except InputError as error:
        return {UnattainableError: "no size will do", SizeLimitError: "past the limit"}.get(type(error), "impossible")


def assured_size(cases: int, case_rate: float, assurance: float) -> int:
    """The fewest people who include `cases` cases with probability `assurance`: a negative-binomial quantile.

    >>> assured_size(340, 0.1, 0.975)
    3752
    """
    plenty = ceil((cases + (abs(ndtri(assurance)) + 3) * (sqrt(cases) + 10)) / case_rate)
    return cases + bisect_left(range(plenty), assurance, key=lambda others: betainc(cases, others + 1, case_rate))


def detectable_ratio(
    design_at: Callable[[float], Design], near: float, far: float, screened: int, power: float
) -> float:
    """The true ratio nearest to `near` at which `screened` people have `power`; NaN if even `far` falls short.

    `design_at` gives the design at a ratio. The answer is on a grid of 0.001, on the side that has the power.
    """
    sign = 1 if far > near else -1
    steps = range(ceil(sign * near * 1000 - 1e-6), floor(sign * far * 1000 + 1e-6) + 1)

    def power_at(step: int) -> float:
        return exact_power(design_at(abs(step) / 1000), screened)

    reach = 32  # widened only as needed, because a far ratio can mean very many cases
    while reach < len(steps) and power_at(steps[reach - 1]) < power:
        reach *= 2
    found = bisect_left(steps[:reach], power, key=power_at)
    return abs(steps[found]) / 1000 if found < len(steps) else nan
