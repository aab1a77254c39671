"""The settings of a space in which every parameter is a multiple of its step.

Such a setting is called a *multiple*, and is held as its *counts*: for each free parameter, its
value divided by its step. With a step of 0.1, the weights 0.2, 0.5 and 0.3 have the counts (2, 5),
since the last weight is not free. Each free parameter is an *axis*.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, listing
from exactune._numbers import Number, Setting, as_integers, as_text, positive
from exactune.geometry._reduced_space import ReducedSpace
from exactune.geometry._space import Form, Space, by_name

Step: TypeAlias = Number | Mapping[str, Number]

MAX_LATTICE_POINTS = 1_000_000
MAX_LINES = 1_000_000
MAX_POINTS_ON_LINES = 100_000_000


class _Multiples:
    """What both listings share: the space's facets and each axis's range, rewritten for counts."""

    def __init__(self, reduced: ReducedSpace, step: Step) -> None:
        self._reduced = reduced
        step_of = steps_by_name(reduced.space, reduced.varying, step)
        self.steps = [step_of[name] for name in reduced.free]
        self._facets = [
            as_integers(self.per_count(tuple(map(Fraction, f)))) for f in reduced.polytope.facets()
        ]
        self._extents = [
            (math.ceil(low / size), math.floor(high / size))
            for (low, high), size in zip(reduced.extents, self.steps, strict=True)
        ]
        # A parameter that is not free must be a multiple of its step too. Its value over its step
        # is form(counts) / modulus in whole numbers, so the modulus must divide the form.
        forms = (
            as_integers([1, *(entry / size for entry in self.per_count(reduced.forms[name]))])
            for name, size in step_of.items()
        )
        self._divisions = [(modulus, form) for modulus, *form in forms if modulus > 1]

    def per_count(self, form: Form) -> Form:
        """Return a form in the reduced space's coordinates as one in the counts."""
        return (form[0], *(a * size for a, size in zip(form[1:], self.steps, strict=True)))

    def _setting_at(self, counts: Sequence[int]) -> Setting:
        return self._reduced.setting([n * size for n, size in zip(counts, self.steps, strict=True)])

    def _require_some(self, count: int) -> None:
        if not count:
            raise InputError(
                f"no multiple of the step lies in {self._reduced.space!r}; refine the step"
            )

    def _listed(self, axes: Sequence[int], most: int, what: str) -> NDArray[Any]:
        """List the counts that the facets allow on these axes, adding one axis at a time.

        The counts of the other axes stay 0. More than `most` rows are refused, and `what` is the
        refusal's word for the rows.
        """
        counts = np.zeros((1, len(self.steps)), dtype=object)
        for done, axis in enumerate(axes):
            low, lengths = self._room(counts, axes[:done], axis)
            # The counts are later held in 64 bits, so huge ones are refused too.
            if lengths.sum() > most or max(map(abs, self._extents[axis])) >= 2**62:
                raise _too_many(most, what)
            # Repeat each row once per count that fits. `rank` numbers the copies of one row from 0.
            parent = np.repeat(np.arange(len(counts)), lengths.astype(np.int64))
            rank = np.arange(len(parent)) - np.searchsorted(parent, parent)
            counts = counts[parent]
            counts[:, axis] = low[parent] + rank
        return counts

    def _room(
        self, counts: NDArray[Any], known: Sequence[int], axis: int
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each row's least count along an axis, and the number of counts that may fit.

        The rows have counts on the `known` axes. Any other axis may still take any of its counts.
        """
        low, high = (np.full(len(counts), end, dtype=object) for end in self._extents[axis])
        later = [other for other in range(len(self.steps)) if other not in (*known, axis)]
        for offset, *slopes in self._facets:
            if not (slope := slopes[axis]):
                continue
            # The facet needs room + slope * count >= 0, with the later axes at their most helpful.
            best_of_later = sum(max(slopes[i] * end for end in self._extents[i]) for i in later)
            form = [offset + best_of_later, *(slopes[i] for i in known)]
            room = _values(form, counts[:, list(known)])
            if slope > 0:
                low = np.maximum(low, -(room // slope))
            else:
                high = np.minimum(high, room // -slope)
        return low, np.maximum(high - low + 1, 0)


class Lattice(_Multiples):
    """Every multiple as a row of `counts`. `is_interior` marks those on no facet of the space."""

    def __init__(self, reduced: ReducedSpace, step: Step) -> None:
        super().__init__(reduced, step)
        counts = self._listed(range(len(self.steps)), MAX_LATTICE_POINTS, "settings")
        for modulus, form in self._divisions:
            counts = counts[_values(form, counts) % modulus == 0]
        self._require_some(len(counts))

        self.counts: NDArray[np.int64] = np.ascontiguousarray(counts, dtype=np.int64)
        self.is_interior = np.ones(len(counts), dtype=bool)
        for facet in self._facets:
            self.is_interior &= _values(facet, counts) > 0

    def __len__(self) -> int:
        return len(self.counts)

    def setting(self, index: int) -> Setting:
        return self._setting_at(self.counts[index].tolist())

    def nearest(self, setting: Setting, count: int) -> list[int]:
        """Return the rows that lie fewest steps from a setting."""
        origin = [
            float(x / step)
            for x, step in zip(self._reduced.point(setting), self.steps, strict=True)
        ]
        distances = np.abs(self.counts.astype(float) - origin).sum(axis=1)
        rows: list[int] = np.argsort(distances, kind="stable")[:count].tolist()
        return rows

    def most_central(self, indices: NDArray[np.intp]) -> int:
        """Return the one of these rows that is nearest to their mean."""
        offsets = self.counts[indices] - self.counts[indices].mean(axis=0)
        return int(indices[np.argmin((offsets**2).sum(axis=1))])


class LatticeLines(_Multiples):
    """The multiples as parallel lines along the `axis` that has most of them, and not one by one.

    Line i has `lengths[i]` points, from the counts `firsts[i]` on. The points are numbered line
    after line, and `starts[i]` is the number of the line's first.
    """

    def __init__(self, reduced: ReducedSpace, step: Step) -> None:
        super().__init__(reduced, step)
        # False if, at some of the points, a parameter that is not free misses its own step.
        self.are_all_multiples = not self._divisions
        self.axis = int(np.argmax([high - low for low, high in self._extents]))
        others = [axis for axis in range(len(self.steps)) if axis != self.axis]
        firsts = self._listed(others, MAX_LINES, "lines of settings")
        firsts[:, self.axis], lengths = self._room(firsts, others, self.axis)
        self._require_some(count := lengths.sum())
        if count > MAX_POINTS_ON_LINES or max(map(abs, self._extents[self.axis])) >= 2**62:
            raise _too_many(MAX_POINTS_ON_LINES, "settings")
        self.firsts: NDArray[np.int64] = firsts[lengths > 0].astype(np.int64)
        self.lengths: NDArray[np.int64] = lengths[lengths > 0].astype(np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def __len__(self) -> int:
        return int(self.lengths.sum())

    def most_central(self, starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> Setting:
        """Return the point nearest to the mean of some stretches, each of them within one line.

        Stretch i has `lengths[i]` points, from the point with the number `starts[i]` on.
        """
        lines = np.searchsorted(self.starts, starts, "right") - 1
        counts = self.firsts[lines]
        counts[:, self.axis] += starts - self.starts[lines]
        middles = counts.astype(float)
        middles[:, self.axis] += (lengths - 1) / 2
        mean = np.average(middles, axis=0, weights=lengths)
        # Move along each stretch to its point nearest the mean. Ties go to the lowest counts.
        nearest = np.ceil(mean[self.axis] - 0.5 - counts[:, self.axis]).astype(np.int64)
        counts[:, self.axis] += np.clip(nearest, 0, lengths - 1)
        counts = counts[np.lexsort(counts.T[::-1])]
        return self._setting_at(counts[np.argmin(((counts - mean) ** 2).sum(axis=1))].tolist())


def _too_many(most: int, what: str) -> LimitError:
    return LimitError(f"the step gives more than {most:,} {what}")


def _values(form: list[int], counts: NDArray[Any]) -> NDArray[Any]:
    """Evaluate a form at each row of counts, in Python integers, which cannot overflow."""
    values: NDArray[Any] = form[0] + counts @ np.array(form[1:], dtype=object)
    return values


def steps_by_name(space: Space, varying: Sequence[str], step: Step) -> dict[str, Fraction]:
    """Check the user's `step`, and return the step of each of the `varying` parameters."""
    given = step if isinstance(step, Mapping) else dict.fromkeys(space.names, step)
    steps = {
        name: positive(size, "step") for name, size in by_name(space.names, given, "step").items()
    }
    if missing := [name for name in varying if name not in steps]:
        raise InputError(f"step lacks a value for {listing(missing)}")
    for name, size in steps.items():
        if name in space._weights and (1 / size).denominator != 1:
            raise InputError(
                f"weights add up to 1, so 1/step must be whole, but the step is {as_text(size)}; "
                "try 0.1, 0.05 or 0.01"
            )
    return {name: steps[name] for name in varying}
