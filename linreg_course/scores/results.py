"""What a student has earned: the one type that every page and file of results is made from."""

import ast
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from linreg_course import spreadsheets
from linreg_course.exercises import judge, sheets
from linreg_course.exercises.judge import Verdict
from linreg_course.exercises.sheets import Exercise
from linreg_course.intake import written_parts
from linreg_course.intake.answers import Answer
from linreg_course.intake.attempts import Choice
from linreg_course.intake.submissions import Submission
from linreg_course.record.store import Adjustment, Change, Kind, Mark, fingerprint
from linreg_course.scores.status import Status

MAX_WORDS = 10_000  # characters of an answer in marking.csv; the feedback page has the rest
COMMENT = re.compile(rf"^[ \t]*(?!{sheets.ANSWER_LINE.format('')})(#.*)", re.M)


class Place(NamedTuple):
    """Where a mark goes."""

    student: str
    exercise: str  # as in `Mark`
    kind: Kind

    @property
    def task(self) -> tuple[str, Kind]:
        """The same for the whole class: an exercise, and which of its points."""
        return self.exercise, self.kind


@dataclass
class Item:
    """One thing that a person can give points for: a written answer, or code.

    It does not change when a mark is saved; ask the gradebook again.
    """

    student: str
    exercise: str
    kind: Kind
    out_of: float
    answer: str  # its fingerprint; "" if only its words are known
    wordings: list[str]  # its text as marking.csv shows it, then any other text that stands for it
    history: list[Mark]  # the entries for this and for earlier answers, the oldest first
    title: str = ""  # of a written part, as in "(c) the model"
    whole: str = ""  # of a written part: the fingerprint of the whole exercise's answer
    is_unplaced: bool = False  # nothing is under its label, so the whole exercise stands for it
    has_new_pictures: bool = False  # so the same words do not make it the same answer
    is_migrated: bool = False  # see `Gradebook._is_migrated`

    @property
    def place(self) -> Place:
        return Place(self.student, self.exercise, self.kind)

    @property
    def words(self) -> str:
        return self.wordings[0]

    @property
    def seen(self) -> int:
        """The number of the last entry, by which a save can tell whether there has been another."""
        return self.history[-1].number if self.history else 0

    def reads_as(self, words: str) -> bool:
        """Tell whether some words, as a spreadsheet may have saved them, are this answer's."""
        return any(spreadsheets.is_copy(words[:MAX_WORDS], w[:MAX_WORDS]) for w in self.wordings)

    def has_fingerprint(self, key: str) -> bool:
        """Tell whether a fingerprint is this answer's, or that of the whole of which it is part."""
        return bool(key) and key in (self.answer, self.whole)

    def is_for(self, mark: Mark) -> bool:
        """Tell whether an entry was made for the answer as it now stands."""
        if self.has_fingerprint(mark.answer):
            return True
        if mark.answer:  # an overrule stays if only comments and spacing have changed
            is_code = self.kind == Kind.CODE and bool(self.words) and not self.is_migrated
            return is_code and _syntax(mark.words) == _syntax(self.words)
        return self.reads_as(mark.words) and not self.has_new_pictures

    @functools.cached_property
    def last(self) -> Mark | None:
        """The last entry for the answer as it now stands, whether or not it counts."""
        return next(filter(self.is_for, reversed(self.history)), None)

    @functools.cached_property
    def mark(self) -> Mark | None:
        """The entry that counts. It may hold a comment and no points."""
        return None if self.is_too_high or (self.last and self.last.disputes) else self.last

    @property
    def is_too_high(self) -> bool:
        """The last entry gives more points than the exercise is now worth."""
        return bool(self.last and (self.last.points or 0) > self.out_of)

    @property
    def points(self) -> float | None:
        return mark.points if (mark := self.mark) else None

    @property
    def is_unmarked(self) -> bool:
        """There is an answer, or there was one, and no mark counts for it."""
        return self.points is None and bool(self.words or self.history)

    @property
    def dispute(self) -> list[Mark]:
        """Two entries that differ, each made unaware of the other. Any new one settles it."""
        last = self.last
        if not (last and last.disputes):
            return []
        return [mark for mark in self.history if mark.number in (last.disputes, last.number)]

    @property
    def outdated(self) -> Mark | None:
        """The last entry, if the answer or its points have changed since and none has followed."""
        return self.history[-1] if self.history and not (self.mark or self.dispute) else None


@dataclass
class ExerciseResult:
    """One student's result in one exercise."""

    exercise: Exercise
    answer: Answer
    verdict: Verdict
    code: Item | None  # where the exercise has a check
    written: list[Item]  # one for each part that a person marks

    @property
    def items(self) -> list[Item]:
        return [self.code, *self.written] if self.code else self.written

    @property
    def checked(self) -> float:
        """The points that the checks give, whether or not they are overruled."""
        return judge.points(self.exercise, self.verdict)

    @property
    def is_held(self) -> bool:
        """Points are at stake that the check cannot decide, and nobody's decision stands."""
        if not ((code := self.code) and code.out_of and code.points is None):
            return False
        # An overrule of other code may have been for a fault in the check, which is still there.
        old = None if code.is_migrated or self.verdict.right else code.outdated
        was_overruled = old and old.points is not None
        return bool(self.verdict.held or code.dispute or code.is_too_high or was_overruled)

    @property
    def is_unmarked(self) -> bool:
        return any(item.is_unmarked for item in self.written)

    @property
    def score(self) -> float | None:
        """The points so far; None where nothing is known yet."""
        if self.is_held or (self.is_unmarked and not self.code):
            return None
        overruled = self.code.points if self.code else None
        checked = self.checked if overruled is None else overruled
        return sheets.tidy(checked + sum(item.points or 0 for item in self.written))


@dataclass
class Result:
    """One row of grades.csv: a student, or a notebook that is nobody's."""

    student: str
    name: str
    choice: Choice  # which file counts, or the files to decide about
    fault: Status | None = None  # why there are no parts
    parts: list[ExerciseResult] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # for the student
    notes: list[str] = field(default_factory=list)  # for the instructor alone: they name others
    out_of: float = 0
    adjustment: Adjustment | None = None
    earlier: "Result | None" = None  # a final result that this one, which is late, would change

    @property
    def is_overridden(self) -> bool:
        """The instructor has set the score or excused the student, so the answers do not matter."""
        return bool(self.adjustment and self.adjustment.change != Change.ADD)

    @property
    def status(self) -> Status:
        if self.adjustment and self.is_overridden:
            return Status.EXCUSED if self.adjustment.change == Change.EXCUSE else Status.GRADED
        if self.fault or self.earlier:
            return self.fault or Status.UNDECIDED
        if any(part.is_held for part in self.parts):
            return Status.HELD
        return Status.TO_MARK if any(part.is_unmarked for part in self.parts) else Status.GRADED

    @property
    def earned(self) -> float:
        """The points of the answers so far, before any adjustment."""
        return sheets.tidy(sum(part.score or 0 for part in self.parts))

    @property
    def score(self) -> float | None:
        """The total. It is final only when the status is GRADED."""
        if self.status not in (Status.GRADED, Status.TO_MARK):
            return None
        if not self.adjustment:
            return self.earned
        start = 0 if self.is_overridden else self.earned
        return sheets.tidy(min(max(start + self.adjustment.points, 0), self.out_of))

    @property
    def lateness(self) -> str:
        return self.choice.lateness and f"the platform says: {self.choice.lateness}"

    @property
    def candidates(self) -> list[Submission]:
        """The files that the instructor must decide about."""
        if self.is_overridden:
            return []
        both = (self.earlier.choice.submission, self.choice.submission) if self.earlier else ()
        return [*self.choice.candidates, *filter(None, both)]


def to_be_marked(results: Iterable[Result]) -> list[Result]:
    """Return the results whose answers matter, with only one for each group."""
    found: dict[str, Result] = {}
    for result in results:
        if result.parts and not result.is_overridden:
            found.setdefault(min(result.choice.members, default=result.student), result)
    return list(found.values())


def items(results: Iterable[Result]) -> list[Item]:
    return [item for result in results for part in result.parts for item in part.items]


@functools.lru_cache(maxsize=1000)
def _syntax(code: str) -> str:
    """Return what is left of code without its comments and spacing."""
    try:
        return ast.dump(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "\n".join(line for line in code.splitlines() if line.strip()[:1] not in ("", "#"))


def part(
    student: str, exercise: Exercise, answer: Answer, verdict: Verdict, marks: list[Mark]
) -> ExerciseResult:
    """Join an answer to its verdict, and to a student's marks."""

    def item(kind: Kind, marked: sheets.Part, identity: object, *wordings: list[str]) -> Item:
        name, key = exercise.id + marked.label, fingerprint(identity)[:10]
        history = [mark for mark in marks if (mark.exercise, mark.kind) == (name, kind)]
        texts = ["\n\n".join(paragraphs) for paragraphs in wordings]
        return Item(student, name, kind, marked.points, key, texts, history, marked.name)

    found = ExerciseResult(exercise, answer, verdict, None, [])
    if exercise.check:  # an overrule replaces all the checks together
        found.code = item(Kind.CODE, sheets.Part("", "", exercise.points), answer.code, answer.code)
    if exercise.written:
        identity, wordings = _written(exercise, answer)
        found.written = [item(Kind.WRITTEN, p, identity, *wordings) for p in exercise.written_parts]
    if found.written[1:]:  # each is marked on its own answer, and on whatever is in no part
        blocks = answer.by_part(exercise)
        for number, marked in enumerate(exercise.written_parts):
            whole = found.written[number]
            if written_parts.is_answered(blocks[marked.label]):
                own = answer.only(blocks[marked.label] + blocks[written_parts.ELSEWHERE])
                identity, (words, _) = _written(exercise, own)
                found.written[number] = item(Kind.WRITTEN, marked, identity, words, *wordings)
                found.written[number].whole = whole.answer
            else:
                whole.is_unplaced = bool(whole.words)
    return found


def _written(exercise: Exercise, answer: Answer) -> tuple[object, list[list[str]]]:
    """Return what identifies a written answer, and the paragraphs of each of its wordings."""
    prose = _written_answer(exercise, answer)
    count = [f"[{len(answer.images)} image(s): see the feedback page]"] if answer.images else []
    # A mark that is known only by its words may quote the text cells without the code.
    text_alone = answer.text if exercise.check and answer.text else prose
    return [" ".join(prose).split(), answer.images], [prose + count, text_alone + count]


def _written_answer(exercise: Exercise, answer: Answer) -> list[str]:
    """Return the paragraphs that a marker marks. If they change, the answer needs a new mark."""
    if not (exercise.check and answer.text):
        return answer.text + answer.code + answer.afterwards
    # A comment in checked code may be part of the explanation. The rest of that code is left out,
    # so that a student who mends it keeps the mark for their text.
    comments = [c for c in COMMENT.findall("\n".join(answer.code)) if c not in exercise.starter]
    return answer.text + comments + answer.afterwards


def number(points: float | None) -> str:
    """Write points with no needless decimals, as in 2 and 2.5."""
    return "" if points is None else f"{points:.10g}"
