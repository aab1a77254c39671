"""Tariffs for listed quantities, such as 0.5, 1, 2 and 5 GB, and the headers that name them."""

import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from brute_force.pricing import Shop, random_values
from samples import seeded

import exactune as et
from exactune.pricing import Tariff, read_tariff_buyers, read_tariff_rivals

HALF = Fraction(1, 2)
QUIET = {"n_jobs": 1, "progress": False}
VALUES = [[10, 16, 25], [6, 12, 13], [7, 9, 9]]


def shop_of(rng, ties):
    listed = [Fraction(3, 10), HALF, 1, 2, 5] if rng.random() < 0.5 else [1, 2, 3, 5, 10]
    quantities = sorted(rng.permutation(listed)[:3].tolist())
    values, cost = random_values(rng, 5, 3, 7), int(rng.integers(0, 3))
    buyers = [
        [[([0, 0], 0), *(([1, q], value) for q, value in zip(quantities, row, strict=True))]]
        for row in values
    ]
    family = Tariff(unit_cost=cost, ties=ties, quantities=quantities)
    return Shop(family, values, ["fee", "unit"], [0, cost], buyers, None, ties)


@pytest.mark.parametrize(("seed", "ties"), list(product(range(8), ["seller", "worst"])))
def test_whole_prices_equal_enumeration(seed, ties):
    shop = shop_of(seeded(seed), ties)
    result = et.tune(shop.family, shop.examples, step=1, **QUIET)
    best = max(map(shop.profit, product(range(9), range(26))))
    assert result.score == shop.profit(list(result.exact_params.values())) == best


@pytest.mark.parametrize("seed", range(6))
def test_real_prices_equal_the_best_vertex(seed):
    shop = shop_of(seeded(seed, 1), "seller")
    best = max(map(shop.profit, shop.vertices([((1, 0), 0), ((0, 1), 0)])))
    for method in ("auto", "walk", "sweep"):
        assert et.tune(shop.family, shop.examples, method=method, **QUIET).score == best


def read(tmp_path, header, rows="10;16;25\n6;12;13\n7;9;9\n", **options):
    (path := tmp_path / "buyers.csv").write_text(f"{header}\n{rows}", "utf-8")
    return read_tariff_buyers(path, values="total", **options)


@pytest.mark.parametrize(
    ("header", "quantities"),
    [
        ("1 GB;2 GB;5 GB", (1, 2, 5)),
        ("1;2;5", (1, 2, 5)),
        ("v1;v2;v5", (1, 2, 5)),
        ("wtp_1gb;wtp_2GB;WTP_5gb", (1, 2, 5)),
        ("1 person;2 people;5 people", (1, 2, 5)),
        ("Basic 2 GB (€);Plus 3 GB (€);Max 4 GB (€)", (2, 3, 4)),
        ("Q7: 1 GB for 30 days;Q8: 2 GB for 30 days;Q9: 5 GB for 30 days", (1, 2, 5)),
        ("0.5GB;1GB;2.5GB", (HALF, 1, 5 * HALF)),
        ("0,5 GB;1 GB;2 GB", (HALF, 1, 2)),
        (".5 GB;1.0 GB;2.0 GB", (HALF, 1, 2)),
        ("100 calls;500 calls;1,000 calls", (100, 500, 1000)),
        ("500 calls;1 000 calls;10 000 calls", (500, 1000, 10_000)),
        ("v1;v2;v3", None),
        ("Q3_1;Q3_4;Q3_5", None),
        ("small;medium;large", None),
    ],
)
def test_a_header_gives_the_quantities(tmp_path, header, quantities):
    buyers = read(tmp_path, header)
    assert (buyers.quantities, buyers.values.tolist()) == (quantities, VALUES)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("500 MB;1 GB;2 GB", "different units, 'gb', 'mb'"),
        ("500;1k;2k", "different units"),
        ("Q3;Q7;Q9", "may not be quantities"),
        ("wtp 2021;wtp 2022;wtp 2023", "may not be quantities"),
        ("v0_5;v1;v2", "do not each name one quantity"),
        ("½ GB;1 GB;2 GB", "do not each name one quantity"),
        ("1-2 GB;3-5 GB;6-10 GB", "do not each name one quantity"),
        ("1 GB;5 GB;Unlimited", "'Unlimited' names no quantity"),
        ("1.000 kWh;2.500 kWh;5.000 kWh", "decimal mark"),
        ("1,000 calls;100 calls;500 calls", "decimal mark"),
        ("1 GB;2 GB;2.0 GB", "a quantity twice"),
    ],
)
def test_an_unclear_header_is_refused_until_the_quantities_are_given(tmp_path, header, message):
    with pytest.raises(et.InputError, match=message):
        read(tmp_path, header)
    buyers = read(tmp_path, header, quantities=[0.5, 1, 2])
    assert (buyers.quantities, buyers.values.tolist()) == ((HALF, 1, 2), VALUES)


def test_a_quantity_whose_cells_are_no_numbers_is_not_dropped(tmp_path):
    with pytest.raises(et.InputError, match="column '1 GB' holds '4 a month'"):
        read(tmp_path, "1 GB;2 GB;5 GB", "4 a month;6;9\n3 a month;5;8\n")


def test_bare_numbers_that_may_be_a_buyer_are_refused(tmp_path):
    with pytest.raises(et.InputError, match="row 1 may be a buyer"):
        read(tmp_path, "5;10;20")
    assert len(read(tmp_path, "5;10;15")) == 4
    assert len(read(tmp_path, "5;10;15", quantities=[5, 10, 15])) == 3


def test_a_result_keeps_the_quantities_of_its_header(tmp_path):
    frame = pd.DataFrame(VALUES, columns=["0.5 GB", "2 GB", "5 GB"])
    result = et.tune(Tariff(included=0.5, max_units=2.5), frame, step=1, **QUIET)
    result.save(tmp_path / "r.json")
    prices = {"fee": 1, "unit": 3}
    for copy in (result, et.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(result))):
        assert "included=[0.5], max_units=2.5, quantities=[0.5, 2]" in repr(copy.family)
        for new in (frame, [row[:2] for row in VALUES], read_tariff_buyers(frame)):
            bought = [(2, 1, 11 * HALF), (2, 1, 11 * HALF), (HALF, 1, 1)]
            assert copy.apply(new, params=prices) == bought
        assert copy.stable(examples=frame) == result.stable()
        with pytest.raises(et.InputError, match=r"for 1, 2 units, but .* are 0.5, 2"):
            copy.apply({"1 GB": [3], "2 GB": [4]})


def test_columns_that_were_listed_for_1_2_3_units_stay_so(tmp_path):
    frame = pd.DataFrame(VALUES, columns=["1 GB", "2 GB", "5 GB"])
    assert read_tariff_buyers(frame, columns=list(frame)).quantities == (1, 2, 5)
    result = et.tune(Tariff(), read_tariff_buyers(frame, columns=list(frame), quantities=[1, 2, 3]))
    assert result.apply(frame, params={"fee": 0, "unit": 1})[0].quantity == 3


def test_a_rivals_allowance_is_read_in_any_form():
    menu = {"Z": {"fee1": 9, "unit1": 2, "included1": 5, "fee2": 0, "unit2": 4}}
    rows = {"rival": ["Z", "Z"], "fee": [9, 0], "price per GB": [2, 4]}
    for title, cells in [("included", [5, None]), ("Data allowance", ["5 GB", "0"])]:
        assert read_tariff_rivals(rows | {title: cells}) == menu
    assert read_tariff_rivals(rows | {"frei": [5, 0]}, included="frei") == menu
    assert read_tariff_rivals({"rival": ["Z"]} | {n: [x] for n, x in menu["Z"].items()}) == menu


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantities": [1, 5, 2]}, "must rise"),
        ({"quantities": [0, 1, 2]}, "above 0"),
        ({"quantities": "1,2,5"}, "must be a list"),
        ({"quantities": [1, 2]}, "3 values, but the quantities are 1, 2"),
        ({"quantities": [2, 3, 5], "max_units": 1}, "below all the quantities"),
        ({"quantities": [1e-20, 1, 2]}, "17 digits"),
        ({"rivals": [{"fee": 1, "unit": 1, "included2": 1}]}, "any 'included'"),
    ],
)
def test_bad_quantities_are_refused(options, message):
    with pytest.raises(et.InputError, match=message):
        et.tune(Tariff(**options), VALUES, step=1)


@pytest.mark.parametrize(
    "buyers",
    [
        {"1 GB": [5, 9], "5 GB": [8, 20]},
        {"buyer": ["Al", "Al"], "quantity": ["1 GB", "5 GB"], "value": [5, 8]},
    ],
)
@pytest.mark.parametrize("allowance", [{"included": ["500 MB"]}, {"included MB": [500]}])
def test_a_rival_that_counts_in_another_unit_is_refused(buyers, allowance):
    rivals = read_tariff_rivals({"rival": ["Net"], "fee": [5], "unit": [3]} | allowance)
    with pytest.raises(et.InputError, match=r"mix 'GB'.* 'MB'"):
        et.evaluate(Tariff(rivals=rivals), buyers, {"fee": 1, "unit": 1})


@pytest.mark.parametrize(("seed", "ties"), list(product(range(6), ["seller", "worst"])))
def test_a_menu_with_allowances_and_a_rival_equals_enumeration(seed, ties):
    rng = seeded(seed, 2)
    quantities = np.sort(rng.permutation([0.5, 1, 2, 3, 5])[:4])
    values, cost = rng.integers(0, 3, (6, 4)).cumsum(axis=1), rng.choice([0, 0.5])
    included, rival = rng.choice([0, 0, 1, 2], 2), {"fee": 3, "unit": 1, "included": 1.5}
    elsewhere = (values - 3 - (quantities - 1.5).clip(0)).max(axis=1).clip(0)

    # The payments are by menu and option, and the utilities by menu, buyer and option.
    menus = np.array(list(product(range(10), range(6), repeat=2))).reshape(-1, 2, 2, 1)
    paid = (menus[:, :, 0] + menus[:, :, 1] * (quantities - included[:, None]).clip(0)).min(axis=1)
    profits = np.pad(paid - cost * quantities, [(0, 0), (1, 0)])[:, None]
    utilities = np.pad(values - elsewhere[:, None] - paid[:, None], [(0, 0), (0, 0), (1, 0)])
    tied = np.where(utilities == utilities.max(axis=2, keepdims=True), profits, np.nan)
    totals = (np.nanmax if ties == "seller" else np.nanmin)(tied, axis=2).sum(axis=1)

    family = Tariff(2, unit_cost=cost, ties=ties, included=included, rivals=[rival])
    table = {f"{q:g} GB": column for q, column in zip(quantities, values.T, strict=True)}
    limits = {"unit1": (0, 5), "unit2": (0, 5)}
    assert et.tune(family, table, step=1, limits=limits, **QUIET).score * 6 == totals.max()
