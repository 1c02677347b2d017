"""An endless loop, a crash or a syntax error in one part leaves the other parts their points."""

import threading

import pytest

from linreg_course.execution import running
from linreg_course.exercises import judge, sheets
from linreg_course.intake.answers import Answer

SHEET = """\
# Three parts

```{code-cell} ipython3
SEED = 5
```

## Exercise L.1: Multiples
7 points

Find them.

```{starter}
twice = ...
def thrice(n):
    ...
square = ...
```

### Solution

```{code-cell} ipython3
twice = 2 * SEED
def thrice(n):
    return 3 * n
square = SEED**2
```

```{check} (a)
:points: 1
twice
```

```{check} (b)
:points: 2
thrice(SEED)
```

```{check} (c)
:points: 4
square
```
"""
TWICE, SQUARE = "twice = 2 * SEED\n", "square = SEED**2\n"
THRICE = "def thrice(n):\n    return 3 * n\n"
ENDLESS = "def thrice(n):\n    while True:\n        pass\n"
CRASH = "import os\nos._exit(1)\n"


def judged(tmp_path, sheet, cells):
    (tmp_path / "sheet.md").write_text(sheet)
    [exercise] = sheets.read(tmp_path / "sheet.md")[1]
    machine = running.Machine([], 2 if ENDLESS in cells[0] else 120, 1)
    ran = running.execute([exercise], machine, threading.Event(), 7, {"L.1": Answer(cells)})
    verdict = running._best(exercise, 7, ran.outcomes["L.1"])
    return judge.points(exercise, verdict), judge.report(exercise, verdict)


@pytest.mark.parametrize(
    ("cells", "points", "message"),
    [
        ([TWICE + ENDLESS + SQUARE], 5, "✗ (b): your code did not finish in 2 seconds"),
        ([TWICE + ENDLESS + "print(thrice(1))\n" + SQUARE], 5, "did not finish"),
        ([CRASH + "twice = ...\n" + THRICE, SQUARE], 6, "your code crashed the kernel"),
        ([TWICE + THRICE + CRASH * 50 + SQUARE], 3, "your code crashed the kernel"),
        ([TWICE + THRICE + "square = (SEED**2"], 3, "your code raised SyntaxError"),
        (["twice = (2 * SEED\n" + THRICE + "I am not sure\n" + SQUARE], 6, "SyntaxError"),
        (["twice = max(\n0,\n2 * SEED)\n" + THRICE[:13] + THRICE[14:] + SQUARE], 5, "SyntaxError"),
        ([THRICE + "if SEED:\n    " + TWICE + "else:\n    a b\n" + SQUARE], 6, "SyntaxError"),
    ],
    ids=["function", "call", "crash", "many crashes", "bracket", "words", "colon", "branch"],
)
def test_the_other_parts_keep_their_points(tmp_path, cells, points, message):
    earned, report = judged(tmp_path, SHEET, cells)
    assert earned == points
    assert message in report


def test_a_ban_holds_in_a_cell_with_a_syntax_error(tmp_path):
    sheet = SHEET.replace(":points: 4", ":points: 4\n:forbid: pow")
    assert judged(tmp_path, sheet, [TWICE + "no idea\nsquare = pow(SEED, 2)"])[0] == 1
