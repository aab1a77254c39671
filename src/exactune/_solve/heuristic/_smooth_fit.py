"""Weights that are best for a smooth stand-in for the score. The annealer starts from them.

Each fit returns weights that are not negative and add up to 1, and a weak prior keeps it finite.
The fits use NumPy alone, since importing SciPy's optimisers takes longer than many whole runs.
"""

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats

# To be quick, a fit reads examples with about this many numbers in all, but at least so many.
_MOST_ENTRIES, _LEAST_EXAMPLES = 1_000_000, 20
_MOST_ITERATIONS = 30
# One of Newton's steps frees at most so many of the weights that are 0, as most of many stay 0.
_MOST_FREED = 12
# Newton's method ends once a step promises less than this gain in log likelihood.
_ENOUGH = 0.1


def examples_to_fit(shares: Floats, entries_each: int) -> NDArray[np.intp]:
    """Return the examples that count or, if those are too many, a seeded sample of them."""
    counted, most = np.flatnonzero(shares), max(_MOST_ENTRIES // entries_each, _LEAST_EXAMPLES)
    if len(counted) <= most:
        return counted
    return np.sort(np.random.default_rng(0).choice(counted, most, replace=False))


def softmax_fit(features: Floats, targets: Floats) -> Floats:
    """Maximise the log probability of the wanted candidates, under a softmax within each list.

    `features` goes by feature, place in a list, and list. `targets` goes by place and list, and
    says how much each candidate is wanted. It is NaN at the places past a list's end.
    """
    is_there, targets = ~np.isnan(targets[1:]), np.nan_to_num(targets)
    # Only the differences within a list matter. So the first candidate's sum is taken to be 0.
    table = np.subtract(features[:, 1:], features[:, :1], order="C")
    if not table.size:
        return _as_shares(np.zeros(len(table)))
    flat = table.reshape(len(table), -1)
    spreads = _standardise(flat)
    targets = targets * np.count_nonzero(targets.any(axis=0)) / (targets.sum() or 1)
    wanted, totals = flat @ targets[1:].ravel(), targets.sum(axis=0)

    # Minus the log likelihood, plus the prior weights @ weights / 2. The chances leave out each
    # list's first candidate, whose odds are exp(0).
    def loss_and_chances(weights: Floats) -> tuple[float, Floats]:
        sums = np.where(is_there, (weights @ flat).reshape(is_there.shape), -np.inf)
        odds = np.exp(sums - (highest := sums.max(axis=0, initial=0)))
        in_all = odds.sum(axis=0) + np.exp(-highest)
        return totals @ (np.log(in_all) + highest) + (weights / 2 - wanted) @ weights, odds / in_all

    weights = np.zeros(len(table))
    loss, chances = loss_and_chances(weights)
    for _ in range(_MOST_ITERATIONS):
        gradient = flat @ (chances * totals).ravel() - wanted + weights
        # Newton's step moves the positive weights, and the zeros that most want to rise.
        steepest = np.argsort(np.where(weights > 0, -np.inf, gradient), kind="stable")
        free = steepest[: np.count_nonzero(weights) + _MOST_FREED]
        # The Hessian is the features' covariance within the lists, plus the prior's.
        scaled = table[free]
        means = np.einsum("fpl,pl->fl", scaled, chances * np.sqrt(totals))
        scaled *= np.sqrt(chances * totals)
        rows = scaled.reshape(len(free), -1)
        hessian = rows @ rows.T - means @ means.T + np.eye(len(free))
        own, change = weights[free], np.zeros(len(weights))
        change[free] = _least_quadratic(hessian, hessian @ own - gradient[free], own) - own
        # Halve the step until it lowers the loss. If it promises too little by then, the fit ends.
        while -gradient @ change > _ENOUGH:
            if (found := loss_and_chances(weights + change))[0] < loss:
                weights, (loss, chances) = weights + change, found
                break
            change /= 2
        else:
            break
    return _as_shares(weights / spreads)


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


def _least_quadratic(hessian: Floats, pull: Floats, start: Floats) -> Floats:
    """Minimise `x @ hessian @ x / 2 - pull @ x` where no entry is negative, by active sets."""
    point, is_free = start, np.ones(len(start), dtype=bool)
    for _ in range(3 * len(start)):
        goal = np.zeros(len(start))
        goal[is_free] = np.linalg.solve(hessian[np.ix_(is_free, is_free)], pull[is_free])
        if len(falling := np.flatnonzero(goal < 0)):
            # Go toward the goal until an entry reaches 0, and hold that entry there.
            reaches = point[falling] / (point[falling] - goal[falling])
            is_free[falling[reaches == reaches.min()]] = False
            point = np.maximum(point + reaches.min() * (goal - point), 0) * is_free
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
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))
