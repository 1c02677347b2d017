"""Run an exercise with parts, so that one statement that cannot run costs only its own parts."""

import ast
import re
from typing import Any

from linreg_course.execution.blame import Cause
from linreg_course.execution.kernel import Kernel
from linreg_course.execution.limits import KernelFailure, MachineFailure
from linreg_course.exercises import reading
from linreg_course.exercises.judge import Verdict

STOPPED = "your code "  # and then how; it stands in place of the results of a check
# Before each line that may begin a top-level statement.
START = re.compile(r"^(?![\s#)\]}]|(?:else|elif|except|finally)\b)", re.M)
MAX_STARTS = 20  # that one statement may span, as a decorator or a long list does


def with_readable(cells: list[str]) -> list[str]:
    """Follow each cell that has a syntax error by a cell of its statements that can be read."""
    found = []
    for cell in cells:
        found.append(cell)
        if not reading.statements([cell]) and (readable := _readable(cell)):
            found.append(readable)
    return found


def _readable(cell: str) -> str:
    pieces, kept = START.split(cell), ""
    while pieces:
        runs = ("".join(pieces[:count]) for count in range(1, MAX_STARTS + 1))
        count = next((n for n, code in enumerate(runs, 1) if reading.statements([code])), 0)
        kept += "".join(pieces[:count])
        del pieces[: count or 1]
    return kept


def run_cells(kernel: Kernel, cells: list[str], allowed: int) -> str:
    """Run an answer, and leave out up to `allowed` statements that stop the kernel.

    Return the first thing that went wrong, in words.
    """
    first = ""
    for _ in range(allowed + 2):  # one more try finds the statement, and one runs the rest
        try:
            error = kernel.run(cells).error
        except MachineFailure:
            raise
        except KernelFailure as failure:
            first = first or str(failure)
            stopped, *rest = (_statements(kernel, cell) for cell in cells[kernel.ended :])
            cells = [s for cell in [stopped if stopped[1:] else [], *rest] for s in cell]
        else:
            return first or (error and f"raised {error}")
    return first


def _statements(kernel: Kernel, cell: str) -> list[str]:
    """Make a cell of each statement, with what the whole cell raised for the student."""
    statements = [ast.unparse(statement) for statement in reading.statements([cell])] or [cell]
    if cell in kernel.saved:
        kernel.saved = {**dict.fromkeys(statements, kernel.saved[cell]), **kernel.saved}
    return statements


def collect(
    kernel: Kernel, request: tuple[Any, ...], cells: list[str]
) -> tuple[list[Any], Cause | None]:
    """Fetch each check's results under a time limit of its own, after the cells have been run."""
    given, checks, names = request
    results: list[Any] = []
    cause = None
    for steps in checks:
        try:
            reply = kernel.run([], (given, [steps], names), after=cells)
        except MachineFailure:
            raise
        except KernelFailure as failure:
            results.append([f"{STOPPED}{failure}"])
        else:
            results += reply.results if isinstance(reply.results, list) else [None]
            cause = cause or reply.cause
    return results, cause


def explained(verdict: Verdict, results: Any) -> Verdict:
    """Say so in the verdict on each part whose check was stopped."""
    parts = list(verdict.parts)
    for number in range(len(parts)):
        match results[number]:
            case [str(message)] if message.startswith(STOPPED):
                parts[number] = Verdict(False, message)
    return verdict._replace(parts=tuple(parts))
