"""Text or Python values, into the type that a parameter declares."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, BeforeValidator, PlainValidator, TypeAdapter, ValidationError, ValidationInfo

from screeneval.errors import InputError
from screeneval.inputs.kinds import Destination, Source
from screeneval.inputs.text import fold, parse_number, suggestion
from screeneval.inputs.yaml_text import load_yaml

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxstring = 1, 80


def split_list(text: str) -> list[Any]:
    """The items of a list as it is typed on a command line.

    >>> split_list("a, b"), split_list("0,1; 0,3"), split_list("[1, 2]")
    (['a', 'b'], ['0,1', '0,3'], ['1', '2'])
    """
    if re.fullmatch(r"\s*\[[^]]*\]\s*", text):
        return list(load_yaml(text, _BRIEF.repr(text)))
    return [item.strip() for item in text.split(";" if ";" in text else ",")]


def _form(value: Any) -> Any:
    """dict, list or, for a single value, None."""
    if isinstance(value, Mapping):
        return dict
    return list if isinstance(value, Iterable) and not isinstance(value, str | bytes) else None


def _items(kind: Any, value: Any) -> list[Any]:
    if kind is str and hasattr(value, "value_counts") and hasattr(value, "index"):
        raise ValueError("takes names, not a column's values")
    if kind is Source and hasattr(value, "iterrows"):
        return [value]
    items = split_list(value) if isinstance(value, str) else list(value) if _form(value) is list else [value]
    if kind is str and items and all(_form(item) is dict for item in items):
        raise ValueError(
            "is a list of `name: value` lines. Take out their dashes, or put quotes around text with a colon"
        )
    if kind is not str and (not items or any(isinstance(item, str) and not item for item in items)):
        raise ValueError("lacks an item; on the command line, write a list without spaces")
    if kind is not str and any(isinstance(item, str) and re.fullmatch(r"0\d+", item) for item in items):
        raise ValueError("has an item that starts with 0; in a list, commas only separate items, as in 0.05,1000")
    return items


def _mapping(value: Any) -> Any:
    mapping = load_yaml(value, _BRIEF.repr(value)) if isinstance(value, str) else value
    if _form(mapping) is not dict:
        raise ValueError("must be a mapping, as in {name: value}, with a space after each colon")
    return mapping


def _single(kind: Any, value: Any, info: ValidationInfo) -> Any:
    if kind is Source and hasattr(value, "iterrows"):
        return value.copy(deep=False)  # so that the caller's later edits do not reach it
    if value is None:
        raise ValueError("needs a value")
    if _form(value):
        advice = "a path or a DataFrame" if kind is Source else "a single value"
        raise ValueError(f"must be {advice}; put quotes around text with brackets or colons")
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
    if kind in (Path, Source, Destination):
        return Path(info.context or "", Path(text).expanduser()).resolve()
    if kind is not str:
        raise ValueError(f"is declared as {kind}, which is not a supported type")
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", text):
        raise ValueError("holds a character that is not text")
    return text


def _either(members: tuple[Any, ...], value: Any, info: ValidationInfo) -> Any:
    """Convert to the member of a union that has the value's form.

    Text with a colon is a mapping, if one will do. Where any text will do too, a mapping needs its braces.
    """
    forms = {origin if (origin := get_origin(each)) in (dict, list) else None: each for each in reversed(members)}
    mapping = isinstance(value, str) and ":" in value and (str not in members or value.lstrip().startswith("{"))
    form = dict if dict in forms and mapping else _form(value)
    return _adapter(forms.get(form, members[0])).validate_python(value, context=info.context)


def _lenient(kind: Any) -> Any:
    """The type for pydantic, with our reading of what people type in front of each of its parts."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if kind is Any:
        return kind
    if origin is Annotated:
        return Annotated[_lenient(parts[0]), *map(AfterValidator, parts[1:])]
    if origin in (list, Sequence):
        (item,) = parts or (Any,)
        return Annotated[GenericAlias(list, _lenient(item)), BeforeValidator(partial(_items, item))]
    if origin is dict:
        return Annotated[GenericAlias(dict, tuple(map(_lenient, parts or (str, Any)))), BeforeValidator(_mapping)]
    if origin in (Union, UnionType):
        return Annotated[Any, PlainValidator(partial(_either, tuple(each for each in parts if each is not NoneType)))]
    return Annotated[Any, PlainValidator(partial(_single, kind))]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(_lenient(kind))


def convert(value: Any, kind: Any, name: str, folder: Path = Path()) -> Any:
    """A typed value from text or from a Python value. Paths are relative to `folder`.

    >>> convert("10%, 0.5", list[float], "shares")
    [0.1, 0.5]
    """
    try:
        return _adapter(kind).validate_python(value, context=folder)
    except ValidationError as failure:
        first = failure.errors()[0]
    keys = first["loc"][:-2] if first["loc"][-1:] == ("[key]",) else first["loc"]
    place = ": ".join([name, *(key for key in keys if isinstance(key, str))])
    cause = first.get("ctx", {}).get("error", first["msg"])
    reason, given = str(cause) if str(cause)[-1] in ".?" else f"{cause}.", first["input"]
    if given is None or isinstance(cause, InputError) or hasattr(given, "shape"):  # an array may hold people's rows
        raise InputError(f"`{place}` {reason}")
    raise InputError(f"`{place}`: {_BRIEF.repr(given)} {reason}")
