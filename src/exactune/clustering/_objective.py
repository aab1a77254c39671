"""The loss of a clustering on labelled examples: which solver finds its optimum, and how.

By default the examples' maps are added up and searched, as for other families. Under a threshold
most of a map is hopeless, so `_solvers.py` caps the maps or searches by *parts*, small sets of
points that cannot merge with any others. Resampling and pictures then have no whole maps to read,
and run the algorithm in floats instead. Most methods override `MapObjective`'s.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from exactune import _native
from exactune._errors import LimitError
from exactune._numbers import Floats, Setting, power_of_ten
from exactune._solve import (
    MAX_DRAWN_SCORES,
    DirectSolver,
    ExampleMap,
    Found,
    Goal,
    MapObjective,
    PreparedExamples,
    Problem,
    Request,
    Scored,
    Scorer,
    Solution,
    Solver,
    cached_by_weights,
)
from exactune.clustering._instance import LinkageInstance, PairCounts, instances_of
from exactune.clustering._model import ANY_HEIGHT, THRESHOLD, Model
from exactune.clustering._sizes import are_too_sparse_to_map
from exactune.clustering._solvers import CappedSolver, search_by_counts
from exactune.clustering._threshold import RoughRuns, with_best_threshold
from exactune.geometry.internal import (
    Face,
    ReducedSpace,
    contains,
    mean_of,
    ranges_of,
    uniform_points,
)

# The search by parts is quick only if the true clusters have at most this many points on average.
_MOST_POINTS_PER_LABEL = 4
# The search by parts is steered by floats, which must hold each scaling factor and its square.
_LEAST_FACTOR = Fraction(1, 2**400)
# Where matches and other pairs overlap, the parts rule little out, and capped maps are far quicker.
# So where maps are within reach, the search by parts only gets a trial before them. That is with
# three free parameters up to so many points in each example, and with two up to the work of one
# example of five times as many.
_FEW_POINTS = 64
# A trial takes about as long as the maps. This is its work in the native units of about 10 ns: for
# an example, times the cube of the free parameters, and per `map_size`.
_TRIAL_WORK_PER_EXAMPLE, _TRIAL_WORK_PER_SIZE = 2_000, 10
# Searching more maps than this takes longer for each, so the trial grows too, by up to this factor.
_MANY_MAPS, _MOST_TRIAL_GROWTH = 1_000, 4
# The search by parts counts up to so many times the work that it takes.
_PARTS_OVERCOUNT = 6
# The share of the threshold's range by which a face is moved up, to see if that stays inside.
_HAIR = Fraction(1, 2**64)
# With more examples, thresholds are tried in floats where no proof rests on them, which is quicker.
_MOST_RUN_EXACTLY = 200
# One tree gives the loss at every threshold, so a sample has few weights and many thresholds.
_SAMPLED_WEIGHTS = 128
# If its plain runs would take more work than this, a picture is drawn from a few sampled settings.
_MAX_DRAWING_WORK = 3
_TOO_LARGE = "the pairs connect too many points, or leave too many pairs unlisted"


class ClusteringObjective(MapObjective):
    """A clustering's loss. Its solvers rule out hopeless thresholds without mapping them."""

    def __init__(self, algorithm: Any, request: Request, goal: Goal) -> None:
        """Prepare the examples, and choose one way to search for all faces and folds."""
        examples = request.listed_examples()
        self._model = model = algorithm.model
        prepared, limits = None, request.limits or {}
        if model.has_threshold:
            low, top = ranges_of(algorithm.searched_space(request))[THRESHOLD]
            if top == ANY_HEIGHT:
                # The threshold's range follows from the examples, so they are prepared first.
                algorithm.check_examples(examples, threads=1, mapped=goal is not Goal.SCORE)
                prepared = PreparedExamples(algorithm, examples, request.method, request.runner)
                top = max(_top_threshold(examples, prepared.instances, model, low), low)
                request = replace(request, limits={**limits, THRESHOLD: (low, top)})
        super().__init__(algorithm, request, goal, prepared)
        instances: list[Any] = self.prepared.instances
        self._are_listed = all(each._pairs for each in examples)
        self._has_no_maps = are_too_sparse_to_map(examples, model)
        if self._has_no_maps and goal is Goal.PARTITION:
            raise LimitError(f"{_TOO_LARGE} for a partition; take fewer points")
        # Without the user's limits, the threshold's range mostly ends above every merge.
        self._has_natural_top = THRESHOLD not in limits and not self._has_no_maps
        # There are three ways to search: whole maps unless `_avoids_whole_maps`, then parts if
        # `_goes_by_parts`, and otherwise capped maps. With one free parameter a whole map is cheap,
        # as it has no more cells than the example has points.
        reduced, scored = self.whole_domain.reduced, [each for each in instances if each.labelled]
        free, largest = len(reduced.free), max((each.size for each in scored), default=0)
        self._avoids_whole_maps = goal is Goal.TUNE and model.has_threshold and free > 1
        is_planar = free == 2 and sum(each.map_size for each in scored) <= (5 * _FEW_POINTS) ** 3
        are_maps_quick = is_planar or (free <= 3 and largest <= _FEW_POINTS)
        self._goes_by_parts = (
            self._avoids_whole_maps
            and not are_maps_quick
            and _have_small_parts(scored, model, reduced)
        )

    def pair_counts(self, problem: Problem, setting: Setting) -> PairCounts:
        """Under the pooled loss, add up the examples' pairs, each times its weight."""
        examples = self.weighted(problem)
        pairs = zip(instances_of(examples), examples.costs(setting), strict=True)
        return PairCounts.pooled([each.counts_of(cost) for each, cost in pairs], examples.weights)

    def _instances(self, problem: Problem) -> list[LinkageInstance]:
        return instances_of(self.weighted(problem))

    # The proof.

    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        if self._is_a_scan(problem):
            centre = problem.reduced.setting(problem.reduced.centre)
            best = partial(with_best_threshold, problem, self.weighted(problem), centre)
            return DirectSolver(self.ideal(problem), lambda: Solution.at(best()))
        if self._has_no_maps:
            return DirectSolver(self.ideal(problem), None)
        return super().solver(problem, start)

    def _is_a_scan(self, problem: Problem) -> bool:
        """Say whether only the threshold varies, on listed pairs, so that one run solves it."""
        is_open = self._has_no_maps or (self._are_listed and problem.method == "auto")
        return is_open and self._model.has_threshold and {THRESHOLD} >= set(problem.reduced.varying)

    def why_unprovable(self, problem: Problem) -> str:
        if not self._has_no_maps:
            return super().why_unprovable(problem)
        return f"For a proof, {_TOO_LARGE}. To search longer, set a time limit."

    def cell_solver(self, problem: Problem) -> Solver:
        """Choose the search for the inside of a space: whole maps, capped maps or parts."""
        # Whole maps suit the paper's methods, and a baseline or face with one free parameter.
        free, instances = len(problem.reduced.free), self._instances(problem)
        if not self._avoids_whole_maps or free <= 1 or problem.method != "auto":
            return super().cell_solver(problem)
        by_parts, work = search_by_counts(problem, self.weighted(problem), None), 0.0
        if self._goes_by_parts:
            return by_parts
        if _have_small_parts(instances, self._model, problem.reduced):
            growth = min(max(len(instances) / _MANY_MAPS, 1), _MOST_TRIAL_GROWTH)
            work = _TRIAL_WORK_PER_EXAMPLE * free**3 * len(instances) * growth
            # A face, which is a part of the space, is ruled out at once or not at all.
            if not problem.is_a_part:
                work += _TRIAL_WORK_PER_SIZE * sum(each.map_size for each in instances)
        return CappedSolver(self, problem, by_parts, int(work))

    def search(self, problem: Problem, maps: list[ExampleMap]) -> Solver:
        """Choose the search over finished maps. The pooled loss is no sum of the maps."""
        if self._model.is_pooled and problem.method == "auto":
            return search_by_counts(problem, self.weighted(problem), maps)
        return super().search(problem, maps)

    def may_differ_on(self, problem: Problem, face: Face) -> bool:
        """Say whether a face needs its own search, as it may score unlike the cells beside it."""
        return not self._repeats_other_thresholds(problem, face) and self._may_tie_on(problem, face)

    def _repeats_other_thresholds(self, problem: Problem, face: Face) -> bool:
        """Say whether the face has one threshold, which clusters as nearby inner thresholds do.

        A merge at exactly the threshold is made, so a lower end clusters as the thresholds just
        above it. An upper end clusters as those just below it only if it exceeds every merge.
        """
        if not self._model.has_threshold or len({c[THRESHOLD] for c in face.corners}) > 1:
            return False
        space, middle = problem.space, mean_of([tuple(corner.values()) for corner in face.corners])
        setting = dict(zip(space.names, middle, strict=True))
        low, top = ranges_of(space)[THRESHOLD]
        if setting[THRESHOLD] == top:
            return self._has_natural_top
        return contains(space, setting | {THRESHOLD: setting[THRESHOLD] + _HAIR * (top - low)})

    def _may_tie_on(self, problem: Problem, face: Face) -> bool:
        """Say whether a comparison that the maps rest on can be a tie all along the face.

        If the face's weights and threshold vary freely, such a tie needs all the components that
        have weight there to tie. Mapping notes the sets of components that did.
        """
        instances, runner = self._instances(problem), problem.runner
        used = self._model.used_on(problem.reduced)
        # The components that have weight on the face, as a bit mask like those of the ties.
        kept = sum(1 << i for i, name in enumerate(used) if any(c[name] for c in face.corners))
        # k weights that add up to 1 span k - 1 dimensions, and a threshold adds one.
        varies_freely = face.dimension == kept.bit_count() - 1 + self._model.has_threshold
        # Ties are noted only by maps that this process finds, with the default method.
        by_space = (each.partial_ties for each in instances if each.partial_ties)
        noted = [ties for own in by_space if (ties := own.get(problem.space)) is not None]
        are_noted = (
            noted and problem.method == "auto" and not (runner.cache or runner.is_distributed)
        )
        if not (varies_freely and are_noted):
            return True
        return any(tie & kept == kept for ties in noted for tie in ties)

    # The primal heuristic.

    @cached_by_weights
    def rough_runs(self, problem: Problem) -> RoughRuns:
        return RoughRuns(problem, self.weighted(problem))

    def losses(self, problem: Problem, settings: Sequence[Setting]) -> Sequence[float]:
        # Multiples of a step often make heights tie, which floats would not notice.
        if problem.domain.steps:
            return super().losses(problem, settings)
        if self._model.has_threshold and len(self.examples) > _MOST_RUN_EXACTLY:
            return list(map(self.rough_runs(problem).loss, settings))
        examples = self.weighted(problem)
        costs = problem.runner.map(
            lambda each, check: [each.rough_cost(one, check) for one in settings],
            self._instances(problem),
        )
        return [float(examples.score_of(own)) for own in zip(*costs, strict=True)]

    def trials(self, problem: Problem, settings: Sequence[Setting]) -> list[Found]:
        """Score the heuristic's settings, each moved to the best threshold for its weights."""
        if THRESHOLD not in problem.reduced.varying:
            return super().trials(problem, settings)
        if problem.domain.steps:
            # Multiples often lie on a height, where floats cannot tell whether the merge is made.
            best = (with_best_threshold(problem, self.weighted(problem), each) for each in settings)
            return [Found(float(loss), setting) for setting, loss in best]
        runs = self.rough_runs(problem)
        return [runs.with_best_threshold(problem, each) for each in settings]

    def completed(self, problem: Problem, setting: Setting) -> Setting:
        """Return the setting with the best threshold for its weights."""
        if THRESHOLD not in problem.reduced.varying:
            return setting
        if len(self.examples) > _MOST_RUN_EXACTLY:
            return self.trials(problem, [setting])[0].setting
        return with_best_threshold(problem, self.weighted(problem), setting).setting

    # Resampling and pictures.

    def _scores_by_plain_runs(self, problem: Problem) -> bool:
        """Say whether `scorer` runs the algorithm in floats, for want of whole maps."""
        lacks_maps = self._avoids_whole_maps or self._has_no_maps or self._is_a_scan(problem)
        return (lacks_maps or self._model.is_pooled) and not self.kept_maps(problem)

    def solves_folds(self, problem: Problem) -> bool:
        """A search by parts keeps nothing for the folds, and is slow to find good settings.

        With very many examples, its trial alone would outlast a fold's share of the work.
        """
        has_long_trial = self._avoids_whole_maps and len(self.examples) > _MANY_MAPS
        return not (self._goes_by_parts or has_long_trial) and super().solves_folds(problem)

    def fold_work(self, work: float) -> float:
        return work / _PARTS_OVERCOUNT if self._goes_by_parts else work

    def has_scorer(self, problem: Problem) -> bool:
        """Say whether many settings can be scored in floats, for resampling and pictures."""
        if self._scores_by_plain_runs(problem):
            return problem.runner.stop is None
        return super().has_scorer(problem)

    def sample_points(self, problem: Problem) -> Floats:
        """For plain runs, return few mixes of weights, each with many thresholds."""
        reduced, points = problem.reduced, super().sample_points(problem)
        if not self._scores_by_plain_runs(problem) or len(reduced.free) < 2:
            return points
        if THRESHOLD not in reduced.free:
            return uniform_points(reduced.polytope, min(len(points), 4 * _SAMPLED_WEIGHTS))
        mixes = uniform_points(reduced.polytope, _SAMPLED_WEIGHTS)
        heights = max(len(points) // _SAMPLED_WEIGHTS, 32)
        low, high = map(float, ranges_of(reduced.space)[THRESHOLD])
        # Each mix gets evenly spaced thresholds, shifted by a random part of their spacing.
        offsets = np.random.default_rng(0).random((len(mixes), 1))
        points = np.repeat(mixes, heights, axis=0)
        shares = ((np.arange(heights) + offsets) / heights).ravel()
        points[:, reduced.free.index(THRESHOLD)] = low + shares * (high - low)
        # Drop the points outside the space. Each wall is a row (b, a) with b + a . x > 0 inside, in
        # whole numbers that are scaled down here to fit floats.
        walls = np.array([[a / max(map(abs, row)) for a in row] for row in reduced.inequalities])
        is_inside = (walls[:, 0] + points @ walls[:, 1:].T > 0).all(axis=1)
        return np.concatenate([mixes, points[is_inside]])

    def contributing_indices(self, problem: Problem) -> Sequence[int]:
        """Return the examples that can have an error. The others never add to the loss."""
        numbered = enumerate(self._instances(problem))
        return [index for index, each in numbered if each.labelled > 1 or each.pairs_across]

    def scorer(self, problem: Problem, points: Floats) -> Scorer:
        if not self._scores_by_plain_runs(problem):
            return super().scorer(problem, points)
        # The weights come first in a setting, and each distinct mix of them needs one tree.
        settings, count = problem.reduced.settings(points), len(self._model.components)
        mixes, which = np.unique(settings[:, :count], axis=0, return_inverse=True)
        thresholds = settings[:, -1] * self._model.has_threshold
        positions, kept = self.weighted(problem).positions, self.contributing_indices(problem)
        # By statistic, example and point.
        tables = np.empty((2, len(kept), len(points)))
        for number, mix in enumerate(mixes.tolist()):
            own = np.flatnonzero(which == number)
            own = own[np.argsort(thresholds[own])]
            indices, rows = self.rough_runs(problem).steps(mix, thresholds[own[-1]])
            changes = np.zeros((len(positions), len(own) + 1, 2))
            np.add.at(changes, (indices, thresholds[own].searchsorted(rows[:, 0])), rows[:, 1:])
            tables[:, :, own] = changes[kept, :-1].cumsum(axis=1).transpose(2, 0, 1)
        columns = np.take(positions, kept)
        return lambda shares: self.reduce(np.moveaxis(shares[:, columns] @ tables, 0, -1))

    def surface(self, problem: Problem, settings: Floats) -> Floats | None:
        """Return the loss at each setting of a picture, or None if that would take too long."""
        if self._scores_by_plain_runs(problem):
            trees = len(np.unique(settings[:, : len(self._model.components)], axis=0))
            scores = len(self.contributing_indices(problem)) * len(settings)
            if trees * self.run_work(problem) > _MAX_DRAWING_WORK or scores > MAX_DRAWN_SCORES:
                return None
        return super().surface(problem, settings)


def _top_threshold(
    examples: Sequence[Any], instances: Sequence[Any], model: Model, low: Fraction
) -> Fraction:
    """Return a round threshold above all merges, or else one that listed pairs alone can reach."""
    if are_too_sparse_to_map(examples, model):
        listed = [each for each in examples if each._pairs]
        given = [(e._distances(c.metric, {}), c.metric) for e in listed for c in model.components]
        if any(distances.max(initial=0) > missing for (distances, missing), _ in given):
            least = min(Fraction(missing) / model.divisor(metric) for (_, missing), metric in given)
            return least - least / 1024
    if not (height := max(low, *(each.highest_merge() for each in instances))):
        return Fraction(1)
    # Take the next greater number of two significant digits.
    unit = power_of_ten(height) / 10
    return Fraction(height // unit + 1) * unit


def _have_small_parts(
    instances: Sequence[LinkageInstance], model: Model, reduced: ReducedSpace
) -> bool:
    """Say whether the search by parts can take these examples, and is likely to be quick."""
    used = model.used_on(reduced)
    linkages = [each.linkage for each in model.components if each.name in used]
    points = sum(each.labelled for each in instances)
    labels = sum(each.label_count for each in instances)
    scalings = {each.scaling for each in instances}
    factors = (factor for each in scalings for factor in each.factors.values())
    return (
        (model.mixes_metrics or _native.is_reducible(linkages))
        and points <= _MOST_POINTS_PER_LABEL * labels
        and all(_LEAST_FACTOR < factor < 1 / _LEAST_FACTOR for factor in factors)
    )
