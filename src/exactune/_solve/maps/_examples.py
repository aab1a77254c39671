"""Runs and maps the examples of a stepwise score, keeps the results, and adds them up."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, TypeVar

from exactune._checks import Check
from exactune._numbers import Setting, as_integers, weighted_sum
from exactune._runtime import Runner
from exactune._solve.maps._instance import Cost, ExampleMap, Instance, StepwiseAlgorithm
from exactune._solve.maps._mapper import Mapper, Subject

_Value = TypeVar("_Value")
# Plain runs are kept for reuse until there are results under this many keys.
_MAX_KEPT_RUNS = 100


def pooled_loss(errors: Cost, chances: Cost) -> Fraction:
    """Return a pooled loss: all examples' errors over all their chances to make one."""
    return Fraction(errors, chances or 1)


class PreparedExamples:
    """Every example as an instance, with the results that have been worked out for it so far."""

    def __init__(
        self, algorithm: StepwiseAlgorithm, examples: list[Any], method: str, runner: Runner
    ) -> None:
        self.algorithm, self.examples = algorithm, examples
        self.instances = runner.map(
            lambda i, _: algorithm.instance(examples[i], i, method),
            range(len(examples)),
            in_this_thread=not algorithm.is_thread_safe,
        )
        # Each instance's result, under a key that names the work, such as a setting or a space.
        self.kept: dict[Hashable, dict[Instance, Any]] = defaultdict(dict)
        # The longest that a plain run of all the instances has taken.
        self.run_seconds = 0.0


class WeightedExamples:
    """The examples whose weight is above 0. Their mean score is a constant times their total cost.

    An *index* counts these examples, and a *position* counts all of them.
    """

    def __init__(self, prepared: PreparedExamples, shares: list[int], runner: Runner) -> None:
        self._prepared, self.algorithm, self.runner = prepared, prepared.algorithm, runner
        # The examples' own weights, by position.
        self.shares = shares
        self.positions = [position for position, share in enumerate(shares) if share]
        self.instances = [prepared.instances[i] for i in self.positions]
        # Instances differ in what a unit of cost is worth, so that is folded into their weights.
        units = [each.score_per_cost or Fraction(1) for each in self.instances]
        whole_units = (abs(unit) for unit in as_integers(units))
        # The factor of each instance's cost in the total cost, by index.
        self.weights = as_integers(
            [n * shares[i] for n, i in zip(whole_units, self.positions, strict=True)]
        )
        self.score_per_cost = units[0] * shares[self.positions[0]] / sum(shares) / self.weights[0]
        unit = abs(self.score_per_cost)
        # What one unit of each instance's cost adds to the loss, by index.
        self.loss_rates = [weight * unit.numerator / unit.denominator for weight in self.weights]

    def only(self, indices: Iterable[int]) -> "WeightedExamples":
        """Return some of these examples, with equal weights."""
        chosen = {self.positions[index] for index in indices}
        shares = [int(position in chosen) for position in range(len(self.shares))]
        return WeightedExamples(self._prepared, shares, self.runner)

    @cached_property
    def ideal(self) -> Fraction | float:
        """The score if each example did as well as it possibly can."""
        return self.bound_given((), 0)

    def score(self, total_cost: Cost) -> Fraction:
        return total_cost * self.score_per_cost

    def score_of(self, costs: Sequence[Cost]) -> Fraction:
        """Return the score, given each instance's cost."""
        if not self.algorithm.is_pooled:
            return self.score(weighted_sum(self.weights, costs))
        statistics = (
            each.statistics(cost) for each, cost in zip(self.instances, costs, strict=True)
        )
        columns = zip(*statistics, strict=True)
        return self.score_of_totals([weighted_sum(self.weights, column) for column in columns])

    def score_of_totals(self, totals: Sequence[Cost]) -> Fraction:
        """Return the score, given the weighted sums of the instances' statistics."""
        return pooled_loss(*totals) if self.algorithm.is_pooled else self.score(*totals)

    def bound_given(self, done: Container[int], least_total: Cost) -> Fraction | float:
        """Return a bound on the score, given the least total cost of some indices.

        The other instances count as ideal. An ideal cost that is a float is infinite.
        """
        ideals = [0 if i in done else each.ideal_cost for i, each in enumerate(self.instances)]
        finite = [cost for cost in ideals if not isinstance(cost, float)]
        if len(finite) < len(ideals):
            return -self.algorithm.sign * math.inf
        return self.score(weighted_sum(self.weights, finite) + least_total)

    def costs(self, setting: Setting) -> list[Cost]:
        """Run the plain algorithm on each instance."""
        prepared, began = self._prepared, time.monotonic()
        costs: list[Cost] = [0] * len(self.instances)
        has_room = len(prepared.kept) < _MAX_KEPT_RUNS
        self.unless_kept(
            partial(self.run, lambda each, check: each.cost(setting, check)),
            costs.__setitem__,
            prepared.kept[tuple(setting.items())] if has_room else {},
        )
        prepared.run_seconds = max(prepared.run_seconds, time.monotonic() - began)
        return costs

    def each_map(
        self, mapper: Mapper, collect: Callable[[int, ExampleMap], None], keep_as: Hashable
    ) -> None:
        """Pass each instance's index and map to `collect`. With a key, a map is found only once."""
        self.unless_kept(
            lambda missing, keep: mapper.each(self.subjects(missing), lambda _, it, __: it, keep),
            collect,
            {} if keep_as is None else self._prepared.kept[keep_as],
        )

    def subjects(self, indices: Iterable[int]) -> list[Subject]:
        """Describe some of the examples for a `Mapper`."""
        prepared, positions = self._prepared, (self.positions[index] for index in indices)
        return [Subject(i, prepared.examples[i], prepared.instances[i]) for i in positions]

    def map(self, work: Callable[[Instance, Check], _Value], every: int = 1) -> list[_Value]:
        """Return the results of short work on the instances, or on one in `every` of them."""
        is_alone = not self.algorithm.is_thread_safe
        return self.runner.map(work, self.instances[::every], in_this_thread=is_alone)

    def run(
        self,
        work: Callable[[Instance, Check], _Value],
        indices: Sequence[int],
        collect: Callable[[int, _Value], None],
        label: str | None = None,
    ) -> None:
        """Run `work` on some instances. `collect` gets each one's place among the `indices`."""
        instances = [self.instances[index] for index in indices]
        is_alone = not self.algorithm.is_thread_safe
        self.runner.each(work, instances, collect, label, in_this_thread=is_alone)

    def kept(self, key: Hashable) -> dict[int, Any]:
        """Return by index the results that are kept under a key so far."""
        kept = self._prepared.kept.get(key, {})
        return {index: kept[each] for index, each in enumerate(self.instances) if each in kept}

    def unless_kept(
        self,
        run: Callable[[list[int], Callable[[int, _Value], None]], None],
        collect: Callable[[int, _Value], None],
        kept: dict[Instance, _Value],
        order: Sequence[int] = (),
    ) -> None:
        """Collect the results that are `kept`, and `run` the indices that lack one, in `order`."""
        missing = []
        for index in order or range(len(self.instances)):
            if (each := self.instances[index]) in kept:
                collect(index, kept[each])
            else:
                missing.append(index)

        def keep(place: int, value: _Value) -> None:
            kept[self.instances[missing[place]]] = value
            collect(missing[place], value)

        if missing:
            run(missing, keep)
