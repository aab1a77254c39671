"""The two kinds of search: a `Solver` proves, and a `Strategy` only looks for good settings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, Self

from exactune import _native
from exactune._numbers import Setting, as_float
from exactune.geometry.internal import ReducedSpace, short_decimals

# A map that keeps only costs hides the cuts between equal cells, and a short decimal can fall on
# one, where a tie may cost something else. The next decimal is then tried.
_DECIMALS_TRIED = 8
# The most work that a first stage should take.
WARM_WORK = 0.15


def settings_in(reduced: ReducedSpace, cell: _native.Polytope) -> Iterable[Setting]:
    """Return a few short decimals inside a cell, the shortest first."""
    return map(reduced.setting, islice(short_decimals(cell), _DECIMALS_TRIED))


class Scored(NamedTuple):
    """A setting with its score."""

    setting: Setting
    score: Fraction


class Progress(NamedTuple):
    """How far a running solver is. The scores are floats, as they only steer the use of time."""

    bound: float
    # The score of the best setting so far.
    incumbent: float | None = None
    # While the solver works through a list, such as the examples, the share that is done or begun.
    share_done: float | None = None


@dataclass(frozen=True)
class Solution:
    """What a solver has found when it ends or is stopped. A plain run has yet to confirm it."""

    # No searched setting scores better than both this bound and the solution.
    bound: Fraction | float
    # Ways to type the best setting, the shortest first. There are none if nothing was found.
    settings: Iterable[Setting] = ()
    # The least and the greatest score that a plain run may give at those settings. Settings that
    # promise nothing are a last resort.
    promised: tuple[Fraction | float, Fraction | float] = (-math.inf, math.inf)
    # Whether the score is known to hold all around the setting.
    is_inside_a_cell: bool = False

    @classmethod
    def at(cls, best: Scored) -> Self:
        """Return the solution that one setting is the best of all."""
        return cls(best.score, [best.setting], (best.score, best.score))

    @classmethod
    def in_cell(
        cls, reduced: ReducedSpace, cell: _native.Polytope, score: Fraction, bound: Fraction | float
    ) -> Self:
        """Return the solution that short decimals inside a cell have this score."""
        return cls(bound, settings_in(reduced, cell), (score, score), is_inside_a_cell=True)

    def promised_loss(self, sign: int) -> Fraction | float:
        """Return the worst score that is promised, times the sign that makes it a loss."""
        return max(sign * score for score in self.promised)


class Solver(ABC):
    """A search that ends with the best setting, and has a true bound wherever it is stopped."""

    # A solver that cannot finish does nothing in `run`, and only supplies a bound.
    can_finish = True

    @abstractmethod
    def run(self) -> None:
        """Search until the end. The runner's `check`, which is called often, raises to stop it."""

    @abstractmethod
    def progress(self) -> Progress:
        """Report the progress quickly. The course calls this from within the checks of `run`."""

    @abstractmethod
    def solution(self) -> Solution:
        """Return at once what is known, whether `run` ended, was stopped or never began."""


class DirectSolver(Solver):
    """A solver for a method that gives the whole solution at its end, and nothing before.

    Until then, and for ever if there is no method, the bound is the `ideal` score.
    """

    def __init__(self, ideal: Fraction | float, method: Callable[[], Solution] | None) -> None:
        self._solution, self._method = Solution(ideal), method
        self.can_finish = method is not None

    def run(self) -> None:
        if self._method:
            self._solution = self._method()

    def progress(self) -> Progress:
        return Progress(as_float(self._solution.bound))

    def solution(self) -> Solution:
        return self._solution


class Found(NamedTuple):
    """A feasible setting, and its loss in floats, which is infinite if it is yet to be run."""

    loss: float
    setting: Setting


class Strategy(ABC):
    """A search in short steps, whose path depends on the problem alone.

    The path never depends on the clock, the threads, the cache or the time limit, and never ends.
    """

    # The work so far, in seconds of a typical core. It is estimated from counts, never timed.
    work = 0.0
    # Whether the first stage has ended. That stage is short, as every proof may wait for it.
    is_warm = False
    # Whether more work is unlikely to find a better setting.
    is_stalled = False
    # Whether its settings miss the boundaries between cells, unless a step forces them there.
    avoids_ties = True

    @abstractmethod
    def step(self) -> Found | None:
        """Work for a moment, and return any setting that may be the best so far.

        If one of the runner's checks raises, the next call must make the same step again.
        """
