"""Monte Carlo performance of ways to draw and analyse a case set."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import nan, sqrt

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.roc.allocation import by_class, disproportional
from screeneval.roc.auc import class_distributions, logit_interval, weighted_auc
from screeneval.roc.curves import Curve, average_curve, left_end, roc_curve
from screeneval.roc.imputation import imputed_auc, raw_auc, top_up
from screeneval.roc.population import Population, class_shares
from screeneval.roc.sampling import draw_samples

MAX_SAMPLES = 100_000_000
DISPROPORTIONAL = ("SRS-D", "SRS-D+MI", "SRS-D+W")


@dataclass(frozen=True, eq=False)
class Cell:
    """One design to simulate. A `method` ending in +W is weighted, one in +MI imputed, any other left raw."""

    population: Population
    allocation: Array
    method: str
    correlation: str = ""
    share: float = nan

    @property
    def labels(self) -> dict[str, str | float]:
        return {
            "correlation": self.correlation,
            "n": int(self.allocation.sum()),
            "method": self.method,
            "share": self.share,
        }

    @property
    def weights(self) -> Array:
        """The weight that the method, in effect, gives each stratum."""
        corrected = self.method.endswith(("+W", "+MI"))
        return self.population.weights if corrected else class_shares(self.allocation, self.population.diseased)

    def stream(self, seed: int) -> np.random.Generator:
        """Random numbers that depend on the seed and on this cell alone."""
        return np.random.default_rng([seed, *f"{self.correlation} {self.method} {self.allocation.tolist()}".encode()])

    def predicted_rmse(self) -> float:
        """The closed form: bias from the weights used, and a variance of Σ W²S²/n."""
        analysed = self.population.reweighted(self.weights)
        return sqrt((analysed.auc - self.population.auc) ** 2 + analysed.variance(self.allocation))


def design_grid(
    populations: Mapping[str, Population], sizes: Sequence[int], shares: Sequence[float], cancer_share: float
) -> list[Cell]:
    """RS and SRS-P at every size, and the disproportional methods at every share too, for each named population."""
    cells = []
    for (name, population), size in product(populations.items(), dict.fromkeys(sizes)):
        pooled, diseased = population.pooled(), population.diseased
        cells.append(Cell(pooled, by_class(size, cancer_share, pooled.diseased, pooled.weights, least=2), "RS", name))
        cells.append(
            Cell(population, by_class(size, cancer_share, diseased, population.weights, least=1), "SRS-P", name)
        )
        for share in dict.fromkeys(shares) if (~diseased).sum() > 1 else ():
            allocation = by_class(size, cancer_share, diseased, disproportional(population, share), least=2)
            cells += [Cell(population, allocation, method, name, share) for method in DISPROPORTIONAL]
    return cells


def replicate(cell: Cell, replicates: int, imputations: int, seed: int) -> Iterator[tuple[Array, Array, Array]]:
    """Chunks of AUC estimates, with their lower and upper 95% limits."""
    rng, diseased, weights = cell.stream(seed), cell.population.diseased, cell.population.weights
    fewest = min(cell.allocation[diseased].sum(), cell.allocation[~diseased].sum())
    for counts in draw_samples(cell.population, cell.allocation, replicates, rng):
        df = np.array(np.inf)
        if cell.method.endswith("+MI"):
            auc, variance, df = imputed_auc(counts, diseased, weights, imputations, rng)
        elif cell.method.endswith("+W"):
            auc, variance = weighted_auc(counts, diseased, weights)
        else:
            auc, variance = raw_auc(counts, diseased)
        yield auc, *logit_interval(auc, variance, fewest, df=df)


def accuracy(errors: Array) -> dict[str, float]:
    """Bias and RMSE, each with its Monte Carlo SE (the RMSE's by the delta method).

    >>> accuracy(np.array([-1.0, 1.0]))
    {'bias': 0.0, 'bias_mcse': 1.0, 'rmse': 1.0, 'rmse_mcse': 0.0}
    """
    root_n, rmse = sqrt(len(errors)), sqrt(np.mean(errors**2))
    return {
        "bias": float(errors.mean()),
        "bias_mcse": float(errors.std(ddof=1)) / root_n,
        "rmse": rmse,
        "rmse_mcse": float(np.std(errors**2, ddof=1)) / (2 * rmse * root_n) if rmse else 0.0,
    }


def performance(cell: Cell, replicates: int, imputations: int = 10, seed: int = 1) -> dict[str, str | float]:
    """A cell's bias, RMSE and coverage with their Monte Carlo SEs, and the RMSE that theory predicts."""
    auc, low, high = np.concatenate(list(replicate(cell, replicates, imputations, seed)), axis=1)
    truth = cell.population.auc
    coverage = float(np.mean((low <= truth) & (truth <= high)))
    covered = {"coverage": coverage, "coverage_mcse": sqrt(coverage * (1 - coverage) / replicates)}
    return {**cell.labels, **accuracy(auc - truth), **covered, "predicted_rmse": cell.predicted_rmse()}


def check_work(designs: int, replicates: int) -> None:
    if designs * replicates > MAX_SAMPLES:
        raise InputError(
            f"{designs:,} designs with {replicates:,} `replicates` each are more than the limit of {MAX_SAMPLES:,} "
            "case sets. Ask for fewer replicates, sizes or shares."
        )


def simulate(
    cells: Sequence[Cell],
    replicates: int,
    imputations: int = 10,
    seed: int = 1,
    progress: Callable[[int], object] = lambda done: None,
) -> pd.DataFrame:
    """The `performance` of every cell, on all cores or on the joblib backend in force.

    `progress` is called with the number of cells finished since its last call.
    """
    from joblib import Parallel, cpu_count, delayed

    check_work(len(cells), replicates)
    rows: list[dict[str, str | float]] = []
    with Parallel(n_jobs=-1, prefer="threads") as parallel:
        # Rounds, because joblib's Dask backend cannot hand results back one by one.
        step = max(8 * cpu_count(), len(cells) // 10)
        for start in range(0, len(cells), step):
            rows += parallel(
                delayed(performance)(cell, replicates, imputations, seed) for cell in cells[start : start + step]
            )
            progress(len(rows) - start)
    return pd.DataFrame(rows)


def left_end_rmse(cell: Cell, specificity: float, replicates: int, seed: int = 1) -> tuple[dict[str, float], ...]:
    """The `accuracy` of the partial AUC, and of the sensitivity, at a specificity."""
    population = cell.population
    samples = draw_samples(population, cell.allocation, replicates, cell.stream(seed))
    estimates = [
        left_end(*class_distributions(counts, population.diseased, cell.weights), specificity) for counts in samples
    ]
    truths = left_end(*population.distributions, specificity)
    return tuple(
        accuracy(values - truth) for values, truth in zip(np.concatenate(estimates, axis=1), truths, strict=True)
    )


def mean_curve(cell: Cell, seed: int = 1, replicates: int = 400) -> Curve:
    """The ROC curve that a method gives on average."""
    rng, diseased, curves = cell.stream(seed), cell.population.diseased, []
    for counts in draw_samples(cell.population, cell.allocation, replicates, rng):
        analysed = top_up(counts, diseased, cell.weights, rng) if cell.method.endswith("+MI") else counts
        fpf, tpf = roc_curve(*class_distributions(analysed, diseased, cell.weights))
        curves += list(zip(fpf.T, tpf.T, strict=True))
    return average_curve(curves)
