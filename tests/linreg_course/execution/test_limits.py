"""The limits hold for all of a submission's processes, and count only its own time."""

import subprocess
import sys
import time
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from linreg_course.execution import limits
from linreg_course.execution.kernel import Kernel
from tests.linreg_course.sandboxes import BOTH_WAYS, bubblewrap

POOL = """
import multiprocessing, time
held = b"1" * 10**8
with multiprocessing.get_context("fork").Pool(4) as pool:
    pool.map(time.sleep, [0.5] * 4, chunksize=1)
"""
CHILDREN = """
import subprocess, sys, time
code = "import time; held = b'1' * {each}; time.sleep(300)"
children = [subprocess.Popen([sys.executable, "-S", "-c", code]) for _ in range({count})]
"""


@pytest.fixture(params=BOTH_WAYS)
def kernel(request, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY", 400 * 10**6)  # the real one takes long to fill
    kernel = Kernel(bubblewrap(request.param), seconds=120)
    yield kernel
    kernel.stop()


def test_memory_is_added_up_over_processes(kernel):
    with pytest.raises(limits.KernelFailure, match="ran out of memory"):
        kernel.run([CHILDREN.format(each=10**8, count=4), "time.sleep(100)"])


@pytest.mark.skipif(sys.platform != "linux", reason="Python forks only on Linux")
def test_shared_pages_count_once(kernel):
    assert kernel.run([POOL]).error == ""


def test_processes_are_counted(kernel, monkeypatch):
    monkeypatch.setattr(limits, "PROCESSES", 6)
    with pytest.raises(limits.KernelFailure, match="more than 6 processes"):
        kernel.run([CHILDREN.format(each=1, count=6), "time.sleep(100)"])
    assert kernel.run(["1"]).error == ""


@pytest.mark.parametrize("end", ["time.sleep(10**6)", "import os; os._exit(1)"])
def test_no_process_outlives_a_kernel_that_hangs_or_crashes(kernel, end):
    before = set(psutil.Process().children(recursive=True))
    kernel.run([CHILDREN.format(each=1, count=2), "time.sleep(0.5)"])
    started = set(psutil.Process().children(recursive=True)) - before
    assert len(started) >= 3
    kernel.seconds = 2
    with pytest.raises(limits.KernelFailure, match=r"did not finish in 2 seconds|crashed"):
        kernel.run([end])
    alive = psutil.wait_procs(started, timeout=10)[1]
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_a_busy_kernel_with_no_sandbox_ends_when_the_grader_is_killed():
    program = (
        "from linreg_course.execution.kernel import Kernel\n"
        "import os\n"
        "kernel = Kernel([], seconds=600)\n"
        f"kernel.run([{CHILDREN.format(each=1, count=1)!r}])\n"
        "print(os.getpid(), flush=True)\n"
        "kernel.run(['while True: pass'])\n"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as launched:
        grader = psutil.Process(int(launched.stdout.readline()))
        started = grader.children(recursive=True)
        time.sleep(0.5)  # until the loop has begun
        grader.kill()
    alive = psutil.wait_procs(started, timeout=10)[1]
    alive = [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    for process in alive:
        process.kill()
    assert len(started) >= 2 and alive == []


def watch(looks):
    """Show a meter a process at each of some (seconds later, seconds computed, status)."""
    clock, process = SimpleNamespace(now=0.0, cpu=0.0), mock.MagicMock()
    process.memory_info().rss = 0
    with (
        mock.patch.object(limits, "time", SimpleNamespace(monotonic=lambda: clock.now)),
        mock.patch.object(limits, "process_tree", lambda pid: [process]),
    ):
        meter = limits.Meter(0, seconds=20)
        for later, computed, status in looks:
            clock.now, clock.cpu = clock.now + later, clock.cpu + computed
            process.cpu_times.return_value = (clock.cpu, 0, 0, 0)
            process.status.return_value = status
            meter.check()
    return meter.used


RUNNING, ASLEEP = psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING


@pytest.mark.parametrize(
    "looks",
    [
        [(0.25, 0.25, RUNNING)] * 6 + [(3600, 1.5, RUNNING)],  # suspended
        [(0.25, 0, ASLEEP)] * 10 + [(3600, 0, ASLEEP)],
        [(0.25, 0.0125, RUNNING)] * 240,  # a twentieth of a core for a minute
    ],
)
def test_three_seconds_of_work_count_as_three_on_a_suspended_or_busy_machine(looks):
    assert watch(looks) == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("look", [(0.25, 0.25, RUNNING), (0.25, 0, ASLEEP), (0.25, 2, RUNNING)])
def test_computing_and_sleeping_both_use_up_the_time(look):
    watch([look] * 78)
    with pytest.raises(limits.KernelFailure, match="did not finish in 20 seconds"):
        watch([look] * 82)


@pytest.mark.parametrize("computed", [0, 0.001], ids=["one sleep", "a loop of sleeps"])
def test_sleep_is_stopped_at_the_limit_where_the_system_calls_it_running(monkeypatch, computed):
    monkeypatch.setattr(limits, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(limits.KernelFailure, match="did not finish in 20 seconds"):
        watch([(0.25, computed, RUNNING)] * 86)


def test_a_machine_that_never_gives_the_code_its_time_is_blamed():
    with pytest.raises(limits.MachineFailure, match="too busy"):
        watch([(0.5, 0.01, RUNNING)] * 801)
