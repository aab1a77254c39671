"""When a proof is given up.

*Work* is in seconds of a typical core. It is estimated from counts and never timed, so a run ends
at the same place on any machine, however busy, and on any number of threads.
"""

import bisect
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from exactune._runtime import OutOfReachError
from exactune._solve._solver import Scored

# The work that one unit of a native search's own count stands for.
NATIVE_WORK = 1e-8

# The most work for all branch-and-bound searches of one proof, in the inside and on the faces.
_MOST_WORK = 45
# A search's start says little of its end, so no forecast ends it before it has done this much.
_TRIAL_WORK = 4
# After the proof is given up, the faces get this much work to be bounded in.
_CLOSING_WORK = 3
# A proof that is quicker than this would not make up for the heuristic's first stage.
_WORK_BEFORE_WARM_START = 2
# A search runs in pieces, each of this share of its work so far, and is judged after each.
_PIECE_SHARE = 0.2
_LEAST_PIECE = 0.01
# Short pieces slow a search a little, and only a time limit needs their early forecasts.
_LEAST_PIECE_BY_DEFAULT = 0.6
# The forecast goes by the bound's fall while the work grew by this factor.
_LOOK_BACK = 4
# Once the gap is this small a share of the bound's whole fall, a search counts as half done.
_NEARLY_CLOSED = 0.05
# The most work for the map of an only example, and the least that any example is allowed.
_MOST_MAP_WORK = 30
_LEAST_MAP_WORK = 3
# The most work for scoring all multiples of a step.
_MOST_GRID_WORK = 35


class Standing(NamedTuple):
    """How far a branch-and-bound is, which maximises a merit."""

    is_over: bool
    work: float
    bound: float
    # The bound at which the search ends: the best merit so far, plus any gap.
    goal: float


class Effort:
    """The work that one proof has done and still needs. By default it is never given up."""

    def __init__(
        self,
        *,
        may_give_up: bool = False,
        most_work: float | None = None,
        warm_start: Callable[[], Scored | None] | None = None,
    ) -> None:
        """`warm_start` returns the heuristic's first good setting, if that beats the baselines."""
        self._most_work = (most_work or _MOST_WORK) if may_give_up else math.inf
        # A fold has far less work than a proof, and its pieces and its closing shrink alike.
        self._scale = min(most_work / _MOST_WORK, 1) if most_work else 1
        self._warm_start = warm_start
        self.done = 0.0
        # The forecast of the work that the running search still needs.
        self.needed = 0.0
        # What `warm_start` has returned, once the proof has gone on long enough to call it.
        self.incumbent: Scored | None = None

    @property
    def work_left(self) -> float:
        return self._most_work - self.done

    def pursue(self, advance: Callable[[float], Standing]) -> None:
        """Run a search to its end, or raise `OutOfReachError`. `advance` does so much work."""
        before, work, works, bounds = self.done, 0.0, list[float](), list[float]()
        least = self._scale * _LEAST_PIECE_BY_DEFAULT if self._most_work < math.inf else 0
        while True:
            piece = max(_PIECE_SHARE * work, least, _LEAST_PIECE) if works else _LEAST_PIECE
            is_over, work, bound, goal = advance(piece)
            self.done = before + work
            if is_over:
                self.needed = 0
                return
            works.append(work)
            bounds.append(bound)
            self.needed = _forecast(works, bounds, goal)
            if self.work_left < (self.needed if work > _TRIAL_WORK else 0):
                raise OutOfReachError
            if self._warm_start and self.done > _WORK_BEFORE_WARM_START:
                self.incumbent, self._warm_start = self._warm_start(), None

    def undertake(self, work: float, patience: float = 1) -> None:
        """Count the forecast work of a grid search, or raise `OutOfReachError` before it starts.

        `patience` multiplies the work that is allowed.
        """
        if self._most_work < math.inf and work > patience * min(self.work_left, _MOST_GRID_WORK):
            raise OutOfReachError
        self.done += work

    def wind_up(self) -> None:
        """Allow only the work that a true bound needs, since the search has been stopped."""
        self._warm_start = None
        if self._most_work < math.inf:
            self._most_work = self.done + self._scale * _CLOSING_WORK

    def map_allowances(self, sizes: Sequence[float], in_all: float) -> list[float]:
        """Return the most work for each example's map, given guesses of their ratios.

        Maps of equal size differ widely, and an allowance falls only as the square root of its
        share. Half of a finite `in_all` is dealt out by size, and half equally.
        """
        if self._most_work == math.inf:
            return [math.inf] * len(sizes)
        shares = np.divide(sizes, sum(sizes))
        own = np.maximum(_MOST_MAP_WORK * np.sqrt(shares), _LEAST_MAP_WORK)
        return list(map(float, np.minimum(own, in_all * (shares + 1 / max(len(sizes), 1)) / 2)))


def _forecast(works: Sequence[float], bounds: Sequence[float], goal: float) -> float:
    """Return the work still needed, if each doubling of it lowers the bound as much as of late."""
    work, gap = works[-1], max(bounds[-1] - goal, 0)
    then = max(bisect.bisect(works, work / _LOOK_BACK) - 1, 0)
    fall = bounds[then] - bounds[-1]
    needed = math.inf
    # The work must grow by its recent factor gap / fall more times. From 30 on, that means never.
    if 0 < works[then] < work and gap < 30 * fall < math.inf:
        needed = work * (math.pow(work / works[then], gap / fall) - 1)
    # Scores come in steps, so near the end the bound may stand still for long.
    first = next(filter(math.isfinite, bounds), -math.inf)
    return min(needed, work) if gap <= _NEARLY_CLOSED * (first - bounds[-1]) else needed
