"""What a result says and hands on: its baselines, its floats, its page and its reading."""

import pickle
from itertools import product

import pandas as pd
import pytest
from samples import seeded

import exactune as et
from exactune._results import record_of
from exactune.pricing import ItemPrices, Tariff, read_tariff_buyers

QUIET = {"n_jobs": 1, "progress": False}


@pytest.mark.parametrize("included", [2, [0, 2]])
def test_no_plan_that_gives_units_away_is_called_a_unit_price(included):
    result = et.tune(Tariff(2, included=included), [[10, 16, 19], [6, 12, 18]], step=1, **QUIET)
    assert list(result.baselines) == ["flat fee"]


@pytest.mark.parametrize("demand", ["unit", "additive"])
@pytest.mark.parametrize("count", [2, 5])
def test_no_bundles_is_the_best_shop_without_them(demand, count):
    items, values = list("abcde")[:count], seeded(count).integers(1, 6, (5, count))
    shop = ItemPrices(items, demand=demand, costs=1, bundles=["a+b"])
    baseline = et.tune(shop, values, step=1, gap=1, **QUIET).baselines["no bundles"]
    plain = et.tune(ItemPrices(items, demand=demand, costs=1), values, step=1, **QUIET)
    assert baseline.score == plain.score == et.evaluate(shop, values, baseline.params)


def test_a_cheap_bundle_is_no_part_of_one_price():
    shop = ItemPrices(["a", "b"], demand="additive", bundles=["a+b"])
    assert not et.tune(shop, [[5, 5]], step=1, limits={"a+b": (0, 3)}, **QUIET).baselines


@pytest.mark.parametrize(("cost", "included"), list(product([0, 1.5], [0, 1, 2])))
def test_the_floats_earn_what_the_fractions_do(cost, included):
    family, awkward = Tariff(unit_cost=cost, included=included), 0
    for seed in range(40):
        values = seeded(seed).integers(0, 12, (6, 7)).cumsum(axis=1)
        result = et.tune(family, values, **QUIET)
        awkward += any(100 % price.denominator for price in result.exact_params.values())
        for each in (result, *result.baselines.values()):
            assert float(et.evaluate(family, values, each.params)) == pytest.approx(each.score)
    assert awkward


def test_max_units_is_part_of_the_family(tmp_path):
    values, rivals = [[10, 18, 24.5], [4, 9, 30]], [{"fee": 12, "unit": 0}]
    result = et.tune(Tariff(max_units=2, rivals=rivals), values, **QUIET)
    assert result.score == et.tune(Tariff(rivals=rivals), [row[:2] for row in values]).score
    result.save(tmp_path / "r.json")
    for copy in (et.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(result))):
        assert "max_units=2" in repr(copy.family)
        assert max(each.quantity for each in copy.apply(values)) == 2
    with pytest.raises(et.InputError, match="above 0"):
        Tariff(max_units=0)


def test_a_result_that_kept_its_most_units_in_its_reading(tmp_path):
    result = et.tune(Tariff(), [[10, 18]], **QUIET)
    record_of(result).reading = {"values": "total", "max_units": 2, "decimal": ","}
    result.save(tmp_path / "r.json")
    loaded = et.load(tmp_path / "r.json")
    assert loaded.apply([[10, 18, 24.5]]) == loaded.apply({"v1": [10], "v2": [18], "v3": [24]})
    assert loaded.stable(examples=[[10, 18, 24.5]]) == result.stable()
    assert loaded.apply([[10, 18, 24]])[0].quantity == 2


def test_a_loaded_result_reads_a_frame_as_the_command_reads_its_file(command, tmp_path):
    frame = pd.DataFrame({"people": [3, 1], "one": [10, 10], "two": [2, 10]})
    frame.to_csv(path := tmp_path / "buyers.csv", index=False)
    saved = tmp_path / "r.json"
    command("tariff", path, "--values", "marginal", "--weight", "people", "--save", saved)
    printed = [line.split(",")[1] for line in command("apply", saved, path).stdout.split()[1:]]
    assert [str(each.quantity) for each in et.load(saved).apply(frame)] == printed == ["1", "2"]
    with pytest.raises(et.InputError, match="tuned on marginal values"):
        et.load(saved).apply([[10, 10]])
    assert et.load(saved).apply(read_tariff_buyers([[10, 20]], values="total"))[0].quantity == 2
    assert tmp_path.name not in saved.read_text()


def test_a_page_names_no_buyer(tmp_path):
    buyers = pd.DataFrame({"buyer": ["Annika", "Bogdan"], "v1": [10, 3.5]})
    result = et.tune(Tariff(), buyers, baseline={"fee": 1, "unit": 1})
    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "Who buys what" in page
    assert not any(name in page for name in ("Annika", "Bogdan", "buyer 1"))


@pytest.mark.parametrize(("cap", "is_warned"), [(5, True), (900, False)])
def test_only_a_cap_that_holds_a_price_down_is_pointed_out(cap, is_warned):
    result = et.tune(ItemPrices(["a"], demand="unit"), [[400]] * 2, step=1, limits={"a": (0, cap)})
    assert ("a wider range" in result.summary()) == is_warned
