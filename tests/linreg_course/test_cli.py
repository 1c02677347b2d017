"""The command takes paths as shells give them, and gives the same marks in every locale."""

import os
import shlex
import subprocess
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from linreg_course import cli, words
from tests.linreg_course.made_up_class import points, rows

# Windows has such a default encoding already. Elsewhere, these settings make it ASCII.
NOT_UTF8 = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def test_marks_do_not_depend_on_the_default_encoding(tmp_path, own_sheet):
    (tmp_path / "town.txt").write_text("Zürich", encoding="utf-8")
    reads = "SEED = 1\nassert open('town.txt').read() == 'Zürich'"
    text = own_sheet.read_text(encoding="utf-8")
    (tmp_path / "mine.md").write_text(text.replace("SEED = 1", reads), encoding="utf-8")
    program = "import sys; from linreg_course import cli; sys.exit(cli.main())"

    def run(*arguments):
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | NOT_UTF8).returncode

    assert run("assign", "week", "--sheet", "mine.md") == 0
    assert run("grade", "week", "week/private/solutions", "--trust", "--timeout", "120") == 0
    assert points(rows(tmp_path / "week/grades.csv")[0]) == "1 2 4"
    assert run("grade", "no-such-folder") == 1


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (['C:\\My Class\\week 3" --roster r.csv'], "remove the backslash"),
        (['C:\\My Class" My', "Files"], "remove the backslash"),
        (["week-3", "inbox\\*.ipynb"], "name one file or folder"),
    ],
)
def test_a_path_that_a_windows_shell_has_spoilt_is_explained(
    monkeypatch, capsys, arguments, advice
):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit):
        cli.parser().parse_args(["grade", *arguments])
    assert advice in capsys.readouterr().err


def test_a_suggested_path_can_be_pasted(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("week-2", "Week 2 (stats)", "José's $HOME"):
        assert shlex.split(words.quoted(PurePosixPath(name))) == [name]
    monkeypatch.setattr(sys, "platform", "win32")
    assert words.quoted(PureWindowsPath("C:/class/week-2")) == r"C:\class\week-2"
    assert words.quoted(PureWindowsPath("R&D/Week 2")) == r'"R&D\Week 2"'


def test_the_next_step_quotes_the_folder(tmp_path, own_sheet, command):
    folder = tmp_path / "Week 2"
    command("assign", folder, "--sheet", own_sheet)
    command("grade", folder, folder / "private/solutions", "--trust", "--timeout", 120)
    printed = command("share", folder, tmp_path / "for Ann")[1]
    assert f"grade {words.quoted(folder)} --marks" in printed and words.quoted(folder) != str(
        folder
    )
