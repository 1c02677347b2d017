"""Operate each figure to play with, on the site, as a reader would."""

import gzip

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

CHAPTERS = [
    "01-linear-model",
    "04-normal-equation",
    "05-polynomial-regression",
    "06-projection-and-qr",
    "08-svd",
    "10-gradient-descent",
    "12-ridge-regression",
    "14-diagnostics",
    "16-panels",
    "17-shrinkage",
    "18-curves-and-signals",
    "19-other-losses",
    "20-nonlinear",
    "21-bayesian-regression",
]
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
DRAGGED = [  # and how many pixels to the right; the ends of a line move only up and down
    ("01-linear-model", ".handle >> nth=0", 0),
    ("01-linear-model", ".handle >> nth=1", 0),
    ("01-linear-model", ".handle >> nth=2", -40),
    ("06-projection-and-qr", ".turns > svg", -40),
    ("14-diagnostics", ".handle", -40),
]
# Put the controls in every combination of their settings, and return where they have been.
LAYOUTS = """root => {
    const layouts = new Set(), inputs = [...root.querySelectorAll("input[type=range]")];
    const note = () => {
        const origin = root.getBoundingClientRect();
        const parts = root.querySelectorAll("input, .buttons button, .readout");
        const boxes = [...parts].map(part => part.getBoundingClientRect());
        const places = boxes.map(({x, y, height}) => [x - origin.x, y - origin.y, height]);
        layouts.add(places.flat().map(pixels => pixels.toFixed(1)).join());
    };
    const sweep = ([input, ...others]) => {
        if (!input) return note();
        const steps = input.step === "any" ? 3 : input.max - input.min;
        for (let step = 0; step <= steps; step++) {
            input.value = Number(input.min) + (input.max - input.min) * step / steps;
            input.dispatchEvent(new Event("input"));
            sweep(others);
        }
    };
    note();
    sweep(inputs);
    for (const button of root.querySelectorAll("input[type=radio], .buttons button")) {
        button.click();
        note();
        sweep(inputs);
    }
    for (const handle of root.querySelectorAll(".handle"))
        for (const key of ["ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"])
            for (let press = 0; press < 15; press++) {
                handle.dispatchEvent(new KeyboardEvent("keydown", {key, shiftKey: true}));
                note();
            }
    return [...layouts];
}"""
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS)


@pytest.fixture
def visit(new_page, site_url):
    """Open a chapter, and return its figure once the formulas above it have stopped moving it."""

    def open_figure(chapter, **options):
        page = new_page(reduced_motion="reduce", **options)
        page.goto(f"{site_url}book/{chapter}.html")
        page.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready }")
        return page.locator(".linreg-explore")

    return open_figure


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("""async () => {
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    }""")


def drawing(figure):
    return figure.locator(".panes").inner_html()


def middle_of(element):
    element.evaluate("element => element.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag_by_finger(page, path):
    touchscreen = page.context.new_cdp_session(page)
    for step, (x, y) in enumerate(path):
        event = {"type": "touchMove" if step else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        touchscreen.send("Input.dispatchTouchEvent", event)
    touchscreen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def drag_by_mouse(page, path):
    page.mouse.move(*path[0])
    page.mouse.down()
    page.mouse.move(*path[-1], steps=len(path))
    page.mouse.up()


@each_chapter
def test_every_control_changes_the_figure(visit, chapter):
    figure = visit(chapter)
    numbers = {figure.get_by_role("status").inner_text()}
    for slider in figure.get_by_role("slider").all():
        slider.press("Home")
        before = drawing(figure)
        slider.press("ArrowRight")
        assert drawing(figure) != before
        numbers.add(figure.get_by_role("status").inner_text())
        slider.press("End")
    assert len(numbers) > 1
    for radio in figure.get_by_role("radio").all():
        before, was_checked = drawing(figure), radio.is_checked()
        radio.check()
        assert (drawing(figure) == before) == was_checked
    for button in figure.get_by_role("button").all():
        before = drawing(figure)
        if "handle" in (button.get_attribute("class") or ""):
            button.press("Shift+ArrowDown")
        else:
            button.click()
        assert drawing(figure) != before
    assert "NaN" not in figure.locator(".live").inner_html()


@pytest.mark.parametrize(("chapter", "selector", "across"), DRAGGED)
@pytest.mark.parametrize(("drag", "options"), [(drag_by_mouse, {}), (drag_by_finger, PHONE)])
def test_dragging_moves_the_figure_and_not_the_page(
    visit, chapter, selector, across, drag, options
):
    figure = visit(chapter, **options)
    page, target = figure.page, figure.locator(selector)
    x, y = middle_of(target)
    before, scrolled = drawing(figure), page.evaluate("scrollY")
    drag(page, [(x + across * k / 10, y - 3 * k) for k in range(11)])
    page.evaluate("new Promise(requestAnimationFrame)")
    assert drawing(figure) != before
    assert page.evaluate("scrollY") == scrolled
    if "handle" in selector:
        box = target.bounding_box()
        centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        assert centre == pytest.approx((x + across, y - 30), abs=1)

    dropped = drawing(figure)
    page.mouse.move(x + 3, y - 25)
    assert drawing(figure) == dropped


@each_chapter
def test_on_a_phone_it_fits_answers_a_tap_and_passes_axe_in_both_themes(visit, chapter):
    figure = visit(chapter, **PHONE)
    page, before = figure.page, drawing(figure)
    figure.get_by_role("slider").first.tap(position={"x": 60, "y": 14})
    assert drawing(figure) != before
    parts = ".pane, .key span, label, input, .buttons button, .readout div"
    for part in figure.locator(parts).all():
        box = part.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 375
    backgrounds = set()
    for theme in ("light", "dark"):
        page.evaluate("theme => { document.documentElement.dataset.theme = theme }", theme)
        backgrounds.add(figure.locator(".live").evaluate("e => getComputedStyle(e).background"))
        # Left to preload, axe asks for the theme's imported style sheets at a wrong address.
        results = Axe().run(page, context=".linreg-explore", options={"preload": False})
        assert results.violations_count == 0, results.generate_report()
    assert len(backgrounds) == 2


@each_chapter
def test_from_disk_it_runs_and_a_still_stands_in_for_print_and_no_script(new_page, site, chapter):
    address = (site / "book" / f"{chapter}.html").as_uri()
    page, without_scripts = new_page(), new_page(java_script_enabled=False)
    page.goto(address)
    expect(page.locator(".linreg-explore .live")).to_be_visible()
    expect(page.locator(".linreg-explore > img")).to_be_hidden()
    page.emulate_media(media="print")
    without_scripts.goto(address)
    for tab in (page, without_scripts):
        still = tab.locator(".linreg-explore > img")
        expect(still).to_be_visible()
        assert still.evaluate("image => image.naturalWidth") > 300
        expect(tab.locator(".linreg-explore .live")).to_be_hidden()
    html = without_scripts.locator(".linreg-explore").inner_html()
    assert len(gzip.compress(html.encode())) < 60_000


@each_chapter
def test_on_a_phone_the_picture_the_read_out_and_the_controls_share_a_screen(visit, chapter):
    figure = visit(chapter, **PHONE)
    page = figure.page
    header = page.locator(".bd-header-article").bounding_box()["height"]
    for width, height in [(360, 740), (375, 740), (390, 750)]:
        resize(page, width, height)
        assert figure.locator(".live").bounding_box()["height"] <= height - header
    # On a shorter screen the picture may be cut, but not the read-out.
    resize(page, 360, 550)
    readout, controls = (figure.locator(part).bounding_box() for part in (".readout", ".controls"))
    assert 0 < controls["y"] + controls["height"] - readout["y"] < 550 / 2
    sizes = figure.locator(".live :is(text, span, b, button)").evaluate_all(
        "all => all.map(label => parseFloat(getComputedStyle(label).fontSize))"
    )
    assert min(sizes) >= 11


@each_chapter
def test_no_control_moves_whatever_the_setting(visit, chapter):
    figure = visit(chapter)
    for width in (1280, 600, 360):
        resize(figure.page, width, 740)
        assert len(figure.evaluate(LAYOUTS)) == 1, f"at {width} px"


def test_a_line_that_leaves_the_map_is_marked_so(visit):
    figure = visit("01-linear-model")
    right_end, place = figure.locator(".handle").all()[1:]
    expect(place).to_have_text("")
    for _ in range(3):
        right_end.press("Shift+ArrowDown")
    expect(place).to_have_text("off the map")


def test_no_estimate_vanishes_and_the_samples_start_again(visit):
    figure = visit("04-normal-equation")
    first = drawing(figure)
    figure.evaluate("root => root.figure.change({estimates: [[-5, 12], [4, 3]]})")
    expect(figure.locator(".pane > svg .mark-beyond path").first).to_be_visible()
    expect(figure.get_by_text("off the map")).to_be_visible()
    figure.get_by_role("button", name="Start again").click()
    assert drawing(figure) == first


def test_uncorrelated_features_have_a_round_bowl(visit):
    figure = visit("08-svd")
    figure.get_by_role("slider").press("Home")
    box = figure.locator(".pane > svg .mark-ellipse circle").first.evaluate(
        "circle => { const {a, b, c, d} = circle.getCTM(); return [a, b, c, d] }"
    )
    longest, shortest = np.linalg.svdvals(np.reshape(box, (2, 2)))
    assert longest == pytest.approx(shortest, rel=0.02)


def test_the_line_glides_to_the_least_loss(new_page, site_url):
    page = new_page()
    page.goto(f"{site_url}book/01-linear-model.html")
    _, loss, least = page.locator(".linreg-explore .readout b").all()
    assert loss.inner_text() != least.inner_text()
    page.get_by_role("button", name="Slide to the lowest point").click()
    expect(loss).to_have_text(least.inner_text())
