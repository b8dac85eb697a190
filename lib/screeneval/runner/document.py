"""An executed notebook as one Markdown document, with its provenance at the end."""

import platform
import re
from base64 import b64decode, b64encode
from functools import cache
from html import escape
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import Any

from nbconvert import MarkdownExporter
from nbformat import NotebookNode, v4

TEMPLATES = Path(__file__).parent / "templates"
_PACKAGES = ("screeneval", "numpy", "scipy", "pandas", "matplotlib", "papermill", "nbconvert", "typst")
_EXPORTING = Lock()
_IMAGES = {"image/svg+xml": "svg", "image/png": "png", "image/jpeg": "jpg"}


def carried(output: NotebookNode) -> dict[str, Any]:
    """What `screeneval.display.report` sent along with an output."""
    return dict(output.get("metadata", {}).get("screeneval", {}))


def _is_shown(output: NotebookNode) -> bool:
    return output.get("name") != "stderr" and not carried(output).get("only_in_notebook")


def _shown_cells(cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells without their unseen outputs, and without any section tagged `optional` that has nothing to show."""
    sections: list[list[NotebookNode]] = [[]]
    for cell in cells:
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            sections.append([])
        if cell.cell_type == "code":
            cell = NotebookNode(cell, outputs=list(filter(_is_shown, cell.outputs)))
        if "injected-parameters" not in cell.metadata.get("tags", ()):
            sections[-1].append(cell)
    return [
        cell
        for section in filter(None, sections)
        if "optional" not in section[0].metadata.get("tags", ()) or any(cell.get("outputs") for cell in section)
        for cell in section
    ]


def figure_stem(name: str) -> str:
    return "figures/" + re.sub(r"[^\w-]", "_", name)


def _figure(output: NotebookNode, images: dict[str, bytes]) -> NotebookNode:
    """An image as a reference to a file, which is added to `images`. Any other output is left as it is."""
    mime = next((mime for mime in _IMAGES if mime in output.get("data", ())), None)
    if mime is None:
        return output
    about, data = carried(output), output.data[mime]
    stem = figure_stem(about.get("figure", f"figure_{len(images) + 1}"))
    name = f"{stem}.{_IMAGES[mime]}"
    images[name] = data.encode() if name.endswith(".svg") else b64decode(data)
    caption = f"<figcaption>{about['caption']}</figcaption>" if "caption" in about else ""
    html = (
        f'<figure><img src="{name}" '
        f'alt="{escape(about.get("alt", "A figure drawn by this notebook"))}">{caption}</figure>'
    )
    return NotebookNode(output_type="display_data", data={"text/html": html}, metadata={})


def _with_downloads(output: NotebookNode) -> NotebookNode:
    """An output, with a link that holds each file that came with it."""
    links = "".join(
        f'<a download="{escape(Path(name).name)}" '
        f'href="data:application/octet-stream;base64,{b64encode(text.encode()).decode()}">'
        f"Download {escape(Path(name).suffix[1:].upper())}</a>"
        for name, text in carried(output).get("files", {}).items()
    )
    html = links and f'{output.data["text/html"]}<div class="download">{links}</div>'
    return NotebookNode(output, data={"text/html": html}) if html else output


def _table(header: tuple[str, str], rows: list[list[str]]) -> str:
    body = "".join(f"<tr><td>{escape(name)}</td><td>{escape(text)}</td></tr>" for name, text in rows)
    return (
        f"<table><thead><tr><th>{header[0]}</th><th>{header[1]}</th></tr></thead><tbody>{body}</tbody></table>"
        if rows
        else ""
    )


@cache
def _versions() -> str:
    return ", ".join([f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in _PACKAGES)])


def _provenance(origin: dict[str, Any]) -> str:
    parameters = origin["parameters"]
    seeded = "" if "seed" in dict(parameters) else "This report has no seed. "
    return (
        f'<h2 id="provenance">Provenance</h2><div class="provenance">{_table(("Parameter", "Value"), parameters)}'
        f"{_table(('Input file', 'SHA-256'), origin['inputs'])}<p>{seeded}Built with {_versions()}.</p></div>"
    )


def _fenced(text: str, info: str) -> str:
    """A block that nothing in `text` can close."""
    fence = "`" * max([2, *(len(list(run)) for mark, run in groupby(text) if mark == "`")]) + "`"
    return f"\n{fence}{info}\n{text.rstrip()}\n{fence}\n"


def _delimit_maths(markdown: str) -> str:
    """Put dollars around the LaTeX environments that Jupyter takes without them."""
    bare = r"(?s)(```.*?```|\$\$.*?\$\$)|\\begin\{((?:align|equation|gather)\*?)\}.*?\\end\{\2\}"
    return re.sub(bare, lambda found: found[1] or f"$${' '.join(found[0].split())}$$", markdown)


@cache
def _exporter() -> MarkdownExporter:
    return MarkdownExporter(
        template_name="",  # so that it looks for none of its own, in Jupyter's folders or the user's
        raw_template=(TEMPLATES / "report.md.j2").read_text(encoding="utf-8"),
        filters={"fenced": _fenced, "delimit_maths": _delimit_maths},
        optimistic_validation=True,
    )


def to_markdown(executed: NotebookNode, origin: dict[str, Any]) -> tuple[str, dict[str, bytes]]:
    """The document, and the images that it refers to."""
    images: dict[str, bytes] = {}
    cells = _shown_cells(executed.cells)
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs = [_with_downloads(_figure(output, images)) for output in cell.outputs]
    with _EXPORTING:
        markdown, resources = _exporter().from_notebook_node(v4.new_notebook(cells=cells))
    return markdown + _fenced(_provenance(origin), "{=html}"), images | resources.get("outputs", {})
