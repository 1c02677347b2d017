"""What an assignment's folder records, so that it can be graded whatever becomes of the book."""

import dataclasses
import functools
import hmac
import json
import re
import zlib
from pathlib import Path
from typing import Self

from linreg_course import CourseError
from linreg_course.exercises import seeds
from linreg_course.exercises.sheets import Exercise, reseed, tidy
from linreg_course.record import files

FORMAT = 3  # of the whole folder; migrations/ brings older folders up to it
DEFINITION = Path("private", "assignment.json")
FILES = Path("private", "files")  # what an instructor's sheet reads
TICKET = re.compile(r"linreg-[0-9a-f]{8}-[0-9a-f]{8}")
# On Windows, a name such as con.smith.ipynb is a device, not a file.
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)
EVERYONE = ""  # the id that stands for every student when there is no roster


@dataclasses.dataclass
class Assignment:
    """What was set, and for whom."""

    name: str
    secret: str  # the private seed
    students: dict[str, str]  # names by id; empty without a roster
    exercises: list[Exercise]
    cells: list[str] = dataclasses.field(default_factory=list)  # the text of a hand-out
    aliases: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # as in the roster
    id_column: str = ""  # the roster's heading over the ids
    # What a newer roster calls each student who is on it; empty until there is one.
    listed_as: dict[str, str] = dataclasses.field(default_factory=dict)
    salt: str = ""  # a student's seed is made from this and their id; "" with no class.ipynb
    install: str = ""  # where students get the course
    earlier: list[list[str]] = dataclasses.field(default_factory=list)  # `cells` before each update
    column: str = ""  # the title of the platform's column of scores, if it is not `name`
    group_column: str = ""  # the roster's heading over the groups that hand in as one
    # The rest is from the newest roster.
    groups: dict[str, str] = dataclasses.field(default_factory=dict)  # by student
    statuses: dict[str, str] = dataclasses.field(default_factory=dict)  # of late work and drafts
    late: list[str] = dataclasses.field(default_factory=list)  # students
    exported: float = 0  # when it was downloaded
    # A folder from `share` has these two.
    share: str = ""  # the id by which the instructor's record knows it
    seeds: dict[str, int] = dataclasses.field(default_factory=dict)  # by student
    format: int = FORMAT

    @property
    def out_of(self) -> float:
        return tidy(sum(exercise.out_of for exercise in self.exercises))

    def seed(self, student_id: str) -> int:
        """Return the seed of a student's data."""
        if student_id in self.seeds:
            return self.seeds[student_id]
        if self.salt:
            return seeds.for_student(student_id, self.salt)
        return int(self._derive("seed " + (student_id if self.students else EVERYONE)), 16)

    def ticket(self, student_id: str) -> str:
        """Return the text by which a hand-out is recognised under any file name."""
        return f"linreg-{self._derive('assignment')}-{self._derive('ticket ' + student_id)}"

    @functools.cached_property
    def holders(self) -> dict[str, str]:
        """The student to whom each ticket was given."""
        return {self.ticket(student): student for student in self.students or [EVERYONE]}

    def handed_out(self, source: str) -> bool:
        """Tell whether a cell is still as it was in a hand-out."""
        return reseed(source, 0) in self._unseeded

    @functools.cached_property
    def originals(self) -> dict[str, str]:
        """The text of each cell that was ever handed out, by its id."""
        editions = enumerate([*self.earlier, self.cells])
        return {cell_id(e, n): text for e, cells in editions for n, text in enumerate(cells)}

    @functools.cached_property
    def _unseeded(self) -> set[str]:
        return {reseed(source, 0).strip() for source in self.originals.values()}

    def _derive(self, purpose: str) -> str:
        return hmac.digest(self.secret.encode(), purpose.encode(), "sha256").hex()[:8]

    def save(self, folder: Path) -> None:
        saved = dataclasses.asdict(self)
        for exercise in saved["exercises"]:
            del exercise["folder"]
        (folder / DEFINITION).parent.mkdir(mode=0o700, exist_ok=True)
        files.replace(folder / DEFINITION, json.dumps(saved, indent=1).encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the definition that `assign` left in a folder."""
        files.finish(folder)
        path = folder / DEFINITION
        try:
            saved = json.loads(path.read_bytes())
            if (found := saved["format"]) > FORMAT:
                message = f"{folder} has format {found}; grade it with a newer linreg-course"
                raise CourseError(message)
            data_folder = str(folder.resolve() / FILES)
            exercises = [
                Exercise.from_json(e | {"folder": data_folder}) for e in saved["exercises"]
            ]
            return cls(**saved | {"exercises": exercises})
        except FileNotFoundError:
            message = f"{folder} has no {DEFINITION}; name a folder that assign made"
            raise CourseError(message) from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CourseError(f"{path} is damaged ({error}); restore it") from None


def cell_id(edition: int, number: int) -> str:
    """Return the id of a hand-out's cell. An update may move cells, so each edition has its own."""
    return f"cell-{edition}-{number}" if edition else f"cell-{number}"


def file_name(student_id: str) -> str:
    """Return a name that is safe on any system, and differs for different ids."""
    safe = re.sub(r"^\W|[^\w.@-]", "_", student_id)[:50]
    if DEVICE.match(safe):
        safe = f"_{safe}"
    return safe if safe == student_id else f"{safe}-{zlib.crc32(student_id.encode()):08x}"
