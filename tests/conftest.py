import os

import pytest
from filelock import FileLock
from hypothesis import settings

from support import Built, build

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def default(tmp_path_factory):
    """A report with its default parameters, built once for all workers.

    The simulation gets a part of its grid, as nbval runs the whole.
    """
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def default(report):
        fewer = {"sizes": "200,400", "shares": "0.1,0.3", "correlations": "low"} if report == "srs_simulation" else {}
        with FileLock(root / f"{report}.lock"):
            return Built(root / report) if (root / report).exists() else build(report, root / report, **fewer)

    return default


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
