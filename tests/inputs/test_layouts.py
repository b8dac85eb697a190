"""Wide tables and iMRMC's give what the long table gives."""

import pandas as pd
import pytest

import screeneval as se
from support import ratings, stopped

ROWS = ratings(gains=(1, 2)).round(3).eval("recall = rating > 1")
WANTED = se.reader_roc(data=ROWS, decision="recall")
WIDE = ROWS.pivot(index=["case", "disease"], columns=["modality", "reader"], values=["rating", "recall"])
WIDE = WIDE.set_axis([f"{what}_{who}_{way}" for what, way, who in WIDE.columns], axis=1).reset_index()
TRUTH = ROWS[["case", "disease"]].drop_duplicates().rename(columns={"disease": "rating"})


def columns(what, order="0123"):
    return {way: [f"{what}_R{who}_{way}" for who in (order if way == "B" else "0123")] for way in "AB"}


def same(roc, keys=("auc_difference", "decision_sensitivity_difference")):
    for key in keys:
        assert vars(roc[key]) == pytest.approx(vars(WANTED[key]))
    assert not roc.cautions


@pytest.mark.parametrize("order", ["0123", "3102"])
def test_columns_are_paired_by_their_names(order):
    roc = se.reader_roc(data=WIDE, rating=columns("rating", order), decision=columns("recall"))
    same(roc)
    same(roc.rerun(data=WIDE.drop(columns="case")))
    assert roc.tables["audit"]["Reader"].tolist() == ["R0", "R1", "R2", "R3"]
    assert len(roc.data) == len(ROWS)


def test_columns_whose_names_do_not_agree_are_paired_in_order():
    wide = WIDE.filter(regex="case|disease|rating").set_axis(["case", "disease", *"abcdefgh"], axis=1)
    roc = se.reader_roc(data=wide, rating="{A: [a, b, c, d], B: [e, f, g, h]}", threshold=1.0001)
    same(roc)
    assert roc.tables["audit"]["Reader"][0] == "a / e"
    assert "a column for every reader" in stopped(roc.rerun, rating="{A: [a, b, c], B: [e, f]}")
    assert "name a column twice" in stopped(roc.rerun, rating="{A: [a, b], B: [a, f]}")
    assert "laid out as `rating` is" in stopped(roc.rerun, threshold=None, decision="recall")


def test_tables_that_are_wide_one_way():
    for across, rating in (("reader", "R0, R1, R2, R3"), ("modality", {"A": "A", "B": "B"})):
        index = [name for name in ("reader", "modality", "case", "disease") if name != across]
        same(
            se.reader_roc(
                data=ROWS.pivot(index=index, columns=across, values="rating"), rating=rating, threshold=1.0001
            )
        )


def test_a_message_names_the_wide_tables_own_cell(write):
    path = write(
        WIDE.astype(object).assign(rating_R2_B=WIDE["rating_R2_B"].mask(WIDE.index == 5, "x")).to_csv(index=False)
    )
    assert "column `rating_R2_B`, row 7" in stopped(se.reader_roc, data=path, rating=columns("rating"))


def imrmc(reader="truth", modality="truth"):
    rows = pd.concat([TRUTH.assign(reader=reader, modality=modality), ROWS], ignore_index=True)
    return rows[["reader", "case", "modality", "rating"]].set_axis(
        ["readerID", "caseID", "modalityID", "score"], axis=1
    )


@pytest.mark.parametrize(("reader", "modality"), [("truth", "truth"), (-1, 0)])
def test_imrmcs_tables_and_files_are_read_as_they_are(reader, modality, write):
    rows, preamble = imrmc(reader, modality), 'A study, "with" notes\n' * 60 + "N0: 40\nN1: 40\nBEGIN DATA:\n"
    for data in (
        rows,
        write(rows.to_csv()),
        write(preamble + rows.to_csv(header=False, index=False), "a.imrmc"),
        write((preamble + rows.to_csv(header=False, index=False, sep="\t")).replace("\n", "\r\n"), "b.imrmc"),
        write((preamble + rows.to_csv(header=False, index=False)).replace("\n", "\r"), "mac.imrmc"),
    ):
        same(se.reader_roc(data=data, threshold=1.0001))
    path = write(preamble + rows.drop(3).to_csv(header=False, index=False), "c.imrmc")
    assert "row 146: this case has no truth row" in stopped(se.reader_roc, data=path)
    assert "a different status" in stopped(se.reader_roc, data=pd.concat([rows, rows[:1].assign(score=0)]))


def test_an_order_that_the_names_contradict_is_refused():
    wide, rating = WIDE.rename(columns={"rating_R0_B": "R0 aided"}), columns("rating", "321")
    rating["B"].append("R0 aided")
    assert "look like one reader's columns" in stopped(se.reader_roc, data=wide, rating=rating)
