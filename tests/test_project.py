"""The checkout as a whole: what is committed is current, and the documentation is true."""

import ast
import doctest
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup

from screeneval.runner.notebooks import installed
from screeneval.runner.publish import index_page, parameters_cell, parameters_page
from support import REPORTS, ROOT, project_copy, visible_text

OURS = [notebook for notebook in installed() if (ROOT / "reports/published" / f"{notebook.name}.html").exists()]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MAY_IMPORT = {
    "inputs": {"inputs"},
    "paired": {"paired"},
    "roc": {"roc"},
    "analysis": {"inputs", "paired", "roc", "analysis"},
    "display": {"inputs", "paired", "roc", "analysis", "display"},
    "runner": {"inputs", "runner"},
}


def test_the_published_simulation_is_current():
    """It has all that its notebook shows, which nbval checks."""
    published = visible_text(ROOT / "reports/published/srs_simulation.html")
    cells = nbformat.read(ROOT / "notebooks/srs_simulation.ipynb", 4).cells
    shown = [
        output.data["text/html"] for cell in cells for output in cell.get("outputs", ()) if "text/html" in output.data
    ]
    assert len(shown) > 20
    for html in shown:
        text = " ".join(BeautifulSoup(html, "html.parser").get_text(" ").split())
        assert re.sub(r' : the result\'s tables\["\w+"] ', "", text) in published, "run `make publish`"


@pytest.mark.parametrize("report", [name for name in REPORTS if name != "srs_simulation"])
def test_the_published_report_is_current(default, report):
    published = visible_text(ROOT / "reports/published" / f"{report}.html").removeprefix("All reports ")
    assert published.split("Built with")[0] == default(report).text.split("Built with")[0], "run `make publish`"


@pytest.mark.parametrize("path", sorted((ROOT / "reports/published").glob("*.html")), ids=lambda path: path.name)
def test_a_published_page_leads_only_to_what_is_there(path):
    page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    targets = [link["href"] for link in page.select("a[href]") if not link["href"].startswith("data:")]
    assert all(page.find(id=to[1:]) if to.startswith("#") else (path.parent / to).exists() for to in targets)
    assert "index.html" in targets or path.name == "index.html"
    assert not re.findall(r"(?:tables|figures)/\w+|\w+\.yaml|\((?:table|figure)\)", visible_text(path))


def test_the_generated_pages_are_current():
    assert (ROOT / "docs/parameters.md").read_text(encoding="utf-8") == parameters_page(OURS)
    assert (ROOT / "reports/published/index.html").read_text(encoding="utf-8") == index_page(OURS)


@pytest.mark.parametrize("report", REPORTS)
def test_notebooks_are_saved_executed(report):
    cells = [cell for cell in nbformat.read(ROOT / f"notebooks/{report}.ipynb", 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1)), "run `make publish`"


@pytest.mark.parametrize("notebook", OURS, ids=lambda notebook: notebook.name)
def test_a_shipped_notebook_has_the_librarys_parameters(notebook):
    (cell,) = (cell for cell in nbformat.read(notebook.path, 4).cells if cell.metadata.get("tags") == ["parameters"])
    assert cell.source == parameters_cell(notebook), "keep your own values in a copy, and run `make publish`"


@pytest.mark.parametrize("report", REPORTS)
def test_a_notebook_is_a_short_paper_whose_figures_show_before_it_is_trusted(report):
    cells = nbformat.read(ROOT / f"notebooks/{report}.ipynb", 4).cells
    prose, code = ([cell.source for cell in cells[3:] if cell.cell_type == kind] for kind in ("markdown", "code"))
    assert len("".join(prose)) > 1.5 * len("".join(code))
    assert max(len(source.splitlines()) for source in code) <= 5
    assert any('class="answer' in output.data["text/html"] for output in cells[3].outputs)
    kinds = {kind for cell in cells for output in cell.get("outputs", ()) for kind in output.data}
    assert kinds == {"text/plain", "text/html", "image/png"}


def test_nbval_fails_when_a_digit_a_region_or_a_legend_changes(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks/mcnemar.ipynb", 4)
    notebook.cells[1].source += """
from screeneval.display import figures
region, legend = figures.joint_region, figures.legend
figures.joint_region = lambda statistic, level, *rest: region(statistic, level / 4, *rest)
figures.legend = lambda axes, entries: legend(axes, dict(zip(entries, reversed(entries.values()))))"""
    text = nbformat.writes(notebook).replace("Positive | 10 | 21", "Positive | 10 | 22").replace("p = 0.77", "p = 0.78")
    (tmp_path / "changed.ipynb").write_text(text, encoding="utf-8")
    shutil.copy(ROOT / "notebooks/conftest.py", tmp_path)
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"], cwd=tmp_path, capture_output=True, text=True
    )
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    failed = [code[int(at)] for at in re.findall(r"FAILED changed.ipynb::Cell (\d+)", finished.stdout)]
    changed = ["report.answer", "joint_region", '"diseased", "nondiseased"', "missed_by_both", "report.paste"]
    assert [words in source for words, source in zip(changed, failed, strict=True)] == [True] * 5


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    for path in (ROOT / "lib/screeneval" / package).glob("*.py"):
        source = path.read_text(encoding="utf-8")
        used = set(re.findall(r"(?:from|import) screeneval\.(\w+)", source)) & set(MAY_IMPORT)
        assert used <= MAY_IMPORT[package], path
        if package in ("paired", "roc"):
            names = {getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(ast.parse(source))}
            assert not names & {"print", "open", "Path", "read_csv", "matplotlib"}, path
        if package == "runner":
            assert not any(report in source for report in REPORTS), path


def test_the_environments_are_in_step():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [
        *project["dependencies"],
        *(each for extra in project["optional-dependencies"].values() for each in extra),
    ]
    conda = yaml.safe_load((ROOT / "environment.yml").read_text())
    renamed = {"pypandoc-binary>=1.17": "pandoc>=3.9", "typst>=0.15": "typst-py>=0.15"}
    renamed |= {"numpy>=2.2": "numpy>=2.2,<2.5", "jupyter-client>=8.10": "jupyter_client>=8.10"}
    tools = {f"python{project['requires-python']}", "pip", "hatchling", "editables"}
    *packages, by_pip = conda["dependencies"]
    assert {*packages, *by_pip["pip"]} == {renamed.get(each, each) for each in wanted} | tools
    assert conda["channels"] == ["conda-forge", "nodefaults"]
    locked = re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), flags=re.M)
    assert {re.split("[<>=]", each)[0] for each in wanted} <= set(locked)


def test_git_ignores_a_users_files():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    private = [
        "data/mine.csv",
        "data/examples/mine.csv",
        "data/a/b.yaml",
        "reports/mcnemar/report.html",
        "study/key.csv",
    ]
    finished = subprocess.run(
        ["git", "check-ignore", *private, "reports/published/x.html"], cwd=ROOT, capture_output=True, text=True
    )
    assert finished.stdout.split() == private


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_documentation_is_true(page, tmp_path, monkeypatch):
    """Links lead somewhere, and commands and examples work. A block that starts with `# name` is first saved so."""
    text = page.read_text(encoding="utf-8")
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http)([^)#]+)", text))
    environment = project_copy(tmp_path, "data", "notebooks")
    if examples := re.findall(r"^```pycon\n(.*?)^```", text, flags=re.M | re.S):
        monkeypatch.chdir(tmp_path)
        session = doctest.DocTestParser().get_doctest("\n".join(examples), {}, page.name, None, 0)
        assert (
            not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(session).failed
        )
    for language, block in re.findall(r"^```(sh|yaml|python)\n(.*?)^```", text, flags=re.M | re.S):
        if language != "sh":
            if named := re.match(r"# (\S+\.\w+)\n", block):
                (tmp_path / named[1]).write_text(block, encoding="utf-8")
            continue
        for line in block.splitlines():
            words = shlex.split(line, comments=True)
            # Targets for the whole project are slow, or are what is running now, so they get a dry run.
            whole = words[0] == "make" and not set(words) & set(REPORTS)
            finished = subprocess.run(
                shlex.join([*words, "-n"]) if whole else line,
                shell=True,
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                text=True,
            )
            assert finished.returncode == 0, f"{line}\n{finished.stderr}"
