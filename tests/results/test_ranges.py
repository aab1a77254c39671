"""The values within which each parameter of the advice scores about as well."""

import copy
import json
import pickle
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from samples import seeded
from saved_cases import CASES

import exactune as et
from exactune._results import definition_of, record_of
from exactune._results._ranges import good_ranges
from exactune._results._words import ranges_sentence
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.classification import Blend, CutPoints, Predictions
from exactune.custom import Traced
from exactune.geometry.internal import moved
from exactune.pricing import Tariff

LABELS = np.arange(400) % 3


def blend_of(models, rows=400):
    labels, rng = np.arange(rows) % 3, seeded(0)
    scores = {f"m{i}": rng.normal(np.eye(3)[labels], 1 + i % 3 / 2) for i in range(models)}
    return Blend(list(scores)), Predictions(scores, labels)


TASKS = {
    "blend": (*blend_of(3), {}),
    "cuts": (CutPoints(metric="qwk"), Predictions(seeded(1).normal(LABELS, 0.6), LABELS), {}),
    "prices": (Tariff(), seeded(2).integers(1, 40, (60, 2)).cumsum(axis=1), {"step": 1}),
}


@cache
def tuned(name):
    family, examples, options = TASKS[name]
    return et.tune(family, examples, **options)


@pytest.mark.parametrize("task", TASKS)
def test_the_ranges_agree_with_a_fine_scan(task):
    result, examples = tuned(task), TASKS[task][1]
    advice = result.advice()
    least = et.evaluate(result.family, examples, advice.params) - advice.error

    def is_good(name, value):
        params = advice.params | {name: value}
        if task == "blend":
            room = (1 - value) / (1 - advice.params[name])
            params = {n: x if n == name else x * room for n, x in params.items()}
        return et.evaluate(result.family, examples, params) >= least

    assert result.ranges().keys() == result.params.keys()
    for name, (low, high) in result.ranges().items():
        assert low <= advice.params[name] <= high
        assert is_good(name, low)
        assert is_good(name, high)
        inside = range(int(low), int(high)) if task == "prices" else np.linspace(low, high, 40)
        assert np.mean([is_good(name, value) for value in inside]) >= 0.9
        # A little beyond each end, the score soon falls short.
        for end, way in [(low, -1), (high, 1)]:
            reach = [1] if task == "prices" else (high - low) * np.linspace(0.005, 0.1, 20)
            assert not end or not all(is_good(name, max(end + way * x, 0)) for x in reach)


def plateau(example, params):
    return int(2 < params["x"] < 7.5 and params["y"] >= 1)


def test_without_an_error_the_range_is_where_the_score_is_no_worse():
    family = Traced(plateau, et.Space.box(x=(0, 100), y=(0, 3), z=(0, 1)), direction="maximize")
    ranges = et.tune(family, [0], limits={"z": (1, 1)}, n_jobs=1).ranges()
    assert (list(ranges), ranges["y"]) == (["x", "y"], (1, 3))
    assert 2 < ranges["x"][0] < 2.5 < 7 < ranges["x"][1] < 7.5


def test_examples_that_all_score_alike_leave_no_error():
    result = et.tune(Tariff(), [[Fraction(49, 10)]] * 21, step=0.01)
    assert result.advice().error == 0
    assert "costs nothing" in result.summary()


def test_many_weights_ranges_keep_to_the_requirements(monkeypatch):
    monkeypatch.setattr("exactune._results._ranges._FEWEST_PROBES", 40)
    labels = LABELS % 2
    scores = {f"m{i}": seeded(i).normal(labels, 2) for i in range(8)}
    rows = Predictions(scores, labels)
    family, precision = (CutPoints(list(scores), metric=x) for x in ("recall", "precision"))
    result = et.tune(family, rows, require={"precision": (0.7, None)}, time_limit=0.05)
    setting = record_of(result).setting_to_use()[1]
    assert result.ranges()
    for name, ends in record_of(result).ranges.items():
        for end in ends:
            assert et.evaluate(precision, rows, moved(result.space, setting, name, end)) >= 0.7


def test_a_range_keeps_to_the_constraints():
    family, examples, _ = TASKS["blend"]
    where = [({"m0": 1, "m1": -1}, "==", 0), ({"m2": 1}, "<=", Fraction(1, 3))]
    ranges = et.tune(family, examples, where=where).ranges()
    assert list(ranges) == ["m2"]
    assert ranges["m2"][1] <= 1 / 3


@pytest.mark.parametrize("name", ["linkage", "fusion", "tariff"])
def test_the_advice_and_its_ranges_are_stored_unasked(name, tmp_path):
    family, examples, options, _ = CASES[name]

    def saved(result):
        result.save(tmp_path / "r.json")
        return et.load(tmp_path / "r.json")

    for store in (saved, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))):
        stored = store(result := et.tune(family, examples, **options))
        assert stored.ranges() == result.ranges() != {}
        assert stored.export("python").params == result.advice().params


def test_the_command_and_the_page_show_them(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    np.save("scores", seeded(1).normal(LABELS, 0.6))
    np.save("labels", LABELS)
    line = ["cuts", "scores.npy", "--labels", "labels.npy", "--metric", "qwk"]
    ranges = tuned("cuts").ranges()
    printed = json.loads(command(*line, "--json").stdout)["ranges"]
    assert printed == {name: list(ends) for name, ends in ranges.items()}
    low, high = ranges["cut1"]
    assert f"cut1 {low:g} to {high:g}" in command(*line, "--report", "r.html").stdout
    assert f"<td>{high:g}</td>" in (tmp_path / "r.html").read_text("utf-8")


def test_each_of_many_weights_gets_a_range_without_plain_runs(monkeypatch):
    scores = {f"m{i}": seeded(i).normal(0.1 * np.eye(3)[LABELS]) for i in range(120)}
    family, examples = Blend(list(scores)), Predictions(scores, LABELS, as_given=True)
    definition, runs = definition_of(family), []
    problem = definition.prepare(Request(examples, None, Runner(1, False)), Goal.SCORE)
    losses = problem.objective.losses
    monkeypatch.setattr(problem.objective, "losses", lambda *both: runs.append(1) or losses(*both))
    setting = {f"m{i}": Fraction(i, 60 * 119) for i in range(120)}
    ranges = good_ranges(problem, setting, 0.051, search_work=0)
    assert (list(ranges), runs) == (list(setting)[::-1], [])

    def is_good(name, value):
        score = problem.score(moved(problem.space, setting, name, value))
        return score >= problem.score(setting) - 0.051

    checked = list(ranges.items())[::10]
    assert all(is_good(name, end) for name, ends in checked for end in ends)
    assert not any(is_good(name, 2 * high) for name, (_, high) in checked)
    sentence = ranges_sentence(ranges, 0.05, definition.score_style)
    assert (sentence.count(" to "), f"and {len(ranges) - 6} more" in sentence) == (6, True)
    # The lines' counted work ends the scan, so that the smallest weights are left out.
    monkeypatch.setattr("exactune._results._ranges._LINES_BUDGET", 1e-3)
    few = list(good_ranges(problem, setting, 0.051, search_work=0))
    assert 0 < len(few) < len(ranges)
    assert few == list(ranges)[: len(few)]


def test_the_advice_keeps_to_the_limits_even_if_a_baseline_beyond_them_is_better():
    family, examples, _ = TASKS["blend"]
    assert et.tune(family, examples, limits={"m0": (0, 0)}).advice().params["m0"] == 0
