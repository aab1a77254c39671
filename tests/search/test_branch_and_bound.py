"""The native search on sums of maps, against the plain run on every interval."""

import itertools
import threading
from fractions import Fraction
from functools import partial

import pytest
from samples import random_examples, seeded

import exactune as et
from exactune import _native
from exactune._solve import BranchAndBound
from exactune._solve.maps import _solver
from exactune.clustering import Linkage
from exactune.custom import Traced
from exactune.pricing import ItemPrices, Tariff

LINE = et.Space.box(x=(0, 20))
WINDING = Linkage(["ward", "single", "complete", "average"]), random_examples(seeded(0), 40, 12)


def paid_below(example, params):
    edge, below, above = example
    return below if params["x"] < edge else above


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_rounded_weights_lose_no_optimum(monkeypatch, seed, direction):
    """With so few bits, rounding often ranks the cells wrongly."""
    monkeypatch.setattr(_solver, "_MAX_SCALE_BITS", seed % 3)
    rows = seeded(seed).integers([1, -9, -9, 2], [20, 10, 10, 14], (12, 4)).tolist()
    examples = [(edge, Fraction(a, d), Fraction(b, d)) for edge, a, b, d in rows]
    family, best = (
        Traced(paid_below, LINE, direction=direction),
        {"minimize": min}.get(direction, max),
    )
    scores = [et.evaluate(family, examples, {"x": n + 0.5}) for n in range(20)]
    result = et.tune(family, examples, n_jobs=1)
    assert (result.score, result.status) == (best(scores), "optimal")
    assert {cell.score for cell in et.partition(family, examples, n_jobs=1)} == set(scores)
    near = et.tune(family, examples, gap=0.3, n_jobs=1)
    assert best(near.bound, result.score) == near.bound
    assert abs(near.bound - near.score) <= abs(near.score) * Fraction(3, 10)


def test_many_denominators_keep_each_maps_weight_short(monkeypatch):
    bits, make = [], _native.MapSum
    monkeypatch.setattr(
        _native,
        "MapSum",
        lambda terms: bits.extend(w.numerator.bit_length() for _, w, _ in terms) or make(terms),
    )
    examples = [(n % 19 + 1, Fraction(1, n), 0) for n in range(10**6, 10**6 + 600)]
    result = et.tune(Traced(paid_below, LINE, direction="maximize"), examples, n_jobs=1)
    assert result.score == sum(below for _, below, _ in examples) / 600
    assert max(bits) < 200


@pytest.mark.parametrize("threads", [1, 3])
def test_a_search_that_goes_on_in_pieces_keeps_a_true_bound(monkeypatch, threads):
    expected, run, standings = et.tune(*WINDING), BranchAndBound.run, []

    def in_pieces(solver):
        if solver._problem.is_a_part:
            return run(solver)
        search = solver._start()
        while search.run(threads, lambda: None, 20_000):
            standings.append(solver.solution().bound)
        return None

    monkeypatch.setattr(BranchAndBound, "run", in_pieces)
    monkeypatch.setattr(_native, "MapSearch", partial(_native.MapSearch, max_bytes=30_000))
    assert et.tune(*WINDING).score == expected.score
    assert len(set(standings)) > 2
    assert all(a <= b <= expected.score for a, b in itertools.pairwise(standings))


@pytest.mark.parametrize(
    ("family", "values"),
    [
        (Tariff(2), seeded(0).integers(0, 400, (120, 5)).cumsum(axis=1)),
        (ItemPrices(list("abcd"), demand="unit"), seeded(0).integers(0, 900, (300, 4))),
        (ItemPrices(list("abc"), demand="unit", supply=2), seeded(0).integers(0, 900, (30, 4, 3))),
    ],
    ids=["menu", "items", "markets"],
)
@pytest.mark.parametrize("options", [{"step": 1}, {"gap": 0.01}], ids=str)
def test_threads_share_a_search_for_prices(family, values, options):
    results = [et.tune(family, values, n_jobs=jobs, **options) for jobs in (1, 2, 5)]
    assert results[0] == results[1] == results[2]


def test_a_users_function_stays_in_one_thread_while_the_search_takes_several(monkeypatch):
    given, run, seen = [], _native.MapSearch.run, set()
    monkeypatch.setattr(_native.MapSearch, "run", lambda *a: given.append(a[1]) or run(*a))
    monkeypatch.setattr("exactune._runtime.Runner.each_in_a_process", in_this_process)

    def function(edge, params):
        seen.add(threading.current_thread())
        return params["x"] < edge

    et.tune(Traced(function, LINE, direction="maximize"), range(1, 9), n_jobs=3)
    assert (given, seen) == ([3], {threading.current_thread()})


def in_this_process(runner, work, items, collect, label):
    runner.each(work, items, collect, label, in_this_thread=True)
