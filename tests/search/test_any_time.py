"""Good settings without a proof, and what a stopped result can still do."""

import itertools
import math
import re
import warnings
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from samples import random_examples, random_pair, seeded
from stops import ENDLESS, improving_for, stop_when

import exactune as et
from exactune._results import definition_of
from exactune._runtime import Runner
from exactune._solve import Detail, Effort, Goal, Progress, Request, _course
from exactune._solve.heuristic import _time_sharing
from exactune._solve.heuristic._heuristic import PrimalHeuristic
from exactune._solve.heuristic._hill_climbing import HillClimber
from exactune.alignment import Aligner
from exactune.clustering import Linkage
from exactune.clustering._instance import LinkageInstance
from exactune.custom import Traced
from exactune.geometry.internal import Frame, contains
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


@pytest.mark.parametrize("mapped", [0, 2, 4])
@pytest.mark.parametrize(("seed", "which"), list(itertools.product(range(3), range(3))))
def test_a_line_search_finds_the_best_of_its_segment_whatever_is_mapped(seed, which, mapped):
    family, examples = stepwise_cases(seed)[which]
    problem, sign = prepared(family, examples), definition_of(family).sign
    if mapped:
        some = np.array([1] * mapped + [0] * (4 - mapped))
        problem.objective.find_maps(replace(problem, weights=some), Detail.COSTS, lambda *_: None)
    frame, corners = problem.frame, np.array(problem.frame.corners)
    mixes = seeded(seed).integers(1, 1000, (2, len(corners))).astype(object)
    start, end = (frame.setting(mix @ corners / mix.sum()) for mix in mixes)

    def loss_at(share):
        setting = {name: start[name] + share * (end[name] - start[name]) for name in start}
        return float(sign * et.evaluate(family, examples, setting))

    share, loss = problem.objective.best_between(problem, start, end)
    assert loss == pytest.approx(loss_at(share))
    assert loss <= min(loss_at(Fraction(n, 61)) for n in range(1, 61)) + 1e-12
    assert problem.objective.losses(problem, [start, end]) == pytest.approx(
        [loss_at(0), loss_at(1)]
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("ties", ["seller", "worst"])
def test_a_line_of_prices_is_searched_exactly(seed, ties):
    rng, family = seeded(seed), Tariff(2, unit_cost=1, ties=ties)
    values = rng.integers(0, 30, (8, 3)).cumsum(axis=1)
    names, origin, stride = ("fee1", "unit1", "fee2", "unit2"), rng.integers(0, 9, 4), [1, 0, 2, 1]
    line = [
        {name: Fraction(int(x + n * s)) for name, x, s in zip(names, origin, stride, strict=True)}
        for n in range(13)
    ]
    problem = prepared(family, values, step=1)
    share, loss = problem.objective.best_between(problem, line[0], line[-1])
    profits = [et.evaluate(family, values, setting) for setting in line]
    assert -loss == float(max(profits)) == float(profits[int(share * 12)])


def test_the_heuristic_takes_the_same_path_with_the_maps_as_without():
    paths = []
    for is_mapped in (False, True):
        problem = prepared(*stepwise_cases(0)[0])
        if is_mapped:
            problem.objective.find_maps(problem, Detail.COSTS, lambda *_: None)
        heuristic = PrimalHeuristic(problem, None)
        paths.append([(heuristic.step(), heuristic.least_loss)[1] for _ in range(60)])
    assert paths[0] == paths[1]
    assert paths[0][-1] < paths[0][0]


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
    assert len(prepared(Linkage(names), examples, where=where).frame.free) == 6


def test_too_many_parameters_are_refused_with_the_limit():
    with pytest.raises(et.LimitError, match=r"201 free .* limit of 200 for tuning"):
        et.tune(*many_parameters(201))
    with pytest.raises(et.LimitError, match=r"7 free .* limit of 6 for a partition"):
        et.partition(*many_parameters(7))


@pytest.mark.parametrize("seed", range(20))
def test_a_frames_corners_lie_in_it_and_surround_a_point_inside(seed):
    rng, names = seeded(seed), list("abcdefgh")
    space = et.Space.simplex(names) if seed % 2 else et.Space.box(**dict.fromkeys(names, (0, 0.5)))
    where = [(dict(zip(names, rng.integers(-3, 4, 8).tolist(), strict=True)), "<=", 1)]
    family = Traced(lambda *_: 0, space, direction="minimize")
    frame = Frame(prepared(family, [0], where=where).space)
    assert all(contains(frame.space, frame.setting(corner)) for corner in frame.corners)
    centre = [1, *np.mean(frame.corners, axis=0)]
    assert all(np.dot(np.array(row, object), centre) > 0 for row in frame.inequalities)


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
    limits, solve = [], _course.solve
    monkeypatch.setattr(
        "exactune._results._resampler.solve",
        lambda problem, found: limits.append(problem.runner.time_limit) or solve(problem, found),
    )
    improving_for(monkeypatch, 5)
    result = et.tune(family, examples, time_limit=3000, n_jobs=1)
    assert result.status == "time_limit"
    if is_loaded:
        result.save(tmp_path / "result.json")
        result = et.load(tmp_path / "result.json", family=family)

    caption = result.plot(examples=examples).legends[0].get_title().get_text()
    assert ("sampled settings" in " ".join(caption.split())) == (name != "prices")
    assert result.stable() == result.params
    assert list(result.cross_validate(3)) == ["optimum", "stable", *result.baselines]
    assert limits == [1000] * 3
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


def test_ctrl_c_within_the_climber_loses_nothing(monkeypatch):
    race, calls = HillClimber._race, itertools.count()

    def interrupted(climber):
        if not next(calls):
            raise KeyboardInterrupt
        return race(climber)

    monkeypatch.setattr(HillClimber, "_race", interrupted)
    heuristic = PrimalHeuristic(prepared(*STOPPED["linkages"]), None)
    with pytest.raises(KeyboardInterrupt):
        [heuristic.step() for _ in range(150)]
    before = heuristic.least_loss
    for _ in range(150):
        heuristic.step()
    assert heuristic.least_loss <= before < math.inf
    assert next(calls) > 1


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


def test_a_function_that_cannot_be_traced_is_refused_before_the_search(monkeypatch):
    monkeypatch.setattr("exactune.custom._objective._TRIAL_SECONDS", 10**6)
    space = definition_of(many_parameters(7)[0]).space
    family = Traced(lambda _, p: p["p0"] * p["p1"] > 0.5, space, direction="maximize")
    improving_for(monkeypatch, 0)
    with pytest.raises(et.InputError, match="multiplies two parameters"):
        et.tune(family, [0], time_limit=10**6)
