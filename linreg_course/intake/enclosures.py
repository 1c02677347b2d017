"""Bring to the marker the photographs and documents that a student sent beside a notebook."""

import base64
import dataclasses
import re
from urllib.parse import unquote

from linreg_course.intake import layout
from linreg_course.intake.answers import Answer
from linreg_course.record.store import File, Record

KINDS = re.compile(r"\.(jpe?g|png|gif|webp|svg|heic|pdf|docx?|odt)$", re.I)
# By ending. The module mimetypes would give other answers on other systems.
PICTURES = {
    "png": "png",
    "jpg": "jpeg",
    "jpeg": "jpeg",
    "gif": "gif",
    "webp": "webp",
    "svg": "svg+xml",
}
POINTER = re.compile(r"\[Sent beside the notebook: `.*")
UNNAMED = "[See the files that were sent beside the notebook.]"


def enclose(
    written: dict[str, Answer], files: dict[str, File], resent: set[str], record: Record
) -> dict[str, Answer]:
    """Add files to one student's written answers, which are by exercise.

    A picture is shown in the answer that names it. Any other file may hold the answers that have
    no words, so those point to it, and wait for a marker. The pointer to a file that was sent again
    has its key, so that the mark for the earlier version does not count.
    """
    found, unplaced = dict(written), []
    for name, file in sorted(files.items()):
        naming = [key for key, answer in written.items() if _names(answer, name)]
        if not (naming and is_picture(name)):
            unplaced.append(f"`{file.name}` ({file.key})" if name in resent else f"`{file.name}`")
            continue
        picture = data_url(name, record.contents(file))
        for key in naming:
            found[key] = dataclasses.replace(found[key], images=[*found[key].images, picture])
    pointer = f"[Sent beside the notebook: {', '.join(unplaced)}]"
    for key, answer in found.items():
        if unplaced and not answer.text:
            blocks = [*layout.without_parts(answer.blocks), ["text", UNNAMED]]
            found[key] = dataclasses.replace(answer, text=[pointer], blocks=blocks)
    return found


def is_picture(name: str) -> bool:
    return _ending(name) in PICTURES


def data_url(name: str, data: bytes) -> str:
    return f"data:image/{PICTURES[_ending(name)]};base64,{base64.b64encode(data).decode()}"


def _ending(name: str) -> str:
    return name.rpartition(".")[2].lower()


def numbered(files: dict[str, bytes]) -> dict[str, bytes]:
    """Return files under names such as file-1.pdf, since their own may name the student."""
    names = (f"file-{count}.{_ending(name)}" for count, name in enumerate(files, 1))
    return dict(zip(names, files.values(), strict=True))


def without_names(words: str) -> str:
    """Return an answer's words without the paths of files, which may name the student."""
    return POINTER.sub(UNNAMED, words)


def _names(answer: Answer, name: str) -> bool:
    mention = re.compile(rf"(?<![\w-])(?<!attachment:){re.escape(name)}", re.I)
    return any(mention.search(unquote(paragraph)) for paragraph in answer.text)
