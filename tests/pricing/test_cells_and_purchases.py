from fractions import Fraction

import pytest
from brute_force.pricing import KINDS, random_shop
from samples import point_inside, seeded

import exactune as et
from exactune.pricing import ItemPrices, Tariff


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("ties", ["seller", "worst"])
@pytest.mark.parametrize("kind", KINDS)
def test_cells_tile_the_space_and_carry_the_profit(kind, ties, seed):
    rng = seeded(seed, 5)
    shop = random_shop(rng, kind, ties, top=3)
    examples = shop.examples[:2]
    shop.markets, weights = shop.markets[:2], [2, 3][: len(examples)]
    cells = et.partition(shop.family, examples, weights=weights)
    assert sum(cell.share for cell in cells) == 1
    for cell in list(cells)[:40]:
        point = point_inside(cell, rng)
        assert cell.score(point) == shop.profit([point[name] for name in shop.names], weights)
        assert cells.at(point) == cell
        assert (cell.outcome is None) == (len(examples) > 1)
    if ties == "seller" and shop.supply is None:
        corners = {tuple(vertex.values()) for cell in cells for vertex in cell.vertices}
        best = max(shop.profit(corner, weights) for corner in corners)
        assert et.tune(shop.family, examples, weights=weights).score == best


def test_one_buyers_cells_say_what_is_bought():
    cells = et.partition(Tariff(unit_cost=1), [[5, 8]])
    cell = cells.at({"fee": 1, "unit": 2})
    assert cell.outcome[:2] == (2, 1)
    assert (repr(cell.outcome.payment), repr(cell.score)) == (
        "1 * fee + 2 * unit",
        "1 * fee + 2 * unit - 2",
    )
    assert {each.outcome.quantity for each in cells} == {0, 1, 2}


def test_apply_gives_each_buyers_purchase():
    values = [[10, 12], [10, 20], [1, 1]]
    result = et.tune(Tariff(2), values, step=1)
    assert (
        sum(each.payment for each in result.apply(values, params="optimum"))
        == 3 * result.score
        == 30
    )
    params = {"fee1": 0, "unit1": 7.5, "fee2": 9, "unit2": 2}
    assert result.apply(values, params=params) == [(1, 1, 7.5), (2, 2, 13), (0, None, 0)]


def test_apply_serves_a_market_in_order():
    family = ItemPrices(["a", "b"], demand="bundles", supply=1)
    result = et.tune(family, [[[3, 1, 4], [2, 2, 5]]], step=1)
    market = [[0, 9, 9], [0, 9, 9], [1, 0, 1]]
    params = {"a": 0.1, "b": 2}
    assert result.apply(market, params=params) == [(("b",), 2), ((), 0), (("a",), Fraction(1, 10))]


def test_the_baselines_are_the_best_of_their_kind():
    values = seeded(0).integers(0, 9, (30, 3)).cumsum(axis=1)
    family = Tariff(unit_cost=1)
    result = et.tune(family, values, step=1, baseline={"fee": 2, "unit": 3})
    for name, price in (("flat fee", "fee"), ("unit price", "unit")):
        grid = ({"fee": 0, "unit": 0, price: amount} for amount in range(26))
        assert result.baselines[name].score == max(et.evaluate(family, values, p) for p in grid)
    assert result.baselines["baseline"].score == et.evaluate(family, values, {"fee": 2, "unit": 3})
