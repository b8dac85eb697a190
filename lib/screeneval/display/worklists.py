"""The files of an issued case set: the readers' worklists, the pull list and the private key."""

import io
import json
import re

import pandas as pd

from screeneval.analysis.case_set import CaseSet
from screeneval.display.tables import Table


def _key(plan: CaseSet) -> pd.DataFrame:
    strata = plan.strata.iloc[plan.drawn["stratum"]].reset_index(drop=True)
    readers = plan.readings.drop_duplicates(["case", "reader"]).groupby("case")["reader"].agg(list)
    key = plan.drawn[["case", "id"]].assign(
        disease=strata["diseased"].astype(int),
        stratum=strata["label"],
        population=strata["population"],
        readers=[json.dumps(names, ensure_ascii=False) for names in readers[plan.drawn["case"]]],
        modalities=json.dumps(plan.modalities, ensure_ascii=False),
    )
    return key.sort_values("case")


def _workbook(rows: pd.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        sheet = book.add_worksheet("worklist")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, rows.shape[1], 16)
        for row, cells in enumerate([[*rows, "rating"], *rows.to_numpy().tolist()]):
            for at, cell in enumerate(cells):  # `write` would make a formula of a name such as {=1+1}
                (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, at, cell)
    return stream.getvalue()


def issued_files(plan: CaseSet) -> dict[str, bytes]:
    key = _key(plan)
    files = {"key.csv": Table(key, "").csv().encode(), "pull_list.csv": Table(key[["case", "id"]], "").csv().encode()}
    for number, (reader, rows) in enumerate(plan.readings.groupby("reader", sort=False), 1):
        stem = re.sub(r"\W+", "_", str(reader))[:40]
        files[f"worklists/{number:02}_{stem}.xlsx"] = _workbook(rows)
    return files
