"""A family on weighted examples: plain runs, maps, and the mean score."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Setting, as_floats, as_integers
from exactune.geometry._frame import Frame
from exactune.search._family import Request
from exactune.search._instance import Cells, Cost
from exactune.search._result import Baseline
from exactune.search._walk import walk_sum
from exactune.search._weights import whole_weights

if TYPE_CHECKING:
    from exactune.search._stepwise import StepwiseFamily


class Problem:
    """Searches minimise the total cost, a whole number; `score` turns it into the mean score."""

    def __init__(
        self, family: StepwiseFamily, request: Request, *, mapped: bool, needs_score: bool = True
    ) -> None:
        listed, runner = request.listed_examples(), request.runner
        shares = whole_weights(request.weights, len(listed)).tolist()
        self.family = family = family._for_examples(listed)
        family._check(listed, threads=min(runner.threads, len(listed)), mapped=mapped)
        instances = runner.map(
            lambda i, _: family._prepare(listed[i], i, request.method), range(len(listed))
        )

        self.runner = runner
        self.is_one_example = len(listed) == 1
        counted = [(each, share) for each, share in zip(instances, shares, strict=True) if share]
        scored = [(each, share) for each, share in counted if each.score_per_cost]
        self.has_score = bool(scored)
        if needs_score and not scored:
            raise InputError(
                "no example has anything to score; such examples only have a partition"
            )
        if 0 < len(scored) < len(counted):
            left_out = len(counted) - len(scored)
            warnings.warn(f"examples left out, with nothing to score: {left_out}", stacklevel=4)

        self.instances = [instance for instance, _ in scored or counted]
        total = sum(share for _, share in scored)
        rates = [each.score_per_cost * share / total for each, share in scored]
        rates = rates or [Fraction(1)] * len(counted)
        self.weights = as_integers([abs(rate) for rate in rates])
        self._score_per_cost: Fraction = rates[0] / self.weights[0]

    def score(self, cost: Cost) -> Fraction:
        return cost * self._score_per_cost

    def total(self, costs: Iterable[Cost]) -> Cost:
        return sum(weight * cost for weight, cost in zip(self.weights, costs, strict=True))

    def bound(self, costs: Iterable[int | float]) -> Cost | float:
        """The total of bounds, which are whole or minus infinity."""
        listed = list(costs)
        return -math.inf if -math.inf in listed else self.total(map(int, listed))

    def score_bound(self, bound: Cost | float) -> Fraction | float:
        if isinstance(bound, float):
            return bound if self._score_per_cost > 0 else -bound
        return self.score(bound)

    def cost(self, setting: Setting) -> Cost:
        """The total cost in plain runs."""
        return self.total(
            self.runner.map(lambda each, check: each.cost(setting, check), self.instances)
        )

    def example_scores(self, setting: Setting) -> list[Fraction]:
        return self.runner.map(
            lambda each, check: each.cost(setting, check) * each.score_per_cost, self.instances
        )

    @property
    def slack(self) -> int:
        """Rounding has lowered a cost in the sum of the maps by less than this, if at all."""
        pairs = zip(self.weights, self.instances, strict=True)
        return sum(weight for weight, instance in pairs if instance.fraction_bits)

    def scored(self, baselines: Mapping[str, tuple[Setting, Cost]]) -> dict[str, Baseline]:
        return {
            name: Baseline(as_floats(setting), self.score(cost))
            for name, (setting, cost) in baselines.items()
        }

    def map_examples(
        self, frame: Frame, finished: dict[int, _native.CostMap], *, collapse: bool
    ) -> _native.MapSum:
        """The sum of the examples' maps. If it is cut short, `finished` has those done so far."""
        self.runner.each(
            lambda instance, check: instance.map(frame, check, collapse=collapse),
            self.instances,
            finished.__setitem__,
            label="Mapping",
        )
        maps = [finished[index] for index in range(len(self.instances))]
        return _native.MapSum(maps, self.weights, [each.fraction_bits for each in self.instances])

    def walk_examples(self, frame: Frame) -> _native.CellList:
        """Every cell of the sum, as the paper finds them."""
        parts: dict[int, Cells] = {}
        self.runner.each(
            lambda instance, check: instance.cells(frame, check),
            self.instances,
            parts.__setitem__,
            label="Mapping",
        )
        ordered = [parts[index] for index in range(len(parts))]
        return walk_sum(frame, ordered, self.weights, self.runner.check)
