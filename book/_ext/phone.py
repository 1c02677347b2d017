"""Offer a phone the narrow layout of each figure, which linreg.plots attaches to the usual one."""

import hashlib
import os
from typing import Any

from docutils import nodes
from myst_nb.core.render import NbElementRenderer  # type: ignore[import-untyped]
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

PHONE = "(max-width: 540px)"  # as in book.css
render_image = NbElementRenderer.render_image


def render_with_narrow_layout(renderer: Any, output: Any) -> list[nodes.Element]:
    """Put the image in a <picture>, from which a browser fetches only the file that it shows."""
    image: list[nodes.Element] = render_image(renderer, output)
    narrow = output.output_metadata.get(output.mime_type, {}).get("narrow")
    if not narrow:
        return image
    env = renderer.renderer.sphinx_env
    name = f"_images/{hashlib.sha256(narrow.encode()).hexdigest()}.svg"
    file = env.app.outdir / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(narrow, encoding="utf-8")
    source = f'<source media="{PHONE}" srcset="{relative_uri(env.docname, name)}">'
    return [_html(f"<picture>{source}"), *image, _html("</picture>")]


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def ask_for_narrow_layouts(app: Sphinx) -> None:
    if app.builder.format == "html":
        os.environ["LINREG_NARROW_FIGURES"] = "1"
        NbElementRenderer.render_image = render_with_narrow_layout  # myst-nb has no setting for it


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", ask_for_narrow_layouts)
    return {"parallel_read_safe": True}
