"""Issue files once, and under the command only when the whole run has succeeded."""

import os
import pickle
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from screeneval.errors import InputError
from screeneval.locations import OUTBOX
from screeneval.locks import locked

_KEY = "key.csv"


def exporting() -> bool:
    """Whether the command is running this notebook, and will write its files."""
    return OUTBOX in os.environ


def _entries(files: Mapping[str, bytes]) -> list[str]:
    """What the files put at the top of the folder. The key is last, as it marks a finished issue."""
    return sorted({name.partition("/")[0] for name in files}, key=lambda name: name == _KEY)


def _is_new(folder: Path, files: Mapping[str, bytes]) -> bool:
    """False if this very draw was issued there before. Anything else that is there stops the run."""
    if (folder / _KEY).exists():
        if (folder / _KEY).read_bytes().splitlines() == files[_KEY].splitlines():
            return False
        raise InputError(
            f"{folder} already holds the key of another draw, and nothing was changed. The registry, "
            "the seed or the design differs from what was issued, or key.csv was edited. "
            "For a new study, give a new `issue_to`."
        )
    for name in _entries(files):
        if (folder / name).exists():
            raise InputError(f"{folder} holds {name} but no key.csv. Restore the key, or give a new `issue_to`.")
    return True


def _withdraw(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def _issued(folder: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """Put the files in place, and take them back if that or the block fails."""
    with ExitStack() as held, ExitStack() as undo:
        try:
            if not (folder / _KEY).exists():  # an issued folder is only read
                held.enter_context(locked(folder))
            if _is_new(folder, files):
                staging = Path(held.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=".issuing-")))
                for name, content in files.items():
                    (staging / name).parent.mkdir(exist_ok=True)
                    (staging / name).write_bytes(content)
                (staging / _KEY).chmod(0o600)
                for name in _entries(files):
                    undo.callback(_withdraw, (staging / name).rename(folder / name))
        except OSError as error:
            raise InputError(f"`issue_to`: cannot write to {folder} ({error.strerror or error}).") from None
        yield
        undo.pop_all()


def issue(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a key and the files that go with it, or leave them in the command's outbox."""
    if not exporting():
        with _issued(folder, files):
            return
    if _is_new(folder, files):
        with tempfile.NamedTemporaryFile(dir=os.environ[OUTBOX], suffix=".parcel", delete=False) as parcel:
            pickle.dump((folder, files), parcel)


@contextmanager
def delivered(outbox: Path) -> Iterator[None]:
    """Issue what a notebook left in the outbox, provided that the block succeeds."""
    with ExitStack() as stack:
        for parcel in outbox.glob("*.parcel"):
            stack.enter_context(_issued(*pickle.loads(parcel.read_bytes())))
        yield
