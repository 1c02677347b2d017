"""One exercise's answers as a marker goes through them: which wait, and which comes next."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from linreg_course.exercises.sheets import Exercise
from linreg_course.record.store import Kind
from linreg_course.scores.results import ExerciseResult, Item, Result


class Script(NamedTuple):
    """One student's answer to one task: an exam script, not a program."""

    key: str  # stands for the student in an address, which must not give a hidden name away
    label: str
    result: Result
    part: ExerciseResult
    item: Item

    @property
    def waits(self) -> bool:
        return self.part.is_held if self.item.kind == Kind.CODE else self.item.is_unmarked

    @property
    def points(self) -> float | None:
        if self.item.points is None and self.item.kind == Kind.CODE and not self.waits:
            return self.part.checked
        return self.item.points

    @property
    def part_label(self) -> str:
        """The label of the written part that this is; "" if it is none."""
        return self.item.exercise.removeprefix(self.part.exercise.id)

    @property
    def state(self) -> str:
        is_code = self.item.kind == Kind.CODE
        if self.item.dispute:
            return "two marks"
        if self.waits:
            return "held" if is_code else "changed" if self.item.outdated else "to mark"
        if self.item.points is not None:
            return "overruled" if is_code else "marked"
        if not is_code:
            return "no answer"
        return "right" if self.part.verdict.right else "partly right" if self.points else "wrong"


@dataclass
class Task:
    """The answers to one written part of an exercise, or to all its checks."""

    exercise: Exercise
    kind: Kind
    scripts: list[Script]

    @property
    def name(self) -> str:
        return f"{self.scripts[0].item.exercise}-{self.kind}"

    @property
    def title(self) -> str:
        part = self.scripts[0].item.title
        return f"{self.exercise.id}: {self.exercise.title}" + (part and f", part {part}")

    @property
    def items(self) -> list[Item]:
        return [script.item for script in self.scripts]

    @property
    def states(self) -> Counter[str]:
        return Counter(script.state for script in self.scripts)

    @property
    def waiting(self) -> int:
        return sum(script.waits for script in self.scripts)

    def following(self, current: Script | None = None) -> Script | None:
        """Return the next answer that waits; after those, the next that failed its check."""
        place = self.scripts.index(current) if current else -1
        later, earlier = self.scripts[place + 1 :], self.scripts[: max(place, 0)]
        waiting = [script for script in later + earlier if script.waits]
        failed = [script for script in later if script.state in ("wrong", "partly right")]
        return next(iter(waiting + failed), None)
