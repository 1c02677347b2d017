"""Find the programs that some tests need."""

import os
import shutil
import sys

import pytest


def find(*names, hint):
    """Return the path of the first of these on PATH. Without one, skip the test, or fail in CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    give_up(f"{names[0]} is not on PATH; {hint}")


def give_up(reason):
    """Skip the test, or fail it in CI on Linux, where .ci/run installs every program."""
    is_installed = os.environ.get("CI") and sys.platform == "linux"
    (pytest.fail if is_installed else pytest.skip)(reason)
