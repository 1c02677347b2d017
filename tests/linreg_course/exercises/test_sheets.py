import re

import pytest

from linreg_course import CourseError, sources
from linreg_course.exercises import sheets


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("### Solution", "### Soluton"),
        ("### Solution", "###Solution"),
        ("### Solution", "## Solution"),
        ("### Solution", "#### Solution"),
        ("### Solution", "Solution"),
        ("Give one reason.\n\n### Solution", "Give one reason.\n\n**Solution**"),
        ("## Exercise T.1", "# Exercise T.1"),
        ("## Exercise T.2", "## Exercize T.2"),
        ("## Exercise T.2", "Exercise T.2"),
        ("## Exercise T.2", "## Exercise T.1"),
        ("```{starter}", "```{startr}"),
        ("```{starter}", "```starter"),
        ("```{check}", "```{chek}"),
        ("```{wrong}", "```{Wrong}"),
        (":forbid:", ":forbidden:"),
        ("    ...\n```", "    ..."),
        ("    ...\n", "    ### BEGIN SOLUTION\n    return 1\n"),
        ("    ...\n", "    return (\n"),
        ("ipython3\nimport", "ipython3\n:tags: [soluton]\nimport"),
        ("Give one reason.", ":::{solution}\nNo corner.\n:::"),
        ("Give one reason.", ":::{dropdown} Answer\nNo corner.\n:::"),
        ("Give one reason.", "Why? <!-- no corner -->"),
        ("Give one reason.", "Why is it {eval}`y.mean()`?"),
        ("### Solution", "```{code-cell}\nslope = 1\n```\n\n### Solution"),
        ("keyboard, 5 minutes", "keybord, 5 minutes"),
        (', "its length is not 1"', ""),
    ],
)
def test_a_slip_in_the_markup_is_an_error(old, new, own_sheet, tmp_path):
    sheet = tmp_path / "slip.md"
    sheet.write_text(own_sheet.read_text().replace(old, new, 1))
    with pytest.raises(CourseError, match=r"slip\.md, (at '##|before the first)"):
        sheets.read(sheet)


@pytest.mark.parametrize("line", ["SEED = 20_261", "SEED=0x1F", "SEED: int = 10**6", "SEED = 1"])
def test_the_seed_is_replaced_whole(line):
    assert sheets.reseed(f"{line}  # yours\nSEEDS = 2", 77) == "SEED = 77  # yours\nSEEDS = 2"


def test_a_sheet_saved_on_windows_reads_the_same(own_sheet, tmp_path):
    sheet = tmp_path / "windows.md"
    sheet.write_text(own_sheet.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert sheets.read(sheet) == sheets.read(own_sheet)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (
            "loss = np.sum(",
            "loss = np.mean(",
            "the wrong answer 'that is a sum, not a mean' passes",
        ),
        ("loss = ...", "loss = np.mean((x - y) ** 2)", "T.2: the starter passes"),
        ("[2][-1]", "[2][0]", "T.3: the solution fails"),
        ("RandomState(SEED)", "RandomState(1)", "T.2: a copied answer passes"),
        ("loss = np.mean(", "loss = slope(x, y) * np.mean(", "raises NameError"),
        ("loss = ...", "loss = x = ...", "sets `x`"),
        ("y.mean():", "why.mean():", 'T.4: {eval}`f"{why.mean():.5f}"` raises NameError'),
        ("y.mean():", "y.mean(:", "raises SyntaxError"),
    ],
)
def test_verify_finds_a_faulty_exercise(old, new, complaint, own_sheet, tmp_path, command):
    sheet = tmp_path / "faulty.md"
    sheet.write_text(own_sheet.read_text().replace(old, new))
    status, printed = command("verify", sheet)
    assert status == 1
    assert complaint in printed


def test_verify_finds_data_that_depend_on_what_ran_before(own_sheet, tmp_path, command):
    text = own_sheet.read_text().replace("SEED = 1", "SEED = 1\nrng = np.random.default_rng(SEED)")
    text = text.replace("by `x`.", "by `z`.\n\n```{code-cell}\nz = rng.normal(size=8)\n```")
    (tmp_path / "faulty.md").write_text(text.replace("(y - x)", "(y - z)"))
    status, printed = command("verify", tmp_path / "faulty.md")
    assert (status, "T.2: run twice" in printed) == (1, True)


def test_the_example_for_instructors_is_sound(tmp_path, command):
    page = (sources.ROOT / "book" / "writing-sheets.md").read_text(encoding="utf-8")
    (tmp_path / "mine.md").write_text(re.search(r"````text\n(.*?)````", page, re.S)[1])
    assert command("verify", tmp_path / "mine.md") == (
        0,
        "A.1: the check is sound\nA.2: the check is sound\n"
        "A.2: an error in (a) is carried forward to (b)\n",
    )


def test_a_backtick_in_a_message_loses_no_cell(own_sheet, tmp_path):
    sheet = tmp_path / "backtick.md"
    mistake = "```{wrong} `slope` is not 0\nslope = lambda x, y: 0\n```\n\n"
    text = own_sheet.read_text().replace("### Solution\n\n", f"### Solution\n\n{mistake}", 1)
    sheet.write_text(text)
    cells = [cell.source for cell in sources.read(sheet).cells if cell.cell_type == "code"]
    assert cells == sheets.code_cells(own_sheet.read_text())
    assert "`slope` is not 0" in sheets.read(sheet)[1][0].wrong
