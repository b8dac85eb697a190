"""Draw a case set from a registry and deal it to readers.

Every random choice is the order of a keyed hash of registry IDs. So it does not depend on the order of
the rows, and the seed alone, which the report prints, cannot undo the blinding.
"""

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


def draw_cases(ids: Array, stratum: Array, allocation: Array, seed: int) -> Array:
    """Positions of a random sample of each stratum, in order of stratum. A larger sample continues a smaller one."""
    order = _shuffle(ids, seed, "draw")
    ordered = stratum[order]
    return np.concatenate([order[ordered == each][:cases] for each, cases in enumerate(allocation)])


def blind(study: Array, spare: Array, seed: int, sessions: int) -> Array:
    """A name for each case (a row) in each session: first those of the `study`, as drawn, and then the `spare` ones.

    Names are given after a shuffle. Their prefix belongs to this draw, so another study's key will not fit.
    """
    fingerprint = sha256(repr((seed, study.tolist())).encode()).digest()
    prefix = "".join(_LETTERS[byte % len(_LETTERS)] for byte in sha256(fingerprint).digest()[:4])
    names = []
    for session in range(sessions):
        purpose, mark = ((fingerprint, session), session + 1) if session else ((fingerprint,), "")
        numbers = np.append(np.argsort(_shuffle(study, *purpose)), len(study) + np.argsort(_shuffle(spare, *purpose)))
        names.append([f"{prefix}{mark}-{number + 1:0{len(str(len(study)))}}" for number in numbers])
    return np.array(names, dtype=object).T


def modality_of(places: Array, number: int, session: Array | int, groups: int, modalities: int) -> Array:
    """The modality in which the reader with this `number` sees the cases at some `places` of the draw.

    They are dealt in turn into `groups` and then into a block for each modality, so both are even by stratum. The
    blocks' modalities rotate over sessions and over a group's readers: a crossover.
    """
    return np.asarray((places // groups + number // groups + session) % modalities)


def deal(
    ids: Array, places: Array, number: int, session: int, groups: int, modalities: int, seed: int, blocked: bool = True
) -> tuple[Array, Array]:
    """The order in which a reader sees their cases in a session, and the modality of each."""
    block, order = places // groups % modalities, _shuffle(ids, seed, "order", number, session)
    order = order[np.argsort(block[order] * blocked, kind="stable")]
    return order, modality_of(places[order], number, session, groups, modalities)
