"""Read an exercise sheet, strictly: whatever is not understood is an error, never shown.

The format is described in book/writing-sheets.md. This module needs only the standard library,
because a learner's checks read the sheet with the base install.
"""

import ast
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from linreg_course import CourseError
from linreg_course.exercises import bans, reading

BLOCK = re.compile(r"^```(?P<info>.*)\n(?P<body>(?:.*\n)*?)```[ \t]*$|^(?P<heading>#+ .*)", re.M)
HEADING = re.compile(r"## Exercise (\w+\.\d+): (.+)", re.A)
POINTS = r"\d+(?:\.\d+)?"
TERMS = re.compile(
    r"\s*(?:(?:derive|implement|compute|find the bug|interpret), )?(?:(?:pen|keyboard), )?"
    r"(?:\d+ minutes?, )?"
    rf"(?P<points>{POINTS}) points?(?: \+ (?P<written>{POINTS}) written)?[ \t]*\n"
)
PART = re.compile(r"\{\w+\} +(\(\w{1,4}\))(.*)")  # as in "{check} (a) the slope"
OPTION = re.compile(r"^:(\w*):?(.*)\n?", re.M)
ANSWER_LINE = "# Answer {}"  # opens an answer cell, and says which exercise it is for
WRITE_HERE = "*Write your answer to {} here.*"
CELL_OPTIONS = re.compile(r"\A(?:---\n(?:.*\n)*?---\n|(?::.*\n)+)?")
SEED_LINE = re.compile(r"^SEED *(?::[^=\n]*)?=[^#;\n]*[^#;\s]", re.M)
# Ways to mark a solution that belong to other tools or pages, and would reach a student here.
STRAY = re.compile(
    r"(?:```|~~~|:::)[ \t]*\{(?!code-cell\}|dropdown\} Hint|note\}|prf:(?:def|theo|algo)).*"
    r"|tags:(?! \[(?:hide-input|timing|, )+\]).*|<!--|^%.*|\{eval\}"
    r"|^\W*(?:(?:begin|end) )?solution\W*$",
    re.M | re.I,
)


@dataclass
class Part:
    """A part of an exercise. With no check, it is answered in words and marked by a person."""

    label: str  # as in "(a)"
    title: str
    points: float
    check: str = ""
    options: dict[str, Any] = field(default_factory=dict)  # fields of `Exercise`, for this check
    mistakes: list[str] = field(default_factory=list)  # its share of the exercise's `wrong`

    @property
    def name(self) -> str:
        return f"{self.label} {self.title}".strip()


@dataclass
class Exercise:
    """One exercise, with all of its sheet that it needs in order to stand alone."""

    id: str
    title: str
    terms: str  # as in "compute, keyboard, 5 minutes, 2 points"
    points: float  # given by the check
    written: float  # given by a person
    introduction: str  # the MyST above the sheet's first exercise
    question: str = ""  # MyST
    starter: str = ""
    solution: str = ""  # MyST; its first code cell is the model answer
    check: str = ""  # with parts, all their checks together
    forbid: list[str] = field(default_factory=list)
    rtol: float = 1e-6
    atol: float | None = None  # by default it follows the quantity: see zeros.py
    exact: bool = False  # the exercise is about precision, so a rounded answer will not do
    shared: bool = False  # the answer is the same whatever the seed
    wrong: dict[str, str] = field(default_factory=dict)  # what to say, and to which code
    credit: dict[str, float] = field(default_factory=dict)  # the share that a wrong answer earns
    parts: list[Part] = field(default_factory=list)
    # What an instructor's sheet reads from its folder, as `datafiles.attach` finds it.
    files: dict[str, str] = field(default_factory=dict)  # SHA-256, by path from the folder
    public_files: list[str] = field(default_factory=list)  # those that students get
    folder: str = field(default="", compare=False)  # where they are now; never saved

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {"parts": [Part(**part) for part in fields.get("parts", [])]}
        return cls(**fields | parts)

    @property
    def out_of(self) -> float:
        return tidy(self.points + self.written)

    @property
    def checks(self) -> list["Exercise"]:
        """Each checked part, as an exercise with one check, whose title is the part's name."""
        if not self.parts:
            return [self] if self.check else []
        return [
            replace(
                self,
                title=part.name,
                points=part.points,
                check=part.check,
                wrong={message: self.wrong[message] for message in part.mistakes},
                parts=[],
                **part.options,
            )
            for part in self.parts
            if part.check
        ]

    @property
    def checked_parts(self) -> str:
        """Their labels, as in "(a), (b) and (c)"; "" unless there are several."""
        labels = [part.label for part in self.parts if part.check]
        return f"{', '.join(labels[:-1])} and {labels[-1]}" if labels[1:] else ""

    @property
    def label(self) -> str:
        """The label of one of `checks`."""
        return self.title.split()[0]

    @property
    def written_parts(self) -> list[Part]:
        """Each part that a person marks. Written points with no part make one with no label."""
        unlabelled = [Part("", "", self.written)] if self.written else []
        return [part for part in self.parts if not part.check] or unlabelled

    @property
    def statement(self) -> str:
        """The question as a student reads it, with the points of each part and with any ban."""
        text, added = self.question, []
        for part in self.parts:
            opening = f"**{part.label}** ({worth(part.points)}{', written' * (not part.check)})"
            label = re.escape(part.label)
            start = rf"(?:\A|(?<=\n\n))(?:{label}|\*\*{label}\*\*)(?= )"
            text, count = re.subn(start, opening, text, count=1)
            added += [] if count else [f"{opening} {part.title}".strip()]
        labels: dict[str, list[str]] = {}  # of the checks under each ban
        for check in self.checks:
            labels.setdefault(bans.sentence(check.forbid), []).append(check.label)
        for ban in filter(None, labels):
            where = f"In {' and '.join(labels[ban])}, do"
            added.append(ban if len(labels) == 1 else ban.replace("Do", where, 1))
        if not added:
            return text
        question, hint, rest = text.partition(":::{dropdown} Hint")
        return "\n\n".join([question.rstrip(), *added, hint + rest]).rstrip() + "\n"

    @property
    def sheet(self) -> str:
        return self.id.split(".")[0]

    @property
    def answer(self) -> str:
        return next(iter(code_cells(self.solution)), "")

    @property
    def common_names(self) -> frozenset[str]:
        """The names of the data that belong to the whole sheet."""
        return reading.names_in("\n".join(code_cells(self.introduction)))

    def given(self, seed: int | None = None) -> str:
        """Return the code that runs before the answer: imports and data."""
        return "\n".join(code_cells(reseed(self.introduction, seed) + self.question))


def tidy(points: float) -> float:
    """Round a sum of points, and make a whole number an int, so that 2 is not shown as 2.0."""
    points = round(points, 6)
    return int(points) if points == int(points) else points


def worth(points: float) -> str:
    return f"{tidy(points)} point{'s' * (points != 1)}"


def reseed(text: str, seed: int | str | None) -> str:
    """Change the line `SEED = ...`, from which a sheet draws its data."""
    return text if seed is None else SEED_LINE.sub(f"SEED = {seed}", text)


def code_cells(myst: str) -> list[str]:
    """Return the code of each code cell."""
    cells = [b for b in BLOCK.finditer(myst) if (b["info"] or "").startswith("{code-cell}")]
    return [CELL_OPTIONS.sub("", cell["body"]).strip() for cell in cells]


def is_hidden(cell: str) -> bool:
    """Tell whether a code cell, in MyST, is tagged so that no reader sees it."""
    options = CELL_OPTIONS.match(cell.partition("\n")[2])
    return bool(options and "remove-cell" in options[0])


def read(path: Path) -> tuple[str, list[Exercise]]:
    """Return a sheet's title and its exercises."""
    place = "before the first exercise"
    try:
        text = re.sub(r"\A---\n(?:.*\n)*?---\n", "", path.read_text(encoding="utf-8-sig") + "\n")
        head, *parts = _split(text, "## ")
        title, _, introduction = head.strip().partition("\n")
        _require(title.startswith("# ") and parts, "a sheet needs a '# Title', then exercises")
        introduction = introduction.strip() + "\n\n"
        _require_public(introduction)
        exercises: list[Exercise] = []
        for number, part in enumerate(parts, 1):
            place = f"at {part.splitlines()[0]!r}"
            exercises.append(_exercise(part, introduction))
            due = f"{exercises[0].sheet}.{number}"
            _require(exercises[-1].id == due, f"this should be exercise {due}")
    except UnicodeError:
        raise CourseError(f"{path} is not UTF-8 text; save it as that") from None
    except (ValueError, SyntaxError) as error:
        raise CourseError(f"{path}, {place}: {error}") from None
    return title[2:], exercises


def _exercise(text: str, introduction: str) -> Exercise:
    first, _, text = text.partition("\n")
    heading, terms = HEADING.fullmatch(first.strip()), TERMS.match(text)
    if not heading or not terms:
        raise ValueError(
            "an exercise opens with '## Exercise 1.2: Title', then a line such as "
            "'2 points' or 'compute, keyboard, 5 minutes, 2 points'"
        )
    question, *rest = _split(text[terms.end() :], "### ")
    marks = [part.splitlines()[0].strip() for part in rest]
    _require(marks == ["### Solution"], f"expected one '### Solution', found {marks or 'none'}")
    points, written = tidy(float(terms["points"])), tidy(float(terms["written"] or 0))
    exercise = Exercise(heading[1], heading[2], terms[0].strip(), points, written, introduction)

    for starter in _blocks(question, "{starter}")[-1:]:
        _require(not question[starter.end() :].strip(), "'### Solution' must follow the starter")
        question, exercise.starter = question[: starter.start()], starter["body"].strip()
    _require_public(question + exercise.starter)
    solution = _read_marking(exercise, rest[0].partition("\n")[2])
    _require_known_blocks(solution)
    exercise.question, exercise.solution = question.strip() + "\n", solution.strip() + "\n"

    _require(exercise.question.strip() and solution.strip(), "the question or solution is empty")
    if exercise.check:
        _require(
            exercise.starter and exercise.answer, "a check needs {starter} and a solution cell"
        )
    for code in (exercise.given(), exercise.starter, exercise.answer, *exercise.wrong.values()):
        ast.parse(code)
    return exercise


def _read_marking(exercise: Exercise, solution: str) -> str:
    """Read the checks, wrong answers and written parts, and return the solution without them."""
    blocks = _blocks(solution, ("{check}", "{written}"))
    parts = {block.start(): _part(block) for block in blocks}
    checks = {start: part for start, (part, _) in parts.items() if part.check}
    if len(checks) == 1 and not (only := checks[min(checks)]).points:
        only.points = exercise.points
    for block in (mistakes := _blocks(solution, "{wrong}")):
        _require(checks, "a {wrong} needs a {check}")
        above = max((start for start in checks if start < block.start()), default=min(checks))
        _read_wrong(exercise, block, checks[above])
    _set_parts(exercise, [part for part, _ in parts.values()])
    for block, (part, guide) in zip(blocks, parts.values(), strict=True):
        solution = solution.replace(block[0], guide and f"**Marking {part.label}.** {guide}")
    for block in mistakes:
        solution = solution.replace(block[0], "")
    return solution


def _part(block: re.Match[str]) -> tuple[Part, str]:
    """Return the part that a block describes, and any guide for its marker."""
    heading, (options, body) = PART.fullmatch(block["info"]), _options(block["body"])
    label, title = (heading[1], heading[2].strip()) if heading else ("", "")
    part = Part(label, title, _points(options.pop("points", "0")))
    if block["info"].startswith("{written}"):
        _require(not options, "the only option of {written} is :points:")
        _require(label, "a written part has a label, as in '{written} (b) the reason'")
        return part, body
    part.check, part.options = body, {n: _check_option(n, value) for n, value in options.items()}
    tree = ast.parse(body)
    _require(tree.body, "a {check} is empty")
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            _require(node in tree.body and node.msg, "an assert is unindented, and has a message")
    return part, ""


def _options(body: str) -> tuple[dict[str, str], str]:
    return {n: value.strip() for n, value in OPTION.findall(body)}, OPTION.sub("", body).strip()


def _check_option(name: str, value: str) -> Any:
    if name == "forbid":
        return bans.parse(value)
    if name in ("exact", "shared"):
        return True
    _require(name in ("rtol", "atol"), f"a check has no option :{name}:")
    return float(value)


def _points(text: str) -> float:
    _require(re.fullmatch(POINTS, text), f"write points as in 2 or 0.5, and not as {text!r}")
    return tidy(float(text))


def _read_wrong(exercise: Exercise, block: re.Match[str], part: Part) -> None:
    message = block["info"].removeprefix("{wrong}").strip()
    options, code = _options(block["body"])
    _require(message and message not in exercise.wrong, "each {wrong} needs its own message")
    exercise.wrong[message] = code
    part.mistakes.append(message)
    if points := _points(options.pop("points", "0")):
        _require(points < part.points, f"{message!r} must earn fewer points than its check")
        exercise.credit[message] = points / part.points
    _require(not options, "the only option of {wrong} is :points:")


def _set_parts(exercise: Exercise, parts: list[Part]) -> None:
    """Give an exercise its checks and points. One check with no label makes no parts."""
    checks, labels = [part for part in parts if part.check], [part.label for part in parts]
    exercise.check = "\n".join(part.check for part in checks)
    stated = exercise.points, exercise.written
    if parts:
        exercise.points = tidy(sum(part.points for part in checks))
        written = tidy(sum(part.points for part in parts if not part.check))
        exercise.written = written or exercise.written
        adds_up = (exercise.points, exercise.written) == stated or (exercise.out_of, 0) == stated
        found = f"{worth(exercise.points)} + {exercise.written} written"
        _require(adds_up, f"the parts add up to {found}, unlike the line under the heading")
    else:
        exercise.points, exercise.written = 0, exercise.out_of
    if labels == [""]:
        vars(exercise).update(parts[0].options)
        return
    is_labelled = all(labels) and len(set(labels)) == len(labels)
    _require(is_labelled, "each part needs its own label, as in '{check} (a) the slope'")
    _require(all(part.points for part in parts), "each part needs its :points:")
    exercise.parts = parts
    exercise.shared = any(part.options.get("shared") for part in parts)


def _split(text: str, mark: str) -> list[str]:
    """Cut the text before each heading of one level; a comment in code is no heading."""
    cuts = [b.start() for b in BLOCK.finditer(text) if (b["heading"] or "").startswith(mark)]
    return [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _blocks(text: str, name: str | tuple[str, ...]) -> list[re.Match[str]]:
    return [block for block in BLOCK.finditer(text) if (block["info"] or "").startswith(name)]


def _require_known_blocks(text: str) -> None:
    for block in BLOCK.finditer(text):
        known = re.fullmatch(r"(\{code-cell\}.*|python|text)\s*", block["info"] or "")
        _require(known, f"{block[0].splitlines()[0]!r} is misspelt or out of place")
        _require("```" not in block["body"], f"a block of ```{block['info']} is not closed")
    _require("```" not in BLOCK.sub("", text), "a block of ``` is indented or not closed")


def _require_public(text: str) -> None:
    _require_known_blocks(text)
    if stray := STRAY.search(text):
        raise ValueError(f"{stray[0].strip()!r} may not stand in the part that students see")


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)
