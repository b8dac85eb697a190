"""Markdown to HTML and Word with pandoc, and to PDF with pandoc and typst."""

import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import zlib
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import typst

from screeneval.errors import InputError, missing_font
from screeneval.runner.document import TEMPLATES
from screeneval.runner.execute import CellError
from screeneval.runner.notebooks import Notebook

_SCRIPT = (TEMPLATES / "report.js").read_text(encoding="utf-8").strip()
_OPTIONS = {
    "html": [
        "--to=html5",
        "--mathml",
        "--toc",
        "--toc-depth=2",
        f"--template={TEMPLATES / 'report.html'}",
        f"--variable=script:{_SCRIPT}",
        f"--variable=script-hash:{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}",
    ],
    "pdf": ["--to=typst-smart", "--extract-media=media", f"--template={TEMPLATES / 'report.typ'}"],
    "docx": ["--to=docx"],
}


_BAD_CONTENT = (3, 61, 98, 99)  # pandoc's statuses for a warning, and for an image that it cannot get
_FULL = re.compile("No space left|quota exceeded")


def _failure(what: str, cause: str) -> Exception:
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) if _FULL.search(cause) else CellError(f"{what}: {cause}")


@cache
def _pandoc() -> str:
    """The pandoc that pip's pypandoc-binary bundles, or that of the conda environment."""
    package = find_spec("pypandoc")
    bundled = [Path(package.origin).with_name("files")] if package and package.origin else []
    places = [*bundled, Path(sys.prefix, "bin"), Path(sys.prefix, "Library", "bin")]
    return shutil.which("pandoc", path=os.pathsep.join(map(str, places))) or "pandoc"


_FONTS = typst.Fonts()  # its own and the system's, found once


def rasterise(svg: Path) -> bytes:
    """Write a figure as a 300 dpi PNG beside its SVG."""
    page, png = svg.with_suffix(".typ"), svg.with_suffix(".png")
    page.write_text(f'#set page(width: auto, height: auto, margin: 0pt)\n#image("{svg.name}")', encoding="utf-8")
    content = typst.compile(page, font_paths=_FONTS, format="png", ppi=300)
    assert isinstance(content, bytes)
    # typst leaves out the chunk that states the resolution, and an image library would compress the picture again.
    chunk = b"pHYs" + round(300 / 0.0254).to_bytes(4) * 2 + b"\1"
    content = content[:33] + (9).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + content[33:]
    png.write_bytes(content)
    return content


def _typeset(source: Path) -> bytes:
    try:
        # PDF/A forbids the box that stands in for a missing glyph, which makes one an error.
        pdf = typst.compile(source, font_paths=_FONTS, pdf_standards=["a-2b"], timestamp=0)
    except typst.TypstError as error:
        if unprintable := re.search(r'the text `?"(.+)"`? could not be displayed', error.message):
            raise missing_font(re.sub(r"\\u\{(\w+)\}", lambda code: chr(int(code[1], 16)), unprintable[1])) from None
        raise CellError(f"The PDF could not be typeset: {error.message}") from None
    assert isinstance(pdf, bytes)
    return pdf


def render(work: Path, suffix: str, notebook: Notebook) -> bytes:
    """`report.md` in the folder `work`, as html, pdf or docx."""
    target = work / f"report.{'typ' if suffix == 'pdf' else suffix}"
    command = [
        _pandoc(),
        "report.md",
        "--from=gfm+raw_attribute+implicit_figures",
        f"--lua-filter={TEMPLATES / 'report.lua'}",
        f"--resource-path={os.pathsep.join(map(str, ['.', TEMPLATES, notebook.path.parent]))}",
        f"--metadata=title:{notebook.name}",
        f"--data-dir={work}",
        f"--output={target.name}",
        "--syntax-highlighting=none",
        "--wrap=none",
        "--eol=lf",
        "--fail-if-warnings",
        *_OPTIONS[suffix],
    ]
    finished = subprocess.run(command, cwd=work, capture_output=True, env=os.environ | {"SOURCE_DATE_EPOCH": "0"})
    complaint = finished.stderr.decode(errors="replace").strip()[:1000]
    if finished.returncode in _BAD_CONTENT and not _FULL.search(complaint):
        raise InputError(
            f"{notebook.path.name} has a formula or an image that cannot be exported. In formulas, write \\mathrm "
            f"and \\frac for \\rm and \\over.\n{complaint}"
        )
    if finished.returncode:
        cause = signal.strsignal(-finished.returncode) if finished.returncode < 0 else complaint
        raise _failure(f"pandoc could not write report.{suffix}", str(cause))
    return _typeset(target) if suffix == "pdf" else target.read_bytes()
