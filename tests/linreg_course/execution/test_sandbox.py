"""What a student's code can reach, tried on files and a listener that each test sets up."""

import shutil
import site
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import linreg_course
from linreg_course.execution import sandbox
from linreg_course.execution.kernel import Kernel
from tests.linreg_course.made_up_class import Classroom, answer, points, rows
from tests.linreg_course.sandboxes import BOTH_WAYS, bubblewrap, need_bubblewrap


def fails(kernel, code):
    # Through exec, since the kernel goes on after a statement that its machine has let down.
    return bool(kernel.run([f"outcome = exec({code!r})"]).error) or "outcome" in kernel.lost


@pytest.mark.parametrize("sandboxed", [True, False])
def test_files_environment_and_network_are_out_of_reach(sandboxed, tmp_path, monkeypatch):
    # The run with no sandbox shows that each attempt would otherwise succeed.
    need_bubblewrap()
    installed = tmp_path / "linreg_course_copy"
    for name in ("source/sheet.md", "week/assignment.json", "../notes.txt", "open.py"):
        (installed / name).parent.mkdir(parents=True, exist_ok=True)
        (installed / name).write_text("private")
    monkeypatch.setattr(
        sandbox, "PACKAGES", [sandbox.PACKAGES[0], installed, *sandbox.PACKAGES[1:]]
    )
    monkeypatch.setenv("INSTRUCTORS_NOTE", "private")
    kernel = Kernel(sandbox.command([installed / "week"]) if sandboxed else [], seconds=120)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [
            f"open('{tmp_path}/notes.txt').read()",
            f"open('{installed}/source/sheet.md').read()",
            f"open('{installed}/week/assignment.json').read()",
            f"open('{installed}/open.py', 'a').close()",
            "import os; os.environ['INSTRUCTORS_NOTE']",
            f"import socket; socket.create_connection({listener.getsockname()}).close()",
        ]
        try:
            assert not fails(kernel, f"open('{installed}/open.py').read()")
            for attempt in attempts:
                assert fails(kernel, attempt) == sandboxed, attempt
            finds_book = "from linreg_course import sources; assert sources.sheet(1).exists()"
            assert fails(kernel, finds_book) == sandboxed
        finally:
            kernel.stop()


def test_without_bubblewrap_grading_needs_trust(tmp_path, own_sheet, monkeypatch, command):
    room = Classroom(tmp_path, own_sheet, {"s001": ""})
    room.hand_in("s001.ipynb", room.solved("s001"))
    monkeypatch.setenv("PATH", str(tmp_path))
    status, printed = command("grade", room.folder, room.inbox)
    assert (status, "accept it with --trust" in printed) == (1, True)
    assert not (room.folder / "grades.csv").exists()

    status, printed = command("grade", room.folder, room.inbox, "--trust")
    assert (status, "could reach your files" in printed) == (0, True)
    assert points(rows(room.folder / "grades.csv")[0]) == "1 2 4"


def test_only_new_code_needs_trust(tmp_path, own_sheet, monkeypatch, command):
    room = Classroom(tmp_path, own_sheet, {"s001": ""})
    notebook = room.solved("s001")
    answer("T.2", "loss = -1")(notebook)
    room.hand_in("s001.ipynb", notebook)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert command("grade", room.folder, room.inbox, "--trust", "--timeout", 100)[0] == 0

    adjust = ["--adjust", "s001=3", "--reason", "An oral exam."]
    status, printed = command("grade", room.folder, "--timeout", 200, *adjust)
    assert (status, "could be judged again; that needs --trust" in printed) == (0, True)
    assert rows(room.folder / "grades.csv")[0]["score"] == "3"


READS_THE_SHEET = """
from linreg_course import sources
from linreg_course.execution import sandbox
from linreg_course.execution.kernel import Kernel

sheet = sources.sheet(1)
assert sheet.read_text() == "solutions"
kernel = Kernel(sandbox.command([]), seconds=120)
kernel.run(["import linreg_course.sources as package", f"text = open({str(sheet)!r}).read()"])
print(kernel.lost.get("package", "imported"))
print(kernel.lost["text"].error)
kernel.stop()
"""


def test_the_solutions_inside_an_installed_package_are_covered(tmp_path):
    # Nothing is patched, so this fails if the sandbox looks for the package in the wrong place.
    need_bubblewrap()
    installed = shutil.copytree(Path(linreg_course.__file__).parent, tmp_path / "linreg_course")
    sheet = installed / "source/book/exercises/sheet-01.md"
    sheet.parent.mkdir(parents=True)
    sheet.write_text("solutions")
    program = [sys.executable, "-c", READS_THE_SHEET]
    printed = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert printed.stdout.startswith("imported\nFileNotFoundError")


GRADES = """
from linreg_course.execution import sandbox
from linreg_course.execution.kernel import Kernel

assert not sandbox.fault(sandbox.command([])), sandbox.fault(sandbox.command([]))
kernel = Kernel(sandbox.command([]), seconds=120)
assert (kernel.run(["import numpy"]).error, kernel.lost) == ("", {})
kernel.stop()
"""


def test_a_python_that_is_a_link_to_a_link_is_sandboxed(tmp_path):
    need_bubblewrap()
    (tmp_path / "links").mkdir()
    (tmp_path / "links/python").symlink_to(Path(sys.executable).resolve())
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    python.unlink()
    python.symlink_to("../../links/python")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    # Its libraries are in a folder that only a .pth file names.
    (packages / "more.pth").write_text(
        f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
    )
    subprocess.run([python, "-c", GRADES], check=True)


@pytest.mark.parametrize("sandboxed", BOTH_WAYS)
def test_a_long_tmpdir_does_no_harm(sandboxed, tmp_path, monkeypatch):
    (long := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    kernel = Kernel(bubblewrap(sandboxed), seconds=120)
    try:
        assert not fails(kernel, "open('notes.txt', 'w').close()")
    finally:
        kernel.stop()
    assert list(long.iterdir()) == []


def test_the_choice_of_arithmetic_reaches_the_sandbox(monkeypatch):
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    assert "--setenv OPENBLAS_CORETYPE Nehalem" in " ".join(sandbox.command([]))
