"""Finds how far each parameter of the advice can move while the score stays about as good.

*About as good* is the one-standard-error rule: on the given examples, the score is worse than the
advised setting's by at most the standard error of the advice's held-out score. One parameter moves
at a time. If it is a weight, the other weights make room and keep their ratios.

A *probe* is one plain run. Probes go outward from the advised value until one is too poor, and then
bisect. So each end of a range is a value that was run, but a narrow dip between two probes can be
missed. The number of probes comes from counted work, never from the clock. Where that is too little
for many weights, a line scorer scans each of them instead, in floats.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, partial
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._numbers import Floats, Setting, as_float, power_of_ten
from exactune._solve import TICK, LandscapeObjective, Problem
from exactune.geometry.internal import Range, constraints_of, contains, moved, ranges_of, weights_of

# The probes may take this many seconds of a typical core for each of the first few parameters, and
# this share of the search's work.
_BASE_WORK, _FIRST_FEW, _SHARE_OF_SEARCH = 0.15, 4, 0.15
# The work of building and checking a setting in fractions, for each of its parameters.
_WORK_PER_PARAMETER = 2e-5
# The probes for one end of a range. Once the work is used up, no further parameter gets a range.
_FEWEST_PROBES, _MOST_PROBES = 6, 24
# A parameter that cannot move by this share of the way to either end is fixed by constraints.
_SLIGHT = Fraction(1, 2**30)
# The shares of the way to each end that a first line scans. A line has 32 points for both ends.
_SCANNED = np.array([0, *np.geomspace(1e-5, 1, 15)])
# Long lines are slow, so a scan first goes only this many times as far as the last parameter's did.
_FURTHER = 4
# All lines may take this work, and this share of the search's.
_LINES_BUDGET, _LINES_SHARE_OF_SEARCH = 1, 0.8


def good_ranges(
    problem: Problem, setting: Setting, tolerance: float, search_work: float
) -> dict[str, Range]:
    """Return, by parameter, the values at which the loss rises by at most `tolerance`.

    Thresholds, cuts and prices come first, and then the weights from the largest down.
    """
    space, objective = problem.space, problem.objective
    if not contains(space, setting):
        return {}
    ends, weights = ranges_of(space), weights_of(space)
    names = [name for name, (low, high) in ends.items() if low < high]
    names.sort(key=lambda name: -setting[name] if name in weights else -math.inf)
    budget = _BASE_WORK * min(len(names), _FIRST_FEW) + _SHARE_OF_SEARCH * search_work
    allowed = budget / (objective.run_work(problem) + _WORK_PER_PARAMETER * len(setting))
    is_short = len(names) > _FIRST_FEW and allowed < 2 * _FEWEST_PROBES * len(names)
    # A line scorer only charges for a failed requirement, so a range from it could break one.
    if is_short and isinstance(objective, LandscapeObjective) and not problem.requirements:
        scorer = objective.landscape(objective.profile(problem)).scorer
        budget = _LINES_BUDGET + _LINES_SHARE_OF_SEARCH * search_work
        return _by_lines(problem, scorer, setting, names, tolerance, budget)
    # Where a few runs cost more than that, even one range would far outlast the search.
    if allowed < _FEWEST_PROBES / 2 or not names:
        return {}
    probes = min(max(int(allowed / len(names) / 2), _FEWEST_PROBES), _MOST_PROBES)
    (own_loss,) = objective.losses(problem, [setting])
    # The last term absorbs the rounding of floats where the tolerance is 0.
    worst = own_loss + tolerance + 1e-12 * abs(own_loss)

    @cache
    def is_good(*values: Fraction) -> bool:
        probe = dict(zip(setting, values, strict=True))
        is_allowed = contains(space, probe) and objective.allows(problem, probe)
        return is_allowed and objective.losses(problem, [probe])[0] <= worst

    def is_good_at(name: str, value: Fraction) -> bool:
        return is_good(*moved(space, setting, name, value).values())

    found = {}
    for name in names:
        if is_good.cache_info().currsize > allowed:
            break
        start, step = setting[name], (problem.domain.steps or {}).get(name)
        slight = (start + _SLIGHT * (end - start) for end in ends[name] if end != start)
        if any(contains(space, moved(space, setting, name, value)) for value in slight):
            paths = (partial(_round_value, start, end, step) for end in ends[name])
            low, high = (_last_good(path, partial(is_good_at, name), probes) for path in paths)
            if step and high - low <= _MOST_PROBES * step:
                # A short range has few multiples of the step, so try each and miss no dip.
                own = partial(is_good_at, name)
                low = min(takewhile(own, _multiples(start, low, -step)), default=start)
                high = max(takewhile(own, _multiples(start, high, step)), default=start)
            found[name] = low, high
    return found


def _by_lines(
    problem: Problem,
    scorer: _native.LineScorer,
    setting: Setting,
    names: list[str],
    tolerance: float,
    budget: float,
) -> dict[str, Range]:
    """Scan toward both ends of each parameter, and again where the score falls short."""
    space, ends, found = problem.space, ranges_of(problem.space), {}
    origin = np.array([float(setting[name]) for name in space.names])
    lows, highs = np.array(list(ends.values()), dtype=float).T
    is_weight = np.isin(space.names, weights_of(space))
    forms = np.array(constraints_of(space), dtype=float).reshape(-1, len(origin) + 1)

    def count_good(direction: Floats, distances: Floats) -> NDArray[np.intp]:
        """Count the good distances in each of two rows, which go outward from 0."""
        nonlocal budget
        line = [*distances[0, ::-1], *distances[1]]
        scores, ticks = scorer.scores(origin.tolist(), direction.tolist(), line)
        budget -= ticks * TICK
        points = origin + np.outer(line, direction)
        slacks = np.hstack([points - lows, highs - points, forms[:, 0] + points @ forms[:, 1:].T])
        is_good = (np.array(scores) >= least) & (slacks.min(axis=1) >= -1e-14)
        outward = np.array([is_good[15::-1], is_good[16:]])
        return np.asarray(np.logical_and.accumulate(outward, axis=1).sum(axis=1).clip(min=1))

    (own, *_), _ = scorer.scores(origin.tolist(), [0] * len(origin), [0] * 32)
    least, reach = own - tolerance - 1e-12 * abs(own), 1.0
    for name in names:
        if budget < 0:
            break
        start, step = setting[name], (problem.domain.steps or {}).get(name)
        # As in `moved`, the other weights make room by how far each is above its lower limit.
        is_own = np.array(space.names) == name
        others = is_weight & ~is_own & (name in weights_of(space))
        room = (origin - lows if (origin > lows)[others].any() else highs - lows) * others
        direction = is_own - room / (room.sum() or 1)
        ways = np.array([[float(end - start)] for end in ends[name]])
        for scanned in (np.outer([1, reach], _SCANNED), np.outer([1, 1], _SCANNED)):
            counts = count_good(direction, ways * scanned)
            if counts[1] < len(_SCANNED) or reach == 1:
                break
        if counts.max() == 1 and not step:
            continue
        last_good, first_bad = (scanned[[0, 1], at] for at in (counts - 1, counts.clip(max=15)))
        reach = min(_FURTHER * first_bad[1], 1)
        # The score is jagged, so the second line runs the very decimals that may be reported.
        shares = np.linspace(last_good / 2, first_bad, 15, axis=1)
        lower, upper = (
            sorted([start, *(_round_value(start, end, step, Fraction(x)) for x in row)])
            for end, row in zip(ends[name], shares, strict=True)
        )
        below, above = count_good(direction, np.array([lower[::-1], upper], float) - float(start))
        found[name] = lower[-below], upper[above - 1]
    return found


def ranges_as_floats(ranges: Mapping[str, Range]) -> dict[str, tuple[float, float]]:
    return {name: (as_float(low), as_float(high)) for name, (low, high) in ranges.items()}


def _multiples(start: Fraction, end: Fraction, step: Fraction) -> list[Fraction]:
    return [start + count * step for count in range(1, (end - start) // step + 1)]


def _last_good(
    path: Callable[[Fraction], Fraction], is_good: Callable[[Fraction], bool], probes: int
) -> Fraction:
    """Return the last good value on a path, which takes a share of the way from 0 to 1."""
    good, bad, scanned = Fraction(0), None, probes // 2
    for probe in range(1, probes + 1):
        # Squaring makes the first steps of the scan the shortest.
        share = Fraction(probe, scanned) ** 2 if bad is None else (good + bad) / 2
        if not is_good(path(share)):
            bad = share
        elif (good := share) == 1:
            break
    return path(good)


def _round_value(
    start: Fraction, end: Fraction, step: Fraction | None, share: Fraction
) -> Fraction:
    """Go a share of the way to `end`, in whole steps or else to a short decimal."""
    distance = share * (end - start)
    if step:
        return start + math.trunc(distance / step) * step
    if share == 1 or not distance:
        return start + distance
    # Keep two digits of the distance, and round toward the start.
    unit, toward_start = power_of_ten(distance) / 10, math.floor if distance > 0 else math.ceil
    return toward_start((start + distance) / unit) * unit
