"""The best cuts on given values, as numbers that people can type."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError, LimitError
from exactune.classification._truth import Truth
from exactune.classification._values import Values
from exactune.geometry.internal import Range

MAX_MULTIPLES = 100_000


@dataclass(frozen=True)
class Room:
    """The range in which each cut may lie, and the step of the cuts if they have one.

    The ranges' lower ends never fall from one cut to the next, and nor do their upper ends.
    """

    ranges: Sequence[Range]
    step: Fraction | None

    @classmethod
    def within(cls, ranges: Sequence[Range], step: Fraction | None) -> "Room":
        lows, highs = zip(*ranges, strict=True)
        if step:
            lows = tuple(math.ceil(low / step) * step for low in lows)
            highs = tuple(high // step * step for high in highs)
        falling = list(itertools.accumulate(reversed(highs), min))
        tight = list(zip(itertools.accumulate(lows, max), reversed(falling), strict=True))
        if any(low > high for low, high in tight):
            among = " among the multiples of the step" if step else ""
            raise InputError(f"the limits leave no cuts in rising order{among}; loosen them")
        if step and (count := (tight[-1][1] - tight[0][0]) // step) > MAX_MULTIPLES:
            raise LimitError(
                f"the step gives a cut {count:,} places, and the limit is {MAX_MULTIPLES:,}; take "
                "a larger step, narrow the limits, or leave the step out"
            )
        return cls(tight, step)

    def multiples(self) -> list[Fraction]:
        assert self.step
        first, last = self.ranges[0][0] // self.step, self.ranges[-1][1] // self.step
        return [count * self.step for count in range(first, last + 1)]

    def typable(self, cut: int, below: Fraction | None, above: Fraction | None) -> Fraction:
        """Return a short decimal for a cut, above the value `below` and at most the value `above`.

        None stands for no value on that side.
        """
        low, high = self.ranges[cut]
        if self.step and below is not None:
            below = (below // self.step + 1) * self.step
        low = low if below is None else max(low, below)
        high = high if above is None else min(high, above)
        if self.step:
            return (low + high // self.step * self.step) / 2 // self.step * self.step
        place = _short_decimal(low, high)
        if below is not None and float(place) == float(below):
            # Between neighbouring floats, the cut must round to the upper one to part them.
            upper = Fraction(math.nextafter(float(below), math.inf))
            if (halfway := (Fraction(float(below)) + upper) / 2) < high:
                return _short_decimal(halfway, high)
        return place


def best_cuts(
    truth: Truth, values: Values, room: Room, check: Check
) -> tuple[list[Fraction], Fraction]:
    """Return the best cuts and their score. Equal values are never split."""
    rows = truth.counted[np.argsort(values.keys[truth.counted])]
    keys = values.keys[rows]
    # A place is the number of rows below it.
    if room.step:
        inner = np.searchsorted(keys, values.least_keys(room.multiples()))
        places = np.unique(np.concatenate([[0], inner, [len(rows)]]))
    else:
        places = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    ends = np.searchsorted(keys, values.least_keys([end for each in room.ranges for end in each]))
    spans = np.searchsorted(places, ends).reshape(-1, 2).tolist()
    found, merit = _native.best_cuts(truth.native, truth.native_rows(rows), places, spans, check)

    def number(position: int) -> Fraction | None:
        return values.number(rows[position]) if 0 <= position < len(rows) else None

    cuts = (room.typable(c, number(p - 1), number(p)) for c, p in enumerate(places[found].tolist()))
    return list(itertools.accumulate(cuts, max)), truth.score_of(merit)


def _short_decimal(low: Fraction, high: Fraction) -> Fraction:
    """Return the shortest decimal in the middle half of a range."""
    middle, width = (low + high) / 2, high - low
    if not width:
        return middle
    bits = width.numerator.bit_length() - width.denominator.bit_length()
    roundings = (round(middle, n) for n in itertools.count(-math.ceil(bits * math.log10(2)) - 2))
    return next(each for each in roundings if abs(each - middle) <= width / 4)
