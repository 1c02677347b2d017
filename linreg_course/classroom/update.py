"""`assign --update`: add late students, and take a corrected sheet or changed points."""

from collections.abc import Iterator
from pathlib import Path

from linreg_course import CourseError, words
from linreg_course.classroom import assign, corrections, enrolment, handouts, rosters
from linreg_course.exercises import sheets
from linreg_course.exercises.sheets import Exercise
from linreg_course.record import files, store
from linreg_course.record.assignment import EVERYONE, Assignment
from linreg_course.record.store import Record


def update(
    assignment: Assignment,
    record: Record,
    own: Path | None = None,
    roster: Path | None = None,
    points: str = "",
    source: str = "",
    id_column: str = "",
    column: str = "",
    groups: str = "",
    advise: bool = True,
) -> None:
    """Change an assignment, whole or not at all. The caller holds its lock."""
    if not (own or roster or points or source or column or groups):
        options = "--roster, --sheet, --points, --install, --column or --groups"
        raise CourseError(f"nothing to update; give {options}")
    folder, before, enrolled = record.folder, assignment.exercises, set(assignment.students)
    listed, messages = _take_roster(assignment, record, roster, id_column, groups)
    assignment.column = column or assignment.column
    if own:
        messages += _correct(assignment, own)
    if has_new_source := source not in ("", assignment.install):
        assignment.install = source
        messages.append("The cell that installs the course has changed.")
    assignment.exercises = corrections.with_points(assignment.exercises, points)
    seed = assignment.seed(next(iter(assignment.students), EVERYONE))
    pairs = list(zip(before, assignment.exercises, strict=True))
    for old, new in pairs:
        corrections.require_harmless(old, new, seed)

    with files.drafting(folder) as draft:
        handouts.copy_files(assignment, draft)
        is_changed = before != assignment.exercises or bool(source)
        due = [s for s in assignment.students or [EVERYONE] if is_changed or s not in enrolled]
        if due:
            assignment.earlier.append(assignment.cells)
            assign.write_handouts(assignment, due, draft)
        is_visible = has_new_source or any(corrections.is_visible(*p, seed) for p in pairs)
        assignment.save(draft)
    if listed:
        record.set_document(store.ROSTER, listed.data)

    messages += filter(None, (corrections.describe(old, new) for old, new in pairs))
    has_newcomers = bool(set(assignment.students) - enrolled)
    if advise:
        messages += _next_steps(assignment, record, pairs, is_visible, has_newcomers)
    print(*messages, sep="\n", end="\n" if messages else "")


def _take_roster(
    assignment: Assignment, record: Record, path: Path | None, id_column: str, groups: str
) -> tuple[rosters.Roster | None, list[str]]:
    """Read a newer roster, or the stored one again for its groups, and say what changed."""
    stored = record.document(store.ROSTER)
    if path:
        listed = enrolment.load(assignment, path, id_column, stored)
        messages = listed.remarks + enrolment.enrol(assignment, listed)
    elif groups:
        listed, messages = rosters.read("the roster", stored, assignment.id_column), []
    else:
        return None, []
    return listed, messages + enrolment.take_details(assignment, listed, groups)


def _next_steps(
    assignment: Assignment,
    record: Record,
    pairs: list[tuple[Exercise, Exercise]],
    is_visible: bool,
    has_newcomers: bool,
) -> Iterator[str]:
    """Say what follows from an update, given each exercise before and after it."""
    folder = record.folder
    if record.files() and any((a.points, a.written) != (b.points, b.written) for a, b in pairs):
        yield "Checks give the new points. Marks and overrules of yours are not rescaled."
    if is_visible:
        yield "The hand-outs must go out again. Work done on the old ones still counts."
    elif any(old.terms != new.terms for old, new in pairs):
        yield "The hand-outs need not go out again, though they show the old points."
    else:
        yield "The hand-outs need not go out again."
    if has_newcomers:
        shared = "use class.ipynb, or " if assignment.salt else ""
        yield f"New students can {shared}have their own files from {folder / 'handouts'}."
    if record.files() or (folder / "grades.csv").exists():
        yield f"To bring the results up to date, run: linreg-course grade {words.quoted(folder)}"


def _correct(assignment: Assignment, own: Path) -> list[str]:
    """Put a sheet's exercises in place of those with the same numbers, and name any others."""
    offered = sheets.read(own)[1]
    if not (ids := [e.id for e in assignment.exercises if e.sheet == offered[0].sheet]):
        raise CourseError(f"{assignment.name} has no exercise of {own}, and an update adds none")
    if lacking := ", ".join(sorted(set(ids) - {exercise.id for exercise in offered})):
        raise CourseError(f"{own} lacks {lacking}; put it back, and give it 0 points if need be")
    corrected: dict[str, Exercise] = {e.id: e for e in assign.choose(",".join(ids), own)}
    assignment.exercises = [
        corrected.get(exercise.id, exercise) for exercise in assignment.exercises
    ]
    others = ", ".join(exercise.id for exercise in offered if exercise.id not in ids)
    return [f"Not assigned, as before: {others}."] if others else []
