"""What a reader study's size rests on: a pilot's ratings, a paper's variance components, or conjecture."""

from dataclasses import dataclass, fields, replace
from math import nan, sqrt
from statistics import fmean

import numpy as np
import pandas as pd

from screeneval.analysis.endpoints import SCORES, Endpoint
from screeneval.analysis.readings import Readings
from screeneval.errors import InputError
from screeneval.estimates import Array, critical_z
from screeneval.inputs.strata import CLASSES
from screeneval.inputs.text import suggestion
from screeneval.roc.models import binormal_ratings
from screeneval.roc.population import Population
from screeneval.roc.variation import (
    CASE_DOUBT,
    VARIABILITY,
    Components,
    Variation,
    cases_read,
    mean_variation,
    variation,
)

CORRELATIONS = (0.5, 0.4, 0.3)
READER_RANGE = 0.05
WIDER = 1.5  # a cautious design's range between readers, over one that no data stand behind
_BETWEEN = 0.015  # where unknown, the variance of readers' own levels, per unit of level × (1 - level)
_TWO = pd.DataFrame({"diseased": [False, True]}, CLASSES)


@dataclass(frozen=True, eq=False)
class Basis:
    """How the difference varies, as `expected` and as `doubted`, and each modality, per unit of level × (1 - level).

    The strata have `weights` in their class and the `sizes` of the pilot, whose mix may have to be `kept`.
    """

    expected: Variation
    doubted: Variation
    single: Variation
    level: float
    strata: pd.DataFrame
    weights: Array
    sizes: Array
    kept: bool = False
    readers: int = 0
    conjectured: bool = False


def _unit(level: float) -> float:
    return max(level * (1 - level), 0.005)


def _conjectured(basis: Basis, correlations: list[float] | None, reader_range: float | None) -> Basis:
    """From one modality's variance per case, which a `basis` has in place of the difference's."""
    same_reader, same_modality, neither = correlations or CORRELATIONS
    shared, own = 2 * (same_modality - neither), 2 * (1 - same_reader - same_modality + neither)
    if min(shared, own) < 0 or not shared + own or neither > same_reader:
        raise InputError(
            "`correlations` are r1 (one reader, two modalities), r2 (two readers, one modality) and r3 (neither the "
            "same). r3 cannot be above r1 or r2, and r1 + r2 - r3 must be under 1."
        )
    between = ((READER_RANGE if reader_range is None else reader_range) / (2 * critical_z(0.05))) ** 2
    total, doubted = (each.shared + each.own for each in (basis.expected, basis.doubted))
    single = Variation(0, same_modality * total, (1 - same_modality) * total).scaled(1 / _unit(basis.level))
    return replace(
        basis,
        expected=Variation(between, shared * total, own * total),
        doubted=Variation(WIDER**2 * between, shared * doubted, own * doubted),
        single=replace(single, between=_BETWEEN),
        conjectured=True,
    )


def _per_case(level: float, of_class: bool | None, slope: float) -> Array:
    """The variance of a non-cancer's and a cancer's part in a score: a binormal placement value, or a decision."""
    if of_class is not None:
        return np.asarray(level * (1 - level) * (np.arange(2) == of_class))
    return (
        Population(CLASSES, np.array([False, True]), np.ones(2), np.array(binormal_ratings(level, slope))).spread ** 2
    )


def from_conjecture(
    level: float,
    difference: float,
    of_class: bool | None,
    slope: float,
    correlations: list[float] | None,
    reader_range: float | None,
) -> Basis:
    total = (_per_case(level, of_class, slope) + _per_case(level + difference, of_class, slope)) / 2
    one = Variation(nan, 0 * total, total)
    return _conjectured(Basis(one, one, one, level, _TWO, np.ones(2), np.ones(2)), correlations, reader_range)


def from_components(given: dict[str, float], level: float, of_class: bool | None) -> Basis:
    """A paper does not say how its variance divides between the classes, so its mix is kept."""
    names = [each.name for each in fields(Components)]
    for name in given.keys() - set(names):
        raise InputError(f"`components` has no part called `{name}`. {suggestion(name, names)}")
    if lacking := [name for name in names[1:] if name not in given and name != "readers"]:
        raise InputError(
            f"`components` also needs {', '.join(lacking)}. `cases` and `diseased` count those of the paper's study."
        )
    parts = Components(**{"var_reader": _BETWEEN * _unit(level), "readers": 0} | given)
    sizes = np.array([parts.cases - parts.diseased, parts.diseased])
    if sizes.min() < 2 or not max(parts.cov1, parts.cov2, parts.cov3, 0) < parts.var_error < 0.1:
        raise InputError(
            "`components` needs at least 2 cases of each class, and a var_error that is above each covariance and "
            "under 0.1. They are variances of proportions, not of percentages."
        )
    alike = _per_case(0.8, of_class, 1)
    change, single = (each.possible(sizes) for each in parts.variations(alike / (alike / sizes).sum()))
    raw = replace(change, between=2 * parts.var_modality_reader)
    doubted = (
        raw.doubted(int(parts.readers), (change.own / sizes).sum()) if parts.readers > 1 else change.scaled(WIDER**2)
    )
    doubted = replace(
        change.scaled(1 + CASE_DOUBT * VARIABILITY / sqrt(sizes[alike > 0].min())), between=doubted.between
    )
    return Basis(
        change, doubted, single.scaled(1 / _unit(level)), level, _TWO, np.ones(2), sizes, True, int(parts.readers)
    )


def from_pilot(
    pilot: Readings, key: str, modality: str | None, correlations: list[float] | None, reader_range: float | None
) -> Basis:
    """From a comparison by readers who share cases or, without one, from the reference's ratings and conjecture."""
    readings = pilot.rated if key == "auc" else pilot.called
    if pilot.reference not in readings:
        raise InputError("This `endpoint` is a decision's. Give `decision` or `threshold`.")
    endpoint = Endpoint(pilot, readings, SCORES[key], 0.05)
    scores, base = endpoint.matched(modality) if modality is not None else ([], [])
    compared = len(base) > 1 and not np.isnan((change := variation(scores, base)).shared).any()
    base = base if compared else [*endpoint.scores[pilot.reference].values()]
    sizes, level = cases_read(base), fmean(score.value for score in base)
    about = level, pilot.strata, pilot.cases.weights, sizes, bool(pilot.settings.cluster), len(base)
    if compared:
        if correlations or reader_range is not None:
            raise InputError("`correlations` and `reader_range` are for conjecture, and this pilot has its own.")
        single = mean_variation(
            *(variation(own).scaled(1 / _unit(fmean(each.value for each in own))) for own in (scores, base))
        )
        basis = Basis(
            change.possible(sizes), variation(scores, base, True).possible(sizes), single.possible(sizes), *about
        )
    else:
        one, doubted = (variation(base, cautious=each) for each in (False, True))
        one, doubted = (replace(each, shared=np.nan_to_num(each.shared)) for each in (one, doubted))
        basis = _conjectured(Basis(one, doubted, one, *about), correlations, reader_range)
    if (basis.expected.shared + basis.expected.own).sum() < 1e-12:
        raise InputError(
            "The pilot's endpoint does not vary from case to case, so it shows no sampling error to plan for. Use more "
            "ratings, or conjecture."
        )
    return basis
