"""However an answer is dressed, the grader, the practice check and the hand-out's check agree.

Two sheets are tried. Set LINREG_ALL_SHEETS=1 to try them all, with every wrong answer.
"""

import os
import random
import re

import pytest
from nbclient import NotebookClient
from nbformat import v4

from linreg_course import checks, sources
from linreg_course.classroom import handouts
from linreg_course.execution import running
from linreg_course.exercises import forms, judge, probe, sheets, verify
from linreg_course.intake import answers, cells
from linreg_course.notebooks import learner
from linreg_course.record.assignment import Assignment
from tests.linreg_course import dressing
from tests.linreg_course.sandboxes import bubblewrap

EVERYTHING = bool(os.environ.get("LINREG_ALL_SHEETS"))
SHEETS = (
    sorted(sources.sheet(1).parent.glob("*.md")) if EVERYTHING else [*map(sources.sheet, (1, 2))]
)
each_sheet = pytest.mark.parametrize("sheet", SHEETS, ids=lambda path: path.stem)


def papers(exercises):
    """The solutions, then the first wrong answer to each exercise, then the second, and so on."""
    checked = [exercise for exercise in exercises if exercise.check]
    yield {e.id: e.answer for e in checked}
    for n in range(max(len(e.wrong) for e in checked) if EVERYTHING else 1):
        yield {e.id: f"{e.answer}\n{[*e.wrong.values()][n % len(e.wrong)]}" for e in checked}


def filled_in(notebook, paper, rng, extras):
    filled = []
    for cell in notebook.cells:
        mark = cell.source.partition("\n")[0]
        if code := paper.get(mark.removeprefix("# Answer ")):
            filled += map(v4.new_code_cell, dressing.dress(rng, mark, code, extras))
        else:
            filled.append(cell)
    return v4.new_notebook(cells=filled, metadata=notebook.metadata)


def printed_verdicts(notebook):
    NotebookClient(notebook, timeout=None).execute()
    text = "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))
    return dict(re.findall(r"^[✓✗] Exercise (\S+): (.*)", text, re.M))


def assigned(sheet):
    assignment = Assignment("week", "secret", {}, sheets.read(sheet)[1])
    handout = handouts.notebooks(assignment, "")[0]
    assignment.cells = [cell.source for cell in handout.cells[1:]]
    return assignment, handout


@each_sheet
def test_the_graders_verdict_does_not_move(sheet):
    (assignment, handout), rng = assigned(sheet), random.Random(sheet.name)
    seed, batch, plain = assignment.seed(""), {}, {}
    for key, paper in enumerate(papers(assignment.exercises)):
        notebook = filled_in(handout, paper, rng, dressing.ANYWHERE + dressing.AT_HOME)
        batch[key] = seed, answers.sort(assignment, cells.read(notebook))
        plain[key] = {
            e.id: verify.attempt(e, seed, paper[e.id]) for e in assignment.exercises if e.check
        }
    machine = running.Machine(bubblewrap(), 120, 2)
    for key, result in running.run_batch(assignment, batch, machine):
        assert {name: result.verdicts[name] for name in plain[key]} == plain[key], batch[key]


@each_sheet
def test_the_practice_verdict_does_not_move(sheet):
    exercises, rng = sheets.read(sheet)[1], random.Random(sheet.name)
    for paper in list(papers(exercises))[: 2 if EVERYTHING or sheet == SHEETS[0] else 1]:
        verdicts = [(e, verify.attempt(e, None, paper[e.id])) for e in exercises if e.check]
        plain = {e.id: judge.report(e, verdict).splitlines()[0] for e, verdict in verdicts}
        notebook = filled_in(learner.learner_notebook(sheet), paper, rng, dressing.ANYWHERE)
        assert printed_verdicts(notebook) == plain


@pytest.mark.parametrize("sheet", SHEETS if EVERYTHING else SHEETS[:1], ids=lambda path: path.stem)
def test_a_hand_out_knows_the_form_of_a_dressed_solution(sheet):
    (assignment, handout), rng = assigned(sheet), random.Random(sheet.name)
    paper = next(papers(assignment.exercises))
    told = printed_verdicts(filled_in(handout, paper, rng, dressing.ANYWHERE))
    assert told.keys() == paper.keys()
    assert set(told.values()) <= {checks.FORM_IS_RIGHT, checks.DEFINED}


@pytest.mark.parametrize("name", ["3.4", "4.4", "6.5", "12.4", "13.4", "14.7"])
@pytest.mark.parametrize("body", ["pass", "1 / 0"])
def test_a_hand_out_notices_an_answer_that_gives_nothing(name, body):
    sheet, number = map(int, name.split("."))
    exercise = sheets.read(sources.sheet(sheet))[1][number - 1]
    expected, scope = forms.expected(exercise, 5), probe.run(exercise.given(5), exercise.answer)
    assert forms.fault(expected, scope) == ""
    broken = next(iter(expected)).split("(")[0]
    exec(f"def {broken}(*data): {body}" if callable(scope[broken]) else f"{broken} = None", scope)
    assert re.search("is None|raised ZeroDivisionError", forms.fault(expected, scope))
