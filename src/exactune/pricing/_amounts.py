"""Exact amounts of money, and of the goods that a tariff sells.

A table of money is held as whole counts of one unit: 1.5 and 2 are 15 and 20 tenths.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, abridged
from exactune._numbers import Setting, as_text, exact, positive, rounded_text

Integers: TypeAlias = NDArray[np.int64]
# A whole quantity is an int, which is quicker and prints plainly.
Quantity: TypeAlias = int | Fraction
Quantities: TypeAlias = tuple[Quantity, ...]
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


def not_negative(value: object, what: str) -> Fraction:
    if (number := exact(value, what)) < 0:
        raise InputError(f"{what} is {as_text(number)}, but cannot be negative")
    return number


def one_for_each(given: Any, count: int, what: str, thing: str) -> list[object]:
    """Return `count` numbers, from a list of as many or from one number that stands for all."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    if len(numbers := list(given) if is_list else [given] * count) != count:
        raise InputError(
            f"{what} has {len(numbers)} numbers for {count} {thing}{'s' * (count != 1)}; "
            f"give one number, or one per {thing}"
        )
    return numbers


def as_printed(params: Mapping[str, float]) -> Setting:
    """Return floats as the decimals that the user sees: 4.99, and not 4.9900000000000002..."""
    return {name: Fraction(repr(price)) for name, price in params.items()}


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


def simplest(number: Quantity) -> Quantity:
    return number.numerator if number.denominator == 1 else number


def counted(count: int) -> Quantities:
    return tuple(range(1, count + 1))


def are_counted(quantities: Quantities) -> bool:
    """Say whether the quantities are 1, 2, 3 and so on."""
    return quantities == counted(len(quantities))


def in_words(quantities: Quantities) -> str:
    return abridged([as_text(Fraction(each)) for each in quantities])


def checked_quantities(given: object) -> Quantities | None:
    if given is None:
        return None
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"quantities must be a list, such as [1, 2, 5], not {given!r}")
    quantities = tuple(simplest(positive(each, "a quantity")) for each in given)
    if any(later <= earlier for earlier, later in pairwise(quantities)):
        raise InputError(f"the quantities must rise, but are {in_words(quantities)}")
    return quantities


def checked_cap(max_units: object) -> Quantity | None:
    return None if max_units is None else simplest(positive(max_units, "max_units"))


def on_sale(
    values: Amounts, stated: Quantities | None, wanted: Quantities | None, most: Quantity | None
) -> tuple[Amounts, Quantities]:
    """Return the values for the `wanted` quantities up to `most`, and those quantities.

    `stated` are the quantities that the values' own table names, if it does.
    """
    width = values.counts.shape[1]
    listed = wanted or stated or counted(width)
    if not (sold := tuple(each for each in listed if not most or each <= most)):
        raise InputError(f"max_units is below all the quantities, {in_words(listed)}; raise it")
    if not stated and width not in (len(listed), len(sold)):
        raise InputError(
            f"a buyer has {width} values, but the quantities are {in_words(listed)}; "
            "give one value for each"
        )
    # New buyers may all stop at a smaller quantity.
    if (stated := stated or listed) == sold[: len(stated)]:
        sold = stated
    if not set(sold) <= set(stated):
        raise InputError(
            f"the buyers have values for {in_words(stated)} units, but the tariff's quantities "
            f"are {in_words(sold)}; give values for those"
        )
    return values.columns(list(map(stated.index, sold))), sold
