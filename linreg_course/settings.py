"""Keep a user's own settings out of the kernels that build, record and test the book."""

import atexit
import os
import shutil
import sys
import tempfile
import warnings
from pathlib import Path


def use_defaults() -> None:
    """From now on, this process and its kernels run this Python with no user's settings."""
    from ipykernel.kernelspec import write_kernel_spec

    folder = Path(tempfile.mkdtemp(prefix="linreg-settings-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # A file, not a new folder, in which Matplotlib would list the fonts again. With this back end
    # no window opens. Kernels choose their own.
    (folder / "matplotlibrc").write_text("backend: agg", encoding="utf-8")
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    write_kernel_spec(folder / "kernels" / "python3", overrides={"argv": command})
    os.environ.update(
        MATPLOTLIBRC=str(folder / "matplotlibrc"),
        IPYTHONDIR=str(folder),
        JUPYTER_CONFIG_DIR=str(folder),
        JUPYTER_PATH=str(folder),  # searched before every other place that holds kernels
    )
    for name in ("MPLBACKEND", "PYTHONSTARTUP", "JUPYTER_CONFIG_PATH"):
        os.environ.pop(name, None)
    # On Windows, pyzmq warns that it adds a thread, which does no harm.
    warnings.filterwarnings("ignore", "Proactor event loop", RuntimeWarning)
