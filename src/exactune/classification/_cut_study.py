"""The stable setting and the pictures of cut points."""

import math
from fractions import Fraction

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._results import Mask
from exactune.classification._cut_problem import CutProblem
from exactune.classification._study import PooledStudy

_REWEIGHTINGS = 20
# The heaviest row of a reweighting has this weight.
_HEAVIEST = 10**6
_MOST_QUICK_ROWS = 200_000
# The entries of one block of confusion matrices.
_BLOCK = 2_000_000


class CutStudy(PooledStudy):
    """Resamples and draws tuned cut points."""

    problem: CutProblem

    def __init__(self, problem: CutProblem, patience: float | None) -> None:
        super().__init__(problem, patience)
        is_small = problem.free_weights <= 1 and len(self.weights) <= _MOST_QUICK_ROWS
        self.is_quick = patience is None and is_small

    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        """Keep the best weights, and average the best cuts under random weights of the rows.

        Between two distant optima the average can be poor. Then the best of the optima is taken.
        """
        problem, best = self.problem, self.fit(chosen).setting
        optima = []
        for shares in self.reweightings(chosen, _REWEIGHTINGS, seed):
            weights = np.ceil(shares / shares.max() * _HEAVIEST).astype(np.int64)
            optima.append(problem.reweighted(weights, problem.runner).with_best_cuts(best).setting)
        average = best | self._mean_cuts(optima)
        on_chosen = problem.reweighted(self.weights * chosen, problem.runner)
        losses = [problem.algorithm.sign * on_chosen.score(each) for each in (average, *optima)]
        if losses[0] <= max(losses[1:]) and problem.is_searched(average):
            return average
        return optima[losses[1:].index(min(losses[1:]))]

    def _mean_cuts(self, settings: list[Setting]) -> Setting:
        """Return the mean of each cut over the settings.

        All are rounded alike, to the step or well within their spread, which keeps them in order.
        """
        axes = {name: [each[name] for each in settings] for name in self.problem.rule.cuts}
        spreads = [max(axis) - min(axis) for axis in axes.values()]
        if not any(spreads):
            return {name: axis[0] for name, axis in axes.items()}
        digits = math.floor(math.log10(max(float(min(filter(None, spreads))), 1e-300))) - 1
        unit = self.problem.room.step or Fraction(10) ** digits
        means = {name: sum(axis, Fraction(0)) / len(axis) for name, axis in axes.items()}
        pairs = zip(means.items(), self.problem.room.ranges, strict=True)
        return {n: min(max(round(x / unit) * unit, low), high) for (n, x), (low, high) in pairs}

    def surface(self, settings: Floats) -> Floats:
        truth, rule = self.problem.truth, self.problem.rule
        weights, cuts = np.split(settings, [len(rule.names)], axis=1)
        if not np.allclose(weights, weights[0], rtol=0, atol=1e-12):
            return super().surface(settings)
        values = rule.table @ weights[0] if rule.names else rule.table[:, 0]
        ends = np.pad(np.sort(cuts, axis=1), [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        ladders = []
        for label in range(truth.classes):
            rows = np.flatnonzero(truth.labels == label)
            rows = rows[np.argsort(values[rows])]
            ladders.append((values[rows], np.concatenate([[0], truth.shares[rows].cumsum()])))

        def scores(block: Floats) -> Floats:
            below = [sums[np.searchsorted(own, block)] for own, sums in ladders]
            return truth.metric.floats(np.diff(np.stack(below, axis=1), axis=2))

        size = max(_BLOCK // truth.classes**2, 1)
        return np.concatenate([scores(ends[at : at + size]) for at in range(0, len(ends), size)])

    def steps(self) -> Floats | None:
        rule = self.problem.rule
        return np.unique(rule.table, axis=0) if not rule.names and len(rule.cuts) == 1 else None
