"""One example in whole numbers: its plain run and its map."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._numbers import Setting, as_integer_rows, as_integers
from exactune.clustering._examples import UNLABELLED, Example
from exactune.clustering._matrices import Floats
from exactune.geometry._checks import Check
from exactune.geometry._frame import Frame
from exactune.search._instance import Instance

_Input: TypeAlias = tuple[_native.Linkage, NDArray[np.int64]]


@dataclass(frozen=True)
class Component:
    name: str
    linkage: _native.Linkage
    # None stands for the example's default.
    metric: str | None


class GridDistances:
    """Distances rounded to whole multiples of `unit`, a power of two."""

    def __init__(self, distances: Floats) -> None:
        _, exponent = math.frexp(distances.max(initial=0))
        shift = _native.GRID_BITS - exponent
        self.counts: NDArray[np.int64] = np.rint(np.ldexp(distances, shift)).astype(np.int64)
        self.unit = Fraction(2) ** -shift

    def mean(self) -> Fraction:
        # The largest example's sum needs all 64 bits.
        total = int(self.counts.view(np.uint64).sum())
        return total * self.unit / max(len(self.counts), 1)


class LinkageInstance(Instance):
    """`scale` is True to divide each metric by its mean, False, or a divisor for each metric."""

    ideal_cost = 0

    def __init__(
        self,
        example: Example,
        components: Sequence[Component],
        scale: bool | Mapping[str | None, Fraction],
        cut: _native.Cut,
    ) -> None:
        self._size = example._size
        self._labels = example._codes
        self._cut = cut
        labelled = self._size - self._labels.count(UNLABELLED)
        self.score_per_cost = Fraction(1, labelled) if labelled else Fraction(0)
        metrics = dict.fromkeys(component.metric for component in components)
        grids = {metric: GridDistances(example._distances(metric)) for metric in metrics}
        self._inputs = {c.name: (c.linkage, grids[c.metric].counts) for c in components}

        self._factors: dict[str, Fraction] = {}
        for component in components:
            grid = grids[component.metric]
            factor = grid.unit
            if scale:
                factor /= (grid.mean() or 1) if scale is True else scale[component.metric]
                if component.linkage is _native.Linkage.ward:
                    factor /= Fraction(math.sqrt(self._size))
            self._factors[component.name] = factor

    def cost(self, setting: Setting, check: Check) -> int:
        return self._link(setting, check).errors(self._labels, self._cut)

    def outcome(self, setting: Setting, check: Check) -> object:
        if self._cut is _native.Cut.count:
            return tuple(self.clusters(setting, max(self._labels) + 1, check))
        nodes = [frozenset([point]) for point in range(self._size)]
        for a, b in self._link(setting, check).merges():
            nodes.append(nodes[a] | nodes[b])
        return frozenset(nodes[self._size :])

    def clusters(self, setting: Setting, count: int, check: Check) -> list[int]:
        """Each point's cluster, numbered in the order of their first points."""
        numbers: dict[int, int] = {}
        found = self._link(setting, check).stop_at(count)
        return [numbers.setdefault(cluster, len(numbers)) for cluster in found]

    def fill_map(self, frame: Frame, into: _native.CostMap, check: Check) -> None:
        _native.map_errors(*self._mix(frame), self._labels, self._cut, into, check)

    def _mix(self, frame: Frame) -> tuple[list[_Input], list[list[int]]]:
        """The components that are in use, and their weights as forms."""
        used = [name for name, form in frame.forms.items() if any(form)]
        forms = as_integer_rows(
            [[self._factors[name] * a for a in frame.forms[name]] for name in used]
        )
        return [self._inputs[name] for name in used], forms

    def _link(self, setting: Setting, check: Check) -> _native.Dendrogram:
        used = [name for name, weight in setting.items() if weight]
        weights = as_integers([setting[name] * self._factors[name] for name in used])
        return _native.link(self._size, [self._inputs[name] for name in used], weights, check)
