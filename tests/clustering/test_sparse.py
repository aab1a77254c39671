"""Missing and sparse distances, their blocks, and clustering block by block."""

import math
import pickle
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from samples import seeded
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array, csr_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import pair_confusion_matrix
from sklearn.neighbors import kneighbors_graph

import exactune as et
from exactune._results import record_of
from exactune.clustering import Distances, Linkage, MixedMetric, Points, linkage_matrix

OPTIONS = {"cut": "threshold", "loss": "pooled_pair_f1"}


def candidates(rng, size=60, *, is_tied=False):
    """Return two sparse matrices with different pairs, and the full ones with 2 for the others."""
    blocks, sparse, full = rng.integers(0, size // 4, size), {}, {}
    for name in "ab":
        is_listed = np.triu((blocks[:, None] == blocks) & (rng.random((size, size)) < 0.6), 1)
        values = rng.integers(0, 4, is_listed.sum()) / 4 if is_tied else rng.random(is_listed.sum())
        sparse[name] = coo_array((values, np.nonzero(is_listed)), shape=(size, size))
        square = np.full((size, size), 2.0)
        square[is_listed] = values
        full[name] = squareform(square, checks=False)
    return sparse, full, 2 * blocks + rng.integers(0, 2, size)


def tuned(family):
    return et.tune(family, [Distances({"a": [0, 1, 1], "b": [0, 1, 1]}, [0, 0, 1])])


@pytest.mark.parametrize("name", ["single", "complete", "average", "median_low"])
@pytest.mark.parametrize("seed", range(6))
def test_blocks_get_the_clusters_of_the_full_matrix(seed, name):
    sparse, full, _ = candidates(seeded(seed, 31), is_tied=seed % 2)
    result = tuned(MixedMetric(name, ["a", "b"], **OPTIONS))
    for threshold in (0, 0.5, 1.3):
        params = {"a": 0.25, "b": 0.75, "threshold": threshold}
        found = result.apply(Distances(sparse, missing=2), params=params)
        assert found.tolist() == result.apply(Distances(full), params=params).tolist()
        if name != "median_low" and not seed % 2:
            tree = linkage(0.25 * full["a"] + 0.75 * full["b"], name)
            assert adjusted_rand_score(found, fcluster(tree, threshold, "distance")) == 1


@pytest.mark.parametrize("seed", range(4))
def test_blocks_are_the_connected_parts(seed):
    sparse, full, labels = candidates(seeded(seed, 32), is_tied=True)
    links = squareform((full["a"] < 2) | (full["b"] < 2))
    count, numbers = connected_components(links)
    blocks = Distances(sparse, labels, missing=2).blocks()
    assert len(blocks) == count
    for number, block in enumerate(blocks):
        own = np.flatnonzero(numbers == number)
        matrices = {name: squareform(each)[np.ix_(own, own)] for name, each in full.items()}
        np.testing.assert_equal(block._content(), Distances(matrices, labels[own])._content())


def test_every_way_to_store_the_pairs_gives_one_result():
    sparse, full, labels = candidates(seeded(33), 20)
    family = Linkage(["average:a", "complete:b"], **OPTIONS)
    gaps = {name: np.where(each == 2, np.nan, each) for name, each in full.items()}
    expected = et.tune(family, [Distances(full, labels)])
    for matrices in (
        sparse,
        gaps,
        {name: each.T for name, each in sparse.items()},
        {name: csr_matrix(each + each.T) for name, each in sparse.items()},
        {"a": sparse["a"], "b": pd.DataFrame(squareform(gaps["b"], checks=False))},
    ):
        example = pickle.loads(pickle.dumps(Distances(matrices, labels, missing={"a": 2, "b": 2})))
        found = et.tune(family, [example])
        assert (found.exact_params, found.score) == (expected.exact_params, expected.score)


def test_blocks_with_no_label_are_left_out_of_tuning():
    matrix = coo_array(([0.1, 0.9, 0.2], ([0, 1, 3], [1, 2, 4])), shape=(6, 6))
    blocks = Distances({"a": matrix}, ["x", "x", "y", None, None, "z"], missing=1).blocks()
    with pytest.warns(UserWarning, match="nothing to score: 1") as caught:
        assert et.tune(Linkage(["average"], **OPTIONS), blocks).score == 0
    assert caught[0].filename == __file__


@pytest.mark.parametrize("component", ["average:a", "centroid:a", "ward:a"])
@pytest.mark.parametrize("threshold", [0.1, 0.4, 2.5])
def test_apply_is_the_model_that_was_tuned_whole_or_on_blocks(component, threshold, tmp_path):
    sparse, _, labels = candidates(seeded(34))
    whole, params = Distances(sparse, labels, missing=2), {component: 1, "threshold": threshold}
    family = Linkage([component], **OPTIONS)
    for examples in ([whole], whole.blocks()):
        et.tune(family, examples).save(tmp_path / "result.json")
        found = et.load(tmp_path / "result.json").apply(whole, params=params)
        assert pair_loss(labels, found) == et.evaluate(family, examples, params)


def pair_loss(labels, clusters):
    (_, false), (missed, right) = pair_confusion_matrix(labels, clusters).tolist()
    return Fraction(false + missed, 2 * right + false + missed)


@pytest.mark.parametrize("few_points", [0, 64], ids=["by parts", "by maps"])
@pytest.mark.parametrize("seed", range(4))
def test_true_pairs_in_different_blocks_count_as_missed(seed, few_points, monkeypatch):
    monkeypatch.setattr("exactune.clustering._objective._FEW_POINTS", few_points)
    sparse, _, labels = candidates(rng := seeded(seed, 35), 24)
    labels[:8] = rng.choice(labels, 8)
    whole, family = (
        Distances(sparse, labels, missing=2),
        MixedMetric("average", ["a", "b"], **OPTIONS),
    )
    blocks, limits = pickle.loads(pickle.dumps(whole.blocks())), {"threshold": (0, 1.9)}
    result = et.tune(family, blocks, limits=limits)
    assert result.score == pair_loss(labels, result.apply(whole, params=result.exact_params))
    assert (result.status, result.score) == (
        "optimal",
        et.tune(family, [whole], limits=limits).score,
    )
    stepped = et.tune(family, blocks, limits=limits, step=0.25)
    assert stepped.score == pair_loss(labels, stepped.apply(whole, params=stepped.exact_params))
    held_out = result.cross_validate(2)["a"].score
    assert held_out >= pair_loss(
        labels, labels * 99 + connected_components(sparse["a"] + sparse["b"])[1]
    )


@pytest.mark.parametrize("form", ["sparse", "condensed", "few"])
def test_similarities_are_refused(form):
    labels = np.arange(12 if form == "few" else 60) // (2 if form == "few" else 3)
    is_true = pdist(labels[:, None]) == 0
    similar = 0.5 * is_true + seeded(36).uniform(0.1, 0.5, len(is_true))
    matrix = coo_array(np.triu(squareform(similar))) if form == "sparse" else similar
    with pytest.raises(et.InputError, match=r"'d' are greater.*as_given"):
        Distances({"d": matrix}, labels, missing=1)
    assert Distances({"d": matrix}, labels, missing=1, as_given=True)._size == len(labels)


def test_a_wide_cluster_around_a_tight_one_has_true_distances():
    labels = np.arange(60) // 50
    points = seeded(37).normal(size=(60, 99)) * np.where(labels, 0.01, 1)[:, None]
    assert Distances({"d": pdist(points)}, labels)._label_count == 2


def graph(rng, size, missing):
    """Return distances with hubs and many ties: listed, in full, and as sparse matrices."""
    appeal = rng.random(size) ** 3 + 0.03
    is_listed = np.triu(rng.random((size, size)) < np.outer(appeal, appeal) + 0.03, 1)
    sparse, full, levels = {}, {}, rng.choice([2, 4, 1024])
    for name in "ab":
        square = np.where(is_listed, rng.integers(0, levels + 1, (size, size)) / levels, missing)
        sparse[name] = coo_array((square[is_listed], np.nonzero(is_listed)), shape=(size, size))
        full[name] = squareform(square, checks=False)
    return Distances(sparse, missing=missing), Distances(full), sparse


MIXES = [
    *(Linkage([f"{name}:a"], **OPTIONS) for name in ("single", "complete", "average")),
    *(MixedMetric(name, ["a", "b"], **OPTIONS) for name in ("single", "complete")),
    *(
        Linkage([f"{first}:a", f"{second}:b"], **OPTIONS)
        for first, second in combinations_with_replacement(["single", "complete", "average"], 2)
    ),
    Linkage(["single:a", "average:a", "complete:b"], **OPTIONS),
]


@pytest.mark.parametrize("family", MIXES, ids=repr)
def test_listed_pairs_give_the_tree_and_the_clusters_of_the_full_matrix(family):
    result = tuned(family)
    names = [name for name in result.params if name != "threshold"]
    for seed in range(24):
        rng, missing = seeded(seed, 38), [1, 0.75, 0.5][seed % 3]
        listed, full, _ = graph(rng, rng.integers(20, 70), missing)
        counts = rng.multinomial(8, np.ones(len(names)) / len(names))
        params = dict(zip(names, counts / 8, strict=True))
        for threshold in (0.25, missing - 2**-9, missing, 0.875):
            params["threshold"] = threshold
            found, expected = (result.apply(each, params=params) for each in (listed, full))
            assert found.tolist() == expected.tolist()
        trees = (linkage_matrix(result, each, params=params) for each in (listed, full))
        np.testing.assert_array_equal(*trees)


@pytest.mark.parametrize("loss", ["hamming", "ari", "pair_f1", "pooled_pair_f1"])
@pytest.mark.parametrize("seed", range(5))
def test_one_run_scores_every_threshold(seed, loss):
    rng = seeded(seed, 39)
    labels = [None if rng.random() < 0.1 else rng.integers(3 + 6 * seed) for _ in range(80)]
    example = Distances(graph(rng, 80, 1)[2], labels, missing=1, as_given=True)
    result = et.tune(Linkage(["average:a"], cut="threshold", loss=loss), [example])
    problem = record_of(result).get_resampler().problem
    heights, losses = problem.objective.rough_runs(problem)._stretches({"average:a": 1}, 2)
    merges = np.unique(linkage_matrix(result, example, params="optimum")[:, 2])
    scores = []
    for threshold in np.append(0, merges) + 1e-9:
        scores.append(problem.evaluate({"average:a": 1, "threshold": threshold}))
        assert losses[heights.searchsorted(threshold) - 1] == pytest.approx(float(scores[-1]))
    assert (result.status, result.score) == ("optimal", min(scores))


@pytest.mark.parametrize("loss", ["hamming", "pooled_pair_f1"])
def test_many_blocks_get_as_good_a_threshold_from_floats(loss, monkeypatch):
    rng = seeded(0, 44)
    matrix, labels = chain(600)
    blocks = [slice(start, start + 4) for start in range(0, 600, 4)]
    matrix.data = np.abs(matrix.data + rng.normal(0, 0.3, matrix.nnz)).round(2)
    parts = [(matrix.tocsr()[own, own], labels[own]) for own in blocks]
    examples = [Distances({"a": part}, own, missing=2, as_given=True) for part, own in parts]
    result = et.tune(Linkage(["average:a"], cut="threshold", loss=loss), examples, n_jobs=1)
    problem = record_of(result).get_resampler().problem
    monkeypatch.setattr("exactune.clustering._objective._MOST_RUN_EXACTLY", 0)
    completed = problem.objective.completed(problem, {"average:a": 1, "threshold": 0})
    assert problem.score(completed) == result.score > 0
    settings = [completed | {"threshold": Fraction(n, 997)} for n in range(1, 2000, 97)]
    exact = [float(problem.score(each)) for each in settings]
    assert problem.objective.losses(problem, settings) == pytest.approx(exact)


def chain(size, far=0.8):
    """Return connected points in twos, and their labels."""
    first = np.arange(size - 1)
    values = np.where(first % 2, far, 0.1)
    return coo_array((values, (first, first + 1)), (size, size)), np.arange(size) // 2


def test_more_connected_points_than_a_table_takes():
    matrix, labels = chain(17_000)
    whole = Distances({"a": matrix, "b": matrix}, labels, missing=1)
    result = et.tune(Linkage(["complete:a"], **OPTIONS), whole.blocks())
    assert (result.status, result.score) == ("optimal", 0)
    assert result.apply(whole, params="optimum").tolist() == labels.tolist()
    family = Linkage(["single:a", "average:b"], cut="threshold", loss="ari")
    assert et.evaluate(family, [whole], {"single:a": 1, "average:b": 0, "threshold": 0.9}) == 1
    with pytest.raises(et.LimitError, match="for a partition"):
        et.partition(family, [whole])


def test_pairs_are_counted_beyond_32_bits():
    matrix, _ = chain(size := 140_000)
    example = Distances({"a": matrix}, (np.arange(size) // (size // 2)).tolist(), missing=1)
    params, true = {"single:a": 1, "threshold": 0.5}, 2 * math.comb(size // 2, 2)
    found = et.evaluate(Linkage(["single:a"], **OPTIONS), [example], params)
    assert found == Fraction(true - size // 2, true + size // 2)


def test_what_needs_too_large_a_table_is_refused_by_name():
    matrix, labels = chain(17_000, far=2)
    example = Distances({"a": matrix}, labels, missing=1)
    with pytest.raises(et.LimitError, match=r"ward linkage needs all pairs.*blocks\(\)"):
        et.tune(Linkage(["ward:a"], **OPTIONS), [example])
    with pytest.raises(et.LimitError, match=r"median_low linkage needs all pairs.*fewer pairs"):
        tuned(Linkage(["median_low:a"], **OPTIONS)).apply(example)
    result = et.tune(Linkage(["average:a"], **OPTIONS), [example])
    assert result.score == 0
    with pytest.raises(et.LimitError, match="further apart than `missing`"):
        result.apply(example, params={"average:a": 1, "threshold": 1})
    on_points = et.tune(Linkage(["average"], **OPTIONS), [Points([[0], [1], [5]], [0, 0, 1])])
    with pytest.raises(et.LimitError, match="nearest neighbours") as caught:
        on_points.apply(np.zeros((17_000, 1)))
    assert "subsample" not in str(caught.value)


def test_a_graph_of_neighbours_from_scikit_learn():
    labels = np.arange(300) // 3
    X = seeded(40).normal(size=(100, 16))[labels] + seeded(41).normal(size=(300, 16)) / 99
    found = kneighbors_graph(X.astype("f4"), 2, mode="distance", metric="cosine")
    example = Distances({"cosine": found}, labels, missing=1)
    assert et.tune(Linkage(["average:cosine"], **OPTIONS), [example]).score == 0
    with pytest.raises(et.InputError, match="mode='distance'"):
        Distances({"cosine": kneighbors_graph(X, 2)}, missing=1)
    with pytest.raises(et.InputError, match="raise `missing`"):
        Distances({"euclidean": kneighbors_graph(99 * X, 2, mode="distance")}, labels, missing=1)


@pytest.mark.parametrize(
    ("entries", "missing", "message"),
    [
        ([(0, 1, 1)], None, "missing=1"),
        ([(0, 1, 1)], -1, "not negative"),
        ([(0, 1, 1)], {"b": 1}, "missing names 'b'"),
        ([(0, 1, -1)], 1, "row 0, column 1.*negative"),
        ([(0, 1, np.inf)], 1, "finite"),
        ([(1, 1, 1)], 1, "similarities"),
        ([(0, 1, 1), (1, 0, 2)], 1, "asymmetric"),
        ([(0, 1, 1), (0, 1, 1)], 1, "more than once"),
    ],
)
def test_bad_sparse_distances(entries, missing, message):
    rows, columns, values = zip(*entries, strict=True)
    with pytest.raises(et.InputError, match=message):
        Distances({"a": coo_array((values, (rows, columns)), shape=(3, 3))}, missing=missing)


def test_wards_scale_must_be_chosen_where_the_number_of_clusters_may_have_grown(tmp_path):
    def speakers(count):
        labels = np.arange(6 * count) // 6
        return 4 * np.eye(60)[labels] + seeded(count).normal(size=(6 * count, 60)) / 4, labels

    results = {}
    for scale in (None, True, False):
        family = pickle.loads(pickle.dumps(Linkage(["ward"], cut="threshold", scale=scale)))
        et.tune(family, [Points(*speakers(4))]).save(tmp_path / "result.json")
        results[scale] = et.load(tmp_path / "result.json")
    for count in (1, 60):
        with pytest.raises(et.InputError, match=r"tuned on 24 points.*scale=True.*scale=False"):
            results[None].apply(speakers(count)[0])
    assert results[None].apply(speakers(5)[0]).max() + 1 == 5
    assert results[True].apply(speakers(60)[0]).max() < 30
    assert results[False].apply(speakers(60)[0]).max() + 1 == 60
