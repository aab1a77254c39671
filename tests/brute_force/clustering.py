"""The documented clustering model, by brute force in fractions. It shares no code with exactune."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations, product

from scipy.spatial.distance import pdist, squareform


class SlowExample:
    def __init__(self, X, labels, components, scale=True):
        self.labels = list(labels)
        self.size = len(self.labels)
        self.components = [self._component(X, name, scale) for name in components]
        self.values = cache(self._values)

    def _component(self, X, name, scale):
        linkage, _, metric = name.partition(":")
        matrix = squareform(pdist(X, metric or "euclidean"))
        unit = Fraction(2) ** (math.frexp(matrix.max())[1] - 36)
        grid = [[round(Fraction(distance) / unit) for distance in row] for row in matrix.tolist()]
        factor = unit
        if scale:
            mean = unit * sum(map(sum, grid)) / max(self.size * (self.size - 1), 1)
            factor /= (mean or 1) if scale is True else Fraction(scale[metric or "euclidean"])
            factor /= Fraction(math.sqrt(self.size)) if linkage == "ward" else 1
        return linkage, grid, factor

    def _values(self, a, b):
        return [factor * link(name, grid, a, b) for name, grid, factor in self.components]

    def singletons(self):
        return [frozenset([point]) for point in range(self.size)]

    def history(self, weights, threshold=math.inf):
        """The clusters before the first merge and after each."""
        states = [self.singletons()]
        while len(states[-1]) > 1:
            pair = min(combinations(states[-1], 2), key=lambda pair: self.value(pair, weights))
            if self.value(pair, weights) > threshold:
                break
            states.append(merged(states[-1], pair))
        return states

    def value(self, pair, weights):
        return sum(w * v for w, v in zip(weights, self.values(*pair), strict=True))

    def loss(self, history, cut):
        classes = sorted({label for label in self.labels if label is not None})
        k = len(classes)
        candidates = [history[-k]] if cut == "count" else prunings(history, history[-1][0], k)
        correct = max(
            sum(
                self.labels[p] == label
                for part, label in zip(parts, order, strict=True)
                for p in part
            )
            for parts in candidates
            for order in permutations(classes)
        )
        return 1 - Fraction(correct, sum(label is not None for label in self.labels))

    def shares(self, cut):
        """For two components: the length of the weights at each loss, by the paper's method."""
        totals = Counter()
        pending = [([self.singletons()], Fraction(0), Fraction(1))]
        while pending:
            history, low, high = pending.pop()
            if len(history[-1]) == 1:
                totals[self.loss(history, cut)] += high - low
                continue
            lines = {}
            for pair in combinations(history[-1], 2):
                lines.setdefault(tuple(self.values(*pair)), pair)
            for line, pair in lines.items():
                start, end = where_least(line, lines, low, high)
                if start < end:
                    pending.append(([*history, merged(history[-1], pair)], start, end))
        return totals


def link(name, grid, a, b):
    between = sorted(grid[i][j] for i, j in product(a, b))
    if name in ("ward", "centroid"):
        inside_a, inside_b = (
            Fraction(sum(grid[i][j] ** 2 for i, j in combinations(c, 2)), len(c) ** 2)
            for c in (a, b)
        )
        centroids = Fraction(sum(d * d for d in between), len(between)) - inside_a - inside_b
        factor = Fraction(2 * len(between), len(a) + len(b)) if name == "ward" else 1
        square = max(factor * centroids, 0)
        return (math.isqrt(math.floor(4 * square)) + 1) // 2
    return order_statistic(name, between)


def order_statistic(name, between):
    return {
        "single": between[0],
        "complete": between[-1],
        "average": Fraction(sum(between), len(between)),
        "median_low": between[(len(between) - 1) // 2],
    }[name]


def merged(clusters, pair):
    """Sorted by first point, so that the first least pair is the one that the tie rule takes."""
    return sorted([c for c in clusters if c not in pair] + [pair[0] | pair[1]], key=min)


def prunings(history, node, parts):
    if parts == 1:
        yield [node]
    elif len(node) > 1:
        before = next(state for state in reversed(history) if any(c < node for c in state))
        left, right = (c for c in before if c < node)
        for share in range(1, parts):
            for a, b in product(
                prunings(history, left, share), prunings(history, right, parts - share)
            ):
                yield a + b


def where_least(line, lines, low, high):
    for other in lines:
        at_0, at_1 = line[0] - other[0], line[1] - other[1]
        if at_0 == at_1:
            high = low if at_0 > 0 else high
        elif at_1 > at_0:
            high = min(high, at_0 / (at_0 - at_1))
        else:
            low = max(low, at_0 / (at_0 - at_1))
    return low, high


class SlowMixedMetric(SlowExample):
    def __init__(self, X, labels, linkage, metrics, scale=True):
        super().__init__(X, labels, [f"{linkage}:{metric}" for metric in metrics], scale)

    def value(self, pair, weights):
        mixed = {
            a: {
                b: sum(
                    w * factor * grid[a][b]
                    for w, (_, grid, factor) in zip(weights, self.components, strict=True)
                )
                for b in pair[1]
            }
            for a in pair[0]
        }
        between = sorted(distance for row in mixed.values() for distance in row.values())
        return order_statistic(self.components[0][0], between)
