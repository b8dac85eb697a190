"""The `screeneval` command."""

import argparse
import atexit
import gc
import signal
import sys
from functools import partial
from math import inf
from pathlib import Path

from screeneval.errors import InputError, explained
from screeneval.locations import notebook_path

FORMATS = ("html", "pdf", "docx")


def _formats(text: str) -> list[str]:
    formats = [name.strip().lower() for name in text.split(",")]
    if unknown := set(formats) - set(FORMATS):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(FORMATS)}")
    return list(dict.fromkeys(formats))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="screeneval", description="Reproducible reports on screening tests.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="list the reports")
    new = commands.add_parser("new", help="print a commented study file to edit")
    copy = commands.add_parser("copy", help="start a notebook of your own from a report's")
    run = commands.add_parser("run", help="build a report")
    for command in (new, copy, run):
        command.add_argument("report", metavar="REPORT", help="a report's name, or the path of a notebook")
    copy.add_argument("to", metavar="NEW.ipynb", type=Path)
    run.add_argument("studies", metavar="STUDY.yaml", nargs="*", type=Path, help="several are built in parallel")
    run.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="set a parameter")
    run.add_argument("--out", metavar="DIR", type=Path, help="the folder to write to (default: under reports/)")
    run.add_argument("--to", type=_formats, default="html,pdf", help="any of html,pdf,docx (default: html,pdf)")
    run.add_argument("--watch", action="store_true", help="build again whenever an input is saved")
    clean = commands.add_parser("clean", help="remove what runs wrote, and nothing else")
    clean.add_argument("folder", nargs="?", type=Path, default=Path("reports"))
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    """Parse the arguments, allowing a `-p` value to start with a dash and study files to follow options."""
    marked = [f" {word}" if at >= 2 and words[at - 2] == "-p" else word for at, word in enumerate(words)]
    parser = _parser()
    arguments, rest = parser.parse_known_args(marked)
    if rest and (arguments.command != "run" or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognised arguments: {' '.join(rest)}")
    if arguments.command == "run":
        arguments.studies += map(Path, rest)
        for study in arguments.studies:
            if "=" in study.name and not study.exists():
                parser.error(f"write {study} as -p {str(study).replace('=', ' ', 1)}")
        arguments.p = [(name, value[1:]) for name, value in arguments.p]
    return arguments


def _run(arguments: argparse.Namespace) -> int:
    # jsonschema would spend over a second building a grammar of IRIs that no notebook uses.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    gc.set_threshold(200_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # nor is any worth looking for on the way out
    from screeneval.runner.kernels import Kernels

    # The first kernel imports the scientific stack while this process imports papermill.
    folder = notebook_path(arguments.report).parent
    kernels = Kernels(folder if folder.is_dir() else Path(), inf if arguments.watch else len(arguments.studies) or 1)
    try:
        from screeneval.runner import jobs, notebooks, watch

        how = arguments.out, arguments.to, arguments.watch
        planned = jobs.plan(notebooks.find(arguments.report), arguments.studies, arguments.p, *how)
        build = partial(jobs.build, kernels=kernels)
        return watch.watch(planned, build) if arguments.watch else build(planned)
    finally:
        kernels.stop()


def _dispatch(arguments: argparse.Namespace) -> int:
    if arguments.command == "run":
        return _run(arguments)
    from screeneval.runner import notebooks, outputs

    if arguments.command == "clean":
        print(
            f"Removed {outputs.clean(arguments.folder)} files. Any that a run did not write, "
            "or that you edited, were kept."
        )
    elif arguments.command == "copy":
        print(
            f"Wrote {notebooks.find(arguments.report).copy(arguments.to)}. Open it in JupyterLab, or run it by its "
            "path."
        )
    elif arguments.command == "new":
        print(notebooks.find(arguments.report).study_template())
    else:
        print("\n".join(f"{notebook.name:16}{notebook.title}" for notebook in notebooks.installed()))
    return 0


def main() -> int:
    """Exit with 0 on success, 2 on bad input, 130 when interrupted and 1 on any other failure."""
    arguments = _parse(sys.argv[1:])
    for stop in signal.Signals:
        if stop.name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
            signal.signal(stop, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):  # Windows would write to a file or a pipe in its own code page
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    unfinished = "\nAny report that this run did not announce is from an earlier run." * (arguments.command == "run")
    try:
        return _dispatch(arguments)
    except (InputError, OSError) as error:
        print(f"{explained(error)}{unfinished}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"\nInterrupted.{unfinished}", file=sys.stderr)
        return 130
