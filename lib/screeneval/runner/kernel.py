"""A stock IPython kernel that has already imported what the reports need. `kernels.py` runs this as a program."""

import gc
import logging
import sys
from importlib import import_module

_AHEAD = (
    "ipykernel.kernelapp",
    "ipykernel.ipkernel",
    "matplotlib.backends.backend_svg",
    "screeneval.api",
    "screeneval.display.figures",
    "screeneval.display.report",
    "screeneval.display.roc_figures",
    "screeneval.inputs.study",
)
# These would be imported for a debugger and for Tab, which nobody can use here. A cell can still import them.
_IDLE = ("debugpy", "jedi")


def main() -> None:
    del sys.path[0]  # this file's folder. IPython adds the notebook's, as it does in JupyterLab.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it complains of a read-only home folder
    gc.disable()  # imports make many objects and little garbage
    sys.modules.update(dict.fromkeys(_IDLE))  # type: ignore[arg-type]
    for module in _AHEAD:
        import_module(module)
    kernel = sys.modules[_AHEAD[0]].IPKernelApp.instance()
    kernel.initialize()
    for module in _IDLE:
        del sys.modules[module]
    gc.freeze()
    gc.enable()
    kernel.start()


if __name__ == "__main__":
    main()
