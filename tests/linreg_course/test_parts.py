"""A question in parts, from `assign` to the marks: a class of varied answers."""

import csv
import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from linreg_course import CourseError, grade
from linreg_course.exercises import judge
from linreg_course.marking.desk import Desk
from tests.linreg_course.made_up_class import Classroom, code, place, rows
from tests.linreg_course.paper_class import PaperClass

SHEET = Path(__file__).with_name("parts-sheet.md")
SLOPE = "slope = np.cov(x, y)[0, 1] / x.var(ddof=1)\n"
INTERCEPT = "intercept = np.mean(y - slope * x)\n"
TEST = """\
stderr = np.sqrt(np.sum((y - intercept - slope * x) ** 2) / (40 - 2) / (40 * x.var()))
p_value = 2 * stats.t.sf(abs(slope) / stderr, 38)
"""
BY_SCIPY = "line = stats.linregress(x, y)\nstderr, p_value = line.stderr, line.pvalue\n"
SLIP = "slope = np.cov(x, y)[0, 1] / x.var()\n"
# The points that a fair teacher would give, out of 7.5, and the answer.
ANSWERS = {
    "right": (7.5, SLOPE + INTERCEPT + TEST),
    "slip": (5.5, SLIP + INTERCEPT + TEST),
    "slip-then-library": (5.5, SLIP + INTERCEPT + BY_SCIPY),
    "rounded": (7.5, SLOPE + "slope = round(slope, 2)\n" + INTERCEPT + TEST),
    "one-tail": (6, SLOPE + INTERCEPT + TEST + "p_value /= 2"),
    "slip-and-one-tail": (4, SLIP + INTERCEPT + TEST + "p_value /= 2"),
    "p-is-zero": (4, SLOPE + INTERCEPT + TEST + "p_value = 0"),
    "banned": (5.5, "slope, intercept = np.polyfit(x, y, 1)\n" + TEST),
    "zero-slope": (0, "slope = 0\nintercept = y.mean()\nstderr = ...\np_value = 1"),
    "nan": (0, "slope = intercept = stderr = p_value = np.nan"),
    "first-part-only": (2, SLOPE + "intercept = ...\nstderr = ...\np_value = ..."),
    "error-in-the-middle": (5.5, SLOPE + "intercept = y.maen() - slope * x.mean()\n" + BY_SCIPY),
    "corrected-below": (7.5, SLIP + INTERCEPT + TEST),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("parts"), SHEET, {name: name for name in ANSWERS})
    for student, (_, answer) in ANSWERS.items():
        notebook = json.loads((room.folder / "handouts" / f"{student}.ipynb").read_bytes())
        cells = notebook["cells"]
        cells[place(notebook, "# Answer P.1")]["source"] = f"# Answer P.1\n{answer}"
        if student == "slip":
            cells[-2]["source"] = "(d) The slope is not zero."
        if student == "corrected-below":
            cells.append(code(ANSWERS["right"][1]))
        room.hand_in(f"{student}.ipynb", notebook)
    room.grades = room.grade()
    return room


def text(path):
    return " ".join(BeautifulSoup(path.read_bytes(), "html.parser").main.get_text(" ").split())


@pytest.mark.parametrize("student", ANSWERS)
def test_each_answer_gets_the_points_that_it_deserves(room, student):
    assert float(room.grades[student]["P.1"]) == ANSWERS[student][0]
    assert room.grades[student]["out_of"] == "10"


def test_feedback_shows_each_part_and_the_error_that_was_carried(room):
    page = text(room.folder / "feedback" / "slip.html")
    assert "(c) (3.5 points) Find the slope's" in page
    assert "In (a), do not use a library routine that fits" in page
    assert "Partly right, 5.5 / 7.5" in page
    assert "✗ (a) the slope, 0 / 2:" in page
    assert "✓ (b) the intercept, 2 / 2: follows correctly from your answer to (a)" in page
    both = text(room.folder / "feedback" / "slip-and-one-tail.html")
    assert "one tail; otherwise it follows from your answers to (a) and (b)" in both
    assert "○ (b) the intercept" in text(room.folder / "feedback" / "first-part-only.html")


def test_a_label_alone_is_no_written_answer(room):
    table = rows(room.folder / "marking.csv")
    words = {row["id"]: row["answer"] for row in table if row["exercise"] == "Exercise P.1(d)"}
    assert words["slip"] == "(d) The slope is not zero."
    assert "(d)" not in words["right"]


def test_the_summary_counts_each_part(room):
    page = text(room.folder / "summary.html")
    assert "(a) the slope 1.08 of 2 7 0 6 0 0" in page
    assert "2 this p value counts only one tail" in page


def test_written_parts_are_marked_separately(room):
    with Desk(room.folder) as desk:
        tasks = {task.name: task for task in desk.tasks()}
        assert list(tasks) == ["P.1-code", "P.1(d)-written", "P.1(e)-written"]
        assert tasks["P.1-code"].states["partly right"] == 8
        script = next(s for s in tasks["P.1(d)-written"].scripts if s.item.student == "slip")
        desk.mark(script, "1.5", "", script.item.answer, 0)
    assert room.grade()["slip"]["status"] == "to mark"
    table = rows(room.folder / "marking.csv")
    for row in table:
        if (row["id"], row["exercise"]) == ("slip", "Exercise P.1(e)"):
            row["mark"] = "0.25"
    with (room.folder / "marking.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([table[0], *(row.values() for row in table)])
    row = room.grade()["slip"]
    assert (row["status"], row["score"]) == ("graded", "7.25")


@pytest.mark.parametrize(("typed", "total"), [("+1,5", "5.5"), ("-1", "3"), ("2", "2")])
def test_an_overrule_is_a_total_or_a_change_to_that_of_the_checks(room, tmp_path, typed, total):
    room = PaperClass(tmp_path, room.folder)
    with Desk(room.folder) as desk:
        script = next(s for s in desk.tasks()[0].scripts if s.item.student == "p-is-zero")
        with pytest.raises(CourseError, match=r"from 0 to 7\.5"):
            desk.mark(script, "+4", "Why", script.item.answer, 0)
        desk.mark(script, typed, "Why", script.item.answer, 0)
    row = room.grade()["p-is-zero"]
    assert row["P.1"] == total
    assert (f"earns 4 by its checks, but you gave it {total}" in row["note"]) == (typed != "+1,5")
    page = text(room.folder / "feedback" / "p-is-zero.html")
    assert f"gives {total} / 7.5 for (a), (b) and (c) together" in page


def test_a_newer_grader_only_raises_scores_and_a_rerun_may_lower_them(
    tmp_path, monkeypatch, capsys
):
    room = Classroom(tmp_path, SHEET, {"s": "Sam"})
    room.hand_in("s.ipynb", room.solved("s"))
    real = judge.judge

    def score(version, failed, **options):
        """Grade with a judge that fails the student, but not the solution, on some parts."""

        def faulty(exercise, seed, results, cells):
            verdict = real(exercise, seed, results, cells)
            if not (failed and "# Answer" in "".join(cells)):
                return verdict
            parts = (judge.Verdict(False, "bug"),) * failed + verdict.parts[failed:]
            return judge.Verdict(False, "bug", parts=parts)

        monkeypatch.setattr(judge, "judge", faulty)
        monkeypatch.setattr(grade, "_grader", lambda: version)
        return room.grade(**options)["s"]["P.1"]

    assert [score("1", 1), score("1", 0), score("2", 2), score("3", 0)] == ["5.5"] * 3 + ["7.5"]
    assert "s, exercise P.1, from 5.5 to 7.5" in capsys.readouterr().out
    assert [score("4", 2), score("4", 2, rerun=True)] == ["7.5", "3.5"]
    assert "s, exercise P.1, from 7.5 to 3.5" in capsys.readouterr().out
