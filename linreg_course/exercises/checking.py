"""Go through the lines of one check, and find the first fault in an answer's results."""

import ast
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from linreg_course.exercises import (
    advice,
    carrying,
    comparing,
    labels,
    probe,
    reading,
    rounding,
    zeros,
)
from linreg_course.exercises.comparing import compare, from_json
from linreg_course.exercises.sheets import Exercise

TOO_FEW_DIGITS = "this has too few right digits"


class Reference(NamedTuple):
    """What one check compares an answer with."""

    check: Exercise
    seed: int | None
    carried: probe.Scope  # the student's earlier answers, which replace the solution's

    def results(self, mistake: str = "") -> list[Any]:
        """Return what the solution gives to the check, or what an expected mistake does."""
        scope = carrying.solve(*self, mistake)
        with probe.quietly():
            given, names = self.check.given(self.seed), answer_names(self.check)
            return probe.collect(given, steps(self.check), names, scope)

    def mistakes(self) -> Iterator[tuple[str, list[Any]]]:
        """Yield the message and the results of each of the sheet's wrong answers."""
        for message, code in self.check.wrong.items():
            yield message, self.results(code)


def answer_names(exercise: Exercise) -> list[str]:
    """Return what the student must define: the names of the starter that the check uses."""
    return list(_answer_names(exercise.starter, exercise.check))


@functools.cache
def _answer_names(starter: str, check: str) -> list[str]:
    return sorted(reading.names_in(starter) & reading.reads(ast.parse(check)))


def steps(check: Exercise) -> list[probe.Step]:
    """Say what each line of a check needs from the student's side."""
    theirs = set(answer_names(check))
    found: list[probe.Step] = []
    for line in ast.parse(check.check).body:
        used = reading.reads(line) & theirs
        if isinstance(line, ast.Assert):
            found.append(("", sorted(used)))
        elif isinstance(line, ast.Expr):
            found.append(("", [ast.unparse(line)]))
        else:
            found.append((ast.unparse(line), []))
            theirs = theirs | reading.binds(line) if used else theirs - reading.binds(line)
    return found


def first_fault(reference: Reference, results: list[Any]) -> str:
    """Say what is wrong with the results that a check fetched; "" if nothing is."""
    check, scope = reference.check, carrying.solve(*reference)
    lines = zip(ast.parse(check.check).body, steps(check), results, strict=True)
    got, true = [], []
    for number, (line, (code, fetched), result) in enumerate(lines):
        if isinstance(result, str):
            fault = raised(code or ", ".join(fetched), result, answer_names(check))
            return advice.added(fault, advice.above(check, line))
        values = dict(zip(fetched, map(from_json, result), strict=True))
        for name, value in values.items():
            if isinstance(value, str) and value == probe.BLANK:
                return f"`{name}` is still `...`"
        with probe.quietly():
            if isinstance(line, ast.Expr):
                model = probe.plain(eval(fetched[0], scope))
                true.append(from_json(model))
                found = from_json(labels.aligned(result[0], model))
                got.append(_without_rounding_error(reference, number, found, true[-1]))
                fault = _difference(check, number, compare(got[-1], true[-1], check, digits=1))
            else:
                fault = _run_line(line, scope, values)
        if fault:
            return _known_mistake(reference, number, results) or fault
    return _rounding_fault(reference, comparing.numbers(got), comparing.numbers(true))


def raised(code: str, error: str, names: list[str]) -> str:
    """Tell of an exception. It may only mean that one of the answer's names is missing."""
    for name in names:
        if error == f"NameError: name '{name}' is not defined":
            return f"`{name}` is not defined; give your answer exactly that name"
    return f"`{code}` raised {error}"


def _difference(check: Exercise, number: int, difference: str) -> str:
    """Tell how an expression of a check differs from the solution's; "" if it does not."""
    if not difference:
        return ""
    line = ast.parse(check.check).body[number]
    fault = f"{_passed(check, number)}`{ast.unparse(line)}` {difference}"
    return advice.added(fault, advice.above(check, line))


def _passed(check: Exercise, number: int) -> str:
    """Say so if a function has passed on other inputs, since it then fails on a special case."""
    calls = [
        ast.unparse(line.value.func) if isinstance(line.value, ast.Call) else ""
        for line in ast.parse(check.check).body[: number + 1]
        if isinstance(line, ast.Expr)
    ]
    has_passed = calls[-1] in answer_names(check) and calls[-1] in calls[:-1]
    return f"`{calls[-1]}` is right on the first inputs, but " if has_passed else ""


def _without_rounding_error(
    reference: Reference, number: int, got: Any, true: Any, mistake: str = ""
) -> Any:
    check = reference.check
    if check.atol is not None or not zeros.has_small(true) or not compare(got, true, check):
        return got
    return zeros.forgiven(got, true, zeros.trials(*reference, mistake, number, true))


def undecided(reference: Reference) -> Iterator[tuple[str, float]]:
    """Yield each expression whose value may be rounding error or a small number, with the value."""
    if reference.check.atol is not None:
        return
    lines = zip(ast.parse(reference.check.check).body, reference.results(), strict=False)
    for number, (line, result) in enumerate(lines):
        if isinstance(line, ast.Expr) and zeros.has_small(true := from_json(result)):
            trials = zeros.trials(*reference, "", number, true)
            if doubtful := zeros.undecided(true, trials):
                yield ast.unparse(line), doubtful[0]


def _run_line(line: ast.stmt, scope: probe.Scope, values: probe.Scope) -> str:
    """Run a line of the check beside the solution; an assert sees the student's values."""
    code = ast.unparse(line)
    if not isinstance(line, ast.Assert):
        exec(code, scope)
        return ""
    try:
        models = {name: from_json(probe.plain(scope[name])) for name in values}
        exec(code, scope | {n: comparing.shaped(value, models[n]) for n, value in values.items()})
    except AssertionError as error:
        return str(error)
    except Exception as error:
        forms = ", ".join(f"`{name}` is {comparing.form(value)}" for name, value in values.items())
        return f"the check cannot use this answer ({error}): {forms}"
    return ""


def _known_mistake(reference: Reference, number: int, results: list[Any]) -> str:
    """Return the message of the sheet's wrong answer that gives the same result, if one does.

    It must agree on the line that failed, and on the values compared before. A mistake that earns
    points must agree on every line.
    """
    check = reference.check
    before = enumerate(ast.parse(check.check).body[:number])
    so_far = [*(n for n, line in before if isinstance(line, ast.Expr)), number]
    for message, mistaken in reference.mistakes():
        lines = range(len(mistaken)) if message in check.credit else so_far
        shared = min(len(results), len(mistaken))
        code = check.wrong[message]
        if all(n < shared and _agrees(reference, code, n, results[n], mistaken[n]) for n in lines):
            return message
    return ""


def _agrees(reference: Reference, mistake: str, number: int, result: Any, mistaken: Any) -> bool:
    """Tell whether a student's result on one line of a check is that of an expected mistake."""
    if isinstance(result, str) or isinstance(mistaken, str) or len(mistaken) != 1:
        return is_same(result, mistaken, reference.check)
    got, wrong = from_json(labels.aligned(result, mistaken)[0]), from_json(mistaken[0])
    got = _without_rounding_error(reference, number, got, wrong, mistake)
    return not compare(got, wrong, reference.check, rounding.DIGITS)


def is_same(sent: Any, other: Any, check: Exercise) -> bool:
    """Tell whether two pieces of plain data are equal, apart from rounding to enough digits."""
    got = from_json(labels.aligned(sent, other))
    return not compare(got, from_json(other), check, rounding.DIGITS)


def _rounding_fault(reference: Reference, got: rounding.Numbers, true: rounding.Numbers) -> str:
    """Say how many digits are needed, if an answer that is otherwise right keeps too few."""
    check = reference.check
    inexact, needed = ~comparing.close(got, true, check), digits_needed(check)
    may_round = needed == rounding.DIGITS
    if not inexact.any() or (may_round and rounding.keeps_enough(got[inexact], true[inexact])):
        return ""
    for message, results in reference.mistakes():  # an expected mistake may be very close
        wrong = compared(check, results)
        is_different = wrong.shape == true.shape and not comparing.close(wrong, true, check).all()
        if is_different and comparing.close(got, wrong, check).all():
            return message

    if may_round:  # a number that is not rounded may come from a less accurate method
        is_rounded = rounding.is_rounded(got, true, needed) | ~comparing.is_approximate(got, true)
        if rounding.keeps_enough(got[inexact & is_rounded], true[inexact & is_rounded]):
            return ""
    elif not rounding.is_rounded(got, true, 1)[inexact].all():
        return f"this is close, but the exercise needs {needed} significant digits to be right"
    return (
        f"{TOO_FEW_DIGITS}; it needs at least {needed} significant digits, "
        "so look for a step that rounds or loses accuracy"
    )


def rounded_answers(reference: Reference, results: list[Any]) -> probe.Scope:
    """Return, by name, the student's values that are the right ones rounded to enough digits."""
    check = reference.check
    if digits_needed(check) != rounding.DIGITS:
        return {}
    solved, found = carrying.solve(*reference), {}
    for (_, fetched), result in zip(steps(check), results, strict=False):
        if len(fetched) != 1 or fetched[0] not in answer_names(check) or isinstance(result, str):
            continue
        name = fetched[0]
        got, true = (
            comparing.numbers(from_json(v)) for v in (result[0], probe.plain(solved[name]))
        )
        if got.shape == true.shape and (inexact := ~comparing.close(got, true, check)).any():
            is_rounded = rounding.keeps_enough(got[inexact], true[inexact])
            if is_rounded and (value := carrying.value(result[0], solved[name])) is not None:
                found[name] = value
    return found


def digits_needed(check: Exercise) -> int:
    """Return the number of significant digits that an answer must keep."""
    if check.exact or check.rtol < Exercise.rtol:
        return math.ceil(-math.log10(max(check.rtol, 1e-16))) + 1
    return rounding.DIGITS


def compared(check: Exercise, results: list[Any]) -> rounding.Numbers:
    """Return all the numbers that the check's expressions gave."""
    lines = zip(ast.parse(check.check).body, results, strict=False)
    return comparing.numbers([from_json(r) for line, r in lines if isinstance(line, ast.Expr)])
