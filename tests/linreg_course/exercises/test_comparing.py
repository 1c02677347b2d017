"""The exact words for each way in which a value can differ, and what each line of a check sees."""

import dataclasses
import json

import numpy as np
import pytest

from linreg_course.exercises import checking, comparing, judge, probe, sheets, verify
from linreg_course.exercises.judge import Verdict

EXERCISE = sheets.Exercise("C.1", "", "", 1, 0, "", starter="a = b = ...", check="a")
CLOSE = comparing.NEARLY


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        (1 + 9e-7, 1, ""),
        (1 + 2e-6, 1, CLOSE),
        (1.009, 1, CLOSE),
        (1.02, 1, "is 1.02, which is too high"),
        (9e-10, 0, ""),
        (2e-9, 0, "is 2e-09, which is too high"),
        (-2, 2, "has the wrong sign"),
        ([np.nan, 1], [np.nan, 1], ""),
        ([np.inf, 1], [2, 1], "holds NaN or infinity"),
        ([1, 2], [1, 3], "is wrong in 1 of its 2 entries, first at [1]"),
        ([5, 2, 9], [1, 3, 4], "has the right shape, but not the right values"),
        ([3, 1, 2], [1, 2, 3], "has the right values in the wrong order"),
        ([[1, 2], [3, 4]], [[1, 3], [2, 4]], "is the transpose of the right matrix"),
        ([3, 6, 12], [1, 2, 4], "is off by the same factor in every entry"),
        ([6, 7, 9], [1, 2, 4], "is off by the same amount in every entry"),
        (5769, 5770, "is off by one"),
        (12_345_679, 12_345_678, "is off by one"),
        (6.25, 2.5, "is the square of the right value; is a square root missing?"),
        (0.4, 2.5, "is the reciprocal of the right value"),
        (31.4, 0.314, "is too large by a factor of 100"),
        (0.5, 0.25, "is too large by a factor of 2"),
        (None, 1, "is None, and should be a number; is a `return` missing?"),
        (1, None, "is a number, and should be None"),
        (0, 1e-22, "is 0, which is too low"),
        (1e-50, 1e-22, "is 1e-50, which is too low"),
        ([1, 2], [1, 2, 3], "is an array of shape (2,), and should be an array of shape (3,)"),
        ([[1, 2]], [1, 2, 3], "is an array of shape (1, 2), and should be an array of shape (3,)"),
        (1, [1, 1], "is a number, and should be an array of shape (2,)"),
        (" Yes ", "yes", ""),
        ("no", "yes", "is not right"),
        ("yes", "no", "is not right"),
        (np.True_, True, ""),
        (False, True, "is not right"),
        (1, True, "is a number, and should be True or False"),
        (None, None, ""),
        (len, 1, "is a builtin_function_or_method, and should be a number"),
        ({"v": 2, "u": 1}, {"u": 1, "v": 2}, ""),
        ({"u": 1}, {"u": 1, "v": 2}, "has the wrong keys"),
        ({"u": 1, "v": 2}, {"u": 1}, "has the wrong keys"),
        ({"w": 1}, {"u": 1}, "has the wrong keys"),
        ({"u": 5}, {"u": 1}, "has an item that is 5, which is too high"),
        ({"u": 1}, 1, "is a dict of 1 items, and should be a number"),
        (1, {"u": 1}, "is a number, and should be a dict of 1 items"),
        (1, ("a", 1), "is a number, and should be a sequence of 2 items"),
        (("a",), ("a", 1), "has 1 items, and should have 2"),
        (("a", 1, 1), ("a", 1), "has 3 items, and should have 2"),
        (("a", 7), ("a", 1), "has an item that is 7, which is too high"),
        ([1] * 300, ["a"] + [1] * 299, "has an item that is a number, and should be text"),
    ],
)
def test_the_words_for_a_difference(got, expected, words):
    values = (comparing.from_json(probe.plain(value)) for value in (got, expected))
    assert comparing.compare(*values, EXERCISE) == words


def exercise(check, answer="a, b = 1.5, 2", wrong=None):
    solution = f"```{{code-cell}}\n{answer}\n```\n"
    return dataclasses.replace(EXERCISE, check=check, solution=solution, wrong=wrong or {})


def test_an_assert_fetches_just_the_names_that_now_come_from_the_student():
    check = "c = a\nc = c + a\nd = 1\nassert c > d, '!'\nc = 0\nassert c < b, '!'\nassert d, '!'"
    fetched = [names for code, names in checking.steps(exercise(check)) if not code]
    assert fetched == [["c"], ["b"], []]


def test_a_verdict_names_the_mistake_of_the_line_that_failed_and_is_never_held():
    mistakes = {"stops early": "del a", "first": "a = 7", "second": "b = 9"}
    twice = exercise("a\nb", wrong=mistakes)
    assert verify.attempt(twice, None, "a, b = 1.5, 9") == Verdict(
        False, "second", mistake="second"
    )
    assert verify.attempt(twice, None, "a, b = 1.5, 7") == Verdict(
        False, "`b` is 7, which is too high"
    )
    assert verify.attempt(twice, None, "a, b = 1.5, 2") == Verdict(True, "correct")
    assert verify.attempt(twice, None, twice.starter) == judge.UNTOUCHED


def test_a_wrong_answer_of_another_shape_does_not_upset_a_rounded_one():
    mistakes = {"stops early": "del a", "longer": "a = [1.23, 1.23]", "shorter": "b = 'text'"}
    rounded = exercise("a\nb\nassert b, '!'", "a, b = 1.2345, 2", mistakes)
    assert verify.attempt(rounded, None, "a, b = 1.23, 2").right


def test_an_exception_in_a_line_that_prepares_quotes_that_line():
    told = verify.attempt(exercise("c = 1 / a\nc"), None, "a = 0").message
    assert told.startswith("`c = 1 / a` raised ZeroDivisionError")


@pytest.mark.parametrize("results", [[[1.5]], [[1.5], [2], [3]], [[1.5, 1.5], [2]], [[], [2]]])
def test_results_that_do_not_fit_the_check_are_never_taken_for_right(results):
    with pytest.raises(ValueError, match="zip"):
        judge.judge(exercise("a\nb"), None, [results], [])


def test_only_three_dots_are_a_blank_even_after_a_trip_through_json():
    letter = exercise("a", "a = '(b)'")
    assert judge.judge(letter, None, [[["(b)"]]], []).right
    assert judge.judge(letter, None, json.loads('[[["..."]]]'), []).message == "`a` is still `...`"


@pytest.mark.parametrize(
    ("true", "given"), [([1, 2], [1]), ([1, 2], [1, 2, 3]), ([1, 2], 1), ("text", "other")]
)
def test_an_assert_gets_a_value_of_another_form_as_it_is(true, given):
    asserted = exercise("assert type(a) is str, 'not text'", f"a = {true!r}")
    told = verify.attempt(asserted, None, f"a = {given!r}").message
    assert told == ("correct" if given == "other" else "not text")
