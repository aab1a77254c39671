from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from samples import seeded
from stops import stop_after

import exactune as et
from exactune.pricing import ItemPrices, Tariff
from exactune.pricing._solvers import _tariffs
from exactune.pricing._solvers._tariffs import MenuSearch

VALUES = seeded(0).integers(0, 400, (25, 12)).cumsum(axis=1)
UNIT = ItemPrices(["a", "b"], demand="unit")


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("ties", ["seller", "worst"])
def test_the_sweep_agrees_with_halving_boxes(monkeypatch, ties, seed):
    rng = seeded(seed, 6)
    values = rng.integers(-5, 60, (rng.integers(1, 80), rng.integers(1, 6))).cumsum(axis=1) / 4
    options = {
        "weights": rng.integers(1, 9, len(values)) / 2,
        "step": Fraction(int(rng.integers(1, 8)), 6),
        "limits": {"fee": (1.3, 20), "unit": (0.2, 9)} if seed % 2 else None,
    }
    family = Tariff(unit_cost=int(rng.integers(9)) / 5, ties=ties)
    scores = []
    for reads in (0, 10**9):
        monkeypatch.setattr(_tariffs, "_MAX_READS_PER_BUYER", reads)
        result = et.tune(family, values, **options)
        scores.append([result.score, *(each.score for each in result.baselines.values())])
    assert scores[0] == scores[1]


@pytest.mark.parametrize("step", [None, 1])
def test_a_stopped_search_has_a_true_bound(monkeypatch, step):
    values = seeded(0).integers(0, 4000, (150, 4)).cumsum(axis=1)
    best = et.tune(Tariff(2), values, step=step).score
    stop_after(monkeypatch, 0)
    result = et.tune(Tariff(2), values, step=step, time_limit=1)
    assert result.score <= best <= result.bound
    assert result.status == ("optimal" if result.score == result.bound else "time_limit")
    assert result.score == et.evaluate(Tariff(2), values, result.exact_params)


@pytest.mark.parametrize("menu", [3, 5])
def test_a_longer_menu_never_earns_less_under_a_time_limit(monkeypatch, menu):
    shorter = et.tune(Tariff(2), VALUES, step=1)
    run = MenuSearch.run

    def run_until_the_third(search):
        if "fee3" not in search.formulation.pinned:
            stop_after(monkeypatch, 0)
        run(search)

    monkeypatch.setattr(MenuSearch, "run", run_until_the_third)
    longer = et.tune(Tariff(menu), VALUES, step=1, time_limit=1000)
    assert longer.status == "time_limit"
    assert shorter.score <= longer.score < longer.bound


def test_many_additive_items_are_priced_apart():
    values = seeded(1).integers(0, 50, (30, 20))
    result = et.tune(ItemPrices([f"i{n}" for n in range(20)], demand="additive"), values, step=1)
    best = sum(max(price * (column >= price).sum() for price in column) for column in values.T)
    assert (result.score, result.status) == (Fraction(int(best), 30), "optimal")


@pytest.mark.parametrize("step", [None, 0.01])
@pytest.mark.parametrize("kind", [float, Decimal, Fraction])
def test_billions_with_cents_are_exact(kind, step):
    values = [[kind("9876543210.07")], [kind("9876543210.09")], [kind("0.1")]]
    assert 3 * et.tune(Tariff(), values, step=step).score == Fraction("19753086420.14")


def test_a_data_frame_goes_by_its_columns():
    frame = pd.DataFrame({"b": [5, 1], "name": ["x", "y"], "a": [0, 3]})
    assert et.tune(UNIT, frame).params == {"a": 3, "b": 5}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: et.tune(Tariff(), [[1e16]]), "15 digits"),
        (lambda: et.tune(Tariff(), [[0.1 + 0.2, 5]]), "round the values"),
        (lambda: et.tune(Tariff(), [[1e14]], step=1e-9), "larger step"),
        (lambda: et.tune(Tariff(), np.ones((2, 2000))), "rows are buyers"),
        (lambda: ItemPrices(list("abcdefghijk"), demand="bundles"), "limit of 10"),
        (lambda: Tariff(40), "at most 32"),
        (lambda: et.partition(Tariff(), np.arange(3000)[:, None]), "call tune"),
    ],
)
def test_limits(call, message):
    with pytest.raises(et.LimitError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: et.tune(Tariff(), [[1, np.nan]]), "buyer 0's value 1 is nan"),
        (lambda: et.tune(Tariff(), [[1, 2], [3]]), "differ in length"),
        (lambda: et.tune(Tariff(), []), "no buyers"),
        (lambda: et.tune(Tariff(), [1, 2]), "a row per buyer"),
        (lambda: et.tune(Tariff(), [["1"]]), "finite number"),
        (lambda: et.tune(Tariff(ties="worst"), [[1]]), "pass a step"),
        (lambda: et.tune(Tariff(), [[5]], limits={"fee": (0.2, 0.3)}, step=1), "no multiple"),
        (lambda: et.evaluate(Tariff(), [[1]], {"fee": -1, "unit": 0}), "outside"),
        (lambda: et.tune(UNIT, [[1, 2, 3]]), "need 2"),
        (lambda: et.tune(ItemPrices(["a"], demand="unit", supply=1), [[1]]), "market"),
        (lambda: ItemPrices(["a", "b"], demand="unit", supply={"a": 1}), "lacks a number for 'b'"),
        (lambda: ItemPrices("ab", demand="unit"), "list"),
        (lambda: Tariff(unit_cost=-1), "negative"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(et.InputError, match=message):
        call()
