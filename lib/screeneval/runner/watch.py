"""Rebuild reports whenever their notebook, study file or data is saved."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from screeneval.runner.jobs import Job

_PAUSE = 0.015  # seconds between looks. Polling a few files also works on network drives, where events do not.
_Stamps = dict[Path, tuple[int, int] | None]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        about = path.stat()
    except OSError:
        return None
    return about.st_mtime_ns, about.st_size


def _files(path: Path) -> Iterable[Path]:
    """A folder stands for its files, a notebook also for the modules beside it, and a key for its amendments."""
    if path.is_dir():
        return path.glob("[!.~]*.*")
    beside = "*.py" if path.suffix == ".ipynb" else "key_*.csv" if path.match("key*.csv") else None
    return [path, *path.parent.glob(beside)] if beside else [path]


def _stamps(job: Job, paths: Iterable[Path]) -> _Stamps:
    """What the run itself writes is left out, or it would never rest."""
    files, folder = (file for path in paths for file in _files(path)), job.folder.resolve()
    return {file: _stamp(file) for file in files if not (file.parent == folder and file.stem in job.OWN_FILES)}


def watch(jobs: Sequence[Job], build: Callable[[Sequence[Job]], object]) -> NoReturn:
    """`build` every job, and then those whose inputs have changed and have stopped changing."""
    inputs, built, seen = dict[Job, list[Path]](), dict[Job, _Stamps](), dict[Job, _Stamps]()
    due = list(jobs)
    while True:
        for job in due:
            inputs[job] = job.inputs()
            built[job] = seen[job] = _stamps(job, inputs[job])
        if due:
            build(due)
            print("Watching for changes. Ctrl-C stops.", flush=True)
        time.sleep(_PAUSE)
        before, seen = seen, {job: _stamps(job, inputs[job]) for job in jobs}
        due = [job for job in jobs if built[job] != seen[job] == before[job]]
