"""What the fork server imports, once, so that no kernel has to."""

import gc
import logging
import signal
import sys
from importlib import import_module

signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command itself answers Ctrl-C
logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it complains of a read-only home folder
sys.modules["debugpy"] = None  # type: ignore[assignment]  # slow to import, and nobody can attach to these kernels
gc.disable()
for module in (
    "ipykernel.kernelapp",
    "matplotlib.backends.backend_svg",
    "screeneval.api",
    "screeneval.display.figures",
    "screeneval.display.report",
    "screeneval.inputs.study",
):
    import_module(module)
gc.freeze()
gc.enable()
