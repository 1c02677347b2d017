"""Share an answer out among its exercise's written parts."""

import re
from collections.abc import Iterable, Iterator

from linreg_course.intake.layout import PART, Block

# A label at the start of a line, as in "(d)", "d)", "**(d)**", "### Part d:" and "A.2(d)".
LABEL = re.compile(
    r"^[ \t#*_]{0,12}(?:\w+\.\d+ ?)?(?:[Pp]art \(?(\w{1,4})\b\)?|\(?(\w{1,4})\))", re.M
)
ELSEWHERE = ""  # stands for a label, for whatever is in no written part


def opening_label(text: str, labels: Iterable[str]) -> str:
    """Return the one of some labels with which a text begins; "" if there is none."""
    found = LABEL.match(text)
    return _label(found) if found and _label(found) in labels else ""


def split(blocks: list[Block], labels: Iterable[str]) -> dict[str, list[Block]]:
    """Return the blocks of each written part, and those that are `ELSEWHERE`.

    A part whose own cell is empty takes any text that begins with its label. Otherwise a label
    inside a cell may only be the student's numbering of a list.
    """
    by_cell = _grouped(blocks, labels)
    empty = {label for label in labels if not is_answered(by_cell[label])}
    return _grouped(_cut(blocks, empty), labels)


def is_answered(blocks: list[Block]) -> bool:
    """Tell whether a part has a picture, or words besides its label."""
    return has_words(blocks) or any(kind == "picture" for kind, _ in blocks)


def has_words(blocks: list[Block]) -> bool:
    return any(kind == "text" and re.search(r"[^\W_]", LABEL.sub("", t)) for kind, t in blocks)


def _grouped(blocks: Iterable[Block], labels: Iterable[str]) -> dict[str, list[Block]]:
    groups: dict[str, list[Block]] = {label: [] for label in (ELSEWHERE, *labels)}
    group = groups[ELSEWHERE]
    for kind, contents in blocks:
        if kind == PART:
            group = groups.get(contents, groups[ELSEWHERE])
        else:
            group.append([kind, contents])
    return groups


def _cut(blocks: list[Block], empty: set[str]) -> Iterator[Block]:
    """Begin a part at each line that has the label of an empty part, or of the cell's own."""
    own = ELSEWHERE
    for kind, contents in blocks:
        own, start = contents if kind == PART else own, 0
        for found in LABEL.finditer(contents) if kind == "text" else []:
            if _label(found) in empty | {own}:
                if before := contents[start : found.start()].strip():
                    yield [kind, before]
                yield [PART, _label(found)]
                start = found.start()
        yield [kind, contents[start:]]


def _label(found: re.Match[str]) -> str:
    return f"({found[1] or found[2]})"
