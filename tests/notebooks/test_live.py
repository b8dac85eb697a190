"""The notebooks in a live kernel, edited and rerun as in JupyterLab."""

import os
import re
import subprocess
import sys

import nbformat
import pytest
from jupyter_client.manager import KernelManager

from support import RELEASED, ROOT

pytestmark = pytest.mark.xdist_group("live")  # the tests share a kernel
COUNTS = {"diseased": "[300, 10, 12]", "margin": "0.85"}


class Lab:
    """A kernel, and a notebook's code cells. JupyterLab sends each cell's tags, and other clients do not."""

    def __init__(self, client, sends_tags):
        self.client, self.sends_tags = client, sends_tags

    def open(self, path, **values):
        cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        self.cells, self.parameters = (
            cells,
            next(cell for cell in cells if "parameters" in cell.metadata.get("tags", ())),
        )
        for name, value in values.items():
            self.edit(rf"^({name}: .*) = .*", rf"\1 = {value}")

    def edit(self, pattern, replacement):
        self.parameters.source, found = re.subn(pattern, replacement, self.parameters.source, flags=re.M)
        assert found == 1

    def reply(self, kind, content, metadata=None):
        message = self.client.session.msg(kind, content, metadata=metadata or {})
        self.client.shell_channel.send(message)
        return self.client.get_shell_msg(timeout=60)["content"]

    def outputs(self, cell):
        source, tags = (cell, {}) if isinstance(cell, str) else (cell.source, cell.metadata if self.sends_tags else {})
        self.reply("execute_request", {"code": source, "silent": False, "stop_on_error": False}, tags)
        outputs = []
        while (message := self.client.get_iopub_msg(timeout=60))["content"].get("execution_state") != "idle" or (
            message["parent_header"].get("msg_type") != "execute_request"
        ):
            outputs += [message["content"]] * (message["msg_type"] in ("display_data", "execute_result", "error"))
        return outputs

    def run(self, *cells):
        """What is shown, as text, up to the first error."""
        shown = []
        for cell in cells:
            for output in self.outputs(cell):
                if "traceback" in output:
                    return "\n".join(output["traceback"])
                shown.append(output["data"].get("text/html", output["data"]["text/plain"]))
        return "\n".join(shown)

    def to_verdict(self):
        return self.run(*self.cells[:3])


@pytest.fixture(scope="module", params=[True, False], ids=["tags", "no tags"])
def kernel(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    manager = KernelManager(transport="ipc", ip=str(folder / "k"))
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.start_kernel(cwd=str(folder), env=os.environ | {"IPYTHONDIR": str(folder)})
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(60)
    yield Lab(client, request.param)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def lab(kernel):
    kernel.open(ROOT / "notebooks/mcnemar.ipynb", **COUNTS)
    assert " was non-inferior" in kernel.to_verdict()
    return kernel


def test_a_misspelt_name_is_a_one_line_error(lab):
    lab.edit("^margin: .*", "margn: RatioMargin = 0.97")
    assert lab.to_verdict() == "InputError: There is no parameter `margn`. Did you mean `margin`?"
    assert "parameters have changed" in lab.run('report.show(trial, "ratios")')


def test_a_deleted_line_loses_its_value(lab):
    lab.edit("^margin: .*\n", "")
    assert "did not differ significantly" in lab.to_verdict()


def test_an_added_line_is_not_ignored(lab):
    lab.open(ROOT / "notebooks/sample_size.ipynb")
    lab.parameters.source += "\natendance = 0.7"
    assert lab.to_verdict() == "InputError: There is no parameter `atendance`. Did you mean `attendance`?"


def test_a_scratch_cell_sets_no_parameter(lab):
    assert " was non-inferior" in lab.run("cutoff: float = 0.5", lab.cells[2])
    assert "cutoff" not in lab.run("study")
    for scratch in ("margin = 0.97", "margin: float = 0.97"):
        assert lab.run(scratch, lab.cells[2]).startswith("InputError: `margin` was set outside the parameters cell.")


def test_a_parameter_without_a_line_cannot_be_set_elsewhere(lab):
    assert "Set `alpha` in the parameters cell" in lab.run("study.alpha = 0.01")
    lab.edit("^margin: .*\n", "")
    assert "`margin` was set outside" in lab.run(lab.parameters, "margin = 0.9", lab.cells[2])


def test_what_is_shown_follows_the_parameters(lab):
    lab.edit("= 0.85", "= 0.97")
    assert "parameters have changed" in lab.run(lab.parameters, 'report.show(trial, "forest")')
    assert "not shown to be non-inferior" in lab.run(lab.cells[2])
    lab.edit("= 0.97", "= 0.97 +")
    lab.run(lab.parameters)
    assert "not plain Python" in lab.run(lab.cells[2])


def test_a_rerun_keeps_the_numbers_of_tables_and_claims_no_files(lab):
    shown = lab.run(*lab.cells[3:])
    assert not re.search(r"results\.json|tables/|figures/", shown)
    assert re.findall(r"Table \d", lab.run(lab.cells[2], 'report.show(trial, "tests")')) == ["Table 3"]


def test_tab_and_help(lab):
    def tab(code):
        return lab.reply("complete_request", {"code": code, "cursor_pos": len(code)})["matches"]

    assert {"true_positive_ratio", "tables", "counts", "data"} <= {name.lstrip(".") for name in tab("trial.")}
    assert "ratios" in tab('trial.tables["')
    assert "margin=" in tab("se.mcnemar(mar")
    described = lab.reply("inspect_request", {"code": "se.mcnemar", "cursor_pos": 10, "detail_level": 0})
    assert "the non-inferiority margin" in described["data"]["text/plain"]
    assert " was non-inferior" in lab.run("trial")
    assert "image/png" in lab.outputs('trial.figures["forest"]')[0]["data"]


@pytest.mark.parametrize(
    "code",
    [
        'report.show("ratios")',
        'report.show(trial, "data")',
        'report.show(trial, "ratio")',
        'report.figure("a", 1, "", "")',
    ],
)
def test_a_slip_in_showing_is_a_one_line_error(lab, code):
    assert re.fullmatch(r"\w+Error: .+", lab.run(code))


def test_a_pyplot_figure_is_shown_once(lab):
    code = "import matplotlib.pyplot as plt\nplt.loglog([1, 1000])\nreport.figure('own', plt.gca(), 'Own.', 'A line')"
    assert sum("image/png" in output["data"] for output in lab.outputs(code)) == 1


def test_a_notebook_of_ones_own(tmp_path):
    """It needs a kernel of its own, as there its parameters cell is known only by its form."""
    cells = [cell.source for cell in nbformat.read(RELEASED / "format-1/own_notebook.ipynb", 4).cells[1:]]
    parameters, setup, answer = cells[1:]
    runs = [*cells, "cutoff: float = 0.5", parameters.replace("0.05", "0.07"), answer, setup, answer, "print(study)"]
    runs += [parameters.replace("rate:", "rat:"), setup, answer]
    script = f"""from IPython.core.interactiveshell import InteractiveShell
for cell in {runs!r}: InteractiveShell.instance().run_cell(cell)"""
    shown = subprocess.check_output(
        [sys.executable, "-c", script], text=True, env=os.environ | {"IPYTHONDIR": str(tmp_path)}
    )
    assert re.findall(r"Expect \d+|have changed|no parameter `rate`|cutoff", shown) == [
        *("Expect 50", "have changed", "Expect 70", "no parameter `rate`")
    ]
