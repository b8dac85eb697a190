import re

import pandas as pd
import pytest
import yaml

from support import EXAMPLES, ROOT, Built, build, reference, refusal, run


def test_the_default_reproduces_the_paper(defaults):
    built = defaults["mcnemar"]
    assert round(built.results["mcnemar_diseased"]["statistic"], 3) == 0.089
    assert round(built.results["mcnemar_nondiseased"]["statistic"], 1) == 9.6
    assert built.results["true_positive_ratio"]["value"] == pytest.approx(31 / 34)
    assert all(
        words in built.text
        for words in ("This is the example", "unknown", "50.4", "does not show that the tests are equivalent")
    )
    assert not [key for key in built.results if key.startswith(("sensitivity", "specificity", "npv"))]


def test_a_users_run_borrows_nothing(tmp_path):
    built = build("mcnemar", tmp_path, diseased="5,9,2")
    assert not re.search(
        r"HIP|Health Insurance|mammography|physical exam", re.sub(r"base64,[\w+/=]+", "", built.everything)
    )
    assert set(built.results) == {"mcnemar_diseased", "true_positive_ratio"}


def test_counts_typed_into_the_parameters_cell_borrow_nothing(tmp_path, write):
    source = (ROOT / "notebooks/mcnemar.ipynb").read_text(encoding="utf-8")
    edited = write(source.replace('"diseased: list[Count] = None', '"diseased: list[Count] = [5, 9, 2]'), "mine.ipynb")
    assert set(build(edited, tmp_path / "out").results) == {"mcnemar_diseased", "true_positive_ratio"}


def test_every_reference_table_gets_a_worded_result(tmp_path, write):
    studies = []
    for row in reference("paired_tables").to_numpy().tolist():
        study = {
            "diseased": row[1:4],
            "nondiseased": row[4:7],
            "screened": row[7],
            "alpha": round(1 - row[8], 2),
            "margin": 0.9,
        }
        studies.append(write(yaml.safe_dump(study), f"{row[0]}.yaml"))
    finished = run("mcnemar", tmp_path / "out", *studies, "--to", "html")
    assert (finished.returncode, finished.stderr) == (0, "")
    texts = {study.stem: Built(tmp_path / "out" / study.stem).text for study in studies}
    for name, text in texts.items():
        assert not re.search(r"\b(nan|inf|None)\b|[( ](\d[\d.]*) to \2\)", text), name
        assert all(each.get("p", 0) <= 1 for each in Built(tmp_path / "out" / name).results.values())
    assert "No cancers were found" in texts["all_zero_diseased"]
    assert "There were no false recalls" in texts["all_zero_nondiseased"]
    assert "is non-inferior to the old test, and is superior" in texts["storm"]
    assert "is not shown to be non-inferior" in texts["no_discordant"]
    assert "is non-inferior to the old test. It is not shown to be superior" in texts["high_concord"]
    assert "disagree about a ratio of 1" in texts["five_zero"]


def test_storm_gives_its_published_rates(tmp_path):
    built = build("mcnemar", tmp_path, EXAMPLES / "storm.yaml", "--to", "html")
    assert (1000 * built.table("rates")["Rate (95% CI)"][:3]).round(1).tolist() == [8.1, 5.3, 2.7]
    assert built.results["mcnemar_diseased"]["p"] < 0.0001


def test_an_export_is_analysed_and_nobody_in_it_is_shown(tmp_path):
    built = build("mcnemar", tmp_path, EXAMPLES / "synthetic_trial.yaml")
    rows = pd.read_csv(EXAMPLES / "synthetic_trial.csv")
    rows = rows[rows["reader_2"].notna() | (rows["reader_1"] == "yes")]
    first = rows["reader_1"] == "yes"
    by_pattern = rows.groupby([first | (rows["ai"] != "clear"), first | rows["reader_2"].isin([0, 4, 5])])["cancer"]
    cancers = by_pattern.mean() * by_pattern.size()
    assert built.results["true_positive_ratio"]["value"] == pytest.approx(cancers[True].sum() / cancers[:, True].sum())
    assert all(
        name in built.text for name in ("Synthetic", "Indeterminate results", "Subgroups", "Verified only", "sandwich")
    )
    assert not re.search(r"SYN\d{5}", built.everything)


def test_a_strategy_that_contains_the_other(tmp_path):
    built = build(
        "mcnemar",
        tmp_path,
        EXAMPLES / "synthetic_trial.yaml",
        "--to",
        "html",
        new="reader_1,reader_2,ai",
        new_label="three",
    )
    assert "By design, three cannot find fewer cancers" in built.text
    assert "extra false recalls" in built.text


def test_single_against_double_reading_gets_its_margin_verdict(tmp_path, write):
    rows = "1,1,1,100,A\n0,1,1,2,A\n1,0,1,100,B\n0,1,1,2,B\n0,1,1,4,\n0,0,,9,A\n,1,1,3,A\n"
    built = build(
        "mcnemar",
        tmp_path / "out",
        data=write(f"a,b,disease,count,site\n{rows}"),
        new="a",
        old="a,b",
        margin=0.9,
        subgroup="site",
    )
    assert "is non-inferior to the old test, but finds significantly fewer cancers. By design" in built.text
    assert (built.results["heterogeneity"]["statistic"], built.results["heterogeneity"]["df"]) == pytest.approx(
        (0, 1), abs=1e-6
    )
    assert "include 3 cancers" in built.text
    assert "yet most are positive" in built.text


def test_complete_verification_gives_accuracy(tmp_path):
    built = build("mcnemar", tmp_path, diseased="40,25,8,12", nondiseased="60,90,30,2000", verification="complete")
    assert built.results["sensitivity_new"]["value"] == pytest.approx(65 / 85)
    assert built.results["specificity_difference"]["value"] == pytest.approx(-60 / 2180)
    assert built.results["detection_difference"]["value"] == pytest.approx(17 / 2265)
    assert "cannot estimate" not in built.text


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"new_label": "HPV"}, "needs `diseased`"),
        ({"diseased": "1,2,3", "data": "x.csv"}, "cannot be used together"),
        ({"subgroup": "site"}, "needs `data`"),
        ({"data": "absent.csv"}, "There is no file"),
    ],
)
def test_incomplete_studies_are_refused(parameters, message, tmp_path):
    assert message in refusal("mcnemar", tmp_path, **parameters)
