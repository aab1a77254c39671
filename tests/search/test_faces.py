"""What "optimal" covers: weights of 0, the ends of ranges, and constraints that are just met."""

import math
from collections import Counter
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from brute_force.faces import scores_by_face
from brute_force.ranking import random_queries
from cheapest_row import cheapest, separated, terms
from samples import random_examples, random_pair, seeded
from stops import stop_after, stopping_points, without_guesses

import exactune as et
from exactune._results import definition_of
from exactune.alignment import Aligner
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions
from exactune.clustering import Distances, Linkage, MixedMetric
from exactune.custom import LinearObjective, LocalSeparators, Recurrence, Traced
from exactune.geometry.internal import ReducedSpace, contains, faces_of, narrowed
from exactune.ranking import Fusion

SQUARE = et.Space.box(x=(0, 2), y=(0, 2))
DIAGONAL = [({"x": 1, "y": -1}, "<=", 1)]


def custom(kind, function, **options):
    def draw(rng):
        features = [dict.fromkeys(map(tuple, rng.integers(-1, 2, (6, 3)).tolist())) for _ in "ab"]
        examples = [[(*row, int(rng.integers(9))) for row in rows] for rows in features]
        return kind(function, SQUARE, direction="maximize"), examples, options

    return draw


def distances(family, **options):
    """Two values per metric, so that ties last along whole faces."""

    def matrix(rng):
        half = rng.integers(0, 2, (6, 6))
        return (1 + half * half.T) * (1 - np.eye(6))

    def draw(rng):
        examples = [Distances({n: matrix(rng) for n in "abc"}, [0, 1, 0, 1, 2, 2]) for _ in "ab"]
        return family, examples, options

    return draw


def classifier(family, *shape, **options):
    def draw(rng):
        names = definition_of(family).names or [""]
        scores = {name: rng.integers(0, 3, (6, *shape)) / 2 for name in names}
        return family, Predictions(scores, [0, 1, 2, 0, 1, 2], as_given=True), options

    return draw


def fusion(normalize, **options):
    family = Fusion(list("abc"), metric="ndcg@2", normalize=normalize)
    return lambda rng: (family, random_queries(rng, "abc", 2, 4, 3), options)


def aligner(ties):
    family = Aligner(None, open=(0, 2), extend=(0, 1), ties=ties)
    return lambda rng: (family, [random_pair(rng, 7) for _ in "ab"], {})


THREE = ["single:a", "complete:b", "complete:c"]
CASES = {
    "traced": custom(Traced, lambda *given: cheapest(*given)[0], where=DIAGONAL),
    "linear objective": custom(LinearObjective, cheapest, where=DIAGONAL),
    "local separators": custom(LocalSeparators, separated),
    "recurrence": custom(Recurrence, terms),
    "linkage count": distances(Linkage(THREE, scale=False)),
    "linkage best": distances(Linkage(["average:a", "single:b", "ward:c"], cut="best")),
    "linkage limits": distances(Linkage(THREE, scale=False), limits={"single:a": (0.5, 1)}),
    "linkage threshold": distances(Linkage(THREE, cut="threshold", loss="ari", scale=False)),
    "linkage low threshold": distances(
        Linkage(THREE[:2], cut="threshold", loss="pooled_pair_f1", scale=False),
        limits={"threshold": (0, 1)},
    ),
    "linkage points": lambda rng: (
        Linkage(["single", "complete:chebyshev", "average:cosine"]),
        random_examples(rng, 2, 7, "duplicated"),
        {},
    ),
    "mixed metric": distances(MixedMetric("complete", list("abc"), scale=False, loss="pair_f1")),
    "mixed metric threshold": distances(
        MixedMetric("average", list("abc"), scale=False, cut="threshold", loss="pooled_pair_f1")
    ),
    "aligner worst": aligner("worst"),
    "aligner best": aligner("best"),
    "fusion": fusion("min-max"),
    "fusion raw": fusion("none", limits={"a": (0, 0.5)}),
    "blend": classifier(Blend(list("abc"), metric="accuracy"), 3),
    "blend limits": classifier(Blend(list("abc"), metric="qwk"), 3, limits={"a": (0.5, 1)}),
    "class weights": classifier(ClassWeights(metric="f1_macro"), 3),
    "cuts": classifier(CutPoints(metric="qwk"), limits={"cut1": (0, 0.5), "cut2": (0.5, 1)}),
    "cuts weighted": classifier(CutPoints(["a", "b"], metric="accuracy")),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", CASES)
def test_the_optimum_is_that_of_brute_force_on_every_face(name, seed):
    family, examples, options = CASES[name](seeded(seed))
    result = et.tune(family, examples, n_jobs=1, **options)
    best = max if definition_of(family).is_maximised else min
    inside, *faces = map(best, scores_by_face(family, examples, result.space))
    baselines = [b.score for b in result._baselines.values() if contains(result.space, b.setting)]
    assert result.score == result.bound == best(inside, *faces, *baselines)
    assert result.score == et.evaluate(family, examples, result.exact_params)
    assert result.status == "optimal"
    assert result.on_boundary == (result.score != inside)


@pytest.mark.parametrize(
    "name", ["traced", "linkage count", "linkage threshold", "fusion", "blend"]
)
def test_the_bound_holds_on_the_faces_after_a_stop_and_under_a_gap(name, monkeypatch):
    family, examples, options = CASES[name](seeded(0))
    tune, sign = partial(et.tune, family, examples, n_jobs=1, **options), definition_of(family).sign
    optimum, results = tune().score, [tune(gap=0.2), tune(gap=1)]
    without_guesses(monkeypatch)
    for checks in stopping_points(monkeypatch, tune, most=16):
        stop_after(monkeypatch, checks)
        results.append(tune())
    assert all(sign * each.bound <= sign * optimum <= sign * each.score for each in results)


@pytest.mark.parametrize("method", ["auto", "walk"])
def test_an_edge_beats_the_inside_and_its_corners(method):
    def function(_, params):
        return int(params["y"] == 0 and 1 < params["x"] < 2)

    result = et.tune(Traced(function, SQUARE, direction="maximize"), [0], method=method)
    assert (result.params, result.score, result.on_boundary) == ({"x": 1.5, "y": 0}, 1, True)


@pytest.mark.parametrize("labels", [[0, 1], [1, 0]])
def test_no_blend_lies_between_boundaries_that_only_rounding_parts(labels):
    """Both rows change their class at a = 1/3, so they are never both right."""
    scores = {"a": [[1, 1 / 3], [1, 0]], "b": [[1 / 3, 2 / 3], [0.25, 0.75]]}
    family, rows = Blend(["a", "b"], metric="accuracy"), Predictions(scores, labels, as_given=True)
    assert et.tune(family, rows).score == Fraction(1, 2)


def test_an_affine_score_is_searched_on_the_faces():
    def function(_, params):
        return params["x"] + (5 - 2 * params["x"] if params["y"] == 2 and params["x"] >= 1 else 0)

    result = et.tune(Traced(function, SQUARE, direction="maximize"), [0])
    assert (result.params, result.score, result.status) == ({"x": 1, "y": 2}, 4, "optimal")


@pytest.mark.parametrize(
    ("space", "counts"),
    [
        (et.Space.simplex(["a", "b", "c", "d"]), {2: 4, 1: 6, 0: 4}),
        (et.Space.box(x=(0, 1), y=(0, 1), z=(2, 2)), {1: 4, 0: 4}),
        (narrowed(SQUARE, None, DIAGONAL), {1: 5, 0: 5}),
        (et.Space.box(x=(1, 1)), {}),
    ],
)
def test_each_face_is_listed_once_as_a_space_of_its_dimension(space, counts):
    faces = faces_of(ReducedSpace(space))
    assert Counter(face.dimension for face in faces) == counts
    for face in faces:
        assert len(ReducedSpace(face.space).free) == face.dimension
        assert all(contains(face.space, corner) for corner in face.corners)


def test_limits_cannot_reach_outside_a_range():
    family, queries = Fusion(["a", "b"]), random_queries(seeded(0), "ab", 3, 5)
    with pytest.raises(et.InputError, match="reach outside its range, 0 to 1"):
        et.tune(family, queries, limits={"a": (-1, 1)})
    with pytest.raises(et.InputError, match="reach outside its range, 0 to 30"):
        et.tune(Aligner(), [random_pair(seeded(0), 5)], limits={"open": (0, 40)})
    results = [et.tune(family, queries, limits={"a": (0.5, top)}) for top in (1, 9, math.inf)]
    assert len({(each.space, each.score) for each in results}) == 1


def test_weights_may_have_any_sum_only_where_their_ratios_alone_matter():
    family, queries = Fusion(["a", "b"]), random_queries(seeded(0), "ab", 3, 5)
    result = et.tune(family, queries, baseline={"a": 3, "b": 1})
    assert result.baselines["baseline"].params == {"a": Fraction(3, 4), "b": Fraction(1, 4)}
    own = Traced(lambda _, p: p["a"] > 0.5, et.Space.simplex(["a", "b"]), direction="maximize")
    stopping = Linkage(["single", "complete"], cut="threshold")
    for kind, examples, params in [
        (family, queries, {"a": 0, "b": 0}),
        (own, [0], {"a": 3, "b": 1}),
        (stopping, random_examples(seeded(0), 1, 5), {"single": 3, "complete": 1, "threshold": 1}),
    ]:
        with pytest.raises(et.InputError, match="add up to"):
            et.evaluate(kind, examples, params)
