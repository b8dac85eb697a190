"""Numbers and sentences as a report prints them."""

from collections.abc import Iterable
from math import floor, isfinite, isinf, isnan, log10

from screeneval.estimates import Estimate

UNDEFINED = "not estimable"
_SPELT = (  # noqa: SIM905
    "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen "
    "Eighteen Nineteen Twenty"
).split()


def number(value: float, decimals: int = 2) -> str:
    """A number to a fixed precision, and never the word nan.

    >>> number(-1234.567, 1), number(-0.001), number(float("inf")), number(float("nan"))
    ('−1,234.6', '0.00', '∞', 'not estimable')
    """
    if isnan(value):
        return UNDEFINED
    return ("∞" if value > 0 else "−∞") if isinf(value) else f"{value:z,.{decimals}f}".replace("-", "−")


def count(value: float) -> str:
    """A count. An estimated one keeps a decimal.

    >>> count(3624), count(20.25)
    ('3,624', '20.2')
    """
    return number(value, 0 if not isfinite(value) or abs(value - round(value)) < 1e-6 else 1)


def counted(value: float, singular: str, plural: str = "") -> str:
    """
    >>> counted(1, "cancer"), counted(1200, "person", "people")
    ('1 cancer', '1,200 people')
    """
    return f"{count(value)} {singular if value == 1 else plural or f'{singular}s'}"


def significant(value: float, digits: int = 3) -> str:
    """A number to at least so many significant digits, without trailing zeros.

    >>> significant(0.08889, 2), significant(9.6402, 2), significant(4.5), significant(1234.5)
    ('0.089', '9.6', '4.5', '1,234')
    """
    if not value or not isfinite(value):
        return number(value, 0)
    text = number(value, max(digits - 1 - floor(log10(abs(value))), 0))
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float, decimals: int | None = None) -> str:
    """A share as a percentage: as it was typed, or to a number of decimals.

    >>> percent(0.975), percent(0.8889, 1)
    ('97.5%', '88.9%')
    """
    if isnan(share):
        return UNDEFINED
    return f"{significant(100 * share, 6) if decimals is None else number(100 * share, decimals)}%"


def chance(probability: float) -> str:
    """A probability as a percentage, which is never rounded to certainty.

    >>> chance(0.8889), chance(0.99999)
    ('88.9%', 'over 99.9%')
    """
    return "over 99.9%" if probability > 0.9995 else percent(probability, 1)


def p_value(p: float) -> str:
    """A p-value to two significant digits, or to more where it would round to a usual level.

    >>> p_value(0.7656), p_value(0.0019), p_value(0.0496), p_value(1e-9)
    ('0.77', '0.0019', '0.0496', '< 0.0001')
    """
    if isnan(p):
        return UNDEFINED
    if p < 0.0001:
        return "< 0.0001"
    digits = next((n for n in range(2, 6) if float(f"{p:.{n}g}") not in (0.1, 0.05, 0.025, 0.01, 0.005)), 2)
    return number(p, digits - 1 - floor(log10(min(p, 0.99))))


def p_is(p: float) -> str:
    """
    >>> p_is(0.0019), p_is(1e-9)
    ('p = 0.0019', 'p < 0.0001')
    """
    return f"p {'' if isnan(p) or p < 0.0001 else '= '}{p_value(p)}"


def interval(
    estimate: Estimate, decimals: int = 2, scale: float = 1, alpha: float | None = None, apart: Iterable[float] = ()
) -> str:
    """A value with its limits, and with `alpha` their level.

    Decimals are added until the limits differ. A limit gets more where it would seem to be a threshold in `apart`.

    >>> interval(Estimate(0.912, 0.606, 1.368), alpha=0.05)
    '0.91 (95% CI 0.61 to 1.37)'
    >>> interval(Estimate(1.1, 1.003, 1.2), apart=[1])
    '1.10 (1.003 to 1.20)'
    """

    def needed(limit: float, others: Iterable[float], least: int) -> int:
        rivals = [each for each in others if each != limit]
        enough = (n for n in range(least, least + 5) if all(number(limit, n) != number(each, n) for each in rivals))
        return next(enough, least)

    value, low, high = (scale * each for each in (estimate.value, estimate.low, estimate.high))
    if isnan(value):
        return UNDEFINED
    if isnan(low):
        return f"{number(value, decimals)} (no interval)"
    decimals, marks = needed(low, [high], decimals), list(apart)
    limits = " to ".join(number(limit, needed(limit, marks, decimals)) for limit in (low, high))
    return f"{number(value, decimals)} ({'' if alpha is None else f'{percent(1 - alpha)} CI '}{limits})"


def counting(text: str) -> str:
    """A sentence that starts with a count, which is spelt out if it is small.

    >>> counting("6 readers rated it."), counting("1,200 did."), counting("24 did.")
    ('Six readers rated it.', 'In all, 1,200 did.', 'In all, 24 did.')
    """
    first, _, rest = text.partition(" ")
    return f"{_SPELT[int(first) - 1]} {rest}" if first.isdecimal() and 0 < int(first) <= 20 else f"In all, {text}"


def span(values: Iterable[float], decimals: int = 2, scale: float = 1, unit: str = "") -> str:
    """The range of some numbers, or the one number if they agree.

    >>> span([0.014, 0.026], 1, scale=100, unit="%")
    '1.4% to 2.6%'
    """
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(number(scale * value, decimals) + unit for value in (ordered[0], ordered[-1])))


def capital(text: str) -> str:
    """
    >>> capital("cases of CIN2+"), capital("hrHPV")
    ('Cases of CIN2+', 'hrHPV')
    """
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def sentences(*texts: object) -> str:
    """Join sentences into a paragraph. The false value of `condition and "sentence"` is left out.

    >>> sentences("One.", False and "Two.", "Three.")
    'One. Three.'
    """
    return " ".join(str(text) for text in texts if text)


def when(condition: object, text: str) -> str:
    """Words that belong in a sentence only on a condition.

    >>> f"It found {when(2 > 1, 'an estimated ')}12."
    'It found an estimated 12.'
    """
    return text if condition else ""


def listed(items: Iterable[str]) -> str:
    """
    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
