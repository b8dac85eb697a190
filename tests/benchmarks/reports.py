"""Whole reports through each way in, and beside stock papermill and nbconvert."""

import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import synthetic
from timing import call, header, row, seconds, shown, versus

import screeneval as se
from screeneval.inputs.parameters import read_study_file

ROOT, BIN = Path(__file__).resolve().parents[2], Path(sys.executable).parent
LARGE_TRIAL = {"detection_rate": 0.005, "ratio": 1, "missed_by_new": 0.12, "margin": 0.97}
PROGRAMME = {"detection_rate": 0.005, "ratio": 1, "missed_by_new": 0.05, "margin": 0.9}
# Each is a design of its own, so that none is found in another's cache.
HUNDRED = "{margin: [0.85, 0.875, 0.9, 0.925, 0.95], "
HUNDRED += "missed_by_new: [0.03, 0.05, 0.1, 0.15, 0.2], ratio: [0.98, 1, 1.02, 1.05]}"
PILOT = {"detection_rate": 0.005, "pilot": "80,12,6", "margin": 0.9, "false_positive_margin": 1.1}
PILOT |= {"false_positive_old": 0.03, "false_positive_new": 0.03}


def flags(parameters):
    return [word for name, value in parameters.items() for word in ("-p", name, value)]


def ours(report, out, parameters):
    return BIN / "screeneval", "run", report, *flags(parameters), "--out", out


def stock(report, folder, *arguments):
    call(BIN / "papermill", ROOT / "notebooks" / f"{report}.ipynb", folder / "stock.ipynb", *arguments)
    call(BIN / "jupyter", "nbconvert", "--to", "html", folder / "stock.ipynb")


def in_process(report, parameters):
    """The time of the library's function, to all of results.json."""
    function, example = getattr(se, report), ROOT / "data" / "examples" / f"{report}.yaml"
    if not parameters and example.exists():
        parameters = read_study_file(example, function.settings.parameters())
    return seconds(lambda: function(**parameters).to_dict(), 1)


def watched(report, folder, study, saved):
    """The median time from saving a file to the new HTML, after a pause in which the user edits."""
    page, times = folder / "watched" / "report.html", []
    words = [BIN / "screeneval", "run", report, study, "--watch", "--out", page.parent]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        for _ in range(7):
            while not process.stdout.readline().startswith("Watching"):
                assert process.poll() is None
            time.sleep(3)
            before, start = page.stat().st_mtime_ns, time.perf_counter()
            saved.write_bytes(saved.read_bytes())
            while page.stat().st_mtime_ns == before:
                time.sleep(0.003)
            times.append(time.perf_counter() - start)
        process.terminate()
    return median(times)


def watching(folder):
    header("With `--watch`, from saving to the new HTML", "screeneval", "Peer", "Times faster", "Target")
    own = Path(shutil.copytree(ROOT / "data" / "examples", folder / "examples"))
    counts, size, notebook = own / "counts.yaml", own / "size.yaml", own / "mine.ipynb"
    counts.write_text("diseased: [39, 20, 0]\nnondiseased: [181, 73, 141]\nscreened: 7292\n")
    size.write_text("prevalence: 0.005\n")
    call(BIN / "screeneval", "copy", "mcnemar", notebook)
    ratings = own / "ratings.yaml"
    ratings.write_text(f"data: {synthetic.ratings(own / 'ratings.csv', 200, 5)}\n")
    for what, report, source, study, saved in [
        ("A study file", "mcnemar", "mcnemar", counts, counts),
        ("A study file", "sample_size", "sample_size", size, size),
        ("The notebook", "mcnemar", notebook, counts, notebook),
        ("The data", "reader_roc", "reader_roc", ratings, own / "ratings.csv"),
    ]:
        theirs = seconds(partial(stock, report, folder, "-f", study), 3)
        versus(f"{what} of `{report}`", watched(source, folder, study, saved), "papermill, nbconvert", theirs, "8")


def reruns(folder):
    header("Rerun, to HTML and PDF", "screeneval", "Peer, to HTML only", "Times faster", "Target")
    for report, parameters in [("mcnemar", {"margin": 0.8}), ("sample_size", {"prevalence": 0.005})]:
        mine = seconds(partial(call, *ours(report, folder / "out", parameters)))
        versus(
            f"`{report}`",
            mine,
            "papermill, nbconvert",
            seconds(partial(stock, report, folder, *flags(parameters))),
            "2.5",
        )
    studies = [folder / f"study{number}.yaml" for number in range(20)]
    for number, study in enumerate(studies):
        study.write_text(
            f"diseased: [{30 + number}, {9 + 2 * number}, 11]\nnondiseased: [200, {90 + number}, 130]\nscreened: 9000\n"
        )
    mine = seconds(partial(call, BIN / "screeneval", "run", "mcnemar", *studies, "--out", folder / "batch"), 1)
    versus(
        "A batch of 20",
        mine,
        "the same in a loop",
        seconds(lambda: [stock("mcnemar", folder, "-f", study) for study in studies], 1),
        "5",
    )


def ways_in(folder):
    registry = synthetic.registry(folder / "registry.csv", 500_000)
    rated = synthetic.ratings(folder / "ratings.csv", 1000, 20)
    work = [
        ("mcnemar", "the example", {}),
        ("mcnemar", "1,000,000 rows", {"data": synthetic.trial(folder / "trial.csv", 1_000_000), "subgroup": "site"}),
        (
            "mcnemar",
            "a whole trial of 50,000 rows, with a sweep",
            synthetic.whole_trial(folder / "whole.csv", 50_000) | {"sweep": "score"},
        ),
        ("sample_size", "the example", {}),
        ("sample_size", "a pilot and two endpoints", PILOT),
        ("sample_size", "non-inferiority, 3,000 cancers", LARGE_TRIAL),
        ("srs_simulation", "one size and share", {"sizes": 300, "shares": 0.4}),
        ("srs_simulation", "the paper's grid", {}),
        (
            "srs_simulation",
            "500,000 continuous ratings, one size and share",
            {"data": registry, "ignore": "person", "sizes": 300, "shares": 0.4},
        ),
        ("reader_power", "the example", {}),
        ("reader_power", "a pilot of 40,000 ratings, 40 readers", {"data": rated, "difference": 0.01, "readers": 40}),
        ("case_set", "the example", {}),
        ("case_set", "500,000 examinations", {"data": registry, "size": 1000, "readers": 20}),
        ("reader_roc", "the example", {}),
        ("reader_roc", "20 readers, 40,000 ratings", {"data": rated}),
        (
            "reader_roc",
            "the same with a joint verdict",
            {"data": rated, "threshold": 1, "margin": 0, "sensitivity_margin": 0.05},
        ),
    ]
    header("Report", "Input", "make", "Command", "Library")
    in_process("mcnemar", {})
    for report, size, parameters in work:
        variables = [f"{name}={value}" for name, value in (parameters | {"OUT": folder / "out"}).items()]
        made = seconds(partial(call, "make", report, *variables, cwd=ROOT, env=os.environ | {"MAKEFLAGS": ""}), 1)
        commanded = seconds(partial(call, *ours(report, folder / "out", parameters)), 1)
        row(f"`{report}`", size, shown(made), shown(commanded), shown(in_process(report, parameters)))


def main(folder):
    os.environ |= {"JUPYTER_PREFER_ENV_PATH": "1", "IPYTHONDIR": str(folder)}
    for part in (watching, reruns, ways_in):
        part(folder)
