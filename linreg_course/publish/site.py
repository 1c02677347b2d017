"""Build the book's site, and serve it on localhost."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path

import jupyter_book  # noqa: F401  # without it, the command names the extra to install
import yaml

import linreg
from linreg_course import CourseError, sources

DEFAULT_OUT = Path("_build", "html")
# Lists the files that a build wrote, so that the next one replaces those and no others.
RECORD = ".site.json"
# Browsers refuse these files under any other type, and Windows' registry often has another.
TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}


def build(out: Path | None = None, solutions: bool = True) -> None:
    """Run every page, and put the site in `out`. A failed build leaves `out` as it was."""
    out = out or DEFAULT_OUT
    if (out / "book").resolve().is_relative_to((sources.ROOT / "book").resolve()):
        raise CourseError(f"a site in {out} would mix with the book's sources; name another folder")
    prepare(out / RECORD, ["index.html", "book/index.html"])
    inputs = fingerprint(solutions)
    with tempfile.TemporaryDirectory() as scratch:
        deliver(run_jupyter_book("html", Path(scratch), solutions), out / RECORD, inputs)
    others = sorted(_contents(out).keys() - _read(out / RECORD)[1].keys() - {RECORD})
    if others and not solutions:
        print(f"Not from this build, and so not known to be free of solutions: {', '.join(others)}")
    print(f"The site is ready: {(out / 'index.html').resolve().as_uri()}")


def serve(port: int = 8000, solutions: bool = True) -> None:
    """Serve the site until interrupted, after building it if anything has changed."""
    handler = partial(_Handler, directory=DEFAULT_OUT)
    try:
        server = _Server(("127.0.0.1", port), handler)
    except (OSError, OverflowError) as error:
        raise CourseError(f"cannot use port {port} ({error}); choose one with --port") from error
    with server:
        if not is_current(DEFAULT_OUT, solutions):
            build(solutions=solutions)
        print(f"Read it at http://127.0.0.1:{server.server_port}/ (Ctrl+C stops)", flush=True)
        server.serve_forever()


class _Server(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # there it would share a port that is in use


class _Handler(SimpleHTTPRequestHandler):
    def guess_type(self, path: str | os.PathLike[str]) -> str:
        return TYPES.get(Path(path).suffix) or super().guess_type(path)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # or the browser shows the last build
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal quiet."""


def run_jupyter_book(builder: str, scratch: Path, solutions: bool) -> Path:
    """Build from cold in `scratch`, with warnings as errors, and return the folder of results."""
    for page in sources.pages():
        if not page.is_file():
            raise CourseError(f"_toc.yml lists {page}, which does not exist")
    toc = scratch / "_toc.yml"
    toc.write_text(yaml.safe_dump(sources.contents(sources.ROOT)), encoding="utf-8")
    print("Running every page of the book; this takes a few minutes.", flush=True)
    # -B writes no bytecode beside the sources; -P imports nothing from the working folder.
    program = "from jupyter_book.cli.main import main; main()"
    options = ["-q", "-W", "--keep-going", "--builder", builder, "--path-output", str(scratch)]
    options += ["--toc", str(toc)]
    environment = os.environ | {sources.NO_SOLUTIONS: "" if solutions else "1"}
    command = [sys.executable, "-B", "-P", "-c", program, "build", *options, str(sources.ROOT)]
    # What it prints to stdout is about the scratch folder. Faults and progress go to stderr.
    if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode:
        raise CourseError("the book did not build; the cause is above")
    return scratch / "_build" / builder


def fingerprint(solutions: bool = True) -> str:
    """Return a digest of all that decides the site: the book, both packages and the libraries."""
    folders = [sources.ROOT / "book", Path(linreg.__file__).parent, sources.PACKAGE]
    settings = [_digest(sources.ROOT / name) for name in ("_config.yml", "_toc.yml")]
    libraries = sorted(f"{d.name} {d.version}" for d in metadata.distributions())
    files = [_contents(folder) for folder in folders]
    everything = json.dumps([files, settings, libraries, solutions])
    return hashlib.sha256(everything.encode()).hexdigest()


def is_current(out: Path, solutions: bool = True) -> bool:
    """Tell whether `out` holds, whole and unaltered, the site of today's sources."""
    inputs, files = _read(out / RECORD)
    whole = all(_digest(out / name) == files[name] for name in files)
    return whole and inputs == fingerprint(solutions)


def deliver(built: Path, record: Path, inputs: str = "") -> None:
    """Replace the last build's files, in the folder of `record`, by those in `built`."""
    out, files = record.parent, _contents(built)
    prepare(record, [name for name in files if _digest(out / name) != files[name]])
    _, earlier = _read(record)
    for name in earlier.keys() - files.keys():
        if _digest(out / name) == earlier[name]:
            (out / name).unlink()
    for name in files:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(built / name, out / name)
    record.write_text(json.dumps([inputs, files]), encoding="utf-8")


def prepare(record: Path, names: Iterable[str]) -> None:
    """Make the folder of `record`; raise if one of `names` is there, not as a build left it."""
    out = record.parent
    if out.is_file():
        raise CourseError(f"{out} is a file; name a folder")
    out.mkdir(parents=True, exist_ok=True)  # if this fails, better now than after the build
    if out.resolve() == (sources.ROOT / DEFAULT_OUT).resolve():
        return  # a plain `jupyter-book build` writes here too, and keeps no record
    _, earlier = _read(record)
    for name in names:
        if (out / name).exists() and _digest(out / name) != earlier.get(name):
            raise CourseError(
                f"{out / name} is in the way: no build wrote it, or it has been edited since; "
                "move it, or build somewhere else"
            )


def _read(record: Path) -> tuple[str, dict[str, str]]:
    try:
        inputs, files = json.loads(record.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return "", {}
    return inputs, files


def _contents(folder: Path) -> dict[str, str]:
    paths = (p for p in sorted(folder.rglob("*")) if p.is_file() and "__pycache__" not in p.parts)
    return {path.relative_to(folder).as_posix(): _digest(path) for path in paths}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
