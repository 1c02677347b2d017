import dataclasses
import json
import sys

import pytest

from linreg_course import checks, sources
from linreg_course.exercises import sheets
from linreg_course.publish.practice import attempt

PREDICT = sheets.read(sources.sheet(1))[1][1]


def ask(code, check=False, **more):
    printed = []
    request = {"exercise": dataclasses.asdict(PREDICT), "code": code, "check": check, **more}
    reply = json.loads(attempt.attempt(json.dumps(request), printed.append))
    return "".join(printed), reply


def test_a_run_shows_what_is_printed_warned_and_left_last():
    printed, reply = ask("print(len(mass))\nnp.log(0)\nmass.shape")
    assert printed == "60\nLine 2: RuntimeWarning: divide by zero encountered in log\n(60,)\n"
    assert reply == {}


def test_each_run_starts_afresh():
    ask("extra = 1\ntheta[:] = 0")
    assert ask("'extra' in dir(), int(theta[1])")[0] == "(False, 51)\n"


@pytest.mark.parametrize(
    ("code", "line", "cause"),
    [
        ("a = 1\nb = (", 2, "SyntaxError"),
        ("a = 1\nreturn a", 2, "SyntaxError"),
        ("def f():\nreturn 1", 2, "IndentationError"),
        ("def f():\n    return np.linalg.inv([[0]])\n\nf()", 2, "Singular matrix"),
        ("def f():\n    f()\n\nf()", 2, "RecursionError"),
        ("\nraise SystemExit(3)", 2, "SystemExit"),
        ("import linreg.solver", 1, "No module named 'linreg.solver'"),
        ("input('x')", 1, "does not work in this page"),
    ],
)
def test_an_error_is_told_by_the_readers_own_lines(code, line, cause):
    assert ask(code, check=True)[1]["message"].startswith("your code raised ")
    reply = ask(code)[1]
    assert reply["line"] == line
    assert f"Line {line}: {code.splitlines()[line - 1].strip()}" in reply["error"]
    assert cause in reply["error"]
    assert ".py" not in reply["error"] and len(reply["error"].splitlines()) <= 3


def test_an_error_that_only_the_check_meets_has_its_line():
    reply = ask("def predict(X, theta):\n    m = len(X)\n    return m / 0", check=True)[1]
    assert reply["error"] == "Line 3: return m / 0"
    assert reply["message"].startswith("`predict(X, theta)` raised ZeroDivisionError")


@pytest.mark.parametrize(
    "code",
    [
        PREDICT.answer,
        PREDICT.starter,
        PREDICT.answer + "\n1 / 0",
        "1 / 0\n" + PREDICT.answer,
        "def predict(X, theta):\n    return linreg.add_bias(X) @ theta",
        "def predict(X, theta):\n    return X @ theta",
        "def predicts(X, theta): ...",
        "def predict(X, theta):\n    return X^2",
    ],
)
def test_the_verdict_is_the_notebooks(code, capsys):
    notebook = {"In": [PREDICT.given(), f"# Answer 1.2\n{code}"], "checks": checks}
    exec("checks.answer('1.2')", notebook)
    reply = ask(code, check=True)[1]
    mark = "✓" if reply["right"] else "✗" if reply["attempted"] else "○"
    assert capsys.readouterr().out == f"{mark} Exercise 1.2: {reply['message']}\n"


def test_help_is_shown_even_after_an_exit():
    assert "SystemExit" in ask("exit()")[1]["error"]
    assert not sys.stdin.closed
    assert "number of items" in ask("help(len)")[0]


@pytest.mark.parametrize(
    "line", ["%matplotlib inline", "%%time", "!pip install pandas", "np.ones?"]
)
@pytest.mark.parametrize("check", [False, True])
def test_what_only_jupyter_knows_is_named(line, check):
    reply = ask(f"{line}\n{PREDICT.answer}", check)[1]
    assert reply["unchecked"] and attempt.NO_MAGIC in reply["message"]


def test_a_slip_is_explained_once_whether_run_or_checked():
    for check in (False, True):
        assert json.dumps(ask("predict = 0.3^2", check)[1]).count("two stars") == 1


def test_a_print_in_a_function_is_shown_when_the_check_calls_it():
    printed, _ = ask("def predict(X, theta):\n    print(X.shape)", check=True)
    assert printed.startswith("(60, 2)\n")


def test_an_answer_may_call_the_functions_of_earlier_ones():
    earlier = ["def broken(:", "import no_such_library\ndef dot(a, b): return a @ b\nprint(1)"]
    code = "def predict(X, theta):\n    return theta[0] + dot(X, theta[1:])"
    printed, reply = ask(code, check=True, earlier=earlier)
    assert reply["right"] and not printed


def test_an_earlier_answer_replaces_no_data_or_answer_and_hides_nothing_forbidden():
    assert ask("len(mass)", earlier=["def mass(): ..."])[0] == "60\n"
    assert not ask("", check=True, earlier=[PREDICT.answer])[1]["right"]
    earlier = ["def ones(X): return linreg.add_bias(X)"]
    _, reply = ask("def predict(X, theta): return ones(X) @ theta", check=True, earlier=earlier)
    assert "this uses `add_bias`" in reply["message"]


def test_a_flood_of_output_is_cut_once():
    printed, _ = ask("for i in range(20_000): print(i)")
    assert len(printed) < attempt.MAX_OUTPUT + 100
    assert printed.count("left out") == 1


def test_constants_and_lambdas_carry_over_but_only_those_that_are_used():
    earlier = [
        "from math import pow, sqrt\nONE = sqrt(1)\nsum = 0\nwhile True: pass",
        "ones = lambda m: np.full(m, ONE)\nX_b = __import__('no_such_library')",
    ]
    code = (
        "def predict(X, theta):\n    X_b = np.c_[ones(len(X)), X]\n    return X_b @ theta\nsum([1])"
    )
    printed, reply = ask(code, check=True, earlier=earlier)
    assert reply["right"] and printed == "1\n"


@pytest.mark.parametrize(
    ("code", "earlier"),
    [
        (f"import no_such_library\n{PREDICT.answer}", ""),
        (f"{PREDICT.answer}\nimport no_such_library", ""),
        ("def predict(X, theta):\n    import no_such_library", ""),
        ("import importlib\npredict = lambda *_: importlib.import_module('no_such_library')", ""),
        ("try:\n    import no_such_library\nexcept Exception:\n    predict = len", ""),
        ("predict = lambda X, theta: dot(X, theta)", "from no_such_library import dot"),
        ("predict = helper", "def helper(X, theta):\n    import no_such_library"),
    ],
)
def test_a_missing_library_gets_a_notice_and_no_verdict(code, earlier):
    reply = ask(code, check=True, earlier=[earlier])[1]
    assert reply["unchecked"] and "right" not in reply
    assert reply["message"].startswith("cannot be checked here: it needs no_such_library")
    assert ask(PREDICT.answer, check=True, earlier=[earlier])[1]["right"]


def test_longdouble_is_run_but_not_checked():
    code = f"{PREDICT.answer}\nwide = np.longdouble(1)"
    assert ask(code)[1] == {}
    assert ask(code, check=True)[1]["unchecked"]


SPOILERS = [
    "np.mean = np.mean(mass)",
    "del np.sqrt\nnp.extra = 1",
    "np.linalg.norm = linreg.mse = linreg.Model.predict = linreg.Model.extra = None",
    "import colorsys, linreg.bayes\ncolorsys.ONE_THIRD = linreg.bayes.posterior = 0",
    "import builtins\nbuiltins.len = builtins.isinstance = builtins.vars = None",
    "import json, math, sys\njson.dumps = math.pi = sys.modules['linreg'] = None",
    "np.seterr(all='raise')\nnp.set_printoptions(precision=1)\nnp.random.seed(0)",
    "import decimal, random, sys\ndecimal.getcontext().prec = 2\nrandom.seed(0)\n"
    "sys.setrecursionlimit(200)",
    "import warnings\nwarnings.simplefilter('error')\nnp.save('left', mass)",
]
UNSPOILT = """
import colorsys, decimal, math, os, random, sys
import linreg.bayes
assert np.mean([1, 3]) == np.sqrt(4) == np.linalg.norm([2]) == len("ab") and math.pi > 3
assert not hasattr(np, "extra") and not hasattr(linreg.Model, "extra") and not os.listdir()
assert all(map(callable, [linreg.mse, linreg.Model.predict, linreg.bayes.posterior]))
assert np.geterr()["divide"] == "warn" and str(np.array([0.125])) == "[0.125]"
assert np.random.rand() != np.random.RandomState(0).rand()
assert random.random() != random.Random(0).random()
assert decimal.getcontext().prec == 28 and sys.getrecursionlimit() > 200 and colorsys.ONE_THIRD
"""


@pytest.mark.parametrize("code", SPOILERS)
def test_one_run_does_not_spoil_the_next(code):
    assert not ask(code)[1].get("line")
    assert ask(UNSPOILT, earlier=[code])[1] == {}


def test_watching_the_integers_changes_no_result():
    code = """
calls, counts = [], np.zeros(2, 'i')
def power(k): return calls.append(k) or k
counts[power(1)] += power(np.dtype('i').type(2)) * 3
counts *= 2
match 1 + 2j:
    case 1 + 2j: print(counts, counts.dtype, len(calls), "ab" * 2, sum(k * k for k in counts))
"""
    assert ask(code) == ("[ 0 12] int32 2 abab 144\n", {})
