"""What a family with a stepwise score provides: its algorithm, and each prepared example."""

import enum
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Floats, Setting
from exactune._runtime import OutOfReachError
from exactune._solve._problem import Algorithm
from exactune._solve._request import Request
from exactune.geometry.internal import (
    Cells,
    LatticeLines,
    ReducedSpace,
    Space,
    empty_map,
    locate_floats,
    narrowed,
)

# A map holds whole numbers only. A plain run on a boundary may fall between them.
Cost: TypeAlias = int | Fraction

# Costs at the numbered points of a grid, run-length encoded: each run's first point, and its cost.
Runs: TypeAlias = tuple[NDArray[np.int64], NDArray[Any]]

# The work of one cell's geometry, in counted seconds. It doubles with each free parameter.
_WORK_PER_CELL = 2.5e-6


class Detail(enum.Enum):
    """How much of an example's cells a map keeps."""

    # Neighbouring cells of one cost may be one leaf. That is enough to find the optimum.
    COSTS = enum.auto()
    # Every cut is kept.
    CUTS = enum.auto()
    # The partition of this example alone, which need not be a tree of cuts.
    CELLS = enum.auto()


@dataclass(frozen=True)
class ExampleMap:
    """An example's cost on every cell: the number that the cell holds, over `denominator`."""

    cells: Cells
    denominator: int = 1
    # If not 0, a cell holds its cost times 2 to this power, rounded down.
    fraction_bits: int = 0

    @property
    def is_stepwise(self) -> bool:
        """False in a subclass whose cost changes within a cell."""
        return True

    @property
    def is_a_tree(self) -> bool:
        """Whether the map can be part of a native sum of maps."""
        return self.is_stepwise and isinstance(self.cells, _native.CostMap)

    @property
    def tree(self) -> _native.CostMap:
        assert isinstance(self.cells, _native.CostMap), "only `Detail.CELLS` gives anything else"
        return self.cells

    @property
    def least(self) -> Cost | float:
        """A cost that no cell beats."""
        return self.as_cost(self.tree.least) if self.is_a_tree else -math.inf

    def as_cost(self, number: int) -> Cost:
        """Turn the whole number that a cell holds into its exact cost."""
        if self.fraction_bits:
            return _native.unrounded(number, self.fraction_bits)
        return number if self.denominator == 1 else Fraction(number, self.denominator)

    def scores_at(self, points: Floats, score_per_cost: Cost) -> Floats:
        """Return the score at many points, in floats."""
        leaves, which = locate_floats(self.cells, points)
        top, bottom = score_per_cost.numerator, score_per_cost.denominator * self.denominator
        return np.array([self.cells.cost(leaf) * top / bottom for leaf in leaves])[which]


class Instance(ABC):
    """One example, ready to run. Its score is a constant times a cost, to be minimised."""

    # The score of a cost of 1: negative if a higher score is better, 0 with nothing to score.
    score_per_cost: Fraction
    # A cost that no setting can beat, which may be minus infinity.
    ideal_cost: int | float
    # If not 0, a cost is a fraction times 2 to this power, and a map holds it rounded down.
    fraction_bits = 0
    # The work of one setting among those of `costs`, as `Effort` counts it.
    run_work: float

    @abstractmethod
    def cost(self, setting: Setting, check: Check) -> Cost:
        """Run the plain algorithm."""

    def costs(self, settings: Sequence[Setting], check: Check) -> Sequence[Cost]:
        """Run the plain algorithm at many settings, which a family may do faster together."""
        costs = []
        for setting in settings:
            check()
            costs.append(self.cost(setting, check))
        return costs

    def statistics(self, cost: Any) -> Sequence[Any]:
        """Return the numbers that are added up over the examples, for one cost or many."""
        return (cost,)

    @abstractmethod
    def outcome(self, setting: Setting, check: Check) -> object:
        """Return what the plain algorithm produces, which must be constant on each of its cells."""

    @property
    def map_size(self) -> float:
        """A guess of the work of its map, which only matters in ratio to the other examples'."""
        return 1


class WholeCostInstance(Instance):
    """An instance whose cost on a cell is a whole number, so that it can fill a map directly."""

    @abstractmethod
    def fill_map(
        self, reduced: ReducedSpace, into: _native.CostMap, check: Check, most_work: float
    ) -> None:
        """Cut the empty map `into` until the cost is constant on each leaf.

        `check` watches the map's cells, so `most_work` only limits any work that comes before them.
        """

    def cell_work(self, reduced: ReducedSpace) -> float:
        """Estimate the work that each cell of its map takes, as `Effort` counts work."""
        return _WORK_PER_CELL * 2.0 ** len(reduced.free)

    def cells(self, reduced: ReducedSpace, check: Check) -> Cells:
        """Return the partition of this example alone."""
        return self.map(reduced, Detail.CUTS, check).cells

    def map(
        self,
        reduced: ReducedSpace,
        detail: Detail,
        check: Check,
        count: Callable[[int], None] | None = None,
        most_work: float = math.inf,
    ) -> ExampleMap:
        """Find the cost on every cell, or raise `OutOfReachError` if that takes too much work.

        `count` may be told how many cells there are so far.
        """
        if detail is Detail.CELLS:
            return ExampleMap(self.cells(reduced, check), fraction_bits=self.fraction_bits)
        tree = empty_map(reduced, collapse=detail is Detail.COSTS)
        most_cells = most_work / self.cell_work(reduced)

        def count_cells() -> None:
            if count:
                count(tree.cells_found)
            if tree.cells_found > most_cells:
                raise OutOfReachError

        def count_and_check() -> None:
            count_cells()
            check()

        self.fill_map(reduced, tree, count_and_check, most_work)
        # The clock decides when the checks come, so it must not matter whether one did.
        count_cells()
        return ExampleMap(tree, fraction_bits=self.fraction_bits)


class LineScorer(ABC):
    """Finds an instance's costs on whole lines of multiples, sooner than by running each."""

    @abstractmethod
    def __call__(self, instance: Any, check: Check) -> Runs:
        """Return the instance's costs on all the lines."""

    @abstractmethod
    def work(self, instances: Sequence[Any], check: Check) -> float:
        """Forecast the work for these instances, from counts alone."""


class StepwiseAlgorithm(Algorithm):
    """An algorithm whose score on each example is constant on each cell of a map."""

    # Whether several threads may run the algorithm at once.
    is_thread_safe = True
    # The number of settings that `Instance.costs` runs in hardly more time than one.
    batch_size = 1
    # The default work for all maps together. One after another is steady progress, which may go on.
    most_mapping_work = math.inf
    # Whether the algorithm has a `line_scorer`.
    scores_lines = False
    # Whether the loss is the ratio of the totals of two `Instance.statistics`, and not a mean.
    is_pooled = False

    @property
    def statistic_count(self) -> int:
        """The number of `Instance.statistics`."""
        return 2 if self.is_pooled else 1

    @property
    def ties_can_help(self) -> bool:
        """False if the worst of tied results counts, so that no face beats the cells beside it."""
        return True

    def for_examples(self, examples: Sequence[Any]) -> Self:
        """Return this algorithm with its data-dependent defaults resolved."""
        return self

    def searched_space(self, request: Request) -> Space:
        return narrowed(self.space, request.limits, request.where)

    def baselines(self) -> dict[str, Setting]:
        """Return the settings that people use without tuning. What they leave out is tuned."""
        return {}

    def line_scorer(self, reduced: ReducedSpace, lines: LatticeLines) -> LineScorer | None:
        return None

    def patience(self, steps: Mapping[str, Fraction]) -> float:
        """Return the factor on the work that a search of these steps' multiples is allowed."""
        return 1

    def check_examples(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Quickly refuse examples of the wrong kind or size, to be run or mapped on `threads`."""

    @abstractmethod
    def instance(self, example: Any, index: int, method: str = "auto") -> Instance:
        """Do the work on one example that no parameter affects."""

    @abstractmethod
    def cache_content(self, example: Any) -> object:
        """Return what the example's map depends on, apart from the space, for a cache key.

        None or an `Uncacheable` keeps the map out of the cache.
        """
