"""The files of an issued case set: the readers' worklists, the pull list and the private key."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import pandas as pd

from screeneval.analysis.issue import PRACTICE_FILE, Issue
from screeneval.display.tables import Table
from screeneval.inputs.key import Design

_json = partial(json.dumps, ensure_ascii=False)


def _key(issue: Issue) -> pd.DataFrame:
    key = issue.key.assign(readers=issue.key["readers"].map(_json), modalities=issue.key["modalities"].map(_json))
    return key.assign(design=[_json(asdict(issue.design)), *[""] * (len(key) - 1)])


def _write(sheet: Any, rows: Iterable[Sequence[Any]]) -> None:
    for row, cells in enumerate(rows):
        for at, cell in enumerate(cells):  # `write` would make a formula of a name such as {=1+1}
            (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, at, cell)


def _choice(book: Any, labels: Sequence[str]) -> dict[str, Any]:
    """A list to choose from. Excel takes only short and plain ones as they are, and others from a hidden sheet."""
    if re.fullmatch(r"[\w .,]{1,255}", ",".join(labels)) and not any("," in label for label in labels):
        return {"validate": "list", "source": list(labels), "error_message": "Choose from the list."}
    sheet = book.add_worksheet("scale")
    sheet.hide()
    _write(sheet, [[int(label) if re.fullmatch(r"0|-?[1-9]\d{0,8}", label) else label] for label in labels])
    return {"validate": "list", "source": f"=scale!$A$1:$A${len(labels)}", "error_message": "Choose from the list."}


def _number(low: float, high: float) -> dict[str, Any]:
    rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
    return rule | {"error_message": f"Give a number from {low:g} to {high:g}."}


def _workbook(rows: pd.DataFrame, design: Design) -> bytes:
    from xlsxwriter import Workbook

    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        sheet = book.add_worksheet("worklist")
        scale = _number(*design.range) if design.range else design.rating_scale and _choice(book, design.rating_scale)
        answers = {"rating": scale} | ({"recall": _choice(book, ["yes", "no"])} if design.decision else {})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, rows.shape[1] + len(answers) - 1, 16)
        _write(sheet, [[*rows, *answers], *rows.to_numpy().tolist()])
        for at, rule in enumerate(answers.values(), rows.shape[1]):
            if rule:
                sheet.data_validation(1, at, len(rows), at, rule)
    return stream.getvalue()


def issued_files(issue: Issue, names: Iterable[str]) -> dict[str, bytes]:
    """The content of some of a study's files."""
    worklists, steps = issue.readings.groupby("file"), issue.files.set_index("file")["step"]

    def content(name: str) -> bytes:
        if name.endswith(".csv"):
            return Table(_key(issue) if name.startswith("key") else issue.pulled(steps[name]), "").csv().encode()
        rows = issue.practice if name == PRACTICE_FILE else worklists.get_group(name).drop(columns=["file", "step"])
        return _workbook(rows, issue.design)

    return {name: content(name) for name in names}
