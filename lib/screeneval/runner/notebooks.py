"""Find a notebook, and read what it declares without running it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from screeneval.errors import InputError
from screeneval.inputs.parameters import Parameter, declarations, plain
from screeneval.inputs.text import check_file, read_text, suggestion
from screeneval.locations import NOTEBOOKS, notebook_path


@dataclass(frozen=True)
class Notebook:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def text(self) -> str:
        check_file(self.path)
        return read_text(self.path)

    @cached_property
    def _cells(self) -> list[dict[str, Any]]:
        try:
            return list(json.loads(self.text)["cells"])
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.path} is not a Jupyter notebook.") from None

    @property
    def title(self) -> str:
        prose = "\n".join("".join(cell["source"]) for cell in self._cells if cell["cell_type"] == "markdown")
        heading = re.search(r"^# (.+)", prose, flags=re.M)
        return heading[1] if heading else self.name

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        tagged = ["".join(cell["source"]) for cell in self._cells if "parameters" in cell["metadata"].get("tags", ())]
        if len(tagged) > 1:
            raise InputError(f"{self.path.name} has {len(tagged)} cells tagged `parameters`. Merge them into one.")
        return declarations("".join(tagged))

    def copy(self, path: Path) -> Path:
        """Save the notebook under a new name, without the outputs, which are another study's."""
        path = path if path.suffix == ".ipynb" else Path(f"{path}.ipynb")
        if path.exists():
            raise InputError(f"{path} exists, and was left as it is. Choose another name.")
        cells = [cell | {"outputs": [], "execution_count": None} if "outputs" in cell else cell for cell in self._cells]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(json.loads(self.text) | {"cells": cells}, indent=1) + "\n", encoding="utf-8")
        return path

    def study_template(self) -> str:
        """A study file with every parameter, its comment and its default. Those without one are commented out."""
        lines = [f"# A study file for `screeneval run {self.name}`. Paths are relative to this file."]
        for name, parameter in self.parameters.items():
            default = yaml.safe_dump([plain(parameter.default)], default_flow_style=True, allow_unicode=True, width=999)
            setting = f"# {name}:" if parameter.default is None else f"{name}: {default.strip()[1:-1]}"
            lines += ["", f"## {parameter.comment or name} ({parameter.type_name})", setting]
        return "\n".join(lines)


def installed() -> list[Notebook]:
    return [Notebook(path) for path in sorted(NOTEBOOKS.glob("[!.]*.ipynb"))]


def find(report: str) -> Notebook:
    """The notebook with this name, or at this path."""
    names = [notebook.name for notebook in installed()]
    if not report.endswith(".ipynb") and report not in names:
        raise InputError(f"There is no report `{report}`. {suggestion(report, names)}")
    return Notebook(notebook_path(report))
