"""What a report calls its rows and their disease."""

from collections.abc import Iterable
from dataclasses import dataclass

from screeneval.display.tables import Shown
from screeneval.display.words import counted
from screeneval.inputs.settings import Settings


@dataclass(frozen=True)
class Noun:
    """As text it is the plural, and called with a number it counts.

    >>> eyes = Noun("eye", "eyes")
    >>> f"{eyes(1)} of {eyes(2000)}, all {eyes}"
    '1 eye of 2,000 eyes, all eyes'
    """

    one: str
    many: str

    def __str__(self) -> str:
        return self.many

    def __call__(self, number: float) -> str:
        return counted(number, self.one, self.many)

    def __add__(self, words: str) -> "Noun":
        return Noun(self.one + words, self.many + words)


PEOPLE, SCREENS, CASES = Noun("person", "people"), Noun("screen", "screens"), Noun("case", "cases")


@dataclass(frozen=True)
class Terms:
    """The `condition`, the `units` that rows are, and those units when `diseased` and `healthy`."""

    condition: str
    units: Noun
    diseased: Noun
    healthy: Noun

    @classmethod
    def of(cls, settings: Settings, usual: Noun, repeats: bool = False) -> "Terms":
        """A row with cancer is "a cancer" unless it has a `unit`, or one person's cancer `repeats` over rows."""
        condition, units = settings.condition, Noun(*settings.unit) if settings.unit else usual
        diseased, healthy = units + f" with {condition}", units + f" without {condition}"
        if units == usual and not repeats:
            if condition == "cancer":
                diseased, healthy = Noun("cancer", "cancers"), Noun("non-cancer", "non-cancers")
            elif units != CASES:
                diseased = CASES + f" of {condition}"
        return cls(condition, units, diseased, healthy)

    def stratum(self, name: str) -> str:
        """A stratum's typed name, such as `non-cancer/dense`, as a report prints it."""
        kind, slash, label = name.partition("/")
        return name if self.condition == "cancer" else f"{'no ' * (kind != 'cancer')}{self.condition}{slash}{label}"

    def strata(self, names: Iterable[str]) -> list[Shown]:
        """Cells that print that way, and keep the typed names in a CSV file."""
        return [Shown(name, self.stratum(name)) for name in names]
