"""Try exercises with only what the browser has. `pack` runs this in a process of its own."""

import json
import sys
from contextlib import suppress
from typing import Any

AVAILABLE = {*sys.stdlib_module_names, "numpy", "mpmath", "linreg", "linreg_course"}


class OnlyWhatTheBrowserHas:
    """A finder of modules that refuses the others."""

    @staticmethod
    def find_spec(name: str, *where: Any) -> None:
        if name.partition(".")[0] not in AVAILABLE and not name.startswith("_"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def lacking(exercise: dict[str, Any], solution: str) -> str:
    """Return "" if the exercise works, and otherwise the library that it needs, or "Jupyter"."""
    # These are imported only now, under the finder.
    from linreg_course.publish.practice import attempt, isolation, missing

    for code in (solution, exercise["starter"]):
        request = {"exercise": exercise, "code": code, "check": bool(exercise["check"])}
        reply = attempt.attempt(json.dumps(request), lambda text: None)
        if missing.noted:
            return missing.library(missing.noted[0])
        if code is solution and not json.loads(reply).get("right", True):
            return missing.JUPYTER
    isolation.run(lambda: _run_mistakes(exercise))
    return missing.library(missing.noted[0]) if missing.noted else ""


def _run_mistakes(fields: dict[str, Any]) -> None:
    """Run the sheet's wrong answers, as the judge does to recognise a reader's mistake."""
    from linreg_course.exercises.checking import Reference
    from linreg_course.exercises.sheets import Exercise

    for check in Exercise.from_json(fields).checks:
        with suppress(Exception):  # if a library is the cause, it has been noted
            list(Reference(check, None, {}).mistakes())


def choose(versions: list[dict[str, Any]], solution: str) -> Any:
    """Return the first version of an exercise that works, or else what the last one needs."""
    for version in versions:
        if not (needs := lacking(version, solution)):
            return version
    return needs


if __name__ == "__main__":
    sys.meta_path.insert(0, OnlyWhatTheBrowserHas)
    print(json.dumps([choose(*trial) for trial in json.load(sys.stdin)]))
