import numpy as np
import pandas as pd
import pytest
from scipy import stats

from screeneval.errors import InputError
from screeneval.roc.draw import deal, draw_cases, one_per_person
from screeneval.roc.models import assumed_population, binormal_ratings
from screeneval.roc.plan import Plan

IDS, STRATUM = np.array([f"E{number}" for number in range(600)], dtype=object), np.arange(600) % 3
ALLOCATION, SIZES = np.array([40, 20, 60]), np.array([9000, 800, 90])
EXPECTED = assumed_population(
    tuple("abc"), np.array([False, False, True]), SIZES, binormal_ratings(0.8, 1), np.arange(3), 0.6
)


def test_the_draw_does_not_depend_on_the_order_of_rows():
    order = np.random.default_rng(1).permutation(600)
    assert draw_cases(IDS, STRATUM, ALLOCATION, 5).equals(draw_cases(IDS[order], STRATUM[order], ALLOCATION, 5))
    person = np.arange(600) // 4
    first, second = (
        set(IDS[rows][one_per_person(IDS[rows], person[rows], STRATUM[rows] == 2, 5)])
        for rows in (np.arange(600), order)
    )
    assert first == second
    assert len(first) == 150


def test_every_case_of_a_stratum_is_equally_likely():
    drawn = pd.concat(draw_cases(IDS, STRATUM, np.array([20, 0, 0]), seed) for seed in range(400))
    assert stats.chisquare(drawn["id"].value_counts().reindex(IDS[::3], fill_value=0)).pvalue > 0.001


def test_names_and_order_say_nothing_of_the_stratum():
    drawn = draw_cases(IDS, STRATUM, np.array([200, 200, 200]), 1)
    listed = deal(drawn, ["A"], [""], 1, 1).merge(drawn)
    assert abs(stats.spearmanr(listed["stratum"], listed["case"].rank()).statistic) < 0.12
    assert abs(stats.spearmanr(listed["stratum"], listed["order"]).statistic) < 0.12


def test_the_seed_alone_cannot_undo_the_blinding():
    ours, theirs = (draw_cases(ids, STRATUM, ALLOCATION, 1)["case"].str[5:] for ids in (IDS, IDS + "x"))
    assert (ours == theirs).mean() < 0.1


@pytest.mark.parametrize("groups", [1, 2])
def test_dealing_is_balanced(groups):
    drawn = draw_cases(IDS, STRATUM, ALLOCATION, 1)
    readings = deal(drawn, list("ABCD"), ["x", "y"], groups, 1).merge(drawn)
    assert not readings.duplicated(["reader", "case", "modality"]).any()
    assert not readings.duplicated(["reader", "case", "session"]).any()
    sizes = readings.groupby(["reader", "session", "modality", "stratum"]).size().unstack()
    assert (sizes == ALLOCATION // (2 * groups)).all(axis=None)
    assert readings.groupby(["reader", "session"])["case"].agg(tuple).nunique() == 8


@pytest.mark.parametrize(
    "options", [{}, {"best": True}, {"cancer_share": 0.3}, {"best": True, "cancer_share": 0.4}, {"groups": 2}], ids=str
)
def test_the_target_is_met_by_the_smallest_set(options):
    plan = Plan(EXPECTED, SIZES, **options)
    allocation = plan.for_precision(0.042)
    assert (allocation <= SIZES).all()
    assert plan.standard_error(allocation) <= 0.042 < plan.standard_error(plan.of_size(allocation.sum() - 1))
    with pytest.raises(InputError, match="largest set"):
        plan.for_precision(0.001)


def test_no_more_cases_are_asked_for_than_there_are():
    assert Plan(EXPECTED, SIZES).of_size(1000)[2] == Plan(EXPECTED, SIZES, best=True).of_size(1000)[2] == 90
    for ask in (
        Plan(EXPECTED, SIZES, cancer_share=0.5).of_size,
        lambda size: Plan(EXPECTED, SIZES).as_given(np.array([10, 10, size])),
    ):
        with pytest.raises(InputError, match="90"):
            ask(1000)
