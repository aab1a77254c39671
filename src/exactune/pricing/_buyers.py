"""The examples of a pricing family: buyers, or markets of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError
from exactune._io import is_frame, refuse_codes
from exactune.pricing._money import Amounts, Integers, Place, exact_amounts

_MAX_WEIGHT_DIGITS = 30
# Among fewer buyers, an outlier such as 99 is no clear code for no answer, but 999 is.
_TELLING_BUYERS, _PLAIN_CODE = 10, 900


@dataclass(frozen=True)
class Buyers:
    """The buyers' values as whole numbers of `unit`, with a whole weight per example.

    An example is one buyer or one market. Example i has the rows of `values` from `starts[i]` up to
    `starts[i + 1]`.
    """

    values: Integers
    unit: Fraction
    starts: Integers
    weights: NDArray[Any]
    # With rivals, the number of the one that each buyer would otherwise go to, or -1 for none.
    fallbacks: Integers | None = None

    @classmethod
    def of(cls, amounts: Amounts, sizes: list[int] | None = None) -> "Buyers":
        """Group the rows into markets of these sizes. With no sizes, each buyer is an example."""
        starts = np.arange(len(amounts.counts) + 1) if sizes is None else np.cumsum([0, *sizes])
        return cls(amounts.counts, amounts.unit, starts, np.ones(len(starts) - 1, dtype=np.int64))

    def weighted(self, weights: NDArray[Any]) -> "Buyers":
        buyers = replace(self, weights=weights)
        if buyers.total_weight >= 10**_MAX_WEIGHT_DIGITS:
            raise LimitError(f"the weights need more than {_MAX_WEIGHT_DIGITS} digits; round them")
        return buyers

    @cached_property
    def total_weight(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def largest_example(self) -> int:
        return int(np.diff(self.starts).max())

    @cached_property
    def highest(self) -> int:
        return int(self.values.max())

    @cached_property
    def largest_size(self) -> int:
        return max(self.highest, -int(self.values.min()), 1)

    def __iter__(self) -> Iterator[list[list[int]]]:
        return map(self.example, range(len(self.weights)))

    def values_in(self, unit: Fraction) -> Integers:
        return self.values if unit == self.unit else self.values * (self.unit // unit)

    def example(self, index: int) -> list[list[int]]:
        rows: list[list[int]] = self.values[self.starts[index] : self.starts[index + 1]].tolist()
        return rows

    def that_count(self) -> "Buyers":
        """Drop the examples of weight 0, which the native search does not expect."""
        if (kept := self.weights > 0).all():
            return self
        sizes = np.diff(self.starts)
        starts = np.append(0, sizes[kept].cumsum())
        return Buyers(self.values[kept.repeat(sizes)], self.unit, starts, self.weights[kept])

    def one_per_column(self) -> "Buyers":
        """Split each buyer into one per column, who wants only that column's item."""
        count, width = self.values.shape
        values = np.where(np.eye(width, dtype=bool)[:, None, :], self.values, -1)
        starts = (self.starts[:-1] + count * np.arange(width)[:, None]).ravel()
        return replace(
            self,
            values=values.reshape(-1, width),
            starts=np.append(starts, count * width),
            weights=np.tile(self.weights.astype(object), width),
        )


def is_table(data: object) -> bool:
    """Tell whether the data have titled columns, as a data frame or a mapping has."""
    return is_frame(data) or isinstance(data, Mapping)


def read_rows(rows: object, shape: str) -> Amounts:
    """Read an array of values, unless a reader has. `shape` describes it in error messages."""
    if isinstance(rows, Amounts):
        return rows
    return _checked(as_array(rows, shape), lambda row, column: f"buyer {row}'s value {column}")


def read_markets(markets: Sequence[object], shape: str) -> tuple[Amounts, list[int]]:
    """Read an array per market, and return all their rows and the size of each market."""
    tables = [as_array(market, shape) for market in markets]
    if not tables:
        raise InputError("there are no markets")
    if len({table.shape[1] for table in tables}) > 1:
        raise InputError(f"the markets differ in their number of columns; {shape}")
    if len({table.dtype for table in tables}) > 1:
        tables = [np.fromiter(table.flat, object).reshape(table.shape) for table in tables]
    sizes = [len(table) for table in tables]
    starts = np.cumsum([0, *sizes])

    def place(row: int, column: int) -> str:
        market = np.searchsorted(starts, row, side="right") - 1
        return f"in market {market}, buyer {row - starts[market]}'s value {column}"

    is_read = all(isinstance(market, Amounts) for market in markets)
    return (exact_amounts if is_read else _checked)(np.concatenate(tables), place), sizes


def _checked(table: NDArray[Any], place: Place) -> Amounts:
    """Convert an array, and refuse a value that is clearly a code for no answer."""
    amounts = exact_amounts(table, place)
    if len(table) >= _TELLING_BUYERS or abs(table).max() > _PLAIN_CODE:
        try:
            refuse_codes(table.T.astype(float, order="C"), place, as_given=False)
        except InputError as doubt:
            raise InputError(f"{doubt} to read_tariff_buyers or read_item_buyers") from None
    return amounts


def as_array(rows: Any, shape: str) -> NDArray[Any]:
    if isinstance(rows, Amounts):
        return np.array(rows.counts.astype(object) * rows.unit)
    if np.ma.is_masked(rows):
        raise InputError("some values are masked; fill them in")
    try:
        table = np.asarray(
            list(rows) if isinstance(rows, Iterable) and not isinstance(rows, Sized) else rows
        )
    except ValueError:
        raise InputError(f"the rows differ in length; pass {shape}") from None
    if table.ndim > 0 and table.size == 0:
        raise InputError("there are no buyers, or they have no values")
    if table.ndim != 2:
        raise InputError(f"the values have the shape {table.shape}; expected: {shape}")
    return table
