"""What a report says of the worklists, whether it draws a study or amends one."""

import pandas as pd

from screeneval.analysis.amendment import Amendment
from screeneval.analysis.case_set import CaseSet
from screeneval.analysis.issue import Issue
from screeneval.display.tables import Table
from screeneval.display.terms import CASES, Terms
from screeneval.display.view import View, frame, table
from screeneval.display.words import capital
from screeneval.inputs.key import STUDY


class IssueView(View):
    def __init__(self, study: CaseSet | Amendment) -> None:
        super().__init__(study)
        self._study, self.settings, self.terms = study, study.settings, Terms.of(study.settings, CASES)

    @property
    def issue(self) -> Issue:
        return self._study.issue

    @frame()
    def worklists(self) -> pd.DataFrame:
        return self.issue.readings.drop(columns=["file", "step"])

    @table()
    def workload(self) -> Table:
        issue, sessions = self.issue, len(self.issue.design.modalities)
        due = issue.readings[issue.readings["case"].isin(issue.names[issue.status == STUDY].ravel())]
        rows = [[reader, n // sessions, sessions, n] for reader, n in due.groupby("reader", sort=False).size().items()]
        heads = ["Reader", capital(self.terms.units.many), "Sessions", "Readings"]
        return Table(rows, "What each reader is asked to do.", columns=heads)
