"""An analysis's parameters, declared once, in the form of a notebook's parameters cell."""

import inspect
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from screeneval.errors import InputError
from screeneval.inputs.kinds import Noun, Unit
from screeneval.inputs.parameters import Parameter, convert_all, declarations

_IN_A_CELL = {" | None": "", "Source": "Path", "Sequence": "list"}  # where a default of None says "optional"


@cache
def _declared(owner: type) -> dict[str, Parameter]:
    """The parameters on the lines of a class's own source, each with the comment beside it."""
    fields = re.findall(r"^    (\w+: .+ = .+  # .+)$", inspect.getsource(owner), flags=re.M)
    parameters = declarations("\n".join(fields))
    for name, each in parameters.items():
        type_name = re.sub("|".join(map(re.escape, _IN_A_CELL)), lambda found: _IN_A_CELL[found[0]], each.type_name)
        parameters[name] = replace(each, type_name=type_name, default=each.convert(each.default, Path()))
    return parameters


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Checked and converted parameters. In the methods below, `names` have spaces between them."""

    condition: Noun = "cancer"  # the disease, as it reads in a sentence
    unit: Unit | None = None  # what a row is, singular and plural, as in ["eye", "eyes"]
    title: str | None = None  # the report's title

    # The parameters that describe a study of the user's own. A notebook runs its example only if none is set.
    OWN_STUDY: ClassVar[str] = ""

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        owners: list[type] = [*cls.__mro__[-3::-1], Settings]  # the most general first, but those of every report last
        return {name: each for owner in owners for name, each in _declared(owner).items()}

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Any:
        """The settings with these values, which get the same checks however they were given."""
        declared = cls.parameters()
        settings = cls(**{name: each.default for name, each in declared.items()} | convert_all(declared, given, Path()))
        settings = settings.completed()
        settings.check()
        return settings

    @classmethod
    def not_borrowed(cls, given: Collection[str]) -> Collection[str]:
        """The parameters that the example must leave alone, if these are set."""
        return cls.parameters() if set(given) & set(cls.OWN_STUDY.split()) else given

    @classmethod
    def idle(cls, given: Collection[str]) -> Collection[str]:
        """The parameters whose defaults play no part, if these are set."""
        return ()

    def completed(self) -> "Settings":
        """With the values that other parameters imply."""
        return self

    def check(self) -> None:
        """Stop if the parameters do not go together."""

    def given(self, names: str) -> list[str]:
        """Those of some parameters that are set."""
        return [name for name in names.split() if getattr(self, name) is not None]

    def one_of(self, *ways: str) -> None:
        """Stop if parameters of several ways in are set."""
        used = [names[0] for way in ways if (names := self.given(way))]
        if len(used) > 1:
            raise InputError(f"`{used[0]}` and `{used[1]}` cannot be used together. Give one or the other.")

    def needs(self, names: str, when: str = "") -> None:
        """Stop unless all of `names` are set; with `when`, only if one of those is."""
        causes = self.given(when)
        missing = [f"`{name}` ({self.parameters()[name].comment})" for name in names.split() if not self.given(name)]
        if missing and (causes or not when):
            raise InputError(f"{f'`{causes[0]}`' if causes else 'This report'} also needs {' and '.join(missing)}.")
