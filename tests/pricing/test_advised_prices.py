"""Advised prices rest on no indifferent buyer, and their gain is the held-out one."""

import pickle
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from brute_force.pricing import item_shop, random_values
from samples import seeded

import exactune as et
from exactune.pricing import ItemPrices, Tariff

QUIET = {"n_jobs": 1, "progress": False}
# Like the answers to a survey, these are a few round amounts that many buyers name.
ROUND = np.array([[10, 15, 20]] * 14 + [[20, 30, 30]] * 8 + [[5, 15, 30]] * 8)
shop = partial(ItemPrices, list("abc"))


@pytest.mark.parametrize(
    ("family", "options"),
    [
        (Tariff, {}),
        (partial(Tariff, 2, unit_cost=1), {"step": 0.01}),
        (partial(Tariff, included=1, rivals=[{"fee": 14, "unit": 0}]), {"step": 0.05}),
        (partial(Tariff, min_share=1, quantities=[0.5, 1, 5]), {"step": 0.01}),
        (Tariff, {"step": 0.01, "limits": {"unit": (1, 1)}}),
        (partial(shop, demand="unit"), {}),
        (partial(shop, demand="additive", bundles=["a+b"]), {"step": 0.01}),
        (partial(shop, demand="additive", supply=2), {"step": 0.01}),
    ],
)
def test_the_advice_earns_nearly_the_optimum_whatever_indifferent_buyers_do(family, options):
    values = ROUND.reshape(3, 10, 3).swapaxes(0, 1) if "supply=[" in repr(family()) else ROUND
    result = et.tune(family(), values, **options, **QUIET)
    assert et.evaluate(family(ties="worst"), values, result.params) < 0.9 * result.score
    safe = et.evaluate(family(ties="worst"), values, result.advice().params)
    assert safe == et.evaluate(family(), values, result.advice().params) >= 0.98 * result.score


@pytest.mark.parametrize(("step", "offset"), [(5, 0), (1, 0), (5, 2.5)])
def test_on_a_coarse_step_the_advice_is_the_best_that_is_safe(step, offset):
    options = {"step": step, "offset": offset, **QUIET}
    advised = et.tune(Tariff(), ROUND, **options).advice().params
    assert all(not price or (price - offset) % step == 0 for price in advised.values())
    best = et.tune(Tariff(ties="worst"), ROUND, **options).score
    assert et.evaluate(Tariff(ties="worst"), ROUND, advised) == best


def test_present_prices_that_rest_on_ties_are_advised_a_cent_lower(tmp_path):
    values, present = [[10]] * 50 + [[20]] * 20, {"fee": 10, "unit": 0}
    result = et.tune(Tariff(), values, step=0.01, baseline=present, **QUIET)
    result.save(tmp_path / "r.json")
    for copy in (result, et.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(result))):
        assert (copy.advice().name, copy.advice().score) == ("baseline", pytest.approx(9.99))
        assert copy.export("python").params == copy.advice().params == {"fee": 9.99, "unit": 0}
        assert copy.apply([[9.999]])[0].payment == Fraction("9.99")
        assert copy.apply([[9.999]], params="baseline")[0].payment == 0
    coarse_result = et.tune(Tariff(), values, step=1, baseline=present, **QUIET)
    coarse = coarse_result.advice()
    assert coarse.params == present
    assert "rests on ties" in coarse.reason
    assert "which earn 200.00 in all if ties go against you" in coarse_result.summary()
    assert "indifferent" not in result.summary()


def test_the_stable_prices_of_few_buyers_earn_more_from_new_ones():
    new, gains = seeded(0).lognormal(7, 0.5, (2000, 1)).round(), []
    for seed in range(1, 17):
        result = et.tune(Tariff(), seeded(seed).lognormal(7, 0.5, (20, 1)).round(), step=1, **QUIET)
        stable, best = (et.evaluate(Tariff(), new, x) for x in (result.stable(), result.params))
        gains.append(float(stable / best - 1))
    assert np.mean(gains) > np.std(gains) / len(gains) ** 0.5


def test_the_summary_leads_with_the_held_out_gain_and_marks_what_nobody_pays():
    values = seeded(0).integers(1, 99, (20, 2)).cumsum(axis=1)
    result = et.tune(Tariff(included=2), values, step=1, baseline={"fee": 9, "unit": 1}, **QUIET)
    gain = result.cross_validate()["stable"].score / 9 - 1
    opening, _, rest = result.summary().partition("total profit")
    assert f"tuning earns {gain:+.1%} +/- " in opening
    assert "Nobody pays unit," in opening
    assert "at the advised prices" in rest


@pytest.mark.parametrize("ties", ["seller", "worst"])
@pytest.mark.parametrize("demand", ["unit", "additive", "bundles"])
def test_markets_that_are_served_side_by_side_equal_enumeration(demand, ties):
    rng, width = seeded(1), 3 if demand == "bundles" else 2
    markets = [random_values(rng, rng.integers(1, 5), width, 9) for _ in range(20)]
    known = item_shop(markets, 2, demand, [1, 2], [1, 0], ties)
    for a, b in rng.integers(0, 9, (5, 2)).tolist():
        assert et.evaluate(known.family, markets, {"a": a, "b": b}) == known.profit([a, b])


def test_prices_that_are_no_decimals_keep_their_buyers_as_floats():
    values = [[3, 17, 18, 26], [3, 8, 12, 27], [1, 13, 14, 14], [9, 13, 18, 19]]
    values += [[4, 9, 28, 29], [9, 11, 20, 24], [17, 17, 19, 27], [2, 4, 15, 21]]
    result = et.tune(Tariff(), values, **QUIET)
    assert result.exact_params == {"fee": Fraction(19, 3), "unit": Fraction(10, 3)}
    assert float(et.evaluate(Tariff(), values, result.params)) == pytest.approx(18)
