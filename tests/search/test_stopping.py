import math
import multiprocessing
import os
import re
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest
from samples import random_examples, random_pair, seeded
from saved_cases import CASES
from stops import ENDLESS, stop_after, stop_when, stopping_points, with_little_work, without_guesses

import exactune as et
from exactune import _native
from exactune._checks import never_stop
from exactune._results import definition_of
from exactune._runtime import OutOfReachError
from exactune._runtime._budget import StopError
from exactune._solve import Effort, Found, Standing, _effort
from exactune._solve._faces import FaceSolver
from exactune._solve.heuristic._heuristic import PrimalHeuristic
from exactune._solve.heuristic._time_sharing import TimeSharing
from exactune._solve.maps import _objective
from exactune.alignment import Aligner
from exactune.classification import Blend, Predictions
from exactune.clustering import Linkage
from exactune.clustering._instance import LinkageInstance
from exactune.custom import Traced
from exactune.geometry import _cells
from exactune.pricing import ItemPrices, Tariff
from exactune.pricing._solvers._branch_and_bound import StagedSolver

SMALL = Linkage(["ward", "single", "complete"]), random_examples(seeded(0), 4, 20)
# The first cell that its search finds is not the best.
WINDING = Linkage(["ward", "single", "complete", "average"]), random_examples(seeded(0), 40, 12)


@pytest.fixture
def ctrl_c_while_mapping(monkeypatch):
    fill_map = LinkageInstance.fill_map
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    first = threading.Lock()
    running = []

    def watched(*arguments):
        if first.acquire(blocking=False):
            timer.start()
        running.append(arguments)
        try:
            fill_map(*arguments)
        finally:
            running.remove(arguments)

    monkeypatch.setattr(LinkageInstance, "fill_map", watched)
    # A process started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)
    assert not running


def assert_honest(result, family, examples, status):
    assert result.status == status
    assert result.score == et.evaluate(family, examples, result.exact_params)
    assert result.bound <= result.score <= min(each.score for each in result.baselines.values())


@pytest.mark.usefixtures("ctrl_c_while_mapping")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_returns_the_best_so_far(n_jobs):
    assert_honest(et.tune(*ENDLESS, n_jobs=n_jobs), *ENDLESS, "interrupted")


@pytest.mark.usefixtures("ctrl_c_while_mapping")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_partition(n_jobs):
    with pytest.raises(KeyboardInterrupt):
        et.partition(*ENDLESS, n_jobs=n_jobs)


@pytest.mark.parametrize("step", [None, 0.1])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_time_limit_returns_the_best_so_far(n_jobs, step):
    result = et.tune(*ENDLESS, time_limit=0.1, n_jobs=n_jobs, step=step)
    assert_honest(result, *ENDLESS, "time_limit")


@pytest.mark.parametrize("finished", range(4))
def test_the_bound_holds_when_some_maps_are_missing(monkeypatch, finished):
    optimum = et.tune(*SMALL).score
    fill_map = LinkageInstance.fill_map
    allowed = iter(range(finished))
    monkeypatch.setattr(TimeSharing, "take_turn", lambda _: None)

    def interrupted(*arguments):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        fill_map(*arguments)

    monkeypatch.setattr(LinkageInstance, "fill_map", interrupted)
    result = et.tune(*SMALL, n_jobs=1)
    assert_honest(result, *SMALL, "interrupted")
    assert (result.bound > 0, result.bound <= optimum) == (finished > 0, True)


def test_a_stopped_run_needs_one_plain_run_beyond_the_baselines(monkeypatch):
    runs, cost = [], LinkageInstance.cost
    monkeypatch.setattr(LinkageInstance, "cost", lambda *given: runs.append(0) or cost(*given))
    without_guesses(monkeypatch)
    result = et.tune(*SMALL, time_limit=1e-9, n_jobs=1)
    assert len(runs) == (len(result.baselines) + 1) * len(SMALL[1])


@pytest.mark.parametrize("finished", range(4))
@pytest.mark.parametrize("supply", [None, 2])
def test_items_priced_apart_are_not_searched_after_a_stop(monkeypatch, supply, finished):
    family = ItemPrices(
        ["a", "b", "c", "d"], demand="additive", supply=supply, costs=[9, 0, 3, 200]
    )
    markets = seeded(0).integers(0, 99, (3, 5, 4))
    examples = markets if supply else markets[0]
    optimum, run, searches = et.tune(family, examples).score, StagedSolver.search, []

    def stopping(search):
        searches.append(search)
        if len(searches) > finished:
            raise StopError
        run(search)

    monkeypatch.setattr(StagedSolver, "search", stopping)
    without_guesses(monkeypatch)
    result = et.tune(family, examples)
    assert len(searches) == finished + 1
    assert result.score == et.evaluate(family, examples, result.exact_params)
    assert result.baselines["one price"].score <= result.score <= optimum <= result.bound


def test_the_bound_holds_when_the_search_is_cut_short(monkeypatch):
    optimum = et.tune(*WINDING).score

    def interrupt(*_):
        raise KeyboardInterrupt

    run = _native.MapSearch.run
    monkeypatch.setattr(_native.MapSearch, "run", lambda *given: interrupt(run(*given[:3], 5000)))
    without_guesses(monkeypatch)
    result = et.tune(*WINDING)
    assert_honest(result, *WINDING, "interrupted")
    assert 0 < result.bound <= optimum < result.score


def test_a_gap_stops_near_a_true_bound():
    optimum = et.tune(*WINDING).score
    for gap in (0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1):
        result = et.tune(*WINDING, gap=gap)
        assert_honest(result, *WINDING, "optimal" if result.bound == result.score else "gap")
        assert result.score * (1 - gap) <= result.bound <= optimum
    assert result.bound < optimum < result.score


def test_too_many_cells_end_the_run(monkeypatch):
    for module in (_cells, _objective):
        monkeypatch.setattr(module, "MAX_CELLS", 3)
    with pytest.warns(UserWarning, match="fewer parameters, a smaller range or smaller examples"):
        assert_honest(et.tune(*SMALL), *SMALL, "limit")
    with pytest.raises(et.LimitError, match="cells; try fewer"):
        et.partition(*SMALL)


def tune_in_one_byte():
    with pytest.warns(UserWarning, match="memory limit"):
        assert_honest(et.tune(*ENDLESS, memory_limit=1), *ENDLESS, "limit")


def partition_in_one_byte():
    with pytest.raises(et.LimitError, match="memory limit"):
        et.partition(*ENDLESS, memory_limit=1)


@pytest.mark.parametrize("run", [tune_in_one_byte, partition_in_one_byte])
@pytest.mark.slow
def test_the_memory_limit_ends_the_run(run):
    # This process would not grow until it had used up what earlier tests freed.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(run).exception() is None


def test_with_no_map_the_answer_comes_from_sampling(monkeypatch):
    family = Traced(lambda _, p: 0.7 < p["x"] < 0.8, et.Space.box(x=(0, 1)), direction="maximize")
    stop_after(monkeypatch, 0)
    result = et.tune(family, [0])
    assert (result.score, result.status) == (1, "time_limit")


@pytest.mark.parametrize("step", [None, 0.5])
@pytest.mark.parametrize("name", sorted(CASES.keys() - {"tariff", "item_prices"}))
def test_the_optimum_never_beats_a_stopped_runs_bound(monkeypatch, name, step):
    family, examples, options, _ = CASES[name]
    tune = partial(et.tune, family, examples, **options | {"step": step, "n_jobs": 1})
    best, sign, statuses = tune().score, 1 if definition_of(family).is_maximised else -1, []
    without_guesses(monkeypatch)
    for checks in stopping_points(monkeypatch, tune):
        stop_after(monkeypatch, checks)
        result = tune()
        assert sign * result.bound >= sign * best >= sign * result.score
        assert result.status != "optimal" or result.bound == result.score
        assert result.score == et.evaluate(
            family, examples, result.exact_params, weights=options.get("weights")
        )
        statuses.append(result.status)
    assert statuses[0] == "time_limit"


@pytest.mark.parametrize("step", [None, 1])
def test_the_best_prices_never_beat_a_stopped_runs_bound(monkeypatch, step):
    """A small search ends before it looks at the clock, so this one is made to look early."""
    family, values = ItemPrices(list("abcd"), demand="unit"), seeded(0).integers(0, 400, (40, 4))
    best, run = et.tune(family, values, step=step).score, _native.PriceSearch.run

    def run_briefly(search, threads, check, work):
        is_unfinished = run(search, threads, never_stop, min(work, 1000))
        check()
        return run(search, threads, check, work) if is_unfinished else False

    monkeypatch.setattr(_native.PriceSearch, "run", run_briefly)
    without_guesses(monkeypatch)
    stop_after(monkeypatch, 0)
    result = et.tune(family, values, step=step)
    assert result.status == "time_limit"
    assert result.score == et.evaluate(family, values, result.exact_params)
    assert result.score < best <= result.bound


def rows_won(rows, params):
    return sum(a + b * params["x"] + c * params["y"] > 0 for a, b, c in rows)


def blend(seed, models, rows):
    rng, names = seeded(seed), list("abcdefgh"[:models])
    scores = {name: rng.dirichlet([1, 1, 1], rows) for name in names}
    return Blend(names), Predictions(scores, rng.integers(0, 3, rows), as_given=True)


# Each has a quick proof, and takes more than the work beside it.
LONG = {
    "branch-and-bound": (*blend(0, 4, 300), {}, 0.003),
    "maps": (*SMALL, {}, 1e-4),
    "maps on a step": (*SMALL, {"step": 0.02}, 1e-4),
    "alignment": (Aligner(), [random_pair(seeded(n), 40) for n in range(3)], {}, 5e-5),
    "prices": (
        Tariff(2),
        -np.sort(-seeded(0).integers(0, 900, (300, 8))).cumsum(axis=1),
        {"step": 1},
        0.002,
    ),
    "traced": (
        Traced(rows_won, et.Space.box(x=(-1, 1), y=(-1, 1)), direction="maximize"),
        [seeded(count).normal(size=(count, 3)).tolist() for count in (2, 3, 20, 2)],
        {},
        0.002,
    ),
}


def outcome(result):
    return result.exact_params, result.score, result.bound, result.status, result.reason


@pytest.mark.parametrize("name", LONG)
def test_a_proof_out_of_reach_is_given_up_in_the_same_way_every_time(monkeypatch, tmp_path, name):
    family, examples, options, work = LONG[name]
    with_little_work(monkeypatch, work)
    result, sign = et.tune(family, examples, n_jobs=1, **options), definition_of(family).sign
    assert result.status == "unproved"
    assert "time_limit=math.inf" in result.reason
    assert result.score == et.evaluate(family, examples, result.exact_params)

    # The heuristic now gets no turns beside the proof, as on a machine of another speed.
    with monkeypatch.context() as patch:
        patch.setattr(TimeSharing, "take_turn", lambda _: None)
        cache = None if name == "traced" else tmp_path
        for _ in range(2):
            assert outcome(et.tune(family, examples, n_jobs=2, cache=cache, **options)) == outcome(
                result
            )

    proved = et.tune(family, examples, time_limit=math.inf, n_jobs=1, **options)
    assert (proved.status, proved.reason) == ("optimal", None)
    assert sign * result.bound <= sign * proved.score <= sign * result.score


@pytest.mark.parametrize(("models", "limit"), [(4, None), (8, None), (8, math.inf)])
def test_folds_do_not_repeat_a_proof_that_was_given_up(monkeypatch, tmp_path, models, limit):
    with_little_work(monkeypatch, 0.003)
    family, examples = blend(0, models, 300)
    result = et.tune(family, examples, time_limit=limit)
    assert result.status == "unproved"
    assert ("at most 6 free parameters" in result.reason) == (models == 8)
    monkeypatch.setattr(FaceSolver, "run", lambda _: pytest.fail("a fold began a proof"))
    result.save(tmp_path / "result.json")
    loaded = et.load(tmp_path / "result.json")
    assert outcome(loaded) == outcome(result)
    assert loaded.cross_validate(2, examples=examples) == result.cross_validate(2)


@pytest.mark.parametrize("gap", [0, 0.02])
@pytest.mark.parametrize("name", ["branch-and-bound", "maps", "prices"])
def test_a_warm_start_keeps_the_proof_true(monkeypatch, name, gap):
    family, examples, options, _ = LONG[name]
    best, sign = et.tune(family, examples, **options).score, definition_of(family).sign
    monkeypatch.setattr(_effort, "_LEAST_PIECE", 1e-6)
    monkeypatch.setattr(_effort, "_WORK_BEFORE_WARM_START", 0)
    result = et.tune(family, examples, gap=gap, **options)
    assert sign * result.bound <= sign * best <= sign * result.score
    assert abs(result.bound - result.score) <= gap * result.score


def search_whose_gap_is(gap):
    """Return a search for `Effort.pursue`, and the list of its work after each piece."""
    done = [0]

    def advance(work):
        done.append(done[-1] + work)
        return Standing(gap(done[-1]) <= 0, done[-1], gap(done[-1]), 0)

    return advance, done


@pytest.mark.parametrize(
    "gap",
    [
        lambda work: 1 - work / 8,
        lambda work: work**-0.3 - 25**-0.3,
        lambda work: (work < 15) * max(1 - work, 0.001),
    ],
    ids=["steadily", "ever more slowly", "by a last step"],
)
def test_a_gap_that_closes_in_time_is_pursued(gap):
    advance, done = search_whose_gap_is(gap)
    Effort(may_give_up=True).pursue(advance)
    assert gap(done[-1]) <= 0


@pytest.mark.parametrize("gap", [lambda _: 1, lambda _: math.inf, lambda work: 1 + work**-0.1])
def test_a_gap_that_hardly_closes_is_given_up_early(gap):
    advance, done = search_whose_gap_is(gap)
    with pytest.raises(OutOfReachError):
        Effort(may_give_up=True).pursue(advance)
    assert done[-1] < 5


def test_the_default_heuristic_ends_once_its_gains_have_stopped():
    class GainsEarly:
        work, is_warm, is_stalled = 0, True, False
        losses = iter([3, 2, 1] * 99)

        def step(self):
            return Found(next(self.losses), {})

    heuristic, steps = PrimalHeuristic(None, None), 0
    heuristic._strategy = GainsEarly()
    while not heuristic.is_spent:
        heuristic.step()
        steps += 1
    assert (heuristic.least_loss, 50 < steps < 60) == (1, True)


def test_one_budget_covers_all_searches_of_a_proof():
    effort = Effort(may_give_up=True)
    with pytest.raises(OutOfReachError):
        [effort.pursue(search_whose_gap_is(lambda work: 2 - work)[0]) for _ in range(30)]


def test_the_bar_shows_cells_and_the_time_left(capsys, monkeypatch):
    shown = []

    def has_shown_cells():
        shown.extend(re.findall(r"[1-9][\d,]* cells, at most \d+ s left", capsys.readouterr().err))
        return shown

    stop_when(monkeypatch, has_shown_cells)
    et.tune(*ENDLESS, time_limit=100, progress=True, n_jobs=1)
    assert shown
