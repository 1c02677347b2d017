"""Drive Firefox and WebKit. Playwright drives only its own builds, so this speaks WebDriver."""

import http.client
import itertools
import json
import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import psutil
import websocket

from tests import programs

PATIENCE = 300  # seconds; Python starts slowly on a busy machine
LISTENING = "WebDriver BiDi listening on "
WEBKIT_HINT = "on Debian: sudo apt-get install webkit2gtk-driver xvfb xauth"


class Tab:
    """A browser's one tab. Each engine adds `goto`, `evaluate`, `perform` and `take_errors`."""

    def until(self, expression):
        """Wait for some JavaScript to be true, and return its value. `$` finds an element."""
        return self.evaluate(f"""(async $ => {{
            for (const end = Date.now() + {PATIENCE}e3; Date.now() < end; ) {{
                const value = {expression};
                if (value) return value instanceof Object || value;
                await new Promise(wake => setTimeout(wake, 50));
            }}
            throw new Error("never true: " + {json.dumps(expression)});
        }})(selector => document.querySelector(selector))""")

    def focus(self, selector):
        self.until(f"($({selector!r})?.focus(), document.activeElement.matches({selector!r}))")

    def type(self, keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.perform([{"type": "key", "id": "keyboard", "actions": strokes}])


class FirefoxTab(Tab):
    """A tab that is driven by WebDriver BiDi. It notes every error of a script."""

    def __init__(self, connection):
        self.connection, self.numbers, self.errors = connection, itertools.count(), []
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.send("session.subscribe", events=["log.entryAdded"], contexts=[self.context])

    def send(self, method, **params):
        command = {"id": next(self.numbers), "method": method, "params": params}
        self.connection.send(json.dumps(command))
        while (reply := json.loads(self.connection.recv()))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, script):
        target = {"context": self.context}
        outcome = self.send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return outcome["result"].get("value")

    def perform(self, actions):
        self.send("input.performActions", context=self.context, actions=actions)

    def take_errors(self):
        errors, self.errors = self.errors, []
        return errors


class WebKitTab(Tab):
    """A tab that is driven by classic WebDriver, which does not report the errors of scripts."""

    def __init__(self, port, driver):
        self.port, self.driver, self.session = port, driver, "/session"
        wanted = {"alwaysMatch": {"timeouts": {"script": 2000 * PATIENCE}}}
        self.session += "/" + self.send("", capabilities=wanted)["sessionId"]

    def send(self, path, method="POST", **params):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, 2 * PATIENCE)) as server:
            body = json.dumps(params) if method == "POST" else None
            server.request(method, self.session + path, body)
            response = server.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def goto(self, url):
        self.send("/url", url=url)

    def evaluate(self, script):
        return self.send("/execute/sync", script=f"return {script}", args=[])

    def perform(self, actions):
        self.send("/actions", actions=actions)

    def take_errors(self):
        return []

    def cpu_in_a_second(self):
        """Return the CPU time that the browser's processes use in the next second."""
        before = self.cpu_seconds()
        time.sleep(1)
        return sum(used - before.get(pid, 0) for pid, used in self.cpu_seconds().items())

    def cpu_seconds(self):
        """Return the CPU time that each of the browser's processes has used, by its id."""
        used = {}
        for process in self.driver.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                used[process.pid] = sum(process.cpu_times()[:2])
        return used


@contextmanager
def firefox(profile):
    program = programs.find("firefox-esr", "firefox", hint="on Debian: apt-get install firefox-esr")
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    command += ["--offline", "about:blank"]  # it still reaches localhost, and nothing else
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if line.startswith(LISTENING))
            url = line.removeprefix(LISTENING).strip() + "/session"
            options = {"timeout": 2 * PATIENCE, "suppress_origin": True}
            with closing(websocket.create_connection(url, **options)) as connection:
                yield FirefoxTab(connection)
        finally:
            process.terminate()


@contextmanager
def webkit(profile):
    program = programs.find("WebKitWebDriver", hint=WEBKIT_HINT)
    screen = programs.find("xvfb-run", hint=WEBKIT_HINT)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [screen, "--auto-servernum", program, f"--port={port}"]
    # With no graphics card, compositing a progress bar takes more time than starting Python.
    settings = {"HOME": str(profile), "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    with psutil.Popen(command, env=os.environ | settings) as driver:
        try:
            wait_until_listening(port, driver)
            yield WebKitTab(port, driver)
        finally:
            for process in driver.children(recursive=True):  # xvfb-run then tidies up and ends
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


def wait_until_listening(port, driver):
    deadline = time.monotonic() + PATIENCE
    while driver.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise RuntimeError("WebKit's driver did not start; see what it printed")
