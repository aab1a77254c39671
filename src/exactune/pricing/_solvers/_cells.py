"""The paper's methods: every cell in which no buyer's choice changes, and the best vertex.

The profit is affine on each cell, so `VertexSolver` only has to try the cells' corners.
`PriceCells` lists the cells in one of three ways. "walk" goes from each cell to its neighbours.
"sweep", for one tariff, moves a line across the plane of the two prices. The default, for
partitions, lays the examples' own maps over each other.

A *form* is an affine function: a constant, and then a coefficient per price. An example's
*separators* are the forms whose signs decide its choices.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting, as_integers
from exactune._runtime import Runner
from exactune._solve import (
    Problem,
    Progress,
    Scored,
    Separators,
    Solution,
    Solver,
    map_by_separators,
    walk_by_separators,
    walk_sum,
)
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    Form,
    ReducedSpace,
    constraints_of,
    empty_list,
    negated,
    vertices_of,
    with_constraints,
)
from exactune.pricing._amounts import Quantity
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._examples import Buyers
from exactune.pricing._plain_run import PlainRun
from exactune.pricing._solvers._branch_and_bound import best_of, progress_of

# The most different examples whose cells are listed.
MAX_PARTITIONED = 2_000

_Cells = TypeVar("_Cells", _native.CostMap, _native.CellList)


class PriceCells:
    """Lists the cells for some buyers, who each choose once from every catalogue in `parts`."""

    def __init__(
        self, parts: Sequence[Catalogue], buyers: Buyers, method: str, runner: Runner
    ) -> None:
        self._parts, self._buyers, self._method, self._runner = parts, buyers, method, runner
        self._examples = _distinct_examples(buyers)

    def within(self, reduced: ReducedSpace) -> Cells:
        """Return the cells of a reduced space, found by the chosen method."""
        if self._method == "sweep":
            return self._sweep(reduced)
        ones, check = [1] * len(self._examples), self._runner.check
        if self._method == "walk":
            return walk_sum(reduced, self._each(reduced, walk_by_separators), ones, check)
        # Each map enters with the weight 1, and with 0 fraction bits, as its costs are whole.
        return _native.MapSum(
            [(each, 1, 0) for each in self._each(reduced, map_by_separators)]
        ).overlay(MAX_CELLS, check)

    def vertices(self, reduced: ReducedSpace) -> Iterator[Setting]:
        """Yield the corners of the cells. If ties favour the seller, one of them earns most.

        With unlimited supply, the profit on a face is a sum of maxima of affine functions, so the
        vertices will do. With a supply, a tie leaves later buyers another stock, and so draws
        boundaries of its own on the face. Then the plane of each facet is divided in turn.
        """
        pending, seen = [reduced], set()
        while pending:
            reduced = pending.pop()
            cells = self.within(reduced)
            for polytope in map(cells.cell, cells.leaves()):
                self._runner.check()
                yield from map(reduced.setting, vertices_of(polytope))
                if self._parts[0].supply is None or len(reduced.free) < 2:
                    continue
                for facet in map(reduced.lifted, polytope.facets()):
                    # A form and its negation, both at least 0, confine the space to their plane.
                    constraints = (*constraints_of(reduced.space), facet, negated(facet))
                    flat = ReducedSpace(with_constraints(reduced.space, constraints))
                    if (key := tuple(flat.forms.values())) not in seen:
                        seen.add(key)
                        pending.append(flat)

    def _each(
        self, reduced: ReducedSpace, divide: Callable[[ReducedSpace, Separators, Check], _Cells]
    ) -> list[_Cells]:
        """Return each example's own cells, as `divide` finds them from its separators."""
        return self._runner.map(
            lambda example, check: divide(reduced, partial(self._separators, example), check),
            self._examples,
        )

    def _separators(self, example: int, setting: Setting) -> list[Form]:
        runs = (PlainRun(part, self._buyers, setting) for part in self._parts)
        return [form for run in runs for form in run.separators(example)]

    def _sweep(self, reduced: ReducedSpace) -> _native.CellList:
        if len(reduced.free) != 2:
            raise InputError(
                "method='sweep' needs a range of fees and one of unit prices; use 'auto' or 'walk'"
            )
        rows = self._buyers.values[self._examples].tolist()
        unit, quantities = self._buyers.unit, self._buyers.quantities
        buyers = (map(_Line, quantities, (value * unit for value in row)) for row in rows)
        cells = empty_list(reduced)
        for forms in _Sweep(map(_curve, buyers)).cells(self._runner.check):
            # The 0 is the cell's cost, which is not used: the profit is computed afterwards.
            cells.add_region(list(map(as_integers, forms)), 0)
        return cells


class VertexSolver(Solver):
    """Tries the vertices of all cells, as the paper does.

    That gives no bound before the end. So after a stop, the solution is that of the solver which
    `fallback` makes from the best prices so far.
    """

    def __init__(
        self,
        problem: Problem,
        vertices: Iterable[Setting],
        start: Scored | None,
        fallback: Callable[[Scored | None], Solver],
    ) -> None:
        self._problem, self._vertices, self._fallback = problem, vertices, fallback
        self._best, self._is_done = start, False

    def run(self) -> None:
        problem, tried = self._problem, set()
        with problem.runner.bar.shown("Searching"):
            for setting in filter(problem.is_feasible, self._vertices):
                if (prices := tuple(setting.values())) not in tried:
                    tried.add(prices)
                    self._best = best_of(self._best, Scored(setting, problem.score(setting)))
        self._is_done = True

    def progress(self) -> Progress:
        return progress_of(math.inf, self._best)

    def solution(self) -> Solution:
        if self._best and self._is_done:
            return Solution.at(self._best)
        return self._fallback(self._best).solution()


def _distinct_examples(buyers: Buyers) -> list[int]:
    """Return the examples that have a weight, without repeats, which add no cells."""
    first: dict[bytes, int] = {}
    for index in np.flatnonzero(buyers.weights).tolist():
        rows = buyers.values[buyers.starts[index] : buyers.starts[index + 1]]
        first.setdefault(rows.tobytes(), index)
        if len(first) > MAX_PARTITIONED:
            raise LimitError(
                f"a partition takes at most {MAX_PARTITIONED:,} different examples; pass fewer, "
                "or call tune with the default method, which lists no cells"
            )
    return list(first.values())


class _Line(NamedTuple):
    """The fee at which a quantity is just worth buying: fee = value - quantity * unit price."""

    quantity: Quantity
    value: Fraction

    def height(self, unit: Fraction) -> Fraction:
        """Return the line's fee at a unit price."""
        return self.value - self.quantity * unit

    def crossing(self, other: "_Line") -> Fraction:
        """Return the unit price at which two lines meet."""
        return (self.value - other.value) / (self.quantity - other.quantity)

    @property
    def above(self) -> Form:
        """The form in the fee and the unit price that is positive above the line."""
        return (-self.value, Fraction(1), Fraction(self.quantity))


_NOTHING = _Line(0, Fraction(0))


def _curve(lines: Iterable[_Line]) -> list[_Line]:
    """Return the lines of the quantities that a buyer ever takes, the largest first (Lemma G.4)."""
    hull = [_NOTHING]
    for line in lines:
        if line.value > hull[-1].value:
            while len(hull) > 1 and line.crossing(hull[-1]) >= hull[-1].crossing(hull[-2]):
                hull.pop()
            hull.append(line)
    return hull[::-1]


class _Sweep:
    """The lines and the open cells at one unit price, and the events that are still ahead.

    A buyer buys below a falling, convex curve of fees, and changes quantity under each of its
    corners. The sweep holds the curves' present lines in order of height, with an open cell above
    each.
    """

    def __init__(self, curves: Iterable[list[_Line]]) -> None:
        # How many buyers' curves follow each line at the present unit price.
        self._buyers_on = Counter([_NOTHING])
        # The corners at each unit price: the line that a buyer leaves, and the one that they take.
        self._corners: dict[Fraction, list[tuple[_Line, _Line]]] = defaultdict(list)
        # An event is a unit price and a fee at which lines meet or end.
        self._events: list[tuple[Fraction, Fraction]] = []
        for curve in curves:
            self._buyers_on[curve[0]] += 1
            for line, following in pairwise(curve):
                self._corners[unit := line.crossing(following)].append((line, following))
                heapq.heappush(self._events, (unit, line.height(unit)))
        self._lines = sorted(self._buyers_on, key=lambda line: (line.value, -line.quantity))
        # `_open[i]` lies above `_lines[i]`, and holds the forms that bound it so far.
        self._open: list[list[Form]] = [[] for _ in self._lines]
        for index in range(len(self._lines)):
            self._bound(index)

    def cells(self, check: Check) -> Iterator[list[Form]]:
        """Yield each cell, as forms in the fee and the unit price that are positive on it."""
        while self._events:
            check()
            yield from self._advance()
        yield from self._open

    def _advance(self) -> Iterator[list[Form]]:
        """Pass all events at the next unit price, and yield the cells that end there."""
        unit, fees = self._events[0][0], set()
        while self._events and self._events[0][0] == unit:
            fees.add(heapq.heappop(self._events)[1])
        # By fee, the lines that buyers turn onto at this unit price.
        taken: dict[Fraction, set[_Line]] = defaultdict(set)
        for line, following in self._corners.pop(unit, []):
            self._buyers_on[line] -= 1
            self._buyers_on[following] += 1
            taken[following.height(unit)].add(following)

        height, highest_corner = partial(_Line.height, unit=unit), max(taken, default=Fraction(0))
        yield from self._change_quantity(unit, highest_corner)
        # The lines through each event's point change places. The cells between them end, and new
        # ones begin.
        changed: list[int] = []
        for fee in sorted(fees):
            start = bisect_left(self._lines, fee, key=height)
            end = bisect_right(self._lines, fee, key=height)
            before = self._lines[start:end]
            # Beyond the point, a line for more units falls faster, and so lies lower.
            after = sorted((e for e in {*before, *taken[fee]} if self._buyers_on[e]), reverse=True)
            if after != before:
                yield from self._open[start : end - 1]
                self._lines[start:end] = after
                self._open[start : end - 1] = [[] for _ in after[1:]]
                changed += range(max(start - 1, 0), start + len(after))
        for index in {*changed, *range(bisect_left(self._lines, highest_corner, key=height))}:
            self._bound(index)

    def _change_quantity(self, unit: Fraction, up_to: Fraction) -> Iterator[list[Form]]:
        """Yield the cells that end because a buyer changes quantity, and open those that follow.

        Those are the cells below `up_to`, the fee of the highest corner at this unit price.
        """
        # The form that is positive at the unit prices above this one.
        beyond = (-unit, Fraction(0), Fraction(1))
        for index, (lower, upper) in enumerate(pairwise(self._lines)):
            if lower.height(unit) >= up_to:
                break
            if lower.height(unit) < upper.height(unit):
                yield [*self._open[index], negated(beyond)]
                self._open[index] = [beyond]

    def _bound(self, index: int) -> None:
        """Bound a cell by the lines below and above it, and note where they will cross."""
        lower = self._lines[index]
        self._open[index].append(lower.above)
        # The slice is empty for the top cell, which has no line above it.
        for upper in self._lines[index + 1 : index + 2]:
            self._open[index].append(negated(upper.above))
            if upper.quantity > lower.quantity:
                unit = upper.crossing(lower)
                heapq.heappush(self._events, (unit, lower.height(unit)))
