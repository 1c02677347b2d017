"""Work a solution out on one student's data."""

import ast
import re
from collections.abc import Iterator

import numpy as np

from linreg_course import sources
from linreg_course.exercises import judge, probe, sheets
from linreg_course.exercises.sheets import Exercise

MAX_SHOWN = 1000  # characters of a value


class EvalError(Exception):
    """An {eval} in a solution's prose cannot be worked out."""


def parts(exercise: Exercise) -> Iterator[tuple[str, str]]:
    """Yield each stretch of a solution's prose, with the MyST of the code cell after it, if any."""
    start = 0
    for block in sheets.BLOCK.finditer(exercise.solution):
        if sheets.code_cells(block[0]):
            yield exercise.solution[start : block.start()], block[0]
            start = block.end()
    yield exercise.solution[start:], ""


def evaluated(prose: str, scope: probe.Scope) -> str:
    """Replace each {eval} by its value."""

    def value(match: re.Match[str]) -> str:
        try:
            with probe.quietly():
                return str(eval(match[1], scope))
        except Exception as error:
            raise EvalError(f"{match[0]} raises {probe.describe(error)}") from error

    return sources.EVAL.sub(value, prose)


def run(cell: str, scope: probe.Scope, seed: int | None) -> None:
    """Run a cell. What a hidden one asserts need hold only on the sheet's own data."""
    is_excused = sheets.is_hidden(cell) and seed is not None
    for statement in ast.parse("".join(sheets.code_cells(cell))).body:
        if not (is_excused and isinstance(statement, ast.Assert)):
            exec(compile(ast.Module([statement], []), "<solution>", "exec"), scope)


def unevaluated(exercise: Exercise) -> str:
    """Return the solution's MyST, with the code of each {eval} standing in for its value."""
    myst = "".join(prose + _shown(cell) for prose, cell in parts(exercise))
    return sources.EVAL.sub(r"`\1`", myst)


def _shown(cell: str) -> str:
    return "" if sheets.is_hidden(cell) else cell


def worked(exercise: Exercise, seed: int | None) -> str:
    """Return the solution's MyST, with each {eval} worked out."""
    scope, done = probe.run(exercise.given(seed)), ""
    for prose, cell in parts(exercise):
        done += evaluated(prose, scope) + _shown(cell)
        with probe.quietly():
            run(cell, scope, seed)
    return done


def values(exercise: Exercise, seed: int | None) -> str:
    """Return the right value of each answer that is not a function, as a block of MyST."""
    scope = probe.run(exercise.given(seed), exercise.answer)
    names = [name for name in judge.answer_names(exercise) if not callable(scope[name])]
    with np.printoptions(legacy="1.25"):  # or a number in a tuple is shown as np.float64(1.5)
        lines = "".join(f"{name} = {scope[name]!s:.{MAX_SHOWN}}\n" for name in names)
    return lines and f"```text\n{lines}```\n\n"
