"""`share`: write a folder in which an assistant marks some exercises, on their own machine.

It is an assignment whose results are all imported, so `mark` opens it as it does any other, and
has no notebook to run.
"""

import secrets
import shutil
from pathlib import Path

from linreg_course import CourseError, words, zips
from linreg_course.exercises.sheets import Exercise
from linreg_course.intake import enclosures
from linreg_course.record import files
from linreg_course.record.assignment import FILES, Assignment
from linreg_course.record.store import ENCLOSED, ImportedAnswer, ImportedResult, Record, fingerprint
from linreg_course.scores import marks, results, rubric, shared_marks
from linreg_course.scores.gradebook import Gradebook
from linreg_course.scores.results import ExerciseResult, Result
from linreg_course.scores.shared_marks import SharedItem


def share(folder: Path, out: Path, wanted: str = "", anonymous: bool = False) -> None:
    """Write the answers to some exercises, or to all, into a new folder."""
    if out.exists() and any(out.iterdir()):
        raise CourseError(f"{out} is not empty, and may hold marks; name a new folder")
    with Gradebook.open(folder, lock=True) as gradebook:
        marks.take_in(gradebook)
        anonymous = anonymous or gradebook.is_anonymous
        exercises = _choose(gradebook.assignment, wanted)
        if not (marked := results.to_be_marked(gradebook.results())):
            raise CourseError(f"{folder} has no answers yet; grade the submissions first")
        rubric.learn(gradebook.record, results.items(marked))

        copy = Assignment(gradebook.assignment.name, secrets.token_hex(16), {}, exercises)
        copy.share = secrets.token_hex(8)
        labelled = _label(marked, copy.secret, anonymous)
        copy.students = {label: "" if anonymous else r.name for label, r in labelled.items()}
        copy.seeds = {label: gradebook.seed(result.student) for label, result in labelled.items()}
        with files.drafting(out) as draft:
            copy.save(draft)
            for name in {name for exercise in exercises for name in exercise.files}:
                (draft / FILES / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / FILES / name, draft / FILES / name)
            with Record.open(draft, create=True) as record, record.transaction():
                _copy_answers(gradebook, labelled, exercises, record, anonymous)
                shared = _copy_marks(gradebook, labelled, Gradebook(copy, record))
            shared_marks.remember(gradebook.record, copy.share, shared)

    ids = ", ".join(exercise.id for exercise in exercises)
    print(f"{out} has the answers of {len(labelled)} to {ids}, and the solutions.")
    print(f"The assistant runs: linreg-course mark {words.quoted(out.name)} --as NAME")
    command = f"linreg-course grade {words.quoted(folder)} --marks {words.quoted(out)}"
    print(f"When the folder is back, run: {command}")


def _choose(assignment: Assignment, wanted: str) -> list[Exercise]:
    """Return the exercises in a list such as "4.1,5"; all of them if it is empty."""
    if assignment.share:
        raise CourseError("this folder is itself shared; share from the instructor's")
    names = set(wanted.replace(",", " ").split())
    known = {name for exercise in assignment.exercises for name in (exercise.id, exercise.sheet)}
    if unknown := ", ".join(sorted(names - known)):
        ids = ", ".join(exercise.id for exercise in assignment.exercises)
        raise CourseError(f"{assignment.name} has no exercise {unknown}; it has {ids}")
    return [e for e in assignment.exercises if not names or names & {e.id, e.sheet}]


def _label(marked: list[Result], secret: str, anonymous: bool) -> dict[str, Result]:
    """Return the results by their ids in the new folder. Numbers are given in a random order."""
    if not anonymous:
        return {result.student: result for result in marked}
    shuffled = sorted(marked, key=lambda result: fingerprint(secret, result.student))
    return {f"Answer {count}": result for count, result in enumerate(shuffled, 1)}


def _copy_answers(
    gradebook: Gradebook,
    labelled: dict[str, Result],
    exercises: list[Exercise],
    record: Record,
    anonymous: bool,
) -> None:
    ids = {exercise.id for exercise in exercises}
    for label, result in labelled.items():
        answers = {p.exercise.id: _answer(p) for p in result.parts if p.exercise.id in ids}
        record.add_imported_result(label, ImportedResult("", result.lateness, answers))
        if enclosed := gradebook.enclosed(result.student, hide_names=anonymous):
            record.set_document(ENCLOSED + label, zips.pack(enclosed.items(), level=1))


def _answer(part: ExerciseResult) -> ImportedAnswer:
    answer = part.answer
    text = [enclosures.without_names(paragraph) for paragraph in answer.text]
    fields = answer.code, text, answer.images, "", part.verdict
    return ImportedAnswer(*fields, afterwards=answer.afterwards, blocks=answer.blocks)


def _copy_marks(
    gradebook: Gradebook, labelled: dict[str, Result], copy: Gradebook
) -> list[SharedItem]:
    """Copy the marks that count and the rubric, and return what was shared."""
    shared = []
    for label, result in labelled.items():
        originals = {item.place.task: item for item in results.items([result])}
        for twin in results.items([copy.result(label)]):
            item = originals[twin.place.task]
            if mark := item.mark:
                mark = mark._replace(student=label, answer="", words=twin.words)
                copy.record.add_mark(mark._replace(source=shared_marks.COPIED))
            seen = 0 if item.dispute else item.seen
            shared.append(SharedItem(label, *item.place, item.answer, item.words, seen))
    for task in {(item.exercise, item.kind) for item in shared}:
        for entry in gradebook.record.rubric(*task):
            copy.record.add_rubric_entry(*task, entry)
    return shared
