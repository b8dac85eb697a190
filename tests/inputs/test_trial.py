import pytest

from screeneval.errors import InputError
from screeneval.inputs.kinds import Codes, convert
from screeneval.inputs.trial import read_trial, typed_trial
from screeneval.inputs.yaml_text import load_yaml

HEADER = "new,old,disease,count\n"


@pytest.mark.parametrize(("values", "codes", "named"), [
    ("1 2", None, "'2'"),
    ("0 1 4a", None, "'4a'"),
    ("0 1 -99", None, "'-99'"),
    ("yes no NA", None, "'NA'"),
    ("1 0 -", None, "'-'"),
    ("1 2", {"positive": ["2"]}, "'1'"),
    ("0 1 4", {"positive": ["4"], "negative": ["1"]}, "'0'"),
    ("yes no", {"positive": ["no"]}, "'yes'"),
])  # fmt: skip
def test_a_doubtful_value_stops_the_run(write, values, codes, named):
    path = write(HEADER + "".join(f"{value},0,1,12\n" for value in values.split()))
    with pytest.raises(InputError, match=rf"no agreed meaning: {named} \(12\)"):
        read_trial(path, codes=codes and {"new": codes})


def test_the_suggested_codes_settle_it(write):
    path = write(HEADER + "1,0,1,3\n2,0,1,4\n")
    with pytest.raises(InputError) as caught:
        read_trial(path)
    lines = (
        str(caught.value)[str(caught.value).index("codes:\n") :]
        .replace("positive: []", "positive: [2]")
        .replace("negative: []", "negative: [1]")
    )
    codes = convert(load_yaml(lines, "")["codes"], Codes, "codes")
    assert read_trial(path, codes=codes).tally()[0][:, 0].tolist() == [0, 4, 0, 3]


def test_strategies_indeterminate_and_missing_results(write):
    path = write("a,b,c,disease\n1,,0,1\n0,?,0,0\n0,,0,\n0,0,1,1\n0,0,0,\n\n")
    trial = read_trial(path, ["a", "b"], ["a", "c"], codes={"B": {"indeterminate": ["?"]}})
    assert (trial.excluded, trial.indeterminate, trial.blank_rows, trial.screened, trial.containing) == (
        1,
        1,
        1,
        4,
        None,
    )
    assert trial.tally("positive")[0].sum(axis=1).tolist() == [1, 1, 1, 1]
    assert trial.tally("negative")[0].sum(axis=1).tolist() == [1, 0, 1, 2]
    assert read_trial(path, ["a", "c"], ["a"]).containing == "new"


def test_positives_without_a_status_need_a_decision(write):
    trial = read_trial(write(HEADER + "1,1,1,5\n1,0,,3\n0,1,0,2\n0,0,,90\n"))
    trial.check_verification(False, "negative")
    with pytest.raises(InputError, match="3 on the new test only"):
        trial.check_verification(False, None)
    with pytest.raises(InputError, match="nobody who is negative on both"):
        trial.check_verification(True, "negative")


def test_a_file_of_positives_has_no_denominator_of_its_own(write):
    path = write(HEADER + "1,1,1,5\n1,0,0,3\n0,1,0,2\n0,0,1,1\n")
    assert read_trial(path).screened is None
    assert read_trial(path, screened=1000).tally()[0].sum() == 1000
    with pytest.raises(InputError, match="already add up to 11"):
        read_trial(path, screened=10)


def test_a_repeated_id_needs_a_cluster_and_is_not_shown(write):
    path = write("id,new,old,disease\nsecret,1,1,1\nb,1,0,1\n secret ,0,1,0\n")
    with pytest.raises(InputError, match="row 4: this ID repeats that of row 2") as caught:
        read_trial(path)
    assert "secret" not in str(caught.value)
    assert read_trial(path, cluster="id").tally()[1].sum(axis=(1, 2)).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (HEADER + "1,1,1,2.5\n", {}, "whole number"),
        (HEADER + "1,1,1,-2\n", {}, "whole number"),
        (HEADER + "1,1,1,\n", {}, "whole number"),
        (HEADER + "1,1,1,2\n0,0,0,3\n,,,5\n", {}, "total of the rows"),
        ("new,old,disease,n\n1,1,1,20\n1,0,1,3\n", {}, "looks like a count"),
        (HEADER + "1,1,1,2\n,0,0,3\n", {}, "no negatives"),
        (HEADER + "1,1,1,2\n", {"codes": {"nw": {}}}, "Did you mean `new`"),
        (HEADER + "1,1,1,2\n", {"codes": {"new": {"positive": ["1"], "missing": ["1.0"]}}}, "two meanings"),
        (HEADER + "1,1,1,2\n", {"old": ["NEW"]}, "same columns"),
        ("id,new,old,disease\na,1,1,1\n", {"subgroup": "ID"}, "column of IDs"),
        ("who,new,old,disease\na,1,1,1\n", {"subgroup": "who", "cluster": "who"}, "column of IDs"),
    ],
)
def test_bad_exports_are_explained(write, content, options, message):
    with pytest.raises(InputError, match=message):
        read_trial(write(content), **options)


@pytest.mark.parametrize(("counts", "complete"), [([1, 2], False), ([1, 2, 3, 4], False), ([1, 2, 3], True)])
def test_a_fourth_count_goes_with_complete_verification(counts, complete):
    with pytest.raises(InputError, match="if and only if"):
        typed_trial(counts, None, None, complete)


def test_an_export_that_marks_only_cancers_cannot_be_corrected(write):
    with pytest.raises(InputError, match="set `unverified: negative`"):
        read_trial(write(HEADER + "1,1,1,5\n1,1,,30\n0,0,,90\n")).check_verification(False, "at_random")
