"""One example of a user's function: its plain run and its chart."""

import math
from abc import abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from exactune._checks import Check
from exactune._numbers import Setting
from exactune._solve import Cost, Detail, ExampleMap, Instance, StepwiseAlgorithm
from exactune.custom._chart import Chart, Job, Scores, as_chart, as_map
from exactune.custom._user_code import Naming, Run
from exactune.geometry.internal import Cells, Frame


class Charter(StepwiseAlgorithm):
    """An algorithm that runs a user's function, and charts its cells for one example."""

    is_thread_safe = False
    function: Callable[..., Any]

    @abstractmethod
    def run(self, example: Any, setting: Setting) -> Run: ...

    @abstractmethod
    def find_cells(self, example: Any, job: Job, scores: Scores, check: Check) -> Cells:
        """Return cells that each hold the number of their score."""

    def chart(self, job: Job, numbered: tuple[int, Any], check: Check) -> Chart:
        """Find one example's cells and their scores. This may run in another process."""
        scores = Scores(numbered[0])
        with Naming(*numbered):
            cells = self.find_cells(numbered[1], job, scores, check)
        return as_chart(cells, scores)


class CustomInstance(Instance):
    """One example of a user's function.

    Its cost is the score or the negative of it, and need not be whole.
    """

    ideal_cost = -math.inf

    def __init__(self, charter: Charter, example: Any, index: int) -> None:
        self._charter, self.example, self.index = charter, example, index
        self.score_per_cost = _SIGNS[charter.sign]

    def cost(self, setting: Setting, check: Check) -> Cost:
        score = self._run(setting).score
        return self._charter.sign * (score.numerator if score.denominator == 1 else score)

    def outcome(self, setting: Setting, check: Check) -> object:
        return self._run(setting).outcome

    def map(
        self, frame: Frame, detail: Detail, check: Check, count: Callable[[int], None] | None = None
    ) -> ExampleMap:
        job = Job(frame, "auto", detail, is_a_section=True)
        chart = self._charter.chart(job, (self.index, self.example), check)
        return as_map(chart, job, self._charter.sign)

    def _run(self, setting: Setting) -> Run:
        with Naming(self.index, self.example):
            return self._charter.run(self.example, setting)


_SIGNS = {sign: Fraction(sign) for sign in (-1, 1)}
