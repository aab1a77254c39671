"""The best open cell: by branch-and-bound over the examples' maps, or among all cells."""

from fractions import Fraction
from itertools import chain, islice

from exactune import _native
from exactune.geometry._decimals import scattered, short_decimals
from exactune.geometry._frame import Frame, centre_of
from exactune.search._answer import Answer, Unfinished, replay
from exactune.search._instance import Cost
from exactune.search._problem import Problem
from exactune.search._runner import Runner

# About 1 kB each. Beyond this the search goes depth first.
_MAX_QUEUED_REGIONS = 200_000
_OVERTIME_SECONDS = 0.2

# A collapsed map hides the cuts between cells of equal cost, and a short decimal can fall on one,
# where a tie may cost something else. The next decimal is then tried.
_DECIMALS_TRIED = 8


def search_cells(problem: Problem, frame: Frame, gap: Fraction) -> Answer | Unfinished:
    maps: dict[int, _native.CostMap] = {}
    search = None
    with problem.runner.searching():
        total = problem.map_examples(frame, maps, collapse=True)
        search = _native.OptimumSearch(total, max_queued=_MAX_QUEUED_REGIONS)
        with problem.runner.bar("Searching", bar_format="{desc}: {elapsed}{postfix}") as bar:

            def check() -> None:
                bar.set_postfix_str(problem.runner.time_left.lstrip(", "))
                problem.runner.check()

            search.run(float(gap), problem.runner.threads, check)

    if search is None:
        return _from_some_maps(problem, frame, maps)
    return answer_inside(problem, frame, search.best_cell, search.best_cost, search.bound)


def walk_cells(problem: Problem, frame: Frame) -> Answer | Unfinished:
    """The paper lists every cell of the sum, and takes the best."""
    cells = None
    with problem.runner.searching():
        cells = problem.walk_examples(frame)
    if cells is None:
        return unmapped(problem, frame)
    least = min(map(cells.cost, cells.leaves()))
    best = [
        cells.cell(leaf) for leaf in cells.leaves() if cells.cost(leaf) <= least + problem.slack
    ]
    costs: list[Cost] = [least] * len(best)
    if problem.slack:
        costs = [problem.cost(frame.setting(centre_of(cell))) for cell in best]
    cost, cell = min(
        zip(costs, best, strict=True), key=lambda pair: (pair[0], -frame.share(pair[1]))
    )
    return answer_inside(problem, frame, cell, cost, cost)


def answer_inside(
    problem: Problem, frame: Frame, cell: _native.Polytope, cost: Cost, bound: Cost
) -> Answer:
    decimals = islice(short_decimals(cell), _DECIMALS_TRIED)
    return Answer(replay(problem, map(frame.setting, decimals), cost), cost, bound)


def unmapped(problem: Problem, frame: Frame) -> Unfinished:
    """For a run that was stopped with no map to go by."""
    points = chain(islice(short_decimals(frame.polytope), 1), scattered(frame.polytope))
    bound = problem.bound(instance.ideal_cost for instance in problem.instances)
    return Unfinished(bound, map(frame.setting, points))


def _from_some_maps(problem: Problem, frame: Frame, maps: dict[int, _native.CostMap]) -> Unfinished:
    """A brief search of the finished maps gives a good guess, and their part of the bound."""
    blind, search = unmapped(problem, frame), None
    runner = Runner(problem.runner.threads, progress=False, time_limit=_OVERTIME_SECONDS)
    if maps:
        with runner.searching():
            search = _native.OptimumSearch(problem.sum_of(maps), max_queued=_MAX_QUEUED_REGIONS)
            search.run(0, runner.threads, runner.check)
    if search is None:
        return blind
    rest = (0 if i in maps else each.ideal_cost for i, each in enumerate(problem.instances))
    favourite = frame.setting(next(short_decimals(search.best_cell)))
    return Unfinished(problem.bound(rest) + search.bound, blind.guesses, favourite)
