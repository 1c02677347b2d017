"""Inputs on which libraries have been reported to go wrong, each with its right answer."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import linreg
from tests import exact

Y6 = np.array([3.0, 5, 4, 8, 9, 11])
K = np.arange(6)
PRICE = np.array([1e5, 3e5, 2e5, 6e5, 4e5, 5e5])
RATE = np.array([0.03, 0.01, 0.05, 0.02, 0.06, 0.04])
YEAR = np.arange(2001, 2017, 3, dtype=np.float32)
CELSIUS = np.array([20.1, 20.4, 20.2, 20.9, 20.7, 21.3])
TENS = np.arange(0.0, 101, 10)


def in_chunks(X, y, **options):
    pairs = zip(np.array_split(X, 2), np.array_split(y, 2), strict=True)
    return linreg.fit_chunks(pairs, **options)


@pytest.fixture(params=[(way, n) for way in (linreg.fit, in_chunks) for n in (1, 10_000)])
def fit(request):
    """Fit at once or in chunks, with the rows as they are or repeated."""
    way, times = request.param
    return lambda X, y, **options: way(np.repeat(X, times, 0), np.repeat(y, times), **options)


FULL_RANK = {
    "price and rate": (np.c_[PRICE, RATE], np.array([42.0, 42, 72, 82, 102, 92]), 1),
    "huge and tiny units": (np.c_[PRICE * 1e170, RATE * 1e-170], Y6, 1),
    "huge target": (np.c_[PRICE, RATE], Y6 * 1e140, 1),
    "tiny target": (np.c_[PRICE, RATE], Y6 * 1e-170, 1),
    "float32 year and its square": (np.c_[YEAR, YEAR**2], Y6, 1),
    "float32 year, cubed": (YEAR, Y6, 3),
    "float16": (K.astype(np.float16) + 100, Y6, 2),
    "bytes": ((50 * K).astype(np.uint8), Y6, 3),
    "booleans": (K > 2, Y6, 1),
    "seconds since 1970": (1_700_000_000 + 60.0 * K, Y6, 1),
    "seconds since 1970, cubed": (1_700_000_000 + 60.0 * K, Y6, 3),
    "nanoseconds since 1970": (1_700_000_000 * 10**9 + 1001 * K, Y6, 1),
    "raw powers": (TENS, 5 + 2 * TENS - TENS**2 / 8 + TENS**3 / 2**9 - TENS**4 / 2**17, 4),
    "cubes beyond int64": (10**6 * (K + 1), Y6, 3),
}


@pytest.mark.parametrize("case", FULL_RANK)
def test_full_rank(fit, case):
    X, y, degree = FULL_RANK[case]
    model = fit(X, y, degree=degree)
    A = exact.design(X, degree)
    theta = exact.inverse(A.T @ A) @ A.T @ exact.fractions(y)
    assert_allclose(model.theta, theta.astype(float), rtol=1e-8)
    assert_allclose(model.predict(X), (A @ theta).astype(float), rtol=1e-9)
    assert model.rank == len(theta)
    assert np.isfinite(model.stderr).all()


DEPENDENT = {
    "every dummy": (np.eye(3)[K // 2], 1, 3, ["intercept", "x1", "x2", "x3"]),
    "a copy": (np.c_[PRICE, RATE, PRICE], 1, 3, ["x1", "x3"]),
    "two copies, far apart in size": (
        np.c_[PRICE, RATE, PRICE, RATE],
        1,
        3,
        ["x1", "x2", "x3", "x4"],
    ),
    "another unit": (np.c_[PRICE, PRICE / 2**30, RATE], 1, 3, ["x1", "x2"]),
    "a sum": (np.c_[K, K**2, RATE, K + K**2], 1, 4, ["x1", "x2", "x4"]),
    "zeros": (np.c_[RATE, 0 * K], 1, 2, ["x2"]),
    "a column of ones": (np.c_[K**0, RATE], 1, 2, ["intercept", "x1"]),
    "the square of two values": (K % 2 + 1, 2, 2, ["intercept", "x1", "x1^2"]),
    "a degree too high": (K // 2 + 10, 4, 3, ["intercept", "x1", "x1^2", "x1^3", "x1^4"]),
}


@pytest.mark.parametrize("case", DEPENDENT)
def test_dependent_columns_give_the_least_norm(fit, case):
    X, degree, rank, names = DEPENDENT[case]
    with pytest.warns(linreg.RankWarning) as caught:
        model = fit(X, Y6, degree=degree)
    theta = exact.least_norm(X, Y6, degree)
    assert f"columns: {', '.join(names)}." in str(caught[0].message)
    assert caught[0].filename == __file__
    assert_allclose(model.theta, theta, rtol=1e-8, atol=1e-30)
    assert_allclose(model.predict(X), exact.design(X, degree).astype(float) @ theta, rtol=1e-9)
    assert (model.rank, model.condition_number) == (rank, np.inf)
    assert [n for n, e in zip(model.names, model.stderr, strict=True) if np.isnan(e)] == names


@pytest.mark.parametrize(("kind", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_kelvin_is_celsius_plus_a_constant(fit, kind, tolerance):
    with pytest.warns(linreg.RankWarning, match="x1, x2") as caught:
        model = fit(np.c_[CELSIUS, CELSIUS + 273.15].astype(kind), Y6)
    assert "constant column" not in str(caught[0].message)
    assert model.rank == 2
    assert_allclose(model.theta[1:], exact.solve(CELSIUS, Y6)[0][1] / 2, rtol=tolerance)
    with pytest.warns(linreg.RankWarning):
        assert fit(np.c_[CELSIUS, CELSIUS + 273.15].astype(kind), Y6, degree=2).rank == 3


@pytest.mark.parametrize("x", [np.full(6, 0.1), np.array([0.3, 0.1 + 0.2] * 3)])
def test_a_constant_feature(fit, x):
    with pytest.warns(linreg.RankWarning, match="x1.*the fit adds an intercept itself"):
        assert_allclose(fit(x, Y6 / 10).theta, [2 / 3, 0], atol=1e-12)


def test_the_square_of_a_sign_leaves_its_slope_known(fit):
    with pytest.warns(linreg.RankWarning, match=r"columns: intercept, x1\^2\."):
        assert_allclose(fit(2 * (K % 2) - 1, Y6, degree=2).theta, [20 / 3, 4 / 3, 0], atol=1e-12)


def test_a_constant_target(fit):
    model = fit(K + 1.0, np.full(6, 0.1))
    assert_array_equal(model.theta, [0.1, 0])
    assert np.isnan(model.r_squared)
    assert np.isnan(linreg.r_squared(np.full(6, 0.1), np.full(6, 0.1)))
    assert "nan" in str(model)


def test_more_features_than_rows(fit):
    X, y = np.array([[1, 2, 0], [0, 1, 3]]), np.array([4, 9])
    with pytest.warns(linreg.RankWarning):
        assert_allclose(fit(X, y).theta, exact.least_norm(X, y), rtol=1e-10)


def test_a_wide_design_without_intercept_gives_the_pseudo_inverse():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 500)), rng.normal(size=30)
    with pytest.warns(linreg.RankWarning, match="480 more"):
        assert_allclose(linreg.fit(X, y, intercept=False).theta, np.linalg.pinv(X) @ y, atol=1e-14)


def test_a_row_that_breaks_a_dependence_has_no_interval():
    with pytest.warns(linreg.RankWarning):
        model = linreg.fit(np.c_[CELSIUS, CELSIUS + 273.15], Y6)
    band = model.intervals([[25, 298.15], [25, 290]]).mean
    assert_allclose(band[0], linreg.fit(CELSIUS, Y6).intervals([25]).mean[0])
    assert np.isnan(band[1]).all()


def test_rows_of_weight_zero_are_as_if_deleted():
    x, y = np.arange(1, 9), np.array([3, 5, 4, 8, 50, 60, 70, 80])
    theta, stderr, mse = exact.solve(x[:4], y[:4])
    y = np.where(x < 8, y, np.nan)
    for model in (linreg.fit(x, y, weights=x < 5), linreg.summarize(x, y, weights=x < 5).fit()):
        assert_allclose([*model.theta, *model.stderr, model.mse], [*theta, *stderr, mse])


def test_a_column_and_a_flat_array_do_not_broadcast():
    assert linreg.mse([[1], [2], [3]], [1, 2, 3]) == 0
    assert linreg.r_squared([1, 2, 3], [[1], [2], [3]]) == 1


def test_labels_outrank_positions():
    X = pd.DataFrame({"a": [1, 2, 3, 5], "b": [2, 1, 4, 3]})
    model = linreg.fit(X, 1 + 2 * X.a + 10 * X.b)
    for row in (
        pd.DataFrame({"b": [1], "other": "x", "a": [5]}),
        pd.Series({"b": 1, "a": 5}),
        [5, 1],
    ):
        assert_allclose(model.predict(row), [21])
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        model.predict(X[["a"]])
    for function in (linreg.fit, linreg.mse, linreg.solvers.qr):
        with pytest.raises(ValueError, match="row labels"):
            function(X.a, X.b[::-1])


def test_r_squared_with_no_intercept_is_about_zero(fit):
    model = fit(np.arange(1, 5), np.array([10, 11, 10, 11]), intercept=False)
    assert model.r_squared == pytest.approx(106**2 / 30 / 442)
    assert "about zero" in str(model)


@pytest.mark.parametrize("times", [1, 5000])
def test_the_callers_arrays_are_neither_changed_nor_kept(times):
    X, y, weights = (np.repeat(a, times, 0) for a in (np.c_[PRICE, RATE], Y6, RATE))
    for array in (X, y, weights):
        array.flags.writeable = False
    first, second = (linreg.fit(X, y, weights=weights) for _ in range(2))
    assert_array_equal(first.theta, second.theta)
    assert len(pickle.dumps(first)) < 3000


@pytest.mark.parametrize(
    "form",
    [
        list,
        tuple,
        pd.Series,
        pd.DataFrame,
        np.ma.array,
        lambda v: v[:, None],
        lambda v: v.astype(np.longdouble),
        lambda v: v.astype(">f8"),
        lambda v: v.astype(np.int8),
        lambda v: pd.Series(v, dtype="Int64", name="n"),
        lambda v: [Decimal(int(number)) for number in v],
    ],
)
def test_any_container_of_real_numbers(form):
    model = linreg.fit(form(K), form(Y6), weights=form(K + 1))
    assert_allclose(model.theta, exact.solve(K, Y6, weights=K + 1)[0], rtol=1e-13)
    assert_allclose(model.predict(form(K)), model.theta[0] + model.theta[1] * K)


def test_long_integers_keep_their_digits_in_a_mixed_table():
    X = pd.DataFrame({"ns": 1_700_000_000 * 10**9 + 1001 * K, "rate": RATE})
    assert_allclose(linreg.fit(X, Y6).theta[1:], exact.solve(np.c_[1001 * K, RATE], Y6)[0][1:])


TWELVE = np.arange(12.0)
Y12 = np.array([3, 5, 4, 8, 9, 11, 10, 14, 12, 13, 18, 17.0])


@pytest.mark.parametrize(
    ("x", "second", "options"),
    [
        (1.7e9 + 86400 * TWELVE, lambda x: x / 60, {"degree": 3}),
        (2000 + TWELVE, lambda x: x, {"degree": 5}),
        (1e6 + TWELVE, lambda x: x, {"degree": 3}),
        (1e5 + TWELVE, lambda x: x + 273, {"degree": 2, "intercept": False}),
    ],
)
def test_powers_of_dependent_columns_far_from_zero_still_fit(fit, x, second, options):
    X = np.c_[x, second(x)]
    with pytest.warns(linreg.RankWarning, match="x1, x2"):
        model = fit(X, Y12, **options)
    least = linreg.fit(x, Y12, options["degree"]).mse
    assert_allclose([linreg.mse(Y12, model.predict(X)), model.mse], least, rtol=1e-3)
    assert np.isfinite(model.diagnose(X, Y12).leverage).all()
    if (X[:, 0] == X[:, 1]).all():
        assert_allclose(model.theta[1::2], model.theta[2::2], rtol=1e-3)


def test_integer_labels_do_not_turn_a_column_into_a_row():
    assert len(linreg.fit(pd.DataFrame(RATE), Y6).predict(pd.Series(RATE))) == 6
    table = pd.DataFrame(np.c_[PRICE, RATE])
    model = linreg.fit(table, Y6)
    assert_allclose([model.predict(table.iloc[row])[0] for row in K], model.predict(table))
    with pytest.raises(ValueError, match="one row"):
        model.predict(table[0])


@pytest.mark.parametrize("rows", [12, 20_000])
@pytest.mark.parametrize("slope", [2, 0.1])
def test_an_exact_fit_finds_no_effect_that_is_not_there(rows, slope):
    for seed in range(20):
        X = np.random.default_rng(seed).integers(100, size=(rows, 2))
        model = linreg.fit(X, 1 + slope * X[:, 0])
        assert model.p_values[1] < 1e-9 < 0.05 < model.p_values[2]
    assert_array_equal(linreg.fit(K, 2 * K + 1, degree=2).theta, [1, 2, 0])


@pytest.mark.parametrize("constant", [0, 2020, 2020.0])
def test_a_feature_that_never_varied_has_no_known_effect(constant):
    with pytest.warns(linreg.RankWarning):
        model = linreg.fit(pd.DataFrame({"x": RATE, "z": constant}), Y6)
    bands = model.intervals(pd.DataFrame({"x": 0.02, "z": [constant, constant + 1]})).mean
    assert_array_equal(np.isnan(bands[:, 0]), [False, True])


@pytest.mark.parametrize(
    ("x", "degree"),
    [(np.r_[1:21, 1e5], 3), (np.linspace(0, 1, 200), 20), (1.7e9 + np.linspace(0, 1200, 99), 1)],
)
def test_float32_keeps_the_columns_that_its_values_determine(x, degree):
    x, y = np.float32(x), np.sin(np.arange(len(x)) / 9)
    assert_allclose(linreg.fit(x, y, degree).theta, linreg.fit(x.astype(float), y, degree).theta)
    with pytest.warns(linreg.RankWarning):
        assert linreg.fit(np.c_[x, 0 * x], y, degree).rank == degree + 1


def test_ridge_shares_a_weight_between_copies():
    X = np.float32(np.c_[K, K] * 1e6)
    assert_allclose(linreg.fit(X, Y6, ridge=1).theta, exact.solve(X, Y6, ridge=1)[0])
    X = np.c_[K + 1, K + 1] * 1e4
    with pytest.warns(linreg.RankWarning, match=r"7 columns but rank [1-6]\..*penalty is lost"):
        assert_allclose(
            linreg.fit(X, Y6, 3, ridge=1).theta, exact.solve(X, Y6, 3, ridge=1)[0], 1e-3
        )
