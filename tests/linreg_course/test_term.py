"""Two assignments of a made-up term on Canvas, run by the commands in the manual alone."""

import csv
import json
import zipfile
from types import SimpleNamespace

from bs4 import BeautifulSoup

from tests.linreg_course.made_up_class import answer, place, rows, shared_notebook

ROSTER = """\
Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (71),Week 2 (72)
Points Possible,,,,,5,10
"Alpha, Ann",11,s001,ann,A,
"Beta, Bo",12,s002,bo,A,
"Gamma, Cy",13,s003,cy,A,
"""
LATE = '"Delta, Di",14,s004,di,A,\n'
MEAN, SUM = "np.mean((y - x) ** 2)", "np.sum((y - x) ** 2)"
ROUGH = f"1.001 * {MEAN}"


def test_a_term(tmp_path, own_sheet, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    week = SimpleNamespace(folder=tmp_path / "week-1")

    def run(line):
        status, printed = command(*line.split())
        assert status == 0, printed
        return printed

    def work(typed, loss, words="No corner."):
        notebook = shared_notebook(week, typed)
        answer("T.2", f"# Answer T.2\nloss = {loss}")(notebook)
        notebook["cells"][place(notebook, "*Write your answer")]["source"] = words
        return json.dumps(notebook)

    def grade(files):
        with zipfile.ZipFile("submissions.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(f"{name}.ipynb", text)
        run(f"grade {week.folder.name} submissions.zip --trust")

    def mark(*added):
        marking = [
            row | {"mark": row["mark"] or "2.5"} for row in rows(week.folder / "marking.csv")
        ]
        with (week.folder / "marking.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(marking[0]))
            writer.writeheader()
            writer.writerows([*marking, *added])
        run(f"grade {week.folder.name} --trust")

    def uploaded():
        table = rows(week.folder / "upload/canvas-gradebook.csv")[1:]
        return {row["SIS Login ID"]: list(row.values())[-1] for row in table}

    (tmp_path / "class.csv").write_text(ROSTER)
    (tmp_path / "mine.md").write_text(own_sheet.read_text())
    run("assign week-1 --sheet mine.md --exercises T.2,T.4 --roster class.csv")
    first = {
        "alphaann_11_901_class": work("s001", MEAN),
        "betabo_12_902_class": work("s020", ROUGH),
        "gammacy_13_903_class": work("cy", SUM),
    }
    joiner = work("s004", SUM)
    grade(first)
    mark()
    assert uploaded() == {"ann": "4.5", "bo": "2.5", "cy": "2.5"}

    # A late joiner, who has used the notebook that was posted, and a resubmission.
    (tmp_path / "class.csv").write_text(ROSTER + LATE)
    assert "Added: 14." in run("assign week-1 --update --roster class.csv")
    again = work("s001", MEAN, "Second thoughts.")
    grade({"deltadi_LATE_14_904_class": joiner, "alphaann_LATE_11_905_class-1": again})
    assert uploaded() == {"bo": "2.5", "cy": "2.5"}

    # A check that was too strict.
    corrected = own_sheet.read_text().replace("{check}\nloss", "{check}\n:rtol: 0.01\nloss")
    (tmp_path / "mine.md").write_text(corrected)
    printed = run("assign week-1 --update --sheet mine.md")
    assert "T.2 has changed: check.\nThe hand-outs need not go out again." in printed
    mark()
    assert uploaded() == {"ann": "4.5", "bo": "4.5", "cy": "2.5", "di": "2.5"}
    page = BeautifulSoup((week.folder / "summary.html").read_bytes(), "html.parser")
    table = [[cell.get_text() for cell in row.select("th, td")] for row in page.select("tr")]
    assert ["2", "that is a sum, not a mean"] in table
    assert ["T.2: A loss", "1 of 2", "2", "0", "2", "0", "0"] in table

    # An appeal, which outlasts grading the first download again.
    mark({"exercise": "Exercise T.2 (code)", "id": "13", "mark": "1", "comment": "On appeal"})
    grade(first)
    assert uploaded() == {"ann": "4.5", "bo": "4.5", "cy": "3.5", "di": "2.5"}
    with zipfile.ZipFile(week.folder / "upload/canvas-feedback.zip") as archive:
        assert len(archive.namelist()) == 4
        assert b"On appeal" in archive.read("gammacy_13_903_feedback.html")
        assert b"Second thoughts." in archive.read("alphaann_LATE_11_905_feedback.html")

    # The next week, somebody hands in last week's notebook.
    run("assign week-2 --sheet mine.md --exercises T.2,T.4 --roster class.csv --points T.2=7")
    week.folder = tmp_path / "week-2"
    grade({"alphaann_11_911_class": work("11", MEAN), "deltadi_14_912_class": joiner})
    mark()
    assert uploaded() == {"ann": "9.5"}
    statuses = [row["status"] for row in rows(week.folder / "grades.csv")]
    assert statuses == ["graded", "missing", "missing", "wrong assignment"]
