"""A report's parameters, crossed over the values that `scenarios` lists."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from screeneval.errors import InputError
from screeneval.inputs.parameters import Parameter
from screeneval.inputs.text import suggestion

MAX_SCENARIOS = 500
_FIXED = ("scenarios", "pilot", "planned", "assurance", "condition", "unit", "title")


def converted(scenarios: Mapping[str, list[str]], declared: Mapping[str, Parameter]) -> dict[str, list[Any]]:
    """Each parameter's values, checked as if they were given one by one."""
    allowed, values = [name for name in declared if name not in _FIXED], {}
    for name, own in scenarios.items():
        if name not in allowed:
            raise InputError(f"`scenarios` cannot vary `{name[:60]}`. {suggestion(name, allowed)}")
        try:
            values[name] = list(dict.fromkeys(declared[name].convert(value, Path()) for value in own))
        except InputError as error:
            raise InputError(f"In `scenarios`, {error}") from None
        if not values[name] or None in values[name]:
            raise InputError(f"`scenarios` lacks a value for `{name}`.")
    if (count := prod(map(len, values.values()))) > MAX_SCENARIOS:
        raise InputError(f"`scenarios` crosses to {count:,} designs, and the limit is {MAX_SCENARIOS}.")
    return values


def crossed(values: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    """
    >>> list(crossed({"margin": [0.85, 0.9], "power": [0.8]}))
    [{'margin': 0.85, 'power': 0.8}, {'margin': 0.9, 'power': 0.8}]
    """
    return (dict(zip(values, each, strict=True)) for each in product(*values.values()))
