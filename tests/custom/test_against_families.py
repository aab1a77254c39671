"""Each way in, holding a plain version of a built-in family, against that family."""

from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest
from brute_force.pricing import random_values
from samples import random_data, random_pair, seeded, shares_by_score
from scipy.spatial.distance import cdist

import exactune as et
from exactune.alignment import Aligner
from exactune.clustering import Distances, Linkage
from exactune.custom import LinearObjective, LocalSeparators, Recurrence, Traced
from exactune.pricing import Tariff


def assert_same(own, own_examples, built_in, examples, method="auto"):
    for count in (1, len(examples)):
        cells = et.partition(own, own_examples[:count], n_jobs=1, method=method)
        assert shares_by_score(cells) == shares_by_score(et.partition(built_in, examples[:count]))
    result = et.tune(own, own_examples, n_jobs=1, method=method)
    expected = et.tune(built_in, examples)
    assert result.status == "optimal"
    assert result.score == expected.score or expected.on_boundary


def linkage_loss(example, params):
    distances, labels = example
    clusters = [[point] for point in range(len(labels))]

    def mixed(pair):
        between = distances[np.ix_(*pair)]
        mean = Fraction(int(between.sum()), between.size)
        return (
            params["single"] * between.min()
            + params["complete"] * between.max()
            + params["average"] * mean
        )

    while len(clusters) > len(set(labels)):
        a, b = min(combinations(clusters, 2), key=mixed)
        clusters.remove(b)
        a += b
    right = max(
        sum(
            labels[point] == label
            for part, label in zip(clusters, order, strict=True)
            for point in part
        )
        for order in permutations(set(labels))
    )
    return 1 - Fraction(right, len(labels))


@pytest.mark.parametrize("seed", range(6))
def test_traced_linkage(seed):
    data = [random_data(seeded(seed, i), 9, ["tied", "duplicated"][seed % 2]) for i in range(2)]
    names = ["single", "complete", "average"]
    own = Traced(linkage_loss, et.Space.simplex(names), direction="minimize")
    tables = [(cdist(X, X, "cityblock"), labels) for X, labels in data]
    examples = [Distances({"d": table}, labels) for table, labels in tables]
    assert_same(own, tables, Linkage(names, scale=False), examples)


def alignment_terms(pair):
    (a, b), gain = pair._sequences, Fraction(1, pair._scored)
    table = {}
    for i, j in np.ndindex(len(a) + 1, len(b) + 1):
        terms = table[i, j] = [] if i or j else [(None, {}, 0)]
        terms += [((i - 1, j), {"extend": 1}, 0)] * (i > 0) + [((i, j - 1), {"extend": 1}, 0)] * (
            j > 0
        )
        if i and j:
            features = {
                "mismatch": int(a[i - 1] != b[j - 1]),
                "constant": -int(a[i - 1] == b[j - 1]),
            }
            terms.append(((i - 1, j - 1), features, gain * (pair._partners[i - 1] == j - 1)))
    return table


def best_alignment(pair, params):
    """Its cost, its features for a tie, and its accuracy."""
    names, best = ["constant", "extend", "mismatch"], {None: (0, (0, 0, 0), 0)}
    for key, terms in alignment_terms(pair).items():
        best[key] = min(
            (
                best[source][0] + sum(n * params.get(name, 1) for name, n in features.items()),
                tuple(
                    n + features.get(name, 0)
                    for name, n in zip(names, best[source][1], strict=True)
                ),
                best[source][2] + gain,
            )
            for source, features, gain in terms
        )
    _, counts, accuracy = best[key]
    return accuracy, dict(zip(names, counts, strict=True))


def in_tenths(pair, params):
    accuracy, features = best_alignment(pair, params)
    return accuracy, {name: Fraction(count, 10) for name, count in features.items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kind", "function", "method"),
    [
        (Traced, lambda pair, params: best_alignment(pair, params)[0], "auto"),
        (Traced, lambda pair, params: best_alignment(pair, params)[0], "walk"),
        *((LinearObjective, in_tenths, method) for method in ("auto", "walk", "ray_search")),
        *(
            (Recurrence, alignment_terms, m)
            for m in ("auto", "walk", "execution_dag", "ray_search")
        ),
    ],
)
def test_alignment(kind, function, method, seed):
    pairs = [random_pair(seeded(seed, i), 9) for i in range(2)]
    ranges = {"extend": (0, 2), **({} if method == "ray_search" else {"mismatch": (0, 3)})}
    own = kind(function, et.Space.box(**{"mismatch": (1, 1)} | ranges), direction="maximize")
    assert_same(own, pairs, Aligner(None, match=1, open=0, **ranges), pairs, method)


def tariff_profit(values, params):
    options = [(0, 0)]
    for quantity, value in enumerate(values, start=1):
        payment = params["fee"] + quantity * params["unit"]
        options.append((value - payment, payment - quantity))
    return max(options)[1]


@pytest.mark.filterwarnings("ignore:on plain floats")
@pytest.mark.parametrize("seed", range(8))
def test_traced_tariff(seed):
    values = [[9, 14, 15], *random_values(seeded(seed), 4, 3, 12)]
    built_in = Tariff(unit_cost=1)
    expected = et.tune(built_in, values)
    own = Traced(tariff_profit, expected.space, direction="maximize")
    cells = et.partition(own, values, n_jobs=1, weights=[1, 2, 3, 0, 5])
    shares = shares_by_score(et.partition(built_in, values, weights=[1, 2, 3, 0, 5]))
    assert shares_by_score(cells) == shares
    assert et.tune(own, values, n_jobs=1).score == expected.score


def nearest_site(example, params):
    sites, scores = example
    costs = [{"constant": c, "x": x, "y": y} for c, x, y in sites]
    best = min(range(len(sites)), key=lambda i: sites[i] @ [1, params["x"], params["y"]])
    leads = [{name: costs[best][name] - other[name] for name in other} for other in costs]
    return scores[best], leads, best


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("method", ["auto", "walk"])
def test_local_separators_agree_with_tracing(method, seed):
    rng, space = seeded(seed), et.Space.box(x=(-2, 2), y=(-2, 2))
    examples = [(rng.integers(-3, 4, (7, 3)), rng.random(7)) for _ in range(3)]
    own = LocalSeparators(nearest_site, space, direction="minimize")
    traced = Traced(lambda *given: nearest_site(*given)[0], space, direction="minimize")
    cells = et.partition(own, examples, n_jobs=1, method=method)
    assert shares_by_score(cells) == shares_by_score(et.partition(traced, examples, n_jobs=1))
    result = et.tune(own, examples, n_jobs=1, method=method)
    assert result.score == min(cell.score for cell in cells)
    outcome = result.apply(examples[0], params=result.exact_params)
    assert outcome == nearest_site(examples[0], result.exact_params)[2]


@pytest.mark.parametrize(
    ("kind", "function", "message"),
    [
        (LinearObjective, lambda _, p: 1, r"must return \(score, features\)"),
        (LinearObjective, lambda _, p: (1, {"y": 1}), "names 'y'"),
        (LinearObjective, lambda _, p: (p["x"], {"x": 1}), "break ties in one way"),
        (LinearObjective, lambda _, p: (0, {"x": 1 if p["x"] > 0 else -1}), "must minimise"),
        (LocalSeparators, lambda _, p: (1, [[0, 1]]), "dictionary"),
        (Recurrence, lambda _: {"a": [("b", {}, 0)]}, "'a': 'b' is no earlier subproblem"),
        (Recurrence, lambda _: {"a": []}, "list of terms"),
    ],
)
def test_a_broken_contract_is_named(kind, function, message):
    family = kind(function, et.Space.box(x=(-1, 1)), direction="minimize")
    with pytest.raises(et.InputError, match=message):
        et.tune(family, [0])
