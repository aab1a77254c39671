"""What a family of algorithms must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Protocol, TypeAlias

from exactune import _native
from exactune._numbers import Setting
from exactune.geometry._frame import Frame
from exactune.geometry._space import Space

# Long work calls this now and then. It raises when the work is to stop.
Check: TypeAlias = Callable[[], None]


class Instance(Protocol):
    """One example, ready to run. Its score is a constant times a whole cost, to be minimised."""

    @property
    def score_per_cost(self) -> Fraction:
        """Negative in a family where a higher score is better."""

    @property
    def ideal_cost(self) -> int:
        """A cost that no setting can beat."""

    def cost(self, setting: Setting, check: Check) -> int:
        """Run the plain algorithm."""

    def outcome(self, setting: Setting, check: Check) -> object:
        """What the plain algorithm produces. It must be constant on each cell of the map."""

    def fill_map(self, frame: Frame, into: _native.CostMap, check: Check) -> None:
        """Find the cost on every cell of the space."""


class Family(ABC):
    """An algorithm with parameters, and the score of its result."""

    _space: Space
    # What the command line calls the score.
    _score_name: str

    @abstractmethod
    def _baselines(self) -> dict[str, Setting]:
        """The settings that people use without tuning."""

    @abstractmethod
    def _check(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Quickly refuse examples of the wrong kind or size, to be run or mapped on `threads`."""

    @abstractmethod
    def _prepare(self, example: Any, index: int) -> Instance:
        """Do the work on one example that no parameter affects."""

    @abstractmethod
    def _apply(self, data: Any, setting: Setting, **options: Any) -> Any:
        """Run the algorithm on new data."""


def never_stop() -> None:
    """The check for work that only Ctrl-C may stop."""
