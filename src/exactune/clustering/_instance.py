"""An *instance*: one example of points, prepared so that the native code can cluster it exactly.

Each metric's distances are multiplied by a power of two, the *shift*, and rounded to whole numbers.
An instance runs the plain algorithm at one setting, and gives its *cost*, a multiple of the loss.
It also finds its *map*, the cost on every cell of a *reduced space*, which is the searched space in
the coordinates of its free parameters. A *component* is one linkage on one metric, with one weight.

The rounded distances are called `counts`. The *pooled* loss is one minus the F1 score of all
examples' pairs of points together. *Work* is time in seconds, estimated from sizes. `check` is
called now and then, and raises to stop a run.
"""

import copy
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate, chain, groupby, repeat
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError, LimitError
from exactune._numbers import Floats, Setting, as_float, as_integer_rows, as_integers, whole
from exactune._runtime import free_memory
from exactune._solve import Cost, WholeCostInstance
from exactune.clustering._examples import UNLABELLED, Distances, Example, true_pairs
from exactune.clustering._model import THRESHOLD, Model
from exactune.geometry.internal import ReducedSpace, Space, centre_of, empty_list

# Under the pooled loss, a cost packs two counts into one number, so no multiple of it is the loss.
# A mean cost times this factor is still a lower bound: a cost is below 2^33 per wrong pair, and an
# example that can be mapped has fewer than 2^23 pairs.
_POOLED_SCORE_PER_COST = Fraction(1, 2**57)
_SHARED_SCALINGS = 1024

# For the native code: the number of points, each component's linkage and whole distances, and
# whether the distances are mixed before they are linked.
Input: TypeAlias = tuple[int, list[tuple[_native.Linkage, NDArray[np.int64]]], bool]

# A first cap exceeds an example's least loss by this multiple of it, and by at least this share of
# the worst loss. Each further cap has so many times the margin.
_CAP_MARGIN = Fraction(1, 2)
_LEAST_CAP_MARGIN = Fraction(1, 8)
_CAP_GROWTH = 3
# The work for each cell of a map, per point.
_WORK_PER_POINT = 2e-7
# A threshold cuts the cell of one tree of merges into about this many, which share its work.
_CELLS_PER_TREE = 6
# The work of a plain run, and its further work for each pair of points and component.
_RUN_WORK = 4e-5
_RUN_WORK_PER_ENTRY = 7e-9
# With this many points the tables miss the processor's caches, and each entry takes twice as long.
_UNCACHED_POINTS = 600

# The time for a map grows about as the cube of the number of points.
_MAX_MAPPED_POINTS = 4_000

_SUBSAMPLE = "use subsamples of a few hundred points (--subsample on the command line)"
_USE_BLOCKS = "cluster the blocks of these sparse distances under a threshold, and tune on blocks()"
# The tables of distances may take this share. Maps and errors of the estimate need the rest.
_SHARE_OF_FREE_MEMORY = 0.75
_BYTES_PER_WORD = 8
# The words that a linkage's working table keeps per pair of clusters, where that is not 1.
_WORDS_PER_PAIR = {_native.Linkage.average: 2, _native.Linkage.ward: 3, _native.Linkage.centroid: 3}


class PairCounts(NamedTuple):
    """The counts of pairs of labelled points behind precision, recall and the F1 score.

    Each count may also be an array, with one entry per setting.
    """

    # The pairs that share a label, the pairs that share a cluster, and the pairs that share both.
    true: Any = 0
    joined: Any = 0
    right: Any = 0

    @classmethod
    def of(cls, cost: Any, true: int, across: int) -> "PairCounts":
        """Unpack a cost under the pooled loss, which is wrong * 2 ** MISSED_BITS + missed.

        *Missed* pairs share a label but no cluster. *Wrong* pairs are those, and the pairs that
        share a cluster but no label.

        `true` pairs with one label lie within the example. If the example is a block of sparse
        distances, `across` more lead out of it, and those are always missed.
        """
        wrong, missed = cost // (1 << _native.MISSED_BITS), cost % (1 << _native.MISSED_BITS)
        return cls(true + across, true + wrong - 2 * missed, true - missed)

    @classmethod
    def pooled(cls, counts: Iterable["PairCounts"], weights: Iterable[Any] = ()) -> "PairCounts":
        """Add up some counts, each times its weight, which is 1 unless given."""
        true = joined = right = 0
        for each, weight in zip(counts, chain(weights, repeat(1)), strict=False):
            true += weight * each.true
            joined += weight * each.joined
            right += weight * each.right
        return cls(true, joined, right)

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


def grid_shift(largest: Floats | float) -> Any:
    """Return the shift: the exponent that brings distances up to `largest` to GRID_BITS bits."""
    return _native.GRID_BITS - np.frexp(largest)[1]


def on_grid(distances: Floats, shift: Any) -> NDArray[np.int64]:
    """Return the distances times 2 ** `shift`, rounded to whole numbers."""
    counts: NDArray[np.int64] = np.rint(np.ldexp(distances, shift)).astype(np.int64)
    return counts


class Weighting(NamedTuple):
    """A setting in whole numbers, to go with one example's whole distances."""

    # The components whose weights are not 0, and those weights.
    used: list[str]
    weights: list[int]
    # The height, in the user's units, that a weighted sum of 1 stands for.
    unit: Fraction
    # The threshold as a weighted sum, which is the highest merge to make, or None.
    highest: Fraction | None


class Scaling:
    """Converts the user's weights into weights on an example's whole distances.

    `factors` has, by component, the height that a whole distance of 1 stands for. Thousands of
    small examples share a few scalings, so each scaling caches its last answers, which spares most
    of the arithmetic in fractions.
    """

    def __init__(self, factors: dict[str, Fraction]) -> None:
        self.factors = factors
        self._weighting: tuple[Setting, Weighting] | None = None
        self._mix: tuple[ReducedSpace, _native.Mix] | None = None

    def weighting(self, setting: Setting) -> Weighting:
        if (last := self._weighting) is None or last[0] != setting:
            used = [name for name in self.factors if setting[name]]
            exact = [setting[name] * self.factors[name] for name in used]
            weights = as_integers(exact)
            unit = exact[0] / weights[0]
            # The only parameter that is no component's weight is the threshold.
            has_threshold = len(setting) > len(self.factors)
            highest = setting[THRESHOLD] / unit if has_threshold else None
            last = self._weighting = dict(setting), Weighting(used, weights, unit, highest)
        return last[1]

    def mix(self, reduced: ReducedSpace) -> _native.Mix:
        """Return the weights of the used components, and any threshold, as affine forms."""
        if (last := self._mix) is None or last[0] is not reduced:
            used = (name for name in self.factors if any(reduced.forms[name]))
            forms = [[self.factors[name] * a for a in reduced.forms[name]] for name in used]
            # One parameter more than there are components is the threshold.
            if len(reduced.forms) > len(self.factors):
                *weights, threshold = as_integer_rows([*forms, reduced.forms[THRESHOLD]])
            else:
                weights, threshold = as_integer_rows(forms), []
            last = self._mix = reduced, _native.Mix(weights, threshold)
        return last[1]


def scaling_of(
    model: Model, shifts: Sequence[int], divisors: Sequence[Fraction | int], points: int
) -> Scaling:
    """Return the scaling of one example, given each component's shift and divisor."""
    by_size, keys = model.scaled_by_size, []
    for (name, _, _), shift, divisor in zip(model.components, shifts, divisors, strict=True):
        size = points if name in by_size else 1
        keys.append((name, shift, divisor.numerator, divisor.denominator, size))
    return _shared_scaling(tuple(keys))


@lru_cache(_SHARED_SCALINGS)
def _shared_scaling(components: tuple[tuple[str, int, int, int, int], ...]) -> Scaling:
    """Build a scaling from whole numbers, which are quicker to hash than fractions.

    Each component gives its name, its shift, its divisor's numerator and denominator, and the
    number of points by whose root it is divided.
    """
    return Scaling(
        {
            name: Fraction(2) ** -shift / Fraction(above, below) / Fraction(math.sqrt(points))
            for name, shift, above, below, points in components
        }
    )


def native_input(
    model: Model, size: int, counts: Mapping[str, NDArray[np.int64]], used: list[str]
) -> Input:
    """Return an example with only the used components. `counts` has each one's whole distances."""
    components = [
        (each.linkage, counts[each.name]) for each in model.components if each.name in used
    ]
    return size, components, model.mixes_metrics and len(used) > 1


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
        entries = math.comb(self.size, 2) * len(model.components)
        per_entry = _RUN_WORK_PER_ENTRY * (1 + self.size / _UNCACHED_POINTS)
        self.run_work = _RUN_WORK + per_entry * entries

        # By metric: the whole distances, their shift, and the divisor that `scale` asks for.
        grids = {}
        example = example._standardized() if model.standardize else example
        for metric in dict.fromkeys(component.metric for component in model.components):
            distances = example._distances(metric, model.metrics)
            shift = int(grid_shift(distances.max(initial=0)))
            counts = on_grid(distances, shift)
            divisor = (_mean(counts, shift) or 1) if model.scale is True else model.divisor(metric)
            grids[metric] = counts, shift, divisor
        own, shifts, divisors = zip(*(grids[each.metric] for each in model.components), strict=True)
        self._counts = dict(zip((each.name for each in model.components), own, strict=True))
        self.scaling = scaling_of(model, shifts, divisors, self.size)
        # By space, the least loss of any threshold at its central weights, on which `cap` builds.
        self._least_losses: dict[Space, Fraction] = {}
        # By mapped space, the sets of used components that tied in a comparison while the others
        # did not, as bit masks. Only a face on which just those have weight can score otherwise.
        self.partial_ties: dict[Space, set[int]] = {}

    @cached_property
    def true_pairs(self) -> int:
        return true_pairs(self.labels)

    def counts_of(self, cost: Any) -> PairCounts:
        """Unpack a cost under the pooled loss, or an array of them."""
        return PairCounts.of(cost, self.true_pairs, self.pairs_across)

    def statistics(self, cost: Any) -> Sequence[Any]:
        """Under the pooled loss, return the numerator and the denominator of one minus F1."""
        if not self.model.is_pooled:
            return (cost,)
        counts = self.counts_of(cost)
        return counts.wrong, counts.true + counts.joined

    def highest_merge(self) -> Fraction:
        """Return a height that no merge exceeds, under any weights."""
        return max(
            self.scaling.factors[name]
            * int(self._counts[name].max(initial=0))
            * (Fraction(math.sqrt(self.size)) if linkage is _native.Linkage.ward else 1)
            for name, linkage, _ in self.model.components
        )

    def cost(self, setting: Setting, check: Check, count: int | None = None) -> Fraction | int:
        """Run the plain algorithm. A cut by count leaves `count` clusters, or one per label."""
        if self.size == 1:
            return 0
        tree, made = self._run(setting, count or self.label_count, check)
        return self._as_cost(tree.loss_after(made, self._scoring))

    def _as_cost(self, loss: Fraction) -> Cost:
        """Scale a native loss by 2 ** `fraction_bits`. With no such bits it is already whole."""
        return loss * (1 << self.fraction_bits) if self.fraction_bits else loss.numerator

    def pair_counts(self, setting: Setting, check: Check, count: int | None = None) -> PairCounts:
        """Run the plain algorithm as `cost` does, and count the pairs, whatever the loss is."""
        tree, made = self._run(setting, count or self.label_count, check)
        scoring = _native.Scoring(self.labels, _native.Cut.count, _native.Loss.pooled_pair_f1, 0)
        return self.counts_of(int(tree.loss_after(made, scoring)))

    def costs_by_height(self, setting: Setting, check: Check) -> list[tuple[Fraction, Cost]]:
        """Return the cost as a step function: each threshold at which a new cost starts, from 0."""
        used, weights, unit, _ = self.scaling.weighting(setting)
        tree = _native.link(self.input(used), weights, True, check)
        # Merging stops at the first height above the threshold, even if a later one is lower.
        heights = accumulate(tree.heights, max, initial=Fraction(0))
        stages = zip(heights, tree.losses(self._scoring, check), strict=True)
        return [
            (next(equals)[0] * unit, self._as_cost(loss))
            for loss, equals in groupby(stages, operator.itemgetter(1))
        ]

    def rough_costs(self, settings: Floats, check: Check) -> Floats:
        """Return the cost over 2 ** `fraction_bits` at each row of parameters, in floats."""
        factors = list(map(as_float, self.scaling.factors.values()))
        # Each row has the weights on the whole distances, and then the threshold, or 0 for none.
        scaled = np.zeros((len(settings), len(factors) + 1))
        scaled[:, : settings.shape[1]] = settings
        scaled[:, :-1] *= factors
        costs = np.empty(len(settings))
        _native.rough_losses(self.input(list(self._counts)), self._scoring, scaled, costs, check)
        return costs

    def outcome(self, setting: Setting, check: Check) -> object:
        """Return the clusters or, under the best pruning, the set of points below each merge."""
        if self.model.cut is not _native.Cut.best:
            return tuple(self.clusters(setting, self.label_count, check))
        # As in SciPy, the points are numbered first, and each merge's cluster gets the next number.
        nodes = [frozenset([point]) for point in range(self.size)]
        for a, b in self._run(setting, 1, check)[0].merges():
            nodes.append(nodes[a] | nodes[b])
        return frozenset(nodes[self.size :])

    def checked_count(self, n_clusters: object) -> int:
        if not 1 <= (count := whole(n_clusters, "n_clusters")) <= self.size:
            raise InputError(f"n_clusters is {count}, but must be from 1 to n_samples={self.size}")
        return count

    def clusters(self, setting: Setting, count: int | None, check: Check) -> list[int]:
        """Return each point's cluster, numbered in the order of their first points."""
        return _numbered_clusters(*self._run(setting, count, check))

    def linkage_matrix(self, setting: Setting, check: Check) -> Floats:
        """Return the whole tree in SciPy's form: two clusters, a height and a size per merge."""
        return self.clusters_and_matrix(setting, None, check)[1]

    def clusters_and_matrix(
        self, setting: Setting, count: int | None, check: Check
    ) -> tuple[list[int], Floats]:
        """Return both `clusters` and `linkage_matrix` from one run."""
        tree, made = self._run(setting, count, check, with_heights=True)
        sizes, rows, unit = [1] * self.size, [], self.scaling.weighting(setting).unit
        for (a, b), height in zip(tree.merges(), tree.heights, strict=True):
            sizes.append(sizes[a] + sizes[b])
            rows.append((min(a, b), max(a, b), height * unit, sizes[-1]))
        return _numbered_clusters(tree, made), np.array(rows, dtype=np.float64).reshape(-1, 4)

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
            tree, _ = self._run(reduced.setting(centre_of(reduced.polytope)), None, check)
            self._least_losses[reduced.space] = min(tree.losses(self._scoring, check))
        least: Fraction | int = self._least_losses[reduced.space]
        # The cap is a whole number of steps. A step is one wrong pair under the pooled loss, one
        # point under Hamming's, and otherwise a loss of 1/64 or more. `scale` steps are about a
        # loss of 1, and `worst` steps are the greatest loss.
        if self.model.is_pooled:
            step, least = Fraction(1 << _native.MISSED_BITS), least // (1 << _native.MISSED_BITS)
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

    def mix(self, reduced: ReducedSpace) -> tuple[Input, _native.Mix]:
        """Return the distances and the weights that the native code needs for a map."""
        return self.input(self.model.used_on(reduced)), self.scaling.mix(reduced)

    def input(self, used: list[str]) -> Input:
        return native_input(self.model, self.size, self._counts, used)

    def _run(
        self, setting: Setting, count: int | None, check: Check, *, with_heights: bool = False
    ) -> tuple[_native.Dendrogram, int]:
        """Return the whole tree, and how many of its merges are made.

        Merging stops at the threshold, or at `count` clusters under a cut by count, or else at one.
        """
        used, weights, _, highest = self.scaling.weighting(setting)
        # The third argument asks for the merges' heights, which a threshold always needs.
        tree = _native.link(self.input(used), weights, with_heights or highest is not None, check)
        if highest is not None:
            return tree, tree.merges_up_to(highest)
        return tree, self.size - (count if count and self.model.cut is _native.Cut.count else 1)


def _numbered_clusters(tree: _native.Dendrogram, merges: int) -> list[int]:
    numbers: dict[int, int] = {}
    return [numbers.setdefault(each, len(numbers)) for each in tree.clusters_after(merges)]


def _mean(counts: NDArray[np.int64], shift: int) -> Fraction:
    # The largest example's sum needs all 64 bits.
    return int(counts.view(np.uint64).sum()) / Fraction(2) ** shift / max(len(counts), 1)


class ExecutionTreeInstance(LinkageInstance):
    """An instance under the paper's method, whose partition has a cell per sequence of merges."""

    def outcome(self, setting: Setting, check: Check) -> tuple[tuple[int, int], ...]:
        tree, made = self._run(setting, 1, check)
        return tuple((min(pair), max(pair)) for pair in tree.merges()[:made])

    def cells(self, reduced: ReducedSpace, check: Check) -> _native.CellList:
        cells = empty_list(reduced)
        _native.run_execution_tree(*self.mix(reduced), self._scoring, cells, check)
        return cells


def check_size(example: Example, model: Model, *, mapped: bool) -> None:
    """Refuse an example with too many points to be run or mapped, before any distance is found."""
    limit = _MAX_MAPPED_POINTS if mapped else _native.MAX_POINTS
    if (points := example._size) > limit:
        remedy = _USE_BLOCKS if isinstance(example, Distances) and example._pairs else _SUBSAMPLE
        memory = _gigabytes(_peak_bytes([points], model, threads=1, mapped=mapped))
        raise LimitError(
            f"{points:,} points would need {memory} of memory for their distance tables, and the "
            f"limit for {'tuning' if mapped else 'one run'} is {limit:,} points; {remedy}"
        )


def check_memory(sizes: Sequence[int], model: Model, *, threads: int, mapped: bool) -> None:
    """Refuse examples of these sizes if their tables of distances would not fit in memory."""
    needed = _peak_bytes(sizes, model, threads=threads, mapped=mapped)
    if needed > (allowed := _SHARE_OF_FREE_MEMORY * free_memory()):
        raise LimitError(
            f"the distance tables would need {_gigabytes(needed)}, and there is room for "
            f"{_gigabytes(allowed)}; pass fewer examples, run fewer jobs, or {_SUBSAMPLE}"
        )


def _peak_bytes(sizes: Sequence[int], model: Model, *, threads: int, mapped: bool) -> int:
    metrics = len({component.metric for component in model.components})
    # Every example keeps its distances, and each thread has working tables for one example.
    kept = metrics * sum(math.comb(size, 2) for size in sizes)
    # Per pair of points. A map has a row for every merge too, which doubles both sides of its
    # tables. Rounding a metric takes two temporary copies, so a plain run needs at least 3.
    words = sum(_WORDS_PER_PAIR.get(component.linkage, 1) for component in model.components)
    words = 4 * words if mapped else max(words, 3)
    words += 2 * model.mixes_metrics
    working = words * sum(math.comb(size, 2) for size in sorted(sizes)[-threads:])
    return _BYTES_PER_WORD * (kept + working)


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
