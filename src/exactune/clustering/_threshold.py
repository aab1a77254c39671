"""The best threshold for given weights.

Clustering makes the merges whose *height* is at most the threshold. So one tree of merges per
example gives the loss at every threshold, as a step function. A *stretch* is the range of
thresholds from one height at which the loss may change up to, but without, the next.
"""

import operator
from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from typing import Any, cast

from exactune._numbers import Setting
from exactune._solve import Problem, Scored, WeightedExamples
from exactune.clustering._instance import LinkageInstance
from exactune.clustering._model import THRESHOLD
from exactune.geometry.internal import Space, constraints_of, ranges_of, value_at


def with_best_threshold(problem: Problem, examples: WeightedExamples, setting: Setting) -> Scored:
    """Move a feasible setting's threshold to the middle of the widest stretch of least loss."""
    low, high = _allowed_range(problem.space, setting)
    step = (problem.domain.steps or {}).get(THRESHOLD)
    changes = sorted(_changes(examples, setting), key=operator.itemgetter(0))
    # `totals` are the weighted sums of the examples' statistics, from which the loss follows. Each
    # stretch is listed as (loss, minus its width, start, end), so the least is the best.
    totals, stretches = [0] * examples.algorithm.statistic_count, []
    heights = [*(height for height, _ in changes[1:]), high + 1]
    for (height, change), following in zip(changes, heights, strict=True):
        totals = list(map(operator.add, totals, change))
        start, end = max(height, low), min(following, high)
        if step:
            # Round both ends inward to multiples of the step.
            start, end = start + (-start) % step, end - end % step
            # A merge at exactly the threshold is made, so the next height is beyond the stretch.
            if end == following:
                end -= step
        # A single threshold counts only under a step, or if the limits allow no other.
        is_a_usable_point = start == end < following and (step or low == high)
        if start < end or is_a_usable_point:
            stretches.append((examples.score_of_totals(totals), start - end, start, end))
    loss, _, start, end = min(stretches)
    middle = (start + end) / 2
    if step:
        return Scored(setting | {THRESHOLD: middle - middle % step}, loss)
    # Take the shortest decimal in the middle half of the stretch.
    decimals = (round(middle, digits) for digits in count()) if start < end else iter([middle])
    threshold = next(x for x in decimals if 4 * abs(x - middle) <= end - start)
    return Scored(setting | {THRESHOLD: threshold}, loss)


def _changes(examples: WeightedExamples, setting: Setting) -> list[tuple[Fraction, list[Any]]]:
    """Return the heights at which an example's cost changes, with what that adds to the totals."""
    curves = examples.map(
        lambda each, check: cast(LinkageInstance, each).costs_by_height(setting, check)
    )
    changes = []
    for each, weight, curve in zip(examples.instances, examples.weights, curves, strict=True):
        before: Sequence[Any] = (0,) * examples.algorithm.statistic_count
        for height, cost in curve:
            after = each.statistics(cost)
            changes.append((height, [weight * (b - a) for a, b in zip(before, after, strict=True)]))
            before = after
    return changes


def _allowed_range(space: Space, setting: Setting) -> tuple[Fraction, Fraction]:
    """Return the least and greatest threshold that the constraints allow with these weights."""
    low, high = ranges_of(space)[THRESHOLD]
    for form in constraints_of(space):
        if slope := form[1 + space.names.index(THRESHOLD)]:
            end = setting[THRESHOLD] - value_at(form, [setting[n] for n in space.names]) / slope
            low, high = (max(low, end), high) if slope > 0 else (low, min(high, end))
    return low, high
