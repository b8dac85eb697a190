"""Time and peak memory of whole runs, at a usual size and at ten times that."""

from functools import partial
from statistics import median

import synthetic
from reports import HUNDRED, LARGE_TRIAL, PROGRAMME, ours
from timing import call, footprint, header, row, seconds, shown


def beside(work, report, large, usual, target, folder):
    """Runs alternate, so that the machine's drift falls on both."""
    runs = [
        [seconds(partial(call, *ours(report, folder / "out", each)), 1) for each in (large, usual)] for _ in range(7)
    ]
    slow, quick = map(median, zip(*runs, strict=True))
    memory = footprint(*ours(report, folder / "out", large))[1]
    row(work, shown(slow), shown(quick), f"{slow / quick:.2f}", target, f"{memory:,.0f} MB")


def million(folder):
    header("Large study", "Time", "A small one's", "Ratio", "Target", "Peak memory")
    for kind, text, more in [
        ("text", True, {}),
        ("numbers", False, {}),
        ("text, by subgroup", True, {"subgroup": "site"}),
    ]:
        study = {"data": synthetic.trial(folder / "a.csv", 1_000_000, text), **more}
        beside(f"1,000,000 rows of {kind}", "mcnemar", study, {}, "1.5", folder)
    whole = synthetic.whole_trial(folder / "a.csv", 1_000_000)
    beside("1,000,000 rows: 4 strategies, 2 endpoints, 3 factors", "mcnemar", whole, {}, "3", folder)
    beside("The same with a sweep", "mcnemar", whole | {"sweep": "score"}, {}, "", folder)
    beside("100 non-inferiority scenarios", "sample_size", PROGRAMME | {"scenarios": HUNDRED}, PROGRAMME, "3", folder)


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
