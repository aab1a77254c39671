"""Allowances, bundles, rivals, shares and endings."""

import pickle
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from brute_force.price_lists import ITEM_FEATURES, TARIFF_FEATURES, random_case
from matplotlib.figure import Figure

import exactune as et
from exactune.clustering import Linkage
from exactune.pricing import ItemPrices, Tariff, profit_by_share, write_workbook

QUIET = {"n_jobs": 1, "progress": False}


def alone_in_pairs_and_together(features):
    return [*combinations(features, 1), *combinations(features, 2), tuple(features)]


CASES = [
    *((kind, each) for kind in (1, 2) for each in alone_in_pairs_and_together(TARIFF_FEATURES)),
    (3, ("included",)),
    (3, ("included", "offset")),
    (3, ("quantities",)),
    *(
        (kind, each)
        for kind in ("unit", "additive", "bundles")
        for each in alone_in_pairs_and_together(ITEM_FEATURES)
    ),
]


def check_against_enumeration(case):
    if (best := case.best()) is None:
        with pytest.raises(et.InputError, match="no prices reach a min_share"):
            et.tune(case.family, case.values, **case.options, **QUIET)
        return
    result = et.tune(case.family, case.values, **case.options, **QUIET)
    assert (result.status, result.score) == ("optimal", best)
    profit, share = case.at(result.exact_params)
    assert profit == best
    assert share >= case.min_share
    for price in result.exact_params.values():
        assert price == 0 or (price - Fraction(case.options["offset"])) % case.options["step"] == 0
    purchases = result.apply(case.values, params="optimum")
    weights = case.options["weights"]
    assert share * sum(weights) == np.dot(weights, [bool(each[0]) for each in purchases])


@pytest.mark.parametrize(("kind", "features"), CASES, ids=str)
def test_each_feature_and_each_pair_equals_enumeration(kind, features):
    rng = np.random.default_rng(CASES.index((kind, features)))
    for _ in range(3):
        check_against_enumeration(random_case(rng, kind, features))


def check_real_prices(case):
    options = {name: case.options[name] for name in ("weights", "limits")} | QUIET
    if (on_steps := case.best()) is None:
        return
    has_a_share_and_costs = case.min_share and any(cost for _, cost, _ in case.deals)
    try:
        result = et.tune(case.family, case.values, **options)
    except et.InputError as refusal:
        if has_a_share_and_costs and "needs a step" in str(refusal):
            return
        raise
    profit, share = case.at(result.exact_params)
    assert result.status == "optimal"
    assert result.score == profit >= on_steps
    assert share >= case.min_share
    if len(case.names) < 4 and not has_a_share_and_costs:
        assert et.tune(case.family, case.values, **options, method="walk").score == result.score


@pytest.mark.parametrize("kind", [1, 2, "unit", "additive", "bundles"])
def test_real_prices_equal_the_best_corner_of_all_cells(kind):
    rng = np.random.default_rng(0)
    for features in (
        ["included", "bundles", "min_share"],
        ["included", "pure", "rivals", "quantities"],
    ):
        for _ in range(2):
            check_real_prices(random_case(rng, kind, features, is_real=True))


@pytest.mark.parametrize("demand", ["unit", "additive"])
def test_rivals_and_endings_in_a_market_equal_the_best_plain_run(demand):
    family = ItemPrices(["a", "b"], demand=demand, supply=[1, 2], rivals=[{"a": 3, "a+b": 5}])
    ladder = [0, *np.arange(0.5, 7)]
    for markets in np.random.default_rng(0).integers(0, 7, (3, 2, 4, 2)):
        scores = [et.evaluate(family, markets, {"a": a, "b": b}) for a in ladder for b in ladder]
        assert et.tune(family, markets, step=1, offset=0.5, **QUIET).score == max(scores)


def test_a_buyer_pays_the_cheapest_way_to_get_what_they_take():
    family = ItemPrices(list("abc"), demand="additive", bundles=["b + a", ("b", "c")])
    prices = {"a": 9, "b": 9, "c": 3, "a+b": 5, "b+c": 11}
    bought = et.tune(family, [[1, 1, 1]], step=1).apply([[6, 0, 0], [4, 4, 4]], params=prices)
    assert bought == [(("a+b",), 5), (("c", "a+b"), 8)]
    assert et.evaluate(family, [[4, 4, 4]], {"a": 1, "b": 2, "c": 3}) == 6


def test_real_prices_are_refused_only_where_a_share_leaves_them_no_best():
    family = Tariff(unit_cost=5, min_share=1)
    assert et.tune(family, [[10], [6]]).score == 1
    with pytest.raises(et.InputError, match="needs a step"):
        et.tune(family, [[10], [4]])
    assert et.tune(family, [[10], [4]], step=0.01).score == Fraction("-1.01")


@pytest.mark.parametrize("seconds", [1e-4, 0.1])
def test_a_stopped_search_keeps_to_the_share_and_the_ending(seconds):
    values = np.sort(np.random.default_rng(0).integers(1, 99, (200, 8)))[:, ::-1].cumsum(axis=1)
    family = Tariff(4, included=[0, 2, 4, 6], min_share=0.95, unit_cost=20)
    result = et.tune(family, values, step=1, offset=0.99, time_limit=seconds, **QUIET)
    assert result.status == "time_limit"
    assert sum(each.quantity > 0 for each in result.apply(values)) >= 190
    assert all(x == 0 or x % 1 == Fraction("0.99") for x in result.exact_params.values())


def test_a_baseline_that_serves_too_few_is_neither_the_answer_nor_the_advice():
    values, baseline = [[10], [2]] * 5, {"fee": 10, "unit": 0}
    result = et.tune(Tariff(min_share=1), values, step=1, baseline=baseline, **QUIET)
    assert (result.score, result.baselines["baseline"].score) == (2, 5)
    # At 2, half of the buyers are indifferent, so the advice is a step lower.
    assert sum(result.advice().params.values()) == 1


@pytest.mark.parametrize(
    "family",
    [
        Tariff(2, included=[1, 2], rivals={"Z": {"fee": 1, "unit": 6.5}}, min_share=0.5),
        ItemPrices(list("abc"), demand="additive", bundles=["a+b"], alone=False, rivals=[{"c": 3}]),
    ],
    ids=["tariff", "items"],
)
def test_a_result_survives_saving_and_pickling(family, tmp_path):
    values = [[10, 16, 19], [6, 12, 18], [7, 12, 16]]
    result = et.tune(family, values, step=1, offset=0.99, **QUIET)
    result.save(tmp_path / "result.json")
    for copy in (et.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result))):
        assert (copy, repr(copy.family)) == (result, repr(family))
        assert copy.apply(values) == result.apply(values)
        assert profit_by_share(copy, examples=values) == profit_by_share(result)


@pytest.mark.parametrize("kind", [1, "unit", "additive"])
def test_the_curve_of_profit_by_share_equals_enumeration(kind):
    rng = np.random.default_rng(1)
    for features in ([], [], ["rivals", "offset"], ["included", "bundles"]):
        case = random_case(rng, kind, features)
        curve = profit_by_share(et.tune(case.family, case.values, **case.options, **QUIET))
        for twentieths in range(21):
            case.min_share = Fraction(twentieths, 20)
            reaching = [point.score for point in curve.points if point.share >= case.min_share]
            assert max(reaching, default=None) == case.best()
        for point in curve.points:
            assert case.at(point.params) == (point.score, point.share)


def test_the_curve_is_drawn_in_totals_and_is_on_the_page(tmp_path):
    family = Tariff(min_share=0.8, rivals={"<Z>": {"fee": 11, "unit": 0}})
    result = et.tune(family, [[10], [4]], weights=[30, 10], step=1, **QUIET)
    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert 'aria-label="Profit against the share served"' in page
    assert "&lt;Z&gt;" in page.partition("Who buys from whom")[2]
    curve, axes = profit_by_share(result), Figure().add_subplot()
    assert curve.plot(axes) is axes.figure
    assert axes.lines[0].get_xydata().tolist() == [[75, 300], [100, 160]]
    assert pickle.loads(pickle.dumps(curve)) == curve


def test_the_workbook_of_a_result(tmp_path):
    buyers = pd.DataFrame({"buyer": ["=1+1", "Bo"], "v1": [10, 3], "v2": [12, 4]})
    result = et.tune(Tariff(included=2), buyers, weights=[2, 1], baseline={"fee": 3, "unit": 1})
    write_workbook(result, tmp_path / "prices.xlsx", params="optimum")
    sheets = pd.read_excel(
        tmp_path / "prices.xlsx", sheet_name=None, index_col=0, engine="openpyxl"
    )
    assert sheets["Price list"].loc["fee"].tolist() == [12, 3, 9, 2]
    assert sheets["Comparison"].loc["total profit", "present prices"] == 9
    assert sheets["Buyers"].loc["=1+1"].tolist() == [2, "us", "2 units", 12, "us", "2 units", 3]
    with pytest.raises(et.InputError, match=r"ends in \.xlsx"):
        write_workbook(result, tmp_path / "prices.csv")


def test_the_workbook_lists_the_advised_prices(tmp_path):
    buyers = np.random.default_rng(0).integers(1, 40, (12, 2)).cumsum(axis=1)
    best = et.tune(Tariff(), buyers, step=1).params
    result = et.tune(Tariff(), buyers, step=1, baseline=best | {"fee": best["fee"] / 2})
    write_workbook(result, tmp_path / "prices.xlsx")
    sheets = pd.read_excel(tmp_path / "prices.xlsx", None, index_col=0, engine="openpyxl")
    assert sheets["Price list"]["advised prices"].to_dict() == result.advice().params != best
    assert sheets["Comparison"].loc["total profit", "best prices"] == 12 * result.score


def items(**options):
    return ItemPrices(["a", "b"], demand="additive", **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tariff(included=-1), "negative"),
        (lambda: Tariff(included="2"), "a finite number"),
        (lambda: Tariff(2, included=[1, 2, 3]), "one per tariff"),
        (lambda: Tariff(min_share=60), "0.6 for 60%"),
        (lambda: Tariff(rivals={"fee": 1, "unit": 2}), "a list of price lists"),
        (lambda: Tariff(rivals=[{"fee": 1}]), "rival 1: .* 'fee' and 'unit'"),
        (lambda: Tariff(rivals=[{"fee": -1, "unit": 1}]), "negative"),
        (lambda: items(bundles=["a+c"]), "'c' is none of the items"),
        (lambda: items(bundles=["a", "b"]), "two or more"),
        (lambda: items(bundles=["a+b", "b+a"]), "twice"),
        (lambda: items(alone=False), "pass bundles"),
        (lambda: items(rivals=[{"c": 1}]), "none of the items"),
        (lambda: items(bundles=["a+b"], supply=1), "supply cannot be combined with bundles"),
        (lambda: items(min_share=0.5, supply=1), "supply cannot be combined with min_share"),
        (lambda: profit_by_share(et.tune(items(supply=1), [[[1, 2]]])), "supply cannot"),
        (lambda: profit_by_share(Tariff()), "the result of tuning"),
        (lambda: et.tune(Tariff(), [[1]], offset=0.99), "pass one too"),
        (lambda: et.tune(Tariff(min_share=1), [[1], [0]]), "only 50% of the buyers"),
        (lambda: et.tune(Tariff(min_share=1, unit_cost=1), [[2]], method="walk"), "the method"),
        (lambda: et.tune(Linkage(["single", "ward"]), [], step=1, offset=0.5), "is for prices"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(et.InputError, match=message):
        call()
