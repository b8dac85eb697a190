"""Put a finished report into its folder, touching only what an earlier run wrote there."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from screeneval.errors import InputError
from screeneval.locks import locked

MANIFEST = ".screeneval.json"


def written(folder: Path) -> dict[str, str]:
    """The files of the earlier run that are still there, with the hashes that they had."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    inside = {
        name: digest
        for name, digest in manifest.items()
        if not Path(name).is_absolute() and ".." not in Path(name).parts
    }
    return {name: digest for name, digest in inside.items() if (folder / name).is_file()}


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Stop if any of these files is there and is the user's own."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Choose another --out.")
    ours = written(folder)
    for name in names:
        if (folder / name).exists() and name not in ours:
            raise InputError(
                f"{folder / name} was not written by screeneval and would be lost. Move it, or choose another --out."
            )


def _check_closed(path: Path) -> None:
    """Windows lets nobody move a file that Excel or a PDF reader has open. Find that out before any is replaced."""
    try:
        path.replace(path)
    except PermissionError:
        raise InputError(f"{path} cannot be replaced. If another program has it open, close it.") from None


def replace_report(folder: Path, files: Mapping[str, bytes], more_to_come: bool = False) -> list[str]:
    """Swap the earlier run's files for these. Those edited since are kept under new names. Gives notes for the user."""
    notes = []
    with locked(folder), tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
        check_free(folder, files)
        manifest = json.dumps({name: sha256(content).hexdigest() for name, content in files.items()}, indent=1)
        staged = {MANIFEST: manifest.encode(), **files}
        for number, (name, content) in enumerate(staged.items()):
            Path(staging, str(number)).write_bytes(content)
            (folder / name).parent.mkdir(exist_ok=True)
        earlier = written(folder)
        for name in earlier:
            _check_closed(folder / name)
        for name, digest in earlier.items():
            if (now := _digest(path := folder / name)) != digest:
                kept = path.replace(path.with_stem(f"{path.stem}-edited-{now[:6]}"))
                notes.append(f"Kept your edited copy as {kept}")
            elif name not in files:
                path.unlink()
                if name.startswith("report.") and not more_to_come:
                    notes.append(f"Removed the earlier run's {path}")
        for number, name in enumerate(staged):
            Path(staging, str(number)).replace(folder / name)
    return notes


def clean(root: Path) -> int:
    """Remove every unedited file that a run wrote under `root`, and the folders that this empties. Count the files."""
    removed = 0
    for folder in [manifest.parent for manifest in root.rglob(MANIFEST)]:
        with locked(folder):
            for name, digest in written(folder).items():
                if _digest(folder / name) == digest:
                    (folder / name).unlink()
                    removed += 1
            if not written(folder):
                (folder / MANIFEST).unlink()
        batch = [folder.parent] if root in folder.parent.parents else []
        for emptied in (folder / "tables", folder / "figures", folder, *batch):
            with suppress(OSError):
                emptied.rmdir()
    return removed
