"""A reader's work in the page: written answers, the notebook, and the file that carries it all."""

import json

import nbformat
import pytest
from playwright.sync_api import expect

from linreg_course import sources
from linreg_course.exercises import probe, sheets
from tests.browser.conftest import SUB_PATH
from tests.browser.test_pages import faults, settle
from tests.browser.test_practice import RIGHT, SHEET, Box

SECOND_SHEET = "book/exercises/sheet-02.html"
# What the release 548d6ac kept, by exercise. Its keys began with "practice" and the site's path.
RELEASED = {
    "1.1": {"code": RIGHT, "solved": RIGHT},
    "1.2": {"code": "edited = 'θ'", "solved": "def predict(X, theta): ..."},
    "1.3": {"code": "rmse_line = 1"},
    "1.4": {},
    "2.1": {"code": "slope = 1.2"},
}
FULL = """() => {
    for (let size = 2 ** 22, key = 0; size >= 1; )
        try { localStorage.setItem(key++, "x".repeat(size)) } catch { size /= 2 }
}"""
REFUSED = """() => {
    Object.defineProperty(window, "localStorage", {get() { throw new Error("refused") }});
}"""


class Transfer:
    """The buttons that export and load work."""

    def __init__(self, page):
        self.page, self.all = page, page.locator(".practice-transfer")
        self.status = self.all.get_by_role("status")

    def export(self):
        with self.page.expect_download() as download:
            self.all.get_by_role("button", name="Export my work").press("Enter")
        return download.value.path().read_text(encoding="utf-8")

    def load(self, text):
        with self.page.expect_file_chooser() as chooser:
            self.all.get_by_role("button", name="Load my work").press("Enter")
        file = {"name": "work.json", "mimeType": "application/json", "buffer": text.encode()}
        chooser.value.set_files(file)


def work_file(answers, version=1):
    return json.dumps({"format": "least-squares-work", "version": version, "answers": answers})


def written(page, title):
    return page.get_by_role("textbox", name=f"Your written answer to {title}", exact=True)


def notebook_from(download):
    notebook = nbformat.read(download.value.path(), as_version=4)
    nbformat.validate(notebook)
    return notebook


def download_notebook(page):
    with page.expect_download() as download:
        page.locator("a.download-notebook").click()
    return notebook_from(download)


@pytest.fixture
def sheet(page, site_url):
    page.goto(site_url + SECOND_SHEET)
    return page


@pytest.mark.parametrize(
    "source", list(filter(sources.is_sheet, sources.pages())), ids=lambda path: path.stem
)
def test_every_written_answer_has_a_box_and_goes_to_its_own_cell(page, site_url, source):
    page.goto(f"{site_url}book/exercises/{source.stem}.html")
    expected = []
    for exercise in sheets.read(source)[1]:
        for part in exercise.written_parts:
            title = f"{exercise.id} {part.label}".strip()
            written(page, title).fill(f"mine for {title}")
            expected.append((exercise.id, f"{part.label} mine for {title}".strip()))
    expect(page.locator(".practice-written")).to_have_count(len(expected))
    found, number = [], None
    for cell in download_notebook(page).cells:
        assert "Write your answer" not in cell.source
        if heading := sheets.HEADING.match(cell.source):
            number = heading[1]
        if "mine for" in cell.source and cell.cell_type == "markdown":
            found.append((number, cell.source))
    assert found == expected


def test_a_written_answer_is_previewed_and_kept(sheet):
    text = "It is $\\boldsymbol\\theta < \\frac{m}{m-1}$, or \\$5.\n\n$$\\sum_i r_i = 0$$"
    written(sheet, "2.2 (b)").fill(text)
    sheet.reload()
    expect(written(sheet, "2.2 (b)")).to_have_value(text)
    preview = sheet.get_by_role("group", name="Preview of your answer to 2.2 (b)")
    expect(preview.locator("mjx-container")).to_have_count(2)
    expect(preview.locator("mjx-container[display] mjx-munder")).to_be_visible()
    expect(preview).to_contain_text("or $5.")
    assert faults(sheet) == []
    written(sheet, "2.2 (b)").fill("No maths, for $5.")
    expect(preview).to_be_hidden()


def test_a_written_answer_stays_text_and_leaves_the_pages_maths_alone(sheet):
    settle(sheet)
    fetched = []
    sheet.on("request", lambda request: fetched.append(request.url))
    markup = '<img src="bait.png" onerror="document.title = 1"> ![](bait.png) [link](bait.html)'
    formulas = [
        r"\href{bait.html}{x}",
        r"\require{html}\style{background: url(bait.png)}{x}",
        r'\mmlToken{mglyph}[src="bait.png"]{}',
        r'\mmlToken{mi}[href="bait.html" fontfamily="a; background: url(bait.png)"]{x}',
        r"\fcolorbox{red; background: url(bait.png)}{red}{x}",
        r"\color{red; background: url(bait.png)} x",
        r"\begin{equation} x \tag{1}\label{bait} \end{equation}",
        r"\eqref{bait}",
        r"\def\forever{\forever}\forever",
        r"\def\theta{7}",
    ]
    written(sheet, "2.2 (b)").fill(markup + "".join(f" $${tex}$$" for tex in formulas))
    preview = sheet.get_by_role("group", name="Preview of your answer to 2.2 (b)")
    expect(preview.locator("mjx-container, .practice-bad-tex")).to_have_count(len(formulas))
    expect(preview).to_contain_text("maximum macro substitution count exceeded")
    expect(preview).to_contain_text(markup)
    expect(preview.locator("a, img, [href], [src], [id], [style*=url]")).to_have_count(0)
    assert "3B8" in sheet.evaluate(r"MathJax.tex2mml('\\theta')")
    assert not [url for url in fetched if "bait" in url]


@pytest.mark.parametrize("way", ["click", "middle click", "new tab", "save link as"])
def test_the_notebook_comes_with_the_readers_answers(page, site_url, way):
    page.goto(site_url + SHEET)
    Box(page, "1.1").text.fill(RIGHT + "  # θ")
    link = page.locator("a.download-notebook")
    page.wait_for_function("link => link.protocol === 'blob:'", arg=link.element_handle())
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    page.context.on("page", lambda tab: tab.on("download", lambda got: downloads.append(got)))
    if way == "save link as":  # the browser fetches the address, and tells the page nothing
        text = link.evaluate("async link => (await fetch(link.href)).text()")
    else:
        if way == "new tab":
            link.evaluate("link => { open(link.href) }")
        else:
            link.click(button="middle" if way == "middle click" else "left")
        for _ in range(600):
            if not downloads:
                page.wait_for_timeout(50)
        assert way == "new tab" or downloads[0].suggested_filename == "sheet-01.ipynb"
        text = downloads[0].path().read_text(encoding="utf-8")
    notebook = nbformat.reads(text, as_version=4)
    nbformat.validate(notebook)
    cells = [cell.source for cell in notebook.cells if cell.source.startswith("# Answer")]
    assert cells[0].endswith("# θ") and probe.run(cells[0])["loss"] == 1.75
    assert cells[1].endswith("...")


def test_a_notebook_that_cannot_be_fetched_is_reported_and_tried_again(browser, site_url):
    with browser.new_context() as context:  # not `page`, which fails at any missing file
        context.route("**/*.ipynb", lambda route: route.abort(), times=2)
        page, alerts = context.new_page(), []
        page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.accept()))
        page.goto(site_url + SECOND_SHEET)
        written(page, "2.2 (b)").fill("mine")
        with page.expect_event("dialog"):
            page.locator("a.download-notebook").click()
        assert "could not be fetched" in alerts[0]
        assert "(b) mine" in [cell.source for cell in download_notebook(page).cells]


def test_an_answer_whose_cell_has_gone_is_at_the_end_of_the_notebook(sheet):
    Transfer(sheet).load(work_file({"2.2 written (z)": {"text": "mine"}}))
    expect(Transfer(sheet).status).to_have_text("Loaded 1 answer.")
    assert download_notebook(sheet).cells[-1].source.endswith("2.2 written (z):\n\nmine")


def test_the_work_that_the_release_kept_opens_whole(page, site_url):
    page.goto(site_url + "book/index.html")
    stored = {f"practice {SUB_PATH} {n}": json.dumps(entry) for n, entry in RELEASED.items()}
    page.evaluate("stored => { Object.assign(localStorage, stored) }", stored)
    page.reload()
    expect(page.locator(".practice-progress")).to_contain_text("You have solved 1 of")
    page.goto(site_url + SHEET)
    cells = [cell.source for cell in download_notebook(page).cells]
    for number in ("1.1", "1.2", "1.3"):
        expect(Box(page, number).text).to_have_value(RELEASED[number]["code"])
        assert f"# Answer {number}\n{RELEASED[number]['code']}" in cells
    Box(page, "1.1").says("✓ correct")
    Box(page, "1.2").says("Edited since it was correct")
    answers = json.loads(Transfer(page).export())["answers"]
    assert answers == {number: entry for number, entry in RELEASED.items() if entry}


def test_work_moves_to_another_browser_and_another_path(sheet, new_page, site, site_url):
    written(sheet, "2.2 (b)").fill("By $m / (m - 1)$.")
    sheet.goto(site_url + SHEET)
    Box(sheet, "1.1").text.fill(RIGHT)
    sheet.goto(site_url + "book/index.html")
    file = Transfer(sheet).export()
    expect(Transfer(sheet).status).to_contain_text("Exported 2 answers")

    other, moved = new_page(), site_url.replace(SUB_PATH, "/moved/")
    other.route(
        moved + "**",
        lambda route: route.fulfill(
            path=site / route.request.url.removeprefix(moved).partition("?")[0]
        ),
    )
    other.goto(moved + SECOND_SHEET)
    Transfer(other).load(file)
    expect(written(other, "2.2 (b)")).to_have_value("By $m / (m - 1)$.")
    other.goto(moved + SHEET)
    expect(Box(other, "1.1").text).to_have_value(RIGHT)
    assert Transfer(other).export() == file


def test_loading_replaces_an_answer_only_when_asked_and_that_can_be_undone(sheet):
    field, transfer = written(sheet, "2.2 (b)"), Transfer(sheet)
    field.fill("mine")
    Box(sheet, "2.1").text.fill("same = 1")
    file = work_file(
        {
            "2.1": {"code": "same = 1", "solved": "same = 1"},
            "2.2 written (b)": {"text": "<b>theirs</b>"},
            "2.3": {"code": "new = 1"},
        }
    )
    transfer.load(file)
    expect(transfer.status).to_contain_text(
        "Loaded 1 answer. This browser already had 1 answer. The file differs in 1 answer"
    )
    Box(sheet, "2.1").says("✓ correct")
    expect(field).to_have_value("mine")
    transfer.all.get_by_text("2.2 (b), written").press("Enter")
    expect(transfer.all.locator("pre")).to_have_text(["mine", "<b>theirs</b>"])
    transfer.all.get_by_role("button", name="Use the file's answer").press("Enter")
    expect(field).to_have_value("<b>theirs</b>")
    assert faults(sheet) == []
    transfer.load(file)
    expect(transfer.status).to_contain_text("already had 3 answers")
    transfer.all.get_by_role("button", name="Go back").press("Enter")
    expect(field).to_have_value("mine")


def test_a_wrong_or_damaged_file_is_refused_whole(sheet):
    good, transfer = {"2.1": {"code": "slope = 1"}}, Transfer(sheet)
    refusals = [
        ("", "not a file that"),
        (work_file(good)[:-9], "damaged"),
        ("null", "not a file that"),
        (work_file(good | {"2.2": {"code": 7}}), "damaged"),
        ('{"nbformat": 4, "cells": []}', "a notebook"),
        (work_file(good | {"mode": {"code": "dark"}}), "damaged"),
        (work_file(good, version=2), "newer edition"),
        (work_file([]), "damaged"),
        (" " * 20_000_001, "larger than 20 MB"),
    ]
    for text, cause in refusals:
        transfer.load(text)
        expect(transfer.status).to_contain_text(cause)
    transfer.all.get_by_role("button", name="Export").click()
    expect(transfer.status).to_contain_text("no work to export")


@pytest.mark.parametrize("spoil_storage", [FULL, REFUSED], ids=["full", "refused"])
def test_work_that_cannot_be_kept_is_reported_and_can_still_be_taken_away(sheet, spoil_storage):
    settle(sheet)
    sheet.evaluate(spoil_storage)
    Box(sheet, "2.1").text.fill("slope = 1")
    written(sheet, "2.2 (b)").fill("mine")
    expect(sheet.get_by_role("alert")).to_contain_text(["will not keep your work"] * 2)
    transfer = Transfer(sheet)
    transfer.load(work_file({"3.1": {"code": "new = 1"}}))
    expect(transfer.status).to_contain_text("will not keep 1 answer")
    assert list(json.loads(transfer.export())["answers"]) == ["2.1", "2.2 written (b)", "3.1"]
    assert "(b) mine" in [cell.source for cell in download_notebook(sheet).cells]
    with sheet.expect_event("dialog") as question:
        sheet.close(run_before_unload=True)
    assert question.value.type == "beforeunload"
    question.value.accept()
