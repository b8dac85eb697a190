"""What a row stands for is settled before it is counted, and an ordinary file needs no settling."""

import numpy as np
import pandas as pd
import pytest

import screeneval as se
from support import stopped


def people(rows, seed=1):
    """A table that each of the four reports that read one can take."""
    rng, disease = np.random.default_rng(seed), np.arange(rows) % 2
    results = {test: (rng.random(rows) < 0.2 + 0.6 * disease).astype(int) for test in ("new", "old")}
    return pd.DataFrame({"disease": disease, **results, "rating": (rng.normal(size=rows) + disease).round(2)})


def ordinary(rows, seed):
    rng = np.random.default_rng(seed)
    return {
        "age": rng.integers(40, 75, rows),
        "weight": rng.normal(72, 13, rows).round(),
        "weight_kg": rng.normal(72, 13, rows).round(1),
        "Body weight": rng.normal(160, 30, rows).round(),
        "screen_date": rng.choice(pd.date_range("2021-01-01", periods=30).astype(str), rows),
        "site": rng.choice(["North", "South"], rows),
        "site_id": rng.integers(1, 15, rows),
        "radiologist_id": rng.choice([f"R{n:03}" for n in range(14)], rows),
        "RadID": rng.integers(100, 120, rows),
        "n_previous_screens": rng.integers(0, 6, rows),
        "tumour_mm": rng.integers(2, 40, rows),
        "woman": rng.integers(0, 2, rows),
        "No": np.arange(1, rows + 1),
        "n": np.arange(1, rows + 1),
        "patient_age": rng.integers(40, 75, rows),
        "SCRDT": rng.integers(22000, 22200, rows),
        "dob": rng.choice(pd.date_range("1960-01-01", periods=200).astype(str), rows),
        "endoscopist_id": rng.integers(100, 140, rows),
        "overweight": rng.integers(0, 2, rows),
        "wt": np.where(rng.random(rows) < 0.12, 999, rng.normal(72, 13, rows).round(1)),
        "uric_acid": rng.integers(200, 400, rows),
        "notes": rng.choice(["", "seen", "recalled, benign"], rows),
    }


CALLS = {
    "mcnemar": lambda rows, **more: se.mcnemar(data=rows.drop(columns="rating"), **more),
    "reader_roc": lambda rows, **more: se.reader_roc(data=rows.assign(case=range(len(rows))), **more),
    "case_set": lambda rows, **more: se.case_set(data=rows.assign(id=range(len(rows))), size=8, **more),
    "srs_simulation": lambda rows, **more: se.srs_simulation(data=rows, sizes=100, shares=0.5, **more),
}


@pytest.mark.parametrize("rows", [24, 60, 2000])
@pytest.mark.parametrize("report", CALLS)
def test_ordinary_columns_raise_no_question(report, rows):
    for seed in range(3):
        for columns in (everything := ordinary(rows, seed), *({name: cells} for name, cells in everything.items())):
            assert len(CALLS[report](people(rows, seed).assign(**columns)).data) == rows


ROW = np.arange(120)
LOOKALIKES = {
    "patient_id": ROW // 4,
    "PatientID": np.where(ROW == 7, 3, ROW),
    "NHS number": ROW % 100,
    "subject": [f"{chr(97 + n % 26)}" for n in ROW],
    "lopnr": 1000 + ROW % 77,
    "xyz": ROW // 2,
    "RANDNO": ROW % 99,
    "Hospital No": ROW // 12,
    "site_patient_id": ROW % 99,
    "sampweights": 1 + ROW % 3,
    "inv_prob": 1 + ROW % 3,
    "WTMEC2YR": 9000 + 500 * ROW,
    "pseudonym": [f"X{n % 97:04}" for n in ROW],
    "weight": np.where(ROW % 3, 1.0, 12.5),
    "Weight": np.where(ROW % 3, 48.0, 95.0),
    "sampling_wt": 50 + ROW / 3,
    "IPW": 1 + ROW / 50,
    "pweight": np.where(ROW % 3, 1, 4),
}


@pytest.mark.parametrize("name", LOOKALIKES)
@pytest.mark.parametrize("report", CALLS)
def test_a_weight_or_a_repeated_person_stops_the_run_until_it_is_ignored(report, name):
    rows = people(120).assign(**{name: LOOKALIKES[name]})
    assert f"column `{name}`: this looks like" in stopped(CALLS[report], rows)
    assert len(CALLS[report](rows, ignore=name).data) == 120


@pytest.mark.parametrize(
    "name",
    ["n", "N", "women", "_FREQ_", "Number of women", "antal", "value", "Total", "group_size", "n_women_age_group"],
)
@pytest.mark.parametrize("by", [[], ["site"], ["site", "screen_date"]])
def test_counts_under_any_name_stop_the_run_until_they_are_named(name, by):
    rows = people(2000).assign(**ordinary(2000, 1))
    counts = rows.groupby([*by, "new", "old", "disease"]).size().rename(name).reset_index()
    counts["percent"] = 100 * counts[name] / 2000 + np.arange(len(counts)) / 1e6
    assert f"column `{name}`: this looks like the number" in stopped(se.mcnemar, data=counts)
    assert se.mcnemar(data=counts, count=name).to_dict() == se.mcnemar(data=rows).to_dict()


@pytest.mark.parametrize("others", [{"patient": ROW}, {}, {"age": ROW % 37, "date": ROW}])
def test_a_column_called_count_does_not_multiply_single_people(others):
    rows = people(120).drop(columns="rating").assign(count=ROW % 4, **others)
    assert "would multiply them" in stopped(se.mcnemar, data=rows)
    assert [se.mcnemar(data=rows, **{way: "count"}).counts.sum(axis=None) for way in ("count", "ignore")] == [180, 120]


@pytest.mark.parametrize("label", ["Total", "All sites", "Pooled", None])
def test_rows_of_totals_stop_the_run(label):
    rows = people(200).assign(site=np.arange(200) % 3)
    counts = pd.concat([rows, rows.assign(site=label)]).value_counts(["site", "new", "old", "disease"], dropna=False)
    assert "a total of other rows" in stopped(se.mcnemar, data=counts.reset_index())


def test_an_id_in_another_letter_case_is_the_same_person():
    rows = people(120).assign(who=[f"{'Pp'[n % 2]}{n // 4}" for n in ROW])
    assert "belong to 30 clusters" in CALLS["reader_roc"](rows, cluster="who").verdict


def test_a_person_within_a_cluster_is_settled_and_one_across_clusters_is_not():
    rows = people(120).assign(patient=ROW // 2, practice=ROW // 4, machine=ROW % 7)
    assert se.mcnemar(data=rows, cluster="practice").true_positive_ratio.low > 0
    assert "column `patient`" in stopped(se.mcnemar, data=rows, cluster="machine")


def test_a_person_whose_one_case_has_several_readers_is_not_repeated():
    rows = pd.concat(people(60).assign(case=range(60), patient_id=range(100, 160), reader=who) for who in "AB")
    assert se.reader_roc(data=rows).auc.value > 0.5


@pytest.mark.parametrize("blank", ["NA", "NULL", ".", "unknown", "999999", "#N/A"])
def test_a_stand_in_for_no_id_is_not_one_person(blank):
    rows = people(120).assign(who=np.where(ROW % 4, ROW.astype(str), blank))
    for report, role in [("mcnemar", "cluster"), ("reader_roc", "cluster"), ("case_set", "person")]:
        assert "30 rows" in stopped(CALLS[report], rows, **{role: "who"})
    assert (
        CALLS["case_set"](rows, person="who", codes={"who": {"missing": [blank]}}).data["excluded"] == ""
    ).sum() == 90
