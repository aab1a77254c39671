"""The loss at every threshold, and the best threshold for given weights.

Clustering makes the merges whose *height* is at most the threshold. So one tree of merges per
example gives the loss at every threshold, as a step function. A *stretch* is the range of
thresholds from one height at which the loss may change up to, but without, the next.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, count, groupby, starmap
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._numbers import Floats, Setting, as_float
from exactune._solve import Cost, Found, Problem, Scored, WeightedExamples
from exactune.clustering._instance import instances_of
from exactune.clustering._model import THRESHOLD
from exactune.geometry.internal import Space, constraints_of, ranges_of, value_at

# A native call takes small examples with about this much work, and the threads share the calls.
_WORK_PER_CALL = 0.005
# Heights in floats that differ by a smaller share than this may really be equal.
_NOISE = 1e-10


class RoughRuns:
    """Runs all examples at weights that are given in floats. No proof rests on these losses."""

    def __init__(self, problem: Problem, examples: WeightedExamples) -> None:
        self._problem, instances = problem, instances_of(examples)
        total = sum(examples.shares)
        self._shares = np.array([each / total for each in examples.shares if each])
        self._names = list(instances[0].scaling.factors)
        timed = zip(accumulate(each.run_work for each in instances), instances, strict=True)
        calls = groupby(timed, lambda pair: pair[0] // _WORK_PER_CALL)
        self._calls = [[each.rough for _, each in own] for _, own in calls]

    def steps(self, weights: Sequence[float], highest: float) -> tuple[NDArray[np.intp], Floats]:
        """Return each step's example, and rows of its height and of what it adds to the statistics.

        Under a cut by count, all heights are 0.
        """
        found = self._problem.runner.map(
            lambda call, check: _native.rough_steps(call, weights, highest, check), self._calls
        )
        rows, counts = map(np.concatenate, zip(*found, strict=True))
        return np.repeat(np.arange(len(counts)), counts), rows

    def _stretches(self, setting: Setting, highest: float) -> tuple[Floats, Floats]:
        """Return where each stretch up to `highest` starts under these weights, and its loss."""
        indices, rows = self.steps([float(setting[name]) for name in self._names], highest)
        order = np.argsort(rows[:, 0], kind="stable")
        totals = np.cumsum((rows[:, 1:] * self._shares[indices, None])[order], axis=0)
        heights = rows[order, 0]
        is_wide = np.append(heights[1:] > heights[:-1] * (1 + _NOISE), True)
        return heights[is_wide], self._problem.objective.reduce(totals[is_wide]).round(12)

    def loss(self, setting: Setting) -> float:
        return float(self._stretches(setting, as_float(setting[THRESHOLD]))[1][-1])

    def mean_threshold(self, setting: Setting, temperature: float) -> float:
        """Return the mean of the allowed thresholds, each as likely as exp(-loss / temperature)."""
        low, high = map(as_float, _allowed_range(self._problem.space, setting))
        heights, losses = self._stretches(setting, high)
        ends = np.append(heights, high).clip(low, high)
        chances = np.diff(ends) * np.exp((losses.min() - losses) / temperature)
        return float(chances / chances.sum() @ (ends[1:] + ends[:-1]) / 2) if chances.any() else low

    def with_best_threshold(self, problem: Problem, setting: Setting) -> Found:
        """`problem` may have another domain than the one that these runs were made for."""
        highest = as_float(_allowed_range(problem.space, setting)[1])
        return Found(*_best_stretch(problem, setting, *self._stretches(setting, highest)))


def with_best_threshold(problem: Problem, examples: WeightedExamples, setting: Setting) -> Scored:
    """Move a feasible setting's threshold to the middle of the widest stretch of least loss."""
    highest, instances = _allowed_range(problem.space, setting)[1], instances_of(examples)
    top = setting | {THRESHOLD: highest}
    curves = problem.runner.map(lambda each, check: each.steps(top, check), instances)
    totals: list[Cost] = [0] * examples.algorithm.statistic_count
    changes: dict[tuple[int, int], list[Cost]] = defaultdict(totals.copy)
    for weight, curve in zip(examples.weights, curves, strict=True):
        for ratio, change in curve:
            for statistic, amount in enumerate(change):
                changes[ratio][statistic] += weight * amount
    # Floats are quicker to sort than fractions, which only have to break ties.
    heights = sorted(starmap(Fraction, changes), key=lambda height: (as_float(height), height))
    scores = []
    for height in heights:
        totals = list(map(add, totals, changes[height.as_integer_ratio()]))
        scores.append(examples.score_of_totals(totals))
    loss, best = _best_stretch(problem, setting, heights, scores)
    return Scored(best, loss)


def _best_stretch(
    problem: Problem, setting: Setting, heights: Any, losses: Any
) -> tuple[Any, Setting]:
    """Return the least allowed loss and its setting, given each stretch's start and loss."""
    low, high = _allowed_range(problem.space, setting)
    step, floats = (problem.domain.steps or {}).get(THRESHOLD), np.array(losses, dtype=float)
    # Each stretch is listed as (loss, minus its width, start, end), so the least is the best.
    stretches: list[tuple[Any, Fraction, Fraction, Fraction]] = []
    for index in np.argsort(floats):
        if stretches and floats[index] > float(stretches[0][0]):
            break
        following = Fraction(heights[index + 1]) if index + 1 < len(heights) else high + 1
        start, end = max(Fraction(heights[index]), low), min(following, high)
        if step:
            # Round both ends inward to multiples of the step.
            start, end = start + (-start) % step, end - end % step
            # A merge at exactly the threshold is made, so the next height is beyond the stretch.
            if end == following:
                end -= step
        # A single threshold counts only under a step, or if the limits allow no other.
        if start < end or (start == end < following and (step or low == high)):
            stretches.append((losses[index], start - end, start, end))
    loss, _, start, end = min(stretches)
    middle = (start + end) / 2
    if step:
        return loss, setting | {THRESHOLD: middle - middle % step}
    # Take the shortest decimal in the middle half of the stretch.
    decimals = (round(middle, digits) for digits in count()) if start < end else iter([middle])
    threshold = next(x for x in decimals if 4 * abs(x - middle) <= end - start)
    return loss, setting | {THRESHOLD: threshold}


def _allowed_range(space: Space, setting: Setting) -> tuple[Fraction, Fraction]:
    """Return the least and greatest threshold that the constraints allow with these weights."""
    low, high = ranges_of(space)[THRESHOLD]
    for form in constraints_of(space):
        if slope := form[1 + space.names.index(THRESHOLD)]:
            end = setting[THRESHOLD] - value_at(form, [setting[n] for n in space.names]) / slope
            low, high = (max(low, end), high) if slope > 0 else (low, min(high, end))
    return low, high
