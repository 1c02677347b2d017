"""Prepare a sheet's exercises for the browser, and find those that cannot run there."""

import contextlib
import dataclasses
import json
import subprocess
import sys
import tempfile
from typing import Any, NamedTuple

from linreg_course.exercises import probe, reading, sheets
from linreg_course.exercises.sheets import Exercise
from linreg_course.notebooks.plain import code_cell
from linreg_course.publish.practice import stored, trial


class Pack(NamedTuple):
    """A sheet for the browser. Both parts go by an exercise's number."""

    exercises: dict[str, dict[str, Any]]  # the fields of each that works, to be sent as JSON
    needs: dict[str, str]  # for each of the others, what the browser lacks


def pack(exercises: list[Exercise], solutions: bool = True) -> Pack:
    """Prepare every exercise that has a starter. Without `solutions`, ship only their results."""
    chosen = {exercise.id: exercise for exercise in exercises if exercise.starter}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        trials = json.dumps([_trial(e, solutions, exercises) for e in chosen.values()])
    with tempfile.TemporaryDirectory() as empty:  # the browser has none of the build's files
        command = [sys.executable, "-B", "-P", "-m", trial.__name__]
        replies = subprocess.check_output(command, input=trials, text=True, cwd=empty)
    found = dict(zip(chosen, json.loads(replies.splitlines()[-1]), strict=True))
    return Pack(
        {number: fields for number, fields in found.items() if isinstance(fields, dict)},
        {number: library for number, library in found.items() if isinstance(library, str)},
    )


def _without_solution(exercise: Exercise) -> Exercise:
    """Replace the solution and each wrong answer by what it gives to its check."""
    answers, wrong = [], dict[str, str]()
    for check in exercise.checks:
        answers.append(code_cell(stored.answer(check, check.answer)))
        wrong |= {said: stored.answer(check, check.answer, c) for said, c in check.wrong.items()}
    if not exercise.parts:
        return dataclasses.replace(exercise, solution="".join(answers), wrong=wrong)
    checked = zip((part for part in exercise.parts if part.check), answers, strict=True)
    parts = [dataclasses.replace(p, options=p.options | {"solution": own}) for p, own in checked]
    return dataclasses.replace(exercise, solution="", wrong=wrong, parts=parts)


def _made_earlier(exercise: Exercise, sheet: list[Exercise]) -> set[str]:
    """Return the names that the questions above an exercise set, unless it asks for them."""
    questions = "".join(other.question for other in sheet[: sheet.index(exercise)])
    names = set[str]().union(*map(reading.binds, reading.statements(sheets.code_cells(questions))))
    return names - reading.names_in(exercise.starter)


def _trial(
    exercise: Exercise, solutions: bool, sheet: list[Exercise]
) -> tuple[list[dict[str, Any]], str]:
    """Return the versions of an exercise, the best first, and the solution to try on them."""
    introduction, question = map(sheets.code_cells, (exercise.introduction, exercise.question))
    data = stored.data(introduction, probe.run(*introduction))
    bare = dataclasses.replace(
        exercise if solutions else _without_solution(exercise),
        introduction=code_cell(f"{data}\n{stored.made_earlier(_made_earlier(exercise, sheet))}"),
    )
    bare.solution = code_cell(bare.answer)
    # The question's own code is shorter than the arrays that it draws, so it stays if it can run.
    questions = ["\n".join(question), stored.data(question, probe.run(exercise.given()))]
    versions = [dataclasses.asdict(bare) | {"question": code_cell(code)} for code in questions]
    return versions, exercise.answer
