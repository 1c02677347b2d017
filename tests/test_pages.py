"""The rules of docs/writing.md that a program can check."""

import re

import nbformat
import pytest

from linreg_course import sources

WITH_CODE = [page for page in sources.pages() if sources.has_code(page)]
PANEL_BY_SIDE = (
    r"\b((left|right)(most|-hand)?|upper|lower|top|bottom)\s+(panel|picture)"
    r"|\b(left(most|-hand)?|right(most|-hand))\s+plot"
    r"|\b(panel|plot|picture)s?\s+(on|at|to)\s+the\s+(left|right)\b"
)
SIDE = r"\b(on|at) the (left|right)\b|\b(left|right)[:)]|\b(top|bottom) row"
pytestmark = pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.stem)


def cells_and_outputs(page):
    cells = [cell for cell in sources.read(page).cells if cell.cell_type == "code"]
    recorded = nbformat.read(sources.recording_of(page), as_version=4).cells
    outputs = [cell.outputs for cell in recorded if "eval" not in cell.metadata]
    return zip(cells, outputs, strict=True)


def tags(cell):
    return set(cell.metadata.get("tags", []))


def test_only_a_timing_is_exempt_from_all_checks(page):
    for cell, _ in cells_and_outputs(page):
        assert "NBVAL" not in cell.source.upper()
        if "timing" in tags(cell):
            assert re.search(r"time|seconds|perf_counter", cell.source), cell.source


def test_a_machine_dependent_output_is_guarded_by_the_next_cell(page):
    cells = [cell for cell, _ in cells_and_outputs(page)]
    for cell, following in zip(cells, [*cells[1:], cells[-1]], strict=True):
        if "machine-dependent" in tags(cell):
            assert "remove-cell" in tags(following), cell.source


def test_a_cell_that_the_reader_does_not_see_holds_assertions_and_prints_nothing(page):
    for cell, outputs in cells_and_outputs(page):
        if "remove-cell" in tags(cell):
            assert "assert" in cell.source
            assert outputs == []


def test_every_figure_has_alt_text(page):
    for cell, outputs in cells_and_outputs(page):
        if "<Figure size" in str(outputs):
            assert cell.metadata.get("mystnb", {}).get("image", {}).get("alt"), cell.source


def test_no_panel_is_named_by_its_side_since_a_phone_stacks_them(page):
    for cell in sources.read(page).cells:
        shown = cell.metadata.get("mystnb", {})
        caption = shown.get("figure", {}).get("caption", "")
        prose = cell.source if cell.cell_type == "markdown" else str(shown)
        assert not re.search(PANEL_BY_SIDE, prose, re.IGNORECASE), prose
        assert not re.search(SIDE, caption, re.IGNORECASE), caption


def test_visible_code_fits_the_column(page):
    for cell, _ in cells_and_outputs(page):
        if not tags(cell) & {"hide-input", "remove-cell"}:
            assert [line for line in cell.source.splitlines() if len(line) > 80] == []
