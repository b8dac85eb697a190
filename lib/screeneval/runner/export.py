"""Turn an executed notebook into the files of a report."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode, writes

from screeneval.inputs.parameters import plain
from screeneval.inputs.provenance import provenance
from screeneval.runner.document import carried, figure_stem, to_markdown
from screeneval.runner.notebooks import Notebook
from screeneval.runner.render import rasterise, render


class Export:
    """Files go by their names in the report's folder. `notices` are for the terminal too."""

    def __init__(self, notebook: Notebook, executed: NotebookNode, values: dict[str, Any], work: Path) -> None:
        self._notebook, self._executed, self._work = notebook, executed, work
        self._outputs = [output for cell in executed.cells for output in cell.get("outputs", ())]
        self.notices = [text for output in self._outputs if (text := carried(output).get("notice"))]
        results, files, origin = dict[str, Any](), dict[str, bytes](), None
        for cargo in map(carried, self._outputs):
            results |= cargo.get("results", {})
            files |= {name: text.encode() for name, text in cargo.get("files", {}).items()}
            origin = cargo.get("provenance", origin)
        origin = origin or vars(provenance(notebook.parameters, values))
        stated = {name for name, each in notebook.parameters.items() if values[name] != each.default}
        stated |= dict(origin["parameters"]).keys()
        settings = {name: plain(value) for name, value in values.items() if value is not None and name in stated}
        files["results.json"] = f"{json.dumps(results, indent=2, allow_nan=False, ensure_ascii=False)}\n".encode()
        files["parameters.yaml"] = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode()
        markdown, images = to_markdown(executed, origin)
        (work / "figures").mkdir(parents=True)
        for name, content in {**images, "report.md": markdown.encode()}.items():
            (work / name).write_bytes(content)
        self._files = files | {name: content for name, content in images.items() if name.startswith("figures/")}

    @cached_property
    def _html(self) -> bytes:
        return render(self._work, "html", self._notebook)

    def page(self) -> dict[str, bytes]:
        """The HTML, with the files that take no time."""
        return {"report.html": self._html} | self._files

    def files(self, formats: list[str]) -> dict[str, bytes]:
        drawings = [name for name in self._files if name.endswith(".svg")]
        with ThreadPoolExecutor(2) as pool:
            pdf = "pdf" in formats and pool.submit(render, self._work, "pdf", self._notebook)
            pictures = pool.map(rasterise, [self._work / name for name in drawings])
            files = self.page() if "html" in formats else dict(self._files)
            files |= {f"{name.removesuffix('svg')}png": png for name, png in zip(drawings, pictures, strict=True)}
            for output in self._outputs:
                if figure := carried(output).get("figure"):  # JupyterLab shows no SVG until it trusts a notebook
                    output.data["image/png"] = b64encode(files[f"{figure_stem(figure)}.png"]).decode()
                    output.metadata["image/png"] = {"width": 520}
            files["report.ipynb"] = writes(self._executed).encode()
            if "docx" in formats:  # after the PNGs, which Word takes
                files["report.docx"] = render(self._work, "docx", self._notebook)
            return files | ({"report.pdf": pdf.result()} if pdf else {})
