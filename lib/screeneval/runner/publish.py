"""Refresh what git tracks from the default reports. `make publish` runs it, at the top of a checkout."""

import subprocess
import sys
from collections.abc import Iterable
from contextlib import closing
from copy import deepcopy
from html import escape
from pathlib import Path

import nbformat
from nbconvert.preprocessors import ExecutePreprocessor

import screeneval
from screeneval.inputs.parameters import read_study_file
from screeneval.locations import EXAMPLES
from screeneval.runner.document import TEMPLATES
from screeneval.runner.kernels import Kernel
from screeneval.runner.notebooks import Notebook, installed

_BACK = b'<nav aria-label="Reports"><a href="index.html">All reports</a></nav>\n'
_PARAMETERS = """# Parameters

`make publish` generates this page from the library's declarations. A parameter without a default is optional.
In [Python](library.md), a `Path` that is read may be a DataFrame.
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


def further_examples(notebook: Notebook) -> list[Path]:
    """The study files that are named after a report, and are published beside its default run."""
    return sorted(EXAMPLES.glob(f"{notebook.name}_*.yaml"))


def index_page(notebooks: Iterable[Notebook]) -> str:
    titles = {}
    for notebook in notebooks:
        titles[notebook.name] = notebook.title
        titles |= {
            path.stem: read_study_file(path, notebook.parameters)["title"] for path in further_examples(notebook)
        }
    items = "".join(
        f'<li><a href="{escape(name)}.html">{escape(name)}</a>: {escape(title)}</li>\n'
        for name, title in titles.items()
    )
    return (
        '<!DOCTYPE html>\n<html lang="en-GB">\n<meta charset="utf-8">\n<title>screeneval</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<style>\n{(TEMPLATES / 'report.css').read_text(encoding='utf-8')}</style>\n"
        "<main>\n<h1>screeneval</h1>\n<p>Each report, with its default "
        f"parameters, and further examples.</p>\n<ul>\n{items}</ul>\n</main>\n</html>\n"
    )


def parameters_cell(notebook: Notebook) -> str:
    """The parameters of the library's function of the same name, as a cell. Any other notebook has none."""
    if notebook.name not in screeneval.__all__:
        return ""
    hint = f"# For a study of your own, work in a copy: screeneval copy {notebook.name} my_study.ipynb"
    return "\n".join([hint, *map(str, getattr(screeneval, notebook.name).settings.parameters().values())])


def refresh(notebook: Notebook) -> None:
    """Run the notebook as JupyterLab would, and save what a first look and nbval need: no progress, and no timings."""
    source = nbformat.read(notebook.path, as_version=4)
    for cell in source.cells:
        if "parameters" in cell.metadata.get("tags", ()):
            cell.source = parameters_cell(notebook) or cell.source
    metadata = deepcopy(source.metadata)
    with closing(Kernel(notebook.path.parent, exporting=False)) as kernel:
        ExecutePreprocessor(record_timing=False).preprocess(source, km=kernel)
    for cell in (cell for cell in source.cells if cell.cell_type == "code"):
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(nbformat.NotebookNode(source, metadata=metadata), notebook.path)


def main() -> None:
    published = Path("reports", "published")
    for notebook in installed():
        refresh(notebook)
        for name, study in {notebook.name: [], **{path.stem: [path] for path in further_examples(notebook)}}.items():
            folder = Path("reports", name)
            subprocess.run(
                [sys.executable, "-m", "screeneval", "run", notebook.name, *study, "--out", folder], check=True
            )
            page = (folder / "report.html").read_bytes().replace(b"<header>", _BACK + b"<header>", 1)
            (published / f"{name}.html").write_bytes(page)
    (published / "index.html").write_text(index_page(installed()), encoding="utf-8")
    Path("docs", "parameters.md").write_text(parameters_page(installed()), encoding="utf-8")


if __name__ == "__main__":
    main()
