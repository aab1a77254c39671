"""What a family of algorithms must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from exactune import _native
from exactune._numbers import Number, Setting
from exactune.geometry._frame import Frame
from exactune.geometry._space import Space

# Long work calls this now and then. It raises when the work is to stop.
Check: TypeAlias = Callable[[], None]


MAX_CELLS = 1_000_000

Cells: TypeAlias = _native.CostMap | _native.SolutionCells


class Instance(ABC):
    """One example, ready to run. Its score is a constant times a whole cost, to be minimised."""

    # Negative where a higher score is better, and zero if the example has nothing to score.
    score_per_cost: Fraction
    # A cost that no setting can beat.
    ideal_cost: int

    @abstractmethod
    def cost(self, setting: Setting, check: Check) -> int:
        """Run the plain algorithm."""

    def costs(self, settings: Sequence[Setting], check: Check) -> list[int]:
        """The same at many settings, which a family may do faster together."""
        costs = []
        for setting in settings:
            check()
            costs.append(self.cost(setting, check))
        return costs

    @abstractmethod
    def outcome(self, setting: Setting, check: Check) -> object:
        """What the plain algorithm produces. It must be constant on each of the `cells`."""

    @abstractmethod
    def fill_map(self, frame: Frame, into: _native.CostMap, check: Check) -> None:
        """Find the cost on every cell of the space."""

    def map(self, frame: Frame, check: Check, *, collapse: bool) -> _native.CostMap:
        cost_map = _native.CostMap(frame.polytope, collapse=collapse, max_cells=MAX_CELLS)
        self.fill_map(frame, cost_map, check)
        return cost_map

    def cells(self, frame: Frame, check: Check) -> Cells:
        """The partition of this example alone."""
        return self.map(frame, check, collapse=False)


class Family(ABC):
    """An algorithm with parameters, and the score of its result."""

    _space: Space
    # What the command line calls the score.
    _score_name: str

    def _for_examples(self, examples: Sequence[Any]) -> "Family":
        """This family, with whatever it leaves to the data decided."""
        return self

    def _setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """The user's parameters, checked to be ones that the algorithm can run with."""
        return self._space._setting(params, what)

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
