"""Fresh kernels, each started ahead of the one run that it serves.

They listen on the loopback address, encrypted with CurveZMQ. Their keys are in a folder that only the user can open.
"""

import asyncio
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import zmq
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from screeneval.locations import OUTBOX

# So that a report does not depend on the user's own settings.
_ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # its own pool holds on to a quarter more
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "MATPLOTLIBRC": os.devnull,
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONSTARTUP": "",
    "PYTHONUTF8": "1",
}
_COMMAND = [sys.executable, str(Path(__file__).with_name("kernel.py")), "{connection_file}"]
_OPTIONS = ["--HistoryManager.enabled=False", "--log-level=ERROR"]

if sys.platform == "win32":  # zmq needs this kind of event loop
    asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())


class _ThisPython(KernelSpecManager):
    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        return KernelSpec(argv=_COMMAND, language="python", metadata={"supported_encryption": ["curve"]})


class _Client(AsyncKernelClient):
    parent: "Kernel"

    async def _pause(self) -> None:
        if not await self.is_alive():
            raise RuntimeError("it did not start")
        await asyncio.sleep(0.005)

    async def start_channels(self, *_: Any, **__: Any) -> None:  # type: ignore[override]
        """Connect to the ports that the kernel took, once it has said which they are."""
        while not self.parent.listening.exists():
            await self._pause()
        self.shell_port = self.iopub_port = self.stdin_port = self.hb_port = self.control_port = 0
        self.load_connection_file(str(self.parent.listening))
        super().start_channels(stdin=False, hb=False, control=False)
        self.parent.clients.append(self)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Return at the kernel's first message. The stock client then waits a fifth of a second for silence.

        A kernel now and then fails to welcome a subscriber, so a silent one is asked for something.
        """
        while not await self.iopub_channel.socket.poll(100):
            self.kernel_info()
            await self._pause()


class Kernel(AsyncKernelManager):
    """One that runs in `folder`. If it is `exporting`, it leaves what it has to issue in `scratch`."""

    def __init__(self, folder: Path, exporting: bool = True) -> None:
        self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        self.scratch, self.clients = Path(self._scratch.name), list[_Client]()
        self.listening = self.scratch / "kernel.json"
        super().__init__(
            kernel_spec_manager=_ThisPython(kernel_dirs=[]),
            client_factory=_Client,
            connection_file=str(self.scratch / "keys.json"),
            transport_encryption="required",
        )
        self.context.setsockopt(zmq.RECONNECT_IVL, -1)  # the manager's own channel is never used
        environment = (
            os.environ | _ENVIRONMENT | dict.fromkeys(["IPYTHONDIR", *[OUTBOX] * exporting], str(self.scratch))
        )
        run_sync(self.start_kernel)(cwd=str(folder), env=environment, extra_arguments=[str(self.listening), *_OPTIONS])

    def kill(self) -> None:
        """End it, and whatever it started, without waiting."""
        if self.provisioner:
            with suppress(ProcessLookupError):
                run_sync(self.provisioner.kill)()

    def close(self) -> None:
        for client in self.clients:
            client.stop_channels()
        run_sync(self.shutdown_kernel)(now=True)
        self._scratch.cleanup()


class Kernels:
    """Kernels for so many `runs` of notebooks in a folder. While any is still to come, one is warming up for it."""

    def __init__(self, folder: Path, runs: float) -> None:
        self._folder, self._runs, self._lock, self._busy = folder, runs, threading.Lock(), set[Kernel]()
        self._spare: Kernel | None = Kernel(folder)
        self.stopped = False

    @contextmanager
    def fresh(self) -> Iterator[Kernel]:
        with self._lock:
            if self.stopped or not self._spare:
                raise InterruptedError
            self._runs -= 1
            kernel, self._spare = self._spare, Kernel(self._folder) if self._runs > 0 else None
            self._busy.add(kernel)
        try:
            yield kernel
        finally:
            with self._lock:
                self._busy.remove(kernel)
            kernel.close()

    def stop(self) -> None:
        """End every kernel. Their runs fail."""
        with self._lock:
            self.stopped = True
            for kernel in self._busy:
                kernel.kill()
            if spare := self._spare:
                self._spare = None
                spare.close()
