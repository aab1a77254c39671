"""The examples of both families: exact amounts of money, buyers and markets, and their rivals.

A buyer's *value* is the most that they would pay. Values pass through three types.

- `Amounts` is any table of money, as whole counts of one unit: 1.5 and 2 are 15 and 20 tenths.
- `Valuations` is what a reader returns: amounts, with the buyers' names and how they were read.
- `Buyers` is what the search takes: values less the best deal with a rival, and whole weights.

A *market* is a queue of buyers who share a limited supply.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, located
from exactune._io import Reading, Table, is_frame, refuse_codes
from exactune._numbers import Number, Setting, as_text, exact, rounded_text
from exactune._pickles import pickled_as

Integers: TypeAlias = NDArray[np.int64]
# A function that names a table's entry in messages, given its row and column.
Place: TypeAlias = Callable[[int, int], str]

# A float tells apart all decimals of this many digits.
MAX_DIGITS = 15
# Floats are converted in blocks of about this many.
_BLOCK_ENTRIES = 2**15


@dataclass(frozen=True)
class Amounts:
    """A table of money, as whole numbers of `unit`."""

    counts: Integers
    unit: Fraction

    def columns(self, places: Sequence[int]) -> "Amounts":
        """Return these columns, in this order."""
        if list(places) == list(range(self.counts.shape[1])):
            return self
        return Amounts(self.counts.take(places, axis=1), self.unit).in_decimals()

    def first(self, count: int | None) -> "Amounts":
        """Return the first so many columns, or all."""
        return self.columns(range(self.counts.shape[1])[:count])

    def in_decimals(self) -> "Amounts":
        """Return the amounts in the largest unit 1 / 10**k that holds them exactly, if any does.

        Floats are read in that unit. A saved result recognises its buyers by their counts and unit,
        so those must not depend on how the buyers were read.
        """
        divisor = math.gcd(int(np.gcd.reduce(self.counts, axis=None)), self.unit.denominator)
        # The amounts are whole multiples of 1 / `needed`, and the largest is `largest` of those.
        needed, largest = self.unit.denominator // divisor, int(abs(self.counts).max()) // divisor
        for scale in (10**digits for digits in range(MAX_DIGITS)):
            if scale % needed == 0 and largest * (scale // needed) < 10**MAX_DIGITS:
                return Amounts(self.counts // divisor * (scale // needed), Fraction(1, scale))
        return self


def common_unit(amounts: Iterable[Fraction]) -> Fraction:
    """Return the greatest 1/n of which all the amounts are multiples."""
    return Fraction(1, math.lcm(*(amount.denominator for amount in amounts)))


def percentage(share: Fraction) -> str:
    """Write a share in percent, rounded down so that prices which reach it reach the text too."""
    return f"{math.floor(share * 10_000) / 100:g}%"


def money(amount: Fraction) -> str:
    """Write an amount to the cent, or exactly if up to four decimals will do."""
    for digits in (2, 3, 4):
        if (amount * 10**digits).denominator == 1:
            return f"{Decimal(amount.numerator) / amount.denominator:,.{digits}f}"
    # The unit of money may be so large that all amounts are far below a cent.
    return rounded_text(amount, 4) if abs(amount) < 1 else f"{float(amount):,.2f}"


def exact_amounts(table: NDArray[Any], place: Place) -> Amounts:
    """Convert a table of numbers without rounding. `place` names an entry in errors."""
    if table.dtype.kind in "iu":
        _require_few_digits(table, Fraction(1), place)
        return Amounts(np.ascontiguousarray(table, dtype=np.int64), Fraction(1))
    return _from_floats(table, place) if table.dtype == np.float64 else _from_objects(table, place)


def _from_floats(table: NDArray[np.float64], place: Place) -> Amounts:
    """Read floats as the decimals that they print as, with the fewest decimals that fit all."""
    # A NaN anywhere makes the largest value NaN, which fails this test too.
    if not (largest := np.maximum(table.max(), -table.min())) < 10**MAX_DIGITS:
        for row, column in np.argwhere(~np.isfinite(table))[:1]:
            raise InputError(f"{place(row, column)} is {table[row, column]}; give a finite number")
        _require_few_digits(table, Fraction(1), place)
    # Blocks of rows stay in the processor's cache.
    step = max(_BLOCK_ENTRIES // table.shape[1], 1)
    blocks, decimals = [slice(start, start + step) for start in range(0, len(table), step)], 0
    for block in (table[rows] for rows in blocks):
        while (unsettled := np.round(block, decimals) != block).any():
            decimals += 1
            # Beyond 10**22, powers of ten are not exact as floats.
            if largest * 10**decimals >= 10**MAX_DIGITS or decimals > 22:
                row, column = np.argwhere(table == block[unsettled][0])[0]
                raise _too_fine(place(row, column), str(table[row, column]), str(largest))
    counts = np.empty(table.shape, dtype=np.int64)
    for rows in blocks:
        counts[rows] = np.rint(table[rows] * 10.0**decimals)
    return Amounts(counts, Fraction(1, 10**decimals))


def _from_objects(table: NDArray[Any], place: Place) -> Amounts:
    """Read Fractions, Decimals or mixed numbers, in the greatest unit that they all share."""
    numbers = np.empty(table.shape, dtype=object)
    for (row, column), entry in np.ndenumerate(table):
        numbers[row, column] = exact(entry, place(row, column))
    unit = common_unit(numbers.flat)
    _require_few_digits(numbers, unit, place)
    counts = [x.numerator * (unit.denominator // x.denominator) for x in numbers.flat]
    return Amounts(np.array(counts, dtype=np.int64).reshape(table.shape), unit)


def _require_few_digits(table: NDArray[Any], unit: Fraction, place: Place) -> None:
    """Refuse a table whose largest entry, counted in `unit`, has more than `MAX_DIGITS` digits."""

    def entry(index: Any) -> tuple[str, Fraction]:
        where = place(*divmod(int(index), table.shape[1]))
        return where, exact(table.flat[index], where)

    where, largest = max(map(entry, (table.argmax(), table.argmin())), key=lambda e: abs(e[1]))
    if abs(largest) >= 10**MAX_DIGITS:
        raise LimitError(
            f"{where} is {as_text(largest)}, and the limit is {MAX_DIGITS} digits; "
            "count in a larger unit, such as thousands"
        )
    if abs(largest) / unit >= 10**MAX_DIGITS:
        where, finest = entry(max(range(table.size), key=lambda i: table.flat[i].denominator))
        raise _too_fine(where, as_text(finest), as_text(largest))


def _too_fine(where: str, finest: str, largest: str) -> LimitError:
    return LimitError(
        f"{where} is {finest}, which beside {largest} needs more than {MAX_DIGITS} digits; "
        "round the values, to cents for example"
    )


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
        return pickled_as("pricing.Valuations", vars(self) | {"buyers": list(self.buyers)})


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
        """The number of buyers in the largest market, which is 1 without markets."""
        return int(np.diff(self.starts).max())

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
        sizes = np.diff(self.starts)
        starts = np.append(0, sizes[kept].cumsum())
        return Buyers(self.values[kept.repeat(sizes)], self.unit, starts, self.weights[kept])

    def one_per_column(self) -> "Buyers":
        """Split each buyer into one per column, who wants only that column's item.

        The other items get the value -1, so that they are never bought, even at a price of 0.
        """
        count, width = self.values.shape
        # The shape is (wanted column, buyer, column), so all buyers of column 0 come first.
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


# The sellers beside the rivals, in tables of who buys from whom.
US, NOBODY = "us", "nobody"

PriceList: TypeAlias = Mapping[str, Number]
Rivals: TypeAlias = Iterable[PriceList] | Mapping[str, PriceList]


class Deals(NamedTuple):
    """What one rival offers: each buyer's value for each deal, and what each deal costs."""

    values: Integers
    payments: Sequence[Fraction]


def checked_rivals(rivals: object, check: Callable[[Setting], Setting]) -> dict[str, Setting]:
    """Return the rivals' price lists by name. `check` looks at the names in one list."""
    if isinstance(rivals, Mapping):
        named = {str(name): prices for name, prices in rivals.items()}
    elif isinstance(rivals, Iterable):
        named = {f"rival {number}": prices for number, prices in enumerate(rivals, start=1)}
    else:
        named = {"": rivals}
    checked = {}
    for rival, prices in named.items():
        if not isinstance(prices, Mapping):
            raise InputError(
                f"rivals must be a list of price lists, each a dictionary like params: {rivals!r}"
            )
        with located(rival):
            if rival.casefold() in (US, NOBODY):
                raise InputError("that is no name for a rival; rename it, or leave it out")
            if not prices:
                raise InputError("the price list is empty")
            checked[rival] = check({str(name): _price(name, prices[name]) for name in prices})
    return checked


def _price(name: object, price: object) -> Fraction:
    if (number := exact(price, f"the price of {name!r}")) < 0:
        raise InputError(f"{name!r} is {as_text(number)}, but a price cannot be negative")
    return number


def net_of_rivals(buyers: Buyers, rivals: Sequence[Deals]) -> Buyers:
    """Return the buyers with their values less their best deal elsewhere, and who offers that.

    A buyer deals with one seller. So the best deal elsewhere is what they give up by buying from
    us, and taking it off all their values leaves a problem without rivals.
    """
    if not rivals:
        return buyers
    unit = common_unit([buyers.unit, *(each for deals in rivals for each in deals.payments)])
    scale = buyers.unit // unit
    largest = max(buyers.largest_size, *(int(abs(deals.values).max()) for deals in rivals))
    # Values less payments are held in 64 bits, which leave room for two digits more.
    if largest * scale >= 10 ** (MAX_DIGITS + 2):
        raise LimitError(
            f"beside these values, the rivals' prices need more than {MAX_DIGITS + 2} digits; "
            "round them"
        )
    # By rival, each buyer's greatest value less payment there.
    gains = []
    for values, payments in rivals:
        # A payment above every value is cut down to just above them, so that it fits into 64 bits.
        paid = np.array([min(payment // unit, largest * scale + 1) for payment in payments])
        gains.append((values * scale - paid).max(axis=1))
    best = np.max(gains, axis=0)
    return replace(
        buyers,
        values=buyers.values * scale - best.clip(min=0)[:, None],
        unit=unit,
        outside_options=np.where(best >= 0, np.argmax(gains, axis=0), -1),
    )
