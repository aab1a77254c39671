"""Clustering new data with tuned parameters, which is what `Result.apply` does for this family.

`TunedOn` records the columns and sizes of the examples, and `Clusterer` holds new data to them.
Sparse distances under a threshold may be clustered by *blocks*, the sets of points that their
listed pairs connect.
"""

import copy
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, listing, located
from exactune._io import frame_names, frame_table, is_frame, places_named
from exactune._numbers import Setting
from exactune.clustering._examples import Distances, Example, Points
from exactune.clustering._instance import LinkageInstance
from exactune.clustering._model import THRESHOLD, Model
from exactune.clustering._rounding import native_input, scaling_of
from exactune.clustering._sizes import check_memory, check_size, far_pairs_refusal, sparse_remedy

# Ward's scaled height suits data with up to this many times more or fewer points than in tuning.
_SIMILAR_SIZE = 2
_BY_CENTROIDS = (_native.Linkage.ward, _native.Linkage.centroid)
_USE_NEIGHBOURS = (
    "cluster parts of the data, or pass each point's nearest neighbours as a sparse matrix in "
    "Distances, for single, complete or average linkage"
)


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
        found = {name: places_named(list(map(str, names)), name) for name in self.columns or []}
        for name in (name for name, places in found.items() if len(places) > 1):
            raise InputError(f"{len(found[name])} columns are named {name!r}; rename all but one")
        if missing := [name for name, places in found.items() if not places]:
            raise InputError(f"it was tuned with the columns {listing(missing)}, which are missing")
        return [found[name][0] for name in self.columns or []]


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
            return self._cluster_blocks(data, setting)
        instance = self.instance(data, setting)
        self.refuse_other_sizes([instance.size], setting)
        count = instance.checked_count(options.get("n_clusters"))
        return np.array(instance.clusters(setting, count, never_stop), dtype=np.intp)

    def instance(self, data: Any, setting: Setting | None = None) -> LinkageInstance:
        """Check new points or distances, and prepare them for a run at this setting or at any."""
        example = data if isinstance(data, Distances) else self.tuned_on.points(data)
        self._check_table(example, example._size, setting)
        return LinkageInstance(example, self.model)

    def _check_table(self, example: Example, points: int, setting: Setting | None) -> None:
        """Refuse so many of an example's points together, if they need too large a table."""
        remedy = _USE_NEIGHBOURS
        if example._pairs:
            if not (linkage := self.model.table_linkage(setting)):
                return
            remedy = sparse_remedy(linkage, "list fewer pairs, so that they connect fewer points")
        check_size(points, self.model, remedy)
        check_memory([points], self.model, remedy)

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
        model = self.model
        is_sparse = isinstance(data, Distances) and data._pairs
        if not is_sparse or not model.has_threshold or model.standardize:
            return False
        if not self.tuned_on.takes_wholes:
            return True
        # Blocks of a whole stay apart below the least height that rounding may give unlisted pairs.
        apart = Fraction(0)
        for name, linkage, metric in model.components:
            # By their centroids, two clusters can be nearer than any two of their points.
            if setting[name] and linkage in _BY_CENTROIDS:
                return False
            distances, missing = data._distances(metric, {})
            error = Fraction(distances.max(initial=missing)) / 2**_native.GRID_BITS
            apart += setting[name] * (Fraction(missing) - error) / model.divisor(metric)
        return apart > setting[THRESHOLD]

    def _cluster_blocks(self, example: Any, setting: Setting) -> NDArray[np.intp]:
        """Return each point's cluster, as if each block were an example by itself."""
        model, blocks = self.model, example._pairs.block_numbers()
        sizes = np.unique(np.bincount(blocks)).tolist()
        self.refuse_other_sizes([size for size in sizes if size > 1], setting)
        self._check_table(example, sizes[-1], setting)

        def weigh(shifts: list[int], size: int) -> tuple[Any, ...]:
            return scaling_of(model, shifts, size).weighting(setting)[:2]

        given = native_input(example, model, on_one_grid=self.tuned_on.takes_wholes)
        try:
            return np.array(_native.cluster_blocks(given, blocks, weigh, never_stop), np.intp)
        except _native.TooManyPointsError:
            raise far_pairs_refusal() from None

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
