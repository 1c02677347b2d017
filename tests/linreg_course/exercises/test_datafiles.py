"""The files that a sheet reads go with the hand-outs and the record, and no others."""

import shutil

import pytest

from linreg_course import CourseError
from linreg_course.classroom import assign
from tests.linreg_course.made_up_class import Classroom, insert, points
from tests.linreg_course.sandboxes import BOTH_WAYS, need_bubblewrap

READS = """\
import pandas as pd
from units import SCALE
x = SCALE * np.loadtxt("data/sizes.txt")
y = pd.read_csv(f"data/rents-{SEED % 2}.csv")["rent"].to_numpy() + SEED % 7
np.save("scratch.npy", x)
x = np.load("scratch.npy")"""
PUBLIC = ["data/rents-0.csv", "data/rents-1.csv", "data/sizes.txt", "units.py"]


def write_sheet(folder, own_sheet, reads):
    (folder / "data").mkdir(parents=True)
    for name in ("data/sizes.txt", "hidden.txt", "key.txt", "unread.txt", "../outside.txt"):
        (folder / name).write_text("1\n2\n4\n")
    (folder / "data/rents-0.csv").write_text("rent\n5\n6\n9\n")
    (folder / "data/rents-1.csv").write_text("rent\n7\n3\n8\n")
    (folder / "units.py").write_text("SCALE = 2")
    text = own_sheet.read_text().replace(
        "x, y = np.random.RandomState(SEED).normal(size=(2, 8))", reads
    )
    text = text.replace("\nslope(x, y)\n", "\nslope(x, y)\nslope(np.loadtxt('hidden.txt'), y)\n")
    text = text.replace("w = across(x)", "across(y)\nw = across(x)")  # or a constant would pass
    (folder / "mine.md").write_text(
        text.replace("loss = np.mean(", "open('key.txt').close()\nloss = np.mean(")
    )
    return folder / "mine.md"


def files_in(folder):
    paths = (path for path in folder.rglob("*.*") if path.suffix != ".ipynb")
    return sorted(path.relative_to(folder).as_posix() for path in paths)


@pytest.mark.parametrize("sandboxed", BOTH_WAYS)
def test_an_assignment_needs_nothing_from_the_sheets_folder(
    tmp_path, own_sheet, monkeypatch, sandboxed
):
    if sandboxed:
        need_bubblewrap()
    sheet = write_sheet(tmp_path / "sheets", own_sheet, READS)
    room = Classroom(tmp_path, sheet, {f"s00{number}": "" for number in range(8)})
    shutil.rmtree(sheet.parent)
    assert files_in(room.folder / "handouts") == PUBLIC
    assert files_in(room.folder / "private/files") == sorted([*PUBLIC, "hidden.txt", "key.txt"])
    assert "data/sizes.txt" in (room.folder / "handouts/s001.ipynb").read_text(encoding="utf-8")

    notebook = room.solved("s001")
    insert("# Answer T.1", "import os\nos.chdir('..')")(notebook)
    room.hand_in("s001.ipynb", notebook)
    room.folder = room.folder.rename(tmp_path / "moved")
    if not sandboxed:
        monkeypatch.setattr("linreg_course.execution.sandbox.fault", lambda line: "there is none")
    assert points(room.grade(trust=not sandboxed)["s001"]) == "1 2 4"


@pytest.mark.parametrize("path", ["../outside.txt", "{}/outside.txt", "{}/sheets/hidden.txt"])
def test_a_file_that_students_would_not_find_is_refused(tmp_path, own_sheet, path):
    reads = f"x = np.loadtxt('{path.format(tmp_path.as_posix())}')\ny = x + SEED"
    with pytest.raises(CourseError, match="which students would not find"):
        assign.choose("", write_sheet(tmp_path / "sheets", own_sheet, reads))


def test_verify_runs_beside_the_sheet_and_names_its_files(tmp_path, own_sheet, command):
    status, printed = command("verify", write_sheet(tmp_path / "sheets", own_sheet, READS))
    assert (status, "students will get data/rents-1.csv, data/sizes.txt" in printed) == (0, True)
