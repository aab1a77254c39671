"""Points of a cell that people can type."""

import itertools
import math
import operator
import random
from collections.abc import Iterator
from fractions import Fraction

from exactune import _native
from exactune.geometry._frame import Point, centre_of, homogeneous, vertices_of


def short_decimals(cell: _native.Polytope) -> Iterator[Point]:
    """Yield decimal points well inside the cell, the shortest first and without end.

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


def scattered(cell: _native.Polytope) -> Iterator[Point]:
    """Yield points from all over the cell's inside, without end and the same in every call.

    They are rounded to a few decimals unless that would take them outside.
    """
    vertices, facets, rng = vertices_of(cell), cell.facets(), random.Random(0)
    axes = list(zip(*vertices, strict=True))
    digits = [4 - math.floor(math.log10(max(axis) - min(axis))) for axis in axes]
    while axes:
        # Few vertices get most of the weight, or a box's points would crowd its middle.
        shares = [
            Fraction(rng.gammavariate(min(1, (len(axes) + 1) / len(vertices)), 1)) for _ in vertices
        ]
        point = tuple(Fraction(sum(map(operator.mul, shares, x)) / sum(shares)) for x in axes)
        rounded = tuple(round(x, n) for x, n in zip(point, digits, strict=True))
        is_inside = all(sum(map(operator.mul, facet, homogeneous(rounded))) > 0 for facet in facets)
        yield rounded if is_inside else point
