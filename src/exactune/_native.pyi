"""The C++ core. A form [b, a1, ...] means b + a.x, and a point [q, p1, ...] means p / q."""

import enum
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias, type_check_only

import numpy as np
from numpy.typing import NDArray

_Row: TypeAlias = Sequence[int]
_Check: TypeAlias = Callable[[], None]
# The points; each component's linkage, distances, missing distance and least reach of its grid;
# whether metrics are mixed; and the CSR indices of any listed pairs.
_Input: TypeAlias = tuple[int, Sequence[tuple[Linkage, Any, float, float]], bool, Any]

MAX_DIMENSION: int
GRID_BITS: int
MAX_LISTED_PAIRS: int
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

def maximize(
    objective: _Row, low: _Row, high: _Row, constraints: Sequence[_Row], /
) -> list[int] | None: ...
def integer_arithmetic(a: int, b: int, /) -> list[int]: ...

class TooManyCellsError(Exception): ...

def find_inside(forms: Sequence[_Row], dimension: int, /) -> list[int] | None: ...
def find_facets(forms: Sequence[_Row], inside: _Row, check: _Check, /) -> list[int]: ...

class CutCells:
    def __len__(self) -> int: ...
    def bounds(self, cell: int, /) -> list[tuple[int, int]]: ...

def cut_cells(
    space: Polytope, forms: Sequence[_Row], max_cells: int, check: _Check, /
) -> CutCells: ...

class WalkedArrangement:
    def __len__(self) -> int: ...
    def facets(self, cell: int, /) -> list[list[int]]: ...
    def neighbours(self, cell: int, /) -> list[int]: ...

def walk_arrangement(
    forms: Sequence[_Row], walls: Sequence[_Row], start: _Row, max_cells: int, check: _Check, /
) -> WalkedArrangement: ...
def unrounded(cost: int, bits: int, /) -> Fraction: ...

class CostMap:
    def __init__(self, space: Polytope, collapse: bool, max_cells: int) -> None: ...
    @property
    def least(self) -> int: ...
    @property
    def cells_found(self) -> int: ...
    def split(self, node: int, form: _Row, /) -> int: ...
    def finish(self, node: int, cost: int, /) -> None: ...
    def outline(self) -> list[int | list[int]]: ...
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

class CellList:
    def __init__(self, space: Polytope, max_cells: int, /) -> None: ...
    def add_region(self, forms: Sequence[_Row], cost: int, /) -> None: ...
    def add_by_probing(
        self, routine: Callable[[list[int]], Sequence[_Row]], check: _Check, /
    ) -> None: ...
    def add_sum(self, lists: Sequence[CellList], weights: _Row, check: _Check, /) -> None: ...
    def add_by_dag(
        self,
        recurrence: Sequence[Sequence[tuple[int, _Row, int]]],
        cost_per_tie: int,
        check: _Check,
        /,
    ) -> None: ...
    def leaves(self) -> list[int]: ...
    def cost(self, leaf: int, /) -> int: ...
    def cell(self, leaf: int, /) -> Polytope: ...
    def locate(self, point: _Row, /) -> int: ...
    def adjacency(self, check: _Check, /) -> list[list[int]]: ...

def locate_floats(
    cells: CostMap | SolutionCells | CellList, points: NDArray[np.float64], /
) -> bytes: ...

class MapSum:
    def __init__(self, terms: Sequence[tuple[CostMap, int | Fraction, int]], /) -> None: ...
    def overlay(self, max_cells: int, check: _Check, /) -> CostMap: ...

# A search that maximises a merit.
class _BranchAndBound:
    # Returns whether any regions are left. After an exception, a later call goes on.
    def run(self, threads: int, check: _Check, work: int = ...) -> bool: ...
    # Spares the regions that cannot reach this merit, in floats.
    def set_cutoff(self, merit: float, /) -> None: ...
    # Before the search has started, it knows no bound.
    @property
    def has_started(self) -> bool: ...
    @property
    def work(self) -> int: ...

# A search whose answers are cells.
@type_check_only
class CellSearch(_BranchAndBound):
    # The best cell's merit so far, and the most that a region not yet ruled out may have.
    @property
    def incumbent(self) -> Fraction | None: ...
    @property
    def bound(self) -> Fraction | None: ...
    # The incumbent and a bound on all cells, quickly, as multiples of `merit_unit`.
    @property
    def in_floats(self) -> tuple[float | None, float]: ...
    @property
    def merit_unit(self) -> Fraction: ...
    # Both need an incumbent. The centre is a point that has its merit, led by its denominator.
    @property
    def centre(self) -> list[int]: ...
    def cell(self, check: _Check, /) -> Polytope: ...

class MapSearch(CellSearch):
    def __init__(self, sum: MapSum, gap: float, max_bytes: int = ...) -> None: ...

class _Undecided:
    def search(self, space: Polytope, variables: Sequence[_Row], gap: float, /) -> CellSearch: ...
    def fill_map(
        self, into: CostMap, variables: Sequence[_Row], check: _Check, /
    ) -> list[Fraction]: ...

class Metric:
    def __init__(
        self,
        totals: _Row,
        gains: Sequence[_Row],
        sizes: Sequence[_Row],
        is_a_correlation: bool,
        requirements: Sequence[_Row],
        /,
    ) -> None: ...
    def ideal_merit(self) -> Fraction: ...

def best_cuts(
    metric: Metric,
    rows: NDArray[np.uint64],
    places: NDArray[np.int64],
    spans: Sequence[Sequence[int]],
    check: _Check,
    /,
) -> tuple[list[int], Fraction]: ...

class ArgmaxRule(_Undecided):
    def __init__(
        self, metric: Metric, rows: NDArray[np.uint64], scores: NDArray[np.int64], /
    ) -> None: ...

class MixedCuts(_Undecided):
    def __init__(
        self, metric: Metric, rows: NDArray[np.uint64], scores: NDArray[np.int64], /
    ) -> None: ...

class Linkage(enum.Enum):
    single = 0
    complete = 1
    average = 2
    median_low = 3
    ward = 4
    centroid = 5

class Cut(enum.Enum):
    best = 0
    count = 1
    threshold = 2

class Loss(enum.Enum):
    hamming = 0
    ari = 1
    pair_f1 = 2
    pooled_pair_f1 = 3

class Scoring:
    def __init__(self, labels: _Row, cut: Cut, loss: Loss, fraction_bits: int, /) -> None: ...

class Mix:
    def __init__(self, weights: Sequence[_Row], threshold: _Row, /) -> None: ...

class Dendrogram:
    @property
    def heights(self) -> list[Fraction]: ...
    def merges(self) -> list[tuple[int, int]]: ...
    def cut(self, highest: Fraction | None, clusters: int, /) -> Dendrogram: ...
    def clusters(self) -> list[int]: ...
    def loss(self, scoring: Scoring, /) -> Fraction: ...
    def loss_steps(
        self, scoring: Scoring, unit: Fraction | int, check: _Check, /
    ) -> list[tuple[Fraction, Fraction]]: ...

class TooManyPointsError(Exception): ...

class RoundedExample:
    def only(self, components: Sequence[bool], /) -> RoundedExample: ...

class RoughExample:
    def __init__(
        self, example: RoundedExample, scoring: Scoring, factors: Sequence[float], across: int, /
    ) -> None: ...

class PairGraph:
    def __init__(
        self, blocks: Sequence[tuple[RoundedExample, Mix, _Row, Sequence[float], int]], mix: Mix, /
    ) -> None: ...

class PooledLoss:
    def __init__(self, loss: Loss, pools: Sequence[tuple[int, int, int, int]], /) -> None: ...

class PartSearch(CellSearch):
    def __init__(
        self,
        space: Polytope,
        pools: PooledLoss,
        graph: PairGraph | None,
        maps: Sequence[tuple[CostMap, int]],
        gap: float,
        /,
    ) -> None: ...

def is_reducible(linkages: Sequence[Linkage], /) -> bool: ...
def can_be_sparse(linkage: Linkage, /) -> bool: ...
def missed_bits(points: int, /) -> int: ...
def round_example(given: _Input, /) -> tuple[RoundedExample, list[tuple[int, int, int]]]: ...
def link(
    example: RoundedExample,
    weights: _Row,
    highest: Fraction | None,
    clusters: int,
    with_heights: bool,
    check: _Check,
    /,
) -> Dendrogram: ...
def link_in_floats(
    example: RoundedExample, weights: Sequence[float], clusters: int, check: _Check, /
) -> Dendrogram: ...
def cluster_blocks(
    given: _Input, blocks: Any, weigh: Callable[[list[int], int], Any], check: _Check, /
) -> list[int]: ...
def rough_steps(
    examples: Sequence[RoughExample], weights: Sequence[float], highest: float, check: _Check, /
) -> tuple[NDArray[np.float64], list[int]]: ...
def map_loss(
    example: RoundedExample,
    mix: Mix,
    scoring: Scoring,
    into: CostMap,
    cap: Fraction | None,
    check: _Check,
    /,
) -> list[int]: ...
def run_execution_tree(
    example: RoundedExample, mix: Mix, scoring: Scoring, into: CellList, check: _Check, /
) -> None: ...
def lane_counts() -> list[int]: ...

class Alignment:
    start_a: int
    start_b: int
    columns: str

class AlignmentMode(enum.Enum):
    GLOBAL = 0
    LOCAL = 1
    GLOCAL = 2

class CostLines:
    def __init__(
        self, firsts: NDArray[np.int64], stride: _Row, lengths: NDArray[np.int64], /
    ) -> None: ...

class AlignmentTask:
    def __init__(
        self,
        a: Sequence[int],
        b: Sequence[int],
        partners: Sequence[int],
        substitutions: Sequence[Sequence[int]],
        mode: AlignmentMode,
        has_two_pieces: bool,
        ties_help: bool,
    ) -> None: ...
    def align(self, costs: _Row, check: _Check, /) -> Alignment: ...
    def recovered(self, costs: _Row, check: _Check, /) -> int: ...
    def costs_at(
        self, forms: Sequence[_Row], points: Sequence[_Row], lanes: int, check: _Check, /
    ) -> list[int]: ...
    def runs_on_lines(
        self, lines: CostLines, lanes: int, check: _Check, /
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], int, int]: ...
    def solve_at(
        self, forms: Sequence[_Row], point: _Row, check: _Check, /
    ) -> tuple[list[int], int]: ...
    def cells(
        self,
        forms: Sequence[_Row],
        space: Polytope,
        max_cells: int,
        most_neighbours: float,
        lanes: int,
        check: _Check,
        /,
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
        ladders: Sequence[tuple[int, int]],
        least_served: int,
        compares_all_pairs: bool,
    ) -> None: ...

# A search whose answers are points, and whose merit is the total profit.
class PriceSearch(_BranchAndBound):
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
    def offer(self, point: _Row, profit: int, /) -> None: ...
    @property
    def incumbent(self) -> Fraction | None: ...
    # The incumbent's coordinates, led by their denominator. This needs an incumbent.
    @property
    def point(self) -> list[int]: ...
    # Infinite at the start, and minus infinity once nothing can beat the incumbent.
    @property
    def bound(self) -> float: ...

class TariffSweep:
    def __init__(
        self,
        values: NDArray[np.int64],
        weights: NDArray[np.int64],
        quantities: _Row,
        top_value: int,
        step: int,
        unit_cost: int,
        ends: _Row,
        ties_help: bool,
    ) -> None: ...
    def run(self, check: _Check, /) -> None: ...
    @property
    def best(self) -> list[int] | None: ...

class Counting(enum.Enum):
    every_hit = 0
    first_hit = 1
    hits_so_far = 2

class Collection:
    def __init__(
        self,
        scores: NDArray[np.int64],
        gains: NDArray[np.int64],
        starts: NDArray[np.int64],
        counting: Counting,
        discounts: _Row,
        /,
    ) -> None: ...
    def totals(self, weights: _Row, check: _Check, /) -> list[int]: ...
    def rankings(self, weights: _Row, most: int, check: _Check, /) -> bytes: ...
    def rough_totals(self, weights: NDArray[np.float64], check: _Check, /) -> bytes: ...

def decimal_parts(values: NDArray[np.float64], /) -> dict[int, bytes]: ...

class OpenLists(_Undecided):
    def __init__(
        self,
        collection: Collection,
        weights: _Row,
        quantities: Sequence[tuple[NDArray[np.float64], NDArray[np.int64], _Row, int | None]],
        unit: Fraction,
        /,
    ) -> None: ...

class OpenRanks(_Undecided):
    def __init__(
        self, collection: Collection, weights: _Row, divisors: _Row, is_a_box: bool, /
    ) -> None: ...

class StaleExpressionError(Exception): ...

class Tracer:
    def __init__(self, into: CostMap, max_paths: int, max_depth: int, /) -> None: ...
    def start(self) -> bool: ...
    def rewind(self) -> None: ...
    def forget(self) -> None: ...
    def finish(self, cost: int, /) -> None: ...
    @property
    def cell(self) -> Polytope: ...
    @property
    def has_repeated_itself(self) -> bool: ...
    @property
    def comparisons(self) -> int: ...

class Expression:
    def __init__(self, form: _Row, denominator: int, tracer: Tracer | None) -> None: ...
    def _as_fraction(self) -> list[int]: ...

def find_cells(
    solve: Callable[[list[int]], tuple[list[int], int]],
    space: Polytope,
    max_cells: int,
    check: _Check,
    /,
) -> SolutionCells: ...

class LineScorer:
    @property
    def candidates(self) -> int: ...
    def require(self, outcome: LineScorer, least: float, rate: float, /) -> None:
        """Lower the score by `rate` for each unit by which that of `outcome` is below `least`."""

    def scores(
        self, origin: Sequence[float], direction: Sequence[float], distances: Sequence[float], /
    ) -> tuple[list[float], float]:
        """Return minus the loss at `origin + t * direction` for 32 rising t, and the work done."""

class Payoffs:
    def __init__(
        self,
        outcomes: NDArray[np.float64],
        firsts: NDArray[np.int64],
        shares: NDArray[np.float64],
        bottoms: NDArray[np.float64],
        is_a_correlation: bool = False,
        /,
    ) -> None: ...

class FirstPlace(LineScorer):
    def __init__(
        self,
        features: NDArray[np.float64],
        starts: NDArray[np.int64],
        payoffs: Payoffs,
        tie: float,
        has_signs: bool,
        check: _Check,
        /,
    ) -> None: ...

class WeightedClasses(LineScorer):
    def __init__(
        self, scores: NDArray[np.float64], payoffs: Payoffs, tie: float, check: _Check, /
    ) -> None: ...

class CutSums(LineScorer):
    def __init__(
        self,
        features: NDArray[np.float64],
        cuts: int,
        payoffs: Payoffs,
        offsets: NDArray[np.float64],
        check: _Check,
        /,
    ) -> None: ...

class TopRanks(LineScorer):
    def __init__(
        self,
        scores: NDArray[np.float64],
        starts: NDArray[np.int64],
        gains: NDArray[np.float64],
        counting: Counting,
        discounts: Sequence[float],
        tie: float,
        has_signs: bool,
        check: _Check,
        /,
    ) -> None: ...

class ChainGrid:
    def __init__(
        self,
        forms: NDArray[np.float64],
        parameters: int,
        walls: int,
        weights: Sequence[int],
        extents: Sequence[float],
        spreads: Sequence[float],
        /,
    ) -> None: ...
    def allowed_near(self, point: Sequence[float], /) -> list[float] | None: ...

class Chain:
    def __init__(self, scorer: LineScorer, grid: ChainGrid, seed: int, /) -> None: ...
    def restart(
        self,
        point: Sequence[float],
        lines: int,
        temperature: float,
        cooling: float,
        grain: float,
        /,
    ) -> None: ...
    @property
    def has_ended(self) -> bool: ...
    @property
    def work(self) -> float: ...
    @property
    def point(self) -> list[float]: ...
    @property
    def mean(self) -> list[float]: ...
    @property
    def best_point(self) -> list[float]: ...
    @property
    def best_score(self) -> float: ...

def advance_chains(chains: Sequence[Chain], work: float, threads: int, /) -> None:
    """Let each chain do this much more work, unless its anneal ends sooner."""
