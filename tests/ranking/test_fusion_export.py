import json
import re
from fractions import Fraction
from importlib import import_module

import numpy as np
import pytest
from brute_force.ranking import metric_of, normalized, random_queries
from samples import seeded

import exactune as et
from exactune.ranking import Fusion, Query, export

# Engines' scores are never negative. One run's scores are all equal in the last query, where
# the tools' formulas differ.
QUERIES = [
    *(
        Query(
            {n: {d: abs(x) for d, x in r.items()} for n, r in each.scores.items()},
            each.relevance,
            id=each.id,
        )
        for each in random_queries(seeded(0), ["dense", "bm25"], 25, 12, 10**6)
        if len(each.scores) == 2
    ),
    Query({"dense": {"x": 1.0}, "bm25": {"y": 3.0, "z": 2.0, "x": 1.0}}, {"x": 1}, id="flat"),
]


def exported(tool, normalize, names=("dense", "bm25"), queries=QUERIES, params=None, **options):
    family = Fusion(names, metric="ndcg@3", normalize=normalize, **options)
    return export(et.tune(family, queries), queries, params=params)[tool]


def mean_of(orders):
    pairs = zip(orders, QUERIES, strict=True)
    return sum(metric_of(order, query.relevance, "ndcg@3") for order, query in pairs) / len(QUERIES)


def best_first(run):
    return sorted(run, key=run.get, reverse=True)


def defined(code, name):
    exec(code, variables := {})
    return variables[name]


@pytest.mark.parametrize("normalize", ["min-max", "z-score", "none"])
def test_the_code_runs_in_ranx(normalize, monkeypatch):
    # Compiling takes minutes.
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    ranx = import_module("ranx")
    family = Fusion(["dense", "bm25"], metric="ndcg@3", normalize=normalize)
    found = export(et.tune(family, QUERIES, limits={"dense": (0.1, 0.9)}), QUERIES)["ranx"]
    runs = {name: ranx.Run({q.id: q.scores[name] for q in QUERIES}) for name in ("bm25", "dense")}
    fused = defined(found.code, "fuse")(runs).to_dict()
    assert mean_of([best_first(fused[query.id]) for query in QUERIES]) == found.score


@pytest.mark.slow
def test_the_code_runs_in_langchain():
    from langchain_core.documents import Document
    from langchain_core.runnables import RunnableLambda

    def retriever(name):
        def search(number):
            found = best_first(QUERIES[int(number)].scores[name])
            return [Document("the same text", metadata={"id": each}) for each in found]

        return RunnableLambda(search)

    # Round weights would leave ties, which the score takes in their worst order.
    found = exported("langchain", "rank", params={"dense": 0.413, "bm25": 0.587}, rank_constant=2)
    ensemble = defined(found.code, "ensemble")(
        {name: retriever(name) for name in ("bm25", "dense")}
    )
    orders = [[d.metadata["id"] for d in ensemble.invoke(str(i))] for i in range(len(QUERIES))]
    assert mean_of(orders) == found.score


def in_llamaindex(code, query):
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import NodeWithScore, TextNode

    class Fixed(BaseRetriever):
        def __init__(self, run):
            super().__init__()
            self.run = run

        def _retrieve(self, query_bundle):
            return [NodeWithScore(node=TextNode(text=d), score=x) for d, x in self.run.items()]

    retrievers = {name: Fixed(query.scores[name]) for name in ("bm25", "dense")}
    return [each.text for each in defined(code, "fusion")(retrievers).retrieve("a question")]


@pytest.mark.slow
def test_the_code_runs_in_llamaindex():
    found = exported("llamaindex", "min-max")
    assert mean_of([in_llamaindex(found.code, query) for query in QUERIES]) == found.score
    for only, score in [(0.5, 1), (0.0, 0), (-0.5, 0)]:
        runs = {"dense": {"x": only}, "bm25": {"a": 2.0, "b": 1.0}}
        found = written(runs, {"dense": 0.6, "bm25": 0.4}, metric="success@1")["llamaindex"]
        assert found.score == score == (in_llamaindex(found.code, Query(runs, {})) == ["x"])


@pytest.mark.slow
@pytest.mark.parametrize("normalize", ["rank", "none"])
def test_the_code_runs_in_haystack(normalize, monkeypatch):
    monkeypatch.setenv("HAYSTACK_TELEMETRY_ENABLED", "False")
    from haystack import Document, Pipeline

    family = Fusion(["dense", "bm25"], metric="ndcg@3", normalize=normalize)
    found = et.tune(family, QUERIES, limits={"dense": (0.6, 0.9)}).export("haystack")
    pipeline = Pipeline()
    pipeline.add_component("fusion", defined(found.code, "Fusion")())

    def order(query):
        runs = {
            name: [Document(id=d, score=run[d]) for d in best_first(run)]
            for name, run in sorted(query.scores.items())
        }
        return [each.id for each in pipeline.run({"fusion": runs})["fusion"]["documents"]]

    assert mean_of(list(map(order, QUERIES))) == found.score


def test_opensearch_is_scored_with_its_lowest_score():
    scores = {"dense": {"a": 2.0, "b": 1.0}, "bm25": {"a": 1e4, "c": 1.0, "d": 0.0}}
    queries = [Query(scores, {"c": 1})]
    result = et.tune(Fusion(["dense", "bm25"], metric="success@2"), queries)
    scores = {tool: each.score for tool, each in export(result, queries).items()}
    assert (result.score, scores["elasticsearch"], scores["opensearch"]) == (1, 1, 0)


@pytest.mark.parametrize("normalize", ["min-max", "l2", "rank"])
def test_the_engines_get_short_weights_in_the_runs_order(normalize):
    found = exported("opensearch", normalize)
    request = json.loads(found.code)
    depth = max(len(run) for query in QUERIES for run in query.scores.values())
    hybrid = {"pagination_depth": depth, "queries": ["<dense>", "<bm25>"]}
    assert (request["size"], request["query"]) == (3, {"hybrid": hybrid})
    assert ("version 3.1" in found.note) == (normalize == "rank")
    (processor,) = request["search_pipeline"]["phase_results_processors"][0].values()
    weights = processor["combination"]["parameters"]["weights"]
    assert weights == [round(found.params[name], 3) for name in ("dense", "bm25")]
    assert sum(weights) == pytest.approx(1)

    found = exported("elasticsearch", normalize)
    (body,) = json.loads(found.code)["retriever"].values()
    assert [each["weight"] for each in body["retrievers"]] == weights
    assert body["rank_window_size"] == depth
    assert "licence" in found.note
    orders = []
    for query in QUERIES:
        runs = [normalized(query.scores[name], normalize) for name in ("dense", "bm25")]
        sums = {d: np.dot(weights, [run.get(d, 0) for run in runs]) for d in set().union(*runs)}
        orders.append(sorted(sums, key=lambda d, s=sums, q=query: (-s[d], q.relevance.get(d, 0))))
    assert mean_of(orders) == found.score


def written(runs, weights, **options):
    queries = [Query(runs, {"x": 1})]
    return export(et.tune(Fusion(list(runs), **options), queries), queries, params=weights)


@pytest.mark.parametrize(
    ("first", "second", "alpha"),
    [
        ("dense", "fts", 0.3),
        ("title", "Vectors", 0.7),
        ("sparse_vector", "knn", 0.7),
        ("bm25", "splade", None),
        ("dense", "embedding", None),
        ("a", "b", None),
    ],
)
def test_weaviates_alpha_is_the_vector_runs_weight(first, second, alpha):
    found = written({first: {"x": 1}, second: {"y": 1}}, {first: 0.3, second: 0.7})["weaviate"]
    if alpha is None:
        assert (found.code, "do not show" in found.note) == (None, True)
    else:
        assert f"alpha={alpha}," in found.code
        assert "QUERY_HYBRID_MAXIMUM_RESULTS=1," in found.note


@pytest.mark.parametrize("normalize", ["min-max", "rank"])
def test_a_run_of_weight_0_is_left_out(normalize):
    runs = {"bm25": {"a": 2, "b": 1}, "dense": {"b": 2, "a": 1}, "other": {"x": 1}}
    weights = {"bm25": 0.4, "dense": 0.6, "other": 0}
    found = [each for each in written(runs, weights, normalize=normalize).values() if each.code]
    assert len(found) >= 3
    assert all("other" not in each.code and each.score == 0 for each in found)


def test_each_runs_depth_is_stated():
    runs = {"bm25": {"a": 3, "b": 2, "x": 1}, "dense": {"a": 1}}
    for normalize in ("min-max", "rank"):
        for tool, each in written(runs, dict.fromkeys(runs, 0.5), normalize=normalize).items():
            if not re.search("no weighted sum|ignores weights", each.note):
                assert "the top 3 from bm25, the top 1 from dense" in each.note
                assert (each.code is None) == (tool == "weaviate")


def test_an_engine_that_returns_only_its_window_is_scored_so():
    runs = {"bm25": {"a": 2, "b": 1}, "dense": {"c": 2, "x": 1}}
    found = written(runs, {"bm25": 0.5, "dense": 0.5}, metric="recall@4")
    assert json.loads(found["elasticsearch"].code)["size"] == 2
    assert [found[tool].score for tool in ("elasticsearch", "weaviate", "opensearch")] == [0, 0, 1]


def test_lucene_gets_no_weights_for_scores_that_cannot_be_its_own():
    runs = {"bm25": {"a": 2, "x": 1}, "dense": {"x": 0.5, "a": -0.1}}
    for tool in ("opensearch", "elasticsearch"):
        found = written(runs, dict.fromkeys(runs, 0.5), normalize="l2")[tool]
        assert (found.code, "'dense'" in found.note) == (None, True)
        assert written(runs, None)[tool].code


@pytest.mark.parametrize(
    ("tool", "normalize", "names", "options", "reason"),
    [
        ("langchain", "min-max", "ab", {}, "'rank'"),
        ("llamaindex", "rank", "ab", {}, "ignores weights"),
        ("llamaindex", "z-score", "ab", {}, "'min-max'"),
        ("haystack", "min-max", "ab", {}, "'rank' or 'none'"),
        ("haystack", "rank", "ab", {"rank_constant": 10}, "always 60"),
        ("opensearch", "z-score", "ab", {}, "'min-max', 'l2' or 'rank'"),
        ("opensearch", "min-max", "abcdef", {}, "at most 5"),
        ("elasticsearch", "rank", "ab", {"rank_constant": 0.5}, "whole number"),
        ("weaviate", "min-max", "abc", {}, "two searches"),
        ("ranx", "l2", "ab", {}, "'z-score'"),
    ],
)
def test_a_tool_that_cannot_express_it_says_why(tool, normalize, names, options, reason):
    runs, equal = {name: {"x": 1} for name in names}, dict.fromkeys(names, Fraction(1, len(names)))
    found = written(runs, equal, normalize=normalize, **options)[tool]
    assert (found.code, found.score) == (None, None)
    assert reason in found.note
