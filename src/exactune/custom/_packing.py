"""Scores of any unit, constant or affine, as whole numbers."""

import math
from collections.abc import Iterable
from fractions import Fraction

from exactune.custom._chart import Chart
from exactune.geometry._space import Form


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
