"""What an objective supplies to be annealed, and to get a smooth fit and a stable setting.

The parameters are weights. Those of a *simplex* add up to 1. Those of a *box* each have a range of
their own, may have either sign, and matter only by their direction.
"""

from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactune import _native
from exactune._numbers import Floats
from exactune._solve._problem import Objective, Problem
from exactune.geometry.internal import Range

# Native code counts its work in ticks of about this many seconds.
TICK = 1.3e-9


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
    # A change so small that it hardly matters, by which a value may be rounded.
    precision: float


class Landscape(NamedTuple):
    """The score in floats, as the chains see it."""

    # The scorer takes the problem's parameters and then the followers, and gives minus the loss.
    scorer: _native.LineScorer
    # By example, about what the score changes by when its outcome changes.
    stakes: Floats
    followers: Sequence[Follower] = ()
    # How many such outcomes an example has, such as a query's places. They warm the posterior.
    outcomes_each: float = 1

    def grain(self, problem: Problem) -> float:
        """Return the mean stake, by the examples' weights. Temperatures are measured in it."""
        return float(np.average(self.stakes, weights=problem.shares)) or 1


class LandscapeObjective(Objective):
    """An objective with a native line scorer. These methods take the problem's `profile`."""

    @abstractmethod
    def landscape(self, problem: Problem) -> Landscape:
        """Build the line scorer."""

    @abstractmethod
    def smooth_fit(self, problem: Problem) -> Floats:
        """Return the weights that are best for a smooth stand-in for the score.

        They need not respect the limits, constraints or steps, and a box's may have any size.
        """

    def spreads(self, problem: Problem) -> Floats | None:
        """For a box, return how much each weight's feature varies within an example, above 0."""
        return None
