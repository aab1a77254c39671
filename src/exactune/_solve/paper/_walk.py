"""The paper's Algorithm 1, for one example and for the sum over examples."""

from collections.abc import Sequence

from exactune import _native
from exactune._checks import Check
from exactune._numbers import as_integers
from exactune._solve._separators import Separators
from exactune.geometry.internal import Cells, Frame, as_list, as_point, empty_list

# For `CellList.add_by_dag`, the source of a term that extends no earlier subproblem.
BASE_CASE = -1


def walk_by_separators(frame: Frame, separators: Separators, check: Check) -> _native.CellList:
    """Find an example's cells by walking from each to its neighbours.

    Every cell gets the cost 0.
    """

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
    """Find the cells of a weighted sum of examples' costs, by the paper's Theorem 2.3.

    Near a point, only the facets of its cell in each example matter.
    """
    cells = empty_list(frame)
    cells.add_sum([as_list(part, frame, check) for part in parts], weights, check)
    return cells
