from pathlib import Path

import pytest

from linreg_course import CourseError
from linreg_course.classroom import rosters
from linreg_course.record import store
from linreg_course.record.assignment import Assignment
from linreg_course.record.store import Record

CLASS = {"007": "Zoë Müller", "12": "José Peña"}
EXPORTS = {
    "plain": "id,name\n007,Zoë Müller\n12,José Peña",
    "padded": "Name; Student ID\r\nZoë Müller; 007\r\n;\r\nJosé Peña; 12\r\n",
    "titled": "Statistics, spring\n\nID\tFull name\n007\tZoë Müller\n12\tJosé Peña\n",
    "two sections": "id,name,section\n007,Zoë Müller,A\n12,José Peña,A\n12,José Peña,B",
    "Canvas": "Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (77)\n,,,,,Manual Posting\n"
    "    Points Possible,,,,,10.00\nZoë Müller,007,a,zm,S,\nJosé Peña,12,b,jp,S,\n"
    '"Student, Test",99,,teststudent,S,\n',
    "through pandas": "Student,ID\n    Points Possible,\nZoë Müller,007\nJosé Peña,12.0\n",
    "Canvas in German": "Student;ID;SIS User ID;SIS Login ID\n    Points Possible;;;\n"
    f"Zoë Müller;007;;zm\nJosé Peña;12;;jp\nTestteilnehmer;99;;{'3f' * 20}\n",
    "Google Classroom": "Last Name,First Name,Email Address,Week 1\nDate,,,5 Jan\nPoints,,,10\n"
    "Müller,Zoë,007,\nPeña,José,12,\n",
    "Blackboard": '"Last Name"\t"First Name"\t"Username"\t"Student ID"\n"Müller"\t"Zoë"\t"zm"\t'
    '"007"\n"Peña"\t"José"\t"jp"\t"12"\n"T_PreviewUser"\t"A"\t"at_previewuser"\t""\n',
    "Brightspace": "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n"
    "#007,#zm,Müller,Zoë,#\n#12,#jp,Peña,José,#\n",
    "Moodle": "First name,Last name,ID number,Email address\nZoë,Müller,5,007\nJosé,Peña,,12\n",
    "Moodle in German": "Vorname,Nachname,ID-Nummer,E-Mail-Adresse\n"
    "Zoë,Müller,007,a@x.org\nJosé,Peña,12,b@x.org\n",
    "Moodle in French": 'Prénom,"Nom de famille","Numéro d’identification","Adresse de courriel"\n'
    "Zoë,Müller,007,a@x.org\nJosé,Peña,12,b@x.org\n",
    "Name as the last name": "Matrikelnummer;Name;Vorname\n007;Müller;Zoë\n12;Peña;José\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("export", EXPORTS)
def test_rosters_as_they_are_saved(export, encoding):
    assert rosters.read("class.xls", EXPORTS[export].encode(encoding)).students == CLASS


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_workbooks(suffix):
    roster = rosters.load(Path(__file__).with_name("workbooks") / f"class.{suffix}")
    assert roster.students == {"123456789012": "Jiří Dvořák", "007": "Zoë Müller"}
    assert roster.remarks == []


def test_a_guessed_encoding_shows_a_name_as_it_was_read():
    text = "id,name\n1,Ann\n2,Jiří Dvořák\n"
    [remark] = rosters.read("class.csv", text.encode("cp1250")).remarks
    assert "Jiøí Dvoøák" in remark
    assert rosters.read("class.csv", text.encode()).remarks == []


def test_the_names_by_which_platforms_know_a_student():
    worksheet = b'Identifier,"Full name","Email address"\n"Participant 31",Wei Li,wli@x.org\n'
    roster = rosters.read("class.csv", worksheet)
    assert roster.aliases == {"wli@x.org": ["wli@x.org", "Participant 31", "wli"]}


def test_an_unknown_heading_is_asked_for_and_taken(tmp_path, command):
    data = "Klasse;Elevnr.;Navn\n2b;e1;Åse\n2b;e2;Bo\n".encode()
    (tmp_path / "class.csv").write_bytes(data)
    line = "assign", tmp_path / "week", "--exercises", "1.1", "--roster", tmp_path / "class.csv"
    assert command(*line)[1].endswith("--id-column: 'Elevnr.', 'Navn'\n")
    assert command(*line, "--id-column", "Elevnr.")[0] == 0
    assert list(Assignment.load(tmp_path / "week").students) == ["e1", "e2"]
    with Record.open(tmp_path / "week") as record:
        assert record.document(store.ROSTER) == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"007,Zoe\n", "no column headed 'id'"),
        (b"id,name\n", "no student"),
        (b"id,name\n1,A\n,B\n", "row 3: no usable id"),
        (b"id,name\n,A\n2,B\n", "row 2: no usable id"),
        (b"id,name\nab,A\nAB,B\n", "row 3: 'AB' is listed twice, also as 'ab' in row 2; letter"),
        (b"id,name\n1.23E+11,A\n", "lost digits"),
        (b"id,name\n1,Surname, Given\n", "more cells than headings"),
        (b"PK\x03\x04 cut short", "cannot be read"),
        (bytes(range(256)), "class.csv"),
    ],
)
def test_a_roster_that_cannot_be_used_names_the_cause(data, cause):
    with pytest.raises(CourseError, match=cause):
        rosters.read("class.csv", data)


def test_a_list_with_numbers_and_dates_is_not_taken_for_moodles_worksheet():
    text = "id,name,room,year,phone,born\nSTU1,Wei Li,12,2,5551234567,02.01.2007\n"
    assert rosters.read("class.csv", text.encode()).worksheet is None
