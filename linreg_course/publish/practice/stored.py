"""Replace code by the values that it makes. The build writes such code, and the browser runs it.

A sheet's data come from pandas, which the browser lacks. And a site without solutions may hold
what a solution gives, but not how.
"""

import ast
import base64
import io
import pickle
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from linreg_course.exercises import judge, probe, reading
from linreg_course.exercises.sheets import Exercise
from linreg_course.publish.practice import missing
from linreg_course.publish.practice.missing import Absent as Absent
from linreg_course.publish.practice.stand_ins import tables
from linreg_course.publish.practice.trial import AVAILABLE

HEADER = "from linreg_course.publish.practice import stored as _stored"


def data(cells: list[str], scope: probe.Scope) -> str:
    """Return code that stands for the cells, which have run in `scope`."""
    imports, definitions, names = [], [], set()
    for statement in reading.statements(cells):
        if isinstance(statement, reading.IMPORTS):
            imports.append(f"_stored.try_import({ast.unparse(statement)!r}, globals())")
        elif isinstance(statement, reading.DEFINITIONS) or _is_lambda(statement):
            definitions.append(ast.unparse(statement))
        else:
            names |= reading.binds(statement)
    values = [f"{name} = {_code_for(scope[name])}" for name in sorted(names & scope.keys())]
    return "\n".join([HEADER, *imports, *values, *definitions])


def made_earlier(names: set[str]) -> str:
    """Return code that tells the page which names the sheet's earlier questions have set."""
    return f"_stored.note_made_earlier({sorted(names)})"


def answer(exercise: Exercise, *cells: str) -> str:
    """Return code that gives the check what the cells would: values, and functions' results."""
    scope = probe.run(exercise.given(), *cells)
    names = reading.names_in("\n".join(cells)) & reading.reads(ast.parse(exercise.check))
    lines = [HEADER]
    results: dict[str, list[str]] = {}
    for name in sorted(names & scope.keys()):
        if callable(scope[name]):
            results[name] = []
        else:
            lines.append(f"{name} = {_code_for(scope[name])}")
    recorders = {name: _recorder(scope[name], results[name]) for name in results}
    judge.collect(exercise, None, scope | recorders)
    lines += [f"{name} = _stored.replay({', '.join(results[name])})" for name in results]
    return "\n".join(lines)


def _recorder(function: Callable[..., Any], results: list[str]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            result = function(*arguments, **options)
        except Exception as error:
            results.append(_code_for(error))
            raise
        if isinstance(result, Iterator):
            result = list(result)
            results.append(f"iter({_code_for(result)})")
            return iter(result)
        results.append(_code_for(result))
        return result

    return call


def _is_lambda(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda)


class _Pickler(pickle.Pickler):
    """Refuses whatever the browser could not load."""

    def reducer_override(self, value: Any) -> Any:
        module = getattr(value, "__module__", None) or type(value).__module__
        if (library := module.partition(".")[0]) not in AVAILABLE:
            raise ModuleNotFoundError(name=library)
        return NotImplemented


def _code_for(value: Any) -> str:
    if type(value).__module__.startswith("pandas") and hasattr(value, "iloc"):
        value = tables.stand_in(value)
    file = io.BytesIO()
    try:
        _Pickler(file, protocol=5).dump(value)
    except (ModuleNotFoundError, pickle.PicklingError, TypeError, AttributeError) as error:
        library = error.name if isinstance(error, ModuleNotFoundError) else missing.JUPYTER
        return f"_stored.Absent({library!r})"
    return f"_stored.load({base64.b64encode(zlib.compress(file.getvalue())).decode()!r})"


# What follows is called by the code that is written above.


def load(text: str) -> Any:
    """Return a value that the build stored."""
    return pickle.loads(zlib.decompress(base64.b64decode(text)))


def replay(*results: Any) -> Callable[..., Any]:
    """Return a function that gives, or raises, each of the results in turn."""
    remaining = iter(results)

    def call(*arguments: Any, **options: Any) -> Any:
        for argument in (*arguments, *options.values()):
            if isinstance(argument, Iterator):
                deque(argument, maxlen=0)  # a check may count what is drawn from a stream
        if isinstance(result := next(remaining), Exception):
            raise result
        return result

    return call


def note_made_earlier(names: list[str]) -> None:
    missing.made_earlier[:] = names


def try_import(statement: str, scope: probe.Scope) -> None:
    """Run an import, so that a library which is missing troubles only those who use it."""
    count = len(missing.noted)
    try:
        exec(statement, scope)
    except ModuleNotFoundError as error:
        scope |= dict.fromkeys(reading.binds(ast.parse(statement)), Absent(str(error.name)))
        del missing.noted[count:]
