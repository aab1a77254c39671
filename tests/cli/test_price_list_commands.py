"""Allowances, bundles, rivals, shares, endings and workbooks on the command line."""

from pathlib import Path

import pandas as pd
import pytest

import exactune as et
from exactune.pricing import ItemPrices, Tariff

VALUES, WEIGHTS = [[10, 16, 20], [6, 12, 13], [7, 9, 9], [2, 2, 2]], [3, 1, 2, 4]
TARIFF = "tariff buyers.csv --values total --weight size"
ITEMS = "items items.csv --demand additive --weight size"


@pytest.fixture(autouse=True)
def _files(_in_scratch_folder):
    for file, columns in (("buyers.csv", ["v1", "v2", "v3"]), ("items.csv", ["tv", "net", "Gas"])):
        names = pd.Index(["=Al", "Bo", "Cy", "Di"], name="buyer")
        pd.DataFrame(VALUES, names, columns).assign(size=WEIGHTS).to_csv(file)
    Path("rivals.csv").write_text("rival,fee,unit\nZ,0,5.50\n")


def assert_same(printed, family, **options):
    result = et.tune(family, VALUES, weights=WEIGHTS, **options)
    assert (printed["score"], printed["status"]) == (float(result.score), "optimal")
    assert et.evaluate(family, VALUES, printed["params"], weights=WEIGHTS) == result.score


@pytest.mark.parametrize("ties", ["seller", "worst"])
def test_all_options_of_a_tariff_give_the_librarys_answer(json_of, ties):
    options = "--menu 2 --included 0,2 --rivals rivals.csv --min-share 70% --unit-cost 1"
    printed = json_of(f"{TARIFF} {options} --ending .99 --ties {ties}")
    rivals = [{"fee": 0, "unit": 5.5}]
    family = Tariff(2, included=[0, 2], rivals=rivals, min_share=0.7, unit_cost=1, ties=ties)
    assert_same(printed, family, step=1, offset=0.99)
    assert printed["share_served"] == 1


@pytest.mark.parametrize(
    ("options", "step", "offset"),
    [
        ("--ending 9", 10, 9),
        ("--ending .09 --step .1", 0.1, 0.09),
        ("--ending fee=.95", {"fee": 1, "unit": 0.01}, {"fee": 0.95}),
    ],
)
def test_an_ending_brings_its_step(json_of, options, step, offset):
    assert_same(json_of(f"{TARIFF} {options}"), Tariff(), step=step, offset=offset)


def test_each_sellers_buyers_are_counted(command, json_of):
    Path("rivals.csv").write_text("rival,fee,unit\nZ,0,5.50\nY,10,0\n")
    line = f"{TARIFF} --rivals rivals.csv --at fee=0,unit=5.25"
    assert json_of(line)["sellers"] == {"us": 2, "Z": 0, "Y": 4, "nobody": 4}
    assert "us 2 (20%) Z 0 (0%) Y 4 (40%)" in " ".join(command(*line.split()).stdout.split())


def test_allowances_are_compared_with_each_other_and_with_todays_plan(json_of):
    printed = json_of(
        f"{TARIFF} --included 0 --included 2 --step 1 --baseline fee=1,unit=3,included=1"
    )
    for choice, included in zip(printed["comparison"]["choices"], [0, 2], strict=True):
        assert choice["name"] == f"--included {included}"
        assert_same(choice, Tariff(included=included), step=1)
    today = et.evaluate(Tariff(included=1), VALUES, {"fee": 1, "unit": 3}, weights=WEIGHTS)
    assert printed["baselines"]["baseline"]["score"] == float(today)


@pytest.mark.parametrize(
    "text",
    [
        "seller,fee,unit\nZ,0,5.5\nZ,8,1\n",
        'Competitor;Monthly fee;Price per unit;note\nZ;0 €;"5,50 €";\nZ;8 €;1 €;new\n',
        "fee1,unit1,fee2,unit2\n0,5.5,8,1\n90,9,,\n",
    ],
)
def test_the_forms_of_rival_tariffs(json_of, text):
    Path("rivals.csv").write_text(text, "utf-8")
    family = Tariff(rivals=[{"fee1": 0, "unit1": 5.5, "fee2": 8, "unit2": 1}])
    assert_same(json_of(f"{TARIFF} --rivals rivals.csv"), family, step=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "rival,tv,net,gas + NET\nZ,3,n/a,20\nY,,8.5,\n",
        "rival,item,price\nZ,tv,3\nY,net,8.5\nZ,net+gas,20\n",
    ],
)
def test_bundles_and_the_forms_of_rival_items(json_of, text):
    Path("rivals.csv").write_text(text)
    printed = json_of(f"{ITEMS} --bundle all --rivals rivals.csv --step 1")
    bundles = ["tv+net", "tv+Gas", "net+Gas", "tv+net+Gas"]
    rivals = [{"tv": 3, "net+Gas": 20}, {"net": 8.5}]
    family = ItemPrices(["tv", "net", "Gas"], demand="additive", bundles=bundles, rivals=rivals)
    assert_same(printed, family, step=1)


def test_a_pure_bundle_is_compared_with_todays_item_prices_and_applied(command, json_of):
    printed = json_of(f"{ITEMS} --bundle tv+net --pure --baseline tv=6,net=9,Gas=9 --save r.json")
    assert printed["params"] == {"Gas": 20, "tv+net": 16}
    assert printed["baselines"]["baseline"]["score"] == 14.4
    assert "'=Al,Gas + tv+net,35.98" in command("apply", "r.json", "items.csv").stdout


def test_the_workbook_agrees_with_the_printed_answer(json_of):
    options = "--included 1 --rivals rivals.csv --unit-cost 1 --baseline fee=0,unit=6,included=0"
    printed = json_of(f"{TARIFF} {options} --ties worst --workbook out.xlsx")
    sheets = pd.read_excel("out.xlsx", sheet_name=None, index_col=0, engine="openpyxl")
    prices, totals, buyers = (sheets[name] for name in ("Price list", "Comparison", "Buyers"))
    assert prices["best prices"].to_dict() == printed["params"] | {"included": 1}
    assert totals.loc["total profit", "best prices"] == printed["total_profit"]
    assert totals.loc["buy from Z", "present prices"] == 6
    assert buyers.index.tolist() == ["=Al", "Bo", "Cy", "Di"]
    assert buyers["buys from at present"].tolist() == ["Z", "Z", "Z", "nobody"]
    revenue = totals.loc["revenue", "best prices"]
    assert buyers["weight"] @ buyers["pays us"] == pytest.approx(revenue)


def test_prices_that_are_only_scored_get_a_workbook(json_of):
    printed = json_of(f"{TARIFF} --at fee=1,unit=3 --workbook out.xlsx")
    sheets = pd.read_excel("out.xlsx", sheet_name=None, index_col=0, engine="openpyxl")
    assert sheets["Comparison"].loc["total profit", "these prices"] == printed["total_profit"] == 45
    assert sheets["Buyers"]["pays us"].to_dict() == {"=Al": 10, "Bo": 7, "Cy": 4, "Di": 0}


@pytest.mark.parametrize(("name", "start"), [("share.png", b"\x89PNG"), ("share.svg", b"<?xml")])
def test_the_plot_of_profit_by_share(json_of, name, start):
    points = json_of(f"{TARIFF} --step 1 --share-plot {name}")["profit_by_share"]
    assert Path(name).read_bytes().startswith(start)
    assert points[-1]["share"] == 1
    for point in points:
        best = et.tune(Tariff(min_share=point["min_share"]), VALUES, weights=WEIGHTS, step=1)
        assert point["total_profit"] == best.score * 10


@pytest.mark.parametrize(
    ("line", "rivals", "message"),
    [
        (f"{TARIFF} --included 1,2", "", "repeat --included"),
        (f"{TARIFF} --included two", "", "--included"),
        (f"{TARIFF} --included 1 --included 2 --baseline fee=1,unit=1", "", "included=0"),
        (f"{TARIFF} --min-share 60", "", "0.6 or 60%"),
        (f"{TARIFF} --min-share 0.7 --range fee=3:9", "", "only 60% of the buyers"),
        (f"{TARIFF} --ending .99 --step .01", "", "below the step"),
        (f"{TARIFF} --ending .99 --real", "", "--ending"),
        (f"{TARIFF} --ties worst --real", "", "leave out --real"),
        (f"{TARIFF} --workbook out.csv", "", "end the name in .xlsx"),
        (f"{TARIFF} --rivals rivals.csv --workbook rivals.csv", "fee,unit\n1,2", "overwrite"),
        (TARIFF, "rival,fee,unit,speed\nZ,1,2,3", "'speed' holds numbers"),
        (TARIFF, "rival,fee,unit,included\nZ,1,2,unlimited", "row 2, column 'included'"),
        (TARIFF, "rival,fee,unit\nZ,1,2\nY,,2", "row 3 has no 'fee'"),
        (TARIFF, "rival,fee,unit\nZ,1,ask", "row 2, column 'unit'"),
        (TARIFF, "rival,fee,unit\nUs,1,2", "no name for a rival"),
        (ITEMS, "rival,tv,radio\nZ,1,2", "'radio' holds numbers"),
        (ITEMS, "rival,tv\nZ,1\nZ,2", "a second price for 'tv'"),
        (f"{ITEMS} --pure", "", "pass --bundle"),
        (f"{ITEMS} --bundle tv+radio", "", "'radio' is none of the items"),
        ("items items.csv --demand unit --supply 1 --share-plot p.png", "", "--supply"),
    ],
)
def test_bad_input_gets_one_line(command, line, rivals, message):
    Path("rivals.csv").write_text(rivals)
    done = command(*line.split(), *["--rivals", "rivals.csv"] * bool(rivals))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_present_prices_of_the_tuned_plan_take_part_in_the_advice(json_of, command):
    line = f"{TARIFF} --included 1 --step 1 --validate --save r.json"
    assert "baseline" in json_of(f"{line} --baseline fee=4,unit=2,included=1")["held_out"]
    by_name = (
        command("apply", "r.json", "buyers.csv", "--use", n) for n in ("baseline", "present prices")
    )
    assert next(by_name).stdout == next(by_name).stdout != ""
    printed = command(*line.split(), "--baseline", "fee=4,unit=2,included=0").stdout
    assert "leaves out the present prices" in printed


def test_an_ending_at_which_nobody_buys_is_pointed_out(command):
    printed = command(*TARIFF.split(), "--ending", "99").stdout
    assert "Nobody buys from us at these prices. For prices such as 4.99" in printed
