"""The objective of a user's function, whose examples are charted in other processes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from exactune._errors import InputError
from exactune._solve import (
    Detail,
    DirectSolver,
    ExampleMap,
    Goal,
    MapObjective,
    Mapper,
    Problem,
    Request,
    Scored,
    Solver,
    StepwiseAlgorithm,
    Subject,
    Tiling,
    Use,
    each_cached_or_sent,
)
from exactune.custom._affine_sum import AffineSum
from exactune.custom._chart import Chart, Job, as_map, is_chart
from exactune.custom._instance import Charter
from exactune.geometry.internal import mean_of, space_as_plain

_Value = TypeVar("_Value")
_TRIAL_SECONDS = 0.1


class ChartMapper(Mapper):
    """A mapper that gets each chart from the cache or a process, and notes any doubt."""

    algorithm: Charter

    def __init__(self, objective: "CustomObjective", problem: Problem, detail: Detail) -> None:
        super().__init__(objective.algorithm, problem.runner, problem.frame, detail)
        self._job = Job(problem.frame, problem.method, detail, problem.is_a_part)
        self._doubts = objective.doubts

    def each(
        self, subjects: Sequence[Subject], use: Use[_Value], collect: Callable[[int, _Value], None]
    ) -> None:
        job = self._job

        def take(index: int, chart: Chart) -> None:
            position, _, instance = subjects[index]
            _, outline, regions, doubt = chart
            if doubt:
                self._doubts.setdefault(position, doubt)
            self.runner.bar.count_cells(position, len(regions) + (len(outline) + 1) // 2)
            found = as_map(chart, job, self.algorithm.sign)
            collect(index, use(instance, found, self.runner.check))

        def content(numbered: tuple[int, Any]) -> object:
            own = self.algorithm.cache_content(numbered[1])
            return own and [own, space_as_plain(self.frame.space), job.method, job.detail.name]

        each_cached_or_sent(
            self.runner,
            partial(self.algorithm.chart, job),
            [(each.position, each.example) for each in subjects],
            take,
            content=content,
            is_well_formed=partial(is_chart, job=job),
        )


class CustomObjective(MapObjective):
    """A user's function on some examples. Its score may be constant or affine on each cell.

    Only the charts show which.
    """

    def __init__(self, algorithm: StepwiseAlgorithm, request: Request, goal: Goal) -> None:
        super().__init__(algorithm, request, goal)
        # By example, a reason to distrust its map.
        self.doubts: dict[int, str] = {}

    def mapper(self, problem: Problem, detail: Detail) -> Mapper:
        return ChartMapper(self, problem, detail)

    def doubt(self, problem: Problem, answer: Scored, *, is_optimal: bool) -> str | None:
        if not self.doubts:
            return None
        return "In example {}, {}.".format(*min(self.doubts.items()))

    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        frame, runner = problem.frame, problem.runner
        if not frame.has_a_polytope:
            # A function that cannot be charted is refused now, not at the first line search.
            centre = mean_of(frame.corners)
            ends = centre, mean_of([*[centre] * 999, frame.corners[0]])
            line = frame.segment(*map(frame.setting, ends))
            with runner.overtime(_TRIAL_SECONDS):
                self.weighted(problem).instances[0].map(line, Detail.COSTS, runner.check)
        return super().solver(problem, start)

    def search(self, problem: Problem, maps: list[ExampleMap]) -> Solver:
        if all(each.is_stepwise for each in maps):
            return super().search(problem, maps)
        return DirectSolver(self.ideal(problem), lambda: AffineSum(self, problem, maps).optimum())

    def tiling(self, problem: Problem) -> Tiling:
        """A partition has no status to show a doubt with, so a doubted one is refused."""
        tiling = super().tiling(problem)
        if self.doubts:
            raise InputError("example {}: {}".format(*min(self.doubts.items())))
        return tiling

    def tiling_of(self, problem: Problem, maps: list[ExampleMap]) -> Tiling:
        if all(each.is_stepwise for each in maps):
            return super().tiling_of(problem, maps)
        total = AffineSum(self, problem, maps)
        return Tiling(problem.frame, total.cells, total.score)
