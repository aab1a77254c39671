"""Thresholds, the losses on pairs and mixed metrics, against brute force and scikit-learn."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from brute_force.clustering import SlowExample, SlowMixedMetric
from samples import (
    KINDS,
    METRICS,
    random_components,
    random_data,
    random_examples,
    seeded,
    shares_by_score,
)
from scipy.cluster.hierarchy import dendrogram, fcluster, is_valid_linkage, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cityblock, pdist
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.metrics.cluster import contingency_matrix
from test_maps import assert_cells_hold

import exactune as et
from exactune import _native
from exactune._results import definition_of
from exactune.clustering import Distances, Linkage, MixedMetric, Points, linkage_matrix
from exactune.geometry.internal import weights_of

LOSSES = ["hamming", "ari", "pair_f1"]
MIXABLE = ["single", "complete", "median_low", "average"]
UNITS = dict.fromkeys(METRICS, 1)


def as_sets(labels):
    return [set(np.flatnonzero(np.equal(labels, i))) for i in range(max(labels) + 1)]


def random_family(rng, seed, X, labels, cut, loss="hamming"):
    count = 1 + seed % 3
    if seed % 2:
        kind = rng.choice(MIXABLE)
        slow = SlowMixedMetric(X, labels, kind, METRICS[:count], UNITS)
        return MixedMetric(kind, METRICS[:count], cut=cut, loss=loss, scale=UNITS), slow
    components = random_components(rng, count)
    return Linkage(components, cut=cut, loss=loss, scale=UNITS), SlowExample(
        X, labels, components, UNITS
    )


@pytest.mark.parametrize("cut", ["count", "threshold"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(12))
def test_cells_and_their_corners_agree_with_brute_force(seed, kind, cut):
    rng = seeded(seed, 11)
    X, labels = random_data(rng, 8, kind)
    family, slow = random_family(rng, seed, X, labels, cut, LOSSES[seed // 4])
    cells = assert_cells_hold(family, Points(X, labels), rng)
    assert sum(cell.share for cell in cells) == 1
    result = et.tune(family, [Points(X, labels)])
    best = min(cell.score for cell in cells)
    assert result.score < best if result.on_boundary else result.score == best
    options = {"n_clusters": len(set(labels))} if cut == "count" else {}
    for cell in cells[:: len(cells) // 4 + 1]:
        for point in (cell.point, cell.vertices[-1]):
            history = slow.history(
                [point[name] for name in weights_of(definition_of(family).space)],
                point.get("threshold", np.inf),
            )
            expected = history[-options.get("n_clusters", 1)]
            assert as_sets(result.apply(X, params=point, **options)) == expected


@pytest.mark.parametrize("cut", ["best", "count", "threshold"])
@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("name", [*MIXABLE[:3], "ward"])
def test_larger_maps_hold_on_each_cell(name, kind, cut):
    rng = seeded(12)
    mixed = name != "ward" and MixedMetric(name, ["cityblock", "chebyshev"], cut=cut)
    family = mixed or Linkage(["ward", "single"], cut=cut)
    assert_cells_hold(family, Points(*random_data(rng, 40, kind, classes=6)), rng, most=60)


@pytest.mark.parametrize("cut", ["best", "count", "threshold"])
@pytest.mark.parametrize("seed", range(18))
def test_mixed_metrics_that_are_full_of_ties(seed, cut):
    rng = seeded(13, seed)
    example = Distances({name: rng.integers(0, 4, 55) for name in "abc"}, rng.integers(0, 4, 11))
    family = MixedMetric(MIXABLE[seed % 3], list("abc")[: 2 + seed % 2], cut=cut, scale=False)
    assert_cells_hold(family, example, rng, most=60)


def test_one_tree_can_hold_on_a_set_that_is_not_convex():
    example = Distances({"a": [13, 18, 20, 15, 14, 17], "b": [12, 13, 11, 19, 15, 12]}, [0] * 4)
    cells = et.partition(MixedMetric("single", ["a", "b"], cut="best", scale=False), [example])
    first, middle, last = (cells.at({"a": 1 - t, "b": t}).outcome for t in (0.13, 0.51, 0.87))
    assert first == last != middle


@pytest.mark.parametrize("classes", [1, 3, 40, 300])
@pytest.mark.parametrize("threshold", [0, 0.05, 0.3, 1, 99])
def test_the_losses_equal_scikit_learns(threshold, classes):
    rng = seeded(classes)
    labels = rng.integers(0, classes, 500)
    X = rng.normal(size=(classes, 2))[labels] + rng.normal(size=(500, 2)) / 20
    params, known = {"average": 1, "threshold": threshold}, rng.random(500) < 0.9
    example = Points(X, np.where(known, labels, np.nan))
    found = fcluster(linkage(X, "average"), threshold, "distance")[known]
    table = contingency_matrix(labels[known], found)
    together = [pdist(each[:, None]) == 0 for each in (labels[known], found)]
    expected = {
        "hamming": table[linear_sum_assignment(table, maximize=True)].sum() / known.sum(),
        "ari": adjusted_rand_score(labels[known], found),
        "pair_f1": f1_score(*together, zero_division=1),
    }
    for loss, score in expected.items():
        family = Linkage(["average"], cut="threshold", loss=loss)
        assert 1 - et.evaluate(family, [example], params) == pytest.approx(score, abs=1e-12)


@pytest.mark.parametrize("seed", range(40))
def test_sums_of_fractions_are_compared_exactly(seed):
    """On so few points the maps' rounding is coarse, and near ties are common."""
    rng = seeded(seed, 14)
    cut, loss = ["count", "threshold"][seed % 2], LOSSES[1 + seed // 2 % 2]
    family = Linkage(["single", "complete:chebyshev"], cut=cut, loss=loss)
    examples = random_examples(rng, 8 - 4 * (seed % 2), 3)
    cells = et.partition(family, examples)
    best = min(cell.score for cell in cells)
    for method in ("auto", "execution_tree"):
        result = et.tune(family, examples, method=method)
        assert result.score == result.bound
        assert result.score < best if result.on_boundary else result.score == best
    assert shares_by_score(cells) == shares_by_score(
        et.partition(family, examples, method="execution_tree")
    )


def test_a_cell_that_rounding_ranks_second_can_win():
    space = _native.Polytope([1, 0], [1, 2])
    maps = []
    # In 64ths, 1/3 + 1/3 + 1/3 rounds down to 63 and 1/4 + 1/4 + 1/2 to 64, and they are equal.
    for left, right in [("1/3", "1/4"), ("1/3", "1/4"), ("1/3", "1/2")]:
        maps.append(cost_map := _native.CostMap(space, collapse=False, max_cells=9))
        child = cost_map.split(0, [-1, 2])
        for node, loss in enumerate((left, right), child):
            cost_map.finish(node, int(Fraction(loss) * 64))
    search = _native.MapSearch(_native.MapSum([(each, 1, 6) for each in maps]), 0, 10**6)
    search.run(1, lambda: None)
    cell = search.cell(lambda: None)
    assert (search.incumbent, search.bound, Fraction(*cell.volume())) == (-64, None, Fraction(3, 2))


@pytest.mark.slow
def test_a_step_and_the_baselines_under_a_threshold():
    examples = random_examples(seeded(0), 3, 9, "tied")
    family = Linkage(["single:cityblock", "complete:cityblock"], cut="threshold", loss="ari")
    result = et.tune(
        family,
        examples,
        step={"threshold": 0.02} | dict.fromkeys(weights_of(definition_of(family).space), 0.125),
    )
    grid = [(Fraction(w, 8), Fraction(t, 50)) for w in range(9) for t in range(0, 306, 1)]
    settings = [
        dict(zip(definition_of(family).space.names, (w, 1 - w, t), strict=True)) for w, t in grid
    ]
    assert result.score == min(et.evaluate(family, examples, each) for each in settings)
    for name, baseline in result.baselines.items():
        assert (
            baseline.score == et.tune(Linkage([name], cut="threshold", loss="ari"), examples).score
        )


def speakers(rng, size):
    labels = np.arange(size) % 5
    return Points(3 * np.eye(8)[labels] + rng.normal(size=(size, 8)) * 0.7, labels)


def test_wards_threshold_carries_over_to_larger_examples():
    rng = seeded(0)
    family = Linkage(["ward", "single"], cut="threshold", loss="ari")
    result = et.tune(family, [speakers(rng, 100) for _ in range(6)])
    large = [speakers(rng, 400) for _ in range(6)]
    assert et.evaluate(family, large, result.params) < result.score + Fraction(3, 100) < 0.1


def test_metrics_over_columns_and_functions():
    X, labels = seeded(0).normal(size=(20, 4)), [0, 1, 2, 3] * 5
    ready = Distances(
        {"text": pdist(X[:, :3], "cosine"), "place": pdist(X[:, [3, 0]], "cityblock")}, labels
    )
    frame = pd.DataFrame(X, columns=["e1", "e2", "e3", "x"])
    metrics = {"text": ("cosine", slice(3)), "place": (cityblock, ["x", 0])}
    components = ["ward:text", "single:place"]
    for own, plain in (
        (Linkage(components, metrics=metrics), Linkage(components)),
        (MixedMetric("complete", metrics), MixedMetric("complete", list(metrics))),
    ):
        assert et.tune(own, [Points(frame, labels)]) == et.tune(plain, [ready])
    with pytest.raises(et.InputError, match=r"'place' needs 'x'.*4 columns without names"):
        et.tune(own, [Points(X, labels)])


@pytest.mark.parametrize(
    "family",
    [
        Linkage(["ward", "single"], cut="threshold"),
        MixedMetric("median_low", ["euclidean", "cosine"], cut="threshold"),
    ],
)
def test_scipy_can_cut_and_draw_the_tree(family):
    X, labels = random_data(seeded(1), 25)
    result = et.tune(family, [Points(X, labels)])
    params = dict(zip(result.params, (0.3, 0.7, 0.4), strict=True))
    tree = linkage_matrix(result, X, params=params)
    assert is_valid_linkage(tree)
    assert sorted(dendrogram(tree, no_plot=True)["leaves"]) == list(range(25))
    assert adjusted_rand_score(fcluster(tree, 0.4, "distance"), result.apply(X, params=params)) == 1
    plain = et.tune(Linkage(["ward"], scale=False), [Points(X, labels)])
    assert linkage_matrix(plain, X) == pytest.approx(linkage(X, "ward"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Linkage(["ward"], cut="best", loss="ari"), "needs cut='count'"),
        (lambda: MixedMetric("ward", ["euclidean"]), "mix the heights"),
        (lambda: MixedMetric("median", ["euclidean"]), "median_low"),
        (lambda: MixedMetric("single", "euclidean"), "must be a list"),
        (lambda: Linkage(["ward:a"], metrics={"a": ("cosine", 3)}), "list of columns"),
        (lambda: linkage_matrix(None, [[0]]), "result"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(et.InputError, match=message):
        call()
