"""Which of the cells that a kernel has run is the parameters cell, as it stands now."""

import re
import sys
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from screeneval.errors import InputError


class Cell(NamedTuple):
    source: str
    tags: Collection[str] = ()

    @property
    def annotated(self) -> set[str]:
        return set(re.findall(r"^(\w+) *:.+=", self.source, flags=re.M))


@cache
def _log(shell: Any) -> list[Cell]:
    """IPython's own history has no tags, and nbval turns it off, so keep one from here on."""
    cells = [Cell(source) for source in shell.user_ns.get("In", ())]

    def note(info: Any) -> None:
        cells.append(Cell(info.raw_cell, (getattr(info, "cell_meta", None) or {}).get("tags", ())))

    shell.events.register("pre_run_cell", note)
    return cells


def cells_run() -> list[Cell]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return _log(shell) if shell else []


def _largest_declaration(cells: list[Cell]) -> Collection[str]:
    from screeneval.inputs.parameters import declarations

    for cell in sorted(cells, key=lambda cell: -len(cell.annotated)):
        with suppress(InputError):
            return declarations(cell.source)
    return ()


def parameters_cell(cells: list[Cell], known: Collection[str] = ()) -> tuple[str, list[str]]:
    """The source of the parameters cell when it was last run, and those of the cells run since.

    JupyterLab sends a cell's tags. Other clients do not, and there it is the last cell to declare two of the `known`
    parameters (or one of two), which by default are those of the longest cell of declarations.

    >>> parameters_cell([Cell("a: int = 1\\nb: int = 2"), Cell("a: int = 3"), Cell("cutoff: float = 0.5")])
    ('a: int = 3', ['cutoff: float = 0.5'])
    """
    runs = [at for at, cell in enumerate(cells) if "parameters" in cell.tags]
    if not runs:
        names = set(known or _largest_declaration(cells))
        runs = [at for at, cell in enumerate(cells) if len(cell.annotated & names) > (len(names) > 2)]
    if not runs:
        raise InputError("Run the parameters cell first. Each of its lines must be `name: type = default`.")
    return cells[runs[-1]].source, [cell.source for cell in cells[runs[-1] + 1 :]]
