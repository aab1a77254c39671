"""Grid search for a stepwise score: finds the best setting among the multiples of a `step`.

The multiples are numbered, and each example's costs at all of them are found at once, as `Runs`.
`ExampleGridSearch` adds the examples up and takes the least total.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._checks import Check
from exactune._errors import LimitError
from exactune._numbers import Setting
from exactune._solve._domain import Domain
from exactune._solve._problem import Problem
from exactune._solve._solver import Progress, Solution, Solver
from exactune._solve.maps._examples import WeightedExamples, pooled_loss
from exactune._solve.maps._instance import (
    Cost,
    ExampleMap,
    Instance,
    LineScorer,
    Runs,
    StepwiseAlgorithm,
)
from exactune._solve.maps._mapper import Mapper
from exactune._solve.maps._solver import ExampleProgress
from exactune.geometry.internal import MAX_LATTICE_POINTS, LatticeLines, homogeneous

MAX_PLAIN_RUNS = 50_000
_BATCH = 256
_MAX_KEPT_COSTS = 10_000_000
# With fewer free parameters, maps are quicker than lines. With just this many, maps are quicker
# only under a fine step.
_LEAST_PARAMETERS_FOR_LINES = 3
# Maps of more parameters than this take far longer than the search by lines.
_MOST_MAPPED_PARAMETERS = 4
# The work for each multiple: of reading an example's cost there from its map, and of adding up the
# examples of one weight.
_LOOKUP_WORK = 3e-7
_SUMMING_WORK = 3e-9


class PointCosts:
    """Scores one example at each multiple.

    A map scores the multiples inside its cells. Ties may matter elsewhere, so the others are run.
    """

    # Whether resampling may map the examples afterwards.
    is_small = True

    def __init__(self, domain: Domain) -> None:
        self._lattice = lattice = domain.lattice
        self._setting = lru_cache(MAX_PLAIN_RUNS)(lattice.setting)
        self.size, inner_points = len(lattice), int(lattice.is_interior.sum())
        # The points at which a run of equal costs must begin.
        self.breaks = np.arange(self.size)
        # A map costs about 100 plain runs in one dimension, and more in each further one.
        self.uses_maps = inner_points > min(
            10 ** (len(domain.reduced.free) + 1), MAX_PLAIN_RUNS // 2
        )
        self._plain_runs = self.size - (inner_points if self.uses_maps else 0)
        if self._plain_runs > MAX_PLAIN_RUNS:
            raise LimitError("too many multiples need a plain run")

    def work(self, instances: Sequence[Instance], _check: Check) -> float:
        """Forecast the work for these instances, apart from their maps."""
        return sum(self._plain_runs * x.run_work + self.size * _LOOKUP_WORK for x in instances)

    def of(self, instance: Instance, found: ExampleMap | None, check: Check) -> Runs:
        """Return an instance's costs at all multiples. `found` is its map, if `uses_maps`."""
        lattice = self._lattice
        costs = np.zeros(len(lattice), dtype=object)
        in_a_cell = np.zeros(len(lattice), dtype=bool)
        if found and found.is_stepwise:
            steps = homogeneous(lattice.steps)
            leaves = np.array(found.tree.locate_multiples(lattice.counts, steps, check))
            # A multiple that lies on a cut has a negative leaf.
            in_a_cell = lattice.is_interior & (leaves >= 0)
            distinct, which = np.unique(leaves[in_a_cell], return_inverse=True)
            leaf_costs = [found.as_cost(found.tree.cost(leaf)) for leaf in distinct.tolist()]
            costs[in_a_cell] = np.array(leaf_costs, dtype=object)[which]
        rest = np.flatnonzero(~in_a_cell).tolist()
        for start in range(0, len(rest), _BATCH):
            check()
            batch = rest[start : start + _BATCH]
            costs[batch] = instance.costs(list(map(self._setting, batch)), check)
        starts = np.flatnonzero(np.append(True, costs[1:] != costs[:-1]))
        return starts, costs[starts]

    def most_central(self, starts: NDArray[np.int64], _lengths: NDArray[np.int64]) -> Setting:
        """Choose among runs that tie for the best. Each run here is a single point."""
        return self._lattice.setting(self._lattice.most_central(starts))


class LineCosts:
    """Scores one example on whole lines of multiples, for a family that can do so quickly."""

    uses_maps = False

    def __init__(self, lines: LatticeLines, scorer: LineScorer) -> None:
        self._scorer, self.work, self.most_central = scorer, scorer.work, lines.most_central
        self.size, self.breaks = len(lines), lines.starts
        has_few_parameters = len(lines.steps) <= _MOST_MAPPED_PARAMETERS
        self.is_small = has_few_parameters and self.size <= MAX_LATTICE_POINTS

    def of(self, instance: Instance, _map: ExampleMap | None, check: Check) -> Runs:
        return self._scorer(instance, check)


class KeptRuns(dict[Instance, Runs]):
    """The examples' costs at all multiples, kept for the folds while there is room."""

    _room = _MAX_KEPT_COSTS

    def __setitem__(self, instance: Instance, runs: Runs) -> None:
        if len(runs[0]) <= self._room:
            self._room -= len(runs[0])
            super().__setitem__(instance, runs)


def quickest_costs(algorithm: StepwiseAlgorithm, domain: Domain) -> PointCosts | LineCosts:
    """Choose how to score the multiples, or raise `LimitError` if they are too many to list."""
    reduced = domain.reduced
    if not algorithm.scores_lines or len(reduced.free) < _LEAST_PARAMETERS_FOR_LINES:
        return PointCosts(domain)
    assert domain.steps is not None, "only multiples lie on lines"
    lines = LatticeLines(reduced, domain.steps)
    if len(reduced.free) == _LEAST_PARAMETERS_FOR_LINES and len(lines) > MAX_PLAIN_RUNS:
        with suppress(LimitError):
            return PointCosts(domain)
    scorer = algorithm.line_scorer(reduced, lines) if lines.are_all_multiples else None
    return LineCosts(lines, scorer) if scorer else PointCosts(domain)


class _Totals:
    """A weighted sum of step functions over the numbered multiples, held as its changes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.changes: dict[int, Cost] = defaultdict(int)
        # Weights can have hundreds of digits, so examples of one weight are first added up plainly.
        self._unweighted: dict[int, NDArray[Any]] = {}

    def add(self, weight: int, starts: NDArray[np.int64], values: NDArray[Any]) -> None:
        """Add one example's runs. They reach the `changes` only once `weigh` is called."""
        if weight not in self._unweighted:
            self._unweighted[weight] = np.zeros(self._size, dtype=values.dtype)
        self._unweighted[weight][starts] += np.diff(values, prepend=0)

    def weigh(self, weight: int | None = None) -> None:
        """Take what has been added under one weight, or under all, into the `changes`."""
        for each in list(self._unweighted) if weight is None else [weight]:
            changes = self._unweighted.pop(each)
            points = np.flatnonzero(changes)
            for point, change in zip(points.tolist(), changes[points].tolist(), strict=True):
                self.changes[point] += each * change

    def at(self, starts: NDArray[np.int64]) -> NDArray[Any]:
        """Return the totals at rising points, which include all at which they change."""
        changes = (self.changes.get(start, 0) for start in starts.tolist())
        return np.array(list(accumulate(changes)), dtype=object)


class ExampleGridSearch(Solver):
    """A solver that adds up the examples' statistics at every multiple, one example at a time."""

    def __init__(
        self,
        problem: Problem,
        examples: WeightedExamples,
        costs: PointCosts | LineCosts,
        kept: KeptRuns,
        mapper: Mapper,
    ) -> None:
        self._examples, self._costs, self._kept, self._mapper = examples, costs, kept, mapper
        self._problem = problem
        self._scoring = ExampleProgress(examples)
        self._totals = [_Totals(costs.size) for _ in range(examples.algorithm.statistic_count)]

    def run(self) -> None:
        examples = self._examples
        # How many examples of each weight are still to come.
        waiting = Counter(examples.weights)

        def collect(index: int, runs: Runs) -> None:
            (starts, costs), weight = runs, examples.weights[index]
            waiting[weight] -= 1
            statistics = examples.instances[index].statistics(costs)
            for totals, values in zip(self._totals, statistics, strict=True):
                totals.add(weight, starts, values)
                if not waiting[weight]:
                    totals.weigh(weight)
            self._scoring.note_done(index, costs.min(keepdims=True).tolist()[0])

        # In order of weight, few of the totals' unweighted arrays are held at a time.
        by_weight = sorted(range(len(examples.weights)), key=examples.weights.__getitem__)
        examples.unless_kept(self._score, collect, self._kept, by_weight)

    def _score(self, indices: list[int], collect: Callable[[int, Runs], None]) -> None:
        problem, examples, costs = self._problem, self._examples, self._costs
        work = costs.work([examples.instances[index] for index in indices], problem.runner.check)
        work += len(set(examples.weights)) * costs.size * _SUMMING_WORK
        problem.effort.undertake(work, examples.algorithm.patience(problem.domain.steps or {}))
        if costs.uses_maps:
            self._mapper.each(examples.subjects(indices), costs.of, collect)
        else:
            examples.run(
                lambda each, check: costs.of(each, None, check), indices, collect, "Scoring"
            )

    def progress(self) -> Progress:
        return self._scoring.progress()

    def solution(self) -> Solution:
        costs, examples = self._costs, self._examples
        # When a map is given up, the threads have decided which others are done.
        if examples.runner.stop == "unproved":
            return Solution(examples.ideal)
        for totals in self._totals:
            totals.weigh()
        changed = [point for totals in self._totals for point in totals.changes]
        starts = np.union1d(costs.breaks, np.array(changed, dtype=np.int64))
        columns = [totals.at(starts) for totals in self._totals]
        if examples.algorithm.is_pooled:
            losses = np.array(list(map(pooled_loss, *columns)))
            bound = losses.min() if self._scoring.is_complete else Fraction(0)
        else:
            (losses,) = columns
            bound = examples.bound_given(self._scoring.done, losses.min())
        is_best, lengths = losses == losses.min(), np.diff(starts, append=costs.size)
        setting = costs.most_central(starts[is_best], lengths[is_best])
        if self._scoring.is_complete:
            return Solution(bound, [setting], (bound, bound))
        return Solution(bound, [setting])
