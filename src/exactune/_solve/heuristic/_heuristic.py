"""The search for good settings, one short step at a time."""

import math
import time
from fractions import Fraction
from functools import cached_property

from exactune._numbers import Setting, as_float
from exactune._solve._problem import Problem
from exactune._solve._solver import Scored, Strategy
from exactune._solve.heuristic._evolution import EvolutionStrategy
from exactune._solve.heuristic._rounding import Rounding

# The default budget, in counted seconds of a typical core.
_MOST_WORK = 4
# Gains come ever more rarely. So the default search also ends once it has gone without one for as
# many steps as came before the last, and this many more.
_IDLE_STEPS = 50
# Losses that agree to this many digits are equal, whichever way they were added up.
_SIGNIFICANT = 12


class PrimalHeuristic:
    """Drives a strategy on a problem, and keeps the best setting.

    Nothing is set up until the first step, which an easy problem never takes.
    """

    def __init__(self, problem: Problem, start: Scored | None) -> None:
        self._problem, self._start = problem, start
        self.seconds = 0.0
        self.least_loss = _rounded(problem.loss(start.score)) if start else math.inf
        # Whether the first stage has ended, and whether the default budget is used up.
        self.is_warm = self.is_spent = False
        self._steps = self._last_gainful_step = 0
        self._best: Setting | None = None
        self._best_when_warm: Setting | None = None

    def step(self) -> float:
        """Take one step, and return its seconds. If a check stops it, it is taken again later."""
        began = time.monotonic()
        try:
            found = self._strategy.step()
        finally:
            self.seconds += (seconds := time.monotonic() - began)
        self._steps += 1
        if found and _rounded(found.loss) < self.least_loss:
            self.least_loss, self._best = _rounded(found.loss), found.setting
            self._last_gainful_step = self._steps
        is_idle = self._best is not None and self._steps > 2 * self._last_gainful_step + _IDLE_STEPS
        self.is_spent |= is_idle or self._strategy.is_stalled or self.work >= _MOST_WORK
        if not self.is_warm:
            self._best_when_warm = self._best
            self.is_warm = self._strategy.is_warm or self.is_spent
        return seconds

    @property
    def work(self) -> float:
        """The work so far, in seconds of a typical core. It is counted, never timed."""
        return self._strategy.work

    def warm_start(self) -> Setting | None:
        """Finish the first stage, and return its best setting if that beats the start.

        Later steps do not change the answer, so a proof that starts from it is repeatable.
        """
        while not self.is_warm:
            self._problem.runner.check()
            self.step()
        return self._best_when_warm

    @property
    def avoids_ties(self) -> bool:
        """Whether the strategy's settings can be taken to lie inside cells, and not on ties."""
        return self._strategy.avoids_ties and not self.rounding.has_steps

    @property
    def has_a_setting(self) -> bool:
        return self._best is not None or self._start is not None

    def has_reached(self, loss: float) -> bool:
        return self.least_loss <= _rounded(loss)

    def best_unless(self, loss: Fraction | float) -> Setting | None:
        """Return the best setting if it beats the start and this loss, or if there is no other."""
        if not self.has_a_setting and loss == math.inf:
            return self.rounding.any_setting()
        return self._best if self.least_loss < _rounded(loss) else None

    @cached_property
    def rounding(self) -> Rounding:
        return Rounding(self._problem)

    @cached_property
    def _strategy(self) -> Strategy:
        own = self._problem.objective.strategy(self._problem, self._start)
        return own or EvolutionStrategy(self._problem, self._start, self.rounding)


def _rounded(loss: Fraction | float) -> float:
    rounded = float(f"{as_float(loss):.{_SIGNIFICANT}g}")
    return math.inf if math.isnan(rounded) else rounded
