"""Real records whose candidate pairs are connected, and large graphs of neighbours."""

import time
from collections.abc import Iterator

import fastcluster
import numpy as np
import optuna
import pandas as pd
from scipy.cluster.hierarchy import fcluster
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import kneighbors_graph

import exactune as et
from benchmarks.deduplication import FAR, OPTIONS, Candidates, pair_f1
from benchmarks.measure import DATA, Table, in_new_process, peak_megabytes, verdict
from exactune.clustering import Distances, Linkage, MixedMetric

SETS = [("products", 4), ("sites", 4), ("sites", 8)]
QUIET = {"n_jobs": 1, "progress": False}
NEIGHBOURS = 12
MOST_SECONDS, MOST_MEGABYTES = 60, 3000


def half(name: str, fields: int, which: str) -> Candidates:
    pairs, labels = (
        pd.read_csv(DATA / "records" / f"{name}_{which}_{part}.csv.gz")
        for part in ("pairs", "labels")
    )
    ends = (pd.Index(labels["id"]).get_indexer(pairs[end]) for end in ("left", "right"))
    distances = pairs.iloc[:, 2 : 2 + fields].fillna(FAR)
    return Candidates(pd.factorize(labels["entity"])[0], *ends, distances)


def family_of(data: Candidates) -> MixedMetric:
    return MixedMetric("average", list(data.distances), **OPTIONS)


def _tree(data: Candidates, weights: np.ndarray) -> np.ndarray:
    square = np.full((len(data.entities),) * 2, float(FAR))
    square[data.first, data.second] = square[data.second, data.first] = data.distances @ weights
    return fastcluster.linkage(squareform(square, checks=False), "average")


def _by_optuna(data: Candidates) -> tuple[float, np.ndarray, float]:
    """Try 100 mixes, each with a scan of thresholds. Return the best F1, weights and threshold."""
    found = []

    def score(trial: optuna.Trial) -> float:
        weights = np.array([trial.suggest_float(name, 0, 1) for name in data.distances])
        tree = _tree(data, weights := weights / weights.sum())
        scan = [
            (pair_f1(data.entities, fcluster(tree, threshold, "distance")), weights, threshold)
            for threshold in np.linspace(0.1, 0.9, 41)
        ]
        found.append(max(scan, key=lambda each: each[0]))
        return found[-1][0]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=0)
    optuna.create_study(direction="maximize", sampler=sampler).optimize(score, n_trials=100)
    return max(found, key=lambda each: each[0])


def against_optuna() -> Table:
    yield ["Records", "Optuna", "Its F1", "F1 in that time", "In a fifth of it", "Meets"]
    for name, fields in SETS:
        data, began = half(name, fields, "train"), time.perf_counter()
        peer, seconds = _by_optuna(data)[0], time.perf_counter() - began
        blocks = data.example().blocks()
        must, aim = (
            1 - float(et.tune(family_of(data), blocks, time_limit=limit, **QUIET).score)
            for limit in (seconds, seconds / 5)
        )
        meets = "Aim" if aim >= peer else "Must" if must >= peer else "missed"
        scores = (f"{each:.2%}" for each in (peer, must, aim))
        yield [f"{name}, {fields} fields", f"{seconds:.1f} s", *scores, meets]


def on_new_records() -> Table:
    yield [
        *["Records", "Search", "With the advice", "Held out", "Advice", "Optimum", "Fitted"],
        *["Optuna", "Logistic regression's closure"],
    ]
    for name, fields in SETS:
        known, new = (half(name, fields, which) for which in ("train", "test"))
        began = time.process_time()
        result = et.tune(family_of(known), known.example().blocks(), **QUIET)
        searched, advice = time.process_time(), result.advice()
        seconds = searched - began, time.process_time() - began
        _, weights, threshold = _by_optuna(known)
        model = LogisticRegression(C=100).fit(known.distances, known.are_matches)
        clusterings = [
            *(result.apply(new.example(), params=each) for each in (None, "optimum", "fitted")),
            fcluster(_tree(new, weights), threshold, "distance"),
            new.closure(model.predict(new.distances)),
        ]
        yield [
            f"{name}, {fields} fields",
            *(f"{each:.1f} s" for each in seconds),
            f"{1 - advice.score:.2%} +/- {advice.error:.2%}",
            *(f"{pair_f1(new.entities, each):.2%}" for each in clusterings),
        ]


def a_million_connected() -> Table:
    yield ["Graph", "Linkage", "Pairs", "Clusters", "Time", "Peak memory", "Meets"]
    for hubs in (0, 10):
        for linkage in ("single", "complete", "average"):
            name = f"With {hubs} hubs" if hubs else "Nearest neighbours"
            yield [name, linkage, *in_new_process(_connected_row, linkage, hubs)]


def _connected_row(linkage: str, hubs: int, size: int = 1_000_000) -> list[str]:
    """Cluster shuffled points in fives. With hubs, each point's last neighbour is one of those."""
    rng = np.random.default_rng(0)
    points = rng.random((size // 5, 3)).repeat(5, axis=0) + rng.normal(0, 0.001, (size, 3))
    distances, partners = KDTree(points).query(points, range(2, 2 + NEIGHBOURS))
    if hubs:
        partners[:, -1], distances[:, -1] = size + rng.integers(hubs, size=size), rng.random(size)
    order = rng.permutation(size + hubs).astype(np.int32)
    ends = order[:size].repeat(NEIGHBOURS), order[partners.ravel()]
    graph = coo_array((distances.ravel(), ends), (size + hubs,) * 2).tocsr()
    assert np.bincount(connected_components(graph)[1]).max() > 0.99 * size
    del points, distances, partners, ends
    # Any result will do, since the setting is given. A threshold this high needs every pair.
    family = Linkage([linkage], **OPTIONS)
    result = et.tune(family, [Distances({"d": [0, 1, 1]}, [0, 0, 1])], **QUIET)
    began = time.process_time()
    example = Distances({"d": graph}, missing=FAR)
    clusters = result.apply(example, params={linkage: 1, "threshold": 0.999999})
    seconds, memory = time.process_time() - began, peak_megabytes()
    meets = (
        verdict(seconds, MOST_SECONDS, MOST_SECONDS / 2) if memory < MOST_MEGABYTES else "missed"
    )
    counts = f"{graph.nnz:,}", f"{clusters.max() + 1:,}"
    return [*counts, f"{seconds:.1f} s", f"{memory:,.0f} MB", meets]


def thresholds_by_size() -> Table:
    yield ["Clusters", "Points in each", "Linkage", "Best threshold", "Its F1", "F1 of the first"]
    examples = {
        sizes: _embeddings(*sizes)
        for sizes in [(500, 4), (2000, 4), (8000, 4), (500, 16), (500, 64)]
    }
    for linkage in ("average", "single"):
        yield from _threshold_rows(linkage, examples)


def _threshold_rows(
    linkage: str, examples: dict[tuple[int, int], Distances]
) -> Iterator[list[str]]:
    family, first = Linkage([linkage], **OPTIONS), None
    for (count, each), example in examples.items():
        result = et.tune(family, [example], **QUIET)
        first = first or result.params
        scores = (
            f"{1 - float(x):.1%}" for x in (result.score, et.evaluate(family, [example], first))
        )
        yield [f"{count:,}", str(each), linkage, f"{result.params['threshold']:.3f}", *scores]


def _embeddings(clusters: int, each: int) -> Distances:
    rng, labels = np.random.default_rng(0), np.arange(clusters * each) // each
    points = rng.normal(size=(clusters, 32))[labels] + rng.normal(0, 0.6, (len(labels), 32))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    # For vectors of length 1, the cosine distance is half the squared Euclidean one, and slower.
    graph = kneighbors_graph(points, NEIGHBOURS, mode="distance").power(2) / 2
    return Distances({"cosine": graph}, labels, missing=FAR)
