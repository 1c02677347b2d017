"""What the feedback pages and the marking page share: templates, style and filters."""

from collections.abc import Callable
from pathlib import Path

import jinja2
from markupsafe import Markup

from linreg_course import words
from linreg_course.exercises import judge
from linreg_course.intake import enclosures, written_parts
from linreg_course.reports import typeset
from linreg_course.scores.results import number

TEMPLATES = Path(__file__).with_name("templates")


def environment(
    *folders: Path, html: Callable[[str, typeset.Style], str] = typeset.html
) -> jinja2.Environment:
    """Return the templates here and in other folders. All but typeset text is escaped."""
    found = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    found.filters["typeset"] = lambda text, style: Markup(html(text, style))
    found.filters["quoted"] = words.quoted
    found.globals.update(number=number, judge=judge, UNTOUCHED=judge.UNTOUCHED)
    found.globals.update(enclosures=enclosures, written_parts=written_parts)
    return found
