"""Make an assignment: a hand-out and a solution for each student, and the record for grading."""

import secrets
from pathlib import Path

from tqdm import tqdm

from linreg_course import CourseError, sources
from linreg_course.classroom import (
    class_notebook,
    corrections,
    enrolment,
    handouts,
    rosters,
    setup_cells,
)
from linreg_course.exercises import datafiles, sheets, verify
from linreg_course.exercises.sheets import Exercise
from linreg_course.notebooks import plain
from linreg_course.record import files, store
from linreg_course.record.assignment import EVERYONE, Assignment, file_name
from linreg_course.record.store import Record

# All that an assignment may write in its folder.
OWN_NAMES = ["handouts", "private", class_notebook.NAME, "marking.csv", "grades.csv", "grades.xlsx"]
OWN_NAMES += ["feedback", "summary.html", "upload"]


def assign(
    folder: Path,
    wanted: str,
    own: Path | None,
    roster: Path | None,
    source: str,
    id_column: str = "",
    points: str = "",
    column: str = "",
    groups: str = "",
) -> None:
    """Write a new assignment, whole or not at all."""
    files.finish(folder)
    for name in OWN_NAMES:
        if (folder / name).exists():
            raise CourseError(
                f"{folder} already holds an assignment's {name}; "
                "name a new folder, or change this one with --update"
            )
    listed = rosters.load(roster, id_column) if roster else None
    exercises = corrections.with_points(choose(wanted, own), points)
    assignment = Assignment(
        folder.resolve().name, secrets.token_hex(16), {}, exercises, install=source, column=column
    )
    if listed:
        assignment.salt = store.fingerprint("salt", assignment.secret)[:12]
        assignment.students, assignment.aliases = listed.students, listed.aliases
        assignment.id_column = listed.column
        for remark in listed.remarks + enrolment.take_details(assignment, listed, groups):
            print(remark)
    elif groups or column:
        raise CourseError("--groups and --column need a --roster")

    students = list(assignment.students or [EVERYONE])
    with files.drafting(folder) as draft:
        (draft / "private").mkdir(mode=0o700)
        handouts.copy_files(assignment, draft)
        write_handouts(assignment, students, draft)
        assignment.save(draft)
        with Record.open(draft, create=True) as record:
            record.set_document(store.ROSTER, listed.data if listed else b"")

    print(f"Exercises {', '.join(e.id for e in exercises)}; points: {assignment.out_of}.")
    shared = _files_to_send(assignment)
    if listed:
        beside = f", with {shared} from {folder / 'handouts'}" if shared else ""
        print(f"Post {folder / class_notebook.NAME} for the class{beside}; or give each their own.")
    print(f"Hand-outs: {len(students)}, in {folder / 'handouts'}. Share nothing else.")
    if listed and (same := [e.id for e in assignment.exercises if verify.can_be_copied(e)]):
        print(f"Every student has the same answer to {', '.join(same)}.")


def _files_to_send(assignment: Assignment) -> str:
    """Return the files that students need beside their notebooks."""
    shared = ", ".join(sorted({name for e in assignment.exercises for name in e.public_files}))
    if not (shared and assignment.install):
        return shared
    if setup_cells.unpack(assignment.exercises):
        print(f"The notebooks carry {shared} inside them.")
        return ""
    limit = f"{setup_cells.MAX_PACKED // 1000} kB when zipped"
    print(f"The files are over {limit}, so students must put {shared} beside the notebook.")
    return shared


def write_handouts(assignment: Assignment, students: list[str], folder: Path) -> None:
    """Write some students' hand-outs and solutions, and the notebook for the whole class."""
    for student in tqdm(students, unit="hand-out", disable=None, leave=False):
        name = f"{file_name(student or assignment.name)}.ipynb"
        handout, solution = handouts.notebooks(assignment, student)
        plain.write(handout, folder / "handouts" / name)
        plain.write(solution, folder / "private" / "solutions" / name)
    assignment.cells = [cell.source for cell in handouts.own_cells(handout)]
    if assignment.salt:
        plain.write(handouts.for_class(assignment), folder / class_notebook.NAME)


def choose(wanted: str, own: Path | None) -> list[Exercise]:
    """Return the exercises in a list such as "4.1,5".

    If the instructor has a sheet of their own and the list names none of it, all of it is added.
    """
    mine = sheets.read(own)[1] if own else []
    items = wanted.replace(",", " ").split()
    if mine and mine[0].sheet not in (item.split(".")[0] for item in items):
        items.append(mine[0].sheet)
    chosen: dict[str, Exercise] = {}
    for item in items:
        chosen |= _look_up(item, mine)
    if not chosen:
        raise CourseError("nothing to assign; give --exercises, --sheet or both")
    for exercise in mine:
        if own and exercise.id in chosen:
            datafiles.attach(exercise, own.parent, verify.SEEDS)
            if faults := verify.faults(exercise):
                raise CourseError(f"{own}, exercise {exercise.id}: {faults[0]}")
    return list(chosen.values())


def _look_up(item: str, mine: list[Exercise]) -> dict[str, Exercise]:
    """Return one exercise, such as "4.1", or a whole sheet, such as "5", by id."""
    sheet = item.split(".")[0]
    if mine and sheet == mine[0].sheet:
        offered = mine
    elif sheet.isdecimal() and sources.sheet(int(sheet)).exists():
        offered = sheets.read(sources.sheet(int(sheet)))[1]
    else:
        raise CourseError(f"there is no sheet {sheet!r}; write the list as in --exercises 4.1,5")
    if not (found := {e.id: e for e in offered if item in (e.id, e.sheet)}):
        raise CourseError(f"there is no exercise {item}; that sheet ends at {offered[-1].id}")
    return found
