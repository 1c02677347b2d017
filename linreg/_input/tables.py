"""Take the columns out of a pandas, Polars or Arrow table. Nothing later knows which it was."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Up to this many labels are sorted as quickly as pandas would hash them, and need no pandas.
FEW_LABELS = 5_000


class Category(NamedTuple):
    """A column of labels: row i has `levels[codes[i]]`, or a gap where its code is −1."""

    codes: NDArray[Any]
    levels: tuple[Hashable, ...]


@dataclass(frozen=True)
class Table:
    """Columns as NumPy holds them. Those of an array have no labels, and go by position."""

    length: int
    labels: tuple[Hashable, ...] | None
    values: list[NDArray[Any]]  # all but the categories: one matrix, or else one array a column
    categories: dict[Hashable, Category] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return self.values[0].shape[1] if self.labels is None else len(self.labels)


def is_pandas(values: object) -> bool:
    """Recognise a Series or a DataFrame without importing pandas."""
    return hasattr(values, "iloc")


def is_table(values: object) -> bool:
    """Recognise a table of any library without importing one."""
    return hasattr(type(values), "columns")


def is_column(values: object) -> bool:
    """Recognise one column of such a table."""
    marks = ("iloc", "codes", "__arrow_c_stream__", "__arrow_c_array__")
    return not is_table(values) and any(hasattr(type(values), mark) for mark in marks)


def as_frame(table: Any) -> Any:
    """Return a table as narwhals sees it, without a copy."""
    import narwhals as nw

    if hasattr(type(table), "__arrow_c_array__"):  # a record batch
        return nw.from_arrow(table, backend="pyarrow")
    try:
        frame = nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError:
        labels = list(getattr(table, "column_names", table.columns))
        twice = next(label for label in labels if labels.count(label) > 1)
        raise ValueError(f"X has two columns called {twice!r}") from None
    if not isinstance(frame, nw.DataFrame):
        raise ValueError(
            f"X is a {type(table).__name__} that is not in memory; collect or compute it first, "
            "or pass its pieces to linreg.fit_chunks"
        )
    return frame


def as_series(column: Any) -> Any:
    """Return one column as narwhals sees it."""
    import narwhals as nw

    if hasattr(type(column), "__arrow_c_array__"):
        import pyarrow as pa

        column = pa.chunked_array([column])
    elif not is_pandas(column) and not hasattr(type(column), "__arrow_c_stream__"):
        import pandas as pd

        column = pd.Series(column)
    return nw.from_native(column, series_only=True)


def holds_categories(dtype: Any) -> bool:
    """Say whether a type of narwhals is that of a category."""
    return type(dtype).__name__ in ("Categorical", "Enum")


def read_frame(
    frame: Any, labels: Sequence[Hashable] | None = None, categories: Sequence[Hashable] = ()
) -> Table:
    """Read these columns, or all. Those in `categories` are read as such, whatever their type."""
    types = dict(frame.schema)
    labels = tuple(types if labels is None else labels)
    require_columns(frame, labels)
    if not len(frame):
        raise ValueError("X has no rows")
    found = {
        label: read_category(frame.get_column(label))
        for label in labels
        if label in categories or holds_categories(types[label])
    }
    others = [label for label in labels if label not in found]
    kinds = {types[label] for label in others}
    if len(kinds) == 1 and kinds.pop().is_numeric():  # often one block of memory already
        places = {label: at for at, label in enumerate(types)}
        chosen = frame if others == list(types) else frame[:, [places[label] for label in others]]
        if (matrix := chosen.to_numpy()).dtype.kind in "iuf":
            return Table(len(frame), labels, [matrix], found)
    return Table(len(frame), labels, [frame.get_column(at).to_numpy() for at in others], found)


def read_column(series: Any, label: Hashable, is_category: bool = False) -> Table:
    """Read one column as a table."""
    if not len(series):
        raise ValueError("X has no rows")
    if is_category or holds_categories(series.dtype):
        return Table(len(series), (label,), [], {label: read_category(series)})
    return Table(len(series), (label,), [series.to_numpy()])


def require_columns(frame: Any, labels: Sequence[Hashable]) -> None:
    present = set(frame.columns)
    if absent := [label for label in labels if label not in present]:
        raise ValueError(f"X lacks the columns {absent}, which the fit had")


def read_labels(values: Any) -> Category:
    """Number the labels in a list, an array or a column of a table."""
    if isinstance(values, list | tuple | np.ndarray) and len(values) <= FEW_LABELS:
        labels = np.asarray(values)
        is_numbers = labels.dtype.kind in "biuf" and not np.isnan(labels).any()
        is_text = not is_numbers and all(isinstance(label, str) for label in values)
        if (is_numbers or is_text) and not hasattr(values, "mask"):
            levels, codes = np.unique(
                labels.astype(str) if is_text else labels, return_inverse=True
            )
            return Category(codes, tuple(levels.tolist()))
    return read_category(as_series(values))


def read_category(series: Any) -> Category:
    """Number a column's labels: in their declared order if they have one, or else sorted."""
    import narwhals as nw

    if series.implementation.is_polars() and series.dtype in (nw.String, nw.Categorical, nw.Enum):
        if series.dtype != nw.Enum:
            series = series.cast(nw.Enum(sorted(series.unique().drop_nulls().to_list())))
        codes = series.to_native().to_physical().cast(int).fill_null(-1).to_numpy()
        return Category(codes, tuple(series.dtype.categories))
    if series.dtype.is_integer() and (counted := _by_counting(series.to_numpy())):
        return counted
    import pandas as pd

    if series.implementation.is_pyarrow():
        labels = pd.Categorical(series.to_native().to_pandas())
        if not labels.ordered:  # they are listed as they happened to come
            labels = labels.reorder_categories(labels.categories.sort_values())
    else:
        labels = pd.Categorical(
            series.to_native() if is_pandas(series.to_native()) else series.to_numpy()
        )
    return Category(labels.codes, tuple(labels.categories.tolist()))


def _by_counting(values: NDArray[Any]) -> Category | None:
    """Number integers that lie close together, which is faster than hashing and sorting them."""
    if values.dtype.kind != "i" or not len(values):  # with a gap, they come as floats
        return None
    low, high = int(values.min()), int(values.max())
    if high - low > 2 * len(values):
        return None
    offsets = np.subtract(values, low, dtype=np.int64)
    seen = np.zeros(high - low + 1, bool)
    seen[offsets] = True
    codes = offsets if seen.all() else (np.cumsum(seen) - 1)[offsets]
    return Category(codes, tuple((np.flatnonzero(seen) + low).tolist()))


def recode(
    category: Category,
    levels: tuple[Hashable, ...],
    name: str,
    weights: NDArray[Any] | None = None,
    rows: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Number the rows by these levels. Only a row of weight 0 may have a gap or another level.

    `rows` has the caller's row numbers, if some rows were left out.
    """
    codes = category.codes
    if category.levels is not levels and category.levels != levels:
        known = {level: code for code, level in enumerate(levels)}
        codes = np.array([*(known.get(level, -1) for level in category.levels), -1])[codes]
    if codes.min() < 0:
        for row in np.flatnonzero((codes < 0) & (True if weights is None else weights > 0)):
            where = f"in row {row if rows is None else rows[row]}, counting from 0"
            if category.codes[row] < 0:
                raise ValueError(f"{name} has a missing value {where}; drop that row or fill it in")
            seen = ", ".join(map(repr, levels[:8])) + (", …" if levels[8:] else "")
            raise ValueError(
                f"{name} has {category.levels[category.codes[row]]!r}, a category that the fit "
                f"never saw, {where}; drop that row, or give it one of {seen}"
            )
    return codes
