"""The time, memory and processes that a submission may use, all its processes taken together."""

import os
import sys
import time
from contextlib import suppress

import psutil

MEMORY, FILE = 2 * 10**9, 50 * 10**6  # bytes
PROCESSES = 64
TICK = 0.1  # seconds between two measurements of a submission
# Even a busy machine gives a ready process this share of a core, at some time within this period.
LEAST_SHARE, ASLEEP = 0.01, 1  # seconds
PATIENCE = 20  # a machine that takes this many times the time limit is too busy to grade on


class KernelFailure(Exception):
    """The code passed a limit, or broke its kernel."""


class MachineFailure(KernelFailure):
    """The grader's machine did not give the code its chance."""


def restrict_this_process() -> None:
    """Have Linux refuse what could do harm between two measurements."""
    if sys.platform == "linux":
        import resource

        for kind, most in [
            (resource.RLIMIT_DATA, MEMORY),
            (resource.RLIMIT_FSIZE, FILE),
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_NPROC, 4096),  # this may count every thread of the instructor's too
        ]:
            with suppress(ValueError):  # the limit is lower already
                resource.setrlimit(kind, (most, most))


def process_tree(pid: int) -> list[psutil.Process]:
    """Return a process and all that descend from it."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def end_with(grader: int) -> None:
    """Wait for the grader's process to end, and then kill this one and all that it started."""
    with suppress(psutil.NoSuchProcess):
        psutil.Process(grader).wait()
    for process in reversed(process_tree(os.getpid())):
        with suppress(psutil.Error):
            process.kill()


class Meter:
    """Counts the time that code computes or sleeps, but not its wait for a processor."""

    def __init__(self, pid: int, seconds: float) -> None:
        self.pid, self.seconds = pid, seconds
        self.measured = time.monotonic()
        self.processes: list[psutil.Process] = []  # as last measured
        self.cpu: float | None = None
        self.used = self.elapsed = self.idle = 0.0

    def check(self) -> None:
        """Raise KernelFailure if a limit is passed. To be called at least once a tick."""
        if (gap := time.monotonic() - self.measured) < TICK:
            return
        self.measured += gap
        self.processes = process_tree(self.pid)
        cpu, resident, ready = 0.0, 0, False
        for process in self.processes:
            with suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])  # its own, and that of children that ended
                resident += process.memory_info().rss
                ready |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        computed, self.cpu = 0 if self.cpu is None else max(cpu - self.cpu, 0), cpu
        awake = min(gap, 5 * TICK)  # a longer gap means that the grader itself was suspended
        self.elapsed += awake
        self.idle = 0 if computed > LEAST_SHARE * awake else self.idle + awake
        # Other systems call a sleeping process "running", so there only its CPU time tells.
        ready &= sys.platform == "linux" or self.idle < ASLEEP
        # Code that is ready to run may be waiting for a processor, so only its CPU time counts.
        self.used += min(computed, gap) if ready else awake

        if len(self.processes) > PROCESSES:
            raise KernelFailure(f"ran more than {PROCESSES} processes at once")
        if resident > MEMORY and sum(map(_proportional_memory, self.processes)) > MEMORY:
            raise KernelFailure("ran out of memory")
        if self.used >= self.seconds:
            raise KernelFailure(f"did not finish in {self.seconds:g} seconds")
        if self.elapsed >= PATIENCE * self.seconds:
            raise MachineFailure("the grader's machine was too busy to run this")


def _proportional_memory(process: psutil.Process) -> int:
    """Return a process's memory, with each page that it shares counted in part. This is slow."""
    with suppress(psutil.Error):
        if sys.platform == "linux":  # elsewhere Python does not fork, so little is shared
            with suppress(psutil.AccessDenied):
                return int(process.memory_full_info().pss)
        return int(process.memory_info().rss)
    return 0
