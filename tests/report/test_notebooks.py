"""Frames, the user's own axes, displays, and pictures that must stay readable."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure

import exactune as et
from exactune.custom import Traced
from exactune.pricing import ItemPrices, Tariff

BUYERS = np.random.default_rng(0).integers(1, 10, (12, 2)).cumsum(axis=1)


def steps(limit, params):
    return sum(value > limit for value in params.values())


def traced(*names):
    return Traced(steps, et.Space.box(**dict.fromkeys(names, (0, 4))), direction="maximize")


def test_a_results_frame_has_each_named_setting():
    result = et.tune(Tariff(), BUYERS, step=1, baseline={"fee": 1, "unit": 2})
    frame = result.to_frame()
    assert list(frame.index) == ["optimum", "stable", *result.baselines]
    assert frame.loc["optimum", :"score"].to_dict() == result.params | {"score": result.score}
    held_out, frame = result.cross_validate(2), result.to_frame()
    assert frame.held_out.to_dict() == {name: held_out[name].score for name in frame.index}
    stable = result.to_frame().loc["stable"]
    assert stable.score == float(et.evaluate(Tariff(), BUYERS, result.stable()))


def test_a_partitions_frame_has_each_cell():
    frame = et.partition(traced("score"), [1, 3], n_jobs=1).to_frame().sort_values("params_score")
    assert (frame.score.tolist(), frame.share.tolist()) == ([0, 0.5, 1], [0.25, 0.5, 0.25])
    for row in et.partition(Tariff(), BUYERS[:2]).to_frame().itertuples():
        assert row.score == float(
            et.evaluate(Tariff(), BUYERS[:2], {"fee": row.fee, "unit": row.unit})
        )


@pytest.mark.parametrize("verb", [et.tune, et.partition])
@pytest.mark.parametrize("names", ["x", "xy"])
def test_it_draws_into_the_given_axes_alone(verb, names):
    figure = Figure()
    other, own = figure.subplots(1, 2)
    own.set_title("mine")
    assert verb(traced(*names), [1, 3], n_jobs=1).plot(ax=own) is figure
    assert (own.get_xlabel(), own.get_title(), own.has_data()) == ("x", "mine", True)
    assert not other.has_data()
    assert not figure.legends


def test_axes_that_cannot_hold_the_picture_are_refused():
    with pytest.raises(et.InputError, match="2 slices"):
        et.tune(traced(*"xyz"), [1], n_jobs=1).plot(Figure().add_subplot())
    with pytest.raises(et.InputError, match="not a Figure"):
        et.tune(traced("x"), [1]).plot(Figure())


def test_displays_keep_names_as_text():
    family = ItemPrices(["<b>tea", "$1 or $2"], demand="unit")
    result = et.tune(family, BUYERS[:6], step=1)
    comparison = et.compare({"<b>": family}, BUYERS[:6], folds=2, step=1)
    for each in (result, result.advice(), comparison):
        assert "&lt;b&gt;" in each._repr_html_()
        assert "<b>" not in each._repr_html_()
    held_out = result.cross_validate()
    assert "one price" in held_out._repr_html_()
    assert pickle.loads(pickle.dumps(held_out)) == held_out
    label = result.plot().axes[0].yaxis.label
    assert (label.get_text(), label.get_parse_math()) == ("$1 or $2", False)


def test_the_colour_bars_ticks_lie_apart_and_say_their_values():
    bar = et.tune(Tariff(), BUYERS, step=1).plot().axes[-1]
    ticks = bar.get_yticks()
    places = bar.transAxes.inverted().transform(bar.transData.transform([(0, y) for y in ticks]))
    assert len(ticks) >= 4
    assert all(low + 0.08 < high for low, high in pairwise(places[:, 1]))
    assert [float(label.get_text()) for label in bar.get_yticklabels()] == list(ticks)


def test_the_best_prices_are_visible_beside_one_rich_buyer():
    result = et.tune(Tariff(), [*BUYERS, [900, 1500]], weights=[1000] * 12 + [1], step=1)
    figure = result.plot()
    profits = figure.axes[0].images[0].get_array()
    assert (profits > float(result.score) / 2).mean() > 0.05
    assert "Only the best region" in figure.legends[0].get_title().get_text()
    assert "optimum" in [line.get_label() for line in figure.axes[0].lines]
