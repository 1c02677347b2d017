"""The marking page without a browser: who may ask, and what becomes of each entry."""

import ctypes
import http.client
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from bs4 import BeautifulSoup

from linreg_course.execution import limits
from linreg_course.record import store
from linreg_course.record.assignment import Assignment
from linreg_course.reports import report
from tests.linreg_course.made_up_class import answer, rows, shared_notebook
from tests.linreg_course.marker import Served

STOPS = ["CTRL_BREAK_EVENT"] if sys.platform == "win32" else ["SIGINT", "SIGTERM", "SIGHUP"]
MORE_PAGES = "enclosed", "rubric", "adjust"


def ask(url, form=None, **headers):
    parts = urlsplit(url)
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    with closing(http.client.HTTPConnection(parts.netloc)) as connection:
        method = "GET" if form is None else "POST"
        connection.request(method, f"{parts.path}?{parts.query}", urlencode(form or {}), headers)
        reply = connection.getresponse()
        return SimpleNamespace(status=reply.status, text=reply.read().decode(), head=reply.headers)


def read(url):
    return BeautifulSoup(ask(url).text, "html.parser")


def entry(overview, task="T.4-written"):
    """Open a task's first answer, and return a function that saves its form."""
    address, token = overview.split("/?")
    url = address + read(f"{address}/list?task={task}&{token}").select_one("tbody a")["href"]
    hidden = {field["name"]: field["value"] for field in read(url).select("[type=hidden]")}

    def save(mark, comment="", **more):
        return ask(url, hidden | more | {"mark": mark, "comment": comment})

    return save


def first_row(room):
    return rows(room.folder / "grades.csv")[0]


@pytest.fixture
def served(paper):
    paper.send("a.ipynb", "007")
    paper.grade()
    with closing(Served(paper.folder)) as served:
        yield served


@pytest.fixture
def program(paper):
    """The command itself, and the address that it prints."""
    if sys.platform == "win32" and not ctypes.windll.kernel32.GetConsoleCP():
        pytest.skip("Ctrl-Break can be sent only from a console")
    paper.send("a.ipynb", "007")
    paper.grade()
    command = [Path(sys.executable).with_name("linreg-course"), "mark", paper.folder, "--no-open"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # which Ctrl-Break is sent to
    with subprocess.Popen(command, creationflags=group, **pipes) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def test_every_address_needs_the_token_and_this_machines_name(served):
    for page in ("", "open", "page.js", "names", "list", "answer", "files", "file", *MORE_PAGES):
        for query in ("", "token=", "token=%C3%A9", f"token={served.site.token[:-1]}"):
            for form in (None, {"hide": "yes"}):
                reply = ask(f"{served.address}/{page}?{query}", form)
                assert (reply.status, served.site.token in reply.text) == (403, False)
    assert ask(served.url()).status == 200
    assert ask(served.url(), Host="elsewhere.invalid").status == 403


def test_the_token_that_starts_the_browser_works_once(served):
    once = f"{served.address}/open?token={served.site.opening_token}"
    assert ask(once.replace("/open", "/")).status == 403
    assert served.address + ask(once).head["Location"] == served.url()
    assert ask(once).status == 403


@pytest.mark.parametrize("stop", STOPS)
def test_it_listens_on_loopback_and_writes_the_results_as_it_stops(paper, program, stop):
    process, url = program
    connections = [c for p in limits.process_tree(process.pid) for c in p.net_connections()]
    assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}
    assert entry(url)("2,5", "Nearly.").status == 200
    process.send_signal(getattr(signal, stop))
    assert ("1 graded" in process.communicate()[0], process.returncode) == (True, 0)
    assert (first_row(paper)["T.4"], paper.marking()[0]["mark"]) == ("2.5", "2.5")
    assert "Nearly." in paper.feedback("007")
    assert not (paper.folder / report.OUT_OF_DATE).exists()


def test_results_that_cannot_be_written_are_said_to_be_out_of_date(paper, program):
    process, url = program
    entry(url)("2")
    with store.lock(paper.folder):
        assert "another command" in ask(url, {}).text
        process.send_signal(getattr(signal, STOPS[0]))
        assert ("are out of date" in process.communicate()[0], process.returncode) == (True, 1)
    assert "linreg-course grade" in (paper.folder / report.OUT_OF_DATE).read_text()
    assert paper.grade()["007"]["T.4"] == "2"
    assert not (paper.folder / report.OUT_OF_DATE).exists()


def test_a_port_in_use_is_named(paper, command, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, said = command("mark", paper.folder, "--no-open", "--port", taken.getsockname()[1])
    assert (status, "cannot use port" in said) == (1, True)


def test_an_entry_that_cannot_be_meant_is_refused(paper, served):
    save = entry(served.url())
    for mark in ("4", "-1", "nan", "two", "1/3", "1e99"):
        assert "from 0 to 3" in save(mark).text
    assert "reason" in entry(served.url(), "T.1-code")("1", " ").text
    assert paper.grade()["007"]["status"] == "to mark"


def test_an_overrule_lasts_until_the_answer_changes(paper, served):
    entry(served.url(), "T.2-code")("1.5", "On appeal.")
    paper.send("a.ipynb", "007", "Other words.", hour=1)
    assert paper.grade()["007"]["T.2"] == "1.5"
    assert "On appeal." in paper.feedback("007")
    notebook = paper.essay("007")
    answer("T.2", "# Answer T.2\nloss = ...  # no idea")(notebook)
    paper.hand_in("a.ipynb", notebook)
    assert paper.grade(trust=True)["007"]["status"] == "held"


def test_no_mark_goes_to_an_answer_that_the_marker_has_not_read(paper, served):
    save = entry(served.url())
    paper.send("a.ipynb", "007", "Other words.", hour=1)
    paper.grade()
    assert "another answer" in save("3").text
    assert paper.grade()["007"]["status"] == "to mark"


def test_a_mark_typed_in_the_sheet_meanwhile_is_replaced_only_knowingly(paper, served):
    save = entry(served.url())
    paper.mark("1", comment="Thin.")
    refusal = save("3")
    assert (refusal.status, '1 ("Thin.")' in refusal.text) == (409, True)
    assert save("3", seen=refusal.head["Seen"]).status == 200
    assert paper.grade()["007"]["T.4"] == "3"


def test_a_slip_in_the_sheet_is_shown_and_marking_goes_on(paper, served):
    paper.mark("30")
    assert "row 2: the mark must be" in read(served.url()).select_one(".warning").get_text()
    assert entry(served.url())("3").status == 200
    assert "row 2" in ask(served.url(), {}).text
    paper.mark("")
    assert (ask(served.url(), {}).status, first_row(paper)["T.4"]) == (200, "3")


def test_the_solution_has_the_numbers_of_the_students_own_data(paper, served):
    link = read(served.url()).select_one(".lead a")["href"]
    number = read(served.address + link).select_one("#solution").get_text().split()[-1]
    assert number in "".join(paper.solved("007")["cells"][-1]["source"])
    assert number not in "".join(paper.solved("s002")["cells"][-1]["source"])


def test_a_checked_answer_stands_beside_the_right_value_for_that_student(paper, served):
    x, y = np.random.RandomState(Assignment.load(paper.folder).seed("007")).normal(size=(2, 8))
    link = read(f"{served.address}/list?task=T.2-code&token={served.site.token}").select("tbody a")
    solution = read(served.address + link[0]["href"]).select_one("#solution").text
    assert f"loss = {np.mean((y - x) ** 2)}" in solution


def test_a_restart_on_the_same_port_keeps_the_address(paper, served):
    address = served.url()
    served.close()
    with closing(Served(paper.folder, urlsplit(address).port)):
        assert ask(address).status == 200
        with closing(Served(paper.folder)) as other:
            assert other.site.token not in address


def test_under_anonymous_marking_a_file_is_served_without_its_name(paper):
    folder = "Participant_31_assignsubmission_file"
    paper.send(f"{folder}/Alpha.ipynb", "007", "")
    for name in ("Alpha.pdf", "Alpha.png"):
        (paper.inbox / folder / name).write_text("ABC")
    paper.grade()
    with closing(Served(paper.folder)) as served:
        page = read(served.address + read(served.url()).select_one(".lead a")["href"])
        reply = ask(served.address + page.select_one("a[download]")["href"])
        assert (reply.text, "file-1.pdf" in reply.head["Content-Disposition"]) == ("ABC", True)
        assert page.select_one("#work img")["src"] == "data:image/png;base64,QUJD"
        files = read(served.url("files"))
        file = read(served.address + files.select_one("tbody a")["href"])
        assert "Alpha" not in f"{page}{files}{file}"


def test_under_anonymous_marking_no_page_about_files_has_an_id_or_a_name(paper):
    sent = "Participant_{}_assignsubmission_file/Beta.ipynb".format
    paper.send(sent(31), "s002")
    paper.send(sent(32), "s002", "Whose?")
    paper.send(sent(33), "s002", "Ignored.")
    paper.hand_in("by email from Wei.ipynb", shared_notebook(paper, "4104, 4105"))
    paper.grade(decisions=[(sent(33),)])
    with closing(Served(paper.folder)) as served:
        files = read(served.url("files"))
        links = [served.address + link["href"] for link in files.select("main a")]
        pages = [files, *map(read, links)]
        assert "may belong to a participant" in files.text
        assert "the group of 2 participants" in files.text
        for page in pages:
            assert not re.search(r"\b(s002|4104|4105|Beta|Wei)\b", str(page))
        button = pages[1].select_one(".choices .primary")
        assert ask(links[0], {button["name"]: button["value"]}).status == 200
    assert paper.grade()["s002"]["status"] == "to mark"
