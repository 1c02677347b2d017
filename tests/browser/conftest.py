"""Chromium, and the site on localhost. Set LINREG_SITE to a built site to test that one."""

import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import locket
import pytest
from playwright.sync_api import expect, sync_playwright

from linreg_course.publish.site import build
from tests import programs

NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
OTHER_HOST = re.compile(r"^https?://(?!(127\.0\.0\.1|localhost)[:/])")
SUB_PATH = "/least-squares/"  # as on GitHub Pages

expect.set_options(timeout=30_000)  # on a busy machine, a chapter takes over the default 5 seconds


@pytest.fixture(scope="session")
def chromium():
    names = "chromium", "chromium-browser", "google-chrome"
    return programs.find(*names, hint="on Debian: sudo apt-get install chromium")


@pytest.fixture(scope="session")
def site(chromium, tmp_path_factory, worker_id):
    """The folder of the site, built once in a run, by whichever worker asks first."""
    if "LINREG_SITE" in os.environ:
        return Path(os.environ["LINREG_SITE"]).resolve()
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    folder = shared / "site"
    with locket.lock_file(shared / "site.lock"):
        if not folder.exists():
            folder.mkdir()
            build(folder)
    assert (folder / "index.html").exists(), "the site did not build; see the first error"
    return folder


@pytest.fixture(scope="session")
def runtime(site):
    """For the tests that run Python in the page."""
    if not (site / "_static/practice/runtime/course.zip").exists():
        programs.give_up("the site's build could not fetch Python for the browser")


class UnderSubPath(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith(SUB_PATH):
            self.path = "/" + self.path.removeprefix(SUB_PATH)
            super().do_GET()
        else:
            self.send_error(404)

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site_url(site):
    """The site's address, ending in a slash; a chapter is at site_url + "book/NAME.html"."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(UnderSubPath, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


# Not for the whole session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def new_page(browser):
    """Open a tab, with Playwright's context options, such as `has_touch` or `viewport`.

    An error in its console, a missing file or a request to another host fails the test.
    """
    contexts, faults = [], []

    def refuse(route):
        faults.append(f"asked another host for {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error":
            faults.append(f"{message.text} ({message.location['url']})")

    def open_tab(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        contexts.append(context)
        context.route(OTHER_HOST, refuse)
        context.on("console", note)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        return context.new_page()

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    """A tab of desktop size."""
    return new_page()
