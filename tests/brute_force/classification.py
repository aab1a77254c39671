"""Classifiers by brute force in fractions, sharing nothing with the package."""

from decimal import Context, Decimal
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, pairwise

METRICS = ["accuracy", "balanced_accuracy", "f1", "f1_macro", "qwk", "costs"]
METRICS += ["f0.5", "precision", "recall", "mcc"]
OF_TWO_CLASSES = ["f1", "f2", "f0.5", "precision", "recall", "mcc"]
OUTCOMES = ["precision", "recall", "specificity", "flagged"]


def draw_metric(rng, name, classes):
    return rng.integers(-2, 6, (classes, classes)).tolist() if name == "costs" else name


def draw_weights(rng, rows):
    """None, small ones with zeros, or floats that make very long whole numbers."""
    small = [1, *rng.integers(0, 4, rows - 1).tolist()]
    return [None, small, rng.uniform(0.01, 99, rows).tolist()][rng.integers(3)]


def score(metric, labels, predicted, weights, classes):
    weights = [Fraction(str(each)) for each in weights or [1] * len(labels)]
    rows, total = list(zip(labels, predicted, weights, strict=True)), sum(weights)
    true = [sum(w for t, _, w in rows if t == c) for c in range(classes)]
    given = [sum(w for _, p, w in rows if p == c) for c in range(classes)]
    hits = [sum(w for t, p, w in rows if t == p == c) for c in range(classes)]
    if metric == "qwk":
        chance = sum(a * b * (i - j) ** 2 for i, a in enumerate(true) for j, b in enumerate(given))
        return 1 - total * sum(w * (t - p) ** 2 for t, p, w in rows) / chance if chance else 0
    if metric == "accuracy":
        return sum(hits) / total
    if not isinstance(metric, str):
        return sum(w * metric[t][p] for t, p, w in rows) / total
    if metric in OF_TWO_CLASSES + OUTCOMES:
        return _of_two_classes(metric, hits[0], given[1] - hits[1], true[1] - hits[1], hits[1])
    if metric == "balanced_accuracy":
        shares = [h / t for h, t in zip(hits, true, strict=True) if t]
    else:
        shares = [2 * h / (t + g) for h, t, g in zip(hits, true, given, strict=True) if t + g]
    return sum(shares) / len(shares) if shares else 0


def _of_two_classes(name, tn, fp, fn, tp):
    def share(part, rest):
        return Fraction(part) / (part + rest) if part else 0

    if name == "mcc":
        top = tp * tn - fp * fn
        square = top and top**2 / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        wide = Context(prec=200)
        root = Fraction(wide.sqrt(wide.divide(*map(Decimal, square.as_integer_ratio()))))
        return Fraction(int(root * 10**18), 10**18) * (1 if top > 0 else -1)
    if name not in OUTCOMES:
        square = Fraction(name[1:]) ** 2
        return share((1 + square) * tp, square * fn + fp)
    parts = [(tp, fp), (tp, fn), (tn, fp), (tp + fp, tn + fn)]
    return share(*parts[OUTCOMES.index(name)])


def meeting(require, labels, candidates, weights):
    def is_met(predicted, name, low, high):
        return (
            (low or 0)
            <= score(name, labels, predicted, weights, 2)
            <= (1 if high is None else high)
        )

    distinct = set(map(tuple, candidates))
    return [p for p in distinct if all(is_met(p, name, *ends) for name, ends in require.items())]


def best(metric, labels, candidates, weights, classes):
    scores = [score(metric, labels, each, weights, classes) for each in set(map(tuple, candidates))]
    return max(scores) if isinstance(metric, str) else min(scores)


def cut_predictions(values, classes, places=None):
    places = places or [*sorted(set(values)), max(values) + 1]
    for cuts in combinations_with_replacement(places, classes - 1):
        yield [sum(value >= cut for cut in cuts) for value in values]


def _between(places):
    ends = sorted({Fraction(0), Fraction(1), *(x for x in places if 0 < x < 1)})
    return [(a + b) / 2 for a, b in pairwise(ends)]


def inner_weights(forms):
    """A point in every open cell that the differences of forms cut from a segment or a triangle."""
    lines = {tuple(x - y for x, y in zip(a, b, strict=True)) for a, b in forms}
    if len(forms[0][0]) == 2:
        return [(x, 1 - x) for x in _between(Fraction(b, b - a) for a, b in lines if a != b)]
    # As a x + b y + c = 0, with the triangle's own sides.
    lines = {(p - r, q - r, r) for p, q, r in lines} | {(0, 1, 0), (-1, -1, 1)}
    crossings = [
        Fraction(b * f - c * e, a * e - b * d)
        for (a, b, c), (d, e, f) in combinations(lines, 2)
        if a * e != b * d
    ]
    return [
        (x, y, 1 - x - y)
        for x in _between(crossings)
        for y in _between(-(a * x + c) / b for a, b, c in lines if b)
        if x + y < 1
    ]


def mix(form, weights):
    return sum(a * w for a, w in zip(form, weights, strict=True))


def vote_predictions(rows):
    """Each row has a form per class. Any weights but one may be 0."""
    for used in subsets(range(len(rows[0][0]))):
        kept = [[[form[i] for i in used] for form in row] for row in rows]
        pairs = [pair for row in kept for pair in combinations(row, 2)]
        for weights in inner_weights(pairs) if len(used) > 1 else [(1,)]:
            sums = [[mix(form, weights) for form in row] for row in kept]
            yield [row.index(max(row)) for row in sums]


def subsets(items):
    return [each for size in range(len(items)) for each in combinations(items, size + 1)]


def mixed_cut_predictions(rows, classes):
    orders = set()
    for weights in inner_weights(list(combinations(rows, 2))):
        values = [mix(row, weights) for row in rows]
        orders.add(tuple(map(sorted(values).index, values)))
    for order in orders:
        yield from cut_predictions(order, classes)
