"""The quantities that a tariff sells: 1, 2, 3 and so on, or a list such as 0.5, 1, 2, 5."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

from exactune._errors import InputError, abridged
from exactune._numbers import as_text, positive
from exactune.pricing._amounts import Amounts

# A whole quantity is an int, which is quicker and prints plainly.
Quantity: TypeAlias = int | Fraction
Quantities: TypeAlias = tuple[Quantity, ...]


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
