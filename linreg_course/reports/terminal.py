"""Print how the class stands, and what is left for the instructor to do."""

import json
from collections import Counter

from linreg_course import words
from linreg_course.record.assignment import file_name
from linreg_course.reports import notes, upload_steps
from linreg_course.scores import marking_csv
from linreg_course.scores.gradebook import Gradebook
from linreg_course.scores.results import Result
from linreg_course.scores.status import Status

PRINTED = "printed notes"  # in the cache; without it, every note is printed once more
DECIDE = (
    "on the marking page, or with: linreg-course grade {folder} --use FILE ID, or --ignore FILE. "
    "For FILE, give the key in brackets."
)
ADVICE = {
    Status.TO_MARK: "To mark, run: linreg-course mark {folder}. Or fill in {marking}, then grade.",
    Status.HELD: "Give a held exercise its points on the marking page or in {marking}. Or put its "
    "cause right, then grade.",
    Status.UNDECIDED: f"Decide about a file {DECIDE}",
    Status.UNKNOWN_STUDENT: "Add a student who joined late with: linreg-course assign {folder} "
    f"--update --roster NEW_ROSTER, then grade. Decide about any other unknown file {DECIDE}",
}


def _who(gradebook: Gradebook, result: Result) -> str:
    if gradebook.is_anonymous:
        return notes.participant(result)
    return f"{result.name} {file_name(result.student)}".lstrip()


def _print_notes(gradebook: Gradebook, results: list[Result]) -> None:
    """Print only notes that are new or hold up a score, since a large class has many others."""
    strays = {note for result in results if result.choice.is_stray for note in result.notes}
    lines = {
        f"{_who(gradebook, result)}: {note}": result
        for result in results
        for note in notes.on_result(result)
        if result.choice.is_stray or note not in strays
    }
    printed = set(json.loads(gradebook.record.cached(PRINTED, "") or "[]"))
    waiting = {line for line, r in lines.items() if r.score is None and not r.is_overridden}
    due = [line for line in lines if line not in printed or line in waiting]
    for line in due:
        print("".join(c if c.isprintable() else " " for c in line))
    if len(due) < len(lines):
        print(f"Earlier notes: {len(lines) - len(due)}, in the last column of the grades.")
    if printed != set(lines):
        gradebook.record.set_cached(PRINTED, "", json.dumps(list(lines)))


def summarise(gradebook: Gradebook, results: list[Result], has_new_roster: bool = False) -> None:
    """Print the notes, how the class stands, and what is left to do."""
    _print_notes(gradebook, results)
    counts = Counter(result.status for result in results)
    standing = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    print(f"{gradebook.folder / 'grades.csv'}: {standing or 'nothing has been handed in'}.")
    for remark in upload_steps.lines(gradebook, results, has_new_roster):
        print(remark)
    marking, folder = gradebook.folder / marking_csv.NAME, words.quoted(gradebook.folder)
    for advice in (ADVICE[status] for status in ADVICE if counts[status]):
        print(advice.format(marking=marking, folder=folder))
    for suffix in ("xlsx", "ods", "numbers"):
        if (workbook := gradebook.folder / f"marking.{suffix}").exists() and counts[Status.TO_MARK]:
            print(f"{workbook} is not read; save it as {marking_csv.NAME}, in the form CSV UTF-8.")
