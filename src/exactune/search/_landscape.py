"""The score as the search for good settings sees it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction

from exactune._numbers import Setting


class Landscape(ABC):
    """The loss, which is the score or its negative, in floats. No proof rests on it."""

    # Only multiples of these are tried. It has each parameter that varies.
    steps: Mapping[str, Fraction] | None = None
    # About how many single settings can be tried in the time of one line search.
    points_per_line = 0

    @abstractmethod
    def loss(self, setting: Setting) -> float: ...

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        """Search a segment exactly, and return the best share of the way and the loss there.

        None stands for a segment that cannot be searched so.
        """
        return None
