"""`mark`: serve the page to this machine alone, and write the results when it stops.

Tornado answers every request in one thread, which is the one that the gradebook belongs to.
"""

import asyncio
import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from linreg_course import CourseError, words
from linreg_course.marking import views
from linreg_course.marking.desk import FAILURES, Desk
from linreg_course.record.store import fingerprint
from linreg_course.reports import terminal

LOOPBACK = "127.0.0.1"
MAX_REQUEST = 1_000_000  # bytes
STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # each system has some of these signals


def mark(folder: Path, port: int = 0, open_browser: bool = True, marker: str = "") -> None:
    """Serve until Ctrl-C, a kill or the closing of the terminal."""
    with Desk(folder, marker) as desk:
        for stop in (s for s in signal.Signals if s.name in STOPS):
            signal.signal(stop, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            asyncio.run(_serve(desk, port, open_browser))
        if desk.gradebook.assignment.share:
            waiting = sum(task.waiting for task in desk.tasks())
            print(f"Answers left to mark: {waiting}. Send the folder {folder} to the instructor.")
            return
        try:
            desk.write()
        except FAILURES as error:
            raise CourseError(
                f"your marks are saved, but the files in {folder} are out of date: {error}. "
                f"Then run: linreg-course grade {words.quoted(folder)}"
            ) from None
        terminal.summarise(desk.gradebook, list(desk.results.values()))


def listen(site: views.Site, port: int) -> tuple[HTTPServer, str]:
    """Start to answer requests, and return the address without its token."""
    try:
        [socket] = bind_sockets(port, LOOPBACK)
    except (OSError, OverflowError) as error:
        raise CourseError(f"cannot use port {port} ({error}); leave out --port") from None
    port = socket.getsockname()[1]
    # The same port has the same token, so a page that is open can still save after a restart.
    site.token = fingerprint(site.desk.gradebook.assignment.secret, "token", port)
    server = HTTPServer(views.application(site), max_body_size=MAX_REQUEST)
    server.add_socket(socket)
    return server, f"http://{LOOPBACK}:{port}"


async def _serve(desk: Desk, port: int, open_browser: bool) -> None:
    site = views.Site(desk)
    _, address = listen(site, port)
    print(f"Mark {desk.gradebook.assignment.name} at {address}{site.url('')}")
    print("Each mark is saved at once. Ctrl-C writes the results and stops.", flush=True)
    if open_browser:  # some browsers do not return until they are closed
        once = f"{address}/open?token={site.opening_token}"
        threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
    await asyncio.Event().wait()
