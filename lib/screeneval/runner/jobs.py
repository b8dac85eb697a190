"""Build one report, or a batch of them in parallel."""

import os
import re
import signal
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from screeneval.errors import InputError, explained
from screeneval.inputs.parameters import convert_all, read_study_file
from screeneval.inputs.provenance import paths_read
from screeneval.locations import NOTEBOOKS
from screeneval.outbox import delivered, parcels
from screeneval.runner import outputs
from screeneval.runner.execute import CellError, execute
from screeneval.runner.kernels import Kernel, Kernels
from screeneval.runner.notebooks import Notebook


@dataclass(frozen=True, eq=False)
class Job:
    """If it is `eager`, the HTML is written as soon as it is ready, and the other formats follow."""

    source: Path
    study: Path | None
    overrides: dict[str, str]
    folder: Path
    formats: list[str]
    eager: bool

    OWN_FILES: ClassVar = ("report", "results", "parameters")

    def _parameters(self, notebook: Notebook) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values that are given, and those of every parameter."""
        declared = notebook.parameters
        given = read_study_file(self.study, declared, but=self.overrides) if self.study else {}
        given |= convert_all(declared, self.overrides, Path())
        return given, {
            name: given[name] if name in given else each.convert(each.default, self.source.parent)
            for name, each in declared.items()
        }

    def inputs(self) -> list[Path]:
        """The files and folders that it reads, as far as they can be told."""
        notebook, found = Notebook(self.source), [self.source]
        with suppress(InputError, OSError):
            found += paths_read(notebook.parameters, self._parameters(notebook)[1])
        return [*found, self.study.resolve()] if self.study else found

    def _build(self, kernel: Kernel, kernels: Kernels) -> list[str]:
        notebook = Notebook(self.source)
        given, values = self._parameters(notebook)
        outputs.check_free(self.folder, [f"report.{suffix}" for suffix in self.formats])
        executed, notes = execute(notebook, given, kernel), []
        from screeneval.runner.export import Export

        export = Export(notebook, executed, values, kernel.scratch / "report")
        if self.eager and "html" in self.formats and not parcels(kernel.scratch):
            notes += outputs.replace_report(self.folder, export.page(), more_to_come=True)
        files = export.files(self.formats)
        if kernels.stopped:
            raise InterruptedError
        with delivered(kernel.scratch):
            return [*export.notices, *notes, *outputs.replace_report(self.folder, files)]

    def attempt(self, kernels: Kernels) -> int:
        """Build the report, say how it went, and give the exit status."""
        before = outputs.written(self.folder)
        try:
            with kernels.fresh() as kernel:
                notes = self._build(kernel, kernels)
        except (InputError, CellError, OSError) as error:
            if not kernels.stopped:
                named = f"{self.study}: " if self.study and self.study.name not in str(error) else ""
                earlier = f"The report in {self.folder}" if before else "Any report you see"
                outcome = f"No report was written. {earlier} is from an earlier run."
                outcome = (
                    "Only the HTML was written." if self.eager and outputs.written(self.folder) != before else outcome
                )
                print(f"{named}{explained(error)}\n{outcome}\n", end="", file=sys.stderr, flush=True)
            return 1 if isinstance(error, CellError) else 2
        notes.append(f"Wrote {self.folder / 'report'}.{', .'.join(self.formats)}\n")
        print("\n".join(notes), end="", flush=True)
        return 0


def default_folder(notebook: Notebook, study: Path | None, overrides: dict[str, str]) -> Path:
    """`reports/<notebook>` for a default run, and for any other a name that no different run shares."""
    if not study and not overrides and notebook.path.parent == NOTEBOOKS and notebook.name != "published":
        return Path("reports", notebook.name)
    words = [study.stem] if study else [f"{name} {Path(value).name}" for name, value in overrides.items()]
    identity = ascii((notebook.path, study and study.resolve(), sorted(overrides.items())))
    slug = re.sub(r"[^\w.]+", "-", " ".join([notebook.name, *words]))[:60].strip("-")
    return Path("reports", f"{slug}-{sha256(identity.encode()).hexdigest()[:6]}")


def plan(
    notebook: Notebook, studies: list[Path], settings: list[tuple[str, str]], out: Path | None, *how: Any
) -> list[Job]:
    """A job for each study file. `how` is their formats, and whether they are eager."""
    overrides = dict(settings)
    if repeated := [name for name, value in settings if overrides[name] != value]:
        raise InputError(f"`{repeated[0]}` is given twice with -p.")
    convert_all(notebook.parameters, overrides, Path())
    jobs: dict[Path, Job] = {}
    for study in [*studies] if studies else [None]:
        folder = out or default_folder(notebook, study, overrides)
        if out and study and len(studies) > 1:
            folder = out / study.stem
        if folder in jobs:
            raise InputError(f"{jobs[folder].study} and {study} would both be built into {folder}. Rename one.")
        jobs[folder] = Job(notebook.path, study, overrides, folder, *how)
    return list(jobs.values())


def build(jobs: Sequence[Job], kernels: Kernels) -> int:
    """The worst exit status. Jobs run in threads, so a signal never lands in the middle of writing a report."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        try:
            attempts = [pool.submit(job.attempt, kernels) for job in jobs]
            import_module("screeneval.runner.export")  # while the first kernel works
            while wait(attempts, timeout=0.2).not_done:  # Windows delivers no Ctrl-C to a wait without end
                pass
            return max(attempt.result() for attempt in attempts)
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            kernels.stop()
            pool.shutdown(cancel_futures=True)
            raise
