"""Clustering new data with tuned parameters, which is what `Result.apply` does for this family.

`TunedOn` records the columns and sizes of the examples, and `Clusterer` holds new data to them.
Sparse distances under a threshold are clustered by *blocks*, the sets of points that their stored
pairs connect, so that no table of all pairs is needed. The native code takes whole numbers, so
each block's distances are first multiplied by a power of two, its *shift*, and rounded.
"""

import copy
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, listing, located
from exactune._io import comparable, frame_names, frame_table, is_frame
from exactune._numbers import Setting
from exactune.clustering._examples import Distances, Example, Points
from exactune.clustering._instance import (
    LinkageInstance,
    Weighting,
    check_memory,
    check_size,
    grid_shift,
    native_input,
    on_grid,
    scaling_of,
)
from exactune.clustering._model import THRESHOLD, Model
from exactune.clustering._sparse import Batch, numbered_in_order, pairs_among, starts_of

# Ward's scaled height suits data with up to this many times more or fewer points than in tuning.
_SIMILAR_SIZE = 2
_BY_CENTROIDS = (_native.Linkage.ward, _native.Linkage.centroid)


@dataclass(frozen=True)
class TunedOn:
    """What a family remembers of its examples, so that it can treat new data in the same way."""

    # Whether the user left `scale` out, and so has not said how new data differ in size.
    has_default_scale: bool
    # Whether all examples were `Points`.
    takes_points: bool = True
    # The names of the features, if all examples had the same.
    columns: list[str] | None = None
    # For each column of a data frame, its place among the features, if some were set aside.
    frame_columns: list[int | None] | None = None
    # The number of features, if all examples had the same.
    width: int | None = None
    # The least and the greatest number of points, if the threshold depends on that number.
    sizes: list[int] | None = None
    # Whether the examples were whole sets of points, and not the blocks of sparse distances.
    takes_wholes: bool = False

    @classmethod
    def of(cls, examples: Sequence[Any], model: Model, has_default_scale: bool) -> Self:
        """Describe the examples. They have not been checked yet, so they may be of any type."""
        names = [getattr(example, "_column_names", []) for example in examples]
        are_text = all(isinstance(name, str) for name in names[0])
        are_shared = names.count(names[0]) == len(names)
        widths = {each._coordinates.shape[1] for each in examples if isinstance(each, Points)}
        sizes = [example._size for example in examples if isinstance(example, Example)]
        do_sizes_matter = sizes and model.has_threshold and model.scaled_by_size
        return cls(
            has_default_scale,
            takes_points=all(isinstance(example, Points) for example in examples),
            columns=names[0] if names[0] and are_text and are_shared else None,
            frame_columns=getattr(examples[0], "_frame_columns", None),
            width=widths.pop() if len(widths) == 1 else None,
            sizes=[min(sizes), max(sizes)] if do_sizes_matter else None,
            takes_wholes=not any(getattr(each, "_is_a_block", False) for each in examples),
        )

    def as_plain(self) -> dict[str, Any]:
        """Return the fields for a saved result or a pickle, in which their names are the keys."""
        known = {key: value for key, value in vars(self).items() if value}
        return {"columns": self.columns, "takes_points": self.takes_points, **known}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        """Read what `as_plain` wrote in any release. The file may have been edited since."""
        # The kept columns are numbered afresh, so that an edited file cannot point outside them.
        columns, kept = list(map(str, plain["columns"] or [])), itertools.count()
        places = [None if at is None else next(kept) for at in plain.get("frame_columns") or []]
        if sizes := plain.get("sizes") or None:
            least, most = map(int, sizes)
            sizes = [least, most]
        return cls(
            bool(plain.get("has_default_scale")),
            takes_points=bool(plain["takes_points"]),
            columns=columns or None,
            frame_columns=places or None,
            width=int(plain.get("width", 0)) or len(columns) or None,
            sizes=sizes,
            takes_wholes=bool(plain.get("takes_wholes")),
        )

    def points(self, data: Any) -> Points:
        """Return new data as points, with the columns that were chosen in tuning."""
        if isinstance(data, Mapping) or issparse(data):
            raise InputError("pass distances as Distances({name: matrix}), and points as an array")
        if self.columns and is_frame(data) and any(isinstance(n, str) for n in frame_names(data)):
            table = frame_table(data)
            points = Points(table.floats(self._tuned_among(table.names)))
        else:
            points = copy.copy(data) if isinstance(data, Points) else Points(data)
        # Choose the columns by name if both sides have names. Otherwise data as wide as the tuned
        # frame loses the columns that were set aside in tuning.
        places, names = self.frame_columns, points._column_names
        if self.columns and any(isinstance(name, str) for name in names):
            points._coordinates = points._coordinates[:, self._tuned_among(names)]
        elif places and not points._frame_columns and points._coordinates.shape[1] == len(places):
            points._coordinates = points._coordinates[:, [place is not None for place in places]]
        if self.width and (width := points._coordinates.shape[1]) != self.width:
            tuned = f"the columns {listing(self.columns)}" if self.columns else "other points"
            raise InputError(
                f"it was tuned on {tuned}, so it needs {self.width} columns, and these are {width}"
            )
        if self.columns or places:
            points._column_names, points._frame_columns = list(self.columns or names), places
        return points

    def _tuned_among(self, names: Sequence[object]) -> list[int]:
        """Return the position in `names` of each column that was tuned on."""
        titles, places, missing = list(map(str, names)), [], []
        for name in self.columns or []:
            alike = [i for i, title in enumerate(titles) if comparable(title) == comparable(name)]
            if len(found := [i for i in alike if titles[i] == name] or alike) > 1:
                raise InputError(f"{len(found)} columns are named {name!r}; rename all but one")
            places += found
            if not found:
                missing.append(name)
        if missing:
            raise InputError(f"it was tuned with the columns {listing(missing)}, which are missing")
        return places


@dataclass(frozen=True)
class Clusterer:
    """Runs a family on new data, and refuses data to which the tuning does not carry over."""

    model: Model
    tuned_on: TunedOn

    def apply(self, data: Any, setting: Setting, **options: Any) -> NDArray[np.intp]:
        """Return each point's cluster, as `Result.apply` does."""
        if self.model.cut is _native.Cut.best:
            raise InputError(
                "cut='best' needs the labels, so it cannot be applied to new data; "
                "tune with cut='count'"
            )
        if self.model.has_threshold and options:
            raise InputError("the threshold decides the number of clusters; call apply(X)")
        if not self.model.has_threshold and list(options) != ["n_clusters"]:
            raise InputError("apply needs n_clusters, and no other option: apply(X, n_clusters=5)")
        if isinstance(data, list) and any(isinstance(each, Example) for each in data):
            return self._apply_to_each(data, setting, options)
        if self._goes_by_blocks(data, setting):
            return _cluster_blocks(data, self.model, setting)
        instance = self.instance(data)
        self.refuse_other_sizes([instance.size], setting)
        count = instance.checked_count(options["n_clusters"]) if options else None
        return np.array(instance.clusters(setting, count, never_stop), dtype=np.intp)

    def instance(self, data: Any) -> LinkageInstance:
        """Check new points or distances, and prepare them for a run."""
        example = data if isinstance(data, Distances) else self.tuned_on.points(data)
        check_size(example, self.model, mapped=False)
        check_memory([example._size], self.model, threads=1, mapped=False)
        return LinkageInstance(example, self.model)

    def _apply_to_each(
        self, examples: list[Any], setting: Setting, options: Mapping[str, Any]
    ) -> NDArray[np.intp]:
        """Cluster each example that a reader returned, and give the clusters in the rows' order."""
        origins = [getattr(each, "_origin", None) for each in examples]
        # The positions must be each row that was read, once. The -1 fails an example with none.
        positions = np.concatenate([origin.positions if origin else [-1] for origin in origins])
        if not np.array_equal(np.sort(positions), np.arange(len(positions))):
            raise InputError(
                "apply takes one Points or Distances, or all that a reader returns for new data; "
                "pass it whole, not its blocks or subsamples"
            )
        clusters = []
        for each in examples:
            with located(each._origin.name):
                clusters.append(self.apply(each, setting, **options))
        return np.concatenate(clusters)[np.argsort(positions)]

    def _goes_by_blocks(self, data: Any, setting: Setting) -> bool:
        """Tell whether clustering each block by itself is the model that was tuned."""
        is_sparse = isinstance(data, Distances) and data._pairs is not None
        if not is_sparse or not self.model.has_threshold or self.model.standardize:
            return False
        if self.tuned_on.takes_wholes:
            return _are_blocks_independent(data, self.model, setting)
        if self.depends_on_size(setting):
            sizes = np.bincount(data._pairs.block_numbers())
            self.refuse_other_sizes(np.unique(sizes[sizes > 1]).tolist(), setting)
        return True

    def depends_on_size(self, setting: Setting) -> bool:
        """Tell whether new data of another size would need a choice that the user has not made."""
        # Ward's heights grow with the number of points, and `scale` says whether to undo that.
        is_open = bool(self.tuned_on.sizes) and self.tuned_on.has_default_scale
        return is_open and any(setting[name] for name in self.model.scaled_by_size)

    def refuse_other_sizes(self, sizes: Iterable[int], setting: Setting) -> None:
        """Refuse numbers of points for which a threshold on Ward's height is ambiguous."""
        if not self.tuned_on.sizes or not self.depends_on_size(setting):
            return
        least, most = self.tuned_on.sizes
        tuned = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        for size in (n for n in sizes if not least / _SIMILAR_SIZE <= n <= most * _SIMILAR_SIZE):
            raise InputError(
                f"the threshold was tuned on {tuned} points, and these are {size:,}, which changes "
                "Ward's heights; tune with scale=True (--scale) if new data have the same clusters "
                "with more or fewer points each, or with scale=False (--no-scale) if they have "
                "more or fewer clusters of the same size"
            )


def _cluster_blocks(example: Distances, model: Model, setting: Setting) -> NDArray[np.intp]:
    """Return each point's cluster, as if each block were an example by itself."""
    pairs = example._pairs
    assert pairs is not None
    matrices = {each.name: example._name_of(each.metric) for each in model.components}
    clusters = np.empty(pairs.size, dtype=np.intp)
    for batch in pairs.batches(list(dict.fromkeys(matrices.values()))):
        check_memory([int(batch.sizes.max())], model, threads=1, mapped=False)
        own = np.fromiter(_clusters_in(batch, matrices, model, setting), np.intp)
        # A block numbers its clusters from 0, so its n-th point serves as the n-th cluster's id.
        firsts = np.repeat(starts_of(batch.sizes)[:-1], batch.sizes)
        clusters[batch.points] = batch.points[firsts + own]
    return numbered_in_order(clusters)


def _are_blocks_independent(example: Distances, model: Model, setting: Setting) -> bool:
    """Tell whether the blocks are sure to get by themselves the clusters that they get together."""
    assert example._pairs is not None
    used = [each for each in model.components if setting[each.name]]
    missing = example._pairs.missing
    # The height between two points of different blocks.
    apart = sum(
        setting[name] * Fraction(missing[example._name_of(metric)]) / model.divisor(metric)
        for name, _, metric in used
    )
    # A linkage that compares centroids can find two clusters nearer than any two of their points.
    return apart > setting[THRESHOLD] and not any(each.linkage in _BY_CENTROIDS for each in used)


def _clusters_in(
    batch: Batch, matrices: dict[str, str], model: Model, setting: Setting
) -> Iterator[int]:
    """Yield each point's cluster within its block. `matrices` names each component's matrix.

    The distances of all blocks are rounded together, since most blocks are tiny.
    """
    lengths = pairs_among(batch.sizes)
    has_pairs = lengths > 0
    firsts = starts_of(lengths)[:-1][has_pairs]
    counts, shifts = {}, {}
    for matrix, distances in batch.distances.items():
        largest = np.zeros(len(lengths))
        largest[has_pairs] = np.maximum.reduceat(distances, firsts)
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
