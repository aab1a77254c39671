"""The search for the best value of a score that is affine, not constant, on each cell."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from exactune import _native
from exactune._solve import Claim, ExampleMap, IdealBound, MapProblem, claim_inside
from exactune.custom._affine_sum import AffineSum
from exactune.geometry.internal import Point, as_point, homogeneous, mean_of, short_decimals

_JUST_INSIDE = Fraction(1, 10**9)
_POINTS_TRIED = 8


class AffineSearch(IdealBound):
    """A proof that lists every cell of the sum, and finds the best value that any approaches."""

    can_finish = True

    def __init__(self, problem: MapProblem, maps: list[ExampleMap]) -> None:
        super().__init__(problem.examples)
        self._problem, self._maps = problem, maps
        self._claim: Claim | None = None

    def run(self) -> None:
        total, lows = AffineSum(self._problem, self._maps), {}
        for leaf in total.cells.leaves():
            self._problem.runner.check()
            form = total.form(leaf)
            lows[leaf] = min(_cost(form, vertex) for vertex in total.cells.cell(leaf).vertices())
        least = min(lows.values())
        self._claim = Claim(least * total.score_per_unit)
        best = [(total.cells.cell(leaf), total.form(leaf)) for leaf in lows if lows[leaf] == least]
        self._claim = self._reach(best, least, total.score_per_unit)

    def conclude(self) -> Claim:
        return self._claim or super().conclude()

    def _reach(
        self, best: list[tuple[_native.Polytope, list[int]]], least: Fraction, unit: Fraction
    ) -> Claim:
        """Find a setting that has the least cost of these cells, or comes very close."""
        problem, frame, bound = self._problem, self._problem.frame, least * unit
        for cell, form in best:
            if not any(form[1:]):
                return claim_inside(frame, cell, bound, bound)

        # Whether the limit is reached on the boundary is up to the function's own ties.
        faces = [
            [as_point(vertex) for vertex in cell.vertices() if _cost(form, vertex) == least]
            for cell, form in best
        ]
        for point in dict.fromkeys(point for face in faces for point in (*face, mean_of(face))):
            if (score := problem.score(setting := frame.setting(point))) / unit <= least:
                return Claim(bound, [setting], (score, score))

        (cell, form), face = best[0], faces[0]
        for point in islice(_just_inside(cell, mean_of(face)), _POINTS_TRIED):
            score = _cost(form, homogeneous(point)) * unit
            if problem.score(setting := frame.setting(point)) == score:
                return Claim(bound, [setting], (score, score), is_inside_a_cell=True)
        raise problem.algorithm.mismatch(
            "next to the best corner, the plain run gives another score"
        )


def _cost(form: list[int], point: list[int]) -> Fraction:
    return Fraction(sum(map(int.__mul__, form, point)), point[0])


def _just_inside(cell: _native.Polytope, start: Point) -> Iterator[Point]:
    for target in short_decimals(cell):
        yield tuple(x + (to - x) * _JUST_INSIDE for x, to in zip(start, target, strict=True))
