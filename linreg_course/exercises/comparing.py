"""Compare a student's value with the solution's, and say how it differs."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from linreg_course.exercises import labels, rounding
from linreg_course.exercises.rounding import Numbers
from linreg_course.exercises.sheets import Exercise

ZERO = 1e-9  # a number this small counts as 0 where exactly 0 is right
SMALL = 1e-6  # no larger number is taken for rounding error
APPROXIMATE = 1e-4  # the relative error allowed for single precision or a finite difference
MAX_COUNT = 1e12  # a larger number may be whole only because floats are far apart there
NEARLY = "is within 1% of the right value, but not right"


def from_json(value: Any) -> Any:
    """Turn regular lists of numbers back into arrays."""
    if labels.has_labels(value):
        value = value[labels.VALUES]
    if isinstance(value, dict):
        return {key: from_json(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [from_json(item) for item in value]
    if all(map(is_numeric, items)):
        for rows in (items, map(np.squeeze, items)):  # one may be a column, and the next flat
            with suppress(ValueError):
                return np.array(list(rows))
    return items


def is_numeric(value: Any) -> bool:
    return isinstance(value, int | float | np.ndarray)


def numbers(value: Any) -> Numbers:
    """Return all the numbers in a value, as one flat array."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list):
        return np.concatenate([[], *map(numbers, value)])
    return np.ravel(value if is_numeric(value) else []).astype(float)


def form(value: Any) -> str:
    """Describe a value's type and shape. A column, a row and a flat array count as the same."""
    if isinstance(value, bool):
        return "True or False"
    if is_numeric(value):
        shape = np.squeeze(value).shape
        return f"an array of shape {shape}" if shape else "a number"
    if isinstance(value, str):
        return value.strip("<>") if value.startswith("<a") else "text"
    if value is None:
        return "None"
    return f"a {'dict' if isinstance(value, dict) else 'sequence'} of {len(value)} items"


def other_form(value: Any, expected: str) -> str:
    """Say that a value does not have the expected form."""
    question = "; is a `return` missing?" if value is None else ""
    found = f"an array of shape {value.shape}" if getattr(value, "ndim", 0) else form(value)
    return f"is {found}, and should be {expected}{question}"


def shaped(value: Any, model: Any) -> Any:
    """Make a column flat, or the reverse, where that is all that sets it apart from the model."""
    if is_numeric(value) and is_numeric(model) and form(value) == form(model):
        return np.reshape(value, np.shape(model))[()]
    return value


def within_tolerance(got: Numbers, true: Numbers, check: Exercise) -> Any:
    """Tell which numbers are equal, as far as the check can tell."""
    atol: Any = check.atol
    if atol is None:
        largest = np.abs(true[np.isfinite(true)]).max(initial=1)
        atol = np.where(true == 0, ZERO * largest, 0)
    with np.errstate(all="ignore"):
        equal = np.isclose(got, true, check.rtol, atol, equal_nan=True)
        if check.atol is None and check.rtol == Exercise.rtol:
            equal &= ~(_is_count(true) & (np.abs(got - true) > 0.25))
    return equal


def is_approximate(got: Numbers, true: Numbers) -> Any:
    """Tell which numbers are as close as a less accurate method would come."""
    with np.errstate(all="ignore"):
        error = np.abs(got - true)
    return (error < APPROXIMATE * np.abs(true)) & ~(_is_count(true) & (error > 1e-3))


def _is_count(true: Numbers) -> Any:
    return (true == np.round(true)) & (np.abs(true) < MAX_COUNT)


def close(got: Numbers, true: Numbers, check: Exercise, digits: int | None = None) -> Any:
    """Tell which numbers are within the tolerance, or else rounded to at least `digits`."""
    equal = within_tolerance(got, true, check)
    if not (digits and got.any()):  # 0 by itself keeps no digit of a small number
        return equal
    return equal | rounding.is_rounded(got, true, digits) | is_approximate(got, true)


def compare(got: Any, expected: Any, check: Exercise, digits: int | None = None) -> str:
    """Say how a value differs from the solution's, without giving that away; "" if it does not."""
    if isinstance(expected, dict) and isinstance(got, dict):
        if got.keys() != expected.keys():
            return "has the wrong keys"
        got, expected = [got[key] for key in expected], list(expected.values())
    if isinstance(expected, list) and isinstance(got, list | np.ndarray):
        if len(got) != len(expected):
            return f"has {len(got)} items, and should have {len(expected)}"
        faults = (compare(a, b, check, digits) for a, b in zip(got, expected, strict=True))
        return next((f"has an item that {fault}" for fault in faults if fault), "")
    got = got.item() if isinstance(got, np.generic) else got
    if form(got) != form(expected):
        return other_form(got, form(expected))
    if expected is None or isinstance(expected, str | bool):
        return "" if str(got).strip().lower() == str(expected).strip().lower() else "is not right"
    got, expected = np.squeeze(got).astype(float), np.squeeze(expected).astype(float)
    if close(got, expected, check, digits).all():
        return ""
    with np.errstate(all="ignore"):
        return _difference(got, expected, check)


def _difference(got: Numbers, true: Numbers, check: Exercise) -> str:
    """Describe how wrong numbers are related to the right ones."""
    if not np.isfinite(got).all():
        return "holds NaN or infinity"
    if not got.ndim and np.isclose(got, true, 0.01, 0) and abs(got - true) != 1:
        return NEARLY  # near 1, a square or a reciprocal would fit by chance
    for words, repaired in _repairs(got, true):
        if close(np.asarray(repaired), true, check, rounding.DIGITS).all():
            return words
    if np.allclose(got, true, 0.01, check.atol or 0):
        return NEARLY
    if not got.ndim:
        return f"is {got:.6g}, which is too {'high' if got > true else 'low'}"
    wrong = np.argwhere(~close(got, true, check, rounding.DIGITS))
    if 0 < len(wrong) < got.size:
        return f"is wrong in {len(wrong)} of its {got.size} entries, first at {wrong[0].tolist()}"
    return "has the right shape, but not the right values"


def _repairs(got: Numbers, true: Numbers) -> Iterator[tuple[str, Any]]:
    """Yield the words for each common slip, and the value with that slip undone."""
    yield "has the wrong sign", -got
    if not (got.any() and true.any()):
        return
    if got.ndim == 2 and got.T.shape == true.shape:
        yield "is the transpose of the right matrix", got.T
    if got.ndim == 1:
        yield "has the right values in the wrong order", np.sort(got)[true.argsort().argsort()]
    if _is_count(true).all():
        for step in (-1, 1):
            yield "is off by one", got + step
    for factor in (2, 10, 100, 1000):
        yield f"is too large by a factor of {factor}", got / factor
        yield f"is too small by a factor of {factor}", got * factor
    yield "is the square of the right value; is a square root missing?", np.sqrt(got)
    yield "is the square root of the right value", got**2
    yield "is the reciprocal of the right value", 1 / got
    if got.ndim and np.ptp(true) > 0:
        yield "is off by the same factor in every entry", got * np.sum(got * true) / np.sum(got**2)
        yield "is off by the same amount in every entry", got + np.mean(true - got)
