"""Put Python for the browser, NumPy, an editor and this course's code into the site."""

import importlib.metadata
import itertools
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

import pooch

import linreg
from linreg_course import CourseError, sources, zips

# Each is a file's address and its SHA-256. NumPy's wheel must be the one for Pyodide's Python.
PYODIDE = (
    "https://registry.npmjs.org/pyodide/-/pyodide-314.0.7.tgz",
    "66b7949e5a0cba2250b586d7e368bf12fb482800748d182c4618254b685ffaa0",
)
NUMPY = (
    "https://files.pythonhosted.org/packages/03/bb/"
    "0b255999cbec85fd50dbfcbc231f2a4c2ad074e5684621e172ecb3740c42/"
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
)
EDITOR = (
    "https://registry.npmjs.org/prism-code-editor/-/prism-code-editor-5.4.0.tgz",
    "b735273a0e5aeed63492d0e2a18d75e7e72ccbb960e25b55d75fc4be3eddffa2",
)
PYODIDE_FILES = ["*.mjs", "*.wasm", "*.zip", "*.json"]
EDITOR_FILES = ["LICENSE", "dist/*.js", "layout.css", "languages/python.js", "commands/index.js"]


def install(folder: Path) -> int:
    """Fill the folder, and return how many bytes a browser fetches in order to start Python."""
    pyodide, numpy, editor = (fetch(*pin) for pin in (PYODIDE, NUMPY, EDITOR))
    _unpack(pyodide, PYODIDE_FILES, folder)
    _unpack(editor, EDITOR_FILES, folder / "editor")
    _zip(_numpy_files(numpy), folder / "numpy.zip")
    _zip(itertools.chain(course_files(), _mpmath_files()), folder / "course.zip")
    return sum(path.stat().st_size for path in folder.iterdir() if path.suffix in (".wasm", ".zip"))


def fetch(url: str, sha256: str) -> Path:
    """Return a file from the user's cache, after downloading it if it is not there intact."""
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, sha256, path=pooch.os_cache("linreg-course")))
    except (OSError, ValueError) as error:  # no network or no room; not the pinned file
        raise CourseError(f"cannot fetch {url}: {error}") from error


def course_files() -> Iterator[tuple[str, bytes]]:
    """Yield the modules of both packages, but not the book that an installed course carries."""
    for package in (Path(linreg.__file__).parent, sources.PACKAGE):
        for path in sorted(package.rglob("*.py")):
            if not path.is_relative_to(sources.PACKAGE / "source"):
                yield path.relative_to(package.parent).as_posix(), path.read_bytes()


def _mpmath_files() -> Iterator[tuple[str, bytes]]:
    """Yield the modules and the licence of the installed mpmath, which is pure Python."""
    for file in importlib.metadata.files("mpmath") or []:
        if (file.suffix == ".py" and "tests" not in file.parts) or file.stem == "LICENSE":
            yield file.as_posix(), file.read_binary()


def _numpy_files(wheel: Path) -> Iterator[tuple[str, bytes]]:
    """Leave out NumPy's tests and type stubs, which are half of it."""
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if "/tests/" not in name and not name.endswith((".pyi", ".h", ".a", "/")):
                yield name, archive.read(name)


def _unpack(package: Path, patterns: list[str], folder: Path) -> None:
    with tarfile.open(package) as archive:
        for member in archive:
            name = PurePosixPath(member.name).relative_to("package")
            if any(map(name.match, patterns)) and (file := archive.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(file.read())


def _zip(files: Iterable[tuple[str, bytes]], target: Path) -> None:
    target.write_bytes(zips.pack(files))
