"""Lay a figure out again for a phone, where it would shrink until its labels were unreadable."""

import io
from collections import defaultdict
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import FixedLocator

WIDTH = 4.8  # inches. On a screen of 360 pixels, a label of 10 points is then 10 pixels high.
NARROW_ENOUGH = 5.2  # inches


def attach_to_outputs() -> None:
    """Make the kernel put each wide figure's narrow layout in the metadata of its usual SVG."""
    from IPython.core.getipython import get_ipython

    shell: Any = get_ipython()
    formatter = shell.display_formatter.formatters["image/svg+xml"]
    usual_svg = formatter.lookup_by_type(Figure)

    def both_layouts(figure: Figure) -> tuple[str, dict[str, str]]:
        usual = usual_svg(figure)
        is_wide = figure.get_figwidth() > NARROW_ENOUGH
        return usual, {"narrow": narrow_svg(figure)} if is_wide else {}

    formatter.for_type(Figure, both_layouts)


def narrow_svg(figure: Figure) -> str:
    """Rearrange the figure into one narrow column of panels, and return it as SVG."""
    panels: defaultdict[SubplotSpec, list[Axes]] = defaultdict(list)  # twin axes share a place
    for ax in figure.axes:
        if place := ax.get_subplotspec():
            panels[place].append(ax)
    height = figure.get_figheight()
    if any(place.colspan.start > 0 for place in panels):
        height *= _stack(figure, panels)
    legends = [legend.get_window_extent().width / figure.dpi for legend in figure.legends]
    figure.set_size_inches(max([WIDTH, *legends]), height)  # a legend cannot wrap
    file = io.StringIO()
    figure.savefig(file, format="svg")
    return file.getvalue()


def _stack(figure: Figure, panels: dict[SubplotSpec, list[Axes]]) -> float:
    """Put the panels one below another, and return how many times taller the figure must be."""
    places = sorted(panels, key=lambda place: place.num1)
    shares = [len(place.rowspan) / place.get_gridspec().nrows for place in places]
    for ax, *_ in panels.values():
        _label_shared_axes(ax)
        # A wider panel would get more ticks, whose labels may not fit.
        ax.xaxis.set_major_locator(FixedLocator(ax.get_xticks().tolist()))
    column = figure.add_gridspec(len(places), 1, height_ratios=shares)
    for row, place in enumerate(places):
        for ax in panels[place]:
            ax.set_subplotspec(column[row])
    return sum(shares)


def _label_shared_axes(ax: Axes) -> None:
    """Give a panel the labels that it left to its neighbours."""
    across, up = ax.get_shared_x_axes().get_siblings(ax), ax.get_shared_y_axes().get_siblings(ax)
    if len(across) > 1:
        ax.tick_params(labelbottom=True)
        ax.set_xlabel(ax.get_xlabel() or max(other.get_xlabel() for other in across))
    if len(up) > 1:
        ax.tick_params(labelleft=True)
        ax.set_ylabel(ax.get_ylabel() or max(other.get_ylabel() for other in up))
