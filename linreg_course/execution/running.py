"""Run submissions in kernels, and judge what comes back. No verdict is decided in a kernel."""

import importlib
import threading
from collections.abc import Collection, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from linreg_course import CourseError
from linreg_course.execution import parts
from linreg_course.execution.kernel import Kernel
from linreg_course.execution.limits import KernelFailure, MachineFailure
from linreg_course.exercises import datafiles, judge, magics, reading, sheets
from linreg_course.exercises.judge import UNTOUCHED, Verdict
from linreg_course.exercises.sheets import Exercise
from linreg_course.intake import answers
from linreg_course.record.assignment import Assignment
from linreg_course.record.store import Run

Answers = dict[str, answers.Answer]  # one student's, by exercise


class Machine(NamedTuple):
    """Where students' code runs, and for how long."""

    bubblewrap: list[str]  # empty for no sandbox
    seconds: float  # for each exercise
    jobs: int  # submissions at once


class Outcome(NamedTuple):
    """What came of running one answer."""

    history: list[str]  # all the code so far
    results: Any  # from `probe.collect_all`, unless the student's code has forged them
    student_failure: str  # the student's exception, or a limit that they passed
    machine_failure: str  # what this machine could not do, if the answer rests on that


class Execution(NamedTuple):
    """What came of running all of a student's answers once, before they are judged."""

    outcomes: dict[str, list[Outcome]]  # by exercise: at its check, then after any later change
    data_changed: bool  # the student changed the sheet's data, and the grader undid it
    missing_modules: set[str]


def run_batch(
    assignment: Assignment, batch: Mapping[str, tuple[int, Answers]], machine: Machine
) -> Generator[tuple[str, Run], None, None]:
    """Run submissions, each given as its seed and its answers, and yield each run as it ends.

    Only the kernels work in parallel. Judging runs the sheet's code, which takes over the output
    and the working folder of this whole process.
    """
    if len(batch) > machine.jobs:  # compiled once here, since the sandbox cannot save bytecode
        for module in ("linreg_course.execution.shell", "matplotlib.pyplot"):
            importlib.import_module(module)
    pool, cancelled = ThreadPoolExecutor(machine.jobs), threading.Event()

    def start(key: str, fresh: bool) -> Future[Execution]:
        return pool.submit(execute, assignment.exercises, machine, cancelled, *batch[key], fresh)

    first: dict[str, dict[str, Verdict]] = {}  # the verdicts of those who get a second run
    try:
        tasks = {start(key, fresh=True): key for key in batch}
        while tasks:
            task = _first_to_end(tasks)
            key = tasks.pop(task)
            if error := task.exception():
                yield key, Run({}, [f"the grader failed: {error!r}"], machine.seconds)
                continue
            seed, ran = batch[key][0], task.result()
            verdicts = {
                e.id: _best(e, seed, ran.outcomes.get(e.id, [])) for e in assignment.exercises
            }
            if key in first:
                before = first.pop(key)
                verdicts = {
                    e.id: max(before[e.id], verdicts[e.id], key=partial(judge.points, e))
                    for e in assignment.exercises
                }
            elif ran.data_changed and not all(verdicts[name].right for name in ran.outcomes):
                # An answer may rely on that change, so run again with the data made only once.
                first[key] = verdicts
                tasks[start(key, fresh=False)] = key
                continue
            modules = sorted(ran.missing_modules)
            notes = [f"this imports {name}, which the grader's Python lacks" for name in modules]
            yield key, Run(verdicts, notes, machine.seconds)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def _first_to_end(tasks: Collection[Future[Execution]]) -> Future[Execution]:
    """Wait a second at a time, since on Windows Ctrl-C does not interrupt a wait."""
    while True:
        if done := wait(tasks, timeout=1, return_when=FIRST_COMPLETED).done:
            return done.pop()


def failed(verdicts: dict[str, Verdict]) -> set[str]:
    """Return the exercises that were attempted, and are neither right nor held."""
    return {name for name, v in verdicts.items() if not (v.right or v.held or v == UNTOUCHED)}


def try_solutions(exercises: list[Exercise], seed: int, machine: Machine) -> None:
    """Refuse to give a whole class zero for an exercise that nobody could pass on this machine."""
    found = {e.id: answers.Answer([e.answer]) for e in exercises}
    outcomes = execute(exercises, machine, threading.Event(), seed, found).outcomes
    for exercise in exercises:
        if not (verdict := _best(exercise, seed, outcomes[exercise.id])).right:
            raise CourseError(
                f"nothing was written, since even the solution to {exercise.id} fails here "
                f"({verdict.message}); install what the sheet needs, or give a longer --timeout"
            )


def execute(
    exercises: list[Exercise],
    machine: Machine,
    cancelled: threading.Event,
    seed: int,
    found: Answers,
    fresh: bool = True,
) -> Execution:
    """Run one student's answers in order: each on fresh data, or else as Run All would."""
    saved = {magics.python(c): e for answer in found.values() for c, e in answer.saved.items()}
    exercises = _in_notebook_order(exercises, list(found))
    files = datafiles.for_kernel(exercises)
    kernel = Kernel(machine.bubblewrap, machine.seconds, files, saved, cancelled)
    outcomes: dict[str, list[Outcome]] = {}
    missing_modules = set[str]()
    history: list[str] = []
    waiting: list[list[str]] = []  # code outside a checked answer, which costs nothing if it fails
    try:
        for previous, exercise in zip([None, *exercises], exercises, strict=False):
            answer, given = found[exercise.id], exercise.given(seed)
            new_sheet = not previous or exercise.introduction != previous.introduction
            data = f"get_ipython().give({given!r}, {bool(exercise.parts)})"
            if new_sheet:
                opening = found.get(answers.opening(exercises, exercise), answers.Answer())
                waiting.append([data, *map(magics.python, opening.code + opening.afterwards)])
                history += [given, *waiting[-1][1:]]
            if not fresh:
                given = "\n".join(sheets.code_cells(exercise.question))
                data = f"get_ipython().goes_on = {bool(exercise.parts)}\n{given}"
            code = [exercise.starter, *map(magics.python, answer.code)]
            code = parts.with_readable(code) if exercise.parts else code
            afterwards = list(map(magics.python, answer.afterwards))
            history += [given, *code]
            if exercise.check and answer.code:
                outcome = _attempt(kernel, exercise, seed, waiting, [data, *code])
                outcomes[exercise.id] = [Outcome(list(history), *outcome)]
                missing_modules |= {cause.module for cause in kernel.lost.values() if cause.module}
                waiting = []
            else:
                waiting.append([data, *code])
            waiting.append(afterwards)
            history += afterwards
            for other in (e for e in exercises if e.id in outcomes):
                if _is_changed(other, exercise, code[1:], afterwards):
                    outcome = _attempt(kernel, other, seed, waiting, [])
                    outcomes[other.id].append(Outcome(list(history), *outcome))
                    waiting = []
    finally:
        kernel.stop()
    return Execution(outcomes, kernel.data_changed, missing_modules)


def _is_changed(
    answered: Exercise, current: Exercise, code: list[str], afterwards: list[str]
) -> bool:
    """Tell whether the cells of the current exercise may change an answer that has been fetched."""
    names = set(judge.answer_names(answered))
    if answered is current:  # a function may also call one that is defined below its check
        names = names.union(*map(reading.reads, reading.dependencies(names, code)))
    else:  # exercises may share a name, and then it is the current one's
        names, afterwards = names - reading.names_in(current.starter), code + afterwards
    return any(names & reading.changes(line) for line in reading.simple_statements(afterwards))


def _in_notebook_order(exercises: list[Exercise], order: list[str]) -> list[Exercise]:
    """Put each sheet's exercises in a notebook's order, since one may use another's helpers."""
    names = [exercise.sheet for exercise in exercises]
    return sorted(exercises, key=lambda e: (names.index(e.sheet), order.index(e.id)))


def _attempt(
    kernel: Kernel, exercise: Exercise, seed: int, waiting: list[list[str]], cells: list[str]
) -> tuple[Any, str, str]:
    """Run an answer after the code that waits, and return the rest of its `Outcome`."""
    machine_failure = ""
    for group in filter(None, waiting):
        try:
            kernel.run(group)
        except MachineFailure as failure:
            machine_failure = str(failure)
        except KernelFailure:
            continue  # a failure outside the answer costs nothing
    request = judge.request(exercise, seed)
    try:
        if exercise.parts:
            error = parts.run_cells(kernel, cells, allowed=len(exercise.checks))
            results, cause = parts.collect(kernel, request, cells)
        else:
            raised, results, cause = kernel.run(cells, request)
            error = raised and f"raised {raised}"
    except MachineFailure as failure:
        return None, "", str(failure)
    except KernelFailure as failure:
        return None, str(failure), ""
    if cause:
        machine_failure = f"on the grader's machine, this raised {cause.error}"
    return results, error, machine_failure


def _best(exercise: Exercise, seed: int, outcomes: list[Outcome]) -> Verdict:
    """Judge an answer as it stood at its check and after later cells, and take the better.

    Of two choices, such as True and then False, only the last counts.
    """
    last = _choices(outcomes[-1].results) if outcomes else []
    fair = [o for o in outcomes if len(own := _choices(o.results)) != len(last) or own == last]
    verdicts = [_verdict(exercise, seed, outcome) for outcome in fair] or [UNTOUCHED]
    return max(verdicts, key=lambda v: (v.right, v.held, judge.points(exercise, v)))


def _choices(results: Any) -> list[str | bool]:
    """Return the texts and truth values that the checks fetched."""
    with suppress(TypeError):  # the kernel may have sent anything
        fetched = [step for check in results for step in check if isinstance(step, list)]
        return [value for step in fetched for value in step if isinstance(value, str | bool)]
    return []


def _verdict(exercise: Exercise, seed: int, outcome: Outcome) -> Verdict:
    """Judge an outcome. An exception is forgiven if the answer is right all the same."""
    try:
        with datafiles.beside(exercise):
            verdict = judge.judge(exercise, seed, outcome.results, outcome.history)
        verdict = parts.explained(verdict, outcome.results)
    except Exception:  # the kernel is the student's, and may have sent anything
        verdict = Verdict(False, "your results could not be read")
    if verdict.right:
        return verdict
    if outcome.machine_failure:
        return Verdict(False, outcome.machine_failure, held=True, parts=verdict.parts)
    if outcome.student_failure:
        return judge.after_error(verdict, f"your code {outcome.student_failure}")
    return verdict
