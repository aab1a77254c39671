"""Buyers' choices and the best prices by brute force, in Fractions."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product

import numpy as np

from exactune.pricing import ItemPrices, Tariff


@dataclass
class Shop:
    """A buyer is a list of (units of each price, value), and a market is a list of buyers."""

    family: object
    examples: list
    names: list
    costs: list
    markets: list
    supply: list | None
    ties: str

    def profit(self, prices, weights=None):
        weights = weights or [1] * len(self.markets)
        profits = (self._serve(market, self.supply, prices) for market in self.markets)
        return Fraction(dot(weights, profits)) / sum(weights)

    def _serve(self, buyers, stock, prices):
        if not buyers:
            return 0
        options = [
            (units, value - dot(units, prices))
            for units, value in buyers[0]
            if stock is None or all(n <= left for n, left in zip(units, stock, strict=True))
        ]
        best = max(utility for _, utility in options)
        return (max if self.ties == "seller" else min)(
            dot(units, less(prices, self.costs))
            + self._serve(buyers[1:], stock and less(stock, units), prices)
            for units, utility in options
            if utility == best
        )

    def vertices(self, walls):
        """Where the planes of indifference and the walls, each (normal, offset), meet."""
        planes = {(tuple(normal), offset) for normal, offset in walls} | {
            (tuple(less(a, b)), value_a - value_b)
            for market in self.markets
            for buyer in market
            for (a, value_a), (b, value_b) in combinations(buyer, 2)
        }
        table = np.array([[*normal, offset] for normal, offset in planes], dtype=float)
        systems = table[np.array(list(combinations(range(len(table)), len(self.names))))]
        systems = systems[abs(np.linalg.det(systems[..., :-1])) > 0.01]
        points = np.linalg.solve(systems[..., :-1], systems[..., -1:])[..., 0]
        # The coefficients are small, so each float is near one short fraction only.
        near = np.unique(points[(points > -1e-6).all(axis=1)].round(9), axis=0)
        return [[Fraction(x).limit_denominator(1000) for x in point] for point in near]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True) if x)


def less(a, b):
    return [x - y for x, y in zip(a, b, strict=True)]


def tariff_shop(values, menu=1, unit_cost=0, ties="seller"):
    family = Tariff(menu, unit_cost=unit_cost, ties=ties)
    markets = [
        [
            [([0, 0] * menu, 0)]
            + [
                ([0, 0] * j + [1, quantity] + [0, 0] * (menu - j - 1), value)
                for j in range(menu)
                for quantity, value in enumerate(row, start=1)
            ]
        ]
        for row in values
    ]
    numbers = [""] if menu == 1 else range(1, menu + 1)
    names = [f"{part}{number}" for number in numbers for part in ("fee", "unit")]
    return Shop(family, values, names, [0, unit_cost] * menu, markets, None, ties)


def item_shop(examples, count, demand, supply=None, costs=None, ties="seller"):
    names = list("abcdefgh"[:count])
    family = ItemPrices(names, demand=demand, supply=supply, costs=costs, ties=ties)

    def buyer(row):
        bundles = [units[::-1] for units in product((0, 1), repeat=count)]
        if demand == "bundles":
            return list(zip(bundles, [0, *row], strict=True))
        return [(b, dot(b, row)) for b in bundles if demand == "additive" or sum(b) <= 1]

    markets = [list(map(buyer, each if supply else [each])) for each in examples]
    return Shop(family, examples, names, costs or [0] * count, markets, supply, ties)


def random_values(rng, rows, columns, top):
    """Not concave, falling, equal and zero ones among them."""
    values = rng.integers(0, top + 1, (rows, columns))
    if rng.random() < 0.5:
        values.sort(axis=1)
    values[rng.random(rows) < 0.15] = 0
    values[rng.random(rows) < 0.2] = values[0]
    return values.tolist()


def random_shop(rng, kind, ties="seller", top=7, scale=1):
    def values(rows, columns):
        return [[x * scale for x in row] for row in random_values(rng, rows, columns, top)]

    def cost():
        return int(rng.choice([0, 0, 1, 2, 3])) * scale

    if kind == "tariff":
        return tariff_shop(values(rng.integers(1, 9), rng.integers(1, 5)), 1, cost(), ties)
    if kind == "menu":
        return tariff_shop(values(rng.integers(2, 5), rng.integers(2, 4)), 2, cost(), ties)
    demand, _, limited = kind.partition(" ")
    count = int(rng.integers(1, 4))
    width = 2**count - 1 if demand == "bundles" else count
    costs = [cost() for _ in range(count)]
    if not limited:
        return item_shop(values(rng.integers(1, 5), width), count, demand, None, costs, ties)
    markets = [values(rng.integers(1, 4), width) for _ in range(rng.integers(1, 3))]
    return item_shop(markets, count, demand, rng.integers(1, 3, count).tolist(), costs, ties)


KINDS = ["tariff", "menu", "unit", "additive", "bundles"]
KINDS += [f"{demand} limited" for demand in KINDS[2:]]
