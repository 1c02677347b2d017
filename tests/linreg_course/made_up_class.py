"""A made-up class for the tests of grading."""

import csv
import json

from linreg_course import grade
from linreg_course.classroom import assign


class Classroom:
    """An assignment of the tests' own sheet, and a folder for what is handed in."""

    def __init__(self, root, sheet, students):
        self.folder, self.inbox = root / "week", root / "inbox"
        self.inbox.mkdir()
        with (root / "class.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "name"), *students.items()])
        assign.assign(self.folder, "", sheet, root / "class.csv", "")

    def solved(self, student):
        """The student's notebook, with every answer right."""
        return json.loads((self.folder / "private/solutions" / f"{student}.ipynb").read_bytes())

    def hand_in(self, name, notebook):
        (self.inbox / name).parent.mkdir(parents=True, exist_ok=True)
        (self.inbox / name).write_text(json.dumps(notebook))

    def grade(self, source=None, **options):
        usual = {"seconds": 120, "jobs": 2, "trust": True}  # a sandbox is used if there is one
        grade.grade(self.folder, source or self.inbox, **usual | options)
        return {row["id"]: row for row in rows(self.folder / "grades.csv")}

    def feedback(self, student):
        return (self.folder / "feedback" / f"{student}.html").read_text(encoding="utf-8")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def place(notebook, start):
    """The index of the first cell with a line that starts with some text."""
    cells = notebook["cells"]
    return next(n for n, cell in enumerate(cells) if f"\n{start}" in "\n" + "".join(cell["source"]))


def code(source):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}


def answer(exercise, source):
    """An edit that types over a whole answer cell."""
    return lambda n: n["cells"][place(n, f"# Answer {exercise}")].update(source=source)


def insert(before, source):
    return lambda n: n["cells"].insert(place(n, before), code(source))


def delete(start):
    return lambda n: n["cells"].pop(place(n, start))


def points(row):
    return " ".join(row[exercise] for exercise in ("T.1", "T.2", "T.3"))


def shared_notebook(room, typed):
    """class.ipynb, with an id typed into it."""
    notebook = json.loads((room.folder / "class.ipynb").read_bytes())
    first = notebook["cells"][1]
    first["source"] = "".join(first["source"]).replace('STUDENT = ""', f"STUDENT = {typed!r}")
    return notebook
