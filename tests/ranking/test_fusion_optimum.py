from fractions import Fraction
from functools import partial
from itertools import combinations, product

import pytest
from brute_force.ranking import METRICS, NORMALIZATIONS, best_open_cell, random_queries, scorer
from samples import seeded
from stops import improving_for

import exactune as et
from exactune.ranking import Fusion, Query


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("runs", "count", "size"), [(2, 6, 7), (3, 2, 5), (4, 2, 3)])
def test_the_optimum_equals_brute_force(metric, runs, count, size):
    names = list("abcd"[:runs])
    # Brute force is slow beyond two runs, so there the metrics take turns with the normalisations.
    turns = (3 * NORMALIZATIONS)[METRICS.index(metric) :]
    methods = NORMALIZATIONS if runs == 2 else turns[: 5 - runs]
    for seed, method in enumerate(methods):
        queries = random_queries(seeded(seed + 10 * METRICS.index(metric)), names, count, size)
        cut = f"{metric}@{1 + (seed + runs) % (size - 1)}"
        result = et.tune(Fusion(names, metric=cut, normalize=method), queries, n_jobs=1)
        best, slow = (
            best_open_cell(queries, names, cut, method),
            scorer(queries, names, cut, method),
        )
        for baseline in result.baselines.values():
            assert baseline.score == slow(
                [Fraction(x).limit_denominator(9) for x in baseline.params.values()]
            )
        assert result.status == "optimal"
        faces = (fewer for count in range(1, runs) for fewer in combinations(names, count))
        on_faces = (best_open_cell(queries, fewer, cut, method) for fewer in faces)
        assert result.score == max(best, *on_faces, result.baselines["equal"].score)
        assert result.score == slow(list(result.exact_params.values()))
        assert result.on_boundary == (result.score > best)


@pytest.mark.parametrize("metric", ["ndcg@5", "map@50", "mrr@3", "recall@4"])
@pytest.mark.parametrize("levels", [4, 1000])
def test_halving_finds_the_best_cell_of_the_partition(metric, levels):
    """These are large enough for halving, and for sums whose common denominator is too long."""
    queries = random_queries(seeded(levels), "abc", 8, 8, levels)
    options = {"limits": {"a": (0.1, 0.8)}, "where": [({"b": 1, "c": -2}, "<=", -0.1)]}
    options["weights"] = [1, 2, 0, 3, 1e-9, 1, 1, 0.5]
    family = Fusion(list("abc"), metric=metric)
    result = et.tune(family, queries, **options)
    best = max(cell.score for cell in et.partition(family, queries, **options))
    assert result.score == max(best, result.baselines["equal"].score)


@pytest.mark.parametrize("normalize", NORMALIZATIONS)
def test_a_run_of_weight_0_brings_no_documents(normalize):
    queries = [
        Query({"a": {d: 1e13 * x for d, x in q.scores.get("a", {}).items()}} | own, q.relevance)
        for q in random_queries(seeded(0), "abc", 6, 8, 1000)
        for own in [{name: run for name, run in q.scores.items() if name != "a"}]
    ]
    family = partial(Fusion, metric="map@8", normalize=normalize)
    result = et.tune(family(list("abc")), queries)
    for name in "abc":
        assert result.baselines[name].score == et.evaluate(family([name]), queries, {name: 1})
    without_a = et.tune(family(list("abc")), queries, limits={"a": (0, 0)})
    assert result.score >= without_a.score == et.tune(family(list("bc")), queries).score


def ranked(places):
    """A run with some documents at these ranks, among others that no other run has."""
    names = {rank: name for name, rank in places.items()}
    return {names.get(rank, f"{places}{rank}"): -rank for rank in range(1, max(names) + 1)}


def test_no_answer_lies_between_boundaries_that_only_rounding_parts():
    """In real numbers x and y change places at one weight, in both queries and in opposite ways."""
    family = Fusion(["a", "b"], metric="map@100", normalize="rank", rank_constant=0)
    for p, q, r, s in [(2, 3, 14, 21), (3, 2, 21, 14), (3, 7, 9, 21), (7, 3, 21, 9)]:
        queries = [
            Query({"a": ranked({"x": i, "o": 40}), "b": ranked({"y": j, "u": 40})}, {hit: 1})
            for i, j, hit in [(p, q, "x"), (r, s, "y")]
        ]
        edge, hair = Fraction(p, p + q), Fraction(1, 10**4)
        near = {"a": (edge - hair, edge + hair)}
        sides = [et.evaluate(family, queries, {"a": a, "b": 1 - a}) for a in near["a"]]
        result = et.tune(family, queries, limits=near)
        assert abs(result.exact_params["a"] - edge) > 1e-9
        assert result.score == max(sides)


@pytest.mark.parametrize("other", ["a", "z"])
def test_sums_of_simple_fractions_tie_as_in_real_numbers(other):
    """With equal weights, y has 2/3 + 2/3 and the other has 1 + 1/3."""
    scores = {"a": {other: 3, "y": 2, "o": 0}, "b": {other: 1, "y": 2, "p": 3, "o": 0}}
    family = Fusion(["a", "b"], metric="success@1")
    assert et.evaluate(family, [Query(scores, {"y": 1})], {"a": 1, "b": 1}) == (other < "y")


def test_far_too_many_runs_are_refused_before_their_space_is_built(monkeypatch):
    monkeypatch.delattr("exactune._solve._domain.ReducedSpace")
    names = [f"run{number}" for number in range(500)]
    with pytest.raises(et.LimitError, match="499 free parameters"):
        et.tune(Fusion(names), random_queries(seeded(0), names, 1, 2))


def test_scores_that_differ_by_less_than_their_rounding_are_told_apart():
    scores = {"a": {"x": 1, "y": 0}, "b": {"x": 0, "y": 1}}
    queries = [Query(scores, {"x": 1}), Query(scores, {"y": 1})]
    family, limits = Fusion(["a", "b"]), {"a": (0.1, 0.8)}
    for extra in (1, -1):
        result = et.tune(
            family,
            queries,
            weights=[10**50 + extra, 10**50],
            limits=limits,
            where=[({"a": 1}, ">=", 0.2)],
        )
        assert (result.params["a"] >= 0.5) == (extra > 0)
        assert not result.on_boundary


def test_a_step_gives_the_best_multiple_ties_included():
    queries = random_queries(seeded(0), "abc", 6, 6)
    slow = scorer(queries, "abc", "ndcg@3", "min-max")
    result = et.tune(Fusion(list("abc"), metric="ndcg@3"), queries, step=0.05)
    grid = [(a, b, 20 - a - b) for a, b in product(range(21), repeat=2) if a + b <= 20]
    assert (result.score, result.status) == (max(map(slow, grid)), "optimal")


def test_many_runs_beat_the_baselines(monkeypatch):
    names = list("abcdefghi")
    queries = random_queries(seeded(0), names, 10, 10, 1000)
    improving_for(monkeypatch, 40)
    result = et.tune(Fusion(names), queries, time_limit=3000)
    assert max(each.score for each in result.baselines.values()) < result.score < result.bound <= 1


def test_threads_share_a_long_search():
    queries = random_queries(seeded(0), "abcd", 25, 14, 1000)
    family = Fusion(list("abcd"), metric="ndcg@5")
    assert et.tune(family, queries, n_jobs=1) == et.tune(family, queries, n_jobs=3)


@pytest.mark.parametrize(
    ("runs", "optimum"), [(2, 0.7370531501), (3, 0.7621178163), (4, 0.7658463127)]
)
def test_the_known_optima_of_public_runs(trec_queries, runs, optimum):
    result = et.tune(Fusion(list(trec_queries[0].scores)[:runs]), trec_queries)
    assert (round(float(result.score), 10), result.status) == (optimum, "optimal")


@pytest.mark.parametrize("metric", ["map@40", "ndcg@35", "recall@34", "map@99"])
@pytest.mark.parametrize("levels", [9, 1000])
def test_each_cell_of_a_deep_ranking_has_its_plain_score(metric, levels):
    """Beyond 32 ranks, the ranges of the fused scores spare most comparisons."""
    rng, documents = seeded(levels), [f"d{number}" for number in range(50)]

    def drawn(count):
        return dict(zip(documents, rng.integers(count, size=50).tolist(), strict=True))

    queries = [Query({"a": drawn(levels), "b": drawn(levels)}, drawn(3), as_given=True)]
    family, slow = Fusion(["a", "b"], metric=metric), scorer(queries, "ab", metric, "min-max")
    cells = list(et.partition(family, queries))
    for cell in cells[:: len(cells) // 20 + 1]:
        assert cell.score == slow(list(cell.point.values()))
    assert et.tune(family, queries).score >= max(cell.score for cell in cells)
