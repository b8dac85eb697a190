"""Changes to an issued study. Each adds files, with a new key, and leaves all that was issued as it is."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from screeneval.analysis import THIN, Results
from screeneval.analysis.case_set import CaseSetSettings
from screeneval.analysis.issue import issued
from screeneval.errors import InputError
from screeneval.inputs.key import MAX_READERS, PRACTICE, RESERVE, STUDY, Step, read_key
from screeneval.inputs.text import fold, suggestion, tidy


class Amendment:
    """What has been done before is not done again, so a rerun changes nothing."""

    def __init__(self, settings: CaseSetSettings) -> None:
        self.settings, folder = settings, settings.issue_to
        self.key = read_key(settings.key or Path(folder or "", "key.csv"))
        self.sources, self.before = [self.key.table], issued(self.key, settings.seed)
        self.step, design = Step(self._joining(), self._withdrawn()), self.before.design
        self.changed = bool(self.step.readers or self.step.withdrawn)
        self.issue = replace(self.before, design=replace(design, steps=[*design.steps, *[self.step] * self.changed]))
        if self.changed and folder and folder != self.key.files[0].parent:
            raise InputError(f"A study is amended where its key is. Set `issue_to` to {self.key.files[0].parent}.")
        if self.fewest < 2:
            raise InputError("That would leave a reader fewer than 2 cases in a stratum, too few to analyse.")
        files = self.issue.files
        added = files["step"] > len(design.steps)
        absent = np.array([not (folder and (folder / name).exists()) for name in files["file"]])
        self.rebuilt = files["file"][self._lost(files) & absent & ~added].tolist()
        self.files = [*self.rebuilt, *files["file"][added]]

    def _reader(self, name: str, parameter: str) -> str:
        known = {fold(each): each for each in self.before.readers}
        if fold(name) not in known:
            raise InputError(f"`{parameter}`: the key has no reader {name!r}. {suggestion(name, known.values())}")
        return known[fold(name)]

    def _joining(self) -> dict[str, int]:
        """A reader gets the first free number or, to take another's cases, the first with the same turn."""
        given, design, numbers = self.settings.add_readers or [], self.before.design, dict(self.before.readers)
        for name, like in given.items() if isinstance(given, dict) else dict.fromkeys(given, "").items():
            if not tidy(name) or (tidy(name).isdecimal() and not any(map(str.isdecimal, numbers))):
                raise InputError("`add_readers` takes the readers' names, not their number.")
            turn, known = design.groups * len(design.modalities), {fold(each): n for each, n in numbers.items()}
            if fold(name) in known:
                if like and (known[fold(name)] - numbers[self._reader(like, "add_readers")]) % turn:
                    raise InputError(f"`add_readers`: {name} is a reader already, with other worklists than {like}'s.")
            else:
                free = count(numbers[self._reader(like, "add_readers")] % turn, turn) if like else count()
                numbers[tidy(name)] = next(number for number in free if number not in numbers.values())
        if len(numbers) > MAX_READERS:
            raise InputError(f"`add_readers` would make more than the limit of {MAX_READERS} readers.")
        return {name: number for name, number in numbers.items() if name not in self.before.readers}

    def _withdrawn(self) -> dict[str, str]:
        issue, status, withdrawn = self.before, self.before.status.copy(), {}
        entries = {fold(name): at for at, names in enumerate(issue.names) for name in names}
        stratum = issue.cases.groupby(["disease", "stratum"]).ngroup().to_numpy()
        for parameter in ("replace", "withdraw"):
            for place, name in enumerate(getattr(self.settings, parameter) or (), 1):
                at = entries.get(fold(name), -1)
                if at < 0 or issue.status[at] in (RESERVE, PRACTICE):
                    raise InputError(  # the name may be a registry's ID, so it is not quoted
                        f"Item {place} of `{parameter}` is not a name that the study's worklists have. The pull list "
                        "gives each ID's name as `case`."
                    )
                if parameter == "replace" and any(
                    step.withdrawn.get(issue.names[at, 0]) == "" for step in issue.design.steps
                ):
                    raise InputError(f"{name} was withdrawn without a replacement, and that cannot be undone.")
                if status[at] != STUDY:
                    continue
                spare = np.flatnonzero((status == RESERVE) & (stratum == stratum[at]))[: parameter == "replace"]
                if parameter == "replace" and not spare.size:
                    raise InputError(f"No reserve is left in the stratum of {name}. Give it as `withdraw` instead.")
                status[[at, *spare]] = ""
                withdrawn[issue.names[at, 0]] = "".join(issue.names[spare, 0])
        return withdrawn

    def _lost(self, files: pd.DataFrame) -> pd.Series:
        names = self.settings.rebuild or []
        if [*map(fold, names)] == ["all"] and "all" not in map(fold, self.before.readers):
            return ~files["file"].str.startswith("key")
        return files["reader"].isin([self._reader(name, "rebuild") for name in names])

    @property
    def fewest(self) -> int:
        """The fewest cases that a group of readers has in a stratum."""
        occupants, cases = self.issue.occupants[-1], self.issue.cases
        places = cases.iloc[: len(occupants)].assign(group=np.arange(len(occupants)) % self.issue.design.groups)
        return int(places.assign(filled=occupants >= 0).groupby(["group", "disease", "stratum"])["filled"].sum().min())

    @property
    def thinned(self) -> bool:
        return "" in self.step.withdrawn.values() and self.fewest < THIN

    def data(self) -> pd.DataFrame:
        return self.issue.key.copy()

    def results(self) -> Results:
        return {
            "size": lambda: int((self.issue.status == STUDY).sum()),
            "reserves": lambda: int((self.issue.status == RESERVE).sum()),
            "files_added": lambda: self.files,
        }
