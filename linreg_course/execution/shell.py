"""The student's side of grading: IPython as Jupyter sets it up, taking its calls from a pipe.

Where a statement fails only because this machine is not the student's, the rest of the cell still
runs, and the names that rest on that statement are reported as lost.
"""

import ast
import contextlib
import gc
import json
import os
import pickle
import sys
import threading
import zlib
from pathlib import Path
from typing import Any
from unittest import mock

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magics.execution import Timer
from traitlets.config import Config

import linreg_course
from linreg_course.execution import blame, limits
from linreg_course.execution.blame import ANY_NAME, Cause
from linreg_course.exercises import probe, reading


class Shell(InteractiveShell):
    """`Kernel` calls `run` and `collect` through the pipe, so both return plain data."""

    def __init__(self) -> None:
        settings = Config(HistoryManager={"enabled": False})
        settings.DisplayFormatter.active_types = []  # figures are made and closed, never rendered
        super().__init__(config=settings, display_page=True)  # type: ignore[no-untyped-call]
        self.lost: dict[str, Cause] = {}  # names that this machine could not give a value
        self.data: dict[str, int] = {}  # a checksum of each of the sheet's variables
        self.data_changed = False
        self.goes_on = False  # after an error in a cell, as an exercise with parts does
        self.folder = Path.cwd()  # the sheet's files stay here, wherever the student goes
        self.error = ""  # the student's first exception in the present cell
        self.saved: str | None = None  # what the present cell raised for the student

    def run(self, cell: str, saved: str | None) -> dict[str, Any]:
        """Run a cell, given what it raised for the student: "" if nothing, None if not known."""
        self.error, self.saved = "", saved
        result = self.run_cell(cell)  # type: ignore[no-untyped-call]
        if error := result.error_before_exec:
            self._attribute(error, reading.seems_to_set(cell))
        return {"error": self.error, "lost": self.lost, "data_changed": self.data_changed}

    def collect(
        self, ran_cleanly: bool, given: str, checks: list[list[probe.Step]], names: list[str]
    ) -> dict[str, Any]:
        """Fetch an answer's results, and any failure of this machine that the answer rests on.

        `ran_cleanly` says that one of the answer's cells raised nothing for the student.
        """
        errors: list[BaseException] = []
        try:
            with contextlib.chdir(self.folder):
                results = probe.collect_all(given, checks, names, self.user_ns, errors.append)
        except Exception as error:
            results, errors = [[probe.describe(error)]] * len(checks), [error]
        causes = [self.lost.get(name) for name in names]
        causes += [blame.in_check(error, self.lost, ran_cleanly) for error in errors]
        return {"results": results, "cause": next(filter(None, causes), None)}

    def give(self, code: str, goes_on: bool) -> None:
        """Make the sheet's data afresh, and notice if that undoes a change by the student."""
        names, self.goes_on = reading.names_in(code), goes_on
        self.data_changed |= any(self._checksum(n) != self.data[n] for n in names & {*self.data})
        with contextlib.chdir(self.folder):
            exec(code, self.user_ns)
        self.data = {name: self._checksum(name) for name in names}
        for name in set().union(*map(reading.binds, reading.statements([code]))):
            self.lost.pop(name, None)

    def _checksum(self, name: str) -> int:
        try:
            return zlib.crc32(pickle.dumps(self.user_ns[name]))
        except Exception:
            return id(self.user_ns.get(name))

    async def run_ast_nodes(self, nodes: list[ast.stmt], cell_name: str, **options: Any) -> bool:  # type: ignore[override]
        """Run a cell one statement at a time, so as to go on after the machine's failures."""
        for node in nodes:
            # After an error, other exercises may still need the cell's imports and definitions.
            is_helper = isinstance(node, reading.IMPORTS + reading.DEFINITIONS)
            if self.error and not (is_helper or self.goes_on):
                continue
            result, names = options["result"], reading.changes(node)
            result.error_in_exec = None
            # What is computed from a lost name is lost too.
            cause = next((self.lost[n] for n in sorted(reading.reads(node) & {*self.lost})), None)
            # As in Jupyter, the value of a cell's last line becomes `_`.
            options["interactivity"] = "last_expr" if node is nodes[-1] else "none"
            if await super().run_ast_nodes([node], cell_name, **options):
                if "get_ipython" in reading.reads(node):
                    names.add(ANY_NAME)  # `%run` and the like may set any name
                self._attribute(result.error_in_exec or result.error_before_exec, names, cause)
                result.error_before_exec = None
            elif cause:
                self.lost |= dict.fromkeys(names, cause)
            else:
                self.lost = {name: why for name, why in self.lost.items() if name not in names}
        return False

    def _attribute(self, error: BaseException, names: set[str], cause: Cause | None = None) -> None:
        """Put an error down to this machine, which loses the names, or else to the student."""
        if cause := cause or blame.in_cell(error, self.lost, self.saved):
            self.lost |= dict.fromkeys(names, cause)
        else:
            self.error = self.error or probe.describe(error)

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")  # type: ignore[no-untyped-call]

    def reset(self, *arguments: Any, **options: Any) -> None:
        """Ignore `%reset`: the sheet's data are made first here, though their cell comes later."""

    def _do_nothing(self, *arguments: Any, **options: Any) -> None:
        """There is no window to draw in, and nobody reads the tracebacks, which are slow."""

    enable_gui = showtraceback = showsyntaxerror = _do_nothing


def serve(grader: int | None) -> None:
    """Answer each line of the standard input with one line, until it ends.

    A sandbox ends when the grader does. With no sandbox, `grader` is the process to watch.
    """
    if grader:
        threading.Thread(target=limits.end_with, args=[grader], daemon=True).start()
    calls, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    limits.restrict_this_process()

    checks = mock.Mock()  # the notebook's own checks do nothing here
    sys.modules["linreg_course.checks"] = vars(linreg_course)["checks"] = checks
    # `%timeit` would repeat its statement for many seconds; one run stands for them all.
    timeit: Any = Timer.timeit
    mock.patch.object(Timer, "timeit", lambda timer, number: number * timeit(timer, 1)).start()
    shell = Shell.instance()
    shell.user_ns.update(checks=checks, exit=sys.exit, quit=sys.exit)
    gc.freeze()  # collection was off while the modules loaded; see `kernel.SERVE`
    gc.enable()
    for line in calls:
        name, *arguments = json.loads(line)
        print(json.dumps(getattr(shell, name)(*arguments)), file=replies, flush=True)
