"""A trial's rows, counted by their pattern of results and their disease status."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from screeneval.estimates import Array

PATTERNS = ("both", "new only", "old only", "neither")
STATUSES = ("diseased", "nondiseased", "no status")


class Tally(NamedTuple):
    """People by `PATTERNS` and `STATUSES`, and such an array for each cluster, if there are clusters."""

    people: Array
    clusters: Array | None


def incomplete(rows: pd.DataFrame) -> pd.Series:
    """The rows without a result on one of the tests, which are left out."""
    return (rows["new"] == "missing") | (rows["old"] == "missing")


def tally(rows: pd.DataFrame, indeterminate: str) -> Tally:
    """Count the complete rows, with `indeterminate` results as positive or as negative."""
    least = "indeterminate" if indeterminate == "positive" else "positive"
    new, old = ((rows[test] < least).to_numpy(np.int8) for test in ("new", "old"))
    status = (
        2 - 2 * (rows["disease"] == "positive").to_numpy(np.int8) - (rows["disease"] == "negative").to_numpy(np.int8)
    )
    kept = ~incomplete(rows).to_numpy()
    cell, count = (6 * new + 3 * old + status)[kept], rows["count"].to_numpy()[kept]
    people = np.bincount(cell, count, 12).astype(int).reshape(4, 3)
    if "cluster" not in rows:
        return Tally(people, None)
    cluster, clusters = pd.factorize(rows["cluster"].to_numpy()[kept])
    return Tally(people, np.bincount(12 * cluster + cell, count, 12 * len(clusters)).reshape(-1, 4, 3))
