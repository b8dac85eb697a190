import numpy as np
import pytest

from screeneval.errors import InputError
from screeneval.inputs import kinds
from screeneval.inputs.convert import convert
from screeneval.inputs.parameters import declarations, read_study_file

CELL = """
rate: Probability = 0.5  # a rate
n: Count = 1
label: str = None
data: Path = None
codes: Codes = None
plain = 2.5
"""
DECLARED = declarations(CELL)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ("5%", kinds.Probability, 0.05),
        ("0,5 %", kinds.Probability, 0.005),
        ("0,005", kinds.Probability, 0.005),
        ("1e-3", kinds.Probability, 0.001),
        ("−0.1", kinds.Correlation, -0.1),
        ("010", int, 10),
        ("55,000", kinds.Count, 55000),
        ("55 000", kinds.Count, 55000),
        (10.0, kinds.Count, 10),
        ("10, 21,24", list[kinds.Count], [10, 21, 24]),
        ("[1, 2]", list[int], [1, 2]),
        ("0,1; 0,3", list[float], [0.1, 0.3]),
        (200, list[int], [200]),
        ("No", bool, False),
        ("Mid-P", kinds.Variant, "midp"),
        ("best", kinds.Allocation, "best"),
        ("{a: 3}", kinds.Allocation, {"a": 3}),
        ("{x: {positive: [0, 4a, no]}}", kinds.Codes, {"x": {"positive": ["0", "4a", "no"]}}),
        ("3", float | None, 3.0),
        (np.array([1, 2]), list[kinds.Count], [1, 2]),
        ("a, b", kinds.Names, "a, b"),
        (("a", 2), kinds.Names, ["a", "2"]),
        ("eye,eyes", kinds.Unit, ["eye", "eyes"]),
        ("-3,3", kinds.Ends, [-3, 3]),
    ],
)
def test_values_are_understood(value, kind, expected):
    assert convert(value, kind, "x") == expected


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        ("nan", float, "not a number"),
        (float("nan"), kinds.Probability, "not a number"),
        ("1e999", float, "not a number"),
        ("90", kinds.Probability, "0.9 or 90%"),
        ("0.1", kinds.RatioMargin, "it is a ratio"),
        ("1,250", float, "decimal comma or a thousands comma"),
        ("1.000", kinds.Count, "fraction or thousands"),
        ("10,-1,3", list[kinds.Count], "from 0"),
        ("10,2.5,3", list[kinds.Count], "whole number"),
        ("1,000", list[int], "commas only separate"),
        (True, kinds.Count, "true or false"),
        ("exakt", kinds.Variant, "Did you mean `exact`"),
        ("{x: {postive: [1]}}", kinds.Codes, "Did you mean `positive`"),
        ("eye", kinds.Unit, "a singular and a plural"),
        (" ", kinds.Noun, "blank"),
        ("5,5", kinds.Ends, "lowest and the highest"),
        ("{a: 1, b: x}", kinds.Allocation, "b`: 'x' is not a number"),
        ("10000000", kinds.Replicates, "1,000,000"),
    ],
)
def test_bad_values_are_named(value, kind, message):
    with pytest.raises(InputError, match=f"`x.*{message}"):
        convert(value, kind, "x")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_study_file_is_read_as_text(write, encoding):
    path = write("rate: 1e-3 # low\r\nn: 010\r\nlabel: no é\r\ndata: a b.csv\r\ncodes:\r\n".encode(encoding), "s.yaml")
    expected = {"rate": 0.001, "n": 10, "label": "no é", "data": path.parent.resolve() / "a b.csv", "codes": None}
    assert read_study_file(path, DECLARED) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("n: 1\nn: 2", "line 2: `n` is given twice"),
        ("rates: 0.1", "Did you mean `rate`"),
        ("label: Trial #1", "would cut this value short"),
        ("label: a: b", "put single quotes"),
        ("rate:", "`rate` needs a value"),
        ("label: " + "[" * 100_000, "nested 20 deep"),
        ("label: &a [*a]", "recursive"),
        ("# nothing", "no `name: value` lines"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_study_files_are_explained(write, content, message):
    with pytest.raises(InputError, match=message):
        read_study_file(write(content, "s.yaml"), DECLARED)


def test_a_derived_default_is_refused():
    with pytest.raises(InputError, match="`b` depends on `a`"):
        declarations("a = 1\nb = 2 * a")


def test_an_alias_may_repeat_codes(write):
    path = write("codes: {a: &scale {positive: [4, 5]}, b: *scale}", "s.yaml")
    assert read_study_file(path, DECLARED)["codes"]["b"] == {"positive": ["4", "5"]}


def test_a_long_value_is_not_repeated_in_the_message():
    with pytest.raises(InputError) as caught:
        convert([["x" * 1000] * 1000] * 1000, str, "title")
    assert len(str(caught.value)) < 200
