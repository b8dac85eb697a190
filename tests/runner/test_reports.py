"""What the shipped notebooks do when the command runs them."""

import os
import re
import subprocess
import sys

import nbformat
import pytest

from screeneval.errors import explained
from screeneval.runner.notebooks import find
from screeneval.runner.render import render
from support import EXAMPLES, REPORTS, ROOT, SCREENEVAL, Built, build, project_copy, refusal, run


def test_the_examples_say_that_they_are_examples(default):
    assert all(
        "This is the example" in default(name).text for name in ("mcnemar", "case_set", "reader_roc", "srs_simulation")
    )
    assert (
        "Schatzkin et al. (1987): sensitivity_old (0.9), sensitivity_new (0.81), prevalence (0.1)."
        in default("sample_size").text
    )
    assert all("parameters cell" not in default(name).text for name in ("mcnemar", "sample_size"))


def test_a_copy_with_its_own_counts_borrows_nothing(tmp_path):
    mine = tmp_path / "mine.ipynb"
    subprocess.run([sys.executable, "-m", "screeneval", "copy", "mcnemar", mine], check=True)
    mine.write_text(mine.read_text().replace('"diseased: list[Count] = None', '"diseased: list[Count] = [5, 9, 2]'))
    assert subprocess.run([SCREENEVAL, "copy", "mcnemar", mine]).returncode == 2
    built = build(mine, tmp_path / "out", "--to", "html")
    assert not re.search(
        r"HIP|Health Insurance|mammography|physical exam", re.sub(r"[\w+/=]{200,}", "", built.everything)
    )
    assert set(built.results) == {"mcnemar_diseased", "true_positive_ratio"}


def test_a_value_saved_in_a_shipped_notebook_is_named(tmp_path):
    environment, path = project_copy(tmp_path, "data", "notebooks"), tmp_path / "notebooks/sample_size.ipynb"
    path.write_text(
        path.read_text()
        .replace("attendance: Rate = 1.0", "attendance: Rate = 0.7")
        .replace("Power = 0.9 ", "Power = 0.6 ")
    )
    finished = run("sample_size", tmp_path / "out", "--to", "html", env=environment, power=0.8)
    notice = "Taken from the notebook's parameters cell: attendance (0.7)."
    assert notice in finished.stdout
    assert notice in Built(tmp_path / "out").text


def test_an_export_in_other_words_shows_nobody(tmp_path):
    built = build("mcnemar", tmp_path, EXAMPLES / "synthetic_trial.yaml", condition="glaucoma", unit="eye,eyes")
    assert all(name in built.text for name in ("Synthetic", "Indeterminate results", "Subgroups", "eyes with glaucoma"))
    assert not re.search(r"SYN\d{5}", built.everything)


@pytest.mark.parametrize("report", REPORTS)
def test_a_notebooks_own_prose_suits_any_condition_and_unit(report):
    cells = nbformat.read(ROOT / f"notebooks/{report}.ipynb", 4).cells
    assert not re.findall(
        r"(?i)cancer|people|person|wom[ae]n", " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
    )


def test_a_case_set_is_issued_only_by_a_run_that_succeeds(tmp_path, write):
    issued = tmp_path / "out"
    assert "No font" in refusal("case_set", tmp_path / "a", issue_to=issued, title="a\U000e5000")
    assert not issued.exists()
    assert "would be lost" in refusal(
        "case_set", write("mine", "b/results.json").parent, "--to", "html", issue_to=issued
    )
    assert not list(issued.iterdir())
    built = build("case_set", issued, "--to", "html", issue_to=issued)
    assert not re.search(
        r"SYNX?\d{5}|[B-Z]{4}2?-\d{3}", re.sub(r"[\w+/=]{200,}", "", (issued / "report.ipynb").read_text() + built.text)
    )
    subprocess.run([SCREENEVAL, "clean", tmp_path], check=True)
    assert len((issued / "key.csv").read_bytes().splitlines()) == 1 + 2 * 200
    assert len(list(issued.glob("worklists/*.xlsx"))) == 2 * 6


def test_a_full_disk_is_called_that(tmp_path):
    (tmp_path / "report.md").write_text("Text")
    (tmp_path / "report.html").symlink_to("/dev/full")
    if not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    with pytest.raises(OSError, match="No space") as caught:
        render(tmp_path, "html", find("mcnemar"))
    assert explained(caught.value).startswith("The disk is full")


def test_a_second_analysis_replaces_nothing_of_the_first(default, tmp_path):
    extended = nbformat.read(ROOT / "notebooks/mcnemar.ipynb", 4)
    added = 'other = trial.rerun(diseased=[9, 9, 1])\nreport.answer(other)\nreport.show(other, "ratios", "forest")'
    extended.cells.append(nbformat.v4.new_code_cell(f'{added}\nreport.table("ratios", [[1]], "Mine.")'))
    nbformat.write(extended, tmp_path / "extended.ipynb")
    built = build(tmp_path / "extended.ipynb", tmp_path / "out", "--to", "html")
    assert built.results == default("mcnemar").results
    assert [
        built.table(name).iloc[0, -1 if name == "ratios_3" else 1] for name in ("ratios", "ratios_2", "ratios_3")
    ] == [31, 18, 1]
    captions = re.findall(r"(?:Table|Figure) \d+\.", built.text)
    assert len(captions) == len(set(captions))
