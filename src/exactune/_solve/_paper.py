"""The methods of the paper that several families share: the walk and the ray search.

Both list the *cells* of a score, the regions of parameters on which it stays the same. They are
slower than the default, and `method=` chooses them. The walk is the paper's Algorithm 1: it goes
from each cell to its neighbours, across the *separators*, the hyperplanes that may bound the cell.
All numbers are whole: a point [q, *p] stands for p / q, and a *form* [b, *a] for b + a . x.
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
    ReducedSpace,
    as_list,
    as_point,
    empty_list,
    homogeneous,
    vertices_of,
)

# In a dynamic program for `CellList.add_by_dag`, this marks a term that extends no subproblem.
BASE_CASE = -1
# A solver takes a point, and returns an optimal solution's objective as a form, and its cost.
Solve: TypeAlias = Callable[[list[int]], tuple[list[int], int]]


def walk_by_separators(
    reduced: ReducedSpace, separators: Separators, check: Check
) -> _native.CellList:
    """Find an example's cells by walking from each to its neighbours.

    Every cell gets the cost 0.
    """

    def around(point: list[int]) -> list[list[int]]:
        check()
        forms = set(separators(reduced.setting(as_point(point))))
        return [as_integers(reduced.pulled_back(form)) for form in sorted(forms)]

    cells = empty_list(reduced)
    cells.add_by_probing(around, check)
    return cells


def walk_sum(
    reduced: ReducedSpace, parts: Sequence[Cells], weights: Sequence[int], check: Check
) -> _native.CellList:
    """Find the cells of a weighted sum of examples' costs, by the paper's Theorem 2.3.

    Near a point, only the facets of its cell in each example matter.
    """
    cells = empty_list(reduced)
    cells.add_sum([as_list(part, reduced, check) for part in parts], weights, check)
    return cells


def ray_search(reduced: ReducedSpace, solve: Solve) -> _native.CellList:
    """Return the intervals of one parameter on each of which one solution is optimal.

    Where two solutions' lines cross, either both are optimal or a new one lies below them. So R
    pieces take about 2R - 1 runs.
    """
    if len(reduced.free) != 1:
        raise InputError(
            f"method='ray_search' takes one free parameter, but there are {len(reduced.free)}; "
            "fix the others, or use 'auto' or 'walk', or for a dynamic program 'execution_dag'"
        )
    first, last = (solve(homogeneous(end)) for end in sorted(vertices_of(reduced.polytope)))
    # Solutions are confirmed from left to right. The top of `waiting` is the next one known.
    confirmed, waiting = [first], [last]
    while waiting:
        (left, _), (right, _) = confirmed[-1], waiting[-1]
        if left == right:
            waiting.pop()
            continue
        # The point [q, p] at which the two solutions' objectives are equal.
        crossing = [left[1] - right[1], right[0] - left[0]]
        if crossing[0] <= 0:
            raise InputError(
                "the solver's answers are not all optimal; make it exact, or use 'auto'"
            )
        form, cost = solve(crossing)
        excess = sum(a * x for a, x in zip(_difference(form, left), crossing, strict=True))
        if excess < 0:
            waiting.append((form, cost))
        else:
            confirmed.append(waiting.pop())

    cells = empty_list(reduced)
    for index, (form, cost) in enumerate(confirmed):
        # A solution's interval is where neither neighbour's objective is below its own.
        beside = confirmed[max(index - 1, 0) : index + 2]
        cells.add_region([_difference(other, form) for other, _ in beside], cost)
    return cells


def _difference(form: list[int], other: list[int]) -> list[int]:
    return [a - b for a, b in zip(form, other, strict=True)]
