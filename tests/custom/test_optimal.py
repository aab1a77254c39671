"""No setting beats a result that is called optimal, and a doubt makes it unproved."""

import json
import math
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from samples import seeded

import exactune as et
from exactune.custom import LinearObjective, LocalSeparators, Recurrence, Traced

LINE = et.Space.box(x=(0, 10))


def objective(features, params):
    return sum(Fraction(factor) * params.get(name, 1) for name, factor in features.items())


def cheapest(options, params):
    """An example is a dictionary of (score, features). The first of equally cheap ones wins."""
    return min(options.values(), key=lambda option: objective(option[1], params))


def with_separators(options, params):
    score, best = cheapest(options, params)
    others = [features for _, features in options.values()]
    return score, [{n: Fraction(best[n]) - Fraction(each[n]) for n in best} for each in others]


def as_recurrence(options):
    return {"all": [(None, features, score) for score, features in options.values()]}


def with_a_bonus(options, params):
    """Depends on the order of the options."""
    _, first = next(iter(options.values()))
    return cheapest(options, params)[0] + (objective(first, params) > 0)


FUNCTIONS = {
    Traced: with_a_bonus,
    LinearObjective: cheapest,
    LocalSeparators: with_separators,
    Recurrence: as_recurrence,
}


def random_options(rng, units):
    """Small whole multiples of each unit, so that lines are often parallel or meet in a point."""
    rows = dict.fromkeys(tuple(row) for row in rng.integers(-3, 4, (5, len(units))).tolist())
    return {
        row: (int(rng.integers(5)), {n: k * units[n] for n, k in zip(units, row, strict=True)})
        for row in rows
    }


@pytest.mark.parametrize("is_cached", [False, True])
@pytest.mark.parametrize("kind", FUNCTIONS)
@pytest.mark.parametrize("seed", range(8))
def test_no_sampled_setting_beats_the_optimum(seed, kind, is_cached, tmp_path):
    rng = seeded(seed)
    # Powers of two keep the float features exact.
    reach = {name: 2 ** int(rng.choice([0, 20, 50])) for name in "xy"[: 1 + seed % 2]}
    units = {"constant": 1.0} | {name: 1 / far for name, far in reach.items()}
    space = et.Space.box(**{name: (-2 * far, 2 * far) for name, far in reach.items()})
    direction, sign = [("maximize", 1), ("minimize", -1)][seed // 2 % 2]
    family = kind(FUNCTIONS[kind], space, direction=direction, version="1")
    drawn = [random_options(rng, units) for _ in range(3)]
    reordered = [dict(reversed(each.items())) for each in drawn]
    for examples in (drawn, reordered, drawn):
        result = et.tune(family, examples, cache=tmp_path if is_cached else None, n_jobs=1)
        assert result.status == "optimal"
        assert et.evaluate(family, examples, result.exact_params) == result.score
        for _ in range(40):
            setting = {name: Fraction(rng.uniform(-2, 2)) * far for name, far in reach.items()}
            run = with_a_bonus if kind is Traced else lambda *given: cheapest(*given)[0]
            score = Fraction(sum(run(each, setting) for each in examples), len(examples))
            assert sign * score <= sign * result.score


@pytest.mark.parametrize(
    ("constants", "slopes", "high"),
    [
        ([2e6, 2000100.0, 2000900.0], [14e-6, 11e-6, 1e-6], 2 * 10**8),
        ([0.5, 1.5, 4.5], [2e-20, 1e-20, 0.0], 10**21),
        ([1.0, 1 + 1e-13, 1 + 4e-13], [2e-13, 1e-13, 0.0], 10),
        ([10**15, 10**15 + 1, 10**15 + 4], [2.5, 1.5, 0.5], 10),
        (np.float32([1e6, 1e6 + 1, 1e6 + 4]), np.float32([3e-7, 2e-7, 1e-7]), 10**8),
    ],
    ids=["beside large", "wide range", "14th digit", "whole numbers", "float32"],
)
def test_small_differences_between_features_count(constants, slopes, high):
    def solver(_, params):
        def cost(i):
            return Fraction(float(constants[i])) + Fraction(float(slopes[i])) * params["x"]

        best = min(range(3), key=cost)
        return best == 1, {"constant": constants[best], "x": slopes[best]}

    family = LinearObjective(solver, et.Space.box(x=(0, high)), direction="maximize")
    assert et.tune(family, [0]).score == 1


def test_float_sums_that_should_be_equal_are():
    def solver(_, params):
        return 0, {
            "constant": 0.1 + 0.2 if params["x"] < 5 else 0.3,
            "x": 0.3 if params["x"] else 0.1 * 3,
        }

    assert len(et.partition(LinearObjective(solver, LINE, direction="maximize"), [0])) == 1


def test_a_solver_that_misses_by_little_is_reported():
    def solver(_, params):
        return 0, {"constant": 10**9, "x": 1 if params["x"] > 0 else -1}

    family = LinearObjective(solver, et.Space.box(x=(-1, 1)), direction="maximize")
    result = et.tune(family, [0])
    assert (result.status, result.bound) == ("unproved", math.inf)
    assert "may have been missed" in result.reason


def test_a_solver_that_breaks_a_lasting_tie_in_two_ways_is_unproved():
    def solver(_, params):
        is_odd = params["y"] == 0 and params["x"] * 10**4 % 2 >= 1
        return -is_odd, {"y": int(is_odd)}

    family = LinearObjective(solver, et.Space.box(x=(0, 1), y=(0, 1)), direction="maximize")
    assert "breaks a tie in one way at" in et.tune(family, [0]).reason


def test_the_reason_is_saved_pickled_and_shown(tmp_path):
    family = Traced(lambda _, p: len(str(p["x"])) > 0, LINE, direction="maximize")
    result = et.tune(family, [0, 1], n_jobs=1)
    result.save(tmp_path / "result.json")
    loaded = et.load(tmp_path / "result.json")
    for each in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert (each.status, each.reason) == ("unproved", result.reason)
    result.report(tmp_path / "page.html")
    for shown in (repr(result), (tmp_path / "page.html").read_text()):
        assert "turns a parameter into text" in shown
    with pytest.raises(et.InputError, match="turns a parameter into text"):
        et.partition(family, [0])


def in_a_thread(x):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(str, x).result()


@pytest.mark.parametrize(
    "as_text",
    [
        str,
        repr,
        "{:.2f}".format,
        "%s".__mod__,
        lambda x: f"{[2 * x]}",
        lambda x: json.dumps(x, default=str),
        lambda x: np.array([x]).astype(str)[0],
        in_a_thread,
    ],
)
def test_a_parameter_that_becomes_text_is_reported(as_text):
    family = Traced(lambda _, p: "7.2" in as_text(p["x"]), LINE, direction="maximize")
    assert "turns a parameter into text" in et.tune(family, [0]).reason


def test_printing_works_and_its_doubt_survives_workers_and_the_cache(tmp_path):
    def function(limit, params):
        if params["x"] > limit:
            print(params)
        return params["x"] > limit

    family = Traced(function, LINE, direction="maximize", version="1")
    for _ in range(2):
        result = et.tune(family, [3, 4], cache=tmp_path, n_jobs=2)
        assert (result.score, result.status) == (1, "unproved")
        assert re.match(r"In example 0, .*line \d+ .* into text", result.reason)


def test_the_text_of_a_fixed_parameter_is_no_escape():
    family = Traced(lambda _, p: str(p["x"]) == "7.2", LINE, direction="maximize")
    assert et.tune(family, [0], limits={"x": (7.2, 7.2)}).score == 1


@pytest.mark.parametrize("escape", [pickle.dumps, hash, "%.2f".__mod__, "%d".__mod__, complex])
def test_other_ways_out_are_refused_even_if_caught(escape):
    def function(_, params):
        try:
            return bool(escape(params["x"]))
        except (TypeError, ValueError):
            return 0

    with pytest.raises(et.InputError, match="a parameter"):
        et.tune(Traced(function, LINE, direction="maximize"), [0])


@pytest.mark.parametrize("tie", [0, 5, 10])
def test_only_a_step_searches_ties_between_cells(tie):
    family = Traced(lambda _, p: p["x"] == tie, LINE, direction="maximize")
    assert [et.tune(family, [0], step=step).score for step in (None, 1)] == [tie != 5, 1]
