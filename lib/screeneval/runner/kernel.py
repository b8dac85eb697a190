"""A stock IPython kernel that has already imported what the reports need. `kernels.py` runs this as a program."""

import gc
import json
import logging
import sys
from importlib import import_module
from pathlib import Path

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


def main(keys: str, listening: str, *options: str) -> None:
    """Serve with the `keys` of a connection file, and write another once it is `listening`.

    The first file's ports were free only when it was written, so the kernel takes its own.
    """
    del sys.path[0]  # this file's folder. IPython adds the notebook's, as it does in JupyterLab.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it complains of a read-only home folder
    gc.disable()  # imports make many objects and little garbage
    sys.modules.update(dict.fromkeys(_IDLE))  # type: ignore[arg-type]
    for module in _AHEAD:
        import_module(module)
    kernel = sys.modules[_AHEAD[0]].IPKernelApp.instance()
    given, own = json.loads(Path(keys).read_bytes()), Path(listening).with_name("starting.json")
    own.write_text(json.dumps({name: value for name, value in given.items() if not name.endswith("_port")}))
    kernel.initialize(["-f", str(own), *options])
    kernel.connection_file = str(own.rename(listening))
    for module in _IDLE:
        del sys.modules[module]
    gc.freeze()
    gc.enable()
    kernel.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
