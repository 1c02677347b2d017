"""The few calls of narwhals through which `linreg` reads a table of numbers."""

from typing import Any

from numpy.typing import NDArray

from linreg_course.publish.practice import missing
from linreg_course.publish.practice.stand_ins.tables import DataFrame, Series


class Numbers:
    """The type of every column. It has `linreg` read the columns one by one."""

    def is_numeric(self) -> bool:
        return False


class Column(missing.Absent):
    dtype = Numbers()

    def __init__(self, series: Series) -> None:
        super().__init__("pandas")
        self.name, self._series = series.name, series

    def __len__(self) -> int:
        return len(self._series)

    def to_numpy(self) -> NDArray[Any]:
        if self._series.to_numpy().dtype.kind not in "biuf":
            missing.refuse("pandas")
        return self._series.to_numpy()


class Frame(missing.Absent):
    def __init__(self, table: DataFrame) -> None:
        super().__init__("pandas")
        self.columns, self.schema = list(table), dict.fromkeys(table, Column.dtype)
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def get_column(self, name: str) -> Column:
        return Column(self._table[name])


def from_native(table: Any, **options: bool) -> Frame | Column:
    if not isinstance(table, DataFrame | Series):
        missing.refuse("narwhals")
    return Frame(table) if isinstance(table, DataFrame) else Column(table)
