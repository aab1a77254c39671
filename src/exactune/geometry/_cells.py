"""Collections of cells, and points inside a cell.

A native collection knows each cell by a number, its *leaf*, and keeps one whole number for it, its
*cost*. A `CostMap` holds the cells as a tree of cuts, a `CellList` one by one, and `SolutionCells`
as the regions in which each of a solver's solutions is optimal.
"""

import itertools
import math
import operator
import random
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Floats
from exactune.geometry._reduced_space import (
    Point,
    ReducedSpace,
    centre_of,
    homogeneous,
    vertices_of,
)

MAX_CELLS = 1_000_000

Cells: TypeAlias = _native.CostMap | _native.SolutionCells | _native.CellList


def empty_map(reduced: ReducedSpace, collapse: bool) -> _native.CostMap:
    """Start a map. With `collapse`, the map drops any cut between two leaves of equal cost."""
    return _native.CostMap(reduced.polytope, collapse=collapse, max_cells=MAX_CELLS)


def empty_list(reduced: ReducedSpace) -> _native.CellList:
    return _native.CellList(reduced.polytope, MAX_CELLS)


def as_list(cells: Cells, reduced: ReducedSpace, check: Check) -> _native.CellList:
    """Return the same cells as a list, in the order of their leaves."""
    if isinstance(cells, _native.CellList):
        return cells
    listed = empty_list(reduced)
    for leaf in cells.leaves():
        check()
        listed.add_region(cells.cell(leaf).facets(), cells.cost(leaf))
    return listed


def locate_floats(cells: Cells, points: Floats) -> tuple[list[int], NDArray[np.intp]]:
    """Return the leaves that hold any of the points, and for each point its place in that list."""
    found = np.frombuffer(_native.locate_floats(cells, np.ascontiguousarray(points)), dtype=np.intc)
    is_used = np.bincount(found) > 0
    return is_used.nonzero()[0].tolist(), (is_used.cumsum() - 1)[found]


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
        # A facet is a row f with f . (1, x) >= 0 inside. `homogeneous` is (1, x) in whole numbers.
        twice_as_far = homogeneous([2 * x - c for x, c in zip(point, centre, strict=True)])
        return all(sum(map(math.prod, zip(f, twice_as_far, strict=True))) >= 0 for f in facets)

    largest = max(abs(x) for vertex in vertices_of(cell) for x in vertex)
    seen: set[Point] = set()
    # Negative digits round to tens, hundreds and so on.
    for digits in itertools.count(-len(str(int(largest)))):
        unit = Fraction(10) ** -digits
        # Take the multiple at or below the centre and the next one, on each axis. The two always
        # differ, so new points keep coming even if the centre is itself a short decimal.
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

    The points are rounded to a few decimals unless that would take them outside.
    """
    vertices, facets, rng = vertices_of(cell), cell.facets(), random.Random(0)
    axes = list(zip(*vertices, strict=True))
    # Keep four more decimals than it takes to tell the two ends of each axis apart.
    digits = [4 - math.floor(math.log10(max(axis) - min(axis))) for axis in axes]
    while axes:
        # A point is a mean of the vertices under Dirichlet weights. With many vertices, a small
        # shape parameter puts the weight on few, or the points would crowd the middle.
        shares = [
            Fraction(rng.gammavariate(min(1, (len(axes) + 1) / len(vertices)), 1)) for _ in vertices
        ]
        point = tuple(Fraction(sum(map(operator.mul, shares, x)) / sum(shares)) for x in axes)
        rounded = tuple(round(x, n) for x, n in zip(point, digits, strict=True))
        is_inside = all(sum(map(operator.mul, facet, homogeneous(rounded))) > 0 for facet in facets)
        yield rounded if is_inside else point


def uniform_points(polytope: _native.Polytope, count: int) -> Floats:
    """Return points spread evenly over the polytope, sorted along the first axis.

    The points are the same in every call.
    """
    vertices = np.array(vertices_of(polytope), dtype=np.float64)
    if (dimension := vertices.shape[1]) < 2:
        places = (np.arange(count)[:, None] + 0.5) / count
        line: Floats = vertices.min(axis=0) + places * np.ptp(vertices, axis=0)
        return line
    # Split the polytope into simplices, draw simplices by volume, and then a point in each.
    scaled = (vertices - vertices.min(axis=0)) / np.ptp(vertices, axis=0)
    simplices = np.arange(len(vertices))[None]
    if len(vertices) > dimension + 1:
        # SciPy is slow to load.
        from scipy.spatial import Delaunay

        simplices = Delaunay(scaled, qhull_options="QJ").simplices
    # The tiny term keeps the sum of the volumes above 0.
    volumes = np.abs(np.linalg.det(scaled[simplices[:, 1:]] - scaled[simplices[:, :1]])) + 1e-300
    rng = np.random.default_rng(0)
    corners = vertices[rng.choice(simplices, count, p=volumes / volumes.sum())]
    points: Floats = np.einsum("nc,ncd->nd", rng.dirichlet(np.ones(dimension + 1), count), corners)
    return points[np.argsort(points[:, 0])]
