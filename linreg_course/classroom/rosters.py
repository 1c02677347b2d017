"""Read a class list, as a learning platform or a spreadsheet exports it."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path

from linreg_course import CourseError, spreadsheets, student_ids
from linreg_course.classroom import moodle
from linreg_course.spreadsheets import Table

MAX_ROSTER = 10 * 10**6  # bytes
# Headings as `spreadsheets.heading` leaves them, the most trusted first.
IDS = ["id", "studentid", "idnumber", "studentnumber", "studentno", "sisuserid", "userid"]
IDS += ["orgdefinedid", "sid", "idnummer", "matrikelnummer", "numerodidentification", "numerodeid"]
IDS += ["username", "login", "sisloginid", "anmeldename", "benutzername", "nomdutilisateur"]
IDS += ["emailaddress", "email", "emailadresse", "adressedecourriel", "direcciondecorreo"]
IDS += ["identifier"]
GIVEN = ["firstname", "givenname", "vorname", "prenom", "nombre"]
FAMILY = ["lastname", "surname", "familyname", "nachname", "nomdefamille", "nom", "apellidos"]
WHOLE = ["name", "fullname", "studentname", "student", "vollstandigername", "nomcomplet"]
# The rows that Canvas and Google Classroom put between the headings and the students.
LABELS = {"", "pointspossible", "date", "points", "classaverage"}
GROUPS = ["group", "groupname", "team", "gruppe", "groupe", "grupo"]

Row = dict[str, str]  # by heading


@dataclass
class Roster:
    """A class list: the file, and the students who were found in it."""

    data: bytes  # the file as it came
    table: Table
    students: dict[str, str] = field(default_factory=dict)  # names by id
    aliases: dict[str, list[str]] = field(default_factory=dict)  # user names and the like, by id
    lines: dict[str, int] = field(default_factory=dict)  # each student's row, from 1
    column: str = ""  # the heading of the ids
    remarks: list[str] = field(default_factory=list)  # for the instructor
    headings: list[str] = field(default_factory=list)  # Moodle's are put into English
    worksheet: moodle.Worksheet | None = None
    exported: float = 0  # when its file was saved; 0 if that is not known


def load(path: Path, id_column: str = "") -> Roster:
    """Read a roster's file."""
    if path.stat().st_size > MAX_ROSTER:
        raise CourseError(f"{path} is past the limit of 10 MB; keep only its ids and names")
    roster = read(str(path), path.read_bytes(), id_column)
    roster.exported = min(path.stat().st_mtime, time.time())
    return roster


def read(name: str, data: bytes, id_column: str = "") -> Roster:
    """Find each student's id and name. `id_column` is the ids' heading, if it is unusual."""
    wanted = [spreadsheets.heading(id_column)] if id_column else IDS
    table = spreadsheets.read(name, data, wanted)
    worksheet = moodle.worksheet(table)
    headings = _headings(table, worksheet)
    if id_column and wanted[0] in table.headings:
        wanted = [headings[table.headings.index(wanted[0])]]
    rows = _students(name, table, headings, wanted)
    shown = dict(zip(headings[::-1], map(str.strip, table.rows[table.top][::-1]), strict=True))
    column = _id_column(name, dict(reversed(shown.items())), rows, wanted)
    roster = Roster(data, table, column=shown[column], headings=headings, worksheet=worksheet)
    seen: dict[str, tuple[str, str]] = {}
    for line, row in rows.items():
        id_, student = student_ids.from_roster(row[column]), _name(row)
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", id_, re.I):
            raise CourseError(f"{name}, row {line}: {id_} has lost digits; format the ids as text")
        first = seen.setdefault(student_ids.normal_form(id_), (id_, student))
        if first != (id_, student):
            why = "" if first[0] == id_ else "; letter case and leading zeros do not count"
            raise CourseError(
                f"{name}, row {line}: {id_!r} is listed twice, "
                f"also as {first[0]!r} in row {roster.lines[first[0]]}{why}"
            )
        roster.students[id_], roster.lines[id_], roster.aliases[id_] = student, line, _aliases(row)

    if column != next(heading for heading in wanted if heading in headings):
        roster.remarks.append(f"The ids are from {roster.column!r}, as earlier choices have gaps.")
    texts = [f"{student} ({id_})" for id_, student in roster.students.items()]
    if table.guessed and (sample := max(texts, key=_accents)) and _accents(sample):
        roster.remarks.append(
            f"{name} does not say how it is encoded, and one student reads as {sample}. "
            "If that is wrong, save it as CSV UTF-8 or as a workbook, and assign again."
        )
    return roster


def _headings(table: Table, worksheet: moodle.Worksheet | None) -> list[str]:
    """Return the headings. Those of Moodle's ids and names are known by their places."""
    english: dict[int | None, str] = {}
    if worksheet:
        english = {worksheet.name: "fullname", worksheet.address: "emailaddress"}
        english[worksheet.identifier] = "identifier"
    elif moodle.is_gradebook(table):
        rows = table.body().values()
        columns = range(len(table.headings))
        addresses = [n for n in columns if all(moodle.ADDRESS.fullmatch(row[n]) for row in rows)]
        english = {0: "firstname", 1: "lastname", next(iter(addresses), None): "emailaddress"}
    return [english.get(number, heading) for number, heading in enumerate(table.headings)]


def _accents(text: str) -> int:
    return sum(not character.isascii() for character in text)


def _students(name: str, table: Table, headings: list[str], wanted: list[str]) -> dict[int, Row]:
    """Return the rows that are students, by number."""
    rows: dict[int, Row] = {}
    is_named = not {*WHOLE, *GIVEN, *FAMILY}.isdisjoint(headings)
    for line, cells in table.body().items():
        if "".join(cells[len(headings) :]).strip():
            raise CourseError(f"{name}, row {line}: more cells than headings; is a comma stray?")
        values = (" ".join(spreadsheets.value(cell).replace("\0", "").split()) for cell in cells)
        # Where two columns have one heading, the first counts.
        row = dict(reversed(list(zip(headings, values, strict=False))))
        has_id = any(row.get(heading) for heading in {*wanted, *IDS})
        is_label = is_named and not (rows or has_id) and spreadsheets.heading(_name(row)) in LABELS
        if not (is_label or _is_test_student(row)):
            rows[line] = row
    return rows


def _is_test_student(row: Row) -> bool:
    """Recognise the account through which a teacher sees Canvas or Blackboard as a student."""
    if "sisloginid" in row and not row.get("sisuserid"):
        is_named_so = sorted(re.findall(r"\w+", _name(row))) == ["Student", "Test"]
        return is_named_so or bool(re.fullmatch(r"[0-9a-f]{40}", row["sisloginid"]))
    return row.get("username", "").endswith("_previewuser")


def _id_column(name: str, shown: dict[str, str], rows: dict[int, Row], wanted: list[str]) -> str:
    """Return the most trusted heading under which every student has an id.

    `shown` has each heading as the file spells it.
    """
    gaps = {
        heading: [line for line, row in rows.items() if not re.search(r"\w", row[heading])]
        for heading in shown
    }
    known = [heading for heading in wanted if heading in gaps]
    if known and not rows:
        raise CourseError(f"{name} lists no student")
    if whole := [heading for heading in known if not gaps[heading]]:
        return whole[0]

    distinct = [h for h in gaps if h and len({row[h] for row in rows.values()}) == len(rows)]
    candidates = ", ".join(repr(shown[h]) for h in distinct[:8] if not gaps[h])
    choice = f", or name another column with --id-column: {candidates}" if candidates else ""
    if known:
        fullest = min(known, key=lambda heading: len(gaps[heading]))
        where = f"{name}, row {gaps[fullest][0]}"
        raise CourseError(
            f"{where}: no usable {shown[fullest]}; give one or delete the row{choice}"
        )
    raise CourseError(f"{name} has no column headed {wanted[0]!r}; add that heading{choice}")


def _name(row: Row) -> str:
    given, family, whole = (
        next((row[heading] for heading in headings if row.get(heading)), "")
        for headings in (GIVEN, FAMILY, WHOLE)
    )
    if given and not family and given not in whole:  # beside a first name, "Name" is the last
        return f"{given} {whole}".strip()
    return whole or f"{given} {family}".strip()


def _aliases(row: Row) -> list[str]:
    """Return all else by which a platform may know a student."""
    ids = [row[heading].removeprefix("#") for heading in IDS if row.get(heading)]
    ids += [id_.partition("@")[0] for id_ in ids if "@" in id_]
    if found := moodle.PARTICIPANT.fullmatch(row.get("identifier", "")):
        ids.append(f"Participant {found[2]}")  # the number that is in the names of its downloads
    return list(dict.fromkeys(ids))
