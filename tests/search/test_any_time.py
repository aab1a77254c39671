"""Good settings without a proof, and what a stopped result can still do."""

import itertools
import math
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from samples import random_examples, random_pair, seeded
from stops import ENDLESS, improving_for, stop_when

import exactune as et
from exactune._results import definition_of
from exactune._runtime import Runner
from exactune._runtime._budget import StopError
from exactune._solve import Effort, Goal, Progress, Request, Rounding, _course, tune_briefly
from exactune._solve.heuristic import _evolution, _time_sharing
from exactune._solve.heuristic._heuristic import PrimalHeuristic
from exactune.alignment import Aligner
from exactune.clustering import Distances, Linkage, MixedMetric
from exactune.clustering._instance import LinkageInstance
from exactune.custom import Traced
from exactune.geometry.internal import contains
from exactune.pricing import ItemPrices, Tariff


def prepared(family, examples, **options):
    request = Request(examples, None, Runner(1, False, time_limit=10**6), **options)
    return definition_of(family).prepare(request, Goal.TUNE)


def near_the_target(target, params):
    """A step for each hundredth by which each parameter misses its target."""
    misses = (abs(params[name] - value) for name, value in target.items())
    return sum(miss > Fraction(n, 100) for miss in misses for n in (1, 2, 4, 8, 16, 32, 64))


def many_parameters(count):
    names = [f"p{i}" for i in range(count)]
    target = dict(zip(names, seeded(0).uniform(0.1, 0.9, count).tolist(), strict=True))
    space = et.Space.box(**dict.fromkeys(names, (0, 1)))
    return Traced(near_the_target, space, direction="minimize"), [target]


def stepwise_cases(seed):
    rng = seeded(seed)
    return [
        (Linkage(["ward", "single", "complete"], loss="pair_f1"), random_examples(rng, 4, 14)),
        (Aligner(), [random_pair(rng, 20) for _ in range(4)]),
        (many_parameters(2)[0], [{"p0": x, "p1": y} for x, y in rng.random((4, 2)).tolist()]),
    ]


def searched(problem, steps, start=None):
    heuristic = PrimalHeuristic(problem, start)
    for _ in range(steps):
        heuristic.step()
    return heuristic


@pytest.mark.parametrize(("seed", "which"), list(itertools.product(range(2), range(3))))
def test_a_batch_has_the_losses_of_single_plain_runs(seed, which):
    family, examples = stepwise_cases(seed)[which]
    problem = prepared(family, examples)
    settings = [problem.reduced.setting(problem.reduced.off_centre(n)) for n in range(9)]
    losses = [float(problem.loss(et.evaluate(family, examples, each))) for each in settings]
    assert problem.objective.losses(problem, settings) == pytest.approx(losses)


def test_a_function_that_changes_its_parameters_gets_fresh_ones_for_each_example():
    def doubled(_, params):
        params["x"] *= 2
        return params["x"]

    problem = prepared(Traced(doubled, et.Space.box(x=(0, 1)), direction="minimize"), range(500))
    assert problem.objective.losses(problem, [{"x": Fraction(1, 4)}]) == pytest.approx([0.5])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("ties", ["seller", "worst"])
def test_the_local_search_comes_close_to_the_best_prices_that_are_allowed(seed, ties):
    family = Tariff(2, unit_cost=1, ties=ties, min_share=0.7 * (seed % 2))
    values = seeded(seed).integers(0, 30, (8, 3)).cumsum(axis=1)
    options = {"step": 1, "where": [({"fee1": 1, "unit2": 3}, "<=", 40)]}
    heuristic = searched(problem := prepared(family, values, **options), 400)
    assert problem.is_feasible(best := heuristic.best_unless(math.inf))
    assert -heuristic.least_loss == pytest.approx(et.evaluate(family, values, best))
    assert -heuristic.least_loss >= 0.97 * et.tune(family, values, **options).score


def tied_records(rng, count):
    """Few distinct distances, so that many merges have one height."""
    return [
        Distances(
            {name: rng.integers(0, 5, math.comb(size, 2)) / 4 for name in "ab"},
            rng.integers(0, 3, size),
            as_given=True,
        )
        for size in rng.integers(3, 9, count)
    ]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("loss", ["hamming", "ari", "pooled_pair_f1"])
def test_the_completed_threshold_is_the_best_for_its_weights(seed, loss):
    rng, step = seeded(seed), Fraction(1, 8) if seed % 2 else None
    family = MixedMetric("complete", ["a", "b"], cut="threshold", loss=loss)
    where = [({"threshold": 1, "a": -2}, "<=", Fraction(1, 32))] * (seed > 3)
    problem = prepared(family, tied_records(rng, 3), step=step, where=where)
    weights = {"a": Fraction(1, 4), "b": Fraction(3, 4)}
    completed = problem.objective.completed(problem, weights | {"threshold": Fraction(0)})
    # Every height is a multiple of 1/16.
    others = [weights | {"threshold": Fraction(n, 64)} for n in range(64 + bool(step))]
    assert problem.is_feasible(completed)
    assert problem.score(completed) <= min(map(problem.score, filter(problem.is_feasible, others)))
    (trial,) = problem.objective.trials(problem, others[:1])
    assert trial == (pytest.approx(float(problem.score(completed)), abs=1e-11), completed)


@pytest.mark.parametrize("steps", [0, 3])
def test_a_stopped_run_returns_the_best_threshold_for_its_weights(monkeypatch, steps):
    family = Linkage(["ward", "centroid", "average"], cut="threshold", loss="pair_f1")
    examples = random_examples(seeded(0), 2, 14)
    baseline = {"ward": 0.2, "centroid": 0.3, "average": 0.5, "threshold": 0.01}
    limits = {"ward": (0.1, 0.9), "centroid": (0.1, 0.9)}
    improving_for(monkeypatch, steps)
    result = et.tune(family, examples, time_limit=10**6, baseline=baseline, limits=limits)
    monkeypatch.undo()
    fixed = {name: (x, x) for name, x in result.exact_params.items() if name != "threshold"}
    assert result.score == et.tune(family, examples, limits=fixed).score


def test_stops_and_threads_do_not_change_the_path(monkeypatch):
    plain = searched(prepared(*stepwise_cases(0)[1]), 40)
    problem = replace(prepared(*stepwise_cases(0)[1]), runner=Runner(2, False))
    heuristic, checks, taken = PrimalHeuristic(problem, None), itertools.count(), 0

    def check():
        if next(checks) % 50 == 7:
            raise StopError

    monkeypatch.setattr(problem.runner, "_check_budget", check)
    while taken < 40:
        with suppress(StopError):
            heuristic.step()
            taken += 1
    assert next(checks) > 7
    assert (heuristic.work, heuristic.best_unless(math.inf)) == (
        plain.work,
        plain.best_unless(math.inf),
    )


def test_the_warm_start_stays_as_it_was():
    family, examples = many_parameters(8)
    early = PrimalHeuristic(prepared(family, examples), None)
    first, late = early.warm_start(), searched(prepared(family, examples), 150)
    assert late.warm_start() == first
    assert late.least_loss < early.least_loss


@pytest.mark.parametrize(
    "case",
    [(Aligner(), [random_pair(seeded(0), 8)]), (Tariff(1), [[3, 5], [4, 9]])],
    ids=["evolution", "prices"],
)
def test_a_small_search_stalls_long_before_its_budget_ends(case):
    heuristic = searched(prepared(*case), 1)
    while not heuristic.is_spent:
        heuristic.step()
    assert heuristic.work < 2


def spaces_of_200():
    names = [f"p{i}" for i in range(200)]
    box, simplex = et.Space.box(**dict.fromkeys(names, (0, 1))), et.Space.simplex(names)
    return {
        "box": (box, {}),
        "budget": (box, {"where": [(dict.fromkeys(names, 1), "<=", 20)], "step": 0.05}),
        "weights": (simplex, {"limits": {"p0": (0.1, 0.2), "p199": (0, 0.01)}}),
        "coarse weights": (simplex, {"step": 0.05, "where": [({"p1": 1, "p2": -1}, ">=", 0)]}),
    }


@pytest.mark.parametrize("name", spaces_of_200())
def test_with_200_parameters_most_places_are_feasible_and_the_search_beats_them(name):
    (space, options), slopes, calls = spaces_of_200()[name], seeded(0).normal(size=200), []

    def total(_, params):
        calls.append(None)
        return float(slopes @ np.array(list(params.values()), float))

    problem = prepared(Traced(total, space, direction="minimize"), [0], **options)
    rounding = Rounding(problem)
    drawn = map(rounding.setting, rounding.counts_at(seeded(1).random((40, rounding.dimension))))
    assert len(feasible := list(filter(problem.is_feasible, drawn))) >= 15
    heuristic = searched(problem, 8)
    assert problem.is_feasible(heuristic.best_unless(math.inf))
    assert heuristic.least_loss < min(total(0, each) for each in feasible)


@pytest.mark.parametrize("count", [7, 16])
def test_a_time_limit_allows_up_to_sixteen_parameters(monkeypatch, count):
    family, examples = many_parameters(count)
    improving_for(monkeypatch, 150 + 12 * count)
    result = et.tune(family, examples, time_limit=10**6)
    assert (result.status, result.bound) == ("time_limit", -math.inf)
    assert result.score == et.evaluate(family, examples, result.params)
    draws = seeded(1).random((150 + 12 * count, count)).tolist()
    guesses = (dict(zip(result.params, draw, strict=True)) for draw in draws)
    assert result.score < min(near_the_target(examples[0], guess) for guess in guesses) / 3


def test_many_weights_keep_to_their_limits_constraints_and_steps(monkeypatch):
    metrics = ("euclidean", "cosine", "cityblock")
    names = [f"{kind}:{metric}" for kind in ("single", "average", "complete") for metric in metrics]
    examples, first, second = random_examples(seeded(0), 2, 20), *names[:2]
    # The second constraint leaves no room, so it fixes two weights at 0.
    where = [({first: 1, second: 1}, ">=", 0.3), ({names[2]: 1, names[3]: 1}, "<=", 0)]
    improving_for(monkeypatch, 60)
    for options in ({"where": where[:1]}, {"where": where[:1], "step": 0.05}):
        result = et.tune(Linkage(names), examples, time_limit=10**6, **options)
        assert (result.status, result.bound) == ("time_limit", 0)
        assert contains(result.space, result.exact_params)
    assert all(value * 20 % 1 == 0 for value in result.exact_params.values())
    assert len(prepared(Linkage(names), examples, where=where).reduced.free) == 6


def test_too_many_parameters_are_refused_with_the_limit():
    with pytest.raises(et.LimitError, match=r"201 free .* limit of 200 for tuning"):
        et.tune(*many_parameters(201))
    with pytest.raises(et.LimitError, match=r"7 free .* limit of 6 for a partition"):
        et.partition(*many_parameters(7))


class Simulation:
    """A proof that maps 100 examples and a heuristic, on a clock that only they advance."""

    def __init__(self, monkeypatch, proof_seconds, limit):
        self.now = self.seconds = self.proved = 0
        self.needed, self.limit = proof_seconds, limit
        self.runner = Runner(1, False, limit)
        self.is_spent, self.is_warm = False, True
        self.run_seconds = 0
        monkeypatch.setattr(_time_sharing.time, "monotonic", lambda: self.now)
        monkeypatch.setattr(Runner, "seconds_left", property(lambda _: limit - self.now))
        monkeypatch.setattr(Runner, "seconds_used", 0)

    def progress(self):
        return Progress(0, share_done=min(int(100 * self.proved / self.needed) + 1, 100) / 100)

    def step(self):
        self.now, self.seconds = self.now + 0.01, self.seconds + 0.01
        return 0.01

    def run(self):
        turns = _time_sharing.TimeSharing(self, self, self, Effort())
        while self.proved < self.needed and self.now < self.limit:
            self.now, self.proved = self.now + 0.01, self.proved + 0.01
            turns.take_turn()
        return self


@pytest.mark.parametrize("limit", [math.inf, 100, 14])
def test_a_proof_in_reach_is_hardly_slowed(monkeypatch, limit):
    assert 10 < Simulation(monkeypatch, 10, limit).run().now < 10.6


def test_a_proof_out_of_reach_leaves_most_of_the_time(monkeypatch):
    runs = [Simulation(monkeypatch, 1000, limit).run() for limit in (2, 4, 10)]
    assert all(each.seconds > 0.75 * each.limit for each in runs)
    assert runs[0].proved < runs[1].proved < runs[2].proved


def test_the_bar_shows_the_best_score_and_the_bound(capsys, monkeypatch):
    shown = []
    pattern = r"best 0\.\d+, bound 0\b"
    stop_when(
        monkeypatch, lambda: shown.extend(re.findall(pattern, capsys.readouterr().err)) or shown
    )
    et.tune(*ENDLESS, progress=True, n_jobs=1)
    assert shown


def test_a_late_baseline_is_left_out_with_a_warning(monkeypatch):
    monkeypatch.setattr(_course, "_BASELINES_OVERTIME", -1)
    with pytest.warns(UserWarning, match="before it had scored 'single'"):
        result = et.tune(Linkage(["ward", "single"]), ENDLESS[1], time_limit=1e-9)
    assert (list(result.baselines), result.status) == (["ward"], "time_limit")


def test_ctrl_c_among_the_baselines_keeps_those_that_are_scored(monkeypatch):
    cost, calls = LinkageInstance.cost, itertools.count()

    def interrupted(*given):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return cost(*given)

    monkeypatch.setattr(LinkageInstance, "cost", interrupted)
    with pytest.warns(UserWarning, match="before it had scored"):
        result = et.tune(*ENDLESS, n_jobs=1)
    assert (list(result.baselines), result.status) == (["ward"], "interrupted")


STOPPED = {
    "linkages": (Linkage(["ward", "single", "complete"]), random_examples(seeded(0), 6, 14)),
    "many parameters": (many_parameters(8)[0], many_parameters(8)[1] * 4),
    "prices": (ItemPrices(list("abcdef"), demand="unit"), seeded(0).integers(0, 900, (150, 6))),
}


@pytest.mark.parametrize("name", STOPPED)
@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_stopped_result_is_drawn_and_cross_validated(monkeypatch, tmp_path, name, is_loaded):
    family, examples = STOPPED[name]
    monkeypatch.setattr("exactune._results._pictures._MOST_SAMPLES", 12)
    # Prices could otherwise be proved before their first check, or while they look for a bound.
    monkeypatch.setattr(_course.FaceSolver, "run", lambda proof: proof._problem.runner.check())
    monkeypatch.setattr("exactune.pricing._solvers._branch_and_bound._OVERTIME_WORK", 0)
    improving_for(monkeypatch, 5)
    result = et.tune(family, examples, time_limit=3000, n_jobs=1)
    assert result.status == "time_limit"
    if is_loaded:
        result.save(tmp_path / "result.json")
        result = et.load(tmp_path / "result.json", family=family)

    caption = result.plot(examples=examples).legends[0].get_title().get_text()
    assert ("sampled settings" in " ".join(caption.split())) == (name != "prices")
    assert result.stable() == result.params or name == "prices"
    limits = set()

    def tune_in_time(problem, *rest, **options):
        limits.add(problem.runner.time_limit)
        return tune_briefly(problem, *rest, **options)

    monkeypatch.setattr("exactune._results._resampler.tune_briefly", tune_in_time)
    assert list(result.cross_validate(3)) == ["optimum", "stable", *result.baselines]
    assert max(limits) == pytest.approx(1000)
    result.report(tmp_path / "page.html")
    assert "best found" in (tmp_path / "page.html").read_text()


def test_a_picture_from_samples_is_near_the_truth(monkeypatch):
    family = Traced(
        lambda _, p: p["x"] > 0.3, et.Space.box(x=(0, 1), y=(0, 1)), direction="maximize"
    )
    monkeypatch.setattr("exactune._results._pictures._SAMPLING_SECONDS", math.inf)
    improving_for(monkeypatch, 1)
    image = et.tune(family, [0]).plot().axes[0].images[0].get_array()
    assert image[:, :80].max() == 0
    assert image[:, 100:].min() == 1


def test_ctrl_c_between_generations_loses_nothing(monkeypatch):
    judge, calls = _evolution._most_promising, itertools.count()

    def interrupted(*given):
        if not next(calls):
            raise KeyboardInterrupt
        return judge(*given)

    monkeypatch.setattr(_evolution, "_most_promising", interrupted)
    heuristic = PrimalHeuristic(prepared(*STOPPED["many parameters"]), None)
    with pytest.raises(KeyboardInterrupt):
        [heuristic.step() for _ in range(30)]
    before = heuristic.least_loss
    for _ in range(30):
        heuristic.step()
    assert heuristic.least_loss < before < math.inf


@pytest.mark.parametrize(
    ("low", "width", "step"),
    [(10**18, 50, None), (1, Fraction(1, 10**20), None), (-(10**308), 2 * 10**308, 10**307)],
    ids=["far", "narrow", "wide"],
)
def test_ranges_that_floats_cannot_hold_give_an_honest_answer(monkeypatch, low, width, step):
    def past_the_middle(_, params):
        return params["x"] > low + Fraction(width) * 3 / 4

    family = Traced(past_the_middle, et.Space.box(x=(low, low + width)), direction="maximize")
    improving_for(monkeypatch, 130)
    with warnings.catch_warnings(action="ignore"):  # Plain floats rightly disagree.
        result = et.tune(family, [0], step=step)
    assert result.score == et.evaluate(family, [0], result.exact_params) <= result.bound


def test_a_shortened_answer_does_not_rest_on_a_tie(monkeypatch):
    def in_the_band(_, params):
        return Fraction(1, 2) <= params["p0"] <= Fraction(504, 1000)

    monkeypatch.setattr(_course, "_SHORTENING_SECONDS", 10**6)
    improving_for(monkeypatch, 300)
    space = definition_of(many_parameters(7)[0]).space
    result = et.tune(Traced(in_the_band, space, direction="maximize"), [0], time_limit=10**6)
    assert (result.score, result.on_boundary) == (1, False)
    assert result.params["p0"] in (0.501, 0.502, 0.503)


def test_a_stopped_run_finds_one_of_few_multiples(monkeypatch):
    family = Traced(
        lambda *_: 0, et.Space.box(**dict.fromkeys("abc", (0, 100))), direction="minimize"
    )
    improving_for(monkeypatch, 1)
    where = [({"a": 1, "b": 100, "c": -9973}, "==", 37)]
    result = et.tune(family, [0], step=1, where=where)
    assert (result.params, result.status) in [
        ({"a": a, "b": b, "c": c}, "time_limit") for a, b, c in [(37, 0, 0), (10, 100, 1)]
    ]


def test_the_time_limit_ends_the_search_for_a_multiple_that_does_not_exist():
    family, values = STOPPED["prices"]
    where = [(dict.fromkeys("abcde", 1), "==", 1999.99)]
    with pytest.raises(et.InputError, match="multiple of the step"):
        et.tune(family, values, time_limit=0.1, step=0.1, where=where)


def test_a_function_of_too_many_parameters_for_a_proof_need_not_be_traceable(monkeypatch):
    space = definition_of(many_parameters(7)[0]).space
    family = Traced(lambda _, p: p["p0"] * p["p1"] > 0.5, space, direction="maximize")
    improving_for(monkeypatch, 20)
    assert et.tune(family, [0], time_limit=10**6).score == 1
