"""Weights that are best for a smooth stand-in for the score.

Unless signs are given, a fit's weights are not negative. Their sizes add up to 1, and a weak prior
keeps each fit finite. The fits use NumPy alone, since importing SciPy's optimisers takes longer
than many whole runs.
"""

import math

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats
from exactune.geometry.internal import Space, ranges_of

# To be quick, a fit reads examples with about this many numbers in all, but at least so many.
_MOST_ENTRIES, _LEAST_EXAMPLES = 1_000_000, 20
# More lists than this for each free weight would slow a quick proof, and hardly improve the fit.
_LISTS_PER_WEIGHT = 1000
_MOST_ITERATIONS = 30
# One of Newton's steps frees at most so many of the weights that are 0, as most of many stay 0.
_MOST_FREED = 12
# Newton's method ends once a step promises less than this gain in log likelihood.
_ENOUGH = 0.1
# The precision of the normal prior on each weight of a softmax, once its feature has a spread of 1.
_RIDGE = 1.0


def examples_to_fit(
    shares: Floats, entries_each: float, most: float = math.inf
) -> NDArray[np.intp]:
    """Return the examples that count or, if those are too many, a seeded sample of them."""
    counted = np.flatnonzero(shares)
    most = max(min(_MOST_ENTRIES // entries_each, most), _LEAST_EXAMPLES)
    if len(counted) <= most:
        return counted
    return np.sort(np.random.default_rng(0).choice(counted, int(most), replace=False))


def lists_to_fit(shares: Floats, features: int, length: float) -> NDArray[np.intp]:
    """Return the lists that `softmax_fit` reads, given their mean length."""
    return examples_to_fit(shares, features * max(length, 1), _LISTS_PER_WEIGHT * (features - 1))


def signs_of(space: Space) -> Floats:
    """Return 1 for each parameter that cannot be negative, -1 if not positive, and otherwise 0."""
    return np.array([1 if low >= 0 else -(high <= 0) for low, high in ranges_of(space).values()])


def softmax_fit(
    features: Floats, starts: NDArray[np.int64], targets: Floats, signs: Floats | None = None
) -> Floats:
    """Maximise the log probability of the wanted candidates, under a softmax within each list.

    `features` goes by candidate and feature, and NaN counts as 0. `starts` has each list's first
    candidate, and the end of the last list. `targets` says how much each candidate is wanted, and
    a list's sum of them is its weight. `signs` are as from `signs_of`, and by default all 1.
    """
    count, sizes = features.shape[1], np.diff(starts)
    signs = np.ones(count) if signs is None else signs
    flips, is_bounded = np.where(signs < 0, -1, 1), signs != 0
    totals = np.bincount(np.repeat(np.arange(len(sizes)), sizes), targets, len(sizes)).astype(float)
    if not len(lists := lists_to_fit(totals, count, sizes.mean())):
        return np.asarray(flips / count)
    sizes, scale = sizes[lists], totals[lists].mean()
    firsts = np.cumsum(sizes) - sizes
    rows = np.repeat(starts[lists] - firsts, sizes) + np.arange(sizes.sum())
    targets, totals = targets[rows] / scale, totals[lists] / scale
    are_equally_long = sizes.min() == sizes.max()

    def by_list(values: Floats) -> Floats:
        if are_equally_long:
            # On short lists, such as a classifier's classes, a product is many times quicker.
            sums = values.reshape(-1, sizes[0]) @ np.ones(sizes[0])
            return sums.reshape(*values.shape[:-1], -1)
        return np.add.reduceat(values, firsts, axis=-1)

    table = np.multiply(features.take(rows, axis=0).T, flips[:, None], order="C")
    table[np.isnan(table)] = 0
    table /= (magnitudes := np.abs(table).max(axis=1) + 1e-300)[:, None]
    # Only the differences within a list matter.
    table -= np.repeat(by_list(table) / sizes, sizes, axis=1)
    spreads, wanted = _standardise(table) * magnitudes, table @ targets

    def loss_and_chances(weights: Floats) -> tuple[float, Floats]:
        """Return minus the log of the likelihood times the prior, and the candidates' chances."""
        highest = np.maximum.reduceat(sums := weights @ table, firsts)
        in_all = by_list(odds := np.exp(sums - np.repeat(highest, sizes)))
        loss = totals @ (np.log(in_all) + highest) + (_RIDGE * weights / 2 - wanted) @ weights
        # A list's chances add up to its weight.
        return loss, odds * np.repeat(totals / in_all, sizes)

    weights = np.zeros(count)
    loss, chances = loss_and_chances(weights)
    for _ in range(_MOST_ITERATIONS):
        gradient = table @ chances - wanted + _RIDGE * weights
        # Newton's step moves the weights that are off their bounds, and those that most want to be.
        is_loose = (weights > 0) | ~is_bounded
        steepest = np.argsort(np.where(is_loose, -np.inf, gradient), kind="stable")
        free = steepest[: np.count_nonzero(is_loose) + _MOST_FREED]
        # The Hessian is the features' covariance within the lists, plus the prior's.
        weighted = (moving := table[free]) * chances
        means = by_list(weighted)
        hessian = weighted @ moving.T - (means / totals) @ means.T + _RIDGE * np.eye(len(free))
        own, change = weights[free], np.zeros(count)
        pull = hessian @ own - gradient[free]
        change[free] = _least_quadratic(hessian, pull, own, is_bounded[free]) - own
        # Halve the step until it lowers the loss. If it promises too little by then, the fit ends.
        while -gradient @ change > _ENOUGH:
            if (found := loss_and_chances(weights + change))[0] < loss:
                weights, (loss, chances) = weights + change, found
                break
            change /= 2
        else:
            break
    return flips * _as_shares(weights / spreads)


def least_squares_fit(features: Floats, targets: Floats, shares: Floats) -> Floats:
    """Fit a weighted sum plus a constant to the targets. `features` goes by feature and example."""
    shares = shares / shares.sum()
    table = np.vstack([features / (np.abs(features).max() or 1), targets])
    table = (table - (table @ shares)[:, None]) * np.sqrt(shares * len(shares))
    spreads = _standardise(table)
    products = table @ table[:-1].T
    hessian = products[:-1] + np.eye(len(features))
    weights = _least_quadratic(hessian, products[-1], np.zeros(len(features)))
    return _as_shares(weights / spreads[:-1])


def class_weights_fit(chances: Floats, labels: NDArray[np.intp], shares: Floats) -> Floats:
    """Maximise the log probability of the true classes, once the weighted chances add up to 1.

    `chances` goes by class and example. Iterative scaling raises a class's weight as far as the
    class is more common than expected. The prior is one more example of each class.
    """
    chances = np.maximum(chances / (np.abs(chances).max() or 1), 1e-12)
    counts = shares * len(shares) / shares.sum()
    found, weights = np.bincount(labels, counts, len(chances)) + 1, np.ones(len(chances))
    for _ in range(_MOST_ITERATIONS):
        weights = found / (chances @ (counts / (weights @ chances)) + 1 / weights.mean())
    return _as_shares(weights)


def _least_quadratic(
    hessian: Floats, pull: Floats, start: Floats, is_bounded: NDArray[np.bool_] | bool = True
) -> Floats:
    """Minimise `x @ hessian @ x / 2 - pull @ x` with no bounded entry negative, by active sets."""
    point, is_free = start, np.ones(len(start), dtype=bool)
    for _ in range(3 * len(start)):
        goal = np.zeros(len(start))
        goal[is_free] = np.linalg.solve(hessian[np.ix_(is_free, is_free)], pull[is_free])
        if len(falling := np.flatnonzero((goal < 0) & is_bounded)):
            # Go toward the goal until an entry reaches 0, and hold that entry there.
            reaches = point[falling] / (point[falling] - goal[falling])
            is_free[falling[reaches == reaches.min()]] = False
            point = (point + reaches.min() * (goal - point)) * is_free
            point[(point < 0) & is_bounded] = 0
            continue
        # Free the held entry whose rise would lower the value fastest, if there is one.
        point, strains = goal, (pull - hessian @ goal) * ~is_free
        if strains.max() <= 1e-9 * np.abs(pull).max():
            break
        is_free[strains.argmax()] = True
    return point


def _standardise(rows: Floats) -> Floats:
    """Divide each row by its root mean square, in place, and return those."""
    spreads: Floats = np.sqrt(np.einsum("fe,fe->f", rows, rows) / rows.shape[1])
    # What rounding leaves of a constant row is no spread.
    spreads[spreads < 1e-14] = 1
    rows /= spreads[:, None]
    return spreads


def _as_shares(weights: Floats) -> Floats:
    total = np.abs(weights).sum()
    return weights / total if total else np.full(len(weights), 1 / len(weights))
