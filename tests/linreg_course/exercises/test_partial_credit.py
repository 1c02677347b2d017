"""Parts, errors carried forward, tolerance and bans, as an author and a student meet them."""

import json

import pytest

from linreg_course import CourseError
from linreg_course.classroom import corrections
from linreg_course.exercises import bans, forms, judge, reading, sheets, verify
from linreg_course.publish.practice import attempt, pack

OPENING = """\
# A sheet

```{code-cell}
import numpy as np
import linreg
SEED = 1
x = np.random.default_rng(SEED).uniform(2, 9, size=40)
y = 30 + 4 * x + np.random.default_rng(SEED + 1).normal(size=40)
X_b = linreg.add_bias(x)
```

## Exercise A.1: Title
"""


@pytest.fixture
def make(tmp_path):
    """Write an exercise with a check for each text given. With several, each is worth 1 point."""

    def make(answer, *checks, terms=None, more=""):
        starter = "\n".join(
            f"{name} = ..." for name in sorted(reading.names_in(answer)) if name[0] != "_"
        )
        blocks = [
            f"```{{check}} ({label}) one\n:points: 1\n{check}\n```\n"
            for label, check in zip("abc", checks, strict=False)
        ]
        blocks = blocks if checks[1:] else [f"```{{check}}\n{checks[0]}\n```\n"]
        (tmp_path / "sheet.md").write_text(
            f"{OPENING}{terms or f'{len(checks)} points'}\n\n(a) Do it.\n\n"
            f"```{{starter}}\n{starter}\n```\n\n### Solution\n\n"
            f"```{{code-cell}}\n{answer}\n```\n\n{''.join(blocks)}{more}"
        )
        return sheets.read(tmp_path / "sheet.md")[1][0]

    return make


def points(exercise, code):
    return judge.points(exercise, verify.attempt(exercise, None, exercise.starter, code))


LINE = "b = y.mean() - a * x.mean()"


@pytest.mark.parametrize(
    ("slope", "earned"),
    [("2.7", 1), ("-4.1", 1), ("400.0", 1)]
    + [(value, 0) for value in ("0", "1", "-1", "1e-9", "1e-4", "np.nan", "np.inf", "1e30")],
)
def test_a_slip_is_carried_forward_and_a_degenerate_value_is_not(make, slope, earned):
    exercise = make(f"a = np.polyfit(x, y, 1)[0]\n{LINE}", "a", "b")
    assert points(exercise, f"a = {slope}\n{LINE}") == earned
    assert points(exercise, f"a = {slope}\nb = 12.3") == 0


@pytest.mark.parametrize(
    ("r", "earned"), [("y - x", 1), ("0 * y", 0), ("0 * y + 2", 0), ("x[:2]", 0)]
)
def test_an_array_is_carried_unless_it_is_constant_or_of_another_shape(make, r, earned):
    exercise = make("r = y - 4 * x\nloss = np.mean(r**2)", "r", "loss")
    assert points(exercise, f"r = {r}\nloss = np.mean(r**2)") == earned


def test_an_expected_mistake_is_carried_even_if_it_is_1(make):
    exercise = make("a = 2\nb = np.sqrt(a / 10)", "a\n```\n```{wrong} the MSE\na = 1", "b")
    assert points(exercise, "a, b = 1, 0.316") == 1


def test_an_expected_mistake_does_not_excuse_a_degenerate_value_beside_it(make):
    answer = "a, c = x.mean(), x.std()\nb = y.mean() + a * c"
    exercise = make(answer, "a\nc\n```\n```{wrong} halved\na = a / 2", "b")
    assert points(exercise, "a, c = x.mean() / 2, 1\nb = y.mean() + a") == 0


def test_a_slip_is_carried_into_a_p_value_however_far_that_moves(make):
    exercise = make("t = 2 * x.mean()\np = np.exp(-t**2 / 2)", "t", "p")
    assert points(exercise, "t = 3 * x.mean()\np = np.exp(-t**2 / 2)") == 1
    assert points(exercise, "t, p = 900, 0") == 0
    assert points(exercise, "t = 3 * x.mean()\np = np.exp(-t**2 / 2) / 3") == 0


def test_a_tiny_mistake_is_not_matched_by_any_tiny_number(make):
    wrong = "```{wrong} halved\n:points: 0.5\np = p / 2\n```\n"
    exercise = make("p = 1e-15 * x.var()", "p", more=wrong)
    assert [points(exercise, f"p = {p}") for p in ("5e-16 * x.var()", "0", "1e-20")] == [0.5, 0, 0]


def test_a_conclusion_follows_from_the_students_own_number(make):
    exercise = make("t = x.mean()\nlarge = t > 2", "t", "large")
    assert [points(exercise, f"t = 1.3\nlarge = {said}") for said in (False, "'no'")] == [1, 0]


def test_two_checks_of_one_name_do_not_carry_it_into_each_other(make):
    exercise = make("theta = np.polyfit(x, y, 1)", "theta[0]", "theta[1]")
    assert points(exercise, "theta = np.array([2.2, 3.3])") == 0


def test_a_wrong_function_is_carried_on_the_calls_that_its_check_makes(make):
    answer = "def f(u):\n    return u.std()\nb = 3 * f(x)"
    exercise = make(answer, "f(x)\nf(y)", "b")
    assert points(exercise, answer.replace("std()", "max()")) == 1
    assert points(exercise, answer.replace("u.std()", "0")) == 0


def test_an_expected_mistake_earns_its_points_only_if_all_else_is_right(make):
    wrong = "```{wrong} halved\n:points: 0.25\na = a / 2\n```\n"
    exercise = make("a, b = x.mean(), y.mean()", "a\nb", more=wrong)
    assert points(exercise, "a, b = x.mean() / 2, y.mean()") == 0.25
    assert points(exercise, "a, b = x.mean() / 2, 7") == 0


@pytest.mark.parametrize(
    ("true", "given", "is_right"),
    [
        ("linreg.fit(x, y).p_values[1]", "0", False),
        ("linreg.fit(x, y).p_values[1]", "1e-70", False),
        ("linreg.fit(x, y).p_values[1]", "float(f'{linreg.fit(x, y).p_values[1]:.3g}')", True),
        ("linreg.fit(x, y).p_values", "[0, 0]", False),
        ("1e-14", "0", False),
        ("x.var() * 1e-15", "0", False),
        ("np.sum(y - linreg.fit(x, y).predict(x))", "0", True),
        ("np.sum(y - linreg.fit(x, y).predict(x))", "-3e-12", True),
        ("np.sum(y - linreg.fit(x, y).predict(x))", "1e-4", False),
        ("X_b.T @ (y - linreg.fit(x, y).predict(x)) * 1e3", "[0, 0]", True),
        ("linreg.fit(x, 3 * x).theta", "[0, 3]", True),
        ("np.linalg.lstsq([[1, 1], [1, 2], [1, 3]], [2, 4, 6])[0]", "[0, 2]", True),
        ("0.1 + 0.2 - 0.3", "0", True),
        ("12_345_678", "12_345_679", False),
        ("5770", "5769.9", False),
        ("5770", "5770.0", True),
        ("x @ y", "x.astype('float32') @ y.astype('float32') * 1.00002", True),
    ],
)
def test_tolerance_follows_the_quantity(make, true, given, is_right):
    assert points(make(f"a = {true}", "a"), f"a = {given}") == is_right


def test_rounding_is_blamed_only_if_the_code_rounds(make):
    exercise = make("a = x.std() / 0.7", "a")
    slip = "a = x.std() / 0.7 * 201 / 200"
    told = [verify.attempt(exercise, None, code).message for code in (slip, f"{slip} + round(0)")]
    assert ["round" in words for words in told] == [False, True]


def test_a_misspelt_name_is_pointed_out(make):
    exercise = make("rmse_line = 2.5", "rmse_line")
    told = verify.attempt(exercise, None, exercise.starter, "RMSE_line = 2.5").message
    assert told == "`rmse_line` has no value; did you call it `RMSE_line`?"


def test_a_part_under_another_name_is_not_called_unattempted(make):
    exercise = make("mean = x.mean()\nstderr = x.std()", "mean", "stderr")

    def second_part(code):
        return verify.attempt(exercise, None, exercise.starter, code).parts[1].message

    renamed = second_part("mean = x.mean()\nse = x.std()")
    assert renamed == "`stderr` has no value; give your answer exactly that name"
    assert second_part("mean = x.mean()\nstderr = ...\ntotal = 0") == "not attempted"


SCALER = (
    "from sklearn.preprocessing import StandardScaler\n"
    "u = StandardScaler().fit(x[:, None]).transform(x[:, None])\n"
)
REGRESS = "from scipy.stats import linregress as go"


@pytest.mark.parametrize(
    ("kind", "code", "is_allowed"),
    [
        ("any-fit", "import statistics\na = statistics.linear_regression(x, y).slope", False),
        ("any-fit", "a = linreg.solvers.qr(X_b, y)[1]", False),
        ("any-fit", "from linreg.solvers import qr as go\na = go(X_b, y)[1]", False),
        ("any-fit", "Q, R = np.linalg.qr(X_b)\na = np.linalg.solve(R, Q.T @ y)[1]", True),
        ("any-fit", f"{SCALER}a = u.T[0] @ y / 40 / x.std()", True),
        ("any-fit", f"{SCALER}a = linreg.fit(u, y).theta[1] / x.std()", False),
        ("any-fit", "a = linreg.fit(*(x, y)).theta[1]", False),
        ("any-other-library", "import math, scipy\na = np.polyfit(x, y, 1)[0] * math.cos(0)", True),
        ("any-other-library", "import scipy.stats\na = scipy.stats.linregress(x, y)[0]", False),
        ("any-other-library", f"def f():\n {REGRESS}\n return go(x, y)[0]\na = f()", False),
        ("any-other-library", f"{REGRESS}\na = linreg.fit(x, y).theta[1]\nb = go(x, y)", True),
        ("any-solver", "a = (np.matrix(X_b).I @ y)[0, 1]", False),
        ("any-loop", "for _ in range(1):\n    a = np.polyfit(x, y, 1)[0]", False),
        ("any-loop", "a = [np.polyfit(x, y, 1)[0] for _ in 'a'][0]", False),
        ("any-loop", "a = np.polyfit(x, y, 1)[0]\nfor k in 'ab':\n    print(a)", True),
    ],
)
def test_a_ban_on_a_kind_of_routine(make, kind, code, is_allowed):
    exercise = make("a = np.cov(x, y)[0, 1] / x.var(ddof=1)", f":forbid: {kind}\na")
    assert bans.sentence([kind]) in exercise.statement
    assert points(exercise, code) == is_allowed
    assert (not forms.ban_fault(forms.banned(exercise), [exercise.given(), code])) == is_allowed


def test_several_bans_are_stated_together():
    assert bans.sentence(["any-solver", "eig", "det", "any-other-library"]).splitlines() == [
        "Do not use any of the following:",
        "",
        "- a library other than NumPy and `linreg`;",
        "- a library routine that solves a linear system or inverts a matrix;",
        "- a library's `eig` or `det`.",
    ]


MEAN = "def a(u):\n    return u.sum() / len(u)"
ADVISED = (
    "# advice: Add, then divide.\na(x)\n# a private remark\n# advice: Count the rows.\na(x[:3])"
)


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ("u.max()", "too high. Add, then divide."),
        ("u.sum() / 40", "too low. Count the rows."),
        ("u[:39].sum() / 40 + u[39] / 40", "with size 3. Count the rows."),
        ("u.sum() / len(y)", "rows. `a` uses the sheet's variable `y`, which is not an argument."),
        ("u.sum()", "this is the sum"),
        ("u.mean()", "correct"),
    ],
)
def test_an_unexpected_mistake_gets_the_advice_for_the_line_that_failed(make, body, ending):
    exercise = make(MEAN, ADVISED, more="```{wrong} this is the sum\na = np.sum\n```\n")
    message = verify.attempt(exercise, None, f"def a(u):\n    return {body}").message
    assert message.endswith(ending)


def test_a_mistake_is_named_only_if_it_explains_the_earlier_lines_too(make):
    more = "```{wrong} this is always zero\na = lambda u: 0\n```\n"
    exercise = make(MEAN, "a(x)\na(x[:3])", more=more)
    verdict = verify.attempt(exercise, None, "a = lambda u: u.mean() * (len(u) > 3)")
    assert "right on the first inputs" in verdict.message


def test_a_parts_ban_does_not_reach_an_earlier_answer(make):
    exercise = make(f"a = np.polyfit(x, y, 1)[0]\n{LINE}", "a", ":forbid: any-fit\nb")
    assert points(exercise, exercise.answer) == 2
    assert points(exercise, "a, b = np.polyfit(x, y, 1)") == 1


@pytest.mark.parametrize(
    ("answer", "check", "fault"),
    [
        ("a = 1e-22 * x.var()", ":atol: 1e-9\n:shared:\na", "passes if it is 0"),
        ("a = x.var()", ":rtol: 0.2\n:shared:\na", "passes if it is 10% off"),
        ("def a(u):\n    return u.var()", "a(x)", "always returns its first result"),
        ("a = 1e-22 * x.var()", "a", ""),
        ("a = np.array([x[1], -x[0]])", "assert a.any() and abs(a @ x[:2]) < 1e-9, 'no'", ""),
    ],
)
def test_verify_finds_a_lenient_check(make, answer, check, fault):
    found = " ".join(verify.all_faults(make(answer, check)))
    assert fault in found and bool(found) == bool(fault)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"terms": "3 points"}, "add up to 2 points"),
        ({"more": "```{check}\n:points: 0\na\n```\n"}, "its own label"),
        ({"more": "```{written} (c) why\n```\n"}, "needs its :points:"),
        ({"more": "```{wrong} no\n:points: 1\nb = 0\n```\n"}, "fewer points"),
        ({"more": "```{check} (c) more\n:forbid: any-fitting\na\n```\n"}, "no kind any-fitting"),
    ],
)
def test_a_slip_in_the_parts_is_an_error(make, options, complaint):
    with pytest.raises(CourseError, match=complaint):
        make("a, b = 2, 3", "a", "b", **options)


def test_new_points_are_shared_out_among_the_parts(make):
    exercise = make("a, b, c = 2, 3, 4", "a", "b", "c")
    [changed] = corrections.with_points([exercise], "A.1=2.5")
    assert ([part.points for part in changed.parts], changed.terms) == (
        [0.83, 0.83, 0.84],
        "2.5 points",
    )
    assert "**(a)** (0.83 points) Do it." in changed.statement
    assert points(changed, changed.answer) == 2.5


@pytest.mark.parametrize(("solutions", "second"), [(True, "✓ (b)"), (False, "✗ (b)")])
@pytest.mark.slow
def test_the_page_judges_each_part(make, solutions, second):
    answer = "def f(u):\n    return u.std()\nb = 3 * f(x)\ndef g(u):\n    return f(u) + 1"
    exercise = make(answer, "f(x)\nf(y)", "b", "g(y)\ng(x)")
    fields = pack.pack([exercise], solutions).exercises["A.1"]
    assert ("u.std" in json.dumps(fields)) == solutions

    def ask(code):
        request = json.dumps({"exercise": fields, "code": code, "check": True})
        return json.loads(attempt.attempt(request, print))

    assert ask(answer)["right"]
    lines = ask("1 / 0\n" + answer.replace("std", "max"))["message"].splitlines()
    assert [line[:5] for line in lines[1:3]] == ["✗ (a)", second]


def test_a_trial_answer_is_judged_from_the_command_line(make, tmp_path, command):
    make("a, b = 2, 3", "a", "b")
    (tmp_path / "answer.py").write_text("a = 2")
    _, printed = command("verify", tmp_path / "sheet.md", "--try", "A.1", tmp_path / "answer.py")
    assert printed.splitlines()[-2:] == [
        "○ (b) one: not attempted (0 of 1 point)",
        "Points: 1 of 2.",
    ]


def test_a_constant_that_the_question_gives_is_not_blamed_as_rounding(make):
    exercise = make("a = 2.447 * x.std(ddof=1) ** 0.5", "a")
    code = "a = 2.447 * x.std() ** 0.5"
    assert "keeping more digits" in verify.attempt(exercise, None, code).message
    exercise.question += "The critical value is 2.447."
    assert verify.attempt(exercise, None, code).message.endswith("but not right")


@pytest.mark.parametrize(
    ("value", "option", "zero_earns"),
    [("1 / 2**50", ":atol: 0", 0), ("np.sqrt(2) ** 2 - 2", ":atol: 1e-9", 1)],
)
def test_the_author_must_say_whether_a_result_of_whole_numbers_is_zero(
    make, value, option, zero_earns
):
    (fault,) = verify.faults(make(f"p = {value}", "p"))
    assert "may be a small number or only rounding error" in fault and option in fault
    settled = make(f"p = {value}", f"{option}\np")
    assert verify.faults(settled) == []
    assert [points(settled, code) for code in ("p = 0", f"p = {value}")] == [zero_earns, 1]


@pytest.mark.parametrize("value", ["1e-15 * x.sum()", "(x - x.mean()).sum() / 3", "1 / 2**80"])
def test_the_author_is_not_asked_where_the_grader_can_tell(make, value):
    assert verify.faults(make(f"p = {value}", "p")) == []


def test_a_tiny_value_is_not_zero_when_a_function_is_carried(make):
    function = "def f(u):\n    return u.var()\n"
    exercise = make(f"{function}p = 1e-17 * f(x)", "f(x)", "p")
    assert points(exercise, exercise.answer) == 2
    assert [points(exercise, f"{function}p = {p}") for p in ("0", "1e-12")] == [1, 1]


@pytest.mark.parametrize(
    ("t", "p", "expected"),
    [
        ("round(x.sum(), 0)", "np.exp(-t / 10)", 1),
        ("round(x.sum(), 0)", "np.exp(-x.sum() / 10)", 1),
        ("round(x.sum(), 0)", "np.exp(-t / 10) / 2", 0),
        ("round(x.sum(), 0) + 2", "np.exp(-t / 10)", 0),
        ("round(x.sum(), -2)", "np.exp(-t / 10)", 0),
    ],
)
def test_an_answer_may_be_rounded_and_then_used_in_the_same_part(make, t, p, expected):
    exercise = make("t = x.sum()\np = np.exp(-t / 10)", "t\np")
    assert points(exercise, f"t = {t}\np = {p}") == expected


def test_rounding_may_not_cancel_a_later_answer_of_the_same_part(make):
    exercise = make("a = x.sum()\nb = a + 1e-3\ngap = b - a", "a\nb\ngap")
    assert points(exercise, "a = b = round(x.sum(), 0)\ngap = 0") == 0


def test_a_failed_part_points_to_an_error_in_the_code(make):
    exercise = make("a = x.sum()\nb = x.std()", "a", "b")
    verdict = verify.attempt(exercise, None, "a = x.sum()\nb = 0")
    first, second = judge.after_error(verdict, "your code raised an error").parts
    assert first.message == "correct"
    assert second.message.endswith("too low. The error above may be the cause.")
