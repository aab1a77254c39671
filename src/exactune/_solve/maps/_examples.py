"""A stepwise algorithm on weighted examples: their plain runs, their maps, and the mean score."""

import copy
import math
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from exactune._checks import Check
from exactune._errors import InputError
from exactune._numbers import Setting, as_integers, weighted_sum
from exactune._solve._request import Request
from exactune._solve._weights import whole_weights
from exactune._solve.maps._algorithm import StepwiseAlgorithm
from exactune._solve.maps._instance import Cost, Instance
from exactune._solve.maps._mapper import Mapper, Subject, Use

_Value = TypeVar("_Value")
_MAX_KEPT_RUNS = 100


class Examples:
    """The examples that count toward the score, as instances with weights.

    The score is a constant times their total cost. Indices here go by these instances, and
    positions by all the examples.
    """

    def __init__(
        self, algorithm: StepwiseAlgorithm, request: Request, *, needs_score: bool
    ) -> None:
        self.algorithm, self.request = algorithm, request
        self._listed = listed = request.listed_examples()
        self._all: list[Any] = [None] * len(listed)
        request.runner.each(
            lambda i, _: algorithm.instance(listed[i], i, request.method),
            range(len(listed)),
            self._all.__setitem__,
            in_this_thread=not algorithm.is_thread_safe,
        )
        # Results by instance, which reweighted copies share.
        self._kept: dict[Hashable, dict[Instance, Any]] = defaultdict(dict)
        self.run_seconds = 0.0

        shares = whole_weights(request.weights, len(listed)).tolist()
        pairs = zip(self._all, shares, strict=True)
        scored = [share if each.score_per_cost else 0 for each, share in pairs]
        self.has_score = any(scored)
        if needs_score and not self.has_score:
            raise InputError(
                "no example has anything to score; such examples only have a partition"
            )
        if self.has_score and (left_out := scored.count(0) - shares.count(0)):
            warnings.warn(f"examples left out, with nothing to score: {left_out}", stacklevel=6)
        self._weigh(scored if self.has_score else shares)

    def _weigh(self, shares: list[int]) -> None:
        self.shares = np.array(shares, dtype=object)
        self.positions = [position for position, share in enumerate(shares) if share]
        self.instances: list[Instance] = [self._all[position] for position in self.positions]
        units = [each.score_per_cost or Fraction(1) for each in self.instances]
        counts = (abs(count) for count in as_integers(units))
        self.weights = as_integers(
            [n * shares[i] for n, i in zip(counts, self.positions, strict=True)]
        )
        self.score_per_cost = units[0] * shares[self.positions[0]] / sum(shares) / self.weights[0]
        unit = abs(self.score_per_cost)
        # By instance, what one of its cost adds to the loss.
        self.loss_rates = [weight * unit.numerator / unit.denominator for weight in self.weights]

    def reweighted(self, shares: list[int], request: Request) -> Self:
        other = copy.copy(self)
        other.request = request
        other._weigh(shares)
        return other

    def score(self, cost: Cost) -> Fraction:
        return cost * self.score_per_cost

    def score_bound(self, costs: Iterable[Cost | float], rest: Cost = 0) -> Fraction | float:
        """Return the score of a bound for each instance, plus a `rest` that is weighted already."""
        listed = list(costs)
        finite = [cost for cost in listed if not isinstance(cost, float)]
        if len(finite) < len(listed):
            return -self.algorithm.sign * math.inf
        return self.score(weighted_sum(self.weights, finite) + rest)

    def costs(self, setting: Setting) -> list[Cost]:
        """Run the plain algorithm on each instance."""
        costs: list[Cost] = [0] * len(self.instances)
        key = tuple(setting.items()) if len(self._kept) < _MAX_KEPT_RUNS else None
        began = time.monotonic()
        self.each(lambda each, check: each.cost(setting, check), costs.__setitem__, keep_as=key)
        self.run_seconds = max(self.run_seconds, time.monotonic() - began)
        return costs

    def each(
        self,
        work: Callable[[Instance, Check], _Value],
        collect: Callable[[int, _Value], None],
        label: str | None = None,
        keep_as: Hashable = None,
    ) -> None:
        """Run `work` on each instance, and pass its index and value to `collect`.

        Results that are kept under the key `keep_as` are computed only once.
        """
        self._unless_kept(partial(self._run, work, label=label), collect, keep_as)

    def each_map(
        self,
        mapper: Mapper,
        use: Use[_Value],
        collect: Callable[[int, _Value], None],
        keep_as: Hashable = None,
    ) -> None:
        """Do as `each`, with `use` applied to each instance and its map."""

        def run(missing: list[int], keep: Callable[[int, _Value], None]) -> None:
            positions = (self.positions[index] for index in missing)
            mapper.each([Subject(i, self._listed[i], self._all[i]) for i in positions], use, keep)

        self._unless_kept(run, collect, keep_as)

    def kept(self, key: Hashable) -> dict[int, Any]:
        """Return by index the results that are kept under a key so far."""
        kept = self._kept.get(key, {})
        return {index: kept[each] for index, each in enumerate(self.instances) if each in kept}

    def count_kept(self, key: Hashable) -> int:
        """Count the results under a key quickly, with any that only reweighted copies use."""
        return len(self._kept.get(key, {}))

    def each_of(
        self, indices: Sequence[int], work: Callable[[Instance, Check], _Value]
    ) -> list[_Value]:
        """Return the results of short work on some of the instances, in their order."""
        values: list[Any] = [None] * len(indices)
        self._run(work, indices, values.__setitem__)
        return values

    def _run(
        self,
        work: Callable[[Instance, Check], _Value],
        indices: Sequence[int],
        collect: Callable[[int, _Value], None],
        label: str | None = None,
    ) -> None:
        instances, is_alone = (
            [self.instances[i] for i in indices],
            not self.algorithm.is_thread_safe,
        )
        self.request.runner.each(work, instances, collect, label, in_this_thread=is_alone)

    def _unless_kept(
        self,
        run: Callable[[list[int], Callable[[int, _Value], None]], None],
        collect: Callable[[int, _Value], None],
        key: Hashable,
    ) -> None:
        if key is None:
            return run(list(range(len(self.instances))), collect)
        kept, missing = self._kept[key], []
        for index, each in enumerate(self.instances):
            if each in kept:
                collect(index, kept[each])
            else:
                missing.append(index)

        def keep(place: int, value: _Value) -> None:
            kept[self.instances[missing[place]]] = value
            collect(missing[place], value)

        return run(missing, keep) if missing else None
