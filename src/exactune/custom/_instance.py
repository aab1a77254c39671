"""One example of a user's function: its plain run, and its chart in whole costs."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from exactune import _native
from exactune._numbers import Floats, Setting
from exactune.custom._chart import Chart
from exactune.custom._packing import Packing
from exactune.custom._user_code import Run
from exactune.geometry._checks import Check
from exactune.geometry._frame import Frame
from exactune.search._instance import Cells, Instance, locate_floats


class CustomInstance(Instance):
    """It has no chart if the search needs none, or was stopped before."""

    def __init__(
        self, run: Callable[[Setting], Run], chart: Chart | None, packing: Packing, sign: int
    ) -> None:
        self._run, self._chart = run, chart
        self.packing = packing
        self._costs = [sign * packing.pack(each) for each in chart.scores] if chart else []
        self.score_per_cost = Fraction(sign, packing.denominator)
        self.is_stepwise = not packing.is_affine
        self.ideal_cost = min(self._costs) if chart and self.is_stepwise else -math.inf

    def cost(self, setting: Setting, check: Check) -> Fraction:
        return self._run(setting).score / self.score_per_cost

    def outcome(self, setting: Setting, check: Check) -> object:
        return self._run(setting).outcome

    def fill_map(self, frame: Frame, into: _native.CostMap, check: Check) -> None:
        check()
        assert self._chart, "a search without charts has been stopped"
        self._chart.fill_map(into, self._costs)

    def cells(self, frame: Frame, check: Check) -> Cells:
        if self._chart and self._chart.regions:
            return self._chart.as_list(frame, self._costs)
        return super().cells(frame, check)

    def mapped_scores(self, cost_map: _native.CostMap, points: Floats) -> Floats:
        if self.is_stepwise:
            return super().mapped_scores(cost_map, points)
        leaves, which = locate_floats(cost_map, points)
        digits = (self.packing.unpack(cost_map.cost(leaf), points.shape[1] + 1) for leaf in leaves)
        forms = np.array([[float(a * self.score_per_cost) for a in form] for form in digits])[which]
        scores: Floats = forms[:, 0] + (forms[:, 1:] * points).sum(axis=1)
        return scores
