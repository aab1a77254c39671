from fractions import Fraction
from itertools import product

import pytest
from brute_force.alignment import biopython_cost, cheapest, cost_of, reference_pairs
from samples import point_inside, random_pair, seeded, shares_by_score

import exactune as et
from exactune import _native
from exactune._checks import never_stop
from exactune._results import definition_of
from exactune.alignment import Aligner, Pair, _objective

R = (0, 4)
MODELS = {
    "spaces": (None, "global", {"open": 0, "extend": R}),
    "gaps": (None, "global", {"open": R, "extend": R, "mismatch": R}),
    "transitions": (None, "global", {"open": R, "extend": R, "transition": R, "transversion": R}),
    "free ends": (
        None,
        "global",
        {"open": R, "extend": R, "match": 2, "end_open": 0, "end_extend": 0},
    ),
    "own ends": ("NUC.4.4", "global", {"open": R, "extend": R, "end_open": R, "end_extend": R}),
    "own end opening": ("BLOSUM62", "global", {"open": 3, "extend": R, "end_open": R}),
    "decimal matrix": ("GONNET1992", "global", {"open": R, "extend": Fraction(1, 3)}),
    "local": ("BLOSUM62", "local", {"open": R, "extend": R}),
    "local, no matrix": (None, "local", {"open": R, "extend": R, "match": R, "mismatch": R}),
    "six costs": (
        None,
        "global",
        {
            **dict.fromkeys(["open", "extend", "end_open", "end_extend", "match", "transition"], R),
            "transversion": 2,
        },
    ),
}
each_model = pytest.mark.parametrize(("matrix", "mode", "costs"), MODELS.values(), ids=MODELS)


def prepared(family, pair):
    return definition_of(family).for_examples([pair]).instance(pair, 0)


@each_model
@pytest.mark.parametrize("ties", ["worst", "best"])
@pytest.mark.parametrize("seed", range(8))
def test_the_plain_runs_equal_brute_force(seed, ties, matrix, mode, costs):
    rng = seeded(seed)
    pair = random_pair(rng, rng.integers(1, 7), "ACGT"[: 1 + seed % 4])
    reference = reference_pairs(*pair._rows)
    family = Aligner(matrix, mode=mode, ties=ties, **costs)
    instance = prepared(family, pair)
    # Small whole costs make ties, and the hairs need ever wider arithmetic.
    for hair in (0, 0, 0, Fraction(1, 2**70), Fraction(1, 2**200)):
        setting = {
            name: Fraction(int(rng.integers(3))) + hair
            for name in definition_of(family).space.names
        }
        least, counts = cheapest(*pair._sequences, reference, matrix, costs | setting, mode)
        recovered = min(counts) if ties == "worst" else max(counts)
        assert et.evaluate(family, [pair], setting) == Fraction(recovered, len(reference))
        assert instance.costs([setting], never_stop) == [-recovered]
        outcome = instance.outcome(setting, never_stop)
        assert cost_of(outcome.features, costs | setting) == least
        shown = reference_pairs(*outcome.alignment, outcome.alignment.starts)
        assert len(shown & reference) == recovered


@each_model
@pytest.mark.parametrize("seed", range(3))
def test_each_cell_is_optimal_up_to_its_vertices_as_biopython_sees_it(seed, matrix, mode, costs):
    rng = seeded(seed, 1)
    family = Aligner(matrix, mode=mode, ties=["worst", "best"][seed % 2], **costs)
    pair = random_pair(rng, 150 // (len(definition_of(family).space.names) + 1) ** 2 + 8)
    instance = prepared(family, pair)
    cells = et.partition(family, [pair])
    assert sum(cell.share for cell in cells) == 1
    assert len({tuple(cell.outcome.features.values()) for cell in cells}) == len(cells)
    for cell in cells:
        inside = point_inside(cell, rng)
        assert cells.at(inside) == cell
        assert instance.outcome(inside, never_stop) == cell.outcome
        assert instance.cost(inside, never_stop) * instance.score_per_cost == cell.score
        for setting in (inside, *cell.vertices[:12]):
            expected = biopython_cost(*pair._sequences, matrix, costs | setting, mode)
            assert cost_of(cell.outcome.features, costs | setting) == pytest.approx(expected)


@pytest.mark.parametrize("name", list(MODELS)[:-1])
def test_the_tree_of_cuts_has_the_cells_scores(name):
    matrix, mode, costs = MODELS[name]
    family = Aligner(matrix, mode=mode, **costs)
    pair = random_pair(seeded(2), 200 // len(definition_of(family).space.names) ** 2 + 5)
    alone = shares_by_score(et.partition(family, [pair]))
    assert shares_by_score(et.partition(family, [pair, Pair("A", "A")], weights=[1, 0])) == alone
    assert shares_by_score(et.partition(family, [pair, pair])) == alone
    assert et.tune(family, [pair]).score == max(alone)


@pytest.mark.parametrize(
    "where",
    [
        [({"open": 1, "end_open": 1}, "==", 4), ({"extend": 3, "end_extend": -7}, "==", 0)],
        [({"end_open": 2, "open": -1}, "<=", 0), ({"extend": 1, "end_extend": 1}, "==", 1)],
    ],
)
@pytest.mark.parametrize("seed", range(4))
def test_costs_may_fall_as_others_rise(seed, where):
    family = Aligner("NUC.4.4", **MODELS["own ends"][2])
    pair = random_pair(seeded(seed), 40)
    cells = et.partition(family, [pair], where=where)
    assert sum(cell.share for cell in cells) == 1
    for cell in cells:
        assert et.evaluate(family, [pair], cell.point) == cell.score
        for vertex in cell.vertices:
            expected = biopython_cost(*pair._sequences, "NUC.4.4", vertex, "global")
            assert cost_of(cell.outcome.features, vertex) == pytest.approx(expected)


@pytest.mark.parametrize(("a", "b"), [("", ""), ("ACG", ""), ("", "ACGT")])
def test_an_empty_sequence_leaves_one_end_gap(a, b):
    length = len(a + b)
    (cell,) = et.partition(Aligner("NUC.4.4", end_open=R, end_extend=R), [Pair.unaligned(a, b)])
    assert cell.outcome.alignment == (a or "-" * length, b or "-" * length)
    inner = {"substitution": 0, "spaces": 0, "gaps": 0}
    assert cell.outcome.features == inner | {"end_spaces": length, "end_gaps": min(length, 1)}
    (cell,) = et.partition(Aligner("NUC.4.4", mode="local"), [Pair.unaligned(a, b)])
    assert (cell.outcome.alignment, cell.outcome.features) == (("", ""), inner)


# A longer fraction at the end of a range takes the keys from one word to two, then to any length.
@pytest.mark.parametrize("hair", [0, Fraction(1, 2**45), Fraction(1, 2**130)])
@pytest.mark.parametrize("mode", ["global", "local"])
@pytest.mark.parametrize("lanes", _native.lane_counts())
def test_every_vector_width_gives_the_scalar_result(monkeypatch, lanes, mode, hair):
    monkeypatch.setattr(_objective, "_LANES", lanes)
    family = Aligner("BLOSUM62", open=(hair, 12), extend=(hair, 3), mode=mode)
    pair = random_pair(seeded(3), 60, "ACDEFGHIKL")
    instance = prepared(family, pair)
    cells = et.partition(family, [pair])
    settings = [vertex for cell in cells for vertex in (cell.point, *cell.vertices)]
    assert instance.costs(settings, never_stop) == [instance.cost(s, never_stop) for s in settings]
    for cell in cells:
        assert et.evaluate(family, [pair], cell.point) == cell.score
        for vertex in cell.vertices:
            scalar = instance.outcome(vertex, never_stop).features
            assert cost_of(cell.outcome.features, vertex) == cost_of(scalar, vertex)


# Each has a matrix, its costs, and two alphabets on which it makes many cells.
RICH_MODELS = {
    "gaps": (None, MODELS["gaps"][2], ["AC", "ACGT"]),
    "free ends": (None, MODELS["free ends"][2] | {"mismatch": R}, ["AC", "ACGT"]),
    "own end opening": ("BLOSUM62", {"open": R, "extend": R, "end_open": R}, ["ACGW", "ACDEFGW"]),
    "decimal matrix": ("GONNET1992", {"open": (0, 9), "extend": R}, ["ACDEFGW", "ACDEFGHIKLW"]),
}


@pytest.mark.parametrize(
    ("name", "seed", "columns"),
    [*product(RICH_MODELS, range(6), [131]), ("decimal matrix", 1, 1200)],
)
def test_narrowing_the_table_of_long_sequences_loses_no_alignment(monkeypatch, name, seed, columns):
    lanes = _native.lane_counts()
    monkeypatch.setattr(_objective, "_LANES", lanes[seed % len(lanes)])
    matrix, costs, alphabets = RICH_MODELS[name]
    family = Aligner(matrix, ties=["worst", "best"][seed % 2], **costs)
    a, b = random_pair(seeded(seed, 4), columns, alphabets[seed % 2])._rows
    # A long gap crosses many blocks of rows, or runs along one.
    at, extra = [0, 60, 131][seed % 3], "ACCA" * 9
    rows = [a[:at] + extra + a[at:], b[:at] + "-" * len(extra) + b[at:]]
    pair = Pair(*(rows if seed < 3 else rows[::-1]))
    instance = prepared(family, pair)
    cells = et.partition(family, [pair])
    # The table is narrowed once 20 alignments are known.
    assert len(cells) > 30
    for cell in list(cells)[:: len(cells) * columns // 8000 + 1]:
        assert instance.cost(cell.point, never_stop) * instance.score_per_cost == cell.score
        for vertex in cell.vertices:
            expected = biopython_cost(*pair._sequences, matrix, costs | vertex, "global")
            assert cost_of(cell.outcome.features, costs | vertex) == pytest.approx(expected)


def test_countless_equally_cheap_alignments_are_never_listed():
    pair = Pair("A" * 100 + "-" * 100, "A" * 200)
    scores = [et.tune(Aligner(None, open=0, ties=ties), [pair]).score for ties in ("worst", "best")]
    assert scores == [0, 1]


@pytest.mark.parametrize("ties", ["worst", "best"])
@pytest.mark.parametrize("parts", [1, 8])
def test_a_step_finds_the_best_multiple_ties_included(parts, ties):
    pairs = [random_pair(seeded(seed), 30) for seed in range(2)]
    family = Aligner("NUC.4.4", open=(0, 7), extend=(0, 3), ties=ties)
    instances = [prepared(family, pair) for pair in pairs]
    scores = [
        sum(each.cost(setting, never_stop) * each.score_per_cost for each in instances) / 2
        for i, j in product(range(7 * parts + 1), range(3 * parts + 1))
        for setting in [{"open": Fraction(i, parts), "extend": Fraction(j, parts)}]
    ]
    assert et.tune(family, pairs, step=Fraction(1, parts)).score == max(scores)
