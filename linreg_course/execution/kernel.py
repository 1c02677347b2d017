"""A kernel for one student's code, which is replaced when that code hangs or kills it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import psutil

from linreg_course.execution import limits, sandbox
from linreg_course.execution.blame import Cause
from linreg_course.execution.limits import KernelFailure, MachineFailure
from linreg_course.exercises import reading

# Collecting garbage while the modules load would take a quarter of the start-up time.
SERVE = "import gc; gc.disable(); from linreg_course.execution import shell; shell.serve({})"
MAX_REPLY = 20 * 10**6  # bytes
START_UP = 120  # seconds
MAX_MESSAGE = 300  # characters
KILLED = (-9, 128 + 9)  # the exit status after SIGKILL, of a process and of its sandbox


class Reply(NamedTuple):
    """What came of running a group of cells. The student's code may have forged any of it."""

    error: str  # the first exception in the cells that is the student's own
    results: Any = None  # from `probe.collect`, if a check asked for them
    cause: Cause | None = None  # the machine's failure, if those results rest on one


@dataclass
class Kernel:
    """Runs groups of cells. After a failure, it starts afresh and repeats the cells that ended."""

    bubblewrap: list[str]
    seconds: float  # for each group
    files: Mapping[str, Path] = field(default_factory=dict)  # to be found in its folder
    saved: Mapping[str, str] = field(default_factory=dict)  # as in `Answer.saved`
    cancelled: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.lost: dict[str, Cause] = {}  # names that this machine could not give a value
        self.data_changed = False
        self.ended = 0  # how many cells of the last group ran to their end
        self._history: list[list[str]] = []
        self._running: ExitStack | None = None

    def run(
        self, cells: list[str], request: tuple[Any, ...] = (), after: Sequence[str] = ()
    ) -> Reply:
        """Run some cells, and then fetch the results for a `judge.request`, if there is one.

        `after` holds any of the answer's cells that have been run already.
        """
        while self._running is None:
            self._start()
            for group in self._history:
                try:
                    self._execute(deque(group))
                except KernelFailure:
                    self._history.remove(group)
                    break
        left = deque(cells)
        ran_cleanly = any(self.saved.get(cell) == "" for cell in [*after, *cells])
        try:
            return self._execute(left, request, ran_cleanly)
        finally:
            self.ended = len(cells) - len(left)
            self._history.append(cells[: self.ended] + reading.helpers(cells[self.ended :]))

    def stop(self) -> None:
        """End the kernel, and every process that it started."""
        if self._running is not None:
            self._running.close()
            self._running = None

    def _start(self) -> None:
        self._running, folder = ExitStack(), None
        if self.bubblewrap:
            shell = [sys.executable, "-c", SERVE.format(None)]
            command, environment = sandbox.with_files(self.bubblewrap, self.files) + shell, {}
        else:
            command = [sys.executable, "-c", SERVE.format(os.getpid())]
            environment = os.environ | sandbox.SETTINGS
            scratch = tempfile.TemporaryDirectory(prefix="linreg-", ignore_cleanup_errors=True)
            folder = Path(self._running.enter_context(scratch))
            for name, path in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / name)
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Keep Ctrl-C from it, which would be taken for the student's crash.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        )
        self._seen: set[psutil.Process] = set()  # with no sandbox, these may outlive the kernel
        self._running.callback(self._kill)
        try:
            self._call(limits.Meter(self._process.pid, START_UP), "run", "", None)
        except KernelFailure as failure:
            raise RuntimeError(f"the kernel did not start: {failure}") from None

    def _kill(self) -> None:
        if self._process.poll() is None:
            self._seen.update(limits.process_tree(self._process.pid))
        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()  # psutil makes sure that the id has not gone to another process
        self._process.wait()

    def _execute(
        self, cells: deque[str], request: tuple[Any, ...] = (), ran_cleanly: bool = False
    ) -> Reply:
        """Run the cells, and take each from the queue once it has ended."""
        meter, first = limits.Meter(self._process.pid, self.seconds), ""
        try:
            while cells:
                match self._call(meter, "run", cells[0], self.saved.get(cells[0])):
                    case {"error": str(error)} if error.startswith("MemoryError"):
                        raise KernelFailure("ran out of memory")  # it may be full still, so restart
                    case {"error": str(error), "lost": dict(lost), "data_changed": bool(changed)}:
                        self.lost = {name: _cause(cause) for name, cause in lost.items()}
                        self.data_changed |= changed
                        first = first or error[:MAX_MESSAGE]
                    case _:
                        raise KernelFailure("crashed the kernel")
                cells.popleft()
            if not request:
                return Reply(first)
            return _reply(first, self._call(meter, "collect", ran_cleanly, *request))
        except KernelFailure:
            self.stop()
            raise

    def _call(self, meter: limits.Meter, *call: Any) -> Any:
        """Have the shell call one of its methods, and watch it until it replies."""
        replies: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=_exchange, args=(self._process, call, replies), daemon=True).start()
        reply = None
        while reply is None:
            if self.cancelled.is_set():
                raise CancelledError
            meter.check()
            self._seen.update(meter.processes)
            try:
                reply = replies.get(timeout=limits.TICK)
            except Empty:  # a child may hold the pipe open after the kernel has died
                reply = None if self._process.poll() is None else b""
        with suppress(ValueError, RecursionError):
            return json.loads(reply)
        with suppress(subprocess.TimeoutExpired):
            if self._process.wait(5 * limits.TICK) in KILLED:
                raise MachineFailure("the grader's machine killed it, perhaps for want of memory")
        raise KernelFailure("crashed the kernel")


def _reply(error: str, sent: Any) -> Reply:
    match sent:
        case {"results": results, "cause": cause}:
            return Reply(error, results, _cause(cause) if cause else None)
    return Reply(error)


def _cause(sent: Any) -> Cause:
    match sent:
        case [str(error), str(module)]:
            return Cause(error[:MAX_MESSAGE], module[:MAX_MESSAGE])
    raise KernelFailure("crashed the kernel")


def _exchange(process: Any, call: tuple[Any, ...], replies: SimpleQueue[bytes]) -> None:
    """Write a line and read one. Either may block for as long as the student's code likes."""
    try:
        process.stdin.write(json.dumps(call).encode() + b"\n")
        process.stdin.flush()
        replies.put(process.stdout.readline(MAX_REPLY))
    except OSError:
        replies.put(b"")
