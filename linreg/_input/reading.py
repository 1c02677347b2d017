"""Read the caller's X, y and weights, once, into rows and a layout."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg._input import arrays, tables
from linreg._input.arrays import EPS, LONG, Array
from linreg._input.columns import Layout
from linreg._input.rows import LOW_BITS, Rows, positive_rows, with_gaps
from linreg._input.tables import Table


def read_problem(X: Any, y: Any, weights: Any, degree: int, intercept: bool) -> tuple[Rows, Layout]:
    """Read what is to be fitted, and describe its columns."""
    table = _new_table(X, [name for name in (y, weights) if isinstance(name, str)])
    _require_target(y)
    layout = _layout(table, degree, intercept)
    target, weights = _read_target_and_weights(X, table.length, y, weights)
    return _rows(table, layout, target, weights).without_zero_weights(), layout


def read_formula(text: str, X: Any, weights: Any, variables: Any) -> tuple[Rows, Layout]:
    """Read what a formula asks for; `variables` are those of the code that called."""
    from linreg._input.formula.learn import learn  # it loads formulaic and pandas

    X = _from_mapping(X)
    if not tables.is_table(X):
        raise ValueError(f"the table is a {type(X).__name__}; a formula needs named columns")
    frame, weights_label = tables.as_frame(X), weights if isinstance(weights, str) else None
    weights = _read_target_and_weights(X, len(frame), None, weights)[1]
    kept = positive_rows(weights)
    if kept is not None and weights is not None:
        weights = weights[kept]
    formula, table, target = learn(text, frame, kept, weights_label, variables)
    layout = replace(_layout(table, 1, formula.intercept), formula=formula)
    return _rows(table, layout, target, weights), layout


def read_rows(X: Any, layout: Layout, y: Any = None, weights: Any = None) -> Rows:
    """Read X as a fit had it: by label if both have labels, or else by position."""
    if layout.labels is not None:
        X = _one_row_as_frame(_from_mapping(X), layout)
    if layout.formula:
        return _formula_rows(X, layout, y, weights)
    table = _known_table(X, layout)
    return _rows(table, layout, *_read_target_and_weights(X, table.length, y, weights))


def read_fitted_rows(X: Any, layout: Layout, y: Any, weights: Any) -> Rows:
    """Read rows with their target, which a formula can make by itself."""
    X = _from_mapping(X) if layout.formula else X
    if y is None and layout.formula and tables.is_table(X):
        from linreg._input.formula import apply

        kept = positive_rows(_read_target_and_weights(X, len(X), None, weights)[1])
        y = with_gaps(apply.target(layout.formula, tables.as_frame(X), kept), kept, len(X))
    _require_target(y)
    return read_rows(X, layout, y, weights)


def _formula_rows(X: Any, layout: Layout, y: Any, weights: Any) -> Rows:
    """Apply a formula. As in the fit, it never sees a row that has a target and a weight of 0."""
    from linreg._input.formula import apply

    assert layout.formula
    frame = tables.as_frame(X)
    target, weights = _read_target_and_weights(X, len(frame), y, weights)
    kept = None if y is None else positive_rows(weights)
    rows = _rows(apply.features(layout.formula, frame, kept), layout, None, None)
    return replace(rows.with_gaps(kept, len(frame)), y=target, weights=weights)


def _require_target(y: Any) -> None:
    if y is None:
        raise ValueError("y is a NoneType; pass a list, an array or a column of a table")


def read_groups(X: Any, groups: Any, rows: Rows, y: Any, weights: Any) -> NDArray[Any]:
    """Number the clusters of the rows of positive weight, from 0."""
    X = _from_mapping(X)
    groups = _column_or_values(X, groups, "groups")
    if not tables.is_column(groups) and (np.ndim(groups) != 1 or len(groups) == 2 < len(rows)):
        raise ValueError("groups must be one column, or its name; there are no two-way clusters")
    labelled = {name: at for name, at in [("y", y), ("weights", weights)] if tables.is_pandas(at)}
    arrays.require_same_rows(X=X, **labelled, groups=groups)
    category = tables.read_labels(groups)
    codes = tables.recode(category, category.levels, "groups", rows.weights)
    codes = codes if rows.weights is None else codes[rows.weights > 0]
    codes = codes.astype(np.intp)
    seen = np.bincount(codes) > 0
    if seen.sum() < 2:
        raise ValueError("groups has only one cluster; there must be two at least, and better 30")
    return codes if seen.all() else np.asarray((np.cumsum(seen) - 1)[codes])


def _new_table(X: Any, not_features: list[str]) -> Table:
    if tables.is_table(X):
        frame = tables.as_frame(X)
        return tables.read_frame(frame, [at for at in frame.columns if at not in not_features])
    if tables.is_column(X):
        series = tables.as_series(X)
        named = series.name not in (None, "")
        if named or tables.holds_categories(series.dtype):
            return tables.read_column(series, series.name if named else "x1")
    numbers = arrays.table_of(X, "X")
    return Table(len(numbers), None, [numbers])


def _known_table(X: Any, layout: Layout) -> Table:
    if layout.labels and tables.is_table(X):
        return tables.read_frame(tables.as_frame(X), layout.labels, list(layout.levels))
    if layout.labels and tables.is_column(X) and layout.width == 1:
        series, (label,) = tables.as_series(X), layout.labels
        if series.name not in (None, "", label):
            raise ValueError(f"X lacks the columns {[label]}, which the fit had")
        return tables.read_column(series, label, label in layout.levels)
    if layout.labels and (layout.levels or tables.is_pandas(X)):
        raise ValueError(f"X must be a table, or one row, with the labels {list(layout.labels)}")
    numbers = arrays.table_of(X, "X")
    if numbers.shape == (layout.width, 1) and np.ndim(X) == 1:
        numbers = numbers.T  # one row, given flat
    if numbers.shape[1] != layout.width:
        raise ValueError(f"X has {numbers.shape[1]} columns, and the fit had {layout.width}")
    return Table(len(numbers), None, [numbers])


def _from_mapping(X: Any) -> Any:
    """Make a table of a dictionary of columns or of single values, or of a list of such rows."""
    records = isinstance(X, list) and len(X) > 0 and isinstance(X[0], Mapping)
    if not records and not isinstance(X, Mapping):
        return X
    import pandas as pd

    if records:
        return pd.DataFrame(X)
    return pd.DataFrame(X, index=None if any(map(np.ndim, X.values())) else [0])


def _one_row_as_frame(X: Any, layout: Layout) -> Any:
    labels = layout.formula.inputs if layout.formula else layout.labels or ()
    if tables.is_pandas(X) and X.ndim == 1:
        named = all(isinstance(label, str) for label in labels)
        # An index of integers may merely count the rows of one column.
        if (named or len(X) == len(labels) > 1) and all(label in X.index for label in labels):
            return X.to_frame().T.infer_objects()
    if layout.formula and not tables.is_table(X):
        raise ValueError(f"X must be a table, or one row, with the labels {list(labels)}")
    return X


def _layout(table: Table, degree: int, intercept: bool) -> Layout:
    levels = {label: category.levels for label, category in table.categories.items()}
    # With no intercept to stand for the first level, one category needs a dummy for it.
    unreduced = () if intercept else tuple(levels)[:1]
    return Layout(table.width, table.labels, degree, intercept, levels, unreduced)


def _column_or_values(X: Any, values: Any, name: str) -> Any:
    if not isinstance(values, str) or not tables.is_table(X):
        return values
    frame = tables.as_frame(X)
    if values not in frame.columns:
        raise ValueError(f"{name} is {values!r}, which is not a column of the table")
    return frame.get_column(values).to_native()


def _read_target_and_weights(
    X: Any, length: int, y: Any, weights: Any
) -> tuple[Array | None, Array | None]:
    """Read y and the weights, where given, and check that they have the rows of X."""
    y = _column_or_values(X, y, "y")
    target = None if y is None else arrays.column_of(y, "y")
    weights = _column_or_values(X, weights, "weights")
    if isinstance(weights, int | float | np.number):
        weights = np.full(length, weights)
    values = None if weights is None else arrays.as_vector(weights, "weights")
    one_flat_row = length == 1 and not tables.is_table(X) and np.ndim(X) == 1
    arrays.require_same_rows(X=[X] if one_flat_row else X, y=y, weights=weights)
    if values is not None and values.any() and not 1e-100 < np.abs(values).max() < 1e100:
        raise ValueError(
            "the largest of the weights must be between 1e-100 and 1e100; rescale them"
        )
    if values is not None and values.min() < 0:
        raise ValueError(f"weights has a negative value in row {values.argmin()}")
    return target, values


def _rows(table: Table, layout: Layout, y: Array | None, weights: Array | None) -> Rows:
    for label in table.categories.keys() - layout.levels.keys():
        raise ValueError(f"column {label!r} of X holds categories, where the fit had numbers")
    ignored = None if y is None else weights
    codes = {
        label: tables.recode(table.categories[label], levels, f"column {label!r} of X", ignored)
        for label, levels in layout.levels.items()
    }
    labels: tuple[Hashable, ...] = tuple(at for at in table.labels or () if at not in codes)
    parts = [_with_precision(part) for part in arrays.numeric_parts(table, "X")]
    numbers = parts[0] if len(parts) == 1 else _side_by_side(parts, table.length)
    return Rows(numbers.numbers, numbers.rounding, numbers.low_bits, labels, codes, y, weights)


def _with_precision(numbers: NDArray[Any]) -> Rows:
    """Note how finely the values were rounded, and keep what a float would lose of an integer."""
    kind = numbers.dtype
    rounding = max(float(np.finfo(kind).eps), EPS) if kind.kind == "f" else 0.0
    rows = Rows(numbers, np.full(numbers.shape[1], rounding))
    if arrays.is_long(numbers):
        low_bits = np.where((numbers > LONG) | (numbers < -LONG), numbers % LOW_BITS, 0)
        return replace(rows, numbers=numbers - low_bits, low_bits=low_bits)
    return rows


def _side_by_side(columns: list[Rows], length: int) -> Rows:
    numbers = np.empty((length, len(columns)), order="F")
    long = any(column.low_bits is not None for column in columns)
    low_bits = np.zeros_like(numbers) if long else None
    for j, column in enumerate(columns):
        numbers[:, j] = column.numbers[:, 0]
        if low_bits is not None and column.low_bits is not None:
            low_bits[:, j] = column.low_bits[:, 0]
    return Rows(numbers, np.array([column.rounding[0] for column in columns]), low_bits)
