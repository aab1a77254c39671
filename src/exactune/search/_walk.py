"""The paper's Algorithm 1, for one example and for the sum over examples."""

from collections.abc import Sequence

from exactune import _native
from exactune._numbers import as_integers
from exactune.geometry._checks import MAX_CELLS, Check
from exactune.geometry._frame import Frame, as_point
from exactune.search._instance import Cells
from exactune.search._separators import Separators

# For `CellList.add_by_dag`, the source of a term that extends no earlier subproblem.
BASE_CASE = -1


def empty_list(frame: Frame) -> _native.CellList:
    return _native.CellList(frame.polytope, MAX_CELLS)


def as_list(cells: Cells, frame: Frame, check: Check) -> _native.CellList:
    """The same cells, in the order of their leaves."""
    if isinstance(cells, _native.CellList):
        return cells
    listed = empty_list(frame)
    for leaf in cells.leaves():
        check()
        listed.add_region(cells.cell(leaf).facets(), cells.cost(leaf))
    return listed


def walk_by_separators(frame: Frame, separators: Separators, check: Check) -> _native.CellList:
    """The cells alone: every cost is 0."""

    def around(point: list[int]) -> list[list[int]]:
        check()
        forms = set(separators(frame.setting(as_point(point))))
        return [as_integers(frame.pulled_back(form)) for form in sorted(forms)]

    cells = empty_list(frame)
    cells.add_by_probing(around, check)
    return cells


def walk_sum(
    frame: Frame, parts: Sequence[Cells], weights: Sequence[int], check: Check
) -> _native.CellList:
    """Theorem 2.3: near a point, only the facets of its cell in each example matter."""
    cells = empty_list(frame)
    cells.add_sum([as_list(part, frame, check) for part in parts], weights, check)
    return cells
