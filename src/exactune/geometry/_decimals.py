"""Points of a cell that people can type."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

from exactune import _native
from exactune.geometry._frame import Point, centre_of, homogeneous, vertices_of


def short_decimals(cell: _native.Polytope) -> Iterator[Point]:
    """Points well inside the cell, each with more digits than the last, and without end.

    Well inside means at most half of the way from the centre to the boundary.
    """
    centre = centre_of(cell)
    if not centre:
        yield ()
        return
    facets = cell.facets()

    def is_well_inside(point: Point) -> bool:
        twice_as_far = homogeneous([2 * x - c for x, c in zip(point, centre, strict=True)])
        return all(sum(map(math.prod, zip(f, twice_as_far, strict=True))) >= 0 for f in facets)

    largest = max(abs(x) for vertex in vertices_of(cell) for x in vertex)
    seen: set[Point] = set()
    for digits in itertools.count(-len(str(int(largest)))):
        unit = Fraction(10) ** -digits
        # Two distinct choices per axis, so that a centre that is itself short has successors.
        choices = [(c // unit * unit, (c // unit + 1) * unit) for c in centre]
        nearest_first = sorted(
            itertools.product(*choices),
            key=lambda point: sum(abs(x - c) for x, c in zip(point, centre, strict=True)),
        )
        fitting = (point for point in nearest_first if point not in seen and is_well_inside(point))
        if (point := next(fitting, None)) is not None:
            seen.add(point)
            yield point
