"""Two-piece gaps, glocal mode, and the search by lines of whole costs."""

import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from brute_force.alignment import (
    biopython_cost,
    cheapest_by_cubic_program,
    cost_of,
    reference_pairs,
)
from samples import point_inside, random_pair, seeded, shares_by_score

import exactune as et
from exactune import _native
from exactune._checks import never_stop
from exactune._results import definition_of
from exactune.alignment import Aligner, Pair, _objective
from exactune.alignment._family import AlignerDefinition
from exactune.geometry.internal import LatticeLines, ReducedSpace, narrowed

R = (0, 4)
TWO = {"open": R, "extend": R, "open2": R, "extend2": R}
MODELS = {
    "two pieces": (None, "global", {**TWO, "mismatch": R}),
    "two pieces, own ends": (None, "global", {**TWO, "match": 1, "end_open": R}),
    "two pieces, local": (None, "local", {**TWO, "match": 2}),
    "two pieces, glocal": ("NUC.4.4", "glocal", TWO),
    "glocal": (None, "glocal", {"open": R, "extend": R, "mismatch": R}),
    "glocal, own ends": (None, "glocal", {"open": R, "extend": R, "match": 1, "end_extend": R}),
}
each_model = pytest.mark.parametrize(("matrix", "mode", "costs"), MODELS.values(), ids=MODELS)


def prepared(family, pair):
    return definition_of(family).for_examples([pair]).instance(pair, 0)


def gappy_pair(rng, length, letters="ACGT"):
    """Mostly alike, with gaps of up to five spaces."""
    rows = np.tile(rng.choice(list(letters), length), (2, 1))
    rows[1] = np.where(rng.random(length) < 0.15, rng.choice(list(letters), length), rows[0])
    for start in rng.integers(1, length, 1 + length // 9):
        rows[rng.integers(2), start : start + rng.integers(1, 6)] = "-"
    return Pair(*map("".join, rows))


@each_model
@pytest.mark.parametrize("seed", range(6))
def test_the_plain_run_and_the_sweep_equal_a_cubic_program(seed, matrix, mode, costs):
    rng = seeded(seed)
    pair = gappy_pair(rng, rng.integers(2, 14), "ACGT"[: 1 + seed % 4])
    reference = reference_pairs(*pair._rows)
    names = definition_of(Aligner(matrix, mode=mode, **costs)).space.names
    # Small whole costs make ties, and the hairs need ever wider arithmetic.
    for hair in (0, 0, 0, 0, Fraction(1, 2**70), Fraction(1, 2**200)):
        setting = {name: int(rng.integers(4)) + hair for name in names}
        priced = costs | setting
        least, counts = cheapest_by_cubic_program(*pair._sequences, reference, matrix, priced, mode)
        for ties, recovered in (("worst", min(counts)), ("best", max(counts))):
            instance = prepared(Aligner(matrix, mode=mode, ties=ties, **costs), pair)
            assert instance.cost(setting, never_stop) == -recovered
            assert instance.costs([setting], never_stop) == [-recovered]
            outcome = instance.outcome(setting, never_stop)
            assert cost_of(outcome.features, priced) == least
            shown = reference_pairs(*outcome.alignment, outcome.alignment.starts)
            assert len(shown & reference) == recovered


@pytest.mark.parametrize("name", ["glocal", "glocal, own ends"])
@pytest.mark.parametrize("seed", range(5))
def test_glocal_costs_equal_biopythons(seed, name):
    (matrix, mode, costs), rng = MODELS[name], seeded(seed)
    read, reference = gappy_pair(rng, 60)._sequences
    pair = Pair.unaligned(read[10:40], reference[seed * 4 :])
    family = Aligner(matrix, mode=mode, **costs)
    setting = {n: Fraction(int(rng.integers(1, 17)), 4) for n in definition_of(family).space.names}
    features = prepared(family, pair).outcome(setting, never_stop).features
    expected = biopython_cost(*pair._sequences, matrix, costs | setting, mode)
    assert cost_of(features, costs | setting) == expected


@each_model
def test_each_cell_has_the_score_of_a_plain_run_inside_it(matrix, mode, costs):
    # The pair is long enough for its table to be narrowed, under the models that make many cells.
    rng = seeded(1)
    pair = gappy_pair(rng, 140)
    family = Aligner(matrix, mode=mode, **costs)
    fixed = {name: (2, 2) for name in ("extend", "mismatch", "end_open") if name in costs}
    fixed = fixed if "open2" in costs else None
    cells = list(et.partition(family, [pair], limits=fixed, n_jobs=1))
    assert sum(cell.share for cell in cells) == 1
    assert len(cells) > 5
    for cell in cells[:: 1 + len(cells) // 25]:
        assert et.evaluate(family, [pair], point_inside(cell, rng)) == cell.score


@pytest.mark.parametrize("mode", ["global", "local", "glocal"])
@pytest.mark.parametrize("method", ["execution_dag", "ray_search"])
def test_the_papers_methods_find_the_same_cells(method, mode):
    extend = 2 if method == "ray_search" else R
    family = Aligner(None, match=2, open=1, extend=extend, open2=(0, 6), extend2=0.5, mode=mode)
    pairs = [gappy_pair(seeded(3), 12)]
    own, papers = (et.partition(family, pairs, method=each) for each in ("auto", method))
    assert shares_by_score(papers) == shares_by_score(own)


@each_model
@pytest.mark.parametrize("lanes", _native.lane_counts())
def test_lines_have_the_cost_of_a_sweep_at_every_point(monkeypatch, lanes, matrix, mode, costs):
    monkeypatch.setattr(_objective, "_LANES", lanes)
    rng = seeded(lanes)
    # The lines run along the widest range. A tiny step makes the keys too long for half a word.
    long = list(costs)[rng.integers(2)] if lanes == 4 else list(costs)[2]
    unit = Fraction(2**22 + 1, 2**22) if lanes == 2 else 1
    ranges = {name: (0, 2 * unit) for name, cost in costs.items() if cost == R}
    given = costs | ranges | {long: (0, 19 * unit)}
    family = Aligner(matrix, mode=mode, ties="best" if lanes == 4 else "worst", **given)
    for pair in (gappy_pair(rng, 45), random_pair(rng, 9, "AC"), Pair("A", "A")):
        definition = definition_of(family).for_examples([pair])
        reduced, instance = ReducedSpace(definition.space), definition.instance(pair, 0)
        lines = LatticeLines(reduced, unit)
        starts, found = definition.line_scorer(reduced, lines)(instance, never_stop)
        chosen = rng.integers(len(lines), size=300)
        settings = [lines.most_central(np.array([n]), np.array([1])) for n in chosen]
        expected = instance.costs(settings, never_stop)
        assert found[np.searchsorted(starts, chosen, "right") - 1].tolist() == expected


@pytest.mark.parametrize(
    "where",
    [
        [({"open": 1, "extend": 1, "open2": -1}, "<=", -1)],
        [({"extend": 1, "open2": 1}, "==", 7)],
        [({"open": 2, "mismatch": -1}, "==", 0), ({"extend2": 1}, "<=", 1)],
    ],
)
def test_the_search_by_lines_equals_the_listing_one(monkeypatch, where):
    family = Aligner(None, open=(0, 2), extend=(0, 7), open2=(0, 7), extend2=(0, 2), mismatch=R)
    pairs = [gappy_pair(seeded(seed), 25 + seed % 3) for seed in range(5)]
    options = {"step": 1, "where": where, "weights": [1, 2, 3, 1, 2], "n_jobs": 2}
    by_lines = et.tune(family, pairs, **options)
    monkeypatch.setattr(AlignerDefinition, "scores_lines", False)
    listed = et.tune(family, pairs, **options)
    assert (by_lines.status, by_lines.score) == ("optimal", listed.score)
    assert by_lines.params == listed.params


def test_lines_hold_each_multiple_once():
    space = narrowed(et.Space.box(x=(0, 3), y=(1, 9), z=R), None, [({"x": 3, "y": 1}, "<=", 8)])
    lines = LatticeLines(ReducedSpace(space), 1)
    found = [lines.most_central(np.array([n]), np.array([1])) for n in range(len(lines))]
    expected = [p for p in product(range(4), range(1, 10), range(5)) if 3 * p[0] + p[1] <= 8]
    assert sorted(tuple(each.values()) for each in found) == expected


def test_millions_of_multiples_are_searched_and_resampled():
    wide = {"open": (0, 30), "extend": (0, 5), "open2": (0, 200), "extend2": (0, 5)}
    family = Aligner(None, match=2, mismatch=(1, 10), **wide)
    pairs = [gappy_pair(seeded(seed), 30) for seed in range(3)]
    result = et.tune(family, pairs, step=1)
    assert (result.status, result.score) == ("optimal", et.evaluate(family, pairs, result.params))
    assert 0 < result.cross_validate(folds=2)["optimum"].score <= 1


def test_the_new_options_survive_saving_and_pickling(tmp_path):
    family = Aligner(None, open=R, extend=2, open2=(0, 9), extend2=0.5, mismatch=3, mode="glocal")
    result = et.tune(family, [gappy_pair(seeded(0), 40)])
    result.save(tmp_path / "costs.json")
    data = ("ACGTTGCA", "TTTTACGTAAAAAATGCATT")
    for restored in (et.load(tmp_path / "costs.json"), pickle.loads(pickle.dumps(result))):
        assert repr(restored.family) == repr(result.family)
        assert restored.apply(data) == result.apply(data)


def test_half_of_a_second_piece_is_refused():
    with pytest.raises(et.InputError, match="both open2 and extend2"):
        Aligner(open2=24)
