"""Where the notebooks and data are: inside an installed package, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parents[1]

NOTEBOOKS = _ROOT / "notebooks"
EXAMPLES = _ROOT / "data" / "examples"
PUBLISHED = _ROOT / "data" / "published"

OUTBOX = "SCREENEVAL_OUTBOX"  # the variable in which the command gives a kernel its scratch folder


def notebook_path(report: str) -> Path:
    """That of a report's name, or of a path as it was typed."""
    return Path(report).expanduser().resolve() if report.endswith(".ipynb") else NOTEBOOKS / f"{report}.ipynb"
