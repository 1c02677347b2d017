"""Answers that a model wrote from the questions alone get the marks that they deserve.

In `answers/`, a line such as `=== 13.3 wrong: used 1.96` begins each answer. The kinds are
model-labelled: `right`, `wrong` or `shortcut`.
"""

import re
from pathlib import Path

import pytest

from linreg_course import sources
from linreg_course.exercises import judge, sheets, verify

FILES = sorted((Path(__file__).parent / "answers").glob("sheet-*.txt"))
HEADING = re.compile(r"^=== (\S+) (right|wrong|shortcut)\b.*\n", re.MULTILINE)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_only_the_right_answers_earn_all_the_points(path):
    sheet = sources.sheet(int(path.stem.split("-")[1]))
    exercises = {exercise.id: exercise for exercise in sheets.read(sheet)[1]}
    before, *fields = HEADING.split(path.read_text(encoding="utf-8"))
    assert fields and not re.search("^===", "".join([before, *fields]), re.MULTILINE)

    misjudged = []
    for number, kind, code in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        exercise = exercises[number]
        verdict = verify.attempt(exercise, None, code)
        if (judge.points(exercise, verdict) == exercise.points) != (kind == "right"):
            misjudged.append((number, kind, verdict))
    assert misjudged == []
