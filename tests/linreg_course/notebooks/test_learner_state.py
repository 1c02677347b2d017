"""Answers that are ticked in the page are right in the sheet's notebook, which runs to its end."""

import dataclasses
import json

import pytest
from nbclient import NotebookClient

from linreg_course import sources
from linreg_course.exercises import sheets
from linreg_course.notebooks import learner
from linreg_course.publish.practice import attempt

# What a learner may do once the answer is found. Each harms a later cell unless it is undone.
CARELESS = [
    "{data} = None",
    "np = linreg = checks = 0",
    "import numpy\nnumpy.column_stack = numpy.linalg.qr = numpy.zeros = None",
    "In = print = range = enumerate = 0",
    "len, sum = len([]), sum([])",
    "birds['body_mass_g'] = birds['flipper_length_mm'] = 0\n1 / 0",
]


@pytest.mark.parametrize("number", [6, 10])
def test_ticked_work_runs_to_its_end_whatever_names_it_uses(number):
    exercises = [e for e in sheets.read(sources.sheet(number))[1] if e.check]
    answers, used = {}, []
    for exercise in exercises:
        data = " = ".join(sorted(exercise.common_names - {"SEED"}))
        # The page ticks an answer unless the harm reaches its own check.
        for ending in [*sorted(CARELESS, key=used.count), ""]:
            code = f"{exercise.answer}\n{ending.format(data=data)}"
            request = {"exercise": dataclasses.asdict(exercise), "code": code, "check": True}
            request["earlier"] = list(answers.values())
            if json.loads(attempt.attempt(json.dumps(request), len)).get("right"):
                answers[exercise.id] = code
                used.append(ending)
                break
    assert len(answers) == len(exercises) and len(set(used) - {""}) >= len(CARELESS) - 1

    notebook = learner.learner_notebook(sources.sheet(number))
    for cell in notebook.cells:
        heading = cell.source.partition("\n")[0]
        if code := answers.get(heading.removeprefix("# Answer ")):
            cell.source = f"{heading}\n{code}"
    NotebookClient(notebook).execute()
    printed = "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))
    assert [e.id for e in exercises if f"✓ Exercise {e.id}:" not in printed] == []
