import re

import pandas as pd
import pytest

import screeneval as se
from support import REFERENCE, stopped, wording

SMALL = {"sizes": 300, "shares": 0.4, "replicates": 2000}


def test_the_default_covers_the_papers_grid():
    simulation = se.srs_simulation(replicates=10)
    assert len(simulation.tables["performance"]) == 3 * 5 * (2 + 3 * 8)
    assert round(simulation.population_auc, 4) == 0.7529
    assert simulation.efficiency > 2
    random = (
        se.srs_simulation(shares=0.85, stratify_cancers=True, imputations=2)
        .tables["published_comparison"]
        .query("method == 'RS'")
    )
    assert len(random) == 15
    # Two simulations of 10,000 replicates each: their ratio has a Monte Carlo SE of 1%.
    assert random["rmse"].to_numpy() == pytest.approx(random["rmse_published"].to_numpy(), rel=0.03)


def test_the_claims_on_bias_reproduce_and_the_gain_does_not(default):
    assert default("srs_simulation").table("claims")["Verdict"].tolist() == ["reproduced"] * 4 + ["not reproduced"] * 2


def test_a_smaller_grid_gives_the_same_cells(default):
    cells = se.srs_simulation(sizes=400, shares=0.3, correlations="low", available=150).tables["performance"]
    whole = default("srs_simulation").table("performance").query("n == 400 and share != 0.1")
    assert len(cells) == 5
    pd.testing.assert_frame_equal(cells, whole.reset_index(drop=True))


@pytest.mark.parametrize(
    ("population", "auc"),
    [
        ({"data": REFERENCE / "strat_ordinal.csv", "population": REFERENCE / "strat_ordinal_strata.csv"}, 0.755046),
        ({"data": REFERENCE / "hanley_mcneil_1982.csv"}, 0.893171),
        ({"auc": 0.85, "slope": 0.7, "assessment_correlation": 0.6, "stratify_cancers": True}, 0.85),
    ],
)
def test_a_users_population_shows_nothing_of_the_papers(population, auc):
    simulation = se.srs_simulation(**SMALL, **population)
    text = wording(simulation, figures=True)
    assert simulation.population_auc == pytest.approx(auc, abs=1e-5)
    assert not re.search(r"DMIST|BI-RADS|Zur|paper\b", text)
    assert ("resamples" in text) == ("data" in population)
    assert simulation.tables["performance"].query("method != 'SRS-D'")["bias"].abs().max() < 0.005
    cancers = sum(cases for name, cases in simulation.allocation.items() if name.startswith("cancer"))
    assert simulation.headline.startswith(f"Draw {cancers} cancers and {300 - cancers} non-cancers")


@pytest.mark.parametrize(
    ("changes", "designs"),
    [
        ({"sizes": [199, 200, 2000, 2001]}, 10),
        ({"shares": [0.8, 0.81]}, 5),
        ({"sizes": [199]}, 0),
        ({"cancer_share": 0.3}, 0),
    ],
)
def test_claims_are_judged_within_the_papers_grid_only(changes, designs):
    simulation = se.srs_simulation(**{"sizes": 200, "shares": 0.4, "correlations": "low", "replicates": 50} | changes)
    assert ("published claims" in simulation.headline) == ("claims" in simulation.tables) == bool(designs)
    assert (f"cover the {designs} designs" in simulation.verdict) == bool(designs)


@pytest.mark.parametrize(("available", "scarce", "saves"), [(None, False, True), (50, False, False), (49, True, False)])
def test_few_cancers_on_hand_take_the_gain_away(available, scarce, saves):
    simulation = se.srs_simulation(auc=0.8, assessment_correlation=0, sizes=200, replicates=50, available=available)
    assert ("more than are on hand" in simulation.verdict) == scarce
    assert ("readings give the precision of 200" in simulation.verdict) == saves
    assert (simulation.efficiency > 1.1) == saves


def test_the_best_set_is_what_simulation_confirms():
    simulation = se.srs_simulation(sizes=200, shares=[0.1, 0.7], correlations="high", replicates=4000)
    confirmed = simulation.tables["recommended"].set_index("design")
    assert confirmed["n"].tolist() == [200, 200, simulation.equivalent_size, 100]
    assert (confirmed["rmse"]["Random"] / confirmed["rmse"]["Best"]) ** 2 == pytest.approx(
        simulation.efficiency, rel=0.1
    )
    assert f"true AUC in {confirmed['coverage']['Best']:.1%}" in simulation.paragraphs["protocol"]
    assert simulation.tables["savings"]["Readings saved"].item() == 200 - simulation.equivalent_size
    efficiency = simulation.tables["steps"]["Efficiency"]
    assert (len(efficiency), efficiency.is_monotonic_increasing) == (3, True)
    assert efficiency[1] == pytest.approx(simulation.efficiency, rel=0.01)
    imputed = simulation.tables["performance"].query("method == 'SRS-D+MI'")
    assert f"a share of {imputed['share'][imputed['rmse'].idxmin()]:.0%}" in simulation.paragraphs["kindest_share"]
    assert sum(bar.get_width() for bar in simulation.figures["variance"].axes[0].patches) == pytest.approx(100)
    assert "cancers_stratified" in simulation.tables
    assert "cancers_stratified" not in simulation.rerun(stratify_cancers=True).tables


@pytest.mark.parametrize(("cancers", "warned"), [(19, True), (20, False)])
def test_a_thin_pilot_is_questioned(cancers, warned):
    pilot = pd.DataFrame({"disease": [0, 0, 1, 1], "rating": [1, 2, 1, 2], "count": [30, 10, 5, cancers - 5]})
    assert bool(se.srs_simulation(data=pilot).cautions) == warned


def test_too_much_work_is_refused_at_once():
    assert "limit of 100,000,000" in stopped(se.srs_simulation, replicates=1_000_000)


def test_tables_and_figures_are_of_the_first_size_and_correlation_and_the_middle_share():
    simulation = se.srs_simulation(sizes=[200, 400], shares=[0.1, 0.3, 0.5], correlations="low,high", replicates=50)
    cells, tables, text = simulation.tables["performance"], simulation.tables, wording(simulation, figures=True)
    first = cells[cells["correlation"] == "low"]
    by_size, by_share = simulation.figures["unbiased"].axes[2:4]
    imputed, paper = first.query("method == 'SRS-D+MI'"), tables["published_comparison"].query("correlation == 'low'")
    assert by_size.lines[4].get_ydata().tolist() == imputed.query("share == 0.3")["rmse"].tolist()
    assert by_share.lines[0].get_ydata().tolist() == imputed.query("n == 200")["rmse"].tolist()
    assert by_size.lines[1].get_ydata().tolist() == paper.query("method == 'RS'")["rmse_published"].tolist()
    (low, high), (ours, *_) = by_size.collections[0].get_segments()[0][:, 1], first.itertuples()
    assert (low, high) == pytest.approx((ours.rmse - 1.96 * ours.rmse_mcse, ours.rmse + 1.96 * ours.rmse_mcse))
    rmse = paper.groupby("method")["rmse_published"].mean()
    assert simulation.figures["claim"].axes[0].lines[1].get_xdata()[0] == pytest.approx(
        100 * (1 - rmse["SRS-P"] / rmse["RS"]), abs=1
    )
    assert set(tables["cancers_stratified"]["method"]) == {"RS", "SRS-P", "SRS-D", "SRS-D+MI"}
    assert "SRS-D is biased" in tables["claims"]["Claim"].tolist()
    assert tables["claims"]["Verdict"][3] == "reproduced"
    weighted = tables["left_end"].query("Design.str.contains('30%')")["RMSE"].tolist()
    alone = simulation.rerun(sizes=200, shares=0.3, correlations="low")
    assert weighted == alone.tables["left_end"].query("Design.str.contains('30%')")["RMSE"].tolist() != []
    assert len(alone.figures["unbiased"].axes) == 3
    assert all(
        words in text
        for words in ("the trial's 334 cancers", "assumed correlation", "of at most 0.1)", "a share of 30%")
    )
    assert f"RMSE is {simulation.efficiency**-0.5:.2f} times" in text
    assert "one stratum" not in text


def test_the_ceiling_on_what_sampling_the_noncancers_can_gain():
    """With a slope of 1 both classes vary alike, so three quarters of the cases give a quarter of the variance."""
    text = se.srs_simulation(auc=0.8, assessment_correlation=0.5).paragraphs["ceiling"]
    assert all(words in text for words in ("give 25.0% of the variance", f"more than {1 - 0.75**0.5:.1%}"))
