import json
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from linreg_course.classroom import assign
from linreg_course.exercises import probe, sheets
from linreg_course.record.assignment import DEFINITION, Assignment

ROSTER = 'id,name\ns001,One\n../s002,"<b>Two</b> $x$"\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory, own_sheet):
    root = tmp_path_factory.mktemp("class")
    (root / "class.csv").write_text(ROSTER)
    assign.assign(root / "week", "1", own_sheet, root / "class.csv", "https://example.org/c.whl")
    return root / "week"


def test_a_hand_out_gives_nothing_away(folder):
    assignment = Assignment.load(folder)
    handout = (folder / "handouts" / "s001.ipynb").read_text(encoding="utf-8")
    text = "\n".join("".join(cell["source"]) for cell in json.loads(handout)["cells"])
    for exercise in assignment.exercises:
        public = exercise.introduction + exercise.question + exercise.starter
        private = "\n".join([exercise.solution, *exercise.wrong, *exercise.wrong.values()])
        lines = [line for line in private.splitlines() if len(line) > 15 and line not in public]
        assert lines
        assert [line for line in lines if line in text] == []
    loss = assignment.exercises[-3]
    expected = probe.run(loss.given(assignment.seed("s001")), loss.answer)["loss"]
    for secret in (assignment.secret, str(assignment.seed("../s002")), str(expected)[:6]):
        assert secret not in handout
    assert "install_the_course('https://example.org/c.whl')" in text


def test_each_student_has_data_of_their_own_and_a_safe_file(folder):
    files = sorted((folder / "handouts").iterdir())
    assert [re.sub("-.*", "", file.stem) for file in files] == ["_._s002", "s001"]
    texts = [file.read_text(encoding="utf-8") for file in files]
    assert len({re.search(r"SEED = \d+", text)[0] for text in texts}) == 2
    assert "<b>" not in texts[0]


def test_a_hand_out_runs_and_checks_only_the_form(folder):
    notebook = nbformat.read(folder / "handouts" / "s001.ipynb", 4)
    nbformat.validate(notebook)
    answers = {"T.1": "def slope(x, y):\n    return 99.25", "T.2": "loss = y - x"}
    for cell in notebook.cells:
        cell.source = answers.get(cell.source[len("# Answer ") :][:3], cell.source)
    NotebookClient(notebook).execute()
    printed = "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))
    assert "T.1: the form is right" in printed
    assert "T.2: `loss` is an array of shape (8,), and should be a number" in printed
    assert printed.count("not attempted") == 6


def test_checks_need_only_the_base_install():
    extras = "jupytext", "nbformat", "yaml", "pybtex", "jinja2", "IPython"
    program = f"import sys; sys.modules.update(dict.fromkeys({extras}))\n"
    program += "from linreg_course import checks\n"
    program += "residuals, loss = [1, -1, 2, -1], 1.75; checks.answer('1.1')"
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", program], capture_output=True)
    assert done.stdout.decode().strip() == "✓ Exercise 1.1: correct", done.stderr


def test_a_written_solution_is_worked_on_the_students_data(folder):
    assignment = Assignment.load(folder)
    mean = probe.run(assignment.exercises[-1].given(assignment.seed("s001")))["y"].mean()
    solution = (folder / "private" / "solutions" / "s001.ipynb").read_text(encoding="utf-8")
    assert f"is {mean:.5f}." in solution


def test_an_assignment_is_never_overwritten(folder, command):
    before = (folder / DEFINITION).read_bytes()
    status, printed = command("assign", folder, "--exercises", "1.1")
    assert (status, "already holds" in printed) == (1, True)
    assert (folder / DEFINITION).read_bytes() == before


def test_choosing_exercises(own_sheet):
    def ids(wanted, own=None):
        return [exercise.id for exercise in assign.choose(wanted, own)]

    assert ids("1.3, 1.1,1.3") == ["1.3", "1.1"]
    assert ids("1.2,T.2", own_sheet) == ["1.2", "T.2"]
    assert ids("", own_sheet) == [exercise.id for exercise in sheets.read(own_sheet)[1]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "nothing to assign"),
        (["--exercises", "1.99"], "ends at 1.7"),
        (["--exercises", "1-3"], "no sheet '1-3'"),
        (["--sheet", "absent.md"], "absent.md"),
        (["--exercises", "1", "--roster", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(options, cause, tmp_path, command):
    status, printed = command("assign", tmp_path / "week", *options)
    assert (status, cause in printed, printed.count("\n")) == (1, True, 1)
    assert not (tmp_path / "week").exists()


@pytest.mark.parametrize(
    ("absent", "advice"),
    [("jinja2", 'pip install ".[teach]"'), ("markupsafe", "jinja2 cannot be loaded")],
)
def test_an_extra_is_blamed_only_if_it_is_missing(absent, advice, tmp_path):
    program = f"import sys; sys.modules[{absent!r}] = None\n"
    program += "from linreg_course import cli; cli.main(['grade', 'week'])"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (advice in done.stderr, done.stderr.count("\n")) == (True, 1)
