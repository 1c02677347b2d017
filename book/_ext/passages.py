"""Give each paragraph an address, and read a page's words as the index and the search need them."""

import re
from collections.abc import Iterator

from answers import holds_answer
from docutils import nodes
from docutils.utils.math import tex2unichar as tex
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx_design.shared import is_component

SYMBOLS = {
    **tex.mathalpha,
    **tex.mathbin,
    **tex.mathclose,
    **tex.mathfence,
    **tex.mathop,
    **tex.mathopen,
    **tex.mathord,
    **tex.mathrel,
    **{name: f"{name} " for name in ("log", "ln", "exp", "min", "max", "sin", "cos", "det")},
    **{"sqrt": "√", "dots": "…", "|": "‖", "%": "%", "{": "{", "}": "}", " ": " ", "\\": "; "},
}
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
SCRIPTS = {
    "^": dict(zip("0123456789+-()in⊤*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱⁿᵀ*", strict=True)),
    "_": dict(zip("0123456789+-ijkmn", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₘₙ", strict=True)),
}
PASSAGE = (nodes.paragraph, nodes.caption, nodes.row, nodes.literal_block, addnodes.desc_signature)


def formula_text(source: str) -> str:
    r"""Write a short formula in Unicode: \mathbf X^\top \mathbf X becomes XᵀX."""
    source = re.sub(r"\\(?:begin|end)\{\w+\}|&", "", source)
    source = re.sub(r"\\[dt]?frac *(\{[^{}]*\}|\w) *(\{[^{}]*\}|\w)", r"(\1)/(\2) ", source)
    source = re.sub(r"\(\{?(\w+)\}?\)(?=/)|(?<=/)\(\{?(\w+)\}?\)", r"\1\2", source)
    source = re.sub(
        r"\\([a-zA-Z]+|.) *",
        lambda name: ACCENTS.get(name[1]) or SYMBOLS.get(name[1], ""),
        source,
    )
    source = re.sub(r"([\u0302-\u0304])\{?(\w)\}?", r"\2\1", source)
    source = re.sub(r"([\^_])(\{[^{}]*\}|[^{])", _script, source)
    return re.sub(r"[{}]", "", re.sub(r" *([=≈≤≥≠]|(?<=\S)[-+×](?= )) *", r" \1 ", source))


def _script(match: re.Match[str]) -> str:
    small, body = SCRIPTS[match[1]], match[2].strip("{}").replace(" ", "")
    return "".join(map(small.__getitem__, body)) if set(body) <= set(small) else match[0]


def text_of(node: nodes.Node) -> str:
    """Return a node's words on one line, with its formulas in Unicode."""
    return " ".join("".join(_pieces(node)).split())


def _pieces(node: nodes.Node) -> Iterator[str]:
    if isinstance(node, nodes.math):
        yield formula_text(node.astext())
    elif isinstance(node, nodes.Text):
        yield node.astext()
    elif isinstance(node, nodes.row):
        yield " · ".join(filter(None, map(text_of, node.children)))
    elif not isinstance(node, nodes.raw):
        for child in node.children:
            yield from _pieces(child)


def is_section(node: nodes.Node) -> bool:
    """Tell a section with a heading from the kind in which a box keeps its text."""
    return isinstance(node, nodes.section) and isinstance(node.next_node(), nodes.title)


def passages(node: nodes.Element, folded: bool = True) -> Iterator[nodes.Element]:
    """Yield the passages of a section, less its subsections, its answers and its code's output."""
    for child in node.children:
        if not isinstance(child, nodes.Element) or is_section(child) or holds_answer(child):
            continue
        if {"varies", "taught-in"} & set(child["classes"]):  # sentences that the build adds
            continue
        if {"cell_output", "tag_hide-input"} & set(child["classes"]):
            yield from child.findall(nodes.caption)
        elif isinstance(child, PASSAGE):
            yield child
        elif folded or not is_component(child, "dropdown"):
            yield from passages(child, folded)


def address_of(passage: nodes.Element) -> str:
    """Return the anchor that leads to a passage. Code has none."""
    owner = passage.parent if isinstance(passage, nodes.caption) else passage
    owners = [owner, *owner.findall(nodes.paragraph)]
    return next((node["ids"][0] for node in owners if node["ids"]), "")


def give_addresses(app: Sphinx, doctree: nodes.document) -> None:
    for number, paragraph in enumerate(doctree.findall(nodes.paragraph), start=1):
        paragraph["ids"] = paragraph["ids"] or [f"passage-{number}"]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", give_addresses, priority=800)
    return {"parallel_read_safe": True}
