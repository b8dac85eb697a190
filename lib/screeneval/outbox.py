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


def _entries(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """The files and folders that are to be added. A key is last, as it marks a finished issue."""
    outermost = (Path(name).parts[0] if not (folder / name).parent.exists() else name for name in files)
    return sorted(map(Path, set(outermost)), key=lambda path: path.match("key*.csv"))


def _is_new(folder: Path, files: Mapping[str, bytes]) -> bool:
    """False if this very key was issued there before. Anything else that is in the way stops the run."""
    key = next((name for name in files if name.startswith("key")), None)
    if key and (folder / key).exists():
        if (folder / key).read_bytes().splitlines() == files[key].splitlines():
            return False
        raise InputError(
            f"{folder} already holds the key of another draw, and nothing was changed. The registry, the seed or the "
            f"design differs from what was issued, or {key} was edited. For a new study, give a new `issue_to`. To "
            "amend this one, give `replace`, `withdraw`, `add_readers` or `rebuild`."
        )
    for name in {name.partition("/")[0] for name in files} if key == _KEY else files:
        if (folder / name).exists():
            raise InputError(f"{folder} holds {name} but no {key or _KEY}. Restore the key, or give a new `issue_to`.")
    return bool(files)


def _withdraw(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def _issued(folder: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """Put the files in place, and take them back if that or the block fails."""
    with ExitStack() as held, ExitStack() as undo:
        try:
            if not all((folder / name).exists() for name in files if name.startswith("key") or _KEY not in files):
                held.enter_context(locked(folder))  # a folder that needs nothing is only read
            if _is_new(folder, files):
                staging = Path(held.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=".issuing-")))
                for name, content in files.items():
                    (staging / name).parent.mkdir(exist_ok=True)
                    (staging / name).write_bytes(content)
                for key in staging.glob("key*.csv"):
                    key.chmod(0o600)
                for entry in _entries(folder, files):
                    undo.callback(_withdraw, (staging / entry).rename(folder / entry))
        except OSError as error:
            raise InputError(f"`issue_to`: cannot write to {folder} ({error.strerror or error}).") from None
        yield
        undo.pop_all()


def issue(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files that are not yet in a folder, or leave them in the command's outbox."""
    if not exporting():
        with _issued(folder, files):
            return
    if _is_new(folder, files):
        with tempfile.NamedTemporaryFile(dir=os.environ[OUTBOX], suffix=".parcel", delete=False) as parcel:
            pickle.dump((folder, files), parcel)


def parcels(outbox: Path) -> list[Path]:
    return list(outbox.glob("*.parcel"))


@contextmanager
def delivered(outbox: Path) -> Iterator[None]:
    """Issue what a notebook left in the outbox, provided that the block succeeds."""
    with ExitStack() as stack:
        for parcel in parcels(outbox):
            stack.enter_context(_issued(*pickle.loads(parcel.read_bytes())))
        yield
