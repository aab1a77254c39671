"""The paper's methods that are not one family's: the walk of Algorithm 1, and the ray search.

Both list the cells of a score. They are slower than the default, and `method=` chooses them.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError
from exactune._numbers import as_integers
from exactune._solve._separators import Separators
from exactune.geometry.internal import (
    Cells,
    Frame,
    as_list,
    as_point,
    empty_list,
    homogeneous,
    vertices_of,
)

# For `CellList.add_by_dag`, the source of a term that extends no earlier subproblem.
BASE_CASE = -1
# At a point [q, p], an optimal solution's objective as a form [b, a], and its cost.
Solve: TypeAlias = Callable[[list[int]], tuple[list[int], int]]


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


def ray_search(frame: Frame, solve: Solve) -> _native.CellList:
    """Return the intervals of one parameter on each of which one solution is optimal.

    Where two solutions' lines cross, either both are optimal or a new one lies below them. So R
    pieces take about 2R - 1 runs.
    """
    if len(frame.free) != 1:
        raise InputError(
            f"method='ray_search' takes one free parameter, but there are {len(frame.free)}; "
            "fix the others, or use 'auto' or 'walk', or for a dynamic program 'execution_dag'"
        )
    first, last = (solve(homogeneous(end)) for end in sorted(vertices_of(frame.polytope)))
    confirmed, waiting = [first], [last]
    while waiting:
        (left, _), (right, _) = confirmed[-1], waiting[-1]
        if left == right:
            waiting.pop()
            continue
        crossing = [left[1] - right[1], right[0] - left[0]]
        if crossing[0] <= 0:
            raise InputError(
                "the solver's answers are not all optimal; make it exact, or use 'auto'"
            )
        form, _ = found = solve(crossing)
        if sum(map(int.__mul__, _less(form, left), crossing)) < 0:
            waiting.append(found)
        else:
            confirmed.append(waiting.pop())

    cells = empty_list(frame)
    for index, (form, cost) in enumerate(confirmed):
        beside = confirmed[max(index - 1, 0) : index + 2]
        cells.add_region([_less(other, form) for other, _ in beside], cost)
    return cells


def _less(form: list[int], other: list[int]) -> list[int]:
    return list(map(int.__sub__, form, other))
