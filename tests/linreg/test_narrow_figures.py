"""The layout of a figure for a phone."""

from itertools import pairwise

import matplotlib.pyplot as plt
import pytest

from linreg import plots
from linreg.plots._narrow import WIDTH, narrow_svg


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_panels_stack_in_reading_order_and_each_gets_the_shared_labels():
    panels = plots.panels(2, rows=2, height=5, sharex=True, sharey="row")
    panels[0].set_ylabel("mass")
    panels[2].set(xlabel="year", ylabel="length")
    figure = panels[0].figure
    assert f'width="{WIDTH * 72:g}pt" height="720pt"' in narrow_svg(figure)

    boxes = [ax.get_position() for ax in panels]
    assert all(upper.y0 > lower.y1 for upper, lower in pairwise(boxes))
    assert [ax.get_ylabel() for ax in panels] == ["mass", "mass", "length", "length"]
    assert [ax.get_xlabel() for ax in panels] == ["year"] * 4
    assert all(ax.get_xticklabels() and ax.get_yticklabels() for ax in panels)


def test_twin_axes_stay_together_and_a_colour_bar_stays_beside_its_panel():
    first, second = plots.panels(2)
    twin = first.twinx()
    bar = second.figure.colorbar(second.imshow([[0, 1]], aspect="auto")).ax
    narrow_svg(first.figure)
    assert twin.get_position().bounds == pytest.approx(first.get_position().bounds)
    assert second.get_position().x1 < bar.get_position().x0
    assert bar.get_position().y1 < first.get_position().y0


def test_a_single_panel_keeps_its_height():
    figure = plots.axes("x", "y", size=(7, 3)).figure
    narrow_svg(figure)
    assert list(figure.get_size_inches()) == [WIDTH, 3]


def test_a_long_legend_is_not_cut():
    ax = plots.axes("x", "y")
    for number in range(3):
        ax.plot([0, number], label=f"the curve with slope {number}")
    legend = ax.figure.legend(loc="outside lower center", ncols=3)
    narrow_svg(ax.figure)
    assert WIDTH * ax.figure.dpi < legend.get_window_extent().width <= ax.figure.bbox.width + 1
