"""Where the tests run students' code: in the sandbox, or else as `grade --trust` does.

They do without the sandbox wherever bubblewrap is missing, or LINREG_NO_SANDBOX is set.
"""

import os
import shutil
import sys

import pytest

from linreg_course.execution import sandbox
from tests import programs

SANDBOXED = bool(shutil.which("bwrap")) and not os.environ.get("LINREG_NO_SANDBOX")
BOTH_WAYS = [pytest.param(True, id="sandbox"), pytest.param(False, id="trust")]


def need_bubblewrap():
    if sys.platform != "linux":
        pytest.skip("the sandbox needs Linux")
    programs.find("bwrap", hint="install bubblewrap")


def bubblewrap(sandboxed=SANDBOXED):
    """The start of a kernel's command."""
    if not sandboxed:
        return []
    need_bubblewrap()
    return sandbox.command([])
