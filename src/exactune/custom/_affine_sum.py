"""The sum of costs that are affine on each cell."""

import math
from collections.abc import Sequence

from exactune import _native
from exactune._solve import ExampleMap, MapProblem, MapTotal, fill_from_outline
from exactune.custom._chart import AffineMap
from exactune.geometry.internal import Cells, Frame, empty_list, empty_map


class AffineSum:
    """The cells of the examples' summed costs, each with its cost as an affine form.

    Each example's forms are written as the digits of whole numbers, which maps can add up.
    """

    def __init__(self, problem: MapProblem, maps: Sequence[ExampleMap]) -> None:
        weights, self._length = problem.examples.weights, len(problem.frame.free) + 1
        denominator = math.lcm(*(each.denominator for each in maps))
        self.score_per_unit = problem.examples.score_per_cost / denominator
        tables = [_forms_by_number(each, denominator // each.denominator) for each in maps]
        largest = max(abs(a) for table in tables for form in table.values() for a in form)
        self._radix = 2 * largest * sum(weights) + 1
        packed = [
            ExampleMap(self._packed(each.cells, table, problem.frame))
            for each, table in zip(maps, tables, strict=True)
        ]
        self.cells = problem.cells_of(MapTotal(packed, weights))

    def form(self, leaf: int) -> list[int]:
        """Return the cost on a cell as a form.

        Each unit of cost adds `score_per_unit` to the score.
        """
        digits, number, half = [], self.cells.cost(leaf), self._radix // 2
        for _ in range(self._length):
            number, digit = divmod(number + half, self._radix)
            digits.append(digit - half)
        return digits

    def _packed(self, cells: Cells, forms: dict[int, list[int]], frame: Frame) -> Cells:
        numbers = {
            number: sum(a * self._radix**place for place, a in enumerate(form))
            for number, form in forms.items()
        }
        if isinstance(cells, _native.CostMap):
            steps = (numbers[step] if isinstance(step, int) else step for step in cells.outline())
            fill_from_outline(tree := empty_map(frame, collapse=False), steps)
            return tree
        listed = empty_list(frame)
        for leaf in cells.leaves():
            listed.add_region(cells.cell(leaf).facets(), numbers[cells.cost(leaf)])
        return listed


def _forms_by_number(found: ExampleMap, factor: int) -> dict[int, list[int]]:
    if isinstance(found, AffineMap):
        return {number: [a * factor for a in form] for number, form in enumerate(found.forms)}
    return {number: [number * factor] for number in map(found.cells.cost, found.cells.leaves())}
