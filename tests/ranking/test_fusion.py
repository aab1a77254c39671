import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from brute_force.ranking import METRICS, NORMALIZATIONS, fused, random_queries
from samples import seeded

import exactune as et
from exactune._results import definition_of, record_of
from exactune.ranking import Fusion, Query, export

MEASURES = dict(
    zip(METRICS, ["ndcg_cut", "recip_rank", "map_cut", "recall", "P", "success"], strict=True)
)
QUERIES = random_queries(seeded(0), "ab", 12, 8, 1000)


def assert_agrees_with_trec_eval(queries, weights, cutoff, relevant, normalize):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    options = {"relevant": relevant, "normalize": normalize}
    definition = definition_of(Fusion(list(weights), **options))
    run = {}
    for query in queries:
        ranked = definition.apply({n: query.scores.get(n, {}) for n in weights}, weights)
        # Equal sums stay equal and the others apart, also in its single precision.
        levels = {x: float(n) for n, x in enumerate(sorted({x for _, x in ranked}))}
        run[query.id] = {document: levels[x] for document, x in ranked}
    qrels = {query.id: query.relevance for query in queries}
    for metric, measure in MEASURES.items():
        name = measure if metric == "mrr" else f"{measure}.{cutoff}"
        found = pytrec_eval.RelevanceEvaluator(qrels, {name}, relevant).evaluate(run)
        values = [value for each in found.values() for value in each.values()]
        total = sum(x for x in values if metric != "mrr" or x >= 1 / cutoff)
        ours = et.evaluate(
            Fusion(list(weights), metric=f"{metric}@{cutoff}", **options), queries, weights
        )
        assert float(ours) == pytest.approx(total / len(queries), abs=1e-11), metric


@pytest.mark.parametrize("normalize", NORMALIZATIONS)
@pytest.mark.parametrize(("cutoff", "relevant"), [(1, 1), (3, 2), (20, 3)])
def test_metrics_agree_with_trec_eval(normalize, cutoff, relevant):
    queries = [*random_queries(seeded(cutoff), "ab", 30, 9), Query({}, {"d": 1}, id="lost")]
    for a in (Fraction(1, 2), Fraction(1), Fraction(3, 10)):
        assert_agrees_with_trec_eval(queries, {"a": a, "b": 1 - a}, cutoff, relevant, normalize)


@pytest.mark.parametrize(("cutoff", "relevant"), [(10, 1), (100, 2)])
def test_metrics_agree_with_trec_eval_on_public_runs(trec_queries, cutoff, relevant):
    weights = {"bm25": Fraction(1, 4), "repllama": Fraction(3, 4)}
    assert_agrees_with_trec_eval(trec_queries, weights, cutoff, relevant, "min-max")
    assert_agrees_with_trec_eval(trec_queries, {"repllama": Fraction(1)}, cutoff, relevant, "none")


@pytest.mark.parametrize("normalize", NORMALIZATIONS)
def test_apply_gives_the_weighted_sums_best_first(normalize):
    result = et.tune(Fusion(["a", "b"], normalize=normalize), QUERIES)
    for query in random_queries(seeded(1), "ab", 10, 6):
        for weights in ({"a": 1, "b": 3}, {"a": 0, "b": 1}):
            expected = fused(query, weights, normalize)
            assert result.apply(query.scores, params=weights) == [
                (document, pytest.approx(float(total), abs=1e-12)) for document, total in expected
            ]


@pytest.mark.parametrize("normalize", NORMALIZATIONS)
@pytest.mark.parametrize("size", [1e-320, 1e-30, 1e308])
def test_scores_may_have_any_size(normalize, size):
    query = Query({"a": {1: size, 2: -size, 10: size / 2}}, {"10": 1})
    assert et.evaluate(Fusion(["a"], metric="mrr@3", normalize=normalize), [query], {"a": 1}) == 0.5


@pytest.mark.parametrize("metric", METRICS)
def test_pictures_and_resampling_see_the_plain_runs_scores(metric):
    family = Fusion(["a", "b"], metric=f"{metric}@3", normalize="z-score")
    problem = record_of(et.tune(family, QUERIES, weights=range(12))).get_resampler().problem
    settings = np.vstack([seeded(0).dirichlet([1, 1], 10), np.eye(2)])
    exact = [et.evaluate(family, QUERIES, {"a": a, "b": b}, weights=range(12)) for a, b in settings]
    assert problem.objective.surface(problem, settings) == pytest.approx(
        np.array(exact, dtype=float)
    )


def test_the_page_shows_top_documents_before_and_after_as_text(tmp_path):
    queries = [
        Query(
            {name: {f"<{d}": x for d, x in run.items()} for name, run in each.scores.items()},
            {f"<{d}": grade for d, grade in each.relevance.items()},
            id=each.id,
        )
        for each in QUERIES
    ]
    result = et.tune(Fusion(["a", "b"]), queries)
    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    best = max(result.baselines.values(), key=lambda each: each.score).params
    shown = [each for each in queries if f"query {each.id}<" in page]
    assert shown
    for query, params in product(shown, [best, result.advice().params]):
        assert f"<td>1. &lt;{result.apply(query.scores, params=params)[0][0][1:]} (" in page


def test_queries_and_exports_survive_pickling():
    result = et.tune(Fusion(["a", "b"]), QUERIES)
    loaded, queries, exports = pickle.loads(
        pickle.dumps((result, QUERIES, export(result, QUERIES)))
    )
    assert [(q.scores, q.relevance, q.id) for q in queries] == [
        (q.scores, q.relevance, q.id) for q in QUERIES
    ]
    assert export(loaded, queries) == exports
    assert loaded.cross_validate(examples=queries) == result.cross_validate()
    with pytest.raises(et.InputError, match="not the examples"):
        loaded.stable(examples=queries[::-1])


def test_a_run_may_be_named_like_a_baseline():
    result = et.tune(Fusion(["equal", "b"]), random_queries(seeded(0), ["equal", "b"], 2, 4))
    assert list(result.baselines) == ["equal alone", "b", "equal", "fitted"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Fusion("ab"), "list of one or more names"),
        (lambda: Fusion(["a"], metric="ndcg"), "cutoff"),
        (lambda: Fusion(["a"], metric="ndcg@0"), "cutoff"),
        (lambda: Fusion(["a"], metric="map@99999"), "limit"),
        (lambda: Fusion(["a"], normalize="max"), "'min-max'"),
        (lambda: Fusion(["a"], relevant=0), "above 0"),
        (lambda: Fusion(["a"], rank_constant=-1), "rank constant"),
        (lambda: Query({"a": [1]}, {}), "document: score"),
        (lambda: Query({"a": {"d": float("nan")}}, {}), "run 'a'.*'d' is nan"),
        (lambda: Query({"a": {"d": "1"}}, {}), "finite number"),
        (lambda: Query({"a": {7: 1}, "b": {"7": 1}}, {}), "one document"),
        (lambda: Query({"a": {1.5: 1}}, {}), "text or a whole number"),
        (lambda: Query({}, {"d": "high"}), "finite number"),
        (
            lambda: et.tune(Fusion(["a"], metric="mrr@3", relevant=9), QUERIES),
            "no query has a",
        ),
        (lambda: Query({}, {"d": 10**7}), "limit"),
        (lambda: et.tune(Fusion(["a"]), [{}]), "not a Query"),
        (lambda: et.tune(Fusion(["a", "c"]), QUERIES), "no query has the run 'c'"),
        (lambda: et.tune(Fusion(["a"]), QUERIES).apply({"A": {}}), "'A' has no weight"),
        (lambda: export(QUERIES, QUERIES), "result of tuning a Fusion"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(et.InputError, match=message):
        call()
