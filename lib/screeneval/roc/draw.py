"""Draw a case set from a registry and deal it to readers.

Every random choice is the order of a keyed hash of registry IDs. So it does not depend on the order of
the rows, and the seed alone, which the report prints, cannot undo the blinding.
"""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import pandas as pd

from screeneval.estimates import Array

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # without vowels, so that no spreadsheet reads a month


def _shuffle(ids: Array, *purpose: object) -> Array:
    """Positions of `ids` in a pseudo-random order of their own."""
    key = sha256(repr(purpose).encode()).hexdigest()[:16]
    return np.argsort(pd.util.hash_array(ids.astype(object), hash_key=key, categorize=False))


def one_per_person(ids: Array, person: Array, is_cancer: Array, seed: int) -> Array:
    """Positions of one examination per person, at random, but one with cancer if there is any.

    >>> one_per_person(np.array(["a", "b", "c"]), np.array([7, 7, 8]), np.array([False, True, False]), 1).tolist()
    [1, 2]
    """
    order = _shuffle(ids, seed, "person")
    order = order[np.argsort(~is_cancer[order], kind="stable")]
    return np.sort(order[~pd.Series(person[order]).duplicated().to_numpy()])


def draw_cases(ids: Array, stratum: Array, allocation: Array, seed: int) -> pd.DataFrame:
    """A random sample of each stratum: `id`, `stratum` and a blinded `case` name, in order of stratum.

    Names are given after a shuffle. Their prefix belongs to this draw, so another study's key will not fit.
    """
    order = _shuffle(ids, seed, "draw")
    ordered = stratum[order]
    drawn = np.concatenate([order[ordered == each][:cases] for each, cases in enumerate(allocation)])
    fingerprint = sha256(repr((seed, ids[drawn].tolist())).encode()).digest()
    prefix = "".join(_LETTERS[byte % len(_LETTERS)] for byte in sha256(fingerprint).digest()[:4])
    numbers = np.argsort(_shuffle(ids[drawn], fingerprint)) + 1
    names = [f"{prefix}-{number:0{len(str(len(drawn)))}}" for number in numbers]
    return pd.DataFrame({"case": names, "id": ids[drawn], "stratum": stratum[drawn]})


def deal(
    drawn: pd.DataFrame, readers: Sequence[str], modalities: Sequence[str], groups: int, seed: int
) -> pd.DataFrame:
    """Every reading to be made: `reader`, `session`, `order`, `case` and `modality`.

    Readers and cases are dealt into `groups` (a split plot, or with 1 a crossed design), evenly by stratum.
    A session shows each of a reader's cases once, in an order of its own, with the modalities in rotation.
    """
    sessions = []
    for number, reader in enumerate(readers):
        own = drawn.iloc[number % groups :: groups]
        for session in range(len(modalities)):
            turn = (np.arange(len(own)) + number // groups + session) % len(modalities)
            rows = pd.DataFrame(
                {"reader": reader, "session": session + 1, "case": own["case"], "modality": np.take(modalities, turn)}
            )
            rows = rows.iloc[_shuffle(own["id"].to_numpy(), seed, "order", number, session)]
            sessions.append(rows.assign(order=session * len(own) + np.arange(len(own)) + 1))
    return pd.concat(sessions, ignore_index=True)[["reader", "session", "order", "case", "modality"]]
