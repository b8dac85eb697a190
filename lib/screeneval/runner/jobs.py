"""Build one report, or a batch of them in parallel."""

import os
import re
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from screeneval.errors import InputError, explained
from screeneval.inputs.parameters import convert_all, read_study_file
from screeneval.locations import NOTEBOOKS
from screeneval.outbox import delivered
from screeneval.runner import forks, notebooks, outputs
from screeneval.runner.execute import CellError, execute


@dataclass(frozen=True)
class Job:
    notebook: notebooks.Notebook
    study: Path | None
    overrides: dict[str, str]
    folder: Path
    formats: list[str]

    def build(self) -> list[str]:
        declared = self.notebook.parameters
        given = read_study_file(self.study, declared, but=self.overrides) if self.study else {}
        given |= convert_all(declared, self.overrides, Path())
        defaults = {
            name: each.convert(each.default, self.notebook.path.parent)
            for name, each in declared.items()
            if name not in given
        }
        outputs.check_free(self.folder, [f"report.{suffix}" for suffix in self.formats])
        with tempfile.TemporaryDirectory() as scratch:
            executed = execute(self.notebook, given, Path(scratch))
            from screeneval.runner.export import export, notices

            values = {name: (defaults | given)[name] for name in declared}
            files = export(self.notebook, executed, values, self.formats, Path(scratch, "report"))
            if forks.stopping.is_set():
                raise CellError("Interrupted.")
            with delivered(Path(scratch)):
                return [*notices(executed), *outputs.replace_report(self.folder, files)]

    def attempt(self) -> int:
        """Build the report, say how it went, and give the exit status."""
        try:
            notes = self.build()
        except (InputError, CellError, OSError) as error:
            if not forks.stopping.is_set():
                named = f"{self.study}: " if self.study and self.study.name not in str(error) else ""
                earlier = (
                    f"The report in {self.folder}"
                    if (self.folder / outputs.MANIFEST).exists()
                    else "Any report you see"
                )
                sys.stderr.write(
                    f"{named}{explained(error)}\nNo report was written. {earlier} is from an earlier run.\n"
                )
            return 1 if isinstance(error, CellError) else 2
        notes.append(f"Wrote {self.folder / 'report'}.{', .'.join(self.formats)}\n")
        sys.stdout.write("\n".join(notes))
        return 0


def default_folder(notebook: notebooks.Notebook, study: Path | None, overrides: dict[str, str]) -> Path:
    """`reports/<notebook>` for a default run, and for any other a name that no different run shares."""
    if not study and not overrides and notebook.path.parent == NOTEBOOKS and notebook.name != "published":
        return Path("reports", notebook.name)
    words = [study.stem] if study else [f"{name} {Path(value).name}" for name, value in overrides.items()]
    identity = ascii((notebook.path, study and study.resolve(), sorted(overrides.items())))
    slug = re.sub(r"[^\w.]+", "-", " ".join([notebook.name, *words]))[:60].strip("-")
    return Path("reports", f"{slug}-{sha256(identity.encode()).hexdigest()[:6]}")


def run(report: str, studies: list[Path], settings: list[tuple[str, str]], out: Path | None, formats: list[str]) -> int:
    notebook, overrides = notebooks.find(report), dict(settings)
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
        jobs[folder] = Job(notebook, study, overrides, folder, formats)
    # Jobs run in threads, so a signal never lands in the middle of writing a report.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8) + 1) as pool:
        try:
            attempts = [pool.submit(job.attempt) for job in jobs.values()]
            import_module("screeneval.runner.export")  # while the first kernel works
            return max(attempt.result() for attempt in attempts)
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            forks.kill_all()
            pool.shutdown(cancel_futures=True)
            raise
