"""CSV and its relatives, as people really save them."""

import csv
import io
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from screeneval.errors import InputError
from screeneval.inputs.header import HEADER_WITHIN, IMRMC, Required, check_size, header_row, no_header
from screeneval.inputs.table import Table, without_blank_rows
from screeneval.inputs.text import MAX_BYTES, read_text, tidy


def _check_quotes(name: str, frame: pd.DataFrame, separator: str) -> None:
    """Stop if a cell of several lines is really the rest of a row, whole rows, and the start of another."""
    gaps = frame.shape[1] - 1
    for at, (_, cells) in enumerate(frame.items()):
        for row, cell in cells[cells.str.contains("[\r\n]", na=False)].items():
            first, *middle, last = (line.count(separator) for line in re.split(r"[\r\n]+", cell))
            if (first, last) == (gaps - at, at) and all(line == gaps for line in middle):
                raise InputError(f"{name}, row {row}: a stray quotation mark swallows the rows after it. Remove it.")


def _without_preamble(text: str) -> tuple[str, int]:
    """iMRMC's files have free text and no header. Gives the text with one, and the lines that were above it."""
    head = text[:100_000]
    marker = "BEGIN DATA:" in head and re.search(r'(?<![^\r\n])"?BEGIN DATA:[^\r\n]*(?=[^,;\t]*([,;\t]))', head)
    if not marker:
        return text, 0
    return marker[1].join(IMRMC.values()) + text[marker.end() :], len(text[: marker.start()].splitlines())


def read_delimited(path: Path, required: Required) -> Table:
    text, skipped = _without_preamble(read_text(path))
    csv.field_size_limit(MAX_BYTES)
    top = list(islice(io.StringIO(text[:1_000_000], newline=""), 2 * HEADER_WITHIN))
    layouts = {  # the record that starts on each line, so that no title's stray quotation mark hides the header
        mark: [next(csv.reader(top[at:], delimiter=mark, skipinitialspace=True)) for at in range(len(top))]
        for mark in ",;\t|"
        if mark == "," or any(mark in line for line in top)
    }
    found = [(at, mark) for mark, rows in layouts.items() if (at := header_row(rows, required)) is not None]
    if not found:
        raise no_header(path.name, layouts.values(), required)
    above, separator = min(found, key=lambda each: each[0])
    header, *sample = layouts[separator][above:]
    body = text[sum(map(len, top[:above])) :].encode()
    del text
    above += skipped
    lines = body.count(b"\n" if b"\n" in body else b"\r") - body.endswith((b"\n", b"\r"))
    check_size(path.name, lines, len(header))
    # A spare column shows rows that spill over. In a long file, columns of few values take far less room as categories.
    types = {
        at: "category"
        if lines > 10_000 and 2 * len({tuple(row[at : at + 1]) for row in sample}) < len(sample)
        else "str"
        for at in range(len(header) + 1)
    }
    try:
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            names=list(types),
            dtype=types,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        line = re.search(r"line (\d+)", str(error))
        problem = (
            f"row {int(line[1]) + above} has more cells than the header" if line else "a quotation mark is never closed"
        )
        raise InputError(f"{path.name}: {problem}.") from None
    frame.index += above + 1
    frame, spare = frame.iloc[:, :-1], frame.iloc[:, -1]
    if (spilled := np.flatnonzero(spare != "")).size:
        raise InputError(
            f"{path.name}: row {frame.index[spilled[0]]} has more cells than the header. "
            f"A value that holds {separator!r} needs quotes around it."
        )
    if len(frame) < lines:
        _check_quotes(path.name, frame, separator)
    return without_blank_rows(path.name, frame.set_axis([tidy(cell) for cell in header], axis=1))
