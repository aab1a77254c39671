import pickle

import numpy as np
import pytest
from samples import random_examples, seeded

import exactune as et
from exactune._results import Resampler
from exactune.alignment import Aligner
from exactune.clustering import Linkage
from exactune.pricing import Tariff

EXAMPLES = random_examples(seeded(0), 8, 12)
MIXES = {"a": Linkage(["ward", "single"]), "b": Linkage(["average", "complete"])}
MENUS = {"one": Tariff(1), "two": Tariff(2)}
TWO_KINDS = [[10, 10, 10, 10], [6, 12, 18, 24]] * 10


def test_each_choice_is_tuned_and_held_out_as_it_would_be_alone():
    weights, groups = [1, 2, 1, 1, 3, 1, 1, 2], list("aabbccdd")
    found = et.compare(MIXES, iter(EXAMPLES), weights=iter(weights), groups=iter(groups), seed=3)
    frame = found.to_frame()
    for name, family in MIXES.items():
        alone = et.tune(family, EXAMPLES, weights=weights, groups=groups)
        assert found.results[name] == alone
        expected = alone.cross_validate(seed=3)[alone.advice(seed=3).name][:2]
        assert tuple(frame.loc[name, ["held_out", "error"]]) == pytest.approx(expected)
    assert list(frame["gain"]) == pytest.approx(frame["held_out"][found.best] - frame["held_out"])
    assert list(frame.index[frame["best"]]) == [found.best]


def test_a_later_choice_wins_only_by_a_clear_lead():
    assert et.compare(MENUS, TWO_KINDS, step=1).best == "two"
    values = seeded(1).integers(0, 30, (15, 4)).cumsum(axis=1)
    for names in (["one", "two"], ["two", "one"]):
        found = et.compare({name: MENUS[name] for name in names}, values, step=1)
        assert found.results["two"].score > found.results["one"].score
        assert (found.best, "within the noise" in found.reason) == (names[0], True)


def test_options_go_to_the_families_that_have_their_parameters():
    with pytest.warns(UserWarning, match="b has no parameter 'single', 'ward'"):
        found = et.compare(
            MIXES,
            EXAMPLES,
            limits={"ward": (0.6, 0.9)},
            where=[({"single": 1}, ">=", 0.3)],
            baseline={"average": 0.5, "complete": 0.5},
        )
    assert 0.6 <= found.results["a"].params["ward"] <= 0.7
    assert ["baseline" in each.baselines for each in found.results.values()] == [False, True]


def test_a_baseline_may_be_for_one_choice_only():
    twins = {"a": MIXES["a"], "b": MIXES["a"]}
    found = et.compare(twins, EXAMPLES[:2], baseline={"b": {"ward": 0.5, "single": 0.5}})
    assert ["baseline" in each.baselines for each in found.results.values()] == [False, True]


def test_without_folds_it_goes_by_the_examples_and_says_so():
    found = et.compare(MIXES, EXAMPLES[:1])
    assert found.results[found.best].score == min(each.score for each in found.results.values())
    assert "Nothing is known about new data" in found.reason
    assert np.isnan(found.to_frame()["held_out"]).all()


def test_ctrl_c_during_the_folds_loses_no_result(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Resampler, "retune", interrupt)
    found = et.compare(MIXES, EXAMPLES)
    assert [each.status for each in found.results.values()] == ["optimal"] * 2
    assert "interrupted" in found.reason


def test_it_pickles_and_shows_names_as_text():
    found = et.compare({"<b>": Tariff(1), "two": Tariff(2)}, TWO_KINDS, step=1)
    restored = pickle.loads(pickle.dumps(found))
    assert (restored, repr(restored)) == (found, repr(found))
    assert "&lt;b&gt;" in found._repr_html_()


@pytest.mark.parametrize(
    ("families", "options", "message"),
    [
        ({}, {}, "dictionary from names"),
        (list(MIXES.values()), {}, "dictionary from names"),
        (MIXES | {"c": Aligner()}, {}, "share one score"),
        (MIXES | {"c": Linkage(["ward", "single"], loss="ari")}, {}, "'hamming', 'ari'"),
        (MIXES, {"folds": 1}, "at least 2 folds"),
        (MIXES, {"limits": {"wart": (0, 1)}}, "wart"),
        (MIXES, {"baseline": {"wart": 1}}, "wart"),
        (MIXES, {"baseline": {"c": {"ward": 1}}}, "'c'"),
    ],
)
def test_bad_input(families, options, message):
    with pytest.raises(et.InputError, match=message):
        et.compare(families, EXAMPLES, **options)
