"""The checked parameters of a running notebook, however it was started."""

import linecache
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from screeneval.errors import InputError
from screeneval.inputs.parameters import (
    Parameter,
    convert_all,
    declarations,
    leading_comment,
    provenance,
    read_study_file,
)
from screeneval.locations import EXAMPLES


def _declared_so_far(history: Sequence[str]) -> dict[str, Parameter]:
    """The parameters of the cells run so far that hold annotated assignments and nothing else."""
    declared: dict[str, Parameter] = {}
    for cell in history:
        if re.search(r"^\w+ *:.+=", cell, flags=re.M):
            with suppress(InputError):
                declared |= declarations(cell)
    if not declared:
        raise InputError("Run the parameters cell first. Each of its lines must be `name: type = default`.")
    return declared


class Study:
    """A notebook's parameters as attributes, converted to their declared types. Pass it `globals()`."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        # nbval keeps no history, but IPython always files a cell's source in linecache, with no time of modification.
        cached = ["".join(entry[2]) for entry in list(linecache.cache.values()) if len(entry) == 4 and entry[1] is None]
        history = list(filter(None, namespace["In"])) or cached
        self._declared = _declared_so_far(history)
        from_papermill = [cell for cell in history if cell.startswith("# Parameters\n")][-1:]
        names = [*self._declared, *re.findall(r"^(\w+) = ", "".join(from_papermill), flags=re.M)]
        self._values = convert_all(self._declared, {name: namespace.get(name) for name in names}, Path())
        self.example_note = ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._values:
            raise AttributeError(f"there is no parameter {name!r}")
        return self._values[name]

    def given(self, names: str) -> list[str]:
        """Those of some parameters that are set. Here and below, `names` have spaces between them."""
        return [name for name in names.split() if self._values[name] is not None]

    def load_example(self, name: str, but: Sequence[str] = ()) -> list[str]:
        """Fill the parameters that are not set from an example study file, and name them."""
        path = EXAMPLES / name
        borrowed = read_study_file(path, self._declared, but=[*but, *self.given(" ".join(self._values))])
        self._values |= borrowed
        self.example_note = leading_comment(path) if borrowed else ""
        return list(borrowed)

    def one_of(self, *ways: str) -> None:
        """Stop if parameters of several ways in are set."""
        used = [names[0] for way in ways if (names := self.given(way))]
        if len(used) > 1:
            raise InputError(f"`{used[0]}` and `{used[1]}` cannot be used together. Give one or the other.")

    def needs(self, names: str, when: str = "") -> None:
        """Stop unless all of `names` are set; with `when`, only if one of those is."""
        causes = self.given(when)
        missing = [f"`{name}` ({self._declared[name].comment})" for name in names.split() if not self.given(name)]
        if missing and (causes or not when):
            raise InputError(f"{f'`{causes[0]}`' if causes else 'This report'} also needs {' and '.join(missing)}.")

    def provenance(self, *also: Path) -> dict[str, Any]:
        return provenance(self._declared, self._values, *also)
