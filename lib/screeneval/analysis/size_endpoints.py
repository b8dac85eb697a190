"""What a planned trial must show, each as the design of the analysis that `mcnemar` will run."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from screeneval.estimates import Array
from screeneval.paired.counts import Pairs
from screeneval.paired.design import Design, Detection, Sensitivities, from_rates
from screeneval.paired.power import UnattainableError
from screeneval.paired.ratio import score

if TYPE_CHECKING:
    from screeneval.analysis.sample_size import SizeSettings


@dataclass(frozen=True)
class Endpoints:
    """Counts by pattern are per person screened."""

    settings: "SizeSettings"
    assumed: Sensitivities | Detection

    @property
    def diseased(self) -> Array:
        chances, rate = self.assumed.cases()
        return np.asarray(rate * np.array(chances.counts))

    @cached_property
    def healthy(self) -> Array:
        """None are flagged, unless their rates are given."""
        settings = self.settings
        rates = settings.false_positive_old or 0, settings.false_positive_new or 0
        chances = from_rates(*rates, settings.false_positive_correlation or 0, "false_positive_correlation")
        return np.asarray((1 - self.assumed.cases()[1]) * np.array(chances.counts))

    @property
    def _corrected(self) -> bool:
        return self.settings.unverified == "at_random"

    def _information(self, own: Array, other: Array, ratio: float) -> float:
        """A comparison's share of its information, once each pattern's split into `own` and `other` is estimated."""
        weights = 1 + (1 / self.settings.attendance - 1) * other / np.maximum(own + other, 1e-300)
        counts, contrast = list(own), [1 - ratio, 1, -ratio]
        plain, weighted = (score(counts, contrast, each) for each in ((1, 1, 1), weights.tolist()))
        return float(weighted / plain) ** 2 if plain else self.settings.attendance

    def _design(self, chances: Pairs, rate: float, margin: float | None) -> Design:
        return Design(chances, rate / self.settings.design_effect, self.settings.alpha, self.settings.test, margin)

    def cases(self, margin: float | None) -> Design:
        """A correction for missed work-ups gains on the verified cases alone only where many positives are cases."""
        (chances, rate), known = self.assumed.cases(), self._corrected and self.healthy.any()
        kept = self._information(self.diseased, self.healthy, margin or 1) if known else self.settings.attendance
        return self._design(chances, rate * kept, margin)

    def others(self) -> dict[str, Design]:
        """Those of the `false_positives` and of the `specificity`. Without margins, a difference is sought."""
        settings, healthy, rate = self.settings, self.healthy, 1 - self.assumed.cases()[1]
        if not healthy.any():
            if settings.given("false_positive_margin specificity_margin"):
                raise UnattainableError("Everyone is assumed to have the disease, so there are no false positives.")
            return {}
        if not self._corrected:  # the cases who miss their work-up are counted among the false positives
            healthy = healthy + (1 - settings.attendance) * self.diseased
            rate += (1 - settings.attendance) * (1 - rate)
        flagged, designs = Pairs(*(healthy / rate).tolist()), {}
        if self._corrected:
            rate *= self._information(healthy, self.diseased, settings.false_positive_margin or 1)
        if most := settings.false_positive_margin:
            designs["false_positives"] = self._design(flagged.swapped(), rate, 1 / most)
        if least := settings.specificity_margin:
            designs["specificity"] = self._design(
                Pairs(1 - flagged.either, flagged.old_only, flagged.new_only), rate, least
            )
        for name, design in designs.items():
            if not design.attainable:
                parameter, ratio = (
                    ("specificity", design.ratio) if name == "specificity" else ("false_positive", 1 / design.ratio)
                )
                raise UnattainableError(
                    f"The false-positive rates give a ratio of {ratio:.4g}, which is not within `{parameter}_margin`. "
                    "No trial of any size can show non-inferiority: widen the margin or assume a better test."
                )
        alike = settings.false_positive_old == settings.false_positive_new
        return designs or ({} if alike else {"false_positives": self._design(flagged, rate, None)})
