"""No ID and nobody's row reaches a report or a message, whichever column is named as what."""

import re

import numpy as np
import pandas as pd
import pytest

import screeneval as se
from support import stopped, wording

ROLES = {
    "mcnemar": "new old disease id count subgroup cluster",
    "reader_roc": "case reader modality rating disease count cluster weight",
    "case_set": "id disease stratum person",
}
IDS = {
    "codes": lambda n: f"QZ{n:04}",
    "numbers": lambda n: str(7310000 + n),
    "names": lambda n: f"Qz{chr(97 + n % 26)}{chr(97 + n // 26)} Person",
}


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("column", ["patient_id", "xyz"])
@pytest.mark.parametrize(("people", "each"), [(8, 1), (40, 1), (12, 4), (300, 1)])
@pytest.mark.parametrize("report", ROLES)
def test_ids_in_any_role(report, people, each, column, kind):
    row = np.arange(people * each)
    rows = pd.DataFrame(
        {"id": row, "case": row, "new": row % 3 // 2, "old": row % 2, "disease": row % 4 // 2, "rating": row % 5}
    )
    rows[column] = [IDS[kind](n // each) for n in row]
    for role in ROLES[report].split():
        try:
            size = {"size": 4} if report == "case_set" else {}
            text = wording(getattr(se, report)(data=rows, ignore=column, **size, **{role: column}))
        except se.InputError as error:
            text = str(error)
        assert not re.search(r"(?i)qz|7,?310,?\d{3}|7\.31e", text), role


@pytest.mark.parametrize("first", ["QZ001,South,1,0,1", "Qz Person,South,pos,neg,yes", "731,Qz Person,1,0,new"])
def test_a_file_without_a_header_is_not_quoted(write, first):
    message = stopped(se.mcnemar, data=write(f"{first}\nB,South,pos,neg,1\n"))
    assert re.fullmatch(r"table.csv has no column `\w+` in a header row. Does it have a header\?", message)


@pytest.mark.parametrize(("kind", "cluster"), [("codes", None), ("numbers", None), ("names", "who")])
def test_people_with_many_rows_are_no_subgroups(kind, cluster):
    row = np.arange(480)
    rows = pd.DataFrame(
        {"new": row % 2, "old": row % 3 // 2, "disease": 1, "xyz": map(IDS[kind], row // 12), "who": row // 12}
    )
    assert "pick out single people" in stopped(se.mcnemar, data=rows, subgroup="xyz", cluster=cluster)


def test_an_id_that_slipped_into_another_column_is_not_quoted(write):
    rows = "new,old,disease,rating,case\n" + "".join(f"1,0,{n % 2},{n},{n}\n" for n in range(9)) + "QZ001,0,1,QZ001,9\n"
    assert all("QZ" not in stopped(function, data=write(rows)) for function in (se.mcnemar, se.reader_roc))
