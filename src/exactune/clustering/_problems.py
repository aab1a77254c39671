"""Tuning under a threshold or with the pooled loss, which a sum of whole maps does not suit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting
from exactune._solve import (
    Claim,
    Detail,
    ExampleMap,
    Examples,
    Goal,
    Instance,
    Landscape,
    LatticeCosts,
    LatticeProof,
    MapProblem,
    Proof,
    Request,
    StepwiseAlgorithm,
    Tiling,
    walk_sum,
)
from exactune.clustering._capped_proof import CappedProof, PartsOrCaps
from exactune.clustering._model import THRESHOLD, Model
from exactune.clustering._pair_counts import PairCounts
from exactune.clustering._part_proof import PartProof, instances_of
from exactune.geometry.internal import (
    Face,
    centre_of,
    contains,
    homogeneous,
    mean_of,
    ranges_of,
    short_decimals,
)

# Parts are small only where the clusters are. This is their greatest mean size for that search.
_MOST_POINTS_PER_LABEL = 4
# That search is steered by floats, which must hold each step of a grid and its square.
_LEAST_FACTOR = Fraction(1, 2**400)
# Up to these sizes the examples' maps are quick, even where parts stay large and bound little.
_FEW_PARAMETERS = 3
_FEW_POINTS = 64
_HAIR = Fraction(1, 2**64)


class ClusteringProblem(MapProblem):
    """A clustering to be tuned. Its proof rules out hopeless thresholds without mapping them."""

    def __init__(
        self, algorithm: StepwiseAlgorithm, model: Model, request: Request, goal: Goal
    ) -> None:
        super().__init__(algorithm, request, goal, None if request.method == "auto" else walk_sum)
        self.model = model
        # A whole map of one parameter has no more cells than the example has points.
        self.avoids_whole_maps = (
            goal is Goal.TUNE and model.has_threshold and len(self.frame.free) > 1
        )
        self.goes_by_parts = (
            self.avoids_whole_maps and not self._has_quick_maps() and self._has_small_parts()
        )

    def _has_quick_maps(self) -> bool:
        largest = max(each.size for each in instances_of(self.examples))
        return len(self.frame.free) <= _FEW_PARAMETERS and largest <= _FEW_POINTS

    def _has_small_parts(self) -> bool:
        instances, components = instances_of(self.examples), self.model.components
        used = instances[0].scaling.used_on(self.frame)
        linkages = [each.linkage for each in components if each.name in used]
        points = sum(each.labelled for each in instances)
        labels = sum(each.label_count for each in instances)
        scalings = {each.scaling for each in instances}
        factors = (factor for each in scalings for factor in each.factors.values())
        return (
            (self.model.mixes_metrics or _native.is_reducible(linkages))
            and points <= _MOST_POINTS_PER_LABEL * labels
            and all(_LEAST_FACTOR < factor < 1 / _LEAST_FACTOR for factor in factors)
        )

    def cell_proof(self) -> Proof:
        # A baseline fixes the weights, so its frame has only the threshold.
        if not self.avoids_whole_maps or len(self.frame.free) <= 1:
            return super().cell_proof()
        parts = PartProof(self.examples, self.model, self.frame, self.request.gap)
        if self.goes_by_parts:
            return parts
        if self.is_on_a_face and self._has_small_parts():
            return PartsOrCaps(self, parts)
        return CappedProof(self)

    def may_differ_on(self, face: Face) -> bool:
        return not self._repeats_other_thresholds(face) and self._may_tie_on(face)

    def _repeats_other_thresholds(self, face: Face) -> bool:
        """Say whether the face is an end of the thresholds, and clusters as those next to it do.

        A merge at the threshold is made, as it is just above. The natural top exceeds all merges.
        """
        if not self.model.has_threshold or len({c[THRESHOLD] for c in face.corners}) > 1:
            return False
        middle = mean_of([tuple(corner.values()) for corner in face.corners])
        setting = dict(zip(self.space.names, middle, strict=True))
        low, top = ranges_of(self.space)[THRESHOLD]
        if setting[THRESHOLD] == top:
            return THRESHOLD not in (self.request.limits or {})
        return contains(self.space, setting | {THRESHOLD: setting[THRESHOLD] + _HAIR * (top - low)})

    def _may_tie_on(self, face: Face) -> bool:
        """Say whether a comparison that the maps rest on can be a tie all along the face.

        Where the face's weights and threshold vary freely, all its components must tie for that.
        """
        instances, runner = instances_of(self.examples), self.runner
        used = instances[0].scaling.used_on(self.frame)
        kept = sum(1 << i for i, name in enumerate(used) if any(c[name] for c in face.corners))
        varies_freely = face.dimension == kept.bit_count() - 1 + self.model.has_threshold
        # Only maps that were made here, in the default way, have noted their ties.
        are_noted = not (runner.cache or runner.is_distributed or self.goes_by_parts)
        if not (varies_freely and are_noted and self.request.method == "auto"):
            return True
        ties = (tie for each in instances for tie in each.partial_ties.get(self.space, ()))
        return any(tie & kept == kept for tie in ties)


class PooledProblem(ClusteringProblem):
    """A clustering whose loss is one minus the F1 score of the pairs of all examples together."""

    def score(self, setting: Setting) -> Fraction:
        return pooled(self.examples, self.examples.costs(setting)).loss

    def landscape(self) -> Landscape:
        return _PooledLandscape(self)

    def lattice_proof(self, costs: LatticeCosts) -> Proof:
        return _PooledLatticeProof(self.examples, costs, self.mapper(Detail.CUTS))

    def cell_search(self, maps: list[ExampleMap]) -> Proof:
        return PartProof(self.examples, self.model, self.frame, self.request.gap, maps)

    def tiling_of(self, maps: list[ExampleMap]) -> Tiling:
        tiling = super().tiling_of(maps)

        def score(leaf: int) -> Fraction:
            point = homogeneous(centre_of(tiling.cells.cell(leaf)))
            return pooled(self.examples, [m.cells.cost(m.cells.locate(point)) for m in maps]).loss

        return replace(tiling, score=score) if self.examples.has_score else tiling


def pooled(examples: Examples, costs: Sequence[Any]) -> PairCounts:
    """Add up the counts that the examples' costs hold, each times its example's weight."""
    pairs = zip(instances_of(examples), costs, strict=True)
    return PairCounts.pooled((each.counts_of(cost) for each, cost in pairs), examples.weights)


class _PooledLandscape(Landscape):
    """Looks around by plain runs, and by the examples' maps of a line."""

    def __init__(self, problem: PooledProblem) -> None:
        self._problem, self.steps = problem, problem.steps
        self.points_per_line = problem.algorithm.points_per_line

    def loss(self, setting: Setting) -> float:
        costs = self._each(lambda each, check: each.cost(setting, check))
        return float(pooled(self._problem.examples, costs).loss)

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        if self.steps:
            return None
        problem, line = self._problem, self._problem.frame.segment(start, end)
        try:
            maps = None
            if not problem.goes_by_parts:
                maps = self._each(lambda each, check: each.map(line, Detail.COSTS, check))
            proof = PartProof(problem.examples, problem.model, line, Fraction(0), maps)
            cell, loss = proof.best_cell()
        except _native.TooManyCellsError:
            return None
        return next(short_decimals(cell))[0], float(loss)

    def _each(self, work: Callable[[Instance, Check], Any]) -> list[Any]:
        examples = self._problem.examples
        return examples.each_of(range(len(examples.instances)), work)


class _PooledLatticeProof(LatticeProof):
    """Adds up the examples' counts at every multiple."""

    _counts = PairCounts()
    _added = 0

    def add(self, index: int, costs: NDArray[Any]) -> None:
        own = instances_of(self.examples)[index].counts_of(costs)
        self._counts = PairCounts.pooled([self._counts, own], [1, self.examples.weights[index]])
        self._added += 1

    def conclude(self) -> Claim:
        if self._added < len(self.examples.instances):
            return Claim(Fraction(0), super().conclude().settings)
        true, joined, right = self._counts
        losses = np.array(
            [PairCounts(true, *each).loss for each in zip(joined, right, strict=True)]
        )
        least = losses.min()
        return Claim(least, [self.most_central(losses == least)], (least, least))
