"""Take the files out of a folder or a zip. Nothing is unpacked to disk."""

import io
import os
import re
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from linreg_course import CourseError
from linreg_course.intake import enclosures, platforms
from linreg_course.record.store import Arrival

MAX_FILE, MAX_BATCH = 20 * 10**6, 10**9  # bytes
MAX_FILES = 5000
MAX_ZIPPED = 50  # files taken from a student's own zip
# What systems and editors leave beside a file. What precedes Zone.Identifier varies.
LITTER = re.compile(r"(^|/)(\.\w|__MACOSX|~\$)|Zone\.Identifier$|(^|/)(Thumbs\.db|desktop\.ini)$")
ENCRYPTED, UTF8 = 0x1, 0x800  # flags of an entry in a zip


class Entry(NamedTuple):
    """A file on disk or in a zip, before it is read."""

    name: str
    size: int
    saved: float
    open: Callable[[], IO[bytes]]
    fault: str = ""


def read(source: Path) -> Iterator[Arrival]:
    """Yield the files of a folder, of a zip, or a file alone."""
    count = size = 0
    for entry in _entries(source):
        count, size = count + 1, size + min(entry.size, MAX_FILE)
        if count > MAX_FILES or size > MAX_BATCH:
            raise CourseError(
                f"{source} is past the limit of {MAX_FILES} files or 1 GB; grade it in parts"
            )
        yield _arrival(entry)
    if not count:
        raise CourseError(f"{source} holds no files")


def _entries(source: Path) -> Iterator[Entry]:
    if not source.is_dir():
        if source.suffix.lower() == ".ipynb":
            yield _on_disk(source, source.name)
            return
        try:
            archive = zipfile.ZipFile(source)
        except zipfile.BadZipFile:
            raise CourseError(f"{source} is not a folder, a notebook or a readable zip") from None
        for entry in _in_zip(archive, ""):
            yield from _unzipped(entry, in_zip=True)
        return
    # One student's folder out of a platform's download still says whose it is.
    own = f"{source.resolve().name}/"
    prefix = own if any(found.platform != "Canvas" for found in platforms.origins(own)) else ""
    source = _without_length_limit(source)
    for path in sorted(source.rglob("*")):
        name = prefix + path.relative_to(source).as_posix().replace("\\", "/")
        if path.is_file() and not (path.is_symlink() or LITTER.search(name)):
            yield from _unzipped(_on_disk(path, name), in_zip=False)


def _without_length_limit(folder: Path) -> Path:
    """Name a folder so that Windows finds the files in it whose paths pass 260 characters."""
    name = str(folder.resolve())
    if sys.platform != "win32" or name.startswith("\\\\?\\"):
        return folder
    return Path(rf"\\?\UNC{name[1:]}" if name.startswith("\\") else rf"\\?\{name}")


def _on_disk(path: Path, name: str) -> Entry:
    name = os.fsencode(name).decode(errors="replace")
    return Entry(name, path.stat().st_size, path.stat().st_mtime, partial(io.FileIO, path))


def _unzipped(entry: Entry, in_zip: bool) -> Iterator[Entry]:
    """Yield an entry, or what is in it if it is a zip."""
    if not entry.name.lower().endswith(".zip"):
        yield entry
    elif in_zip or platforms.origins(entry.name):
        yield from _notebooks_in(entry) or [entry]
    else:
        try:
            archive = zipfile.ZipFile(entry.open())
        except zipfile.BadZipFile:
            yield entry
        else:
            for inner in _in_zip(archive, f"{entry.name}/"):
                yield from _unzipped(inner, in_zip=True)


def _notebooks_in(entry: Entry) -> list[Entry]:
    """Open a student's own zip, which may hold a whole project, and take only what is needed."""
    with suppress(Exception):  # a damaged archive can raise nearly anything
        archive = zipfile.ZipFile(io.BytesIO(_arrival(entry).data))
        inside = list(_in_zip(archive, f"{entry.name}/"))
        notebooks = [found for found in inside if found.name.lower().endswith(".ipynb")]
        enclosed = [found for found in inside if enclosures.KINDS.search(found.name)]
        for chosen in (notebooks + enclosed, notebooks) if notebooks else ():
            if sum(found.size for found in chosen) <= MAX_FILE and len(chosen) <= MAX_ZIPPED:
                return chosen
    return []


def _in_zip(archive: zipfile.ZipFile, prefix: str) -> Iterator[Entry]:
    for info in archive.infolist():
        name, fault = info.filename, ""
        if not info.flag_bits & UTF8:  # macOS and others write UTF-8 without saying so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        if info.flag_bits & ENCRYPTED:
            fault = "its zip has a password; unpack that, and grade the folder"
        saved = time.mktime((*info.date_time, 0, 0, -1))
        name = name.replace("\\", "/")
        if not (LITTER.search(name) or name.endswith("/")):
            yield Entry(prefix + name, info.file_size, saved, partial(archive.open, info), fault)


def _arrival(entry: Entry) -> Arrival:
    data, fault = b"", entry.fault
    if entry.size > MAX_FILE:
        fault = "it is past the limit of 20 MB"
    elif not fault:
        try:
            with entry.open() as file:
                data = file.read(MAX_FILE)
        except NotImplementedError:
            fault = "its zip uses Deflate64 or the like; unpack that, and grade the folder"
        except PermissionError:
            fault = "the grader has no permission to open it"
        except Exception:  # a damaged archive can raise nearly anything
            fault = "it is damaged"
    return Arrival(entry.name, entry.saved, data, fault)
