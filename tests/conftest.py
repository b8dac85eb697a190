import pytest
from hypothesis import settings

from support import REPORTS, build

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def defaults(tmp_path_factory):
    """Every report with its default parameters, built once."""
    root = tmp_path_factory.mktemp("defaults")
    return {name: build(name, root / name) for name in REPORTS}


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
