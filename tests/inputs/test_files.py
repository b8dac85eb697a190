import io

import pandas as pd
import pyreadstat
import pytest

from screeneval.errors import InputError
from screeneval.inputs import files
from screeneval.inputs.files import read_table
from screeneval.inputs.trial import read_trial

CLEAN = "id,new,old,disease,site\n007,1,1,1,Malmö\n7,1,0,0,Malmö\nNA,0,1,1,Åre\nNone,0,0,,Åre\n"
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, keep_default_na=False, na_values=[""])


def result(path):
    trial = read_trial(path, subgroup="site")
    return trial.tally()[0].tolist(), [name.lower() for name in trial.subgroups], trial.tally(subgroup=0)[0].tolist()


EXPECTED = (
    [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1]],
    ["malmö", "åre"],
    [[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0]],
)
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(";1", ";1,0"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "case and spaces": CLEAN.upper().replace(",", " , "),
    "one label spelt otherwise": CLEAN.replace("Malmö", "MALMO\u0308\u00a0", 1),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": f'sep=,\n"My trial, 2026"\nExported by, a, tool, with, many, more, cells\n\n{CLEAN}',
    "points": CLEAN.replace(",1", ",1.0"),
    "spss decimals": CLEAN.replace(",0", ",.000").replace(",1", ",1.000"),
    "words": CLEAN.replace(",1", ",Yes").replace(",0", ",NEG"),
    "signs": CLEAN.replace(",1", ",+").replace(",0", ",-"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a note of two lines": FRAME.assign(note="one, two\nthree").to_csv(index=False),
    "quoted": FRAME.to_csv(index=False, quoting=1),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_files_as_people_save_them(write, form):
    assert result(write(SAVED[form])) == EXPECTED


def test_a_workbook_with_a_title_on_a_later_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "trial.XLSX", engine="xlsxwriter") as writer:
        pd.DataFrame({"Notes": ["none"]}).to_excel(writer, sheet_name="notes")
        FRAME.to_excel(writer, sheet_name="data", startrow=3, startcol=1, index=False)
        writer.sheets["data"].write(0, 0, "My trial")
    assert result(tmp_path / "trial.XLSX") == EXPECTED


def test_two_sheets_of_data_are_ambiguous(tmp_path):
    with pd.ExcelWriter(tmp_path / "trial.xlsx", engine="xlsxwriter") as writer:
        for year in ("2025", "2026"):
            FRAME.to_excel(writer, sheet_name=year)
    with pytest.raises(InputError, match="'2025' and '2026' both"):
        result(tmp_path / "trial.xlsx")


@pytest.mark.parametrize(("suffix", "save"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)])
def test_stata_and_spss_are_read_by_their_labels(tmp_path, suffix, save):
    save(
        FRAME.assign(new=2 - FRAME["new"]),
        str(tmp_path / f"t.{suffix}"),
        variable_value_labels={"new": {1: "yes", 2: "no"}},
    )
    assert result(tmp_path / f"t.{suffix}") == EXPECTED


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        ("new,old,disease,site\n", "t.csv", "no rows"),
        (CLEAN.replace("disease", "diseased"), "t.csv", "no column `disease`.*Did you mean `diseased`"),
        (CLEAN.replace("id,", "NEW,"), "t.csv", "more than one column"),
        (CLEAN.replace("Åre\nN", "Åre, north\nN"), "t.csv", "row 4 has more cells"),
        (CLEAN.replace("Åre\nN", "Åre,,,\nN"), "t.csv", "row 4 has more cells"),
        (CLEAN.replace("Åre\nN", '"Åre\nN'), "t.csv", "never closed"),
        (CLEAN.replace("Åre", '"'), "t.csv", "row 4: a stray quotation mark"),
        (CLEAN.encode("utf-16-le"), "t.csv", "NUL"),
        (CLEAN, "t.xlsx", "cannot be opened"),
        (CLEAN, "t.sav", "cannot be opened"),
        (CLEAN, "t.pdf", "not a kind of table"),
    ],
)
def test_unreadable_files_are_explained(write, content, name, message):
    with pytest.raises(InputError, match=message):
        result(write(content, name))


def test_a_long_value_far_down_is_not_cut(write):
    ids = [*map(str, range(100)), "x" * 100 + "1", "x" * 100 + "2"]
    table = read_table(write("id\n" + "\n".join(ids)), ["id"])
    assert [each.decode() for each in table.unique_ids("id", "")] == ids


def test_too_many_rows_are_refused(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="limit is 3"):
        result(write(CLEAN))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,234;0,5;2", [1.234, 0.5, 2]),
        ("1.5; 2 ;−3", [1.5, 2, -3]),
        ("1,234;2;3", "thousands"),
        ("0,5;1.5", "has a point"),
        ("1;inf", "row 3"),
        ("1;nan", "row 3"),
    ],
)
def test_numbers(write, cells, expected):
    table = read_table(write("x;y\n" + "".join(f"{cell};a\n" for cell in cells.split(";"))), ["x", "y"])
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            table.numbers("x")
    else:
        assert table.numbers("x").tolist() == expected


@pytest.mark.parametrize(
    ("last", "message"), [("1,1,1,a,x", "row 700002 has more"), ('1,1,1,"\n1,1,1,"', "stray quotation")]
)
def test_a_file_large_enough_to_be_read_in_parallel_is_checked_too(write, last, message):
    rows = "new,old,disease,site\n" + "1,0,0,ab\n" * 700_000
    assert result(write(rows))[0][1] == [0, 700_000, 0]
    with pytest.raises(InputError, match=message):
        result(write(f"{rows}{last}\n"))
