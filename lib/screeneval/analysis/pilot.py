"""A pilot's ratings as a population to plan for."""

import numpy as np
import pandas as pd

from screeneval.inputs.pilot import Pilot
from screeneval.inputs.strata import for_every_stratum
from screeneval.roc.population import Population, tabulate

THIN = 20


def population_of(pilot: Pilot, strata: pd.DataFrame) -> Population:
    """The pilot's ratings in `strata`, which are its own or a registry's, and must be the same ones."""
    names, diseased, rows = strata.index.tolist(), strata["diseased"].to_numpy(), pilot.rows
    place = np.argsort(
        for_every_stratum([(name, at) for at, name in enumerate(pilot.strata.index, 1)], names, "`pilot`")
    )
    counts = tabulate(place[rows["stratum"].cat.codes], rows["rating"].to_numpy(), diseased, rows["count"].to_numpy())
    sizes = strata["population"].to_numpy() if "population" in strata else None
    return Population.from_counts(tuple(names), diseased, counts, sizes)


def thin_strata(pilot: Pilot | None) -> list[str]:
    """The strata whose spread is poorly known."""
    return [] if pilot is None else pilot.rated.index[pilot.rated < THIN].tolist()
