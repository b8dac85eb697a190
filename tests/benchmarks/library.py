"""The statistics alone, on one core, beside R."""

import os
import sys
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import synthetic
from timing import header, in_r, row, seconds, shown, versus

import screeneval as se
from screeneval.inputs.pilot import published_margins
from screeneval.paired import power
from screeneval.paired.counts import Pairs
from screeneval.paired.design import Design, from_rates
from screeneval.paired.mcnemar import mcnemar
from screeneval.roc.inference import reader_mean
from screeneval.roc.models import birads_population
from screeneval.roc.population import Population, tabulate
from screeneval.roc.readers import Cases, Reading
from screeneval.roc.simulation import design_grid, performance

TWO_CLASSES = np.array([False, True])
DELONG = 'ci.auc(roc(controls = x, cases = y, direction = "<", quiet = TRUE), method = "delong")'
MRMCAOV = "summary(mrmc(empirical_auc(disease, rating), modality, reader, case, data = d, cov = DeLong))"
IMRMC_ROWS = """truth <- unique(d[c("case", "disease")])
rows <- rbind(
    data.frame(readerID = "truth", caseID = truth$case, modalityID = "truth", score = truth$disease),
    data.frame(readerID = d$reader, caseID = d$case, modalityID = d$modality, score = d$rating))
rows[1:3] <- lapply(rows[1:3], factor)"""
SEVEN_POINT = (
    "x <- sample(7, n * 0.75, TRUE, c(32466, 6563, 2175, 976, 44, 11, 1)); y <- sample(7, n / 4, "
    "TRUE, c(122, 25, 49, 85, 25, 18, 10))"
)
# Half the non-cancers come from the ordinary strata, and mice imputes those that would restore their 91.6%.
IMPUTATION = f"""{SEVEN_POINT}; half <- length(x) / 2; extra <- round(half * 0.916 / 0.084) - half
d <- data.frame(score = c(x, rep(NA, extra)), recalled = c(rep(0:1, each = half), rep(0, extra)))
filled <- mice(d, m = 10, maxit = 1, printFlag = FALSE)
fits <- sapply(1:10, function(k) {{
    r <- roc(controls = complete(filled, k)$score, cases = y, direction = "<", quiet = TRUE)
    c(auc(r), var(r))}})
pool.scalar(fits[1, ], fits[2, ])"""


def calls(folder):
    """The library's functions on real reader studies, from a DataFrame and from its file."""
    if "SCREENEVAL_OUTSIDE_DATA" not in os.environ:
        print("Van Dyke and VIPER are skipped: SCREENEVAL_OUTSIDE_DATA is not set.", file=sys.stderr)
        return
    outside = Path(os.environ["SCREENEVAL_OUTSIDE_DATA"])
    viper = pd.read_csv(outside / "viper.csv").query("study == 'screeningLowP'").drop(columns="stratum")
    viper.to_csv(folder / "viper.csv", index=False)
    for study, path, peer, setup, work, repeats, target in [
        ("Van Dyke", outside / "vandyke.csv", "MRMCaov", "", MRMCAOV, 20, "5"),
        ("VIPER", folder / "viper.csv", "iMRMC", IMRMC_ROWS, "doIMRMC(rows)", 3, "200"),
    ]:
        theirs = in_r([peer], f"d <- read.csv({str(path)!r}); {setup}", work, repeats)
        for source, data in (("DataFrame", pd.read_csv(path)), ("file", path)):
            ours = seconds(lambda data=data: se.reader_roc(data=data).auc_difference, 101)
            versus(f"`se.reader_roc` to an AUC difference, {study}, from a {source}", ours, peer, theirs, target)
    work = "summary(mrmc(binary_sens(disease, rating >= 3), modality, reader, case, data = d, cov = jackknife))"
    theirs = in_r(["MRMCaov"], f"d <- read.csv({str(outside / 'vandyke.csv')!r})", work, 5)
    ours = seconds(
        lambda: se.reader_roc(data=outside / "vandyke.csv", threshold=3).decision_sensitivity_difference, 101
    )
    versus("`se.reader_roc` to a difference in sensitivity, Van Dyke, from a file", ours, "MRMCaov", theirs, "2")


def reader_sizes():
    """RJafroc finds one crossed size. We also choose the groups and the mix, for the classic and the cautious size."""
    if "SCREENEVAL_OUTSIDE_DATA" in os.environ:
        study = {"data": Path(os.environ["SCREENEVAL_OUTSIDE_DATA"], "vandyke.csv"), "difference": 0.05, "readers": 10}
        work = 'SsSampleSizeKGivenJ(dataset02, FOM = "Wilcoxon", J = 10, effectSize = 0.05, method = "OR")'
        theirs = in_r(["RJafroc"], "", work, 5)
        for name, key in (("one size", "crossed_cases"), ("the whole search", None)):
            ours = seconds(
                lambda key=key: (size := se.reader_power(**study)) and (size[key] if key else size.to_dict()), 21
            )
            versus(f"`se.reader_power`, Van Dyke, {name}", ours, "RJafroc", theirs, "2" if key else "1")


def endpoints(folder):
    """Each from the file, of 20 readers and 40,000 ratings."""
    path = synthetic.ratings(folder / "many.csv", 1000, 20)
    rows = pd.read_csv(path)
    rows.assign(side=rows["case"] % 4, stratum=rows["case"] % 2).to_csv(extra := folder / "extra.csv", index=False)
    rows.query("modality == 0 or reader == 0").to_csv(alone := folder / "alone.csv", index=False)
    wide = rows.pivot(index=["case", "disease"], columns=["modality", "reader"], values="rating")
    wide.set_axis([f"r{who}_m{way}" for way, who in wide], axis=1).to_csv(folder / "wide.csv")
    columns = {f"m{way}": [f"r{who}_m{way}" for who in range(20)] for way in (0, 1)}
    strata = pd.DataFrame({"disease": [0, 0, 1, 1], "stratum": [0, 1, 0, 1], "population": [9000, 900, 20, 80]})
    margins = {"threshold": 1, "margin": 0.05, "sensitivity_margin": 0.05, "specificity_margin": 0.05}
    header("`se.reader_roc`, 20 readers and 40,000 ratings", "Time")
    for work, study, asked in [
        ("The difference in AUC", {"data": path}, attrgetter("auc_difference")),
        ("The same from a wide table", {"data": folder / "wide.csv", "rating": columns}, attrgetter("auc_difference")),
        ("With fixed readers", {"data": path, "fixed_readers": True}, attrgetter("auc_difference")),
        ("An algorithm against the readers", {"data": alone, "standalone": 1}, attrgetter("auc_difference")),
        (
            "The difference in sensitivity",
            {"data": path, "threshold": 1},
            attrgetter("decision_sensitivity_difference"),
        ),
        ("A joint verdict", {"data": path, **margins}, attrgetter("joint_noninferiority")),
        ("Rates and PPV", {"data": extra, "population": strata, "threshold": 1}, lambda roc: roc.tables["rates"]),
        ("Variance components", {"data": path}, attrgetter("auc_components")),
        ("Four subgroups", {"data": extra, "subgroup": "side", "threshold": 1}, lambda roc: roc.tables["subgroups"]),
    ]:
        row(work, shown(seconds(lambda study=study, asked=asked: asked(se.reader_roc(**study)), 9)))


def exact_test():
    theirs = in_r(["exact2x2"], "x <- matrix(c(120, 20, 35, 0), 2)", "mcnemar.exact(x)", 200)
    versus("McNemar's exact test", seconds(partial(mcnemar, Pairs(120, 35, 20), "exact"), 200), "exact2x2", theirs, "2")


def sizes():
    for old, new, prevalence in [(0.9, 0.81, 0.1), (0.75, 0.8, 0.005)]:
        design = Design(from_rates(old, new), prevalence, test="exact")
        ours = seconds(lambda design=design: (power._block.cache_clear(), power.exact_size(design, 0.9)))
        # R searches for the number of cases, which is far less work for it than the number screened.
        few, many = sorted([design.chances.new_only, design.chances.old_only])
        bisection = f"""low <- 1; high <- 2 * ceiling(10.5 * {few + many} / {many - few}^2)
            while (high - low > 1) {{n <- (low + high) %/% 2
            if (powerPaired2x2(pb = {many}, pc = {few}, npairs = n)$power >= 0.9) high <- n else low <- n}}"""
        versus(
            f"Exact size, {old} against {new}, prevalence {prevalence}",
            ours,
            "exact2x2",
            in_r(["exact2x2"], "", bisection),
            "200",
        )


def replicates():
    rng, stratum = np.random.default_rng(1), np.repeat([0, 1], [45000, 5000])
    continuous = Population.from_counts(
        ("a", "b"), TWO_CLASSES, tabulate(stratum, rng.normal(size=50000) + stratum, TWO_CLASSES)
    )
    seven_point = birads_population(*published_margins("medium"), 0.58).pooled(noncancers=False)
    for size in (200, 2000):
        loop = in_r(["pROC"], f"n <- {size}", f"{SEVEN_POINT}; {DELONG}", 1000)
        for cell in design_grid({"": seven_point}, [size], [0.5], 0.25):
            ours, work = (
                seconds(partial(performance, cell, 10_000), 9) / 10_000,
                f"A replicate of {cell.method}, N = {size:,}",
            )
            if cell.method.endswith("MI"):
                versus(work, ours, "mice and pROC", in_r(["pROC", "mice"], f"n <- {size}", IMPUTATION, 10), "1,000")
            else:
                versus(work, ours, "pROC", loop, "400" if cell.method == "RS" else "200")
        ours = seconds(partial(performance, design_grid({"": continuous}, [size], [], 0.25)[0], 10_000)) / 10_000
        loop = in_r(
            ["pROC"],
            f"n <- {size}; a <- rnorm(45000); b <- rnorm(5000) + 1",
            f"x <- sample(a, n * 0.75, TRUE); y <- sample(b, n / 4, TRUE); {DELONG}",
            1000,
        )
        versus(f"A replicate of RS, continuous scores, N = {size:,}", ours, "pROC", loop, "25")


def one_auc():
    rng = np.random.default_rng(1)
    for size in (100_000, 1_000_000):
        cancer = (rng.random(size) < 0.25).astype(int)
        rated = Cases(cancer, TWO_CLASSES, np.ones(2)), np.arange(size), rng.normal(size=size) + cancer
        ours = seconds(lambda rated=rated: reader_mean([Reading(*rated).auc()]))
        theirs = in_r(["pROC"], f"x <- rnorm({size * 0.75}); y <- rnorm({size / 4}) + 1", DELONG, 3)
        versus(f"AUC and interval, {size:,} continuous ratings", ours, "pROC", theirs, "2")


def main(folder):
    header("Work", "screeneval", "Peer", "Times faster", "Target")
    calls(folder)
    reader_sizes()
    exact_test()
    sizes()
    replicates()
    one_auc()
    endpoints(folder)
