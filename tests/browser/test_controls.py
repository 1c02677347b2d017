"""Use the site as a reader does."""

import io
import re

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image
from playwright.sync_api import expect

CHAPTER = "book/01-linear-model.html"
SHEET = "book/exercises/sheet-01.html"
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def test_the_front_page_shows_three_ways_in_on_one_screen(page, site_url):
    page.goto(site_url)
    ways = page.locator("article li")
    expect(ways).to_have_count(3)
    for way in ways.all():
        expect(way).to_be_in_viewport(ratio=1)


def test_the_phone_menu_leads_to_another_chapter(new_page, site_url):
    page = new_page(**PHONE)
    page.goto(site_url + CHAPTER)
    link = page.locator("nav.bd-links a[href^='02-']")
    expect(link).not_to_be_in_viewport()
    page.get_by_role("button", name="Contents").tap()
    link.tap()
    expect(page).to_have_url(site_url + "book/02-simple-regression.html")


@pytest.mark.parametrize(("kind", "verdict"), [("wrong", "No."), ("right", "Right.")])
def test_a_quiz_answers_a_click(page, site_url, kind, verdict):
    page.goto(site_url + CHAPTER)
    choice = page.locator(f".choice-{kind}").first
    expect(choice.get_by_text(verdict, exact=True)).to_be_hidden()
    choice.locator("summary").click()
    expect(choice.get_by_text(verdict, exact=True)).to_be_visible()
    expect(page.locator(".choice[open]")).to_have_count(1)


def test_a_solution_is_folded_until_asked_for(page, site_url):
    page.goto(site_url + SHEET)
    solution = page.locator(".solution").first
    expect(solution.locator("pre").first).to_be_hidden()
    solution.get_by_text("Solution to exercise 1.1").click()
    expect(solution.locator("pre").first).to_be_visible()


def test_the_drawer_closes_on_a_heading(new_page, site_url):
    page = new_page(**PHONE)
    page.goto(site_url + CHAPTER)
    page.get_by_role("button", name="On this page").tap()
    page.locator("dialog[open]").get_by_role("link", name="Summary").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.get_by_role("heading", name="Summary")).to_be_in_viewport()


def test_code_that_is_cut_says_so_until_it_is_scrolled_to_its_end(new_page, site_url):
    page = new_page(**PHONE)
    page.goto(site_url + CHAPTER)
    code = page.locator("pre.cut").first
    expect(code).to_have_class("cut more")
    code.evaluate("pre => pre.scrollLeft = pre.scrollWidth")
    expect(code).to_have_class("cut")


@pytest.mark.parametrize(
    ("start", "link", "words"),
    [
        (CHAPTER, ".bibtex-citation a:has-text('Horst')", "Horst"),
        ("book/term-index.html", "p:text-matches('^Condition number,') a", "condition number"),
    ],
)
def test_a_link_leads_to_its_passage_and_marks_it(page, site_url, start, link, words):
    page.goto(site_url + start)
    page.locator(link).first.click()
    target = page.locator(":target")
    expect(target).to_contain_text(words)
    expect(target).to_be_in_viewport()
    expect(target).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_the_index_gives_a_subsections_term_the_number_of_its_section(page, site_url):
    page.goto(site_url + "book/term-index.html")
    link = page.locator("p:text-matches('^Elastic net,') a").first
    expect(link).to_have_text(re.compile(r"^17\.\d+$"))


def test_tab_stops_at_a_formula_only_if_it_scrolls(page, site_url):
    page.goto(site_url + SHEET)
    page.evaluate("async () => { await MathJax.startup.promise }")
    formulas = page.locator("article p mjx-container")
    assert set(formulas.evaluate_all("all => all.map(formula => formula.tabIndex)")) == {-1}
    page.locator("article").evaluate(
        """async (article, html) => {
            article.insertAdjacentHTML("afterbegin", html);
            await MathJax.typesetPromise([article.firstChild]);
        }""",
        rf'<div class="math">\[{"x + " * 80} x\]</div>',
    )
    expect(page.locator("mjx-container.cut")).to_have_attribute("tabindex", "0")


def test_a_still_figure_follows_the_theme(new_page, site_url):
    for scheme, paper in [("light", (255, 255, 255)), ("dark", (21, 24, 28))]:
        page = new_page(color_scheme=scheme)
        page.goto(site_url + CHAPTER)
        picture = Image.open(io.BytesIO(page.locator("figure img").first.screenshot()))
        _, commonest = max(picture.convert("RGB").getcolors(picture.width * picture.height))
        assert commonest == pytest.approx(paper, abs=3)


def test_the_reference_gives_results_fields_and_sections(page, site_url):
    page.goto(site_url + "book/api.html")
    fit = page.locator("dl:has(> [id='linreg.fit'])")
    expect(fit.locator(".sig-return a")).to_have_attribute("href", "#linreg.Model")
    expect(fit.locator(".taught-in")).to_have_text("See chapter 3: A model with two features.")
    expect(page.get_by_text("Its fields are prediction, mean and observation")).to_be_visible()


def test_the_colour_mode_follows_the_system_and_then_the_button(new_page, site_url):
    page = new_page(color_scheme="dark")
    page.goto(site_url + CHAPTER)
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.get_by_role("button", name="Colour mode").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_the_column_holds_80_characters_of_code(page, site_url):
    page.goto(site_url + CHAPTER)
    excess = page.locator(".cell_input pre").first.evaluate("""pre => {
        pre.textContent = "x".repeat(80);
        return pre.scrollWidth - pre.clientWidth;
    }""")
    assert excess == 0


def test_a_computed_number_is_set_like_the_words_around_it(page, site_url):
    page.goto(site_url + CHAPTER)
    look = """node => {
        const {font, color, backgroundColor, borderWidth} = getComputedStyle(node);
        return [font, color, backgroundColor, borderWidth];
    }"""
    number = page.locator("p > span.output").first
    assert number.inner_text().isdigit()
    assert number.evaluate(look) == number.locator("..").evaluate(look)


@pytest.mark.parametrize("name", [CHAPTER, SHEET])
def test_the_download_is_a_notebook_that_runs(page, site_url, tmp_path, name):
    page.goto(site_url + name)
    with page.expect_download() as download:
        page.get_by_role("link", name="Notebook", exact=True).click()
    assert download.value.suggested_filename.endswith(".ipynb")
    notebook = nbformat.read(download.value.path(), as_version=4)
    assert any("Running the code" in cell.source for cell in notebook.cells)
    NotebookClient(notebook).execute(cwd=tmp_path)
    assert any(cell.get("outputs") for cell in notebook.cells)


def test_the_site_opens_from_disk(page, site):
    page.goto((site / "index.html").as_uri())
    page.locator("article").get_by_role("link", name="chapter 1").click()
    expect(page.locator("article mjx-container").first).to_be_visible()
    assert page.locator("figure img").first.evaluate("img => img.decode().then(() => img.width)")
