"""`ItemPrices`, the family with a price for each item and bundle, and the definition behind it.

An *item* is one good, such as "tv", and a *bundle* is a set of items sold together: "tv+net".
Either is a *product* if it has a price. A *basket* is a set of products that one buyer takes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from exactune._errors import InputError, LimitError, listing
from exactune._numbers import Number, Setting, exact, whole
from exactune._pickles import pickled_as
from exactune._results import Family
from exactune._solve import Affine, Scored, Solver
from exactune.geometry.internal import by_name, constraints_of, distinct_names
from exactune.pricing._amounts import Amounts, not_negative, one_for_each
from exactune.pricing._catalogue import (
    MAX_PRICES,
    Catalogue,
    Products,
    Units,
    bits_of,
    bundle_masks,
    mask_of,
    name_of,
    valued_products,
)
from exactune.pricing._examples import Buyers, Valuations, is_table, read_markets, read_rows
from exactune.pricing._family._base import PriceDefinition
from exactune.pricing._readers._items import find_products, read_item_buyers
from exactune.pricing._seller import MAX_SPLIT_VALUES, BaselineSearch, Deals, Rivals
from exactune.pricing._solvers._branch_and_bound import BoxSearch, StagedSolver
from exactune.pricing._solvers._formulation import Formulation
from exactune.pricing._solvers._items import SeparableSolver, with_one_product_each, without_bundles


class Purchase(NamedTuple):
    """The items and bundles that a buyer takes, and what the buyer pays."""

    items: tuple[str, ...]
    payment: Fraction | Affine

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("pricing.items.Purchase", self._asdict())


class ItemPricesDefinition(PriceDefinition):
    """The workings of `ItemPrices`: its products, its buyers and its choice of search."""

    methods = ("walk",)
    roles = ("buyer", "item", "value")

    def __init__(
        self,
        items: Iterable[str],
        demand: str,
        supply: object,
        costs: object,
        ties: str,
        bundles: Iterable[Iterable[str]] = (),
        alone: bool = True,
        rivals: Rivals = (),
        min_share: Number = 0,
    ) -> None:
        self.demand = demand
        self.items = distinct_names(items, "items")
        # What each column of a buyer's row values: an item or, with demand="bundles", a set.
        self._value_titles = valued_products(self.items, demand)
        self._bundles, self._alone = bundle_masks(bundles, self.items), bool(alone)
        if not (alone or self._bundles):
            raise InputError("with alone=False, items are sold in bundles; pass bundles too")
        singles = [2**bit for bit in range(len(self.items))]
        # With alone=False, only the items that are in no bundle have prices of their own.
        singles = [one for one in singles if alone or not any(one & b for b in self._bundles)]
        self._products = Products((*singles, *self._bundles), demand)
        names = distinct_names([name_of(m, self.items) for m in self._products.masks], "items")
        if len(names) > MAX_PRICES:
            raise LimitError(f"{len(names)} prices are more than the limit of {MAX_PRICES}")
        super().__init__(names, ties, rivals, min_share)
        # Any of these makes a buyer weigh whole purchases against each other.
        self._weighs_baskets = bool(self._bundles or self.rivals or self.min_share)
        self.are_bought_apart = demand == "additive" and not self._weighs_baskets
        # True if the values for items are turned into a value for each basket. Otherwise the given
        # values are one per option already.
        self._has_baskets = self._weighs_baskets if demand == "additive" else bool(self._bundles)
        self._costs = tuple(
            not_negative(cost, f"the cost of {name!r}")
            for name, cost in self._by_item(0 if costs is None else costs, "costs", default=0)
        )
        self._supply = None
        if supply is not None:
            if self._bundles or self.min_share:
                other = "bundles" if self._bundles else "min_share"
                raise InputError(f"a supply cannot be combined with {other}; leave one of them out")
            by_item = self._by_item(supply, "supply", default=None)
            self._supply = tuple(whole(count, f"the supply of {name!r}") for name, count in by_item)
            if min(self._supply) < 0:
                raise InputError(f"a supply cannot be negative, but one is {min(self._supply)}")

    def arguments(self) -> tuple[dict[str, Any], dict[str, Any]]:
        always: dict[str, Any] = {"items": self.items, "demand": self.demand}
        always |= {"supply": self._supply, "costs": self._costs, "ties": self.ties}
        bundles = [[self.items[bit] for bit in bits_of(mask)] for mask in self._bundles]
        return always | ({"bundles": bundles, "alone": self._alone} if bundles else {}), {}

    def checked_rival(self, prices: Setting) -> Setting:
        """Return a rival's prices under our names. It may sell fewer items, or other bundles."""
        names = [name_of(mask_of(name, self.items), self.items) for name in prices]
        return dict(zip(distinct_names(names, "its prices"), prices.values(), strict=True))

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Check a price list. A bundle that is left out costs the sum of its items' prices."""
        if self._bundles and isinstance(params, Mapping) and set(self.items) <= set(params):
            prices = [exact(params[item], f"{item!r} in {what}") for item in self.items]
            sums = {
                name_of(mask, self.items): sum(prices[bit] for bit in bits_of(mask))
                for mask in self._bundles
            }
            params = {**sums, **params}
        return super().checked_setting(params, what)

    def _by_item(self, given: Any, what: str, default: int | None) -> list[tuple[str, object]]:
        """Return each item's number, from one number, a list or a mapping."""
        if hasattr(given, "keys"):
            named = by_name(self.items, dict(given), what)
            if default is None and (missing := [n for n in self.items if n not in named]):
                raise InputError(f"{what} lacks a number for {listing(missing)}")
            return [(name, named.get(name, default)) for name in self.items]
        numbers = one_for_each(given, len(self.items), what, "item")
        return list(zip(self.items, numbers, strict=True))

    def read(self, data: Any, **options: Any) -> Valuations:
        options.pop("values", None)
        return read_item_buyers(data, demand=self.demand, items=self.items, **options)

    def _by_name(self, rows: object, *, weighed: bool = False) -> object:
        """Return a table's values in the order of our items. An array stays as it is.

        With `weighed`, a table is refused if a column looks like weights that would go unused.
        """
        if is_table(rows):
            return self.read(rows, weighed=weighed)
        if isinstance(rows, Valuations):
            return rows.columns(find_products(rows.products, self._value_titles, in_order=True))
        return rows

    def _as_buyers(self, examples: object, *, weighed: bool) -> Buyers:
        """Read the values and, with a supply, the markets."""
        each = "bundle" if self.demand == "bundles" else "item"
        shape = f"a row per buyer, with a value per {each}"
        if isinstance(examples, Valuations) and (markets := examples.markets):
            if self._supply is None:
                raise InputError("markets matter only when items can run out; pass a supply too")
            amounts = read_rows(self._by_name(examples), shape)
            in_turn = Amounts(amounts.counts[np.concatenate(markets)], amounts.unit)
            return Buyers.of(in_turn, list(map(len, markets)))
        if self._supply is None:
            return Buyers.of(read_rows(self._by_name(examples, weighed=weighed), shape))
        shape = (
            "with a supply, each example is a market, so pass what read_item_buyers returns for "
            f"market=, or a list of tables, each with {shape}"
        )
        is_one_table = is_table(examples) or isinstance(examples, Amounts)
        if is_one_table or not isinstance(examples, Iterable):
            raise InputError(shape)
        return read_markets(list(map(self._by_name, examples)), shape)

    def stated(self, examples: object, *, weighed: bool) -> Buyers:
        buyers = self._as_buyers(examples, weighed=weighed)
        if (width := buyers.values.shape[1]) != len(self._value_titles):
            raise InputError(
                f"a buyer has {width} values, but {len(self.items)} items need "
                f"{len(self._value_titles)} under demand={self.demand!r}"
            )
        return buyers

    def by_option(self, stated: Buyers) -> Buyers:
        if not self._has_baskets:
            return stated
        return replace(stated, values=self._products.values(stated.values))

    def deals(self, rival: Setting, stated: Buyers) -> Deals:
        products = Products(tuple(mask_of(name, self.items) for name in rival), self.demand)
        prices = list(rival.values())
        payments = [sum((prices[i] for i in each), Fraction(0)) for each in products.baskets[1:]]
        return products.values(stated.values), payments

    def break_even(self) -> tuple[Fraction, ...]:
        """Return what each product costs the seller."""
        masks = self._products.masks
        return tuple(sum((self._costs[bit] for bit in bits_of(m)), Fraction(0)) for m in masks)

    def catalogue(self, buyers: Buyers) -> Catalogue:
        """Return the options: every basket or, where items are bought apart, each item alone."""
        masks = self._products.masks
        # Under "unit" demand, each basket has just one product.
        options = (Products(masks, "unit") if self.are_bought_apart else self._products).options
        return Catalogue(
            self.space.names,
            self.break_even(),
            options,
            # Option i has its values in column i - 1. The entry for option 0 is not used.
            columns=(0, *range(len(options) - 1)),
            supply=self._supply,
            ties_help=self.ties == "seller",
            min_share=self.min_share,
            compares_all_pairs=self._weighs_baskets,
        )

    def describe(self, outcome: Purchase) -> str:
        return " + ".join(outcome.items) or self.no_purchase

    def purchase(self, units: Units, payment: Fraction | Affine) -> Purchase:
        return Purchase(tuple(compress(self.space.names, units)), payment)

    def apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        """Return each buyer's purchase. With a supply, the buyers form one market or several."""
        if not isinstance(data, Valuations):
            return super().apply(data if self._supply is None else [data], setting, **options)
        if self._supply is None:
            return super().apply(replace(data, markets=None), setting, **options)
        markets = data.markets or [range(len(data))]
        in_turn = super().apply(replace(data, markets=markets), setting, **options)
        # The purchases come market by market, so put them back into the order of the rows.
        return [in_turn[turn] for turn in np.concatenate(markets).argsort().tolist()]

    def ceilings(self, buyers: Buyers) -> list[Fraction]:
        """Return for each product a price above which nobody buys it."""
        if self._has_baskets:
            # One unit more leaves room for a price that nobody pays, even among real prices.
            return [(most + 1) * buyers.unit for most in self._products.most_added(buyers.values)]
        return [max(buyers.highest, 0) * buyers.unit] * len(self.items)

    def baseline_searches(self, formulation: Formulation) -> dict[str, BaselineSearch]:
        """Return the searches for one price on all items, and for the items without bundles."""
        names, buyers, domain = self.space.names, formulation.buyers, formulation.domain
        singles = [name for name in names if name in self.items] if self._alone else names
        # The baselines have the bundles at prices that nobody pays, which a cap may forbid.
        dearest = {name: domain.highest(name) for name in names if name not in singles}
        ceilings = dict(zip(names, self.ceilings(buyers), strict=True))
        choosers = self.choosers(buyers)
        if choosers is None or any(price < ceilings[name] for name, price in dearest.items()):
            return {}
        formulation = replace(formulation, buyers=choosers, pinned=dearest)
        alike = replace(formulation, pinned={**dict.fromkeys(singles[1:], singles[0]), **dearest})
        kinds: dict[str, BaselineSearch] = {"one price": partial(BoxSearch.optimum, alike)}
        if dearest:
            # Any of these makes one item's best price depend on the others.
            are_coupled = self.rivals or self.min_share or constraints_of(domain.space)
            is_separable = self.demand == "additive" and not are_coupled
            kinds["no bundles"] = partial(without_bundles, formulation, is_separable=is_separable)
        return kinds

    def solver(self, formulation: Formulation, start: Scored | None) -> Solver:
        """Return a search for each price alone if they are independent, or else one for all."""
        if self.are_bought_apart and not constraints_of(formulation.domain.space):
            return SeparableSolver(formulation, self.parts(formulation.buyers), start)
        if (choosers := self.choosers(formulation.buyers)) is None:
            raise LimitError(
                f"under constraints, buyers times items squared may be at most "
                f"{MAX_SPLIT_VALUES:,}; use limits instead, or fewer buyers"
            )
        searched, masks = replace(formulation, buyers=choosers), self._products.masks
        sells_every_set = len(masks) == 2 ** len(self.items) - 1
        if self._bundles and self.demand != "unit" and sells_every_set:
            searched = with_one_product_each(searched, masks)
        return StagedSolver([BoxSearch(searched)], start)


class ItemPrices(Family, definition=ItemPricesDefinition):
    """A price for each item. The score is the profit per example.

    A buyer is a row of values. With unlimited supply each buyer is an example. With a supply, each
    example is a market: a table of buyers in their order of arrival, who choose from what is left.
    A frame's columns are matched to the items by name.

    The baselines are the best "one price" for all items and, if the items are also sold alone, the
    best prices with "no bundles". For more than four items that compete, the latter is not proved.
    Both are left out if `limits` keep a bundle within the buyers' reach. `Result.apply` takes
    buyers, or one market, and gives each buyer's `items` and `payment`.

    Args:
        items: Their names, which are also the parameters.
        demand: With "unit" a buyer takes at most one item, and with "additive" any that are worth
            their price; both have a value per item. With "bundles" there is a value per set of
            items, in the order a, b, a+b, c, a+c, b+c, a+b+c and so on.
        supply, costs: One number for all items, or one for each, in a list or by name.
        ties: Indifferent buyers choose what earns the "seller" most, or what is "worst". In a
            market, that is the best or worst combination of all its buyers' tied choices.
        bundles: Sets of items that are also sold together, each as a list of items or a name such
            as "a+b". Each has a price of that name. Buyers pay the cheapest way to get what they
            take.
        alone: If False, the items of a bundle are not sold by themselves (pure bundling).
        rivals: Other sellers' fixed prices, each a dictionary like `params`, in a list or by name.
            A rival does not sell what its dictionary lacks. A buyer deals with one seller.
        min_share: Search only prices at which this share of the buyers, by weight, buy from us.
            Where serving a buyer can lose money, the search needs a `step`.

    Raises:
        InputError: If an argument names an unknown item or is out of range, or if a supply is
            combined with bundles or with `min_share`.

    Example:
        >>> import exactune as et
        >>> shop = ItemPrices(["tv", "net"], demand="additive", bundles=["tv+net"], alone=False)
        >>> et.tune(shop, [[30, 10], [10, 30]], step=1)
        <Result tv+net=40: profit 40, optimal>
    """

    def __init__(
        self,
        items: Iterable[str],
        *,
        demand: str,
        supply: int | Sequence[int] | Mapping[str, int] | None = None,
        costs: Number | Sequence[Number] | Mapping[str, Number] | None = None,
        ties: str = "seller",
        bundles: Iterable[Iterable[str]] = (),
        alone: bool = True,
        rivals: Rivals = (),
        min_share: Number = 0,
    ) -> None:
        super().__init__(items, demand, supply, costs, ties, bundles, alone, rivals, min_share)
