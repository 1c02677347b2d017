"""A sheet's tables, without pandas: print them, and take their columns and rows.

Each method gives what pandas gives. Whatever else pandas has is refused.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from linreg_course.publish.practice import missing
from linreg_course.publish.practice.missing import Absent

MAX_ROWS, AT_EACH_END = 60, 5  # in print
# pandas has its own rules for these, as when it divides an integer by zero.
UNLIKE_NUMPY = (np.floor_divide, np.remainder, np.divmod, np.modf, np.frexp)


class Labels(Absent):
    """The labels of the rows or of the columns, as in an Index."""

    def __init__(self, labels: NDArray[Any]) -> None:
        super().__init__("pandas.Index")
        self._labels = labels

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __contains__(self, label: object) -> bool:
        return label in self.tolist()

    def __repr__(self) -> str:
        return f"Index({self.tolist()})"

    def tolist(self) -> list[Any]:
        return list(self._labels.tolist())

    def equals(self, other: "Labels") -> bool:
        return np.array_equal(self._labels, other._labels)


class _Rows(Absent):
    """What a table and a column have in common."""

    index: Labels
    _known: frozenset[str]  # the attributes that it has in pandas

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._known:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        missing.refuse(f"{self._name}.{name}")

    def __len__(self) -> int:
        return len(self.index)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.to_numpy(dtype, copy=bool(copy))

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, Series) and rows.index.equals(self.index):
            rows = rows._values
        is_mask = isinstance(rows, np.ndarray) and (rows.dtype, rows.shape) == (bool, (len(self),))
        is_range = isinstance(rows, slice) and all(
            isinstance(end, int | None) for end in (rows.start, rows.stop)
        )
        return self._at(rows) if is_mask or is_range else missing.refuse(f"{self._name}[…]")

    def _at(self, rows: Any) -> Any:
        raise NotImplementedError

    def _array(self) -> NDArray[Any]:
        raise NotImplementedError

    @property
    def iloc(self) -> Absent:  # by this `linreg` knows that the rows have labels
        return Absent(f"{self._name}.iloc")

    @property
    def values(self) -> NDArray[Any]:
        return self.to_numpy()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array().shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def to_numpy(
        self, dtype: DTypeLike | None = None, copy: bool = False, **others: Any
    ) -> NDArray[Any]:
        if others:
            missing.refuse(f"{self._name}.to_numpy(…)")
        return np.array(self._array(), dtype, copy=copy or None)

    def head(self, n: int = 5) -> Any:
        return self._at(slice(n))

    def tail(self, n: int = 5) -> Any:
        return self._at(slice(-n, None) if n else slice(0))


def _reduction(name: str, **defaults: int) -> Any:
    """Make a method that skips NaN. `np.mean` and the like call it, with some arguments of None."""

    def method(self: "Series", *arguments: Any, **options: Any) -> Any:
        given = {key: value for key, value in options.items() if value is not None}
        if arguments or given.keys() - defaults.keys() or not self._is_numeric:
            missing.refuse(f"pandas.Series.{name}(…)")
        if (known := self._values[~np.isnan(self._values)]).size < 2:
            missing.refuse(f"pandas.Series.{name}")
        return getattr(np, name)(known, **defaults | given)

    return method


class Series(_Rows):
    """One column. Text and categories are held as objects."""

    def __init__(
        self, values: NDArray[Any], index: Labels, name: Any, kind: str, known: frozenset[str]
    ) -> None:
        super().__init__("pandas.Series")
        self._values, self.index, self.name = values, index, name
        self._kind, self._known = kind, known

    @property
    def _is_numeric(self) -> bool:
        return self._values.dtype.kind in "biuf"

    def _at(self, rows: Any) -> "Series":
        index = Labels(self.index._labels[rows])
        return Series(self._values[rows], index, self.name, self._kind, self._known)

    def _array(self) -> NDArray[Any]:
        array = self._values.view() if self._is_numeric else self._values.copy()
        array.flags.writeable = not self._is_numeric
        return array

    @property
    def values(self) -> NDArray[Any]:
        return self._array() if self._is_numeric else missing.refuse("pandas.Series.values")

    @property
    def dtype(self) -> Any:
        return self._values.dtype if self._is_numeric else Absent("pandas.Series.dtype")

    @property
    def axes(self) -> list[Labels]:
        return [self.index]

    def tolist(self) -> list[Any]:
        if self._values.dtype.kind in "Mm":  # pandas has its own type for a date
            missing.refuse("pandas.Timestamp")
        return list(self._values.tolist())

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    mean, median, sum, min, max = map(_reduction, ["mean", "median", "sum", "min", "max"])
    std, var = _reduction("std", ddof=1), _reduction("var", ddof=1)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Do arithmetic and comparisons, where no rows have to be paired by their labels."""
        columns = [each for each in inputs if isinstance(each, Series)]
        arrays = [each._values if isinstance(each, Series) else each for each in inputs]
        is_aligned = all(column.index.equals(self.index) for column in columns)
        if method != "__call__" or options or not is_aligned or not _is_as_in_numpy(ufunc, arrays):
            missing.refuse(f"pandas.Series.{ufunc.__name__}")
        result = ufunc(*arrays)
        if ufunc is np.matmul:
            return result
        name = self.name if all(column.name == self.name for column in columns) else None
        return Series(result, self.index, name, str(result.dtype), self._known)

    def __repr__(self) -> str:
        about = [f"Name: {self.name}"] * (self.name is not None)
        about += [f"Length: {len(self)}"] * (len(self) > MAX_ROWS) + [f"dtype: {self._kind}"]
        return "\n".join([*_lines(self.index, [self])[1:], ", ".join(about)])


def _is_as_in_numpy(ufunc: np.ufunc, arrays: list[Any]) -> bool:
    if any(isinstance(each, Absent) for each in arrays) or ufunc in UNLIKE_NUMPY:
        return False
    if ufunc in (np.equal, np.not_equal) and isinstance(arrays[1], str):
        return bool(arrays[0].dtype == object)
    arrays = [np.asarray(each) for each in arrays]
    if not all(each.dtype.kind in "biuf" for each in arrays):
        return False
    if all(each.dtype == bool for each in arrays):  # pandas takes −True for False, for example
        return ufunc in (np.bitwise_and, np.bitwise_or, np.invert, np.equal, np.not_equal)
    return ufunc is np.matmul or len({each.shape for each in arrays} - {()}) == 1


class DataFrame(_Rows):
    """A table, whose columns have names."""

    def __init__(self, columns: list[Series], known: frozenset[str]) -> None:
        super().__init__("pandas.DataFrame")
        self._columns, self._known = {column.name: column for column in columns}, known
        self.index = columns[0].index

    def _at(self, rows: Any) -> "DataFrame":
        return DataFrame([column._at(rows) for column in self._columns.values()], self._known)

    def _array(self) -> NDArray[Any]:
        arrays = [column._array() for column in self._columns.values()]
        kinds = {array.dtype.kind for array in arrays}
        if kinds & {"M", "m"}:
            missing.refuse("pandas.Timestamp")
        if "b" in kinds and len(kinds) > 1:
            arrays = [array.astype(object) for array in arrays]
        return np.array(arrays).T if arrays[1:] else arrays[0][:, None]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), len(self._columns)

    @property
    def columns(self) -> Labels:
        return Labels(np.array(list(self._columns), object))

    @property
    def axes(self) -> list[Labels]:
        return [self.index, self.columns]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._columns[key]
        is_names = isinstance(key, list) and all(isinstance(name, str) for name in key)
        if is_names and 0 < len(key) == len(set(key)):
            return DataFrame([self._columns[name] for name in key], self._known)
        return super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in self._columns and name not in self._known:
            return self._columns[name]
        return super().__getattr__(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __repr__(self) -> str:
        size = ["", "[{} rows x {} columns]".format(*self.shape)] * (len(self) > MAX_ROWS)
        return "\n".join([*_lines(self.index, list(self._columns.values())), *size])


def _lines(index: Labels, columns: list[Series]) -> list[str]:
    """Lay out a heading and the rows. Of many rows, show the first few and the last."""
    is_cut = len(index) > MAX_ROWS
    shown = np.r_[:AT_EACH_END, -AT_EACH_END:0] if is_cut else slice(None)
    texts = [["", *_cells(index._labels[shown])]]
    texts += [[str(column.name), *_cells(column._values[shown])] for column in columns]
    for cells in texts if is_cut else []:
        cells.insert(1 + AT_EACH_END, "...")
    widths = [max(map(len, cells)) for cells in texts]
    return [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for label, *cells in zip(*texts, strict=True)
    ]


def _cells(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind == "M":
        return list(np.datetime_as_string(values, unit="auto"))
    if values.dtype.kind != "f":
        return ["NaN" if value != value else str(value) for value in values]
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    decimals = max((len(f"{size:.6f}".rstrip("0").partition(".")[2]) for size in sizes), default=1)
    form = ".6e" if (sizes < 1e-6).any() else f".{max(decimals, 1)}f"
    return [format(value, form).replace("nan", "NaN") for value in values]


def stand_in(table: Any) -> DataFrame | Series | Absent:
    """Return the stand-in for a DataFrame or a Series of pandas. The build calls this."""
    names = list(table.columns) if table.ndim == 2 else []
    is_named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    if not is_named or table.empty or table.index.dtype.kind != "i":
        return Absent("pandas")
    index = Labels(table.index.to_numpy())
    originals = [table[name] for name in names] or [table]
    known = frozenset(dir(type(originals[0])))
    columns = [Series(c.to_numpy(), index, c.name, str(c.dtype), known) for c in originals]
    return DataFrame(columns, frozenset(dir(type(table)))) if names else columns[0]
