"""Fusion in plain Fractions, and small queries with many ties."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

from exactune.ranking import Query

METRICS = ["ndcg", "mrr", "map", "recall", "precision", "success"]
NORMALIZATIONS = ["min-max", "z-score", "l2", "none", "rank"]


def random_queries(rng, names, count, documents, levels=4):
    """Runs lack documents and whole queries, and few score levels make ties."""
    queries = []
    for index in range(count):
        ids = [f"d{each}" for each in rng.choice(30, documents, replace=False)]
        scores = {
            name: {d: int(rng.integers(levels)) - 1.0 for d in ids if rng.random() < 0.8}
            for name in names
            if index == 0 or rng.random() < 0.9
        }
        grades = {d: int(rng.integers(-1, 4)) for d in ids if rng.random() < 0.7}
        queries.append(Query(scores, grades | {"unretrieved": 1}, id=f"q{index}"))
    return queries


def normalized(run, method, digits=12):
    """Whole numbers, in units of the last of so many decimals."""
    run = {d: Decimal(x) for d, x in run.items()}
    values = list(run.values())
    if not values:
        return {}
    order = sorted(run, key=lambda d: (run[d], d), reverse=True)
    with localcontext(prec=60):
        low, high, mean = min(values), max(values), sum(values) / len(values)
        spread = (sum((x - mean) ** 2 for x in values) / len(values)).sqrt()
        formula = {
            "min-max": lambda d: (run[d] - low) / (high - low) if high > low else 1,
            "z-score": lambda d: (run[d] - mean) / spread if high > low else 0,
            "l2": lambda d: run[d] and run[d] / sum(x * x for x in values).sqrt(),
            "none": lambda d: run[d],
            "rank": lambda d: 1 / Decimal(61 + order.index(d)),
        }[method]
        return {d: round(Fraction(formula(d)) * 10**digits) for d in run}


@cache
def vectors(query, names, method):
    """To 40 decimals, so that what is equal in real numbers can be told from what is not."""
    runs = [normalized(query.scores.get(name, {}), method, 40) for name in names]
    return {d: [run.get(d, 0) for run in runs] for d in set().union(*runs)}


def fused(query, weights, method):
    """The documents of the runs that have weight, best first, each with its sum to 25 decimals."""
    used = {name: Fraction(weight) for name, weight in weights.items() if weight}
    sums = {
        d: round(dot(scores, used.values()) / sum(used.values()) / 10**40, 25)
        for d, scores in vectors(query, tuple(used), method).items()
    }
    return sorted(sums.items(), key=lambda each: each[::-1], reverse=True)


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def metric_of(order, grades, metric, relevant=1):
    kind, cutoff = metric.split("@")
    top = [grades.get(d, 0) for d in order[: int(cutoff)]]
    hits = [rank for rank, grade in enumerate(top, 1) if grade >= relevant]
    total = max(sum(grade >= relevant for grade in grades.values()), 1)

    def gain(ranked):
        return sum(max(g, 0) * round(1e12 / math.log2(r + 1)) for r, g in enumerate(ranked, 1))

    ideal = gain(sorted(grades.values(), reverse=True)[: int(cutoff)])
    return {
        "ndcg": Fraction(gain(top), ideal or 1),
        "mrr": Fraction(1, hits[0]) if hits else 0,
        "map": sum(Fraction(n, rank * total) for n, rank in enumerate(hits, 1)),
        "recall": Fraction(len(hits), total),
        "precision": Fraction(len(hits), int(cutoff)),
        "success": int(bool(hits)),
    }[kind]


def scorer(queries, names, metric, method):
    def score(weights):
        total = Fraction(0)
        for query in queries:
            order = fused(query, dict(zip(names, weights, strict=True)), method)
            total += metric_of([d for d, _ in order], query.relevance, metric)
        return total / len(queries)

    return score


def point_in_every_cell(planes, size):
    """Weights inside each cell that planes through 0 cut from the simplex, found slice by slice."""
    walls = [tuple(int(i == j) for j in range(size)) for i in range(size)]
    # With the last weight eliminated, a plane is a constant and then its slopes.
    forms = [(p[-1], *(a - p[-1] for a in p[:-1])) for p in [*planes, *walls]]
    points = ([*point, 1 - sum(point)] for point in _between(forms))
    return [point for point in points if min(point) > 0]


def _between(forms):
    forms = {
        tuple(Fraction(a) / next(x for x in reversed(form) if x) for a in form)
        for form in forms
        if any(form[1:])
    }
    if not forms:
        yield []
        return
    slanted = [form for form in forms if form[-1]]
    shadows = [form[:-1] for form in forms if not form[-1]]
    shadows += [
        [x - y for x, y in zip(a, b, strict=True)][:-1] for a, b in combinations(slanted, 2)
    ]
    for point in _between(shadows):
        ends = {-dot(form[:-1], [1, *point]) for form in slanted}
        room = 1 - sum(point)
        for low, high in pairwise(sorted({0, room} | {x for x in ends if 0 < x < room})):
            if high - low > 1e-20:
                yield [*point, (low + high) / Fraction(2)]


def best_open_cell(queries, names, metric, method):
    planes = {
        tuple(x - y for x, y in zip(table[a], table[b], strict=True))
        for query in queries
        for table in [vectors(query, tuple(names), method)]
        for a, b in combinations(table, 2)
    }
    crossing = [plane for plane in planes if min(plane) < 0 < max(plane)]
    return max(
        map(scorer(queries, names, metric, method), point_in_every_cell(crossing, len(names)))
    )
