"""What every family with a stepwise score promises. A new family adds its cases to `CASES`."""

from fractions import Fraction

import pytest
from samples import point_inside, random_examples, random_pair, seeded, shares_by_score
from stops import stop_after

import exactune as et
from exactune.alignment import Aligner
from exactune.clustering import Linkage, MixedMetric
from exactune.custom import LinearObjective, LocalSeparators, Recurrence, Traced
from exactune.search import _answer


def clustering(components, cut, kind, loss="hamming", size=9):
    return lambda rng: (
        Linkage(components, cut=cut, loss=loss),
        random_examples(rng, 3, size, kind),
    )


def mixed_metric(linkage, **options):
    family = MixedMetric(linkage, ["cityblock", "chebyshev"], **options)
    return lambda rng: (family, random_examples(rng, 3, 7, "duplicated"))


def alignment(**options):
    return lambda rng: (Aligner(**options), [random_pair(rng, 8 + i) for i in range(3)])


def cheapest(rows, params):
    """The score and the features of the row that costs least, or of the first such row."""
    *features, score = min(
        rows, key=lambda row: row[0] + row[1] * params["x"] + row[2] * params["y"]
    )
    return score, dict(zip(["constant", "x", "y"], features, strict=True))


def separated(rows, params):
    score, best = cheapest(rows, params)
    return score, [{name: row[i] - best[name] for i, name in enumerate(best)} for row in rows]


def terms(rows):
    return {"all": [(None, {"constant": c, "x": x, "y": y}, score) for c, x, y, score in rows]}


def custom(kind, function):
    family = kind(function, et.Space.box(x=(-2, 2), y=(0, 3)), direction="maximize")
    return lambda rng: (family, rng.integers(-9, 10, (3, 5, 4)).tolist())


CASES = {
    "traced": custom(Traced, lambda *given: cheapest(*given)[0]),
    "linear objective": custom(LinearObjective, cheapest),
    "local separators": custom(LocalSeparators, separated),
    "recurrence": custom(Recurrence, terms),
    "aligner matrix": alignment(matrix="BLOSUM62", open=(0, 8)),
    "aligner local": alignment(
        matrix=None, match=2, mismatch=(0, 3), open=0, mode="local", ties="best"
    ),
    "aligner ends": alignment(matrix=None, open=1, extend=(0, 2), end_open=0, end_extend=(0, 2)),
    "linkage smooth": clustering(["ward", "single"], "count", "smooth"),
    "linkage tied": clustering(["single", "complete", "average:cityblock"], "best", "tied"),
    "linkage duplicated": clustering(
        ["ward", "single:chebyshev", "median_low"], "count", "duplicated"
    ),
    "linkage threshold": clustering(["ward", "single"], "threshold", "tied", "ari", size=5),
    "linkage threshold alone": clustering(["average"], "threshold", "smooth"),
    "linkage pairs": clustering(["complete", "single"], "count", "smooth", "pair_f1"),
    "mixed single": mixed_metric("single", cut="threshold", loss="pair_f1"),
    "mixed complete": mixed_metric("complete", loss="ari"),
    "mixed median": mixed_metric("median_low", cut="best"),
    "mixed average": mixed_metric("average"),
    "linkage fixed": clustering(["average"], "count", "tied"),
}


@pytest.fixture(params=[(name, seed) for name in CASES for seed in range(3)], ids=str)
def case(request):
    name, seed = request.param
    return CASES[name](seeded(seed))


def test_cells_tile_the_space_and_replay(case):
    family, examples = case
    cells = et.partition(family, examples)
    assert len(cells) == len(set(cells))
    assert sum(cell.share for cell in cells) == 1
    for cell in cells:
        assert cell.share > 0
        assert et.evaluate(family, examples, cell.point) == cell.score
        assert cells.at(cell.point) == cell
        assert cell.outcome is None


def test_halfspaces_and_vertices_describe_the_cell(case):
    family, examples = case
    cells = et.partition(family, examples[:1])
    for cell in cells:
        inside = et.partition(family, examples[:1], where=cell.halfspaces)
        assert shares_by_score(inside) == {cell.score: 1}
        corners = [vertex for part in inside for vertex in part.vertices]
        assert all(vertex in corners for vertex in cell.vertices)
        for vertex in cell.vertices:
            touching = cells.at(vertex)
            for coefficients, _, bound in touching.halfspaces:
                assert sum(coefficients[name] * vertex[name] for name in vertex) <= bound


def test_the_optimum_is_the_best_cell_or_baseline(case):
    family, examples = case
    weights = [Fraction(1, 3), 0.25, 2]
    result = et.tune(family, examples, weights=weights)
    cells = et.partition(family, examples, weights=weights)
    best = min if family._score_name == "loss" else max
    best_cell = best(cell.score for cell in cells)
    inside = [
        each.score for each in result.baselines.values() if result.space._contains(each.params)
    ]
    assert result.score == best([best_cell, *inside])
    assert (result.status, result.bound) == ("optimal", result.score)
    assert result.on_boundary == (result.score != best_cell)
    assert et.evaluate(family, examples, result.exact_params, weights=weights) == result.score
    assert et.evaluate(family, examples, result.params, weights=weights) == result.score
    rng = seeded(0)
    for cell in cells:
        sampled = et.evaluate(family, examples, point_inside(cell, rng), weights=weights)
        assert sampled == cell.score


def test_wherever_a_run_stops_the_optimum_lies_between_its_score_and_bound(case, monkeypatch):
    family, examples = case
    sign, optimum = family._sign, et.tune(family, examples, n_jobs=1).score
    monkeypatch.setattr(_answer, "_MAX_SAMPLES", 3)
    for checks in (0, 1, 2, 3, 5, 8, 13, 21):
        stop_after(monkeypatch, checks)
        result = et.tune(family, examples, n_jobs=1)
        assert sign * result.bound <= sign * optimum <= sign * result.score
        assert result.score == et.evaluate(family, examples, result.exact_params)


def test_the_thread_count_changes_nothing(case):
    family, examples = case
    assert et.tune(family, examples, n_jobs=1) == et.tune(family, examples, n_jobs=3)


@pytest.mark.parametrize("loss", ["hamming", "pair_f1"])
def test_threads_share_a_long_search(loss):
    """The cases above leave too few regions for a second thread."""
    family = Linkage(["ward", "single", "complete", "average"], loss=loss)
    examples = random_examples(seeded(0), 40, 12)
    assert et.tune(family, examples, n_jobs=1) == et.tune(family, examples, n_jobs=4)
