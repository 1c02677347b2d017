"""Make the index from the glossary: its terms, their other names, and the sections it links to."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from docutils import nodes
from passages import is_section, passages, text_of
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.docutils import SphinxDirective
from sphinx.util.nodes import make_refnode

GLOSSARY = "book/glossary"


@dataclass(frozen=True)
class Place:
    """The section that teaches a term, and in it the paragraph that brings the term in."""

    page: str
    section: str
    anchor: str


@dataclass(frozen=True)
class Term:
    """An entry of the glossary, or a name that an entry sets in italics."""

    name: str
    entry: nodes.Element
    is_alias: bool
    places: list[Place]


def read_terms(env: BuildEnvironment) -> Iterator[Term]:
    """Yield each term with its places in this edition, which may be none."""
    if GLOSSARY not in env.found_docs:
        return
    doctrees = {page: env.get_doctree(page) for page in env.found_docs}
    for item in doctrees[GLOSSARY].findall(nodes.definition_list_item):
        entry = next(item.findall(nodes.term))
        sections = [
            (link["reftarget"], _linked_section(env, doctrees[link["reftarget"]], link))
            for link in item.findall(addnodes.pending_xref)
            if link["refdomain"] == "doc" and link["reftarget"] in doctrees.keys() - {GLOSSARY}
        ]
        name = text_of(entry)
        places = [_first_use(name, *where) or _heading(*where) for where in sections]
        yield Term(name, entry, False, places)
        aliases = [text_of(italics) for italics in item[-1].findall(nodes.emphasis)]
        for alias in (alias for alias in aliases if len(alias) > 2):
            # An entry may have two meanings, so a name leads only to the sections that use it.
            uses = [place for where in sections if (place := _first_use(alias, *where))]
            yield Term(alias, entry, True, uses or places)


def _linked_section(
    env: BuildEnvironment, doctree: nodes.document, link: nodes.Element
) -> nodes.Element:
    """A link to a whole page leads to its title, and so does a bad one, which MyST reports."""
    slugs = env.metadata[link["reftarget"]].get("myst_slugs", {})
    _, target, _ = slugs.get(link["reftargetid"], ("", "", ""))
    sections = [node for node in doctree.findall(nodes.section) if is_section(node)]
    return next((section for section in sections if target in section["ids"]), sections[0])


def _first_use(name: str, page: str, section: nodes.Element) -> Place | None:
    """Find where a section first has the name: in italics, or else in a heading, or at all."""
    words = re.findall(r"\w+", name.split(" (")[0])
    pattern = re.compile(r"\b" + r"\W*".join(words), re.IGNORECASE)  # whatever the hyphens
    definitions, headings, mentions = [], [], []
    for part in filter(is_section, section.findall(nodes.section)):
        if pattern.search(text_of(part[0])):
            headings.append(_heading(page, part))
        for passage in passages(part):
            if isinstance(passage, nodes.paragraph) and pattern.search(text_of(passage)):
                mentions.append(Place(page, _numbered(part), passage["ids"][0]))
                if any(map(pattern.search, map(text_of, passage.findall(nodes.emphasis)))):
                    definitions.append(mentions[-1])
    return next(iter(definitions + headings + mentions), None)


def _heading(page: str, section: nodes.Element) -> Place:
    return Place(page, _numbered(section), section["ids"][0])


def _numbered(section: nodes.Element) -> str:
    """Return the address of a section, or for a subsection, which has no number, its parent's."""
    while isinstance(section.parent.parent, nodes.section):
        section = section.parent
    return str(section["ids"][0])


def terms_of(env: BuildEnvironment) -> list[Term]:
    """Return the terms, which `collect` has read once for the whole build."""
    return env.book_terms  # type: ignore[attr-defined,no-any-return]


def collect(app: Sphinx, env: BuildEnvironment) -> None:
    env.book_terms = list(read_terms(env))  # type: ignore[attr-defined]


def give_addresses(app: Sphinx, doctree: nodes.document) -> None:
    if app.env.docname == GLOSSARY:
        for number, term in enumerate(doctree.findall(nodes.term)):
            name = nodes.make_id(f"term {text_of(term)}")
            term["ids"] = [f"{name}-{number}" if name in doctree.ids else name]
            doctree.ids[name] = term


class term_index(nodes.General, nodes.Element):
    """Stands where the index will be, until every page has been read."""


class TermIndex(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        return [term_index()]


def _sort_key(name: str) -> str:
    return re.sub(r"[^a-z0-9 ]", "", unicodedata.normalize("NFKD", name).lower().replace("-", " "))


def _latex(source: str) -> nodes.raw:
    return nodes.raw("", source, format="latex")


class WriteIndex(SphinxPostTransform):
    """List the terms by letter: with links to sections on the site, and with pages in the PDF."""

    default_priority = 150

    def run(self, **kwargs: object) -> None:
        for placeholder in list(self.document.findall(term_index)):
            entries = {text_of(term.entry).lower() for term in terms_of(self.env)}
            listed = [
                term
                for term in terms_of(self.env)
                if term.places and not (term.is_alias and term.name.lower() in entries)
            ]
            listed.sort(key=lambda term: _sort_key(term.name))
            if self.app.builder.format == "latex":
                self.label_places(listed)
            index = nodes.container(classes=["term-index"])
            for letter, terms in itertools.groupby(listed, lambda term: _sort_key(term.name)[:1]):
                index += self.heading(letter.upper() or "Symbols")
                index += [self.line(term) for term in terms]
            placeholder.replace_self(index)

    def label_places(self, terms: list[Term]) -> None:
        places = {(place.page, place.anchor) for term in terms for place in term.places}
        for page in self.document.findall(addnodes.start_of_file):
            for node in list(page.findall(nodes.Element)):
                if node["ids"] and (page["docname"], node["ids"][0]) in places:
                    label = rf"\indexlabel{{index:{page['docname']}:{node['ids'][0]}}}"
                    node.insert(1 if is_section(node) else 0, _latex(label))

    def heading(self, letter: str) -> nodes.Node:
        on_paper = self.app.builder.format == "latex"
        return _latex(rf"\indexletter{{{letter}}}") if on_paper else nodes.rubric("", letter)

    def line(self, term: Term) -> nodes.paragraph:
        name: list[nodes.Node] = list(term.entry.deepcopy().children)
        if term.is_alias:  # one word, such as "adjusted", needs its entry's name to make sense
            context = "" if " " in term.name else f" ({text_of(term.entry).split(' (')[0]})"
            name = [nodes.Text(term.name + context)]
        line = nodes.paragraph("", "", *name)
        for place in dict.fromkeys(term.places):
            line += [nodes.Text(", "), self.pointer(place)]
        return line

    def pointer(self, place: Place) -> nodes.Node:
        if self.app.builder.format == "latex":
            return _latex(rf"\pageref{{index:{place.page}:{place.anchor}}}")
        numbers = self.env.toc_secnumbers.get(place.page, {})
        number = numbers.get(f"#{place.section}") or numbers.get("")
        words = ".".join(map(str, number)) if number else text_of(self.env.titles[place.page])
        builder, here = self.app.builder, self.env.docname
        return make_refnode(builder, here, place.page, place.anchor, nodes.Text(words))


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("term-index", TermIndex)
    app.connect("doctree-read", give_addresses)
    app.connect("env-updated", collect)
    app.add_post_transform(WriteIndex)
    return {"parallel_read_safe": True}
