"""Give an answer what it uses of the reader's earlier answers, as a notebook would."""

import ast
import builtins
from types import ModuleType

from linreg_course.exercises import probe, reading, session


def support(
    earlier: list[str], code: str, asked_for: set[str], scope: probe.Scope
) -> list[ast.stmt]:
    """Return the statements that the code rests on.

    None of them replaces the sheet's data, a name that is `asked_for`, or one of Python's own.
    """
    statements = [part for s in reading.statements(earlier) for part in _one_name_each(s)]
    modules = {name for name, value in scope.items() if isinstance(value, ModuleType)}
    modules = modules.union(*(reading.binds(s) for s in statements if isinstance(s, ast.Import)))
    taken = scope.keys() | vars(builtins).keys() | asked_for
    return session.support(statements, _unset_names(code), taken, modules)


def _one_name_each(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.Import):
        return [ast.Import([name]) for name in statement.names]
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [name], 0) for name in statement.names]
    return [statement]


def _unset_names(code: str) -> set[str]:
    """Return the names that some code reads, and has not set before."""
    found, known = set[str](), set[str]()
    for statement in reading.simple_statements([code]):
        found |= reading.reads(statement) - known
        known |= reading.binds(statement)
    return found
