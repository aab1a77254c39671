"""The family of item prices."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, Self

from exactune._errors import InputError, LimitError, listing, require_choice
from exactune._numbers import Number, Setting, from_text, to_text, whole
from exactune._pickles import reduced
from exactune.geometry.internal import by_name, constraints_of, distinct_names
from exactune.pricing._buyers import Buyers, read_markets, read_rows
from exactune.pricing._catalogue import MAX_OPTIONS, MAX_PRICES, Catalogue, Units
from exactune.pricing._definition import PriceDefinition
from exactune.pricing._optimisers import Apart, Optimiser, Widening
from exactune.pricing._scope import Scope, varying_prices
from exactune.pricing._search import ScopeSearch
from exactune.pricing._seller import checked_cost
from exactune.results import Family
from exactune.search import Affine

MAX_BUNDLED_ITEMS = MAX_OPTIONS.bit_length()
# Buyers times items squared, for additive values whose prices are searched together.
_MAX_STACKED = 30_000_000
# By the number of free prices: with unlimited supply, and with a supply.
_PROVABLE_BUYERS = {
    3: (1_000_000, 10_000),
    4: (30_000, 600),
    5: (3_000, 100),
    6: (500, 40),
    7: (120, 20),
    8: (50, 15),
}


class Purchase(NamedTuple):
    items: tuple[str, ...]
    payment: Fraction | Affine

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("pricing.items.Purchase", self._asdict())


class ItemPricesDefinition(PriceDefinition):
    methods = ("walk",)

    def __init__(
        self,
        items: Iterable[str],
        *,
        demand: str,
        supply: int | Sequence[int] | Mapping[str, int] | None = None,
        costs: Number | Sequence[Number] | Mapping[str, Number] | None = None,
        ties: str = "seller",
    ) -> None:
        require_choice("kind of demand", demand, ["unit", "additive", "bundles"])
        self.demand = demand
        self.items = distinct_names(items, "items")
        require_few_items(len(self.items), demand)
        super().__init__(self.items, ties)
        self._costs = tuple(
            checked_cost(cost, f"the cost of {name!r}")
            for name, cost in self._by_item(0 if costs is None else costs, "costs", default=0)
        )
        self._supply = None
        if supply is not None:
            by_item = self._by_item(supply, "supply", default=None)
            self._supply = tuple(whole(count, f"the supply of {name!r}") for name, count in by_item)
            if min(self._supply) < 0:
                raise InputError(f"a supply cannot be negative, but one is {min(self._supply)}")

    def __repr__(self) -> str:
        return (
            f"ItemPrices({list(self.items)}, demand={self.demand!r}, supply={self._supply}, "
            f"costs={[float(cost) for cost in self._costs]}, ties={self.ties!r})"
        )

    def settings(self) -> dict[str, Any]:
        return {
            "items": list(self.items),
            "demand": self.demand,
            "supply": self._supply and list(self._supply),
            "costs": list(map(to_text, self._costs)),
            "ties": self.ties,
        }

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        options: dict[str, Any] = {**settings, "costs": list(map(from_text, settings["costs"]))}
        return cls(**options)

    def _by_item(self, given: Any, what: str, default: int | None) -> list[tuple[str, object]]:
        if hasattr(given, "keys"):
            named = by_name(self.space, dict(given), what)
            if default is None and (missing := [n for n in self.items if n not in named]):
                raise InputError(f"{what} lacks a number for {listing(missing)}")
            return [(name, named.get(name, default)) for name in self.items]
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        numbers = list(given) if is_list else [given] * len(self.items)
        if len(numbers) != len(self.items):
            raise InputError(f"{what} has {len(numbers)} numbers for {len(self.items)} items")
        return list(zip(self.items, numbers, strict=True))

    @property
    def masks(self) -> Sequence[int]:
        """The items of each column of values, as bits."""
        count = len(self.items)
        return range(1, 2**count) if self.demand == "bundles" else [2**i for i in range(count)]

    def buyers(self, examples: object, weights: Iterable[Number] | None) -> Buyers:
        is_bundled = self.demand == "bundles"
        shape = f"a row per buyer, with a value per {'bundle' if is_bundled else 'item'}"
        columns = [
            "+".join(item for bit, item in enumerate(self.items) if mask >> bit & 1)
            for mask in self.masks
        ]
        if self._supply is None:
            amounts, sizes = read_rows(examples, shape, columns), None
        else:
            amounts, sizes = read_markets(examples, shape, columns)
        if (width := amounts.counts.shape[1]) != len(self.masks):
            raise InputError(
                f"a buyer has {width} values, but {len(self.items)} items need "
                f"{len(self.masks)} under demand={self.demand!r}"
            )
        return Buyers.of(amounts, sizes, weights)

    def catalogue(self, buyers: Buyers) -> Catalogue:
        bits = range(len(self.items))
        return Catalogue(
            self.items,
            self._costs,
            options=tuple(tuple(mask >> bit & 1 for bit in bits) for mask in (0, *self.masks)),
            columns=(0, *range(len(self.masks))),
            supply=self._supply,
            ties_help=self.ties == "seller",
        )

    def parts(self, buyers: Buyers) -> list[Catalogue]:
        catalogue = self.catalogue(buyers)
        if self.demand != "additive":
            return [catalogue]
        return [catalogue.only(option) for option in range(1, len(catalogue.options))]

    def describe(self, outcome: Purchase) -> str:
        return " + ".join(outcome.items) or "nothing"

    def purchase(self, units: Units, payment: Fraction | Affine) -> Purchase:
        return Purchase(
            tuple(name for name, n in zip(self.items, units, strict=True) if n), payment
        )

    def apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        return super().apply(data if self._supply is None else [data], setting, **options)

    def ceilings(self, buyers: Buyers) -> list[Fraction]:
        return [max(buyers.highest, 0) * buyers.unit] * len(self.items)

    def simpler_kinds(self, buyers: Buyers, scope: Scope) -> dict[str, Callable[[], ScopeSearch]]:
        if (choosers := self.choosers(buyers)) is None:
            return {}
        equal = replace(scope, follows=dict.fromkeys(self.items[1:], self.items[0]))
        return {"one price": partial(ScopeSearch, self.catalogue(buyers), choosers, equal)}

    def choosers(self, buyers: Buyers) -> Buyers | None:
        if self.demand != "additive":
            return buyers
        fits = buyers.values.size * len(self.items) <= _MAX_STACKED
        return buyers.one_per_column() if fits else None

    def optimiser(self, buyers: Buyers, scope: Scope, gap: Fraction) -> Optimiser:
        if self._are_priced_apart(scope):
            return self._apart(buyers, scope)
        if (choosers := self.choosers(buyers)) is None:
            raise LimitError(
                f"under constraints, buyers times items squared may be at most {_MAX_STACKED:,}; "
                "use limits instead, or fewer buyers"
            )
        return Widening([ScopeSearch(self.catalogue(buyers), choosers, scope, gap)])

    def _apart(self, buyers: Buyers, scope: Scope) -> Apart:
        lowest = {name: scope.lowest(name) for name in self.items}
        searches = {}
        for name, part in zip(self.items, self.parts(buyers), strict=True):
            others = {other: price for other, price in lowest.items() if other != name}
            searches[name] = partial(ScopeSearch, part, buyers, replace(scope, follows=others))
        ceilings = {name: self._profit_ceiling(buyers, i) for i, name in enumerate(self.items)}
        return Apart(searches, ceilings)

    def _profit_ceiling(self, buyers: Buyers, item: int) -> Fraction:
        """Return the item's profit if all of it were sold at the highest value."""
        count = min(buyers.largest_example, self._supply[item]) if self._supply else 1
        margin = buyers.highest * buyers.unit - self._costs[item]
        return buyers.total_weight * count * max(margin, Fraction(0))

    def provable_buyers(self, buyers: Buyers, scope: Scope) -> float:
        prices = len(varying_prices(scope.space))
        if prices < 3 or self._are_priced_apart(scope):
            return math.inf
        return _PROVABLE_BUYERS.get(prices, (10, 10))[self._supply is not None]

    def _are_priced_apart(self, scope: Scope) -> bool:
        return self.demand == "additive" and not constraints_of(scope.space)


class ItemPrices(Family, definition=ItemPricesDefinition):
    """A price for each item. The score is the profit per example.

    A buyer is a row of values. With unlimited supply each buyer is an example. With a supply, each
    example is a market: a table of buyers in their order of arrival.

    Args:
        items: Their names, which are also the parameters.
        demand: With "unit" a buyer takes at most one item, and with "additive" any that are worth
            their price; both have a value per item. With "bundles" there is a value per set of
            items, at index `mask - 1`: for a and b, those of a, b, and both.
        supply, costs: One number for all items, or one for each, in a list or by name.
        ties: Indifferent buyers choose what earns the "seller" most, or what is "worst".
    """

    def __init__(
        self,
        items: Iterable[str],
        *,
        demand: str,
        supply: int | Sequence[int] | Mapping[str, int] | None = None,
        costs: Number | Sequence[Number] | Mapping[str, Number] | None = None,
        ties: str = "seller",
    ) -> None:
        super().__init__(items, demand=demand, supply=supply, costs=costs, ties=ties)


def require_few_items(count: int, demand: str) -> None:
    limit = MAX_BUNDLED_ITEMS if demand == "bundles" else MAX_PRICES
    if count > limit:
        raise LimitError(
            f"{count} items are more than the limit of {limit} for demand={demand!r}; "
            "price unrelated groups of items apart"
        )
