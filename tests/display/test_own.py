"""Tables and figures that a user adds to a notebook."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from screeneval.display import figures
from screeneval.display.canvas import rendered
from screeneval.display.digest import digest
from screeneval.display.tables import users_table

ROWS = pd.DataFrame({"year": [2019, 2019, 2020], "dense": [True, False, True], "n": [2019, 12345, 5]})


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (ROWS[1:], "year|dense|n / 2019|False|12,345 / 2020|True|5"),
        (pd.crosstab(ROWS["year"], ROWS["dense"]), "year|dense: False|dense: True / 2019|1|1 / 2020|0|1"),
        (ROWS.groupby(["year", "dense"])["n"].sum()[:2], "year|dense|n / 2019|False|12,345 / 2019|True|2,019"),
        (ROWS.groupby("year").agg({"n": ["min"]}), "year|n, min / 2019|2,019 / 2020|5"),
        (pd.Series([7, 7, 3]).value_counts(), "|count / 7|2 / 3|1"),
        (pd.DataFrame({"p": [0.04999]}).style, "p / 0.04999"),
        (ROWS[["n"]].describe()[:1], "|n / count|3"),
        ([{"year": 2019.0, "ok": np.True_}, {"year": None, "ok": None}], "year|ok / 2019|True / |"),
    ],
)
def test_a_table_keeps_its_labels_years_and_truth_values(rows, text):
    assert " / ".join(map("|".join, users_table(rows, "", None, None).text())) == text


@pytest.mark.parametrize("ours", [False, True])
def test_a_log_axis_has_powers_of_ten(ours):
    figure = figures.lines({"a": ([1, 2], [1, 1e4])}, "x", "y") if ours else Figure()
    axes = figure.gca()
    axes.set(yscale="log", ylim=(1, 1e4))
    assert b"DejaVuSans-24" not in rendered(figure, "svg")  # the outline of a dollar sign
    assert all(label.get_parse_math() for label in axes.get_yticklabels())


def test_any_figure_has_a_digest_that_follows_its_data():
    def drawn(height):
        figure = Figure()
        axes = figure.subplots(2, 2).ravel()
        axes[0].bar(["a", "b"], [1, height])
        axes[1].scatter(pd.date_range("2026", periods=2), [1, height], label="points")
        axes[2].fill_between([0, 1], [1, height])
        axes[3].imshow([[1]])
        axes[1].legend()
        return digest(figure).splitlines()

    assert sum(first != second for first, second in zip(drawn(2), drawn(3), strict=True)) == 3
