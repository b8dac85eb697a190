"""The types with which a notebook or an analysis declares its parameters."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NewType

if TYPE_CHECKING:
    from pandas import DataFrame

    Source = Path | DataFrame
else:  # the command converts parameters without waiting for pandas
    Source = NewType("Source", Path)


@dataclass(frozen=True)
class Range:
    """The values that a number may take: from `low` to `high`, or with `open` strictly between them."""

    low: float
    high: float
    open: bool = False
    hint: str = ""

    def __call__(self, number: float) -> float:
        if not (self.low < number < self.high if self.open else self.low <= number <= self.high):
            span = "be above {:,} and below {:,}" if self.open else "be from {:,} to {:,}"
            raise ValueError(f"must {span.format(self.low, self.high)}{self.hint and '; '}{self.hint}")
        return number


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text.strip()


def _singular_and_plural(words: list[str]) -> list[str]:
    if len(words) != 2:
        raise ValueError("must be a singular and a plural, as in [eye, eyes]")
    return words


def _low_and_high(ends: list[float]) -> list[float]:
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError("must be the lowest and the highest value, as in [0, 100]")
    return ends


def _three(correlations: list[float]) -> list[float]:
    if len(correlations) != 3:
        raise ValueError("must be three correlations, as in [0.5, 0.4, 0.3]")
    return correlations


def _few(numbers: list[int]) -> list[int]:
    if len(numbers) > 6:
        raise ValueError("must be at most 6 numbers")
    return numbers


_PERCENT = "write ninety per cent as 0.9 or 90%"
Probability = Annotated[float, Range(0, 1, open=True, hint=_PERCENT)]
Proportion = Annotated[float, Range(0, 1, hint=_PERCENT)]
Rate = Annotated[float, Range(1e-7, 1, hint="it is a proportion, so write 5 per 1,000 as 0.005")]
Alpha = Annotated[float, Range(1e-6, 0.4, hint="it is the two-sided level, as in 0.05 or 5%")]
Power = Annotated[float, Range(0.5, 0.9999, hint=_PERCENT)]
Correlation = Annotated[float, Range(-1, 1)]
LatentCorrelation = Annotated[float, Range(0, 0.99)]
Ratio = Annotated[float, Range(0.01, 100)]
RatioMargin = Annotated[float, Range(0.5, 0.9999, hint="it is a ratio, so write a loss of a tenth as 0.9")]
ExcessMargin = Annotated[float, Range(1.0001, 3, hint="it is a ratio, so write a rise of a tenth as 1.1")]
DesignEffect = Annotated[float, Range(1, 100)]
AucMargin = Annotated[float, Range(0, 0.5, open=True, hint="it is the loss of AUC that is acceptable, as in 0.05")]
Loss = Annotated[
    float, Range(0, 0.49, hint="it is the loss that is acceptable, as in 0.05, or 0 if there must be a gain")
]
Gain = Annotated[float, Range(-0.49, 0.49, hint="it is a difference of proportions, so write 5 points as 0.05")]
ReaderRange = Annotated[float, Range(0, 0.5, hint="it is a difference of proportions, so write 5 points as 0.05")]
Correlations = Annotated[list[LatentCorrelation], _three]
Readers = Annotated[list[Annotated[int, Range(1, 200)]], _few]
Measure = Literal["auc", "sensitivity", "specificity"]
Auc = Annotated[float, Range(0.5, 0.999)]
Slope = Annotated[float, Range(0.1, 10)]
Count = Annotated[int, Range(0, 10**10)]
People = Annotated[int, Range(1, 10**10)]
Cases = Annotated[int, Range(2, 100_000)]
Spare = Annotated[int, Range(0, 10_000)]
Days = Annotated[int, Range(1, 1000)]
Groups = Annotated[int, Range(1, 50)]
Replicates = Annotated[int, Range(10, 1_000_000)]
Imputations = Annotated[int, Range(2, 100)]
Seed = Annotated[int, Range(0, 10**15)]
Variant = Literal["corrected", "plain", "exact", "midp"]
Verification = Literal["positives_only", "complete", "sampled", "follow_up", "case_control"]
Unverified = Literal["at_random", "negative"]
Result = Literal["positive", "negative"]
Strength = Literal["low", "medium", "high"]
Codes = dict[str, dict[Literal["positive", "negative", "indeterminate", "missing"], list[str]]]
Allocation = Literal["proportional", "best"] | dict[str, Count]
Available = Count | dict[str, Count]
Destination = NewType("Destination", Path)  # written to, so not an input to be hashed
Names = str | list[str]  # text is split only once the file shows that it is not one name
Noun = Annotated[str, _filled]
Rules = str | list[str] | dict[Noun, Names]
Joining = list[str] | dict[Noun, Noun]
Columns = Rules
Threshold = str | dict[Noun, str]
Scenarios = dict[str, list[str]]  # each value is converted once its parameter is known
Unit = Annotated[list[Noun], _singular_and_plural]
Ends = Annotated[list[float], _low_and_high]
