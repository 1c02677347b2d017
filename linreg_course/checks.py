"""What a notebook calls. A check prints its verdict, and never stops Run All."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from linreg_course import sources
from linreg_course.exercises import (
    forms,
    judge,
    probe,
    reading,
    seeds,
    session,
    sheets,
    slips,
    solutions,
)
from linreg_course.exercises.judge import UNTOUCHED, Verdict
from linreg_course.exercises.sheets import Exercise
from linreg_course.notebooks import learner_state, markup

HAND_OUT = "# In this assignment, the checks look only at the form of an answer."
FORM_IS_RIGHT = "the form is right; the values are checked when it is graded"
DEFINED = "it is defined; it is tried when it is graded"
RUN_FIRST = "; if you have written an answer, run its cell first, and check the names that it sets"
NO_EXERCISE = 'The book has no exercise {!r}; write its number in quotes, as in checks.{}("4.2").'


def answer(exercise_id: str) -> None:
    """Check the current answer to an exercise of the book."""
    notebook, sheet = sys._getframe(1).f_globals, _sheet(exercise_id)
    if exercise_id not in sheet:
        print(NO_EXERCISE.format(exercise_id, "answer"))
        return
    if not sheet[exercise_id].check:
        print(f"Exercise {exercise_id} is answered in words, and has no check.")
        return
    exercise, seed = sheet[exercise_id], notebook.get("SEED")

    def verdict(scope: probe.Scope, cells: list[str]) -> Verdict:
        return judge.judge(exercise, seed, judge.collect(exercise, seed, scope), cells)

    names = {key: judge.answer_names(other) for key, other in sheet.items()}
    # On the exercise's own data; failing that, on the data as the learner has changed them.
    givens = [exercise.given(seed), ""]
    found, code = _judge(exercise_id, names, notebook, givens, verdict, exercise)
    _print(exercise_id, judge.sign(found), judge.report(exercise, found), code)


def keep_data(sheet: str) -> None:
    """Keep a copy of the data that a sheet's first cells have made, for `restore_data`."""
    if first := _sheet(f"{sheet}.1").get(f"{sheet}.1"):
        learner_state.keep(sys._getframe(1).f_globals, sheets.code_cells(first.introduction))


def restore_data() -> None:
    """Bring back the sheet's data and libraries, which an earlier answer may have changed."""
    learner_state.restore(sys._getframe(1).f_globals)


def form(
    exercise_id: str,
    expected: dict[str, str],
    starter: int,
    digits: dict[str, int] | None = None,
    banned: list[forms.Ban] | None = None,
) -> None:
    """Check an answer that is to be handed in: its form, its digits and its calls, but no value."""
    names, warnings = [expression.split("(")[0] for expression in expected], []

    def verdict(scope: probe.Scope, cells: list[str]) -> Verdict:
        if reading.answer_checksum(names, cells) == starter:
            return UNTOUCHED
        if fault := forms.ban_fault(banned or [], cells) or forms.fault(expected, scope):
            return Verdict(False, fault)
        warnings.append(forms.digits_warning(digits or {}, scope))
        return Verdict(True, FORM_IS_RIGHT if all(expected.values()) else DEFINED)

    found, code = _judge(
        exercise_id, {exercise_id: names}, sys._getframe(1).f_globals, [""], verdict
    )
    if warning := "".join(warnings):
        _print(exercise_id, "!", warning, code)
    else:
        _print(exercise_id, judge.sign(found), found.message, code)


def seed(student_id: object, salt: str) -> int:
    """Return the seed of a student's data in an assignment. With no id, this does stop Run All."""
    return seeds.for_student(student_id, salt)


def solution(exercise_id: str) -> None:
    """Show the worked solution to an exercise of the book. It changes none of your variables."""
    from IPython.display import display_markdown

    notebook, sheet = sys._getframe(1).f_globals, _sheet(exercise_id)
    if _is_hand_out(notebook):
        print("Solutions are not shown in an assignment.")
        return
    if exercise_id not in sheet:
        print(NO_EXERCISE.format(exercise_id, "solution"))
        return
    exercise, converter = sheet[exercise_id], markup.Converter(set())
    scope = probe.run(exercise.given(notebook.get("SEED")))
    for prose, cell in solutions.parts(exercise):
        code = "" if sheets.is_hidden(cell) else "".join(sheets.code_cells(cell))
        text = converter.references(converter.blocks(solutions.evaluated(prose, scope)))
        shown = f"{text}\n\n```python\n{code}\n```" if code else text
        display_markdown(shown, raw=True)  # type: ignore[no-untyped-call]
        with _no_display(notebook) if sheets.is_hidden(cell) else nullcontext():
            solutions.run(cell, scope, notebook.get("SEED"))


def _sheet(exercise_id: str) -> dict[str, Exercise]:
    number = re.fullmatch(r"(\d{1,2})\.\d+", str(exercise_id))
    if not (number and sources.sheet(int(number[1])).exists()):
        return {}
    return {exercise.id: exercise for exercise in sheets.read(sources.sheet(int(number[1])))[1]}


def _history(notebook: probe.Scope) -> list[str]:
    """Return the cells that were run. IPython's `In` may have become an identity matrix."""
    return list(notebook.get("_ih") or notebook.get("In") or [])


def _is_hand_out(notebook: probe.Scope) -> bool:
    """Look in the cells that were run and, where Jupyter names it, in the notebook's file."""
    text = "".join(_history(notebook))
    with suppress(OSError):
        text += Path(os.environ.get("JPY_SESSION_NAME", "")).read_bytes().decode(errors="replace")
    return HAND_OUT in text or "checks.form(" in text


def _judge(
    exercise_id: str,
    names: Mapping[str, list[str]],
    notebook: probe.Scope,
    givens: list[str],
    verdict: Callable[[probe.Scope, list[str]], Verdict],
    exercise: Exercise | None = None,
) -> tuple[Verdict, str]:
    """Judge the current answer on each kind of data until it is right. Return its code too."""
    work = session.current(_history(notebook), exercise_id, names)
    found, goes_on = [], bool(exercise and exercise.parts)
    with _no_display(notebook):
        if not work.answer:  # the names may come from a script, or from another exercise
            live = verdict(notebook, work.earlier)
            found.append(live if live.right or "In" not in notebook else UNTOUCHED)
        for given in givens if work.answer else []:
            scope, cells, error = session.replay(work, names[exercise_id], notebook, given, goes_on)
            found.append(verdict(scope, cells))
            if found[-1].right or (found[-1] == UNTOUCHED and not error):
                break
            if error:
                found[-1] = judge.after_error(found[-1], f"your code raised {error}")
    best = max(found, key=lambda each: (each.right, sum(part.share for part in each.parts)))
    return best, "\n".join(work.answer)


def _print(exercise_id: str, sign: str, message: str, code: str) -> None:
    """Print a verdict, with any advice on the code that it is about."""
    if sign == "✗":
        message = slips.explained(message, code)
    elif sign == "○" and not code:
        message += RUN_FIRST
    print(f"{sign} Exercise {exercise_id}: {message}")


def _no_display(notebook: probe.Scope) -> Any:
    if "get_ipython" not in notebook:
        return nullcontext()
    from IPython.utils.capture import capture_output

    return capture_output()
