import tracemalloc
from itertools import product

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from screeneval.errors import InputError
from screeneval.inputs.pilot import published_margins
from screeneval.roc.allocation import (
    apportion,
    best_allocation,
    equivalent_size,
    random_sampling_variance,
    surviving_efficiency,
)
from screeneval.roc.curves import left_end
from screeneval.roc.models import binormal_population, birads_population, copula_table
from screeneval.roc.population import Population, tabulate
from screeneval.roc.sampling import draw_samples
from screeneval.roc.simulation import Cell, design_grid, left_end_rmse, mean_curve, performance, replicate, simulate

DMIST = {
    name: birads_population(*published_margins(name), 0.58).pooled(noncancers=False)
    for name in ("low", "medium", "high")
}


def continuous(decimals):
    rng, diseased = np.random.default_rng(4), np.array([False, False, True])
    stratum = np.repeat([0, 1, 2], [3000, 500, 800])
    rating = (rng.normal(size=len(stratum)) + 0.7 * stratum).round(decimals)
    return stratum, rating, Population.from_counts(("a", "b", "c"), diseased, tabulate(stratum, rating, diseased))


@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_drawing_counts_matches_drawing_cases(decimals):
    (stratum, rating, population), allocation, rng = (
        continuous(decimals),
        np.array([20, 20, 25]),
        np.random.default_rng(5),
    )
    weights, slow = np.repeat(population.weights[:2] / 20, 20), []
    for _ in range(4000):
        *noncancers, cancers = (rng.choice(rating[stratum == at], cases) for at, cases in enumerate(allocation))
        slow.append(weights @ (np.sign(cancers - np.concatenate(noncancers)[:, None]) / 2 + 0.5).mean(axis=1))
    fast = np.concatenate([auc for auc, *_ in replicate(Cell(population, allocation, "SRS-D+W"), 4000, 10, 1)])
    assert stats.ks_2samp(fast.round(9), np.round(slow, 9)).pvalue > 0.001
    assert fast.mean() == pytest.approx(population.auc, abs=4 * fast.std() / np.sqrt(4000))


def test_merging_runs_keeps_the_curve():
    stratum, rating, population = continuous(9)
    threshold = np.quantile(rating[stratum < 2], 0.9, method="inverted_cdf")
    assert population.probabilities.shape[1] < 1601
    assert left_end(*population.distributions, 0.9)[1] == pytest.approx((rating[stratum == 2] > threshold).mean())


def test_every_replicate_has_its_allocation():
    for counts in draw_samples(continuous(9)[2], np.array([7, 3, 11]), 50, np.random.default_rng(1)):
        assert (counts.sum(axis=1).T == [7, 3, 11]).all()


@pytest.mark.parametrize(
    "cell", design_grid({"medium": DMIST["medium"]}, [400], [0.3], 0.25), ids=lambda cell: cell.method
)
def test_the_closed_form_predicts_the_simulation(cell):
    result, (fpf, tpf) = performance(cell, 20000), mean_curve(cell)
    assert result["rmse"] == pytest.approx(result["predicted_rmse"], rel=0.025)
    assert (abs(result["bias"]) < 0.002) == (cell.method != "SRS-D")
    assert np.trapezoid(tpf, fpf) == pytest.approx(cell.population.auc + result["bias"], abs=0.006)


def test_monte_carlo_errors_match_the_spread_over_seeds():
    cell = design_grid({"low": DMIST["low"]}, [200], [0.7], 0.25)[2]
    runs = pd.DataFrame(performance(cell, 500, seed=seed) for seed in range(300))
    for measure in ("bias", "rmse", "coverage"):
        assert runs[measure].std() == pytest.approx(runs[f"{measure}_mcse"].mean(), rel=0.15)


def test_a_cell_depends_on_neither_workers_nor_other_cells():
    together = simulate(design_grid(DMIST, [200, 400], [0.1, 0.5], 0.25), 200)
    with joblib.parallel_config(backend="sequential"):
        alone = simulate(design_grid({"high": DMIST["high"]}, [400], [0.5], 0.25), 200)
    assert len(alone.merge(together)) == len(alone) == 5


def test_memory_does_not_grow_with_the_imputations():
    cell = design_grid({"low": DMIST["low"]}, [2000], [0.1], 0.25)[3]
    tracemalloc.start()
    performance(cell, 100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_too_much_work_is_refused():
    with pytest.raises(InputError, match="limit"):
        simulate(design_grid(DMIST, range(200, 300), [0.5], 0.25), 1_000_000)


@pytest.mark.parametrize(("correlation", "size"), list(product(DMIST, [200, 800, 2000])))
def test_the_best_design_halves_the_readings(correlation, size):
    population = DMIST[correlation]
    random = performance(design_grid({"": population}, [size], [], 0.25)[0], 20000)
    half, whole = (
        performance(Cell(population, best_allocation(population, n), "best+W"), 20000) for n in (size // 2, size)
    )
    assert half["rmse"] < random["rmse"]
    assert 0.94 <= whole["coverage"] <= 0.96
    assert equivalent_size(population, random_sampling_variance(population, size)) <= size / 2


def test_the_best_allocation_matches_brute_force():
    population, most = DMIST["low"], np.array([60, 60, 60, 30])
    options = [
        np.array([*some, 60 - sum(some)]) for some in product(range(3, 30), repeat=3) if 3 <= 60 - sum(some) <= 30
    ]
    assert population.variance(best_allocation(population, 60, 3, most)) == pytest.approx(
        min(map(population.variance, options)), rel=1e-3
    )


@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 300)), min_size=1, max_size=12),
    st.integers(0, 10),
    st.floats(0, 1),
)
def test_apportioning_adds_up_within_bounds(strata, least, fullness):
    weights, most = np.array(strata).T
    floor = np.minimum(least, most)
    total = round(floor.sum() + fullness * (most - floor).sum())
    allocation = apportion(total, weights, least, most)
    assert allocation.sum() == total
    assert ((floor <= allocation) & (allocation <= most)).all()


def test_a_small_pilot_promises_more_than_it_delivers():
    population = DMIST["medium"]
    small, large = (
        surviving_efficiency(population, np.full(4, n), 400, 10, np.inf, np.random.default_rng(1)) for n in (10, 5000)
    )
    assert np.median(small[0]) > np.median(large[1]) > np.median(small[1])


def test_the_copula_matches_the_bivariate_normal():
    table = copula_table(np.array([0.2, 0.1, 0.7]), np.array([0.4, 0.6]), 0.58)
    expected = stats.multivariate_normal.cdf(stats.norm.ppf([0.3, 0.4]), cov=[[1, 0.58], [0.58, 1]])
    assert table[:2, 0].sum() == pytest.approx(expected, abs=1e-5)


def test_the_binormal_population_follows_its_curve():
    population, intercept = binormal_population(0.9, 0.6, 0.7, 0.08), stats.norm.ppf(0.9) * np.hypot(1, 0.6)
    assert population.auc == pytest.approx(0.9, abs=1e-5)
    assert population.weights[1] == pytest.approx(0.08, abs=1e-5)
    assert left_end(*population.distributions, 0.9)[1] == pytest.approx(
        stats.norm.cdf(intercept + 0.6 * stats.norm.ppf(0.1)), abs=1e-4
    )
    area, sensitivity = left_end_rmse(Cell(population, np.array([600, 200, 100, 300]), "best+W"), 0.9, 1000)
    assert abs(area["bias"]) < 0.001
    assert abs(sensitivity["bias"]) < 0.005
