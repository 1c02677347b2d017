import io
import json
import shutil
import struct
import sys
import zipfile
from pathlib import Path

import pytest

from linreg_course import CourseError
from linreg_course.intake import batches
from tests.linreg_course.made_up_class import code


def zipped(entries, flags=None, method=None):
    """A zip, whose entries may be given flags or a method that Python would not write."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    data = bytearray(buffer.getvalue())
    for offset, value in ((0, flags), (2, method)):
        for start in (6, data.find(b"PK\x01\x02") + 8) if value is not None else ():
            struct.pack_into("<H", data, start + offset, value)
    return bytes(data)


def read(tmp_path, *arguments, **options):
    (tmp_path / "all.zip").write_bytes(zipped(*arguments, **options))
    return {file.name: file.fault or file.data for file in batches.read(tmp_path / "all.zip")}


def test_litter_is_left_out(tmp_path):
    litter = ["__MACOSX/a.ipynb", "a.ipynb:Zone.Identifier", "a.ipynb\uf03aZone.Identifier", "x\\"]
    litter += ["ann\\.ipynb_checkpoints\\a-checkpoint.ipynb", "._a.ipynb", "ann/Thumbs.db"]
    assert read(tmp_path, dict.fromkeys([*litter, "ann\\a.ipynb"], "1")) == {"ann/a.ipynb": b"1"}


def test_a_name_in_utf_8_without_the_flag(tmp_path):
    assert list(read(tmp_path, {"Zoë 李.ipynb": "1"}, flags=0)) == ["Zoë 李.ipynb"]


@pytest.mark.parametrize(
    ("odd", "cause"), [({"flags": 1}, "password"), ({"method": 9}, "Deflate64")]
)
def test_an_entry_that_cannot_be_read_gives_the_cause(tmp_path, odd, cause):
    assert cause in read(tmp_path, {"a.ipynb": "1"}, **odd)["a.ipynb"]


def test_a_students_own_zip_gives_its_notebooks_and_cannot_swamp_the_batch(tmp_path):
    project = zipped({"a.ipynb": "1", "venv/x.py": "", "more.zip": zipped({"b.ipynb": "2"})})
    many = zipped({f"{n}.ipynb": "1" for n in range(batches.MAX_ZIPPED + 1)})
    names = ["ann.zip/a.ipynb", "bo.zip"]
    assert list(read(tmp_path, {"ann.zip": project, "bo.zip": many})) == names
    assert [file.name for file in batches.read(tmp_path)] == [f"all.zip/{name}" for name in names]


def test_one_students_folder_or_file_alone(tmp_path):
    (folder := tmp_path / "Wei Li_31_assignsubmission_file").mkdir()
    (folder / "a.ipynb").write_text("1")
    assert [file.name for file in batches.read(folder)] == [f"{folder.name}/a.ipynb"]
    assert [file.name for file in batches.read(folder / "a.ipynb")] == ["a.ipynb"]


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BATCH"])
def test_a_batch_past_a_limit_is_refused_whole(paper, monkeypatch, limit):
    monkeypatch.setattr(batches, limit, 1)
    paper.send("a.ipynb", "007")
    paper.send("b.ipynb", "s002")
    with pytest.raises(CourseError, match="past the limit"):
        paper.grade()
    assert paper.answers() == {}


def test_faults_are_statuses_with_a_cause_and_no_score(paper, tmp_path):
    entries = {
        "Zoë Alpha_1_assignsubmission_file/../../big.ipynb": " " * (batches.MAX_FILE + 1),
        "cut.ipynb": json.dumps(paper.essay("s002"))[:1500],
        "4104.ipynb": json.dumps({"cells": [code("1")] * 2001}),
        "4105.ipynb": json.dumps({"cells": [code("1")]}),
        "whose.ipynb": bytes(range(256)),
        "index.html": "<p>Downloads</p>",
    }
    (tmp_path / "all.zip").write_bytes(zipped(entries))
    grades = paper.grade(tmp_path / "all.zip")
    assert [(row["status"], row["score"], row["T.1"]) for row in grades.values()] == [
        (status, "", "") for status in ["unreadable"] * 3 + ["wrong assignment", "unreadable"]
    ]
    assert "20 MB" in grades["007"]["note"]
    assert "2000 cells" in paper.feedback("4104")


def test_a_path_longer_than_windows_usually_allows_is_read(paper):
    folder = "\\\\?\\" * (sys.platform == "win32") + str(paper.inbox / ("long" * 50))
    Path(folder).mkdir()
    Path(folder, "long" * 30 + ".ipynb").write_text("{}")
    assert [arrival.data for arrival in batches.read(paper.inbox)] == [b"{}"]
    shutil.rmtree(folder)


@pytest.mark.skipif(sys.platform == "win32", reason="on Windows, making a link needs a privilege")
def test_a_link_is_not_followed(paper):
    paper.send("a.ipynb", "007")
    (paper.inbox / "s002.ipynb").symlink_to(paper.folder / "private/solutions/s002.ipynb")
    assert paper.grade()["s002"]["status"] == "missing"
