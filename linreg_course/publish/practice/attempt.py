"""Run a reader's code and check it. This runs in the browser, called by worker.js."""

import ast
import functools
import io
import json
import linecache
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from types import FunctionType
from typing import Any, NoReturn

from linreg_course.exercises import judge, probe, slips
from linreg_course.exercises.probe import FILE
from linreg_course.exercises.sheets import Exercise
from linreg_course.publish.practice import earlier, integers, isolation, missing, stand_ins

MAX_OUTPUT = 20_000  # characters
EARLIER = "<an earlier answer>"  # in a traceback
UNCHECKED = "cannot be {} here: {}. Use the sheet's notebook."
REMOVE = (
    " Or remove line {}, if your answer does not need it. The question's own code has been run."
)
SPOILT = "; has your code replaced a library's function, as `np.mean = 3` would?"
NO_MEMORY = "it needs more memory than this page has"
MADE_EARLIER = "`{}` belongs to an earlier question, and this page runs each exercise by itself"
LONG_FLOAT = re.compile("longdouble|float128")
OTHER_FLOAT = "`longdouble` has more digits in this page than on most computers"
MAGIC = re.compile(r"^\s*[%!?]|=\s*%|\w\?\??\s*$")
NO_MAGIC = "only Jupyter knows %magic, !command and name?"

stand_ins.install()


def attempt(request: str, show: Callable[[str], object]) -> str:
    """Answer a request, both in JSON, and pass to `show` whatever the code prints.

    The request has `exercise`, `code`, `check` and perhaps the `earlier` answers of the sheet. The
    reply has `error` and its `line`, if something was raised, and for a check `right`, `attempted`
    and `message`. If the code needs what the page lacks, there is no verdict: the reply to a check
    or a run then has `unchecked`, and the reason in `message`.
    """
    asked = json.loads(request)
    exercise, code = Exercise.from_json(asked["exercise"]), asked["code"]
    missing.noted.clear()
    missing.made_earlier.clear()
    errors: list[BaseException] = []
    verdict = isolation.run(lambda: _run(exercise, asked, errors, _Output(show)))
    missing.noted.extend(filter(None, (_cause_in_the_page(error, code) for error in errors)))
    if missing.noted:
        return json.dumps(_unchecked(missing.noted[0], code, asked["check"]))
    reply: dict[str, Any] = {}
    if verdict:
        attempted = verdict != judge.UNTOUCHED
        told = judge.report(exercise, verdict)
        if attempted and not verdict.right:
            told = slips.explained(told, code)
        reply = {"right": verdict.right, "attempted": attempted, "message": told}
    if errors:
        reply |= _explain(errors[0], code, reply.get("message", ""))
    return json.dumps(reply)


def _run(
    exercise: Exercise, asked: dict[str, Any], errors: list[BaseException], output: "_Output"
) -> judge.Verdict | None:
    """Run the reader's code, and return the verdict if one is asked for."""
    scope: probe.Scope = {}
    cells, code = [], asked["code"]
    try:
        # The usual `exit` closes stdin, which `help` needs in later runs.
        scope = probe.run(exercise.given()) | integers.NAMES
        scope |= {"input": _no_input, "exit": sys.exit, "quit": sys.exit, "display": _display}
        asked_for = set(judge.answer_names(exercise))
        for statement in earlier.support(asked.get("earlier", []), code, asked_for, scope):
            cells.append(ast.unparse(statement))
            _run_earlier(statement, scope)
        with redirect_stdout(output), redirect_stderr(output), warnings.catch_warnings():
            warnings.simplefilter("default")
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            _run_cell(code, scope, bool(exercise.parts), errors)
    except BaseException as error:  # such as SystemExit, which would end the worker
        errors.append(error)
    if not asked["check"]:
        return None
    if any(map(LONG_FLOAT.search, [*cells, code])):
        missing.noted.append(RuntimeError(OTHER_FLOAT))
    return _check(exercise, [*cells, code], scope, errors, output)


def _run_earlier(statement: ast.stmt, scope: probe.Scope) -> None:
    try:
        with probe.quietly():
            exec(compile(ast.Module(integers.watched([statement]), []), EARLIER, "exec"), scope)
    except Exception as error:  # its own box tells what is wrong with it
        missing.noted.extend(filter(None, [_cause_in_the_page(error, "")]))


def _run_cell(code: str, scope: probe.Scope, goes_on: bool, errors: list[BaseException]) -> None:
    """Run code as Jupyter does, which shows the value of a last expression."""
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    statements = integers.watched(ast.parse(code, FILE).body)
    last = statements[-1] if statements else None
    if isinstance(last, ast.Expr):
        statements.pop()
    errors += probe.run_cell(statements, scope, goes_on)
    if isinstance(last, ast.Expr) and (goes_on or not errors):
        value = eval(compile(ast.Expression(last.value), FILE, "eval"), scope)
        if value is not None:
            print(repr(value))


def _check(
    exercise: Exercise,
    cells: list[str],
    scope: probe.Scope,
    errors: list[BaseException],
    output: "_Output",
) -> judge.Verdict:
    """Judge the answer. Add to `errors` what its functions raise when the check calls them."""
    raised: list[BaseException] = []

    def printing(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            with redirect_stdout(output):  # often only the check calls it
                return function(*arguments, **options)

        return call

    functions = {name: printing(f) for name, f in scope.items() if isinstance(f, FunctionType)}
    try:
        with probe.quietly():
            request = judge.request(exercise, None)
            results = probe.collect_all(*request, scope | functions, raised.append)
        verdict = judge.judge(exercise, None, results, cells)
    except Exception as error:
        errors.append(error)
        return judge.Verdict(False, f"the check raised {probe.describe(error)}{SPOILT}")
    if errors and not verdict.right:
        verdict = judge.after_error(verdict, f"your code raised {probe.describe(errors[0])}")
    errors += [error for error in raised if _lines(error) or _cause_in_the_page(error, "")]
    return verdict


def _cause_in_the_page(error: BaseException, code: str) -> BaseException | None:
    """Return the reason for an error that Jupyter would not have raised; otherwise None."""
    if missing.is_lacking(error):
        return error
    reason = ""
    if isinstance(error, MemoryError):
        reason = NO_MEMORY
    elif isinstance(error, NameError) and error.name in missing.made_earlier:
        reason = MADE_EARLIER.format(error.name)
    elif isinstance(error, SyntaxError):
        reason = NO_MAGIC * bool(MAGIC.search(_numbered(code).get(error.lineno or 0, "")))
    elif integers.ABOUT_32_BITS.search(probe.describe(error)):
        reason = integers.OTHER_TYPE
    return RuntimeError(reason).with_traceback(error.__traceback__) if reason else None


def _unchecked(cause: BaseException, code: str, is_check: bool) -> dict[str, Any]:
    message = UNCHECKED.format("checked" if is_check else "run", missing.reason(cause))
    place = {"error": _quoted(lines, code), "line": lines[-1]} if (lines := _lines(cause)) else {}
    if lines and isinstance(cause, ModuleNotFoundError):
        message += REMOVE.format(lines[-1])
    return {"unchecked": True, "message": message} | place


def _explain(error: BaseException, code: str, told: str) -> dict[str, Any]:
    """Describe an error by the reader's own lines, and none of a library's."""
    lines = _lines(error)
    summary = traceback.TracebackException.from_exception(error).format_exception_only()
    cause = "".join(summary).strip()
    if isinstance(error, SyntaxError) and error.filename == FILE:
        lines, cause = [error.lineno or 0], f"{type(error).__name__}: {error.msg}"
    text = [_quoted(lines, code)]
    if cause not in told:
        text.append(cause[:MAX_OUTPUT])
    if not told:
        text.append(slips.advice(code, cause))
    return {"error": "\n".join(filter(None, text)), "line": lines[-1] if lines else None}


def _lines(error: BaseException) -> list[int]:
    """Return the numbers of the reader's lines through which an error passed."""
    frames = traceback.walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == FILE]


def _numbered(code: str) -> dict[int, str]:
    return dict(enumerate(code.split("\n"), 1))


def _quoted(lines: list[int], code: str) -> str:
    text = _numbered(code)
    return "\n".join(f"Line {n}: {text.get(n, '').strip()}" for n in dict.fromkeys(lines) if n)


def _show_warning(message: Any, category: type, *_: Any) -> None:
    frames = traceback.walk_stack(sys._getframe())
    places = (f"Line {line}: " for frame, line in frames if frame.f_code.co_filename == FILE)
    print(f"{next(places, '')}{category.__name__}: {message}", file=sys.stderr)


def _display(*values: Any) -> None:
    """Jupyter has this without an import."""
    print(*map(repr, values), sep="\n")


def _no_input(prompt: str = "") -> NoReturn:
    raise RuntimeError("input() does not work in this page; write the value in the code")


class _Output(io.TextIOBase):
    """Passes text on as it comes, up to a limit, so that a loop cannot flood the page."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self.show, self.room = show, MAX_OUTPUT

    def write(self, text: str) -> int:
        if self.room >= 0 and text:
            cut = len(text) > self.room
            self.show(text[: self.room] + cut * "\n… the rest of the output is left out.\n")
            self.room -= len(text)
        return len(text)
