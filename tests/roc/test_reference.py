from math import sqrt

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from screeneval.analysis.reader_roc import ReaderSettings, ReaderStudy
from screeneval.roc.auc import weighted_auc
from screeneval.roc.curves import left_end
from screeneval.roc.imputation import rubin
from screeneval.roc.inference import classic, reader_mean
from screeneval.roc.population import tabulate
from screeneval.roc.readers import Cases, Reading
from support import REFERENCE, ROOT, outside, reference

VALUES = reference("roc_values").query("not quantity.str.startswith('binormal')")
EXPECTED = {key: group.set_index("quantity")["value"].to_dict() for key, group in VALUES.groupby(["dataset", "subset"])}
SINGLE = [key for key, values in EXPECTED.items() if "auc" in values]


def readings(data, **options):
    return ReaderStudy(ReaderSettings.checked({"data": data, **options})).rated


def viper(study):
    return readings(pd.read_csv(outside("viper")).query(f"study == {study!r}"))


def single(dataset, subset):
    chosen = dict(part.split("=") for part in subset.split(";") if "=" in part)
    if chosen:
        study = viper(chosen["study"]) if dataset == "viper" else readings(outside(dataset))
        return study[chosen["modality"]][chosen["reader"]]
    if dataset == "asah":
        return readings(outside("asah"), rating=subset)[""]["Reader"]
    return readings((ROOT / "data/published" if "dmist" in dataset else REFERENCE) / f"{dataset}.csv")[""]["Reader"]


def mcclish(area):
    return (1 + (area - 0.02) / 0.18) / 2


@pytest.mark.parametrize(("dataset", "subset"), SINGLE)
def test_one_reader_agrees_with_proc(dataset, subset):
    reading = single(dataset, subset)
    auc, (noncancer, cancer) = classic([reading.auc()]), reading.distributions()
    area = left_end(noncancer, cancer, 0.8)[0]
    ours = {"auc": auc.value, "delong_se": auc.se, "delong_lo": auc.low, "delong_hi": auc.high}
    ours |= {"pauc_fpf_0_0.2": area, "pauc_fpf_0_0.2_mcclish": mcclish(area)}
    ours["pauc_tpf_0.9_1"] = left_end(cancer[::-1], noncancer[::-1], 0.9)[0]  # the curve's mirror image
    assert ours == pytest.approx(EXPECTED[dataset, subset], abs=1e-9)


@pytest.mark.parametrize(("dataset", "subset"), [key for key, values in EXPECTED.items() if "paired_z" in values])
def test_paired_curves_agree_with_proc(dataset, subset):
    names = subset.split("-") if dataset == "asah" else [subset.replace("1-2", modality) for modality in "12"]
    first, second = (single(dataset, name).auc() for name in names)
    change = classic([first], [second])
    ours = {"paired_z": change.statistic, "paired_p": change.p, "paired_cov": first.deviations @ second.deviations}
    assert ours == pytest.approx(EXPECTED[dataset, subset], abs=1e-9)


def test_the_weighted_auc_agrees_with_survey_and_scikit_learn():
    reading = readings(REFERENCE / "strat_ordinal.csv", population=REFERENCE / "strat_ordinal_strata.csv")[""]["Reader"]
    cases, estimate = reading.cases, reader_mean([reading.auc()])
    auc, variance = weighted_auc(
        tabulate(reading.stratum, reading.rating, cases.diseased), cases.diseased, cases.weights
    )
    for value, se in ((estimate.value, estimate.se), (auc, sqrt(variance))):
        assert {"weighted_auc": value, "jkn_se": se} == pytest.approx(
            EXPECTED["strat_ordinal", "rating;nofpc"], abs=1e-9
        )
    partial = mcclish(left_end(*reading.distributions(), 0.8)[0])
    assert {"weighted_auc": auc, "weighted_pauc_fpf_0_0.2_mcclish": partial} == pytest.approx(
        EXPECTED["strat_ordinal", "rating"], abs=1e-9
    )
    # No report applies a finite-population correction, but each stratum's part of the variance must be right.
    unsampled = 1 - reading.sizes / np.array([3546, 30232, 8538, 334])
    corrected = sqrt(reading.auc().deviations ** 2 @ unsampled[cases.stratum])
    assert corrected == pytest.approx(EXPECTED["strat_ordinal", "rating;fpc"]["jkn_se"], abs=1e-9)


def test_rubins_rules_agree_with_mice():
    within = np.array([0.00160, 0.00162, 0.00158, 0.00161, 0.00165])
    mean, total, df = rubin(np.array([0.751, 0.748, 0.760, 0.755, 0.743]), within)
    increase = total / within.mean() - 1
    ours = {"qbar": mean, "total_var": total, "df": df, "fmi": (increase + 2 / (df + 3)) / (increase + 1)}
    assert ours == pytest.approx(EXPECTED["rubin_example", "see README"], rel=1e-9)


def multi_reader(study, modality):
    scores = [[each.auc() for each in study[name].values()] for name in modality.split("-")]
    result = classic(*scores)
    return vars(result) | {"mean_auc": result.value, "diff": result.value}


@pytest.mark.parametrize("modality", ["1", "2", "1-2"])
def test_several_readers_agree_with_mrmcaov(modality):
    ours, expected = multi_reader(readings(outside("vandyke")), modality), EXPECTED["vandyke", f"modality={modality}"]
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("study", ["screeningLowP", "screeningHighP", "challengeMedP"])
def test_split_plots_agree_with_imrmc(study):
    panel = viper(study)
    for modality in ("FFDM", "SFM", "FFDM-SFM"):
        ours, expected = multi_reader(panel, modality), EXPECTED["viper", f"study={study};modality={modality}"]
        assert ours["value"] == pytest.approx(expected.get("mean_auc", expected.get("diff")), abs=0.005)
        assert ours["se"] == pytest.approx(expected["se"], rel=0.2)


def test_continuous_ratings_agree_with_mann_whitney():
    rng = np.random.default_rng(1)
    cancer = rng.random(5000) < 0.3
    rating = (rng.normal(size=5000) + cancer).round(3)
    reading = Reading(Cases(cancer.astype(int), np.array([False, True]), np.ones(2)), np.arange(5000), rating)
    pairs = cancer.sum() * (~cancer).sum()
    assert reading.auc().value == pytest.approx(
        stats.mannwhitneyu(rating[cancer], rating[~cancer]).statistic / pairs, abs=1e-12
    )
