"""The native collections of cells that tile a frame. Each cell holds one whole number."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Floats
from exactune.geometry._frame import Frame

MAX_CELLS = 1_000_000

Cells: TypeAlias = _native.CostMap | _native.SolutionCells | _native.CellList


def empty_map(frame: Frame, collapse: bool) -> _native.CostMap:
    """Start a tree of cuts. With `collapse`, it forgets a cut between two equal leaves."""
    return _native.CostMap(frame.polytope, collapse=collapse, max_cells=MAX_CELLS)


def empty_list(frame: Frame) -> _native.CellList:
    return _native.CellList(frame.polytope, MAX_CELLS)


def as_list(cells: Cells, frame: Frame, check: Check) -> _native.CellList:
    """Return the same cells as a list, in the order of their leaves."""
    if isinstance(cells, _native.CellList):
        return cells
    listed = empty_list(frame)
    for leaf in cells.leaves():
        check()
        listed.add_region(cells.cell(leaf).facets(), cells.cost(leaf))
    return listed


def locate_floats(cells: Cells, points: Floats) -> tuple[list[int], NDArray[np.intp]]:
    """Return the leaves that hold any of the points, and for each point its place in that list."""
    found = np.frombuffer(_native.locate_floats(cells, np.ascontiguousarray(points)), dtype=np.intc)
    is_used = np.bincount(found) > 0
    return np.flatnonzero(is_used).tolist(), (is_used.cumsum() - 1)[found]
