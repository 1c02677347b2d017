"""Lay an answer out as Jupyter showed it: text, code, output and pictures, in their order."""

import re
from itertools import pairwise
from urllib.parse import unquote

from linreg_course.intake.cells import Cell

# A block is its kind and its contents. The kinds are "text", "code", "output" and "picture".
# A picture's contents are its place among the answer's images, so that it is stored only once.
Block = list[str]
PART = "part"  # a kind that is not shown: the blocks after it are in the part with this label
ATTACHED = re.compile(
    r"!\[[^\]\n]{0,200}\]\(<?(attachment:[^)>\"\n]{1,200})>?(?:\"[^\"\n]*\")?\)"
    r"|<img\b[^<>]{0,200}?src=[\"'](attachment:[^\"'\n]{1,200})[\"'][^<>]{0,200}>"
)


def add_text(blocks: list[Block], paragraphs: list[str], cell: Cell, first_image: int) -> None:
    """Add a text cell. Each picture goes where the text refers to it, or else at the end."""
    places = {name: str(first_image + n) for n, name in enumerate(cell.images)}
    text, start, shown = "\n\n".join(paragraphs), 0, set()
    for found in ATTACHED.finditer(text):
        name = (found[1] or found[2]).strip()
        if place := places.get(name) or places.get(unquote(name)):
            _add_words(blocks, text[start : found.start()])
            blocks.append(["picture", place])
            start = found.end()
            shown.add(place)
    _add_words(blocks, text[start:])
    blocks += [["picture", place] for place in places.values() if place not in shown]


def add_code(blocks: list[Block], cell: Cell, first_image: int) -> None:
    """Add a code cell, and the output that was saved with it."""
    places = {name: str(first_image + n) for n, name in enumerate(cell.images)}
    blocks.append(["code", cell.source])
    for kind, contents in cell.outputs:
        if kind != "picture":
            blocks.append([kind, contents])
        elif contents in places:
            blocks.append([kind, places[contents]])


def without_parts(blocks: list[Block]) -> list[Block]:
    """Return the blocks as they would be if the exercise had no written parts."""
    joined: list[Block] = []
    for previous, (kind, contents) in pairwise([["", ""], *blocks]):
        if kind == "text" and previous[0] == PART:
            _add_words(joined, contents)
        elif kind != PART:
            joined.append([kind, contents])
    return joined


def _add_words(blocks: list[Block], text: str) -> None:
    """Join text to any text above it, so that a macro defined there still applies."""
    if not (text := text.strip()):
        return
    if blocks and blocks[-1][0] == "text":
        text = f"{blocks.pop()[1]}\n\n{text}"
    blocks.append(["text", text])
