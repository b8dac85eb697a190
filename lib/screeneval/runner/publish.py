"""Refresh what git tracks from the default reports. `make publish` runs it, at the top of a checkout."""

import shutil
from collections.abc import Iterable
from html import escape
from pathlib import Path

import nbformat
from nbconvert.preprocessors import CoalesceStreamsPreprocessor

from screeneval.runner.document import TEMPLATES
from screeneval.runner.notebooks import Notebook, installed

_PARAMETERS = """# Parameters

`make publish` generates this page from each notebook's `parameters` cell. A parameter without a default is optional.
[Using your own data](own-data.md) says how to give values, and [Limits](limits.md) gives their ranges.
"""


def parameters_page(notebooks: Iterable[Notebook]) -> str:
    lines = [_PARAMETERS]
    for notebook in notebooks:
        lines += [f"## {notebook.name}\n", "| Parameter | Type | Default | Meaning |", "|---|---|---|---|"]
        for each in notebook.parameters.values():
            default = "" if each.default is None else f"`{each.default}`"
            lines.append(f"| `{each.name}` | `{each.type_name}` | {default} | {each.comment} |")
        lines.append("")
    return "\n".join(lines)


def index_page(notebooks: Iterable[Notebook]) -> str:
    items = "".join(
        f'<li><a href="{escape(each.name)}.html">{escape(each.name)}</a>: {escape(each.title)}</li>\n'
        for each in notebooks
    )
    return (
        '<!DOCTYPE html>\n<html lang="en-GB">\n<meta charset="utf-8">\n<title>screeneval</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<style>\n{(TEMPLATES / 'report.css').read_text(encoding='utf-8')}</style>\n"
        "<main>\n<h1>screeneval</h1>\n<p>Each report, with its default "
        f"parameters.</p>\n<ul>\n{items}</ul>\n</main>\n</html>\n"
    )


def store_outputs(notebook: Notebook, executed: Path) -> None:
    """Save a default run's outputs in the notebook itself, for nbval to compare with."""
    source, ran = (nbformat.read(path, as_version=4) for path in (notebook.path, executed))
    ran, _ = CoalesceStreamsPreprocessor().preprocess(ran, {})
    for cell, done in zip(source.cells, ran.cells, strict=True):
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = done.outputs, done.execution_count
    nbformat.write(source, notebook.path)


def main() -> None:
    notebooks, published = installed(), Path("reports", "published")
    for notebook in notebooks:
        shutil.copyfile(Path("reports", notebook.name, "report.html"), published / f"{notebook.name}.html")
        store_outputs(notebook, Path("reports", notebook.name, "report.ipynb"))
    (published / "index.html").write_text(index_page(notebooks), encoding="utf-8")
    Path("docs", "parameters.md").write_text(parameters_page(notebooks), encoding="utf-8")


if __name__ == "__main__":
    main()
