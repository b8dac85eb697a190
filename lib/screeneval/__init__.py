"""Evaluate screening tests. Each report is a function, whose result has the verdict, estimates, tables and figures.

mcnemar         Does the new test find more of the disease, and at what cost in false recalls?
sample_size     How large must such a trial be?
srs_simulation  Which mix of cases makes a reader study most precise?
reader_power    How many readers and cases does it need?
case_set        Which of a registry's cases do the readers get?
reader_roc      What ROC curve do their ratings give for the screening population?
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from screeneval.errors import InputError
from screeneval.inputs import session

if TYPE_CHECKING:
    from screeneval.api import case_set, mcnemar, reader_power, reader_roc, sample_size, srs_simulation

__all__ = ["InputError", "case_set", "mcnemar", "reader_power", "reader_roc", "sample_size", "srs_simulation"]

session.cells_run()  # in a notebook, start noting the cells before its parameters cell runs


def __getattr__(name: str) -> Any:
    """The functions load on first use, so that the command starts without pandas."""
    if name not in __all__:
        raise AttributeError(f"screeneval has no {name!r}. It has {', '.join(__all__)}.")
    return getattr(import_module("screeneval.api"), name)


def __dir__() -> list[str]:
    return __all__
