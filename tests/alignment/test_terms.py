"""Further matrices with tuned weights, and matrices that are given as arrays or mappings."""

import math
import pickle
from fractions import Fraction
from itertools import product

import pytest
from Bio.Align import substitution_matrices
from brute_force.alignment import (
    biopython_cost,
    cheapest_by_cubic_program,
    letter_cost,
    reference_pairs,
)
from samples import point_inside, random_pair, seeded

import exactune as et
from exactune import InputError
from exactune._checks import never_stop
from exactune._results import definition_of
from exactune._solve.heuristic import _heuristic
from exactune.alignment import Aligner, Pair, _family

PROTEIN = "ACDEFGHIKLMNPQRSTVWY"
MODES = ["global", "local", "glocal"]
PAIRS = list(product("ACGT", repeat=2))
SAME = {(x, y): int(x == y) for x, y in PAIRS}
PURINES = {(x, y): int(x + y in ("AG", "GA")) for x, y in PAIRS}


def random_term(rng):
    """Not symmetric, of both signs, and with halves."""
    return {pair: Fraction(int(rng.integers(-3, 4)), 2) for pair in PAIRS}


def summed(matrix, terms, costs):
    """Each pair's score, with the terms at their weights in `costs`."""
    return {
        pair: sum(costs[name] * term[pair] for name, term in terms.items())
        - letter_cost(*pair, matrix, costs)
        for pair in PAIRS
    }


def slow_score(pairs, matrix, terms, costs, mode, ties):
    total, scores = 0, summed(matrix, terms, costs)
    for pair in pairs:
        true = reference_pairs(*pair._rows)
        _, counts = cheapest_by_cubic_program(*pair._sequences, true, scores, costs, mode)
        total += Fraction(min(counts) if ties == "worst" else max(counts), len(true))
    return total / len(pairs)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(6))
def test_the_plain_run_and_the_sweep_equal_a_program_in_fractions(seed, mode):
    rng, ties = seeded(seed), ["worst", "best"][seed % 2]
    pair, terms = random_pair(rng, 9), {"x": random_term(rng), "y": PURINES}
    matrix, costs = [
        ("NUC.4.4", {}),
        (None, {"match": 1}),
        (None, {"match": 2, "open2": 3, "extend2": 0}),
    ][seed % 3]
    family = Aligner(matrix, terms=terms, mode=mode, ties=ties, **costs)
    instance = definition_of(family).for_examples([pair]).instance(pair, 0)
    # Small whole weights make ties, and the hairs need ever wider arithmetic.
    for hair in (0, 0, 0, Fraction(1, 2**70), Fraction(1, 2**200)):
        setting = {name: int(rng.integers(3)) + hair for name in ("open", "extend")}
        setting |= {name: int(rng.integers(-3, 4)) - hair for name in terms}
        expected = slow_score([pair], matrix, terms, costs | setting, mode, ties)
        assert et.evaluate(family, [pair], setting) == expected
        assert instance.costs([setting], never_stop)[0] * instance.score_per_cost == expected


# The pair is long enough for its table to be narrowed to bands.
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(2))
def test_each_cell_is_optimal_up_to_its_vertices(seed, mode):
    rng = seeded(seed, 1)
    terms, pair = {"x": random_term(rng), "y": random_term(rng)}, random_pair(rng, 125)
    terms = {n: {(x, y): term[min(x, y), max(x, y)] for x, y in PAIRS} for n, term in terms.items()}
    family = Aligner("NUC.4.4", open=4, extend=1, terms=terms, mode=mode)
    cells = list(et.partition(family, [pair]))
    assert (sum(cell.share for cell in cells), len(cells) > 30) == (1, True)
    for cell in cells[:: len(cells) // 15]:
        assert et.evaluate(family, [pair], point_inside(cell, rng)) == cell.score
        paid = cell.outcome.features
        for vertex in cell.vertices:
            costs = {"open": 4, "extend": 1, **vertex}
            earned = paid["substitution"] + sum(vertex[name] * paid[name] for name in terms)
            least = biopython_cost(*pair._sequences, summed("NUC.4.4", terms, costs), costs, mode)
            assert 4 * paid["gaps"] + paid["spaces"] - earned == pytest.approx(least)


@pytest.mark.parametrize("ties", ["worst", "best"])
@pytest.mark.parametrize("mode", MODES)
def test_the_best_multiple_and_the_optimum_agree_with_enumeration(mode, ties):
    rng = seeded(len(mode), len(ties))
    pairs, terms = [random_pair(rng, 7) for _ in range(2)], {"x": random_term(rng), "y": PURINES}
    family = Aligner(None, match=1, open=(0, 1), extend=1, terms=terms, mode=mode, ties=ties)
    limits = {"y": (-1, 1)}
    scores = [
        slow_score(
            pairs, None, terms, {"match": 1, "extend": 1, "open": n, "x": x, "y": y}, mode, ties
        )
        for n, x, y in product(range(2), range(-3, 4), range(-1, 2))
    ]
    by_step, free = (et.tune(family, pairs, step=step, limits=limits) for step in (1, None))
    assert (by_step.status, by_step.score, free.status) == ("optimal", max(scores), "optimal")
    assert free.score == slow_score(
        pairs, None, terms, {"match": 1, "extend": 1} | free.exact_params, mode, ties
    )
    # Under the best of ties, only a tie between cells can beat the optimum.
    assert free.score >= max(scores) or ties == "best"


@pytest.mark.parametrize("mode", MODES)
def test_the_search_by_lines_follows_scores_that_rise_and_fall(mode):
    rng = seeded(len(mode))
    pairs, terms = [random_pair(rng, 40)], {"x": random_term(rng), "y": PURINES}
    family = Aligner("NUC.4.4", open=(2, 5), extend=1, terms=terms, mode=mode)
    instance = definition_of(family).for_examples(pairs).instance(pairs[0], 0)
    grid = product(range(2, 6), [Fraction(n, 4) for n in range(-12, 13)], range(-3, 4))
    costs = instance.costs([{"open": n, "x": x, "y": y} for n, x, y in grid], never_stop)
    result = et.tune(family, pairs, step={"open": 1, "x": 0.25, "y": 1})
    assert result.score == min(costs) * instance.score_per_cost


@pytest.mark.parametrize(("ties", "score"), [("worst", 0), ("best", 1)])
def test_a_face_on_which_a_term_cancels_the_matrix_is_searched(ties, score):
    # Two mismatches are dearer than free gaps until the weight reaches its end, where all tie.
    family = Aligner(None, mismatch=3, open=0, extend=0, terms={"x": PURINES}, ties=ties)
    result = et.tune(family, [Pair("AA", "GG")])
    assert (result.status, result.score) == ("optimal", score)


def test_redundant_terms_change_no_optimum():
    pairs = [random_pair(seeded(seed), 30) for seed in range(3)]
    twice = Aligner(open=6, terms={"x": PURINES, "y": PURINES})
    once = Aligner(open=6, terms={"x": {"AG": 2}})
    assert et.tune(twice, pairs).bound == et.tune(once, pairs).score


def test_all_pairs_with_the_gap_costs_can_be_scaled_and_shifted():
    pairs, family = [random_pair(seeded(i), 50, "ACGU") for i in range(4)], Aligner(terms="pairs")
    result = et.tune(family, pairs, time_limit=0.01)
    names = [x + y for x, y in PAIRS if x <= y]
    assert list(result.params) == ["open", "extend", *names]
    assert result.baselines["needle-like"].params == dict.fromkeys(names, 0) | {
        "open": 9.5,
        "extend": 0.5,
    }
    own = {name: int(seeded(i).integers(-3, 4)) for i, name in enumerate(names)}
    # Doubling, and then giving each residue 1 more whether it faces a letter or a space.
    moved = {name: 2 * x + (5 if name[0] == name[1] else -4) + 2 for name, x in own.items()}
    score = et.evaluate(family, pairs, own | {"open": 4, "extend": 2})
    assert score == et.evaluate(family, pairs, moved | {"open": 8, "extend": 3})
    assert score != et.evaluate(family, pairs, moved | {"open": 8, "extend": 30})


def test_classes_count_the_columns_within_each_class():
    family = Aligner(open=99, extend=9, terms="classes")
    (cell,) = et.partition(family, [Pair.unaligned("LIVDKGX", "MFWEASX")])
    assert [cell.outcome.features[name] for name in cell.point] == [3, 1, 1]


def test_a_matrix_may_be_an_array_or_any_kind_of_mapping():
    array, pairs = substitution_matrices.load("PAM250"), [random_pair(seeded(0), 30, PROTEIN)]
    half = {(x + y).lower(): score for (x, y), score in array.items() if x <= y}
    nested = {x: {y: array[x, y] for y in array.alphabet} for x in array.alphabet}
    expected = et.tune(Aligner("PAM250"), pairs)
    for matrix in (array, dict(array.items()), half, nested):
        assert (result := et.tune(Aligner(matrix), pairs)) == expected
        assert (result.family.matrix, result.baselines) == ("custom", expected.baselines)


def test_terms_are_stored_with_a_result_and_its_cached_maps(tmp_path):
    (folder := tmp_path / "private-firm").mkdir()
    (file := folder / "term.txt").write_text("A G\nA 0 1\nG 1 -0.5\n")
    pairs, data = [random_pair(seeded(seed), 30) for seed in range(3)], ("AGGATTCA", "GAATCA")
    family = Aligner(open=3, extend=1, terms={"z": file, "<b>": SAME})
    result = et.tune(family, pairs, cache=tmp_path / "cache")
    result.save(saved := tmp_path / "result.json")
    result.report(page := tmp_path / "page.html")
    assert b"private-firm" not in saved.read_bytes() + page.read_bytes() + pickle.dumps(result)
    assert "&lt;b&gt;" in page.read_text()
    file.unlink()
    for restored in (et.load(saved), pickle.loads(pickle.dumps(result))):
        assert repr(restored.family) == repr(result.family)
        assert restored.apply(data) == result.apply(data)
        assert et.evaluate(restored.family, pairs, result.exact_params) == result.score
    assert et.tune(pickle.loads(pickle.dumps(family)), pairs) == result
    other = Aligner(open=3, extend=1, terms={"z": {"CT": 2}, "<b>": SAME})
    assert et.tune(other, pairs, cache=tmp_path / "cache") == et.tune(other, pairs) != result


@pytest.mark.parametrize(
    ("options", "letters", "message"),
    [
        ({"terms": "groups"}, PROTEIN, "'classes', 'pairs', or a mapping"),
        ({"terms": "classes"}, "ACGT", "not for nucleotides"),
        ({"terms": "pairs"}, PROTEIN, "not for proteins"),
        ({"terms": {"open": SAME}}, "ACGT", "names a cost"),
        ({"terms": {"x": {"JO": 1}}}, PROTEIN, "scores 0"),
        ({"terms": {"AG": 1}}, "ACGT", "the term 'AG': a matrix must be"),
        ({"terms": {"x": {"AGT": 1}}}, "ACGT", "two single letters"),
        ({"terms": {"x": {"AG": "1"}}}, "ACGT", "the score of AG"),
        ({"terms": {"x": {"AG": 1, "ag": 2}}}, "ACGT", "two scores for AG"),
        ({"terms": {"x": {}}}, "ACGT", "empty"),
        ({"matrix": {"AA": 1, "CC": 1}}, "AC", "lacks a score for 'AC'"),
        ({"matrix": PURINES}, "ACGT", "negate them"),
    ],
)
def test_bad_terms_and_matrices_are_named(options, letters, message):
    with pytest.raises(InputError, match=message):
        et.tune(Aligner(**options), [random_pair(seeded(0), 40, letters)])


def test_a_run_without_maps_gets_advice():
    pairs = [random_pair(seeded(seed), 30) for seed in range(6)]
    family = Aligner(open=(2, 4), extend=1, terms={"x": PURINES, "y": SAME})
    for options in ({"step": 1}, {"time_limit": 0.01}):
        result = et.tune(family, pairs, **options)
        assert 0 < result.cross_validate()["stable"].score <= 1
        assert result.advice().params.keys() == {"open", "x", "y"}


def test_maps_with_terms_are_given_up_unless_the_proof_is_asked_for(monkeypatch):
    monkeypatch.setattr(_family, "_MAPPING_WORK_WITH_TERMS", 1e-4)
    monkeypatch.setattr(_heuristic, "_MOST_WORK", 0.05)
    pairs, family = [random_pair(seeded(0), 40)], Aligner(terms={"x": PURINES})
    given_up, proved = et.tune(family, pairs), et.tune(family, pairs, time_limit=math.inf)
    assert (given_up.status, proved.status) == ("unproved", "optimal")
    assert given_up.score <= proved.score <= given_up.bound


def test_a_read_mapper_takes_no_terms():
    with pytest.raises(InputError, match=r"minimap2 cannot .* no matrix"):
        Aligner.for_tool("minimap2", terms="pairs")


def test_a_term_that_scores_t_and_u_differently_is_refused():
    pairs = [Pair("GGAC", "UUAC")]
    with pytest.raises(InputError, match="scores T and U differently"):
        et.tune(Aligner(terms={"wobble": {"GU": 1, "TT": 1}}), pairs)
    assert et.tune(Aligner(terms={"wobble": {"GU": 1, "GT": 1}}), pairs).score == 1
