"""A short visit in Firefox and in WebKit, where Stop needs the help of webkit.js."""

import pytest

from tests.browser import engines

UP, ENTER = "\ue013", "\ue007"
SHEET = "book/exercises/sheet-01.html"
BOX = '[data-exercise="1.1"]'
IDLE = 0.03  # seconds of CPU time in a second; a loop takes far more, even on a busy machine
STUBBORN = """\
while True:
    try:
        while True: pass
    except BaseException: pass"""
LOOPS = {
    "plain": "while True: pass",
    "catching": STUBBORN,
    "numpy": "A = np.ones((500, 500))\nwhile True: A @ A",
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with engines.firefox(tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture(scope="module")
def webkit(tmp_path_factory):
    with engines.webkit(tmp_path_factory.mktemp("webkit")) as tab:
        yield tab


@pytest.fixture(params=["firefox", "webkit"])
def tab(request):
    tab = request.getfixturevalue(request.param)
    yield tab
    assert tab.take_errors() == []


def test_a_chapter_has_its_formulas_and_figures(tab, site_url):
    tab.goto(site_url + "book/01-linear-model.html")
    tab.until("$('article mjx-container') && !$('article .math:not(:has(mjx-container))')")
    assert tab.evaluate("document.querySelectorAll('mjx-merror').length") == 0
    images = "[...document.querySelectorAll('figure img')]"
    assert tab.until(f"(await Promise.all({images}.map(image => image.decode()))).length") >= 2
    drawing = "$('.linreg-explore .panes')?.innerHTML"
    tab.focus(".linreg-explore .handle")
    before = tab.until(drawing)
    tab.type(UP * 3)
    assert tab.until(drawing) != before


def test_a_search_leads_to_a_chapter(tab, site_url):
    tab.goto(site_url + "search.html?q=residual")
    tab.until("$('#search-results a[href*=\"01-linear-model.html\"]')")


def test_an_answer_is_checked_in_the_page(tab, site_url, runtime):
    tab.goto(site_url + SHEET)
    tab.focus(f"{BOX} textarea")
    tab.until(f"($('{BOX} .pce-textarea')?.select(), $('{BOX} .pce-textarea:focus'))")
    tab.type(f"residuals = [1, -1, 2, -1]{ENTER}loss = 7 / 4")
    tab.focus(f"{BOX} [name=check]")
    tab.type(ENTER)
    tab.until(f"$('{BOX} [name=stop]').hidden")
    assert tab.until(f"$('{BOX} [role=status]').textContent") == "✓ correct"


def test_a_written_answer_is_previewed_and_goes_into_the_notebook(tab, site_url):
    tab.goto(site_url + "book/exercises/sheet-02.html")
    tab.focus(".practice-written textarea")
    tab.type("so $x = 7$")
    tab.until("$('.practice-preview mjx-container')")
    tab.until("(await (await fetch($('.download-notebook').href)).text()).includes('so $x = 7$')")


def start_loop(tab, url, loop):
    tab.goto(url)
    code = f"print('begun')\n{loop}"
    field = f"Object.assign($('{BOX} textarea'), {{value: {code!r}}})"
    tab.until(f"{field}.dispatchEvent(new Event('input'))")
    tab.focus(f"{BOX} [name=run]")
    tab.type(ENTER)
    tab.until(f"$('{BOX} .practice-output').textContent.includes('begun')")
    assert tab.cpu_in_a_second() > IDLE


def falls_idle(tab):
    return any(tab.cpu_in_a_second() < IDLE for _ in range(engines.PATIENCE // 4))


@pytest.mark.parametrize("loop", LOOPS)
def test_in_webkit_stop_frees_the_processor(webkit, site_url, runtime, loop):
    start_loop(webkit, site_url + SHEET, LOOPS[loop])
    webkit.focus(f"{BOX} [name=stop]")
    webkit.type(ENTER)
    assert webkit.until(f"$('{BOX} [role=status]').textContent") == "Stopped."
    assert falls_idle(webkit)


def test_in_webkit_a_reload_frees_the_processor(webkit, site_url, runtime):
    start_loop(webkit, site_url + SHEET, STUBBORN)
    webkit.send("/refresh")
    assert falls_idle(webkit)
