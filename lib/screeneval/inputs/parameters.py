"""A notebook's parameters, as its `parameters` cell declares them, and values for them."""

import ast
import re
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from screeneval.errors import InputError
from screeneval.inputs import kinds
from screeneval.inputs.convert import convert
from screeneval.inputs.text import check_file, read_text, suggestion
from screeneval.inputs.yaml_text import load_yaml

_TYPES = vars(typing) | vars(kinds)


@dataclass(frozen=True)
class Parameter:
    """One line of a parameters cell: `name: type = default  # comment`. A default of None makes it optional."""

    name: str
    kind: Any
    type_name: str
    default: Any
    comment: str

    def convert(self, value: Any, folder: Path) -> Any:
        blank = ("",) if self.type_name == "str" else ("", "None", "null")
        if self.default is None and (value is None or (isinstance(value, str) and value in blank)):
            return None
        return convert(value, self.kind, self.name, folder)

    def __str__(self) -> str:
        default = repr(self.default).replace("'", '"')
        return f"{self.name}: {self.type_name} = {default}  # {self.comment}"


def _evaluate(node: ast.expr, name: str) -> Any:
    try:
        return eval(ast.unparse(node), dict(_TYPES))
    except NameError as error:
        raise InputError(
            f"In the parameters cell, `{name}` depends on `{error.name}`. Use plain values and the types in "
            "screeneval.inputs.kinds there, and derive values in a later cell, where they cannot go stale."
        ) from None


def _kind_of(default: Any) -> Any:
    if isinstance(default, list) and default:
        return list[_kind_of(default[0])]  # type: ignore[misc]
    return Any if default is None else Path if isinstance(default, Path) else type(default)


def declarations(source: str) -> dict[str, Parameter]:
    """The parameters that a cell declares. Without an annotation, the type is the default's.

    >>> declarations("power: Probability = 0.9  # wanted power")["power"].comment
    'wanted power'
    """
    declared, lines = {}, source.splitlines()
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:
        raise InputError(f"The parameters cell is not plain Python: line {error.lineno}, {error.msg}.") from None
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation, value=ast.expr() as value):
                kind, default, type_name = _evaluate(annotation, name), _evaluate(value, name), ast.unparse(annotation)
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                default = _evaluate(value, name)
                kind, type_name = _kind_of(default), type(default).__name__
            case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
                continue
            case _:
                raise InputError(f"Line {statement.lineno} of the parameters cell is not `name: type = default`.")
        rest = lines[(statement.end_lineno or 1) - 1].encode()[statement.end_col_offset :].decode()
        declared[name] = Parameter(name, kind, type_name, default, rest.strip(" #"))
    return declared


def no_such_parameter(name: str, declared: typing.Iterable[str]) -> str:
    return f"There is no parameter `{str(name)[:60]}`. {suggestion(str(name), declared)}"


def convert_all(declared: Mapping[str, Parameter], given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Check the names and convert the values that a user gave."""
    for name in given:
        if name not in declared:
            raise InputError(no_such_parameter(name, declared))
    return {name: declared[name].convert(value, folder) for name, value in given.items()}


def read_study_file(path: Path, declared: Mapping[str, Parameter], but: typing.Container[str] = ()) -> dict[str, Any]:
    """The values in a study file, other than those named in `but`. Its paths are relative to it."""
    check_file(path, limit=1_000_000)
    given = load_yaml(read_text(path), path.name)
    if not given or not isinstance(given, dict):
        raise InputError(f"{path.name} has no `name: value` lines. `screeneval new` prints a study file to start from.")
    try:
        return convert_all(declared, {name: value for name, value in given.items() if name not in but}, path.parent)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def leading_comment(path: Path) -> str:
    """The comment with which a study file says what it describes."""
    return " ".join(re.findall(r"^# ?(.*)$", re.split(r"^(?!#)", read_text(path), flags=re.M)[0], flags=re.M))


def plain(value: Any) -> Any:
    """A value with its paths as text."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def spelt(value: Any) -> str:
    """A value as a study file would have it, with paths by their last name alone.

    >>> spelt({"data": Path("exports/trial.csv"), "sizes": [200, 400], "stratify": True})
    '{data: trial.csv, sizes: [200, 400], stratify: true}'
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {spelt(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(spelt, value))}]"
    return value.name if isinstance(value, Path) else str(value).lower() if isinstance(value, bool) else str(value)
