import os
import signal
import threading

import pytest
from samples import random_examples, seeded

import exactune as et
from exactune import _native
from exactune.clustering import Linkage
from exactune.clustering._instance import LinkageInstance
from exactune.search import _instance, _stepwise

SMALL = Linkage(["ward", "single", "complete"]), random_examples(seeded(0), 4, 20)
# Its maps take hours, so a test that ends has stopped them.
ENDLESS = (
    Linkage(["ward", "single", "complete", "average", "single:cosine", "ward:cityblock"]),
    random_examples(seeded(0), 3, 300),
)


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

    def interrupted(*arguments):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        fill_map(*arguments)

    monkeypatch.setattr(LinkageInstance, "fill_map", interrupted)
    result = et.tune(*SMALL, n_jobs=1)
    assert_honest(result, *SMALL, "interrupted")
    assert (result.bound > 0, result.bound <= optimum) == (finished > 0, True)


def test_the_bound_holds_when_the_search_is_cut_short(monkeypatch):
    optimum = et.tune(*SMALL).score

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(_native.OptimumSearch, "run", interrupt)
    result = et.tune(*SMALL)
    assert_honest(result, *SMALL, "interrupted")
    assert 0 < result.bound <= optimum


@pytest.mark.parametrize("gap", [0.05, 0.5, 1])
def test_a_gap_stops_near_a_true_bound(gap):
    result = et.tune(*SMALL, gap=gap)
    assert_honest(result, *SMALL, "optimal" if result.bound == result.score else "gap")
    assert result.score * (1 - gap) <= result.bound <= et.tune(*SMALL).score


def test_too_many_cells_end_the_run(monkeypatch):
    for module in (_instance, _stepwise):
        monkeypatch.setattr(module, "MAX_CELLS", 3)
    assert_honest(et.tune(*SMALL), *SMALL, "limit")
    with pytest.raises(et.LimitError, match="cells; pass fewer"):
        et.partition(*SMALL)
