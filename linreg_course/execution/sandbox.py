"""The bubblewrap command under which students' code runs. It names all that the code can see."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import matplotlib
import matplotlib.font_manager  # saves the list of fonts, which the sandbox cannot do

import linreg
from linreg_course import sources

PACKAGES = [Path(linreg.__file__).parent, sources.PACKAGE]
SYSTEM = ["/etc/ld.so.cache", "/etc/alternatives", "/etc/matplotlibrc"]
SYSTEM += ["/usr/share/fonts", "/usr/share/zoneinfo"]
ARITHMETIC = ("OPENBLAS_", "MKL_", "NPY_")  # variables that choose NumPy's numerical routines
HOME = "/tmp/home"
SCRATCH = str(200 * 10**6)  # bytes
SETTINGS = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",  # as in Jupyter
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "PIP_NO_INDEX": "1",  # so that a notebook's `%pip install` does not wait for the network
    "PYTHONUTF8": "1",  # so that `open` and `print` treat text alike on every system
}


def command(private: list[Path]) -> list[str]:
    """Return the start of a command with no network, and a read-only view of Python alone."""
    pythons = {sys.prefix, sys.base_prefix, str(Path(sys.executable).resolve().parents[1])}
    roots = [Path(root) for root in ("/", "/usr", *sorted(pythons))]
    shown = [root / part for root in roots for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    shown += map(Path, [*SYSTEM, "/usr/local/lib", matplotlib.get_data_path()])
    libraries = [folder for folder in sys.path if folder.endswith("-packages")]
    shown += [*map(Path, libraries), *PACKAGES]
    shown = [path for path in dict.fromkeys(shown) if path.exists()]
    books = [b for path in shown for b in path.glob("python*/*-packages/linreg_course/source")]
    books += [path / "linreg_course/source" for path in shown]
    secrets = {
        path.resolve() for path in [*private, *books, PACKAGES[1] / "source"] if path.exists()
    }

    line = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL"]
    line += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
    for folder in ("/tmp", "/dev/shm"):
        line += ["--size", SCRATCH, "--tmpfs", folder]
    for path in shown:
        line += ["--ro-bind", str(path), str(path)]
    for link in _links(Path(sys.executable)):
        if not any(link.is_relative_to(path) for path in shown):
            line += ["--symlink", str(link.resolve()), str(link)]
    # A secret inside a folder that is shown gets covered up, under each name that leads to it.
    pairs = [(path, s) for path in shown for s in secrets if s.is_relative_to(path.resolve())]
    for secret in sorted({path / s.relative_to(path.resolve()) for path, s in pairs}, reverse=True):
        cover = (
            ["--tmpfs", str(secret), "--remount-ro"]
            if secret.is_dir()
            else ["--ro-bind", "/dev/null"]
        )
        line += [*cover, str(secret)]
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):  # slow to make afresh
        line += ["--ro-bind", str(fonts), f"{HOME}/.cache/matplotlib/{fonts.name}"]
    line += ["--dir", HOME, "--chdir", HOME, "--clearenv"]
    environment = {
        "HOME": HOME,
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "PYTHONPATH": ":".join([*(str(package.parent) for package in PACKAGES), *libraries]),
        # The solution is computed outside the sandbox, and both sides must round alike.
        **{name: value for name, value in os.environ.items() if name.startswith(ARITHMETIC)},
        **SETTINGS,
    }
    for name, value in environment.items():
        line += ["--setenv", name, value]
    return line


def _links(path: Path) -> Iterator[Path]:
    """Yield each name on the way from a link to its file; uv makes links to links."""
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent / path.readlink()))
        yield path


def with_files(line: list[str], files: Mapping[str, Path]) -> list[str]:
    """Finish the command, with the sheet's files in the working folder."""
    for name, path in files.items():
        line = [*line, "--ro-bind", str(path), f"{HOME}/{name}"]
    return [*line, "--remount-ro", "/dev", "--remount-ro", "/"]


def fault(line: list[str]) -> str:
    """Try the sandbox, and say why it cannot be used here; "" if it can."""
    if sys.platform != "linux":
        return "only Linux has the sandbox"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    trial = [*line, sys.executable, "-c", "import IPython, linreg_course"]
    done = subprocess.run(trial, capture_output=True, text=True, env={})
    return (
        f"bubblewrap does not work here ({done.stderr.strip()[-200:]})" if done.returncode else ""
    )
