"""The optimum of a user's score that changes linearly inside its cells, as revenue does with price.

Each example's *map* has an affine function, or *form*, on every cell. The maps are overlaid, and
each cell of the overlay gets the weighted sum of the forms. The best value lies at a corner of a
cell, where the function itself may jump. So the answer is that corner if a plain run confirms it,
and otherwise a point just inside the cell.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from exactune._numbers import whole_dot
from exactune._solve import Affine, ExampleMap, MapObjective, MapTotal, Problem, Solution
from exactune.custom._maps import AffineMap, renumbered
from exactune.geometry.internal import as_point, homogeneous, mean_of, short_decimals

# The share of the way from a corner to an inner point, and the number of inner points tried.
_JUST_INSIDE = Fraction(1, 10**9)
_POINTS_TRIED = 8


class AffineSum:
    """The cells of the examples' summed costs, each with its cost as an affine form.

    Native maps add up only whole numbers. So each form's entries are packed as the digits of one
    number, in a radix so large that no sum carries over.
    """

    def __init__(
        self, objective: MapObjective, problem: Problem, maps: Sequence[ExampleMap]
    ) -> None:
        self._problem, examples = problem, objective.weighted(problem)
        weights, self._length = examples.weights, len(problem.reduced.free) + 1
        denominator = math.lcm(*(each.denominator for each in maps))
        self._score_per_unit = examples.score_per_cost / denominator
        tables = [_forms_by_number(each, denominator // each.denominator) for each in maps]
        largest = max(abs(a) for table in tables for form in table.values() for a in form)
        # No entry of a weighted sum exceeds largest * sum(weights) in size, and it may be negative.
        self._radix = 2 * largest * sum(weights) + 1
        packed, places = [], [self._radix**place for place in range(self._length)]
        for each, table in zip(maps, tables, strict=True):
            numbers = {key: whole_dot(form, places[: len(form)]) for key, form in table.items()}
            packed.append(ExampleMap(renumbered(each.cells, numbers, problem.reduced)))
        self.cells = objective.cells_of(problem, MapTotal(packed, weights))

    def score(self, leaf: int) -> Affine:
        """Return the score on a cell, as a function of all the parameters."""
        reduced = self._problem.reduced
        constant, *slopes = (self._score_per_unit * a for a in reduced.lifted(self._form(leaf)))
        return Affine(constant, dict(zip(reduced.space.names, slopes, strict=True)))

    def optimum(self) -> Solution:
        """List every cell, and find a setting at or near the best value that any approaches."""
        # By leaf, the least cost at any vertex of the cell.
        lows = {}
        for leaf in self.cells.leaves():
            self._problem.runner.check()
            form = self._form(leaf)
            lows[leaf] = min(_cost(form, vertex) for vertex in self.cells.cell(leaf).vertices())
        least = min(lows.values())
        best = [(self.cells.cell(leaf), self._form(leaf)) for leaf in lows if lows[leaf] == least]

        unit = self._score_per_unit
        problem, reduced, bound = self._problem, self._problem.reduced, least * unit
        # A form with no slopes has that cost throughout its cell.
        for cell, form in best:
            if not any(form[1:]):
                return Solution.in_cell(reduced, cell, bound, bound)

        # Otherwise the cost is least on a face of the cell, where the user's function has a tie and
        # may take either side. So try each face's vertices and its middle by a plain run.
        faces = [
            [as_point(vertex) for vertex in cell.vertices() if _cost(form, vertex) == least]
            for cell, form in best
        ]
        for point in dict.fromkeys(point for face in faces for point in (*face, mean_of(face))):
            # Dividing by `unit` turns a score back into a cost. A solution's third field is the
            # least and greatest score that a plain run may give.
            if (score := problem.score(setting := reduced.setting(point))) / unit <= least:
                return Solution(bound, [setting], (score, score))

        # No point on the boundary has the cost, so step just inside a cell.
        (cell, form), start = best[0], mean_of(faces[0])
        for target in islice(short_decimals(cell), _POINTS_TRIED):
            point = tuple(x + (to - x) * _JUST_INSIDE for x, to in zip(start, target, strict=True))
            score = _cost(form, homogeneous(point)) * unit
            if problem.score(setting := reduced.setting(point)) == score:
                return Solution(bound, [setting], (score, score), is_inside_a_cell=True)
        raise problem.algorithm.mismatch(
            "next to the best corner, the plain run gives another score"
        )

    def _form(self, leaf: int) -> list[int]:
        """Unpack a cell's cost into its form. Each digit runs from -half to half."""
        digits, number, half = [], self.cells.cost(leaf), self._radix // 2
        for _ in range(self._length):
            number, digit = divmod(number + half, self._radix)
            digits.append(digit - half)
        return digits


def _forms_by_number(found: ExampleMap, factor: int) -> dict[int, list[int]]:
    """Return the form that each number in a map stands for, times `factor`."""
    if isinstance(found, AffineMap):
        return {number: [a * factor for a in form] for number, form in enumerate(found.forms)}
    return {number: [number * factor] for number in map(found.cells.cost, found.cells.leaves())}


def _cost(form: list[int], point: list[int]) -> Fraction:
    """Evaluate a form at a point whose first entry is the denominator of the others."""
    return Fraction(whole_dot(form, point), point[0])
