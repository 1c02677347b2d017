"""What must hold on every page of the site."""

import gzip
import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from bs4 import BeautifulSoup

from linreg_course import sources

PAGES = [page.relative_to(sources.ROOT).with_suffix(".html").as_posix() for page in sources.pages()]
LESSONS = [name for name in PAGES if sources.chapter_of(PurePosixPath(name))]
LATE = re.compile(r"\.(svg|woff2?)$")  # figures and fonts
RAW_MARKUP = re.compile(r"\{[a-z:-]+\}|```|:::|\*\*|\]\(|\$[^$\n]+\$|\\[a-zA-Z(\[]+")
FIRST_LOAD_LIMIT = 1_000_000  # bytes, gzipped
PHONE = {"width": 360, "height": 640}
SMALLEST_LABEL = 9  # pixels


def settle(page):
    page.evaluate("""async () => {
        await window.MathJax?.startup.promise;
        await document.fonts.ready;
    }""")


def unfold(page):
    page.evaluate("""() => {
        for (const fold of document.querySelectorAll("article details")) fold.open = true;
        for (const button of document.querySelectorAll(".toggle-button-hidden")) button.click();
    }""")


def tex_errors(page):
    # MathJax sets an undefined macro in red, and anything that it cannot parse as an error.
    wrong = "mjx-merror, mjx-mtext[style*='red'], article .math:not(:has(mjx-container))"
    return page.locator(wrong).all_text_contents()


def raw_markup(page):
    prose = page.evaluate("""() => {
        const copy = document.querySelector("main").cloneNode(true);
        const code = "pre, code, .practice-code, .sig, .math, script, style";
        for (const part of copy.querySelectorAll(code)) part.remove();
        return copy.textContent;
    }""")
    return RAW_MARKUP.findall(prose)


def axe_violations(page, mode):
    page.evaluate("mode => document.documentElement.dataset.theme = mode", mode)
    # The theme lets the keyboard into code that scrolls, a moment after the layout changes.
    page.wait_for_function("""() => [...document.querySelectorAll("article pre")].every(
        pre => pre.scrollWidth <= pre.clientWidth || pre.tabIndex === 0)""")
    return page.evaluate(
        """async mode => {
        const {violations} = await axe.run({resultTypes: ["violations"], preload: false});
        return violations.filter(({impact}) => impact === "serious" || impact === "critical")
            .map(({id, nodes}) => `${mode}, ${id}: ${nodes[0].html}`);
    }""",
        mode,
    )


def wrong_marks(page):
    """List what hides some of itself at the side without saying so, and what says so wrongly."""
    return page.evaluate(r"""async () => {
        for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
        const endOfText = listing => {
            const ends = [], range = new Range();
            const texts = document.createTreeWalker(listing, NodeFilter.SHOW_TEXT);
            for (let text; text = texts.nextNode();)
                for (const line of text.data.matchAll(/\S(.*\S)?/g)) {
                    range.setStart(text, line.index);
                    range.setEnd(text, line.index + line[0].length);
                    ends.push(range.getBoundingClientRect().right);
                }
            return Math.max(...ends);
        };
        const found = [], hiding = new Set();
        for (const part of document.querySelectorAll("article :is(mjx-math, pre, table)")) {
            const {right, width} = part.getBoundingClientRect();
            const end = part.matches("pre") && part.scrollWidth > width ? endOfText(part) : right;
            for (let box = part; width && box.matches("article *"); box = box.parentElement) {
                if (getComputedStyle(box).overflowX === "visible") continue;
                const beyond = end - box.getBoundingClientRect().right;
                if (beyond > 0) hiding.add(box);
                if (beyond <= 4) continue;
                const says = getComputedStyle(box, "::after").content.includes("scroll");
                const scrolls = /auto|scroll/.test(getComputedStyle(box).overflowX);
                if (!says || !scrolls || box.tabIndex < 0)
                    found.push(`cut off, and looks whole: ${box.outerHTML.slice(0, 200)}`);
                break;
            }
        }
        for (const box of document.querySelectorAll("article .cut"))
            if (!hiding.has(box))
                found.push(`says scroll, and hides nothing: ${box.outerHTML.slice(0, 200)}`);
        return found;
    }""")


def small_labels(page):
    """List the still figures whose smallest label is too small, as the page now shows them."""
    images = page.locator("article .cell_output img[src$='.svg']").evaluate_all(
        """images => Promise.all(images.map(async image => {
            await image.decode();
            return [image.alt, image.width, await (await fetch(image.currentSrc)).text()];
        }))"""
    )
    found = []
    for alt, width, svg in images:
        points = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        # Matplotlib draws its letters 100 points high, and then scales each label.
        sizes = [100 * float(scale) for scale in re.findall(r'scale\(([\d.]+) -\1\)">', svg)]
        if sizes and (pixels := min(sizes) * width / points) < SMALLEST_LABEL:
            found.append(f"{pixels:.1f} px in: {alt}")
    return found


def lighten(page):
    """Remove what would take axe minutes and tell it nothing: glyphs, and repeats of a colour."""
    page.evaluate("""() => {
        for (const formula of document.querySelectorAll("mjx-container")) {
            formula.textContent = "x";
            formula.style.lineHeight = "normal"; // it is 0, from which the x would spill
        }
        const seen = new Set();
        for (const token of document.querySelectorAll("article .highlight pre > span")) {
            const look = token.className + token.closest(".highlight").parentNode.className;
            if (seen.has(look)) token.replaceWith(token.textContent);
            if (token.textContent.length > 1) seen.add(look);
        }
    }""")


def faults(page):
    """Unfold a page and list all that is wrong with it, dark on a phone and light on a desk."""
    page.add_style_tag(content="*, ::before, ::after { transition: none !important }")
    unfold(page)
    found = [f"TeX error: {error}" for error in tex_errors(page)]
    found += [f"raw markup: {text}" for text in raw_markup(page)]
    desk = page.viewport_size
    page.set_viewport_size(PHONE)
    if excess := page.evaluate("document.documentElement.scrollWidth - innerWidth"):
        found.append(f"scrolls sideways on a phone, by {excess} px")
    found += wrong_marks(page)
    found += [f"label too small: {figure}" for figure in small_labels(page)]
    lighten(page)
    page.evaluate(AXE_SCRIPT)
    found += axe_violations(page, "dark")
    page.set_viewport_size(desk)
    return found + axe_violations(page, "light")


@pytest.mark.parametrize("name", PAGES)
def test_page_is_light_and_has_no_fault(page, site_url, name):
    responses = []
    page.on("response", lambda response: responses.append(response))
    page.goto(site_url + name)
    settle(page)
    bodies = [response.body() for response in list(responses)]
    assert sum(len(gzip.compress(body, 6)) for body in bodies) <= FIRST_LOAD_LIMIT
    assert faults(page) == []


@pytest.mark.parametrize("name", LESSONS)
def test_a_link_opens_at_its_passage_however_late_the_layout(new_page, site, site_url, name):
    soup = BeautifulSoup((site / name).read_text(encoding="utf-8"), "html.parser")
    passages = soup.select("article > section > section > p[id]")
    anchor = passages[len(passages) * 3 // 4]["id"]
    page, held = new_page(viewport=PHONE), []
    page.route(LATE, lambda route: held.append(route))
    page.goto(f"{site_url}{name}#{anchor}", wait_until="domcontentloaded")
    # Chromium would make up for a late change of height, which Safari does not.
    page.add_style_tag(content="* { overflow-anchor: none }")
    page.wait_for_selector("article mjx-container", state="attached")
    page.route(LATE, lambda route: route.continue_())
    for route in list(held):
        route.continue_()
    page.wait_for_load_state("networkidle")
    settle(page)
    header = page.locator(".bd-header-article").bounding_box()
    top = page.locator(":target").bounding_box()["y"]
    assert header["y"] + header["height"] <= top < PHONE["height"] / 4


def test_search_results_have_no_fault(page, site_url):
    page.goto(site_url + "search.html?q=pseudo-inverse", wait_until="networkidle")
    page.locator("#search-results mark").first.wait_for()
    assert faults(page) == []


def test_the_checks_notice_a_spoilt_page(page, site_url):
    page.goto(site_url + "book/01-linear-model.html")
    settle(page)
    figure = page.locator("figure img").first.get_attribute("src")
    page.locator("article").evaluate(
        """async (article, html) => {
            article.innerHTML = html;
            await MathJax.typesetPromise([article]);
        }""",
        r"""<p class="math">\(\nosuchmacro\)</p> <p>{eval} x</p> <button></button>
        <p style="width: 900px">wide</p>
        <div style="overflow: hidden"><table style="min-width: 600px"><tr><td>cut</table></div>
        <p class="cut">whole</p>"""
        f'<div class="cell_output"><img alt="tiny" src="{figure}" width="200"></div>',
    )
    found = "\n".join(faults(page))
    assert "light, button-name" in found
    for fault in ("TeX error", "raw markup", "dark, button-name", "sideways", "looks whole"):
        assert fault in found
    assert "hides nothing" in found and "label too small" in found


def test_every_link_leads_somewhere(site):
    pages = {
        path: BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        for path in (site / name for name in [*PAGES, "search.html"])
    }
    anchors = {path: {tag["id"] for tag in soup.select("[id]")} for path, soup in pages.items()}
    broken = []
    for path, soup in pages.items():
        for link in soup.select("a[href], link[href], img[src]"):
            url = urlsplit(link.get("href") or link["src"])
            if url.scheme:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if not target.is_file() or unquote(url.fragment) not in {"", *anchors.get(target, ())}:
                broken.append(f"{path.name}: {url.geturl()}")
    assert broken == []
