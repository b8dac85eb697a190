"""How an analysis reads: its verdict, and the tables, figures and paragraphs that apply to it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from screeneval.analysis import Analysis
from screeneval.display.words import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from screeneval.display import figures as draw
    from screeneval.display import roc_figures as draw_roc
else:

    class _Later:
        """A module of figures, once one is asked for: no number should wait for matplotlib."""

        def __init__(self, module: str) -> None:
            self._module = f"screeneval.display.{module}"

        def __getattr__(self, name: str) -> Any:
            return getattr(import_module(self._module), name)

    draw, draw_roc = _Later("figures"), _Later("roc_figures")

__all__ = ["Attachment", "Picture", "View", "attachment", "draw", "draw_roc", "figure", "frame", "paragraph", "table"]
_Method = TypeVar("_Method")


@dataclass(frozen=True)
class Picture:
    """`alt` describes the figure to those who cannot see it."""

    figure: "Figure"
    caption: str
    alt: str


@dataclass(frozen=True)
class Attachment:
    """The `text` of a file that a report shows, and that the command saves beside it."""

    text: str
    caption: str
    suffix: str


def _exhibit(kind: str) -> Callable[..., Callable[[_Method], _Method]]:
    def provided(applies: Callable[[Any], object] = lambda analysis: True) -> Callable[[_Method], _Method]:
        def mark(method: Any) -> Any:
            method.kind, method.applies = kind, applies
            return method

        return mark

    return provided


# Each marks a method of a view as giving what it is named after, provided that a condition on the analysis holds.
# A frame is a DataFrame that is an attribute of the result, and no part of a report.
table, figure, paragraph, frame, attachment = map(_exhibit, ("table", "figure", "paragraph", "frame", "attachment"))


class View:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    def verdict(self) -> Sequence[object]:
        """The headline, and the paragraphs that support it. Here and below, what is false is left out."""
        raise NotImplementedError

    def cautions(self) -> Iterable[object]:
        return ()

    def note(self) -> str:
        """Where the data came from, if the parameters do not say it all."""
        books: dict[str, list[str]] = {}
        for table in filter(lambda table: table.sheets, self.analysis.sources):
            sheets = f"sheet{'s' * (len(table.sheets) > 1)} {listed(map(repr, table.sheets))}"
            books.setdefault(sheets, []).append(table.name)
        places = [
            f"the {sheets} of {listed(names) if len(names) < 4 else 'each workbook'}" for sheets, names in books.items()
        ]
        return f"Read from {listed(places)}." if places else ""

    def files(self) -> Sequence[Path]:
        """Those that were read without being named by a parameter."""
        return ()

    def exhibits(self) -> dict[str, str]:
        """The kind of each, by name."""
        methods = {name: each for owner in reversed(type(self).__mro__) for name, each in vars(owner).items()}
        return {name: each.kind for name, each in methods.items() if hasattr(each, "kind")}

    def has(self, exhibit: str) -> bool:
        return bool(getattr(self, exhibit).applies(self.analysis))

    @frame()
    def data(self) -> pd.DataFrame:
        return self.analysis.data()
