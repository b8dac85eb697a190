import numpy as np
import pytest

import screeneval as se
from screeneval.errors import InputError
from screeneval.inputs.strata import cases_on_hand
from support import stopped

# Format 1 of the key, as issued. Users keep such files for years, so this text must never be edited.
KEY = "case,id,disease,stratum,population,readers,modalities\n" + "".join(
    f'KXTB-{n},00{n},{n // 5},\'=a,{30 if n > 4 else 900},"[""Ann"", ""Bo"", ""Cy""]","[""Modality 1""]"\n'
    for n in range(1, 9)
)
LONG = "case,disease,stratum,rating\n" + "".join(f"{n},{n // 4},{'ab'[n % 2]},{n}\n" for n in range(8))


def worklist(reader, rows):
    return "reader,session,order,case,modality,rating\n" + "".join(
        f"{reader},1,1,{case},Modality 1,{rating}\n" for case, rating in rows
    )


def test_every_row_is_accounted_for(write):
    whole = [(f"KXTB-{n}", n) for n in range(1, 9)]
    write(worklist("Ann", whole), "back/1.csv")
    write(worklist("BO ", [("kxtb-1", ""), *whole[1:7], whole[1], ("KXTB-7", 0), ("KXTB-99", 3)]), "back/2.csv")
    write("", "back/~$2.xlsx")
    ratings = se.reader_roc(data=write("", "back/notes.docx").parent, key=write(KEY, "key.csv"))
    assert ratings.tables["audit"].to_numpy().tolist() == [
        ["Ann", 8, 0, 0, 0, 0],
        ["Bo", 5, 2, 1, 2, 1],
        ["Cy", 0, 8, 0, 0, 0],
    ]
    assert ratings.tables["strata"].to_numpy().tolist() == [["non-cancer/=a", 4, 3, 900, 1], ["cancer/=a", 4, 2, 30, 1]]
    assert "notes.docx" in ratings.cautions[1]
    assert ratings.data["use"].value_counts(sort=False).tolist() == [13, 1, 1, 2, 1, 0, 0]
    lost = "(missing: 10; duplicate, same: 1; duplicate, conflicting: 2; unknown case: 1). One other reader gave no"
    assert lost in ratings.paragraphs["results"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(f"BBBB-{n}", n) for n in range(1, 9)], "this study's key"),
        ([(f"KXTB-{n}", "") for n in range(1, 9)], "no rating yet"),
        ([(f"KXTB-{n}", n) for n in range(1, 6)], "Ann has 1 usable.*stratum cancer/=a"),
        ([(f"KXTB-{n}", "high") for n in range(1, 9)], "row 2: 'high' is not a number.*`scale`"),
    ],
)
def test_unusable_worklists_are_explained(write, rows, message):
    with pytest.raises(InputError, match=message):
        se.reader_roc(data=write(worklist("Ann", rows)), key=write(KEY, "key.csv"))


def test_labels_follow_the_scale_not_the_alphabet(write):
    path = write("disease,rating,count\n0,Low,3\n0,high,1\n1,low,1\n1,HIGH,2\n1,unread,1\n")
    ratings = se.reader_roc(data=path, scale=["low", "high"], codes={"rating": {"missing": ["unread"]}})
    assert ratings.data["rating"].tolist()[:4] == [1, 2, 1, 2]
    assert ratings.tables["audit"][["Ratings used", "Missing"]].to_numpy().tolist() == [[7, 1]]
    with pytest.raises(InputError, match="'unread' is not in `scale`"):
        se.reader_roc(data=path, scale=["low", "high"])


def test_both_classes_may_use_the_same_stratum_names(write):
    sizes = write('disease,stratum,population\nyes,B,4\nyes,a,3\nno,a,"30,232"\nno,b,2\nno,c,0\n', "p.csv")
    assert se.reader_roc(data=write(LONG), population=sizes).tables["strata"]["Population"].tolist() == [30232, 2, 3, 4]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ("stratum,population\na,5\nb,5\n", "both classes have a stratum 'a'"),
        ("disease,stratum,population\n0,a,5\n0,b,5\n1,a,5\n", "nothing for these strata: cancer/b"),
        ("disease,stratum,population\n0,a,5\n0,b,5\n1,a,5\n1,b,5\n0,c,5\n", "'non-cancer/c', which is empty"),
        ("disease,stratum,population\n0,a,5\n0,A,5\n", "twice"),
    ],
)
def test_populations_must_match_the_strata(write, sizes, message):
    with pytest.raises(InputError, match=message):
        se.reader_roc(data=write(LONG), population=write(sizes, "p.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + "0,1,a,5\n", "different disease status"),
        (LONG + "".join(f"{n},{n // 4},a,9\n" for n in range(6)), "name it as `reader`"),
        (LONG + "9,,a,5\n", "every row needs a disease status"),
        (LONG + "".join(f"{n},0,a,\n" for n in range(8, 17)), "Most ratings are missing: 9, against 8"),
        (LONG + ",0,a,1\n" * 9, "9 of 17 rows have no case ID"),
        (LONG + "NA,0,a,1\n" * 2, "'NA' is in 2 rows"),
        (LONG.replace("case", "who"), "no `case` or `count` column"),
        ("reader,disease,rating\nA,0,1\nB,1,2\n", "need a `case` column"),
        ("case,disease,rating\n1,0,1\n2,0,2\n", "no usable cases with the disease"),
        ("disease,rating,count\n0,1,90000000000\n1,2,5\n", "from 0 to 10,000,000,000"),
        ("case,reader,disease,rating\n" + "".join(f"1,r{n},0,1\n" for n in range(201)), "more than 200"),
    ],
)
def test_bad_ratings_are_explained(write, content, message):
    with pytest.raises(InputError, match=message):
        se.reader_roc(data=write(content))


def test_the_registrys_rows_add_up(write):
    rows = "1,p,0,a\n2,q,1,a\n,r,0,a\n4,,0,a\n5,s,,a\n6,t,0,\n7,u,0,other\n\n8,p,0,A\n9,v,0,a\n"
    study = {"codes": {"stratum": {"missing": ["other"]}}, "size": 8}
    assert "cancer/a has 1" in stopped(se.case_set, data=write(f"id,person,disease,stratum\n{rows}"), **study)
    more = "".join(f"{n},w{n},{int(n < 13)},a\n" for n in range(10, 15))
    plan = se.case_set(data=write(f"id,person,disease,stratum\n{rows}{more}"), **study)
    assert dict(plan.tables["exclusions"].to_numpy().tolist()) == {
        **dict.fromkeys(["Blank row", "No ID", "No person", "No disease status"], 1),
        **{"No stratum": 2, "Another examination of the same person": 1, "Eligible": 8},
    }
    assert plan.data["case"].notna().tolist() == (plan.data["excluded"] == "").tolist()


@pytest.mark.parametrize(("blanks", "stops"), [(8, False), (9, True)])
def test_a_registry_that_is_mostly_excluded_stops_the_run(write, blanks, stops):
    path = write("id,disease\n" + "".join(f"{n},{n % 2 if n < 8 else ''}\n" for n in range(8 + blanks)))
    if stops:
        assert "9 of 17 rows would be excluded, most often for having no disease" in stopped(
            se.case_set, data=path, size=4
        )
    else:
        assert se.case_set(data=path, size=8).size == 8


def test_a_pilot_is_matched_to_the_registry_by_name(write):
    registry = write("id,disease,stratum\n" + "".join(f"{n},{n % 2},{'ab'[n % 4 // 2]}\n" for n in range(400)), "r.csv")
    pilot = write("disease,stratum,rating,count\n1,B,4,9\n0,B,1,9\n0,A,1,5\n0,A,3,5\n1,A,2,9\n")
    assert (se.case_set(data=registry, pilot=pilot, size=60).strata["spread"] > 0).tolist() == [
        True,
        False,
        False,
        False,
    ]


def test_cases_on_hand_by_class_and_by_stratum():
    names, weights = ["non-cancer/a", "non-cancer/b", "cancer/a", "cancer/c"], np.array([0.5, 0.5, 0.3, 0.7])
    assert cases_on_hand({"B": 5, "cancers": 10, "cancer/c": 4}, names, weights).tolist() == [np.inf, 5, 3, 4]


def test_a_modality_must_be_one_that_was_issued(write):
    with pytest.raises(InputError, match="'AI' is not a modality in the key"):
        se.reader_roc(
            data=write(worklist("Ann", [("KXTB-1", 1)]).replace("Modality 1", "AI")), key=write(KEY, "key.csv")
        )
