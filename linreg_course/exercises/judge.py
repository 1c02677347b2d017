"""Decide, from plain data, whether an answer is right, and if not, say what is wrong.

Each part of an exercise is judged as an exercise with one check: see `Exercise.checks`.
"""

import ast
import dataclasses
import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from linreg_course import words
from linreg_course.exercises import (
    advice,
    bans,
    carrying,
    checking,
    comparing,
    probe,
    reading,
)
from linreg_course.exercises.checking import Reference
from linreg_course.exercises.checking import answer_names as answer_names
from linreg_course.exercises.sheets import Exercise, tidy, worth

# A call of `round`, or a number typed to three decimals that is not a level such as 0.001 or 0.975.
ROUNDS = re.compile(r"round\b|(?<![\w.])(?!0\.0*\d{1,2}\b|0?\.975)\d*\.\d{3}")
ROUNDING_ADVICE = "; your code rounds a number, so try keeping more digits"


class Verdict(NamedTuple):
    """The decision on an exercise, or on one of its parts."""

    right: bool
    message: str
    held: bool = False  # the grader's machine is the cause, so the instructor decides
    mistake: str = ""  # the message of the sheet's wrong answer that this one matches
    credit: float = 0  # the share of the points that this mistake earns
    carried: bool = False  # it rests on the student's own wrong answer to an earlier part
    parts: tuple["Verdict", ...] = ()  # one for each checked part

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Verdict":
        """Read back what `_asdict` gave, after JSON has made a list of each part."""
        parts = tuple(cls(*part)._replace(parts=()) for part in fields.get("parts", []))
        return cls(**fields)._replace(parts=parts)

    @property
    def share(self) -> float:
        return 1 if self.right else self.credit


UNTOUCHED = Verdict(False, "not attempted")


def request(exercise: Exercise, seed: int | None) -> tuple[str, list[list[probe.Step]], list[str]]:
    """Return all that the student's side is told of an exercise's checks."""
    checks, names = list(map(checking.steps, exercise.checks)), answer_names(exercise)
    if checks[1:]:  # the answers themselves come last, so that an error can be carried forward
        checks.append([("", [f"globals().get({name!r})" for name in names])])
    return exercise.given(seed), checks, names


def collect(exercise: Exercise, seed: int | None, student: probe.Scope) -> list[Any]:
    """Fetch the results of an answer that lives in this process."""
    with probe.quietly():
        return probe.collect_all(*request(exercise, seed), student)


def judge(exercise: Exercise, seed: int | None, results: list[Any], cells: list[str]) -> Verdict:
    """Judge the results of `probe.collect_all`, and the cells that were run to get them."""
    verdicts: list[Verdict] = []
    for check, result in zip(exercise.checks, results[: len(exercise.checks)], strict=True):
        verdict = _verdict(Reference(check, seed, {}), result)
        if verdict.message.startswith(checking.TOO_FEW_DIGITS) and exercise.parts:
            verdict = _beside_another_part(exercise, seed, results, len(verdicts)) or verdict
        if verdicts and not verdict.right:
            carried = _carried_verdicts(exercise, seed, results, verdicts)
            verdict = max([verdict, *carried], key=lambda v: (v.share, bool(v.mistake)))
        verdicts.append(verdict)
    verdicts = [_with_code(exercise, seed, n, verdict, cells) for n, verdict in enumerate(verdicts)]

    names = answer_names(exercise)
    starter = reading.answer_checksum(names, [exercise.starter])
    if reading.answer_checksum(names, cells) == starter and not all(v.right for v in verdicts):
        return _unanswered(exercise, set(names), cells)
    return _combined(verdicts) if exercise.parts else verdicts[0]


def _combined(verdicts: list[Verdict]) -> Verdict:
    """Return the verdict on an exercise, given those on its parts."""
    if all(verdict.right for verdict in verdicts):
        return Verdict(True, "correct", parts=tuple(verdicts))
    count = sum(verdict.right for verdict in verdicts)
    message = f"{count} of {len(verdicts)} checked parts {'is' if count == 1 else 'are'} right"
    if len(verdicts) == 1:
        message = "the checked part is not right"
    return Verdict(False, message, parts=tuple(verdicts))


def by_part(exercise: Exercise, verdict: Verdict) -> list[tuple[Exercise, Verdict]]:
    """Pair each check with its verdict. A failure of the whole answer is that of every part."""
    checks = exercise.checks
    return list(zip(checks, verdict.parts or [verdict] * len(checks), strict=True))


def points(exercise: Exercise, verdict: Verdict) -> float:
    """Return the points that a verdict gives."""
    return tidy(sum(check.points * found.share for check, found in by_part(exercise, verdict)))


def report(exercise: Exercise, verdict: Verdict) -> str:
    """Put a verdict into words, with a line for each part."""
    lines = [verdict.message + _earned(exercise, verdict) * bool(verdict.credit)]
    for check, found in by_part(exercise, verdict) if verdict.parts else []:
        lines.append(f"{sign(found)} {check.title}: {found.message}{_earned(check, found)}")
    return "\n".join(lines)


def sign(verdict: Verdict) -> str:
    return "✓" if verdict.right else "○" if verdict == UNTOUCHED else "✗"


def _earned(check: Exercise, verdict: Verdict) -> str:
    return f" ({tidy(check.points * verdict.share)} of {worth(check.points)})"


def after_error(verdict: Verdict, message: str) -> Verdict:
    """Tell of an error in the student's code, unless the answer is right all the same."""
    if verdict.right:
        return verdict
    return verdict._replace(message=message, parts=tuple(map(_perhaps_caused, verdict.parts)))


def _perhaps_caused(part: Verdict) -> Verdict:
    if part.right or part.mistake or part == UNTOUCHED:
        return part
    return part._replace(message=advice.added(part.message, "The error above may be the cause."))


def _with_code(
    exercise: Exercise, seed: int | None, number: int, verdict: Verdict, cells: list[str]
) -> Verdict:
    """Amend the verdict on one check by what the student's code shows."""
    check, (own, earlier) = exercise.checks[number], own_names(exercise, number)
    if fault := bans.fault(check.forbid, own, cells, check.given(seed), earlier):
        return Verdict(False, fault)
    if verdict.right:
        return verdict
    work = reading.dependencies(own, cells)
    if exercise.parts and own <= reading.left_blank("\n".join(_in_order(work, cells))):
        return _unanswered(exercise, own, cells)
    if verdict.mistake:
        return verdict
    message = verdict.message
    typed = "\n".join(line for line in _in_order(work, cells) if line not in check.given(seed))
    if _rounds(typed, exercise.question):
        message = message.replace(comparing.NEARLY, comparing.NEARLY + ROUNDING_ADVICE)
    outside = advice.on_outside_data(check, own, cells)
    return verdict._replace(message=advice.added(message, outside))


def _rounds(code: str, question: str) -> bool:
    """Tell whether some code rounds, or types a rounded number that the question does not give."""
    return any(found == "round" or found not in question for found in ROUNDS.findall(code))


def own_names(exercise: Exercise, number: int) -> tuple[set[str], set[str]]:
    """Return the names that one check asks for, and those that only earlier checks do."""
    names = set(answer_names(exercise.checks[number]))
    earlier = {name for check in exercise.checks[:number] for name in answer_names(check)}
    own = names - earlier or names
    return own, earlier - own


def _unanswered(exercise: Exercise, names: set[str], cells: list[str]) -> Verdict:
    """Return the verdict on names that were left blank: perhaps one is misspelt or renamed."""
    start = max((n for n, cell in enumerate(cells) if cell == exercise.starter), default=0)
    taken = reading.names_in(exercise.starter) | reading.names_in(exercise.given())
    others = {n.lower(): n for cell in cells[start:] for n in reading.names_in(cell) - taken}
    written = set().union(*map(reading.names_in, cells[start + 1 :]))
    kept = written & reading.names_in(exercise.starter)
    for name in sorted(names & reading.left_blank(exercise.starter)):
        for similar in difflib.get_close_matches(name.lower(), others, 1, cutoff=0.75):
            return Verdict(False, f"`{name}` has no value; did you call it `{others[similar]}`?")
        if others and kept and name not in kept:  # the student edited the starter, and dropped it
            return Verdict(False, f"`{name}` has no value; give your answer exactly that name")
    return UNTOUCHED


def _in_order(work: set[ast.stmt], cells: list[str]) -> list[str]:
    return [ast.unparse(line) for line in reading.statements(cells) if work & {*ast.walk(line)}]


def _verdict(reference: Reference, results: list[Any]) -> Verdict:
    fault = checking.first_fault(reference, results)
    if fault in reference.check.wrong:
        return Verdict(False, fault, mistake=fault, credit=reference.check.credit.get(fault, 0))
    if not fault or _follows_from_rounded_answers(reference, results):
        return Verdict(True, "correct")
    return Verdict(False, fault)


def _follows_from_rounded_answers(reference: Reference, results: list[Any]) -> bool:
    """Tell whether all is right if one answer, such as t, was rounded and then used for another."""
    if len(answer_names(reference.check)) < 2:
        return False
    with suppress(Exception), probe.quietly():  # the student may have sent anything
        if rounded := checking.rounded_answers(reference, results):
            theirs = reference._replace(carried=reference.carried | rounded)
            return not checking.first_fault(theirs, results) and _keeps_its_size(reference, theirs)
    return False


def _keeps_its_size(reference: Reference, rounded: Reference) -> bool:
    """Tell whether rounding leaves every result within half of its value, unlike cancellation."""
    true, found = (checking.compared(each.check, each.results()) for each in (reference, rounded))
    return found.shape == true.shape and np.allclose(found, true, 0.5, 0)


def _beside_another_part(
    exercise: Exercise, seed: int | None, results: list[Any], number: int
) -> Verdict | None:
    """Accept a small number that is rounded at the same place as a larger one in another part."""
    check = exercise.checks[number]
    for other, theirs in zip(exercise.checks, results, strict=False):
        both = dataclasses.replace(check, check=f"{check.check}\n{other.check}")
        if (verdict := _verdict(Reference(both, seed, {}), results[number] + theirs)).right:
            return verdict
    return None


def _carried_verdicts(
    exercise: Exercise, seed: int | None, results: list[Any], earlier: list[Verdict]
) -> Iterator[Verdict]:
    """Judge the next part again: from all the student's earlier answers, then from each alone."""
    check, result = exercise.checks[len(earlier)], results[len(earlier)]
    answers = {}
    for number in sources(exercise, len(earlier)):
        with suppress(Exception), probe.quietly():  # the student may have sent anything
            found = _answers(exercise, seed, results, number, earlier[number].mistake)
            answers[number] = {n: v for n, v in found.items() if n not in answer_names(check)}
    choices = [list(answers), *([number] for number in answers if len(answers) > 1)]
    for chosen in filter(None, choices):
        carried = {name: value for number in chosen for name, value in answers[number].items()}
        with suppress(Exception):  # the solution may fail on the student's values
            reference = Reference(check, seed, carried)
            verdict = _verdict(reference, result)
            if (verdict.right or verdict.mistake) and _is_still_a_test(reference):
                wrong = [n for n in chosen if earlier[n].carried or not earlier[n].right]
                yield _marked_as_carried(verdict, [exercise.checks[n].label for n in wrong])


def sources(exercise: Exercise, number: int) -> list[int]:
    """Return the numbers of the earlier checks whose answers a check's solution uses."""
    names = answer_names(exercise.checks[number])
    used = set().union(*map(reading.reads, reading.dependencies(names, [exercise.answer])))
    earlier = enumerate(exercise.checks[:number])
    return [n for n, check in earlier if used.difference(names).intersection(answer_names(check))]


def _answers(
    exercise: Exercise, seed: int | None, results: list[Any], number: int, mistake: str
) -> probe.Scope:
    """Return the student's answers to one part, as far as they can be carried forward."""
    check = exercise.checks[number]
    sent = dict(zip(answer_names(exercise), results[-1][0], strict=True))
    solved, found = carrying.solve(check, seed, {}), {}
    mistaken = carrying.solve(check, seed, {}, check.wrong[mistake]) if mistake else {}
    for name in answer_names(check):
        if not callable(solved[name]):
            wrong = probe.plain(mistaken.get(name))
            is_expected = bool(mistake) and checking.is_same(sent[name], wrong, check)
            found[name] = carrying.value(sent[name], solved[name], is_expected)
        elif mistake:  # the sheet's own version of it can be called on any arguments
            found[name] = mistaken[name]
        else:
            found[name] = carrying.function(name, check, results[number], dict(solved))
    return {name: value for name, value in found.items() if value is not None}


def _is_still_a_test(reference: Reference) -> bool:
    """Tell whether a part takes as much work from the carried values as from the right ones."""
    check, seed, carried = reference
    found = checking.compared(check, reference.results())
    true = checking.compared(check, reference._replace(carried={}).results())
    if np.array_equal(true, np.round(true)):  # a count or a choice, which moves only in steps
        return True
    if carrying.is_degenerate(found, true):
        return False
    larger = {name: carrying.scaled(value, 1.5) for name, value in carried.items()}
    with suppress(Exception):  # a count, for example, cannot be scaled
        moved = checking.compared(check, Reference(check, seed, larger).results())
        # A result that hardly moves rests on values that are too small to matter. One that does not
        # move at all is free of their scale, as a ratio is.
        return not np.allclose(moved, found, 1e-3, 0) or np.allclose(moved, found, 1e-12, 0)
    return True


def _marked_as_carried(verdict: Verdict, wrong: list[str]) -> Verdict:
    if not wrong:  # the earlier answers were only rounded
        return verdict
    theirs = f"your answer{'s' * (len(wrong) > 1)} to {words.listed(wrong)}"
    if verdict.right:
        message = f"follows correctly from {theirs}"
    else:
        message = f"{verdict.message}; otherwise it follows from {theirs}"
    return verdict._replace(message=message, carried=True)
