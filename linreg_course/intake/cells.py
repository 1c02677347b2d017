"""Read the cells of a submitted notebook: all that a student wrote or drew."""

import base64
import re
from typing import Any, NamedTuple

from linreg_course.classroom import setup_cells

MAX_CELLS, MAX_CODE = 2000, 50_000
MAX_OUTPUTS, MAX_OUTPUT = 50, 5000  # outputs that are shown of a cell, and characters of each
COLOUR = re.compile(r"\x1b\[[\d;]*m")  # a terminal's escape sequence
IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
# Colab pastes a photograph into the text, where Jupyter would attach it to the cell.
PASTED = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")


class Cell(NamedTuple):
    """One cell of a notebook."""

    id: str
    is_code: bool
    source: str
    images: dict[str, str]  # data URLs, by the name under which the text refers to each
    error: str | None = None  # what it raised for the student: "" if nothing, None if never run
    outputs: tuple[tuple[str, str], ...] = ()  # each one's kind, and its text or a picture's name


def read(notebook: dict[str, Any]) -> list[Cell]:
    """Return the cells of a notebook's JSON."""
    if "worksheets" in notebook:  # version 3
        import nbformat  # takes seconds to load

        old = nbformat.v3.to_notebook_json(notebook)  # type: ignore[no-untyped-call]
        notebook = nbformat.v4.upgrade(old, 3, 0)  # type: ignore[no-untyped-call]
    if len(notebook["cells"]) > MAX_CELLS:
        raise ValueError(f"it is past the limit of {MAX_CELLS} cells")
    # Colab drops the execution counts of an earlier session, but its outputs show how far it ran.
    cells = list(enumerate(notebook["cells"]))
    uncounted = [n for n, cell in cells if cell.get("outputs") and not cell.get("execution_count")]
    reached = max(uncounted, default=-1)
    return [_cell(cell, n <= reached or bool(cell.get("execution_count"))) for n, cell in cells]


def _cell(cell: dict[str, Any], was_run: bool) -> Cell:
    is_code, outputs = cell["cell_type"] == "code", cell.get("outputs") or []
    bundles = {f"output:{n}": output.get("data", {}) for n, output in enumerate(outputs)}
    bundles |= {f"attachment:{n}": files for n, files in (cell.get("attachments") or {}).items()}
    images = {name: url for name, bundle in bundles.items() if (url := _image(bundle))}

    def attach(pasted: re.Match[str]) -> str:
        images[name := f"attachment:pasted-{len(images) + 1}"] = pasted[0]
        return name

    source = "".join(cell["source"]).replace("\r\n", "\n").rstrip()
    if is_code:  # IPython allows a whole cell to be indented, so its first line must stay so
        source = setup_cells.removed(source).rstrip()
        source = source[source.rfind("\n", 0, len(source) - len(source.lstrip())) + 1 :]
    else:
        source = PASTED.sub(attach, source.lstrip())
    if is_code and len(source) > MAX_CODE:
        source = f"raise ValueError('a cell is past the limit of {MAX_CODE:,} characters')"
    errors = [str(output["ename"]) for output in outputs if "ename" in output]
    error = errors[0] if errors else "" if was_run else None
    shown = (
        ("picture", name) if (name := f"output:{n}") in images else _printed(output)
        for n, output in enumerate(outputs)
        if n < MAX_OUTPUTS or f"output:{n}" in images
    )
    saved = tuple(output for output in shown if output[1])
    return Cell(str(cell.get("id")), is_code, clean(source), images, error, saved)


def _printed(output: dict[str, Any]) -> tuple[str, str]:
    """Return an output that is no picture: "text" to be typeset, or plain "output"."""
    data = output.get("data", {})
    typeset = data.get("text/latex") or data.get("text/markdown")
    lines = typeset or output.get("text") or data.get("text/plain") or ""
    if "ename" in output:
        lines = f"{output['ename']}: {output.get('evalue', '')}"
    text = clean(COLOUR.sub("", "".join(map(str, lines)))).rstrip()
    if len(text) > MAX_OUTPUT:
        return "output", f"{text[:MAX_OUTPUT]}\n[{len(text) - MAX_OUTPUT:,} more characters]"
    return "text" if typeset else "output", text


def _image(bundle: dict[str, Any]) -> str:
    """Return one picture from the forms in which Jupyter keeps it, as a data URL."""
    for kind in filter(bundle.__contains__, IMAGES):
        data = clean("".join(bundle[kind]))
        if data.lstrip().startswith("<"):  # a plot in SVG is kept as text
            data = base64.b64encode(data.encode()).decode()
        return f"data:{kind};base64,{''.join(data.split())}"
    return next(iter(PASTED.findall("".join(bundle.get("text/html", "")))), "")


def clean(text: str) -> str:
    """Replace lone surrogates, which JSON can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
