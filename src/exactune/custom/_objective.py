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
from typing import Any

from exactune._checks import Check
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
)
from exactune.custom._affine_sum import AffineSum
from exactune.custom._maps import (
    MapJob,
    PlainMap,
    ScoreTable,
    as_plain_map,
    from_plain_map,
    is_plain_map,
)
from exactune.custom._user_code import NamingExample, Run
from exactune.geometry.internal import Cells

# Shared, since there may be millions of examples and a Fraction is slow to make.
_SIGNS = {sign: Fraction(sign) for sign in (-1, 1)}

# Work is time in seconds, estimated from counts. Besides its calls, a run over all examples counts
# as _RUN_WORK * (1 + _FEW_PARAMETERS / parameters), so that small spaces get fewer runs.
_RUN_WORK = 1e-3
_FEW_PARAMETERS = 30
# The work of one call of a small function, on exact numbers.
_EXACT_CALL_WORK = 2e-5


class CellFinder(StepwiseAlgorithm):
    """An algorithm that can run a user's function, and find its cells on one example."""

    is_thread_safe = False
    function: Callable[..., Any]
    # A guess of the work for one run of the function and its geometry, which doubles with each
    # free parameter.
    work_per_run = 1e-4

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
            cells = self.find_cells(task.example, job, scores, check)
        return as_plain_map(cells, scores)


class CustomInstance(Instance):
    """One example of a user's function.

    The cost, which is minimised, is the score or its negative, and need not be whole.
    """

    ideal_cost = -math.inf
    run_work = _EXACT_CALL_WORK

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

    def run_work(self, problem: Problem) -> float:
        """Guess the work of scoring one setting, since the function's true cost is unknown."""
        count, calls = len(problem.space.names), len(self.weighted(problem).instances)
        return _RUN_WORK * (1 + _FEW_PARAMETERS / count) + calls * self.call_work(problem)

    def call_work(self, problem: Problem) -> float:
        """Estimate the work of one call of a small function."""
        return _EXACT_CALL_WORK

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
        """Overlay the examples' maps into the cells of a partition, each with its score."""
        if all(each.is_stepwise for each in maps):
            return super().tiling_of(problem, maps)
        total = AffineSum(self, problem, maps)
        return Tiling(problem.reduced, total.cells, total.score)
