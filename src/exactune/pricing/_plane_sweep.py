"""Every cell of one tariff, by a sweep along the unit price, as in the paper's section G.2.

A buyer buys below a falling, convex curve of fees, and changes quantity under each of its corners.
The sweep holds the curves' present lines in order of height, with an open cell above each.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactune._checks import Check
from exactune.geometry.internal import Form, negated


class _Line(NamedTuple):
    """The fee at which this many units are just worth buying."""

    quantity: int
    value: Fraction

    def height(self, unit: Fraction) -> Fraction:
        return self.value - self.quantity * unit

    def crossing(self, other: "_Line") -> Fraction:
        return (self.value - other.value) / (self.quantity - other.quantity)

    @property
    def above(self) -> Form:
        return (-self.value, Fraction(1), Fraction(self.quantity))


_NOTHING = _Line(0, Fraction(0))


def sweep_cells(buyers: Iterable[list[Fraction]], check: Check) -> Iterator[list[Form]]:
    """Yield each cell, as forms in the fee and the unit price that are positive on it."""
    sweep = _Sweep(map(_curve, buyers))
    while sweep.events:
        check()
        yield from sweep.advance()
    yield from sweep.cells


def _curve(values: list[Fraction]) -> list[_Line]:
    """Return the lines of the quantities that a buyer ever takes, the largest first (Lemma G.4)."""
    hull = [_NOTHING]
    for line in map(_Line._make, enumerate(values, start=1)):
        if line.value > hull[-1].value:
            while len(hull) > 1 and line.crossing(hull[-1]) >= hull[-1].crossing(hull[-2]):
                hull.pop()
            hull.append(line)
    return hull[::-1]


class _Sweep:
    """The lines and the open cells at one unit price, and the events that are still ahead."""

    def __init__(self, curves: Iterable[list[_Line]]) -> None:
        self._buyers_on = Counter([_NOTHING])
        # By unit price, the lines that buyers leave there and those that they take.
        self._corners: dict[Fraction, list[tuple[_Line, _Line]]] = defaultdict(list)
        for curve in curves:
            self._buyers_on[curve[0]] += 1
            for line, following in pairwise(curve):
                self._corners[line.crossing(following)].append((line, following))

        # Each is a unit price and a fee, where lines meet or end.
        self.events = [
            (u, line.height(u)) for u, turns in self._corners.items() for line, _ in turns
        ]
        heapq.heapify(self.events)
        self._lines = sorted(self._buyers_on, key=lambda line: (line.value, -line.quantity))
        self.cells: list[list[Form]] = [[] for _ in self._lines]
        for index in range(len(self._lines)):
            self._bound(index)

    def advance(self) -> Iterator[list[Form]]:
        """Pass all events at the next unit price, and yield the cells that end there."""
        unit, fees = self.events[0][0], set()
        while self.events and self.events[0][0] == unit:
            fees.add(heapq.heappop(self.events)[1])
        taken: dict[Fraction, set[_Line]] = defaultdict(set)
        for line, following in self._corners.pop(unit, []):
            self._buyers_on[line] -= 1
            self._buyers_on[following] += 1
            taken[following.height(unit)].add(following)

        def height(line: _Line) -> Fraction:
            return line.height(unit)

        highest_corner = max(taken, default=Fraction(0))
        yield from self._change_quantity(unit, highest_corner)
        changed: list[int] = []
        for fee in sorted(fees):
            start = bisect_left(self._lines, fee, key=height)
            end = bisect_right(self._lines, fee, key=height)
            before = self._lines[start:end]
            after = sorted((e for e in {*before, *taken[fee]} if self._buyers_on[e]), reverse=True)
            if after != before:
                yield from self.cells[start : end - 1]
                self._lines[start:end] = after
                self.cells[start : end - 1] = [[] for _ in after[1:]]
                changed += range(max(start - 1, 0), start + len(after))
        for index in {*changed, *range(bisect_left(self._lines, highest_corner, key=height))}:
            self._bound(index)

    def _change_quantity(self, unit: Fraction, up_to: Fraction) -> Iterator[list[Form]]:
        """Yield the cells that end because a buyer changes quantity, and open those that follow."""
        beyond = (-unit, Fraction(0), Fraction(1))
        for index, (lower, upper) in enumerate(pairwise(self._lines)):
            if lower.height(unit) >= up_to:
                break
            if lower.height(unit) < upper.height(unit):
                yield [*self.cells[index], negated(beyond)]
                self.cells[index] = [beyond]

    def _bound(self, index: int) -> None:
        """Bound a cell by the lines below and above it, and note where they will cross."""
        lower = self._lines[index]
        self.cells[index].append(lower.above)
        for upper in self._lines[index + 1 : index + 2]:
            self.cells[index].append(negated(upper.above))
            if upper.quantity > lower.quantity:
                unit = upper.crossing(lower)
                heapq.heappush(self.events, (unit, lower.height(unit)))
