"""A family on weighted examples: plain runs, maps, and the mean score."""

from __future__ import annotations

import copy
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Setting, as_integers
from exactune.geometry._checks import Check
from exactune.geometry._frame import Frame
from exactune.search._family import Request
from exactune.search._instance import Cells, Cost, Instance
from exactune.search._mapper import Mapper, Subject
from exactune.search._result import Scored
from exactune.search._runner import Runner
from exactune.search._walk import walk_sum
from exactune.search._weights import whole_weights

if TYPE_CHECKING:
    from exactune.search._stepwise import StepwiseFamily

_Value = TypeVar("_Value")
_MAX_KEPT = 100


class Problem:
    """Searches minimise the total cost, a whole number; `score` turns it into the mean score."""

    def __init__(
        self, family: StepwiseFamily, request: Request, *, mapped: bool, needs_score: bool = True
    ) -> None:
        listed, runner = request.listed_examples(), request.runner
        shares = whole_weights(request.weights, len(listed)).tolist()
        self.family = family = family._for_examples(listed)
        family._check(listed, threads=min(runner.threads, len(listed)), mapped=mapped)
        self._all = runner.map(
            lambda i, _: family._prepare(listed[i], i, request.method), range(len(listed))
        )
        self.runner, self._examples = runner, listed
        self.is_one_example = len(listed) == 1
        # Results by instance, which reweighted copies share.
        self._kept: dict[Hashable, dict[Instance, Any]] = defaultdict(dict)

        scored = [
            share if each.score_per_cost else 0
            for each, share in zip(self._all, shares, strict=True)
        ]
        self.has_score = any(scored)
        if needs_score and not self.has_score:
            raise InputError(
                "no example has anything to score; such examples only have a partition"
            )
        if self.has_score and (left_out := scored.count(0) - shares.count(0)):
            warnings.warn(f"examples left out, with nothing to score: {left_out}", stacklevel=4)
        self._weigh(scored if self.has_score else shares)

    def _weigh(self, shares: list[int]) -> None:
        """`shares` are by example, and `positions` are the examples that count."""
        self.shares = shares
        self.positions = [position for position, share in enumerate(shares) if share]
        self.instances = [self._all[position] for position in self.positions]
        total = sum(shares)
        rates = [
            (self._all[i].score_per_cost or Fraction(1)) * shares[i] / total for i in self.positions
        ]
        self.weights = as_integers([abs(rate) for rate in rates])
        self._score_per_cost: Fraction = rates[0] / self.weights[0]

    def reweighted(self, shares: list[int], runner: Runner) -> Problem:
        other = copy.copy(self)
        other.runner = runner
        other._weigh(shares)
        return other

    def each(
        self,
        work: Callable[[Instance, Check], _Value],
        collect: Callable[[int, _Value], None],
        label: str | None = None,
        keep_as: Hashable = None,
    ) -> None:
        """As `Runner.each`, over the instances. Work that is kept under a key is done only once."""

        def run(missing: list[int], keep: Callable[[int, _Value], None]) -> None:
            self.runner.each(work, [self.instances[index] for index in missing], keep, label)

        self._unless_kept(run, collect, keep_as)

    def each_map(
        self,
        frame: Frame,
        use: Callable[[Instance, _native.CostMap, Check], _Value],
        collect: Callable[[int, _Value], None],
        *,
        collapse: bool,
        keep_as: Hashable = None,
    ) -> None:
        """The same, for work on each instance's map."""

        def run(missing: list[int], keep: Callable[[int, _Value], None]) -> None:
            positions = (self.positions[index] for index in missing)
            subjects = [Subject(at, self._examples[at], self._all[at]) for at in positions]
            Mapper(self.family, self.runner, frame, collapse).each(subjects, use, keep)

        self._unless_kept(run, collect, keep_as)

    def _unless_kept(
        self,
        run: Callable[[list[int], Callable[[int, _Value], None]], None],
        collect: Callable[[int, _Value], None],
        key: Hashable,
    ) -> None:
        kept = {} if key is None else self._kept[key]
        missing = []
        for index, each in enumerate(self.instances):
            if each in kept:
                collect(index, kept[each])
            else:
                missing.append(index)

        def keep(place: int, value: _Value) -> None:
            if key is not None:
                kept[self.instances[missing[place]]] = value
            collect(missing[place], value)

        if missing:
            run(missing, keep)

    def kept_maps(self, frame: Frame) -> dict[int, _native.CostMap]:
        kept = self._kept[frame.space]
        return {index: kept[each] for index, each in enumerate(self.instances) if each in kept}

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
        return self.total(self._costs(setting))

    def example_scores(self, setting: Setting) -> list[Fraction]:
        pairs = zip(self._costs(setting), self.instances, strict=True)
        return [cost * each.score_per_cost for cost, each in pairs]

    def _costs(self, setting: Setting) -> list[Cost]:
        costs: list[Cost] = [0] * len(self.instances)
        key = tuple(setting.items()) if len(self._kept) < _MAX_KEPT else None
        self.each(lambda each, check: each.cost(setting, check), costs.__setitem__, keep_as=key)
        return costs

    @property
    def slack(self) -> int:
        """Rounding has lowered a cost in the sum of the maps by less than this, if at all."""
        pairs = zip(self.weights, self.instances, strict=True)
        return sum(weight for weight, instance in pairs if instance.fraction_bits)

    def scored(self, costs: Mapping[str, tuple[Setting, Cost]]) -> dict[str, Scored]:
        return {name: Scored(setting, self.score(cost)) for name, (setting, cost) in costs.items()}

    def map_examples(
        self, frame: Frame, finished: dict[int, _native.CostMap], *, collapse: bool
    ) -> _native.MapSum:
        """The sum of the examples' maps. If it is cut short, `finished` has those done so far."""
        self.each_map(
            frame,
            lambda _instance, cost_map, _check: cost_map,
            finished.__setitem__,
            collapse=collapse,
            keep_as=frame.space if collapse else None,
        )
        return self.sum_of(finished)

    def sum_of(self, maps: Mapping[int, _native.CostMap]) -> _native.MapSum:
        """`maps` are by instance."""
        indices = sorted(maps)
        return _native.MapSum(
            [maps[index] for index in indices],
            [self.weights[index] for index in indices],
            [self.instances[index].fraction_bits for index in indices],
        )

    def walk_examples(self, frame: Frame) -> _native.CellList:
        """Every cell of the sum, as the paper finds them."""
        parts: dict[int, Cells] = {}
        self.each(lambda each, check: each.cells(frame, check), parts.__setitem__, "Mapping")
        ordered = [parts[index] for index in range(len(parts))]
        return walk_sum(frame, ordered, self.weights, self.runner.check)
