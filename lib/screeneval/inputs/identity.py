"""Which columns and values may identify a person, and so must reach no report and no message."""

import re
from collections.abc import Mapping
from functools import lru_cache

from screeneval.estimates import Array

ID_WORDS = {"id", "ids", "no", "nr", "num", "number", "code", "key", "uid", "uuid", "identifier", "ref", "hash"}
_PERSON = re.compile(
    r"patient|pat|pt|person|pers|woman|man|client|subject|subj|usubj|participant|individual|screenee|child|record"
    r"|pid|ptid|ppid|mrn|nhs|ssn|cpr|pnr|bsn|empi|(sur|fore|first|last|full)name"
)
_QUALIFIERS = {"name", "anon", "anonymous", "pseudo", "study", "unique", "hashed", "medical", "rand"}
# What an export commonly holds about the people in it, or about who examined them, where and when.
_ORDINARY = re.compile(
    r"(age|sex|dob|date|dt|time|timestamp|year|month|week|day|round|visit|session|order|site|cent(re|er)|hospital|unit"
    r"|clinic|region|area|county|country|city|zip|post(al)?|r|rad|by|reader|rater|doctor|gp|consultant|surgeon|nurse"
    r"|\w+(ologist|opist|ographer|ician)|operator|staff|provider|machine|device|scanner|vendor|lab|batch|icd|snomed"
    r"|height|bmi|density|birads|score|grade|stage|size|parity|arm|group|stratum|version|assessor|reviewer|observer"
    r"|modality|facility|institution|practice|diagnosis|histology|morphology)s?"
)
_JOINED = re.compile(r"(?<=\w\w)((?<![ocplvru])id|(?<![aeio])no|nr|num|number|code|date|dt)\b")


@lru_cache(maxsize=4096)
def words(column: str) -> tuple[str, ...]:
    """The words of a column's name.

    >>> words("PatientID"), words("_FREQ_"), words("RANDNO"), words("thyroid2.score")
    (('patient', 'id'), ('freq',), ('rand', 'no'), ('thyroid', 'score'))
    """
    found = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", column)).lower()
    return tuple(_JOINED.sub(r" \1", found).split())


def names_a_person(column: str) -> bool:
    """
    >>> [names_a_person(name) for name in ("Patient ID", "id", "woman", "site_patient_no", "Hospital No", "studyid")]
    [True, True, True, True, True, True]
    >>> [names_a_person(name) for name in ("patient_age", "radiologist_id", "hospital_id", "study", "No")]
    [False, False, False, False, False]
    """
    every = words(column)
    own = [word for word in every if word not in ID_WORDS | _QUALIFIERS]
    numbered = len(every) > 1 and every[-1] in ID_WORDS
    if not own:
        return numbered or "id" in every
    if own in (["hospital"], ["unit"], ["chart"]):  # such a number is the patient's, but such an ID is the place's
        return numbered and every[-1] not in ("id", "code")
    return all(map(_PERSON.fullmatch, own[-1:] if numbered else own))


def identifies(column: str) -> bool:
    """Whether a column's name says that its values must not be shown."""
    return names_a_person(column) or "dob" in words(column) or {"birth", "date"} <= set(words(column))


def is_ordinary(column: str) -> bool:
    """
    >>> is_ordinary("age_at_screen"), is_ordinary("endoscopist_id"), is_ordinary("readerid"), is_ordinary("lopnr")
    (True, True, True, False)
    """
    return any(_ORDINARY.fullmatch(word) or _ORDINARY.fullmatch(word.removesuffix("id")) for word in words(column))


def looks_like_id(text: str) -> bool:
    """
    >>> [looks_like_id(text) for text in ("P007", "SE-0042", "4410023", "4a", "-99", "2021-03-04", "0.12345")]
    [True, True, True, False, False, False, False]
    """
    return bool(re.fullmatch(r"[^\W\d][\w-]*\d{2}[\w-]*|\d{6,}[\w-]*", text))


def are_serial(numbers: Array) -> bool:
    """Whether numbers are whole, long and all of one length, as IDs are and measurements are not.

    >>> import numpy as np
    >>> are_serial(np.array([70012, 70013, 91457, 80000])), are_serial(np.array([40, 70013, 91457, 80000]))
    (True, False)
    """
    low, high = numbers.min(), numbers.max()
    return bool(
        low >= 10_000
        and len(str(int(low))) == len(str(int(high)))
        and len(set(numbers)) > 3
        and not (numbers % 1).any()
    )


def quotable(column: str, rows: Mapping[str, float], total: float) -> bool:
    """Whether a message may quote these values, each in so many `rows` of a `total`: codes, not IDs, names or notes."""
    each = sum(rows.values()) / len(rows)
    return not (
        identifies(column)
        or {"name", "names", "initials"} & set(words(column))
        or len(rows) > 12
        or (len(rows) > 3 and each < 5)
        or len(rows) == total
        or any(looks_like_id(value) or len(value) > 60 or re.search(r"\d{4}\D\d\d\D\d\d", value) for value in rows)
    )
