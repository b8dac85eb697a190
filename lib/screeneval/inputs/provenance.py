"""What a report was computed from."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from screeneval.inputs.kinds import Destination
from screeneval.inputs.parameters import Parameter, spelt
from screeneval.inputs.text import check_file, visible_entries


@dataclass(frozen=True)
class Provenance:
    """The parameters that are set, and each input file's SHA-256, without the folders that the files are in.

    `inherited` names the values that came from an edited notebook. `check` stops once the parameters have changed.
    """

    parameters: list[tuple[str, str]]
    inputs: list[tuple[str, str]]
    inherited: Sequence[str] = ()
    check: Callable[[], None] = field(default=lambda: None, compare=False, repr=False)


def _digest(file: Path) -> str:
    check_file(file)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def paths_read(declared: Mapping[str, Parameter], values: Mapping[str, Any]) -> list[Path]:
    """The files and folders that parameters name, other than those that are written to."""
    read = [name for name, each in declared.items() if each.kind not in (Destination, Destination | None)]
    given = (each for name in read for each in (values[name] if isinstance(values[name], list) else [values[name]]))
    return [each for each in given if isinstance(each, Path)]


def provenance(declared: Mapping[str, Parameter], values: Mapping[str, Any], *also: Path) -> Provenance:
    paths = dict.fromkeys([*paths_read(declared, values), *also])
    files = [file for path in paths for file in (visible_entries(path) if path.is_dir() else [path]) if file.is_file()]
    return Provenance(
        [(name, spelt(value)) for name, value in values.items() if value is not None],
        [(file.name, _digest(file)) for file in files],
    )
