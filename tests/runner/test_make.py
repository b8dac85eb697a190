import subprocess

import pytest

from support import Built, notebook, project_copy


@pytest.fixture
def make(tmp_path):
    """Run make in a copy of the project that has two small notebooks, and shares this environment's packages."""
    project = tmp_path / "my 'project'"
    environment = project_copy(project)
    for folder in ("notebooks", "data"):
        (project / folder).mkdir()
    for name in ("one", "two"):
        notebook(project / f"notebooks/{name}.ipynb", "label = 'default'\ntest = 1", "print(label, test)")

    def make(*words):
        return subprocess.run(["make", *words], cwd=project, env=environment, capture_output=True, text=True)

    make.project = project
    return make


def test_only_what_changed_is_built(make):
    assert make("-j2").stdout.count("Wrote") == 2
    assert "Wrote" not in make().stdout
    assert make("--question").returncode == 0
    (make.project / "notebooks/two.ipynb").touch()
    assert make().stdout == "Wrote reports/two/report.html, .pdf\n"
    notebook(make.project / "notebooks/my own.ipynb", "x = 1")
    assert make().stdout == "Wrote reports/my own/report.html, .pdf\n"
    make("clean")
    assert not list((make.project / "reports").iterdir())


def test_parameters_stay_text_and_get_a_folder_of_their_own(make):
    label = 'it\'s "$(shell touch a)" `touch b` $HOME; #1 & 5% \\ *'
    study = make.project / "my 'trial' $x.yaml"
    study.write_text("label: lost\ntest: 7")
    finished = make("one", f"label={label}", f"STUDY={study.name}", "TO=html")
    assert finished.returncode == 0, finished.stderr
    (folder,) = (make.project / "reports").iterdir()
    assert folder.name.startswith("one-")
    assert f"{label} 7" in Built(folder).text
    assert not list(make.project.glob("[ab]"))


def test_a_stray_parameter_stops_make(make):
    assert "Did you mean `label`" in make("one", "Label=x").stderr
    assert "name the report" in make("label=x").stderr
