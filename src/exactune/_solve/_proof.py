"""A search for the optimum, as the course of a run sees it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from exactune._numbers import Setting


class Scored(NamedTuple):
    """A setting with its score."""

    setting: Setting
    score: Fraction


class Outlook(NamedTuple):
    """A running proof's progress.

    Scores are floats here, as they only steer the sharing of time.
    """

    bound: float
    best: float | None = None
    # While it works through the examples one by one, the share that is done or in hand.
    share_of_examples: float | None = None
    # Whether it is known from the start to be far too large.
    is_hopeless: bool = False


@dataclass(frozen=True)
class Claim:
    """What a proof has found when it ends or is stopped. A plain run has yet to confirm it."""

    # No searched setting scores better than both this and the claimed setting.
    bound: Fraction | float
    # Ways to type the best setting, the shortest first. There are none if nothing was found.
    settings: Iterable[Setting] = ()
    # The least and the greatest score that a plain run may give there. Settings that promise
    # nothing are a last resort.
    promised: tuple[Fraction | float, Fraction | float] = (-math.inf, math.inf)
    # Whether the score is known to hold all around the setting.
    is_inside_a_cell: bool = False

    def promised_loss(self, sign: int) -> Fraction | float:
        """Return the worst score that is promised, times the sign that makes it a loss."""
        return max(sign * score for score in self.promised)


class Proof(ABC):
    """A search that ends with the best setting, and has a true bound wherever it is stopped."""

    # Otherwise `run` does nothing, and the bound is one that needs no search.
    can_finish = True
    # A score that is known from elsewhere. What cannot beat it needs only a true bound.
    rival: Fraction | None = None

    @abstractmethod
    def run(self) -> None:
        """Search until the end. The runner's `check`, which it calls often, raises to stop it."""

    @abstractmethod
    def outlook(self) -> Outlook:
        """Report the progress quickly. This is called from within the checks of `run`."""

    @abstractmethod
    def conclude(self) -> Claim:
        """Return at once what is known, whether `run` ended, was stopped or never began."""
