"""A learner's own copy of the course, and the command that opens it."""

import importlib
import json
import re
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from nbformat import NotebookNode

from linreg_course import CourseError, sources
from linreg_course.exercises import sheets
from linreg_course.notebooks.plain import IMPORT_CHECKS, code_cell, plain_notebook, worksheet, write

SITE_ONLY = (
    "api",
    "bibliography",
    "instructors",
    "instructors-recipes",
    "running",
    "term-index",
    "writing-sheets",
)
HOW_TO_PRACTISE = (
    "Run the cells above an exercise, which make its data. Replace each `...` with your answer, "
    "run that cell, then run the check below it. Each exercise begins with `restore_data`, which "
    "undoes any change that an earlier answer made to the sheet's data."
)
RESTORE_DATA = f"{IMPORT_CHECKS}\nchecks.restore_data()"
HOW_TO_SEE_SOLUTIONS = ' To see a worked solution, run `checks.solution("{}")` in a new cell.'
WHERE_TO_BEGIN = """\
**Begin with [{}]({}.md).** These notebooks are your own copies, so change
whatever you like; the list on the left has them all. Shift-Enter runs a cell and moves to the next.
Each chapter ends with a link to its exercises, which check your answers.
"""
# The site tells its reader how to practise in the page, or start Jupyter. Here that has been done.
STARTING_LAB = re.compile(r"(?<=\*\*To practise,\*\* ).*\n(?:(?!- ).+\n)*")
IN_LAB = "open a sheet of exercises from the list on the left.\n"


def learner_pages() -> list[Path]:
    """Return the pages of which a learner gets a copy."""
    return [page for page in sources.pages() if page.stem not in SITE_ONLY]


def learner_notebook(page: Path) -> NotebookNode:
    """Return a page as a notebook with plain Markdown, no outputs and no solutions."""
    if sources.is_sheet(page):
        title, exercises = sheets.read(page)
        advice = HOW_TO_PRACTISE
        if sources.with_solutions():
            advice += HOW_TO_SEE_SOLUTIONS.format(exercises[0].id)
        myst = f"# {title}\n\n{advice}\n\n{_introduction(exercises[0])}"
        myst += "".join(map(_exercise, exercises))
    else:
        myst = sources.EVAL.sub(_recorded_values(page), page.read_text(encoding="utf-8"))
    if page == sources.pages()[0]:
        myst = _front_page(myst)
    linked = {other.stem for other in learner_pages()}
    earlier = [lesson.read_text(encoding="utf-8") for lesson in sources.earlier_lessons(page)]
    notebook = plain_notebook(myst, linked, sources.chapter_of(page), earlier)
    for cell in notebook.cells:
        if cell.source.startswith(sheets.ANSWER_LINE.format("")):
            cell.metadata.tags = ["raises-exception"]  # so that Run All goes on to the check
    return notebook


def _introduction(exercise: sheets.Exercise) -> str:
    """Return a sheet's first cells. The last keeps a copy of the data, whenever it is run."""
    myst, keep = exercise.introduction, f'{IMPORT_CHECKS}\nchecks.keep_data("{exercise.sheet}")'
    ends = [b.end("body") for b in sheets.BLOCK.finditer(myst) if sheets.code_cells(b[0])]
    return f"{myst[: ends[-1]]}\n{keep}\n{myst[ends[-1] :]}" if ends else myst + code_cell(keep)


def _exercise(exercise: sheets.Exercise) -> str:
    """Return an exercise in MyST. As in the page, its code starts from the sheet's own data."""
    myst = worksheet(exercise, exercise.starter, f'checks.answer("{exercise.id}")')
    if not (exercise.starter or sheets.code_cells(exercise.question)):
        return myst
    return myst.replace(exercise.statement, f"{code_cell(RESTORE_DATA)}\n{exercise.statement}", 1)


def _front_page(myst: str) -> str:
    """Say under the title where to begin, in this edition."""
    myst = STARTING_LAB.sub(IN_LAB, myst)
    if chapters := list(filter(sources.chapter_of, learner_pages())):
        first = chapters[0]
        begin = WHERE_TO_BEGIN.format(f"chapter {sources.chapter_of(first)}", first.stem)
        myst = re.sub(r"^# .*\n", rf"\g<0>\n{begin}", myst, count=1, flags=re.M)
    return myst


def _recorded_values(page: Path) -> Callable[[re.Match[str]], str]:
    """Return a function that gives each {eval} its recorded value, or else shows its code."""
    values = defaultdict(list)
    if (path := sources.recording_of(page)).exists():
        for cell in json.loads(path.read_bytes())["cells"]:
            if expression := cell["metadata"].get("eval"):
                values[expression].append("".join(cell["outputs"][0]["text"]).strip())
    return lambda match: values[match[1]].pop(0) if values[match[1]] else f"`{match[1]}`"


def start(folder: Path, open_lab: bool = True) -> None:
    """Put into a folder the notebooks that it lacks, and open it in JupyterLab."""
    paths = {
        page: folder / page.relative_to(sources.ROOT / "book").with_suffix(".ipynb")
        for page in learner_pages()
    }
    new = [page for page, path in paths.items() if not path.exists()]
    for page in new:
        write(learner_notebook(page), paths[page])
    print(f"{folder}: wrote {len(new)} notebooks, and kept the {len(paths) - len(new)} you had.")
    if open_lab:
        importlib.import_module("jupyterlab")  # without it, the command names the extra to install
        _run_lab(folder, next(iter(paths.values())).name)


def _run_lab(folder: Path, first: str) -> None:
    # In a container or a fresh WSL, root is often the only user.
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", first]
    # Ctrl-C reaches Jupyter too, which asks before it stops; here it would kill Jupyter at once.
    usual = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        if subprocess.run(command, cwd=folder).returncode:
            raise CourseError("JupyterLab stopped with an error; its message is above")
    finally:
        signal.signal(signal.SIGINT, usual)
