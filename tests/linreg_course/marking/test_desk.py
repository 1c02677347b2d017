"""The rubric, and the decisions that ask first."""

import threading
import time
from operator import attrgetter

import pytest

from linreg_course import CourseError, grade, reports
from linreg_course.marking.desk import Conflict, Desk
from linreg_course.record.store import fingerprint
from linreg_course.scores import marks
from linreg_course.scores.gradebook import Gradebook


@pytest.fixture
def desk(paper):
    for student in ("007", "s002", "4104"):
        paper.send(f"{student}.ipynb", student)
    paper.grade()
    with Desk(paper.folder) as desk:
        yield desk


def mark(desk, place, points, comment):
    script = desk.tasks()[-1].scripts[place]
    desk.mark(script, points, comment, script.item.answer, script.item.seen)


def rubric(desk):
    desk.catch_up()
    return [(*entry, uses) for entry, uses in desk.rubric(desk.tasks()[-1])]


def test_a_key_keeps_its_meaning(desk):
    mark(desk, 0, "2", "No units.")
    mark(desk, 1, "1.5", "No units.\nNo reason.")
    mark(desk, 0, "3", "Good.")
    expected = [("a", "No units.", -1, 1), ("b", "No reason.", -0.5, 1), ("c", "Good.", 0, 1)]
    assert rubric(desk) == expected


def test_a_change_reaches_every_answer_after_saying_how_many(paper, desk):
    mark(desk, 0, "1", "Wrong sign.")
    mark(desk, 1, "1", "No reason.")
    mark(desk, 1, "0", "Wrong sign.\nNo reason.")  # it is 1 below 0 by the rubric
    mark(desk, 2, "1.5", "Wrong sign.")  # the marker's own mark
    change = desk.tasks()[-1], "a", "Check the sign.", "-0.5"
    with pytest.raises(Conflict, match="changes 3 answers") as asked:
        desk.change_rubric(*change, seen="")
    assert rubric(desk)[0] == ("a", "Wrong sign.", -2, 3)
    desk.change_rubric(*change, seen=asked.value.seen)
    assert rubric(desk) == [("a", "Check the sign.", -0.5, 3), ("b", "No reason.", -2, 1)]
    assert [row["score"] for row in paper.grade().values()] == ["2.5", "0.5", "3", ""]
    summary = (paper.folder / "summary.html").read_text(encoding="utf-8")
    assert "<td>3</td><td>-0.5</td><td><p>Check the sign." in summary
    assert "No reason." not in summary


@pytest.mark.parametrize(("text", "points"), [("", "-1"), ("B", "-1"), ("C", "-4"), ("C", "x")])
def test_a_change_that_cannot_be_meant(desk, text, points):
    mark(desk, 0, "2", "A")
    mark(desk, 1, "1", "B")
    with pytest.raises(CourseError):
        desk.change_rubric(desk.tasks()[-1], "a", text, points, seen="1")
    assert rubric(desk) == [("a", "A", -1, 1), ("b", "B", -2, 1)]


def test_a_decision_asks_before_it_displaces_work(paper, desk):
    file = desk.results["007"].choice.submission.file
    with pytest.raises(Conflict, match="replaces the work of José Beta") as asked:
        desk.decide(file, ["S002"])
    assert "007" in paper.answers()
    desk.decide(file, ["S002"], asked.value.seen)
    assert "007" not in paper.answers()


def test_a_decision_made_while_code_is_running_is_in_the_results(paper, desk, monkeypatch):
    file = desk.results["007"].choice.submission.file
    paper.send("4105.ipynb", "4105")

    def run(*arguments, real=grade._run):
        real(*arguments)
        if not desk.gradebook.record.decisions():
            desk.decide(file, ["4104"], fingerprint("Wei Li (4104)"))

    monkeypatch.setattr(grade, "_run", run)
    grades = paper.grade()
    assert (grades["007"]["status"], grades["4104"]["status"]) == ("missing", "to mark")
    assert not desk.is_out_of_date


@pytest.mark.parametrize("step", ["report.write", "summary.write"])
def test_a_later_decision_is_in_the_results_or_keeps_its_notice(paper, desk, monkeypatch, step):
    real = attrgetter(step)(reports)

    def decide_first(*arguments):
        desk.decide(desk.results["007"].choice.submission.file, [])
        return real(*arguments)

    monkeypatch.setattr(f"linreg_course.reports.{step}", decide_first)
    is_written = paper.grade()["007"]["status"] == "missing"
    assert desk.is_out_of_date != is_written


def test_the_notice_of_a_save_that_is_under_way_is_kept(paper, desk, monkeypatch):
    saving = threading.Event()

    def save():
        with Desk(paper.folder) as other, other.gradebook.record.transaction():
            other.gradebook.record.decide(other.results["007"].choice.submission.file, [])
            other._leave_notice()
            saving.set()
            time.sleep(0.3)  # the reports are finished before this is committed

    thread = threading.Thread(target=save)
    monkeypatch.setattr(reports.upload, "write", lambda *_: (thread.start(), saving.wait(60)))
    with Gradebook.open(paper.folder) as gradebook:
        reports.report.write(gradebook, marks.take_in(gradebook))
    thread.join()
    assert desk.is_out_of_date
