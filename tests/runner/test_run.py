import os
import re
import signal
import subprocess
import time

import nbformat
import psutil
import pytest
from click.testing import CliRunner
from papermill.cli import papermill
from PIL import Image

from support import REPORTS, ROOT, SCREENEVAL, Built, build, command, notebook, refusal, run

PROSE = r"""# Added
My prose, $\hat{p}$ in 10<sup>3</sup>, $x_1$.<br>See [above](#Added) or [nowhere](#gone).

\begin{align} a &= b \\
c &= d \end{align}"""


@pytest.fixture
def simple(tmp_path):
    return notebook(
        tmp_path / "mine.ipynb", "rate: float = 0.5\nlabel = 'x'\ncode = 'pass'", "exec(code)", "print(label, rate * 2)"
    )


def test_the_same_inputs_give_the_same_bytes(default, tmp_path):
    home = tmp_path / "home"
    (home / ".ipython/profile_default/startup").mkdir(parents=True)
    (home / ".ipython/profile_default/startup/a.py").write_text("import os; os._exit(1)")
    (home / ".local/share/jupyter/kernels/python3").mkdir(parents=True)
    (home / ".local/share/jupyter/kernels/python3/kernel.json").write_text('{"argv": ["false"], "language": "python"}')
    (home / "matplotlibrc").write_text("font.size: 30\nlines.linewidth: 9")
    (long := tmp_path / ("t" * 150)).mkdir()
    env = {"HOME": str(home), "MPLBACKEND": "Agg", "MATPLOTLIBRC": str(home), "TMPDIR": str(long), "LC_ALL": "C"}
    again = build("mcnemar", tmp_path / 'it\'s a "folder" {x}', env=env)
    for name in ("report.html", "report.pdf", "results.json"):
        assert (again.folder / name).read_bytes() == (default("mcnemar").folder / name).read_bytes()


def test_a_home_that_cannot_be_written_to(simple, tmp_path):
    finished = run(
        simple,
        tmp_path / "out",
        env={"HOME": os.devnull},
        code="import matplotlib.pyplot as plt; plt.plot([1]); plt.show()",
    )
    assert (finished.returncode, finished.stderr) == (0, "")


def test_the_saved_parameters_repeat_the_run(tmp_path):
    first = build(
        "mcnemar", tmp_path / "a", ROOT / "data/examples/synthetic_trial.yaml", "--to", "html", alpha="1e-2", title="no"
    )
    second = build("mcnemar", tmp_path / "b", first.folder / "parameters.yaml", "--to", "html")
    assert (second.folder / "report.html").read_bytes() == (first.folder / "report.html").read_bytes()
    assert "99% CI" in second.text


@pytest.mark.parametrize("report", REPORTS)
def test_a_default_run_writes_everything(default, report):
    built = default(report)
    assert built.results
    assert "Provenance" in built.text
    assert "Provenance" in built.pdf_text
    assert "Study(globals()" not in built.pdf_text
    assert not re.search(r"\b(nan|inf|None|np\.\w+)\b", built.text)
    assert str(ROOT) not in built.everything
    drawings = list(built.folder.glob("figures/*.svg"))
    assert drawings
    for drawing in drawings:
        with Image.open(drawing.with_suffix(".png")) as picture:
            assert round(picture.info["dpi"][0]) == 300
            assert picture.width > 1000


def test_ordinary_cells_show_up_in_html_and_pdf(tmp_path):
    extended = nbformat.read(ROOT / "notebooks/sample_size.ipynb", as_version=4)
    added = [
        "import pandas as pd\npd.DataFrame({'my column': [4242]})",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()",
        "print('``` my print')",
    ]
    extended.cells += [*map(nbformat.v4.new_code_cell, added), nbformat.v4.new_markdown_cell(PROSE)]
    nbformat.write(extended, tmp_path / "extended.ipynb")
    built = build(tmp_path / "extended.ipynb", tmp_path / "out", env={"MPLBACKEND": "Agg"})
    for text in (built.text, built.pdf_text):
        assert all(words in text for words in ("my column", "4242", "``` my print", "My prose"))
        assert "begin" not in text
    assert built.text.startswith("How many to screen Both tests")
    assert "data:image/png" in (built.folder / "report.html").read_text(encoding="utf-8")
    assert b"/Subtype/Image" in (built.folder / "report.pdf").read_bytes().replace(b" ", b"")


def test_any_notebook_gets_checked_parameters(simple, tmp_path):
    assert "-y 0.1" in build(simple, tmp_path / "out", rate="5%", label="-y").text
    assert "Did you mean `rate`" in refusal(simple, tmp_path / "out", rat=1)
    assert "`rate`: 'nan' is not a number" in refusal(simple, tmp_path / "out", rate="nan")
    assert "Did you mean `mcnemar`" in refusal("mcnemer", tmp_path / "out")


@pytest.mark.parametrize("code", ["1 / 0", "import sys; sys.exit(0)", "import os; os._exit(0)"])
def test_a_failure_leaves_the_earlier_report_and_says_so(simple, tmp_path, code):
    before = build(simple, tmp_path / "out", "--to", "html").everything
    finished = run(simple, tmp_path / "out", code=code)
    assert finished.returncode == 1
    assert f"The report in {tmp_path / 'out'} is from an earlier run" in finished.stderr
    assert Built(tmp_path / "out").everything == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_report_and_no_kernel(simple, tmp_path, stop):
    words = command(
        simple,
        tmp_path / "out",
        code="import sys, time; print('started', file=sys.stderr, flush=True); time.sleep(600)",
    )
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert process.stderr.readline() == "started\n"
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, stop)
        message = process.communicate(timeout=60)[1]
    assert stop == signal.SIGKILL or (
        process.returncode == 130 and "earlier run" in message and "Traceback" not in message
    )
    time.sleep(0.5)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=2)[1])
    assert not (tmp_path / "out").exists()


def test_a_users_files_are_never_lost(simple, tmp_path, write):
    out = write("mine", "out/report.html").parent
    assert "would be lost" in refusal(simple, out)
    (out / "report.html").rename(out / "notes.html")
    build(simple, out, "--to", "html,pdf,docx")
    (out / "report.docx").write_text("edited")
    build(simple, out, "--to", "html")
    assert not (out / "report.pdf").exists()
    subprocess.run([SCREENEVAL, "clean", tmp_path], check=True)
    assert sorted(path.read_text() for path in out.iterdir()) == ["edited", "mine"]


def test_two_runs_at_once_leave_one_whole_report(simple, tmp_path):
    processes = [subprocess.Popen(command(simple, tmp_path / "out", label=label)) for label in ("first", "second")]
    assert [process.wait() for process in processes] == [0, 0]
    built = Built(tmp_path / "out")
    assert (
        len({"first" in text for text in (built.text, built.pdf_text, (built.folder / "parameters.yaml").read_text())})
        == 1
    )
    assert not list(built.folder.glob("*edited*"))


def test_one_bad_file_does_not_stop_a_batch(simple, tmp_path, write):
    studies = [
        write(f"rate: {rate}\nlabel: own", f"{name}.yaml") for name, rate in [("a", 1), ("bad", "high"), ("c c", 3)]
    ]
    assert "bad.yaml: `rate`" in refusal(simple, tmp_path / "out", *studies, label="forced")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a", "c c"]
    assert "forced 6.0" in Built(tmp_path / "out" / "c c").text


@pytest.mark.parametrize("report", ["mcnemar", "case_set"])
def test_a_new_study_file_runs_as_printed(default, report, tmp_path, write):
    printed = subprocess.run([SCREENEVAL, "new", report], capture_output=True, check=True).stdout
    assert (
        build(report, tmp_path / "out", write(printed, "new.yaml"), "--to", "html").results == default(report).results
    )


@pytest.mark.parametrize(
    ("report", "settings", "shown"),
    [
        ("mcnemar", "-p diseased 39,20,0 -p alpha 1%", "99% CI"),
        ("sample_size", "-p correlation 0.3", "2,442"),
        ("srs_simulation", "-p replicates 50 -p sizes 300 -p shares 0.5", "set of 300"),
        ("reader_power", "-p auc 0.85 -p difference 0.05 -p readers 10", "needs 110 cases"),
        ("case_set", "-p size 150", "Draw 150 cases"),
        ("reader_roc", "-p margin 0.05", "was non-inferior"),
        ("sample_size", "-p power 90", "`power`: 90 must be"),
        ("sample_size", "-p prevalance 0.1", "Did you mean `prevalence`"),
    ],
)
def test_stock_papermill_runs_and_checks(report, settings, shown, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    monkeypatch.chdir(tmp_path)
    finished = CliRunner().invoke(
        papermill, [str(ROOT / "notebooks" / f"{report}.ipynb"), "out.ipynb", *settings.split()]
    )
    assert (finished.exit_code == 0) == ("`" not in shown)
    assert shown in (tmp_path / "out.ipynb").read_text(encoding="utf-8")
