"""Find an exercise's current answer among all the cells that a notebook has run, and run it anew.

The notebook's variables will not do. Exercises share names, and a cell that breaks leaves the
values of its last good run behind.
"""

import ast
import builtins
import re
from collections.abc import Mapping
from contextlib import suppress
from types import ModuleType
from typing import NamedTuple

from linreg_course.exercises import magics, probe, reading, sheets

ANSWER_LINE = re.compile(sheets.ANSWER_LINE.format(r"(\w+\.\d+)"))


class Work(NamedTuple):
    """The Python of a notebook's history, as one exercise sees it."""

    earlier: list[str]  # the cells that its answer may draw on
    answer: list[str]  # its latest answer cell, and any later ones that add to it
    replaced: list[str]  # former versions of that cell


class Replay(NamedTuple):
    scope: probe.Scope
    cells: list[str]
    error: str  # the first that the answer raised


def current(history: list[str], exercise_id: str, names: Mapping[str, list[str]]) -> Work:
    """Sort the history for one exercise, given the names that each exercise asks for."""
    cells = list(map(magics.python, history))
    own = [n for n, cell in enumerate(history) if exercise_id in _owners(cell, names)]
    marked = [n for n in own if ANSWER_LINE.search(history[n])]
    answer = [n for n in own if n >= (marked or own)[-1]]
    earlier = [n for n in range(max(answer, default=0)) if n not in marked]
    if answer[1:]:  # what was run between two parts of an answer is needed between them
        between = [n for n in earlier if n > answer[0] and not ANSWER_LINE.search(history[n])]
        between = _needed_cells(between, cells, [cells[n] for n in answer[1:]])
        answer, earlier = sorted({*answer, *between}), [n for n in earlier if n < answer[0]]
    return Work(*([cells[n] for n in part] for part in (earlier, answer, marked[:-1])))


def _owners(cell: str, names: Mapping[str, list[str]]) -> list[str]:
    """Return the exercises that a cell names, or else those whose names it sets best."""
    if marks := ANSWER_LINE.findall(cell):
        return marks
    sets = _sets(magics.python(cell))
    fits = {
        key: (len(common), len(common) / len(wanted))
        for key, wanted in names.items()
        if (common := set(wanted) & sets)
    }
    return [key for key, fit in fits.items() if fit == max(fits.values())]


def _sets(code: str) -> set[str]:
    return set(reading.names_in(code)) if reading.statements([code]) else reading.seems_to_set(code)


def _needed_cells(numbers: list[int], cells: list[str], later: list[str]) -> list[int]:
    needed = set().union(*map(reading.reads, reading.statements(later)))
    return [n for n in numbers if needed & reading.names_in(cells[n])]


def replay(
    work: Work, names: list[str], notebook: probe.Scope, given: str, goes_on: bool
) -> Replay:
    """Run an answer, after the statements that it rests on, in a copy of the notebook's names.

    What `given` makes is made afresh. The rest is made as it was in the notebook.
    `goes_on` is as in `probe.run_cell`.
    """
    dropped = set().union(*map(reading.names_in, work.replaced))
    stale = dropped.difference(*map(reading.names_in, work.answer)) | set(names)
    stale |= vars(builtins).keys() & set().union(*map(reading.names_in, work.answer))
    scope = {name: value for name, value in notebook.items() if name not in stale}
    fresh = set().union(*map(reading.binds, reading.statements([given])))
    fresh |= vars(builtins).keys() - scope.keys()
    answer = reading.statements(work.answer)
    needed = set(names).difference(*map(_sets, work.answer))
    needed = needed.union(*map(reading.reads, answer))
    modules = {name for name, value in notebook.items() if isinstance(value, ModuleType)}
    needs = support(reading.statements(work.earlier), needed, fresh, modules)
    error = ""
    _run(reading.statements([given]), scope)
    for statement in needs:
        with suppress(Exception):  # it may have failed in the notebook too
            _run([statement], scope)
    for cell in work.answer:
        lines = reading.statements([cell])
        for group in [[line] for line in lines] if goes_on and lines else [lines]:
            try:
                _run(group or ast.parse(cell).body, scope)
            except (Exception, SystemExit) as raised:
                error = error or probe.describe(raised)
    return Replay(scope, [*map(ast.unparse, needs), *work.answer], error)


def support(
    earlier: list[ast.stmt], needed: set[str], fresh: set[str], modules: set[str]
) -> list[ast.stmt]:
    """Return, in order, the statements that gave some names their values."""
    found = []
    for statement in reversed(earlier):
        sets = reading.binds(statement)
        touched = sets | (_handed_to_calls(statement) - modules)
        if "*" in sets or (touched & needed - fresh and not sets & fresh):
            found.append(statement)
            if not isinstance(statement, ast.If | ast.For | ast.While | ast.Try):
                needed = needed - sets
            needed = needed | reading.reads(statement)
    return found[::-1]


def _handed_to_calls(statement: ast.stmt) -> set[str]:
    """Return the names that a statement may change in place, as `x.sort()` and `shuffle(x)` do."""
    names: set[str] = set()
    for node in [] if isinstance(statement, reading.DEFINITIONS) else ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(function, arguments)) if ast.unparse(function) != "print":
                owner = [function.value] if isinstance(function, ast.Attribute) else []
                names.update(*map(reading.reads, [*owner, *arguments]))
            case ast.Attribute(owner_of_field, ctx=ast.Store()):
                names |= reading.reads(owner_of_field)
    return names


def _run(statements: list[ast.stmt], scope: probe.Scope) -> None:
    """Run statements, except the checks and the magics, which must not happen twice."""
    lines = [s for s in statements if isinstance(s, ast.Expr | ast.Assign)]
    once = [s for s in lines if reading.reads(s) & {"checks", "get_ipython"}]
    kept = [s for s in statements if s not in once]
    with probe.quietly():
        exec(compile(ast.Module(kept, []), "<your answer>", "exec"), scope)
