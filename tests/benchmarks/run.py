"""Time every report beside its peers. Name parts to run only those: library, reports, scale.

R peers run through the first Rscript that has them: those in $RSCRIPT (separated by colons), then that on the PATH.
"""

import os
import platform
import sys
import tempfile
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import library
import reports
import scale

PARTS = {"library": library, "reports": reports, "scale": scale}

if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name].main(Path(folder))
