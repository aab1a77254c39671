"""What is on sale: items and bundles, and the options that a buyer chooses among.

A `Catalogue` serves tariffs and item prices alike. Each of its *options* is one possible purchase,
as `Units`: with the prices (fee, unit), buying 3 units is (1, 3).
"""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np

from exactune._errors import InputError, LimitError, listing, require_choice
from exactune._numbers import Setting
from exactune._solve import Affine
from exactune.pricing._amounts import Integers, Quantity

# How often each price is paid, and then how many of each free good are handed over.
Units: TypeAlias = tuple[Quantity, ...]

MAX_PRICES = 64
# Buying nothing does not count toward this limit.
MAX_OPTIONS = 1023


@dataclass(frozen=True)
class Catalogue:
    """The options that a buyer chooses one of. The first is to buy nothing.

    `names` are those of the prices. `columns[i]` is the column of the buyers' values for option i.
    Option 0 is worth 0, whatever its column. `costs` and `supply` have an entry per price. Any
    further costs are those of *free goods*, which have no price, such as the units that a fee
    covers.
    """

    names: tuple[str, ...]
    costs: tuple[Fraction, ...]
    options: tuple[Units, ...]
    columns: tuple[int, ...]
    supply: tuple[int, ...] | None
    # True if an indifferent buyer takes what earns the seller most, and False if least.
    ties_help: bool
    # The share of the buyers, by weight, who must buy something.
    min_share: Fraction = Fraction(0)
    # True if an option's close competitors may stand anywhere in the list, not just beside it.
    compares_all_pairs: bool = False

    @property
    def has_free_goods(self) -> bool:
        return len(self.costs) > len(self.names)

    @cached_property
    def denominator(self) -> int:
        """The least factor that makes all units whole, which is 2 if half a unit is on sale."""
        return math.lcm(*(count.denominator for units in self.options for count in units))

    @cached_property
    def option_costs(self) -> list[Fraction]:
        return list(map(self.cost, self.options))

    def only(self, *options: int) -> "Catalogue":
        """Return the catalogue of these options, and of buying nothing."""
        return replace(
            self,
            options=tuple(self.options[option] for option in (0, *options)),
            columns=tuple(self.columns[option] for option in (0, *options)),
        )

    def paid(self, units: Units) -> Units:
        """Return the units without those of the free goods."""
        return units[: len(self.names)]

    def payment(self, units: Units, setting: Setting) -> Fraction:
        prices = (setting[name] * n for n, name in zip(units, self.names, strict=False) if n)
        return sum(prices, Fraction(0))

    def cost(self, units: Units) -> Fraction:
        return sum((n * cost for n, cost in zip(units, self.costs, strict=True) if n), Fraction(0))

    def profit(self, units: Units, setting: Setting) -> Fraction:
        return self.payment(units, setting) - self.cost(units)

    def as_affine(self, units: Units, constant: Fraction, divisor: int = 1) -> Affine:
        """Return (the payment for the units + `constant`) / `divisor` as a function of prices."""
        shares = {name: Fraction(n, divisor) for name, n in zip(self.names, units, strict=False)}
        return Affine(constant / divisor, shares)


# With a value for every set of n items, a buyer has 2**n - 1 options.
_MAX_BUNDLED_ITEMS = MAX_OPTIONS.bit_length()
# The limit on buyers times baskets, since each such pair gets a value.
_MAX_VALUES = 30_000_000

# The numbers of the products that one buyer takes.
_Basket: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Products:
    """What one seller offers. Each product, an item or a bundle, is a bit mask of its items.

    A *basket* is a set of products that one buyer takes. Each must have an *own item*, which no
    other there has. The buyer uses at least one own item of each, and may leave the rest unused.

    `demand` says what the columns of a `table` of values are. With "unit" they are items, of which
    a buyer uses one. With "additive" they are items whose values add up. With "bundles", column
    `mask - 1` is the value of that set of items.
    """

    masks: tuple[int, ...]
    demand: str

    @cached_property
    def baskets(self) -> list[_Basket]:
        """Every set of products that a buyer may take. The first is empty."""
        baskets: list[_Basket] = [()]
        for product in range(len(self.masks)):
            grown = [(*each, product) for each in ([()] if self.demand == "unit" else baskets)]
            baskets += [each for each in grown if all(self._own_items(each))]
            if len(baskets) > MAX_OPTIONS + 1:
                raise LimitError(
                    "bundles, rivals and min_share make a buyer weigh whole baskets, and these "
                    f"{len(self.masks)} prices give more than the limit of {MAX_OPTIONS:,}; "
                    "offer fewer items or bundles"
                )
        return baskets

    @cached_property
    def options(self) -> tuple[Units, ...]:
        """Each basket as an option, with a 1 for each product in it and 0 for the others."""
        products = range(len(self.masks))
        return tuple(tuple(int(each in basket) for each in products) for basket in self.baskets)

    def values(self, table: Integers) -> Integers:
        """Return each buyer's value for each basket but the empty one."""
        if len(table) * (count := len(self.baskets) - 1) > _MAX_VALUES:
            raise LimitError(
                f"{len(table):,} buyers times {count:,} baskets are more than the limit of "
                f"{_MAX_VALUES:,}; take a sample of the buyers, or offer fewer items or bundles"
            )
        return np.column_stack([self._value(basket, table) for basket in self.baskets[1:]])

    def most_added(self, values: Integers) -> list[int]:
        """Return for each product the most that it adds to the value of any buyer's basket."""
        columns = dict(zip(self.baskets[1:], values.T, strict=True))
        most = [0] * len(self.masks)
        for basket, column in columns.items():
            for product in basket:
                without = columns.get(tuple(other for other in basket if other != product), 0)
                most[product] = max(most[product], int((column - without).max()))
        return most

    def _own_items(self, basket: _Basket) -> list[int]:
        """Return for each product the items that no other one in the basket has."""
        return [
            self.masks[product] & ~self._items(other for other in basket if other != product)
            for product in basket
        ]

    def _items(self, basket: Iterable[int]) -> int:
        return reduce(operator.or_, (self.masks[product] for product in basket), 0)

    def _value(self, basket: _Basket, table: Integers) -> Integers:
        """Return each buyer's value for the best use of a basket's items."""
        items, owned = self._items(basket), self._own_items(basket)
        if self.demand == "unit":
            return np.asarray(table[:, bits_of(items)].max(axis=1))
        if self.demand == "bundles":
            subsets = (used for used in range(1, items + 1) if used | items == items)
            usable = [used - 1 for used in subsets if all(used & own for own in owned)]
            return np.asarray(table[:, usable].max(axis=1))
        # Add up the positive values. Where all own items of a product have negative values, the
        # least bad one must be used too.
        unwanted = (table[:, bits_of(own)].max(axis=1).clip(max=0) for own in owned)
        return np.asarray(sum(unwanted, table[:, bits_of(items)].clip(min=0).sum(axis=1)))


def bits_of(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if (mask >> bit) & 1]


def name_of(mask: int, items: Sequence[str]) -> str:
    return "+".join(items[bit] for bit in bits_of(mask))


def valued_products(items: Sequence[str], demand: str) -> list[str]:
    """Return what a buyer has a value for, in order: each item, or each set of items."""
    require_choice("kind of demand", demand, ["unit", "additive", "bundles"])
    if len(items) > (limit := _MAX_BUNDLED_ITEMS if demand == "bundles" else MAX_PRICES):
        raise LimitError(
            f"{len(items)} items are more than the limit of {limit} for demand={demand!r}; "
            "price unrelated groups of items apart"
        )
    if demand == "bundles":
        return [name_of(mask, items) for mask in range(1, 2 ** len(items))]
    return list(items)


def mask_of(product: object, items: Sequence[str]) -> int:
    """Read an item or a bundle, which is a list of items or a name such as "a+b"."""
    if isinstance(product, str):
        parts: list[object] = [product] if product in items else [*_parts(product, items)]
    elif isinstance(product, Iterable):
        parts = list(product)
    else:
        raise InputError(f"a bundle is a list of items or a name such as 'a+b', not {product!r}")
    if unknown := [part for part in parts if part not in items]:
        raise InputError(f"{unknown[0]!r} is none of the items {listing(items)}")
    if len(set(parts)) < len(parts):
        raise InputError(f"the bundle {product!r} names an item twice")
    return sum(1 << items.index(part) for part in parts)


def bundle_masks(bundles: object, items: Sequence[str]) -> list[int]:
    """Check the user's bundles, and return each as a bit mask of its items."""
    if isinstance(bundles, str) or not isinstance(bundles, Iterable):
        raise InputError(f"bundles must be a list, such as ['a+b'], not {bundles!r}")
    masks: list[int] = []
    for bundle in bundles:
        if (mask := mask_of(bundle, items)).bit_count() < 2:
            raise InputError(
                f"a bundle needs two or more items, but one is {bundle!r}; "
                "join a bundle's items with +, as in 'a+b'"
            )
        if mask in masks:
            raise InputError(f"the bundle {name_of(mask, items)!r} is given twice")
        masks.append(mask)
    return masks


def _parts(name: str, items: Sequence[str]) -> Iterator[str]:
    """Split at the plus signs that are not part of an item's name."""
    pieces = name.split("+")
    while pieces:
        lengths = range(len(pieces), 0, -1)
        length = next((n for n in lengths if "+".join(pieces[:n]).strip() in items), 1)
        yield "+".join(pieces[:length]).strip()
        del pieces[:length]
