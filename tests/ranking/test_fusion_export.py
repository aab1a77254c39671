import json

import numpy as np
import pytest
from samples import seeded
from slow_ranking import metric_of, normalized, random_queries

import exactune as et
from exactune.ranking import Fusion, Query, export

# One run's scores are all equal in the last query, where the tools' formulas differ.
QUERIES = [
    *(
        each
        for each in random_queries(seeded(0), ["dense", "bm25"], 25, 12, 10**6)
        if len(each.scores) == 2
    ),
    Query({"dense": {"x": 1.0}, "bm25": {"y": 3.0, "z": 2.0, "x": 1.0}}, {"x": 1}, id="flat"),
]


def exported(tool, normalize, names=("dense", "bm25"), queries=QUERIES, **options):
    family = Fusion(names, metric="ndcg@3", normalize=normalize, **options)
    return export(et.tune(family, queries), queries)[tool]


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
    ranx = pytest.importorskip("ranx", reason="it is in the benchmark extra")
    found = exported("ranx", normalize)
    runs = {name: ranx.Run({q.id: q.scores[name] for q in QUERIES}) for name in ("bm25", "dense")}
    fused = defined(found.code, "fuse")(runs).to_dict()
    assert mean_of([best_first(fused[query.id]) for query in QUERIES]) == found.score


def test_the_code_runs_in_langchain():
    pytest.importorskip("langchain_classic", reason="it is in the benchmark extra")
    from langchain_core.documents import Document
    from langchain_core.runnables import RunnableLambda

    def retriever(name):
        return RunnableLambda(
            lambda i: list(map(Document, best_first(QUERIES[int(i)].scores[name])))
        )

    found = exported("langchain", "rank", rank_constant=2)
    ensemble = defined(found.code, "ensemble")(
        {name: retriever(name) for name in ("bm25", "dense")}
    )
    orders = [[each.page_content for each in ensemble.invoke(str(i))] for i in range(len(QUERIES))]
    assert mean_of(orders) == found.score


def test_opensearch_is_scored_with_its_lowest_score():
    scores = {"dense": {"a": 2.0, "b": 1.0}, "bm25": {"a": 1e4, "c": 1.0, "d": 0.0}}
    queries = [Query(scores, {"c": 1})]
    result = et.tune(Fusion(["dense", "bm25"], metric="success@2"), queries)
    scores = {tool: each.score for tool, each in export(result, queries).items()}
    assert (result.score, scores["elasticsearch"], scores["opensearch"]) == (1, 1, 0)


@pytest.mark.parametrize("normalize", ["min-max", "l2", "rank"])
def test_the_engines_get_short_weights_in_the_runs_order(normalize):
    found = exported("opensearch", normalize)
    ((processor,),) = (each.values() for each in json.loads(found.code)["phase_results_processors"])
    weights = processor["combination"]["parameters"]["weights"]
    assert weights == [round(found.params[name], 3) for name in ("dense", "bm25")]
    assert sum(weights) == pytest.approx(1)

    found = exported("elasticsearch", normalize)
    (body,) = json.loads(found.code)["retriever"].values()
    assert [each["weight"] for each in body["retrievers"]] == weights
    assert body["rank_window_size"] == max(len(r) for q in QUERIES for r in q.scores.values())
    orders = []
    for query in QUERIES:
        runs = [normalized(query.scores[name], normalize) for name in ("dense", "bm25")]
        sums = {d: np.dot(weights, [run.get(d, 0) for run in runs]) for d in set().union(*runs)}
        orders.append(sorted(sums, key=lambda d, s=sums, q=query: (-s[d], q.relevance.get(d, 0))))
    assert mean_of(orders) == found.score


def test_weaviates_alpha_is_the_vector_runs_weight():
    found = exported("weaviate", "min-max")
    assert found.params["dense"] != 0.5
    assert f"alpha={found.params['dense']}," in found.code


@pytest.mark.parametrize(
    ("tool", "normalize", "names", "options", "reason"),
    [
        ("langchain", "min-max", "ab", {}, "'rank'"),
        ("opensearch", "z-score", "ab", {}, "'min-max', 'l2' or 'rank'"),
        ("opensearch", "min-max", "abcdef", {}, "at most 5"),
        ("elasticsearch", "rank", "ab", {"rank_constant": 0.5}, "whole number"),
        ("weaviate", "min-max", "abc", {}, "two searches"),
        ("ranx", "l2", "ab", {}, "'z-score'"),
    ],
)
def test_a_tool_that_cannot_express_it_says_why(tool, normalize, names, options, reason):
    found = exported(
        tool, normalize, list(names), random_queries(seeded(0), names, 1, 2), **options
    )
    assert (found.code, found.score) == (None, None)
    assert reason in found.note
