"""Turn an executed notebook into the files of a report."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode, writes

from screeneval.inputs.parameters import plain
from screeneval.inputs.provenance import provenance
from screeneval.runner.document import carried, figure_stem, to_markdown
from screeneval.runner.notebooks import Notebook
from screeneval.runner.render import rasterise, render


def _outputs(executed: NotebookNode) -> list[NotebookNode]:
    return [output for cell in executed.cells for output in cell.get("outputs", ())]


def notices(executed: NotebookNode) -> list[str]:
    """What the notebook wants said in the terminal too."""
    return [text for output in _outputs(executed) if (text := carried(output).get("notice"))]


def export(
    notebook: Notebook, executed: NotebookNode, values: dict[str, Any], formats: list[str], work: Path
) -> dict[str, bytes]:
    """Every file of the report, by its name in the report's folder. `work` is a scratch folder."""
    results: dict[str, Any] = {}
    files: dict[str, bytes] = {}
    origin = None
    for cargo in map(carried, _outputs(executed)):
        results |= cargo.get("results", {})
        files |= {name: text.encode() for name, text in cargo.get("files", {}).items()}
        origin = cargo.get("provenance", origin)
    settings = {name: plain(value) for name, value in values.items() if value is not None}
    files["results.json"] = f"{json.dumps(results, indent=2, allow_nan=False, ensure_ascii=False)}\n".encode()
    files["parameters.yaml"] = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode()

    markdown, images = to_markdown(executed, origin or vars(provenance(notebook.parameters, values)))
    (work / "figures").mkdir(parents=True)
    for name, content in {**images, "report.md": markdown.encode()}.items():
        (work / name).write_bytes(content)
    files |= {name: content for name, content in images.items() if name.startswith("figures/")}
    drawings = [name for name in files if name.endswith(".svg")]
    with ThreadPoolExecutor(1) as pool:  # beside pandoc, of which one at a time is memory enough
        pictures = pool.map(rasterise, [work / name for name in drawings])
        files |= {f"report.{suffix}": render(work, suffix, notebook) for suffix in formats if suffix != "docx"}
        files |= {f"{name.removesuffix('svg')}png": png for name, png in zip(drawings, pictures, strict=True)}
    for output in _outputs(executed):
        if figure := carried(output).get("figure"):  # JupyterLab shows no SVG in a notebook that it does not yet trust
            output.data["image/png"] = b64encode(files[f"{figure_stem(figure)}.png"]).decode()
            output.metadata["image/png"] = {"width": 520}
    files["report.ipynb"] = writes(executed).encode()
    if "docx" in formats:  # last, because Word takes the PNGs
        files["report.docx"] = render(work, "docx", notebook)
    return files
