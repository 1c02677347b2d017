"""A made-up class that hands in written answers alone, for tests that need no kernel."""

import csv
import json
import os
import shutil
from unittest import mock

from linreg_course import grade
from linreg_course.scores.gradebook import Gradebook
from tests.linreg_course.made_up_class import Classroom, place, rows
from tests.linreg_course.sandboxes import SANDBOXED

STUDENTS = {"007": "Zoë Alpha", "s002": "José Beta", "4104": "Wei Li", "4105": "Wei Li"}
HOUR = 3600


class PaperClass(Classroom):
    """A copy of an assignment, since making one takes longer than most of these tests."""

    def __init__(self, root, original):
        self.folder, self.inbox = shutil.copytree(original, root / "week"), root / "inbox"
        self.inbox.mkdir()

    def essay(self, student, text="No corner."):
        notebook = json.loads((self.folder / "handouts" / f"{student}.ipynb").read_bytes())
        notebook["cells"][place(notebook, "*Write your answer to T.4")]["source"] = text
        return notebook

    def send(self, name, student, text="No corner.", hour=0):
        """Hand in a student's hand-out with one answer, saved at some hour."""
        self.hand_in(name, self.essay(student, text))
        os.utime(self.inbox / name, (10**9 + hour * HOUR,) * 2)

    def grade(self, source=None, **options):
        """Grade the inbox, and empty it. With no code to run, the sandbox need not be tried."""
        source = source or (self.inbox if any(self.inbox.iterdir()) else None)
        fault = "" if SANDBOXED else "there is no sandbox"
        with mock.patch("linreg_course.execution.sandbox.fault", return_value=fault):
            grade.grade(self.folder, source, **{"trust": True} | options)
        shutil.rmtree(self.inbox)
        self.inbox.mkdir()
        return {row["id"]: row for row in rows(self.folder / "grades.csv")}

    def answers(self):
        """The words on which each student is graded, or the status that stands in their place."""
        with Gradebook.open(self.folder) as gradebook:
            return {
                result.student: result.fault or result.parts[-1].written[0].words
                for result in gradebook.results()
                if result.fault != "missing"
            }

    def marking(self):
        return rows(self.folder / "marking.csv")

    def save(self, marking, encoding="utf-8-sig", delimiter=","):
        """Save rows as marking.csv, as a spreadsheet would."""
        path = self.folder / "marking.csv"
        with path.open("w", encoding=encoding, errors="replace", newline="") as file:
            writer = csv.DictWriter(file, list(marking[0]), delimiter=delimiter)
            writer.writeheader()
            writer.writerows(marking)

    def mark(self, mark, **cells):
        """Type in the first row of marking.csv."""
        first, *rest = self.marking()
        self.save([first | {"mark": mark} | cells, *rest])
