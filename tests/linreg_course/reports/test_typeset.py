import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from linreg_course import sources
from linreg_course.exercises import sheets, solutions
from linreg_course.reports import tex, typeset

PIECES = r"""$ $$ \( \) \[ \] { } \text{ \href{//a}{b} \eqref{a} \hspace{-9em} \color{red} ` ```
    <script> </script> <a href=//a> <img src=//a onerror=f()> <svg> <b> </b> <style> <!-- --> <math>
    [a](//a) ![a](//a) <http://a> [a]: &lt; " \begin{array}{c|c} \end{array} & \\ # | - * x"""


def page(text, style="answer"):
    return BeautifulSoup(typeset.html(text, style), "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        r"so $\hat\theta_1 * x_2$ it is",
        "so\n$$\na\n- b\n=\n\nc\n$$\nit is",
        r"so \(a\) it is",
        r"so \\[a\\] it is",
        "so\n\\begin{align}\na &= b \\label{one} \\\\ &= c \\tag{2} \\end{align} it is",
        r"so $$\begin{equation}\begin{split}a &= \mbox{b}\end{split}\end{equation}$$ it is",
        r"so \begin{eqnarray*}a &=& b\end{eqnarray*} it is",
    ],
)
def test_maths_is_found_as_jupyter_finds_it(text):
    found = page(text)
    [formula] = found.select("math")
    formula.extract()
    assert found.get_text().split() == ["so", "it", "is"]


@pytest.mark.parametrize(
    "text",
    [
        "X*theta*y and a**2 + b**2",
        "x<y and y>z <!-- so --> <u onclick=f()>",
        "from $5 to $10",
        r"$\frac{1}{$ and $\unknown{x}$",
        "[a](http://localhost) ![b](c.png)",
        "[1]: Gauss",
        r"$\newcommand{\a}{\a\a}\a$",
        "$" + "{" * 2400 + "}" * 2400 + "$",
        "*long* " * 5000,
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_typeset_is_shown_as_typed(text):
    assert page(text).get_text().strip() == text.strip()


def test_nothing_in_a_formula_is_lost():
    assert "95%ofit" in page("$95% of it$").get_text()
    assert len(page(r"$$a \\ b$$").select("mtr")) == 2


def test_code_is_not_maths_and_a_comment_is_not_a_list():
    assert page("`$a$` and \\$b$\n```\n$c$\n```").get_text().split() == ["$a$", "and", "$b$", "$c$"]
    assert page("- 1 for *the* sign", "comment").get_text().strip() == "- 1 for *the* sign"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\n\n"]), max_size=30).map("".join))
def test_no_text_can_act_load_or_leave_its_place(text):
    for style in ("answer", "comment", "sheet"):
        for tag in page(text, style).find_all():
            assert tag.name not in ("script", "style", "a", "img", "svg")
            assert not re.search(r"href|src|\bon|\bid\b|class", " ".join(tag.attrs))
            assert not re.search(r"margin|(?<!current)color|url", tag.get("style", ""))


def test_every_sheet_of_the_book_is_typeset_whole():
    for path in sorted((sources.ROOT / "book/exercises").glob("*.md")):
        for exercise in sheets.read(path)[1]:
            solution = solutions.unevaluated(exercise)
            found = page(f"{exercise.introduction}\n{exercise.question}\n{solution}", "sheet")
            for code in found.select("pre"):
                code.extract()
            assert not re.findall(r"\\[a-zA-Z]+|\$\S+\$|:::|```|\]\(", found.get_text()), (
                exercise.id
            )


@pytest.mark.parametrize(
    ("formula", "symbols"),
    [
        (r"a \implies b \iff c", "a⟹b⟺c"),
        (r"1, \ldots, n, \dotsc", "1,...,n,..."),
        (r"\sum_{\substack{i < m \\ j}} x", "∑i<mjx"),
        (r"1 \text{ if $x > 0$, so}", "1ifx>0,so"),
        (r"\begin{alignat}{2} a &= b \cr c &= d \end{alignat}", "a=bc=d"),
        (r"\mathop{E}\limits_{x} \smash{y} \hbox{z}", "Exyz"),
        (r"\DeclareMathOperator{\tr}{tr} \tr A", "trA"),
        (r"\newcommand{\pair}[2]{(#2, #1)} \pair{a}{b}", "(b,a)"),
        (r"\def\e#1{e^#1} \def\f{\e x} \f", "ex"),
    ],
)
@pytest.mark.parametrize("dollars", ["$", "$$"])
def test_the_tex_of_an_ordinary_derivation(formula, symbols, dollars):
    [math] = page(dollars + formula + dollars).select("math")
    assert re.sub(r"[\s\u2061]", "", math.get_text()) == symbols


def test_a_macro_lasts_to_the_end_of_its_text():
    assert page(r"$\newcommand{\R}{r}$ and $\R$").select("math")[1].get_text() == "r"
    assert page(r"$\pair$").get_text().strip() == r"$\pair$"


def test_every_formula_of_the_book_is_typeset():
    formulas = [
        formula
        for path in sorted((sources.ROOT / "book").rglob("*.md"))
        for piece in typeset.PIECE.finditer(path.read_text(encoding="utf-8"))
        if (formula := piece["display"] or piece["inline"] or piece["environment"])
    ]
    assert len(formulas) > 1000
    assert [formula for formula in formulas if not tex.mathml(formula, True, {})] == []
