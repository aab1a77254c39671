import json
import os
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from brute_force.pricing import KINDS, dot, item_shop, random_shop, tariff_shop
from samples import seeded

import exactune as et
from exactune.geometry.internal import contains
from exactune.pricing import ItemPrices, Tariff
from exactune.pricing._solvers import _branch_and_bound

KNOWN = json.loads((Path(__file__).parents[1] / "known" / "pricing.json").read_text())["cases"]
SEEDS = range(int(os.environ.get("EXACTUNE_SEEDS", 10)))


def top_for(kind):
    return 4 if kind == "menu" else 7


def check_answer(shop, result, expected, weights=None):
    assert (result.score, result.bound, result.status) == (expected, expected, "optimal")
    assert shop.profit([result.exact_params[name] for name in shop.names], weights) == expected


@pytest.mark.parametrize("case", KNOWN, ids=lambda case: case["name"])
@pytest.mark.parametrize(("prefix", "step"), [("", None), ("whole_", 1)])
def test_known_optima(case, prefix, step):
    if "items" in case:
        shop = item_shop(case["values"], case["items"], "bundles", [1] * case["items"])
    else:
        shop = tariff_shop(case["values"], case["tariffs"], case.get("unit_cost", 0))
    expected = Fraction(case[f"{prefix}profit"]) / len(case["values"])
    check_answer(shop, et.tune(shop.family, shop.examples, step=step), expected)
    listed = dict(zip(shop.names, map(Fraction, case[f"{prefix}prices"]), strict=True))
    assert et.evaluate(shop.family, shop.examples, listed) == expected


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ties", ["seller", "worst"])
@pytest.mark.parametrize("kind", KINDS)
def test_whole_prices_agree_with_brute_force(kind, ties, seed):
    rng = seeded(seed)
    shop = random_shop(rng, kind, ties, top_for(kind))
    weights = [2, *rng.integers(0, 4, len(shop.examples) - 1).tolist()]
    points = list(product(range(top_for(kind) + 2), repeat=len(shop.names)))
    profits = [shop.profit(point, weights) for point in points]
    result = et.tune(shop.family, shop.examples, step=1, weights=weights)
    check_answer(shop, result, max(profits), weights)
    for i in rng.integers(len(points), size=5):
        params = dict(zip(shop.names, points[i], strict=True))
        assert et.evaluate(shop.family, shop.examples, params, weights=weights) == profits[i]


def axis_walls(count, ends):
    return [(np.eye(count, dtype=int)[i], end) for i in range(count) for end in ends]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_real_prices_agree_with_brute_force_at_any_scale(kind, seed):
    shop = random_shop(seeded(seed, 1), kind, top=top_for(kind))
    best = max(map(shop.profit, shop.vertices(axis_walls(len(shop.names), [0, 30]))))
    result = et.tune(shop.family, shop.examples)
    check_answer(shop, result, best)
    if et.tune(shop.family, shop.examples, step=1).score == best:
        assert all(price.denominator == 1 for price in result.exact_params.values())

    # Every vertex is whole at this scale, and ridges of equal profit are billions of steps long.
    for scale, step in ((720720 * 10**4, 1), (Fraction(1, 10**9), None)):
        scaled = random_shop(seeded(seed, 1), kind, top=top_for(kind), scale=scale)
        check_answer(scaled, et.tune(scaled.family, scaled.examples, step=step), best * scale)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rule", ["real", "seller", "worst"])
@pytest.mark.parametrize("kind", KINDS)
def test_limits_constraints_and_steps_by_name(kind, rule, seed):
    rng = seeded(seed, 2)
    shop = random_shop(rng, kind, "worst" if rule == "worst" else "seller", top=4)
    count = len(shop.names)
    steps = [Fraction(int(n), 2) for n in rng.integers(1 + (count > 2), 4, count)]
    inside = [step * int(rng.integers(4)) for step in steps]
    ranges = [(max(x - int(rng.integers(3)), 0), x + int(rng.integers(4))) for x in inside]
    normal, relation = rng.integers(-2, 3, count).tolist(), rng.choice(["<=", "=="])
    bound = dot(normal, inside)

    if rule == "real":
        walls = [(np.eye(count)[i], end) for i, ends in enumerate(ranges) for end in ends]
        points = shop.vertices([*walls, (normal, bound)])
    else:
        points = product(
            *(
                [step * n for n in range(13) if low <= step * n <= high]
                for step, (low, high) in zip(steps, ranges, strict=True)
            )
        )
    best = max(
        shop.profit(point)
        for point in points
        if all(low <= x <= high for x, (low, high) in zip(point, ranges, strict=True))
        and (dot(normal, point) <= bound if relation == "<=" else dot(normal, point) == bound)
    )
    result = et.tune(
        shop.family,
        shop.examples,
        limits=dict(zip(shop.names, ranges, strict=True)),
        where=[(dict(zip(shop.names, normal, strict=True)), str(relation), bound)],
        step=None if rule == "real" else dict(zip(shop.names, steps, strict=True)),
    )
    check_answer(shop, result, best)
    assert contains(result.space, result.exact_params)


def grid_optimum(values, options, columns, costs, ties, top):
    """Over all whole prices, with unlimited supply."""
    prices = np.array(list(product(range(top + 2), repeat=len(costs))))
    # A row per option, since NumPy takes the maximum of a few long rows far sooner.
    payments, profits = options @ prices.T, options @ (prices - costs).T
    total = 0
    for row in values:
        utility = np.append(0, row[columns])[:, None] - payments
        tied = utility == utility.max(axis=0)
        sign = 1 if ties == "seller" else -1
        total += sign * np.where(tied, sign * profits, -(10**9)).max(axis=0)
    return Fraction(int(total.max()), len(values))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
@pytest.mark.parametrize("ties", ["seller", "worst"])
@pytest.mark.parametrize("memory", [0, 2**27])
@pytest.mark.parametrize(("menu", "buyers", "top"), [(1, 300, 120), (2, 40, 12)])
def test_many_buyers_agree_with_a_grid(monkeypatch, menu, buyers, top, memory, ties, seed):
    monkeypatch.setattr(_branch_and_bound, "_MAX_QUEUED_BYTES", memory)
    rng = seeded(seed, 3)
    values = rng.integers(0, top // 3 + 1, (buyers, 3)).cumsum(axis=1)
    cost = seed % 3
    options = np.array([units for units, _ in tariff_shop([[0] * 3], menu).markets[0][0]])
    best = grid_optimum(values, options, [0, 1, 2] * menu, [0, cost] * menu, ties, top)
    family = Tariff(menu, unit_cost=cost, ties=ties)
    assert et.tune(family, values, step=1).score == best
    for gap in (0.01, 0.3):
        near = et.tune(family, values, step=1, gap=gap)
        assert near.score <= best <= near.bound <= near.score * (1 + Fraction(str(gap)))
        assert near.status == ("optimal" if near.bound == near.score else "gap")


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_a_crowded_market_agrees_with_the_plain_run_on_a_grid(seed):
    rng = seeded(seed, 4)
    markets = rng.integers(0, 7, (2, 25, 3))
    for ties in ("seller", "worst"):
        family = ItemPrices(["a", "b", "c"], demand="unit", supply=[3, 8, 5], costs=1, ties=ties)
        grid = (dict(zip("abc", point, strict=True)) for point in product(range(2, 8), repeat=3))
        best = max(et.evaluate(family, markets, params) for params in grid)
        assert et.tune(family, markets, step=1, limits=dict.fromkeys("abc", (2, 7))).score == best
