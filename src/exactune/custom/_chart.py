"""One example's cells and their scores, as plain data that can pass between processes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactune import _native
from exactune.geometry._frame import Frame
from exactune.geometry._space import Form
from exactune.search._instance import Cells, fill_from_outline
from exactune.search._walk import empty_list


class Scores:
    """Numbers the distinct scores, since cells can only hold a whole number."""

    def __init__(self) -> None:
        self.numbers: dict[Form, int] = {}
        # A reason to distrust them.
        self.doubt = ""

    def number(self, score: Form) -> int:
        return self.numbers.setdefault(score, len(self.numbers))


@dataclass(frozen=True)
class Chart:
    """A score is a constant alone, or a form. The cells are a map's outline, or a list."""

    scores: list[Form]
    outline: list[int | list[int]]
    regions: list[tuple[list[list[int]], int]]
    doubt: str

    @classmethod
    def of(cls, cells: Cells, scores: Scores) -> "Chart":
        if isinstance(cells, _native.CostMap):
            return cls(list(scores.numbers), cells.outline(), [], scores.doubt)
        regions = [(cells.cell(leaf).facets(), cells.cost(leaf)) for leaf in cells.leaves()]
        return cls(list(scores.numbers), [], regions, scores.doubt)

    def fill_map(self, into: _native.CostMap, costs: Sequence[int]) -> None:
        steps = (costs[step] if isinstance(step, int) else step for step in self.outline)
        fill_from_outline(into, steps)

    def as_plain(self) -> list[object]:
        scores = [list(map(str, score)) for score in self.scores]
        return [scores, self.outline, self.regions, self.doubt]

    @classmethod
    def from_plain(cls, plain: list[Any]) -> "Chart":
        return cls([tuple(map(Fraction, score)) for score in plain[0]], *plain[1:])

    def as_list(self, frame: Frame, costs: Sequence[int]) -> _native.CellList:
        cells = empty_list(frame)
        for facets, score in self.regions:
            cells.add_region(facets, costs[score])
        return cells


class Packing:
    """Writes a form as the digits of one whole number, so that maps can add up forms too.

    A constant is just its multiple by `denominator`.
    """

    def __init__(self, charts: Iterable[Chart], total_weight: int) -> None:
        scores = [score for chart in charts for score in chart.scores]
        entries = {entry for score in scores for entry in score}
        self.is_affine = any(len(score) > 1 for score in scores)
        self.denominator = math.lcm(*(entry.denominator for entry in entries))
        largest = max(map(abs, entries), default=Fraction(0)) * self.denominator
        self._radix = 2 * int(largest) * total_weight + 1

    def pack(self, form: Form) -> int:
        return sum(int(a * self.denominator) * self._radix**place for place, a in enumerate(form))

    def unpack(self, number: int, length: int) -> list[int]:
        """The form times `denominator`."""
        digits, half = [], self._radix // 2
        for _ in range(length):
            number, digit = divmod(number + half, self._radix)
            digits.append(digit - half)
        return digits
