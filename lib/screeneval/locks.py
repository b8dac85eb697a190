"""One writer at a time in a folder."""

from pathlib import Path

from filelock import BaseFileLock, SoftFileLock


def locked(folder: Path) -> BaseFileLock:
    """A lock on a folder, which is made if need be. One thread may take it twice, and it leaves no file behind."""
    folder.mkdir(parents=True, exist_ok=True)
    return SoftFileLock(folder.resolve() / ".screeneval.lock", timeout=60, is_singleton=True)
