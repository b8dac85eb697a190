import json
import os
import re
import secrets
import subprocess
import sys
import time
from urllib.request import ProxyHandler, build_opener

from support import ROOT


def test_jupyterlabs_own_export_has_no_raw_tags(tmp_path):
    token, places = secrets.token_hex(), dict.fromkeys(["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR"], str(tmp_path))
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", "--ip=127.0.0.1", "--port=0", ROOT / "notebooks"]
    with subprocess.Popen(
        command, env=os.environ | places | {"JUPYTER_TOKEN": token}, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert any("is running at" in line for line in server.stderr)
            time.sleep(0.2)
            address = json.loads(next(tmp_path.glob("jpserver-*.json")).read_text())["url"]
            url = f"{address}nbconvert/html/mcnemar.ipynb?sanitize_html=true&token={token}"
            page = build_opener(ProxyHandler({})).open(url, timeout=60).read().decode()
        finally:
            server.terminate()
    assert not re.search(r"&lt;/?(h\d|p|th|thead|caption)\b", page)
    assert all(tag in page for tag in ("<h2", "<th ", "<caption>", "data:image/png"))
