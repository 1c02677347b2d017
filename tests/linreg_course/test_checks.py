"""In a notebook, a check judges the exercise's current answer, whatever else has been run."""

import dataclasses
from pathlib import Path

import pytest
from nbclient import NotebookClient
from nbformat import v4

from linreg_course import checks, sources
from linreg_course.classroom import handouts
from linreg_course.exercises import probe, sheets
from linreg_course.notebooks import learner
from linreg_course.record.assignment import Assignment

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
PARTS = Path(__file__).with_name("parts-sheet.md")
PLOTS = "plt.axes(projection='3d')\nplt.show()\nplt.scatter([1, 2], [3, 4])"
LOSS = "# Answer 1.1\nresiduals = [1, -1, 2, -1]\nloss = 1.75"


def exercise(name):
    sheet, number = map(int, name.split("."))
    return sheets.read(sources.sheet(sheet))[1][number - 1]


def solved(name):
    return f"# Answer {name}\n{exercise(name).answer}"


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def run_all(sheet):
    return code_of(learner.learner_notebook(sources.sheet(sheet)))


@pytest.fixture
def run(capsys, monkeypatch):
    """Run cells as a kernel does, and return the verdict that the last one prints.

    These tests are about finding an answer, so the book's exercises are judged whole.
    """

    def whole(exercise_id, real=checks._sheet):
        sheet = real(exercise_id).items()
        return {key: dataclasses.replace(e, parts=[], credit={}) for key, e in sheet}

    monkeypatch.setattr(checks, "_sheet", whole)
    scope = {"In": [], "checks": checks}

    def run(*cells):
        for cell in cells:
            capsys.readouterr()
            scope["In"].append(cell)
            try:
                exec(cell, scope)
            except Exception as error:
                print(repr(error))
        return capsys.readouterr().out.strip()

    return run


def check(name):
    return f'checks.answer("{name}")'


def test_later_exercises_may_have_reused_the_names_of_the_data(run):
    assert run(*run_all(15), solved("15.2"), check("15.2")).startswith("✓")
    first, rest = exercise("15.2").answer.split("\n", 1)
    assert run(first, f"# Answer 15.2\n{rest}", check("15.2")).startswith("✓")
    wrong = f"{solved('15.2')}\n{next(iter(exercise('15.2').wrong.values()))}"
    assert next(iter(exercise("15.2").wrong)) in run(wrong, check("15.2"))


@pytest.mark.parametrize("answer", [solved, lambda name: exercise(name).answer])
def test_two_exercises_may_share_the_name_of_an_answer(run, answer):
    run(*run_all(2), answer("2.1"), answer("2.4"))
    assert run(check("2.1")).startswith("✓")
    assert run(answer("2.1"), check("2.4")).startswith("✓")


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        (LOSS.replace("1.75", "1 / 0"), "your code raised ZeroDivisionError"),
        (LOSS.replace("1.75", "(1.75"), "your code raised SyntaxError"),
        ("residuals = [1, -1, 2, -1]\nloss = (1.75", "your code raised SyntaxError"),
        (LOSS.replace("loss =", "los ="), "`loss` is not defined"),
    ],
)
@pytest.mark.parametrize(
    "checked", [check("1.1"), 'checks.form("1.1", {"loss": "a number"}, starter=1)']
)
def test_old_values_do_not_stand_in_for_a_broken_cell(run, broken, words, checked):
    assert run(LOSS.removeprefix("" if "#" in broken else "# Answer 1.1\n"), checked).startswith(
        "✓"
    )
    told = run(broken, checked)
    assert (told[0], words in told) == ("✗", True), told
    assert run(LOSS, checked).startswith("✓")


@pytest.mark.parametrize(
    "cells",
    [
        ["residuals = [1, -1, 2, -1]", "# Answer 1.1\nloss = 1.75"],
        ["# Answer 1.1\nresiduals = [1, -1, 2, -1]", "n = 4", "loss = 7 / n"],
        ["residuals = [1, -1, 2, -1]", "loss = 1.75"],
        ["r = []", "for a in (1, -1, 2, -1):\n    r.append(a)", LOSS + "\nresiduals = r"],
        ["total = 3", "total += 4", LOSS + "\ntotal /= 4\nloss = total"],
        [f"{LOSS}\n{check('1.1')}"],
        [LOSS, "def f():\n    loss = 0", "print(loss)", "other = 1 / 0"],
    ],
)
def test_an_answer_may_be_spread_over_cells(run, cells):
    assert run(*cells, check("1.1")) == "✓ Exercise 1.1: correct"


def test_an_answer_may_rest_on_the_learners_change_to_the_data(run):
    undone = exercise("1.3").answer.replace("mass", "mass[:, 0]")
    assert run(*run_all(1), "mass = mass[:, None]", undone, check("1.3")).startswith("✓")


def test_a_check_changes_nothing(run):
    run("seen = []", "seen.append(0)", f"{LOSS}\nseen.append(1)\nloss = 2", check("1.1"))
    assert run("print(seen, loss)") == "[0, 1] 2"


@pytest.mark.parametrize("call", [check("1.99"), check("99.1"), check("x"), "checks.solution(4.2)"])
def test_a_slip_in_the_number_is_explained(run, call):
    assert run(call).startswith("The book has no")


def test_an_answer_that_was_not_run_is_asked_for(run):
    assert "run its cell first" in run(check("1.1"))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("slope = x @ x / 7\nrest", "✓ Exercise P.1: the form is right"),
        ("slope = round(x @ x / 700, 1)\nrest", "! Exercise P.1: `slope` seems to have fewer than"),
        ("slope = x @ x / 7\nrest\np_value = 0.0", "! Exercise P.1: `p_value` seems"),
        ("slope = np.polyfit(x, y, 1)[0]\nrest", "✗ Exercise P.1: this uses `polyfit`"),
        ("slope = x @ x / 7\nrest\nintercept = np.polyfit(x, y, 1)[1]", "✓ Exercise P.1"),
    ],
)
def test_a_hand_out_warns_of_too_few_digits_and_of_a_banned_call(run, answer, words):
    exercises = sheets.read(PARTS)[1]
    handout = handouts.notebooks(Assignment("week", "secret", {}, exercises), "")[0]
    assert "three significant digits" in handout.cells[0].source
    *data, _, checked = code_of(handout)
    answer = answer.replace("rest", "intercept = stderr = p_value = slope / 3.3")
    assert run(*data, f"# Answer P.1\n{answer}", checked).startswith(words)


def test_a_check_reports_each_part_and_goes_on_after_an_error(run, monkeypatch):
    [parts] = sheets.read(PARTS)[1]
    monkeypatch.setattr(checks, "_sheet", lambda _: {"P.1": parts})
    answer = parts.answer.replace("slope = centred", "1 / 0\nslope = 1.2 * centred")
    slope = 1.2 * probe.run(parts.given(), parts.answer)["slope"]
    assert run(f"# Answer P.1\n{answer}", check("P.1")).splitlines() == [
        "✗ Exercise P.1: your code raised ZeroDivisionError: division by zero",
        f"✗ (a) the slope: `slope` is {slope:.6g}, which is too high. "
        "The error above may be the cause. (0 of 2 points)",
        "✓ (b) the intercept: follows correctly from your answer to (a) (2 of 2 points)",
        "✓ (c) the test: follows correctly from your answers to (a) and (b) (3.5 of 3.5 points)",
    ]


def test_a_written_exercise_says_why_it_has_no_check(run):
    assert "answered in words" in run(check("1.5"))


def test_a_decimal_comma_is_named_but_a_right_pair_is_left_alone(run):
    assert "decimals with a point" in run(LOSS.replace("1.75", "1,75"), check("1.1"))
    assert run(solved("18.7") + "\nrss = 2,4", check("18.7")) == "✓ Exercise 18.7: correct"


def test_a_check_and_a_solution_need_no_other_cell_to_be_run():
    cells = [f"import matplotlib.pyplot as plt\n{PLOTS}\n{LOSS}"]
    cells += [next(cell for cell in run_all(1) if check("1.1") in cell)]
    cells += ['checks.solution("1.3")', "print('rmse_line' in dir())"]
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, cells)))
    NotebookClient(notebook, kernel_name="python3").execute()
    assert notebook.cells[1].outputs[0].text.startswith("✓ Exercise 1.1: correct\n")
    shown = "".join(o.get("data", {}).get("text/markdown", "") for o in notebook.cells[2].outputs)
    assert exercise("1.3").answer in shown
    assert "{eval}" not in shown
    assert notebook.cells[3].outputs[0].text == "False\n"


def test_a_hand_out_shows_no_solution(run, tmp_path, monkeypatch):
    handout = handouts.notebooks(Assignment("week", "secret", {}, [exercise("1.5")]), "")[0]
    (tmp_path / "week.ipynb").write_text(v4.writes(handout), encoding="utf-8")
    refusal = "Solutions are not shown in an assignment."
    with monkeypatch.context() as patch:
        patch.setenv("JPY_SESSION_NAME", str(tmp_path / "week.ipynb"))
        assert run('checks.solution("1.5")') == refusal
    assert run(code_of(handout)[0], 'checks.solution("1.5")') == refusal
    assert "checks.solution" not in v4.writes(handout)
