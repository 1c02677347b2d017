"""The cells that set a hand-out up in a new kernel, such as Colab's: written, and taken out again.

Each is one function and its call, so it leaves no import on which an answer could come to rely.
"""

import base64
import re
from pathlib import Path

from linreg_course import zips
from linreg_course.exercises.sheets import Exercise

MAX_PACKED = 500_000  # bytes of zipped files, since every student hands them in again
INSTALL = """\
# Run this cell first. It installs the course's package, if that is missing.
def install_the_course(source):
    import importlib.util, site, subprocess, sys

    if importlib.util.find_spec("linreg_course"):
        return
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--", source]
    pip = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if pip.returncode:
        raise RuntimeError(f"the course could not be installed from {{source}}\\n{{pip.stderr}}")
    if site.ENABLE_USER_SITE:  # pip may have just made this folder
        site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()
    print("The course is installed.")


install_the_course({!r})"""
UNPACK = """\
# @title Run this cell too. It writes the files that the questions read.
def unpack_the_files(packed):
    import base64, io, pathlib, zipfile

    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
    for name in archive.namelist():
        if not pathlib.Path(name).exists():
            archive.extract(name)
        elif pathlib.Path(name).read_bytes() != archive.read(name):
            raise FileExistsError(f"you have another {{name}}; rename it, and run this cell again")


unpack_the_files({!r})"""
FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}}  # for Colab, and for Jupyter
NAMES = "(?:install_the_course|unpack_the_files)"
SETUP = re.compile(
    rf"^(?:#.*Run this cell.*\n)?def {NAMES}\(.*\n(?:[ \t].*\n|\n)*|^{NAMES}\(.*\)[ \t]*$\n*", re.M
)


def install(source: str) -> str:
    """Return the code that installs the course. No shell reads `source`."""
    return INSTALL.format(source)


def unpack(exercises: list[Exercise]) -> str:
    """Return the code that writes the students' files; "" if there are none, or too much."""
    paths = {name: Path(e.folder, name) for e in exercises for name in e.public_files}
    packed = zips.pack((name, path.read_bytes()) for name, path in sorted(paths.items()))
    fits = paths and len(packed) <= MAX_PACKED
    return UNPACK.format(base64.b64encode(packed).decode()) if fits else ""


def removed(code: str) -> str:
    """Return a cell without the code above. Anything that a student has added to it stays."""
    return SETUP.sub("", code)
