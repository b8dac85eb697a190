"""Issue a case set, once: the readers' worklists, the pull list and the private key."""

import io
import json
import re
import tempfile
from pathlib import Path

import pandas as pd

from screeneval.display.tables import as_csv
from screeneval.errors import InputError
from screeneval.inputs.strata import Strata
from screeneval.locks import locked


def _key(drawn: pd.DataFrame, readings: pd.DataFrame, strata: Strata, modalities: list[str]) -> pd.DataFrame:
    stratum = drawn["stratum"].to_numpy()
    readers = readings.drop_duplicates(["case", "reader"]).groupby("case")["reader"].agg(list)
    key = drawn.assign(
        disease=strata.diseased[stratum].astype(int),
        stratum=[strata.labels[each] for each in stratum],
        population=pd.Series(strata.sizes).to_numpy()[stratum],
        readers=[json.dumps(names, ensure_ascii=False) for names in readers[drawn["case"]]],
        modalities=json.dumps(modalities, ensure_ascii=False),
    )
    return key.sort_values("case")[["case", "id", "disease", "stratum", "population", "readers", "modalities"]]


def _workbook(rows: pd.DataFrame) -> bytes:
    stream, as_typed = io.BytesIO(), {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with pd.ExcelWriter(stream, engine="xlsxwriter", engine_kwargs=as_typed) as writer:
        rows.assign(rating=None).to_excel(writer, sheet_name="worklist", index=False, freeze_panes=(1, 0))
        writer.sheets["worklist"].set_column(0, rows.shape[1], 16)
    return stream.getvalue()


def issue(folder: Path, drawn: pd.DataFrame, readings: pd.DataFrame, strata: Strata, modalities: list[str]) -> None:
    """Write `worklists/`, `pull_list.csv` and `key.csv`, unless this very draw was issued there before."""
    key = _key(drawn, readings, strata, modalities)
    files = {"key.csv": as_csv(key).encode(), "pull_list.csv": as_csv(key[["case", "id"]]).encode()}
    try:
        with locked(folder):
            if (folder / "key.csv").exists():
                if (folder / "key.csv").read_bytes().splitlines() == files["key.csv"].splitlines():
                    return
                raise InputError(
                    f"{folder} already holds the key of another draw, and nothing was changed. The registry, "
                    "the seed or the design differs from what was issued, or key.csv was edited. "
                    "For a new study, give a new `issue_to`."
                )
            for name in ("worklists", "pull_list.csv"):
                if (folder / name).exists():
                    raise InputError(
                        f"{folder} holds {name} but no key.csv. Restore the key, or give a new `issue_to`."
                    )
            for number, (reader, rows) in enumerate(readings.groupby("reader", sort=False), 1):
                stem = re.sub(r"\W+", "_", str(reader))[:40]
                files[f"worklists/{number:02}_{stem}.xlsx"] = _workbook(rows)
            with tempfile.TemporaryDirectory(dir=folder, prefix=".issuing-") as staging:
                Path(staging, "worklists").mkdir()
                for name, content in files.items():
                    Path(staging, name).write_bytes(content)
                Path(staging, "key.csv").chmod(0o600)
                for name in ("worklists", "pull_list.csv", "key.csv"):
                    Path(staging, name).rename(folder / name)
    except OSError as error:
        raise InputError(f"`issue_to`: cannot write to {folder} ({error.strerror}).") from None
