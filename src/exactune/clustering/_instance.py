"""An *instance*: one example of points, prepared so that the native code can cluster it exactly.

An instance runs the plain algorithm at one setting, and gives its *cost*, a multiple of the loss.
It also finds its *map*, the cost on every cell of the parameters. The *pooled* loss is one minus
the F1 score of all examples' pairs of points together.
"""

import copy
import math
import operator
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError
from exactune._numbers import Floats, Setting, as_float, whole
from exactune._solve import Cost, WeightedExamples, WholeCostInstance
from exactune.clustering._examples import UNLABELLED, Example, true_pairs
from exactune.clustering._model import Model
from exactune.clustering._rounding import native_input, scaling_of
from exactune.clustering._sizes import far_pairs_refusal
from exactune.geometry.internal import ReducedSpace, Space, centre_of, empty_list

# Under the pooled loss, a cost packs two counts into one number, so no multiple of it is the loss.
# A mean cost times this factor is still a lower bound: a cost is below 2^33 per wrong pair, and an
# example that can be mapped has fewer than 2^23 pairs.
_POOLED_SCORE_PER_COST = Fraction(1, 2**57)

# A first cap exceeds an example's least loss by this multiple of it, and by at least this share of
# the worst loss. Each further cap has so many times the margin.
_CAP_MARGIN = Fraction(1, 2)
_LEAST_CAP_MARGIN = Fraction(1, 8)
_CAP_GROWTH = 3
# The work for each cell of a map, per point.
_WORK_PER_POINT = 2e-7
# A threshold cuts the cell of one tree of merges into about this many, which share its work.
_CELLS_PER_TREE = 6
# The work of a plain run, and of one in floats, which the heuristic makes under a threshold.
_RUN_WORK, _ROUGH_RUN_WORK = 4e-5, 5e-6
# A run's further work for each pair of points and component or else for each listed pair.
# A point then counts as several pairs.
_RUN_WORK_PER_ENTRY, _RUN_WORK_PER_LISTED, _LISTED_PER_POINT = 7e-9, 2e-7, 8
# With this many points the tables miss the processor's caches, and each entry takes twice as long.
_UNCACHED_POINTS = 600
# A run in single precision is about so many times as fast.
_FLOAT_SPEED_UP = 4
_MOST_KEPT_STEPS = 1000

# A threshold's numerator and denominator, which are quick to hash, and what it adds to each
# statistic.
Step: TypeAlias = tuple[tuple[int, int], list[Cost]]


class PairCounts(NamedTuple):
    """The counts of pairs of labelled points behind precision, recall and the F1 score.

    Each count may also be an array, with one entry per setting.
    """

    # The pairs that share a label, the pairs that share a cluster, and the pairs that share both.
    true: Any = 0
    joined: Any = 0
    right: Any = 0

    @classmethod
    def pooled(cls, counts: Iterable["PairCounts"], weights: Any = 1) -> "PairCounts":
        """Add up some counts, each times its weight."""
        return cls(
            *(np.array(list(counts), dtype=object).T * np.array(weights, object)).sum(axis=1)
        )

    @property
    def wrong(self) -> Any:
        return self.true + self.joined - 2 * self.right

    @property
    def loss(self) -> Fraction:
        """One minus the F1 score, or 0 if no pair should be joined and none is."""
        return Fraction(self.wrong, self.true + self.joined or 1)

    @property
    def precision(self) -> Fraction:
        return Fraction(self.right, self.joined) if self.joined else Fraction(1)

    @property
    def recall(self) -> Fraction:
        return Fraction(self.right, self.true) if self.true else Fraction(1)


class LinkageInstance(WholeCostInstance):
    """An example with its distances rounded to whole numbers, ready for the native code."""

    ideal_cost = 0
    # If not None, the maps hold the lesser of the cost and `cap`, which grows with this level.
    cap_level: int | None = None

    def __init__(self, example: Example, model: Model) -> None:
        self.size, self.label_count, self.model = example._size, example._label_count, model
        self.labels = example._codes
        # Only the pooled loss counts the true pairs that lead out of a block.
        self.pairs_across = example._pairs_across if model.is_pooled else 0
        self.labelled = labelled = self.size - self.labels.count(UNLABELLED)
        # The greatest denominator that a loss of this example can have.
        self._denominator = labelled
        # A cost is two packed counts under the pooled loss, and the number of misplaced points
        # under Hamming's. Otherwise it is the loss times 2 ** `fraction_bits`. Only that last case
        # has such bits.
        if model.is_pooled:
            self.score_per_cost = _POOLED_SCORE_PER_COST
        elif model.loss is _native.Loss.hamming:
            self.score_per_cost = Fraction(1, max(labelled, 1))
        else:
            pairs = math.comb(labelled, 2)
            self._denominator = pairs**2 if model.loss is _native.Loss.ari else 2 * pairs
            # A map rounds each loss down to this many binary places, enough to recover it exactly.
            self.fraction_bits = 2 * self._denominator.bit_length() + 2
            self.score_per_cost = Fraction(1, 2**self.fraction_bits)
        if not labelled:
            self.score_per_cost = Fraction(0)
        self._scoring = _native.Scoring(self.labels, model.cut, model.loss, self.fraction_bits)
        per_entry = _RUN_WORK_PER_ENTRY * (1 + self.size / _UNCACHED_POINTS)
        work = per_entry * math.comb(self.size, 2) * len(model.components)
        # Whether `rough_cost` has a quicker run than the exact one.
        self._runs_in_floats = not (
            example._pairs or model.has_threshold or model.mixes_metrics or model.table_linkage()
        )
        if self._runs_in_floats:
            work /= _FLOAT_SPEED_UP
        elif example._pairs and not model.table_linkage():
            listed = len(example._pairs.partners) + _LISTED_PER_POINT * self.size
            work = min(work, _RUN_WORK_PER_LISTED * listed)
        self.run_work = work + (_ROUGH_RUN_WORK if model.has_threshold else _RUN_WORK)

        example = example._standardized() if model.standardize else example
        self._rounded, grids = _native.round_example(native_input(example, model))
        shifts, largest, totals = zip(*grids, strict=True)
        self._largest: Sequence[int] = largest
        self.scaling = scaling_of(model, shifts, self.size, totals)
        # By space, the least loss of any threshold at its central weights, on which `cap` builds.
        self._least_losses: dict[Space, Fraction] = {}
        self._steps: dict[object, list[Step]] = {}
        # By mapped space, the sets of used components that tied in a comparison while the others
        # did not, as bit masks. Only a face on which just those have weight can score otherwise.
        self.partial_ties: dict[Space, set[int]] = {}

    @cached_property
    def true_pairs(self) -> int:
        return true_pairs(self.labels)

    @cached_property
    def rough(self) -> _native.RoughExample:
        factors = list(map(as_float, self.scaling.factors.values()))
        return _native.RoughExample(self._rounded, self._scoring, factors, self.pairs_across)

    def counts_of(self, cost: Any) -> PairCounts:
        """Unpack a cost under the pooled loss, or an array of them.

        The low bits count the *missed* pairs, which share a label but no cluster. The others count
        the *wrong* pairs: those, and the pairs that share a cluster but no label. The true pairs
        that lead out of a block are always missed, and are no part of the cost.
        """
        true, base = self.true_pairs, 1 << _native.missed_bits(self.size)
        wrong, missed = cost // base, cost % base
        return PairCounts(true + self.pairs_across, true + wrong - 2 * missed, true - missed)

    def statistics(self, cost: Any) -> Sequence[Any]:
        """Under the pooled loss, return the numerator and the denominator of one minus F1."""
        if not self.model.is_pooled:
            return (cost,)
        counts = self.counts_of(cost)
        return counts.wrong, counts.true + counts.joined

    def highest_merge(self) -> Fraction:
        """Return a height that no merge exceeds, under any weights."""
        root, factors = Fraction(math.sqrt(self.size)), self.scaling.factors
        return max(
            factors[name] * self._largest[j] * (root if linkage is _native.Linkage.ward else 1)
            for j, (name, linkage, _) in enumerate(self.model.components)
        )

    def cost(self, setting: Setting, check: Check, count: int | None = None) -> Fraction | int:
        """Run the plain algorithm. A cut by count leaves `count` clusters, or one per label."""
        if self.size == 1:
            return 0
        tree = self._run(setting, count or self.label_count, check)
        return self._as_cost(tree.loss(self._scoring))

    def rough_cost(self, setting: Setting, check: Check) -> Cost:
        """Return `cost`, unless two heights are so near that single precision misorders them."""
        if not self._runs_in_floats:
            return self.cost(setting, check)
        weights = self.scaling.weighting(setting).weights
        largest = max(weights)
        left = self.label_count if self.model.cut is _native.Cut.count else 1
        tree = _native.link_in_floats(self._rounded, [w / largest for w in weights], left, check)
        return self._as_cost(tree.loss(self._scoring))

    def _as_cost(self, loss: Fraction) -> Cost:
        """Scale a native loss by 2 ** `fraction_bits`. With no such bits it is already whole."""
        return loss * (1 << self.fraction_bits) if self.fraction_bits else loss.numerator

    def steps(self, setting: Setting, check: Check) -> list[Step]:
        """Return each threshold up to the setting's at which the statistics change."""
        weights, highest, unit = self.scaling.weighting(setting)
        if steps := self._steps.get(key := (highest, *weights)):
            return steps
        tree, steps, before = self._link(weights, highest, 1, True, check), [], (0, 0)
        for height, loss in tree.loss_steps(self._scoring, unit, check):
            after: Any = self.statistics(self._as_cost(loss))
            steps.append((height.as_integer_ratio(), list(map(operator.sub, after, before))))
            before = after
        # Every fold asks again for each component alone.
        if sum(map(bool, weights)) == 1 and len(steps) <= _MOST_KEPT_STEPS:
            self._steps[key] = steps
        return steps

    def outcome(self, setting: Setting, check: Check) -> object:
        """Return the clusters or, under the best pruning, the set of points below each merge."""
        if self.model.cut is not _native.Cut.best:
            return tuple(self.clusters(setting, self.label_count, check))
        # As in SciPy, the points are numbered first, and each merge's cluster gets the next number.
        nodes = [frozenset([point]) for point in range(self.size)]
        for a, b in self._run(setting, 1, check).merges():
            nodes.append(nodes[a] | nodes[b])
        return frozenset(nodes[self.size :])

    def checked_count(self, n_clusters: object) -> int | None:
        """Check a number of clusters, which a threshold has no use for."""
        if self.model.has_threshold:
            return None
        if not 1 <= (count := whole(n_clusters, "n_clusters")) <= self.size:
            raise InputError(f"n_clusters is {count}, but must be from 1 to n_samples={self.size}")
        return count

    def clusters(self, setting: Setting, count: int | None, check: Check) -> list[int]:
        """Return each point's cluster, numbered in the order of their first points."""
        return self._run(setting, count, check).clusters()

    def clusters_and_matrix(
        self, setting: Setting, count: int | None, check: Check
    ) -> tuple[list[int], Floats]:
        """Return the clusters, and the whole tree in SciPy's form, from one run."""
        weights, highest, unit = self.scaling.weighting(setting)
        tree, sizes, rows = self._link(weights, None, 1, True, check), [1] * self.size, []
        for (a, b), height in zip(tree.merges(), tree.heights, strict=True):
            sizes.append(sizes[a] + sizes[b])
            rows.append((min(a, b), max(a, b), height * unit, sizes[-1]))
        return tree.cut(highest, count or 1).clusters(), np.array(rows, float).reshape(-1, 4)

    @property
    def map_size(self) -> float:
        """A number in proportion to the time that this example's map takes."""
        return float(self.size) ** 3

    def cell_work(self, reduced: ReducedSpace) -> float:
        work = super().cell_work(reduced) + _WORK_PER_POINT * self.size
        return work / _CELLS_PER_TREE if self.model.has_threshold else work

    def fill_map(
        self, reduced: ReducedSpace, into: _native.CostMap, check: Check, _: float
    ) -> None:
        """Write this example's cost on every cell into a map, and note its ties."""
        met = _native.map_loss(
            *self.mix(reduced), self._scoring, into, self.cap(reduced, check), check
        )
        self.partial_ties.setdefault(reduced.space, set()).update(met)

    def capped(self, level: int) -> Self:
        """Return this example, with maps that pass over the thresholds that are hopeless for it."""
        other = copy.copy(self)
        other.cap_level = level
        return other

    def cap(self, reduced: ReducedSpace, check: Check) -> Fraction | None:
        """Return the greatest cost that a capped map holds, over 2 ** `fraction_bits`, or None.

        The cap lies a margin above the loss of the best threshold for the central weights. It
        depends on this example alone, so that resampling and the cache can reuse the map.
        """
        if self.cap_level is None or self.labelled < 2:
            return None
        if reduced.space not in self._least_losses:
            weights = self.scaling.weighting(reduced.setting(centre_of(reduced.polytope))).weights
            steps = self._link(weights, None, 1, False, check).loss_steps(self._scoring, 1, check)
            self._least_losses[reduced.space] = min(loss for _, loss in steps)
        least: Fraction | int = self._least_losses[reduced.space]
        # The cap is a whole number of steps. A step is one wrong pair under the pooled loss, one
        # point under Hamming's, and otherwise a loss of 1/64 or more. `scale` steps are about a
        # loss of 1, and `worst` steps are the greatest loss.
        if self.model.is_pooled:
            step = Fraction(1 << _native.missed_bits(self.size))
            least //= step
            scale, worst = max(2 * self.true_pairs, 1), math.comb(self.labelled, 2)
        else:
            scale = worst = min(self._denominator, 64) if self.fraction_bits else self.labelled
            step = Fraction(1, scale if self.fraction_bits else 1)
            least /= step
        margin = max(_CAP_MARGIN * least, _LEAST_CAP_MARGIN * scale) * _CAP_GROWTH**self.cap_level
        steps = math.ceil(least + margin)
        # Capped maps are found by a quicker method, so the first level has a cap in any case.
        if self.cap_level == 0:
            return min(steps, worst) * step
        return steps * step if steps < worst else None

    def mix(self, reduced: ReducedSpace) -> tuple[_native.RoundedExample, _native.Mix]:
        """Return the distances and the weights that the native code needs for a map."""
        are_used = [any(reduced.forms[each.name]) for each in self.model.components]
        return self._rounded.only(are_used), self.scaling.mix(reduced)

    def _run(self, setting: Setting, count: int | None, check: Check) -> _native.Dendrogram:
        """Merge up to the threshold, to `count` clusters under a cut by count, or else to one."""
        weights, highest, _ = self.scaling.weighting(setting)
        left = count if count and self.model.cut is _native.Cut.count else 1
        return self._link(weights, highest, left, False, check)

    def _link(self, *arguments: Any) -> _native.Dendrogram:
        try:
            return _native.link(self._rounded, *arguments)
        except _native.TooManyPointsError:
            raise far_pairs_refusal() from None


class ExecutionTreeInstance(LinkageInstance):
    """An instance under the paper's method, whose partition has a cell per sequence of merges."""

    def outcome(self, setting: Setting, check: Check) -> tuple[tuple[int, int], ...]:
        return tuple((min(pair), max(pair)) for pair in self._run(setting, 1, check).merges())

    def cells(self, reduced: ReducedSpace, check: Check) -> _native.CellList:
        cells = empty_list(reduced)
        _native.run_execution_tree(*self.mix(reduced), self._scoring, cells, check)
        return cells


def instances_of(examples: WeightedExamples) -> list[LinkageInstance]:
    return cast(list[LinkageInstance], examples.instances)
