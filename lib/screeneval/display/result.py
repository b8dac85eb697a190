"""What each of the library's functions returns."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from html import escape
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from screeneval.display.tables import Table
from screeneval.display.view import View
from screeneval.inputs.settings import Settings
from screeneval.inputs.text import suggestion

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_T = TypeVar("_T")


def as_json(results: Mapping[str, Any]) -> dict[str, Any]:
    """Numbers, estimates and tests as plain values. What is undefined or infinite becomes None."""
    text = json.dumps(results, default=lambda value: value.item() if hasattr(value, "item") else asdict(value))
    return dict(json.loads(text, parse_constant=lambda _: None))


class _Absent(KeyError):
    def __str__(self) -> str:
        return str(self.args[0])

    def _render_traceback_(self) -> list[str]:
        return [f"KeyError: {self}"]


class Named(Mapping[str, _T]):
    """Things by name, each made when it is first asked for."""

    def __init__(self, noun: str, names: Callable[[], Iterable[str]], make: Callable[[str], _T]) -> None:
        self._noun, self._list, self._make, self._made = noun, names, make, dict[str, _T]()

    @cached_property
    def _names(self) -> list[str]:
        return list(self._list())

    def __getitem__(self, name: str) -> _T:
        if name not in self._names:
            raise _Absent(f"This study has no {self._noun} `{name}`. {suggestion(str(name), self._names)}")
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"{self._noun}s: {', '.join(self._names)}"

    def _ipython_key_completions_(self) -> list[str]:
        return self._names


class Result:
    """An analysis of one study. Nothing is computed until it is asked for.

    verdict, headline, cautions  The answer, in words.
    each key of results.json     As an attribute, or as in result["auc[With AI]"]. to_dict() gives them all.
    tables, figures, paragraphs  By name: DataFrames of numbers, matplotlib figures, and text.
    attachments                  By name, the text of any study files for the next step.
    data                         The rows as they were read, with words for codes. No report shows them.
    settings, rerun(...)         The checked parameters, and the same study with some of them changed.
    """

    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, "Figure"]
    paragraphs: Mapping[str, str]
    attachments: Mapping[str, str]
    _view: View
    _rerun: Callable[..., "Result"]
    _results: Named[Any]
    _made: Named[Any]

    def __init__(self, view: View, rerun: Callable[..., "Result"]) -> None:
        results, exhibits = view.analysis.results(), view.exhibits()
        computed = Named("result", results.keys, lambda key: results[key]())
        made = Named(
            "table, figure or paragraph", exhibits.keys, lambda name: getattr(view, name)() if view.has(name) else None
        )

        def named(kind: str, part: Callable[[Any], Any] = lambda whole: whole) -> Named[Any]:
            own = [name for name in exhibits if exhibits[name] == kind]
            return Named(kind, lambda: filter(view.has, own), lambda name: part(made[name]))

        vars(self).update(_view=view, _rerun=rerun, _results=computed, _made=made, paragraphs=named("paragraph"))
        vars(self).update(tables=named("table", Table.numbers), figures=named("figure", attrgetter("figure")))
        vars(self).update(attachments=named("attachment", attrgetter("text")))
        # Properties, because Jupyter's Tab does not look inside an object that has a __getattr__.
        own = {stem: property(methodcaller("_under", stem)) for stem in (key.partition("[")[0] for key in results)}
        own |= {name: property(methodcaller("exhibit", name)) for name, kind in exhibits.items() if kind == "frame"}
        object.__setattr__(self, "__class__", type("Result", (Result,), own | {"__doc__": Result.__doc__}))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self._view, self._rerun)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A result cannot be changed. For other parameters, call .rerun({name}=...).")

    @property
    def settings(self) -> Settings:
        """The parameters, checked and converted."""
        return self._view.analysis.settings

    def rerun(self, **changes: Any) -> "Result":
        """The same study with some parameters changed. It issues nothing unless `issue_to` is among them."""
        kept = {name: value for name, value in vars(self.settings).items() if name != "issue_to"}
        return self._rerun(**kept | changes)

    @cached_property
    def _verdict(self) -> list[str]:
        return [str(text) for text in self._view.verdict() if text]

    @property
    def headline(self) -> str:
        """The answer in a sentence or two."""
        return self._verdict[0]

    @property
    def verdict(self) -> str:
        """The headline, and the paragraphs that support it."""
        return "\n\n".join(self._verdict)

    @property
    def cautions(self) -> list[str]:
        """What a reader should know before relying on the verdict."""
        return [str(text) for text in self._view.cautions() if text]

    @property
    def note(self) -> str:
        """Where the data came from, if the parameters do not say it all."""
        return self._view.note()

    @property
    def files(self) -> list[Path]:
        """The files that were read without being named by a parameter."""
        return list(self._view.files())

    def exhibit(self, name: str) -> Any:
        """A table, figure or paragraph with its caption, as `report.show` takes it; None if it does not apply."""
        return self._made[name]

    def to_dict(self) -> dict[str, Any]:
        """results.json."""
        return as_json(dict(self._results))

    def __getitem__(self, key: str) -> Any:
        return self._results[key]

    def _under(self, stem: str) -> Any:
        """A key's value or, where there is one for each modality, all of them by modality."""
        if stem in self:
            return self[stem]
        return {key[len(stem) + 1 : -1]: self[key] for key in self if key.startswith(f"{stem}[")}

    def __contains__(self, key: str) -> bool:
        return key in self._results

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self._results)

    def __repr__(self) -> str:
        return "\n\n".join([*self._verdict, *(f"Caution. {text}" for text in self.cautions), self.note]).strip()

    def _repr_html_(self) -> str:
        headline, *rest = (escape(text) for text in repr(self).split("\n\n"))
        body = "".join(f"<p>{text}</p>" for text in (f"<strong>{headline}</strong>", *rest))
        return f'<div class="text mathjax_ignore tex2jax_ignore">{body}</div>'
