"""Execute a notebook with papermill."""

import logging
import os
import re
import sys
from typing import Any

import papermill
from nbformat import NotebookNode, reads

from screeneval.errors import InputError
from screeneval.inputs.parameters import plain
from screeneval.runner.kernels import Kernel
from screeneval.runner.notebooks import Notebook

logging.getLogger("papermill").setLevel(logging.CRITICAL)


class CellError(Exception):
    """A cell failed for a reason other than bad input."""


def execute(notebook: Notebook, values: dict[str, Any], kernel: Kernel) -> NotebookNode:
    """Run every cell, and then end the kernel. Warnings and progress go to the terminal."""
    source = reads(notebook.text, as_version=4)
    source.cells = [cell for cell in source.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    try:
        executed: NotebookNode = papermill.execute_notebook(
            source,
            None,
            {name: plain(value) for name, value in values.items()},
            kernel_name="python3",
            language="python",
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            km=kernel,
            record_timing=False,
        )
    except papermill.PapermillExecutionError as error:
        if error.traceback == InputError(error.evalue)._render_traceback_():
            raise InputError(error.evalue) from None
        if error.ename == "MemoryError":
            raise InputError("There is not enough memory for this input.") from None
        if error.ename == "OSError" and (number := re.match(r"\[Errno (28|122)]", error.evalue)):
            raise OSError(int(number[1]), os.strerror(int(number[1]))) from None
        traceback = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
        raise CellError(f"Code cell {error.exec_count} of {notebook.path.name} failed.\n{traceback}") from None
    except RuntimeError as error:
        raise CellError(f"The kernel stopped before {notebook.path.name} was done: {error}.") from None
    finally:
        kernel.kill()
    if any(output.output_type == "error" for cell in executed.cells for output in cell.get("outputs", ())):
        raise CellError(f"A cell of {notebook.path.name} called exit or raised an error, so the report is incomplete.")
    executed.metadata.papermill.input_path = notebook.path.name  # it holds the source, with another run's outputs
    return executed
