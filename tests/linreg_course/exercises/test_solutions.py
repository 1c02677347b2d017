"""What a reader sees of a worked solution."""

import pytest

from linreg_course import checks, sources
from linreg_course.classroom import handouts
from linreg_course.exercises import sheets, verify
from linreg_course.reports import worked

SHEET = """\
# A sheet with a hidden cell

```{code-cell} ipython3
SEED = 1
```

## Exercise 1.1: Twice
1 point

Double the seed.

### Solution

```{code-cell} ipython3
TAGS
hidden = 2 * SEED
assert hidden == 2
```

It is {eval}`hidden`.
"""


@pytest.fixture(params=[":tags: [remove-cell]\n", "---\ntags:\n  - remove-cell\n---"])
def sheet(request, tmp_path):
    (tmp_path / "sheet.md").write_text(SHEET.replace("TAGS", request.param))
    return tmp_path / "sheet.md"


def test_a_hidden_cell_is_run_and_not_shown(sheet):
    [exercise] = sheets.read(sheet)[1]
    assert worked.solution(exercise, 4).strip() == "It is 8."
    assert handouts._worked_solution(exercise, 4).strip() == "It is 8."
    exercise.solution = exercise.solution.replace("{eval}`hidden`", "even")
    assert worked.solution(exercise, 4).strip() == "It is even."


def test_a_notebook_does_not_show_it_either(sheet, monkeypatch):
    shown = []
    monkeypatch.setattr(sources, "sheet", lambda number: sheet)
    monkeypatch.setattr("IPython.display.display_markdown", lambda text, raw: shown.append(text))
    exec("checks.solution('1.1')", {"checks": checks, "SEED": 4})
    assert "".join(shown).strip() == "It is 8."


def test_its_assertion_must_hold_on_the_sheets_own_data(sheet):
    sheet.write_text(sheet.read_text().replace("== 2", "== 3"))
    assert "AssertionError" in verify.faults(sheets.read(sheet)[1][0])[0]


def test_the_right_values_are_shown_as_plain_numbers(sheet):
    [exercise] = sheets.read(sheet)[1]
    exercise.starter, exercise.check = "pair = ...", "pair"
    exercise.solution = "```{code-cell}\nimport numpy as np\npair = np.sqrt(4), np.sqrt(9)\n```\n"
    assert "pair = (2.0, 3.0)" in worked.solution(exercise, 4)
