"""Fresh kernel processes, forked from one that has already imported the scientific stack."""

import multiprocessing
import multiprocessing.forkserver
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress

from screeneval.locations import OUTBOX

_CONTEXT = multiprocessing.get_context("forkserver")
_ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # its own pool holds on to a quarter more
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "MATPLOTLIBRC": os.devnull,
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONSAFEPATH": "1",
    "PYTHONSTARTUP": "",
    "PYTHONUTF8": "1",
    "PYTHONWARNINGS": "ignore:resource_tracker",  # it would remark on tidying up after an interrupted kernel
}
stopping = threading.Event()


def start_server() -> None:
    """Start the process that kernels are forked from, shielded from the user's own Python settings."""
    if len(tempfile.gettempdir()) > 50:
        tempfile.tempdir = "/tmp"  # the path of a socket is limited to about 100 bytes
    os.environ.update(_ENVIRONMENT)
    _CONTEXT.set_forkserver_preload(["screeneval.runner.preload"])
    multiprocessing.forkserver.ensure_running()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)


def _serve(connection_file: str, folder: str) -> None:
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    os.chdir(folder)
    os.environ["IPYTHONDIR"] = os.environ[OUTBOX] = os.path.dirname(connection_file)
    sys.argv = ["ipykernel"]
    IPKernelApp.launch_instance(
        ["-f", connection_file, "--HistoryManager.enabled=False", "--log-level=ERROR"], parent_handle=1
    )


class Kernel:
    """A forked kernel, with as much of `subprocess.Popen` as jupyter_client needs."""

    stdin = stdout = stderr = None

    def __init__(self, connection_file: str, folder: str) -> None:
        self._process = _CONTEXT.Process(target=_serve, args=(connection_file, folder))
        self._process.start()
        self.pid = self._process.pid
        if stopping.is_set():
            self.send_signal(signal.SIGKILL)

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> None:
        self._process.join()

    def send_signal(self, number: int) -> None:
        _signal(self.pid, number)
        if number == signal.SIGKILL:
            self.wait()  # or jupyter_client would sleep before it looks again


def _signal(pid: int | None, number: int) -> None:
    """Signal a kernel and whatever it started."""
    for send in (os.killpg, os.kill) if pid else ():
        with suppress(ProcessLookupError, PermissionError):
            send(pid or 0, number)


def kill_all() -> None:
    """End every kernel, and any that is about to start."""
    stopping.set()
    for process in multiprocessing.active_children():
        _signal(process.pid, signal.SIGKILL)
