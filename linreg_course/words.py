"""Put a list into a sentence, or a path into a command."""

import re
import shlex
import sys
from pathlib import Path


def listed(items: list[str], conjunction: str = "and") -> str:
    """Join items as a sentence does: "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quoted(path: Path | str) -> str:
    """Return a path as it must be typed in a command."""
    if sys.platform != "win32":
        return shlex.quote(str(path))
    return str(path) if re.fullmatch(r"[\w.:\\-]+", str(path)) else f'"{path}"'
