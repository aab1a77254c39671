"""The score as the search for good settings sees it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction

from exactune._numbers import Setting


class Landscape(ABC):
    """The loss, which is the score or its negative, in floats. No proof rests on it."""

    # Only multiples of these are tried. It has each parameter that varies.
    steps: Mapping[str, Fraction] | None = None
    # What is added to those multiples, for the parameters where that is not 0.
    offsets: Mapping[str, Fraction] = {}
    # Where single settings are far cheaper than lines, this many are tried before each climb.
    points_per_line = 0
    # So many settings take hardly longer than one, if `losses` gets them together.
    batch_size = 1

    @abstractmethod
    def loss(self, setting: Setting) -> float: ...

    def losses(self, settings: Sequence[Setting]) -> Sequence[float]:
        return list(map(self.loss, settings))

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        """Search a segment exactly, and return the best share of the way and the loss there.

        None stands for a segment that cannot be searched so.
        """
        return None
