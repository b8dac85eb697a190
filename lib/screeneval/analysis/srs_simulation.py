"""Ways to draw a reader study's cases, compared by theory and by simulation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
import pandas as pd
from tqdm import tqdm

from screeneval.analysis import Results
from screeneval.analysis.claims import bias_claim, gain_claim
from screeneval.analysis.pilot import population_of
from screeneval.estimates import Array
from screeneval.inputs.kinds import (
    Auc,
    Available,
    Cases,
    Codes,
    Ends,
    Imputations,
    LatentCorrelation,
    Names,
    Probability,
    Replicates,
    Seed,
    Slope,
    Source,
    Strength,
)
from screeneval.inputs.pilot import Pilot, published_margins, published_performance, read_pilot
from screeneval.inputs.scale import Scale
from screeneval.inputs.settings import Settings
from screeneval.inputs.strata import cases_on_hand
from screeneval.inputs.unused import check_ignored
from screeneval.roc.allocation import (
    PAPER_CANCER_SHARE,
    best_allocation,
    by_class,
    equivalent_size,
    random_sampling_variance,
    surviving_efficiency,
)
from screeneval.roc.curves import left_end
from screeneval.roc.models import binormal_population, birads_population
from screeneval.roc.population import Population
from screeneval.roc.simulation import Cell, check_work, design_grid, left_end_rmse, simulate

_OF_A_PILOT = "sheet population scale range ignore codes"
_OF_A_MODEL = "auc slope assessment_correlation recall_rate"
_CELL = ["correlation", "n", "method", "share"]


@dataclass(frozen=True, kw_only=True)
class SimulationSettings(Settings):
    sizes: Sequence[Cases] = (200, 400, 800, 1200, 2000)  # cases in a set; the first gets the recommendation
    shares: Sequence[Probability] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # of the healthy, from unsuspicious strata
    correlations: Sequence[Strength] = ("low", "medium", "high")  # of stratum and rating, in the published population
    cancer_share: Probability = 0.25  # the share with the disease in RS and the SRS designs
    stratify_cancers: bool = False  # whether the SRS designs stratify the diseased too
    cancer_correlation: LatentCorrelation = 0.58  # of stratum and rating among the published population's cancers
    available: Available | None = None  # diseased cases on hand, or cases on hand by stratum; by default unlimited
    minimum: Cases = 10  # the fewest cases from a stratum in the recommended design
    specificity: Probability = 0.9  # where the partial AUC ends and the sensitivity is read
    replicates: Replicates = 10000  # simulated case sets per design
    imputations: Imputations = 10  # per case set, for SRS-D+MI
    seed: Seed = 1  # of the random numbers
    data: Source | None = None  # your own ratings: disease, rating and optionally stratum and count
    sheet: Names | None = None  # the workbook's sheet, or several to stack
    population: Source | None = None  # the strata's sizes, if data is a stratified sample: stratum, population
    scale: list[str] | None = None  # the ratings in data from least to most suspicious, if they are labels
    range: Ends | None = None  # the lowest and highest rating in data, if they are numbers
    ignore: Names | None = None  # columns that look like counts, weights or people's IDs, and are not
    codes: Codes | None = None  # the values in data that mean positive, negative or missing
    auc: Auc | None = None  # instead of data, the AUC of a binormal population
    slope: Slope | None = None  # that population's binormal slope; by default 1
    assessment_correlation: LatentCorrelation | None = None  # its correlation of rating and clinical assessment
    recall_rate: Probability | None = None  # the share of its healthy that the assessment recalls; by default 0.1

    def check(self) -> None:
        self.one_of(f"data {_OF_A_PILOT}", _OF_A_MODEL)
        self.one_of("scale", "range")
        self.needs("data", when=_OF_A_PILOT)
        self.needs("auc assessment_correlation", when=_OF_A_MODEL)


@dataclass(frozen=True)
class Reduction:
    """A share by which the RMSE is smaller, with its Monte Carlo SE."""

    value: float
    se: float


@dataclass(frozen=True)
class Delivered:
    """The median efficiency of designs fitted to resamples of a pilot, and the lowest tenth's."""

    value: float
    low: float


class Simulation:
    """The recommendation is for the `first` population and the first `size`."""

    def __init__(self, settings: SimulationSettings) -> None:
        self.settings, self.size, self.published = settings, settings.sizes[0], not settings.given("data auc")
        self.pilot = self._pilot()
        self.sources = [self.pilot.table] if self.pilot else []
        check_ignored(settings.ignore, self.sources)
        self.model = (
            settings.auc or 0,
            settings.slope or 1,
            settings.assessment_correlation or 0,
            settings.recall_rate or 0.1,
        )
        self.full = self._populations()
        self.first = next(iter(self.full))
        self.populations = {
            name: each if settings.stratify_cancers else each.pooled(noncancers=False)
            for name, each in self.full.items()
        }
        # The recommendation uses the cancers' strata where they were observed, or were asked for.
        self.target = (self.full if self.pilot else self.populations)[self.first]
        self.target.check_informative()
        self.on_hand = cases_on_hand(settings.available, self.target.names, self.target.weights)
        self.best = {size: self._best(size) for size in settings.sizes}
        self.cells = design_grid(self.populations, settings.sizes, settings.shares, settings.cancer_share)
        check_work(len(self.cells), settings.replicates)

    def _pilot(self) -> Pilot | None:
        settings = self.settings
        if settings.data is None:
            return None
        options = {name: getattr(settings, name) for name in ("population", "codes", "sheet", "ignore")}
        return read_pilot(settings.data, Scale(settings.scale, settings.range), **options)

    def _populations(self) -> dict[str, Population]:
        if self.pilot:
            return {"own": population_of(self.pilot, self.pilot.strata)}
        if self.settings.auc:
            return {"own": binormal_population(*self.model)}
        among_cancers = self.settings.cancer_correlation
        return {name: birads_population(*published_margins(name), among_cancers) for name in self.settings.correlations}

    def _best(self, size: int, on_hand: Array | None = None) -> Array:
        return best_allocation(self.target, size, self.settings.minimum, self.on_hand if on_hand is None else on_hand)

    def _run(self, cells: Sequence[Cell]) -> pd.DataFrame:
        settings, line = self.settings, "Simulated {n} of {total} designs"
        with tqdm(total=len(cells), bar_format=line, delay=1, leave=False) as bar:
            return simulate(cells, settings.replicates, settings.imputations, settings.seed, bar.update)

    def random_variance(self, size: int) -> float:
        return random_sampling_variance(self.target, size)

    def efficiency(self, size: int, cancers_on_hand: int | None = None) -> float:
        """Of the best set against random sampling, within the cases on hand or within so many cancers."""
        held = cases_on_hand(cancers_on_hand, self.target.names, self.target.weights) if cancers_on_hand else None
        return self.random_variance(size) / self.target.variance(self._best(size, held))

    @cached_property
    def equivalent(self) -> dict[int, int | None]:
        """By size, the readings with which the best set is as precise as a random one."""
        minimum = self.settings.minimum
        return {n: equivalent_size(self.target, self.random_variance(n), minimum, self.on_hand) for n in self.best}

    @property
    def saves_readings(self) -> bool:
        return (self.equivalent[self.size] or self.size) < self.size

    @property
    def diseased(self) -> int:
        return int(self.best[self.size][self.target.diseased].sum())

    @property
    def too_few_for_random(self) -> bool:
        return bool(self.on_hand[self.target.diseased].sum() < PAPER_CANCER_SHARE * self.size)

    @property
    def standard_errors(self) -> tuple[float, float]:
        """Of the best set, and of a random one."""
        return sqrt(self.target.variance(self.best[self.size])), sqrt(self.random_variance(self.size))

    @cached_property
    def performance(self) -> pd.DataFrame:
        return self._run(self.cells)

    @cached_property
    def _in_grid(self) -> list[bool]:
        """Which cells the abstract's claims are about: those within the paper's own grid."""
        comparable = self.published and self.settings.cancer_share == PAPER_CANCER_SHARE
        return [comparable and 200 <= cell.allocation.sum() <= 2000 and not cell.share > 0.8 for cell in self.cells]

    @property
    def tests_claims(self) -> bool:
        return any(self._in_grid)

    @property
    def claimed(self) -> pd.DataFrame:
        return self.performance[self._in_grid]

    @cached_property
    def biases(self) -> dict[str, tuple[float, float, str]]:
        methods = [name for name in ("RS", "SRS-P", "SRS-D+MI", "SRS-D") if name in set(self.claimed["method"])]
        return {name: bias_claim(self.claimed, name, unbiased=name != "SRS-D") for name in methods}

    @cached_property
    def gains(self) -> dict[str, tuple[float, float, str]]:
        return {name: gain_claim(self.claimed, name) for name in ("SRS-P", "SRS-D+MI") if name in self.biases}

    def kindest_share(self) -> tuple[float, float]:
        """The share at which imputation gains most, and that gain."""
        share = self.claimed["share"]
        gains = {
            each: gain_claim(self.claimed[share.isna() | (share == each)], "SRS-D+MI")[0]
            for each in share.dropna().unique()
        }
        return max(gains.items(), key=lambda item: item[1])

    @cached_property
    def _published_cells(self) -> pd.DataFrame:
        cells = pd.DataFrame([cell.labels for cell in self.cells])
        return cells.merge(published_performance(), on=_CELL) if self.tests_claims else cells[:0]

    @property
    def has_published_cells(self) -> bool:
        return not self._published_cells.empty

    @property
    def tries_stratified(self) -> bool:
        """Whether the published cells are run again with the cancers stratified, which may explain the paper's gain."""
        return self.has_published_cells and not self.settings.stratify_cancers

    @cached_property
    def stratified(self) -> pd.DataFrame:
        sizes, shares = (self._published_cells[name].dropna().unique().tolist() for name in ("n", "share"))
        grid = design_grid(self.full, sizes, shares, self.settings.cancer_share)
        return self._run([cell for cell in grid if cell.method != "SRS-D+W"])

    @cached_property
    def beside_published(self) -> pd.DataFrame:
        beside = self.performance.merge(published_performance(), on=_CELL, suffixes=("", "_published"))
        return (
            beside.merge(self.stratified, on=_CELL, suffixes=("", "_stratified")) if self.tries_stratified else beside
        )

    def gains_beside_published(self) -> dict[str, dict[tuple[str, str], tuple[float, float]]]:
        """The reduction in RMSE and its Monte Carlo SE, by the suffix of its source and by method and correlation."""
        beside, found = self.beside_published, dict[str, dict[tuple[str, str], tuple[float, float]]]()
        for source in ("", "_published", *["_stratified"] * self.tries_stratified):
            cells = beside.assign(rmse=beside[f"rmse{source}"], rmse_mcse=beside.get(f"rmse_mcse{source}", 0))
            found[source] = {
                (method, str(correlation)): gain_claim(own, method)[:2]
                for method in ("SRS-P", "SRS-D+MI")
                for correlation, own in cells.groupby("correlation", sort=False)
                if method in set(own["method"])
            }
        return found

    @property
    def share(self) -> float | None:
        """The middle share, which stands for them all, if there are disproportional designs."""
        shares = self.settings.shares
        return sorted(shares)[len(shares) // 2] if any(cell.share > 0 for cell in self.cells) else None

    @property
    def chosen(self) -> list[Cell]:
        """One cell of each method: at the first size and population, and the middle share."""
        own = [cell for cell in self.cells if cell.allocation.sum() == self.size and cell.correlation == self.first]
        return [cell for cell in own if cell.share == self.share or np.isnan(cell.share)]

    @cached_property
    def variance_parts(self) -> pd.DataFrame:
        """By class, the shares of RS's variance `within` strata and, if it has several, `between`."""
        strata, share = self.populations[self.first], self.settings.cancer_share
        cases, is_cancer = self.size * np.array([1 - share, share]), strata.diseased.astype(int)
        total = strata.pooled().contributions(cases)
        within = np.bincount(is_cancer, strata.contributions(cases[is_cancer] * strata.weights))
        between = np.where(np.bincount(is_cancer) > 1, np.maximum(total - within, 0), np.nan)
        return pd.DataFrame({"total": total, "between": between, "within": within}) / float(total.sum())

    def _random_cell(self, size: int) -> Cell:
        pooled = self.target.pooled()
        return Cell(pooled, by_class(size, PAPER_CANCER_SHARE, pooled.diseased, pooled.weights, 2), "RS", self.first)

    def _best_cell(self, size: int) -> Cell:
        return Cell(self.target, self._best(size), "best+W", self.first)

    @cached_property
    def confirmed(self) -> pd.DataFrame:
        """The best sets beside random ones, by simulation."""
        designs, fewest = [], np.minimum(self.settings.minimum, self.on_hand).sum()
        for size, equal in self.equivalent.items():
            sizes = {"Best": size, "Best, equal precision": equal or 0, "Best, half the readings": size // 2}
            designs.append(("Random", self._random_cell(size)))
            designs += [(name, self._best_cell(n)) for name, n in sizes.items() if n >= fewest]
        return self._run([cell for _, cell in designs]).assign(design=[name for name, _ in designs])

    @cached_property
    def steps(self) -> pd.DataFrame:
        """Best sets that may allocate over the `classes`, then the `noncancer` strata, then the `cancer` ones."""
        pooled, full = self.target.pooled(), self.full[self.first]
        cells, strata = {"classes": Cell(pooled, best_allocation(pooled, self.size, 2), "best+W", self.first)}, 2
        for name, each in (("noncancer", full.pooled(noncancers=False)), ("cancer", full)):
            if len(each.names) > strata:
                strata = len(each.names)
                allocation = best_allocation(each, self.size, min(self.settings.minimum, self.size // strata))
                cells[name] = Cell(each, allocation, "best+W", self.first)
        ladder = self._run(list(cells.values())).set_axis(list(cells))
        return ladder.assign(
            diseased=[cell.allocation[cell.population.diseased].sum() / self.size for cell in cells.values()],
            efficiency=self.random_variance(self.size) / ladder["predicted_rmse"] ** 2,
        )

    @cached_property
    def pilot_noise(self) -> tuple[float, Delivered]:
        """The median efficiency that designs fitted to resamples of the pilot promise, and what they deliver."""
        assert self.pilot
        rng, rated = np.random.default_rng(self.settings.seed), self.pilot.rated.to_numpy()
        promised, kept = surviving_efficiency(self.target, rated, self.size, self.settings.minimum, self.on_hand, rng)
        return float(np.median(promised)), Delivered(float(np.median(kept)), float(np.quantile(kept, 0.1)))

    @property
    def left_truth(self) -> tuple[float, float]:
        area, sensitivity = left_end(*self.target.distributions, self.settings.specificity)
        return float(area), float(sensitivity)

    @cached_property
    def left_errors(self) -> dict[str, tuple[dict[str, float], ...]]:
        """By method, the accuracy of the partial AUC and of the sensitivity."""
        weighted = [cell for cell in self.chosen if cell.method == "SRS-D+W"]
        settings, cells = self.settings, [self._random_cell(self.size), *weighted, self._best_cell(self.size)]
        return {
            cell.method: left_end_rmse(cell, settings.specificity, settings.replicates, settings.seed) for cell in cells
        }

    def data(self) -> pd.DataFrame:
        """The pilot's rows or, without one, the strata of the population."""
        if self.pilot:
            return self.pilot.table.beside(self.pilot.rows)
        return pd.DataFrame({"diseased": self.target.diseased, "share": self.target.weights}, list(self.target.names))

    def results(self) -> Results:
        results: Results = {
            "population_auc": lambda: self.target.auc,
            "efficiency": lambda: self.efficiency(self.size),
            "equivalent_size": lambda: self.equivalent[self.size],
            "allocation": lambda: dict(zip(self.target.names, self.best[self.size].tolist(), strict=True)),
        }
        if self.tests_claims:
            results["rmse_reduction"] = lambda: {name: Reduction(*gain[:2]) for name, gain in self.gains.items()}
        if self.pilot:
            results["efficiency_after_pilot_noise"] = lambda: self.pilot_noise[1]
        results["population_partial_auc"] = lambda: self.left_truth[0]
        results["population_sensitivity"] = lambda: self.left_truth[1]
        return results
