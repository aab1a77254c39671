"""The multiples of a step that lie in a space."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, listing
from exactune._numbers import Number, Setting, as_integers, as_text, positive
from exactune.geometry._frame import Frame, vertices_of
from exactune.geometry._space import Form, Space, by_name

Step: TypeAlias = Number | Mapping[str, Number]

MAX_LATTICE_POINTS = 1_000_000


class Lattice:
    """Row i of `counts` times `steps` is a point in the frame's coordinates."""

    def __init__(self, frame: Frame, step: Step) -> None:
        self._frame = frame
        self._step_of = steps_by_name(frame.space, frame.varying, step)
        self.steps = [self._step_of[name] for name in frame.free]
        facets = [
            as_integers(self._per_count(tuple(map(Fraction, f)))) for f in frame.polytope.facets()
        ]

        counts = self._enumerate(facets)
        for name, size in self._step_of.items():
            form = [entry / size for entry in self._per_count(frame.forms[name])]
            modulus, *multiples = as_integers([1, *form])
            if modulus > 1:
                counts = counts[_values(multiples, counts) % modulus == 0]
        if not len(counts):
            raise InputError(f"no multiple of step={step} lies in {frame.space!r}; refine the step")

        self.counts: NDArray[np.int64] = np.ascontiguousarray(counts, dtype=np.int64)
        self.is_interior = np.ones(len(counts), dtype=bool)
        for facet in facets:
            self.is_interior &= _values(facet, counts) > 0

    def __len__(self) -> int:
        return len(self.counts)

    def setting(self, index: int) -> Setting:
        counts = self.counts[index].tolist()
        return self._frame.setting([n * size for n, size in zip(counts, self.steps, strict=True)])

    def nearest(self, setting: Setting, count: int) -> list[int]:
        """The rows that lie fewest steps from a setting."""
        origin = [
            float(x / step) for x, step in zip(self._frame.point(setting), self.steps, strict=True)
        ]
        distances = np.abs(self.counts.astype(float) - origin).sum(axis=1)
        rows: list[int] = np.argsort(distances, kind="stable")[:count].tolist()
        return rows

    def most_central(self, indices: NDArray[np.intp]) -> int:
        offsets = self.counts[indices] - self.counts[indices].mean(axis=0)
        return int(indices[np.argmin((offsets**2).sum(axis=1))])

    def _per_count(self, form: Form) -> Form:
        return (form[0], *(a * size for a, size in zip(form[1:], self.steps, strict=True)))

    def _enumerate(self, facets: list[list[int]]) -> NDArray[Any]:
        """Extend the points one axis at a time, by every count that the facets still allow."""
        axes = zip(*vertices_of(self._frame.polytope), strict=True)
        extents = [
            (math.ceil(min(axis) / size), math.floor(max(axis) / size))
            for axis, size in zip(axes, self.steps, strict=True)
        ]
        counts = np.zeros((1, 0), dtype=object)
        for axis, extent in enumerate(extents):
            low, high = (np.full(len(counts), end, dtype=object) for end in extent)
            for facet in facets:
                later = zip(facet[axis + 2 :], extents[axis + 1 :], strict=True)
                best_of_later = sum(max(a * first, a * last) for a, (first, last) in later)
                room = _values(facet[: axis + 1], counts) + best_of_later
                if (slope := facet[axis + 1]) > 0:
                    low = np.maximum(low, -(room // slope))
                elif slope < 0:
                    high = np.minimum(high, room // -slope)
            lengths = np.maximum(high - low + 1, 0)
            if lengths.sum() > MAX_LATTICE_POINTS or max(map(abs, extent)) >= 2**62:
                raise LimitError(
                    f"the step gives more than {MAX_LATTICE_POINTS:,} settings; take a larger "
                    "step, narrow the limits, or leave the step out"
                )
            parent = np.repeat(np.arange(len(counts)), lengths.astype(np.int64))
            rank = np.arange(len(parent)) - np.searchsorted(parent, parent)
            counts = np.column_stack([counts[parent], low[parent] + rank])
        return counts


def _values(form: list[int], counts: NDArray[Any]) -> NDArray[Any]:
    values: NDArray[Any] = form[0] + counts @ np.array(form[1:], dtype=object)
    return values


def steps_by_name(space: Space, varying: Sequence[str], step: Step) -> dict[str, Fraction]:
    """The step of each parameter that is not fixed."""
    given = step if isinstance(step, Mapping) else dict.fromkeys(space.names, step)
    steps = {name: positive(size, "step") for name, size in by_name(space, given, "step").items()}
    if missing := [name for name in varying if name not in steps]:
        raise InputError(f"step lacks a value for {listing(missing)}")
    for name, size in steps.items():
        if name in space._weights and (1 / size).denominator != 1:
            raise InputError(
                f"weights add up to 1, so 1/step must be whole, but the step is {as_text(size)}; "
                "try 0.1, 0.05 or 0.01"
            )
    return {name: steps[name] for name in varying}
