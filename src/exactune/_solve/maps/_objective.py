"""The objective for clustering, alignment and users' functions, whose scores are stepwise.

The maps are kept, so that folds and pictures can read them instead of running the algorithm again.
"""

import time
import warnings
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from exactune._checks import never_stop
from exactune._errors import InputError, LimitError
from exactune._numbers import Floats, Setting, as_float
from exactune._solve._domain import Domain
from exactune._solve._effort import Effort
from exactune._solve._paper import walk_sum
from exactune._solve._problem import (
    MAX_DRAWN_SCORES,
    Baselines,
    Objective,
    Problem,
    Scorer,
    Tiling,
    cached_by_weights,
)
from exactune._solve._request import Goal, Request, groups_named_by
from exactune._solve._solver import DirectSolver, Scored, Solver
from exactune._solve.maps._examples import PreparedExamples, WeightedExamples
from exactune._solve.maps._grid import ExampleGridSearch, KeptRuns, quickest_costs
from exactune._solve.maps._instance import Detail, ExampleMap, Instance, StepwiseAlgorithm
from exactune._solve.maps._mapper import Mapper
from exactune._solve.maps._solver import (
    CollectMap,
    MapSolver,
    MapTotal,
    best_listed_cell,
    search_of_sum,
)
from exactune.geometry.internal import MAX_CELLS, Cells, fixing, with_constraints

# From so many examples on, a plain run's time is estimated from a sample of them.
_MANY_EXAMPLES = 2000
# Maps are read so quickly that a picture may take this many examples times points.
_MAX_SCORES_FROM_MAPS = 500_000_000


class MapObjective(Objective):
    """A score that is constant on each cell of each example's map."""

    algorithm: StepwiseAlgorithm

    def __init__(
        self,
        algorithm: StepwiseAlgorithm,
        request: Request,
        goal: Goal,
        prepared: PreparedExamples | None = None,
    ) -> None:
        """Check the space and the examples, and prepare the examples unless they are already."""
        self.examples = examples = request.listed_examples()
        self.algorithm = algorithm = algorithm.for_examples(examples)
        self.size = len(examples)
        self.batch_size = algorithm.batch_size
        domain = Domain.checked(algorithm.searched_space(request), request, goal)
        # The domain that the user asked for. A problem may have just a part of it.
        self.whole_domain = domain
        # None without a step, or where its multiples are too many to list.
        self._grid = grid = None
        if domain.steps is not None and domain.reduced.has_a_polytope:
            with suppress(LimitError):
                self._grid = grid = quickest_costs(algorithm, domain)
        self._kept_runs = KeptRuns()
        needs_maps = grid.uses_maps if grid else (goal is not Goal.SCORE and not domain.steps)
        threads = min(request.runner.threads, len(examples))
        algorithm.check_examples(examples, threads=threads, mapped=needs_maps)
        self.prepared = prepared or PreparedExamples(
            algorithm, examples, request.method, request.runner
        )
        # Set once resampling has found that the examples are too large to map.
        self._is_unmappable = False

    @classmethod
    def problem(cls, algorithm: StepwiseAlgorithm, request: Request, goal: Goal) -> Problem:
        """Return the problem of this objective on the request's examples and whole domain."""
        objective = cls(algorithm, request, goal)
        problem = Problem.of(objective, objective.whole_domain, request)
        return _without_unscored(problem, objective.prepared.instances, goal)

    def own_groups(self) -> Iterable[Hashable]:
        return groups_named_by(self.examples)

    @cached_by_weights
    def weighted(self, problem: Problem) -> WeightedExamples:
        return WeightedExamples(self.prepared, problem.weights.tolist(), problem.runner)

    # The score.

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        examples = self.weighted(problem)
        return examples.score_of(examples.costs(setting))

    def statistics(self, problem: Problem, setting: Setting) -> Floats:
        examples = self.weighted(problem)
        rows = np.zeros((self.size, self.algorithm.statistic_count))
        pairs = zip(examples.instances, examples.costs(setting), strict=True)
        rows[examples.positions] = [each.statistics(cost * self.unit(each)) for each, cost in pairs]
        return rows

    def unit(self, instance: Instance) -> Fraction | int:
        """Return the factor from an instance's cost to its own score, or 1 if scores are pooled."""
        return 1 if self.algorithm.is_pooled else instance.score_per_cost

    def reduce(self, means: Floats) -> Floats:
        if self.algorithm.is_pooled:
            return np.asarray(means[..., 0] / np.maximum(means[..., 1], np.finfo(float).tiny))
        return super().reduce(means)

    def ideal(self, problem: Problem) -> Fraction | float:
        return self.weighted(problem).ideal

    def baselines(self, problem: Problem) -> Baselines:
        count = len(self.algorithm.space.names)
        return {
            name: setting if len(setting) == count else partial(self._best_with, problem, setting)
            for name, setting in self.algorithm.baselines().items()
        }

    def _best_with(self, problem: Problem, fixed: Setting) -> Scored | None:
        """Tune the parameters that a baseline leaves out."""
        rest = Domain(with_constraints(fixing(problem.space, fixed), ()))
        solver = replace(problem.on(rest), gap=Fraction(0)).solver()
        solver.run()
        return problem.replay(solver.solution())

    def run_seconds(self, problem: Problem) -> float:
        """Return the time of an earlier plain run or, lacking one, time every hundredth example."""
        examples, reduced = self.weighted(problem), problem.reduced
        if self.prepared.run_seconds or len(examples.instances) < _MANY_EXAMPLES:
            return self.prepared.run_seconds
        setting = reduced.setting(reduced.off_centre())
        began = time.monotonic()
        examples.map(lambda each, check: each.cost(setting, check), every=100)
        return 100 * (time.monotonic() - began)

    # The proof.

    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        has_steps = problem.domain.steps is not None
        if self._grid and has_steps:
            examples, mapper = self.weighted(problem), self.mapper(problem, Detail.CUTS)
            return ExampleGridSearch(problem, examples, self._grid, self._kept_runs, mapper)
        if has_steps or not problem.reduced.has_a_polytope:
            return DirectSolver(self.ideal(problem), None)
        return self.cell_solver(problem)

    def cell_solver(self, problem: Problem) -> Solver:
        """Return the solver that maps each example, and then runs `search` on the maps."""
        detail = Detail.COSTS if problem.method == "auto" else Detail.CELLS
        find_maps = partial(self.find_maps, problem, detail)
        return MapSolver(problem, self.weighted(problem), find_maps, partial(self.search, problem))

    def search(self, problem: Problem, maps: list[ExampleMap]) -> Solver:
        """Return the search for the best cell, given each instance's map."""
        if problem.method == "auto":
            return search_of_sum(problem, self.weighted(problem), maps)
        return DirectSolver(
            self.ideal(problem), lambda: best_listed_cell(problem, self.tiling_of(problem, maps))
        )

    @property
    def searches_faces(self) -> bool:
        return self.algorithm.ties_can_help

    def mapper(self, problem: Problem, detail: Detail) -> Mapper:
        return Mapper(self.algorithm, problem, detail)

    def find_maps(self, problem: Problem, detail: Detail, collect: CollectMap) -> None:
        """Pass each instance's index and map to `collect`. Maps of costs are kept for reuse."""
        key = problem.space if detail is Detail.COSTS else None
        self.weighted(problem).each_map(self.mapper(problem, detail), collect, key)

    def kept_maps(self, problem: Problem) -> list[ExampleMap] | None:
        """Return each instance's map, if all have been found."""
        examples = self.weighted(problem)
        kept = examples.kept(problem.space)
        return list(kept.values()) if len(kept) == len(examples.instances) else None

    def tiling(self, problem: Problem) -> Tiling:
        instances, maps = self.weighted(problem).instances, dict[int, ExampleMap]()
        is_overlaid = problem.method == "auto" and len(instances) > 1
        self.find_maps(problem, Detail.CUTS if is_overlaid else Detail.CELLS, maps.__setitem__)
        tiling = self.tiling_of(problem, [maps[index] for index in range(len(maps))])
        if self.size > 1:
            return tiling
        return replace(tiling, outcome=partial(instances[0].outcome, check=never_stop))

    def tiling_of(self, problem: Problem, maps: list[ExampleMap]) -> Tiling:
        """Return the cells of the maps' weighted sum, with their scores."""
        examples = self.weighted(problem)
        total = MapTotal(maps, examples.weights)
        cells = self.cells_of(problem, total)

        def score(leaf: int) -> Fraction | None:
            # Examples with nothing to score are kept only if all are such, for a partition.
            if not examples.instances[0].score_per_cost:
                return None
            if len(maps) == 1:
                return examples.score_of([maps[0].as_cost(cells.cost(leaf))])
            if total.is_exact and not self.algorithm.is_pooled:
                return examples.score(Fraction(cells.cost(leaf), total.scale))
            return examples.score_of(total.costs_on(cells.cell(leaf)))

        return Tiling(problem.reduced, cells, score)

    def cells_of(self, problem: Problem, total: MapTotal) -> Cells:
        """Find every cell of a sum of maps."""
        parts, check = [each.cells for each in total.maps], problem.runner.check
        if len(parts) == 1 and problem.method != "walk":
            return parts[0]
        if problem.method == "auto":
            return total.native.overlay(MAX_CELLS, check)
        return walk_sum(problem.reduced, parts, list(map(int, total.factors)), check)

    # The primal heuristic.

    def losses(self, problem: Problem, settings: Sequence[Setting]) -> Sequence[float]:
        examples = self.weighted(problem)
        costs = examples.map(lambda each, check: each.costs(settings, check))
        scores = map(examples.score_of, zip(*costs, strict=True))
        return [as_float(problem.loss(score)) for score in scores]

    def run_work(self, problem: Problem) -> float:
        return sum(each.run_work for each in self.weighted(problem).instances)

    # Resampling and pictures.

    def solves_folds(self, problem: Problem) -> bool:
        """Say whether the run has left all its maps, or its costs at all multiples, to reuse."""
        return super().solves_folds(problem) or bool(self.kept_maps(problem))

    def has_scorer(self, problem: Problem) -> bool:
        """Say whether every example has a map. If a finished search kept none, try to find them."""
        if self.kept_maps(problem):
            return True
        is_small = problem.reduced.has_a_polytope and not problem.domain.steps
        is_small = self._grid.is_small if self._grid else is_small
        if problem.runner.stop or self._is_unmappable or not is_small:
            return False
        runner = problem.runner.renewed()
        with suppress(LimitError), runner.searching():
            self.algorithm.check_examples(self.examples, threads=runner.threads, mapped=True)
            effort = Effort(may_give_up=runner.time_limit is None)
            own = replace(problem, runner=runner, method="auto", effort=effort)
            self.find_maps(own, Detail.COSTS, lambda *_: None)
        if runner.stop == "interrupted":
            raise KeyboardInterrupt
        self._is_unmappable = not self.kept_maps(problem)
        return not self._is_unmappable

    def scorer(self, problem: Problem, points: Floats) -> Scorer:
        examples, indices = self.weighted(problem), self.contributing_indices(problem)
        # By statistic, example and point.
        tables = np.empty((self.algorithm.statistic_count, len(indices), len(points)))
        maps = self.kept_maps(problem)
        assert maps, "`has_scorer` has found them"
        for row, index in enumerate(indices):
            each = examples.instances[index]
            tables[:, row] = each.statistics(maps[index].scores_at(points, self.unit(each)))
        positions = [examples.positions[index] for index in indices]
        return lambda shares: self.reduce(np.moveaxis(shares[:, positions] @ tables, 0, -1))

    def contributing_indices(self, problem: Problem) -> Sequence[int]:
        """Return the instances whose statistics can be other than 0."""
        return range(len(self.weighted(problem).instances))

    def surface(self, problem: Problem, settings: Floats) -> Floats | None:
        count = len(self.contributing_indices(problem)) * len(settings)
        if count > _MAX_SCORES_FROM_MAPS or not self.has_scorer(problem):
            return None
        blocks = np.array_split(settings, count // MAX_DRAWN_SCORES + 1)
        scorers = (self.scorer(problem, problem.reduced.points(block)) for block in blocks)
        return np.concatenate([scorer(problem.shares[None])[0] for scorer in scorers])

    def jumps(self, problem: Problem) -> Floats | None:
        maps = self.kept_maps(problem) if self.has_scorer(problem) else None
        if not maps or not all(each.is_stepwise for each in maps):
            return None
        cuts = (cut for each in maps for cut in each.tree.outline() if isinstance(cut, list))
        places = sorted({Fraction(-offset, slope) for offset, slope in cuts})
        rows = [list(problem.reduced.setting([place]).values()) for place in places]
        return np.array(rows, dtype=np.float64).reshape(len(rows), len(problem.space.names))


def _without_unscored(problem: Problem, instances: Sequence[Instance], goal: Goal) -> Problem:
    """Take the weight off the examples that have nothing to score, such as unlabelled points."""
    weights = problem.weights * [bool(each.score_per_cost) for each in instances]
    if not weights.any():
        if goal is Goal.PARTITION:
            return problem
        raise InputError("no example has anything to score; such examples only have a partition")
    if left_out := np.count_nonzero(problem.weights) - np.count_nonzero(weights):
        warnings.warn(f"examples left out, with nothing to score: {left_out}", stacklevel=6)
    return replace(problem, weights=weights)
