import resource
from fractions import Fraction

import numpy as np
import pandas as pd
import psutil
import pytest
from samples import LINKAGES, random_data, seeded
from scipy.spatial.distance import pdist, squareform

import exactune as et
from exactune import InputError, LimitError
from exactune.clustering import Distances, Linkage, Points, _matrices

MIX = Linkage(["ward", "single"])
X, LABELS = random_data(seeded(0), 12)
SQUARE = squareform(pdist(X))


def changed(matrix, entries):
    result = matrix.copy()
    for at, value in entries.items():
        result[at] = value
    return result


@pytest.mark.parametrize("cut", ["best", "count"])
@pytest.mark.parametrize(
    ("points", "labels", "loss"),
    [
        ([[1.5, 2]], ["only"], 0),
        (X, ["same"] * 12, 0),
        (X, range(12), 0),
        (np.zeros((4, 4)), ["a", "a", "a", "b"], 0),
        (np.ones((4, 2)), ["b", "a", "a", "a"], Fraction(1, 2)),
        (np.eye(4), [1, 1, 1, 2], 0),
    ],
    ids=["one point", "one label", "all labels", "all zero", "all equal", "one-hot"],
)
def test_degenerate_examples_work(points, labels, loss, cut):
    result = et.tune(Linkage(LINKAGES[:3], cut=cut), [Points(points, labels)])
    assert (result.score, result.status) == (loss, "optimal")


def test_k_clusters_means_k_among_duplicates():
    result = et.tune(MIX, [Points(X, LABELS)])
    duplicates = np.repeat([[0.0, 0], [1.0, 0]], 3, axis=0)
    assert result.apply(duplicates, n_clusters=4).tolist() == [0, 0, 0, 1, 2, 3]


@pytest.mark.parametrize("missing", [None, float("nan"), "", pd.NA])
def test_unlabelled_points_are_clustered_but_not_scored(missing):
    # The unlabelled points chain the first three together, which leaves one of four wrong.
    line = np.array([[0, 1, 2, 3, 4, 6.5]]).T
    example = Points(line, ["a", "a", missing, missing, "b", "b"])
    assert et.evaluate(Linkage(["single"]), [example], {"single": 1}) == Fraction(1, 4)


def test_every_form_of_the_same_data_gives_one_result():
    expected = et.tune(MIX, [Points(X, LABELS)])
    text = pd.Series([f"kind {label}" for label in LABELS])
    for example in (
        Points(pd.DataFrame(X), text),
        Points(np.asfortranarray(X), np.array(LABELS, dtype=float)),
        Distances({"euclidean": SQUARE, "other": SQUARE**2}, LABELS),
        Distances({"only": pdist(X)}, LABELS),
        Distances({"noisy": SQUARE + np.tril(np.full((12, 12), 1e-9))}, LABELS),
    ):
        result = et.tune(MIX, [example])
        assert result == expected
        assert (result.apply(example, n_clusters=3) == expected.apply(X, n_clusters=3)).all()


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "correlation", "cityblock", "seuclidean"]
)
def test_distances_in_stretches_are_scipys(metric, monkeypatch):
    points = seeded(1).normal(size=(37, 19))
    monkeypatch.setattr(_matrices, "_DIFFERENCES_AT_ONCE", 5 * points.size)
    assert _matrices.pairwise_distances(points, metric).tolist() == pdist(points, metric).tolist()


def test_an_example_keeps_its_own_copy():
    points = X.copy()
    example = Points(points, LABELS)
    points[:] = 0
    assert et.tune(MIX, [example]) == et.tune(MIX, [Points(X, LABELS)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Points(SQUARE, LABELS), "square matrix of distances"),
        (lambda: Points(np.exp(-SQUARE), LABELS), "similarities"),
        (lambda: Points(changed(X, {(3, 1): np.nan}), LABELS), "row 3, column 1.* is nan"),
        (lambda: Points(changed(X, {(5, 0): np.inf}), LABELS), "row 5, column 0.* is inf"),
        (lambda: Points(X[:, 0], LABELS), "reshape"),
        (lambda: Points([["a", "b"]], [0]), "real numbers"),
        (lambda: Points(X * 1j, LABELS), "complex"),
        (lambda: Points(X, LABELS[1:]), "11 labels for 12 points"),
        (lambda: Points(X, X), "flat list"),
        (lambda: Points(X[:3], ["a", "NA", "b"]), "point 1 .* holds 'NA'.*as_given"),
        (lambda: Distances({"d": [1, 2, 3]}, ["oak", "Oak", "elm"]), "'oak', 'Oak'.*as_given"),
        (lambda: Linkage(["ward"], standardize="yes"), "True or False"),
        (
            lambda: et.tune(
                Linkage(["ward"], standardize=True), [Distances({"d": SQUARE}, LABELS)]
            ),
            "coordinates",
        ),
        (lambda: Distances(SQUARE, LABELS), "dictionary"),
        (lambda: Distances({"d": X}, LABELS), "'d'.*square"),
        (lambda: Distances({"d": np.exp(-SQUARE)}, LABELS), "similarities"),
        (lambda: Distances({"d": changed(SQUARE, {(1, 2): 99})}, LABELS), "asymmetric: row 1, col"),
        (lambda: Distances({"d": changed(pdist(X), {0: -1})}, LABELS), "column 1.*negative"),
        (lambda: Distances({"d": SQUARE, "e": SQUARE[1:, 1:]}, LABELS), "different numbers"),
        (lambda: Linkage(["median"]), "SciPy.*median_low"),
        (lambda: Linkage(["weighted"]), "'weighted' is no linkage"),
        (lambda: Linkage("ward"), "list"),
        (lambda: Linkage([]), "components must be a list"),
        (lambda: Linkage(["ward", "ward"]), "twice"),
        (lambda: Linkage(["ward"], cut="top"), "'top' is no cut"),
        (lambda: Linkage(["ward"], loss="l2"), "'l2' is no loss"),
        (lambda: Linkage(["ward:cosine"], scale={"euclidean": 1}), "lacks a constant for 'cosine'"),
        (lambda: Linkage(["ward"], scale={"euclidean": 0}), "above 0"),
        (lambda: et.tune(MIX, [X]), "example 0 is a ndarray"),
        (lambda: et.tune(MIX, [Points(X, LABELS), Points(X)]), "example 1: no point has a label"),
        (lambda: et.tune(Linkage(["ward:nearness"]), [Points(X, LABELS)]), "'nearness'"),
        (lambda: et.tune(MIX, [Distances({"a": SQUARE, "b": SQUARE}, LABELS)]), "'single:a'"),
        (lambda: et.tune(MIX, [Points(X * 1e200, LABELS)]), "overflows"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_zero_vector_under_cosine_is_refused_by_example_metric_and_row():
    examples = [Points(X, LABELS), Points(changed(X, {7: 0}), LABELS)]
    with pytest.raises(InputError, match=r"example 1.*'cosine'.*row 7.*zero vector"):
        et.tune(Linkage(["single", "single:cosine"]), examples)


@pytest.mark.parametrize(
    ("cut", "options", "message"),
    [
        ("count", {}, "needs n_clusters"),
        ("count", {"n_clusters": 13}, "from 1 to n_samples=12"),
        ("count", {"n_clusters": 2.5}, "whole"),
        ("best", {"n_clusters": 3}, "needs the labels"),
    ],
)
def test_apply_refuses_what_it_cannot_do(cut, options, message):
    result = et.tune(Linkage(["single"], cut=cut), [Points(X, LABELS)])
    with pytest.raises(InputError, match=message):
        result.apply(X, **options)


def test_input_that_would_be_misread_is_refused():
    with pytest.raises(InputError, match="masked"):
        Points(np.ma.masked_greater(X, np.median(X)), LABELS)
    with pytest.raises(InputError, match="flat list"):
        Points(X, dict(enumerate(LABELS)))


def test_a_weight_that_misses_zero_by_rounding_is_zero():
    examples = [Points(X, LABELS)]
    rounded = et.evaluate(MIX, examples, {"ward": 1, "single": 1 - 0.9 - 0.1})
    assert rounded == et.evaluate(MIX, examples, {"ward": 1, "single": 0})


@pytest.fixture
def no_distances(monkeypatch):
    monkeypatch.setattr(Points, "_distances", lambda *_: pytest.fail("the refusal came late"))


@pytest.mark.usefixtures("no_distances")
@pytest.mark.parametrize(
    ("components", "cut", "size", "classes", "message"),
    [
        (["single"], "best", 50, 13, "12 distinct labels.*cut='count'"),
        (["ward", "single"], "count", 100_000, 2, "GB.*subsamples"),
    ],
)
def test_limits_are_checked_before_any_work(components, cut, size, classes, message):
    example = Points(np.ones((size, 1)), np.arange(size) % classes)
    with pytest.raises(LimitError, match=message):
        et.tune(Linkage(components, cut=cut), [Points(X, LABELS), example])


@pytest.mark.usefixtures("no_distances")
def test_memory_is_estimated_over_all_examples_and_held_against_a_cap(monkeypatch):
    cap = psutil.Process().memory_info().vms + 5 * 10**8
    monkeypatch.setattr(resource, "getrlimit", lambda _: (cap, cap))
    with pytest.raises(LimitError, match=r"GB.*fewer examples"):
        et.tune(MIX, [Points(np.ones((1000, 1)), [0] * 1000)] * 200)


def test_a_partition_over_too_many_components_is_refused():
    components = [f"{a}:{b}" for a in LINKAGES for b in ("cosine", "euclidean")]
    with pytest.raises(LimitError, match="fewer"):
        et.partition(Linkage(components), [Points(X, LABELS)])
