"""Every exercise that runs in the page gives there the verdicts that it gives in Jupyter."""

import ast
import functools
import json
import re
from unittest.mock import ANY

import pytest
from bs4 import BeautifulSoup

from linreg_course import checks, sources
from linreg_course.exercises import judge, reading, sheets
from linreg_course.publish.practice import pack
from tests.linreg_course.exercises.test_independent_answers import FILES, HEADING
from tests.linreg_course.publish.practice.test_attempt import SPOILERS, UNSPOILT

SHEETS = list(filter(sources.is_sheet, sources.pages()))
each_sheet = pytest.mark.parametrize("sheet", SHEETS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def check(browser, site_url, runtime):
    """Return a function that checks some code. One worker, slow to start, serves every sheet."""
    page = browser.new_page()
    page.goto(site_url + "book/index.html")
    ask = """async request => {
        const {attempt} = await import("../_static/practice/python.js");
        return attempt(request, new AbortController().signal, () => {});
    }"""
    yield lambda fields, code, **more: page.evaluate(
        ask, {"exercise": fields, "code": code, "check": True} | more
    )
    page.close()


def shipped(site, sheet):
    return json.loads((site / f"book/exercises/{sheet.stem}.json").read_bytes())


def verdicts(check, exercise, fields):
    """Return what is said of the solution, the starter, and each wrong answer."""
    wrong = [f"{exercise.answer}\n{code}" for code in exercise.wrong.values()]
    replies = [check(fields, code) for code in (exercise.answer, exercise.starter, *wrong)]
    # With parts, a mistake is named among the verdicts on them all.
    named = ["correct", judge.UNTOUCHED.message, *exercise.wrong]
    return [
        (reply.get("right"), said if said in reply["message"] else reply["message"])
        for reply, said in zip(replies, named, strict=True)
    ]


@each_sheet
def test_only_the_solution_passes_and_each_mistake_is_named(check, site, sheet):
    in_page = shipped(site, sheet)
    found, expected = {}, {}
    for exercise in sheets.read(sheet)[1]:
        if exercise.check and exercise.id in in_page:
            found[exercise.id] = verdicts(check, exercise, in_page[exercise.id])
            failures = [(False, said) for said in (judge.UNTOUCHED.message, *exercise.wrong)]
            expected[exercise.id] = [(True, "correct"), *failures]
    assert found == expected


@each_sheet
def test_without_solutions_the_builds_values_pass_the_browsers(check, site, sheet):
    exercises = {exercise.id: exercise for exercise in sheets.read(sheet)[1] if exercise.check}
    in_page = pack.pack(list(exercises.values()), solutions=False).exercises
    assert in_page.keys() == exercises.keys() & shipped(site, sheet).keys()
    for number, fields in in_page.items():
        solution, *others = verdicts(check, exercises[number], fields)
        assert solution == (True, "correct"), number
        assert not any(right for right, _ in others), number


@each_sheet
def test_every_starter_is_in_an_editor_or_leads_to_the_notebook(site, sheet):
    html = (site / f"book/exercises/{sheet.stem}.html").read_text(encoding="utf-8")
    page, in_page = BeautifulSoup(html, "html.parser"), shipped(site, sheet)
    for exercise in sheets.read(sheet)[1]:
        box = page.find(id="exercise-" + exercise.id.replace(".", "-"))
        if exercise.id in in_page:
            assert box.select_one(".practice-code pre").text.rstrip() == exercise.starter
            assert bool(box.select("button[name=check]")) == bool(exercise.check)
        elif exercise.starter:
            assert box.select_one(".practice-elsewhere a")["href"] == f"{sheet.stem}.ipynb"


def test_nine_checks_in_ten_run_in_the_page(site):
    checked = {e.id for sheet in SHEETS for e in sheets.read(sheet)[1] if e.check}
    elsewhere = checked.difference(*(shipped(site, sheet) for sheet in SHEETS))
    assert len(elsewhere) <= len(checked) / 10, sorted(elsewhere)


@pytest.fixture(scope="module")
def replies(check, site):
    """Return a function that gives each stored answer to a sheet, with the page's reply to it."""

    @functools.cache
    def to(sheet):
        in_page, found = shipped(site, sheet), []
        for path in (path for path in FILES if path.stem.startswith(sheet.stem)):
            _, *fields = HEADING.split(path.read_text(encoding="utf-8"))
            for number, kind, code in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
                reply = check(in_page[number], code) if number in in_page else {"unchecked": True}
                found.append((number, kind, code, reply))
        return found

    return to


def marks(message):
    """Return the sign of each part, and the points."""
    return re.findall(r"^[✓✗○]|\([\d.]+ of [\d.]+ points?\)", message, re.M)


@each_sheet
@pytest.mark.filterwarnings("ignore")
def test_a_stored_answer_gets_the_verdict_of_jupyter_or_the_notice(replies, sheet, capsys):
    exercises, different = {e.id: e for e in sheets.read(sheet)[1]}, []
    for number, _, code, reply in replies(sheet):
        if not reply.get("unchecked"):
            history = [exercises[number].given(), f"# Answer {number}\n{code}"]
            exec(f"checks.answer({number!r})", {"In": history, "checks": checks})
            sign = "✓" if reply["right"] else "✗" if reply["attempted"] else "○"
            if marks(f"{sign} {reply['message']}") != marks(told := capsys.readouterr().out):
                different.append((number, code, reply, told))
    assert different == []


def imported(code):
    nodes = [node for statement in reading.statements([code]) for node in ast.walk(statement)]
    names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


def test_few_right_answers_on_numpy_and_linreg_get_the_notice(replies):
    answers = [answer for sheet in SHEETS for answer in replies(sheet)]
    plain = [a for a in answers if a[1] == "right" and imported(a[2]) <= {"numpy", "linreg"}]
    noticed = [number for number, _, _, reply in plain if reply.get("unchecked")]
    print(
        f"{sum('unchecked' in answer[3] for answer in answers)} notices in {len(answers)} answers"
    )
    print(f"{len(noticed)} in {len(plain)} right ones on NumPy and linreg: {noticed}")
    assert len(answers) == sum(len(HEADING.findall(f.read_text(encoding="utf-8"))) for f in FILES)
    assert len(noticed) <= 0.05 * len(plain), noticed


# These ask about Pyodide itself, whose integers and libraries no other Python has.
IN_1_3 = (
    "\nrmse_line = np.sqrt(np.mean((mass + 5800 - 50 * flipper) ** 2))\nrmse_constant = mass.std()"
)


@pytest.mark.parametrize(
    "code",
    [
        "np.arange(1990, 1993) ** 3",
        "years = np.arange(1990, 1993)\nyears *= years * years",
        "np.vander(np.arange(1990, 1993), 4)",
        "np.power([1990, 1991], 3)",
        "np.arange(1, 20).prod()",
        "np.arange(3) * 10**10",
        "(mass * 1e7).astype(int)",
        "np.array([2**40], dtype=int)",
    ],
)
def test_an_overflow_of_32_bits_is_explained(check, site, code):
    reply = check(shipped(site, SHEETS[0])["1.3"], code + IN_1_3)
    assert reply["unchecked"] and "32 bits" in reply["message"]


@pytest.mark.parametrize(
    "code",
    [
        "assert sum(k**3 for k in np.arange(1000)) == 249_500_250_000",
        "assert list(np.repeat([7, 8], np.arange(1, 3) * 2)) == [7, 7, 8, 8, 8, 8]",
        "assert np.bincount(birds['year'].to_numpy() - 2007).sum() == 60",
        "help(np.ones)\nhelp(linreg.fit)",
        "print(birds, birds.head(), birds['flipper_length_mm'], birds[['sex', 'year']].to_numpy())",
        "print(linreg.fit(linreg.add_bias(flipper), mass).robust(linreg.add_bias(flipper), mass))",
        "fit = linreg.fit(birds[['year', 'bill_depth_mm']], birds['body_mass_g'])\n"
        "fit['year'].interval, fit.predict(birds)\n"
        "fit.robust(birds, mass, groups=birds['sex'].to_numpy())",
        "from linreg import bayes, constrained, groups, losses, nonlinear\n"
        "from linreg import recursive, selection, smoothing",
    ],
)
def test_what_a_learner_may_try_works(check, site, code):
    assert check(shipped(site, SHEETS[0])["1.3"], code + IN_1_3) == {
        "right": True,
        "attempted": True,
        "message": ANY,
    }


@pytest.mark.parametrize(
    ("code", "needs"),
    [
        ("import pandas as pd", "pandas"),
        ("import matplotlib.pyplot as plt", "Matplotlib"),
        ("from scipy.optimize import minimize", "`optimize` from SciPy"),
        ("from scipy.stats import *", "`stats.*` from SciPy"),
        ("linreg.fit(flipper, mass).table()", "pandas"),
        ("linreg.fit(birds[['sex']], mass)", "pandas"),
        ("birds.groupby('sex')", "`DataFrame.groupby` from pandas"),
    ],
)
def test_the_notice_names_what_is_needed(check, site, code, needs):
    reply = check(shipped(site, SHEETS[0])["1.3"], code + IN_1_3)
    assert reply["unchecked"] and f"it needs {needs}," in reply["message"]


@pytest.mark.parametrize("code", SPOILERS)
def test_one_run_does_not_spoil_the_next(check, site, code):
    fields = shipped(site, SHEETS[0])["1.3"]
    assert not check(fields, code, check=False).get("line")
    assert check(fields, UNSPOILT + IN_1_3, earlier=[code]) == {
        "right": True,
        "attempted": True,
        "message": ANY,
    }
