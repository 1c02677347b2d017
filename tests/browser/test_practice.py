"""Work on a sheet in the page, as a reader does."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_pages import faults

SHEET = "book/exercises/sheet-01.html"
RIGHT = "residuals = [1, -1, 2, -1]\nloss = 7 / 4"
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
PATIENCE = 120_000  # milliseconds; Python starts slowly on a busy machine


class Box:
    """The editor of one exercise, with its buttons."""

    def __init__(self, page, number):
        self.all = page.locator(f'[data-exercise="{number}"]')
        self.text = self.all.get_by_role("textbox")
        self.output = self.all.locator(".practice-output")
        self.status = self.all.get_by_role("status")

    def button(self, name):
        return self.all.get_by_role("button", name=name)

    def write(self, code):
        self.text.focus()
        self.all.locator(".prism-code-editor").wait_for()
        self.text.fill(code)

    def says(self, words):
        expect(self.status).to_contain_text(words, timeout=PATIENCE)


@pytest.fixture
def sheet(page, site_url, runtime):
    page.goto(site_url + SHEET)
    return page


def test_nothing_is_fetched_until_it_is_wanted(page, site_url, runtime):
    fetched = []
    page.context.on("request", lambda request: fetched.append(request.url))
    page.goto(site_url + SHEET, wait_until="networkidle")
    assert not [url for url in fetched if "/runtime/" in url or url.endswith(".json")]
    Box(page, "1.1").write("1")
    assert all("/editor/" in url for url in fetched if "/runtime/" in url)


def test_a_verdict_below_the_screen_is_shown_and_earlier_functions_are_known(sheet):
    Box(sheet, "1.2").write("def twice(x):\n    return 2 * x")
    box = Box(sheet, "1.3")
    box.write("print(twice(21))")
    box.text.evaluate("text => text.scrollIntoView({block: 'end', behavior: 'instant'})")
    sheet.keyboard.press("Shift+Enter")
    box.says("Finished")
    expect(box.output).to_have_text("42")
    expect(box.status).to_be_in_viewport(ratio=1)


def test_by_keyboard_alone_an_answer_is_typed_checked_and_kept(sheet, site_url):
    box, keys = Box(sheet, "1.2"), sheet.keyboard
    box.write("")
    keys.type("def predict(X, theta):\nreturn theta[0] + X @ theta[1:]")  # the editor indents
    keys.press("Control+Enter")
    expect(box.all.get_by_role("progressbar")).to_be_visible()
    box.says("✓ correct")
    keys.press("Escape")
    keys.press("Tab")
    expect(box.button("Check")).to_be_focused()

    sheet.reload()
    expect(box.text).to_have_value(re.compile(r"\n    return theta\[0\] \+ X @ theta\[1:\]$"))
    box.says("✓ correct")
    expect(sheet.locator("section.practice-solved > h2")).to_contain_text(["Exercise 1.2"])

    sheet.goto(site_url + "book/index.html")
    expect(sheet.locator(".practice-progress")).to_contain_text("You have solved 1 of")
    assert faults(sheet) == []
    sheet.get_by_role("link", name="Go on with 1.1").click()
    sheet.wait_for_url("**/sheet-01.html#exercise-1-1")
    expect(Box(sheet, "1.1").text).to_be_in_viewport()


def test_on_a_phone_verdicts_output_and_errors_are_shown_as_text(new_page, site_url, runtime):
    page = new_page(**PHONE)
    page.goto(site_url + SHEET)
    first, second, third = (Box(page, number) for number in ("1.1", "1.2", "1.3"))
    first.text.tap()
    first.write(RIGHT)
    first.button("Check").tap()
    first.says("✓ correct")
    second.write("print('<b>bold</b>')\nraise ValueError('<i>' + 200 * 'x')")
    second.button("Run").tap()
    second.says("raised an error")
    expect(second.output).to_contain_text("<b>bold</b>\nLine 2: raise ValueError")
    expect(second.all.locator(".practice-fault")).to_contain_text("raise ValueError")
    third.write("import pandas")
    third.button("Check").tap()
    third.says("Use the sheet's notebook")
    assert faults(page) == []

    first.write(RIGHT + " + 1")
    first.button("Check").click()
    first.says("✗ loss is 2.75")
    expect(page.locator(".practice-solved")).to_have_count(0)


def test_an_endless_loop_is_stopped_and_the_next_in_line_runs(sheet):
    looping, waiting = Box(sheet, "1.2"), Box(sheet, "1.1")
    looping.write("while True:\n    print('again')")
    sheet.keyboard.press("Shift+Enter")
    expect(looping.output).to_contain_text("left out", timeout=PATIENCE)
    # With a node for each piece of output, such a loop freezes the page.
    assert looping.output.evaluate("output => output.childNodes.length") == 1
    waiting.write(RIGHT)
    waiting.button("Check").click()
    waiting.says("Waiting")
    looping.button("Stop").press("Enter")
    looping.says("Stopped")
    expect(looping.button("Run")).to_be_focused()
    waiting.says("✓ correct")


def test_reset_asks_first(sheet):
    box = Box(sheet, "1.1")
    starter = box.text.input_value()
    box.write("mine = 1")
    sheet.once("dialog", lambda dialog: dialog.dismiss())
    box.button("Reset").click()
    expect(box.text).to_have_value("mine = 1")
    sheet.once("dialog", lambda dialog: dialog.accept())
    box.button("Reset").click()
    expect(box.text).to_have_value(starter)
    sheet.reload()
    expect(box.text).to_have_value(starter)


def test_two_tabs_do_not_undo_each_others_work(sheet):
    other = sheet.context.new_page()
    other.goto(sheet.url)
    Box(other, "1.1").write("first = 1")
    expect(Box(sheet, "1.1").text).to_have_value("first = 1")
    Box(sheet, "1.2").write("second = 2")
    other.reload()
    expect(Box(other, "1.1").text).to_have_value("first = 1")
    expect(Box(other, "1.2").text).to_have_value("second = 2")


def test_a_tick_stands_only_for_the_code_that_was_checked(sheet):
    other = sheet.context.new_page()
    other.goto(sheet.url)
    box, twin = Box(sheet, "1.1"), Box(other, "1.1")
    held = []
    sheet.route("**/sheet-01.json", lambda route: held.append(route))
    box.write(RIGHT)
    box.button("Check").click()
    twin.write("loss = 0")
    expect(box.text).to_have_value("loss = 0")
    held[0].continue_()
    box.says("changed during the check")
    for tab in (sheet, other):
        expect(tab.locator(".practice-solved, .practice-right")).to_have_count(0)

    box.write(RIGHT)
    box.button("Check").click()
    twin.says("✓ correct")
    twin.write(RIGHT + " + 1")
    for tab in (sheet, other):
        Box(tab, "1.1").says("Edited since it was correct")
        expect(tab.locator(".practice-solved")).to_have_count(0)
    twin.write(RIGHT)
    box.says("✓ correct")
    expect(sheet.locator("section.practice-solved")).to_have_count(1)


def test_an_answer_that_needs_another_library_gets_a_notice_and_no_cross(sheet):
    box = Box(sheet, "1.1")
    box.write(f"import sklearn\n{RIGHT}")
    box.button("Check").click()
    box.says("cannot be checked here")
    expect(box.status).not_to_contain_text("✗")
    expect(sheet.locator(".practice-wrong, .practice-solved")).to_have_count(0)
    with sheet.expect_download() as download:
        box.status.get_by_role("link", name="the sheet's notebook").click()
    assert "import sklearn" in download.value.path().read_text(encoding="utf-8")


def before_the_worker(page, site, script):
    """Make the worker's browser look like another."""
    source = (site / "_static/practice/worker.js").read_text(encoding="utf-8")
    page.context.route(
        "**/worker.js*",
        lambda route: route.fulfill(body=f"{script};\n{source}", content_type="text/javascript"),
    )


@pytest.mark.parametrize(("touch_points", "avoids"), [(5, True), (0, False)], ids=["iPad", "Mac"])
def test_pyodide_knows_an_ipad_from_a_mac(sheet, site, touch_points, avoids):
    # Pyodide calls `compile` only for the module that crashes an iPad.
    script = """
        Object.defineProperty(navigator, "platform", {value: "MacIntel"});
        const {compile} = WebAssembly;
        WebAssembly.compile = bytes => (self.hasCompiled = true) && compile(bytes)"""
    before_the_worker(sheet, site, script)
    sheet.evaluate(
        "value => { Object.defineProperty(navigator, 'maxTouchPoints', {value}) }", touch_points
    )
    box = Box(sheet, "1.1")
    box.write(RIGHT)
    box.button("Check").click()
    box.says("✓ correct")
    assert sheet.workers[0].evaluate("!self.hasCompiled") == avoids


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("delete self.WebAssembly", "WebAssembly switched off"),
        ("WebAssembly.instantiateStreaming = async () => { throw Error('too old') }", "too old"),
    ],
)
def test_a_browser_that_cannot_start_python_says_why(sheet, site, script, cause):
    before_the_worker(sheet, site, script)
    box = Box(sheet, "1.1")
    box.button("Check").click()
    box.says(cause)


def test_leaving_the_page_stops_its_code(sheet):
    box = Box(sheet, "1.1")
    box.write("while True: pass")
    with sheet.expect_worker() as started:
        box.button("Run").click()
    with started.value.expect_event("close"):
        sheet.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")
    box.says("Stopped")


def test_when_python_cannot_be_fetched_the_reader_is_told_and_may_try_again(
    browser, site_url, runtime
):
    with browser.new_context() as context:  # not `page`, which fails at any missing file
        context.route("**/*.wasm", lambda route: route.abort(), times=1)
        page = context.new_page()
        page.goto(site_url + SHEET)
        box = Box(page, "1.1")
        box.button("Check").click()
        box.says("Python could not run")
        box.button("Check").click()
        box.says("○ not attempted")


def test_without_the_runtime_the_button_says_why_and_work_is_still_kept(page, site, site_url):
    html = re.sub(r'data-bytes="\d+"', 'data-bytes="0"', (site / SHEET).read_text(encoding="utf-8"))
    page.route(site_url + SHEET, lambda route: route.fulfill(body=html, content_type="text/html"))
    page.goto(site_url + SHEET)
    box = Box(page, "1.1")
    box.text.fill(RIGHT)
    box.button("Check").click()
    box.says("built without Python")
    page.reload()
    expect(box.all.locator(".practice-code pre")).to_have_text(RIGHT)


def test_from_disk_the_button_says_why_it_cannot_run(page, site):
    page.goto((site / SHEET).as_uri())
    box = Box(page, "1.1")
    box.button("Check").click()
    box.says("opened from disk")


def test_without_scripts_solutions_and_hints_are_folded_and_open(new_page, site_url):
    page = new_page(java_script_enabled=False)
    page.goto(site_url + SHEET)
    expect(Box(page, "1.1").button("Check")).to_be_hidden()
    for title in ("Hint", "Solution to exercise 1.1"):
        fold = page.locator("details", has=page.locator("summary", has_text=title)).first
        expect(fold.locator("p").first).to_be_hidden()
        fold.locator("summary").press("Enter")
        expect(fold.locator("p").first).to_be_visible()
