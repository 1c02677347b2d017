"""pandas, Polars and Arrow give the same answers, and the same errors."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import linreg


def is_text(values):
    return any(isinstance(value, str) for value in values)


def in_pandas(columns):
    return pd.DataFrame({k: pd.Categorical(v) if is_text(v) else v for k, v in columns.items()})


def in_polars(columns):
    return pl.DataFrame(columns).with_columns(pl.col(pl.String).cast(pl.Categorical))


def in_arrow(columns):
    arrays = {k: pa.array(v).dictionary_encode() if is_text(v) else v for k, v in columns.items()}
    return pa.table(arrays)


def in_batch(columns):
    return in_arrow(columns).to_batches()[0]


LIBRARIES = [in_pandas, in_polars, in_arrow, in_batch]


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from(LIBRARIES), st.sampled_from(LIBRARIES), st.booleans())
def test_the_library_and_the_order_of_columns_change_nothing(seed, first, second, intercept):
    rng = np.random.default_rng(seed)
    columns = {
        "a": rng.normal(size=60),
        "g": np.repeat(rng.permutation(list("pqrs")), 15).tolist(),  # a chunk lacks some levels
        "n": rng.integers(-9, 9, 60),
        "h": rng.permutation(["x", "y"] * 30).tolist(),
        "flag": rng.permutation([True, False] * 30),
    }
    y, how = rng.normal(size=60), {"degree": 2, "intercept": intercept}
    shuffled = {str(name): columns[name] for name in rng.permutation(list(columns))}
    expected = linreg.fit(in_pandas(columns), y, **how)
    chunks = [
        (first({k: v[:25] for k, v in columns.items()}), y[:25]),
        (second({k: v[25:] for k, v in shuffled.items()}), pl.Series(y[25:])),
    ]
    merged = linreg.summarize(*chunks[0], **how).merge(linreg.summarize(*chunks[1], **how))
    for model in (
        linreg.fit(first(columns), pa.array(y), **how),
        merged.fit(),
        linreg.fit_chunks(chunks, **how),
    ):
        assert model.names == expected.names
        assert_allclose([model.theta, model.stderr], [expected.theta, expected.stderr], 1e-8)
        assert_allclose(model.predict(second(shuffled)), expected.predict(in_pandas(columns)), 1e-8)
    by_formula = (
        linreg.fit_formula("y ~ a * h + g + I(n**2)", form(columns | {"y": y})).robust(
            second(shuffled), y, "g"
        )
        for form in (in_pandas, first)
    )
    assert len(set(map(str, by_formula))) == 1


@pytest.mark.parametrize("form", LIBRARIES)
@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([datetime.date(2020, 1, day) for day in (1, 2, 4)], "column 'b' of X holds .*fixed date"),
        ([datetime.timedelta(day) for day in (1, 2, 4)], "column 'b' of X holds dates or times"),
        ([1.0, None, 2.0], "column 'b' of X has a missing value.* row 1"),
        ([1, None, 2], "column 'b' of X has a missing value.* row 1"),
        ([True, None, False], "column 'b' of X has a missing value.* row 1"),
        (["u", None, "v"], "column 'b' of X has a missing value in row 1"),
    ],
)
def test_a_bad_column_is_named_in_every_library(form, column, cause):
    with pytest.raises(ValueError, match=cause):
        linreg.fit(form({"a": [1.5, 2, 7], "b": column}), [1, 2, 3])


@pytest.mark.parametrize(
    "column",
    [
        pl.Series(["lo", "hi"] * 2, dtype=pl.Enum(["lo", "mid", "hi"])),
        pd.Categorical(["lo", "hi"] * 2, ["lo", "mid", "hi"]),
        pa.array(pd.Categorical(["lo", "hi"] * 2, ["lo", "mid", "hi"], ordered=True)),
        pd.cut([1, 9, 2, 8], 2),
    ],
)
def test_a_lone_category_keeps_its_declared_order(column):
    model = linreg.fit(column, [1, 10, 3, 12])
    assert_allclose(model.theta, [2, 9])
    assert_allclose(model.predict(column), [2, 11, 2, 11])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"g": pd.Categorical([1, 2, 3])}),
        pd.Series([1, 2, 3], dtype="category"),
        pa.table({"g": pa.array([1, 2, 3]).dictionary_encode()}),
        pl.DataFrame({"a": [1.0, 2, 3], "d": [datetime.date(2020, 1, 1)] * 3}),
    ],
)
def test_the_textbook_takes_neither_a_category_nor_a_date_for_a_number(table):
    for function in (linreg.add_bias, lambda X: linreg.polynomial_features(X, 2)):
        with pytest.raises(ValueError, match=r"holds (categories|dates)"):
            function(table)


def test_a_column_named_as_the_target_or_the_weights_is_not_a_feature():
    table = pl.DataFrame({"x": [1, 2, 4, 7], "y": [1, 3, 2, 9], "w": [1, 2, 1, 3]})
    model = linreg.fit(table, "y", weights="w")
    assert_allclose(model.theta, linreg.fit(table["x"], table["y"], weights=table["w"]).theta)
    assert_allclose(model.predict([{"x": 4}, {"x": 7}]), model.predict(table)[2:])


def test_what_is_no_table_in_memory_says_so():
    with pytest.raises(ValueError, match="collect"):
        linreg.fit(pl.LazyFrame({"a": [1, 2]}), [1, 2])
    with pytest.raises(ValueError, match="two columns called 'a'"):
        linreg.fit(pd.DataFrame([[1, 2], [3, 5]], columns=["a", "a"]), [1, 2])
    with pytest.raises(ValueError, match="X_b has no columns"):
        linreg.solvers.svd(np.zeros((3, 0)), [1, 2, 3])


def test_a_column_of_zeros_and_ones_takes_no_powers():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(50, 1, 40), np.arange(40) % 2, np.arange(40) // 9]
    y = rng.normal(size=40)
    by_hand = linreg.fit(np.c_[X, X[:, [0, 2]] ** 2, X[:, [0, 2]] ** 3], y)
    # The last column is 0 or 1 in the first chunk alone.
    for model in (linreg.fit(X, y, 3), linreg.fit_chunks([(X[:15], y[:15]), (X[15:], y[15:])], 3)):
        assert model.names[4:] == ("x1^2", "x3^2", "x1^3", "x3^3")
        assert_allclose([model.theta, model.stderr], [by_hand.theta, by_hand.stderr], 1e-7)
        assert_allclose(
            model.predict(X), by_hand.predict(np.c_[X, X[:, [0, 2]] ** 2, X[:, [0, 2]] ** 3]), 1e-7
        )


@pytest.mark.parametrize("container", [list, np.array, lambda labels: np.array(labels, object)])
@pytest.mark.parametrize(
    "levels", [[7, -2, 10**12], [0.5, 2.0, -1.0], ["b", "a", "10"], [1, "1", "a"]]
)
def test_a_few_clusters_are_numbered_as_pandas_numbers_them(container, levels):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 30))
    labels, model = container([levels[k] for k in rng.integers(3, size=30)]), linreg.fit(x, y)
    expected = model.robust(x, y, groups=pd.Series(labels)).stderr
    np.testing.assert_allclose(model.robust(x, y, groups=labels).stderr, expected, rtol=1e-13)


@pytest.mark.parametrize("labels", [["a", "b", np.nan], ["a", "b", None], [1, 2, np.nan]])
def test_a_missing_label_is_not_a_cluster(labels):
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    with pytest.raises(ValueError, match="missing value in row 2"):
        linreg.fit(x, y).robust(x, y, groups=labels * 10)
