import base64
import json
import re
import zlib

import pytest

from linreg_course.exercises import sheets
from linreg_course.publish.practice import attempt, pack

INTRODUCTION = """\
# Sheet 90: Made up

```{code-cell} ipython3
import numpy as np
import pandas as pd
from scipy import stats

table = pd.DataFrame({"x": [1.0, 2.0, 6.0], "kind": ["a", "b", "a"]})
x, kind = table["x"].to_numpy(), table["kind"].to_numpy()
rng = np.random.default_rng(5)
halve = lambda values: values / 2

def centred():
    return x - x.mean()
```
"""
EXERCISE = """
## Exercise 90.{0}: One more
compute, keyboard, 5 minutes, 1 point

Find it.

```{{code-cell}} ipython3
{1}
```

```{{starter}}
found = ...
```

### Solution

```{{code-cell}} ipython3
{2}
```

```{{check}}
{3}
```

```{{wrong}} not that
{4}
```
"""
CASES = [  # the question's code, the solution, the check, a wrong answer
    ("", "found = halve(centred())[kind == 'a'] + rng.normal()", "found", "found = x[:2]"),
    ("z = table['x'].to_numpy() * 3", "found = z.sum()", "found", "found = z.prod()"),
    ("many = np.ones(10**5)", "found = many.sum()", "found", "found = many.max()"),
    (
        "",
        "def found(parts):\n    return sum(map(np.cbrt, parts))",
        "found(x)\nfound(iter([8, 27]))",
        "found = lambda parts: sum(map(np.tanh, parts))",
    ),
    ("", "found = stats.t.ppf(0.9, table['x'].sum())", "found", "found = 1"),
    ("", "found = stats.skew(x)", "found", "found = 1"),
    ("", "found = table['x'].cumsum().max()", "found", "found = 1"),
]


@pytest.fixture(scope="module")
def exercises(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheet") / "sheet.md"
    parts = (EXERCISE.format(number, *case) for number, case in enumerate(CASES, 1))
    path.write_text(INTRODUCTION + "".join(parts), encoding="utf-8")
    return sheets.read(path)[1]


@pytest.fixture(scope="module")
def packs(exercises):
    return {solutions: pack.pack(exercises, solutions) for solutions in (True, False)}


def ask(fields, code):
    request = json.dumps({"exercise": fields, "code": code, "check": True})
    return json.loads(attempt.attempt(request, print))


@pytest.mark.parametrize("solutions", [True, False])
def test_what_needs_only_numpy_is_checked_and_the_rest_say_what_they_need(
    exercises, packs, solutions
):
    assert packs[solutions].needs == {"90.6": "scipy", "90.7": "pandas"}
    for exercise in exercises[:5]:
        fields = packs[solutions].exercises[exercise.id]
        codes = exercise.answer, exercise.starter, *exercise.wrong.values()
        messages = [ask(fields, code)["message"] for code in codes]
        assert messages == ["correct", "not attempted", "not that"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("found = table.describe()", "it needs `DataFrame.describe` from pandas"),
        ("found = z.sum()", "`z` belongs to an earlier question"),
    ],
)
def test_what_only_the_notebook_has_is_named(packs, code, reason):
    reply = ask(packs[True].exercises["90.3"], code)
    assert reply["unchecked"] and reason in reply["message"] and reply["line"] == 1


def test_what_an_expected_mistake_needs_counts_only_where_its_code_is_shipped(tmp_path):
    exercise = EXERCISE.format(1, "", "found = x.sum()", "found", "found = stats.skew(x)")
    (tmp_path / "sheet.md").write_text(INTRODUCTION + exercise, encoding="utf-8")
    exercises = sheets.read(tmp_path / "sheet.md")[1]
    assert pack.pack(exercises, solutions=True).needs == {"90.1": "scipy"}
    assert pack.pack(exercises, solutions=False).needs == {}


def test_arrays_that_the_browser_can_make_are_not_shipped(packs):
    assert len(json.dumps(packs[True].exercises["90.3"])) < 10_000


def test_without_solutions_no_code_of_an_answer_is_shipped_in_any_form(packs):
    def shipped(solutions):
        text = json.dumps(packs[solutions].exercises)
        values = re.findall(r"load\('([^']*)'\)", text)
        assert values
        return text.encode() + b"".join(zlib.decompress(base64.b64decode(v)) for v in values)

    for code in (b"cbrt", b"tanh", b"z.sum", b"z.prod"):
        assert code in shipped(True)
        assert code not in shipped(False)
