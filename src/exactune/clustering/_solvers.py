"""Two exact searches for clusterings that a plain sum of the examples' maps does not suit.

A *map* is one example's loss on every cell of the parameters. Under a threshold, most cells are
hopeless and would take nearly all the time to map, so `CappedSolver` maps each loss only up to a
cap. `search_by_counts` works with counts of errors. It serves the pooled F1 score, which is no sum
over the examples, and examples with tiny clusters, for which it needs no maps at all.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import tee
from typing import Any, cast

from exactune import _native
from exactune._io import rows_by_name
from exactune._numbers import Setting, as_float
from exactune._solve import (
    BranchAndBound,
    CollectMap,
    Detail,
    ExampleMap,
    MapObjective,
    Mapper,
    MapSolver,
    Problem,
    Progress,
    Solution,
    Solver,
    Subject,
    Use,
    WeightedExamples,
)
from exactune.clustering._instance import LinkageInstance, instances_of
from exactune.clustering._model import Model
from exactune.clustering._rounding import Scaling
from exactune.geometry.internal import ReducedSpace, homogeneous


def search_by_counts(
    problem: Problem, examples: WeightedExamples, maps: Sequence[ExampleMap] | None
) -> BranchAndBound:
    """Return the search that counts errors, in the examples' maps or else in their pairs of points.

    Without maps this is the *search by parts*. It needs a threshold and a reducible mix, one in
    which merging two clusters never brings them nearer to a third. Only pairs below the threshold
    can then join points, so the examples fall into small parts whose errors are easy to bound.
    """
    model = instances_of(examples)[0].model

    def new_search(gap: float) -> _native.PartSearch:
        pools, places = _pools(examples, model)
        graph = _graph(examples, model, problem.reduced, places) if maps is None else None
        trees = [(each.tree, place) for each, place in zip(maps or [], places, strict=False)]
        return _native.PartSearch(problem.reduced.polytope, pools, graph, trees, gap)

    return BranchAndBound(problem, new_search)


def _pools(examples: WeightedExamples, model: Model) -> tuple[_native.PooledLoss, list[int]]:
    """Return the loss as a function of the errors in each pool, and each example's pool.

    A *pool* is a set of examples whose errors are added up before a loss is taken: under the pooled
    loss all examples of one weight, and otherwise a single example.
    """
    instances, shares = instances_of(examples), [examples.shares[at] for at in examples.positions]
    # In a mean, the examples that cannot have an error share one pool, under the key None.
    alone = [index if each.labelled > 1 else None for index, each in enumerate(instances)]
    keys: Sequence[int | None] = shares if model.is_pooled else alone
    members, pools = rows_by_name(keys), []
    for key, own in members.items():
        # A pool has a weight, labelled points, true pairs, and true pairs to other blocks.
        counts = [(e.labelled, e.true_pairs, e.pairs_across) for e in (instances[i] for i in own)]
        points, pairs, across = map(sum, zip(*counts, strict=True))
        if key is None:
            pools.append((sum(shares[i] for i in own), 1, 0, 0))
        else:
            pools.append((shares[own[0]], points, pairs, across))
    places = {key: place for place, key in enumerate(members)}
    return _native.PooledLoss(model.loss, pools), [places[key] for key in keys]


def _graph(
    examples: WeightedExamples, model: Model, reduced: ReducedSpace, places: list[int]
) -> _native.PairGraph:
    """Return the pairs of points of all examples that can have an error, with their distances."""
    blocks = []
    unscaled = Scaling({component.name: Fraction(1) for component in model.components})
    used = model.used_on(reduced)
    for each, place in zip(instances_of(examples), places, strict=True):
        if each.labelled > 1:
            units = [as_float(each.scaling.factors[name]) for name in used]
            # The whole distances, the weights on them, the labels, the height that a whole distance
            # of 1 stands for in each component, and the pool.
            blocks.append((*each.mix(reduced), each.labels, units, place))
    return _native.PairGraph(blocks, unscaled.mix(reduced))


class CappedSolver(Solver):
    """Searches maps that hold the lesser of each example's loss and a cap.

    The maps' sum is nowhere above the true loss, so its best cell is the true optimum if no
    example reaches its cap there. Otherwise those examples are mapped again with higher caps.
    """

    def __init__(
        self, objective: MapObjective, problem: Problem, trial: BranchAndBound, work: int
    ) -> None:
        """`trial` is another search, which gets this work first, if any, and may spare the maps."""
        self._objective, self._problem, self._trial, self._work = objective, problem, trial, work
        self._examples = objective.weighted(problem)
        # By example, how often its cap has been raised. A round maps and searches at these levels.
        self._levels = [0] * len(self._examples.instances)
        self._maps: dict[int, ExampleMap] = {}
        self._round: Solver = trial if work else self._new_round()
        # The last finished round's lower bound, which still holds, since higher caps only add loss.
        self._earlier_bound: Fraction | float = Fraction(0)
        self._is_done = False

    def run(self) -> None:
        if self._work:
            self._is_done = self._trial.ends_within(self._work)
            self._round = self._trial if self._is_done else self._new_round()
        # The cutoff is a loss that is reached elsewhere. A bound at or above it ends the search.
        cutoff = self._problem.cutoff
        while not self._is_done:
            self._round.run()
            solution = self._round.solution()
            is_beaten = cutoff is not None and solution.bound >= cutoff
            capped = [] if is_beaten else self._capped_at(solution.settings)
            self._is_done = not capped
            if capped:
                for index in capped:
                    self._levels[index] += 1
                self._earlier_bound, self._round = solution.bound, self._new_round()

    def progress(self) -> Progress:
        progress = self._round.progress()
        progress = progress._replace(bound=max(progress.bound, float(self._earlier_bound)))
        # A round's best cell is no answer until its caps have been checked.
        is_checked = self._is_done or progress.incumbent != progress.bound
        return progress if is_checked else Progress(progress.bound)

    def solution(self) -> Solution:
        """Return the best so far. A setting at which an example is capped comes with no score."""
        solution = self._round.solution()
        bound = max(solution.bound, self._earlier_bound)
        if self._is_done or not self._maps:
            return replace(solution, bound=bound)
        # The settings can be read only once.
        settings, looked_at = tee(solution.settings)
        if self._capped_at(looked_at):
            return Solution(bound, settings)
        return replace(solution, bound=bound, settings=settings)

    def _new_round(self) -> Solver:
        search = partial(self._objective.search, self._problem)
        return MapSolver(self._problem, self._examples, self._find_maps, search)

    def _find_maps(self, collect: CollectMap) -> None:
        """Map each example at its present level, or reuse that map, and pass it to `collect`."""

        def keep(indices: list[int], place: int, found: ExampleMap) -> None:
            self._maps[indices[place]] = found
            collect(indices[place], found)

        for level in sorted(set(self._levels)):
            indices = [index for index, own in enumerate(self._levels) if own == level]
            # `keep_as` is the key under which each map is kept for reuse.
            self._examples.only(indices).each_map(
                _CappedMapper(self._problem, level),
                partial(keep, indices),
                keep_as=(self._problem.space, level),
            )

    def _capped_at(self, settings: Iterable[Setting]) -> list[int]:
        """Return the examples that reach their caps at the first setting, if there is one."""
        if (setting := next(iter(settings), None)) is None:
            return []
        reduced, capped = self._problem.reduced, []
        point = homogeneous(reduced.point(setting))
        for index, each in enumerate(instances_of(self._examples)):
            found = self._maps[index]
            cap = each.capped(self._levels[index]).cap(reduced, self._problem.runner.check)
            # `cap` is not scaled by 2 ** `fraction_bits`, and the map's cost is.
            cost = found.as_cost(found.tree.cost(found.tree.locate(point)))
            if cap is not None and cost >= cap * (1 << each.fraction_bits):
                capped.append(index)
        return capped


class _CappedMapper(Mapper):
    """Finds the maps that are capped at one level."""

    def __init__(self, problem: Problem, level: int) -> None:
        # The cache and other machines know a map by the algorithm and the example.
        algorithm: Any = copy.copy(problem.algorithm)
        algorithm.cap_level = self._level = level
        super().__init__(algorithm, problem, Detail.COSTS)

    def each(
        self, subjects: Sequence[Subject], use: Use[Any], collect: Callable[[int, Any], None]
    ) -> None:
        capped = [
            Subject(position, example, cast(LinkageInstance, instance).capped(self._level))
            for position, example, instance in subjects
        ]
        super().each(capped, use, collect)
