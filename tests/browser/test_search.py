"""Search leads to the passage that teaches a thing, and never to a solution."""

import json
import re
from itertools import chain

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import linreg
from linreg_course import sources

# What a reader types, and how the address of the first result begins.
FIRST_RESULTS = {
    "VIF": "08-svd.html#",
    "pseudo-inverse": "08-svd.html#",
    "pseudoinverse": "08-svd.html#",
    "Pseudo inverse": "08-svd.html#",
    "normal equations": "04-normal-equation.html#",
    "R²": "02-simple-regression.html#",
    "R^2": "02-simple-regression.html#",
    "r-squared": "02-simple-regression.html#",
    "QR factorization": "06-qr-factorisation.html#",
    "heteroskedasticity": "14-unequal-and-correlated-errors.html#",
    "Housholder": "06-qr-factorisation.html#",
    "κ": "07-conditioning.html#",
    "∇": "04-normal-equation.html#",
    "OLS": "04-normal-equation.html#",
    "RMSE": "01-linear-model.html#",
    "PCA": "17-shrinkage.html#",
    "install": "running.html#",
    "12.1": "exercises/sheet-12.html#exercise-12-1",
    "section 12.1": "12-validation-and-ridge.html#",
    "theorem 1.1": "01-linear-model.html#thm-",
    "linreg.fit": "03-multiple-regression.html#",
    "Model.robust": "14-unequal-and-correlated-errors.html#",
    "Levenberg-Marquardt": "20-nonlinear.html#",
    "Cholesky's method": "07-conditioning.html#",
    "QR decomposition": "06-qr-factorisation.html#",
    "cross validation": "12-validation-and-ridge.html#",
    "ridge": "12-ridge-regression.html#",
    "Dask": "11-out-of-memory.html#",
}
NOT_TAUGHT = {
    "linreg.datasets.stack_loss",
    "linreg.plots.axes",
    "linreg.plots.panels",
    "linreg.plots.show_source",
}
SECTIONS_FOUND = """query => search(query).map(({id}) => BOOK.sections[id])
    .map(({page, anchor}) => `${page}.html#${anchor}`)"""


def test_the_first_result_is_where_the_thing_is_taught(page, site_url):
    page.goto(site_url + "search.html")
    first = {}
    for query, expected in FIRST_RESULTS.items():
        page.get_by_role("searchbox").fill(query)
        address = page.locator("#search-results a").first.get_attribute("href")
        first[query] = address.removeprefix("book/")[: len(expected)]
    assert first == FIRST_RESULTS


@pytest.fixture(scope="module")
def entries(site):
    """Each entry of the package's reference, and the links to the sections that teach it."""
    soup = BeautifulSoup((site / "book/api.html").read_text(encoding="utf-8"), "html.parser")
    return {
        signature["id"]: signature.parent.select(":scope > dd > .taught-in a")
        for signature in soup.select("dl.py > dt[id]")
    }


def test_each_entry_of_the_reference_leads_to_one_section(entries):
    assert {"linreg.fit", "linreg.Model", "linreg.Model.rows", "linreg.Model.test"} < set(entries)
    assert {name for name, links in entries.items() if len(links) != 1} == NOT_TAUGHT
    assert all(re.search(r"\.html#.", link["href"]) for link in chain(*entries.values()))


def test_the_section_that_teaches_an_entry_is_found_above_it(page, site_url, entries):
    page.goto(site_url + "search.html")
    for name in entries.keys() - NOT_TAUGHT:
        section, entry = f"book/{entries[name][0]['href']}", f"book/api.html#{name}"
        found = page.evaluate(SECTIONS_FOUND, name)
        assert found[0] == section and entry in found[1:3], name  # two names differ only in case
        found = page.evaluate(SECTIONS_FOUND, name.split(".")[-1])
        assert entry not in found or section in found[: found.index(entry)], name


def test_an_entry_is_shown_by_its_name_and_its_description(page, site_url):
    page.goto(site_url + "search.html?q=linreg.fit")
    result = page.locator("#search-results li", has=page.locator("a[href$='#linreg.fit']"))
    expect(result.locator("a")).to_have_text("linreg.fit")
    expect(result.locator("p")).to_contain_text(linreg.fit.__doc__[:20])


def test_each_term_of_the_index_leads_to_a_passage_and_so_does_its_search(page, site, site_url):
    soup = BeautifulSoup((site / "book/term-index.html").read_text(encoding="utf-8"), "html.parser")
    page.goto(site_url + "search.html")
    lines = [line for line in soup.select(".term-index p:not(.rubric)") if not line.select(".math")]
    assert len(lines) > 300
    places = {}  # two entries may share a name
    for line in lines:
        name = re.split(r" \(|, $", line.contents[0].text)[0]
        addresses = [f"book/{link['href']}" for link in line("a")]
        places.setdefault(page.evaluate("name => joined(name)", name), (name, []))[1].extend(
            addresses
        )
    first = "name => search(name).map(at => `${BOOK.sections[at.id].page}.html#${at.anchor}`)[0]"
    assert [name for name, own in places.values() if page.evaluate(first, name) not in own] == []


def test_the_glossary_links_to_sections_and_not_to_whole_lessons():
    glossary = (sources.ROOT / "book/glossary.md").read_text(encoding="utf-8")
    assert re.findall(r"\]\((\d\d-[\w-]+\.md)\)", glossary) == []


def test_a_result_opens_at_its_passage(page, site_url):
    page.goto(site_url + "book/01-linear-model.html")
    page.get_by_role("button", name="Search").click()
    box = page.get_by_role("searchbox")
    icon = page.locator("dialog[open] .fa-magnifying-glass").bounding_box()
    assert icon["x"] + icon["width"] <= box.bounding_box()["x"]
    box.fill("pseudoinverse")
    box.press("Enter")
    expect(page.locator("#search-results mark").first).to_contain_text("pseudo-inverse")
    page.locator("#search-results a").first.click()
    expect(page.locator(":target")).to_contain_text("pseudo-inverse")
    page.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready }")
    expect(page.locator(":target")).to_be_in_viewport()


@pytest.mark.parametrize("query", ["<img src=x onerror=alert(1)>qqq", "(", "zzzzzz", "the"])
def test_from_disk_an_odd_query_gets_an_answer(page, site, query):
    page.goto((site / "search.html").as_uri())
    page.get_by_role("searchbox").fill(query)
    expect(page.locator("#search-status")).to_contain_text("result")


@pytest.fixture(scope="module")
def book(site):
    script = (site / "searchindex.js").read_text(encoding="utf-8")
    return json.loads(re.search(r"^const BOOK = (.*);$", script, re.MULTILINE)[1])


def test_every_result_exists_and_none_is_in_a_solution_or_an_answer(site, book):
    wanted = {}
    for section in book["sections"]:
        anchors = [section["anchor"], *(anchor for anchor, _ in section["passages"])]
        wanted.setdefault(section["page"], set()).update(anchors)
    for _, section, anchor in book["names"]:
        wanted[book["sections"][section]["page"]].add(anchor)
    for name, anchors in wanted.items():
        soup = BeautifulSoup((site / f"{name}.html").read_text(encoding="utf-8"), "html.parser")
        folded = soup.select("article .solution, .quiz")
        assert folded or not sources.is_sheet(site / name)
        folded += [fold for fold in soup("details") if fold.summary.text.strip() == "Answer"]
        hidden = {tag["id"] for fold in folded for tag in fold.select("p[id]")}
        assert anchors <= {tag["id"] for tag in soup.select("[id]")} - hidden, name
