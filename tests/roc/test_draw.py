import numpy as np
import pandas as pd
import pytest
from scipy import stats

from screeneval.errors import InputError
from screeneval.roc.draw import blind, deal, draw_cases, one_per_person
from screeneval.roc.models import assumed_population, binormal_ratings
from screeneval.roc.plan import Plan

IDS, STRATUM = np.array([f"E{number}" for number in range(600)], dtype=object), np.arange(600) % 3
ALLOCATION, SIZES = np.array([40, 20, 60]), np.array([9000, 800, 90])
EXPECTED = assumed_population(
    tuple("abc"), np.array([False, False, True]), SIZES, binormal_ratings(0.8, 1), np.arange(3), 0.6
)


def test_the_draw_does_not_depend_on_the_order_of_rows():
    order = np.random.default_rng(1).permutation(600)
    assert (
        draw_cases(IDS, STRATUM, ALLOCATION, 5) == order[draw_cases(IDS[order], STRATUM[order], ALLOCATION, 5)]
    ).all()
    person = np.arange(600) // 4
    first, second = (
        set(IDS[rows][one_per_person(IDS[rows], person[rows], STRATUM[rows] == 2, 5)])
        for rows in (np.arange(600), order)
    )
    assert first == second
    assert len(first) == 150


def test_every_case_of_a_stratum_is_equally_likely():
    drawn = np.concatenate([draw_cases(IDS, STRATUM, np.array([20, 0, 0]), seed) for seed in range(400)])
    assert stats.chisquare(np.bincount(drawn, minlength=600)[::3]).pvalue > 0.001


def test_names_and_order_say_nothing_of_the_stratum_or_of_another_session():
    drawn = draw_cases(IDS, STRATUM, np.array([200, 200, 200]), 1)
    first, second = blind(IDS[drawn], IDS[:0], 1, 2).T
    orders = [deal(IDS[drawn], np.arange(600), 0, session, 1, 1, 1)[0].argsort() for session in (0, 1)]
    ranks = np.corrcoef(
        [STRATUM[drawn], stats.rankdata(first.astype(str)), stats.rankdata(second.astype(str)), *orders]
    )
    assert np.abs(ranks - np.eye(5)).max() < 0.12


def test_the_seed_alone_cannot_undo_the_blinding():
    ours, theirs = (pd.Series(blind(ids, ids[:0], 1, 1)[:, 0]).str[5:] for ids in (IDS[:120], IDS[:120] + "x"))
    assert (ours == theirs).mean() < 0.1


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
