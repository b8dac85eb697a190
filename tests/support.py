"""What several tests share: running the command, and reading what it wrote."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.text import Text
from pypdf import PdfReader

import screeneval as se
from screeneval.inputs.parameters import read_study_file
from screeneval.paired.cohort import Sample
from screeneval.paired.design import from_rates

ROOT = Path(__file__).resolve().parents[1]
REFERENCE, EXAMPLES = ROOT / "tests" / "reference", ROOT / "data" / "examples"
FAULTS, RELEASED = ROOT / "tests" / "faults", ROOT / "tests" / "released"
REPORTS = ("mcnemar", "sample_size", "srs_simulation", "reader_power", "case_set", "reader_roc")
SCREENEVAL = str(Path(sys.executable).with_name("screeneval"))


def reference(name):
    return pd.read_csv(REFERENCE / f"{name}.csv")


def outside(name):
    """The path of a data set that may not be redistributed."""
    if "SCREENEVAL_OUTSIDE_DATA" not in os.environ:
        pytest.skip("SCREENEVAL_OUTSIDE_DATA is not set")
    return Path(os.environ["SCREENEVAL_OUTSIDE_DATA"], f"{name}.csv")


def analyse(report, study, **changes):
    """The library's result for a study file."""
    given = read_study_file(Path(study), getattr(se, report).settings.parameters())
    return getattr(se, report)(**given | changes)


def cohort(tally, clusters=None, unverified=None, complete=False):
    """The estimate from people by pattern and status (diseased, not, none), and from such a tally for each cluster."""
    pattern, status = np.divmod(np.arange(12), 3)
    estimated = (unverified == "at_random") & ((pattern < 3) | complete)
    members = None if clusters is None else clusters.reshape(-1, 12)
    together = None if clusters is None else members.T @ members - np.diag(members.sum(axis=0))
    cells = [pattern] if unverified == "at_random" else []
    sample = Sample(np.ravel(tally), np.where(estimated, status, np.minimum(status, 1)), cells, together)
    return sample.cohort(pattern, complete)


def trials(sizing, number, rng):
    """Whether each of some simulated trials of a recommended size shows all that it was sized for, in `se.mcnemar`."""
    given, chances = sizing.settings, sizing.data["chance"].to_numpy()
    prevalence = given.prevalence or given.detection_rate / (chances[0] + chances[2])
    false = from_rates(
        given.false_positive_old or 0.03, given.false_positive_new or 0.03, given.false_positive_correlation or 0
    )
    flagged = np.column_stack([prevalence * chances, (1 - prevalence) * np.array(false.counts)])
    cells = np.column_stack([flagged * given.attendance, flagged.sum(axis=1) * (1 - given.attendance)]).ravel()
    missed, size = (
        prevalence * max(1 - chances.sum(), 0),
        sizing.overall_screened if "overall_screened" in sizing else sizing.screened,
    )
    rows = pd.DataFrame([(*pattern, status) for pattern in ((1, 1), (1, 0), (0, 1), (0, 0)) for status in (1, 0, None)])
    rows = rows.set_axis(["new", "old", "disease"], axis=1)[:-1]
    analysis = {
        name: getattr(given, name)
        for name in ("margin", "false_positive_margin", "specificity_margin", "test", "alpha")
    }
    analysis |= {
        "unverified": given.unverified or "negative",
        "verification": "complete" if given.specificity_margin else "positives_only",
    }
    for counts in rng.multinomial(size, [*cells, missed, 1 - cells.sum() - missed], number):
        try:
            trial = se.mcnemar(data=rows.assign(count=counts), **analysis)
        except se.InputError:
            yield False
            continue
        shown = [trial[key].p < given.alpha / 2 for key in trial if key.endswith("noninferiority")]
        found = trial.effective_counts.iloc[1] - trial.effective_counts.iloc[2]
        if not given.margin:
            shown.append(trial.mcnemar_diseased.p < given.alpha and found["diseased"] * (chances[1] - chances[2]) > 0)
        if false.new != false.old and not (given.false_positive_margin or given.specificity_margin):
            shown.append(
                trial.mcnemar_nondiseased.p < given.alpha and found["nondiseased"] * (false.new - false.old) > 0
            )
        yield all(shown)


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def ratings(readers=4, cases=80, gains=(1.0, 1.0), seed=1):
    """A fully crossed study, in which each modality moves the cancers' ratings up by its gain."""
    rng = np.random.default_rng(seed)
    index = [list("ABC"[: len(gains)]), [f"R{n}" for n in range(readers)], range(cases)]
    rows = pd.MultiIndex.from_product(index, names=["modality", "reader", "case"]).to_frame(index=False)
    disease, gain = (rows["case"] < cases / 2).astype(int), rows["modality"].map(dict(zip("ABC", gains, strict=False)))
    return rows.assign(
        disease=disease, rating=rng.normal(size=cases)[rows["case"]] + disease * gain + rng.normal(size=len(rows))
    )


def stopped(function, *arguments, **parameters):
    """The message of a call that must stop on bad input."""
    with pytest.raises(se.InputError) as caught:
        function(*arguments, **parameters)
    return str(caught.value)


def wording(result, figures=False):
    """All that a report would print of a result."""
    texts = [result.verdict, result.note, *result.cautions, *result.paragraphs.values()]
    for table in map(result.exhibit, result.tables):
        texts += [table.caption, *([] if table.long else map(" | ".join, table.text()))]
    for picture in map(result.exhibit, result.figures if figures else ()):
        texts += [picture.caption, picture.alt, *(text.get_text() for text in picture.figure.findobj(Text))]
    return " ".join(" ".join(texts).split())


def command(report, out, *arguments, **parameters):
    settings = [word for name, value in parameters.items() for word in ("-p", name, str(value))]
    return [SCREENEVAL, "run", str(report), *map(str, arguments), *settings, "--out", str(out)]


def run(report, out, /, *arguments, env=None, **parameters):
    words = command(report, out, *arguments, **parameters)
    return subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}), timeout=900)


def visible_text(path):
    """What a reader of the HTML sees, without the folded code."""
    page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    for hidden in page.select("details, style, script, annotation, title, .download"):
        hidden.decompose()
    return " ".join(page.get_text(" ").split())


@dataclass
class Built:
    folder: Path

    @property
    def results(self):
        return json.loads((self.folder / "results.json").read_bytes(), parse_constant=pytest.fail)

    @property
    def text(self):
        return visible_text(self.folder / "report.html")

    @property
    def pdf_text(self):
        return " ".join(" ".join(page.extract_text() for page in PdfReader(self.folder / "report.pdf").pages).split())

    @property
    def everything(self):
        """Every text file that the run wrote, joined."""
        files = [
            path
            for path in self.folder.rglob("*")
            if path.suffix in (".html", ".ipynb", ".csv", ".json", ".svg", ".yaml")
        ]
        return "".join(path.read_text(encoding="utf-8") for path in files)

    def table(self, name):
        return pd.read_csv(self.folder / "tables" / f"{name}.csv")


def build(report, out, /, *arguments, **parameters):
    finished = run(report, out, *arguments, **parameters)
    assert finished.returncode == 0, finished.stderr
    assert "Warning" not in finished.stderr
    return Built(Path(out))


def refusal(report, out, /, *arguments, **parameters):
    """The message of a run that must stop on bad input."""
    finished = run(report, out, *arguments, **parameters)
    assert finished.returncode == 2, finished.stderr
    assert "Traceback" not in finished.stderr
    assert "earlier run" in finished.stderr
    return finished.stderr


def notebook(path, parameters, *cells):
    """Write a notebook with a parameters cell and these code cells."""
    first = nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
    nbformat.write(nbformat.v4.new_notebook(cells=[first, *map(nbformat.v4.new_code_cell, cells)]), path)
    return path


def project_copy(project, *folders):
    """Copy the Makefile and some folders to `project`, set up with these packages. Gives the environment for make."""
    for name in ("lib", *folders):
        shutil.copytree(ROOT / name, project / name)
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, project)
    (project / ".venv").mkdir()
    (project / ".venv/bin").symlink_to(Path(SCREENEVAL).parent)
    (project / ".venv/.ready").touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "CONDA"))}
    path = os.pathsep.join([str(project / ".venv/bin"), environment["PATH"]])
    return environment | {"PATH": path, "PYTHONPATH": str(project / "lib")}
