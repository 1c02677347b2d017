"""Both folders here were written by version 0.1.0. Never make them again."""

import json
import shutil
from pathlib import Path

import pytest

from linreg_course import grade
from linreg_course.exercises import probe
from linreg_course.record import migrations
from linreg_course.record.assignment import DEFINITION, Assignment
from tests.linreg_course.made_up_class import place, points, rows
from tests.linreg_course.paper_class import PaperClass

HERE = Path(__file__).parent
# The mark of 003 for T.2 was typed after grades.csv was last written.
SCORES = [
    "001 graded 11.5 1 3.5 4 3",
    "002 graded 4 1 2 0 1",
    "003 to mark 8 0 4 4",
    "004 missing",
    "005 unreadable",
]


@pytest.fixture
def old(tmp_path):
    return PaperClass(tmp_path, HERE / "format-1-marked")


def scores(grades):
    columns = "id", "status", "score", "T.1", "T.2", "T.3", "T.4"
    return [" ".join(filter(None, map(row.get, columns))) for row in grades.values()]


def test_a_marked_folder_opens_whole(old):
    assert Assignment.load(old.folder).format == 1
    marking = old.marking()
    assert scores(old.grade()) == scores(old.grade()) == SCORES
    assert [{column: row[column] for column in marking[0]} for row in old.marking()] == marking
    for words in ("that is a sum", "np.sum(", "See my photograph", "image/png", "Hard to read"):
        assert words in old.feedback("002")
    *marked, last = old.marking()
    old.save([*marked, last | {"mark": "2"}])
    assert scores(old.grade())[2] == "003 graded 10 0 4 4 2"


def test_without_its_pages_nothing_is_guessed(old):
    shutil.rmtree(old.folder / "feedback")
    first, second, *rest = old.marking()
    old.save([first, second | {"mark": "1"}, *rest])
    assert scores(old.grade())[:2] == [SCORES[0], "002 held 1 0 1"]


def test_the_same_notebooks_get_the_same_marks_and_a_changed_answer_does_not(old):
    grades = old.folder / "grades.csv"
    grades.write_text(grades.read_text().replace("graded,4,12,1,2,0,1", "graded,7,12,1,2,3,1"))
    old.save(old.marking(), "cp1252")
    expected = [SCORES[0], "002 graded 7 1 2 3 1", *SCORES[2:]]
    assert scores(old.grade()) == expected
    assert scores(old.grade(old.folder / "submitted", seconds=120)) == expected

    first, second = (json.loads((old.folder / f"submitted/00{n}.json").read_bytes()) for n in "12")
    first["cells"][place(first, "平方")]["source"] = "绝对值更稳健。"
    second["cells"][place(second, "See my")]["attachments"] = {"p.png": {"image/png": "AAAA"}}
    old.hand_in("a.ipynb", first)
    old.hand_in("b.ipynb", second)
    changed = old.grade(decisions=[("a.ipynb", "001"), ("b.ipynb", "002")])
    assert scores(changed)[:2] == ["001 to mark 8.5 1 3.5 4", "002 to mark 6 1 2 3"]


def test_marks_wait_for_scores_that_were_lost(tmp_path):
    stored = shutil.copytree(HERE / "format-1", tmp_path / "stored")
    grade.grade(stored, None)
    grade.grade(stored, stored / "submitted", seconds=120, trust=True)
    [row] = rows(stored / "grades.csv")
    assert (row["status"], row["score"], points(row)) == ("graded", "5.5", "1 2 0")


def test_a_later_format_is_refused(tmp_path, command):
    (tmp_path / "private").mkdir()
    (tmp_path / DEFINITION).write_text('{"format": 99}')
    status, printed = command("grade", tmp_path, tmp_path / "inbox")
    assert (status, "has format 99" in printed) == (1, True)


def test_students_keep_the_data_of_a_seed_that_was_replaced_in_part(tmp_path):
    stored = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "stored")
    definition = stored / DEFINITION
    definition.write_text(definition.read_text().replace("SEED = 1\\n", "SEED = 20_261\\n"))
    migrations.migrate(stored)
    assert probe.run(Assignment.load(stored).exercises[0].given(77))["SEED"] == 77_261
