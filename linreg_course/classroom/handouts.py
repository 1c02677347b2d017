"""Make one student's hand-out, and the same notebook with its answers filled in."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from nbformat import NotebookNode, v4

from linreg_course import CourseError, checks
from linreg_course.classroom import class_notebook, setup_cells
from linreg_course.exercises import datafiles, forms, judge, reading, sheets, solutions, verify
from linreg_course.exercises.sheets import Exercise
from linreg_course.notebooks import plain
from linreg_course.record.assignment import EVERYONE, FILES, Assignment, cell_id

HEADER = """\
# {title}

{student}

{setup}

Answer each question in the cells below it, and add cells if you need them. Use exactly the names
that the starting code gives. Do not round a result, or else keep at least three significant digits,
unless the question says otherwise. An answer earns no points if it uses a routine that its question
rules out.

The checks here test the type and shape of an answer, and warn you about these rules. They do not
test its value. Before you hand in this file, restart the kernel and run all cells, because that is
how it is graded.

Keep this line, which identifies your copy: `{ticket}`
"""
TYPE_YOUR_ID = "For everyone in the class. Type your id after `STUDENT =`, for your own data."
TYPE_YOUR_ID += " If you may work in a group, type all your ids, with commas between them."
SAMPLE = 30  # seeds that are tried, to see whether the shape of an answer depends on the seed
INSTALLS = "Open this notebook in Jupyter or Colab. The next cell installs the course's package."
ASK = "You need Jupyter and the course's package. Get its folder or wheel from your instructor, "
ASK += "and run `python -m pip install PATH_TO_IT`."
UNPACKS = "\nThe cell after it writes {}, which the questions read."
READS = "\nThe questions read {}, which must be at that path, counted from this notebook's folder."


def copy_files(assignment: Assignment, folder: Path) -> None:
    """Find the files that the sheet reads for this class, and put them in the assignment."""
    seeds = [*verify.SEEDS, *map(assignment.seed, assignment.students or [EVERYONE])]
    for exercise in assignment.exercises:
        if exercise.folder:
            datafiles.attach(exercise, Path(exercise.folder), seeds)
    datafiles.copy(assignment.exercises, folder / FILES)
    datafiles.copy(assignment.exercises, folder / "handouts", public_only=True)


def notebooks(assignment: Assignment, student: str) -> tuple[NotebookNode, NotebookNode]:
    """Return a student's hand-out, and the same notebook with its answers filled in."""
    seed, blank, solved = assignment.seed(student), {}, {}
    for exercise in assignment.exercises:
        if exercise.check and not verify.attempt(exercise, seed, exercise.answer).right:
            raise CourseError(f"the solution to {exercise.id} fails when SEED = {seed}")
        with datafiles.beside(exercise):
            check = _form_check(exercise, [seed])
            prose = _worked_solution(exercise, seed) if exercise.written else ""
        blank[exercise.id] = plain.worksheet(exercise, exercise.starter, check)
        answer = exercise.check and exercise.answer
        solved[exercise.id] = plain.worksheet(exercise, answer, check, prose)
    who = _as_text(f"For {assignment.students[student]} ({student}).") if student else ""
    return _notebook(assignment, student, who, seed, blank), _notebook(
        assignment, student, who, seed, solved
    )


def for_class(assignment: Assignment) -> NotebookNode:
    """Return the hand-out in which any student can type their id. It names nobody."""
    seeds, blank = [*verify.SEEDS, *map(assignment.seed, assignment.students)], {}
    for exercise in assignment.exercises:
        with datafiles.beside(exercise):
            check = _form_check(exercise, seeds[:SAMPLE])
        blank[exercise.id] = plain.worksheet(exercise, exercise.starter, check)
    notebook = _notebook(
        assignment, EVERYONE, TYPE_YOUR_ID, class_notebook.seed(assignment.salt), blank
    )
    first = own_cells(notebook)[0]
    first.source = class_notebook.first_cell(first.source, assignment.salt)
    return notebook


def own_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the cells below a hand-out's header and set-up."""
    return [cell for cell in notebook.cells[1:] if cell.id not in ("install", "unpack")]


def _notebook(
    assignment: Assignment, student: str, who: str, seed: int | str, worksheets: dict[str, str]
) -> NotebookNode:
    """Put the exercises under a header, and under the opening of their sheets."""
    myst = plain.code_cell(f"{checks.HAND_OUT}\n{plain.IMPORT_CHECKS}")
    for introduction, exercises in groupby(assignment.exercises, lambda e: e.introduction):
        myst += "\n+++\n\n" + sheets.reseed(introduction, seed)
        myst += "".join(worksheets[exercise.id] for exercise in exercises)
    notebook = plain.plain_notebook(myst, set())
    for number, cell in enumerate(notebook.cells):
        cell.id = cell_id(len(assignment.earlier), number)

    files = ", ".join(
        map(_as_text, sorted({f for e in assignment.exercises for f in e.public_files}))
    )
    setup = _setup(assignment)
    advice = INSTALLS if setup else ASK
    advice += files and (UNPACKS if setup[1:] else READS).format(files)
    header = HEADER.format(
        title=_as_text(assignment.name),
        student=who,
        setup=advice,
        ticket=assignment.ticket(student),
    )
    notebook.cells[:0] = [plain.text_cell(header), *setup]
    notebook.metadata.linreg = {"student": student, "ticket": assignment.ticket(student)}
    return notebook


def _setup(assignment: Assignment) -> list[NotebookNode]:
    """Return the cells that install the course and write the files, if `--install` was given."""
    if not assignment.install:
        return []
    cells = [v4.new_code_cell(setup_cells.install(assignment.install), id="install")]  # type: ignore[no-untyped-call]
    if code := setup_cells.unpack(assignment.exercises):
        cells.append(v4.new_code_cell(code, id="unpack", metadata=setup_cells.FOLDED))  # type: ignore[no-untyped-call]
    return cells


def _form_check(exercise: Exercise, seeds: Sequence[int | None]) -> str:
    """Return a check that knows only the rules, and the shapes and types that no seed changes."""
    if not exercise.check:
        return ""
    first, *others = (forms.expected(exercise, seed) for seed in seeds)
    common = {k: form if all(o.get(k) == form for o in others) else "" for k, form in first.items()}
    rules = {"digits": forms.digits(exercise, seeds[0]), "banned": forms.banned(exercise)}
    options = "".join(f"{name}={json.dumps(rule)}, " for name, rule in rules.items() if rule)
    starter = reading.answer_checksum(judge.answer_names(exercise), [exercise.starter])
    shapes = json.dumps(common, indent=4)
    return f'checks.form("{exercise.id}", {shapes}, {options}starter={starter})'


def _worked_solution(exercise: Exercise, seed: int) -> str:
    try:
        return solutions.worked(exercise, seed)
    except ImportError:  # an illustration in the book may need a library that the instructor lacks
        return solutions.unevaluated(exercise)
    except Exception as error:
        raise CourseError(
            f"the solution to {exercise.id} fails when SEED = {seed}: {error}"
        ) from None


def _as_text(text: str) -> str:
    """Keep Markdown, HTML and TeX from reading anything into a name."""
    return re.sub(r"[\\`*_\[\]<>&$]", lambda match: f"&#{ord(match[0])};", text)
