"""The cases of a reader study: how many from each stratum of a registry, which ones, and who reads them when."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from pathlib import Path

import numpy as np
import pandas as pd

from screeneval.analysis import THIN, Results
from screeneval.analysis.issue import Issue, issued
from screeneval.analysis.pilot import population_of, rated_in
from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.key import (
    FORMAT,
    MAX_MODALITIES,
    MAX_READERS,
    PRACTICE,
    RESERVE,
    STUDY,
    Design,
    Step,
    read_key,
    roster,
)
from screeneval.inputs.kinds import (
    Allocation,
    Auc,
    Cases,
    Codes,
    Days,
    Destination,
    Ends,
    Groups,
    Joining,
    LatentCorrelation,
    Names,
    Probability,
    Seed,
    Slope,
    Source,
    Spare,
)
from screeneval.inputs.pilot import Pilot, read_pilot
from screeneval.inputs.registry import SAME_PERSON, USED_BEFORE, read_registry, used_before
from screeneval.inputs.scale import Scale
from screeneval.inputs.settings import Settings
from screeneval.inputs.strata import find_strata, for_every_stratum, members_of_class, stratum_ranks
from screeneval.inputs.text import fold
from screeneval.inputs.unused import check_ignored
from screeneval.roc.allocation import PAPER_CANCER_SHARE, apportion, random_sampling_variance
from screeneval.roc.draw import blind, draw_cases, one_per_person
from screeneval.roc.models import assumed_population, binormal_ratings
from screeneval.roc.plan import Plan
from screeneval.roc.population import Population

_OF_THE_REGISTRY = "data sheet id disease stratum person subgroup ignore codes"
_OF_A_PILOT = "scale pilot_range pilot_codes"
_ASSUMED = "auc slope correlation stratum_order"
AMENDING = "replace withdraw add_readers rebuild"


@dataclass(frozen=True, kw_only=True)
class CaseSetSettings(Settings):
    data: Source | None = None  # the registry's export, with a row per examination
    sheet: Names | None = None  # the workbook's sheet, or several to stack
    id: str | None = None  # the column of examination IDs; by default id
    disease: str | None = None  # the column of disease status; by default disease
    stratum: Names | None = None  # the column to stratify by, or several to cross; by default stratum, if present
    person: str | None = None  # the column of people, each of whom is used once; by default person, if present
    subgroup: Names | None = None  # further columns to copy into the key, for the analysis of subgroups
    exclude: list[Source] | None = None  # earlier keys, or tables of IDs, whose cases and people are not drawn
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
    reserve: Spare = 0  # spare cases from each stratum, to replace any that prove unusable
    practice: Spare = 0  # cases for the readers to practise on, who share nobody with the study
    rating_scale: list[str] | None = None  # the ratings that a worklist accepts, from least to most suspicious
    range: Ends | None = None  # instead, the lowest and highest number that it accepts
    decision: bool = False  # whether a worklist also asks for a recall decision
    washout: Days = 28  # the fewest days between a reader's sessions, for the protocol
    seed: Seed = 1  # of the draw
    issue_to: Destination | None = None  # the folder for the worklists and the key; without it, nothing is issued
    key: Path | None = None  # the key of an issued study to amend; by default that in issue_to
    replace: list[str] | None = None  # to amend: the blinded names of unusable cases, for reserves to replace
    withdraw: list[str] | None = None  # to amend: those of cases to leave out without a replacement
    add_readers: Joining | None = None  # to amend: readers who join, or each with the reader whose cases they take
    rebuild: list[str] | None = None  # to amend: the readers whose lost worklists are to be written again, or all

    OWN_STUDY = f"{_OF_THE_REGISTRY} allocation pilot exclude key {_OF_A_PILOT} {_ASSUMED} {AMENDING}"

    @classmethod
    def not_borrowed(cls, given: Collection[str]) -> Collection[str]:
        return [*super().not_borrowed(given), *(["size"] if "target_se" in given else [])]

    @classmethod
    def idle(cls, given: Collection[str]) -> Collection[str]:
        """An amendment takes the design from the key."""
        return cls.parameters().keys() - Settings.parameters().keys() if set(given) & set(AMENDING.split()) else ()

    def check(self) -> None:
        if self.given(f"key {AMENDING}"):
            if not self.issue_to:
                self.needs("key", when=AMENDING)
            if not self.given(AMENDING):
                raise InputError(
                    "`key` is for amending a study: give `replace`, `withdraw`, `add_readers` or `rebuild`."
                )
            return
        self.needs("data")
        self.one_of("rating_scale", "range")
        if self.rating_scale and not 1 < len(self.rating_scale) == len(set(map(fold, self.rating_scale)) - {""}):
            raise InputError("`rating_scale` must list two ratings or more, none blank or repeated.")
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
        used, self.notes = used_before(self.registry, settings.exclude or ())
        rows = self.registry.rows
        rows = rows.assign(excluded=rows["excluded"].mask(used & (rows["excluded"] == ""), USED_BEFORE))
        self.sources, self.rows = [self.registry.table], self._one_per_person(rows)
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
        self.reserves = np.minimum(settings.reserve, available - self.allocation)
        self.practice = self._practice(available - self.allocation - self.reserves)

    def _one_per_person(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "person" not in rows:
            return rows
        usable = rows[rows["excluded"] == ""]
        person, is_cancer = pd.factorize(usable["person"])[0], (usable["disease"] == "positive").to_numpy()
        chosen = one_per_person(usable["id"].to_numpy(), person, is_cancer, self.settings.seed)
        rows = rows.copy()
        rows.loc[usable.index.delete(chosen), "excluded"] = SAME_PERSON
        return rows

    def _stratified(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The examinations that may be drawn, and the strata. Their population is every usable examination.

        One a person would overweight first screens, which are recalled more often. And to leave out another set's
        cases would underweight the strata that it was enriched with.
        """
        usable, least = self.rows[self.rows["excluded"].isin(["", USED_BEFORE, SAME_PERSON])], 2 * self.settings.groups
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
        crossed = self.registry.columns["stratum"]
        return read_pilot(settings.pilot, scale, codes=settings.pilot_codes, ignore=settings.ignore, crossed=crossed)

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
            wanted = for_every_stratum(list(self._by_stratum(self.rule)), self.expected.names, "`allocation`")
            return self.plan.as_given(wanted, self.settings.size)
        target = self.settings.target_se
        return self.plan.for_precision(target) if target else self.plan.of_size(self.settings.size or 0)

    def _by_stratum(self, given: dict[str, int]) -> Iterator[tuple[str, int]]:
        """A number for a whole class is shared out over its strata in proportion."""
        for name, cases in given.items():
            own = members_of_class(name, self.expected.names)
            if own.sum() < 2:
                yield (name, cases) if not own.any() else (self.strata.index[own][0], cases)
            else:
                shares = apportion(
                    cases, self.expected.weights[own], 2 * self.settings.groups, self.plan.available[own]
                )
                yield from zip(self.strata.index[own], shares.tolist(), strict=True)

    def _practice(self, left: Array) -> Array:
        """The study's mix, as far as the cases that are `left` allow, and always with both classes."""
        wanted, diseased = self.settings.practice, self.expected.diseased
        if not wanted:
            return np.zeros_like(left)
        mix = apportion(wanted, self.allocation, 0, left) if wanted <= left.sum() else np.zeros_like(left)
        if not (mix[diseased].any() and mix[~diseased].any()):
            raise InputError(
                f"`practice` is {wanted:,}, and needs both classes. The study and its reserves leave "
                f"{left[diseased].sum():,} cases with the disease and {left[~diseased].sum():,} without."
            )
        return mix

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

    def _draw(self) -> Issue:
        settings, strata, sessions = self.settings, self.strata, len(self.modalities)
        ids, stratum = self.eligible["id"].to_numpy(), self.eligible["stratum"].cat.codes.to_numpy()
        counts = np.column_stack([self.allocation, self.reserves, self.practice])
        drawn = draw_cases(ids, stratum, counts.sum(axis=1), settings.seed)
        role = np.repeat(np.tile(range(3), len(counts)), counts.ravel())
        drawn, role = drawn[role.argsort(kind="stable")], np.sort(role)
        rows, own = self.eligible.iloc[drawn], strata.iloc[stratum[drawn]].set_axis(self.eligible.index[drawn])
        cases = rows[["id"]].assign(
            disease=own["diseased"].astype(int),
            stratum=own["label"],
            population=own["population"],
            role=np.take([STUDY, RESERVE, PRACTICE], role),
        )
        cases = cases.join(rows.filter(["person"])).join(self.registry.carried.loc[rows.index])
        first = Step({name: number for number, name in enumerate(self.readers)}, {})
        form = settings.rating_scale, settings.range, settings.decision
        design = Design(FORMAT, settings.seed, settings.groups, self.modalities, [first], *form)
        names = blind(ids[drawn[role == 0]], ids[drawn[role > 0]], settings.seed, sessions)
        return Issue(cases.reset_index(drop=True), names, design)

    @cached_property
    def issue(self) -> Issue:
        """The draw or, if `issue_to` already holds the same study in format 1, that."""
        fresh, folder = self._draw(), self.settings.issue_to
        if folder and (folder / "key.csv").is_file():
            with suppress(InputError):  # it is then another study's, which issuing will say
                earlier = issued(read_key(folder / "key.csv", latest=False), self.settings.seed)
                if earlier.design.format < FORMAT and earlier.same_study(fresh):
                    return earlier
        return fresh

    def data(self) -> pd.DataFrame:
        drawn = self.issue.cases.assign(case=self.issue.names[:, 0]).set_index("id")
        ids = self.rows["id"]
        return self.registry.table.beside(
            self.rows.assign(case=ids.map(drawn["case"]), drawn_for=ids.map(drawn["role"]))
        )

    def results(self) -> Results:
        return {
            "size": lambda: self.size,
            "expected_se": lambda: self.standard_error,
            "expected_auc": lambda: self.expected.auc,
            "readings": lambda: len(self.issue.readings),
            "allocation": lambda: dict(zip(self.expected.names, self.allocation.tolist(), strict=True)),
        }
