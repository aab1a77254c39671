import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import DATA
from stops import with_little_work

import exactune as et
from exactune.pricing import ItemPrices, Tariff, _presentation
from exactune.pricing._amounts import money

EXAMPLES = Path(__file__).parents[2] / "examples"
CLIMBERS = pd.read_csv(EXAMPLES / "simulated_climbers.csv", index_col="buyer").head(30)
DRINKS = pd.read_csv(EXAMPLES / "simulated_drinks.csv", index_col="segment").head(12)
NAMES = ["coffee", "cocoa", "tea"]
LONG = CLIMBERS.set_axis(range(1, 7), axis=1).stack().rename_axis(["buyer", "quantity"])


def assert_same(printed, result):
    assert (printed["params"], printed["score"]) == (result.params, float(result.score))
    assert printed["status"] == "optimal"


def test_every_form_of_table_gives_the_librarys_answer(json_of):
    expected = et.tune(Tariff(unit_cost=1.5), CLIMBERS, step=0.01)
    marginal = CLIMBERS.diff(axis=1).fillna(CLIMBERS).round(2)
    CLIMBERS.iloc[:, ::-1].assign(age=40, note="x").to_csv("wide.csv")
    CLIMBERS.to_csv("german.csv", sep=";", decimal=",")
    CLIMBERS.set_axis(range(1, 7), axis=1).to_csv("numbered.csv", index=False)
    CLIMBERS.set_axis(range(1, 7), axis=1).rename_axis("who").to_csv("named.csv")
    np.savetxt("bare.txt", CLIMBERS)
    marginal.to_csv("marginal.csv", float_format="$%.2f")
    marginal.cumsum(axis=1).to_excel("formulas.xlsx")
    LONG.rename("value").sample(frac=1, random_state=0).reset_index().to_csv("long.csv")
    LONG.rename_axis(["kunde", "menge"]).rename("wert").to_csv("lang.csv")
    for line in (
        "wide.csv --values total",
        "german.csv --values total",
        "numbered.csv --values total",
        "named.csv --values total",
        "bare.txt --values total",
        "marginal.csv --values marginal",
        "formulas.xlsx --values total",
        "long.csv --values total",
        "lang.csv --values total --form long",
    ):
        assert_same(json_of(f"tariff {line} --unit-cost 1.50"), expected)
    assert json_of("tariff wide.csv --values total")["unused_columns"] == ["buyer", "age", "note"]


def test_every_form_gives_the_same_quantities(json_of):
    values = [[10, 16, 25], [6, 12, 13], [7, 9, 9]]
    expected = et.tune(Tariff(unit_cost=1, quantities=[0.5, 2, 5]), values, step=0.01)
    frame = pd.DataFrame(values, columns=["0.5 GB", "2 GB", "5 GB"]).rename_axis("buyer")
    long = frame.reset_index().melt("buyer", var_name="quantity")
    frame.iloc[:, ::-1].assign(age=40).to_csv("wide.csv")
    frame.diff(axis=1).fillna(frame).to_csv("steps.csv")
    frame.set_axis(["s", "m", "l"], axis=1).to_csv("sizes.csv")
    long.to_csv("named.csv", index=False)
    long.assign(quantity=long["quantity"].str[:-3]).to_csv("long.csv", index=False)
    for file in ("wide.csv", "long.csv", "named.csv", "sizes.csv --quantities 0.5,2,5"):
        assert json_of(f"tariff {file} --values total --unit-cost 1")["score"] == float(
            expected.score
        )
    assert json_of("tariff steps.csv --values marginal --unit-cost 1")["params"] == expected.params
    assert et.tune(Tariff(unit_cost=1), frame, step=0.01) == expected


def test_a_survey_is_read_by_its_rule(json_of):
    Path("survey.csv").write_text(
        "id,price,quantity\n1,1,3\n1,4,2\n1,2,1.5\n1,6,0\n2,1,2\n2,2,2\n2,4,2\n2,6,1\n3,1,0\n"
    )
    totals = np.array([[4, 5, 6], [6, 10, 10], [0, 0, 0]])
    assert_same(json_of("tariff survey.csv"), et.tune(Tariff(), totals, step=0.01))
    assert json_of("tariff survey.csv --method sweep")["total_profit"] == 12
    capped = json_of("tariff survey.csv --max-units 1 --real")
    assert_same(capped, et.tune(Tariff(), totals[:, :1]))


@pytest.mark.skipif(not (DATA / "pricing").is_dir(), reason="the public survey is absent")
@pytest.mark.parametrize(
    ("file", "scale"),
    [("apt_full_long.csv --max-units 10", 1), ("apt_total_values_cents.csv --values total", 100)],
)
def test_the_public_survey(json_of, file, scale):
    line = f"tariff {DATA / 'pricing' / file} --step {scale / 100}"
    printed = json_of(line)
    assert printed["params"] == {"fee": 15 * scale, "unit": 2.5 * scale}
    assert printed["total_profit"] == 15_605 * scale
    assert printed["total_profit_under_worst_ties"] == 14_665 * scale


def test_the_output_shows_gains_purchases_and_worst_ties(command, json_of):
    Path("few.csv").write_text("segment,size,1,2\na,3,10,12\nb,1,10,20\nc,2,1,1\n")
    line = "tariff few.csv --values total --weight size --baseline fee=1,unit=5 --no-validate"
    printed = " ".join(command(*line.split()).stdout.split())
    for part in (
        "Proved optimal",
        "optimum 8.33333 50.00",
        "flat fee 8 48.00 2.00 (+4.2%) fee=12, unit=0",
        "unit price 8.33333 50.00 0.00 (+0.0%) fee=0, unit=10",
        "your present setting 4.83333 29.00 21.00 (+72.4%)",
        "nothing 2 33% 0.00 1 unit 3 50% 10.00 2 units 1 17% 20.00",
        "the optimum earns 0.00.",
        "fee=0, unit=9.99, which earn 49.95 (proved)",
    ):
        assert part in printed
    scored = json_of("tariff few.csv --values total --as-given --at fee=1,unit=5")
    assert (scored["total_profit"], scored["worst_ties"]) == (17, None)
    assert "with --weight" in command("tariff", "few.csv", "--values", "total").stderr


def test_a_stopped_second_search_never_earns_less_than_the_first_prices(json_of, monkeypatch):
    Path("data.csv").write_text("v1\n10\n20\n20\n20\n30\n")
    search = _presentation._best_under_worst_ties
    poor = {"setting": {"fee": 1, "unit": 0}, "score": Fraction(1), "status": "time_limit"}
    monkeypatch.setattr(
        _presentation, "_best_under_worst_ties", lambda *given: replace(search(*given), **poor)
    )
    printed = json_of("tariff data.csv --values total")
    assert printed["worst_ties"]["total_profit"] == printed["total_profit_under_worst_ties"] == 20
    assert printed["worst_ties"]["params"] == printed["params"]


def test_rare_purchases_share_one_row_but_not_in_json(command, json_of):
    values = np.minimum.outer([*range(1, 10), 9, 9, 1], range(1, 10)) * 5
    pd.DataFrame(values, columns=[f"v{k}" for k in range(1, 10)]).to_csv("data.csv", index=False)
    line = "tariff data.csv --values total --at fee=0,unit=1"
    printed = " ".join(command(*line.split()).stdout.split())
    assert "4 units 1 8% 4.00 9 units 3 25% 9.00 4 rarer purchases 4 33%" in printed
    assert len(json_of(line)["purchases"]) == 9


def test_python_gets_the_same_summary_for_any_kind_of_examples():
    shop, markets = ItemPrices(["a"], demand="unit", supply=1), [[[5], [6]], [[3], [9]]]
    for examples in (markets, iter(markets)):
        printed = " ".join(et.tune(shop, examples, weights=[0.5, 1.5]).summary().split())
        assert re.search(r"optimum 6.75 \S+ \+/- \S+ 13.50", printed)
        assert "For new data, use" in printed


def test_each_role_has_a_flag(command, json_of):
    Path("data.csv").write_text("menge,ort,preis,wer\n2,x,1,a\n1,x,4,a\n")
    Path("rivals.csv").write_text("je,firma,ort,grund\n0,Z,x,4\n")
    roles = "--buyer wer --price preis --quantity menge"
    rivals = "--rivals rivals.csv --rival firma --rival-fee grund --rival-unit je"
    assert json_of(f"tariff data.csv {roles} {rivals} --save r.json")["total_profit"] == 4
    Path("new.csv").write_text("n,town,p,who\n1,x,9,Al\n")
    line = "apply r.json new.csv --buyer who --price p --quantity n --use optimum"
    assert command(*line.split()).stdout.split()[1].startswith("Al,1,1,")
    assert "no use for --item" in command(*line.split(), "--item", "town").stderr
    Path("rivals.csv").write_text("was,kostet\n1,3\n")
    roles = "--buyer wer --item menge --value preis --demand unit"
    rivals = "--rivals rivals.csv --rival-item was --rival-price kostet"
    assert json_of(f"items data.csv {roles} {rivals}")["total_profit"] == 3


def test_items_with_weights_costs_and_a_cap(json_of):
    family = ItemPrices(NAMES, demand="unit", costs={"tea": 0.3})
    weights, limits = DRINKS["segment_size"], {"cocoa": (0, 4)}
    expected = et.tune(family, DRINKS, weights=weights, limits=limits, step=0.01)
    DRINKS.to_excel("drinks.xlsx", sheet_name="answers")
    long = DRINKS.reset_index().melt(["segment", "segment_size"], var_name="item")
    long.to_csv("long.csv", index=False)
    options = "--demand unit --weight segment_size --cost tea=0.3 --range cocoa=0:4"
    for file in ("drinks.xlsx --sheet answers", "long.csv"):
        printed = json_of(f"items {file} {options}")
        assert_same(printed, expected)
        assert sum(each["buyers"] for each in printed["purchases"]) == weights.sum()


def test_columns_that_are_no_items(json_of):
    Path("data.csv").write_text('household,size,tea,Total\n101,1.200,"3,50",4\n107,0,"9,25",9\n')
    printed = json_of("items data.csv --demand unit --weight size")
    assert (printed["params"], printed["total_profit"]) == ({"tea": 3.5}, 4200)


def test_one_present_tariff_is_compared_with_a_menu(json_of):
    Path("data.csv").write_text("v1,v2\n10,12\n10,20\n")
    printed = json_of("tariff data.csv --values total --menu 2 --baseline fee=1,unit=5")
    assert printed["baselines"]["baseline"]["score"] == 8.5


def test_bundles_in_markets_with_a_supply(json_of):
    Path("bundles.csv").write_text("day,b + a,a,b\nmon,9,4,3\ntue,5,5,1\nmon,6,2,6\ntue,7,1,7\n")
    markets = [[[4, 3, 9], [2, 6, 6]], [[5, 1, 5], [1, 7, 7]]]
    expected = et.tune(ItemPrices(["a", "b"], demand="bundles", supply=1), markets, step=0.01)
    printed = json_of("items bundles.csv --demand bundles --supply 1 --market day")
    assert_same(printed, expected)
    paid = sum(each["payment"] * each["buyers"] for each in printed["purchases"])
    assert paid == printed["total_profit"] == 2 * expected.score


def test_too_many_prices_end_unproved(command, monkeypatch):
    with_little_work(monkeypatch)
    further_units = np.sort(np.random.default_rng(0).integers(1, 999, (60, 12)))[:, ::-1]
    pd.DataFrame(further_units.cumsum(axis=1)).rename(columns=lambda k: f"v{k + 1}").to_csv(
        "wide.csv", index=False
    )
    done = command("tariff", "wide.csv", "--values", "total", "--menu", "5")
    assert "Not proved optimal: the search ended without a proof" in done.stdout
    assert "--time-limit inf" in done.stdout


@pytest.mark.parametrize(
    ("amount", "text"),
    [
        ("1234.5", "1,234.50"),
        ("-0.125", "-0.125"),
        ("1000/3", "333.33"),
        ("1/3000", "0.0003333"),
        ("0", "0.00"),
    ],
)
def test_money_is_shown_to_the_cent_or_finer(amount, text):
    assert money(Fraction(amount)) == text


TOTAL = "tariff --values total"


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("tariff", "v1,v2\n1,2", "--values total"),
        (TOTAL, "v1,v2\n1,2\n3,", "row 3, column 'v2' is empty"),
        (TOTAL, "v2,v3,v4\n1,2,3", "do not count the units from 1"),
        (TOTAL, "v1\n1.0000000000000000001", "row 2, column 'v1'"),
        (TOTAL, "v1;v2\n1,299;5", "two ways"),
        (TOTAL, "k,m,w\n1,1,5\n1,2,6\n2,1,7\n2,2,8\n3,1,9\n3,2,9", "--form"),
        (TOTAL, "customer,seats,wtp\nA,1,5\nA,2,8\nB,1,4", "'A', but that has several rows"),
        (TOTAL, "name,v1\nA,5\nB,4\n\nTotal,9", "row 5 is named 'Total'"),
        (TOTAL, "buyer,quantity,value\na,1,5\nb,3,6", "row 3, column 'quantity' holds '3', but"),
        (TOTAL, "buyer,quantity,value\na,1,5\na,1,6", "in row 2"),
        (TOTAL, "buyer,quantity,value\na,-1,5", "negative"),
        (TOTAL, "buyer,quantity,price\na,1,5\na,2,6", "--form survey"),
        (f"{TOTAL} --weight w", "buyer,quantity,value,w\na,1,5,1\na,2,6,2", "row 3, column 'w'"),
        (f"{TOTAL} --weight w", "w,v1\n-1,5", "row 2, column 'w' is -1"),
        (f"{TOTAL} --real --step 1", "v1\n5", "--step"),
        ("tariff", "id,price,quantity\n1,2,5000", "--max-units"),
        ("items --demand unit", "a,b,a+b\n1,2,3", "--demand bundles"),
        ("items --demand bundles", "a,b\n1,2", "no values for 'a+b'"),
        ("items --demand bundles", "a,b,c,d,e,f,g,h,i,j,k\n" + "1," * 10 + "1", "limit of 10"),
        ("items --demand unit --cost c=1", "a,b\n1,2", "'c'"),
        ("items --demand unit --supply 1.5", "a,b\n1,2", "whole"),
        ("items --demand unit --supply 1 --weight w", "a,w\n1,2\n1,3", "whole market"),
    ],
)
def test_bad_input_gets_one_line(command, line, text, message):
    Path("data.csv").write_text(text)
    done = command(*line.split(), "data.csv")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
