"""The family of item prices."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from exactune._errors import InputError, LimitError, listing, require_choice
from exactune._numbers import Number, Setting, from_text, to_text, whole
from exactune._pickles import reduced
from exactune.geometry._space import distinct_names
from exactune.pricing._buyers import Buyers, read_markets, read_rows
from exactune.pricing._catalogue import MAX_OPTIONS, MAX_PRICES, Catalogue, Units
from exactune.pricing._family import PriceFamily, checked_cost
from exactune.pricing._scope import Scope, varying_prices
from exactune.pricing._search import Offer, ScopeSearch, optimise, solve
from exactune.search._affine import Affine
from exactune.search._family import Request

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


class ItemPrices(PriceFamily):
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

    _methods = ("walk",)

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
        self._demand = demand
        self._items = distinct_names(items, "items")
        require_few_items(len(self._items), demand)
        super().__init__(self._items, ties)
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
            f"ItemPrices({list(self._items)}, demand={self._demand!r}, supply={self._supply}, "
            f"costs={[float(cost) for cost in self._costs]}, ties={self._ties!r})"
        )

    def _settings(self) -> dict[str, Any]:
        return {
            "items": list(self._items),
            "demand": self._demand,
            "supply": self._supply and list(self._supply),
            "costs": list(map(to_text, self._costs)),
            "ties": self._ties,
        }

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> "ItemPrices":
        options: dict[str, Any] = {**settings, "costs": list(map(from_text, settings["costs"]))}
        return cls(**options)

    def _by_item(self, given: Any, what: str, default: int | None) -> list[tuple[str, object]]:
        if hasattr(given, "keys"):
            named = self._space._by_name(dict(given), what)
            if default is None and (missing := [n for n in self._items if n not in named]):
                raise InputError(f"{what} lacks a number for {listing(missing)}")
            return [(name, named.get(name, default)) for name in self._items]
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        numbers = list(given) if is_list else [given] * len(self._items)
        if len(numbers) != len(self._items):
            raise InputError(f"{what} has {len(numbers)} numbers for {len(self._items)} items")
        return list(zip(self._items, numbers, strict=True))

    @property
    def _masks(self) -> Sequence[int]:
        """The items of each column of values, as bits."""
        count = len(self._items)
        return range(1, 2**count) if self._demand == "bundles" else [2**i for i in range(count)]

    def _buyers(self, examples: object, weights: Iterable[Number] | None) -> Buyers:
        is_bundled = self._demand == "bundles"
        shape = f"a row per buyer, with a value per {'bundle' if is_bundled else 'item'}"
        columns = None if is_bundled else list(self._items)
        if self._supply is None:
            amounts, sizes = read_rows(examples, shape, columns), None
        else:
            amounts, sizes = read_markets(examples, shape, columns)
        if (width := amounts.counts.shape[1]) != len(self._masks):
            raise InputError(
                f"a buyer has {width} values, but {len(self._items)} items need "
                f"{len(self._masks)} under demand={self._demand!r}"
            )
        return Buyers.of(amounts, sizes, weights)

    def _catalogue(self, buyers: Buyers) -> Catalogue:
        bits = range(len(self._items))
        return Catalogue(
            self._items,
            self._costs,
            options=tuple(tuple(mask >> bit & 1 for bit in bits) for mask in (0, *self._masks)),
            columns=(0, *range(len(self._masks))),
            supply=self._supply,
            ties_help=self._ties == "seller",
        )

    def _parts(self, buyers: Buyers) -> list[Catalogue]:
        catalogue = self._catalogue(buyers)
        if self._demand != "additive":
            return [catalogue]
        return [catalogue.only(option) for option in range(1, len(catalogue.options))]

    def _purchase(self, units: Units, payment: Fraction | Affine) -> Purchase:
        return Purchase(
            tuple(name for name, n in zip(self._items, units, strict=True) if n), payment
        )

    def _apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        return super()._apply(data if self._supply is None else [data], setting, **options)

    def _ceilings(self, buyers: Buyers) -> list[Fraction]:
        return [max(buyers.highest, 0) * buyers.unit] * len(self._items)

    def _simple_offers(self, buyers: Buyers, scope: Scope) -> dict[str, Offer | None]:
        if (choosers := self._choosers(buyers)) is None:
            return {}
        equal = replace(scope, follows=dict.fromkeys(self._items[1:], self._items[0]))
        return {"one price": solve(ScopeSearch(self._catalogue(buyers), choosers, equal))}

    def _choosers(self, buyers: Buyers) -> Buyers | None:
        """Buyers who take one option each, unless there would be too many."""
        if self._demand != "additive":
            return buyers
        fits = buyers.values.size * len(self._items) <= _MAX_STACKED
        return buyers.one_per_column() if fits else None

    def _optimise(
        self, buyers: Buyers, scope: Scope, start: Offer | None, request: Request
    ) -> tuple[Offer, Fraction]:
        if self._are_priced_apart(scope):
            offer, bound = self._optimise_apart(buyers, scope, start, request)
            return start if start and start.profit > offer.profit else offer, bound
        if (choosers := self._choosers(buyers)) is None:
            raise LimitError(
                f"under constraints, buyers times items squared may be at most {_MAX_STACKED:,}; "
                "use limits instead, or fewer buyers"
            )
        search = ScopeSearch(self._catalogue(buyers), choosers, scope, request.gap)
        return optimise([search], start, request.runner)

    def _optimise_apart(
        self, buyers: Buyers, scope: Scope, start: Offer | None, request: Request
    ) -> tuple[Offer, Fraction]:
        setting: Setting = {}
        profit = bound = Fraction(0)
        for name, part in zip(self._items, self._parts(buyers), strict=True):
            others = {other: scope.lowest(other) for other in self._items if other != name}
            search = ScopeSearch(part, buyers, replace(scope, follows=others))
            offer, most = optimise([search], None, request.runner)
            if start and request.runner.status != "optimal":
                # Even a first answer for each further item takes a moment, and there may be many.
                # The items before earn their most, so the whole earns no less than `start`.
                rest = range(len(setting) + 1, len(self._items))
                most += sum(self._profit_ceiling(buyers, item) for item in rest)
                return Offer(start.setting | setting, start.profit), bound + most
            setting[name] = offer.setting[name]
            profit, bound = profit + offer.profit, bound + most
        return Offer(setting, profit), bound

    def _profit_ceiling(self, buyers: Buyers, item: int) -> Fraction:
        """As if all of it were sold at the highest value."""
        count = min(buyers.largest_example, self._supply[item]) if self._supply else 1
        margin = buyers.highest * buyers.unit - self._costs[item]
        return buyers.total_weight * count * max(margin, Fraction(0))

    def _provable_buyers(self, buyers: Buyers, scope: Scope) -> float:
        prices = len(varying_prices(scope.space))
        if prices < 3 or self._are_priced_apart(scope):
            return math.inf
        return _PROVABLE_BUYERS.get(prices, (10, 10))[self._supply is not None]

    def _are_priced_apart(self, scope: Scope) -> bool:
        return self._demand == "additive" and not scope.space._constraints


def require_few_items(count: int, demand: str) -> None:
    limit = MAX_BUNDLED_ITEMS if demand == "bundles" else MAX_PRICES
    if count > limit:
        raise LimitError(
            f"{count} items are more than the limit of {limit} for demand={demand!r}; "
            "price unrelated groups of items apart"
        )
