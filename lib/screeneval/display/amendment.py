"""The sentences and tables of an amendment to an issued study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from screeneval.analysis import THIN
from screeneval.analysis.amendment import Amendment
from screeneval.display.issue import IssueView
from screeneval.display.tables import Table
from screeneval.display.view import paragraph, table
from screeneval.display.words import counted, counting, listed, sentences, when


class AmendmentView(IssueView):
    def __init__(self, amendment: Amendment) -> None:
        super().__init__(amendment)
        self.amendment = amendment

    def _changes(self) -> str:
        step, units = self.amendment.step, self.terms.units
        withdrawn, replaced = len(step.withdrawn), sum(map(bool, step.withdrawn.values()))
        how_many = "" if replaced == withdrawn else f"{replaced:,} of them "
        return sentences(
            withdrawn
            and counting(f"{units(withdrawn)} {'was' if withdrawn == 1 else 'were'} withdrawn")
            + when(replaced, f", and {how_many}replaced by the next reserve of the same stratum")
            + ".",
            step.readers and f"{listed(step.readers)} joined the readers.",
        )

    def verdict(self) -> list[str]:
        amendment, folder = self.amendment, self.settings.issue_to
        rebuilt = when(amendment.rebuilt, f"The key gave {counted(len(amendment.rebuilt), 'lost file')} again.")
        if not amendment.files:
            return ["Nothing was changed: the study already has all that was asked for."]
        if not folder:
            return [
                "This is only a plan, and nothing was changed.",
                f"With issue_to, it would add {counted(len(amendment.files), 'file')}.",
                when(amendment.changed, f"Its record would read: {self._changes()}"),
            ]
        return [
            sentences(self._changes(), rebuilt),
            f"The folder {folder.name} has {counted(len(amendment.files), 'new file')}, and the rest are unchanged.",
            sentences(
                amendment.step.withdrawn
                and f"Readers may leave a withdrawn {self.terms.units.one} blank: the analysis does not use it.",
                amendment.changed
                and f"Back up {amendment.files[-1]}, and keep it beside key.csv, where the analysis looks for it.",
            ),
        ]

    def cautions(self) -> Iterator[str]:
        if self.amendment.thinned:
            yield f"A reader now has fewer than {THIN} {self.terms.units} in a stratum."

    def files(self) -> Sequence[Path]:
        return self.amendment.key.files

    @table(lambda amendment: amendment.files)
    def added(self) -> Table:
        readers = self.issue.files.set_index("file")["reader"]
        rows = [[name, readers[name] or "Not a reader's"] for name in self.amendment.files]
        return Table(rows, "The files that this amendment adds.", columns=["File", "For"])

    @table(lambda amendment: amendment.step.withdrawn)
    def withdrawn(self) -> Table:
        rows = [[old, new or "None"] for old, new in self.amendment.step.withdrawn.items()]
        caption = f"The {self.terms.units} that this amendment withdraws, by their names in the first session."
        return Table(rows, caption, columns=["Withdrawn", "Replacement"])

    @paragraph()
    def protocol(self) -> str:
        size, readers = self.amendment.results()["size"](), len(self.issue.readers)
        return sentences(
            self._changes(), f"The study has {self.terms.units(size)}, and {counted(readers, 'reader')} enrolled."
        )
