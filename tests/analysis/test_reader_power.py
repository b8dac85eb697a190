import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import screeneval as se
from support import EXAMPLES, analyse, build, outside, ratings, reference, stopped, wording

PEERS = reference("reader_values")
COMPONENTS = PEERS.query("subset == 'auc;variance components'").set_index("quantity")["value"].to_dict()
PAPER = {"components": COMPONENTS | {"cases": 114, "diseased": 45, "readers": 5}, "auc": 0.897}
GUESS = {"auc": 0.85, "difference": 0.05, "readers": 10}


@pytest.fixture
def vandyke():
    return se.reader_power(data=outside("vandyke"), difference=0.05, readers=10)


@pytest.mark.parametrize("source", ["components", "pilot"])
@pytest.mark.parametrize(("subset", "power"), PEERS.query("quantity == 'power'")[["subset", "value"]].to_numpy())
def test_powers_and_sizes_agree_with_rjafroc(subset, power, source):
    given = dict(re.findall(r"(\w+)=([\d.]+)", subset))
    size = se.reader_power(**given, **PAPER if source == "components" else {"data": outside("vandyke")})
    assert size.planned_power == pytest.approx(power, abs=1e-4)  # RJafroc counts a rejection in the wrong direction
    assert size.cautious_planned_power < size.planned_power
    assert size.crossed_cases == size.cases or power < 0.8


def test_a_conjecture_agrees_with_the_formula_worked_by_hand():
    latent = np.random.default_rng(1).normal(size=10**6)
    variance = np.mean([stats.norm.cdf(latent + 2**0.5 * stats.norm.ppf(auc)).var() for auc in (0.85, 0.9)])
    error, (r1, r2, r3), interaction = variance * 4 / 110, (0.5, 0.4, 0.3), (0.05 / 3.92) ** 2 / 2
    below = interaction + error * (1 - r1 + 9 * (r2 - r3))
    df = 9 * (below / (interaction + error * (1 - r1 - r2 + r3))) ** 2
    power = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, 10 * 0.05**2 / 2 / below)
    assert se.reader_power(**GUESS, cases=110).planned_power == pytest.approx(power, abs=0.002)


def test_van_dyke_needs_under_half_the_readings(vandyke):
    assert (vandyke.crossed_cases, vandyke.crossed_readings) == (118, 2360)
    assert vandyke.readings <= 1180
    assert vandyke.achieved_power >= 0.8
    assert f"at the cost of {vandyke.cases - 118} more cases" in vandyke.verdict
    assert vandyke.cautious_readings > vandyke.readings
    assert "next to no gain" in vandyke.rerun(data=outside("franken")).verdict


def test_no_design_on_a_grid_takes_fewer_readings(vandyke):
    best = vandyke.rerun(available=90)
    assert best.allocation["cancer"] <= 90
    for groups, cancers in product(range(1, 6), range(50, 91, 10)):
        cases = int(best.readings / 1.02 * groups / 20) - 1
        if cases - cancers >= 10:
            assert best.rerun(cases=cases, groups=groups, cancer_share=cancers / cases).planned_power < 0.8


@pytest.mark.parametrize("groups", [1, 2, 3])
def test_a_design_has_the_variance_that_its_studies_show(groups):
    """Of the difference that five readers show, over many studies, and as estimated from those studies as pilots."""
    found, planned = [], []
    for seed in range(300):
        rng, rows = np.random.default_rng(seed), ratings(readers=5, cases=90, seed=seed)
        who, second = rows["reader"].str[1].astype(int), rows["modality"] == "B"
        rows["rating"] += second * (rng.normal(size=90)[rows["case"]] + 0.3 * rng.normal(size=5)[who] * rows["disease"])
        roc = se.reader_roc(data=rows[rows["case"] % groups == who % groups])
        found.append(roc.auc_difference.value)
        planned.append(vars(roc.auc_components))
    size = se.reader_power(components=pd.DataFrame(planned).mean().to_dict(), difference=0.05, cases=90, groups=groups)
    outlook, layout = size._view.analysis.classic.search.outlook, size._view.analysis.classic.chosen(5)
    assert outlook.change.spread(0, layout).classic ** 0.5 == pytest.approx(np.std(found), rel=0.1)


def test_few_readers_cannot_be_made_up_for():
    size = se.reader_power(**PAPER, difference=0.05, readers=[3, 10])
    assert size.to_dict()["cautious_cases"] is None
    fewest = int(re.search(r"it takes at least (\d+) readers", size.headline)[1])
    assert [bool(size.rerun(readers=fewest - less).cautious_cases) for less in (0, 1)] == [True, False]
    assert size.rerun(fixed_readers=True).cautious_cases
    assert "No size can be recommended" in size.paragraphs["protocol"]
    assert "case_set" not in size.attachments
    assert "out of reach" in wording(size, figures=True)


def test_non_inferiority_and_decisions():
    size = se.reader_power(**PAPER, margin=0.04, difference=0.01, readers=10)
    assert size.crossed_cases == 118
    assert "one-sided 2.5% level" in size.paragraphs["protocol"]
    recall = se.reader_power(endpoint="sensitivity", sensitivity=0.8, margin=0.05, readers=10)
    mirrored = se.reader_power(endpoint="specificity", specificity=0.8, margin=0.05, readers=10)
    assert recall.cancer_share == pytest.approx(0.8, abs=0.01) == 1 - mirrored.cancer_share
    assert recall.cautious_cases == pytest.approx(mirrored.cautious_cases, abs=2)
    assert "decision: true" in recall.attachments["case_set"]


def test_pilots_of_other_shapes():
    rows = ratings(readers=5, cases=120, gains=(1.5, 1.5, 2))
    size = se.reader_power(data=rows, new_modality="b", difference=0.04)
    assert size.readers == 5
    assert "Name one as `new_modality`" in stopped(size.rerun, new_modality=None)
    twice = pd.concat([rows.assign(woman=rows["case"], case=rows["case"] * 2 + side) for side in (0, 1)])
    assert size.rerun(data=twice, cluster="woman", readers=12).crossed_cases == pytest.approx(
        2 * size.rerun(readers=12).crossed_cases, abs=1
    )
    unaided = size.rerun(data=rows.query("modality == 'A'"), new_modality=None, readers=10)
    assert "correlations are conjecture" in unaided.cautions[0]
    assert unaided.rerun(correlations=[0.7, 0.4, 0.35]).crossed_cases < unaided.crossed_cases
    alone = size.rerun(
        data=rows.query("modality == 'A' or (modality == 'B' and reader == 'R0')"), standalone="B", readers=20
    )
    assert (alone.groups, alone.readings) == (1, 20 * alone.cases)


def test_the_design_passes_to_case_set(tmp_path):
    built = build("reader_power", tmp_path / "size", "--to", "html", available=110, readers=20, difference=0.04)
    registry = {"data": EXAMPLES / "synthetic_registry.csv", "id": "exam", "disease": "cancer", "person": "woman"}
    for prefix, name in (("cautious_", "case_set"), ("", "classic_case_set")):
        plan = analyse("case_set", tmp_path / f"size/{name}.yaml", stratum="assessment", **registry)
        assert (plan.allocation, plan.readings) == (
            built.results[f"{prefix}allocation"],
            built.results[f"{prefix}readings"],
        )
        assert plan.expected_auc == pytest.approx(0.816, abs=0.002)  # the pilot's


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"auc": None}, "Give a pilot's ratings"),
        ({"difference": None}, "needs `difference`"),
        ({"difference": 0}, "give a `margin`"),
        ({"difference": -0.05, "margin": 0.05}, "beyond the `margin`"),
        ({"difference": 5}, "5 points as 0.05"),
        ({"difference": 0.2}, "add up to 1.05"),
        ({"readers": None}, "needs `readers`"),
        ({"readers": 1}, "set `fixed_readers`"),
        ({"groups": 11}, "a group needs a reader"),
        ({"sensitivity": 0.8}, "Set it to sensitivity"),
        ({"correlations": [0.3, 0.2, 0.25]}, "r3 cannot be above"),
        ({"cases": 300, "cancer_share": 0.5, "available": 100}, "only 100 are available"),
        ({"components": COMPONENTS}, "also needs cases, diseased"),
        ({"components": PAPER["components"] | {"var_error": 7.9}}, "not of percentages"),
        ({"components": {"cov_1": 1}}, "Did you mean `cov1`"),
        ({"data": ratings()}, "cannot be used together"),
        ({"data": ratings(), "auc": None, "reader_range": 0.1}, "this pilot has its own"),
        ({"data": ratings(), "auc": None, "endpoint": "specificity"}, "Give `decision` or `threshold`"),
        ({"data": ratings(gains=(30, 30)), "auc": None}, "no sampling error"),
    ],
)
def test_bad_parameters_are_explained(changes, message):
    assert message in stopped(se.reader_power, **GUESS | changes)


def test_a_design_gives_back_its_own_power():
    size = analyse("reader_power", EXAMPLES / "reader_power.yaml")
    again = size.rerun(allocation=size.cautious_allocation, groups=size.cautious_groups)
    assert (again.cautious_planned_power, again.cases) == (size.cautious_achieved_power, size.cautious_cases)
