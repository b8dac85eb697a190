"""The parameters that say where a reader study's ratings are, and what they mean."""

from dataclasses import dataclass

from screeneval.inputs.kinds import Codes, Columns, Ends, Names, Source, Threshold
from screeneval.inputs.settings import Settings

ROLES = "case reader modality disease stratum count cluster weight"


@dataclass(frozen=True, kw_only=True)
class RatingSettings(Settings):
    data: Source | None = None  # a table of ratings, or a folder of returned worklists
    sheet: Names | None = None  # the workbook's sheet, or several to stack
    key: Source | None = None  # the key.csv that case_set issued
    population: Source | None = None  # instead of a key, the strata's sizes: stratum, population and optionally disease
    case: str | None = None  # the column of case IDs; by default case
    reader: str | None = None  # the column of readers; by default reader, if present
    modality: str | None = None  # the column of modalities; by default modality, if present
    rating: Columns | None = None  # the column of ratings, one for each reader, or those by modality; by default rating
    decision: Columns | None = None  # likewise, the yes-or-no decision to recall
    threshold: Threshold | None = None  # instead, the rating from which a case counts as called, or that by modality
    disease: str | None = None  # without a key, the column of disease status; by default disease
    stratum: str | None = None  # with population, the column of strata; by default stratum
    count: str | None = None  # in a table of counts by rating, their column; by default count
    cluster: str | None = None  # the column that joins one person's cases: images, breasts or lesions
    weight: str | None = None  # instead of a key or population, the column of each case's sampling weight
    ignore: Names | None = None  # columns that look like counts, weights or people's IDs, and are not
    codes: Codes | None = None  # the values that mean positive, negative or missing
    scale: list[str] | None = None  # the ratings from least to most suspicious, if they are labels
    range: Ends | None = None  # the lowest and highest rating of a numeric scale
    reference_modality: str | None = None  # the modality that the others are compared with; by default the first
    standalone: list[str] | None = None  # the modality that is an algorithm, read once, or several
    fixed_readers: bool = False  # true where the conclusion is about these readers only

    OWN_STUDY = f"data sheet key population ignore codes scale range rating decision standalone {ROLES}"

    def check(self) -> None:
        self.one_of("key", "population disease stratum count weight")
        self.one_of("population", "weight")
        self.one_of("scale", "range")
        self.needs("population", when="stratum")
        if not isinstance(self.threshold, dict):
            self.one_of("decision", "threshold")
