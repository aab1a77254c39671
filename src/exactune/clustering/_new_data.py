"""Clustering sparse distances under a threshold, block by block."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import never_stop
from exactune._numbers import Setting
from exactune.clustering._examples import Distances
from exactune.clustering._instance import Weighting, grid_shift, native_input, on_grid, scaling_of
from exactune.clustering._model import THRESHOLD, Model, check_memory
from exactune.clustering._sparse import Batch, numbered_in_order, pairs_among

_BY_CENTROIDS = (_native.Linkage.ward, _native.Linkage.centroid)


def cluster_blocks(example: Distances, model: Model, setting: Setting) -> NDArray[np.intp]:
    """Return each point's cluster, as if each block were an example by itself."""
    pairs = example._pairs
    assert pairs is not None
    matrices = {each.name: example._name_of(each.metric) for each in model.components}
    clusters = np.empty(pairs.size, dtype=np.intp)
    for batch in pairs.batches(list(dict.fromkeys(matrices.values()))):
        check_memory([int(batch.sizes.max())], model, threads=1, mapped=False)
        own = np.fromiter(_clusters_in(batch, matrices, model, setting), np.intp)
        # A block numbers its clusters from 0, so its own points can lend them distinct names.
        clusters[batch.points] = batch.points[own + np.repeat(_firsts(batch.sizes), batch.sizes)]
    return numbered_in_order(clusters)


def are_blocks_independent(example: Distances, model: Model, setting: Setting) -> bool:
    """Tell whether the blocks are sure to get by themselves the clusters that they get together."""
    assert example._pairs is not None
    used, missing = (
        [each for each in model.components if setting[each.name]],
        example._pairs.missing,
    )
    apart = sum(
        setting[name] * Fraction(missing[example._name_of(metric)]) / model.divisor(metric)
        for name, _, metric in used
    )
    # By their centres, clusters can be nearer than any two of their points.
    return apart > setting[THRESHOLD] and not any(each.linkage in _BY_CENTROIDS for each in used)


def _clusters_in(
    batch: Batch, matrices: dict[str, str], model: Model, setting: Setting
) -> Iterator[int]:
    """Yield each point's cluster within its block. All blocks are put on their grids at once."""
    lengths = pairs_among(batch.sizes)
    has_pairs = lengths > 0
    counts, shifts = {}, {}
    for matrix, distances in batch.distances.items():
        largest = np.zeros(len(lengths))
        largest[has_pairs] = np.maximum.reduceat(distances, _firsts(lengths)[has_pairs])
        shifts[matrix] = grid_shift(largest)
        counts[matrix] = on_grid(distances, np.repeat(shifts[matrix], lengths))
    divisors = [model.divisor(each.metric) for each in model.components]

    @cache
    def weighting(own_shifts: tuple[int, ...], size: int) -> Weighting:
        return scaling_of(model, own_shifts, divisors, size).weighting(setting)

    by_block = zip(*(shifts[matrix].tolist() for matrix in matrices.values()), strict=True)
    for (points, pairs), own_shifts in zip(batch.slices(), by_block, strict=True):
        if (size := points.stop - points.start) == 1:
            yield 0
            continue
        used, weights, _, highest = weighting(own_shifts, size)
        assert highest is not None
        own = {name: counts[matrices[name]][pairs] for name in used}
        tree = _native.link(native_input(model, size, own, used), weights, True, never_stop)
        yield from tree.clusters_after(tree.merges_up_to(highest))


def _firsts(lengths: NDArray[np.integer]) -> NDArray[np.integer]:
    firsts: NDArray[np.integer] = np.cumsum(lengths) - lengths
    return firsts
