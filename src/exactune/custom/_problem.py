"""The problem of a user's function, whose examples are charted in other processes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from exactune._errors import InputError
from exactune._solve import (
    Affine,
    Detail,
    ExampleMap,
    Mapper,
    MapProblem,
    Proof,
    Scored,
    Subject,
    Tiling,
    Use,
    each_cached_or_sent,
)
from exactune.custom._affine_search import AffineSearch
from exactune.custom._affine_sum import AffineSum
from exactune.custom._chart import Chart, Job, as_map, is_chart
from exactune.custom._instance import Charter
from exactune.geometry.internal import mean_of, space_as_plain

_Value = TypeVar("_Value")
_TRIAL_SECONDS = 0.1


class ChartMapper(Mapper):
    """A mapper that gets each chart from the cache or a process, and notes any doubt."""

    algorithm: Charter

    def __init__(self, problem: "ChartedProblem", detail: Detail) -> None:
        super().__init__(problem.algorithm, problem.request, problem.frame, detail)
        self._job = Job(problem.frame, problem.request.method, detail, problem.is_on_a_face)
        self._doubts = problem.doubts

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
            is_well_formed=partial(is_chart, dimension=len(self.frame.free)),
        )


class ChartedProblem(MapProblem):
    """The problem of a user's function, whose score may be constant or affine on each cell.

    Only the charts show which.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # By example, a reason to distrust its chart. Faces and folds share it.
        self.doubts: dict[int, str] = {}

    def mapper(self, detail: Detail) -> Mapper:
        return ChartMapper(self, detail)

    def doubt(self, answer: Scored, *, is_optimal: bool) -> str | None:
        if not self.doubts:
            return None
        return "In example {}, {}.".format(*min(self.doubts.items()))

    def tiling(self) -> Tiling:
        """A partition has no status to show a doubt with, so it is refused."""
        tiling = super().tiling()
        if self.doubts:
            raise InputError("example {}: {}".format(*min(self.doubts.items())))
        return tiling

    def proof(self, start: Scored | None) -> Proof:
        if not self.frame.has_a_polytope:
            # A function that cannot be charted is refused now, not at the first line search.
            centre = mean_of(self.frame.corners)
            ends = centre, mean_of([*[centre] * 999, self.frame.corners[0]])
            line = self.frame.segment(*map(self.frame.setting, ends))
            with self.runner.overtime(_TRIAL_SECONDS):
                self.examples.instances[0].map(line, Detail.COSTS, self.runner.check)
        return super().proof(start)

    def search_over(self, maps: list[ExampleMap]) -> Proof:
        if all(each.is_stepwise for each in maps):
            return super().search_over(maps)
        return AffineSearch(self, maps)

    def tiling_of(self, maps: list[ExampleMap]) -> Tiling:
        if all(each.is_stepwise for each in maps):
            return super().tiling_of(maps)
        total = AffineSum(self, maps)

        def score(leaf: int) -> Affine:
            form = self.frame.lifted(total.form(leaf))
            constant, *slopes = (total.score_per_unit * entry for entry in form)
            return Affine(constant, dict(zip(self.space.names, slopes, strict=True)))

        return Tiling(self.frame, total.cells, score)
