"""What every function and every result has in common."""

import inspect
import pickle
import re
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import screeneval as se
from support import EXAMPLES, REFERENCE, REPORTS, analyse, refusal, stopped, wording

SMALL = {"sizes": 200, "shares": [0.2, 0.4], "correlations": "low", "replicates": 50}


def example(report, **changes):
    if report == "srs_simulation":
        return se.srs_simulation(**SMALL | changes)
    return analyse(report, EXAMPLES / f"{report}.yaml", **changes)


@pytest.mark.parametrize("report", [name for name in REPORTS if name != "srs_simulation"])
def test_a_call_gives_what_the_command_writes(report, default, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result, built = example(report), default(report)
    assert result.to_dict() == built.results
    assert " ".join(result.verdict.split()) in built.text
    assert set(result.figures) == {path.stem for path in built.folder.glob("figures/*.svg")}
    assert all(isinstance(figure, Figure) for figure in result.figures.values())
    assert set(result.tables) == {path.stem for path in built.folder.glob("tables/*")}
    for name, table in result.tables.items():
        saved = built.table(name)
        assert list(table) == list(saved)
        numbers = saved.select_dtypes("number").drop(columns="Item", errors="ignore")
        pd.testing.assert_frame_equal(table[list(numbers)], numbers, check_dtype=False)
    assert capsys.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_a_call_checks_as_the_command_does(tmp_path):
    message = stopped(se.mcnemar, diseased="1,2,3", unverified="at randm")
    assert refusal("mcnemar", tmp_path, diseased="1,2,3", unverified="at randm").startswith(message)
    assert "Did you mean `margin`" in stopped(se.mcnemar, diseased=[1, 2, 3], margn=0.9)
    assert stopped(se.mcnemar, data="x.csv", new=pd.Series(["P001"])) == "`new` takes names, not a column's values."
    assert "by name" in stopped(se.mcnemar, [1, 2, 3])
    assert "a path or a DataFrame" in stopped(se.mcnemar, data=np.zeros((2, 3)))
    assert se.mcnemar(diseased=np.array([1, 2, 3]), unverified="at random", alpha="1%").settings.alpha == 0.01


@pytest.mark.parametrize("report", REPORTS)
def test_help_and_tab_lead_everywhere(report):
    function, result = getattr(se, report), example(report)
    assert set(inspect.signature(function).parameters) == {field.name for field in fields(result.settings)}
    assert all(f"\n{name} : " in function.__doc__ for name in inspect.signature(function).parameters)
    assert {"verdict", "tables", "figures", "data", "to_dict", *filter(str.isidentifier, result)} <= set(dir(result))
    assert not any(isinstance(getattr(result, name), np.ndarray) for name in dir(result))
    assert isinstance(result.data, pd.DataFrame)
    assert repr(result).startswith(result.headline)


def test_a_wrong_name_is_named():
    trial = example("mcnemar")
    assert not hasattr(trial, "sensitivity_new")
    with pytest.raises(KeyError, match="Did you mean `true_positive_ratio`"):
        trial["true_positive_rate"]
    with pytest.raises(KeyError, match="no table `rates`"):
        trial.tables["rates"]
    with pytest.raises(AttributeError, match="rerun"):
        trial.margin = 0.9


def test_the_rows_come_back_in_words_and_can_be_analysed_again():
    trial = analyse("mcnemar", EXAMPLES / "synthetic_trial.yaml")
    assert set(trial.data["disease"]) == {"positive", "negative", "missing"}
    assert set(trial.data["ai"]) == {"positive", "negative", "indeterminate"}
    trial = trial.rerun(unverified="negative")
    dense = se.mcnemar(data=trial.data.query("density == 'dense'"), cluster="woman", unverified="negative")
    by_density = trial.tables["subgroups"].set_index("Subgroup")
    assert dense.true_positive_ratio.low == pytest.approx(by_density["True-positive ratio low"]["dense"])


def test_other_columns_are_numbers_unless_they_are_ids(write):
    rows = se.mcnemar(data=write("id,age,new,old,disease\n007,51,1,1,1\n7,,1,0,1\n")).data
    assert (rows["id"].tolist(), rows["age"].mean()) == (["007", "7"], 51)


def test_a_later_edit_of_the_dataframe_does_not_reach_the_result():
    rows = pd.DataFrame({"new": [1, 1], "old": [1, 0], "disease": [1, 1]})
    trial = se.mcnemar(data=rows)
    rows.loc[1, "old"] = 1
    assert trial.rerun().true_positive_ratio.value == 2


@pytest.mark.parametrize("report", REPORTS)
def test_a_result_can_be_stored(report):
    result = example(report)
    assert pickle.loads(pickle.dumps(result)).rerun().to_dict() == result.to_dict()


def test_a_key_with_a_value_for_each_modality_gives_them_all():
    roc = example("reader_roc")
    assert roc.auc == {name: roc[f"auc[{name}]"] for name in ("Unaided", "With AI")}


def test_an_auc_waits_for_no_bootstrap_and_no_figure():
    code = f"""import sys, screeneval as se
assert "pandas" not in sys.modules
import screeneval.roc.readers
screeneval.roc.readers.Cases.resamples = None
roc = se.reader_roc(data={str(REFERENCE / "hanley_mcneil_1982.csv")!r})
print(roc.auc.value, roc, "matplotlib" in sys.modules)"""
    assert re.match(r"(?s)0.893.*False\n$", subprocess.check_output([sys.executable, "-c", code], text=True))


@pytest.mark.parametrize(
    ("report", "changes"),
    [
        ("mcnemar", {"screened": 9000, "margin": 0.5}),
        ("mcnemar", {"diseased": "0,0,0,4", "nondiseased": "1,9,2,50", "verification": "complete"}),
        ("sample_size", {"planned": 3000, "attendance": 0.9, "false_positive_old": 0.1, "false_positive_new": 0.2}),
        ("srs_simulation", {}),
        ("case_set", {"size": 60, "minimum": 3}),
        ("reader_roc", {"margin": 0.05}),
    ],
)
def test_condition_and_unit_reword_everything(report, changes):
    result = example(report, condition="glaucoma", unit=["eye", "eyes"], **changes)
    text = wording(result, figures=True).replace("cancer |", "")  # the example's own column
    text = text.replace("early detection of cervical cancer", "")  # the title of a paper
    assert not re.findall(r"(?i).{20}(?:cancer|people|participant|examinations).{20}", text)
    assert all(words in text for words in ("glaucoma", "eyes"))
    assert result.to_dict() == example(report, **changes).to_dict()


def test_a_condition_alone_reads_as_its_cases():
    trial = se.mcnemar(diseased=[50, 20, 5], condition="CIN2+")
    assert trial.headline == "The new test found more cases of CIN2+ than the old test."
    plan = example("case_set", condition="tuberculosis")
    assert re.fullmatch(
        r"Draw 200 cases: \d+ cases with tuberculosis and \d+ cases without tuberculosis.", plan.headline
    )
    assert "no tuberculosis/recalled" in wording(plan)
    assert plan.tables["allocation"]["Stratum"].tolist() == list(plan.allocation)
    export = analyse("mcnemar", EXAMPLES / "synthetic_trial.yaml", condition="glaucoma", unit="eye,eyes")
    text = wording(export, figures=True).replace("early detection of cervical cancer", "")
    assert not re.search("(?i)cancer[^ ]|cancer [^|]|people|screens", text)
