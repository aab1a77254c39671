"""One example in whole numbers: its plain run and its map."""

import math
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError
from exactune._numbers import Floats, Setting, as_integer_rows, as_integers, whole
from exactune.clustering._examples import UNLABELLED, Example
from exactune.clustering._model import THRESHOLD, Model
from exactune.geometry.internal import Frame
from exactune.search import WholeCostInstance

_Input: TypeAlias = tuple[int, list[tuple[_native.Linkage, NDArray[np.int64]]], bool]


class GridDistances:
    """Distances rounded to whole multiples of `unit`, a power of two."""

    def __init__(self, distances: Floats) -> None:
        _, exponent = math.frexp(distances.max(initial=0))
        shift = _native.GRID_BITS - exponent
        self.counts: NDArray[np.int64] = np.rint(np.ldexp(distances, shift)).astype(np.int64)
        self.unit = Fraction(2) ** -shift

    @cached_property
    def mean(self) -> Fraction:
        # The largest example's sum needs all 64 bits.
        total = int(self.counts.view(np.uint64).sum())
        return total * self.unit / max(len(self.counts), 1)


class LinkageInstance(WholeCostInstance):
    ideal_cost = 0

    def __init__(self, example: Example, model: Model) -> None:
        self._size, self._label_count, self._model = example._size, example._label_count, model
        labelled = self._size - example._codes.count(UNLABELLED)
        self.score_per_cost = Fraction(1, labelled) if labelled else Fraction(0)
        if model.loss is not _native.Loss.hamming:
            pairs = math.comb(labelled, 2)
            denominator = pairs**2 if model.loss is _native.Loss.ari else 2 * pairs
            self.fraction_bits = 2 * denominator.bit_length() + 2
            self.score_per_cost = Fraction(1, 2**self.fraction_bits)
        self._scoring = _native.Scoring(example._codes, model.cut, model.loss, self.fraction_bits)

        metrics = dict.fromkeys(component.metric for component in model.components)
        grids = {name: GridDistances(example._distances(name, model.metrics)) for name in metrics}
        self._inputs = {c.name: (c.linkage, grids[c.metric].counts) for c in model.components}
        self._factors: dict[str, Fraction] = {}
        for name, linkage, metric in model.components:
            grid = grids[metric]
            factor = grid.unit
            if model.scale:
                factor /= (grid.mean or 1) if model.scale is True else model.scale[metric]
                if linkage is _native.Linkage.ward:
                    factor /= Fraction(math.sqrt(self._size))
            self._factors[name] = factor

    def highest_merge(self) -> Fraction:
        """A bound, under any weights."""
        ward_growth = Fraction(math.sqrt(self._size))
        return max(
            self._factors[name]
            * int(counts.max(initial=0))
            * (ward_growth if linkage is _native.Linkage.ward else 1)
            for name, (linkage, counts) in self._inputs.items()
        )

    def cost(self, setting: Setting, check: Check) -> Fraction:
        tree, made = self._run(setting, self._label_count, check)
        return tree.loss_after(made, self._scoring) * (1 << self.fraction_bits)

    def outcome(self, setting: Setting, check: Check) -> object:
        if self._model.cut is not _native.Cut.best:
            return tuple(self.clusters(setting, self._label_count, check))
        nodes = [frozenset([point]) for point in range(self._size)]
        for a, b in self._run(setting, 1, check)[0].merges():
            nodes.append(nodes[a] | nodes[b])
        return frozenset(nodes[self._size :])

    def checked_count(self, n_clusters: object) -> int:
        if not 1 <= (count := whole(n_clusters, "n_clusters")) <= self._size:
            raise InputError(f"n_clusters is {count}, but must be from 1 to n_samples={self._size}")
        return count

    def clusters(self, setting: Setting, count: int | None, check: Check) -> list[int]:
        """Each point's cluster, numbered in the order of their first points."""
        numbers: dict[int, int] = {}
        tree, made = self._run(setting, count, check)
        return [numbers.setdefault(each, len(numbers)) for each in tree.clusters_after(made)]

    def linkage_matrix(self, setting: Setting, check: Check) -> Floats:
        tree, unit = self._link(setting, check, with_heights=True)
        sizes, rows = [1] * self._size, []
        for (a, b), height in zip(tree.merges(), tree.heights, strict=True):
            sizes.append(sizes[a] + sizes[b])
            rows.append((min(a, b), max(a, b), height * unit, sizes[-1]))
        return np.array(rows, dtype=np.float64).reshape(-1, 4)

    def fill_map(self, frame: Frame, into: _native.CostMap, check: Check) -> None:
        _native.map_loss(*self._mix(frame), self._scoring, into, check)

    def _mix(self, frame: Frame) -> tuple[_Input, _native.Mix]:
        used = [name for name in self._inputs if any(frame.forms[name])]
        forms = [[self._factors[name] * a for a in frame.forms[name]] for name in used]
        if not self._model.has_threshold:
            return self._input(used), _native.Mix(as_integer_rows(forms), [])
        *weights, threshold = as_integer_rows([*forms, frame.forms[THRESHOLD]])
        return self._input(used), _native.Mix(weights, threshold)

    def _input(self, used: list[str]) -> _Input:
        mixes_metrics = self._model.mixes_metrics and len(used) > 1
        return self._size, [self._inputs[name] for name in used], mixes_metrics

    def _run(
        self, setting: Setting, count: int | None, check: Check
    ) -> tuple[_native.Dendrogram, int]:
        """The whole tree, and how many of its merges are made."""
        tree, unit = self._link(setting, check, with_heights=self._model.has_threshold)
        if self._model.has_threshold:
            return tree, tree.merges_up_to(setting[THRESHOLD] / unit)
        return tree, self._size - (count if count and self._model.cut is _native.Cut.count else 1)

    def _link(
        self, setting: Setting, check: Check, *, with_heights: bool
    ) -> tuple[_native.Dendrogram, Fraction]:
        """With the unit of its heights."""
        used = [name for name in self._inputs if setting[name]]
        exact = [setting[name] * self._factors[name] for name in used]
        weights = as_integers(exact)
        return _native.link(self._input(used), weights, with_heights, check), exact[0] / weights[0]
