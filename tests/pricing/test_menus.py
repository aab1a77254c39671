from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from samples import seeded

import exactune as et
from exactune._results import definition_of
from exactune._solve import _effort
from exactune.geometry.internal import contains
from exactune.pricing import Tariff
from exactune.pricing._family import _tariff
from exactune.pricing._solvers import _tariffs
from exactune.pricing._solvers._tariffs import divisions


def best_by_grid(values, menu, fees, units, cost, ties):
    quantities = np.arange(values.shape[1] + 1)
    lines = [(fee + unit * quantities) * (quantities > 0) for fee, unit in product(fees, units)]
    menus = np.array(list(combinations_with_replacement(range(len(lines)), menu)))
    # A row per quantity, since NumPy takes the maximum of a few long rows far sooner.
    payments = np.array(lines).T[:, menus.T].min(axis=1).copy()
    profits = payments - cost * quantities[:, None]
    sign = 1 if ties == "seller" else -1
    total = 0
    for row in values:
        utility = np.append(0, row)[:, None] - payments
        tied = utility == utility.max(axis=0)
        total += sign * np.where(tied, sign * profits, -(10**9)).max(axis=0)
    return Fraction(int(total.max()), len(values))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("ties", ["seller", "worst"])
@pytest.mark.parametrize(("menu", "quantities"), [*product([2, 3], range(1, 9)), (4, 7), (4, 9)])
def test_menus_within_limits_agree_with_a_grid(monkeypatch, menu, quantities, ties, seed):
    monkeypatch.setattr(_tariffs, "_TURN_WORK", 500)
    rng = seeded(seed, menu, quantities)
    extra = rng.integers(-1, 7, (12, quantities))
    values = (np.sort(extra)[:, ::-1] if seed % 2 else extra).cumsum(axis=1)
    least_fee, least_unit, cost = rng.integers(0, 2, 3).tolist()
    fees, units = range(least_fee, 17 - 2 * menu), range(least_unit, 5)
    family = Tariff(menu, unit_cost=cost, ties=ties)
    ends = [(fees[0], fees[-1] + 0.5), (units[0], units[-1])] * menu
    limits = dict(zip(definition_of(family).space.names, ends, strict=True))
    result = et.tune(family, values, step=1, limits=limits, time_limit=1000)
    assert result.score == result.bound == best_by_grid(values, menu, fees, units, cost, ties)
    assert contains(result.space, result.exact_params)
    assert all(price.denominator == 1 for price in result.exact_params.values())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("menu", "shape", "step"), [*product([2], [(25, 3), (20, 7)], [None, 1, 7]), (3, (4, 5), 1)]
)
def test_searching_by_runs_agrees_with_searching_whole_menus(monkeypatch, menu, shape, step, seed):
    values = np.sort(seeded(seed, 7).integers(0, 60 // menu, shape))[:, ::-1].cumsum(axis=1)
    family = Tariff(menu, unit_cost=seed)
    by_runs = et.tune(family, values, step=step)
    near = et.tune(family, values, step=step, gap=0.05)
    for module in (_tariffs, _tariff):
        monkeypatch.setattr(module, "are_divisible", lambda _: False)
    whole = et.tune(family, values, step=step)
    assert by_runs.score == by_runs.bound == whole.score == whole.bound
    assert near.score <= whole.score <= near.bound <= near.score * Fraction(105, 100)


@pytest.mark.parametrize("quantities", [4, 7])
def test_a_gap_spares_only_the_shorter_menus_that_are_out_of_reach(monkeypatch, quantities):
    values = np.sort(seeded(8).integers(0, 1000, (60, quantities)))[:, ::-1].cumsum(axis=1)
    proved = et.tune(Tariff(2), values, step=1).score
    assert et.tune(Tariff(3), values, step=1, gap=0.5).score >= proved
    monkeypatch.setattr(_tariff, "_SHORTER_MENU_WORK", 1e-6)
    monkeypatch.setattr(_tariffs, "_TURN_WORK", 500)
    monkeypatch.setattr(_effort, "_LEAST_PIECE", 1e-6)
    hasty = et.tune(Tariff(3), values, step=1, gap=0.5)
    assert hasty.status == "gap"
    assert et.tune(Tariff(), values, step=1).score <= hasty.score < proved <= hasty.bound


@pytest.mark.parametrize(("quantities", "tariffs"), [(4, 2), (9, 2), (9, 3), (9, 4)])
def test_the_divisions_are_all_ways_to_give_each_tariff_a_run(quantities, tariffs):
    in_order = combinations_with_replacement(range(tariffs), quantities)
    runs = [list(each) for each in in_order if min(map(each.count, range(tariffs))) >= 2]
    assert sorted(divisions(quantities, tariffs)) == runs
