import pytest

import screeneval as se
from screeneval.errors import InputError
from screeneval.inputs.yaml_text import load_yaml
from support import stopped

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
        se.mcnemar(data=path, codes=codes and {"new": codes})


def test_the_suggested_codes_settle_it(write):
    path = write(HEADER + "1,0,1,3\n2,0,1,4\n")
    with pytest.raises(InputError) as caught:
        se.mcnemar(data=path)
    lines = (
        str(caught.value)[str(caught.value).index("codes:\n") :]
        .replace("positive: []", "positive: [2]")
        .replace("negative: []", "negative: [1]")
    )
    assert se.mcnemar(data=path, **load_yaml(lines, "")).counts["diseased"].tolist() == [0, 4, 0, 3]


def test_strategies_indeterminate_and_missing_results(write):
    path = write("a,b,c,disease\n1,,0,1\n0,?,0,0\n0,,0,\n0,0,1,1\n0,0,0,\n\n")
    trial = se.mcnemar(data=path, new=["a", "b"], old="a,c", codes={"B": {"indeterminate": ["?"]}})
    assert trial.data["new"].tolist() == ["positive", "indeterminate", "missing", "negative", "negative"]
    assert "The analysis included 4 people" in trial.paragraphs["results"]
    assert "We excluded 1 who" in trial.paragraphs["methods"]
    assert trial.counts.sum(axis=1).tolist() == [1, 1, 1, 1]
    assert trial.rerun(indeterminate="negative").counts.sum(axis=1).tolist() == [1, 0, 1, 2]


def test_positives_without_a_status_need_a_decision(write):
    trial = se.mcnemar(data=write(HEADER + "1,1,1,5\n1,0,,3\n0,1,0,2\n0,0,,90\n"), unverified="negative")
    assert "3 on the new test only" in stopped(trial.rerun, unverified=None)
    assert "nobody who is negative on both" in stopped(trial.rerun, verification="complete")


def test_a_file_of_positives_has_no_denominator_of_its_own(write):
    trial = se.mcnemar(data=write(HEADER + "1,1,1,5\n1,0,0,3\n0,1,0,2\n0,0,1,1\n"))
    assert "rates" not in trial.tables
    assert [trial.rerun(screened=n).counts.sum(axis=None) for n in (11, 1000)] == [11, 1000]
    assert "already add up to 11" in stopped(trial.rerun, screened=10)


def test_a_repeated_id_needs_a_cluster_and_is_not_shown(write):
    path = write("id,new,old,disease\nsecret,1,1,1\nb,1,0,1\n secret ,0,1,1\n")
    message = stopped(se.mcnemar, data=path)
    assert "row 4: this ID repeats that of row 2" in message
    assert "secret" not in message
    assert (
        "3 screens with cancer that were verified belong to 2 clusters" in se.mcnemar(data=path, cluster="id").verdict
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (HEADER + "1,1,1,2.5\n", {}, "whole number"),
        (HEADER + "1,1,1,-2\n", {}, "whole number"),
        (HEADER + "1,1,1,\n", {}, "whole number"),
        (HEADER + "1,1,1,2\n0,0,0,3\n,,,5\n", {}, "total of other rows"),
        ("new,old,disease,n\n1,1,1,20\n1,0,1,3\n", {}, "looks like the number that each row stands for"),
        ("site," + HEADER + "a,1,1,1,2\nb,1,1,1,3\nTotal,1,1,1,5\n", {}, "row 4: this is a total"),
        (HEADER + "1,1,1,2\n0,0,0,2\n,0,0,5\n", {}, "5 of 9 lack a result"),
        (HEADER + "1,1,0,9\n0,0,0,9\n,1,1,2\n", {}, "2 of the 2 with the disease"),
        ("site," + HEADER + "a,1,1,1,9\na.,1,1,1,9\n", {"subgroup": "site"}, "row 3: 'a.' differs from another"),
        (HEADER + "1,1,1,0\n", {}, "0 of 0"),
        (HEADER + "1,1,,9\n0,0,0,9\n", {"unverified": "negative"}, "Nobody who is positive"),
        (HEADER + "1,1,1,2\n", {"disease": "old"}, "same columns"),
        (HEADER + "1,1,1,2\n", {"sheet": "a"}, "is for a workbook"),
        (HEADER + "1,1,1,2\n", {"ignore": "cuont"}, "Did you mean `count`"),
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
        se.mcnemar(data=write(content), **options)


@pytest.mark.parametrize(("counts", "complete"), [([1, 2], False), ([1, 2, 3, 4], False), ([1, 2, 3], True)])
def test_a_fourth_count_goes_with_complete_verification(counts, complete):
    with pytest.raises(InputError, match="if and only if"):
        se.mcnemar(diseased=counts, verification="complete" if complete else "positives_only")


def test_an_export_that_marks_only_cancers_cannot_be_corrected(write):
    with pytest.raises(InputError, match="set `unverified: negative`"):
        se.mcnemar(data=write(HEADER + "1,1,1,5\n1,1,,30\n0,0,,90\n"), unverified="at_random")
