"""Time and peak memory of whole runs, at a usual size and at ten times that."""

from functools import partial
from statistics import median

import synthetic
from reports import LARGE_TRIAL, ours
from timing import call, footprint, header, row, seconds, shown


def million(folder):
    """Runs alternate with the example's, so that the machine's drift falls on both."""
    header("`mcnemar` on 1,000,000 rows", "Time", "The example's", "Ratio", "Target")
    for kind, text, more in [
        ("Text", True, {}),
        ("Numbers", False, {}),
        ("Text, by subgroup", True, {"subgroup": "site"}),
    ]:
        studies = {"data": synthetic.trial(folder / "a.csv", 1_000_000, text), **more}, {}
        runs = [
            [seconds(partial(call, *ours("mcnemar", folder / "out", each)), 1) for each in studies] for _ in range(9)
        ]
        large, example = map(median, zip(*runs, strict=True))
        row(kind, shown(large), shown(example), f"{large / example:.2f}", "1.5")


def main(folder):
    million(folder)
    work = [
        (
            "mcnemar",
            "100,000 rows",
            lambda k: {"data": synthetic.trial(folder / "a.csv", 100_000 * k), "subgroup": "site"},
        ),
        (
            "sample_size",
            "3,000 cancers, non-inferiority",
            lambda k: LARGE_TRIAL | {"margin": round(1 - 0.03 / k**0.5, 4)},
        ),
        ("srs_simulation", "10,000 replicates", lambda k: {"replicates": 10_000 * k}),
        (
            "case_set",
            "200,000 examinations",
            lambda k: {"data": synthetic.registry(folder / "a.csv", 200_000 * k), "size": 400},
        ),
        (
            "reader_roc",
            "100,000 ratings by 10 readers",
            lambda k: {"data": synthetic.ratings(folder / "a.csv", 5000 * k, 10)},
        ),
    ]
    header("Report", "Usual size", "Time", "Peak memory", "Time at ten times", "Peak memory at ten times")
    for report, size, parameters in work:
        runs = [footprint(*ours(report, folder / "out", parameters(factor))) for factor in (1, 10)]
        row(f"`{report}`", size, *(cell for time, memory in runs for cell in (shown(time), f"{memory:,.0f} MB")))
