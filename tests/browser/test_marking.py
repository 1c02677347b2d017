"""The marking page and the feedback, as a marker and a student meet them."""

from contextlib import closing
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.linreg_course.made_up_class import Classroom, code, place, rows
from tests.linreg_course.marker import Served, full_disk, hold
from tests.linreg_course.paper_class import STUDENTS, PaperClass

ACT = "top.acted=true"
MARKUP = rf"""<script>{ACT}</script> <img src="/picture" onerror="{ACT}"> ![a](/picture)
<svg onload="{ACT}"></svg> <style>body {{ display: none }}</style> <iframe src="/frame"></iframe>

[a](javascript:{ACT}) <http://localhost/link> <a href="/link">b</a> </div></section>

$\href{{/link}}{{a}}$ $\text{{<img src=/picture>}}$ $\eqref{{a}}$ $\hspace{{-40em}}\frac{{1}}{{2}}$
"""
DRAWING = f"""<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="{ACT}">
<script>{ACT}</script><image href="/picture"/><rect width="9" height="9"/></svg>"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    sheet = Path(__file__).parents[1] / "linreg_course/own-sheet.md"
    return Classroom(tmp_path_factory.mktemp("marking"), sheet, STUDENTS).folder


@pytest.fixture
def room(tmp_path, original):
    room = PaperClass(tmp_path, original)
    for student in ("007", "s002", "4104"):
        room.send(f"{student}.ipynb", student, rf"It is $\frac{{1}}{{{len(student)}}}$.")
    room.grade()
    return room


@pytest.fixture
def served(room):
    with closing(Served(room.folder)) as served:
        yield served


def write(page, typed):
    for key in typed:
        page.keyboard.press({"\t": "Tab", "\n": "Enter"}.get(key, key))


def go(page, key, typed=""):
    """Type, press a key that leads to another page, and wait for that."""
    write(page, typed)
    with page.expect_navigation():
        page.keyboard.press(key)


def start(page, served):
    page.goto(served.url())
    expect(page.locator(".lead a")).to_be_focused()
    go(page, "Enter")


def scores(room, exercise="T.4"):
    return [row[exercise] for row in rows(room.folder / "grades.csv")][:3]


def faults(page):
    found = Axe().run(page, options={"preload": False}).response["violations"]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in found]


def test_an_exercise_is_marked_by_keyboard_alone(page, room, served):
    start(page, served)
    expect(page.locator("#reference")).to_contain_text("Give one reason.")
    expect(page.locator("#solution")).to_contain_text("A parabola has no corner.")
    expect(page.locator(".answer mfrac")).to_be_visible()
    write(page, "1,5\t")
    go(page, "Enter", "Say why it helps.")
    expect(page.locator("#progress")).to_contain_text("2 of 3 to mark")
    go(page, "Enter")  # nothing typed, so this one is skipped
    expect(page.locator(".who")).to_contain_text("4104")
    go(page, "Enter", "a")
    expect(page.locator(".who")).to_contain_text("José")
    go(page, "Z")
    go(page, "Enter", "1")  # a second thought
    write(page, "3\thelps")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    go(page, "Enter")
    expect(page.locator("#written")).to_be_visible()
    assert scores(room) == ["1.5", "3", "1"]
    assert [row["comment"] for row in room.marking()] == ["Say why it helps."] * 3


def test_hidden_names_are_nowhere_in_the_page(page, served):
    start(page, served)
    go(page, "Enter", "2")
    go(page, "H")
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "/"):
        go(page, key)
        for words in ("Zoë", "José", "Wei Li", "s002", "(007)", "(4104)"):
            assert words not in page.content() + page.url
    go(page, "Enter", "marked")
    go(page, "H")
    expect(page.locator(".who")).to_contain_text("Zoë Alpha (007)")


def test_a_failed_save_is_shown_and_loses_nothing(browser, room, served):
    with closing(browser.new_page()) as page:  # the failures are in its console too
        start(page, served)
        with full_disk(room):
            write(page, "2\tGood.\n")
            expect(page.get_by_role("alert")).to_have_text("Not saved: database or disk is full")
        room.mark("1")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("marked 1 elsewhere")
        go(page, "Enter")
        served.close()
        write(page, "3\tBetter.\n")
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        expect(page.locator("#comment")).to_have_value("Better.")
        assert faults(page) == []
        with page.expect_event("dialog") as asked:
            page.evaluate("setTimeout(() => location.reload())")
        assert asked.value.type == "beforeunload"
    room.grade()
    assert (scores(room), room.marking()[0]["comment"]) == (["2", "", ""], "Good.")


def test_where_the_sheet_disagrees_both_marks_are_shown(page, room, served):
    start(page, served)
    go(page, "Enter", "3")
    room.mark("1", comment="Thin.")  # a copy that was open all along
    go(page, "ArrowLeft")
    expect(page.locator("#work .warning")).to_contain_text('1 ("Thin.") by marking.csv')
    assert room.grade()["007"]["status"] == "to mark"
    go(page, "Enter", "2")
    assert room.grade()["007"]["T.4"] == "2"


def test_a_held_exercise_is_decided_with_a_reason(page, room, served):
    hold(room, "007")
    start(page, served)
    expect(page.locator(".verdict")).to_contain_text("the grader lacks seaborn")
    write(page, "1\n")
    expect(page.get_by_role("alert")).to_contain_text("give a reason")
    go(page, "Enter", "It runs on mine.")
    go(page, "O")
    expect(page.locator("#written")).to_be_visible()
    assert scores(room, "T.1") == ["1", "0", "0"]


def test_a_doubtful_file_is_read_and_given_to_its_owner(page, room, served):
    room.send("José Beta/work.ipynb", "4105", "Whose words?")
    assert room.grade()["4105"]["status"] == "undecided"
    page.goto(served.url())
    page.get_by_text("wait for your decision").click()
    page.get_by_role("link", name="work.ipynb").first.click()
    expect(page.locator("main")).to_contain_text("Whose words?")
    assert faults(page) == []
    page.get_by_role("button", name="Wei Li (4105)").click()
    expect(page.locator("main")).to_contain_text("not graded until you run")
    assert faults(page) == []
    assert room.grade()["4105"]["status"] == "to mark"


def test_what_a_student_wrote_stays_inert(new_page, room, served):
    notebook = room.essay("007", MARKUP)
    cell = notebook["cells"][place(notebook, "<script>")]
    cell["attachments"] = {"a.svg": {"image/svg+xml": DRAWING}}
    room.hand_in("007.ipynb", notebook)
    room.grade()
    # The policy is a second guard; the pages must be inert without it.
    page, asked = new_page(bypass_csp=True), []
    page.on("request", lambda request: asked.append(request.url))
    start(page, served)
    for url in (page.url, (room.folder / "feedback/007.html").as_uri()):
        page.goto(url)
        answer = page.locator(".answer").last
        expect(answer).to_contain_text(f"<script>{ACT}</script>")
        expect(answer.locator("mfrac")).to_be_visible()
        assert answer.locator("img").evaluate("picture => picture.naturalWidth") == 40
        assert answer.locator("a, script, style, svg, iframe, [href], [onerror]").count() == 0
        assert page.evaluate("window.acted") is None
    assert [url for url in asked if "token=" not in url] == [page.url]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_no_fault(new_page, room, served, scheme, width):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 700})
    start(page, served)
    go(page, "Enter", "2\tSay why.")
    others = served.url("list", task="T.1-code"), served.url()
    for url in (page.url, *others, (room.folder / "feedback/007.html").as_uri()):
        page.goto(url)
        assert faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_rubric_adds_up_and_changes_every_answer(browser, room, served):
    with closing(browser.new_page()) as page:  # the question is a refusal in its console
        start(page, served)
        go(page, "Enter", "2\tNo units.")
        go(page, "Enter", "2.5\tNo reason.")
        for key, total in [("a", "2"), ("b", "1.5"), ("a", "2.5"), ("a", "1.5")]:
            write(page, key)
            expect(page.locator("#mark")).to_have_value(total)
        go(page, "Enter")
        page.goto(served.url("rubric", task="T.4-written"))
        assert faults(page) == []
        page.get_by_label("Points").first.fill("-2")
        page.get_by_role("button", name="Change").first.click()
        expect(page.get_by_role("alert")).to_contain_text("changes 2 answers")
        with page.expect_navigation():
            page.get_by_role("button", name="Change").first.click()
    room.grade()
    assert scores(room) == ["1", "2.5", "0.5"]


def test_a_fraction_stays_on_the_page_and_escape_shows_the_other_mark(browser, room, served):
    with closing(browser.new_page()) as page:
        start(page, served)
        write(page, "1/2\n")
        expect(page.get_by_role("alert")).to_contain_text("must be a number")
        room.mark("1")
        page.keyboard.press("Escape")
        write(page, "2\n")
        expect(page.get_by_role("alert")).to_contain_text("marked 1 elsewhere")
        go(page, "Escape")
        expect(page.locator("#mark")).to_have_value("1")


def test_a_score_is_adjusted_on_the_page(page, room, served):
    start(page, served)
    go(page, "A")
    assert faults(page) == []
    go(page, "Enter", "7\tOn paper.")
    expect(page.locator("main")).to_contain_text("set to 7: On paper.")
    assert room.grade()["007"]["score"] == "7"


def test_an_overrule_of_several_parts_says_what_it_will_do(page, tmp_path):
    sheet = Path(__file__).parents[1] / "linreg_course/parts-sheet.md"
    room = Classroom(tmp_path, sheet, {"a": "First", "b": "Second"})
    for student, slip in {"a": "p_value = 0", "b": "p_value = intercept = 0"}.items():
        notebook = room.solved(student)
        notebook["cells"][place(notebook, "# Answer P.1") + 1 :] = [code(slip)]
        room.hand_in(f"{student}.ipynb", notebook)
    room.grade()
    with closing(Served(room.folder)) as served:
        first = served.url("answer", task="P.1-code", of=served.site.desk.keys["a"])
        page.goto(first)
        expect(page.locator("#total")).to_contain_text("2 for (a), 2 for (b), 0 for (c).")
        write(page, "+1")
        expect(page.locator("#effect")).to_have_text(
            "That makes 5 of 7.5, 1 more than the checks give."
        )
        assert faults(page) == []
        write(page, "\tRight standard error.\n")
        expect(page.locator(".who h2")).to_contain_text("Second")
        write(page, "a")  # the first student's total would be wrong for this one
        expect(page.locator("#comment")).to_have_value("Right standard error.")
        expect(page.locator("#mark")).to_have_value("")
        write(page, "+1\n")
        expect(page.locator("#last")).to_contain_text("Second")
        page.goto(first)
        expect(page.locator("#overruled")).to_contain_text("5 / 7.5 counts for (a), (b) and (c)")
