"""The assignment as it lies open for marking, while other commands may be changing it too."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from linreg_course import CourseError
from linreg_course.exercises.sheets import tidy
from linreg_course.intake.submissions import Submission
from linreg_course.marking.tasks import Script, Task
from linreg_course.record import files, store
from linreg_course.record.assignment import DEFINITION
from linreg_course.record.store import File, Kind, RubricEntry, fingerprint
from linreg_course.reports import notes, report, worked
from linreg_course.scores import adjustments, decisions, marking_csv, marks, results, rubric
from linreg_course.scores.gradebook import Gradebook
from linreg_course.scores.results import Result

FAILURES = CourseError, OSError, sqlite3.Error  # what the marker can put right
HIDE_NAMES = "hide names"  # a preference
MAX_COMMENT = 10_000  # characters; a spreadsheet's cell holds 32,767
NOTICE = """\
Marks or decisions have been saved since the files in this folder were written.
To bring grades.csv, feedback and upload up to date, run linreg-course grade on this folder.
"""


class Conflict(CourseError):
    """A save would change something that the marker has not seen. With `seen`, it goes through."""

    def __init__(self, message: str, seen: object) -> None:
        super().__init__(message)
        self.seen = str(seen)


class Desk(ExitStack):
    """An open gradebook, with every result at hand. It belongs to one thread."""

    def __init__(self, folder: Path, marker: str = "") -> None:
        super().__init__()
        self.marker = marker or marks.user_name()
        self.folder = folder.resolve()  # a sheet's code changes the working folder
        self.marking_csv_fault = ""  # why marking.csv cannot be taken in
        self._seen: dict[str, object] = {}  # the state of each source when it was last read
        self.catch_up()

    def catch_up(self) -> None:
        """Take in what has changed: the assignment, the record, or marking.csv."""
        stamp = _stamp(self.folder / DEFINITION)
        if self._seen.get("assignment", "never") != stamp:
            self.close()
            self._seen = {}
            self.gradebook = self.enter_context(Gradebook.open(self.folder))
            self._solutions: dict[tuple[str, int], str] = {}
        now: dict[str, object] = {
            "assignment": stamp,
            "record": self.gradebook.record.version(),
            "marks": _stamp(self.folder / marking_csv.NAME),
        }
        if now != self._seen:
            self.gradebook.refresh()
            self._take_in_marks()
            self.results = {s: self.gradebook.result(s) for s in self.gradebook.choices}
            rubric.learn(self.gradebook.record, results.items(self.results.values()))
            # A student's key stands for their id in an address, and gives no name away.
            secret = self.gradebook.assignment.secret
            self.keys = {student: fingerprint(secret, student)[:12] for student in self.results}
            self._seen = now

    def _take_in_marks(self) -> None:
        try:
            path = self.folder / marking_csv.NAME
            last_written = self.gradebook.record.document(marking_csv.NAME)
            if path.exists() and path.read_bytes() != last_written:
                self._leave_notice()
            marks.take_in(self.gradebook)
            self.marking_csv_fault = ""
        except (CourseError, OSError) as error:
            self.marking_csv_fault = str(error)

    @property
    def hides_names(self) -> bool:
        return self.gradebook.is_anonymous or bool(self.gradebook.record.preference(HIDE_NAMES))

    def hide_names(self, hide: bool) -> None:
        self.gradebook.record.set_preference(HIDE_NAMES, "yes" if hide else "")

    def who(self, result: Result) -> str:
        """Name a student, unless the platform hides who they are."""
        if self.gradebook.is_anonymous:
            return notes.participant(result)
        return f"{result.name} ({result.student})" if result.name else result.student

    def tasks(self) -> list[Task]:
        """Return all that can be given points. With names hidden, the order is scrambled too."""
        found: dict[tuple[str, Kind], Task] = {}
        hide, marked = self.hides_names, results.to_be_marked(self.results.values())
        for result in sorted(marked, key=lambda r: self.keys[r.student]) if hide else marked:
            student, name = result.student, ", ".join(map(self.who, self._group(result)))
            for part in result.parts:
                for item in part.items:
                    empty = Task(part.exercise, item.kind, [])
                    scripts = found.setdefault((item.exercise, item.kind), empty).scripts
                    label = f"Answer {len(scripts) + 1}" if hide else name
                    scripts.append(Script(self.keys[student], label, result, part, item))
        return list(found.values())

    def solution(self, script: Script) -> str:
        """Return the model solution, with the numbers of this student's data."""
        exercise, seed = script.part.exercise, self.gradebook.seed(script.item.student)
        if (exercise.id, seed) not in self._solutions:
            self._solutions[exercise.id, seed] = worked.solution(exercise, seed)
        return self._solutions[exercise.id, seed]

    def mark(self, script: Script, typed: str, comment: str, answer: str, seen: int) -> None:
        """Save an entry, unless the answer or its mark is no longer what the marker saw."""
        item, comment = script.item, comment.replace("\r\n", "\n").strip()
        points = _points(script, typed) if typed else None
        if typed and item.kind == Kind.CODE and not comment:
            raise CourseError("give a reason for overruling the check; the student will read it")
        if len(comment) > MAX_COMMENT:
            raise CourseError(f"a comment may have {MAX_COMMENT:,} characters")
        with self.gradebook.record.transaction():
            fresh = self.gradebook.item(*item.place)
            if not fresh or fresh.answer != answer:
                raise CourseError("another answer has been handed in since; reload to read it")
            if fresh.seen != seen:
                said = notes.quote(fresh.history[-1])
                message = f"this has just been marked {said} elsewhere; save again to replace that"
                raise Conflict(message, fresh.seen)
            marks.give(self.gradebook.record, fresh, points, comment, self.marker)
            self._leave_notice()
        for member in self._group(script.result):
            self.results[member.student] = self.gradebook.result(member.student)
        rubric.learn(self.gradebook.record, results.items([self.results[item.student]]))

    def _group(self, result: Result) -> list[Result]:
        return [self.results[member] for member in result.choice.members] or [result]

    def rubric(self, task: Task) -> list[tuple[RubricEntry, int]]:
        """Return each entry of a task's rubric, with the number of answers that have it."""
        items = [item for item in task.items if item.mark and item.mark.comment]
        entries = self.gradebook.record.rubric(*task.items[0].place.task)
        return [(entry, len(rubric.users(items, entry))) for entry in entries]

    def change_rubric(self, task: Task, key: str, text: str, typed: str, seen: str) -> None:
        """Change an entry and every answer that has it, once the marker has been told how many."""
        if (size := marking_csv.parse_points(typed.lstrip("+-"))) is None:
            raise CourseError("the points must be a number, such as -0.5")
        if len(text) > MAX_COMMENT:
            raise CourseError(f"a comment may have {MAX_COMMENT:,} characters")
        points = -size if typed.startswith("-") and size else size
        new = RubricEntry(key, text.replace("\r\n", "\n").strip(), points)
        uses = {entry.key: count for entry, count in self.rubric(task)}
        if key not in uses:
            raise CourseError("the rubric has no such comment; reload this page")
        if uses[key] and seen != str(uses[key]):
            answers = f"{uses[key]} answer{'s' * (uses[key] > 1)}"
            raise Conflict(f"this changes {answers}; press Change again to do that", uses[key])
        with self._changing_results():
            fresh = [item for old in task.items if (item := self.gradebook.item(*old.place))]
            rubric.change(self.gradebook.record, fresh, new, self.marker)

    def adjust(self, student: str, typed: str, reason: str) -> None:
        if self.gradebook.assignment.share:
            raise CourseError("only the instructor can adjust a score")
        with self._changing_results():
            adjustments.adjust(self.gradebook, student, typed, reason, self.marker)

    def undecided_files(self) -> dict[str, Submission]:
        """Return the files that wait for a decision, by key."""
        return {s.file.key: s for result in self.results.values() for s in result.candidates}

    def claimants(self, file: File) -> list[Result]:
        """Return the students to whom a file may belong."""
        rivals = {
            student: result.choice
            for student, result in self.results.items()
            if any(candidate.file.key == file.key for candidate in result.candidates)
        }
        students = (c.suspects if c.is_stray else {s} for s, c in rivals.items())
        return [self.results[student] for student in sorted(set[str]().union(*students))]

    def decide(self, file: File, ids: list[str], seen: str = "") -> None:
        """Make a file count for some students, or for nobody. Ask before it displaces work."""
        students = [decisions.find_student(self.gradebook, id_) for id_ in ids]
        displaced = ", ".join(
            self.who(result)
            for result in (self.results[s] for s in students if s in self.results)
            if result.parts and result not in self.claimants(file)
            if not (result.choice.submission and result.choice.submission.file.key == file.key)
        )
        if displaced and seen != (asked := fingerprint(displaced)):
            raise Conflict(f"this replaces the work of {displaced}; press again to do that", asked)
        with self._changing_results():
            decisions.decide(self.gradebook, file, students)

    @contextmanager
    def _changing_results(self) -> Iterator[None]:
        """Make a change, whole or not at all, after which every result is read again."""
        self._seen["record"] = None
        with self.gradebook.record.transaction():
            yield
            self._leave_notice()

    @property
    def is_out_of_date(self) -> bool:
        """The folder's files lack something that the record has."""
        return (self.folder / report.OUT_OF_DATE).exists()

    def _leave_notice(self) -> None:
        """Say that the reports are out of date, in a file, so that this outlasts a crash."""
        if not self.gradebook.assignment.share:  # a shared folder has no reports
            files.replace(self.folder / report.OUT_OF_DATE, NOTICE.encode())

    def write(self) -> None:
        """Bring the folder's files up to date, if they are not."""
        self.catch_up()
        if self.is_out_of_date:
            with store.lock(self.folder):
                self.catch_up()  # another command may have just written to the folder
                report.write(self.gradebook, marks.take_in(self.gradebook))


def _points(script: Script, typed: str) -> float:
    """Read a mark. For code, one with a sign is added to the points that the checks give."""
    is_change = script.item.kind == Kind.CODE and typed.startswith(("+", "-"))
    if (size := marking_csv.parse_points(typed[1:] if is_change else typed)) is None:
        raise CourseError(f"the mark must be a number from 0 to {script.item.out_of}")
    return tidy(script.part.checked + (-size if typed[0] == "-" else size)) if is_change else size


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
