import numpy as np
import pandas as pd
import pytest

import screeneval as se
from screeneval.inputs.scale import off_scale
from support import stopped

SCALES = {
    "five points": (
        lambda rng, n: rng.integers(1, 6, n),
        [9, 8, 7, 10, 33, 55, 99, -1, -9, (11, 22, 33, 44), (3.5, 55), (-1, -2, -3)],
    ),
    "seven points": (lambda rng, n: rng.integers(1, 8, n), [9, 77, 99, -1]),
    "BI-RADS": (lambda rng, n: rng.choice([1, 2, 4, 5], n), [9, 99]),
    "ten points": (lambda rng, n: rng.integers(1, 11, n), [55, 88, 99, -1]),
    "0 to 100": (
        lambda rng, n: rng.normal(50, 20, n).clip(0, 100).round(),
        [200, 755, 888, 1000, -1, -45, 0.45, (755, 450, 605, 880), (-7, -8, -9)],
    ),
    "0 to 100, mostly low": (lambda rng, n: (100 * rng.beta(0.3, 1, n)).round(), [755, 888, -1]),
    "0 to 100 in tens": (lambda rng, n: 10 * rng.integers(0, 11, n), [500, 888, -1]),
    "0 to 10, with decimals": (lambda rng, n: rng.uniform(0, 10, n).round(1), [75, 88]),
    "0 to 1": (lambda rng, n: rng.beta(1.5, 1.5, n).round(3), [45, 9, 2.5, -1]),
}
MARKERS = {
    "PSA": lambda rng, n: rng.lognormal(1.2, 1.2, n).round(2),
    "PSA, with a few advanced cancers": lambda rng, n: np.append(rng.lognormal(1.2, 0.8, n), [310.0, 1480.0]).round(1),
    "ferritin": lambda rng, n: rng.lognormal(4, 1.1, n).round(),
    "a count of lesions": lambda rng, n: rng.integers(0, 14, n),
    "a skewed count": lambda rng, n: rng.poisson(1.5, n),
    "a difference": lambda rng, n: rng.normal(5, 8, n).round(),
    "a logit": lambda rng, n: rng.normal(2, 1, n).round(2),
    "from -2 to 2": lambda rng, n: rng.integers(-2, 3, n),
    "BI-RADS without 3": lambda rng, n: rng.choice([1, 2, 4, 5], n),
    "half points": lambda rng, n: rng.integers(2, 11, n) / 2,
    "a heart rate": lambda rng, n: rng.normal(75, 12, n).round(),
}


def stopped_share(draw, size, *added):
    rng = np.random.default_rng(size)
    return np.mean(
        [off_scale(*np.unique(np.append(draw(rng, size), added), return_counts=True)).size > 0 for _ in range(100)]
    )


@pytest.mark.parametrize("size", [80, 600])
@pytest.mark.parametrize("scale", SCALES)
def test_a_slip_on_a_plain_scale_is_caught(scale, size):
    draw, slips = SCALES[scale]
    assert stopped_share(draw, size) == 0
    assert {slip: share for slip in slips if (share := stopped_share(draw, size, slip)) < 0.99} == {}


@pytest.mark.parametrize("size", [40, 200, 2000])
@pytest.mark.parametrize("marker", MARKERS)
def test_a_marker_runs(marker, size):
    assert stopped_share(MARKERS[marker], size) <= 0.02


@pytest.mark.parametrize("function", [se.reader_roc, se.srs_simulation])
@pytest.mark.parametrize(("odd", "message"), [("0", "BI-RADS 0"), ("99", "45 of 99"), ("-9", "45 of -9")])
def test_numbers_that_are_not_on_the_scale_stop_the_run(write, function, odd, message):
    path = write(f"disease,rating,count\n0,1,80\n1,1,5\n0,4,9\n1,4,30\n0,{odd},15\n1,{odd},30\n")
    assert message in stopped(function, data=path)
    assert function(data=path, scale=["1", odd, "4"]).data["rating"].tolist() == [1, 1, 3, 3, 2, 2]


def test_each_kind_of_scale_is_checked_alone():
    rng, case = np.random.default_rng(1), np.arange(60)
    ratings = {"A": rng.integers(1, 6, 60), "B": rng.integers(0, 101, 60), "AI": rng.random(60)}
    rows = pd.concat(
        pd.DataFrame({"reader": who, "case": case, "disease": case % 2, "rating": own}) for who, own in ratings.items()
    )
    rows = rows.reset_index(drop=True)
    assert len(se.reader_roc(data=rows).data) == 180
    rows.loc[4, "rating"] = 44
    assert "from 1 to 5, and 1 of 44, the first in row 5" in stopped(se.reader_roc, data=rows)
    assert len(se.reader_roc(data=rows, range=[0, 100]).data) == 180
    assert "'100' is outside" in stopped(se.reader_roc, data=rows.replace({"rating": {44: 100}}), range=[0, 99.5])
