"""A pilot's ratings as a population to plan for."""

import numpy as np
import pandas as pd

from screeneval.estimates import Array
from screeneval.inputs.pilot import Pilot
from screeneval.inputs.strata import for_every_stratum
from screeneval.roc.population import Population, mean_reader, tabulate

THIN = 20


def _places(pilot: Pilot, strata: pd.DataFrame) -> Array:
    """Where each of `strata` is among the pilot's."""
    own = [(name, at) for at, name in enumerate(pilot.strata.index, 1)]
    return np.asarray(for_every_stratum(own, strata.index.tolist(), "`pilot`") - 1)


def rated_in(pilot: Pilot, strata: pd.DataFrame) -> Array:
    return np.asarray(pilot.rated.to_numpy()[_places(pilot, strata)])


def population_of(pilot: Pilot, strata: pd.DataFrame) -> Population:
    """The pilot's ratings in `strata`, which are its own or a registry's, and must be the same ones."""
    names, diseased, rows = strata.index.tolist(), strata["diseased"].to_numpy(), pilot.rows
    place = np.argsort(_places(pilot, strata))
    sizes = strata["population"].to_numpy() if "population" in strata else rated_in(pilot, strata)
    panel = []
    for _, own in rows.groupby("reader", observed=True):
        counts = tabulate(place[own["stratum"].cat.codes], own["rating"].to_numpy(), diseased, own["count"].to_numpy())
        panel.append(Population.from_counts(tuple(names), diseased, counts, sizes))
    return mean_reader(panel)


def thin_strata(pilot: Pilot | None) -> list[str]:
    """The strata whose spread is poorly known."""
    return [] if pilot is None else pilot.rated.index[pilot.rated < THIN].tolist()
