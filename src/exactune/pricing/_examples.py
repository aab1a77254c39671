"""The examples of both families: buyers and markets.

A buyer's *value* is the most that they would pay. A reader returns the values as `Valuations`, with
the buyers' names and how they were read. The search takes them as `Buyers`: less the best deal with
a rival, and with whole weights. A *market* is a queue of buyers who share a limited supply.
"""

import operator
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError
from exactune._io import Reading, Table, is_frame, refuse_codes
from exactune._pickles import pickled_as
from exactune.pricing._amounts import Amounts, Integers, Place, Quantities, exact_amounts


@dataclass
class RowNames(Sequence[str]):
    """Some rows' names in a column, or else their numbers. Each is made only when it is needed."""

    table: Table
    column: int | None
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        row = self.rows[operator.index(index)]
        name = "" if self.column is None else self.table.cells(self.column)[row]
        return name or str(self.table.row_numbers[row])


@dataclass(frozen=True, eq=False, repr=False)
class Valuations(Amounts):
    """What each buyer would pay, by quantity or by item. `tune` and `apply` take it as it is."""

    reading: Reading
    # Each buyer's name, or else their row's number.
    buyers: Sequence[str]
    # The single items, and the item or bundle of each column. Both are empty for quantities.
    items: Sequence[str] = ()
    products: Sequence[str] = ()
    # The numbers of each market's buyers, if the examples are markets.
    markets: Sequence[Sequence[int]] | None = None
    # For a tariff, the quantity of each column, unless the table only has the columns in order.
    quantities: Quantities | None = None
    # Any units such as GB that the table names, which the rivals' must agree with.
    data_units: Collection[str] = ()

    @property
    def values(self) -> NDArray[np.float64]:
        return self.counts / self.unit.denominator

    def __len__(self) -> int:
        return len(self.markets or self.counts)

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        return map(self.values.__getitem__, self.markets or range(len(self)))

    def __repr__(self) -> str:
        return "\n".join(self.reading.notes)

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {name: each for name, each in vars(self).items() if name != "data_units"}
        return pickled_as("pricing.Valuations", kept | {"buyers": list(self.buyers)})


_MAX_WEIGHT_DIGITS = 30
# Surveys write codes such as 99 or 999 for no answer. An array is searched for them if it has
# this many buyers, or a value beyond the second number, which stands out even among a few.
_LEAST_BUYERS_FOR_CODES, _PLAIN_CODE = 10, 900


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
    # The number of the rival that each buyer would go to instead of us, or -1 for none.
    outside_options: Integers | None = None
    # For a tariff, the quantity of each column.
    quantities: Quantities = ()
    # The same buyers with the values that they have given, if the family has worked on those.
    stated: "Buyers | None" = None

    @classmethod
    def of(cls, amounts: Amounts, sizes: Any = None, quantities: Quantities = ()) -> "Buyers":
        """Group the rows into markets of these sizes. With no sizes, each buyer is an example."""
        starts = np.arange(len(amounts.counts) + 1) if sizes is None else np.r_[0, np.cumsum(sizes)]
        weights = np.ones(len(starts) - 1, dtype=np.int64)
        return cls(amounts.counts, amounts.unit, starts, weights, quantities=quantities)

    @property
    def sizes(self) -> Integers:
        """The number of buyers in each example."""
        return np.diff(self.starts)

    def weighted(self, weights: NDArray[Any]) -> "Buyers":
        buyers = replace(self, weights=weights)
        if buyers.total_weight >= 10**_MAX_WEIGHT_DIGITS:
            raise LimitError(f"the weights need more than {_MAX_WEIGHT_DIGITS} digits; round them")
        return buyers

    @cached_property
    def total_weight(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def row_weights(self) -> NDArray[Any]:
        """Each buyer's weight, in a type that holds the sum of them all."""
        if self.largest_example == 1:
            return self.weights
        return self.weights.astype(object).repeat(self.sizes)

    @cached_property
    def largest_example(self) -> int:
        """The number of buyers in the largest market, which is 1 without markets."""
        return int(self.sizes.max())

    @cached_property
    def highest(self) -> int:
        return int(self.values.max())

    @cached_property
    def largest_size(self) -> int:
        """The largest absolute value, in counts of `unit`, and at least 1."""
        return max(self.highest, -int(self.values.min()), 1)

    def __iter__(self) -> Iterator[list[list[int]]]:
        return map(self.example, range(len(self.weights)))

    def values_in(self, unit: Fraction) -> Integers:
        """Return the values as counts of a unit that divides their own."""
        return self.values if unit == self.unit else self.values * (self.unit // unit)

    def example(self, index: int) -> list[list[int]]:
        """Return the rows of one example's buyers."""
        rows: list[list[int]] = self.values[self.starts[index] : self.starts[index + 1]].tolist()
        return rows

    def without_zero_weights(self) -> "Buyers":
        """Drop the examples of weight 0, which the native search does not expect."""
        if (kept := self.weights > 0).all():
            return self
        amounts = Amounts(self.values[kept.repeat(self.sizes)], self.unit)
        return Buyers.of(amounts, self.sizes[kept], self.quantities).weighted(self.weights[kept])

    def one_per_column(self) -> "Buyers":
        """Split each buyer into one per column, who wants only that column's item.

        The other items get the value -1, so that they are never bought, even at a price of 0.
        """
        width = self.values.shape[1]
        # The shape is (wanted column, buyer, column), so all buyers of column 0 come first.
        values = np.where(np.eye(width, dtype=bool)[:, None, :], self.values, -1)
        split = Buyers.of(Amounts(values.reshape(-1, width), self.unit), np.tile(self.sizes, width))
        return replace(split, weights=np.tile(self.weights.astype(object), width))


def is_table(data: object) -> bool:
    """Tell whether the data have titled columns, as a data frame or a mapping has."""
    return is_frame(data) or isinstance(data, Mapping)


def read_rows(rows: object, shape: str) -> Amounts:
    """Read an array of values, unless a reader has. `shape` describes it in error messages."""
    if isinstance(rows, Amounts):
        return rows
    return _checked(as_array(rows, shape), lambda row, column: f"buyer {row}'s value {column}")


def read_markets(markets: Sequence[object], shape: str) -> Buyers:
    """Read an array of values per market."""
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
    return Buyers.of((exact_amounts if is_read else _checked)(np.concatenate(tables), place), sizes)


def _checked(table: NDArray[Any], place: Place) -> Amounts:
    """Convert an array, and refuse a value that is clearly a code for no answer."""
    amounts = exact_amounts(table, place)
    if len(table) >= _LEAST_BUYERS_FOR_CODES or abs(table).max() > _PLAIN_CODE:
        try:
            refuse_codes(table.T.astype(float, order="C"), place, as_given=False)
        except InputError as doubt:
            raise InputError(f"{doubt} to read_tariff_buyers or read_item_buyers") from None
    return amounts


def as_array(rows: Any, shape: str) -> NDArray[Any]:
    """Return rows as an array of two dimensions. `shape` describes it in error messages."""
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
