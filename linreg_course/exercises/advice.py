"""Say what to look at when an answer is wrong in a way that the sheet did not expect."""

import ast
import re

from linreg_course.exercises import reading
from linreg_course.exercises.sheets import Exercise

ADVICE = re.compile(r"^# *advice: *(\S.*)", re.MULTILINE | re.IGNORECASE)


def above(check: Exercise, line: ast.stmt) -> str:
    """Return the author's advice for a line of a check: the nearest `# advice:` above it."""
    earlier_lines = check.check.split("\n")[: line.lineno - 1]
    found = ADVICE.findall("\n".join(earlier_lines))
    return found[-1].strip() if found else ""


def on_outside_data(check: Exercise, names: set[str], cells: list[str]) -> str:
    """Point to a variable of the sheet that a student's function uses, unlike the solution's."""
    given = reading.statements([check.given()])
    data = reading.names_in(check.given()) - {
        statement.name for statement in given if isinstance(statement, reading.DEFINITIONS)
    }
    for name in sorted(names):
        used = _read_by_function(name, cells, data) - _read_by_function(name, [check.answer], data)
        if used:
            return f"`{name}` uses the sheet's variable `{min(used)}`, which is not an argument."
    return ""


def _read_by_function(name: str, cells: list[str], data: frozenset[str]) -> set[str]:
    """Return the names of `data` on which a function depends; none if `name` is not a function."""
    work = reading.dependencies([name], cells, known=data)
    if not any(reading.is_function(line) and name in reading.binds(line) for line in work):
        return set()
    return set().union(*map(reading.reads, work)) & data


def added(message: str, *sentences: str) -> str:
    """Follow a verdict's message by whole sentences of advice."""
    if not any(sentences):
        return message
    stop = "" if message.endswith((".", "?")) else "."
    return " ".join(filter(None, [message + stop, *sentences]))
