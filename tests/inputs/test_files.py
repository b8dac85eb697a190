import gzip
import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

import screeneval as se
from screeneval.errors import InputError
from screeneval.inputs import header, text
from screeneval.inputs.files import read_table

CLEAN = "id,new,old,disease,site\n007,1,1,1,Malmö\n7,1,0,0,Malmö\nNA,0,1,1,Åre\nNone,0,0,,Åre\n"
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, keep_default_na=False, na_values=[""])


def result(path):
    trial = se.mcnemar(data=path, subgroup="site")
    by_site = trial.tables["subgroups"]
    return trial.counts.to_numpy().tolist(), by_site["Subgroup"].str.lower().tolist(), by_site["Listed"].tolist()


EXPECTED = [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1]], ["malmö", "åre"], [2, 2]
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
    "a note as wide as a row": FRAME.assign(note="a, b, c, d, e, f,\ng").to_csv(index=False),
    "a header of two lines": FRAME.assign(**{"screen\ndate": 1}).to_csv(index=False),
    "a title with a stray quotation mark": f'"My trial\n{CLEAN}',
    "a very long note": FRAME.assign(note="x" * 300_000).to_csv(index=False),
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


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.astype("category"),
        FRAME.astype({"new": bool, "disease": "boolean"}),
        FRAME.astype(object).set_index("site"),
        FRAME.reindex([0, 9, 1, 2, 3]).set_axis([7] * 5),
        FRAME.assign(when=pd.Timestamp("2026-01-01"), notes=[[1], [2], {}, None]),
    ],
)
def test_a_dataframe_of_any_types_gives_the_files_result(frame):
    assert result(frame) == EXPECTED


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.csv.gz", lambda path: FRAME.to_csv(path, index=False, sep=";")),
        ("t.parquet", FRAME.set_index("id").to_parquet),
        ("t.xpt", lambda path: pyreadstat.write_xport(FRAME, str(path))),
    ],
)
def test_other_kinds_of_file(tmp_path, name, save):
    save(tmp_path / name)
    assert result(tmp_path / name) == EXPECTED


def test_a_transport_file_must_be_one_whole_data_set(tmp_path, write):
    pyreadstat.write_xport(FRAME, str(tmp_path / "t.xpt"))
    content = (tmp_path / "t.xpt").read_bytes()
    assert (
        result(write(content.replace("ö".encode(), b"\xf6 ").replace("Åre".encode(), b"\xc5re "), "t.xpt")) == EXPECTED
    )
    for damaged, message in [(content[:-47], "cut short"), (content + content[240:], "several data sets")]:
        with pytest.raises(InputError, match=message):
            result(write(damaged, "t.xpt"))


def test_parquet_columns_that_are_not_used_may_hold_anything(tmp_path):
    table = pa.Table.from_pandas(FRAME).append_column("when", pa.array([2**62] * 4, pa.timestamp("ms")))
    pyarrow.parquet.write_table(table.append_column("lesions", pa.array([[1], [], None, [2]])), tmp_path / "t.parquet")
    assert result(tmp_path / "t.parquet") == EXPECTED


def test_a_gzipped_file_is_not_unpacked_past_the_limit(write, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        result(write(gzip.compress(CLEAN.encode() * 100), "t.csv.gz"))


def test_a_text_is_one_column_if_the_file_has_it():
    frame = FRAME.assign(**{"a, b": FRAME["new"], "a or b": FRAME["new"], "a": 1, "b": 0}).drop(columns="new")
    ratios = [se.mcnemar(data=frame, new=new, unverified="negative").counts for new in ("a, b", "a or b", "b or a")]
    assert [counts.sum(axis=1).tolist() for counts in ratios] == [[1, 1, 1, 1], [1, 1, 1, 1], [2, 2, 0, 0]]


@pytest.mark.parametrize(
    ("suffix", "code", "declared"),
    [
        ("dta", "a", {"missing_user_values": {"new": ["a"]}}),
        ("sav", 9, {"missing_ranges": {"new": [{"lo": 8, "hi": 9}]}}),
    ],
)
def test_a_declared_missing_result_needs_its_meaning(tmp_path, suffix, code, declared):
    path, frame = (
        tmp_path / f"t.{suffix}",
        FRAME.assign(new=pd.Series([1, code, 0, 0], dtype=object if suffix == "dta" else float)),
    )
    getattr(pyreadstat, f"write_{suffix}")(frame, str(path), variable_value_labels={"new": {code: "No"}}, **declared)
    with pytest.raises(InputError, match=r"no agreed meaning: 'No' \(1\)"):
        result(path)
    for meaning in (code, "no"):
        assert (
            se.mcnemar(data=path, codes={"new": {"indeterminate": [meaning]}}).counts.to_numpy().tolist() == EXPECTED[0]
        )


def test_a_declared_missing_rating_is_counted_as_missing(tmp_path):
    frame = pd.DataFrame({"case": range(7), "disease": [0, 0, 0, 1, 1, 1, 0], "rating": [1, 2, 3, 3, 4, 5, 6]})
    pyreadstat.write_sav(frame, str(tmp_path / "t.sav"), missing_ranges={"rating": [6]})
    study = se.reader_roc(data=tmp_path / "t.sav")
    assert (study.auc.value, study.tables["audit"]["Missing"].item()) == (pytest.approx(8.5 / 9), 1)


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
        (CLEAN, "t.parquet", "cannot be opened"),
        (CLEAN, "t.sas7bdat", "cannot be opened"),
        (CLEAN, "t.csv.gz", "cannot be opened"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "t.csv.gz", "cannot be opened"),
        (CLEAN, "t.pdf", "not a kind of table"),
    ],
)
def test_unreadable_files_are_explained(write, content, name, message):
    with pytest.raises(InputError, match=message):
        result(write(content, name))


def test_a_long_value_far_down_is_not_cut(write):
    ids = [*map(str, range(100)), "x" * 200_000 + "1", "x" * 200_000 + "2"]
    table = read_table(write("id\n" + "\n".join(ids)), ["id"])
    assert table.ids("id")[1].tolist() == ids


def test_too_many_rows_are_refused(write, monkeypatch):
    monkeypatch.setattr(header, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="limit is 3"):
        result(write(CLEAN))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,234;0,5;2", [1.234, 0.5, 2]),
        ("1.5; 2 ;−3", [1.5, 2, -3]),
        ("1,234;2;3", "thousands"),
        ("0,5;1.5", "has a point"),
        ("45%;0;5 %", [0.45, 0, 0.05]),
        ("45%;45", "per cent sign"),
        ("1;#DIV/0!", "row 3: #DIV/0! is a spreadsheet's error"),
        ("1;<0.5", "If it is a bound"),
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
    ("last", "message"), [("1,1,1,a,x", "row 300002 has more"), ('1,1,1,"\n1,1,1,"', "stray quotation")]
)
def test_a_file_large_enough_to_be_read_in_chunks_is_checked_too(write, last, message):
    rows = "new,old,disease,site\n" + "1,0,0,ab\n" * 300_000
    assert result(write(rows))[0][1] == [0, 300_000, 0]
    with pytest.raises(InputError, match=message):
        result(write(f"{rows}{last}\n"))
