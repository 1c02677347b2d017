"""Where the grader's machine is not the student's, an answer gets its points or is held."""

import sys
import threading

import psutil
import pytest

from linreg_course.execution import running
from linreg_course.exercises import sheets
from linreg_course.intake.answers import Answer
from linreg_course.record.assignment import Assignment
from tests.linreg_course.sandboxes import BOTH_WAYS, bubblewrap

LOSS = "loss = np.mean((y - x) ** 2)"
SLOPE = "def slope(x, y):\n    return "
RIGHT = f"{SLOPE}x @ y / (x @ x)"
NEWER = "held" if sys.version_info < (3, 12) else "right"
KILLED = "crashed" if sys.platform == "win32" else "held"  # Windows kills nothing to free memory
# Code for T.1 and T.2, what every cell raised for the student, and each verdict or its words.
CASES = {
    "unused import": (f"import absent\n{RIGHT}", f"import absent\n{LOSS}", None, "right", "right"),
    "wrong all the same": (
        f"import absent\n{SLOPE}y.sum() / x.sum()",
        "import absent\nabsent.plot(x)\nloss = np.meen(y)",
        None,
        "the ratio of the means",
        "raised AttributeError",
    ),
    "needed import": (
        f"import absent\n{SLOPE}absent.slope(x, y)",
        "loss = 0\nfor a in absent.misses(x, y):\n    loss += a\nloss = loss / 8",
        None,
        "held",
        "held",
    ),
    "hidden import": (
        "def slope(x, y):\n    import absent\n    return absent.slope(x, y)",
        "from absent import *\nloss = mse(x, y)",
        None,
        "held",
        "held",
    ),
    "own files": (
        f"%run helpers.py\n{SLOPE}helper(x, y)",
        "loss = np.loadtxt('loss.txt')",
        None,
        "held",
        "held",
    ),
    "failed at home too": (
        RIGHT,
        "import absent\nloss = absent.mse(x, y)",
        "ModuleNotFoundError",
        "right",
        "raised ModuleNotFoundError",
    ),
    "keyboard": (f"input('Ready?')\n{RIGHT}", "loss = float(input())", None, "right", "held"),
    "newer Python": (
        'd = {"n": 1}\nprint(f"{d["n"]}")\n' + RIGHT,
        "loss = np.mean((",
        None,
        NEWER,
        "raised SyntaxError",
    ),
    "other NumPy": (
        f"{SLOPE}np.since_removed(x, y)",
        "loss = np.since_removed(x)",
        "",
        "held",
        "held",
    ),
    "magics": (
        f"np.linalg.lstsq?\n{SLOPE}np.linalg.lstsq(x[:, None], y)[0][0]",
        f"import absent, time\nimport time\nt = %timeit -o -n 9999 time.sleep(0.05)\n{LOSS}",
        None,
        "uses `lstsq`",
        "right",
    ),
    "timed and forbidden": (
        f"%%time\n{SLOPE}np.linalg.lstsq(x[:, None], y)[0][0]",
        "pip install absent",
        None,
        "uses `lstsq`",
        "not attempted",
    ),
    "own error": (RIGHT, f"1 / 0\n{LOSS}", "", "right", "raised ZeroDivisionError"),
    "changed in place": (f"y -= x\n{RIGHT}", "loss = np.mean(y**2)", None, "right", "right"),
    "changed by a call": (
        f"np.subtract(y, x, out=y)\n{RIGHT}",
        "loss = np.mean(y**2)",
        None,
        "right",
        "right",
    ),
    "changed in kind": (
        f"import pandas as pd\ny = pd.Series(y)\n{RIGHT}",
        "loss = y.sub(x).pow(2).mean()",
        "",
        "right",
        "right",
    ),
    "last output": (f"{RIGHT}\nnp.mean((y - x) ** 2)", "loss = _", None, "right", "right"),
    "reset": (f"%reset -f\nm = y - x\n{RIGHT}", "loss = m @ m / 8", "", "right", "right"),
    "other pandas": (
        f"import pandas as pd\n{SLOPE}pd.Series(x).since_removed(y)",
        "loss = np.mean((y - x) ** 2, since_removed=True)",
        "",
        "held",
        "held",
    ),
    "other keywords": (f"{SLOPE}np.polyfit(x, y, 1, since_removed=1)", LOSS, "", "held", "right"),
    "killed": (RIGHT, "import os\nos.kill(os.getpid(), 9)", None, "right", KILLED),
    "Greek": (f"print('θ̂ ✓')\n{RIGHT}", f"θ = 1\nprint(f'{{θ=}}')\n{LOSS}", None, "right", "right"),
}


@pytest.fixture(scope="module")
def assignment(own_sheet):
    return Assignment("week", "secret", {}, sheets.read(own_sheet)[1][:2])


def submission(first, second, saved=None):
    known = {} if saved is None else {first: saved, second: saved}
    return 1, {"T.1": Answer([first], saved=known), "T.2": Answer([second])}


@pytest.fixture(scope="module", params=BOTH_WAYS)
def results(request, assignment):
    batch = {name: submission(*case[:3]) for name, case in CASES.items()}
    machine = running.Machine(bubblewrap(request.param), 120, 2)
    return dict(running.run_batch(assignment, batch, machine))


@pytest.mark.parametrize("name", CASES)
def test_a_zero_is_only_for_the_students_own_fault(results, name):
    for verdict, expected in zip(results[name].verdicts.values(), CASES[name][3:], strict=True):
        assert (verdict.right, verdict.held) == (expected == "right", expected == "held"), verdict
        assert expected in ("right", "held") or expected in verdict.message


def test_the_cause_is_told(results):
    assert "No module named 'absent'" in results["needed import"].verdicts["T.2"].message
    assert results["unused import"].notes == [
        "this imports absent, which the grader's Python lacks"
    ]
    assert results["wrong all the same"].verdicts["T.1"].mistake.startswith("the ratio")


def test_exercises_run_in_the_notebooks_order(assignment):
    first = Answer([f"def dot(a, b):\n    return a @ b\n{LOSS}"])
    moved = {"T.2": first, "T.1": Answer([f"{SLOPE}dot(x, y) / dot(x, x)"])}
    machine = running.Machine(bubblewrap(), 120, 1)
    [(_, result)] = running.run_batch(assignment, {"moved": (1, moved)}, machine)
    assert [verdict.right for verdict in result.verdicts.values()] == [True, True]


def test_leaving_a_batch_ends_its_kernels_without_waiting_for_them(assignment):
    batch = {"quick": submission(RIGHT, LOSS), "endless": submission(RIGHT, "while True: pass")}
    before = set(psutil.Process().children(recursive=True))
    results = running.run_batch(assignment, batch, running.Machine(bubblewrap(), 10**6, 2))
    assert next(results)[0] == "quick"
    leaving = threading.Thread(target=results.close, daemon=True)
    leaving.start()
    leaving.join(60)
    assert not leaving.is_alive()
    assert set(psutil.Process().children(recursive=True)) <= before
