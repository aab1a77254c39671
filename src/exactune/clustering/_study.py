"""Resampling and pictures where the examples' whole maps are not at hand, or do not add up."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactune._checks import never_stop
from exactune._numbers import Floats, Setting
from exactune._report import Section
from exactune._results import Mask, SampledStudy, Scorer, Subject
from exactune.clustering._model import THRESHOLD
from exactune.clustering._part_proof import instances_of
from exactune.clustering._problems import ClusteringProblem, pooled
from exactune.geometry.internal import ranges_of

# One tree gives the loss at every threshold, so a sample has few weights and many thresholds.
_SAMPLED_WEIGHTS = 128
# Trees times pairs of points. Beyond this, a picture is drawn from samples.
_MAX_DRAWN_PAIRS = 200_000_000
_MAX_DRAWN_SCORES = 30_000_000
# A search by parts keeps nothing for the folds, and each fold's grows steeply with the parameters.
_MOST_QUICK_PARAMETERS = 3


class ClusteringStudy(SampledStudy):
    """A study that finds the losses by plain runs in floats, unless the search kept whole maps."""

    problem: ClusteringProblem

    def __init__(self, problem: ClusteringProblem, patience: float | None) -> None:
        super().__init__(problem, problem.frame, patience)
        is_slow = problem.goes_by_parts and len(self.frame.free) > _MOST_QUICK_PARAMETERS
        self.is_quick = patience is None and self.frame.has_a_polytope and not is_slow
        # Those of the examples that can have an error.
        instances = instances_of(problem.examples)
        self._indices = [i for i, e in enumerate(instances) if e.labelled > 1 or e.pairs_across]
        self.instances = [instances[index] for index in self._indices]
        self.positions = [problem.examples.positions[index] for index in self._indices]

    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        is_in_reach = self.patience is None and self.frame.has_a_polytope
        return super().stable(chosen, seed) if is_in_reach else None

    def sample_points(self, count: int) -> Floats:
        free = self.frame.free
        if self.problem.kept_maps or len(free) < 2:
            return super().sample_points(count)
        if THRESHOLD not in free:
            return super().sample_points(min(count, 4 * _SAMPLED_WEIGHTS))
        mixes, heights = super().sample_points(_SAMPLED_WEIGHTS), max(count // _SAMPLED_WEIGHTS, 32)
        low, high = map(float, ranges_of(self.frame.space)[THRESHOLD])
        offsets = np.random.default_rng(0).random((len(mixes), 1))
        points = np.repeat(mixes, heights, axis=0)
        shares = ((np.arange(heights) + offsets) / heights).ravel()
        points[:, free.index(THRESHOLD)] = low + shares * (high - low)
        walls = np.array([[a / max(map(abs, row)) for a in row] for row in self.frame.inequalities])
        is_inside = (walls[:, 0] + points @ walls[:, 1:].T > 0).all(axis=1)
        return np.concatenate([mixes, points[is_inside]])

    def scorer(self, points: Floats) -> Scorer:
        units = [float(each.score_per_cost * 2**each.fraction_bits) for each in self.instances]
        losses = self.costs_at(points)
        losses *= np.array(units)[:, None]
        return lambda shares: shares[:, self.positions] @ losses

    def costs_at(self, points: Floats) -> Floats:
        """Return a row of costs, without the fraction's bits, for each example that can err."""
        costs = np.zeros((len(self.instances), len(points)))
        if maps := self.problem.kept_maps:
            for row, index, each in zip(costs, self._indices, self.instances, strict=True):
                row[:] = maps[index].scores_at(points, Fraction(1, 2**each.fraction_bits))
            return costs
        settings = self.settings_at(points)
        order = np.lexsort(settings.T[::-1])
        settings = settings[order]
        for row, each in zip(costs, self.instances, strict=True):
            if each.labelled > 1:
                row[order] = each.rough_costs(settings, never_stop)
        return costs

    def scores(self, setting: Setting) -> Floats:
        scores = np.zeros(len(self.weights))
        scores[self.problem.examples.positions] = self.problem.example_scores(setting)
        return scores

    def surface(self, settings: Floats) -> Floats:
        trees = len(np.unique(settings[:, : len(self.problem.model.components)], axis=0))
        pairs = 0 if self.problem.kept_maps else sum(50 + e.size**2 // 2 for e in self.instances)
        if (
            self.patience is not None
            or trees * pairs > _MAX_DRAWN_PAIRS
            or len(self.instances) * len(settings) > _MAX_DRAWN_SCORES
        ):
            return super().surface(settings)
        points = settings[:, list(map(self.frame.space.names.index, self.frame.free))]
        scores: Floats = self.scorer(points)(self.shares(self.weights > 0)[None])[0]
        return scores


class PooledStudy(ClusteringStudy):
    """A study of the F1 score of all examples' pairs together."""

    def scorer(self, points: Floats) -> Scorer:
        wrong = self.costs_at(points)
        sums = np.empty_like(wrong)
        for own_wrong, own_sum, each in zip(wrong, sums, self.instances, strict=True):
            counts = each.counts_of(own_wrong)
            own_wrong[:], own_sum[:] = counts.wrong, counts.true + counts.joined

        def score(shares: Floats) -> Floats:
            own = shares[:, self.positions]
            return np.asarray((own @ wrong) / np.maximum(own @ sums, np.finfo(float).tiny))

        return score

    def scores(self, setting: Setting) -> Floats:
        return self.held_out_scores([setting], [self.weights > 0])

    def held_out_scores(self, settings: Sequence[Setting], tests: Sequence[Mask]) -> Floats:
        """Pool the folds' pairs, and give each example their loss plus its influence on it.

        So the examples' mean is the pooled loss, and their spread gives its error.
        """
        wrong, sums = np.zeros((2, len(self.weights)))
        for setting, test in zip(settings, tests, strict=True):
            for position, each in zip(self.positions, self.instances, strict=True):
                if test[position]:
                    counts = each.counts_of(each.cost(setting, never_stop))
                    wrong[position], sums[position] = counts.wrong, counts.true + counts.joined
        shares = self.shares(np.any(tests, axis=0))
        if not (total := shares @ sums):
            return wrong
        loss = shares @ wrong / total
        return np.asarray(loss + (wrong - loss * sums) / total)

    def sections(self, subject: Subject) -> list[Section]:
        """Return the precision and recall of each setting."""
        examples, rows = self.problem.examples, []
        for name, setting in subject.compared.items():
            counts = pooled(examples, examples.costs(setting))
            shares = counts.precision, counts.recall, 1 - counts.loss
            rows.append([name, *(f"{float(share):.2%}" for share in shares)])
        about = (
            "Precision is the share of the joined pairs that have one label, and recall the share "
            "of the pairs with one label that are joined. True pairs that lie in different blocks "
            "count as missed."
        )
        return [Section("Pairs", about, ["", "Precision", "Recall", "F1"], rows)]
