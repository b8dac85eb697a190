"""A notebook's kernel is its own, private and ordinary, and a build stays on the machine."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import nbformat
import psutil
import pytest
import zmq
from nbclient import NotebookClient

from screeneval.runner.kernels import Kernel
from support import Built, build, command, notebook, refusal


def test_a_notebook_behaves_as_in_jupyterlab(tmp_path, write):
    write("ANSWER = 42\ndef square(x): return x * x", "helper.py")
    write("raise SystemExit", "pandas.py")  # a file beside the notebook cannot break the kernel's start
    pool = "import helper, jedi, multiprocessing\nwith multiprocessing.Pool(2) as pool:\n"
    pool += "    print(helper.ANSWER, pool.map(helper.square, [2, 3]))"
    path = notebook(tmp_path / "mine.ipynb", "x = 1", pool, "import numpy as np; print('drew', np.random.random())")
    build(path, tmp_path / "out", write("x: 1", "a.yaml"), write("x: 1", "b.yaml"), "--to", "html")
    first, second = (Built(tmp_path / "out" / name).text for name in "ab")
    assert "42 [4, 9]" in first
    assert first.split("drew")[1] != second.split("drew")[1]


def test_only_the_holder_of_its_keys_can_reach_a_kernel(tmp_path):
    kernel, context = Kernel(tmp_path), zmq.Context()
    try:
        while not kernel.listening.exists():
            assert kernel.provisioner.process.poll() is None
            time.sleep(0.01)
        about = json.loads(kernel.listening.read_text())
        assert about["ip"] == "127.0.0.1"
        assert kernel.scratch.stat().st_mode & 0o077 == 0
        ours, stranger = context.socket(zmq.SUB), context.socket(zmq.SUB)
        ours.curve_publickey, ours.curve_secretkey = zmq.curve_keypair()
        ours.curve_serverkey = about["curve_publickey"].encode()
        for each in (stranger, ours):
            each.subscribe(b"")
            each.connect(f"tcp://127.0.0.1:{about['iopub_port']}")
        assert ours.poll(60_000)
        assert not stranger.poll(500)
    finally:
        context.destroy(linger=0)
        kernel.close()


def test_a_kernel_starts_though_its_ports_are_taken_meanwhile(tmp_path):
    source = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("print(6 * 7)")])
    with closing(Kernel(tmp_path)) as kernel, ExitStack() as taken:
        for port in kernel.ports:
            taken.enter_context(socket.create_server(("127.0.0.1", port)))
        assert NotebookClient(source, km=kernel).execute().cells[0].outputs[0].text == "42\n"


def test_a_kernel_that_gives_no_welcome_is_still_used(tmp_path):
    source = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("print(6 * 7)")])
    with closing(Kernel(tmp_path)) as kernel:
        for _ in range(2):  # only the first subscriber is welcomed
            assert NotebookClient(source, km=kernel).execute().cells[0].outputs[0].text == "42\n"


def test_a_build_asks_the_network_for_nothing(tmp_path, write):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        tags = f'<img src="{url}/b.png"><iframe src="{url}/c"></iframe><link rel="stylesheet" href="{url}/d.css">'
        source = nbformat.read(
            notebook(tmp_path / "mine.ipynb", "x = 1", f"import IPython; IPython.display.HTML({tags!r})"), 4
        )
        write('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="9"/></svg>', "own.svg")
        prose = f'![a logo]({url}/a.png)\n\nIn a line {tags}.\n\n![mine](own.svg)\n\n```{{=typst}}\n#panic("run")\n```'
        source.cells.append(nbformat.v4.new_markdown_cell(prose))
        nbformat.write(source, tmp_path / "mine.ipynb")
        page = (build(tmp_path / "mine.ipynb", tmp_path / "out").folder / "report.html").read_text()
        server.shutdown()
    assert not asked
    assert f'<a href="{url}/a.png">a logo</a>' in page
    assert 'src="data:image/svg+xml' in page
    (tmp_path / "own.svg").unlink()
    assert "own.svg" in refusal(tmp_path / "mine.ipynb", tmp_path / "out", "--to", "html")


@pytest.mark.parametrize("formats", ["html", "html,pdf"])
def test_watching_rebuilds_on_each_save_and_outlasts_a_mistake(formats, tmp_path, write):
    cells = (
        "from pathlib import Path\ndata: Path = None\nrate: float = 1",
        "print('total', rate * int(Path(data).read_text()))",
    )
    path, study, out = notebook(tmp_path / "mine.ipynb", *cells), write("data: n.txt\nrate: 2", "study.yaml"), tmp_path
    write("3", "n.txt")
    words = command(path, out, study, "--watch", "--to", formats)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:

        def said():
            return "".join(
                iter(
                    lambda: process.stdout.readline() or pytest.fail("it stopped"),
                    "Watching for changes. Ctrl-C stops.\n",
                )
            )

        try:
            for save, message, total in [
                (lambda: None, "Wrote", 6),
                (lambda: write("5", "n.txt"), "Wrote", 10),
                (lambda: write("data: m.txt\nrate: high", "study.yaml"), "'high' is not a number", 10),
                (lambda: write("data: m.txt\nrate: 4", "study.yaml"), "m.txt", 10),
                (lambda: write("7", "m.txt"), "Wrote", 28),
                (lambda: notebook(path, cells[0], cells[1].replace("*", "+")), "Wrote", 11),
                (lambda: notebook(path, cells[0], f"from helper import rate\n{cells[1]}"), "helper", 11),
                (lambda: write("rate = 3.0", "helper.py"), "Wrote", 21),
            ]:
                save()
                assert message in said()
                assert f"total {total}.0" in Built(out).text
                assert "pdf" not in formats or f"total {total}.0" in Built(out).pdf_text
            kernels = psutil.Process(process.pid).children()
        finally:
            os.kill(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    assert kernels
    assert not any(kernel.is_running() for kernel in kernels)
