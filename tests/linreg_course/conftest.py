import itertools
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import jinja2
import pytest

from linreg_course import cli
from linreg_course.execution import sandbox
from linreg_course.reports import pages
from tests.linreg_course.made_up_class import Classroom
from tests.linreg_course.paper_class import STUDENTS, PaperClass
from tests.linreg_course.sandboxes import SANDBOXED


@pytest.fixture(scope="module", autouse=True)
def repeatable_private_seeds():
    """Give each assignment another seed, but the same ones in every run of the tests."""
    count = itertools.count()
    fixed = SimpleNamespace(token_hex=lambda size: f"{next(count):0{2 * size}x}")
    with mock.patch("linreg_course.classroom.assign.secrets", fixed):
        yield


@pytest.fixture(scope="session", autouse=True)
def templates_compiled_once(tmp_path_factory):
    """The tests run `grade` hundreds of times, and compiling its templates is the slowest part."""
    cache = jinja2.FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))

    def environment(*folders, real=pages.environment, **options):
        found = real(*folders, **options)
        found.bytecode_cache = cache
        return found

    with mock.patch.object(pages, "environment", environment):
        yield


@pytest.fixture(scope="session", autouse=True)
def bubblewrap_hidden_on_request():
    """With LINREG_NO_SANDBOX set, `grade` finds no bubblewrap."""
    with pytest.MonkeyPatch.context() as patch:
        if not SANDBOXED:
            patch.setattr(sandbox, "shutil", SimpleNamespace(which=lambda name: None))
        yield


@pytest.fixture(scope="session")
def own_sheet():
    """An instructor's sheet: a function, a number, a function again, and a written answer."""
    return Path(__file__).with_name("own-sheet.md")


@pytest.fixture
def command(capsys, monkeypatch):
    """Run linreg-course, and return its exit status and all that it printed."""
    monkeypatch.setenv("MPLBACKEND", "agg")  # so that the command's own setting is undone

    def run(*arguments):
        status = cli.main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def paper_assignment(tmp_path_factory, own_sheet):
    return Classroom(tmp_path_factory.mktemp("paper"), own_sheet, STUDENTS).folder


@pytest.fixture
def paper(tmp_path, paper_assignment):
    """A class of four, two with one name, that has handed in nothing yet."""
    return PaperClass(tmp_path, paper_assignment)
