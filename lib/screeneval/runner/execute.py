"""Execute a notebook with papermill, in a fresh kernel that opens no port."""

import asyncio
import logging
import os
import re
import sys
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from nbformat import NotebookNode, reads

from screeneval.errors import InputError
from screeneval.inputs.parameters import plain
from screeneval.runner.forks import Kernel
from screeneval.runner.notebooks import Notebook

logging.getLogger("papermill").setLevel(logging.CRITICAL)


class CellError(Exception):
    """A cell failed for a reason other than bad input."""


class _Client(AsyncKernelClient):
    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Return at the kernel's first message. The stock client then waits a fifth of a second for silence."""
        while not await self.iopub_channel.msg_ready():
            if not await self.is_alive():
                raise RuntimeError("it did not start")
            self.kernel_info()
            await asyncio.sleep(0.02)


class _Provisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        self.process = Kernel(self.parent.connection_file, options["cwd"])  # type: ignore[assignment, union-attr]
        return self.connection_info


def _manager_class(scratch: Path, folder: Path) -> type[AsyncKernelManager]:
    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            places = {"connection_file": str(scratch / "kernel.json"), "ip": str(scratch / "kernel")}
            super().__init__(
                transport="ipc", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **places, **options
            )
            self.client_factory = _Client
            self.provisioner = _Provisioner(parent=self, kernel_id="screeneval", kernel_spec=self.kernel_spec)

        async def _async_launch_kernel(self, kernel_cmd: list[str], **options: Any) -> None:
            await super()._async_launch_kernel(kernel_cmd, **options | {"cwd": str(folder)})

    return Manager


def execute(notebook: Notebook, values: dict[str, Any], scratch: Path) -> NotebookNode:
    """Run every cell, in the notebook's own folder. Warnings and progress go to the terminal."""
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
            kernel_manager_class=_manager_class(scratch, notebook.path.parent),
            shutdown_kernel="immediate",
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
    if any(output.output_type == "error" for cell in executed.cells for output in cell.get("outputs", ())):
        raise CellError(f"A cell of {notebook.path.name} called exit or raised an error, so the report is incomplete.")
    executed.metadata.papermill.input_path = notebook.path.name  # it holds the source, with another run's outputs
    return executed
