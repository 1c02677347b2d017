"""An instructor's own edition: pages deleted from _toc.yml, and no solutions."""

import re
import shutil
import subprocess
import zipfile

import pytest
from bs4 import BeautifulSoup

from linreg_course import CourseError, cli, sources
from linreg_course.notebooks import learner
from linreg_course.publish import site

TOC = """\
format: jb-book
root: book/index
parts:
  - caption: Emptied
    numbered: 2
    chapters:
  - caption: Kept
    numbered: 2
    chapters:
      - file: book/07-kept
      - file: book/07-another-lesson
      - file: book/mine
  - caption: Exercises
    chapters:
      - file: book/exercises/sheet-07
"""
CHAPTER = """\
# Kept

## Lines

Recall [chapter *two*](02-gone.md#points) and {cite:t}`geron2022`.

:::{prf:theorem} Two points
:label: thm-two
They fix a line.
:::

$$
y = x
$$ (eq-line)

By {prf:ref}`thm-two`, use {eq}`eq-line`.

### A subsection has no number

Nor much text.
"""
LESSON = (
    CHAPTER.replace("Kept", "Next").replace("Lines", "Planes").replace("-two", "-three")
).replace("eq-line", "eq-plane")
SHEET = """\
---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {name: python3, display_name: Python 3, language: python}
---

# Sheet 7: Kept

This goes with [chapter 2](../02-gone.md).

```{code-cell} ipython3
SEED = 1
```

## Exercise 7.1: A product
compute, keyboard, 5 minutes, 1 point

Multiply the two primes.

```{starter}
product = ...
```

### Solution

The trick is snollygoster.

```{code-cell} ipython3
product = 104729 * 1299709
print(product)
```

```{check}
product
```

```{wrong} That is the sum.
product = 104729 + 1299709
```
"""
SECRETS = re.compile(rb"snollygoster|104729|136117223861|Solution to exercise")


@pytest.fixture(scope="module")
def edition(copy_book, tmp_path_factory):
    root = copy_book(tmp_path_factory.mktemp("edition"))
    files = {
        "_toc.yml": TOC,
        "book/index.md": "# Front\n\nWelcome.\n",
        "book/02-gone.md": "# Gone\n\n## Points\n",
        "book/07-kept.md": CHAPTER,
        "book/07-another-lesson.md": LESSON,
        "book/09-gone.md": "# Gone too\n",
        "book/mine.md": "# My own\n\n## Remarks\n\nA few.\n",
        "book/exercises/sheet-07.md": SHEET,
    }
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "ROOT", root)
        yield root


@pytest.fixture(scope="module")
def built(edition, tmp_path_factory):
    out = tmp_path_factory.mktemp("site")
    assert cli.main(["build", str(out), "--no-solutions"]) == 0
    return out


def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def words(tag):
    return " ".join(tag.get_text().split())


def test_a_chapter_and_all_in_it_keep_their_numbers(built):
    page = soup(built / "book/07-kept.html")
    for expected in ("7. Kept", "7.1. Lines", "Theorem 7.1 (Two", "By Theorem 7.1, use (7.1)"):
        assert expected in words(page.article)
    assert "7. Kept 7. Next 10. My own" in words(page.select_one("nav.bd-links"))


def test_a_second_lesson_continues_the_numbers_of_the_first(built):
    page = soup(built / "book/07-another-lesson.html")
    for expected in ("7. Next", "7.2. Planes", "Theorem 7.2 (Two", "By Theorem 7.2, use (7.2)"):
        assert expected in words(page.article)
    assert "10. My own" in words(page.select_one(".right-next"))


def test_a_second_lessons_notebook_has_the_same_numbers(edition):
    notebook = learner.learner_notebook(edition / "book/07-another-lesson.md")
    assert "By Theorem 7.2, use (7.2)" in notebook.cells[0].source


def test_a_reference_to_what_is_left_out_is_plain_text(built):
    paragraph = soup(built / "book/07-kept.html").select_one("#lines > p")
    assert words(paragraph) == "Recall chapter two and Géron (2022)."
    assert not paragraph.a
    assert not list(built.rglob("*gone*"))


def test_no_file_of_the_site_holds_a_solution(built):
    assert "Multiply the two primes" in words(soup(built / "book/exercises/sheet-07.html"))
    for path in filter(lambda path: path.is_file(), built.rglob("*")):
        contents = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
        assert not any(map(SECRETS.search, contents)), path


def test_serve_does_not_take_one_kind_of_site_for_the_other(built):
    assert site.is_current(built, solutions=False)
    assert not site.is_current(built)


def test_the_pdf_keeps_the_numbers_and_has_no_solution(latex, edition, tmp_path):
    assert cli.main(["build", str(tmp_path / "mine.pdf"), "--pdf", "--no-solutions"]) == 0
    printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "mine.pdf", "-"])
    text = " ".join(printed.decode().split())
    for expected in ("7 Kept", "7.1 Lines", "10.1 Remarks", "By Theorem 7.1, use (7.1)", "primes"):
        assert expected in text
    for expected in ("7 Next", "7.2 Planes", "By Theorem 7.2, use (7.2)", "y=x (7.2)"):
        assert expected.replace(" ", "") in text.replace(" ", "")
    assert "Answers and solutions" not in text
    assert not SECRETS.search(printed)


@pytest.mark.parametrize(
    ("toc", "cause"),
    [
        (TOC.replace("book/mine", "book/typo"), "typo.md, which does not exist"),
        (TOC.replace("    chapters:\n      - file: book/07", "      - file: book/07"), "not valid"),
        ("root: book/index\nparts:\n      - file: book/07-kept\n", "outside a part"),
    ],
)
def test_a_spoilt_list_is_refused_before_any_page_runs(tmp_path, edition, monkeypatch, toc, cause):
    shutil.copytree(edition / "book", tmp_path / "book")
    (tmp_path / "_toc.yml").write_text(toc)
    monkeypatch.setattr(sources, "ROOT", tmp_path)
    with pytest.raises(CourseError, match=cause):
        site.run_jupyter_book("html", tmp_path, solutions=True)
