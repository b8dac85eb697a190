"""The cases of a reader study: how many from each stratum of a registry, which ones, and who reads them when."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
import pandas as pd

from screeneval.analysis import THIN, Results
from screeneval.analysis.pilot import population_of, rated_in
from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.key import MAX_MODALITIES, MAX_READERS, roster
from screeneval.inputs.kinds import (
    Allocation,
    Auc,
    Cases,
    Codes,
    Destination,
    Ends,
    Groups,
    LatentCorrelation,
    Names,
    Probability,
    Seed,
    Slope,
    Source,
)
from screeneval.inputs.pilot import Pilot, read_pilot
from screeneval.inputs.registry import REASONS, read_registry
from screeneval.inputs.scale import Scale
from screeneval.inputs.settings import Settings
from screeneval.inputs.strata import find_strata, for_every_stratum, stratum_ranks
from screeneval.inputs.unused import check_ignored
from screeneval.roc.allocation import PAPER_CANCER_SHARE, random_sampling_variance
from screeneval.roc.draw import deal, draw_cases, one_per_person
from screeneval.roc.models import assumed_population, binormal_ratings
from screeneval.roc.plan import Plan
from screeneval.roc.population import Population

_OF_THE_REGISTRY = "data sheet id disease stratum person ignore codes"
_OF_A_PILOT = "scale pilot_range pilot_codes"
_ASSUMED = "auc slope correlation stratum_order"


@dataclass(frozen=True, kw_only=True)
class CaseSetSettings(Settings):
    data: Source | None = None  # the registry's export, with a row per examination
    sheet: Names | None = None  # the workbook's sheet, or several to stack
    id: str | None = None  # the column of examination IDs; by default id
    disease: str | None = None  # the column of disease status; by default disease
    stratum: str | None = None  # the column to stratify by; by default stratum, if present
    person: str | None = None  # the column of people, each of whom is used once; by default person, if present
    ignore: Names | None = None  # columns that look like counts, weights or people's IDs, and are not
    codes: Codes | None = None  # the values that mean positive, negative or missing, and strata to leave out as missing
    size: Cases | None = None  # the cases to draw; or give target_se instead
    target_se: Probability | None = None  # the standard error wanted for one reader's AUC
    allocation: Allocation | None = None  # proportional, best, or cases by stratum; by default best only with a pilot
    cancer_share: Probability | None = None  # the share with the disease; by default half, or what is best
    minimum: Cases = 10  # the fewest cases from a stratum in the best allocation
    pilot: Source | None = None  # earlier ratings in the same strata: disease, stratum, rating and optionally count
    scale: list[str] | None = None  # the pilot's ratings from least to most suspicious, if they are labels
    pilot_range: Ends | None = None  # the pilot's lowest and highest rating, if they are numbers
    pilot_codes: Codes | None = None  # as codes, for the pilot's disease and rating
    auc: Auc | None = None  # without a pilot, the AUC to assume; by default 0.8
    slope: Slope | None = None  # without a pilot, the binormal slope to assume; by default 1
    correlation: LatentCorrelation | None = None  # without a pilot, that of rating and stratum; by default 0
    stratum_order: list[str] | None = None  # with correlation, the strata from least to most suspicious
    readers: list[str] | None = None  # their names, or their number; by default one
    modalities: list[str] | None = None  # their names, or their number; by default one
    groups: Groups = 1  # above 1, a split plot: each group of readers rates its own share of the cases
    seed: Seed = 1  # of the draw
    issue_to: Destination | None = None  # the folder for the worklists and the key; without it, nothing is issued

    OWN_STUDY = f"{_OF_THE_REGISTRY} allocation pilot {_OF_A_PILOT} {_ASSUMED}"

    @classmethod
    def not_borrowed(cls, given: Collection[str]) -> Collection[str]:
        return [*super().not_borrowed(given), *(["size"] if "target_se" in given else [])]

    def check(self) -> None:
        self.needs("data")
        self.one_of("size", "target_se")
        self.one_of(f"pilot {_OF_A_PILOT}", _ASSUMED)
        self.one_of("scale", "pilot_range")
        self.needs("pilot", when=_OF_A_PILOT)
        self.needs("correlation stratum_order", when="correlation stratum_order")
        if isinstance(self.allocation, dict):
            self.one_of("allocation", "target_se cancer_share")
        elif not self.target_se:
            self.needs("size")


class CaseSet:
    def __init__(self, settings: CaseSetSettings) -> None:
        self.settings = settings
        self.readers = roster("readers", settings.readers, "Reader", MAX_READERS)
        self.modalities = roster("modalities", settings.modalities, "Modality", MAX_MODALITIES)
        if settings.groups > len(self.readers):
            raise InputError(f"`groups` is {settings.groups}, which needs at least as many `readers`.")
        self.registry = read_registry(**{name: getattr(settings, name) for name in settings.given(_OF_THE_REGISTRY)})
        self.sources, self.rows = [self.registry.table], self._one_per_person(self.registry.rows)
        self.eligible, self.strata = self._stratified()
        self.pilot = self._pilot()
        self.sources += [self.pilot.table] if self.pilot else []
        check_ignored(settings.ignore, self.sources)
        self.curve = settings.auc or 0.8, settings.slope or 1
        self.expected = self._expected()
        self.rule = settings.allocation or ("best" if self.pilot else "proportional")
        available = np.bincount(self.eligible["stratum"].cat.codes)
        cautious = self.expected.doubted(rated_in(self.pilot, self.strata)) if self.pilot else None
        how = self.rule == "best", settings.cancer_share, settings.minimum, settings.groups
        self.plan = Plan(self.expected, available, *how, cautious)
        self.allocation = self._allocate()
        self.plan.check_supported(self.allocation)

    def _one_per_person(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "person" not in rows:
            return rows
        usable = rows[rows["excluded"] == ""]
        person, is_cancer = pd.factorize(usable["person"])[0], (usable["disease"] == "positive").to_numpy()
        chosen = one_per_person(usable["id"].to_numpy(), person, is_cancer, self.settings.seed)
        rows = rows.copy()
        rows.loc[usable.index.delete(chosen), "excluded"] = REASONS[-1]
        return rows

    def _stratified(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The examinations that may be drawn, and the strata. Their population is every usable examination.

        One a person would overweight first screens, which are recalled more often.
        """
        usable, least = self.rows[self.rows["excluded"].isin(["", REASONS[-1]])], 2 * self.settings.groups
        is_cancer, kept = (usable["disease"] == "positive").to_numpy(), (usable["excluded"] == "").to_numpy()
        stratum, strata = find_strata(pd.Categorical(usable["stratum"]), is_cancer, self.registry.table.name)
        if (sizes := np.bincount(stratum.codes[kept], minlength=len(strata))).min() < least:
            raise InputError(
                f"The stratum {strata.index[int(sizes.argmin())]} has {sizes.min()} eligible in the registry, and at "
                f"least {least} are needed. Merge it with another. Only if it is no part of the population, list it as "
                "`missing` in `codes`, which leaves it out of both classes."
            )
        return usable.assign(stratum=stratum)[kept], strata.assign(population=np.bincount(stratum.codes))

    def _pilot(self) -> Pilot | None:
        settings = self.settings
        if settings.pilot is None:
            return None
        scale = Scale(settings.scale, settings.pilot_range, prefix="pilot_")
        return read_pilot(settings.pilot, scale, codes=settings.pilot_codes, ignore=settings.ignore)

    def _expected(self) -> Population:
        if self.pilot:
            expected = population_of(self.pilot, self.strata)
            expected.check_informative()
            return expected
        strata, ranks = self.strata, stratum_ranks(self.settings.stratum_order, self.strata)
        about = tuple(strata.index), strata["diseased"].to_numpy(), strata["population"].to_numpy()
        return assumed_population(*about, binormal_ratings(*self.curve), ranks, self.settings.correlation or 0)

    def _allocate(self) -> Array:
        if isinstance(self.rule, dict):
            wanted = for_every_stratum(list(self.rule.items()), self.expected.names, "`allocation`")
            return self.plan.as_given(wanted, self.settings.size)
        target = self.settings.target_se
        return self.plan.for_precision(target) if target else self.plan.of_size(self.settings.size or 0)

    @property
    def size(self) -> int:
        return int(self.allocation.sum())

    @property
    def diseased(self) -> int:
        return int(self.allocation[self.expected.diseased].sum())

    @property
    def standard_error(self) -> float:
        return self.plan.standard_error(self.allocation)

    @property
    def random_standard_error(self) -> float:
        return sqrt(random_sampling_variance(self.plan.cautious or self.expected, self.size / self.settings.groups))

    @property
    def too_few_for_random(self) -> bool:
        return bool(self.size * PAPER_CANCER_SHARE > self.plan.available[self.expected.diseased].sum())

    @property
    def binding_minimum(self) -> int | None:
        """The fewest cases that a stratum may have, if the rule gave any just that."""
        return self.plan.floor if not isinstance(self.rule, dict) and self.plan.floor in self.allocation else None

    @property
    def exhausted(self) -> list[str]:
        return list(self.strata.index[self.allocation == self.plan.available])

    @property
    def thin(self) -> list[str]:
        return self.strata.index[self.allocation // self.settings.groups < THIN].tolist()

    @property
    def exclusions(self) -> dict[str, int]:
        counts = {
            "Blank row": self.registry.table.blank_rows,
            **self.rows["excluded"].value_counts(sort=False).to_dict(),
        }
        return {str(reason): rows for reason, rows in counts.items() if reason and rows}

    @cached_property
    def drawn(self) -> pd.DataFrame:
        ids, stratum = self.eligible["id"].to_numpy(), self.eligible["stratum"].cat.codes.to_numpy()
        return draw_cases(ids, stratum, self.allocation, self.settings.seed)

    @cached_property
    def readings(self) -> pd.DataFrame:
        return deal(self.drawn, self.readers, self.modalities, self.settings.groups, self.settings.seed)

    def data(self) -> pd.DataFrame:
        blinded = self.rows["id"].map(self.drawn.set_index("id")["case"])
        return self.registry.table.beside(self.rows.assign(case=blinded))

    def results(self) -> Results:
        return {
            "size": lambda: self.size,
            "expected_se": lambda: self.standard_error,
            "expected_auc": lambda: self.expected.auc,
            "readings": lambda: len(self.readings),
            "allocation": lambda: dict(zip(self.expected.names, self.allocation.tolist(), strict=True)),
        }
