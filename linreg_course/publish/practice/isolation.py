"""One Python serves every run, so each run must leave it as it was."""

import builtins
import contextlib
import contextvars
import decimal
import importlib
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from linreg_course.notebooks.learner_state import Libraries
from linreg_course.publish.practice import missing

T = TypeVar("T")


def run(function: Callable[[], T]) -> T:
    """Call a function in an empty folder, and then undo what it did to Python and its libraries."""
    path, depth = sys.path.copy(), sys.getrecursionlimit()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        warnings.catch_warnings(),
        decimal.localcontext(),
    ):
        libraries = Libraries()
        _watch_imports(libraries)
        try:
            # NumPy keeps `seterr` and the print options in the context.
            return contextvars.copy_context().run(function)
        finally:
            libraries.restore()
            sys.path[:] = path
            sys.setrecursionlimit(depth)
            for name in sys.modules.keys() & {"random", "numpy.random"}:
                sys.modules[name].seed()


def _watch_imports(libraries: Libraries) -> None:
    """Keep each new module before the reader's code has it, and note those that are missing."""
    importing = False  # a library's own imports may be optional, and find it half loaded

    def watched(load: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            nonlocal importing
            if importing:
                return load(*arguments, **options)
            importing, count = True, len(sys.modules)
            try:
                return load(*arguments, **options)
            except ModuleNotFoundError as error:
                is_standard = missing.library(error) in sys.stdlib_module_names  # often optional
                if missing.is_lacking(error) and not is_standard:
                    missing.noted.append(error)
                raise
            finally:
                importing = False
                if len(sys.modules) != count:
                    libraries.keep_new()

        return call

    builtins.__import__ = watched(builtins.__import__)
    importlib.import_module = watched(importlib.import_module)
