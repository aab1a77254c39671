"""Each of the paper's methods against the default."""

import json
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import pytest
from brute_force.pricing import KINDS as SHOPS
from brute_force.pricing import random_shop, random_values
from samples import KINDS, random_components, random_examples, random_pair, seeded, shares_by_score
from stops import on_each_check

import exactune as et
from exactune._results import definition_of
from exactune.alignment import Aligner, Pair
from exactune.clustering import Linkage
from exactune.pricing import ItemPrices, Tariff

PRICING = json.loads((Path(__file__).parents[1] / "known" / "pricing.json").read_text())["cases"]


def assert_agrees(family, examples, method, **options):
    cells = et.partition(family, examples, method=method, **options)
    assert shares_by_score(cells) == shares_by_score(et.partition(family, examples, **options))
    assert all(cells.at(cell.point) == cell for cell in list(cells)[:20])
    result, default = (et.tune(family, examples, method=m, **options) for m in (method, "auto"))
    assert (result.score, result.bound, result.status) == (default.score, default.score, "optimal")
    return cells


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("method", ["walk", "execution_tree"])
def test_linkage(method, seed):
    rng = seeded(seed)
    family = Linkage(random_components(rng, 1 + seed % 4), cut=["best", "count"][seed % 2])
    examples = random_examples(rng, 1 + seed % 3, 7, KINDS[seed // 3])
    assert_agrees(family, examples, method, weights=range(1, len(examples) + 1))


ALIGNERS = {
    "spaces": {"matrix": None, "open": 0},
    "spaces and mismatches": {"matrix": None, "open": 0, "mismatch": (0, 2)},
    "gaps": {"matrix": None, "open": (0, 4), "extend": (0, 2)},
    "one gap cost": {"matrix": "BLOSUM62", "extend": 1},
    "local": {"matrix": None, "match": 2, "mismatch": (0, 3), "open": (0, 2), "mode": "local"},
    "local, one cost": {"matrix": "NUC.4.4", "open": 0, "extend": (0, 9), "mode": "local"},
    "ends": {"matrix": None, "open": 1, "extend": (0, 2), "end_open": 0, "end_extend": (0, 2)},
    "free ends": {"matrix": "NUC.4.4", "extend": 1, "end_open": 0, "end_extend": 0},
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("model", ALIGNERS)
def test_aligner(model, seed):
    rng = seeded(seed)
    family = Aligner(**ALIGNERS[model], ties=["worst", "best"][seed % 2])
    pairs = [random_pair(rng, 9) for _ in range(1 + seed // 2)]
    methods = ["walk", "execution_dag"] + ["ray_search"] * (
        len(definition_of(family).space.names) == 1
    )
    for method in methods:
        cells = assert_agrees(family, pairs, method)
        if len(pairs) == 1:
            features = (
                {tuple(cell.outcome.features.values()): cell.share for cell in each}
                for each in (cells, et.partition(family, pairs))
            )
            assert next(features) == next(features)


@pytest.mark.parametrize("method", ["execution_dag", "ray_search"])
@pytest.mark.parametrize("sequences", [("", ""), ("", "ACG"), ("A", "A")])
def test_trivial_pairs(sequences, method):
    family = Aligner(None, open=1)
    assert len(et.partition(family, [Pair.unaligned(*sequences)], method=method)) == 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", SHOPS)
def test_prices_by_the_walk(kind, seed):
    shop = random_shop(seeded(seed, 7), kind, top=2)
    assert_agrees(shop.family, shop.examples[:2], "walk")


@pytest.mark.parametrize(
    "case", [c for c in PRICING if c.get("items") == 2], ids=lambda c: c["name"]
)
def test_the_walk_finds_optima_that_lie_in_no_open_cell(case):
    family = ItemPrices(["a", "b"], demand="bundles", supply=1)
    result = et.tune(family, case["values"], method="walk")
    assert result.score * len(case["values"]) == Fraction(case["profit"])


@pytest.mark.parametrize("seed", range(40))
def test_one_tariff_by_the_sweep(seed):
    rng = seeded(seed, 8)
    values = random_values(rng, rng.integers(1, 9), rng.integers(1, 5), rng.choice([4, 12, 99]))
    values[0][0] += 3
    options = {"limits": {"fee": (1, 50)}, "where": [({"fee": 1, "unit": 2}, "<=", 9)]}
    family, options = Tariff(unit_cost=seed % 3), options if seed % 4 == 0 else {}
    cells = assert_agrees(family, values, "sweep", **options)
    walked = et.partition(family, values, method="walk", **options)
    assert Counter(cell.share for cell in cells) == Counter(cell.share for cell in walked)


@pytest.mark.parametrize("method", ["auto", "walk", "ray_search"])
def test_neighbours_along_one_parameter(method):
    pairs = [random_pair(seeded(seed), 30) for seed in range(2)]
    cells = et.partition(Aligner(None, open=0), pairs, method=method)
    ordered = sorted(cells, key=lambda cell: cell.point["extend"])
    edges = {(cell, other) for cell in cells for other in cell.neighbours}
    assert len(ordered) > 2
    assert edges == {*pairwise(ordered), *pairwise(reversed(ordered))}


def test_a_stopped_method_gives_a_true_bound(monkeypatch):
    values = seeded(0).integers(0, 99, (9, 3)).cumsum(axis=1)
    examples = random_examples(seeded(0), 2, 9)
    best = et.tune(Tariff(), values).score, et.tune(Linkage(["ward", "single"]), examples).score

    def interrupt():
        raise KeyboardInterrupt

    on_each_check(monkeypatch, interrupt)
    priced = et.tune(Tariff(), values, method="sweep")
    assert priced.score <= best[0] <= priced.bound
    linked = et.tune(Linkage(["ward", "single"]), examples, method="execution_tree")
    assert (linked.bound <= best[1] <= linked.score, linked.status) == (True, "interrupted")


PAIRS = [Pair("AC-GT", "ACTG-")]


@pytest.mark.parametrize(
    ("family", "examples", "options", "message"),
    [
        (Aligner(), PAIRS, {"method": "sweep"}, "'auto', 'walk', 'execution_dag', 'ray_search'"),
        (Aligner(), PAIRS, {"method": "ray_search"}, "one free parameter.*'execution_dag'"),
        (Aligner(), PAIRS, {"method": "walk", "step": 1}, "leave out the step"),
        (Aligner(), [Pair("A" * 300, "A" * 300)], {"method": "execution_dag"}, "use 'auto'"),
        (Tariff(2), [[1]], {"method": "sweep"}, "'auto', 'walk'$"),
        (Tariff(), [[1]], {"method": "sweep", "limits": {"fee": (0, 0)}}, "'walk'"),
        (Linkage(["ward"]), [], {"method": "execution_dag"}, "'execution_tree'"),
    ],
)
def test_a_method_that_does_not_fit_is_refused(family, examples, options, message):
    with pytest.raises(et.InputError, match=message):
        et.tune(family, examples, **options)
