"""How a score, or its difference between two modalities, varies over readers and cases, in a study of any design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from screeneval.estimates import Array
from screeneval.roc.inference import Spread
from screeneval.roc.readers import Score

DOUBT = 0.7  # the one-sided confidence level at which a cautious design takes the variance between readers
CASE_DOUBT = 0.5  # and the standard errors that it adds to the variances between cases
VARIABILITY = 2.5  # the usual coefficient of variation of a case's part in those


@dataclass(frozen=True, eq=False)
class Layout:
    """Some `readers` in `groups`, each of which rates its own part of the cases of each stratum."""

    readers: int
    groups: int
    allocation: Array

    @property
    def cases(self) -> int:
        return round(float(self.allocation.sum()))

    @property
    def ratings(self) -> int:
        """Those of one modality, with the cases dealt in turn.

        >>> Layout(10, 5, np.array([93, 139])).ratings
        464
        """
        return sum(len(range(number % self.groups, self.cases, self.groups)) for number in range(self.readers))

    @property
    def crowding(self) -> float:
        """What groups with unequal numbers of readers add to the variance that readers share: 1 if they are equal."""
        few, larger = divmod(self.readers, self.groups)
        return self.groups * (self.groups * few**2 + larger * (2 * few + 1)) / self.readers**2


@dataclass(frozen=True, eq=False)
class Variation:
    """With J readers in g groups and n cases in a stratum, the mean has the variance T/J + Σ W²(S + P g/J)/n.

    T is the variance `between` the readers' true values. W²S is the variance of a case that readers have `shared`,
    and W²P is the rest, their `own` (after Hillis, Obuchowski and Berbaum 2011).
    """

    between: float
    shared: Array
    own: Array

    def per_case(self, layout: Layout) -> Array:
        return np.asarray(self.shared * layout.crowding + self.own * layout.groups / layout.readers)

    def spread(self, value: float, layout: Layout) -> Spread:
        """What the analysis of such a study can expect to find."""
        readers, of_cases = layout.readers, float((self.per_case(layout) / layout.allocation).sum())
        of_one = layout.groups * float(((self.shared + self.own) / layout.allocation).sum())
        shared = (readers * of_cases - of_one) / max(readers - 1, 1)
        return Spread(value, readers, (self.between + of_one - shared) / readers, shared, of_cases)

    def scaled(self, factor: float) -> "Variation":
        return Variation(self.between * factor, self.shared * factor, self.own * factor)

    def possible(self, sizes: Array) -> "Variation":
        """Without negative estimates. The strata keep the sum that they share at these `sizes`, if it is positive."""
        shared = np.maximum(self.shared, 0)
        shared = shared * max((self.shared / sizes).sum(), 0) / ((shared / sizes).sum() or 1)
        return Variation(max(self.between, 0), shared, np.maximum(self.shared + self.own - shared, 0))

    def doubted(self, readers: int, noise: float) -> "Variation":
        """With T at an upper limit. The variance of a few `readers`' scores was T and some `noise` from the cases."""
        return replace(self, between=(self.between + noise) * (readers - 1) / chdtri(readers - 1, DOUBT) - noise)


def mean_variation(first: Variation, second: Variation) -> Variation:
    return Variation(first.between + second.between, first.shared + second.shared, first.own + second.own).scaled(0.5)


def cases_read(scores: Sequence[Score]) -> Array:
    """The cases in each stratum that any of the readers rated."""
    cases, read = scores[0].reading.cases, np.unique(np.concatenate([score.reading.case for score in scores]))
    return np.bincount(cases.stratum[read], None if cases.count is None else cases.count[read]).astype(int)


def variation(scores: Sequence[Score], base: Sequence[Score] = (), cautious: bool = False) -> Variation:
    """The unbiased estimates from some readers' scores, less any `base` scores of the same cases, or `cautious` ones.

    Where no two readers share a stratum's cases, what they share there is NaN.
    """
    cases, readers = scores[0].reading.cases, len(scores)
    unit, strata, count = cases.unit_strata, len(cases.weights), 1 if cases.count is None else cases.count
    values, summed, squares, met, alone = [], np.zeros(1), np.zeros(1), np.zeros(len(cases.stratum)), np.zeros(strata)
    for at, score in enumerate(scores):
        deviations = score.deviations - base[at].deviations if base else score.deviations
        values.append(score.value - (base[at].value if base else 0))
        summed, squares, alone = summed + deviations, squares + deviations**2, alone + 1 / score.reading.sizes
        met[score.reading.case] += 1 / score.reading.sizes[score.reading.stratum]
    overlap = np.bincount(cases.stratum, count * met**2) - alone
    products, units = summed**2 - squares, np.bincount(unit, None if cases.cluster is not None else cases.count, strata)

    def total(terms: Array) -> Array:
        sums, each = np.bincount(unit, terms, strata), 1 if cases.cluster is not None else np.maximum(count, 1)
        spread = np.bincount(unit, terms**2 / each, strata) - sums**2 / np.maximum(units, 1)
        return np.asarray(sums + cautious * CASE_DOUBT * np.sqrt(np.maximum(spread, 0)))

    shared = total(products) / np.where(overlap > 1e-9 * alone, overlap, np.nan)
    if readers == 1:
        return Variation(np.nan, shared, total(squares) / alone)
    noise = (squares.sum() - products.sum() / (readers - 1)) / readers
    found = Variation(float(np.var(values, ddof=1) - noise), shared, total(squares) / alone - np.nan_to_num(shared))
    return found.doubted(readers, noise) if cautious else found


@dataclass(frozen=True)
class Components:
    """The Obuchowski-Rockette variance components, for a crossed study of these `cases`, as papers print them."""

    var_reader: float
    var_modality_reader: float
    var_error: float
    cov1: float
    cov2: float
    cov3: float
    cases: float
    diseased: float
    readers: float

    @classmethod
    def of(cls, scores: Sequence[Score], base: Sequence[Score]) -> "Components":
        """From two modalities' scores of the same cases."""
        sizes = cases_read(scores)
        change, single = variation(scores, base), mean_variation(variation(scores), variation(base))
        cov2, error, apart, unlike = (
            float((each / sizes).sum())
            for each in (single.shared, single.shared + single.own, change.shared, change.shared + change.own)
        )
        interaction, diseased = change.between / 2, int(sizes[scores[0].reading.cases.diseased].sum())
        covariances = error - unlike / 2, cov2, cov2 - apart / 2
        return cls(
            single.between - interaction, interaction, error, *covariances, int(sizes.sum()), diseased, len(base)
        )

    def variations(self, parts: Array) -> tuple[Variation, Variation]:
        """Those of the difference and of one modality. `parts` is each class's W²(S + P) per unit of variance."""
        shared, rest = 2 * (self.cov2 - self.cov3), 2 * (self.var_error - self.cov1 - self.cov2 + self.cov3)
        readers = self.var_reader + self.var_modality_reader
        return (
            Variation(2 * self.var_modality_reader, shared * parts, rest * parts),
            Variation(readers, self.cov2 * parts, (self.var_error - self.cov2) * parts),
        )
