"""What a notebook shows.

All text is plain text and never markup, so a user's label is safe in any sentence. When the command runs the
notebook, files and results travel in the outputs' metadata, from which it writes them.
"""

import sys
from base64 import b64encode
from dataclasses import replace
from html import escape
from itertools import chain, count
from typing import Any

from IPython.display import publish_display_data
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from screeneval.display.canvas import rendered
from screeneval.display.digest import digest
from screeneval.display.result import Result, as_json
from screeneval.display.tables import Cited, Formats, Table, as_html, users_table
from screeneval.display.view import Attachment, Picture
from screeneval.display.words import listed, sentences
from screeneval.errors import InputError
from screeneval.inputs.provenance import Provenance
from screeneval.outbox import exporting

_RULES = {"answer": "#0b5a8c", "caution": "#d55e00"}
# What has been shown, kept for as long as the study is the same, so that a cell that is run again keeps its numbers.
_shown: dict[str, dict[str, dict[tuple[str, object], str]]] = {}


def _paragraphs(*texts: object) -> str:
    return "".join(f"<p>{escape(str(text))}</p>" for text in texts if text)


def _anchor(kind: str, name: str) -> str:
    return escape(f"{kind.lower()}-{name}")


class Report:
    """A notebook's text, numbered tables and figures, and results. Text that is false, as from `and`, is left out."""

    def __init__(self, provenance: Provenance, title: str | None = None, note: str = "") -> None:
        self._check = provenance.check
        self._names = _shown.get(repr(provenance), {"Table": {}, "Figure": {}, "Data": {}})
        _shown.clear()
        _shown[repr(provenance)] = self._names
        self._answered = False
        inherited = (
            provenance.inherited and f"Taken from the notebook's parameters cell: {listed(provenance.inherited)}."
        )
        heading = f'<h1 class="study">{escape(title)}</h1>' if title else ""
        origin = {"parameters": provenance.parameters, "inputs": provenance.inputs}
        self._show(
            heading + _paragraphs(note, inherited),
            sentences(title, note, inherited),
            "source",
            provenance=origin,
            notice=inherited or "",
        )

    def _show(self, html: str, plain: str, kind: str = "text", **carried: Any) -> None:
        self._check()
        rule = f' style="border-left: 4px solid {_RULES[kind]}; padding-left: 1em"' if kind in _RULES else ""
        data = {
            "text/html": f'<div class="{kind} mathjax_ignore tex2jax_ignore"{rule}>{html}</div>',
            "text/plain": plain,
        }
        if html or exporting():
            publish_display_data(data, {"screeneval": carried} if carried and exporting() else None)

    def say(self, *texts: object) -> None:
        """One paragraph."""
        if text := sentences(*texts):
            self._show(_paragraphs(text), text)

    def answer(self, headline: str | Result, *paragraphs: object) -> None:
        """The box that gives the verdict. A result's comes with its cautions, and the first one's is recorded."""
        if isinstance(headline, str):
            html = f"<p><strong>{escape(headline)}</strong></p>{_paragraphs(*paragraphs)}"
            self._show(html, sentences(headline, *paragraphs), "answer")
            return
        result = headline
        if result.note:
            self._show(_paragraphs(result.note), result.note, "source")
        self.answer(*result.verdict.split("\n\n"), *paragraphs)
        for caution in result.cautions:
            self.warn(caution)
        if exporting() and not self._answered:
            self.record(**result.to_dict())
        self._answered = True

    def warn(self, *texts: object) -> None:
        """A caution."""
        if text := sentences(*texts):
            self._show(f"<p><strong>Caution.</strong> {escape(text)}</p>", text, "caution")

    def paste(self, *paragraphs: object) -> None:
        """Paragraphs for a protocol or a manuscript."""
        self._show(f"<blockquote>{_paragraphs(*paragraphs)}</blockquote>", sentences(*paragraphs))

    def show(self, result: Result, *names: str) -> None:
        """A result's tables, figures and paragraphs, by name. Those that do not apply to its study are left out."""
        if not (isinstance(result, Result) and names):
            raise InputError('Give a result and what to show of it, as in report.show(trial, "ratios").')
        for name in names:
            match result.exhibit(name):
                case Table() as table:
                    self._table(name, table, repr(result.settings))
                case Picture() as picture:
                    self._figure(name, picture, repr(result.settings))
                case Attachment() as file:
                    self._attachment(name + file.suffix, file)
                case str() | None as text:
                    self.say(text)
                case _:
                    raise InputError(f"`{name}` has no caption. Show it with report.table, if a report may hold it.")

    def _attachment(self, name: str, file: Attachment) -> None:
        caption = f'<p>{escape(file.caption)}<span class="place">, in {name}</span>:</p>'
        html = f"{caption}<pre><code>{escape(file.text)}</code></pre>"
        self._show(html, file.text, files={name: file.text})

    def _number(self, kind: str, name: str, caption: str, owner: str) -> tuple[str, str]:
        """A name for the file that nothing else has, and the numbered caption as HTML.

        The command runs each cell once, so there a name that comes again is another table or figure.
        """
        names = self._names[kind]
        key = name, len(names) if exporting() else owner
        taken = [*names.values(), *self._names["Data" if kind == "Table" else kind].values()]
        names.setdefault(
            key, next(each for each in chain([name], (f"{name}_{n}" for n in count(2))) if each not in taken)
        )
        number = f"<strong>{kind} {list(names).index(key) + 1}.</strong>"
        return names[key], f'<span id="{_anchor(kind, names[key])}" class="number">{number}</span> {escape(caption)}'

    def cite(self, name: str) -> str:
        """`Table 3` or `Figure 1` for what was shown under this name; empty if nothing was."""
        places = (
            (kind, at)
            for kind, names in self._names.items()
            for at, each in enumerate(names.values(), 1)
            if each == name
        )
        return next((f"{kind} {at}" for kind, at in places), "")

    def table(
        self, name: str, rows: Any, caption: str, formats: Formats | None = None, columns: list[str] | None = None
    ) -> None:
        """A numbered table of anything that makes a DataFrame. The command saves it as `tables/<name>.csv`.

        A column's format is a number of decimals, or a function that gives its text.
        """
        self._table(name, users_table(rows, caption, formats, columns))

    def _table(self, name: str, table: Table, owner: str = "") -> None:
        cited = {cell: self.cite(cell) for cell in table.rows.to_numpy(object).ravel() if type(cell) is Cited}
        if cited:
            table = replace(table, rows=table.rows.map(lambda cell: cited[cell] if type(cell) is Cited else cell))
        stem, caption = self._number("Data" if table.long else "Table", name, table.caption, owner)
        files = {f"tables/{stem}.csv": table.csv()} if exporting() else {}
        if table.long:
            text, place = (
                f"{table.caption} ({len(table.rows):,} rows)",
                next(iter(files), f'the result\'s tables["{name}"]'),
            )
            html = f'<p>{escape(text)}<span class="place">: {escape(place)}</span>.</p>'
            self._show(html, f"{text}: {place}.", files=files)
        else:
            cells, links = table.text(), {text: _anchor(text.split()[0], each) for each, text in cited.items() if text}
            self._show(as_html(cells, caption, links), "\n".join(map(" | ".join, cells)), files=files)

    def figure(self, name: str, figure: Figure | Axes, caption: str, alt: str) -> None:
        """A numbered figure, which the command saves under `figures/`. `alt` is for those who cannot see it."""
        whole = figure.get_figure(root=True) if isinstance(figure, Axes) else figure
        if not isinstance(whole, Figure):
            raise InputError("Give a matplotlib figure or its axes, such as plt.gcf().")
        self._figure(name, Picture(whole, caption, alt))

    def _figure(self, name: str, picture: Picture, owner: str = "") -> None:
        self._check()
        figure, (stem, legend) = picture.figure, self._number("Figure", name, picture.caption, owner)
        if exporting():
            about = {"screeneval": {"figure": stem, "caption": legend, "alt": picture.alt}}
            publish_display_data({"image/svg+xml": rendered(figure, "svg").decode(), "text/plain": picture.alt}, about)
        else:  # a notebook that is not yet trusted shows a PNG, but no SVG
            png = b64encode(rendered(figure, "png")).decode()
            publish_display_data({"image/png": png, "text/plain": digest(figure)})
        self._show(f"<p>{legend}</p>", picture.caption, only_in_notebook=True)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)  # or it would show the figure again when the cell ends

    def record(self, **results: Any) -> None:
        """Add numbers, estimates or tests to the command's results.json. What is undefined or infinite becomes null."""
        self._show("", "", results=as_json(results), only_in_notebook=True)
