"""How often each limit of an interval is on the wrong side of the truth, and the table of many scenarios."""

from collections import defaultdict
from math import isnan, sqrt

import numpy as np
import pandas as pd

GOAL = 4


def tails(study, replicates):
    """`study` simulates one study, and yields the name, the estimate and the truth of each interval that it prints.

    By name, the percentages of studies that give it, and that give a lower limit too high or an upper limit too low.
    """
    counts = defaultdict(lambda: np.zeros(3))
    for _ in range(replicates):
        for name, estimate, truth in study():
            counts[name] += not isnan(estimate.low), estimate.low > truth + 1e-12, estimate.high < truth - 1e-12
    return {name: [*100 * each / replicates, replicates] for name, each in counts.items()}


def grids(hard, ordinary):
    return ["hard"] * hard + ["ordinary"] * ordinary


def _by_scenario(results):
    """A row for each interval of each scenario, from triples of the grid, the scenario and its tails."""
    rows = [[grid, name, *own, scenario] for grid, scenario, found in results for name, own in found.items()]
    return pd.DataFrame(rows, columns=["grid", "Interval", "given", "low", "high", "replicates", "scenario"])


def misses(results):
    rows = _by_scenario(results)
    outside = (rows["grid"] == "ordinary") & (rows["given"] > 90) & ~(rows["low"] + rows["high"]).between(3, 6)
    missed = (rows[["low", "high"]].max(axis=1) > GOAL) | outside
    return rows[missed & ~rows["Interval"].str.endswith("classic")].round(1)


def summary(results):
    """The worst tails on the hard grid, and the range of coverage on the ordinary one, with the scenarios that miss."""

    def worst(own, side):
        noise = 2 * sqrt(GOAL * (100 - GOAL) / own["replicates"].max())
        return f"{own[side].max():.1f} ({(own[side] > GOAL).sum()}, {(own[side] > GOAL + noise).sum()})"

    rows, table = _by_scenario(results), []
    for name, own in rows[rows["given"] > 0].groupby("Interval", sort=False):
        hard, ordinary = own[own["grid"] == "hard"], own[(own["grid"] == "ordinary") & (own["given"] > 90)]
        covered = 100 - 100 * (ordinary["low"] + ordinary["high"]) / ordinary["given"]
        coverage = f"{covered.min():.1f}–{covered.max():.1f} ({(covered < 94).sum()}, {(covered > 97).sum()})"
        table.append(
            [name, len(hard), worst(hard, "low"), worst(hard, "high"), len(covered), coverage if len(covered) else ""]
        )
    return pd.DataFrame(table, columns=["Interval", "Hard", "Too high", "Too low", "Ordinary", "Coverage"])
