"""Excel and OpenDocument workbooks: which sheets to read, and what their cells really hold."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from screeneval.errors import InputError
from screeneval.inputs.convert import split_list
from screeneval.inputs.header import HEADER_WITHIN, Required, Rows, check_size, column_key, header_row, no_header
from screeneval.inputs.kinds import Names
from screeneval.inputs.table import UNSAVED, Table, as_text, stacked, without_blank_rows
from screeneval.inputs.text import MAX_BYTES, check_file, fold, suggestion, tidy

_CODE = re.compile(r"(?i)\d+|yes|no|true|false|pos(itive)?|neg(ative)?")
_FORMULA = rb"<(?:\w+:)?f[ >/]"
_WITHOUT_VALUE = rb'(?<!t="str")>' + _FORMULA + rb"[^<]*(?:</[\w:]+>)?(?:<v ?/>|<v></v>)?</(?:\w+:)?c>"


def _may_lack_values(path: Path) -> bool:
    """Whether a workbook has formulas that no spreadsheet program may have calculated. One too large stops the run."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > 2 * MAX_BYTES:
            raise InputError(f"{path.name} unpacks to more than the limit of 1,000 MB. Save the sheet as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            return False
        doubt = _FORMULA if b"fullCalcOnLoad" in archive.read("xl/workbook.xml") else _WITHOUT_VALUE
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(re.search(_FORMULA, sheet) and re.search(doubt, sheet) for sheet in sheets)


def _mark_unsaved(path: Path, name: str, rows: list[list[Any]]) -> None:
    """Mark the formulas that have no value, or that all have the 0 which some libraries write in place of one."""
    from openpyxl import load_workbook

    book = load_workbook(path, read_only=True)
    book[name].reset_dimensions()
    formulas = [(cell.row - 1, cell.column - 1) for row in book[name] for cell in row if cell.data_type == "f"]
    uncalculated = book.calculation and book.calculation.fullCalcOnLoad
    book.close()
    values = {(row, at): rows[row][at] for row, at in formulas if row < len(rows) and at < len(rows[row])}
    stand_ins = uncalculated and not any(values.values())
    for row, at in values:
        if stand_ins or values[row, at] is None:
            rows[row][at] = UNSAVED


def _texts(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [[cell.value if isinstance(cell, CellError) else as_text(cell) for cell in row] for row in rows]


def _alike(header: Sequence[str], rows: Rows) -> bool:
    """Whether a sheet may hold more of the same table: it has most of the header, or rows of codes of its own."""
    keys, found = set(map(column_key, header)) - {""}, [set(map(column_key, row)) for row in rows]
    if any(2 * len(keys & row) > len(keys) for row in found):
        return True
    describes = sum(bool(keys & row) for row in found) > 1  # a dictionary names the columns in rows of their own
    coded = [row for row in rows if sum(map(bool, row)) > 2 and any(map(_CODE.fullmatch, row))]
    return len(coded) > 2 and not describes


def _choose(path: Path, tops: dict[str, Rows], required: Required, alone: bool) -> str:
    """The one visible sheet with the required columns. If it must stand `alone`, no other may look like more of it."""
    headers = {name: rows[at] for name, rows in tops.items() if (at := header_row(rows, required)) is not None}
    if not headers:
        raise no_header(path.name, tops.values(), required)
    chosen = next(iter(headers))
    rivals = [name for name, rows in tops.items() if name in headers or (alone and _alike(headers[chosen], rows))]
    if len(rivals) > 1:
        advice = "Name the one to read as `sheet`, or list several there to stack them, if no row is on two"
        raise InputError(
            f"{path.name}: the sheets {', '.join(map(repr, rivals[:12]))} may each hold this table. "
            f"{advice if alone else 'Save the right one as a file of its own'}."
        )
    return chosen


def _named(path: Path, sheet: Names, names: Sequence[str]) -> list[str]:
    known = {fold(name): name for name in names}
    wanted = sheet if not isinstance(sheet, str) else [sheet] if fold(sheet) in known else split_list(sheet)
    for name in wanted:
        if fold(str(name)) not in known:
            raise InputError(f"{path.name} has no sheet {name!r}. {suggestion(str(name), names)}")
    return list(dict.fromkeys(known[fold(name)] for name in wanted))


def _sheet(path: Path, sheet: Any, required: Required, unsaved: bool) -> Table:
    name = f"{path.name}, sheet {sheet.name!r},"
    check_size(name, sheet.total_height, sheet.total_width)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    if unsaved:
        _mark_unsaved(path, sheet.name, cells)
    rows = _texts(cells)
    if (above := header_row(rows, required)) is None:
        raise no_header(name, [rows[: 2 * HEADER_WITHIN]], required)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if path.suffix.lower() != ".ods" else ():
        for row in rows[top : bottom + 1] if above < top < len(rows) and left < len(rows[top]) else ():
            row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    numbers, header = range(above + 2, len(rows) + 1), [tidy(cell) for cell in rows[above]]
    return without_blank_rows(name, pd.DataFrame(rows[above + 1 :], list(numbers), header, dtype="str"))


def read_workbook(path: Path, required: Required, sheet: Names | None, alone: bool) -> Table:
    """The sheets that `sheet` names, stacked, or else the visible sheet that has the required columns."""
    check_file(path, limit=100_000_000)
    try:
        unsaved = _may_lack_values(path)
        with CalamineWorkbook.from_path(path) as book:
            about = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            visible = [each.name for each in about if each.visible == SheetVisibleEnum.Visible]
            names = _named(path, sheet, [each.name for each in about]) if sheet else visible
            merged = path.suffix.lower() != ".ods"
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=merged) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        advice = "Delete what lies far outside the table" if "limit" in str(error) else "Save it without a password"
        raise InputError(f"{path.name} cannot be opened as a workbook ({error}). {advice}.") from None
    if not sheet:
        tops: dict[str, Rows] = {
            name: _texts(each.to_python(False, 2 * HEADER_WITHIN, preserve_errors=True))
            for name, each in sheets.items()
        }
        names = [_choose(path, tops, required, alone)]
    return stacked(path.name, {name: _sheet(path, sheets[name], required, unsaved) for name in names})
