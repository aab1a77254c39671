"""What a way of looking for good settings owes to the primal heuristic."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from exactune._numbers import Setting

# The most work that a first stage should take.
WARM_WORK = 0.15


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
