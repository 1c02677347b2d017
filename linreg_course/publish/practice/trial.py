"""Try exercises with only what the browser has. `pack` runs this in a process of its own."""

import json
import sys
from typing import Any

AVAILABLE = {*sys.stdlib_module_names, "numpy", "mpmath", "linreg", "linreg_course"}


class OnlyWhatTheBrowserHas:
    """A finder of modules that refuses the others."""

    @staticmethod
    def find_spec(name: str, *where: Any) -> None:
        if name.partition(".")[0] not in AVAILABLE and not name.startswith("_"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def lacking(exercise: dict[str, Any], solution: str, others: list[str]) -> str:
    """Return "" if the exercise works, and otherwise the library that it needs, or "Jupyter"."""
    from linreg_course.publish.practice import attempt, missing  # only now, under the finder

    for code in (solution, *others):
        request = {"exercise": exercise, "code": code, "check": bool(exercise["check"])}
        reply = attempt.attempt(json.dumps(request), lambda text: None)
        if missing.noted:
            return missing.library(missing.noted[0])
        if code is solution and not json.loads(reply).get("right", True):
            return missing.JUPYTER
    return ""


def choose(versions: list[dict[str, Any]], solution: str, others: list[str]) -> Any:
    """Return the first version of an exercise that works, or else what the last one needs."""
    for version in versions:
        if not (needs := lacking(version, solution, others)):
            return version
    return needs


if __name__ == "__main__":
    sys.meta_path.insert(0, OnlyWhatTheBrowserHas)
    print(json.dumps([choose(*trial) for trial in json.load(sys.stdin)]))
