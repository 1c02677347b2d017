"""What a hand-out may know of a check: the form of each answer and the rules, but no value."""

import ast
import builtins
from typing import Any

import numpy as np

from linreg_course.exercises import bans, checking, comparing, judge, probe, reading, rounding
from linreg_course.exercises.sheets import Exercise

# The banned words, the names of the answer, and the names that the ban does not reach.
Ban = tuple[str, str, str]


def expected(exercise: Exercise, seed: int | None) -> dict[str, str]:
    """Return an expression for each name of an answer, with its form; "" if that is not known."""
    values = _values(exercise, seed)
    return {code: "" if value is ... else comparing.form(value) for code, value in values.items()}


def digits(exercise: Exercise, seed: int | None) -> dict[str, int]:
    """Return the significant digits that each expression needs, where fewer cannot be right."""
    values, found = _values(exercise, seed), {}
    for check in exercise.checks:
        if check.atol or check.rtol > Exercise.rtol:  # the question says how precise to be
            continue
        needed = checking.digits_needed(check)
        compared = {ast.unparse(line) for line in ast.parse(check.check).body}
        for code in compared & values.keys():
            if comparing.numbers(values[code]).size and not _is_short(values[code], needed):
                found[code] = needed
    return dict(sorted(found.items()))


def banned(exercise: Exercise) -> list[Ban]:
    """Return the ban of each check that has one."""
    given, found = reading.names_in(exercise.given()), []
    for number, check in enumerate(exercise.checks):
        own, earlier = judge.own_names(exercise, number)
        if words := [word for word in check.forbid if word not in given]:
            found.append(
                (" ".join(words), " ".join(sorted(own)), " ".join(sorted(given | earlier)))
            )
    return found


def _values(exercise: Exercise, seed: int | None) -> dict[str, Any]:
    """Return an expression for each name of an answer, with its value; `...` if it has none.

    A function is tried on the first call of the check that needs only the sheet's data.
    """
    names, given = judge.answer_names(exercise), exercise.given(seed)
    scope = probe.run(given, exercise.answer)
    visible = {*dir(builtins), *names}.union(*map(reading.binds, reading.statements([given])))
    tried = {name: name for name in names if not callable(scope[name])}
    for line in reading.statements([exercise.check]):
        for call in ast.walk(line):
            match call:
                case ast.Call(ast.Name(name)) if name in names and reading.reads(call) <= visible:
                    tried.setdefault(name, ast.unparse(call))
        visible -= reading.binds(line)
    values = {}
    for name in names:
        with probe.quietly():
            value = probe.plain(eval(tried.get(name, name), scope))
        values[tried.get(name, name)] = comparing.from_json(value) if name in tried else ...
    return values


def _is_short(value: Any, needed: int) -> bool:
    """Tell whether a value is all zeros, or has another number with fewer digits than needed."""
    numbers = comparing.numbers(value)
    numbers = numbers[(numbers != 0) & np.isfinite(numbers)]
    short = np.isclose(numbers, rounding.significant(numbers, needed - 1), 1e-12, 0)
    return bool(short.any() or not numbers.size)


def _fetch(expression: str, student: probe.Scope) -> Any:
    with probe.quietly():
        return probe.collect("", [("", [expression])], list(student), student)[0]


def fault(forms: dict[str, str], student: probe.Scope) -> str:
    """Say what is wrong with the form of an answer; "" if nothing is."""
    for expression, form in forms.items():
        result = _fetch(expression, student)
        if isinstance(result, str):
            return checking.raised(expression, result, [expression.split("(")[0]])
        if isinstance(result[0], str) and result[0] == probe.BLANK:
            return f"`{expression}` is still `...`"
        value = comparing.from_json(result[0])
        # In an older hand-out, a remark may follow the form.
        if form and not form.startswith(comparing.form(value)):
            return f"`{expression}` {comparing.other_form(value, form)}"
    return ""


def ban_fault(rules: list[Ban], cells: list[str]) -> str:
    """Say what an answer uses that is banned; "" if nothing."""
    faults = (bans.fault(w.split(), own.split(), cells, "", rest.split()) for w, own, rest in rules)
    return next(filter(None, faults), "")


def digits_warning(needed: dict[str, int], student: probe.Scope) -> str:
    """Warn of an answer that seems rounded too far. It may only end in zeros, as 2.50 does."""
    for expression, count in needed.items():
        result = _fetch(expression, student)
        if isinstance(result, list) and _is_short(comparing.from_json(result[0]), count):
            return (
                f"`{expression}` seems to have fewer than the {count} significant digits that it "
                "needs; if you rounded it, keep more"
            )
    return ""
