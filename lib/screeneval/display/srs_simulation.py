"""The sentences, tables and figures of a simulation of case sets."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from math import sqrt
from pathlib import Path
from typing import Any

import pandas as pd

from screeneval.analysis.claims import overall
from screeneval.analysis.pilot import THIN, thin_strata
from screeneval.display.srs_claims import ClaimsView, smaller
from screeneval.display.tables import Shown, Simulated, Table
from screeneval.display.view import Picture, draw, draw_roc, figure, frame, paragraph, table
from screeneval.display.words import capital, listed, percent, sentences, span, when
from screeneval.inputs.pilot import PUBLISHED_FILES, published_margins
from screeneval.roc.allocation import PAPER_CANCER_SHARE, PILOT_RESAMPLES
from screeneval.roc.curves import roc_curve
from screeneval.roc.simulation import mean_curve

_MEASURES = {"bias": "Bias", "rmse": "RMSE", "coverage": "Coverage (%)"}
_SHARE = "Share from the less suspicious strata (%)"


def _series(cells: pd.DataFrame, x: str, by: str, measure: str) -> dict[str, Any]:
    columns = [x, measure, f"{measure}_mcse", f"{measure}_published"]
    scales = [100 if x == "share" else 1, *[100 if measure == "coverage" else 1] * 3]
    groups = cells.sort_values(x, kind="stable").groupby(by, sort=False)
    return {
        str(name): draw_roc.Simulations(*(own.reindex(columns=columns) * scales).to_numpy(float).T)
        for name, own in groups
    }


class SimulationView(ClaimsView):
    def note(self) -> str:
        simulation, population = self.simulation, self.settings.population
        if pilot := simulation.pilot:
            return sentences(
                f"The population is that of the {self.terms.units(pilot.rated.sum())}"
                f"{f', as the mean of {pilot.readers} readers rated them,' * (pilot.readers > 1)} in "
                f"{pilot.table.name.replace('The ', 'the ', 1)},",
                "whose mix of strata is taken to be the population's."
                if population is None
                else f"weighted by {population.name if isinstance(population, Path) else 'the sizes given'}.",
                pilot.unrated and f"{pilot.unrated:,} without a rating were left out.",
                super().note(),
            )
        if simulation.published:
            return (
                "This is the example population: digital mammography in the DMIST trial, rated on seven points and "
                "stratified by BI-RADS, as tabulated by Zur, Pesce and Jiang (Acad Radiol 2015;22:580-590)."
            )
        auc, slope, correlation, recalled = simulation.model
        return (
            f"The population is a binormal model with an AUC of {auc:g} and a slope of {slope:g}. Its strata are a "
            f"clinical assessment that has a latent correlation of {correlation:g} with the rating, and a recall rate "
            f"of {recalled:g} among {self.healthy}."
        )

    def files(self) -> Sequence[Path]:
        return PUBLISHED_FILES if self.simulation.published else ()

    @property
    def _baseline(self) -> str:
        scarce = when(self.simulation.too_few_for_random, " (more than are on hand)")
        return f"random sampling with {percent(PAPER_CANCER_SHARE)} {self.diseased}{scarce}"

    @property
    def _where(self) -> str:
        return when(self.simulation.published, f", at the {self.simulation.first} correlation")

    def verdict(self) -> list[str]:
        simulation, size, diseased = self.simulation, self.simulation.size, self.simulation.diseased
        equal, auc = simulation.equivalent[size], simulation.target.auc
        on_best = sentences(
            f"The best set of {size:,} has {self.diseased(diseased)} ({percent(diseased / size, 0)}) and is analysed",
            f"with weights. It is {simulation.efficiency(size):.2f} times as efficient as {self._baseline}"
            + (f": {equal:,} readings give the precision of {size:,}." if simulation.saves_readings else "."),
            simulation.published and f"That is at the {simulation.first} correlation between stratum and rating.",
        )
        if not simulation.tests_claims:
            headline = f"Draw {self.diseased(diseased)} and {self.healthy(size - diseased)}, and weight the analysis."
            return [headline, on_best, f"The population's AUC is {auc:.4f}."]
        biases, gains = simulation.biases, simulation.gains
        on_claims = sentences(
            f"Stratifying {'both classes' if self.settings.stratify_cancers else f'the {self.healthy}'} makes the",
            "root-mean-square error (RMSE)",
            listed(f"{smaller(gain)} with {name} (MCSE {percent(se, 1)})" for name, (gain, se, _) in gains.items()),
            "than with random sampling.",
            "SRS-D" in biases
            and f"Oversampling suspicious {self.healthy} without a correction changes the AUC of {auc:.4f} by "
            f"{span(biases['SRS-D'][:2], 3)}.",
            f"The verdicts cover the {len(simulation.claimed):,} designs simulated within the published range.",
        )
        headline = (
            f"The published claims on bias are {overall(biases)}. The claim of a 10% smaller error is {overall(gains)}."
        )
        return [headline, on_claims, on_best]

    def cautions(self) -> Iterator[str]:
        if thin := thin_strata(self.simulation.pilot):
            strata = listed(map(self.terms.stratum, thin))
            yield f"There are fewer than {THIN} ratings in {strata}, so the gain and the errors may be optimistic."

    @frame()
    def strata(self) -> pd.DataFrame:
        target, drawn = self.simulation.target, self.simulation.best[self.simulation.size]
        columns = {"diseased": target.diseased, "share": target.weights, "spread": target.spread, "drawn": drawn}
        return pd.DataFrame(columns, list(target.names))

    @cached_property
    def _with_published(self) -> pd.DataFrame:
        ours = self.simulation.performance
        return ours.merge(self.simulation.beside_published, "left") if self.simulation.has_published_cells else ours

    def _plotted(self, parts: Mapping[str, tuple[pd.DataFrame, str]], by: str, caption: str) -> Picture:
        """Each measure of some designs, against one of their columns, with a series for each value of another."""
        grid = {
            title: {xlabel: _series(cells, x, by, measure) for xlabel, (cells, x) in parts.items()}
            for measure, title in _MEASURES.items()
        }
        return Picture(
            draw_roc.performance(grid, {_MEASURES["bias"]: 0, _MEASURES["coverage"]: 95}),
            f"{caption} Bars are 95% Monte Carlo intervals, from {self.settings.replicates:,} replicates."
            + when(self.simulation.has_published_cells, " Hollow marks are the paper's."),
            f"Plots of bias, RMSE and coverage against {listed(map(str.lower, parts))}.",
        )

    @figure()
    def unbiased(self) -> Picture:
        simulation, share, every = self.simulation, self.simulation.share, self._with_published
        cells = every[(every["correlation"] == simulation.first) & (every["method"] != "SRS-D")]
        parts = {capital(self.units.many): (cells[cells["share"].isna() | (cells["share"] == share)], "n")}
        if by_share := share and len(set(self.settings.shares)) > 1:
            parts[_SHARE] = cells[(cells["n"] == simulation.size) & cells["share"].notna()], "share"
        caption = (
            f"The methods that should be unbiased{self._where}, with {percent(self.settings.cancer_share)} "
            f"{self.diseased}: by size{when(share, f', at a share of {percent(share or 0)}')}"
            f"{when(by_share, f', and by share, for {self.units(simulation.size)}')}."
        )
        return self._plotted(parts, "method", caption)

    @figure(lambda simulation: simulation.share)
    def uncorrected(self) -> Picture:
        cells, size = self._with_published, self.simulation.size
        cells = cells[(cells["n"] == size) & (cells["method"] == "SRS-D")]
        named = cells.assign(
            series=cells["correlation"].str.capitalize() + " correlation" if self.simulation.published else "SRS-D"
        )
        return self._plotted(
            {_SHARE: (named, "share")}, "series", f"SRS-D, which is not corrected, for {self.units(size)}."
        )

    @figure()
    def gain(self) -> Picture:
        cells = self.simulation.confirmed.query("design in ['Random', 'Best']")
        return Picture(
            draw_roc.performance(
                {"RMSE of the AUC": {capital(self.units.many): _series(cells, "n", "design", "rmse")}},
                {"RMSE of the AUC": 0},
            ),
            f"The error of the best set against that of {self._baseline}, by simulation{self._where}. Bars are 95% "
            "Monte Carlo intervals.",
            "Two curves of the root-mean-square error against the size of the set: the best set's, and a random one's.",
        )

    @paragraph(lambda simulation: not simulation.share)
    def one_stratum(self) -> str:
        return f"The {self.healthy} are in one stratum, so there is no disproportional design to simulate."

    @table()
    def performance(self) -> Table:
        return Table(self.simulation.performance, "The bias, RMSE and coverage of every design", long=True)

    @figure()
    def roc(self) -> Picture:
        simulation, share = self.simulation, self.simulation.share
        curves = {"Population": roc_curve(*simulation.target.distributions)}
        curves |= {cell.method: mean_curve(cell, self.settings.seed) for cell in simulation.chosen}
        return Picture(
            draw_roc.roc_curves({name: draw_roc.Roc(curve) for name, curve in curves.items()}),
            f"Each method's average ROC curve against the population's, for {self.units(simulation.size)}{self._where}"
            f"{when(share, f' and a share of {percent(share or 0)}')}. A method without bias lies on the population's "
            "curve.",
            f"ROC curves of {listed(curves)}.",
        )

    @paragraph()
    def ceiling(self) -> str:
        simulation = self.simulation
        part, spread = (
            simulation.variance_parts["total"].iloc[0],
            simulation.populations[simulation.first].pooled().spread,
        )
        return (
            f"In a random sample with {percent(self.settings.cancer_share)} {self.diseased}, the {self.healthy} give "
            f"{percent(part, 1)} of the variance. So no way of sampling them can cut the RMSE by more than "
            f"{percent(1 - sqrt(1 - part), 1)}. Their placement values have a standard deviation of {spread[0]:.3f}, "
            f"against {spread[1]:.3f} for the {self.diseased}."
        )

    @figure()
    def variance(self) -> Picture:
        parts = {}
        for noun, (_, row) in zip(
            (self.healthy, self.diseased), self.simulation.variance_parts.iterrows(), strict=True
        ):
            if stratified := pd.notna(row["between"]):
                parts[f"{capital(noun.many)}, between strata"] = row["between"]
            parts[capital(noun.many) + when(stratified, ", within strata")] = row["within"]
        return Picture(
            draw.shares(parts, "Share of the AUC's variance (%)"),
            f"The sources of variance in random sampling{self._where}.",
            f"Bars: {listed(f'{name} {percent(part, 1)}' for name, part in parts.items())}.",
        )

    @table()
    def allocation(self) -> Table:
        target, best = self.simulation.target, self.simulation.best
        return Table(
            zip(self.terms.strata(target.names), target.weights, target.spread, *best.values(), strict=True),
            f"{capital(self.units.many)} to draw from each stratum{self._where}, with at least {self.settings.minimum} "
            "where there are that many.",
            {"Share of class, W": partial(percent, decimals=1), "Spread, S": 3},
            ["Stratum", "Share of class, W", "Spread, S", *(f"Set of {n:,}" for n in best)],
        )

    @table()
    def savings(self) -> Table:
        simulation, equal = self.simulation, self.simulation.equivalent
        columns: dict[str, list[Any]] = {
            "Set of": list(equal),
            "Efficiency": [simulation.efficiency(size) for size in equal],
            "Readings for equal precision": [n or Shown(None, "too few on hand") for n in equal.values()],
            "Readings saved": [n and size - n for size, n in equal.items()],
        }
        if simulation.published and not self.settings.available:
            held = int(published_margins(simulation.first)[1].sum())
            columns[f"Efficiency with the trial's {self.diseased(held)}"] = [
                simulation.efficiency(n, held) for n in equal
            ]
        return Table(
            columns,
            f"What the best set gains over {self._baseline}. Efficiency is the ratio of their variances. The random "
            f"sample is granted all the {self.diseased} that it needs, so with few on hand the efficiency can fall "
            "below 1.",
            {name: 2 for name in columns if name.startswith("Efficiency")},
        )

    @paragraph()
    def confirmation(self) -> str:
        cells = self.simulation.confirmed
        best = cells[cells["design"] != "Random"]
        return (
            f"In the {len(best)} best sets that were simulated, the RMSE was "
            f"{span(best['rmse'] / best['predicted_rmse'])} times that predicted, and the intervals covered "
            f"{span(best['coverage'], 1, 100, '%')}."
        )

    @table()
    def recommended(self) -> Table:
        return Table(self.simulation.confirmed, "The best sets, beside random ones", long=True)

    @table()
    def steps(self) -> Table:
        ladder, condition, diseased = self.simulation.steps, self.terms.condition, capital(self.diseased.many)
        names = {
            "classes": f"Random, {condition} share chosen",
            "noncancer": f"Strata of the {self.healthy} allocated too",
            "cancer": f"Strata of the {self.diseased} allocated too",
        }
        errors = map(Simulated, ladder["rmse"], ladder["rmse_mcse"])
        return Table(
            zip(ladder.index.map(names), ladder["diseased"], ladder["efficiency"], errors, strict=True),
            f"What each freedom adds, for {self.units(self.simulation.size)} and no limit on those on hand."
            + when(not self.simulation.pilot, f" The strata of the {self.diseased} rest on an assumed correlation."),
            {diseased: partial(percent, decimals=0), "Efficiency": 2},
            ["Design", diseased, "Efficiency", "RMSE (MCSE)"],
        )

    @paragraph(lambda simulation: simulation.pilot)
    def optimism(self) -> str:
        simulation, (promised, kept) = self.simulation, self.simulation.pilot_noise
        assert simulation.pilot
        return (
            f"The design was fitted to these ratings, whose smallest stratum has {simulation.pilot.rated.min():,}, so "
            f"its promise is optimistic. Fitted instead to each of {PILOT_RESAMPLES} resamples of them, designs "
            f"promised a median efficiency of {promised:.2f}, and delivered {kept.value:.2f}; nine in ten delivered at "
            f"least {kept.low:.2f}. Set that beside the {simulation.efficiency(simulation.size):.2f} above."
        )

    @table()
    def left_end(self) -> Table:
        simulation, specificity = self.simulation, self.settings.specificity
        names = {
            "RS": "Random",
            "SRS-D+W": f"SRS-D+W, share {percent(simulation.share or 0)}",
            "best+W": "Best for the full AUC",
        }
        area, sensitivity = simulation.left_truth
        return Table(
            [
                [
                    names[method],
                    measure,
                    *(Simulated(both[at][key], both[at][f"{key}_mcse"]) for key in ("bias", "rmse")),
                ]
                for at, measure in enumerate(["Partial AUC", "Sensitivity"])
                for method, both in simulation.left_errors.items()
            ],
            f"Errors for {self.units(simulation.size)} in the partial AUC above a specificity of "
            f"{percent(specificity)} (truly {area:.4f}, of at most {1 - specificity:.4g}) and in the sensitivity there "
            f"(truly {sensitivity:.3f}).",
            columns=["Design", "Measure", "Bias (MCSE)", "RMSE (MCSE)"],
        )

    @paragraph()
    def left_cost(self) -> str:
        simulation = self.simulation
        best, random = ([each["rmse"] for each in simulation.left_errors[method]] for method in ("best+W", "RS"))
        if not min(random):
            return ""
        return (
            f"The best set's RMSE is {simulation.efficiency(simulation.size) ** -0.5:.2f} times that of random "
            f"sampling for the full AUC, {best[0] / random[0]:.2f} times for the partial AUC, and "
            f"{best[1] / random[1]:.2f} times for the sensitivity."
        )

    @paragraph()
    def protocol(self) -> str:
        simulation, target, (best, random) = self.simulation, self.simulation.target, self.simulation.standard_errors
        drawn = zip(map(self.terms.stratum, target.names), simulation.best[simulation.size], strict=True)
        return (
            f"We will draw {self.units(simulation.size)} at random within strata "
            f"({listed(f'{cases:,} from {name}' for name, cases in drawn)}), by Neyman allocation, and weight each "
            f"stratum to its share of the screening population. For a population AUC of {target.auc:.3f}, the expected "
            f"standard error of one reader's AUC is {best:.4f}, against {random:.4f} for {self._baseline}. In "
            f"{self.settings.replicates:,} simulated case sets, a 95% logit interval covered the true AUC in "
            f"{percent(simulation.confirmed['coverage'][1], 1)}."
        )
