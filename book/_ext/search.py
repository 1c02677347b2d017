"""Write what _static/search.js searches: each section's passages, and the names that lead to one.

Sphinx's own search knows only whole pages, and would read the solutions.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from docutils import nodes
from edition import plain_citation
from passages import address_of, is_section, passages, text_of
from reference import teaching_sections
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish
from terms import GLOSSARY, terms_of

from linreg_course import sources

NOT_SEARCHED = ("book/term-index",)
NOTATION = "book/refresher"
KINDS = {"displaymath": "equation"}  # what a reader calls Sphinx's kinds of numbered thing


@dataclass
class Section:
    """One possible result: a section, an exercise, a term of the glossary or a function."""

    page: str
    anchor: str
    title: str
    where: str
    is_lesson: bool
    passages: list[tuple[str, str]] = field(default_factory=list)  # each one's anchor and text
    terms: str = ""  # the glossary's entries that lead here
    taught_in: int | None = None  # for an entry of the reference, the section that teaches it


def numbered(app: Sphinx, page: str, anchor: str, title: nodes.Node) -> str:
    number = app.env.toc_secnumbers.get(page, {}).get(anchor)
    return f"{'.'.join(map(str, number or ()))} {text_of(title)}".strip()


def numbered_things(app: Sphinx, page: str) -> dict[str, str]:
    """Return the name of each figure, equation and statement of a page, by its anchor."""
    return {
        anchor: f"{KINDS.get(kind, kind)} {'.'.join(map(str, number))}"
        for kind, numbers in app.env.toc_fignumbers.get(page, {}).items()
        for anchor, number in numbers.items()
    }


def with_references_spelt_out(app: Sphinx, page: str) -> nodes.document:
    """Return a page as it was read, before its answers lose their marks, with no raw labels."""
    doctree, names = app.env.get_doctree(page), numbered_things(app, page)
    for link in list(doctree.findall(addnodes.pending_xref)):
        label = link["reftarget"]
        if link["refdomain"] == "cite":
            link.parent.replace(link, plain_citation(link))
        elif name := names.get(label) or names.get(f"equation-{label}"):
            link.parent.replace(link, nodes.Text(name))
    return doctree


def read_sections(app: Sphinx, page: str) -> Iterator[tuple[Section, nodes.Element]]:
    """Yield a page's sections, and start a new one at each term or function that it defines."""
    where = numbered(app, page, "", app.env.titles[page])
    is_lesson = page in app.env.toc_secnumbers
    where = re.sub(r"^(\d+) ", r"Chapter \1: ", where)
    is_sheet = sources.is_sheet(app.srcdir / f"{page}.md")
    for node in with_references_spelt_out(app, page).findall(nodes.section):
        if not is_section(node):
            continue
        anchor = node["ids"][0]
        title = numbered(app, page, f"#{anchor}", node[0]) if node.parent.parent else where
        section = Section(page, anchor, title, where, is_lesson)
        yield section, node
        for passage in passages(node, folded=not is_sheet):  # what a sheet folds away is a hint
            is_signature = isinstance(passage, addnodes.desc_signature)
            if (defined := _defined_by(passage)) and defined["ids"][0] != section.anchor:
                title = defined["ids"][0] if is_signature else text_of(defined)
                section = Section(page, defined["ids"][0], title, where, is_lesson)
                yield section, defined
            anchor = address_of(passage) or anchor  # code is reached by the paragraph above it
            if _is_in_entry(passage):
                anchor = section.anchor  # or the page would open below the entry's name
            if not is_signature:  # its brackets and commas are not text, so it would be unreadable
                section.passages.append((anchor, text_of(passage)))


def _is_in_entry(node: nodes.Element) -> bool:
    """Tell whether a node is part of an entry of the glossary or of the package's reference."""
    is_entry = isinstance(node, addnodes.desc | nodes.definition_list_item)
    return is_entry or (node.parent is not None and _is_in_entry(node.parent))


def _defined_by(passage: nodes.Element) -> nodes.Element | None:
    if isinstance(passage, addnodes.desc_signature) and passage["ids"]:
        return passage
    term = passage.parent.parent.next_node()
    return term if isinstance(term, nodes.term) and term["ids"] else None


def search_data(app: Sphinx) -> dict[str, Any]:
    """Return the sections, and the names whose results come first, in that order."""
    sections: list[Section] = []
    holder: dict[tuple[str, str], int] = {}  # the section that holds each address
    for page in sorted(app.env.found_docs - set(NOT_SEARCHED)):
        for section, node in read_sections(app, page):
            for part in node.findall(nodes.Element):
                holder.update({(page, anchor): len(sections) for anchor in part["ids"]})
            sections.append(section)

    for term in terms_of(app.env):
        for place in term.places:
            sections[holder[place.page, place.anchor]].terms += f" {term.name}"
    for name, (page, heading) in teaching_sections().items():
        entry = app.env.domaindata["py"]["objects"].get(name)
        headings = app.env.metadata.get(page, {}).get("myst_slugs", {})
        if entry and heading in headings:  # an edition may leave out either page
            _, anchor, _ = headings[heading]
            sections[holder[entry.docname, entry.node_id]].taught_in = holder[page, anchor]
    names = [(name, holder[page, at], at) for name, page, at in read_names(app, sections)]
    return {"sections": [asdict(section) for section in sections], "names": names}


def read_names(app: Sphinx, sections: list[Section]) -> Iterator[tuple[str, str, str]]:
    """Yield each name by which a reader may ask for one thing, with its page and anchor."""
    yield from read_numbers(app, sections)
    yield from read_term_names(app)
    yield from read_symbols(app)
    yield from read_functions(app)


def read_numbers(app: Sphinx, sections: list[Section]) -> Iterator[tuple[str, str, str]]:
    """Yield the numbers of exercises, sections, chapters, figures, equations and statements."""
    for kind, pattern in ("exercise", r"Exercise ([\d.]+):"), ("section", r"(\d+\.\d+) "):
        for section in sections:
            if number := re.match(pattern, section.title):
                yield number[1], section.page, section.anchor
                yield f"{kind} {number[1]}", section.page, section.anchor
    for section in sections:
        if number := re.match(r"(Chapter|Sheet) \d+", section.title):
            yield number[0], section.page, section.anchor
    for page in app.env.toc_secnumbers:
        yield from ((name, page, at) for at, name in numbered_things(app, page).items())


def read_term_names(app: Sphinx) -> Iterator[tuple[str, str, str]]:
    """A term and its abbreviation lead to the sections that teach it, and then to the glossary."""
    for term in sorted(terms_of(app.env), key=lambda term: term.is_alias):
        abbreviations = re.findall(r"\(([A-Z][\w-]*[A-Z])\)", term.name)
        for name in [term.name.split(" (")[0], *abbreviations]:
            yield from ((name, place.page, place.anchor) for place in term.places)
            yield name, GLOSSARY, term.entry["ids"][0]


def read_functions(app: Sphinx) -> Iterator[tuple[str, str, str]]:
    for name, described in app.env.domaindata["py"]["objects"].items():
        if described.objtype != "module" and not described.aliased:
            yield name, described.docname, described.node_id
            yield ".".join(name.split(".")[-2:]), described.docname, described.node_id


def read_symbols(app: Sphinx) -> Iterator[tuple[str, str, str]]:
    """A symbol leads to the term that the tables of notation give for it, and to its row there."""
    if NOTATION not in app.env.found_docs:
        return
    for row in app.env.get_doctree(NOTATION).findall(nodes.row):
        meaning = re.split(r" \(|[,;]", text_of(row[1]).lower())[0]
        terms = [term for term in terms_of(app.env) if term.name.split(" (")[0].lower() == meaning]
        for symbol in map(text_of, row[0].findall(nodes.math)):
            yield from ((symbol, at.page, at.anchor) for term in terms for at in term.places)
            yield symbol, NOTATION, address_of(row)


def replace_search(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]


def write_search(app: Sphinx) -> list[tuple[str, dict[str, Any], str]]:
    """The data are a script, because a page opened from disk may not fetch a file."""
    data = json.dumps(search_data(app), ensure_ascii=False, separators=(",", ":"))
    script = f"{SearchEnglish.js_stemmer_code}\nconst BOOK = {data};\n"
    (app.outdir / "searchindex.js").write_text(script, encoding="utf-8")
    return [("search", {}, "search.html")]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", replace_search)
    app.connect("html-collect-pages", write_search)
    return {"parallel_read_safe": True}
