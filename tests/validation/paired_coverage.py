"""Coverage and type I error of the paired analysis, on scenarios drawn at random from stated ranges."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from screeneval.errors import InputError
from screeneval.paired.cohort import DISEASED, NONDISEASED, estimate_cohort
from screeneval.paired.mcnemar import mcnemar
from screeneval.paired.rates import compare_accuracy, difference
from screeneval.paired.ratio import noninferiority, score_ratio

SEED, SCENARIOS, REPLICATES = 20270102, 12, 4000
DESIGNS = {
    "All positives verified": (False, False),
    "Unequal verification": (True, False),
    "Clustered": (False, True),
    "Clustered, unequal verification": (True, True),
}


def scenario(rng, null):
    """Each cell's chance, the rows screened, the chance of work-up by pattern, and how alike a cluster's rows are."""
    rows = int(rng.uniform(3000, 12000))
    cells = np.zeros((4, 2))
    for column, expected in enumerate([np.exp(rng.uniform(np.log(30), np.log(400))), rng.uniform(150, 900)]):
        new_only, old_only = rng.uniform(0.05, 0.3, 2)
        old_only = new_only if null and not column else old_only
        cells[:3, column] = np.array([1 - new_only - old_only, new_only, old_only]) * expected / rows
    cells[3, 1] = 1 - cells.sum()
    return cells, rows, rng.uniform(0.6, 1, 3), rng.uniform(0.2, 0.8)


def trial(rng, cells, rows, attendance, alike, unverified, clustered):
    """A tally, and one per cluster. A cluster has three rows, each a copy of its first with probability `alike`."""
    chances = np.column_stack([cells, np.zeros(4)])
    if unverified:
        chances[:3] = np.column_stack([cells[:3] * attendance[:, None], cells[:3].sum(axis=1) * (1 - attendance)])
    if not clustered:
        return rng.multinomial(rows, chances.ravel()).reshape(4, 3), None
    drawn = rng.choice(12, (rows // 3, 3), p=chances.ravel())
    drawn = np.where(rng.random(drawn.shape) < alike, drawn[:, :1], drawn)
    clusters = np.bincount((np.arange(len(drawn))[:, None] * 12 + drawn).ravel(), minlength=12 * len(drawn)).reshape(
        -1, 4, 3
    )
    return clusters.sum(axis=0), clusters


def run(design, number, null):
    rng = np.random.default_rng([SEED, list(DESIGNS).index(design), number, null])
    cells, *rest = scenario(rng, null)
    new, old = cells[[0, 1]].sum(axis=0), cells[[0, 2]].sum(axis=0)
    outcomes = []
    for _ in range(REPLICATES):
        try:
            cohort = estimate_cohort(*trial(rng, cells, *rest, *DESIGNS[design]), "at_random")
        except InputError:
            continue
        cancers = cohort.effective(DISEASED)
        if null:
            outcomes.append(
                {
                    "McNemar, corrected": mcnemar(cancers).p < 0.05,
                    "McNemar, uncorrected": mcnemar(cancers, "plain").p < 0.05,
                }
            )
            continue
        estimates = {
            "True-positive ratio": (score_ratio(cancers), new[0] / old[0]),
            "False-positive ratio": (score_ratio(cohort.effective(NONDISEASED)), new[1] / old[1]),
            "Detection difference": (difference(cohort, DISEASED), new[0] - old[0]),
            "PPV ratio": (compare_accuracy(cohort, "ppv")[2], new[0] / new.sum() / (old[0] / old.sum())),
        }
        covered = {name: each.low <= truth <= each.high for name, (each, truth) in estimates.items()}
        outcomes.append(covered | {"Score test at the true ratio": noninferiority(cancers, new[0] / old[0]).p < 0.025})
    return pd.DataFrame(outcomes).mean().rename((design, number))


def tables():
    jobs = [
        [delayed(run)(design, number, null) for design in DESIGNS for number in range(SCENARIOS)] for null in (0, 1)
    ]
    results = 100 * pd.concat([pd.DataFrame(Parallel(n_jobs=-1)(each)) for each in jobs], axis=1)
    by_design = results.groupby([design for design, _ in results.index], sort=False)
    ranges = by_design.agg(lambda column: f"{column.min():.1f}–{column.max():.1f}")
    misses = by_design[list(results.columns[:4])].agg(lambda column: f" ({(column < 94).sum()}, {(column > 97).sum()})")
    yield (ranges.iloc[:, :4] + misses).reset_index(names="Design")
    yield ranges.iloc[:, 4:].reset_index(names="Design")
