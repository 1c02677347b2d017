"""A rounded answer is right if it keeps three digits, and they tell it from the wrong answers."""

import dataclasses

import numpy as np
import pytest

from linreg_course import sources
from linreg_course.exercises import judge, sheets, verify

EXERCISE = sheets.Exercise(
    "R.1", "", "", 1, 0, "```{code-cell}\nimport numpy as np\n```\n", starter="a = ...", check="a"
)


def told(true, given, wrong="-1", **options):
    solution, mistakes = f"```{{code-cell}}\na = {true}\n```\n", {"mistaken": f"a = {wrong}"}
    exercise = dataclasses.replace(EXERCISE, solution=solution, wrong=mistakes, **options)
    return verify.attempt(exercise, None, f"a = {given}").message


@pytest.mark.parametrize(
    ("true", "given", "words"),
    [
        (356.5167, 356.52, "correct"),
        (356.5167, 357, "correct"),
        (123456.7, 123000, "correct"),
        (2.5004, 2.5, "correct"),  # as 2.50 is stored
        (0.99971, 1, "correct"),
        (1.125, 1.12, "correct"),
        (1.125, 1.13, "correct"),
        (-0.00123456, -0.00123, "correct"),
        (0.123456, "np.float32(0.123)", "correct"),
        ([0.218742, 0.002834], [0.2187, 0.0028], "correct"),
        ([0.218742, 0.00001], [0.2187, 0], "correct"),
        ({"u": 1.23456, "v": [2.34567, 1]}, {"v": [2.35, 1], "u": 1.23}, "correct"),
        (("text", 1.23456), ("text", 1.23), "correct"),
        (356.5167, 360, "at least 3 significant"),
        (0.002834, 0.0028, "at least 3 significant"),
        ([0.218742, 0.002834], [0.219, 0.003], "at least 3 significant"),
        ([0.218742, 0.002834], [0.21874, 0.0028], "at least 3 significant"),
        ([0.218742, 0.00001], [0.218742, 0], "at least 3 significant"),
        ([-5780.83, 49.686], [-5781, 50], "at least 3 significant"),
        (356.5167, 356.51, "correct"),
        (356.5167, 356.4, "within 1%"),
        (1234, 1230, "within 1%"),
        (356.5167, -357, "wrong sign"),
        (0.4, 0, "too low"),
    ],
)
def test_what_a_rounded_answer_is_told(true, given, words):
    assert words in told(true, given)


def test_three_right_digits_pass_even_if_a_mistake_has_the_same():
    assert told(1.23412, 1.23, wrong=1.23441) == "correct"
    assert told(1.23412, 1.234, wrong=1.23441) == "correct"
    assert told(4.003, 4.00, wrong=4) == "correct"
    assert told(4.003, 4.00, wrong=4, exact=True) == "mistaken"
    assert told(1.23412, 1.23441, wrong=1.23441) == "mistaken"
    assert told(1.23412, 1.23413, wrong=1.23413) == "mistaken"
    assert told(1.23412, 1.23, wrong=1.23412) == "correct"  # one that only an assert would catch


def test_a_wrong_answer_is_known_when_rounded_or_round():
    assert told(1.23412, 7.65, wrong=7.65432) == "mistaken"
    assert told(2.4, 2, wrong=2) == "mistaken"
    assert told(1.23412, 8, wrong=7.65432) != "mistaken"


@pytest.mark.parametrize(
    ("options", "needed"), [({"exact": True}, 7), ({"rtol": 1e-7}, 8), ({"rtol": 0, "atol": 0}, 17)]
)
def test_an_exercise_on_precision_says_how_many_digits_it_needs(options, needed):
    assert f"at least {needed} significant" in told(np.pi, 3.1416, **options)
    assert told(np.pi, f"{np.pi:.{needed}g}", **options) == "correct"


def test_a_looser_tolerance_still_allows_rounding():
    assert told(np.pi, 3.14, rtol=1e-5) == "correct"


def test_three_digits_are_right_and_a_slip_in_the_last_is_not():
    rng = np.random.default_rng(0)
    for true in rng.normal(size=100) * 10.0 ** rng.integers(-5, 9, size=100):
        count = 3
        given, unit = float(f"{true:.{count}g}"), 10 ** (np.floor(np.log10(abs(true))) + 1 - count)
        assert told(true, given, atol=0) == "correct"
        slip = given + unit * rng.choice([-1, 1])
        if round(slip / unit) % 10:  # with a last digit of 0 it may be a coarser rounding
            assert told(true, slip, atol=0) != "correct"


@pytest.mark.parametrize(
    ("sheet", "number", "decimals"), [(1, 3, 2), (2, 4, 4), (3, 5, 4), (4, 6, 4)]
)
def test_the_books_answers_may_be_rounded(sheet, number, decimals):
    exercise = sheets.read(sources.sheet(sheet))[1][number - 1]
    lines = [f"{name} = np.round({name}, {decimals})" for name in judge.answer_names(exercise)]
    for seed in verify.SEEDS:
        assert verify.attempt(exercise, seed, exercise.answer, *lines).message == "correct"
