"""Which columns and values may identify a person, and so must reach no report and no message."""

import re
from collections.abc import Mapping

from screeneval.estimates import Array

ID_WORDS = {"id", "ids", "no", "nr", "num", "number", "code", "key", "uid", "uuid", "identifier", "ref", "hash"}
_PERSON = (
    r"(patient|pat|pt|person|pers|woman|man|client|subject|subj|usubj|participant|individual|screenee|child|record)"
    r"(id|no|nr|num|number)?|pid|ptid|ppid|mrn|nhs|ssn|cpr|pnr|bsn|empi|(sur|fore|first|last|full)name|dob|birthdate"
)
_QUALIFIERS = {"name", "anon", "anonymous", "pseudo", "study", "unique", "hashed", "medical", "hospital", "trial"}
# What an export commonly holds about the people in it, or about who examined them, where and when.
_ORDINARY = re.compile(
    r"^(age|sex|date|time|timestamp|year|month|week|day|round|visit|session|order|site|cent(re|er)|hospital|clinic|unit"
    r"|region|area|county|country|city|zip|post(al)?(code)?|radiologist|rad|reader|rater|doctor|physician|clinician|gp"
    r"|pathologist|nurse|operator|technician|technologist|radiographer|provider|machine|device|scanner|vendor|lab"
    r"|batch|icd|snomed|height|bmi|density|birads|score|grade|stage|size|parity|arm|group|stratum|version|assessor"
    r"|reviewer|observer|facility|institution|practice|diagnosis|histology|morphology)s?$"
)


def words(column: str) -> list[str]:
    """The words of a column's name.

    >>> words("PatientID"), words("_FREQ_"), words("reader2.score")
    (['patient', 'id'], ['freq'], ['reader', 'score'])
    """
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", column)]


def names_a_person(column: str) -> bool:
    """
    >>> [names_a_person(name) for name in ("Patient ID", "id", "woman", "patient_age", "radiologist_id", "site")]
    [True, True, True, False, False, False]
    """
    own = [word for word in words(column) if word not in ID_WORDS | _QUALIFIERS]
    if not own:
        return "id" in words(column) and not {"hospital", "trial"} & set(words(column))
    return all(re.fullmatch(_PERSON, word) for word in own) or own in (["date", "of", "birth"], ["birth", "date"])


def is_ordinary(column: str) -> bool:
    """
    >>> is_ordinary("age_at_screen"), is_ordinary("RadiologistID"), is_ordinary("lopnr")
    (True, True, False)
    """
    return any(_ORDINARY.match(word.removesuffix("id")) for word in words(column))


def looks_like_id(text: str) -> bool:
    """
    >>> [looks_like_id(text) for text in ("P007", "SE-0042", "4410023", "4a", "-99", "2021-03-04", "0.12345")]
    [True, True, True, False, False, False, False]
    """
    return bool(re.fullmatch(r"[^\W\d][\w-]*\d{2}[\w-]*|\d{5,}[\w-]*", text))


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
        names_a_person(column)
        or {"name", "names"} & set(words(column))
        or len(rows) > 30
        or (len(rows) > 3 and each < 5)
        or len(rows) == total
        or any(looks_like_id(value) or len(value) > 60 or re.search(r"\d{4}\D\d\d\D\d\d", value) for value in rows)
    )
