"""Add to each entry of the package's reference its result, its fields and where it is taught."""

import functools
import inspect
import re
import typing
from pathlib import Path
from typing import Any

import yaml
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging

from linreg_course import words

SECTIONS = Path(__file__).with_suffix(".yml")
NOWHERE = "nowhere"


def show_result(
    app: Sphinx, kind: str, name: str, obj: Any, options: Any, signature: str | None, _: str | None
) -> tuple[str | None, str | None]:
    """Name the type of the result. Those of the arguments are long, and tell a learner nothing."""
    result = inspect.get_annotations(obj).get("return") if inspect.isfunction(obj) else None
    result = typing.get_origin(result) or result
    if inspect.isclass(result):
        return signature, f"~{result.__module__}.{result.__name__}".removeprefix("~builtins.")
    return signature, result if isinstance(result, str) else None


def list_fields(app: Sphinx, kind: str, name: str, obj: Any, options: Any, text: list[str]) -> None:
    if kind == "class":
        computed = [field for field, value in vars(obj).items() if _is_property(value)]
        fields = [f"`{f}`" for f in [*inspect.get_annotations(obj), *computed] if f[0] != "_"]
        text += ["", f"Its fields are {words.listed(fields)}.", ""] if fields else []


def _is_property(member: object) -> bool:
    return isinstance(member, property | functools.cached_property)


@functools.cache
def teaching_sections() -> dict[str, tuple[str, str]]:
    """Return, by an entry's full name, the page that teaches it and the heading on that page."""
    found: dict[str, tuple[str, str]] = {}
    for section, names in yaml.safe_load(SECTIONS.read_text(encoding="utf-8")).items():
        page, _, heading = section.partition("#")
        place = ("", "") if section == NOWHERE else (f"book/{page}", heading)
        found |= {f"linreg.{name}": place for name in names}
    return found


def link_to_section(app: Sphinx, domain: str, kind: str, text: addnodes.desc_content) -> None:
    """End an entry's own text with a link to the section that teaches it."""
    signature = next(text.parent.findall(addnodes.desc_signature))
    name = signature["ids"][0]
    if name not in teaching_sections():
        message = f"add {name} to {SECTIONS.name}, under the section that teaches it"
        logging.getLogger(__name__).warning(message, location=signature)
        return
    page, heading = teaching_sections()[name]
    if page not in app.env.found_docs:
        return  # no page teaches it, or this edition leaves the page out
    # This is the node that MyST makes of [](page.md#heading). It takes the heading as its text.
    target = {"refdoc": app.env.docname, "reftarget": page, "reftargetid": heading}
    link = addnodes.pending_xref(
        "", nodes.inline(), refdomain="doc", reftype="myst", refexplicit=False, **target
    )
    unit = "lab" if page.startswith("book/labs/") else "chapter"
    number = int(re.findall(r"\d+", page)[0])
    sentence = nodes.paragraph("", f"See {unit} {number}: ", link, classes=["taught-in"])
    sentence += nodes.Text(".")
    first_member = text.first_child_matching_class((addnodes.index, addnodes.desc))
    text.insert(len(text) if first_member is None else first_member, sentence)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-process-signature", show_result)
    app.connect("autodoc-process-docstring", list_fields)
    app.connect("object-description-transform", link_to_section)
    return {"parallel_read_safe": True}
