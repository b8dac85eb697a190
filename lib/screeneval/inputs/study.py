"""The checked parameters of a running notebook, however it was started."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from screeneval.errors import InputError
from screeneval.inputs.parameters import (
    convert_all,
    declarations,
    leading_comment,
    no_such_parameter,
    read_study_file,
    spelt,
)
from screeneval.inputs.provenance import Provenance, provenance
from screeneval.inputs.session import cells_run, parameters_cell
from screeneval.inputs.settings import Settings
from screeneval.locations import EXAMPLES
from screeneval.outbox import exporting


class _NoParameter(InputError, AttributeError):
    pass


class Study:
    """The values in the parameters cell, converted to their declared types: `study.alpha`, or `**study` for all.

    Pass it `globals()`. With an `analysis`, such as `se.mcnemar`, the names and defaults are that function's, and
    its example fills in for a study that the cell does not describe, as `study.note` then says.
    """

    def __init__(self, namespace: Mapping[str, Any], analysis: Any = None) -> None:
        settings: type[Settings] | None = analysis and analysis.settings
        self._known = settings.parameters() if settings else {}
        self._source, since = parameters_cell(cells_run(), self._known)
        from_papermill = [source for source in since if source.startswith("# Parameters\n")]
        cell, injected = declarations(self._source), declarations("".join(from_papermill[-1:]))
        self._declared, typed = self._known or cell, {name: each.default for name, each in (cell | injected).items()}
        in_order = bool(injected) or exporting()  # run once from the top, so that nothing is left over
        if in_order and not settings:  # a notebook of one's own may derive a value before it gets here
            typed = {name: namespace.get(name, value) for name, value in typed.items()}
        changed = [name for name, value in typed.items() if repr(namespace.get(name, value)) != repr(value)]
        assigned = re.findall(r"^(\w+) *(?::.+)?=", "\n".join(since), flags=re.M)
        if strays := changed or [name for name in assigned if name in self._known.keys() - typed.keys()]:
            raise InputError(
                f"`{strays[0]}` was set outside the parameters cell. Set it there, or rename your variable, "
                "and run that cell again."
            )
        defaults = {name: each.default for name, each in self._declared.items()}
        self._values = convert_all(self._declared, defaults | typed, Path())
        unseen = cell.keys() - injected.keys() if in_order else set()
        self._inherited = [
            f"{name} ({spelt(value)})"
            for name, value in self._values.items()
            if settings and name in unseen and value != defaults[name]
        ]
        idle = settings.idle(self._given) if settings else ()
        self._idle = [name for name in idle if self._values[name] == defaults[name]]
        self.note = self._borrow(settings, EXAMPLES / f"{analysis.__name__}.yaml") if settings else ""

    @property
    def _given(self) -> list[str]:
        return [name for name, value in self._values.items() if value is not None]

    def _borrow(self, settings: type[Settings], example: Path) -> str:
        """Fill parameters from the example's study file, and say so. Borrowed numbers are named."""
        left_alone = settings.not_borrowed(self._given)
        borrowed = read_study_file(example, self._declared, left_alone) if example.exists() else {}
        self._values |= borrowed
        if not borrowed:
            return ""
        named = ", ".join(f"{name} ({spelt(value)})" for name, value in borrowed.items())
        numbers = all(isinstance(value, float) for value in borrowed.values())
        if numbers:
            return f"{leading_comment(example).rstrip('.')}: {named}."
        reworded = self._values["unit"] or self._values["condition"] != self._declared["condition"].default
        return leading_comment(example) + " Only its wording follows your condition and unit." * bool(reworded)

    def _check(self) -> None:
        if parameters_cell(cells_run(), self._known)[0] != self._source:
            raise InputError("The parameters have changed. Run the cells under them again, from the first.")

    def keys(self) -> Iterable[str]:
        return self._values.keys()

    def __getitem__(self, name: str) -> Any:
        self._check()
        if name not in self._values:
            raise _NoParameter(no_such_parameter(name, self._values))
        return self._values[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and name != "note":
            raise InputError(f"Set `{name}` in the parameters cell, or call .rerun({name}=...) on a result.")
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*self._values, "note", "provenance"]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {spelt(value)}" for name, value in self._values.items() if value is not None)

    def provenance(self, *also: Path) -> Provenance:
        """What to give `Report`: the values, and the hashes of their files and of `also`."""
        values = self._values | dict.fromkeys(self._idle)
        return replace(provenance(self._declared, values, *also), inherited=self._inherited, check=self._check)
