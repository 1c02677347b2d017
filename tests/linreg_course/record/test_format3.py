"""format-3-parts was marked while each written part stood for its whole exercise.

Never make it again. It has marks for both written parts, one of them blank, and an overrule.
"""

from pathlib import Path
from unittest import mock

from tests.linreg_course.made_up_class import rows
from tests.linreg_course.paper_class import PaperClass

STORED = Path(__file__).with_name("format-3-parts")


def test_its_marks_still_count_and_its_spreadsheet_can_change_them(tmp_path):
    room = PaperClass(tmp_path, STORED)
    old = room.marking()
    with mock.patch("linreg_course.grade._run"):  # the stored verdicts must be enough
        assert list(room.grade().values()) == rows(STORED / "grades.csv")
        assert [row["mark"] for row in room.marking()] == ["3", "1.5", "1", "0.5", "0"]
        old[1]["mark"] = "0.5"
        room.save(old)
        assert room.grade()["001"]["score"] == "3"
