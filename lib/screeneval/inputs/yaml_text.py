"""YAML read as text, so that `no`, `010` and `1e-3` are left for the declared type to interpret."""

import re
from typing import Any

import yaml

from screeneval.errors import InputError

MAX_DEPTH = 20
MAX_VALUES = 20_000


class _Loader(yaml.BaseLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth, self._values, self._sizes = 0, 0, dict[int, int]()

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """Count the values as they will be once every alias is spelt out, which a few lines can make billions."""
        before = self._values
        self._depth += 1
        if self._depth > MAX_DEPTH or before > MAX_VALUES:
            raise yaml.YAMLError(f"it may hold {MAX_VALUES:,} values, aliases included, nested {MAX_DEPTH} deep.")
        node = super().compose_node(parent, index)
        self._values = before + self._sizes.setdefault(id(node), self._values - before + 1)
        self._depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> Any:
        mark = node.end_mark
        plain = isinstance(node, yaml.ScalarNode) and not node.style
        if plain and re.match(r" #\d", (mark.buffer or "")[mark.pointer :]):
            raise yaml.MarkedYAMLError(problem="`#` starts a comment and would cut this value short", problem_mark=mark)
        return None if plain and node.value in ("", "~", "null") else node.value


def load_yaml(text: str, source: str) -> Any:
    """Nested lists, mappings, strings and None.

    >>> load_yaml("{a: [no, 010], b: null}", "example")
    {'a': ['no', '010'], 'b': None}
    """
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{source}{line}: {error.problem}. Write each `name: value` once, indent with spaces, "
            "and put single quotes around text that holds punctuation or a backslash."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{source} cannot be read as YAML: {error}") from None
