"""The best open cell: by branch-and-bound over the examples' maps, or among all cells."""

from fractions import Fraction
from itertools import islice

from exactune import _native
from exactune.geometry._decimals import scattered, short_decimals
from exactune.geometry._frame import Frame, centre_of
from exactune.search._answer import Answer, best_sampled, replay
from exactune.search._instance import Cost
from exactune.search._problem import Problem

# About 1 kB each. Beyond this the search goes depth first.
_MAX_QUEUED_REGIONS = 200_000

# A collapsed map hides the cuts between cells of equal cost, and a short decimal can fall on one,
# where a tie may cost something else. The next decimal is then tried.
_DECIMALS_TRIED = 8


def search_cells(problem: Problem, frame: Frame, gap: Fraction) -> Answer:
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
        return sampled_answer(problem, frame, maps)
    return _inside(problem, frame, search.best_cell, search.best_cost, search.bound)


def walk_cells(problem: Problem, frame: Frame) -> Answer:
    """The paper lists every cell of the sum, and takes the best."""
    cells = None
    with problem.runner.searching():
        cells = problem.walk_examples(frame)
    if cells is None:
        return sampled_answer(problem, frame, {})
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
    return _inside(problem, frame, cell, cost, cost)


def _inside(
    problem: Problem, frame: Frame, cell: _native.Polytope, cost: Cost, bound: Cost
) -> Answer:
    decimals = islice(short_decimals(cell), _DECIMALS_TRIED)
    return Answer(replay(problem, map(frame.setting, decimals), cost), cost, bound)


def sampled_answer(problem: Problem, frame: Frame, maps: dict[int, _native.CostMap]) -> Answer:
    """For a run that was stopped with only these maps finished."""
    bound = problem.bound(
        maps[i].least if i in maps else instance.ideal_cost
        for i, instance in enumerate(problem.instances)
    )
    middle = frame.setting(next(short_decimals(frame.polytope)))
    return best_sampled(
        problem, frame, middle, map(frame.setting, scattered(frame.polytope)), bound
    )
