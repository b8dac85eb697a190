import io
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.text import Text

from screeneval.display import figures
from screeneval.display.canvas import rendered
from screeneval.display.tables import Table
from support import build, refusal

AWKWARD = ["=1+1 <b>A&B</b> $x$ #1 @ref *z* | _u", "_Łódź -- 'a' \"b\" \\n [c](d) `e` ~f~ -1 ... //g {h}"]


@pytest.mark.parametrize("label", [*AWKWARD, "乳腺"])
def test_a_label_comes_out_as_typed(label, write, tmp_path):
    if label == "乳腺" and not any("CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("no Chinese font is installed")
    rows = pd.DataFrame(
        {"new": [1, 1, 0, 1], "old": [1, 0, 1, 1], "disease": [1, 1, 0, 1], "site": [label, label, label, "b"]}
    )
    data = write(rows.to_csv(index=False), label.replace("/", "") + ".csv")
    built = build(
        "mcnemar", tmp_path / "out", "--to", "html,pdf,docx", data=data, subgroup="site", title=label, new_label=label
    )
    word = zipfile.ZipFile(built.folder / "report.docx")
    document = ElementTree.fromstring(word.read("word/document.xml"))
    for text in (built.text, built.pdf_text, "".join(document.itertext())):
        assert text.replace(" ", "").count(label.replace(" ", "")) >= 8
        assert data.name.replace(" ", "") in text.replace(" ", "")
    assert len(document.findall(".//{*}tbl")) >= 6
    assert sum(name.endswith(".png") for name in word.namelist()) == len(list(built.folder.glob("figures/*.png"))) >= 4
    assert built.table("subgroups")["Subgroup"].str.removeprefix("'").isin([label]).any()


@pytest.mark.parametrize("label", ["$x^$", "_hidden"])
def test_figures_show_labels_as_typed(label):
    figure = figures.lines({label: ([0, 1], [0, 1])}, label, "y")
    rendered(figure, "svg")
    assert [text.get_text() for text in figure.findobj(Text)].count(label) == 2


@pytest.mark.parametrize("parameter", ["title", "new_label"])
def test_a_character_without_a_font_is_a_message(parameter, tmp_path):
    message = refusal("mcnemar", tmp_path, diseased="1,2,3", **{parameter: "a\U000e5000"})
    assert "No font" in message
    assert "U+E5000" in message


def test_no_text_in_a_csv_is_a_formula():
    frame = pd.DataFrame({"=head": ["=1+1", "+a", "-b", "@c", " =d"], "number": [-1.5] * 5})
    saved = pd.read_csv(io.StringIO(Table(frame, "").csv()), header=None)
    assert saved[0].str.startswith("'").all()
    assert (saved[1][1:] == "-1.5").all()
