"""The C++ core. A form [b, a1, ...] means b + a.x, and a point [q, p1, ...] means p / q."""

import enum
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Row: TypeAlias = Sequence[int]
_Check: TypeAlias = Callable[[], None]
_Components: TypeAlias = Sequence[tuple[Linkage, NDArray[np.int64]]]

MAX_DIMENSION: int
GRID_BITS: int
MAX_POINTS: int
MAX_COMPONENTS: int
MAX_PRUNING_LABELS: int
FIRST_SUBSTITUTION: int

class Side(enum.Enum):
    zero = 0
    negative = 1
    positive = 2
    both = 3

class Polytope:
    def __init__(self, low: _Row, high: _Row, /) -> None: ...
    def side(self, form: _Row, /) -> Side: ...
    def cut(self, form: _Row, /) -> list[Polytope]: ...
    def vertices(self) -> list[list[int]]: ...
    def facets(self) -> list[list[int]]: ...
    def volume(self) -> tuple[int, int]: ...

def integer_arithmetic(a: int, b: int, /) -> list[int]: ...

class TooManyCellsError(Exception): ...

class CostMap:
    def __init__(self, space: Polytope, collapse: bool, max_cells: int) -> None: ...
    @property
    def least(self) -> int: ...
    def split(self, node: int, form: _Row, /) -> int: ...
    def finish(self, node: int, cost: int, /) -> None: ...
    def leaves(self) -> list[int]: ...
    def cost(self, leaf: int, /) -> int: ...
    def cell(self, leaf: int, /) -> Polytope: ...
    def locate(self, point: _Row, /) -> int: ...
    def locate_multiples(
        self, counts: NDArray[np.int64], steps: _Row, check: _Check, /
    ) -> list[int]: ...

class SolutionCells:
    def leaves(self) -> list[int]: ...
    def cost(self, leaf: int, /) -> int: ...
    def cell(self, leaf: int, /) -> Polytope: ...
    def locate(self, point: _Row, /) -> int: ...
    def fill_map(self, into: CostMap, check: _Check, /) -> None: ...

class MapSum:
    def __init__(self, maps: Sequence[CostMap], weights: _Row, /) -> None: ...
    def overlay(self, max_cells: int, check: _Check, /) -> CostMap: ...

class OptimumSearch:
    def __init__(self, sum: MapSum, max_queued: int) -> None: ...
    def run(self, gap: float, check: _Check, /) -> None: ...
    @property
    def best_cell(self) -> Polytope: ...
    @property
    def best_cost(self) -> int: ...
    @property
    def bound(self) -> int: ...

class Linkage(enum.Enum):
    single = 0
    complete = 1
    average = 2
    median_low = 3
    ward = 4

class Cut(enum.Enum):
    best = 0
    count = 1

class Dendrogram:
    def merges(self) -> list[tuple[int, int]]: ...
    def stop_at(self, count: int, /) -> list[int]: ...
    def errors(self, labels: Sequence[int], cut: Cut, /) -> int: ...

def link(points: int, components: _Components, weights: _Row, check: _Check, /) -> Dendrogram: ...
def map_errors(
    components: _Components,
    weights: Sequence[_Row],
    labels: Sequence[int],
    cut: Cut,
    into: CostMap,
    check: _Check,
    /,
) -> None: ...
def lane_counts() -> list[int]: ...

class Alignment:
    start_a: int
    start_b: int
    columns: str
    recovered: int

class AlignmentTask:
    def __init__(
        self,
        a: Sequence[int],
        b: Sequence[int],
        partners: Sequence[int],
        substitutions: Sequence[Sequence[int]],
        is_local: bool,
        ties_help: bool,
    ) -> None: ...
    def align(self, costs: _Row, check: _Check, /) -> Alignment: ...
    def costs_at(
        self, forms: Sequence[_Row], points: Sequence[_Row], lanes: int, check: _Check, /
    ) -> list[int]: ...
    def cells(
        self, forms: Sequence[_Row], space: Polytope, max_cells: int, lanes: int, check: _Check, /
    ) -> SolutionCells: ...

class PriceModel:
    def __init__(
        self,
        prices: Sequence[_Row],
        costs: _Row,
        options: Sequence[_Row],
        low: _Row,
        high: _Row,
        constraints: Sequence[_Row],
        is_real: bool,
        ties_help: bool,
    ) -> None: ...

class PriceSearch:
    def __init__(
        self,
        model: PriceModel,
        values: NDArray[np.int64],
        columns: _Row,
        weights: NDArray[np.int64],
        supply: tuple[_Row, _Row, int] | None,
        gap: float,
        max_bytes: int,
    ) -> None: ...
    def consider(self, point: _Row, profit: int, /) -> None: ...
    def run(self, check: _Check, max_work: int, /) -> None: ...
    @property
    def best(self) -> tuple[list[int], int] | None: ...
    @property
    def bound(self) -> float: ...

class TariffSweep:
    def __init__(
        self,
        values: NDArray[np.int64],
        weights: NDArray[np.int64],
        top_value: int,
        step: int,
        unit_cost: int,
        ends: _Row,
        ties_help: bool,
    ) -> None: ...
    def run(self, check: _Check, /) -> None: ...
    @property
    def best(self) -> list[int] | None: ...
