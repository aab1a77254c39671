"""One example of a family whose score is constant on each cell."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._numbers import Floats, Setting
from exactune.geometry._checks import MAX_CELLS, Check
from exactune.geometry._frame import Frame

# A map holds whole numbers only. A plain run on a boundary may fall between them.
Cost: TypeAlias = int | Fraction
Cells: TypeAlias = _native.CostMap | _native.SolutionCells | _native.CellList


class Instance(ABC):
    """One example, ready to run. Its score is a constant times a whole cost, to be minimised."""

    # Negative where a higher score is better, and zero if the example has nothing to score.
    score_per_cost: Fraction
    # A cost that no setting can beat, which may be minus infinity.
    ideal_cost: int | float
    # Whether the map's costs are those of the plain run.
    is_stepwise = True
    # If not 0, costs are fractions times 2 to this power, and a map holds them rounded down.
    fraction_bits = 0

    @abstractmethod
    def cost(self, setting: Setting, check: Check) -> Cost:
        """Run the plain algorithm."""

    def costs(self, settings: Sequence[Setting], check: Check) -> Sequence[Cost]:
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
        self.fill_map(frame, cost_map := empty_map(frame, collapse), check)
        return cost_map

    def unrounded(self, cost: int) -> Cost:
        return _native.unrounded(cost, self.fraction_bits) if self.fraction_bits else cost

    def mapped_scores(self, cost_map: _native.CostMap, points: Floats) -> Floats:
        """At many points, in floats."""
        leaves, which = locate_floats(cost_map, points)
        unit = self.score_per_cost
        scores = [cost_map.cost(leaf) * unit.numerator / unit.denominator for leaf in leaves]
        return np.array(scores)[which]

    def cells(self, frame: Frame, check: Check) -> Cells:
        """The partition of this example alone."""
        return self.map(frame, check, collapse=False)


def locate_floats(cells: Cells, points: Floats) -> tuple[list[int], NDArray[np.intp]]:
    """The leaves that hold any of the points, and for each point its place in that list."""
    found = np.frombuffer(_native.locate_floats(cells, np.ascontiguousarray(points)), dtype=np.intc)
    is_used = np.bincount(found) > 0
    return np.flatnonzero(is_used).tolist(), (is_used.cumsum() - 1)[found]


def empty_map(frame: Frame, collapse: bool) -> _native.CostMap:
    return _native.CostMap(frame.polytope, collapse=collapse, max_cells=MAX_CELLS)
