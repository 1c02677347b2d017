"""A hand-out made with --install sets itself up for a student, and never for the grader."""

import json
import random
import shutil
import subprocess
import sys
import venv
import zipfile

import pip
import pytest

from linreg_course.classroom import assign, setup_cells
from linreg_course.intake import answers, cells, submissions
from linreg_course.record.assignment import Assignment
from linreg_course.record.store import File

SOURCE = "my 'copy' \"$(touch x)\" {a} `b` \\\n```/linreg_course-1-py3-none-any.whl"
DATA = "x, y = np.random.RandomState(SEED).normal(size=(2, 8))"


def make(root, own_sheet, size):
    (root / "data").mkdir()
    (root / "data/noise.bin").write_bytes(random.Random(0).randbytes(size))
    (root / "key.txt").write_text("private")
    text = own_sheet.read_text().replace(DATA, f"{DATA}\nopen('data/noise.bin').close()")
    text = text.replace("loss = np.mean(", "open('key.txt').close()\nloss = np.mean(")
    (root / "mine.md").write_text(text)
    (root / "class.csv").write_text("id\ns\n")
    assign.assign(root / "week", "T.2", root / "mine.md", root / "class.csv", SOURCE)
    return root / "week"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, own_sheet):
    return make(tmp_path_factory.mktemp("setup"), own_sheet, 60_000)  # past a cell's limit


def sources(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


def test_pip_gets_the_instructors_text_whole_and_only_if_the_course_is_missing(folder, monkeypatch):
    code, commands = sources(folder / "class.ipynb")[1], []

    def fail(command, **options):
        commands.append(command)
        return subprocess.CompletedProcess(command, 1, "", "no such file")

    monkeypatch.setattr(subprocess, "run", fail)
    exec(code, scope := {})
    assert (commands, set(scope)) == ([], {"__builtins__", "install_the_course"})
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(RuntimeError, match="no such file"):
        exec(code, {})
    assert commands == [[sys.executable, "-m", "pip", "install", "--quiet", "--", SOURCE]]


def test_it_installs_into_a_running_python(tmp_path):
    venv.create(tmp_path / "bare")
    shutil.copytree(pip.__path__[0], tmp_path / "lent/pip")  # quicker than installing it there
    wheel = tmp_path / "linreg_course-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("linreg_course/__init__.py", "print('imported')")
        about = "linreg_course-1.dist-info"
        archive.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: linreg-course\nVersion: 1"
        )
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr(f"{about}/RECORD", "")
    python = min((tmp_path / "bare").glob("*/python*"))
    program = f"import os; os.environ['PYTHONPATH'] = {str(tmp_path / 'lent')!r}\n"
    program += setup_cells.install(str(wheel)) + "\nimport linreg_course"
    said = subprocess.check_output([python, "-I", "-c", program], cwd=tmp_path, text=True)
    assert said.splitlines() == ["The course is installed.", "imported"]


def test_the_public_files_are_written_and_none_is_replaced(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = sources(folder / "handouts/s.ipynb")[2]
    for _ in range(2):
        exec(code, {})
    [file] = tmp_path.rglob("*.*")
    assert file.read_bytes() == (folder / "handouts" / file.relative_to(tmp_path)).read_bytes()
    file.write_text("mine")
    with pytest.raises(FileExistsError, match=r"another data/noise\.bin"):
        exec(code, {})
    assert file.read_text() == "mine"


def test_large_files_go_beside_the_notebook(tmp_path, own_sheet, capsys):
    folder = make(tmp_path, own_sheet, setup_cells.MAX_PACKED)
    assert "must put data/noise.bin beside the notebook" in capsys.readouterr().out
    header, _, first, *_ = sources(folder / "class.ipynb")
    assert ("must be at that path" in header, first.startswith("STUDENT")) == (True, True)


def test_the_grader_sees_only_what_a_student_adds_to_these_cells(folder):
    assignment = Assignment.load(folder)
    notebook = json.loads((folder / "handouts/s.ipynb").read_bytes())
    file = File(1, "key", "s.ipynb", "", 0, 0, "")
    assert submissions.read(assignment, None, file, json.dumps(notebook).encode()).is_blank
    install = notebook["cells"].pop(1)
    install["source"] = "".join(install["source"]).replace("my ", "their ") + "\nimport math"
    notebook["cells"].append(install)
    found = answers.sort(assignment, cells.read(notebook)).values()
    assert [cell for answer in found for cell in answer.code + answer.afterwards] == ["import math"]
