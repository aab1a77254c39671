"""The paper's Theorem J.6: the pieces of a linear objective along one parameter."""

from collections.abc import Callable
from typing import TypeAlias

from exactune import _native
from exactune._errors import InputError
from exactune.geometry.internal import Frame, empty_list, homogeneous, vertices_of

# At a point [q, p], an optimal solution's objective as a form [b, a], and its cost.
Solve: TypeAlias = Callable[[list[int]], tuple[list[int], int]]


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
