"""The types with which a notebook declares its parameters, and the conversion of values to them."""

import re
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, Union, get_args, get_origin

from screeneval.errors import InputError
from screeneval.inputs.text import fold, parse_number, suggestion
from screeneval.inputs.yaml_text import load_yaml


@dataclass(frozen=True)
class Range:
    """The values that a number may take: from `low` to `high`, or with `open` strictly between them."""

    low: float
    high: float
    open: bool = False
    hint: str = ""

    def check(self, number: float) -> None:
        if not (self.low < number < self.high if self.open else self.low <= number <= self.high):
            span = "be above {:,} and below {:,}" if self.open else "be from {:,} to {:,}"
            raise ValueError(f"must {span.format(self.low, self.high)}{self.hint and '; '}{self.hint}")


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
AucMargin = Annotated[float, Range(0, 0.5, open=True, hint="it is the loss of AUC that is acceptable, as in 0.05")]
Auc = Annotated[float, Range(0.5, 0.999)]
Slope = Annotated[float, Range(0.1, 10)]
Count = Annotated[int, Range(0, 10**10)]
People = Annotated[int, Range(1, 10**10)]
Cases = Annotated[int, Range(2, 100_000)]
Groups = Annotated[int, Range(1, 50)]
Replicates = Annotated[int, Range(10, 1_000_000)]
Imputations = Annotated[int, Range(2, 100)]
Seed = Annotated[int, Range(0, 10**15)]
Variant = Literal["corrected", "plain", "exact", "midp"]
Verification = Literal["positives_only", "complete"]
Unverified = Literal["at_random", "negative"]
Result = Literal["positive", "negative"]
Strength = Literal["low", "medium", "high"]
Codes = dict[str, dict[Literal["positive", "negative", "indeterminate", "missing"], list[str]]]
Allocation = Literal["proportional", "best"] | dict[str, Count]
Available = Count | dict[str, Count]
Destination = NewType("Destination", Path)  # written to, so not an input to be hashed

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _items(value: Any, name: str) -> list[Any]:
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple | range) else [value]
    if re.fullmatch(r"\s*\[[^]]*\]\s*", value):
        return list(load_yaml(value, f"`{name}`"))
    return [item.strip() for item in value.split(";" if ";" in value else ",")]


def _list(value: Any, kind: Any, name: str, folder: Path) -> list[Any]:
    items = _items(value, name)
    if kind is not str and (not items or "" in items):
        raise ValueError("lacks an item; on the command line, write a list without spaces")
    if kind is not str and any(re.fullmatch(r"0\d+", str(item)) for item in items):
        raise ValueError("has an item that starts with 0; in a list, commas only separate items, as in 0.05,1000")
    return [convert(item, kind, name, folder) for item in items]


def _mapping(value: Any, key_kind: Any, kind: Any, name: str, folder: Path) -> dict[Any, Any]:
    mapping = load_yaml(value, f"`{name}`") if isinstance(value, str) else value
    if not isinstance(mapping, dict):
        raise ValueError("must be a mapping, as in {name: value}, with a space after each colon")
    return {
        convert(key, key_kind, name, folder): convert(item, kind, f"{name}: {key}", folder)
        for key, item in mapping.items()
    }


def _scalar(value: Any, kind: Any, folder: Path) -> Any:
    if value is None:
        raise ValueError("needs a value")
    if isinstance(value, list | dict):
        raise ValueError("must be a single value; put quotes around text with brackets or colons")
    text = str(value)
    if get_origin(kind) is Literal:
        choices = {re.sub("[-_ ]", "", fold(str(choice))): choice for choice in get_args(kind)}
        if (key := re.sub("[-_ ]", "", fold(text))) not in choices:
            raise ValueError(f"is not known. {suggestion(text, map(str, choices.values()))}")
        return choices[key]
    if kind is bool:
        if fold(text) not in _TRUTH:
            raise ValueError("must be true or false")
        return _TRUTH[fold(text)]
    if isinstance(value, bool):
        raise ValueError("was read as true or false; put quotes around it")
    if kind in (int, float):
        return kind(parse_number(text, whole=kind is int))
    if kind in (Path, Destination):
        return (folder / Path(text).expanduser()).resolve()
    if kind is not str:
        raise ValueError(f"is declared as {kind}, which is not a supported type")
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", text):
        raise ValueError("holds a character that is not text")
    return text


def _member(union: tuple[Any, ...], value: Any) -> Any:
    """The type in a union that has the value's form: a mapping, or not."""
    is_mapping = isinstance(value, dict) or ":" in str(value)
    origins: dict[Any, Any] = {member: get_origin(member) for member in union if member is not NoneType}
    return min(origins, key=lambda member: (origins[member] is dict) != is_mapping)


def convert(value: Any, kind: Any, name: str, folder: Path = Path()) -> Any:
    """A typed value from text or from a Python value. Paths are relative to `folder`.

    >>> convert("10%, 0.5", list[Probability], "shares")
    [0.1, 0.5]
    """
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    try:
        if kind is Any:
            return value
        if origin is Annotated:
            number = convert(value, arguments[0], name, folder)
            arguments[1].check(number)
            return number
        if origin in (Union, UnionType):
            return convert(value, _member(arguments, value), name, folder)
        if origin is list:
            return _list(value, arguments[0] if arguments else Any, name, folder)
        if origin is dict:
            key_kind, item_kind = arguments or (str, Any)
            return _mapping(value, key_kind, item_kind, name, folder)
        return _scalar(value, kind, folder)
    except InputError:
        raise
    except ValueError as error:
        reason = str(error) if str(error)[-1] in ".?" else f"{error}."
        raise InputError(f"`{name}` {reason}" if value is None else f"`{name}`: {value!r} {reason}") from None
