"""Turn the book's MyST markup into Markdown that stock Jupyter can show."""

import functools
import html
import re
from collections import Counter
from pathlib import PurePosixPath
from typing import Any

from linreg_course import sources

DIRECTIVE = re.compile(
    r"^(?P<fence>:{3,})\{(?P<name>[\w:]+)\} *(?P<title>.*)\n(?P<options>(?::\w.*\n)*)"
    r"(?P<body>(?:.*\n)*?)(?P=fence)[ \t]*$",
    re.M,
)
EQUATION_END = re.compile(r"^( *)\$\$ *\(([\w-]+)\)", re.M)
ROLE = re.compile(r"\{(eq|numref|prf:ref|cite:p|cite:t)\}`([^`]+)`")
LINK = re.compile(r"\[([^\[\]]+)\]\(([\w./-]+)\.md(?:#[\w-]*)?\)")


class Converter:
    """Converts one notebook, and numbers its statements, equations and figures on the way."""

    def __init__(self, linked: set[str], chapter: int | None = None) -> None:
        self.linked = linked  # the pages that have a notebook to link to
        self.prefix = f"{chapter}." if chapter else ""  # so that the numbers are the site's
        self.names: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.cited: dict[str, Any] = {}

    def number(self, kind: str, label: str) -> str:
        """Give something the next number of its kind, and return its name."""
        self.counts[kind] += 1
        number = f"{self.prefix}{self.counts[kind]}"
        self.names[label] = f"{kind} {number}" if kind else f"({number})"
        return self.names[label]

    def blocks(self, text: str) -> str:
        """Convert directives, equations and definition lists."""
        text = EQUATION_END.sub(lambda m: rf"{m[1]}\tag*{{{self.number('', m[2])}}}$$", text)
        text = re.sub(r"^(\S.*)\n: ", r"**\1**: ", text, flags=re.M)
        return DIRECTIVE.sub(self._directive, text)

    def references(self, text: str) -> str:
        """Convert roles and links. They may point forwards, so this follows all of `blocks`."""
        return LINK.sub(self._link, ROLE.sub(self._role, text))

    def bibliography(self) -> str:
        """List the works cited so far."""
        from pybtex.backends.plaintext import Backend  # by name, it is sought in every package
        from pybtex.style.formatting.unsrt import Style

        entries = Style().format_entries(self.cited.values())
        return "## References\n\n" + "\n\n".join(e.text.render(Backend()) for e in entries)

    def _directive(self, match: re.Match[str]) -> str:
        name, title, body = match["name"], match["title"], self.blocks(match["body"]).strip()
        if name == "quiz":
            return body
        if name == "choice":
            body = ("**Right.** " if ":correct:" in match["options"] else "**No.** ") + body
        if name in ("choice", "dropdown"):
            summary = re.sub(r"`(.+?)`", lambda m: f"<code>{html.escape(m[1])}</code>", title)
            opening = f'<details style="margin-bottom: 1em"><summary>{summary}</summary>'
            return f"{opening}\n\n{body}\n\n</details>"
        if name == "prf:proof":
            return f"*Proof.*\n{body} ∎" if body[-1] == "." else f"*Proof.*\n{body}\n\n∎"
        if name.startswith("prf:"):
            label = "".join(re.findall(r":label: *(\S+)", match["options"]))
            title = self.number(name[4:].capitalize(), label) + (title and f" ({title})")
        elif name not in ("note", "admonition"):
            return match[0]
        return f"<blockquote>\n\n**{title or 'Note'}**\n\n{body}\n\n</blockquote>"

    def _role(self, match: re.Match[str]) -> str:
        role, target = match.groups()
        if not role.startswith("cite"):
            return self.names.get(target, match[0])
        keys = [key.strip() for key in target.split(",")]
        if not all(key in _works() for key in keys):
            return match[0]
        self.cited |= {key: _works()[key] for key in keys}
        pattern = "{} ({})" if role == "cite:t" else "{}, {}"
        works = "; ".join(pattern.format(*_author_and_year(_works()[key])) for key in keys)
        return works if role == "cite:t" else f"({works})"

    def _link(self, match: re.Match[str]) -> str:
        has_notebook = PurePosixPath(match[2]).name in self.linked
        return f"[{match[1]}]({match[2]}.ipynb)" if has_notebook else match[1]


@functools.cache
def _works() -> Any:
    import pybtex.database  # not in the base install, on which `checks.solution` must work

    return pybtex.database.parse_file(
        sources.ROOT / "book/references.bib", encoding="utf-8"
    ).entries


def _author_and_year(work: Any) -> tuple[str, str]:
    from pybtex.richtext import Text

    people = work.persons.get("author") or work.persons["editor"]
    names = [str(Text.from_latex(" ".join(p.prelast_names + p.last_names))) for p in people]
    authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    return authors, work.fields.get("year", "n.d.")
