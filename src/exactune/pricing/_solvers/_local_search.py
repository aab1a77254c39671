"""The primal heuristic's strategy for prices: an iterated local search along whole lines.

The native search finds the best prices on a line in about the time of one plain run, and lands
exactly on the buyers' values, which sampling hardly ever does. A *climb* moves to the best point of
one random line after another. A *kick* changes the best prices at random, to start the next climb.

`Rounding` turns prices into `counts` of their steps, from 0 to `sizes`. Its `walls` are the
constraints, each a constant and slopes whose sum must be at least 0. A *loss* is minus the profit,
and *work* is in seconds of a typical core.
"""

import math

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._solve import WARM_WORK, Found, Rounding, Strategy
from exactune.pricing._solvers._branch_and_bound import best_on_segment
from exactune.pricing._solvers._formulation import Formulation

# The work of a line, and its further work for each buyer and option.
_LINE_WORK = 4e-4
_CHOICE_WORK = 5e-8
# A choice takes so many times as long in a market, where it depends on the earlier ones.
MARKET_EFFORT = 30
# A climb ends after this many lines per price without a gain.
_PATIENCE = 2
# A kick changes each price by up to about this share.
_KICK = 0.3
# The search has stalled after this many climbs without a new best.
_IDLE_CLIMBS = 30
# A multiple on a wall must not be lost to the rounding of floats.
_SLACK = 1e-6


class LocalSearch(Strategy):
    """Climbs along random lines while that pays, then kicks the best prices and climbs again."""

    # The present climb's point, that point's loss, and the number of lines searched so far.
    _counts: Floats
    _loss: float
    _lines: int

    def __init__(self, formulation: Formulation, start: Setting | None) -> None:
        self._formulation, self._problem = formulation, formulation.problem
        self._rounding, self._rng = Rounding(self._problem), np.random.default_rng(0)
        reduced, options = self._problem.reduced, formulation.catalogue.options
        self._most_units = max(map(max, options))
        effort = MARKET_EFFORT if formulation.buyers.largest_example > 1 else 1
        choices = len(formulation.buyers.values) * len(options)
        self.line_work = _LINE_WORK + _CHOICE_WORK * effort * choices
        self._best = Found(math.inf, start or reduced.setting(reduced.centre))
        self._climbs = self._last_gainful_climb = 0
        self._begin_climb(kick=0)

    def step(self) -> Found:
        """Search one more line, and return the best prices so far."""
        # A step that a check stops must draw the same line again.
        rng = np.random.default_rng([self._climbs, self._lines])
        found = self._best_along(self._direction(rng))
        self._lines += 1
        # An equal profit is taken too, which crosses plateaus.
        if found and found.loss <= self._loss:
            if found.loss < self._loss:
                self._last_gainful_line = self._lines
            if found.loss < self._best.loss:
                self._best, self._last_gainful_climb = found, self._climbs
            self._loss, self._counts = found.loss, self._rounding.counts_of(found.setting)
        if self._lines - self._last_gainful_line >= _PATIENCE * len(self._counts):
            self._climbs += 1
            self._begin_climb(self._rng.uniform(0, _KICK))
        self.work += self.line_work
        # The first stage, for which a proof may wait, ends with the first climb or `WARM_WORK`.
        self.is_warm = self._climbs > 0 or self.work >= WARM_WORK
        self.is_stalled = self._climbs - self._last_gainful_climb > _IDLE_CLIMBS
        return self._best

    def _begin_climb(self, kick: float) -> None:
        counts = self._rounding.counts_of(self._best.setting)
        kicked = counts * np.exp(kick * self._rng.standard_normal((1, len(counts))))
        self._counts, self._loss = self._rounding.rounded(kicked)[0], math.inf
        self._lines = self._last_gainful_line = 0

    def _direction(self, rng: np.random.Generator) -> Floats:
        """Return whole steps that change one price, trade two, or raise many together."""
        size, kind = len(self._counts), rng.random()
        direction, own = np.zeros(size), rng.integers(size)
        # The price `own` always moves. In 30% of the lines its neighbour moves too, in 20% a random
        # price, in 20% about half of all prices, and in the rest no other.
        if kind < 0.5:
            # A tariff's fee stands beside its unit price, at `own ^ 1`, and trades with several
            # units of that. The rate is drawn evenly on a log scale.
            other = (own ^ 1) % size if kind < 0.3 else rng.integers(size)
            direction[other] = rng.choice([-1, 1]) * int((self._most_units + 1) ** rng.random())
        elif kind < 0.7:
            direction[rng.random(size) < 0.5] = 1
        direction[own] = 1
        return direction

    def _best_along(self, direction: Floats) -> Found | None:
        """Return the best prices on a line through the present ones, if those are feasible."""
        rounding, counts = self._rounding, self._counts
        slopes = rounding.walls[:, 1:]
        # For each end of a range and each wall: the distance to it, and how a step changes that.
        room = np.r_[counts, rounding.sizes - counts, rounding.walls[:, 0] + slopes @ counts]
        rates = np.r_[direction, -direction, slopes @ direction]
        # The whole steps that fit backward and forward.
        back, on = (
            math.floor((room[leaves] / np.abs(rates[leaves])).min() + _SLACK)
            for leaves in (rates > _SLACK, rates < -_SLACK)
        )
        if back + on <= 0:
            return None
        ends = (rounding.setting(counts + n * direction) for n in (-back, on))
        found = best_on_segment(self._formulation, next(ends), next(ends), back + on)
        return found if found and self._problem.is_feasible(found.setting) else None
