"""The package that the site offers."""

import subprocess
import sys
import zipfile

from linreg_course import sources
from linreg_course.exercises import sheets
from linreg_course.publish import wheel


def test_it_installs_and_starts_the_course_with_no_checkout(tmp_path):
    wheel.write(tmp_path, solutions=True)
    options = ["--quiet", "--no-deps", "--no-index", "--no-compile", "--target", "installed"]
    install = [sys.executable, "-m", "pip", "install", *options, wheel.NAME]
    subprocess.run(install, cwd=tmp_path, check=True)
    program = (
        "import linreg; from linreg_course import cli, sources; linreg.datasets.penguins();"
        "cli.main(['start', '../mine', '--no-open']); print(linreg.__file__, sources.ROOT)"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path / "installed")
    assert said.decode().count(str(tmp_path / "installed")) == 2
    assert list(tmp_path.glob("installed/bin/linreg-course*"))  # with .exe on Windows
    assert (tmp_path / "mine/exercises/sheet-01.ipynb").exists()


def test_it_holds_no_page_that_the_edition_leaves_out(copy_book, tmp_path, monkeypatch):
    root = copy_book(tmp_path)
    (root / "_toc.yml").write_text("root: book/index\n")
    for name in ("index.md", "exam.md"):
        (root / "book" / name).write_text("# A page\n")
    monkeypatch.setattr(sources, "ROOT", root)
    wheel.write(tmp_path, solutions=True)
    with zipfile.ZipFile(tmp_path / wheel.NAME) as archive:
        pages = [name for name in archive.namelist() if name.endswith(".md")]
    assert pages == ["linreg_course/source/book/index.md"]


def test_the_wheel_for_students_has_no_solution(tmp_path, command):
    assert command("wheel", tmp_path / "new")[0] == 0
    with zipfile.ZipFile(tmp_path / "new" / wheel.NAME) as archive:
        names = archive.namelist()
        text = b"".join(map(archive.read, names)).decode(errors="replace")
    assert "linreg_course/checks.py" in names
    assert [name for name in names if "/source/" in name or name.endswith(".ipynb")] == []
    for page in filter(sources.is_sheet, sources.pages()):
        for exercise in sheets.read(page)[1]:
            lines = [line for line in exercise.solution.splitlines() if len(line) > 90]
            assert [line for line in lines if line in text] == []
