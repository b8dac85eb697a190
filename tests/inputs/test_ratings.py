import numpy as np
import pytest

from screeneval.errors import InputError
from screeneval.inputs.pilot import read_pilot
from screeneval.inputs.ratings import read_ratings
from screeneval.inputs.registry import read_registry
from screeneval.inputs.strata import cases_on_hand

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
    ratings = read_ratings(write("", "back/notes.docx").parent, key=write(KEY, "key.csv"))
    assert ratings.audit.to_numpy().tolist() == [["Ann", 8, 0, 0, 0, 0], ["Bo", 5, 2, 1, 2, 1], ["Cy", 0, 8, 0, 0, 0]]
    assert (ratings.strata.names, ratings.strata.sizes.tolist()) == (("non-cancer/=a", "cancer/=a"), [900, 30])
    assert ratings.rated().to_numpy().tolist() == [[4, 4], [3, 2]]
    assert "notes.docx" in ratings.notes[0]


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
        read_ratings(write(worklist("Ann", rows)), key=write(KEY, "key.csv"))


def test_labels_follow_the_scale_not_the_alphabet(write):
    path = write("disease,rating,count\n0,Low,3\n0,high,1\n1,low,1\n1,HIGH,2\n1,unread,1\n")
    ratings = read_ratings(path, scale=["low", "high"], codes={"rating": {"missing": ["unread"]}})
    assert ratings.readings[""]["Reader"][1].tolist() == [0, 0, 0, 1, 0, 1, 1]
    assert ratings.audit["Missing"].tolist() == [1]
    with pytest.raises(InputError, match="'unread' is not in `scale`"):
        read_ratings(path, scale=["low", "high"])


def test_both_classes_may_use_the_same_stratum_names(write):
    sizes = write('disease,stratum,population\nyes,B,4\nyes,a,3\nno,a,"30,232"\nno,b,2\nno,c,0\n', "p.csv")
    assert read_ratings(write(LONG), population=sizes).strata.sizes.tolist() == [30232, 2, 3, 4]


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
        read_ratings(write(LONG), population=write(sizes, "p.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + "0,1,a,5\n", "different disease status"),
        (LONG + "".join(f"{n},{n // 4},a,9\n" for n in range(6)), "name it as `reader`"),
        (LONG + "9,,a,5\n", "every row needs a disease status"),
        (LONG.replace("case", "who"), "no `case` or `count` column"),
        ("reader,disease,rating\nA,0,1\nB,1,2\n", "need a `case` column"),
        ("case,disease,rating\n1,0,1\n2,0,2\n", "no usable cancer cases"),
        ("disease,rating,count\n0,1,90000000\n1,2,5\n", "limit"),
        ("case,reader,disease,rating\n" + "".join(f"1,r{n},0,1\n" for n in range(201)), "more than 200"),
    ],
)
def test_bad_ratings_are_explained(write, content, message):
    with pytest.raises(InputError, match=message):
        read_ratings(write(content))


def test_the_registrys_rows_add_up(write):
    rows = "1,p,0,a\n2,q,1,a\n,r,0,a\n4,,0,a\n5,s,,a\n6,t,0,\n7,u,0,other\n\n8,p,0,A\n"
    registry = read_registry(write(f"id,person,disease,stratum\n{rows}"), codes={"stratum": {"missing": ["other"]}})
    assert registry.excluded == {"Blank row": 1, "No ID": 1, "No person": 1, "No disease status": 1, "No stratum": 2}
    assert (registry.ids.tolist(), registry.strata.sizes.tolist()) == (["1", "2", "8"], [2, 1])
    with pytest.raises(InputError, match="cancer/a has 1"):
        registry.check_strata(2)


def test_a_pilot_is_matched_to_the_registry_by_name(write):
    pilot = read_pilot(write(LONG.replace("\n", ",5\n").replace("rating,5", "rating,count")))
    reordered = type(pilot.strata)(("B", "a", "b", "A"), pilot.strata.diseased)
    assert pilot.matched_to(reordered).stratum.tolist() == [1, 0, 1, 0, 3, 2, 3, 2]


def test_cases_on_hand_by_class_and_by_stratum():
    names, weights = ["non-cancer/a", "non-cancer/b", "cancer/a", "cancer/c"], np.array([0.5, 0.5, 0.3, 0.7])
    assert cases_on_hand({"B": 5, "cancers": 10, "cancer/c": 4}, names, weights).tolist() == [np.inf, 5, 3, 4]


@pytest.mark.parametrize("read", [read_ratings, read_pilot])
@pytest.mark.parametrize(("odd", "message"), [("0", "BI-RADS 0"), ("99", "45 of 99"), ("-9", "45 of -9")])
def test_numbers_that_are_not_on_the_scale_stop_the_run(write, read, odd, message):
    path = write(f"disease,rating,count\n0,1,80\n1,1,5\n0,4,9\n1,4,30\n0,{odd},15\n1,{odd},30\n")
    with pytest.raises(InputError, match=message):
        read(path)
    assert read(path, scale=["1", odd, "4"]).strata.names == ("non-cancer", "cancer")


def test_a_modality_must_be_one_that_was_issued(write):
    with pytest.raises(InputError, match="'AI' is not a modality in the key"):
        read_ratings(write(worklist("Ann", [("KXTB-1", 1)]).replace("Modality 1", "AI")), key=write(KEY, "key.csv"))
