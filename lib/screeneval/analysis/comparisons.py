"""Every comparison in a trial, with p-values adjusted for their number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan

from screeneval.analysis.pair import Comparison, Pair
from screeneval.estimates import holm

OUTCOMES = {
    "true_positive_ratio": "true_positives",
    "false_positive_ratio": "false_positives",
    "specificity_ratio": "true_negatives",
    "positive_ratio": "positives",
    "recall_ratio": "recalls",
    "false_recall_ratio": "false_recalls",
    "noninferiority": "true_positives",
    "false_positive_noninferiority": "false_positives",
    "specificity_noninferiority": "true_negatives",
}
"""What each measure, which is also a key of results.json, compares."""
WHATEVER_THE_ENDPOINT = ("positive_ratio", "recall_ratio")


@dataclass(frozen=True)
class Row:
    """A `measure` of a `pair`, overall or in a `level` of a `subgroup` column. A `margin` makes p one-sided."""

    pair: Pair
    measure: str
    margin: float | None = None
    subgroup: str = ""
    level: str = ""
    adjusted: float = nan

    @property
    def endpoint(self) -> str:
        return self.pair.work_ups.endpoint

    @property
    def comparison(self) -> Comparison:
        found: Comparison = getattr(self.pair, OUTCOMES[self.measure])
        return found

    @property
    def p(self) -> float:
        return (self.comparison.against(self.margin) if self.margin else self.comparison.test).p

    @property
    def by_design(self) -> bool:
        """Whether the rules alone keep the ratio on the right side of the margin."""
        return bool(self.margin) and self.pair.containing == ("new" if self.measure == "noninferiority" else "old")

    @property
    def shown(self) -> bool:
        """Whether the difference, or non-inferiority, is shown once the other comparisons are allowed for."""
        return self.by_design or self.adjusted < self.pair.alpha / (2 if self.margin else 1)


def _adjusted(family: Sequence[Row]) -> Iterator[Row]:
    """Holm's method over the rows that are tests of their own."""

    def key(row: Row) -> tuple[object, ...]:
        return row.pair.strategy, row.measure in WHATEVER_THE_ENDPOINT or row.endpoint, row.subgroup, row.level

    tests = {key(row): nan if row.by_design else row.p for row in family}
    adjusted = dict(zip(tests, holm(list(tests.values())), strict=True))
    return (replace(row, adjusted=adjusted[key(row)]) for row in family)


def overall(pairs: Sequence[Pair], measures: Mapping[str, float | None]) -> list[Row]:
    """Each of `measures`, with its margin, for every pair. After the first, a measure's pairs are a family."""
    rows = []
    for measure, margin in measures.items():
        family = [Row(pair, measure, margin) for pair in pairs]
        again = measure in WHATEVER_THE_ENDPOINT
        primary = [row for row in family if row is family[0] or (again and row.pair.strategy == pairs[0].strategy)]
        rows += [replace(row, adjusted=row.p) for row in primary]
        rows += _adjusted([row for row in family if row not in primary])
    return rows


def by_subgroup(pairs: Sequence[Pair], columns: Sequence[str], measures: Sequence[str]) -> list[Row]:
    """For each measure, all the subgroups of all the pairs are one family."""
    parts = [(part, column, level) for pair in pairs for column in columns for level, part in pair.by(column).items()]
    families = ([Row(part, measure, None, column, level) for part, column, level in parts] for measure in measures)
    return [row for family in families for row in _adjusted(family)]
