"""Tell a number that is zero apart from rounding error from one that is only small.

A sum of residuals of 1e-13 and a p value of 1e-22 look alike. But if the data change in their last
digit, the sum changes completely, and the p value hardly at all.
"""

import ast
from contextlib import suppress
from typing import Any

import numpy as np

from linreg_course.exercises import carrying, comparing, probe, reading
from linreg_course.exercises.comparing import SMALL
from linreg_course.exercises.sheets import Exercise

STEP = 2e-15  # the relative change in the data
TRIALS = 4
USUAL = (1e-18, 1e-12)  # the size of rounding error beside 1, for a result that no trial changes


def has_small(value: Any) -> bool:
    sizes = np.abs(comparing.numbers(value))
    return bool(np.any((sizes > 0) & (sizes < SMALL)))


def trials(
    check: Exercise, seed: int | None, carried: probe.Scope, mistake: str, number: int, true: Any
) -> list[Any]:
    """Return the values of one line of a check, with the solution's data changed very slightly.

    There are none if the solution cannot run on such data.
    """
    found = []
    for kinds in ("f", "fiu"):  # integers may be indices, so they are changed only if need be
        for trial in range(1, TRIALS + 1):
            with suppress(Exception), probe.quietly():
                found.append(_value(check, seed, carried, mistake, number, _Perturb(trial, kinds)))
        if any(not np.array_equal(comparing.numbers(v), comparing.numbers(true)) for v in found):
            break
    return found


def forgiven(got: Any, true: Any, others: list[Any]) -> Any:
    """Return `got`, with the solution's number wherever both are rounding error."""
    if isinstance(true, dict | list) and type(got) is type(true) and len(got) == len(true):
        keys = list(true) if isinstance(true, dict) else range(len(true))
        got = got.copy()
        for key in keys:
            with suppress(LookupError, TypeError):
                got[key] = forgiven(got[key], true[key], [other[key] for other in others])
        return got
    if not (others and comparing.is_numeric(true) and has_small(true)):
        return got
    if comparing.form(got) != comparing.form(true):
        return got
    got, size = comparing.shaped(got, true), np.abs(true)
    change = _largest_change(true, others)
    is_error = np.where(change > 0, change > 0.01 * size, _is_usual(size)) & (size + change < SMALL)
    limit = np.maximum(comparing.ZERO * max(1, np.max(size)), 100 * (size + change))
    return np.where(is_error & (np.abs(got) <= limit), true, got)


def undecided(true: Any, others: list[Any]) -> list[float]:
    """Return the numbers that have the size of rounding error, but that no trial changes."""
    true = comparing.numbers(true)
    change = _largest_change(true, [comparing.numbers(other) for other in others])
    return list(true[(change == 0) & _is_usual(np.abs(true)) & (np.abs(true) < SMALL)])


def _largest_change(true: Any, others: list[Any]) -> Any:
    changes = [np.abs(other - true) for other in others if np.shape(other) == np.shape(true)]
    return np.max([np.zeros(np.shape(true)), *changes], axis=0)


def _is_usual(size: Any) -> Any:
    return (size > USUAL[0]) & (size < USUAL[1] * max(1, np.max(size)))


def _value(
    check: Exercise,
    seed: int | None,
    carried: probe.Scope,
    mistake: str,
    number: int,
    perturb: "_Perturb",
) -> Any:
    scope = probe.run(check.given(seed))
    names = reading.names_in(check.given(seed)) & scope.keys()
    scope |= {name: perturb.data(scope[name]) for name in names}
    carried = {name: perturb.data(value) for name, value in carried.items()}
    carrying.run(perturb.code(ast.parse(check.answer)), scope, carried)
    exec(perturb.code(ast.parse(mistake)), scope)
    *earlier, line = ast.parse(check.check).body[: number + 1]
    for statement in earlier:
        if not isinstance(statement, ast.Assert):
            exec(perturb.code(statement), scope)
    return comparing.from_json(probe.plain(eval(perturb.code(line), scope)))


class _Perturb(ast.NodeTransformer):
    """Changes the last digit of numbers, in data and in code. Equal numbers stay equal."""

    def __init__(self, trial: int, kinds: str) -> None:
        self.trial, self.kinds = trial, kinds  # the kinds of NumPy type that are changed

    def moved(self, numbers: Any) -> Any:
        """0 and ±1 stay as they are, since they often stand for categories."""
        return numbers * (1 + STEP * np.sin(1234.5 * self.trial * (np.abs(numbers) - 1.0)))

    def data(self, value: Any) -> Any:
        if callable(value):
            return value
        if hasattr(value, "columns") and hasattr(value, "apply"):  # a DataFrame
            return value.apply(self.data)
        kind = "f" if type(value) is float else getattr(getattr(value, "dtype", 0), "kind", "O")
        return self.moved(value) if kind in self.kinds else value

    def code(self, tree: ast.AST) -> str:
        return ast.unparse(self.visit(tree))

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        return ast.Constant(float(self.moved(node.value))) if type(node.value) is float else node

    def visit_List(self, node: ast.List) -> ast.AST:
        for item in node.elts if "i" in self.kinds else []:
            if isinstance(item, ast.Constant) and type(item.value) is int:
                item.value = float(item.value)
        return self.generic_visit(node)
