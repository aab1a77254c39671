"""A table's columns, and how data frames, mappings and arrays become such columns.

A column stays as its source has it, and is turned into text only if someone asks for its text.
`native` is a data frame as its own library has it, and narwhals gives all of those one interface.
"""

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError
from exactune._io._cells import MISSING, NESTED, literal, tidy
from exactune._numbers import Floats, as_float

# Lines that each hold a bare number, with any decimal point, and are too short to overflow a float.
_BARE_NUMBERS = re.compile(r"(?:-?\d{1,99}+(?:\.\d{0,99}+)?+(?:[eE][-+]?\d\d?)?+\n)++", re.ASCII)


class StoredNumber(str):
    """The text of a cell that its source holds as a number, so its point is a decimal point."""


class Column:
    """A column of cells as text. Subclasses give the same answers faster, from a library's data."""

    # A data frame's own fractions, which no decimal spells exactly.
    fractions: Sequence[Fraction] | None = None

    def __init__(self, cells: list[str]) -> None:
        self.cells = cells

    def cell(self, row: int) -> str:
        return self.cells[row]

    @cached_property
    def is_plain(self) -> bool:
        """Whether all cells are known to be bare finite numbers, so that none needs a check."""
        return bool(_BARE_NUMBERS.fullmatch("\n".join([*self.cells, ""])))

    @cached_property
    def is_stored(self) -> bool:
        """Whether the source holds all filled cells as numbers."""
        return all(isinstance(cell, StoredNumber) for cell in self.cells if cell)

    def witnesses(self) -> Collection[str]:
        """Return cells, in order, that show every way in which this column writes its numbers.

        The checks of numbers and decimal marks read only these. A plain column needs only its first
        cell with a point, and the first in which that cannot separate thousands.
        """
        if not self.is_plain:
            return dict.fromkeys(self.cells)
        marked = [cell for cell in self.cells if "." in cell]
        return [*marked[:1], *islice((cell for cell in marked if not literal(cell, ",")), 1)]

    def longer_than(self, length: int) -> list[str]:
        """Return the distinct cells above this length, which may have more digits than a float."""
        return [cell for cell in dict.fromkeys(self.cells) if len(cell) > length]

    def floats(self, mark: str, *, as_printed: bool) -> Floats | None:
        """Return the numbers under that decimal mark, or None if they must be read cell by cell.

        With `as_printed`, a float32 such as 0.1 becomes the float64 nearest to that decimal.
        """
        return np.array(self.cells, dtype=float) if self.is_plain and mark == "." else None

    def without_gaps(self) -> tuple["Column", NDArray[np.bool_]]:
        """Return this column with 0 in each cell that is missing, and which cells those are."""
        gaps = {cell for cell in set(self.cells) if MISSING.fullmatch(cell)}
        is_gap = [cell in gaps for cell in self.cells]
        pairs = zip(self.cells, is_gap, strict=True)
        return Column([StoredNumber(0) if gap else cell for cell, gap in pairs]), np.array(is_gap)

    def codes(self) -> NDArray[np.intp]:
        """Return a number from 0 for each cell, the same for equal cells."""
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(cell, len(seen)) for cell in self.cells], dtype=np.intp)


class NumberColumn(Column):
    """A column held as an array of numbers, in which NaN is an empty cell."""

    is_stored = True

    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values

    @cached_property
    def cells(self) -> list[str]:  # type: ignore[override]
        if self._values.dtype.kind != "f":
            return list(map(StoredNumber, self._values.tolist()))
        return list(map(spelled, self._values))

    def cell(self, row: int) -> str:
        return spelled(self._values[row])

    @cached_property
    def is_plain(self) -> bool:
        return bool(np.isfinite(self._values).all())

    def witnesses(self) -> Collection[str]:
        """Return the first cell that is not finite, if any. Stored numbers have no other fault."""
        return [] if self.is_plain else [self.cell(int(np.isfinite(self._values).argmin()))]

    def longer_than(self, length: int) -> list[str]:
        return []

    def floats(self, mark: str, *, as_printed: bool) -> Floats | None:
        if as_printed and self._values.dtype in (np.float16, np.float32):
            distinct, places = np.unique(self._values, return_inverse=True)
            return distinct.astype(str).astype(np.float64)[places]
        return self._values.astype(np.float64)

    def without_gaps(self) -> tuple[Column, NDArray[np.bool_]]:
        is_gap = np.isnan(self._values)
        return NumberColumn(np.where(is_gap, 0, self._values)), is_gap

    def codes(self) -> NDArray[np.intp]:
        return np.unique(self._values, return_inverse=True)[1]


def spelled(number: Any) -> str:
    """Return the text of a cell that holds this number. NaN gives an empty cell."""
    # Only NaN differs from itself.
    return StoredNumber(str(number).removesuffix(".0")) if number == number else ""


def is_frame(value: object) -> bool:
    """Tell whether a value is a data frame, and import no library to rule out a plain value."""
    if not (hasattr(type(value), "columns") and hasattr(type(value), "shape")):
        return False
    import narwhals

    return _is_arrow(value) or isinstance(
        narwhals.from_native(value, pass_through=True), narwhals.DataFrame
    )


def mapping_columns(mapping: Mapping[Any, Any]) -> tuple[list[str], list[Column], int]:
    """Return the titles and columns of a mapping, and their length."""
    for title, values in mapping.items():
        is_scalar = isinstance(values, str | bytes) or getattr(values, "ndim", 1) == 0
        if is_scalar or not isinstance(values, Collection) or isinstance(values, Mapping | set):
            raise InputError(f"{title!r} holds no column; give each title a list or an array")
    if len(sizes := {len(values) for values in mapping.values()}) > 1:
        raise InputError(f"the columns have {min(sizes)} to {max(sizes)} rows; give all one length")
    rows = next((own for own in map(row_index, mapping.values()) if own is not None), None)
    ordered = [in_row_order(values, rows, str(title)) for title, values in mapping.items()]
    names = [tidy(str(title)) for title in mapping]
    return names, list(map(_any_column, ordered)), min(sizes, default=0)


def array_columns(array: NDArray[Any]) -> list[Column]:
    """Return the columns of a 1-D or 2-D array. Booleans become 0 and 1 only in 2-D."""
    if array.ndim == 2 and array.dtype == bool:
        array = array.astype(int)
    columns = array.reshape(len(array), -1).T
    if array.dtype.kind in "fiu":
        return list(map(NumberColumn, columns))
    return [Column(list(map(_as_text, values.tolist()))) for values in columns]


def _as_text(entry: object) -> str:
    return tidy(entry.decode(errors="backslashreplace") if type(entry) is bytes else str(entry))


def _any_column(values: Any) -> Column:
    """Convert a mapping's value, which may be a series, an array or any collection."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iuf":
        return NumberColumn(values)
    import narwhals

    series = narwhals.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, narwhals.Series):
        return _series_column(series)
    entries = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    if set(map(type, entries)) == {float}:
        return NumberColumn(np.array(entries))
    return _column_of_entries(entries)


def frame_names(native: Any) -> list[Any]:
    """Return the columns' names as the frame has them, which for pandas need not be text."""
    return list(native.column_names if _is_arrow(native) else native.columns)


def frame_columns(native: Any) -> tuple[list[str], list[Column]]:
    """Return a data frame's titles and columns."""
    import narwhals

    names = frame_names(native)
    # narwhals takes only distinct names.
    numbers = list(map(str, range(len(names))))
    if row_index(native) is not None:
        native = native.set_axis(numbers, axis=1)
    elif _is_arrow(native):
        # Rebuilding also makes a table of a record batch.
        native = sys.modules["pyarrow"].table(native.columns, names=numbers)
    frame = narwhals.from_native(native, eager_only=True)
    return [tidy(str(name)) for name in names], list(map(_series_column, frame.iter_columns()))


def _is_arrow(native: object) -> bool:
    pyarrow = sys.modules.get("pyarrow")
    return pyarrow is not None and isinstance(native, pyarrow.Table | pyarrow.RecordBatch)


def _series_column(series: Any) -> Column:
    if series.dtype.is_float() or series.dtype.is_integer():
        values = series.to_numpy()
        # With a gap, whole numbers come as floats, which would round long ids.
        if values.dtype.kind in "iu" or (values.dtype.kind == "f" and series.dtype.is_float()):
            return NumberColumn(values)
    if series.dtype.is_nested():
        return Column([NESTED] * len(series))
    try:
        entries = series.to_list()
    # Python has no dates past the year 9999.
    except OverflowError:
        entries = series.to_arrow().cast("string").to_pylist()
    pairs = zip(entries, series.is_null().to_list(), strict=True)
    return _column_of_entries([None if is_gap else entry for entry, is_gap in pairs])


def _column_of_entries(entries: list[Any]) -> Column:
    column = Column(list(map(_cell, entries)))
    if Fraction in set(map(type, entries)):
        column.fractions = entries
    return column


def _cell(entry: object) -> str:
    """Return the text of any Python value in a cell."""
    if isinstance(entry, str):
        return tidy(entry)
    if entry is None:
        return ""
    if isinstance(entry, list | dict | np.ndarray):
        return NESTED
    if isinstance(entry, bool | np.bool_):
        return spelled(int(entry))
    if isinstance(entry, Real | Decimal):
        return spelled(as_float(entry) if isinstance(entry, Fraction) else entry)
    return _as_text(entry)


def ordered_categories(values: Any) -> list[Any] | None:
    """Return the categories of an ordered categorical column, lowest first, or else None."""
    if getattr(dtype := getattr(values, "dtype", None), "ordered", False):
        return list(dtype.categories)  # type: ignore[union-attr]
    if isinstance(values, list | tuple | np.ndarray):
        return None
    import narwhals

    column = narwhals.from_native(values, allow_series=True, pass_through=True)
    if isinstance(column, narwhals.DataFrame) and len(column.columns) == 1:
        column = next(column.iter_columns())
    if not isinstance(column, narwhals.Series):
        return None
    if isinstance(column.dtype, narwhals.Enum):
        return list(column.dtype.categories)
    if column.implementation.is_pyarrow() and narwhals.is_ordered_categorical(column):
        return list(column.to_arrow().dictionary.to_pylist())
    return None


def row_index(value: object) -> Any:
    """Return the index of a pandas frame or series, or None. Other libraries have no index."""
    pandas, index = sys.modules.get("pandas"), getattr(value, "index", None)
    return index if pandas and isinstance(index, pandas.Index) else None


def only_counts(index: Any) -> bool:
    """Tell whether a pandas index is 0, 1, 2, ..., which may be left over from a conversion."""
    return np.array_equal(index, np.arange(len(index)))


def _is_left_by_a_split(index: Any) -> bool:
    """Tell whether an index has some of a larger frame's row numbers, as after train_test_split."""
    return (
        index.name is None and index.dtype.kind in "iu" and np.ptp(index.to_numpy()) >= len(index)
    )


def in_row_order(values: Any, rows: Any, what: str, *, as_given: bool | None = None) -> Any:
    """Put a pandas series in the order of the index `rows`. Other values stay as they are.

    Two indexes with the same distinct names are matched by name. If one is only 0, 1, 2, ..., names
    prove nothing. The rows then go by position if the other index is sorted or left by a split, or
    with `as_given`, and are otherwise refused.

    `what` names the series in a refusal. `as_given` is None if the user has no such option.
    """
    own = row_index(values)
    if own is None or rows is None or len(own) != len(rows) or own.equals(rows):
        return values
    remedy = f"give both one index, or pass {what}.to_numpy() to go by position"
    known = set(own)
    strays = [name for name in rows if name not in known]
    fault = "is in another order than the rows'"
    if only_counts(own) or only_counts(rows):
        other = rows if only_counts(own) else own
        if as_given or other.is_monotonic_increasing or _is_left_by_a_split(other):
            return values
        fault = "is not the rows', and one is shuffled" if strays else fault
        remedy += "" if as_given is None else ", as as_given=True does too"
    elif strays:
        fault = f"lacks the row {strays[0]!r}"
    elif own.is_unique and rows.is_unique:
        return values.iloc[own.get_indexer(rows)]
    raise InputError(f"the index of {what} {fault}; {remedy}")
