"""The searches that leave out hopeless thresholds, and the pooled loss, against brute force."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from brute_force.clustering import SlowExample
from samples import KINDS, METRICS, point_inside, random_data, seeded
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

import exactune as et
from exactune._native import CellList
from exactune._results import record_of
from exactune._solve import walk_sum
from exactune.clustering import Distances, Linkage, MixedMetric, Points, linkage_matrix

LOSSES = ["hamming", "ari", "pair_f1", "pooled_pair_f1"]
UNITS = dict.fromkeys(METRICS, 1)
REDUCIBLE = [
    lambda **options: Linkage(["average:a", "average:b"], **options),
    lambda **options: Linkage(["single:a", "complete:b"], **options),
    lambda **options: MixedMetric("single", ["a", "b"], **options),
    lambda **options: MixedMetric("complete", ["a", "b"], **options),
    lambda **options: MixedMetric("median_low", ["a", "b"], **options),
]


def records(rng, size, *, is_tied, names="ab", per_label=2):
    """Small entities, whose own pairs are mostly nearer. A few records have no label."""
    entities = rng.integers(0, max(size // per_label, 1), size)
    differs = np.array([a != b for a, b in combinations(entities, 2)])
    matrices = {name: rng.random(len(differs)) + 0.4 * differs for name in names}
    if is_tied:
        matrices = {name: np.round(3 * each) for name, each in matrices.items()}
    labels = [None if i and rng.random() < 0.1 else each for i, each in enumerate(entities)]
    return Distances(matrices, labels)


def assert_as_good_as_any_cell(family, examples, **options):
    """The partition comes from whole maps, which rule nothing out."""
    result = et.tune(family, examples, **options)
    best = min(cell.score for cell in et.partition(family, examples, **options))
    assert result.status == "optimal"
    assert result.score == best or (result.on_boundary and result.score < best)
    return record_of(result).get_resampler().problem.objective


@pytest.mark.parametrize("method", ["walk", "execution_tree"])
@pytest.mark.parametrize("loss", ["hamming", "pooled_pair_f1"])
def test_the_papers_methods_are_not_replaced_under_a_threshold(monkeypatch, method, loss):
    rng, walks = seeded(0, 21), []
    examples = [records(rng, size, is_tied=False) for size in (5, 4)]
    family = REDUCIBLE[0](cut="threshold", loss=loss)
    expected = et.tune(family, examples).score
    monkeypatch.setattr(
        "exactune._solve.maps._objective.walk_sum",
        lambda reduced, parts, *rest: walks.append(parts) or walk_sum(reduced, parts, *rest),
    )
    assert et.tune(family, examples, method=method).score == expected
    (parts,) = walks
    assert all(isinstance(each, CellList) == (method == "execution_tree") for each in parts)


@pytest.fixture
def _by_parts(monkeypatch):
    """Examples as small as these would be mapped."""
    monkeypatch.setattr("exactune.clustering._objective._FEW_POINTS", 0)


@pytest.mark.usefixtures("_by_parts")
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("seed", range(20))
def test_the_search_by_parts_finds_the_best_cell(seed, loss):
    rng = seeded(seed, 21)
    examples = [records(rng, size, is_tied=seed % 2) for size in (8, 5, 2)]
    family = REDUCIBLE[seed % 5](cut="threshold", loss=loss)
    weights = rng.integers(1, 4, 3).tolist()
    assert assert_as_good_as_any_cell(family, examples, weights=weights)._goes_by_parts


@pytest.mark.usefixtures("_by_parts")
@pytest.mark.parametrize("seed", range(8))
def test_the_search_by_parts_with_three_distances_and_limits(seed):
    rng = seeded(seed, 22)
    examples = [records(rng, size, is_tied=seed % 2, names="abc") for size in (5, 4)]
    kind = ["average", "single", "complete"][seed % 3]
    family = MixedMetric(kind, list("abc"), cut="threshold", loss=LOSSES[seed // 2])
    limits = {"a": (0.1, 0.7), "threshold": (0.3, 2)}
    assert assert_as_good_as_any_cell(family, examples, limits=limits)._goes_by_parts


@pytest.mark.parametrize("trial_work", [0, 1, 10**6], ids=["none", "failing", "ending"])
@pytest.mark.parametrize("loss", LOSSES)
def test_small_examples_are_mapped_unless_a_trial_by_parts_ends(loss, trial_work, monkeypatch):
    monkeypatch.setattr("exactune.clustering._objective._TRIAL_WORK_PER_EXAMPLE", trial_work)
    monkeypatch.setattr("exactune.clustering._objective._TRIAL_WORK_PER_SIZE", 0)
    examples = [records(seeded(size), size, is_tied=False) for size in (9, 6)]
    family = REDUCIBLE[0](cut="threshold", loss=loss)
    assert not assert_as_good_as_any_cell(family, examples)._goes_by_parts


@pytest.mark.usefixtures("_by_parts")
def test_a_baselines_threshold_is_not_searched_by_parts(monkeypatch):
    """One distance alone separates badly, and the parts then rule almost nothing out."""
    family = REDUCIBLE[0](cut="threshold", loss="pooled_pair_f1")
    result = et.tune(family, [records(seeded(0), 9, is_tied=False)])
    monkeypatch.setattr("exactune.clustering._solvers._graph", None)
    problem = record_of(result).get_resampler().problem
    searches = problem.objective.baselines(problem)
    assert {name: search().score for name, search in searches.items()} == {
        name: baseline.score for name, baseline in result.baselines.items()
    }


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("seed", range(16))
def test_capped_maps_give_the_best_cell(seed, loss):
    """The examples differ in scale, so no threshold suits all and the caps must grow."""
    rng, examples = seeded(seed, 23), []
    for scale in (1, 1, 4):
        X, labels = random_data(rng, 9, KINDS[seed % 3], classes=2)
        examples.append(Points(scale * (X + 3 * np.array(labels)[:, None] * (seed % 2)), labels))
    components = [["ward", "single"], ["centroid", "average:cityblock"], ["single", "complete"]]
    mixed = MixedMetric("complete", METRICS[:2], cut="threshold", loss=loss)
    family = Linkage(components[seed % 4], cut="threshold", loss=loss) if seed % 4 < 3 else mixed
    objective = assert_as_good_as_any_cell(family, examples)
    assert (objective._avoids_whole_maps, objective._goes_by_parts) == (True, False)


def slow_pooled_loss(slows, weights, point, cut):
    wrong = total = 0
    for slow, weight in zip(slows, weights, strict=True):
        history = slow.history(list(point.values())[:2], point.get("threshold", np.inf))
        clusters = history[-len(set(slow.labels)) if cut == "count" else -1]
        joined = {pair for each in clusters for pair in combinations(sorted(each), 2)}
        pairs = combinations(range(slow.size), 2)
        true = {(a, b) for a, b in pairs if slow.labels[a] == slow.labels[b]}
        wrong += weight * len(joined ^ true)
        total += weight * (len(joined) + len(true))
    return Fraction(wrong, total or 1)


@pytest.mark.parametrize("cut", ["count", "threshold"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("components", [["average", "complete:cityblock"], ["centroid", "single"]])
def test_the_pooled_loss_equals_a_count_of_pairs(components, kind, cut):
    rng, weights = seeded(24), [1, 3, 2]
    data = [random_data(rng, size, kind) for size in (7, 5, 2)]
    examples = [Points(*each) for each in data]
    slows = [SlowExample(*each, components, UNITS) for each in data]
    family = Linkage(components, cut=cut, loss="pooled_pair_f1", scale=UNITS)
    cells = list(et.partition(family, examples, weights=weights))
    for cell in cells[:: len(cells) // 12 + 1]:
        assert cell.score == slow_pooled_loss(slows, weights, point_inside(cell, rng), cut)
    result = et.tune(family, examples, weights=weights)
    assert result.score == slow_pooled_loss(slows, weights, result.exact_params, cut)
    best = min(cell.score for cell in cells)
    assert result.score < best if result.on_boundary else result.score == best


def test_the_pooled_loss_on_multiples_of_a_step():
    examples = [records(seeded(25, size), size, is_tied=False) for size in (9, 6, 4)]
    family = MixedMetric("average", ["a", "b"], cut="threshold", loss="pooled_pair_f1")
    grid = [(Fraction(a, 8), Fraction(t, 8)) for a in range(9) for t in range(13)]
    best = min(et.evaluate(family, examples, {"a": a, "b": 1 - a, "threshold": t}) for a, t in grid)
    assert et.tune(family, examples, step=0.125, limits={"threshold": (0, 1.5)}).score == best


def test_threads_the_cache_and_a_gap_keep_the_proof_true(tmp_path):
    examples = [records(seeded(26, i), 12, is_tied=False) for i in range(6)]
    for components in (["average:a", "average:b"], ["ward:a", "single:b"]):
        family = Linkage(components, cut="threshold", loss="pooled_pair_f1")
        result = et.tune(family, examples, n_jobs=1)
        for _ in range(2):
            assert et.tune(family, examples, n_jobs=2, cache=tmp_path) == result
        rough = et.tune(family, examples, gap=0.5)
        assert rough.bound <= result.score <= rough.score


@pytest.mark.parametrize("components", [["average:a", "average:b"], ["ward:a", "single:b"]])
def test_held_out_pairs_are_pooled_and_the_report_has_precision(components, tmp_path):
    examples = [records(seeded(27, i), 4 + 3 * i, is_tied=False) for i in range(3)]
    family = Linkage(components, cut="threshold", loss="pooled_pair_f1", scale=False)
    result, wrong, total = et.tune(family, examples), 0, 0
    for held, example in enumerate(examples):
        weights = [index != held for index in range(3)]
        clusters = et.tune(family, examples, weights=weights).apply(example, params="optimum")
        for (a, x), (b, y) in combinations(zip(example._codes, clusters, strict=True), 2):
            if min(a, b) >= 0:
                wrong, total = wrong + ((a == b) != (x == y)), total + (a == b) + (x == y)
    assert result.cross_validate(3)["optimum"].score == pytest.approx(wrong / total)
    result.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8").lower().count(">precision<") == 1


@pytest.mark.parametrize("seed", range(2, 5))
def test_centroid_linkage_is_scipys(seed):
    X, labels = random_data(seeded(seed, 28), 120)
    result = et.tune(Linkage(["centroid"], cut="threshold"), [Points(X, labels)])
    tree = linkage(X, "centroid")
    assert (np.diff(tree[:, 2]) < 0).any(), "it has a merge that is lower than the one before"
    assert linkage_matrix(result, X, params="optimum") == pytest.approx(tree, abs=1e-8)
    for height in (0.2, 0.5, 1.1):
        own = result.apply(X, params={"centroid": 1, "threshold": height})
        assert adjusted_rand_score(own, fcluster(tree, height, "distance")) == 1
