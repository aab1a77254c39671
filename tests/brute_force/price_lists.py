"""Allowances, bundles, rivals, shares and endings, by trying every price list."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from brute_force.pricing import random_values
from exactune.pricing import ItemPrices, Tariff

# All prices and quantities here are whole numbers of quarters, so floats hold all amounts exactly.
QUARTERS = 4
TARIFF_FEATURES = ["included", "rivals", "min_share", "offset", "quantities"]
QUANTITIES = [Fraction(1, 4), Fraction(1, 2), 1, Fraction(3, 2), 2, 3, 5, 8]
ITEM_FEATURES = ["bundles", "pure", "rivals", "min_share", "offset"]


@dataclass
class Case:
    """A deal is (how often each price is paid, its cost, each buyer's value)."""

    family: object
    values: list
    options: dict
    names: list
    deals: list
    elsewhere: np.ndarray
    ties: str
    min_share: Fraction

    def outcomes(self, prices):
        """For rows of prices in quarters: the mean profit and the share served, as two arrays."""
        weights = np.array(self.options["weights"])
        payments = np.array([prices @ np.array(units, prices.dtype) for units, _, _ in self.deals])
        margins = payments - QUARTERS * np.array(
            [[cost] for _, cost, _ in self.deals], prices.dtype
        )
        profit, served = np.zeros((2, len(prices)), dtype=payments.dtype)
        sign = 1 if self.ties == "seller" else -1
        for buyer, weight in enumerate(weights):
            utilities = QUARTERS * np.array([[v[buyer]] for _, _, v in self.deals]) - payments
            best = utilities.max(axis=0)
            margin = sign * np.where(utilities == best, sign * margins, -(10**6)).max(axis=0)
            outside = np.array(QUARTERS * self.elsewhere[buyer], prices.dtype)
            buys = (best > outside) | ((best == outside) & (sign * margin > 0))
            profit, served = profit + weight * buys * margin, served + weight * buys
        return profit, served

    def at(self, setting):
        """The mean profit and the share served."""
        prices = np.array([[Fraction(setting[name]) * QUARTERS for name in self.names]])
        (profit,), (served,) = self.outcomes(prices)
        total = sum(self.options["weights"])
        return Fraction(profit) / total / QUARTERS, Fraction(served) / total

    def ladder(self, name):
        """The allowed values of a price, up to one that nobody pays."""
        low, high = self.options["limits"].get(name, (0, 99))
        step, offset = self.options["step"], self.options["offset"]
        paid = ((units[self.names.index(name)], max(values)) for units, _, values in self.deals)
        top = max([low, *(math.ceil(value / n) for n, value in paid if n)]) + step
        every = {0} | {Fraction(offset) + step * count for count in range(top + 1)}
        return [price for price in sorted(every) if low <= price <= min(high, top)]

    def best(self):
        """The greatest mean profit, or None if no prices reach the share."""
        ladders = [[float(price * QUARTERS) for price in self.ladder(name)] for name in self.names]
        profit, served = self.outcomes(
            np.stack(np.meshgrid(*ladders), -1).reshape(-1, len(ladders))
        )
        total = sum(self.options["weights"])
        allowed = profit[served * self.min_share.denominator >= self.min_share.numerator * total]
        return Fraction(allowed.max()) / (total * QUARTERS) if len(allowed) else None


def random_case(rng, kind, features, *, is_real=False):
    """`kind` is a number of tariffs or a kind of demand."""
    ties = "seller" if is_real or rng.random() < 0.6 else "worst"
    share = Fraction(int(rng.integers(3, 11)), 10) if "min_share" in features else Fraction(0)
    costs = rng.integers(0, 3, 3) * (rng.random() < 0.6)
    make = _items if isinstance(kind, str) else _tariffs
    family, values, names, deals, elsewhere = make(
        rng, kind, features, costs.tolist(), {"ties": ties, "min_share": share}
    )
    options = {
        "weights": [1, *rng.integers(0, 4, len(values) - 1).tolist()],
        "step": 2 if len(names) > 5 or rng.random() < 0.2 else 1,
        "offset": rng.choice([0.25, 0.5, 0.75]) if "offset" in features else 0,
        "limits": {name: [(0, 3), (1, 4)][rng.integers(2)] for name in names if rng.random() < 0.1},
    }
    return Case(family, values, options, names, deals, elsewhere, ties, share)


def _tariffs(rng, menu, features, costs, options):
    values = random_values(rng, rng.integers(2, 7), rng.integers(1, 6), 7)
    table, quantities = np.array(values), range(1, len(values[0]) + 1)
    included = rng.integers(0, 4, menu).tolist() if "included" in features else [0] * menu
    included = included if rng.random() < 0.7 else included[:1] * menu
    rivals = rng.integers(0, 5, (rng.integers(1, 3) * ("rivals" in features), 3)).tolist()
    if "quantities" in features:
        # Quarters would make the ladders of a menu too long.
        listed = QUANTITIES[menu > 1 :] if rng.random() < 0.6 else [1, 2, 3, 5, 8, 9]
        quantities = options["quantities"] = sorted(
            rng.permutation(listed)[: table.shape[1]].tolist()
        )
        included = [Fraction(k * 3, 2) if menu == 1 else k for k in included]
    family = Tariff(
        menu,
        unit_cost=costs[0],
        included=included,
        rivals=[{"fee": fee, "unit": unit, "included": k} for fee, unit, k in rivals],
        **options,
    )
    deals = [
        ([0, 0] * j + [1, max(q - k, 0)] + [0, 0] * (menu - j - 1), q * costs[0], worth)
        for j, k in enumerate(included)
        for q, worth in zip(quantities, table.T, strict=True)
    ]
    gains = [
        worth.astype(object) - fee - max(q - k, 0) * unit
        for fee, unit, k in rivals
        for q, worth in zip(quantities, table.T, strict=True)
    ]
    numbers = [""] if menu == 1 else range(1, menu + 1)
    names = [f"{part}{number}" for number in numbers for part in ("fee", "unit")]
    return family, values, names, deals, np.max([0 * table[:, 0], *gains], axis=0)


def _items(rng, demand, features, costs, options):
    items = "abc"[: rng.integers(2, 4)]
    width = 2 ** len(items) - 1 if demand == "bundles" else len(items)
    table = np.array(
        random_values(rng, rng.integers(2, 7), width, 3 if demand == "additive" else 6)
    )
    table -= rng.random(table.shape) < 0.15
    sets = ["".join(each) for each in _subsets(items)]
    bundles = []
    if "bundles" in features or "pure" in features:
        several = sets[len(items) :]
        bundles = rng.permutation(several)[: rng.choice([1, 1, 2, 2, 4])].tolist()
    singles = [one for one in items if "pure" not in features or one not in "".join(bundles)]
    rivals = [
        {each: int(rng.integers(1, 3 + 2 * len(each))) for each in rng.permutation(sets)[:3]}
        for _ in range(rng.integers(1, 3) * ("rivals" in features))
    ]
    family = ItemPrices(
        list(items),
        demand=demand,
        costs=costs[: len(items)],
        bundles=[list(each) for each in bundles],
        alone="pure" not in features,
        rivals=[{"+".join(each): price for each, price in rival.items()} for rival in rivals],
        **options,
    )

    def ways(products):
        """Each set that a buyer may take, with each way to get it that has nothing to spare."""
        for taken in items if demand == "unit" else sets:
            places = [items.index(item) for item in taken]
            columns = [sum(2**place for place in places) - 1] if demand == "bundles" else places
            covers = [set(way) for way in _subsets(products) if set(taken) <= set("".join(way))]
            for way in covers:
                if not any(other < way for other in covers):
                    yield way, table[:, columns].sum(axis=1)

    products = singles + bundles
    deals = [
        (
            np.array([each in way for each in products], dtype=int),
            sum(costs[items.index(item)] for item in "".join(way)),
            value,
        )
        for way, value in ways(products)
    ]
    gains = [
        value - sum(map(rival.get, way)) for rival in rivals for way, value in ways(list(rival))
    ]
    names = ["+".join(each) for each in products]
    return family, table.tolist(), names, deals, np.max([0 * table[:, 0], *gains], axis=0)


def _subsets(things):
    return [each for size in range(1, len(things) + 1) for each in combinations(things, size)]
