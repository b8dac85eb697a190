"""What a notebook shows.

All text is plain text and never markup, so a user's label is safe in any sentence. Files and results
travel in the outputs' metadata, from which the runner writes them.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from html import escape
from typing import Any

import pandas as pd
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from screeneval.display.canvas import as_svg, digest
from screeneval.display.tables import Formats, as_csv, as_html, as_text

Text = str | bool | int | None
"""A sentence, or the false value of `condition and "sentence"`, which is left out."""


def _show(html: str, plain: str, kind: str = "text", **carried: Any) -> None:
    data = {"text/html": f'<div class="{kind} mathjax_ignore tex2jax_ignore">{html}</div>', "text/plain": plain}
    publish_display_data(data, {"screeneval": carried} if carried else None)


def _kept(texts: tuple[Text, ...]) -> list[str]:
    return [str(text) for text in texts if text]


def sentences(*texts: Text) -> str:
    """Join sentences into a paragraph.

    >>> sentences("One.", False and "Two.", "Three.")
    'One. Three.'
    """
    return " ".join(_kept(texts))


def when(condition: object, text: str) -> str:
    """Words that belong in a sentence only on a condition.

    >>> f"It found {when(2 > 1, 'an estimated ')}12."
    'It found an estimated 12.'
    """
    return text if condition else ""


def _paragraphs(texts: list[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


class Report:
    """A notebook's generated text, numbered tables and figures, and results."""

    def __init__(self, provenance: Mapping[str, Any], title: str | None = None, note: str = "") -> None:
        self._numbers: dict[str, list[str]] = {"Table": [], "Figure": []}
        heading = f'<h1 class="study">{escape(title)}</h1>' if title else ""
        _show(heading + _paragraphs(_kept((note,))), sentences(title, note), "source", provenance=provenance)

    def say(self, *texts: Text) -> None:
        """One paragraph."""
        if text := sentences(*texts):
            _show(_paragraphs([text]), text)

    def answer(self, headline: str, *paragraphs: Text) -> None:
        """The box that gives the verdict."""
        html = f"<p><strong>{escape(headline)}</strong></p>{_paragraphs(_kept(paragraphs))}"
        _show(html, sentences(headline, *paragraphs), "answer")

    def warn(self, *texts: Text) -> None:
        if text := sentences(*texts):
            _show(f"<p><strong>Caution.</strong> {escape(text)}</p>", text, "caution")

    def paste(self, *paragraphs: Text) -> None:
        """Paragraphs for a protocol or a manuscript."""
        _show(f"<blockquote>{_paragraphs(_kept(paragraphs))}</blockquote>", sentences(*paragraphs))

    def _caption(self, kind: str, name: str, caption: str) -> str:
        names = self._numbers[kind]
        if name not in names:
            names.append(name)
        return f"<strong>{kind} {names.index(name) + 1}.</strong> {escape(caption)}"

    def cite(self, name: str) -> str:
        """`Table 3` or `Figure 1` for what was shown under this name; empty if nothing was."""
        return next((f"{kind} {names.index(name) + 1}" for kind, names in self._numbers.items() if name in names), "")

    def table(
        self, name: str, rows: Any, caption: str, formats: Formats | None = None, columns: list[str] | None = None
    ) -> None:
        """A numbered table of anything that makes a DataFrame, saved as `tables/<name>.csv`."""
        frame = pd.DataFrame(rows, columns=columns, dtype=object)
        text = as_text(frame, formats or {})
        html = as_html(text, self._caption("Table", name, caption))
        _show(html, "\n".join(map(" | ".join, text)), files={f"tables/{name}.csv": as_csv(frame)})

    def attach(self, name: str, frame: pd.DataFrame, description: str) -> None:
        """Save a table that is too long to print, and say where it is."""
        text = f"{description} is in tables/{name}.csv ({len(frame):,} rows)."
        _show(_paragraphs([text]), text, files={f"tables/{name}.csv": as_csv(frame)})

    def figure(self, name: str, figure: Figure, caption: str, alt: str) -> None:
        """A numbered figure, saved under `figures/`. `alt` describes it to those who cannot see it."""
        legend = self._caption("Figure", name, caption)
        data = {"image/svg+xml": as_svg(figure), "text/plain": digest(figure)}
        publish_display_data(data, {"screeneval": {"figure": name, "caption": legend, "alt": alt}})
        _show(f"<p>{legend}</p>", caption, only_in_notebook=True)

    def record(self, **results: Any) -> None:
        """Add numbers, estimates or tests to results.json. What is undefined or infinite becomes null."""
        text = json.dumps(results, default=lambda value: value.item() if hasattr(value, "item") else asdict(value))
        names = f"Recorded in results.json: {', '.join(results)}."
        _show(
            _paragraphs([names]), names, results=json.loads(text, parse_constant=lambda _: None), only_in_notebook=True
        )


def progress(done: int, total: int) -> None:
    """A line that counts up, in the terminal and in JupyterLab. Reports leave it out."""
    print(f"\rSimulated {done:,} of {total:,} designs", end="\n" if done == total else "", file=sys.stderr, flush=True)
