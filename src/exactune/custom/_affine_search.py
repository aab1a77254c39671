"""The best value of a score that changes inside its cells."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice

from exactune import _native
from exactune.geometry._checks import MAX_CELLS
from exactune.geometry._decimals import short_decimals
from exactune.geometry._frame import Frame, Point, as_point, homogeneous, mean_of
from exactune.search._answer import Answer, Unfinished
from exactune.search._cell_search import answer_inside, unmapped
from exactune.search._instance import Cells
from exactune.search._problem import Problem

_JUST_INSIDE = Fraction(1, 10**9)
_POINTS_TRIED = 8


def search_affine(
    problem: Problem, frame: Frame, by_walk: bool, form_of: Callable[[int], list[int]]
) -> Answer | Unfinished:
    """`form_of` turns what a cell of the sum holds into its cost."""
    least: Fraction | None = None
    with problem.runner.searching():
        cells: Cells
        if by_walk:
            cells = problem.walk_examples(frame)
        else:
            total = problem.map_examples(frame, {}, collapse=True)
            cells = total.overlay(MAX_CELLS, problem.runner.check)
        lows = {}
        for leaf in cells.leaves():
            problem.runner.check()
            form = form_of(cells.cost(leaf))
            lows[leaf] = min(_cost(form, vertex) for vertex in cells.cell(leaf).vertices())
        least = min(lows.values())
    if least is None:
        return unmapped(problem, frame)

    best = [(cells.cell(leaf), form_of(cells.cost(leaf))) for leaf in lows if lows[leaf] == least]
    for cell, form in best:
        if not any(form[1:]):
            return answer_inside(problem, frame, cell, least, least)

    # Whether the limit is reached on the boundary is up to the function's own ties.
    faces = [
        [as_point(vertex) for vertex in cell.vertices() if _cost(form, vertex) == least]
        for cell, form in best
    ]
    for point in dict.fromkeys(point for face in faces for point in (*face, mean_of(face))):
        if (cost := problem.cost(setting := frame.setting(point))) <= least:
            return Answer(setting, cost, cost, on_boundary=None)

    (cell, form), face = best[0], faces[0]
    for point in islice(_just_inside(cell, mean_of(face)), _POINTS_TRIED):
        if (cost := problem.cost(setting := frame.setting(point))) == _cost(
            form, homogeneous(point)
        ):
            return Answer(setting, cost, least)
    raise problem.family._mismatch("next to the best corner, the plain run gives another score")


def _cost(form: list[int], point: list[int]) -> Fraction:
    return Fraction(sum(map(int.__mul__, form, point)), point[0])


def _just_inside(cell: _native.Polytope, start: Point) -> Iterator[Point]:
    for target in short_decimals(cell):
        yield tuple(x + (to - x) * _JUST_INSIDE for x, to in zip(start, target, strict=True))
