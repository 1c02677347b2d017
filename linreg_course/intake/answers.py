"""Sort the cells of a submission by exercise, however they were moved, merged or deleted."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from linreg_course.exercises import judge, magics, reading, sheets
from linreg_course.exercises.sheets import Exercise
from linreg_course.intake import layout, written_parts
from linreg_course.intake.cells import Cell
from linreg_course.intake.written_parts import ELSEWHERE
from linreg_course.record.assignment import TICKET, Assignment

# A cell belongs to the exercise that it names or once named, or else to that of the cell above.
NAMED_IN_CODE = re.compile(
    rf'^[ \t]*(?:{sheets.ANSWER_LINE.format("")}|checks\.form\(\s*")(\w+\.\d+)', re.M
)
NAMED_IN_TEXT = re.compile(r"^(?:## Exercise |[^\n]{0,9}Write your answer to )(\w+\.\d+)", re.M)
# A heading of the student's own, as in "### 1.5", "**Exercise 1.5**", "Q1.5:" or "1.5)".
OWN_HEADING = re.compile(
    r"^[ \t]{0,9}(?P<hashes>#{1,6} *)?[*_]{0,3}"
    r"(?P<word>(?i:exercise|answer to|answer|question|problem|ex|q)\.? *)??"
    r"(?P<id>(?:\d+|(?![Qq]\d|[Ee]x\d)\w+)\.\d+)(?!\.?\d)"
    r"(?P<stop> *[:)]|[*_]{1,3}|\.(?!\S)|(?(word) *(?:$|[-–—])|(?!)))?",
    re.M,
)
CHECK = re.compile(r"(?:from linreg_course import checks\s*)?checks\.form\(.*starter=\d+\)", re.S)
IMPORT = re.compile(r"(?:import|from) \w")
LIKENESS = 0.75  # a cell with this share of a data cell's lines is an edited copy of it


@dataclass
class Answer:
    """What a student added to one exercise."""

    code: list[str] = field(default_factory=list)  # down to the answer cell or the check
    afterwards: list[str] = field(default_factory=list)  # cannot change this exercise's result
    text: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    saved: dict[str, str] = field(default_factory=dict)  # what each cell raised for them, or ""
    # All of it again, with its output, in the notebook's order.
    blocks: list[layout.Block] = field(default_factory=list, compare=False)

    @property
    def shown(self) -> list[layout.Block]:
        """What a reader sees of the whole answer."""
        return layout.without_parts(self._laid_out())

    def by_part(self, exercise: Exercise) -> dict[str, list[layout.Block]]:
        """The same by the label of each written part; the rest is `written_parts.ELSEWHERE`."""
        return written_parts.split(self._laid_out(), _written_labels(exercise))

    def only(self, blocks: list[layout.Block]) -> "Answer":
        """The answer that some of its blocks make."""
        return Answer(
            code=[cell for cell in self.code if ["code", cell] in blocks],
            afterwards=[cell for cell in self.afterwards if ["code", cell] in blocks],
            text=[contents for kind, contents in blocks if kind == "text"],
            images=[self.images[int(contents)] for kind, contents in blocks if kind == "picture"],
        )

    def _laid_out(self) -> list[layout.Block]:
        """Code from elsewhere in the notebook comes first, and pictures sent beside it last."""
        placed = {(kind, contents) for kind, contents in self.blocks}
        code = [["code", cell] for cell in self.code + self.afterwards]
        text = [] if self.blocks or not self.text else [["text", "\n\n".join(self.text)]]
        pictures = [["picture", str(number)] for number in range(len(self.images))]
        before, after = ([b for b in some if tuple(b) not in placed] for some in (code, pictures))
        return [*before, *text, *self.blocks, [layout.PART, ELSEWHERE], *after]


def _written_labels(exercise: Exercise) -> list[str]:
    return [part.label for part in exercise.written_parts if part.label]


def opening(exercises: list[Exercise], exercise: Exercise) -> str:
    """Return the key of the code that a student added to the opening of an exercise's sheet."""
    return "" if exercise.sheet == exercises[0].sheet else f"sheet {exercise.sheet}"


def sort(assignment: Assignment, cells: list[Cell]) -> dict[str, Answer]:
    """Return each exercise's answer, in the notebook's order, and under `opening` all else."""
    sorter = _Sorter(assignment)
    openings = _opening_data_cells(assignment, cells)
    imports = _imports_in_data_cells(assignment, cells)
    for number, cell in enumerate(cells):
        if number in openings:
            sorter.begin_opening(openings[number])
        if number in imports:
            sorter.answers[""].code.append(imports[number])
        elif number in openings and not assignment.handed_out(cell.source):
            sorter.answers[openings[number]].code.append(cell.source)
        else:
            sorter.add(cell)
    answers = {key: sorter.answers[key] for key in [*sorter.order, *sorter.answers]}
    _complete(assignment, answers, sorter.checked)
    return answers


class _Sorter:
    """Goes down a notebook, and adds each cell to the answer that it belongs to."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.openings = {e.id: opening(assignment.exercises, e) for e in assignment.exercises}
        self.answers = {
            key: Answer() for id_, start in self.openings.items() for key in (start, id_)
        }
        self.order: list[str] = []  # the exercise of each section so far
        self.checked: set[str] = set()  # the exercises whose check cell has been met
        self._exercise = ""  # the last one that was named
        self._opening = ""  # a later sheet's, from its data cell down to its first exercise
        self._labels = {part.label for e in assignment.exercises for part in e.parts}
        self._written = {e.id: _written_labels(e) for e in assignment.exercises}
        handed_out = set(assignment.originals.values())
        self._paragraphs = {p.strip() for source in handed_out for p in source.split("\n\n")}

    def begin_opening(self, key: str) -> None:
        """Meet a sheet's data cell. Below one of that sheet's exercises, it begins nothing."""
        if key and key not in {self.openings[seen] for seen in self.order if seen}:
            self._opening = key

    def add(self, cell: Cell) -> None:
        """Add a cell to the exercise that it names or once named, or else to the one above."""
        original = cell._replace(source=self.assignment.originals.get(cell.id, ""))
        once_named = next(iter(_exercises_named(self.assignment, original).values()), "")
        for named, section in _sections(self.assignment, cell):
            named = named or once_named
            if named:
                self._exercise, self._opening = named, ""
            self.order.append(self._exercise)
            self._begin_part(section, original.source, named)
            if section.is_code:
                self._add_code(section, named)
            else:
                self._add_text(section, named)

    def _begin_part(self, section: Cell, original: str, named: str) -> None:
        """Note the written part for which a cell was handed out, or whose label it begins with.

        Any other cell goes on with the part above, unless it names the exercise.
        """
        if not (labels := self._written.get(self._exercise)):
            return
        prompt = sheets.WRITE_HERE.format(self._exercise)
        texts = [text for text in (original, section.source) if prompt in text]
        if not (section.is_code or self.assignment.handed_out(section.source)):
            texts.append(section.source)
        found = next(filter(None, (written_parts.opening_label(t, labels) for t in texts)), "")
        if found or named:
            self.answers[self._exercise].blocks.append([layout.PART, found or ELSEWHERE])

    def _add_text(self, section: Cell, named: str) -> None:
        """Keep the paragraphs that the student wrote, unless they are only a heading."""
        answer, prompt = self.answers[self._exercise], sheets.WRITE_HERE.format(self._exercise)
        text = _without_header(section.source).replace(prompt, "")
        own = [p for p in map(str.strip, text.split("\n\n")) if p and p not in self._paragraphs]
        if len(own) == 1 and (_only_heading(own[0], named) or own[0] in self._labels):
            own = []
        layout.add_text(answer.blocks, own, section, len(answer.images))
        answer.text += own
        answer.images += section.images.values()

    def _add_code(self, section: Cell, named: str) -> None:
        """Code is `afterwards` until a cell below it is the exercise's answer cell or its check."""
        source, is_comment = section.source, _is_comment(section)
        answer = self.answers[self._opening if self._opening and not is_comment else self._exercise]
        if source and not (self.assignment.handed_out(source) or CHECK.fullmatch(source)):
            answer.afterwards.append(source)
            layout.add_code(answer.blocks, section, len(answer.images))
            answer.images += section.images.values()
            if section.error is not None:
                answer.saved[source] = section.error
        if named and not is_comment:
            _count_all_code(answer)
            if "checks.form(" in source:
                self.checked.add(named)


def _count_all_code(answer: Answer) -> None:
    answer.code, answer.afterwards = answer.code + answer.afterwards, []


def _exercises_named(assignment: Assignment, cell: Cell) -> dict[int, str]:
    """Return the exercises that a cell names, by the position in its text."""
    ids = {exercise.id for exercise in assignment.exercises}
    matches = (NAMED_IN_CODE if cell.is_code else NAMED_IN_TEXT).finditer(cell.source)
    named = {match.start(): match[1] for match in matches if match[1] in ids}
    if (_is_comment(cell) or not cell.is_code) and not assignment.handed_out(cell.source):
        named |= _own_headings(assignment, cell)
    return dict(sorted(named.items()))


def _own_headings(assignment: Assignment, cell: Cell) -> dict[int, str]:
    """Return the student's own headings. They count only for an exercise with a written part."""
    written = {exercise.id for exercise in assignment.exercises if exercise.written}
    found = [h for h in OWN_HEADING.finditer(cell.source) if h["id"] in written]
    # In code every comment starts with "#", so there it does not make a heading.
    found = [h for h in found if h["stop"] is not None or (h["hashes"] and not cell.is_code)]
    if len({heading["id"] for heading in found}) == 1:  # a lone "1.5." may be a numerical result
        found = [h for h in found if h["word"] or h["hashes"] or h["stop"][-1] in ":)"]
    return {heading.start(): heading["id"] for heading in found}


def _sections(assignment: Assignment, cell: Cell) -> Iterator[tuple[str, Cell]]:
    """Cut a cell wherever it names another exercise, and yield each section with its exercise."""
    named = _exercises_named(assignment, cell)
    if cell.is_code and named:  # imports and magics above the first name are part of the answer
        named = {0: next(iter(named.values()))} | named
    starts = list(({0: ""} | named).items())
    starts = starts[:1] + [new for old, new in pairwise(starts) if new[1] != old[1]]
    texts = [cell.source[a:b].rstrip() for a, b in pairwise([*dict(starts), None])]
    # A picture goes with the first section that refers to it, or else with the last.
    places = {
        name: next((n for n, text in enumerate(texts) if name in text), len(texts) - 1)
        for name in cell.images
    }
    for number, (_, exercise_id) in enumerate(starts):
        images = {name: url for name, url in cell.images.items() if places[name] == number}
        outputs = cell.outputs if number == len(starts) - 1 else ()
        yield exercise_id, cell._replace(source=texts[number], images=images, outputs=outputs)


def _is_comment(cell: Cell) -> bool:
    lines = [line.strip() for line in cell.source.splitlines()]
    return cell.is_code and any(lines) and all(line[:1] in ("", "#") for line in lines)


def _only_heading(text: str, exercise_id: str) -> bool:
    heading = OWN_HEADING.fullmatch(text.rstrip("*_:"))
    return bool(heading and heading["id"] == exercise_id)


def _without_header(text: str) -> str:
    """Leave out a hand-out's header, which names its owner, who may be a classmate."""
    if ticket := TICKET.search(text):
        start = re.search(r"^(?:# |For |Keep this line)|\Z", text[: ticket.start()], re.M)
        text = text[: start.start() if start else 0] + text[ticket.end() :].removeprefix("`")
    return text


def _opening_data_cells(assignment: Assignment, cells: list[Cell]) -> dict[int, str]:
    """Find each data cell of a sheet's opening, edited or not, and return that opening's key."""
    candidates, found = _code_without_answer(cells), {}
    for exercise in assignment.exercises:
        for data in _data_cells(exercise.introduction):
            likeness = {n: len(lines & data) / len(data) for n, lines in candidates.items()}
            best = max(likeness, key=lambda n: (candidates[n] == data, likeness[n]), default=0)
            if likeness.get(best, 0) >= LIKENESS:
                found[best] = opening(assignment.exercises, exercise)
    return found


def _imports_in_data_cells(assignment: Assignment, cells: list[Cell]) -> dict[int, str]:
    """Find each question's data cell to which only imports were added, and return those."""
    candidates, found = _code_without_answer(cells), {}
    for exercise in assignment.exercises:
        for data in _data_cells(exercise.question):
            for number, lines in candidates.items():
                if lines > data and all(map(IMPORT.match, lines - data)):
                    found[number] = "\n".join(sorted(lines - data))
    return found


def _code_without_answer(cells: list[Cell]) -> dict[int, set[str]]:
    """Return, by number, the lines of each code cell that names no exercise."""
    return {
        number: _lines(cell.source)
        for number, cell in enumerate(cells)
        if cell.is_code and not NAMED_IN_CODE.search(cell.source)
    }


@functools.cache
def _data_cells(myst: str) -> list[set[str]]:
    return [_lines(cell) for cell in sheets.code_cells(myst) if cell]


def _lines(code: str) -> set[str]:
    return {line.strip() for line in sheets.reseed(code, 0).splitlines()} - {""}


def _complete(assignment: Assignment, answers: dict[str, Answer], checked: set[str]) -> None:
    """Where an answer is unfinished at its check, or has no check, look for the rest elsewhere."""
    names = {e.id: set(judge.answer_names(e)) for e in assignment.exercises}
    cells = [(key, code) for key, a in answers.items() for code in a.code + a.afterwards]
    order = list(answers)
    for key, wanted in names.items():
        answer = answers[key]
        if _goes_on_below(answer, wanted, has_check_cell=key in checked):
            _count_all_code(answer)
        if found := _misplaced_cell(answer, wanted, cells, names):
            other, code = found
            is_begun = any(map(_sets, answer.code))
            is_above = is_begun and order.index(other) < order.index(key)
            answer.code.insert(0 if is_above else len(answer.code), code)


def _goes_on_below(answer: Answer, wanted: set[str], has_check_cell: bool) -> bool:
    """Tell whether the cells below the answer cell or the check are part of the answer."""
    if not wanted or _missing(answer, wanted):
        return True
    return not has_check_cell and any(_sets(code) & wanted for code in answer.afterwards)


def _misplaced_cell(
    answer: Answer, wanted: set[str], cells: list[tuple[str, str]], names: dict[str, set[str]]
) -> tuple[str, str] | None:
    """Return the notebook's last cell that sets a name which an answer lacks, with its place."""
    if not all(map(_parses, answer.code)):
        return None  # the name may be set in the cell that cannot be read
    missing = _missing(answer, wanted)
    for other, code in reversed(cells):
        # A cell that answers its own exercise counts only if it has the whole of this one too,
        # and under other names.
        theirs = names.get(other, set()) & _sets(code)
        is_free = not theirs or (_sets(code) >= wanted and not theirs & wanted)
        if is_free and _sets(code) & missing:
            return other, code
    return None


def _missing(answer: Answer, wanted: set[str]) -> set[str]:
    return wanted.difference(*map(_sets, answer.code))


def _sets(cell: str) -> frozenset[str]:
    """Return the names to which a cell gives a value other than `...`."""
    code = magics.python(cell)
    return reading.names_in(code) - reading.left_blank(code)


def _parses(cell: str) -> bool:
    return bool(reading.statements([magics.python(cell) + "\npass"]))
