from fractions import Fraction

import numpy as np
import pytest
from brute_force.clustering import SlowExample
from samples import KINDS, random_components, random_data, seeded
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.optimize import linear_sum_assignment

import exactune as et
from exactune._checks import never_stop
from exactune._results import definition_of
from exactune.clustering import Linkage, Points


def tree_of(component, X):
    (cell,) = et.partition(Linkage([component], cut="best"), [Points(X, [0] * len(X))])
    return cell.outcome


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(40))
def test_it_equals_brute_force(seed, kind):
    rng = seeded(seed)
    X, labels = random_data(rng, rng.integers(1, 12), kind)
    labels[1:] = [None if rng.random() < 0.15 else label for label in labels[1:]]
    components = random_components(rng, rng.integers(1, 5))
    scale = [True, False, {"euclidean": 2, "cityblock": 4, "chebyshev": 0.5}][seed % 3]
    counts = rng.multinomial(4, np.ones(len(components)) / len(components))
    weights = [Fraction(int(count), 4) for count in counts]
    params = dict(zip(components, weights, strict=True))
    slow = SlowExample(X, labels, components, scale)
    history = slow.history(weights)

    for cut in ("best", "count"):
        family = Linkage(components, cut=cut, scale=scale)
        assert et.evaluate(family, [Points(X, labels)], params) == slow.loss(history, cut)
    result = et.tune(family, [Points(X[:1], [0])])
    for clusters in history:
        found = result.apply(X, params=params, n_clusters=len(clusters))
        assert [set(np.flatnonzero(found == i)) for i in range(len(clusters))] == clusters


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
@pytest.mark.parametrize("seed", range(3))
def test_a_pure_linkage_gives_scipys_tree(seed, method, metric):
    X = seeded(seed).normal(size=(120, 5))
    metric = "euclidean" if method == "ward" else metric
    _, nodes = to_tree(linkage(X, method, metric), rd=True)
    expected = {frozenset(node.pre_order()) for node in nodes if not node.is_leaf()}
    assert tree_of(f"{method}:{metric}", X) == expected


@pytest.mark.parametrize("classes", [2, 5, 30, 150])
@pytest.mark.parametrize("seed", range(5))
def test_clusters_are_matched_to_labels_as_scipy_matches_them(seed, classes):
    X, labels = random_data(seeded(seed), 300, classes=classes)
    result = et.tune(Linkage(["ward"]), [Points(X, labels)])
    overlap = np.zeros((classes, classes), dtype=int)
    np.add.at(overlap, (result.apply(X, n_clusters=len(set(labels)), params="optimum"), labels), 1)
    correct = overlap[linear_sum_assignment(overlap, maximize=True)].sum()
    assert result.score == 1 - Fraction(int(correct), 300)


@pytest.mark.parametrize("cut", ["count", "best"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_run_in_floats_scores_as_the_exact_one(kind, cut):
    metrics = ("euclidean", "cityblock", "chebyshev")
    names = [f"{each}:{metric}" for each in ("single", "complete", "average") for metric in metrics]
    family = definition_of(Linkage(names, cut=cut))
    for seed in range(30):
        rng = seeded(seed, 43)
        instance = family.instance(Points(*random_data(rng, rng.integers(1, 60), kind)), 0)
        counts = rng.integers(1, 10**6, len(names)) * (rng.random(len(names)) < seed / 20)
        counts[seed % len(names)] += 10**5
        setting = {
            n: Fraction(int(x), int(counts.sum())) for n, x in zip(names, counts, strict=True)
        }
        assert instance.rough_cost(setting, never_stop) == instance.cost(setting, never_stop)
