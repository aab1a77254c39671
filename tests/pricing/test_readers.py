"""Buyers and rivals from files, frames and mappings."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import seeded

import exactune as et
from exactune.pricing import (
    ItemPrices,
    Tariff,
    read_item_buyers,
    read_item_rivals,
    read_tariff_buyers,
    read_tariff_rivals,
)

PRICES = [1, 2.5, 4, 6]


@pytest.fixture
def written(tmp_path):
    def write(text):
        (path := tmp_path / "data.csv").write_text(text, "utf-8")
        return path

    return write


def rows_of(read):
    weights = read.reading.weights or [1] * len(read)
    columns = np.argsort(read.products) if read.products else slice(None)
    return list(zip(read.values[:, columns].tolist(), weights, strict=True))


def by_buyer(read):
    return dict(zip(read.buyers, rows_of(read), strict=True))


def totals_by_the_rule(answers, most):
    """A unit is worth the highest price up to which the buyer always takes that many."""
    worth = [
        max((p for i, p in enumerate(PRICES) if min(answers[: i + 1]) >= unit), default=0)
        for unit in range(1, most + 1)
    ]
    return np.cumsum(worth).tolist()


def tables(rng):
    """Yield a table of each form, with its reader, its options and the values that it holds."""
    names = [f"b{n}" for n in range(7)]
    totals = rng.integers(1, 40, (7, 3)).cumsum(axis=1) / 4
    answers = np.sort(rng.integers(0, 5, (7, 4)))[:, ::-1] + (rng.random((7, 4)) < 0.15)
    asked = [totals_by_the_rule(own, answers[:, 0].max()) for own in answers.tolist()]
    people = pd.DataFrame({"buyer": names, "w": rng.integers(1, 9, 7), "town": "Ulm"})
    for read, options, values, expected, titles, keys, roles in [
        (
            read_tariff_buyers,
            {"values": "total"},
            totals,
            totals,
            ["v1", "v2", "v3"],
            [1, 2, 3],
            "quantity value",
        ),
        (
            read_tariff_buyers,
            {},
            answers,
            asked,
            [f"${p}" for p in PRICES],
            PRICES,
            "price quantity",
        ),
        (read_item_buyers, {}, totals, totals, list("abc"), list("abc"), "item value"),
    ]:
        rows = zip(np.array(expected).tolist(), people["w"], strict=True)
        held, (key, value) = dict(zip(names, rows, strict=True)), roles.split()
        yield people.join(pd.DataFrame(values, columns=titles)), read, options, held
        long = people.join(pd.DataFrame(values, columns=keys))
        yield (
            long.melt(list(people), var_name=key, value_name=value).infer_objects(),
            read,
            options,
            held,
        )


@pytest.mark.parametrize("seed", range(12))
def test_renamed_and_shuffled_tables_read_alike_or_are_refused(seed, written):
    rng, shuffler = seeded(seed), random.Random(seed)
    for frame, read, options, held in tables(rng):
        frame = frame[shuffler.sample(list(frame), frame.shape[1])].sample(
            frac=1, random_state=seed
        )
        respelled = frame.rename(columns=lambda title: title.upper() if title[1:] else title)
        for data in (written(respelled.to_csv(index=False)), frame, frame.to_dict("list")):
            assert by_buyer(read(data, weight="w", **options)) == held
        roles = [
            title for title in frame if title in ("buyer", "quantity", "item", "price", "value")
        ]
        renamed = frame.rename(columns={(role := shuffler.choice(roles)): "zzz"})
        assert by_buyer(read(renamed, weight="w", **{role: "zzz"}, **options)) == held
        try:
            outcome = rows_of(read(renamed, weight="w", **options))
        except et.InputError as refusal:
            outcome = str(refusal)
        if isinstance(outcome, str):
            assert "--" in outcome
        else:
            assert sorted(outcome) == sorted(held.values())


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, dict])
def test_long_tables_and_surveys_go_straight_to_tune(make):
    best = et.tune(Tariff(), [[5, 7], [2, 2]]).params
    for columns in (
        {"buyer": [1, 1, 2], "quantity": [1, 2, 1], "value": [5, 7, 2]},
        {"buyer": [1, 1, 2, 2, 2], "price": [2, 5, 2, 5, 6], "quantity": [2, 1, 1, 0, 0]},
        {"$2": [2, 1], "$5": [1, 0]},
    ):
        assert et.tune(Tariff(), make(columns)).params == best
    long = make({"buyer": [1, 1], "item": ["b", "a"], "value": [5, 7]})
    assert et.tune(ItemPrices(["a", "b"], demand="additive"), long).params == {"a": 7, "b": 5}


@pytest.mark.parametrize(
    "text",
    [
        "id,$5,$10,$15\n1,Yes,Yes,No\n2,Yes,No,No\n",
        "5,10,15\nY,y,N\nY,N,N\n",
        "price_5,price_10,price_15\nTRUE,TRUE,FALSE\nTRUE,FALSE,FALSE\n",
        "15 €;10 €;5 €\nNein;Ja;Ja\nNein;Nein;Ja\n",
        "id,Buy at $5?,Buy at $10?,Would you buy at $15?\n1,Yes,1,0\n2,yes,No,\n",
        "buyer,price,would buy\na,5,Yes\na,10,Yes\na,15,No\nb,5,Yes\nb,10,No\nb,15,\n",
        "buyer,price,quantity\na,5,Yes\na,10,Yes\na,10,Yes\nb,5,Yes\n",
    ],
)
def test_yes_is_one_unit_and_no_is_none(written, text):
    assert read_tariff_buyers(written(text)).values.tolist() == [[10], [5]]


def test_a_survey_of_one_price(written):
    assert read_tariff_buyers(written("id,$5\n1,Yes\n2,No\n")).values.tolist() == [[5], [0]]


def test_an_exact_repeat_counts_once_and_is_counted(written):
    read = read_item_buyers(written("buyer,item,value\na,tea,3\nb,tea,4\na,Tea,3\n"))
    assert read.values.tolist() == [[3], [4]]
    assert "Rows that repeat another, and count once: 1" in read.reading.notes


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        ("v1,v2\n" + "9,4\n" * 5, "total", "pass --values marginal"),
        ("v1,v2\n" + "4,9\n" * 5, "marginal", "pass --values total"),
        ("size,v1\n3,4\n5,6\n", "total", "'size' looks like the buyers' weights"),
        ("v1\n7\n12\n999\n", "total", "row 4, column 'v1' holds 999"),
        ("$1,$2\n3,1\n2,1\n999,0\n", None, r"row 4, column '\$1' holds 999"),
        ("$1,$2\n" + "No,Yes\n" * 5, None, "more at the highest price"),
    ],
)
def test_doubtful_buyers_are_used_only_as_given(written, text, values, message):
    with pytest.raises(et.InputError, match=f"data.csv: .*{message}.*--as-given"):
        read_tariff_buyers(written(text), values=values)
    assert (
        len(read_tariff_buyers(written(text), values=values, as_given=True)) == text.count("\n") - 1
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$5,$10\nYes,Maybe\n", "row 2, column '.10' holds 'Maybe'"),
        ("id,$5,$10\n1,Yes,\n", "row 2, column '.10' has no answer"),
        ("$5,$10\n1e999,1\n", "holds '1e999', but a quantity is finite"),
        ("$5,$10\nNo,#N/A\nYes,No\n", "holds #N/A"),
        ("buyer,price,qty,units\na,1,2,3\n", "'qty', 'units' may each be the quantity"),
        ("user,household,price,qty\na,x,1,2\na,x,2,1\n", "'user', 'household'; .* --buyer"),
    ],
)
def test_what_a_survey_leaves_open_is_refused(written, text, message):
    with pytest.raises(et.InputError, match=message):
        read_tariff_buyers(written(text))


def test_a_code_for_no_answer_is_refused_in_any_container():
    shop, values = ItemPrices(["a", "b"], demand="unit"), [[7, 800], [12, 900], [999, 700]]
    frame = pd.DataFrame(values, columns=["a", "b"])
    long = frame.rename_axis("buyer").reset_index().melt("buyer", var_name="item")
    for data in (values, np.array(values, float), frame, frame.to_dict("list"), long):
        with pytest.raises(et.InputError, match=r"holds 999.*as_given=True"):
            et.tune(shop, data)
        assert et.tune(shop, read_item_buyers(data, as_given=True)).params["a"] == 999
    with pytest.raises(et.InputError, match="in market 0, buyer 2's value 0 holds 999"):
        et.tune(ItemPrices(["a", "b"], demand="unit", supply=1), [values])
    assert et.tune(Tariff(), [[10], [99]]).score == Fraction(99, 2)


def test_items_are_not_dealt_to_columns_of_other_names():
    shop = ItemPrices(["tea", "pie"], demand="additive")
    for titles in (["v1", "v2"], [0, 1], ["wtp_tea", "wtp_pie"]):
        assert et.tune(shop, pd.DataFrame([[1, 2]], columns=titles)).params == {"tea": 1, "pie": 2}
    for titles in (["v2", "v1"], ["wtp_pie", "wtp_tea"], ["cake", "milk"], ["$1", "$2"]):
        with pytest.raises(et.InputError, match="no values for 'tea'"):
            et.tune(shop, pd.DataFrame([[1, 2]], columns=titles))


def test_values_that_happen_to_count_are_not_dropped_as_ids():
    frame = pd.DataFrame({"one": range(1, 13), "two": 20})
    with pytest.raises(et.InputError, match="'one' would be left out as ids"):
        et.tune(Tariff(), frame)
    assert et.tune(Tariff(), frame.rename(columns={"one": "buyer"})).score == 20


def test_a_resampled_frame_may_repeat_its_buyers():
    frame = pd.DataFrame({"buyer": ["a", "a", "b"], "v1": [4, 4, 7]})
    assert et.tune(Tariff(), frame).score == 4
    with pytest.raises(et.InputError, match="'a', but that has several rows"):
        et.tune(Tariff(), frame.assign(v1=[4, 5, 7]))


def test_markets_keep_their_weights_and_the_buyers_their_order():
    table = {"day": list("xyxy"), "tea": [5, 3, 6, 9], "w": [1, 3, 1, 3]}
    read, shop = (
        read_item_buyers(table, market="day", weight="w"),
        ItemPrices(["tea"], demand="unit", supply=1),
    )
    result = et.tune(shop, pickle.loads(pickle.dumps(read)))
    assert result.score == et.tune(shop, [[[5], [6]], [[3], [9]]], weights=[1, 3]).score
    for new in (read, table):
        assert [each.payment for each in result.apply(new, params={"tea": 2})] == [2, 2, 0, 0]
    assert [each.payment for each in result.apply({"tea": [9, 9]}, params={"tea": 2})] == [2, 0]


def test_rivals_go_by_their_titles_or_by_options(written):
    menu = {"Z": {"fee1": 0, "unit1": 5, "fee2": 8, "unit2": 1}}
    assert (
        read_tariff_rivals({"unit": [5, 1], "note": list("ab"), "rival": ["Z"] * 2, "fee": [0, 8]})
        == menu
    )
    path = written("wer,was,grund,je\nZ,a,0,5\nZ,b,8,1\n")
    with pytest.raises(et.InputError, match="--rival-fee"):
        read_tariff_rivals(path)
    with pytest.raises(et.InputError, match="'wer', 'was' may each be the rival"):
        read_tariff_rivals(path, fee="grund", unit="je")
    rivals = read_tariff_rivals(path, rival="wer", fee="grund", unit="je")
    assert repr(Tariff(rivals=rivals)) == repr(Tariff(rivals=menu))
    assert "Columns not used: 'was'" in rivals.reading.notes[0]
    long = {"was": ["a", "B+a", "a"], "rival": ["Z"] * 3, "preis": [2, 3, 2]}
    assert read_item_rivals(long, ["a", "b"], item="was", price="preis") == {
        "Z": {"a": 2, "a+b": 3}
    }


def test_a_first_row_that_counts_is_refused_among_buyers_like_it(written):
    with pytest.raises(et.InputError, match="row 1 may be a buyer"):
        read_tariff_buyers(written("1,2,3\n2,3,4\n1,2,2\n1,2,3\n"), values="total")
    assert len(read_tariff_buyers(written("1,2,3\n0,0,0\n5,8,9\n4,6,7\n"), values="total")) == 3


def test_a_price_that_a_survey_asks_about_is_no_code():
    survey = {"buyer": ["Al"] * 3, "price": [9, 19, 99], "quantity": [2, 1, 0]}
    assert read_tariff_buyers(survey).values.tolist() == [[19, 28]]


def test_a_frames_numbered_columns_may_count_from_0():
    frame = pd.DataFrame([[5, 8], [4, 6]]).add_prefix("v")
    assert read_tariff_buyers(frame[["v1", "v0"]]).values.tolist() == [[5, 8], [4, 6]]
    with pytest.raises(et.InputError, match="do not count the units from 1"):
        read_tariff_buyers(frame.assign(v0=0))
