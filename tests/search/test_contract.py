"""What every family promises. A new family adds its cases to `CASES`.

CI also runs this file under the sanitizers, so the cases should reach all of its native code.
"""

from fractions import Fraction
from functools import partial

import pytest
from brute_force.faces import scores_by_face
from brute_force.ranking import random_queries
from brute_force.rescoring import candidates_of, random_table
from cheapest_row import cheapest, separated, terms
from samples import point_inside, random_examples, random_pair, seeded, shares_by_score
from stops import improving_for, stop_after, stopping_points, without_guesses

import exactune as et
from exactune._results import definition_of, record_of
from exactune.alignment import Aligner
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions
from exactune.clustering import Linkage, MixedMetric
from exactune.custom import LinearObjective, LocalSeparators, Recurrence, Traced
from exactune.geometry.internal import contains
from exactune.pricing import ItemPrices, Tariff
from exactune.ranking import Fusion, Rescoring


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


def fusion(names, documents, levels, **options):
    family = Fusion(list(names), **options)
    return lambda rng: (family, random_queries(rng, names, 3, documents, levels))


def rescoring(scored_by, features, **options):
    def case(rng):
        lists = candidates_of(random_table(rng, features, 3, 4, 9, 2), scored_by)
        # Only the family of a result knows whether it is maximised.
        return et.tune(Rescoring(features, **options), lists).family, lists

    return case


def custom(kind, function):
    family = kind(function, et.Space.box(x=(-2, 2), y=(0, 3)), direction="maximize")
    return lambda rng: (family, rng.integers(-9, 10, (3, 5, 4)).tolist())


def tariff(quantities, **options):
    return lambda rng: (
        Tariff(**options),
        rng.integers(0, 9, (3, quantities)).cumsum(axis=1).tolist(),
    )


def items(names, demand, *shape, **options):
    """`shape` is an example's: a buyer's values, or a market's buyers and their values."""
    family = ItemPrices(list(names), demand=demand, **options)
    return lambda rng: (family, rng.integers(1, 12, (3, *shape)).tolist())


def classifier(family, *shape):
    """`shape` is that of a row's scores. The rows' classes are 0, 1 and 2, or 0, 1 and 1."""
    models, labels = definition_of(family).names or [""], [0, 1, 1 if "'f1'" in repr(family) else 2]
    return lambda rng: (
        family,
        Predictions({name: rng.integers(1, 10, (3, *shape)) / 10 for name in models}, labels),
    )


# A cell's score is a function of the prices, and the best prices lie on a corner.
PRICING = {
    "tariff": tariff(3, unit_cost=1),
    "tariff menu": tariff(2, menu=2),
    "items unit": items("abc", "unit", 3, costs=[0, 1, 2.5]),
    "items additive": items("ab", "additive", 2, costs=1),
    "items bundles": items("ab", "bundles", 3),
    "market unit": items("ab", "unit", 3, 2, supply=1),
    "market additive": items("ab", "additive", 3, 2, supply=[1, 2]),
    "market bundles": items("ab", "bundles", 2, 3, supply=1, costs=0.5),
}
STEPWISE = {
    "traced": custom(Traced, lambda *given: cheapest(*given)[0]),
    "linear objective": custom(LinearObjective, cheapest),
    "local separators": custom(LocalSeparators, separated),
    "recurrence": custom(Recurrence, terms),
    "fusion ndcg": fusion("abc", 6, 1000, metric="ndcg@3"),
    "fusion map": fusion("ab", 9, 4, metric="map@60", normalize="z-score"),
    "fusion mrr": fusion("abcd", 4, 3, metric="mrr@2", normalize="rank"),
    "fusion alone": fusion("a", 4, 3, metric="recall@2"),
    "rescoring": rescoring("gains", ["a", "b"]),
    "rescoring rate": rescoring("lengths", {"a": 1, "b": (-2, 1), "c": (0, 3)}),
    "rescoring ndcg": rescoring("gains", {"a": (1, 2), "b": (-4, 4)}, metric="ndcg@2"),
    "aligner matrix": alignment(matrix="BLOSUM62", open=(0, 8)),
    "aligner local": alignment(
        matrix=None, match=2, mismatch=(0, 3), open=0, mode="local", ties="best"
    ),
    "aligner terms": alignment(open=(0, 8), extend=1, terms={"purines": {"AG": 3, "CC": -2}}),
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
    "cuts": classifier(CutPoints(metric="qwk")),
    "cuts macro": classifier(CutPoints(metric="f1_macro")),
    "cuts weighted": classifier(CutPoints(["a", "b"], metric="f1")),
    "cuts weighted macro": classifier(CutPoints(["a", "b"], metric="f1_macro")),
    "blend": classifier(Blend(["a", "b", "c"], metric="qwk"), 3),
    "blend costs": classifier(Blend(["a", "b"], metric=[[0, 1, 5], [2, 0, 1], [3, 3, 0]]), 3),
    "class weights": classifier(ClassWeights(metric="f1_macro"), 3),
    "linkage fixed": clustering(["average"], "count", "tied"),
}
CASES = STEPWISE | PRICING
WEIGHTS = [Fraction(1, 3), 0.25, 2]


def each_of(cases):
    drawn = [(name, seed) for name in cases for seed in range(3)]
    return pytest.mark.parametrize("case", drawn, ids=str, indirect=True)


@pytest.fixture
def case(request):
    name, seed = request.param
    return CASES[name](seeded(seed))


def score_at(cell, setting):
    return cell.score(setting) if callable(cell.score) else cell.score


@each_of(CASES)
def test_cells_tile_the_space_and_replay(case):
    family, examples = case
    cells = et.partition(family, examples)
    assert len(cells) == len(set(cells))
    assert sum(cell.share for cell in cells) == 1
    for cell in cells:
        assert cell.share > 0
        assert et.evaluate(family, examples, cell.point) == score_at(cell, cell.point)
        assert cells.at(cell.point) == cell
        assert cell.outcome is None


@each_of(CASES)
def test_halfspaces_and_vertices_describe_the_cell(case):
    family, examples = case
    first = partial(et.partition, family, examples[:1] if isinstance(examples, list) else examples)
    if not isinstance(examples, list):
        first = partial(first, weights=[1, 0, 0])
    cells = first()
    for cell in cells:
        inside = first(where=cell.halfspaces)
        assert shares_by_score(inside) == {cell.score: 1}
        corners = [vertex for part in inside for vertex in part.vertices]
        assert all(vertex in corners for vertex in cell.vertices)
        for vertex in cell.vertices:
            touching = cells.at(vertex)
            for coefficients, _, bound in touching.halfspaces:
                assert sum(coefficients[name] * vertex[name] for name in vertex) <= bound


@each_of(STEPWISE)
def test_the_optimum_is_the_best_cell_of_any_face_or_a_baseline(case):
    family, examples = case
    result = et.tune(family, examples, weights=WEIGHTS)
    best = max if definition_of(family).is_maximised else min
    by_face = scores_by_face(family, examples, result.space, weights=WEIGHTS)
    best_cell = best(by_face[0])
    inside = [
        each.score for each in result.baselines.values() if contains(result.space, each.params)
    ]
    assert result.score == best([*map(best, by_face), *inside])
    assert (result.status, result.bound) == ("optimal", result.score)
    assert result.on_boundary == (result.score != best_cell)
    assert et.evaluate(family, examples, result.exact_params, weights=WEIGHTS) == result.score
    assert et.evaluate(family, examples, result.params, weights=WEIGHTS) == result.score


@each_of(PRICING)
def test_the_optimum_is_the_best_corner(case):
    family, examples = case
    result = et.tune(family, examples, weights=WEIGHTS)
    cells = et.partition(family, examples, weights=WEIGHTS)
    corners = {tuple(vertex.items()) for cell in cells for vertex in cell.vertices}
    scores = [et.evaluate(family, examples, dict(each), weights=WEIGHTS) for each in corners]
    assert result.score == max(scores)
    assert result.score >= max(cell.score(vertex) for cell in cells for vertex in cell.vertices)
    assert (result.status, result.bound) == ("optimal", result.score)
    assert et.evaluate(family, examples, result.exact_params, weights=WEIGHTS) == result.score
    assert all(each.score <= result.score for each in result.baselines.values())


@each_of(CASES)
def test_a_cells_score_holds_throughout_it(case):
    family, examples = case
    rng = seeded(0)
    for cell in et.partition(family, examples, weights=WEIGHTS):
        point = point_inside(cell, rng)
        assert et.evaluate(family, examples, point, weights=WEIGHTS) == score_at(cell, point)


@each_of(CASES)
def test_wherever_a_run_stops_the_optimum_lies_between_its_score_and_bound(case, monkeypatch):
    family, examples = case
    tune = partial(et.tune, family, examples, n_jobs=1)
    sign, optimum = definition_of(family).sign, tune().score
    without_guesses(monkeypatch)
    for checks in stopping_points(monkeypatch, tune):
        stop_after(monkeypatch, checks)
        result = tune()
        assert sign * result.bound <= sign * optimum <= sign * result.score
        assert result.score == et.evaluate(family, examples, result.exact_params)
        assert result.status == "time_limit" or (result.status, result.bound) == (
            "optimal",
            result.score,
        )


@each_of(CASES)
def test_more_time_never_gives_a_stopped_run_a_worse_score(case):
    family, examples = case
    sign, losses = definition_of(family).sign, []
    for steps in (0, 4, 40):
        with pytest.MonkeyPatch.context() as patch:
            improving_for(patch, steps)
            result = et.tune(family, examples, n_jobs=1)
        assert result.score == et.evaluate(family, examples, result.exact_params)
        losses.append(sign * result.score)
    assert losses[0] >= losses[1] >= losses[2] >= sign * et.tune(family, examples, n_jobs=1).score


@each_of(CASES)
def test_a_gap_leaves_the_optimum_between_the_score_and_the_bound(case):
    family, examples = case
    sign, optimum = definition_of(family).sign, et.tune(family, examples, n_jobs=1).score
    for gap in (0.1, 1):
        result = et.tune(family, examples, gap=gap, n_jobs=1)
        assert sign * result.bound <= sign * optimum <= sign * result.score
        assert result.status == ("optimal" if result.bound == result.score else "gap")


@each_of(CASES)
def test_the_thread_count_changes_nothing(case):
    family, examples = case
    assert et.tune(family, examples, n_jobs=1) == et.tune(family, examples, n_jobs=3)


@pytest.mark.parametrize("loss", ["hamming", "pair_f1"])
def test_threads_share_a_long_search(loss):
    """The cases above leave too few regions for a second thread."""
    family = Linkage(["ward", "single", "complete", "average"], loss=loss)
    examples = random_examples(seeded(0), 40, 12)
    assert et.tune(family, examples, n_jobs=1) == et.tune(family, examples, n_jobs=4)


@each_of(CASES)
def test_the_score_is_the_reduced_mean_of_the_examples_statistics(case):
    family, examples = case
    result = et.tune(family, examples)
    problem = record_of(result).get_resampler().problem
    means = problem.shares @ problem.objective.statistics(problem, result.exact_params)
    assert problem.objective.reduce(means) == pytest.approx(float(result.score))
