"""An endless loop or a crash in one part leaves the other parts their points."""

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


@pytest.mark.parametrize(
    ("cells", "points", "message"),
    [
        ([TWICE + ENDLESS + SQUARE], 5, "✗ (b): your code did not finish in 2 seconds"),
        ([TWICE + ENDLESS + "print(thrice(1))\n" + SQUARE], 5, "did not finish"),
        ([CRASH + "twice = ...\n" + THRICE, SQUARE], 6, "your code crashed the kernel"),
        ([TWICE + THRICE + CRASH * 50 + SQUARE], 3, "your code crashed the kernel"),
    ],
    ids=["in a function", "in a call", "a crash", "more crashes than parts"],
)
def test_the_other_parts_keep_their_points(tmp_path, cells, points, message):
    (tmp_path / "sheet.md").write_text(SHEET)
    [exercise] = sheets.read(tmp_path / "sheet.md")[1]
    machine = running.Machine([], 2, 1)
    ran = running.execute([exercise], machine, threading.Event(), 7, {"L.1": Answer(cells)})
    verdict = running._best(exercise, 7, ran.outcomes["L.1"])
    assert judge.points(exercise, verdict) == points
    assert message in judge.report(exercise, verdict)
