import re

import pytest

from support import REFERENCE, build

SMALL = {"sizes": 300, "shares": 0.4, "replicates": 2000}


def test_the_default_covers_the_papers_grid(defaults):
    built = defaults["srs_simulation"]
    assert len(built.table("performance")) == 3 * 5 * (2 + 3 * 8)
    assert round(built.results["population_auc"], 4) == 0.7529
    assert built.results["efficiency"] > 2
    assert built.table("claims")["Verdict"].tolist() == ["reproduced"] * 4 + ["not reproduced"] * 2
    random = built.table("published_comparison").query("method == 'RS'")
    assert len(random) == 15
    # Two simulations of 10,000 replicates each: their ratio has a Monte Carlo SE of 1%.
    assert random["rmse"].to_numpy() == pytest.approx(random["rmse_published"].to_numpy(), rel=0.03)


def test_a_smaller_grid_gives_the_same_cells(defaults, tmp_path):
    cells = build(
        "srs_simulation", tmp_path, "--to", "html", sizes=400, shares=0.2, correlations="high", available=150
    ).table("performance")
    assert len(cells.merge(defaults["srs_simulation"].table("performance"))) == len(cells) == 5


@pytest.mark.parametrize(
    ("population", "auc"),
    [
        ({"data": REFERENCE / "strat_ordinal.csv", "population": REFERENCE / "strat_ordinal_strata.csv"}, 0.755046),
        ({"data": REFERENCE / "hanley_mcneil_1982.csv"}, 0.893171),
        ({"auc": 0.85, "slope": 0.7, "assessment_correlation": 0.6, "stratify_cancers": True}, 0.85),
    ],
)
def test_a_users_population_shows_nothing_of_the_papers(population, auc, tmp_path):
    built = build("srs_simulation", tmp_path, **SMALL, **population)
    assert built.results["population_auc"] == pytest.approx(auc, abs=1e-5)
    assert not re.search(r"DMIST|BI-RADS|Zur|paper\b", built.text)
    assert ("resamples" in built.text) == ("data" in population)
    assert built.table("performance").query("method != 'SRS-D'")["bias"].abs().max() < 0.005
