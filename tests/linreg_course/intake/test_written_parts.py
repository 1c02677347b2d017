"""Each written part is marked on its own answer, however the student has laid it out."""

import json
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

import pytest
from bs4 import BeautifulSoup

from linreg_course import share
from linreg_course.intake import answers, cells
from linreg_course.marking.desk import Desk
from linreg_course.record.assignment import Assignment
from tests.linreg_course.made_up_class import Classroom
from tests.linreg_course.marker import Served
from tests.linreg_course.paper_class import PaperClass

SHEET = Path(__file__).parents[1] / "parts-sheet.md"
PROMPT = "*Write your answer to P.1 here.*"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Classroom(tmp_path_factory.mktemp("written"), SHEET, {"s": "Sam"}).folder


def notebook(folder, first, second, *more, ids=True):
    """The hand-out with some text in the cells for (d) and (e), and in new cells below them."""
    found = json.loads((folder / "handouts/s.ipynb").read_bytes())
    for cell, text in zip(found["cells"][-2:], (first, second), strict=True):
        cell["source"] = cell["source"] if text is None else text
    found["cells"] += [{"cell_type": "markdown", "source": text} for text in more]
    for cell in [] if ids else found["cells"]:
        cell.pop("id", None)
    return found


@pytest.mark.parametrize(
    ("texts", "ids", "expected"),
    [
        (["One", "Two"], True, ["", "One", "Two"]),
        ([f"(d) {PROMPT} One", f"(e) {PROMPT}\n\nTwo"], False, ["", "(d)  One", "(e)\n\nTwo"]),
        (["One", "(d) shows it"], True, ["", "One", "(d) shows it"]),
        (["**d)** One", "### Part e\nTwo"], False, ["", "**d)** One", "### Part e\nTwo"]),
        (["(d) One\n(e) Two", None], True, ["", "(d) One", "(e) Two"]),
        (["One:\n(d) x\n(e) y", "Two"], True, ["", "One:\n(d) x\n(e) y", "Two"]),
        (["One", "Two", "More", "(d) Also"], True, ["", "One (d) Also", "Two\n\nMore"]),
        ([None, None, "P.1(d) One", "P.1 (e) Two"], False, ["", "P.1(d) One", "P.1 (e) Two"]),
        (["One", "Two"], False, ["One\n\nTwo", "", ""]),
    ],
)
def test_where_text_goes(folder, texts, ids, expected):
    assignment = Assignment.load(folder)
    answer = answers.sort(assignment, cells.read(notebook(folder, *texts, ids=ids)))["P.1"]
    blocks = answer.by_part(assignment.exercises[0]).values()
    found = [" ".join(text for _, text in own) for own in blocks]
    assert [text.split() for text in found] == [text.split() for text in expected]
    assert answer.shown == [["text", "\n\n".join(answer.text)]]


@pytest.fixture
def room(tmp_path, folder):
    return PaperClass(tmp_path, folder)


def send(room, found, attempt=1):
    room.hand_in(f"Week_s_attempt_2027-01-05-09-00-0{attempt}_work.ipynb", found)
    room.grade()


def mark_all(folder):
    with Desk(folder) as desk:
        for task in desk.tasks()[1:]:
            desk.mark(task.scripts[0], "1", "", task.items[0].answer, task.items[0].seen)


def marks(room):
    return [row["mark"] for row in room.marking()]


def test_a_change_to_one_part_leaves_the_others_marked(room):
    send(room, notebook(room.folder, "One", "Two"))
    assert [row["answer"] for row in room.marking()] == ["One", "Two"]
    mark_all(room.folder)
    changed = notebook(room.folder, "One", "Three")
    send(room, changed, 2)
    assert marks(room) == ["1", ""]
    # Text that is in no part may answer any of them.
    changed["cells"].insert(-2, {"cell_type": "markdown", "source": "Besides"})
    send(room, changed, 3)
    assert marks(room) == ["", ""]


def test_an_empty_part_waits_and_has_all_the_text(room):
    send(room, notebook(room.folder, "One, and two", None))
    row = room.marking()[1]
    assert (row["answer"], "nothing is written under" in row["note"]) == ("One, and two", True)
    own, others = page(room.folder, "P.1(e)-written")
    assert "Nothing is written under (e)" in own.text
    assert (others.has_attr("open"), "One, and two" in others.text) == (True, True)


def test_an_assistant_sees_one_part_and_can_reach_the_other(room, tmp_path):
    send(room, notebook(room.folder, "One", "Two"))
    share.share(room.folder, tmp_path / "shared")
    own, others = page(tmp_path / "shared", "P.1(e)-written")
    assert own.select_one(".answer").text.strip() == "Two"
    assert (others.has_attr("open"), "One" in others.text) == (False, True)
    mark_all(tmp_path / "shared")
    assert room.grade(marked=[tmp_path / "shared"])["s"]["score"] == "2"


def page(folder, task):
    with closing(Served(folder)) as served:
        address = served.url("answer", task=task, of=served.site.desk.keys["s"])
        with urlopen(address) as response:
            found = BeautifulSoup(response.read(), "html.parser")
    return found.select_one("#own"), found.select_one("#others")
