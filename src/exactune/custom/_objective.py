"""The score of a user's function on some examples, and how its optimum is found.

The user's code is Python, so its maps are found in other processes. If all scores are constant on
their cells, the maps are searched as for any family, and otherwise `AffineSum` lists the cells.
Mapping may raise a *doubt*, a reason to distrust the function, which leaves the result unproved.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, cast

from exactune._checks import Check, never_stop
from exactune._errors import InputError
from exactune._numbers import Setting
from exactune._runtime import OutOfReachError
from exactune._solve import (
    Cost,
    Detail,
    DirectSolver,
    ExampleMap,
    Goal,
    Instance,
    MapObjective,
    Mapper,
    Problem,
    Request,
    Scored,
    Solver,
    StepwiseAlgorithm,
    Subject,
    Task,
    Tiling,
    Use,
    cached_by_weights,
)
from exactune.custom._affine_sum import AffineSum
from exactune.custom._maps import MapJob, PlainMap, ScoreTable, from_plain_map, is_plain_map
from exactune.custom._user_code import NamingExample, Run, count_lines
from exactune.geometry.internal import Cells

# Shared, since there may be millions of examples and a Fraction is slow to make.
_SIGNS = {sign: Fraction(sign) for sign in (-1, 1)}

# Work is time in seconds, estimated from counts. A run over all examples counts as at least
# _RUN_WORK * (1 + _FEW_PARAMETERS / parameters), so that small spaces get fewer runs.
_RUN_WORK = 1e-3
_FEW_PARAMETERS = 30
# The work of one call of a small function on exact numbers, and the lines that such a call runs.
_CALL_WORK, _LINES_OF_A_SMALL_CALL = 2e-5, 100
# The work of each further line of Python, and the most examples on which lines are counted.
LINE_WORK, _COUNTED_EXAMPLES = 3e-8, 4


class CellFinder(StepwiseAlgorithm):
    """An algorithm that can run a user's function, and find its cells on one example."""

    is_thread_safe = False
    function: Callable[..., Any]
    # A guess of the work for one run of the function and its geometry, which doubles with each
    # free parameter.
    work_per_run = 1e-4
    # The work of a line of the function on exact numbers.
    exact_line_work = LINE_WORK

    @abstractmethod
    def run(self, example: Any, setting: Setting) -> Run:
        """Call the user's function at one setting, with no geometry."""

    @abstractmethod
    def find_cells(self, example: Any, job: MapJob, scores: ScoreTable, check: Check) -> Cells:
        """Return the example's cells, each holding the number that `scores` gives its score."""

    def plain_map(self, job: MapJob, task: Task, check: Check) -> PlainMap:
        """Map one example. The call may run in another process."""
        work_per_run = self.work_per_run * 2.0 ** len(job.reduced.free)
        scores = ScoreTable(task.position, task.most_work, work_per_run)
        with NamingExample(task.position, task.example):
            return scores.with_cells(self.find_cells(task.example, job, scores, check))


class CustomInstance(Instance):
    """One example of a user's function.

    The cost, which is minimised, is the score or its negative, and need not be whole.
    """

    ideal_cost = -math.inf

    def __init__(self, finder: CellFinder, example: Any, index: int) -> None:
        self._finder, self.example, self.index = finder, example, index
        self.score_per_cost = _SIGNS[finder.sign]

    def cost(self, setting: Setting, check: Check) -> Cost:
        score = self._run(setting).score
        return self._finder.sign * (score.numerator if score.denominator == 1 else score)

    def outcome(self, setting: Setting, check: Check) -> object:
        return self._run(setting).outcome

    def _run(self, setting: Setting) -> Run:
        with NamingExample(self.index, self.example):
            return self._finder.run(self.example, setting)


class ProcessMapper(Mapper):
    """A mapper that gets each map from the cache or a process, and notes any doubt."""

    algorithm: CellFinder

    def __init__(self, objective: "CustomObjective", problem: Problem, detail: Detail) -> None:
        super().__init__(objective.algorithm, problem, detail)
        self._job = MapJob(problem.reduced, problem.method, detail, problem.is_a_part)
        self._doubts = objective.doubts
        self.cache, self.uses_processes = self.runner.cache, True

    def key_parts(self) -> list[object]:
        return [self._job.method, self.detail.name]

    def is_well_formed(self, plain: object) -> bool:
        return is_plain_map(plain, self._job)

    def plain_mapper(self) -> Callable[[Task, Check], PlainMap]:
        return partial(self.algorithm.plain_map, self._job)

    def restored(self, subject: Subject, plain: PlainMap) -> ExampleMap:
        _, outline, regions, doubt = plain
        if doubt:
            self._doubts.setdefault(subject.position, doubt)
        # An outline is a binary tree, so n cells come with n - 1 cuts.
        self.runner.bar.count_cells(subject.position, len(regions) + (len(outline) + 1) // 2)
        return from_plain_map(plain, self._job, self.algorithm.sign)

    def each(
        self, subjects: Sequence[Subject], use: Use[Any], collect: Callable[[int, Any], None]
    ) -> None:
        earlier = dict(self._doubts)
        try:
            super().each(subjects, use, collect)
        except OutOfReachError:
            # Which maps were done by now depends on the timing of the processes. The answer will
            # rest on none of them, so their doubts are dropped.
            for position in self._doubts.keys() - earlier:
                del self._doubts[position]
            raise


class CustomObjective(MapObjective):
    """A user's function on some examples. Only their maps show whether the score is stepwise."""

    def __init__(self, algorithm: StepwiseAlgorithm, request: Request, goal: Goal) -> None:
        super().__init__(algorithm, request, goal)
        # By example, a reason to distrust its map.
        self.doubts: dict[int, str] = {}

    def mapper(self, problem: Problem, detail: Detail) -> Mapper:
        return ProcessMapper(self, problem, detail)

    def doubt(self, problem: Problem, answer: Scored, *, is_optimal: bool) -> str | None:
        """Return the first example's reason to withhold the proof, if any has one."""
        if not self.doubts:
            return None
        return "In example {}, {}.".format(*min(self.doubts.items()))

    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        if problem.domain.steps:
            # A grid search forecasts its work from that of the instances.
            work = self.call_work(problem)
            for each in self.weighted(problem).instances:
                each.run_work = work
        return super().solver(problem, start)

    def run_work(self, problem: Problem) -> float:
        count, calls = len(problem.space.names), len(self.weighted(problem).instances)
        return max(_RUN_WORK * (1 + _FEW_PARAMETERS / count), calls * self.call_work(problem))

    def call_work(self, problem: Problem) -> float:
        """Estimate the work of one call of the function in `losses`."""
        line_work = cast(CellFinder, self.algorithm).exact_line_work
        return _CALL_WORK + line_work * self.further_lines(problem)

    @cached_by_weights
    def further_lines(self, problem: Problem) -> float:
        """Count how many more lines a call runs than a small one. A time would not repeat."""
        reduced, instances = self.whole_domain.reduced, self.weighted(problem).instances
        setting = reduced.setting(reduced.centre)
        sample = instances[:: len(instances) // _COUNTED_EXAMPLES + 1]
        lines = count_lines(lambda: [each.cost(setting, never_stop) for each in sample])
        # Rounding hides the few lines that a garbage collection may run meanwhile.
        return max(2.0 ** round(math.log2(lines / len(sample))) - _LINES_OF_A_SMALL_CALL, 0)

    def search(self, problem: Problem, maps: list[ExampleMap]) -> Solver:
        """Choose the solver for the maps. A stepwise map is constant on each of its cells."""
        if all(each.is_stepwise for each in maps):
            return super().search(problem, maps)
        return DirectSolver(self.ideal(problem), lambda: AffineSum(self, problem, maps).optimum())

    def tiling(self, problem: Problem) -> Tiling:
        """Refuse a partition whose maps are in doubt, since it has no status that could say so."""
        tiling = super().tiling(problem)
        if self.doubts:
            raise InputError("example {}: {}".format(*min(self.doubts.items())))
        return tiling

    def tiling_of(self, problem: Problem, maps: list[ExampleMap]) -> Tiling:
        if all(each.is_stepwise for each in maps):
            return super().tiling_of(problem, maps)
        total = AffineSum(self, problem, maps)
        return Tiling(problem.reduced, total.cells, total.score)
