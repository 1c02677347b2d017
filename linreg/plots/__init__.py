"""One look for every figure in the book. Importing this module applies it."""

import inspect
import os
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from linreg import _style
from linreg.plots import _narrow
from linreg.plots.diagnostics import residuals as residuals

BLUE, ORANGE, GREEN, PURPLE, YELLOW, SKY = COLOURS = _style.COLOURS
GREY, INK, MARKERS = _style.GREY, _style.INK, _style.MARKERS


def axes(xlabel: str, ylabel: str, size: tuple[float, float] | None = None, **more: Any) -> Axes:
    """Start a figure with one labelled pair of axes; `more` goes to `Axes.set`."""
    _, ax = plt.subplots(figsize=size)
    ax.set(xlabel=xlabel, ylabel=ylabel, **more)
    return ax


def panels(columns: int, rows: int = 1, height: float = 3.2, **more: Any) -> list[Axes]:
    """Start a figure as wide as the page, and return its panels in reading order."""
    _, grid = plt.subplots(rows, columns, figsize=(7, height), squeeze=False, **more)
    return list(grid.flat)


def show_source(function: Callable[..., Any]) -> None:
    """Show a function's source in a notebook, so that the page cannot drift from the code."""
    from IPython.display import display_markdown

    display_markdown(f"```python\n{inspect.getsource(function)}```", raw=True)  # type: ignore[no-untyped-call]


def _use_style() -> None:
    if "inline" in plt.get_backend():
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        # Vector figures stay sharp on any screen. The PDF build asks for its own format.
        kind = os.environ.get("LINREG_FIGURE_FORMAT", "svg")
        set_matplotlib_formats(kind)  # type: ignore[no-untyped-call]
        if os.environ.get("LINREG_NARROW_FIGURES"):  # set by the build of the site
            _narrow.attach_to_outputs()
    plt.style.use(_style.STYLE)


_use_style()
