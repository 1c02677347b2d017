"""The package that the site offers."""

import subprocess
import sys
import zipfile

from linreg_course import sources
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
