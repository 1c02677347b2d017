"""Try a sheet's checks on its own solutions, starters and wrong answers."""

import ast
from collections.abc import Iterator
from pathlib import Path

from linreg_course import CourseError
from linreg_course.exercises import (
    checking,
    datafiles,
    judge,
    leniency,
    probe,
    reading,
    sheets,
    solutions,
)
from linreg_course.exercises.sheets import Exercise

SEEDS = (None, 20_261, 3_141_592_653)  # the sheet's own, and two that a student might be given


def attempt(exercise: Exercise, seed: int | None, *cells: str) -> judge.Verdict:
    """Judge some code as if a student had written it."""
    with datafiles.beside(exercise):
        student = probe.run(exercise.given(seed), *cells)
        return judge.judge(exercise, seed, judge.collect(exercise, seed, student), list(cells))


def can_be_copied(exercise: Exercise) -> bool:
    """Tell whether the values that answer one student's data answer other students' too."""
    with datafiles.beside(exercise):
        solved = probe.run(exercise.given(), exercise.answer)
        if all(callable(solved[name]) for name in judge.answer_names(exercise)):
            return False  # a function holds no number to copy
        copies = ((seed, judge.collect(exercise, seed, solved)) for seed in SEEDS[1:])
        return all(judge.judge(exercise, seed, results, []).right for seed, results in copies)


def faults(exercise: Exercise) -> list[str]:
    """Return all that is wrong with an exercise. Each run starts afresh, so it must stand alone."""
    solution = sheets.code_cells(exercise.solution)
    own = "\n".join([*sheets.code_cells(exercise.question), exercise.starter, *solution])
    shared = sorted(exercise.common_names & reading.names_in(own))
    found = [f"it sets `{name}`, which belongs to the whole sheet" for name in shared]
    try:
        with datafiles.beside(exercise):
            probe.run(exercise.given(), exercise.starter)
            solutions.worked(exercise, None)
            found += _check_faults(exercise) if exercise.check else []
    except solutions.EvalError as error:
        found.append(str(error))
    except Exception as error:
        found.append(f"run by itself, its code raises {probe.describe(error)}")
    return found


def _check_faults(exercise: Exercise) -> Iterator[str]:
    for check in exercise.checks:
        which = f" in {check.label}" if exercise.parts else ""
        if not judge.answer_names(check):
            yield f"the check{which} uses no name that the starter defines"
            return
        untouched = judge.collect(check, None, probe.run(check.given(), check.starter))
        if judge.judge(check, None, untouched, []).right:
            yield f"the starter passes{which}"
        for code, value in checking.undecided(checking.Reference(check, None, {})):
            yield (
                f"`{code}` gives {value:.2g}, which may be a small number or only rounding error; "
                "give the check `:atol: 0` if it is a small number, or `:atol: 1e-9` if it is zero"
            )
    # In a notebook the sheet's data are made once, and cells run again; in a check they are fresh.
    again = [exercise.answer, *sheets.code_cells(exercise.question), exercise.answer]
    if attempt(exercise, None, exercise.answer).right and not attempt(exercise, None, *again).right:
        yield "run twice, it gives two answers; does it draw from the sheet's random generator?"
    for seed in SEEDS:
        yield from _faults_with_seed(exercise, seed)


def _faults_with_seed(exercise: Exercise, seed: int | None) -> Iterator[str]:
    """The solution must pass, and each wrong answer must fail with its own message."""
    data = f" with SEED = {seed}" if seed else ""
    if not (verdict := attempt(exercise, seed, exercise.answer)).right:
        yield f"the solution fails{data}: {judge.report(exercise, verdict)}"
    for check in exercise.checks:
        for message, code in check.wrong.items():
            if (verdict := attempt(check, seed, check.answer, code)).right:
                yield f"the wrong answer {message!r} passes{data}"
            elif seed is None and verdict.message != message:
                yield f"the wrong answer {message!r} is told instead: {verdict.message}"


def all_faults(exercise: Exercise) -> list[str]:
    """Return the faults, and count among them a lenient check and an answer that can be copied."""
    if found := faults(exercise):
        return found
    if not (exercise.shared or "pen" in exercise.terms) and can_be_copied(exercise):
        return ["a copied answer passes; draw the data from SEED, or give the check :shared:"]
    with datafiles.beside(exercise):
        return leniency.faults(exercise)


def try_answer(path: Path, exercise_id: str, code: str) -> None:
    """Print the verdict on a trial answer, on the sheet's own data."""
    exercise = next((e for e in sheets.read(path)[1] if e.id == exercise_id and e.check), None)
    if not exercise:
        raise CourseError(f"{path} has no exercise {exercise_id} with a check")
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        raise CourseError(f"the answer cannot be read: {probe.describe(error)}") from None
    datafiles.attach(exercise, path.parent, SEEDS[:1])
    with datafiles.beside(exercise):
        scope = probe.run(exercise.given(), exercise.starter)
        with probe.quietly():
            errors = probe.run_cell(statements, scope, goes_on=bool(exercise.parts))
        results = judge.collect(exercise, None, scope)
        verdict = judge.judge(exercise, None, results, [exercise.given(), exercise.starter, code])
    if errors:
        verdict = judge.after_error(verdict, f"your code raised {probe.describe(errors[0])}")
    print(f"{judge.sign(verdict)} {exercise.id}: {judge.report(exercise, verdict)}")
    print(f"Points: {judge.points(exercise, verdict)} of {exercise.points}.")


def _carrying(exercise: Exercise) -> Iterator[str]:
    """Say into which parts an error is carried forward."""
    for number, check in enumerate(exercise.checks):
        if earlier := [exercise.checks[n].label for n in judge.sources(exercise, number)]:
            yield f"an error in {' or '.join(earlier)} is carried forward to {check.label}"


def verify(path: Path) -> None:
    """Report on every exercise of a sheet."""
    count = 0
    for exercise in sheets.read(path)[1]:
        datafiles.attach(exercise, path.parent, SEEDS)
        found = all_faults(exercise)
        sound = "the check is sound" if exercise.check else "marked by hand"
        print(
            *(f"{exercise.id}: {line}" for line in found or [sound, *_carrying(exercise)]), sep="\n"
        )
        if exercise.public_files:
            print(f"{exercise.id}: students will get {', '.join(exercise.public_files)}")
        count += bool(found)
    if count:
        raise CourseError(f"{path} has faults in {count} of its exercises")
