"""Let exercises be answered and checked in the page, and show progress on the front page."""

import json
import sys
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx_exercise.nodes import exercise_node  # type: ignore[import-untyped]

from linreg_course import CourseError, sources
from linreg_course.exercises import sheets
from linreg_course.publish.practice import pack, runtime

PROGRESS_GOES_HERE = '<div id="your-progress"></div>'
LIBRARIES = {"scipy": "SciPy", "matplotlib": "Matplotlib", "sklearn": "scikit-learn"}

BEFORE_STARTER = """
<div class="practice no-search" data-exercise="{number}" data-sheet="{sheet}.json">
<div class="practice-code"><div class="practice-plain">"""
AFTER_STARTER = """
<textarea hidden aria-label="Your answer to exercise {number}" aria-describedby="keys-{number}"
  spellcheck="false" autocapitalize="off" autocomplete="off" autocorrect="off"></textarea>
</div></div>
<div class="practice-buttons pst-js-only" role="group" aria-label="Exercise {number}">
  {check}<button name="run">Run</button><button name="stop" hidden>Stop</button>
  <span class="practice-keys" id="keys-{number}">{keys}Shift+Enter runs · Esc leaves</span>
  <button name="reset">Reset</button>
</div>
<pre class="practice-output" role="group" aria-label="Output of exercise {number}"></pre>
<p class="practice-status" role="status"></p>
<progress hidden aria-label="Loading Python"></progress>
{unsaved}
</div>"""
WRITTEN = """
<div class="practice-written no-search pst-js-only" data-written="{name}">
<label for="{field}">Your written answer to {title}</label>
<textarea id="{field}" rows="3" autocomplete="off"></textarea>
<div class="practice-preview" role="group" aria-label="Preview of your answer to {title}"></div>
{unsaved}
</div>"""
UNSAVED = """<p class="practice-unsaved" role="alert" hidden>This browser will not keep your work,
because its storage is full or switched off. Export your work before you leave the page.</p>"""
TRANSFER = f"""
<div class="practice-transfer no-search pst-js-only">
<p>Your work is kept only in this browser, and Safari erases it if you stay away from the site for
a week. Export it to keep a copy, or to continue in another browser.</p>
<div class="practice-buttons">
  <button name="export">Export my work</button><button name="load">Load my work…</button>
  <input type="file" hidden>
</div>
<p class="practice-status" role="status"></p>
<div class="practice-conflicts"></div>
<template><details>
  <summary></summary>
  <p>In use:</p><pre></pre>
  <p>Not in use, and not kept by this browser when you leave the page:</p><pre></pre>
  <div class="practice-buttons"><button></button></div>
  {UNSAVED}
</details></template>
</div>"""
CHECK = {"check": '<button name="check">Check</button>', "keys": "Ctrl+Enter checks · "}
ELSEWHERE = """<p class="practice-elsewhere no-search">This exercise needs {library}, which this
page cannot run. Do it in <a href="{sheet}.ipynb" download>the sheet's notebook</a>.</p>"""
PROGRESS = """<div class="practice-progress no-search" hidden>
<p><span></span> <a></a></p><div>{sheets}</div></div>"""
SHEET = (
    '<a href="{href}" title="{title}" data-exercises="{numbers}">Sheet {number}<span></span></a>'
)


def html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def add_controls(app: Sphinx, doctree: nodes.document) -> None:
    """Give a sheet its boxes for answers and, below its opening advice, the buttons to export."""
    page = Path(app.env.doc2path(app.env.docname))
    if app.builder.format != "html" or not sources.is_sheet(page):
        return
    exercises = sheets.read(page)[1]
    app.env.metadata[app.env.docname]["sheet"] = exercises[0].sheet
    add_editors(app, doctree, [exercise for exercise in exercises if exercise.starter])
    for exercise, box in zip(exercises, doctree.findall(exercise_node), strict=True):
        box[-1].extend(written_box(exercise.id, part.label) for part in exercise.written_parts)
    advice = next(doctree.findall(nodes.paragraph))
    advice.parent.insert(advice.parent.index(advice) + 1, html(TRANSFER))


def written_box(number: str, label: str) -> nodes.raw:
    name, title = f"{number} written {label}".strip(), f"{number} {label}".strip()
    return html(
        WRITTEN.format(name=name, title=title, field=name.replace(" ", "-"), unsaved=UNSAVED)
    )


def add_editors(app: Sphinx, doctree: nodes.document, exercises: list[sheets.Exercise]) -> None:
    """Write a sheet's exercises beside its page, and put the controls round each starter."""
    name = app.env.docname
    packed = pack.pack(exercises, sources.with_solutions())
    target = app.outdir / f"{name}.json"
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(packed.exercises), encoding="utf-8")
    checked = [number for number, fields in packed.exercises.items() if fields["check"]]
    app.env.metadata[name]["checked"] = checked

    starters = [n for n in doctree.findall(nodes.literal_block) if "starter" in n["classes"]]
    for exercise, starter in zip(exercises, starters, strict=True):
        words = {"number": exercise.id, "sheet": escape(Path(name).name), "unsaved": UNSAVED}
        if library := packed.needs.get(exercise.id):
            note = ELSEWHERE.format(library=LIBRARIES.get(library, library), **words)
            starter.parent.replace(starter, [starter, html(note)])
        else:
            words |= CHECK if exercise.check else dict.fromkeys(CHECK, "")
            before, after = (html(part.format(**words)) for part in (BEFORE_STARTER, AFTER_STARTER))
            starter.parent.replace(starter, [before, starter, after])


def checked_exercises(env: BuildEnvironment) -> dict[str, list[str]]:
    """Return the numbers of those that are checked in the page, for each sheet of this edition."""
    pages = {name: env.metadata[name] for name in env.collect_relations()}
    return {name: notes["checked"] for name, notes in pages.items() if "checked" in notes}


def add_runtime(app: Sphinx, env: BuildEnvironment) -> None:
    """Add Python to the site. Its absence is no warning, since a warning fails the build."""
    if app.builder.format != "html" or not checked_exercises(env):
        return
    try:
        size = runtime.install(app.outdir / "_static" / "practice" / "runtime")
    except CourseError as error:
        size = 0
        print(
            f"The site will be whole, but exercises will not run in its pages: {error}\n"
            "Build it again when that file can be reached.",
            file=sys.stderr,
        )
    for name in checked_exercises(env):
        env.metadata[name]["runtime_bytes"] = size


def add_progress(app: Sphinx, doctree: nodes.document, name: str) -> None:
    if app.builder.format != "html" or name != app.config.root_doc:
        return
    links = [
        SHEET.format(
            href=escape(app.builder.get_relative_uri(name, sheet)),
            title=escape(app.env.titles[sheet].astext()),
            numbers=" ".join(numbers),
            number=numbers[0].partition(".")[0],
        )
        for sheet, numbers in checked_exercises(app.env).items()
        if numbers
    ]
    for mark in list(doctree.findall(nodes.raw)):
        if mark.astext().strip() == PROGRESS_GOES_HERE and links:
            mark.replace_self(html(PROGRESS.format(sheets="".join(links)) + TRANSFER))
            app.env.metadata[name]["progress"] = True


def add_scripts(app: Sphinx, name: str, template: str, context: dict[str, Any], _: object) -> None:
    notes = app.env.metadata.get(name, {})
    scripts: dict[str, dict[str, Any]]  # in the order of loading, each with its attributes
    if "runtime_bytes" in notes:
        cells = {"data-answer-line": sheets.ANSWER_LINE, "data-write-here": sheets.WRITE_HERE}
        scripts = {
            "notebook": {"data-sheet": notes["sheet"], **cells},
            "report": {},
            "sheet": {"data-bytes": str(notes["runtime_bytes"])},
            "written": {},
        }
    elif "progress" in notes:
        scripts = {"progress": {}}
    else:
        return
    app.add_css_file("practice/practice.css", priority=900)
    for script, attributes in {"work": {}, "transfer": {}, **scripts}.items():
        app.add_js_file(f"practice/{script}.js", loading_method="defer", **attributes)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", add_controls, priority=600)
    app.connect("env-updated", add_runtime)
    app.connect("doctree-resolved", add_progress)
    app.connect("html-page-context", add_scripts)
    return {"parallel_read_safe": True}
