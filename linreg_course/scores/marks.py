"""Put marks into the record: one from the marking page, or all that are new in marking.csv."""

import getpass
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from linreg_course import CourseError, spreadsheets
from linreg_course.record.store import Mark, Record
from linreg_course.scores.gradebook import NO_FILE, Gradebook
from linreg_course.scores.marking_csv import MarkingCsv, Row
from linreg_course.scores.results import Item, Place, number

PAGE = "page"  # the source of a mark that did not come through marking.csv


class Typed(NamedTuple):
    """What a row of marking.csv says, and what the record knows of that row."""

    points: float | None
    comment: str
    source: str  # the row's key; or, if it has none, the fingerprint of the whole file
    shown: Mark | None  # the mark that the row was written with
    taken: list[Mark]  # the marks that have been taken in from this source

    def agrees_with(self, mark: Mark | None) -> bool:
        """Tell whether the row says what a mark says. For None, whether the row is blank."""
        points, comment = (mark.points, mark.comment) if mark else (None, "")
        return number(self.points) == number(points) and spreadsheets.is_copy(self.comment, comment)


def user_name() -> str:
    """Return the name under which marks are recorded if the marker gives none."""
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # the system has no name for this user
        return "unknown"


def give(
    record: Record, item: Item, points: float | None, comment: str = "", marker: str = ""
) -> None:
    """Mark a written answer, or overrule a check. With no points, take that back."""
    if points is not None and not 0 <= points <= item.out_of:
        raise CourseError(f"the mark must be from 0 to {item.out_of}")
    record.add_mark(
        Mark(*item.place, item.answer, item.words, points, comment, PAGE, marker=marker)
    )


def rival(item: Item, new: Mark, was_seen: Callable[[Mark], bool]) -> int:
    """Return the number of a mark that differs from a new one, whose marker has not seen it; or 0.

    Each marker's last entry still stands, unless a later one was made on the instructor's page.
    """
    entries = [mark for mark in item.history if item.is_for(mark)]
    start = max((n for n, mark in enumerate(entries) if mark.source == PAGE), default=0)
    standing = [*{mark.marker: mark for mark in entries[start:]}.values(), *item.dispute]
    said = Typed(new.points, new.comment, new.source, None, [])
    unseen = (mark for mark in standing if not was_seen(mark) and not said.agrees_with(mark))
    return max((mark.number for mark in unseen), default=0)


def take_in(
    gradebook: Gradebook, before: Gradebook | None = None, copy: Path | None = None
) -> MarkingCsv:
    """Record what is new in marking.csv, or in a copy: all, or none if any mark cannot be meant.

    If files have just been received, `before` is a snapshot from before they came. The marker
    cannot have seen them, so a mark is for the answer that counted until then, if there was one.
    """
    file, marked = MarkingCsv(gradebook, copy), dict[Place, Row]()
    with gradebook.record.transaction():
        for row in file.rows:
            if row.place and (mark := _new_mark(file, row, row.place, before)):
                if (first := marked.setdefault(row.place, row)) is not row:
                    raise file.error(row, f"it marks the same answer as row {first.line}")
                gradebook.record.add_mark(mark)
    return file


def _new_mark(file: MarkingCsv, row: Row, place: Place, before: Gradebook | None) -> Mark | None:
    """Return the mark that a row adds to the record, if it adds one."""
    typed = _read(file, row, place)
    if not _is_new(typed, file.is_copy):
        return None
    item = _item(file.gradebook, before, row, place)
    if not (item or row.key):
        return None  # the row waits in the file until there is an answer

    mark = Mark(*place, "", "", typed.points, _comment(typed), typed.source, marker=file.path.name)
    if not (item and _is_for(row, item)):
        # The answer has been replaced, so the mark is recorded for the old one.
        answer = row.key.answer if row.key else ""
        return mark._replace(answer=answer, words=row.values.get("answer", ""))
    # A copy may be given again, so its mark is recorded even if it changes nothing.
    if item.mark and typed.agrees_with(item.mark) and not file.is_copy:
        return None
    disputes = rival(item, mark, lambda other: _was_seen(other, row))
    return mark._replace(answer=item.answer, words=item.words, disputes=disputes)


def _item(gradebook: Gradebook, before: Gradebook | None, row: Row, place: Place) -> Item | None:
    """Return what a row marks. One that quotes an answer is not for a student with no file."""
    items = [item for book in (before, gradebook) if book and (item := book.item(*place))]
    in_files = [item for item in items if item.answer != NO_FILE]
    return next(iter(in_files if in_files or row.values.get("answer") else items), None)


def _read(file: MarkingCsv, row: Row, place: Place) -> Typed:
    marks = file.gradebook.marks(place.student)
    history = [mark for mark in marks if (mark.exercise, mark.kind) == place.task]
    source = str(row.key) if row.key else file.fingerprint
    shown = next((mark for mark in history if row.key and mark.number == row.key.shown), None)
    taken = [mark for mark in history if mark.source == source]
    points = file.points(row, place, shown.points if shown else None)
    comment = row.values.get("comment", shown.comment if shown else "")
    return Typed(points, comment, source, shown, taken)


def _is_new(typed: Typed, is_copy: bool) -> bool:
    """Tell whether the marker has changed a row since it was written, or last taken in."""
    if any(map(typed.agrees_with, typed.taken)):
        return False
    if typed.agrees_with(typed.shown):
        # A row that was changed, taken in and changed back asks for the mark that it showed.
        # A blank row erases nothing, because it may come from a second marker's copy.
        return bool(typed.shown and typed.taken and not is_copy)
    return True


def _is_for(row: Row, item: Item) -> bool:
    """Tell whether a row is for an item's answer: by its key, or else by any words it quotes."""
    if row.key:
        return row.key.answer == item.answer or item.has_fingerprint(row.key.answer)
    words = row.values.get("answer", "")
    return not words or item.reads_as(words)


def _was_seen(mark: Mark, row: Row) -> bool:
    """Tell whether the marker of a row has seen a mark.

    A mark that came from the same row is not known to have been seen, because two markers' copies
    of a row are alike.
    """
    if row.key:
        return mark.number <= row.key.seen
    return mark.source != PAGE and not mark.marker  # an older version took it from this file


def _comment(typed: Typed) -> str:
    """Keep the original of an unchanged comment, since a spreadsheet may have lost characters."""
    if typed.shown and spreadsheets.is_copy(typed.comment, typed.shown.comment):
        return typed.shown.comment
    return typed.comment
