"""Settings and data in, results out: every choice of method, and every verdict.

An analysis checks its input when it is made, and computes each thing when it is first asked for.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import pandas as pd

from screeneval.inputs.settings import Settings
from screeneval.inputs.table import Table

THIN = 10  # with fewer cases per reader in a stratum, a report cautions
FEW_CLUSTERS = 10  # and so it does with no more degrees of freedom among clusters

Results = dict[str, Callable[[], Any]]
"""How to compute each key of results.json."""


class Analysis(Protocol):
    @property
    def settings(self) -> Settings: ...

    @property
    def sources(self) -> Sequence[Table]:
        """The tables of rows that were read."""

    def data(self) -> pd.DataFrame: ...

    def results(self) -> Results: ...
