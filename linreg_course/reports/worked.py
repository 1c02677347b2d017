"""The model solution with the numbers of one student's data, for the marker or for the student."""

import dataclasses
from pathlib import Path

from linreg_course import sources
from linreg_course.exercises import datafiles, solutions
from linreg_course.exercises.sheets import Exercise
from linreg_course.record.store import Record, fingerprint

RELEASED = "release solutions"  # a preference


def solution(exercise: Exercise, seed: int) -> str:
    """Return the solution as MyST. If its code fails here, say so in place of its numbers."""
    try:
        return _worked(exercise, seed)
    except Exception as error:  # a sheet's code can raise anything
        failure = f"*Its numbers cannot be worked out here:* `{error!r}`\n\n"
        return failure + solutions.unevaluated(exercise)


def cached(record: Record, exercise: Exercise, seed: int) -> str:
    """Return the same from the cache, since the feedback is written again after every mark."""
    name = f"solution/{exercise.id}/{seed}"
    version = fingerprint(dataclasses.asdict(exercise), sources.digest(Path(solutions.__file__)))
    if not (text := record.cached(name, version)):
        try:
            record.set_cached(name, version, text := _worked(exercise, seed))
        except Exception:  # it is not cached, because the machine may be put right
            return solution(exercise, seed)
    return text


def _worked(exercise: Exercise, seed: int) -> str:
    with datafiles.beside(exercise):
        values = solutions.values(exercise, seed) if exercise.check else ""
        if sources.EVAL.search(exercise.solution):
            return values + solutions.worked(exercise, seed)
        return values + solutions.unevaluated(exercise)
