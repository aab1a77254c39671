"""The primal heuristic's strategy for objectives that score whole lines of settings natively.

Native chains anneal on a fine grid of settings, starting from the smooth fit. The anneals come in
rounds, and each round has twice the work of the last. This file lays out the grid, plans the
rounds, and has the plain run confirm each improvement.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactune import _native
from exactune._numbers import Floats, Setting
from exactune._solve._problem import Problem
from exactune._solve._strategy import Found, Strategy
from exactune.geometry.internal import Range, weights_of

# A strategy counts its work in seconds, and native code in units of about this length.
_TICK = 1.3e-9
_STEP_WORK = 0.018
# The first round has this many lines per parameter, unless those take more than this work.
_FIRST_SWEEPS, _FIRST_WORK = 30, 0.013
_LEAST_LINES = 8
# Rounds stop growing after so many doublings, so that a long run keeps finishing anneals.
_MOST_DOUBLINGS = 10
# The first stage ends after so many rounds, or after this work.
_WARM_ROUNDS, _WARM_WORK = 2, 0.3
# The search has stalled after so many rounds in a row without a gain.
_IDLE_ROUNDS = 5
# Each chain keeps a sum per candidate, so large problems have few, which share out their blocks.
_MOST_CANDIDATES = 2**21
# The anneals start at these temperatures in turn, in grains and over the root of the number of
# parameters: heat that shakes a few parameters loose would make many forget the fit.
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
# A number that the usual ratios of steps and of constraints' coefficients divide.
_DIVISIBLE = 720_720_000
# A wall that is farther away than this is never met.
_FAR = 10**6


class Follower(NamedTuple):
    """A parameter that is left out of the problem, since its best value follows from the others.

    Such a best value is too slow to find for each point of a line, so the chains vary it as well.
    """

    name: str
    range: Range
    step: Fraction | None
    # About how its best value changes with each parameter. Under a step it is left to itself.
    slopes: Floats


class Landscape(NamedTuple):
    """What an objective gives the annealer."""

    # Its parameters are the problem's, and then the followers. Its score is minus the loss.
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

    # Weights that have reached the same limit are equal.
    avoids_ties = False

    def __init__(self, problem: Problem, landscape: Callable[[Problem], Landscape]) -> None:
        self._problem, self._make_landscape = problem, landscape
        self._chains: list[_native.Chain] = []
        self._rounds = self._last_gainful_round = 0
        # The present round's lines, and the chains' work before it.
        self._lines, self._work_before = 0, 0.0
        # The best setting so far, and the highest score that the plain run has been asked about.
        self._best: Found | None = None
        self._confirmed = -math.inf

    def step(self) -> Found | None:
        # A step that was stopped during its plain run has only that left to do.
        if not self._has_improved():
            if all(chain.has_ended for chain in self._chains):
                self._begin_round()
            # A plain run may follow each step, and must not take most of the time.
            before, work = self._chains_work, max(_STEP_WORK, 2 * self._plain_run_work)
            each = work / len(self._chains) / _TICK
            _native.advance_chains(self._chains, each, self._problem.runner.threads)
            self.work += self._chains_work - before
        found = self._confirm() if self._has_improved() else None
        ended = self._rounds - (not all(chain.has_ended for chain in self._chains))
        self.is_warm = ended >= _WARM_ROUNDS or self.work >= _WARM_WORK
        self.is_stalled = ended - self._last_gainful_round >= _IDLE_ROUNDS
        return found

    def _has_improved(self) -> bool:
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
        landscape, number = self._landscape, self._rounds
        start, candidates = self._start(), landscape.scorer.candidates + 1000
        line_work = 3 * candidates * _TICK
        if self._lines:
            line_work = (self._chains_work - self._work_before) / self._lines

        # After the first few, the rounds double their chains and their lines by turns.
        doublings = min(number, _MOST_DOUBLINGS)
        count = max(min(1 << max(doublings - 1, 0) // 2, _MOST_CANDIDATES // candidates), 1)
        lines = min(_FIRST_SWEEPS * (len(start) + 1), _FIRST_WORK / line_work)
        lines = int(max(lines, _LEAST_LINES) * 2**doublings / count)
        while len(self._chains) < count:
            self._chains.append(
                _native.Chain(landscape.scorer, self._grid.native, len(self._chains))
            )
        for place, chain in enumerate(self._chains):
            hot = _HOT[(number + place) % len(_HOT)] / math.sqrt(len(landscape.fit))
            chain.restart(start, lines, hot * self._grain, math.log(hot / _COLD), self._grain)
        self._rounds, self._lines, self._work_before = number + 1, lines * count, self._chains_work
        # The first round also pays for the scorer and the fit.
        self.work += self._plain_run_work * (1 if number else 4)

    def _start(self) -> list[float]:
        """Return the best point so far, or else the fit and, if that fails, a random point."""
        frame, problem = self._problem.frame, self._problem
        if self._best:
            near = np.array(frame.point(self._best.setting), dtype=float)
        elif self._rounds:
            near = np.array(frame.off_centre(self._rounds), dtype=float)
        else:
            near = frame.points(self._landscape.fit[None])[0]
            near += _OFF_THE_BOUNDARY * (np.array(frame.centre, dtype=float) - near)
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
        parameters, candidates = len(self._landscape.fit), self._landscape.scorer.candidates
        return (candidates * (40 + parameters) + 20_000 * parameters) * _TICK

    @cached_property
    def _landscape(self) -> Landscape:
        return self._make_landscape(self._problem)

    @cached_property
    def _grain(self) -> float:
        """A typical stake, in which temperatures are measured. Heavy examples count for more."""
        stakes = self._landscape.stakes
        return float(np.average(stakes, weights=self._problem.shares)) or 1

    @cached_property
    def _grid(self) -> "_Grid":
        return _Grid(self._problem, self._landscape.followers)


class _Grid:
    """The settings that the chains visit. A point counts the units of each coordinate.

    The coordinates are the free parameters, and then the followers. Under a step, the grid has the
    step's multiples. Otherwise it is fine, and keeps off the boundary, where ties abound.
    """

    def __init__(self, problem: Problem, followers: Sequence[Follower]) -> None:
        frame, steps = problem.frame, problem.domain.steps or {}
        self._frame, self._followers, free = frame, followers, len(frame.free)
        ranges = [*frame.extents, *(each.range for each in followers)]
        widths = [high - low for low, high in ranges]
        self._units = [_unit(steps.get(n), widths[i]) for i, n in enumerate(frame.free)]
        self._units += [
            each.step or (width or Fraction(1)) / _FOLLOWER_PARTS
            for each, width in zip(followers, widths[free:], strict=True)
        ]
        extents = [float(width / unit) for width, unit in zip(widths, self._units, strict=True)]
        # From here on, a form is a row: a constant, and a slope per unit of each coordinate.
        in_units = np.diag(np.array([1, *self._units], dtype=float))
        parameters = frame.float_forms @ in_units[: free + 1]
        walls = np.array(list(map(_in_floats, frame.inequalities))) @ in_units[: free + 1]
        walls /= np.abs(walls[:, 1:]).max(axis=1, keepdims=True)
        self._follower_forms = in_units[free + 1 :].copy()
        self._follower_forms[:, 0] = [each.range[0] for each in followers]

        wholes = []
        if steps:
            own = np.eye(len(in_units))[free + 1 :]
            walls = np.vstack([walls, own, np.outer(extents[free:], in_units[0]) - own])
            # A parameter that depends on others may miss the multiples of its step.
            by_name = dict(zip(problem.space.names, parameters, strict=True))
            counts = (by_name[n] / float(step) for n, step in steps.items() if step > _LEAST_UNIT)
            wholes = [form for form in counts if np.abs(form - np.rint(form)).max() > 1e-9]
        else:
            walls[:, 0] -= 0.5
            for form, each in zip(self._follower_forms, followers, strict=True):
                form += each.slopes @ parameters
        # The weights come first among the parameters.
        weights = weights_of(problem.space)
        free_weights = len(set(frame.free) & set(weights))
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
        known, own = np.split(self._follower_forms, [len(point) + 1], axis=1)
        wanted = np.array([values[each.name] for each in self._followers], dtype=float)
        return [*point, *np.rint((wanted - known @ [1, *point]) / own.diagonal()).tolist()]

    def setting(self, point: Sequence[float]) -> Setting:
        """Return a point's exact setting, without the followers."""
        free = range(len(self._frame.free))
        return self._frame.setting([int(point[i]) * self._units[i] for i in free])


def _unit(step: Fraction | None, width: Fraction) -> Fraction:
    """Return the step, or a power of ten of which the range has a thousand, as floats allow."""
    if step:
        return step * math.ceil(_LEAST_UNIT / step)
    unit = _WEIGHT_UNIT
    while width < 1000 * unit and unit > _LEAST_UNIT:
        unit /= 10
    return unit


def _exchange_rates(slopes: Floats) -> list[int]:
    """Return in whole numbers what a unit of each free weight takes from the last weight.

    `slopes` goes by weight and free weight. The last weight is the one that most others affect.
    """
    last = slopes[np.count_nonzero(slopes, axis=1).argmax()]
    return list(np.rint(-last / np.abs(last).max() * _DIVISIBLE).astype(np.int64).tolist())


def _in_floats(wall: list[int]) -> list[float]:
    """Scale an inequality of whole numbers, however long, to slopes of at most 1."""
    steepest = max(map(abs, wall[1:]))
    return [entry / steepest for entry in (min(wall[0], _FAR * steepest), *wall[1:])]
