import os
import shutil
import socket
import subprocess
import sys
import threading
from http.client import HTTPConnection
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

import linreg
from linreg_course import CourseError, sources
from linreg_course.publish import site

PAGE = """\
---
file_format: mystnb
kernelspec: {name: python3, display_name: Python 3}
---
# A page

```{code-cell} ipython3
import os
print("the word is ", end="", flush=True)  # the site must show the two pieces as one line
print(os.environ["WORD"])
```
"""


@pytest.fixture
def checkout(copy_book, tmp_path, monkeypatch):
    """A book of one page, with the real book's settings."""
    root = copy_book(tmp_path / "sources")
    (root / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    (root / "book/index.md").write_text(PAGE)
    monkeypatch.setattr(sources, "ROOT", root)
    monkeypatch.setenv("WORD", "one")
    monkeypatch.chdir(tmp_path)
    return root


@pytest.fixture
def pages(checkout, monkeypatch):
    """Stand in for Jupyter Book, which is slow: each build yields the files of this dictionary."""
    files = {"index.html": "front", "book/old.html": "old"}

    def run(builder, scratch, solutions):
        for name, text in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(text)
        return scratch

    monkeypatch.setattr(site, "run_jupyter_book", run)
    return files


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_build_runs_the_pages_and_writes_nothing_beside_them(checkout, capfd):
    before = snapshot(checkout)
    site.build()
    assert "the word is one" in Path("_build/html/book/index.html").read_text(encoding="utf-8")
    assert snapshot(checkout) == before
    assert "encryption" not in capfd.readouterr().err


def test_a_warning_fails_the_build_and_nothing_is_delivered(checkout, capfd):
    (checkout / "book/index.md").write_text("# A page\n\nSee {eq}`eq-nowhere`.\n")
    with pytest.raises(CourseError, match="did not build"):
        site.build(Path("out"))
    assert "eq-nowhere" in capfd.readouterr().err
    assert snapshot(Path("out")) == {}


def test_plain_jupyter_book_runs_an_unchanged_page_again(checkout):
    program = shutil.which("jupyter-book", path=Path(sys.executable).parent)
    for word in ("one", "two"):
        subprocess.run([program, "build", checkout], env={**os.environ, "WORD": word}, check=True)
    page = checkout / "_build/html/book/index.html"
    assert "the word is two" in page.read_text(encoding="utf-8")


def test_a_rebuild_removes_its_old_pages_and_keeps_the_users_files(pages):
    out = Path("my site")
    (out / "book").mkdir(parents=True)
    (out / "book/notes.txt").write_text("mine")
    site.build(out)
    pages["book/new.html"] = pages.pop("book/old.html")
    pages["index.html"] = "new front"
    site.build(out)
    assert sorted(path.name for path in (out / "book").iterdir()) == ["new.html", "notes.txt"]
    assert (out / "index.html").read_text() == "new front"


def test_a_build_without_solutions_names_the_files_that_it_did_not_write(pages, capsys):
    site.build(Path("out"))
    Path("out/least-squares.pdf").write_text("with solutions")
    site.build(Path("out"), solutions=False)
    assert "free of solutions: least-squares.pdf\n" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["index.html", "book/old.html"])
@pytest.mark.parametrize("built_before", [False, True])
def test_a_build_never_writes_over_a_users_file(pages, name, built_before):
    out = Path("out")
    (out / "book").mkdir(parents=True)
    if built_before:
        site.build(out)
    (out / name).write_text("mine")
    before = snapshot(out)
    with pytest.raises(CourseError, match="is in the way"):
        site.build(out)
    assert snapshot(out) == before


@pytest.mark.parametrize(
    ("out", "cause"),
    [("sources/_toc.yml", "is a file"), ("sources", "mix with"), ("sources/book/site", "mix with")],
)
def test_out_must_be_a_folder_apart_from_the_sources(pages, out, cause):
    with pytest.raises(CourseError, match=cause):
        site.build(Path(out))


@pytest.mark.parametrize(
    "changed",
    ["sources/book/index.md", "sources/_config.yml", "linreg/solvers.py", "out/index.html"],
)
def test_any_change_makes_the_site_out_of_date(pages, tmp_path, monkeypatch, changed):
    shutil.copytree(Path(linreg.__file__).parent, "linreg")
    monkeypatch.setattr(linreg, "__file__", str(tmp_path / "linreg/__init__.py"))
    site.build(Path("out"))
    assert site.is_current(Path("out"))
    with Path(changed).open("a") as file:
        file.write("\n")
    assert not site.is_current(Path("out"))


def test_serve_listens_on_localhost_and_builds_only_after_a_change(pages, checkout, monkeypatch):
    served = []

    def serve_once(server):
        threading.Thread(target=server.handle_request).start()
        connection = HTTPConnection(*server.server_address)
        connection.request("GET", "/")
        served.append((server.server_address[0], connection.getresponse().read()))

    monkeypatch.setattr(ThreadingHTTPServer, "serve_forever", serve_once)
    site.serve(0)
    pages["index.html"] = "rebuilt"
    site.serve(0)
    (checkout / "book/index.md").write_text("# Changed\n")
    site.serve(0)
    assert served == [("127.0.0.1", text) for text in (b"front", b"front", b"rebuilt")]


def test_a_script_is_served_as_one_whatever_the_system_calls_it(pages, monkeypatch):
    types = []

    def serve_once(server):
        threading.Thread(target=server.handle_request).start()
        connection = HTTPConnection(*server.server_address)
        connection.request("GET", "/book/worker.js")
        types.append(connection.getresponse().getheader("Content-Type"))

    monkeypatch.setattr(ThreadingHTTPServer, "serve_forever", serve_once)
    monkeypatch.setattr("mimetypes.guess_type", lambda path: ("text/plain", None))
    pages["book/worker.js"] = ""
    site.serve(0)
    assert types == ["text/javascript"]


def test_a_busy_or_impossible_port_is_refused_before_the_build(pages):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for port in (busy.getsockname()[1], 70000):
            with pytest.raises(CourseError, match=f"cannot use port {port}"):
                site.serve(port)
    assert not Path("_build").exists()
