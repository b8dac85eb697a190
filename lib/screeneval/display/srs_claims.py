"""A simulation beside the claims and the tables of Zur et al. (2015)."""

from screeneval.analysis.claims import UNBIASED, gain_claim
from screeneval.analysis.srs_simulation import Simulation
from screeneval.display.tables import Table
from screeneval.display.terms import CASES, Terms
from screeneval.display.view import Picture, View, draw_roc, figure, paragraph, table
from screeneval.display.words import percent, sentences, span
from screeneval.estimates import Estimate


def smaller(gain: float) -> str:
    """
    >>> smaller(0.1), smaller(-0.02)
    ('10.0% smaller', '2.0% larger')
    """
    return f"{percent(abs(gain), 1)} {'smaller' if gain >= 0 else 'larger'}"


class ClaimsView(View):
    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self.simulation, self.settings, self.terms = (
            simulation,
            simulation.settings,
            Terms.of(simulation.settings, CASES),
        )
        self.units, self.diseased, self.healthy = self.terms.units, self.terms.diseased, self.terms.healthy

    @table(lambda simulation: simulation.tests_claims)
    def claims(self) -> Table:
        rows = [
            [f"{name} is {'biased' if name == 'SRS-D' else 'unbiased'}", f"bias {span([low, high], 4)}", verdict]
            for name, (low, high, verdict) in self.simulation.biases.items()
        ]
        rows += [
            [f"{name} has a 10% smaller RMSE than RS", f"{smaller(gain)} (MCSE {percent(se, 1)})", verdict]
            for name, (gain, se, verdict) in self.simulation.gains.items()
        ]
        caption = (
            f"The abstract's claims against this simulation. Unbiased means within {UNBIASED} in every design, "
            "and 10% means from 7.5% to 12.5% on average."
        )
        return Table(rows, caption, columns=["Claim", "Found here", "Verdict"])

    @paragraph(lambda simulation: simulation.tests_claims)
    def kindest_share(self) -> str:
        if "SRS-D+MI" not in self.simulation.gains:
            return ""
        share, gain = self.simulation.kindest_share()
        return f"SRS-D+MI does best at a share of {percent(share)}, where its RMSE is {smaller(gain)} than RS's."

    @paragraph(lambda simulation: simulation.tries_stratified)
    def explanation(self) -> str:
        gain, se, _ = gain_claim(self.simulation.stratified, "SRS-P")
        return (
            f"If the {self.diseased} are stratified by BI-RADS too, SRS-P's RMSE is {smaller(gain)} than RS's "
            f"(MCSE {percent(se, 1)}). The paper describes a single stratum of {self.diseased}, so this is a possible "
            f"explanation of its result and no more. It rests on a latent correlation among {self.diseased} of "
            f"{self.settings.cancer_correlation:g}. The default, 0.58, is the value that matches the published RMSE, "
            "so that agreement is not a test."
        )

    @table(lambda simulation: simulation.tries_stratified)
    def cancers_stratified(self) -> Table:
        return Table(self.simulation.stratified, f"Every design, with the {self.diseased} stratified too", long=True)

    @figure(lambda simulation: simulation.has_published_cells)
    def claim(self) -> Picture:
        gains = self.simulation.gains_beside_published()
        names = {
            "": "Ours",
            "_published": "The paper's",
            "_stratified": f"Ours, with the {self.diseased} stratified too",
        }
        series = {
            names[source]: [Estimate(*(100 * (gain + z * se) for z in (0, -1.96, 1.96))) for gain, se in own.values()]
            for source, own in gains.items()
        }
        series["The paper's"] = [Estimate(each.value) for each in series["The paper's"]]
        labels = [f"{method}, {correlation}" for method, correlation in gains[""]]
        return Picture(
            draw_roc.dots(series, labels, "Reduction in RMSE from random sampling (%)", 10),
            "What stratified sampling gains, by method and by the correlation between stratum and rating, on average "
            "over the published designs. Bars are 95% Monte Carlo intervals. SRS-P draws the strata in proportion, and "
            "SRS-D+MI out of proportion, with imputation.",
            "Dot plot. "
            + " ".join(f"{name}: {span((each.value for each in own), 1)} per cent." for name, own in series.items()),
        )

    @paragraph(lambda simulation: simulation.has_published_cells)
    def published_coverage(self) -> str:
        return " ".join(
            sentences(
                f"The intervals of {name} cover {span(own['coverage'], 1, 100, '%')} here,",
                "coverage_stratified" in own
                and name != "RS"
                and f"{span(own['coverage_stratified'], 1, 100, '%')} with {self.diseased} stratified,",
                f"and {span(own['coverage_published'], 1, 100, '%')} in the paper.",
            )
            for name, own in self.simulation.beside_published.dropna(subset="coverage_published").groupby("method")
        )

    @table(lambda simulation: simulation.has_published_cells)
    def published_comparison(self) -> Table:
        return Table(self.simulation.beside_published, "Every published design, beside ours", long=True)
