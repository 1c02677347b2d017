"""Every check of every sheet passes its solution, and fails its starter and its wrong answers."""

import pytest

from linreg_course import grade, sources
from linreg_course.classroom import assign
from linreg_course.exercises import judge, sheets, verify
from tests.linreg_course.made_up_class import rows

SHEETS = sorted(sources.sheet(1).parent.glob("*.md"))


@pytest.mark.parametrize("sheet", SHEETS, ids=lambda path: path.stem)
def test_every_exercise_is_sound(sheet):
    for exercise in sheets.read(sheet)[1]:
        assert sheet == sources.sheet(int(exercise.sheet))
        assert verify.all_faults(exercise) == [], exercise.id
        if exercise.check:
            assert verify.attempt(exercise, None, exercise.starter) == judge.UNTOUCHED, exercise.id


def test_the_whole_book_can_be_assigned_and_its_solutions_earn_every_checked_point(tmp_path):
    everything = ",".join(sheet.stem.removeprefix("sheet-").lstrip("0") for sheet in SHEETS)
    assign.assign(tmp_path / "all", everything, None, None, "")
    grade.grade(tmp_path / "all", tmp_path / "all/private/solutions", seconds=120, trust=True)
    [row] = rows(tmp_path / "all/grades.csv")
    checked = {e.id: str(e.points) for e in assign.choose(everything, None) if e.check}
    assert {name: row[name] for name in checked} == checked


def test_every_chapter_has_a_sheet_and_most_exercises_check_themselves():
    exercises = [e for chapter in range(1, 21) for e in sheets.read(sources.sheet(chapter))[1]]
    assert len(exercises) >= 135
    assert sum(bool(exercise.check) for exercise in exercises) >= 0.75 * len(exercises)
