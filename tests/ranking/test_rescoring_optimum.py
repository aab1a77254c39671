from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest
import pytrec_eval
from brute_force.ranking import METRICS
from brute_force.rescoring import (
    candidates_of,
    lists_of,
    mean_metric,
    mean_of_firsts,
    random_table,
    ranked,
    setting_in_every_cell,
)
from samples import seeded
from stops import improving_for

import exactune as et
from exactune.geometry.internal import contains, ranges_of
from exactune.ranking import Candidates, Rescoring

BOXES = [
    {"a": (1, 1), "b": (-3, 2)},
    {"a": (-1, -1), "b": (-2, 0), "c": (-1, 1)},
    {"a": (0, 1), "b": (-1, 1)},
]


def settings_to_try(lists, result):
    """A baseline may rest on a tie between cells, and counts if it lies in the space."""
    baselines = [
        {name: Fraction(str(x)) for name, x in each.params.items()}
        for each in result.baselines.values()
    ]
    inside = [each for each in baselines if contains(result.space, each)]
    return [*setting_in_every_cell(lists, ranges_of(result.space)), *inside]


@pytest.mark.parametrize("scored_by", ["gains", "errors", "lengths"])
@pytest.mark.parametrize("box", BOXES, ids=range(3))
@pytest.mark.parametrize("unit", [1, 10])
def test_the_best_first_candidates_equal_brute_force(scored_by, box, unit):
    table = random_table(seeded(len(scored_by) + unit), box, 4, 3, unit=unit)
    lists, weights = lists_of(table), [2, 0, 1, Fraction(1, 3)]
    result = et.tune(Rescoring(box), candidates_of(table, scored_by), weights=weights)
    size = mean_of_firsts(lists, {}, "list", weights) + Fraction(3, 2)

    def score(setting):
        total = mean_of_firsts(lists, setting, "gain", weights)
        return total / size if scored_by == "lengths" else total

    best = (max if scored_by == "gains" else min)(map(score, settings_to_try(lists, result)))
    assert (result.score, result.status) == (best, "optimal")
    assert score(result.exact_params) == best
    assert result.baselines["as listed"].score == score({})


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("box", BOXES[:2], ids=range(2))
def test_the_best_ranking_equals_brute_force(metric, box):
    table = random_table(seeded(METRICS.index(metric)), box, 3, 3 if len(box) > 2 else 6)
    lists, metric = lists_of(table), f"{metric}@2"
    result = et.tune(Rescoring(box, metric=metric), candidates_of(table))
    best = max(mean_metric(lists, each, metric) for each in settings_to_try(lists, result))
    assert (result.score, result.status) == (best, "optimal")
    assert mean_metric(lists, result.exact_params, metric) == best


@pytest.mark.parametrize("metric", [None, "mrr@1"])
def test_a_weight_of_0_inside_its_range_is_searched(metric):
    """Any weight on `c` loses one of the first two lists, and the last needs `b`."""
    features = {"a": [0, 0, 0, 0, 1, 0], "b": [0, 0, 0, 0, 0, 1], "c": [0, 1, 1, 0, 0, 0]}
    lists = Candidates(features, [0, 0, 1, 1, 2, 2], gains=[1, 0, 1, 0, 0, 1])
    tune = partial(et.tune, Rescoring(["a", "b", "c"], metric=metric), lists)
    result = tune()
    assert (result.score, result.params["c"], result.on_boundary) == (1, 0, True)
    assert tune(where=[({"b": 1, "c": -1e4}, "<=", -60)]).score == Fraction(2, 3)


@pytest.mark.parametrize("seed", range(6))
def test_the_best_setting_within_budgets_equals_brute_force(seed):
    box = BOXES[seed % 3]
    table = random_table(seeded(seed), box, 4, 3)
    lists, tune = lists_of(table), partial(et.tune, Rescoring(box), candidates_of(table))
    reached = {
        tuple(mean_of_firsts(lists, each, column) for column in ("gain", "cost", "delay"))
        for each in setting_in_every_cell(lists, box)
    }
    costs, delays = (sorted({each[column] for each in reached}) for column in (1, 2))
    # Each limit is a value that some setting just reaches.
    for most, least in product(costs[::2], [delays[0], delays[len(delays) // 2]]):
        require = {"cost": (None, most), "delay": (least, None)}
        if gains := [gain for gain, cost, delay in reached if cost <= most and delay >= least]:
            result = tune(require=require)
            own = partial(mean_of_firsts, lists, result.exact_params)
            assert (result.status, result.score) == ("optimal", own("gain"))
            assert result.score == max(gains) or (result.on_boundary and result.score > max(gains))
            assert own("cost") <= most
            assert own("delay") >= least
    with pytest.raises(et.InputError, match=r"no setting has cost <= 0.05.*the lowest cost is"):
        tune(require={"cost": (None, 0.05)})


@pytest.mark.parametrize("levels", [5, 1000])
@pytest.mark.parametrize("budget", [None, 0.42])
def test_halving_finds_the_best_cell_of_the_partition(levels, budget):
    """These are large enough for halving, long lists of contenders, and the relaxation."""
    table = random_table(seeded(levels), "abc", 12, 11, levels, unit=10)
    table["c"] = table["cost"]
    family, lists = Rescoring({"a": 1, "b": (-2, 1), "c": (-900, 3)}), candidates_of(table)
    options = {"weights": [1, 2, 0, 3, 1e-9, 1, 0.5, 1, 1, 1, 1, 1]}
    options["where"] = [({"b": 1, "c": 1}, "<=", 2)]
    result = et.tune(family, lists, **options, require=budget and {"cost": (None, budget)})
    # A trace of the cost in the gains keeps apart the cells that differ only in cost.
    both = candidates_of(table | {"gain": table["gain"] + 1e-13 * table["cost"]})
    cells = sorted(et.partition(family, both, **options), key=lambda cell: -cell.score)
    costs = candidates_of(table | {"gain": table["cost"]})
    evaluate = partial(et.evaluate, family, weights=options["weights"])
    cheap = next(cell for cell in cells if evaluate(costs, cell.point) <= (budget or 1))
    best = evaluate(lists, cheap.point)
    assert result.score == best or (result.on_boundary and result.score > best)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("metric", [None, "map@3"])
def test_no_digit_of_a_float_is_lost(seed, metric):
    """Tails of probabilities, a log of 0, offsets and full-length floats."""
    rng = seeded(seed)
    table = random_table(rng, "ab", 5, 4)
    size = len(table["list"])
    table["a"] = np.where(table["list"] < 2, np.exp(-60 - rng.random(size)), rng.normal(size=size))
    table["b"] = np.where(table["list"] < 2, np.exp(-60 - rng.random(size)), rng.random(size) + 1e9)
    table["a"][seed], table["b"][seed + 5] = -1e30, 5e-324
    if metric is None:
        table["gain"] = rng.random(size) * 10.0 ** -rng.choice([0, 155], size)
    lists, candidates = lists_of(table), candidates_of(table)
    result = et.tune(Rescoring(BOXES[0], metric=metric), candidates)
    score = (
        partial(mean_metric, metric=metric) if metric else partial(mean_of_firsts, column="gain")
    )
    assert result.score == max(score(lists, each) for each in settings_to_try(lists, result))
    ranks = result.apply(candidates, params="optimum")
    for rows in lists:
        order = [row["row"] for row in ranked(rows, result.exact_params)]
        assert ranks[order].tolist() == list(range(1, len(rows) + 1))


def test_decimals_tie_as_they_do_on_paper():
    lists = Candidates({"a": [0.3, 0.1], "b": [0, 0.2]}, [7, 7], gains=[0, 1])
    assert 0.1 + 0.2 > 0.3
    assert et.evaluate(Rescoring(["a", "b"]), lists, {"a": 1, "b": 1}) == 0


def test_no_answer_lies_between_boundaries_that_only_the_floats_part():
    """In real numbers both lists change at the weight 1/3, in opposite ways."""
    for sign in (1, -1):
        features = {"a": [1 / 3, 0, 1 / 7, 0], "b": [0, 1, 0, 3 / 7]}
        gains = [sign, 0, 0, sign]
        result = et.tune(
            Rescoring({"a": 1, "b": (0, 1)}), Candidates(features, list("xxyy"), gains=gains)
        )
        assert result.score == Fraction(sign, 2)


@pytest.mark.parametrize(
    ("metric", "measure"),
    [
        ("ndcg@5", "ndcg_cut.5"),
        ("map@5", "map_cut.5"),
        ("mrr@99", "recip_rank"),
        ("recall@3", "recall.3"),
        ("precision@4", "P.4"),
        ("success@1", "success.1"),
    ],
)
def test_the_metrics_agree_with_trec_eval(metric, measure):
    table = random_table(seeded(0), "ab", 20, 5, levels=10**6)
    grades, run = {}, {}
    for row, name in enumerate(map(str, table["list"])):
        grades.setdefault(name, {})[str(row)] = int(table["gain"][row])
        run.setdefault(name, {})[str(row)] = table["a"][row] - 0.5 * table["b"][row]
    grades = {name: own for name, own in grades.items() if max(own.values()) > 0}
    theirs = pytrec_eval.RelevanceEvaluator(grades, {measure}).evaluate(run).values()
    ours = et.evaluate(Rescoring(["a", "b"], metric=metric), candidates_of(table), {"b": -0.5})
    assert float(ours) == pytest.approx(np.mean([[*each.values()] for each in theirs]))


def test_a_step_gives_the_best_multiple_within_a_budget():
    table = random_table(seeded(0), "abc", 8, 4)
    lists, steps = lists_of(table), [Fraction(n, 2) for n in range(-4, 5)]
    grid = [{"a": 1, "b": b, "c": c} for b, c in product(steps, steps)]
    cheap = [each for each in grid if mean_of_firsts(lists, each, "cost") <= Fraction("0.45")]
    assert 0 < len(cheap) < len(grid)
    options = {"limits": {"b": (-2, 2), "c": (-2, 2)}, "require": {"cost": (None, 0.45)}}
    result = et.tune(Rescoring(list("abc")), candidates_of(table), step=0.5, **options)
    assert result.score == max(mean_of_firsts(lists, each, "gain") for each in cheap)


def planted(count, seed=0):
    """Gains that follow weights of both signs, on features of very different sizes."""
    rng = seeded(seed)
    plain, weights = rng.normal(size=(1600, count)), rng.normal(size=count)
    weights[0] = 1
    scales, names = 10.0 ** rng.integers(-9, 10, count), [f"f{n}" for n in range(count)]
    sums = (plain @ weights).reshape(200, 8)
    gains = (sums == sums.max(axis=1, keepdims=True)).ravel()
    features = dict(zip(names, (plain * scales).T, strict=True))
    amounts = {"cost": sums.ravel() / sums.std()}
    return names, Candidates(features, np.arange(1600) // 8, gains=gains, amounts=amounts)


@pytest.mark.parametrize("metric", [None, "ndcg@3"])
def test_many_weights_of_both_signs_are_found(monkeypatch, metric):
    names, lists = planted(12)
    improving_for(monkeypatch, 8)
    result = et.tune(Rescoring(names, metric=metric), lists, time_limit=3000)
    assert result.baselines["f0"].score < 0.7 < 0.85 < result.baselines["fitted"].score
    assert result.score > max(result.baselines["fitted"].score, 0.95)


def test_many_weights_keep_to_a_budget_that_the_fit_breaks(monkeypatch):
    """The best candidate is the dearest, at a mean cost of about 1.4."""
    names, lists = planted(12)
    improving_for(monkeypatch, 8)
    result = et.tune(Rescoring(names), lists, require={"cost": (None, 1)}, time_limit=3000)
    assert 0.95 < result.outcomes["cost"] <= 1
    assert result.score > 0.5
