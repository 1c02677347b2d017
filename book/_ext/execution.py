"""Run every page afresh in every build, and draw its figures in the builder's format."""

import os
import sys
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import nbformat
from docutils import nodes
from jupyter_core.utils import run_sync
from myst_nb.core.execute import inline  # type: ignore[import-untyped]
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from linreg_course import settings
from linreg_course.notebooks import plain

Client = inline.ModifiedNotebookClient
USUAL_IMPORTS = ["pandas", "matplotlib.pyplot"]
# For each library that is slow to import, the part of it that the pages use most.
SLOW_IMPORTS = {
    "scipy": "scipy.stats",
    "sklearn": "sklearn.linear_model",
    "statsmodels": "statsmodels.formula.api",
}
VARIES = "The exact figures above depend on the processor."


class Kernels:
    """Gives each page a new kernel, which started on another core while the last page ran.

    Starting one and importing the libraries takes longer than many a page does.
    """

    def __init__(self) -> None:
        self.scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        self.spare: Any = None

    def start(self, last_page: nbformat.NotebookNode) -> Any:
        """Start a kernel. Its page will probably need the same libraries as the last one."""
        code = "".join(cell.source for cell in last_page.cells if cell.cell_type == "code")
        modules = USUAL_IMPORTS + [part for name, part in SLOW_IMPORTS.items() if name in code]
        # This way of importing leaves no name behind, so a page must still import what it uses.
        warm_up = ", ".join(f"__import__({module!r})" for module in modules)
        client = Client(
            nbformat.from_dict({"metadata": {"kernelspec": plain.KERNEL}}),  # type: ignore[no-untyped-call]
            # Output arrives in pieces, and myst-nb would break the line at each joint.
            coalesce_streams=True,
            config=plain.ENCRYPTED,
            startup_timeout=600,  # with the imports below, of which the first lists every font
            shutdown_kernel="immediate",  # unloading the libraries would take a second a page
            extra_arguments=[f"--IPKernelApp.code_to_run={warm_up};"],
        )
        client.create_kernel_manager()
        client.start_new_kernel(cwd=mkdtemp(dir=self.scratch.name))
        return client

    def client_for(self, notebook: nbformat.NotebookNode, **options: Any) -> Any:
        client = self.spare or self.start(notebook)
        is_timed = any("timing" in cell.metadata.get("tags", []) for cell in notebook.cells)
        self.spare = None if is_timed else self.start(notebook)
        for name, value in {"nb": notebook, **options}.items():
            setattr(client, name, value)
        client.start_new_kernel_client()
        return client

    def close(self, app: Sphinx, error: Exception | None) -> None:
        if self.spare:
            run_sync(self.spare.km.shutdown_kernel)(now=True)
        self.scratch.cleanup()


def prepare_kernels(app: Sphinx) -> None:
    settings.use_defaults()
    os.environ["LINREG_FIGURE_FORMAT"] = "pdf" if app.builder.format == "latex" else "svg"
    kernels = Kernels()
    inline.ModifiedNotebookClient = kernels.client_for  # myst-nb has no setting for this
    app.connect("build-finished", kernels.close)


def every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    """Call all pages outdated: Sphinx cannot see that a change in linreg moves an output."""
    return env.found_docs


def write_in_parallel(app: Sphinx, env: BuildEnvironment) -> None:
    """Once every page has run, use all the cores. Sphinx forks, which is safe only on Linux."""
    if sys.platform == "linux":
        app.parallel = len(os.sched_getaffinity(0))


def note_what_varies(app: Sphinx, doctree: nodes.document) -> None:
    for cell in doctree.findall(nodes.container):
        if "tag_machine-dependent" in cell["classes"]:
            note = nodes.paragraph("", VARIES, classes=["varies"])
            cell.parent.insert(cell.parent.index(cell) + 1, note)


def show_progress(app: Sphinx, docname: str, source: list[str]) -> None:
    """Name the page that is running, which a quiet build would not."""
    if app.quiet:
        print(" ", docname, file=sys.stderr)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", prepare_kernels)
    app.connect("env-get-outdated", every_page)
    app.connect("env-updated", write_in_parallel)
    app.connect("source-read", show_progress)
    app.connect("doctree-read", note_what_varies)
    # Some pages measure time, so no two may run at once.
    return {"parallel_read_safe": False}
