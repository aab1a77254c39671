"""The best open cell: map every example, and then search the sum of the maps."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np

from exactune import _native
from exactune._checks import never_stop
from exactune._numbers import as_float
from exactune._solve._branch_and_bound import BranchAndBound
from exactune._solve._problem import Problem, Tiling
from exactune._solve._solver import Progress, Solution, Solver
from exactune._solve.maps._examples import WeightedExamples
from exactune._solve.maps._instance import Cost, ExampleMap
from exactune.geometry.internal import centre_of, homogeneous

# Takes an example's index and its map.
CollectMap: TypeAlias = Callable[[int, ExampleMap], None]

# After a stop, the maps that are finished are searched for this long.
_OVERTIME_SECONDS = 0.1
# A common denominator of many fractions is as long as all of theirs, and each map's weight would
# be as long. Past this many bits the weights are rounded instead, to about as many.
_MAX_SCALE_BITS = 128


class MapTotal:
    """The sum of some maps times whole weights. Its native sum counts in 1 / `scale` of a cost.

    Where the maps' common denominator would be too long, the sum is rounded down. It still gives a
    bound, and `costs_on` gives the exact costs.
    """

    def __init__(self, maps: Sequence[ExampleMap], weights: Sequence[int]) -> None:
        self.maps, self._weights = maps, weights
        denominators = {each.denominator for each in maps}
        most_bits = max(denominators).bit_length() + _MAX_SCALE_BITS
        self.scale = 1
        # Whether the native sum is exact. If not, it is a little too low.
        self.is_exact = not any(each.fraction_bits for each in maps)
        for denominator in denominators:
            self.scale = math.lcm(self.scale, denominator)
            if self.scale.bit_length() > most_bits:
                self.scale, self.is_exact = 1 << most_bits, False
                break

    @cached_property
    def factors(self) -> list[Cost]:
        """Each map's factor in the native sum: its weight times `scale` over its denominator."""
        rates = {d: Fraction(self.scale, d) for d in {each.denominator for each in self.maps}}
        # Whole rates become integers, which multiply far faster than fractions.
        whole = {d: rate.numerator if rate.denominator == 1 else rate for d, rate in rates.items()}
        pairs = zip(self._weights, self.maps, strict=True)
        return [weight * whole[each.denominator] for weight, each in pairs]

    @cached_property
    def native(self) -> _native.MapSum:
        pairs = zip(self.maps, self.factors, strict=True)
        return _native.MapSum([(each.tree, factor, each.fraction_bits) for each, factor in pairs])

    def costs_on(self, cell: _native.Polytope) -> list[Cost]:
        """Return each map's exact cost on a cell of the sum."""
        point = homogeneous(centre_of(cell))
        return [each.as_cost(each.cells.cost(each.cells.locate(point))) for each in self.maps]


class ExampleProgress:
    """The progress of a solver that works through the examples. Those not done count as ideal."""

    def __init__(self, examples: WeightedExamples) -> None:
        self._examples = examples
        self._losses = np.array([each.ideal_cost for each in examples.instances], dtype=float)
        self._losses *= examples.loss_rates
        self.done: set[int] = set()

    @property
    def is_complete(self) -> bool:
        return len(self.done) == len(self._losses)

    def note_done(self, index: int, least_cost: Cost | float) -> None:
        self._losses[index] = as_float(least_cost) * self._examples.loss_rates[index]
        self.done.add(index)

    def progress(self) -> Progress:
        examples = self._examples
        # Each thread is taken to have begun one more example.
        share = min((len(self.done) + examples.runner.threads) / len(self._losses), 1)
        with np.errstate(all="ignore"):
            return Progress(examples.algorithm.sign * float(self._losses.sum()), share_done=share)


class MapSolver(Solver):
    """Finds all the maps with `find_maps`, and then runs the solver that `search_over` makes."""

    def __init__(
        self,
        problem: Problem,
        examples: WeightedExamples,
        find_maps: Callable[[CollectMap], None],
        search_over: Callable[[list[ExampleMap]], Solver],
    ) -> None:
        self._problem, self._examples = problem, examples
        self._find_maps, self._search_over = find_maps, search_over
        self._mapping = ExampleProgress(examples)
        self._maps: dict[int, ExampleMap] = {}
        self._search: Solver | None = None

    def run(self) -> None:
        def collect(index: int, found: ExampleMap) -> None:
            self._maps[index] = found
            self._mapping.note_done(index, found.least)

        self._find_maps(collect)
        self._search = self._search_over([self._maps[index] for index in range(len(self._maps))])
        self._search.run()

    def progress(self) -> Progress:
        return (self._search or self._mapping).progress()

    def solution(self) -> Solution:
        """Before all examples are mapped, a brief search of those done gives their bound."""
        if self._search:
            return self._search.solution()
        examples, runner = self._examples, self._problem.runner
        done = sorted(index for index, each in self._maps.items() if each.is_a_tree)
        # When a map is given up, the threads have decided which others are done.
        if not done or runner.stop == "unproved":
            return Solution(examples.ideal)
        total = MapTotal([self._maps[i] for i in done], [examples.weights[i] for i in done])
        # The gap is 0. A first run, on one thread and for no work, ensures that there is a bound.
        search = _native.MapSearch(total.native, 0)
        search.run(1, never_stop, 0)
        with runner.overtime(runner.grace(_OVERTIME_SECONDS)):
            search.run(runner.threads, runner.check)
        # A merit is minus the total cost, times `total.scale`.
        merit = max(each for each in (search.incumbent, search.bound) if each is not None)
        return Solution(examples.bound_given(set(done), -merit / total.scale))


def search_of_sum(problem: Problem, examples: WeightedExamples, maps: list[ExampleMap]) -> Solver:
    """Return the branch-and-bound over the weighted sum of all the examples' maps."""
    total = MapTotal(maps, examples.weights)
    return BranchAndBound(
        problem,
        lambda gap: _native.MapSearch(total.native, gap),
        score_per_merit=-examples.score_per_cost / total.scale,
        score_on=None if total.is_exact else lambda cell: examples.score_of(total.costs_on(cell)),
    )


def best_listed_cell(problem: Problem, tiling: Tiling) -> Solution:
    """Score every cell and take the roomiest of the best, as the paper does."""
    scores = {}
    for leaf in tiling.cells.leaves():
        problem.runner.check()
        score = tiling.score(leaf)
        assert isinstance(score, Fraction), "the score is stepwise"
        scores[leaf] = score
    best = min(scores.values(), key=problem.loss)
    cells = (tiling.cells.cell(leaf) for leaf, score in scores.items() if score == best)
    return Solution.in_cell(tiling.reduced, max(cells, key=tiling.reduced.share), best, best)
