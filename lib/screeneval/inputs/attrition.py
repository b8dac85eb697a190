"""The ratings that a study should have and does not, as opposed to those that its design leaves out."""

import numpy as np
import pandas as pd

from screeneval.estimates import Array
from screeneval.inputs.raters import ALGORITHM
from screeneval.inputs.ratings import USES, Ratings


def _by_design(rated: Array, blank: Array, reading: Array, case: Array, readers: int) -> Array:
    """Missing ratings by reading, where no key says who was given what. docs/methods.md gives the rules."""
    from scipy.sparse import csr_array

    own, row = np.unique(reading, return_inverse=True)
    has, lacks = (
        csr_array((np.ones(rows.sum(), dtype=bool), (row[rows], case[rows])), (len(own), case.max() + 1)).astype(int)
        for rows in (rated, blank)
    )
    shared, per_case = (has @ has.T).toarray(), has.sum(axis=0)
    sizes, itself, full = shared.diagonal(), np.eye(len(own), dtype=bool), per_case == per_case.max()
    balanced = full.mean() >= 0.75
    same_reader, same_modality = (np.equal.outer(each, each) & ~itself for each in (own % readers, own // readers))
    holds = 4 * shared >= 3 * sizes[:, None]
    if balanced:  # the cases with all their ratings show which readings were meant to be alike
        meant = (has[:, full] @ has[:, full].T).toarray()
        holds &= meant == meant.diagonal()
    peers = holds & (same_reader | (same_modality & (sizes <= 3 * sizes[:, None])))
    twinned = ((20 * shared >= 19 * np.maximum.outer(sizes, sizes)) & ~itself & ~same_reader).any(axis=1)
    missing = np.zeros(own[-1] + 1, dtype=int)
    for at in range(len(own)):
        panel = holds[at] & same_modality[at]
        by_peers, by_panel, elsewhere, mine = np.array([peers[at], panel, same_reader[at], itself[at]]) @ has
        blanks = lacks[[at]].toarray()[0] > 0
        unplanned = 3 * blanks.sum() < sizes[at] or not (balanced or twinned[at])
        due = (by_peers > 0) | (2 * by_panel > panel.sum()) | (blanks & (unplanned | (per_case == 0)))
        crossover = not shared[at, same_reader[at]].any()
        due &= (mine == 0) & ~(balanced & full) & ~(crossover & (elsewhere > 0))
        missing[own[at]] = (due if sizes[at] else blanks).sum()
    return missing


def _unscored(ratings: Ratings) -> int:
    """The cases that algorithms lack, of those that the readers were given or that they list themselves."""
    rows = ratings.rows[ratings.rows["case"].notna()]
    read, scored = rows["case"][rows["reader"] != ALGORITHM], rows[rows["use"] != "blank"]
    due = set(ratings.cases.index if ratings.tables.key else read)
    return sum(
        len(due.union(rows["case"][rows["modality"] == name]) - set(scored["case"][scored["modality"] == name]))
        for name in ratings.algorithms
    )


def _missing(ratings: Ratings) -> Array:
    """The ratings that each reader was to give, and did not."""
    theirs = ratings.rows["case"].notna().to_numpy() & ~ratings.tables.values("algorithm")
    rows, key = ratings.rows[theirs], ratings.tables.key
    if rows.empty:
        return np.zeros(len(rows["reader"].cat.categories), dtype=int)
    reader, modality, case = (rows[name].cat.codes.to_numpy(int) for name in ("reader", "modality", "case"))
    readers, cases, blank = len(rows["reader"].cat.categories), len(ratings.cases), (rows["use"] == "blank").to_numpy()
    reading = modality * readers + reader
    if key and key.assigned and key.modalities:
        slots = reading * cases + case
        given = [
            (at * readers + who) * cases + own
            for who, own in enumerate(key.assigned.values())
            for at in range(len(key.modalities))
        ]
        return np.bincount(
            np.setdiff1d(np.concatenate([*given, slots]), slots[~blank]) // cases % readers, minlength=readers
        )
    if reading.min() == reading.max() and rows["count"].max() != 1:
        return np.bincount(reader[blank], rows["count"][blank], readers).astype(int)
    if (rows["use"] == "used").sum() == len(np.unique(reading)) * cases:
        return np.zeros(readers, dtype=int)
    missing = _by_design(~blank, blank, reading, case, readers)
    return np.bincount(np.arange(len(missing)) % readers, missing, readers).astype(int)


def audit(ratings: Ratings) -> pd.DataFrame:
    """An account of every rating, by reader: how many had each of the `USES`, with `missing` in place of `blank`."""
    rows = ratings.rows
    readers = rows["reader"].cat.categories
    cell = rows["reader"].cat.codes.to_numpy(int) * len(USES) + rows["use"].cat.codes.to_numpy()
    tally = np.bincount(cell, rows["count"], len(readers) * len(USES)).astype(int).reshape(len(readers), -1)
    missing = _missing(ratings) + (_unscored(ratings) * (readers == ALGORITHM) if ratings.algorithms else 0)
    return pd.DataFrame(tally, readers, USES).assign(blank=missing).rename(columns={"blank": "missing"})
