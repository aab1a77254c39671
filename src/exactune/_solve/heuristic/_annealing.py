"""Simulated annealing: the primal heuristic's strategy for objectives with a native line scorer.

This file plans the anneals, and has the plain run confirm each improvement. The terms:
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
from functools import cached_property

import numpy as np

from exactune import _native
from exactune._solve._problem import Problem
from exactune._solve._solver import Found, Strategy
from exactune._solve.heuristic._grid import Grid, nearest_point
from exactune._solve.heuristic._landscape import TICK, Landscape, LandscapeObjective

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
# On a simplex, the start is moved this share of the way to the centre, off the boundary.
_OFF_THE_BOUNDARY = 0.002


class Annealer(Strategy):
    """Anneals from the best setting so far, in rounds of growing length.

    A round has a fixed number of seeded chains, so the threads change only how long it takes.
    """

    # Two weights can reach the same limit, and are then equal, so settings may lie on ties.
    avoids_ties = False

    def __init__(self, objective: LandscapeObjective, problem: Problem) -> None:
        self._objective, self._problem = objective, problem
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
            each = work / len(self._chains) / TICK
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
        line_work = 3 * candidates * TICK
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
            hot = _HOT[(number + place) % len(_HOT)] / math.sqrt(len(self._problem.space.names))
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
            fit, spreads = self._objective.smooth_fit(problem), self._objective.spreads(problem)
            near = nearest_point(problem, fit, spreads)
            if spreads is None:
                near += _OFF_THE_BOUNDARY * (np.array(reduced.centre, dtype=float) - near)
        whole = problem.objective.completed(problem, self._grid.setting(self._grid.nearest(near)))
        return self._grid.nearest(near, whole)

    @property
    def _chains_work(self) -> float:
        return sum(chain.work for chain in self._chains) * TICK

    @property
    def _plain_run_work(self) -> float:
        """A rough estimate of one plain run's work.

        In ticks, a candidate costs 40 and 1 more per parameter, and a parameter's exact arithmetic
        in Python costs 20,000.
        """
        parameters, candidates = len(self._problem.space.names), self._landscape.scorer.candidates
        return (candidates * (40 + parameters) + 20_000 * parameters) * TICK

    @cached_property
    def _landscape(self) -> Landscape:
        return self._objective.landscape(self._problem)

    @cached_property
    def _grain(self) -> float:
        return self._landscape.grain(self._problem)

    @cached_property
    def _grid(self) -> Grid:
        spreads = self._objective.spreads(self._problem)
        return Grid(self._problem, spreads, self._landscape.followers)
