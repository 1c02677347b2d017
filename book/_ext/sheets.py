"""Show a sheet as boxed exercises with folded solutions, and without its checks."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_design.shared import create_component
from sphinx_exercise.nodes import exercise_node, solution_node  # type: ignore[import-untyped]

from linreg_course import sources
from linreg_course.exercises import sheets

PAGE = """\
---
file_format: mystnb
kernelspec: {{name: python3, display_name: Python 3, language: python}}
---
# {title}

{advice}

{introduction}
"""
ADVICE = {
    # Its formula also makes Sphinx load MathJax, which the preview of a written answer needs.
    "html": "Type your code into its box and press Check. Python runs in your browser. Written "
    "answers are not checked. In them, put TeX between dollar signs to get maths such as "
    "$\\theta_1$. For a dollar sign itself, put a backslash before it. The sheet's notebook, at "
    "the top of this page, comes with your answers in it.",
    "latex": "To have your answers checked as you go, work in this sheet's notebook, which "
    "`linreg-course start notebooks` opens.",
}
EXERCISE = """
## Exercise {0.id}: {0.title}

```{{exercise-start}} {0.terms}
:label: {label}
:nonumber:
```

{0.statement}
{starter}

```{{exercise-end}}
```
"""
STARTER = """
```{{code-block}} python
:class: starter

{0.starter}
```
"""
SOLUTION = """
```{{solution-start}} {label}
:class: no-search
```

{0.solution}

```{{solution-end}}
```
"""


def rewrite(app: Sphinx, docname: str, source: list[str]) -> None:
    page = app.srcdir / f"{docname}.md"
    if not sources.is_sheet(page):
        return
    title, exercises = sheets.read(page)
    # On paper the advice is to use the notebook's checks, which need the solutions.
    checked = sources.with_solutions() or app.builder.format == "html"
    advice = ADVICE.get(app.builder.format, "") if checked else ""
    source[0] = PAGE.format(title=title, advice=advice, introduction=exercises[0].introduction)
    for exercise in exercises:
        label = "exercise-" + exercise.id.replace(".", "-")
        starter = exercise.starter and STARTER.format(exercise)
        source[0] += EXERCISE.format(exercise, label=label, starter=starter)
        if sources.with_solutions():
            source[0] += SOLUTION.format(exercise, label=label)


def retitle(app: Sphinx, doctree: nodes.document) -> None:
    """Keep the sheet's own numbers; sphinx-exercise leaves a plain title as it is."""
    for box in doctree.findall(exercise_node):
        box[0] = nodes.title(text=box[0][1].astext().capitalize())
    for box in doctree.findall(solution_node):
        number = box["target_label"].removeprefix("exercise-").replace("-", ".")
        box[0] = nodes.title(text=f"Solution to exercise {number}")


class FoldSolutions(SphinxPostTransform):
    """Make each solution a dropdown, which is folded in the HTML itself and needs no script."""

    default_priority = 190  # just before sphinx-design turns dropdowns into <details>
    formats = ("html",)

    def run(self, **kwargs: object) -> None:
        for box in list(self.document.findall(solution_node)):
            title, content = box.children
            fold = create_component(
                "dropdown",
                classes=box["classes"],
                children=[nodes.rubric("", title.astext(), ids=box["ids"]), *content.children],
                container_classes=box["classes"],
                title_classes=[],
                body_classes=[],
                has_title=True,
                opened=False,
                icon=None,
                chevron=None,
            )
            box.parent.replace(box, fold)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", rewrite)
    app.connect("doctree-read", retitle)
    app.add_post_transform(FoldSolutions)
    return {"parallel_read_safe": True}
