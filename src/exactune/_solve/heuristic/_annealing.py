"""Simulated annealing: the primal heuristic's strategy for objectives with a native line scorer.

This file lays out a grid of settings, plans the anneals on it, and has the plain run confirm each
improvement. The terms:
- A *line* is 32 settings in a row, which native code scores in one pass, in floats.
- A *chain* scores a line through its point, moves to a random point of that line with a preference
  for high scores, and repeats. An *anneal* is one run of a chain from hot to cold.
- A *round* is one anneal by each chain, and has twice the lines of the round before.
- The *smooth fit* is the optimum of a smooth stand-in for the score. The first round starts there.
- A *candidate* is one of the things among which an example chooses, such as a class or a document.
  The cost of a line grows with their total number.
- The *grain* is the typical change in the score when one example's outcome changes.
- *Work* is time in seconds, estimated from counts so that the clock decides nothing.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactune import _native
from exactune._numbers import Floats, Setting
from exactune._solve._problem import Problem
from exactune._solve._strategy import Found, Strategy
from exactune.geometry.internal import Range, weights_of

# Native code counts its work in ticks of about this many seconds.
_TICK = 1.3e-9
# The least work of one call of `step`.
_STEP_WORK = 0.018
# The first round has this many lines per parameter, unless those take more than this work.
_FIRST_LINES_EACH, _FIRST_WORK = 30, 0.013
_LEAST_LINES = 8
# Rounds stop growing after so many doublings, so that a long run keeps finishing anneals.
_MOST_DOUBLINGS = 10
# The first stage, for which a proof may wait, ends after this many rounds or this much work.
_WARM_ROUNDS, _WARM_WORK = 2, 0.3
# The search has stalled after so many rounds in a row without a gain.
_IDLE_ROUNDS = 5
# The limit on chains times candidates, since each chain stores a number per candidate. A large
# problem so has few chains, and the threads share the examples of each line instead.
_MOST_CANDIDATES = 2**21
# The anneals start at these temperatures in turn, in grains, divided by the square root of the
# number of parameters. Without that, a search of many parameters would drift far from the fit.
_HOT = (8, 16, 4, 32)
# In grains, the temperature at which an anneal ends.
_COLD = 0.1
# Without a step, weights are multiples of this, or of less where their range is narrow.
_WEIGHT_UNIT = Fraction(1, 10**6)
# Floats could not count smaller units reliably.
_LEAST_UNIT = Fraction(1, 10**10)
# Without a step, a follower's range is divided into so many parts.
_FOLLOWER_PARTS = 2**32
# The start is moved this share of the way to the centre, which takes it off the boundary.
_OFF_THE_BOUNDARY = 0.002
# Exchange rates are scaled by this number. Its many divisors make the usual ratios whole.
_DIVISIBLE = 720_720_000
# An inequality that is farther from the origin is moved in to this distance, to fit in a float. The
# chains never get that far.
_FAR = 10**6


class Follower(NamedTuple):
    """A parameter that is left out of the problem, since its best value follows from the others.

    An example is the cut between two classes, given the weights of a blend. Finding that best value
    for each point of a line is too slow, so the chains vary the follower as one more coordinate.
    """

    name: str
    range: Range
    step: Fraction | None
    # By parameter, about how much the best value rises per unit of that parameter. Unless there is
    # a step, the follower moves along at these rates whenever the parameters move.
    slopes: Floats


class Landscape(NamedTuple):
    """What an objective gives the annealer."""

    # The scorer takes the problem's parameters and then the followers, and gives minus the loss.
    scorer: _native.LineScorer
    # The smooth fit, by parameter. It need not respect the limits, constraints or steps.
    fit: Floats
    # By example, about what the score changes by when its outcome changes.
    stakes: Floats
    followers: Sequence[Follower] = ()


class Annealer(Strategy):
    """Anneals from the best setting so far, in rounds of growing length.

    A round has a fixed number of seeded chains, so the threads change only how long it takes.
    """

    # Two weights can reach the same limit, and are then equal, so settings may lie on ties.
    avoids_ties = False

    def __init__(self, problem: Problem, landscape: Callable[[Problem], Landscape]) -> None:
        self._problem, self._make_landscape = problem, landscape
        self._chains: list[_native.Chain] = []
        self._rounds = self._last_gainful_round = 0
        # The present round's number of lines over all chains, and the chains' work before it.
        self._lines, self._work_before = 0, 0.0
        # The best setting so far, and the highest score that the plain run has been asked about.
        self._best: Found | None = None
        self._confirmed = -math.inf

    def step(self) -> Found | None:
        """Advance the chains for a moment, and return their best setting if that has improved."""
        # If the last step was interrupted during its plain run, only that run is left to do.
        if not self._has_improved():
            if all(chain.has_ended for chain in self._chains):
                self._begin_round()
            # A plain run may follow each step, and must not take most of the time.
            before, work = self._chains_work, max(_STEP_WORK, 2 * self._plain_run_work)
            each = work / len(self._chains) / _TICK
            _native.advance_chains(self._chains, each, self._problem.runner.threads)
            self.work += self._chains_work - before
        found = self._confirm() if self._has_improved() else None
        is_mid_round = not all(chain.has_ended for chain in self._chains)
        ended = self._rounds - 1 if is_mid_round else self._rounds
        self.is_warm = ended >= _WARM_ROUNDS or self.work >= _WARM_WORK
        self.is_stalled = ended - self._last_gainful_round >= _IDLE_ROUNDS
        return found

    def _has_improved(self) -> bool:
        """Tell whether a chain has beaten the last confirmed score by more than rounding noise."""
        return any(each.best_score > self._confirmed + self._grain / 1000 for each in self._chains)

    def _confirm(self) -> Found | None:
        """Run the plain algorithm at a chain's best point, since its score is only in floats."""
        leader = max(self._chains, key=lambda chain: chain.best_score)
        problem, setting, found = self._problem, self._grid.setting(leader.best_point), None
        if problem.is_feasible(setting):
            found = Found(problem.objective.losses(problem, [setting])[0], setting)
            if self._best is None or found.loss < self._best.loss:
                self._best, self._last_gainful_round = found, self._rounds
        self._confirmed = leader.best_score
        self.work += self._plain_run_work
        return found

    def _begin_round(self) -> None:
        """Choose the number of chains and of lines, and restart all chains from one point."""
        landscape, number = self._landscape, self._rounds
        # A line takes about 3 ticks per candidate, and its overhead counts as 1000 candidates.
        # After the first round, the work that was counted replaces this guess.
        start, candidates = self._start(), landscape.scorer.candidates + 1000
        line_work = 3 * candidates * _TICK
        if self._lines:
            line_work = (self._chains_work - self._work_before) / self._lines

        # Each round doubles the lines in all. The chains that share them number 1, 1, 1, 2, 2, 4...
        doublings = min(number, _MOST_DOUBLINGS)
        wanted_chains = 1 << (max(doublings - 1, 0) // 2)
        count = max(min(wanted_chains, _MOST_CANDIDATES // candidates), 1)
        lines = min(_FIRST_LINES_EACH * (len(start) + 1), _FIRST_WORK / line_work)
        lines = int(max(lines, _LEAST_LINES) * 2**doublings / count)
        while len(self._chains) < count:
            self._chains.append(
                _native.Chain(landscape.scorer, self._grid.native, len(self._chains))
            )
        for place, chain in enumerate(self._chains):
            hot = _HOT[(number + place) % len(_HOT)] / math.sqrt(len(landscape.fit))
            # Over the anneal the temperature falls by the factor exp(-cooling), to `_COLD` grains.
            temperature, cooling = hot * self._grain, math.log(hot / _COLD)
            chain.restart(start, lines, temperature, cooling, self._grain)
        self._rounds, self._lines, self._work_before = number + 1, lines * count, self._chains_work
        # Finding the start costs about one plain run, and building the scorer and the fit three.
        self.work += self._plain_run_work * (1 if number else 4)

    def _start(self) -> list[float]:
        """Return the best point so far, or else the fit and, if that fails, a random point."""
        reduced, problem = self._problem.reduced, self._problem
        if self._best:
            near = np.array(reduced.point(self._best.setting), dtype=float)
        elif self._rounds:
            near = np.array(reduced.off_centre(self._rounds), dtype=float)
        else:
            near = reduced.points(self._landscape.fit[None])[0]
            near += _OFF_THE_BOUNDARY * (np.array(reduced.centre, dtype=float) - near)
        point = self._grid.nearest(near)
        if self._landscape.followers:
            whole = problem.objective.completed(problem, self._grid.setting(point))
            return self._grid.with_followers(point, whole)
        return point

    @property
    def _chains_work(self) -> float:
        return sum(chain.work for chain in self._chains) * _TICK

    @property
    def _plain_run_work(self) -> float:
        """A rough estimate of one plain run's work.

        In ticks, a candidate costs 40 and 1 more per parameter, and a parameter's exact arithmetic
        in Python costs 20,000.
        """
        parameters, candidates = len(self._landscape.fit), self._landscape.scorer.candidates
        return (candidates * (40 + parameters) + 20_000 * parameters) * _TICK

    @cached_property
    def _landscape(self) -> Landscape:
        return self._make_landscape(self._problem)

    @cached_property
    def _grain(self) -> float:
        """The mean of the stakes, by the examples' weights. Temperatures are measured in it."""
        stakes = self._landscape.stakes
        return float(np.average(stakes, weights=self._problem.shares)) or 1

    @cached_property
    def _grid(self) -> "_Grid":
        return _Grid(self._problem, self._landscape.followers)


class _Grid:
    """The settings that the chains visit.

    The coordinates are the free parameters, which the space's equalities leave open, and then the
    followers. Each has a unit, and a point is a list of whole numbers of units. Under a step, the
    grid has the step's multiples. Otherwise it is fine, and keeps off the boundary, where ties
    abound.

    A *form* is an affine function of a point, as a row: a constant, then a slope per coordinate. A
    *wall* is a form that must not be negative.
    """

    def __init__(self, problem: Problem, followers: Sequence[Follower]) -> None:
        reduced, steps = problem.reduced, problem.domain.steps or {}
        self._reduced, self._followers, free = reduced, followers, len(reduced.free)
        ranges = [*reduced.extents, *(each.range for each in followers)]
        widths = [high - low for low, high in ranges]
        self._units = [_unit(steps.get(n), widths[i]) for i, n in enumerate(reduced.free)]
        self._units += [
            each.step or (width or Fraction(1)) / _FOLLOWER_PARTS
            for each, width in zip(followers, widths[free:], strict=True)
        ]
        extents = [float(width / unit) for width, unit in zip(widths, self._units, strict=True)]

        # The forms of the constant 1, of each free parameter, and of each follower's own movement.
        in_units = np.diag(np.array([1, *self._units], dtype=float))
        free_forms, self._follower_forms = in_units[: free + 1], in_units[free + 1 :].copy()
        # A follower's coordinate counts from the low end of its range.
        self._follower_forms[:, 0] = [each.range[0] for each in followers]
        parameters = reduced.float_forms @ free_forms
        walls = np.array(list(map(_in_floats, reduced.inequalities))) @ free_forms
        walls /= np.abs(walls[:, 1:]).max(axis=1, keepdims=True)

        if steps:
            walls = np.vstack([walls, _follower_walls(extents, free)])
            wholes = _step_counts(dict(zip(problem.space.names, parameters, strict=True)), steps)
        else:
            # Each wall's steepest slope is 1, so this keeps the points half a unit inside.
            walls[:, 0] -= 0.5
            wholes = []
            for form, each in zip(self._follower_forms, followers, strict=True):
                form += each.slopes @ parameters

        # The weights come first among the parameters, and the free weights among the coordinates.
        weights = weights_of(problem.space)
        free_weights = len(set(reduced.free) & set(weights))
        # The matrix has a column per form: the scorer's inputs, the walls, and the whole counts.
        self.native = _native.ChainGrid(
            np.vstack([parameters, self._follower_forms, walls, *wholes]).T.copy(),
            len(walls),
            _exchange_rates(parameters[: len(weights), 1 : free_weights + 1]),
            [max(extent, 1) for extent in extents],
        )

    def nearest(self, values: Floats) -> list[float]:
        """Round the free parameters. Rounding their running total keeps the sum of weights."""
        counts = values / np.array(self._units[: len(values)], dtype=float)
        return list(np.diff(np.rint(np.cumsum([0, *counts]))).tolist())

    def with_followers(self, point: list[float], values: Setting) -> list[float]:
        """Add to a point of the free parameters the followers, at these values."""
        # Each form is known @ [1, *point] + unit * the follower's coordinate. Solve for the last.
        known, own = np.split(self._follower_forms, [len(point) + 1], axis=1)
        wanted = np.array([values[each.name] for each in self._followers], dtype=float)
        return [*point, *np.rint((wanted - known @ [1, *point]) / own.diagonal()).tolist()]

    def setting(self, point: Sequence[float]) -> Setting:
        """Return a point's exact setting, without the followers."""
        free = range(len(self._reduced.free))
        return self._reduced.setting([int(point[i]) * self._units[i] for i in free])


def _unit(step: Fraction | None, width: Fraction) -> Fraction:
    """Return a free parameter's unit, which is never below `_LEAST_UNIT`.

    The unit is the step or a multiple. With no step it is a power of ten, small enough that the
    range's `width` has 1000 units.
    """
    if step:
        return step * math.ceil(_LEAST_UNIT / step)
    unit = _WEIGHT_UNIT
    while width < 1000 * unit and unit > _LEAST_UNIT:
        unit /= 10
    return unit


def _follower_walls(extents: Sequence[float], free: int) -> Floats:
    """Return the walls x >= 0 and extent - x >= 0 for each coordinate x after the free ones."""
    identity = np.eye(len(extents) + 1)
    one, coordinates = identity[0], identity[free + 1 :]
    return np.vstack([coordinates, np.outer(extents[free:], one) - coordinates])


def _step_counts(parameters: Mapping[str, Floats], steps: Mapping[str, Fraction]) -> list[Floats]:
    """Return the forms parameter / step that the chains must keep whole.

    A form with whole entries needs no check. Only a parameter that depends on others has another.
    """
    counts = (parameters[name] / float(step) for name, step in steps.items() if step > _LEAST_UNIT)
    return [form for form in counts if np.abs(form - np.rint(form)).max() > 1e-9]


def _exchange_rates(slopes: Floats) -> list[int]:
    """Return in whole numbers what a unit of each free weight takes from the last weight.

    The weights have a fixed sum, so the *last* one is not free and makes up the rest. With these
    rates a chain can trade two free weights and leave the last unchanged. `slopes` has a row per
    weight and a column per free weight, and the last weight's row is the one with the fewest zeros.
    """
    last = slopes[np.count_nonzero(slopes, axis=1).argmax()]
    return list(np.rint(-last / np.abs(last).max() * _DIVISIBLE).astype(np.int64).tolist())


def _in_floats(wall: list[int]) -> list[float]:
    """Scale an inequality of whole numbers, however long, to slopes of at most 1."""
    steepest = max(map(abs, wall[1:]))
    return [entry / steepest for entry in (min(wall[0], _FAR * steepest), *wall[1:])]
