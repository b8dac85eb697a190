import zipfile

import openpyxl
import pytest
import xlsxwriter

import screeneval as se
from support import stopped

HEADER = ["site", "new", "old", "disease"]
ROWS = [["a", 1, 1, 1], ["a", 1, 0, 1], ["b", 0, 1, 0], ["b", 0, 0, 0]]
TABLE = [HEADER, *ROWS]


@pytest.fixture
def book(tmp_path):
    def book(hidden=(), merged=None, **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
            if merged:
                sheet.merge_cells(merged)
        workbook.save(tmp_path / "trial.xlsx")
        return tmp_path / "trial.xlsx"

    return book


def people(path, **parameters):
    return se.mcnemar(data=path, **parameters).counts.sum(axis=None)


@pytest.mark.parametrize(
    "other",
    [
        TABLE,
        [["site", "new", "old", "cancer"], *ROWS],
        [["centre", "ai", "reader", "cancer", "age"], *([*row, 50] for row in ROWS)],
        ROWS,
    ],
    ids=["same", "one header differs", "all headers differ", "no header"],
)
def test_a_sheet_that_may_hold_more_of_the_table_is_never_passed_over(book, other):
    path = book(first=TABLE, second=other)
    assert "'first', 'second' may each hold" in stopped(people, path)
    assert people(path, sheet="first") == 4


def test_notes_a_dictionary_and_a_hidden_draft_are_passed_over(book):
    dictionary = [["variable", "code", "meaning"], *([name, 1, "text"] for name in HEADER)]
    path = book(
        draft=TABLE[:3], notes=[["Locked in 2026"]], dictionary=dictionary, empty=[], final=TABLE, hidden=["draft"]
    )
    assert se.mcnemar(data=path).note == "Read from the sheet 'final' of trial.xlsx."
    assert (people(path), people(path, sheet="draft")) == (4, 2)
    assert "Did you mean `final`" in stopped(people, path, sheet="finall")


def test_sheets_are_stacked_by_their_columns_names(book):
    path = book(**{"North, 2025": TABLE, "South": [["Title"], *(row[::-1] for row in TABLE), [0, "?", 0, "b"]]})
    assert people(path, sheet="North, 2025") == 4
    assert "row 7 of sheet 'South'" in stopped(people, path, sheet=["North, 2025", "South"])
    trial = se.mcnemar(data=path, sheet=["North, 2025", "South"], codes={"old": {"negative": ["?"]}})
    assert trial.counts.sum(axis=1).tolist() == [2, 2, 2, 3]
    assert "sheets 'North, 2025' and 'South'" in trial.note


@pytest.mark.parametrize(("cell", "message"), [("#N/A", "spreadsheet's error"), ("=B2", "no saved value")])
@pytest.mark.parametrize("column", range(4))
def test_a_cell_without_a_value_stops_the_run_only_where_it_is_used(book, cell, message, column):
    path = book(data=[*TABLE, [cell if at == column else value for at, value in enumerate(ROWS[0])]])
    said = stopped(people, path, subgroup="site", unverified="negative")
    assert all(words in said for words in (f"`{HEADER[column]}`, row 6", message))
    assert column or people(path) == 5


@pytest.mark.parametrize(("values", "saved"), [((0, 0), False), ((1, 0), True)])
def test_a_librarys_stand_in_zeros_are_not_values(tmp_path, values, saved):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for at, row in enumerate(TABLE):
            sheet.write_row(at, 0, row)
        for at, value in enumerate(values, 1):
            sheet.write_formula(at, 3, "=C2", None, value)
    assert people(tmp_path / "t.xlsx") == 4 if saved else "no saved value" in stopped(people, tmp_path / "t.xlsx")


def test_a_merged_cell_holds_for_all_its_rows(book):
    trial = se.mcnemar(data=book(data=TABLE, merged="A2:A3"), subgroup="site")
    assert trial.tables["subgroups"]["Listed"].tolist() == [2, 2]


def test_a_small_file_that_would_fill_the_memory_is_refused(book):
    workbook = openpyxl.load_workbook(path := book(data=TABLE))
    workbook.active["XFD1048576"] = "x"
    workbook.save(path)
    assert "far outside the table" in stopped(people, path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("filler", "")
        archive.getinfo("filler").file_size = 2 * 10**9
    assert "unpacks to more than the limit" in stopped(people, path)
