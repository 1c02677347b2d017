"""Find the book's pages and read them. Finding a sheet needs only the base install."""

import hashlib
import itertools
import os
import re
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from linreg_course import CourseError

if TYPE_CHECKING:
    from nbformat import NotebookNode

PACKAGE = Path(__file__).parent
# A wheel carries the sources inside the package; a checkout has them beside it.
ROOT = PACKAGE / "source" if (PACKAGE / "source").is_dir() else PACKAGE.parent

NO_SOLUTIONS = "LINREG_NO_SOLUTIONS"  # set in the environment by `build --no-solutions`
EVAL = re.compile(r"\{eval\}`([^`]+)`")
BLOCK_TITLE = re.compile(r"^(```\{\w+\})(.*)", re.M)


def contents(root: Path) -> dict[str, Any]:
    """Return `_toc.yml`, less any part whose pages have all been deleted."""
    import yaml

    path = root / "_toc.yml"
    try:
        toc: dict[str, Any] = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise CourseError(f"{path} is not valid YAML: {error}") from error
    parts = toc.pop("parts", None) or []
    if not isinstance(parts, list) or any("file" in part for part in parts):
        raise CourseError(
            f'{path} lists pages outside a part; put back its "caption" and "chapters"'
        )
    parts = [part for part in parts if part.get("chapters")]
    return toc | ({"parts": parts} if parts else {})


def pages(root: Path | None = None) -> list[Path]:
    """Return the source of every page, in the order of `_toc.yml`."""
    root = root or ROOT
    toc = contents(root)
    listed = [page["file"] for part in toc.get("parts", []) for page in part["chapters"]]
    return [root / f"{name.removesuffix('.md')}.md" for name in [toc["root"], *listed]]


def chapter_of(page: PurePath) -> int | None:
    """Return the chapter's number that starts a lesson's file name; None for any other page."""
    number = re.match(r"(\d\d)-", page.name)
    return int(number[1]) if number else None


def earlier_lessons(page: Path) -> list[Path]:
    """Return the lessons that come before this one in its chapter."""
    chapter = chapter_of(page)
    if chapter is None:
        return []
    before = itertools.takewhile(lambda other: other != page, pages())
    return [other for other in before if chapter_of(other) == chapter]


def with_solutions() -> bool:
    """Tell a build whether to publish the sheets' solutions."""
    return not os.environ.get(NO_SOLUTIONS)


def sheet(number: int) -> Path:
    """Return the source of a chapter's exercise sheet."""
    return ROOT / "book" / "exercises" / f"sheet-{number:02}.md"


def is_sheet(page: Path) -> bool:
    """Tell a sheet of the book from its other pages."""
    return page.parent.name == "exercises"


def read(page: Path) -> "NotebookNode":
    """Return a MyST page as a notebook with no outputs."""
    import jupytext

    # In Markdown no block opens with a line that has more backticks, as a sheet's messages may.
    text = page.read_text(encoding="utf-8")
    text = BLOCK_TITLE.sub(lambda title: title[1] + title[2].replace("`", "'"), text)
    notebook: NotebookNode = jupytext.reads(text, fmt="md:myst")
    return notebook


def has_code(page: Path) -> bool:
    """Tell whether a page runs anything."""
    return any(cell.cell_type == "code" or EVAL.search(cell.source) for cell in read(page).cells)


def digest(page: Path) -> str:
    """Return a fingerprint of a page's source, the same under any line ending."""
    return hashlib.sha256(page.read_text(encoding="utf-8").encode()).hexdigest()


def recording_of(page: Path, root: Path = ROOT) -> Path:
    """Return where the recorded outputs of a page are kept."""
    return root / "tests" / "notebooks" / f"{page.stem}.ipynb"
