"""Where cuts and the models' weights may lie, under the user's limits and step.

`rule.names` are the weighted models, of which there are none for cuts on one model, and `rule.cuts`
are the cuts' names.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

from exactune._errors import InputError
from exactune._numbers import power_of_ten, short_decimal
from exactune._solve import Domain, Goal, Request, undecided_domain
from exactune.classification._rules import CutRule
from exactune.geometry.internal import (
    Range,
    Space,
    as_constraint,
    by_name,
    checked_range,
    constraints_of,
    narrowed,
    ranges_of,
    steps_by_name,
    with_constraints,
    with_ranges,
)


class CutSpace:
    """The `domain` to search, and in it the `ranges` of the cuts and their `step`, if any.

    The ranges' lower ends never fall from one cut to the next, and nor do their upper ends.
    """

    def __init__(self, whole: Space, rule: CutRule, request: Request) -> None:
        """Narrow the family's `whole` space, in which a cut may lie anywhere."""
        self._whole, self._rule = whole, rule
        space = self._searched_space(request)
        ranges, steps = ranges_of(space), None
        if request.step is not None:
            varying = [name for name, (low, high) in ranges.items() if low < high]
            steps = steps_by_name(space, varying, request.step)
        sizes = {size for name, size in (steps or {}).items() if name in rule.cuts}
        if len(sizes) > 1:
            raise InputError("the cuts have different steps; give them all the same one")
        self.domain, self.step = Domain(space, steps), next(iter(sizes), None)
        self.ranges = _in_rising_order([ranges[name] for name in rule.cuts], self.step)

    def _searched_space(self, request: Request) -> Space:
        """Return the space to search.

        A cut ranges a little beyond all scores, or as far as the user's limits say.
        """
        space, cuts, step = self._whole, self._rule.cuts, request.step
        given = by_name(space.names, request.limits or {}, "limits")
        ends = [end for name in cuts if name in given for end in checked_range(name, given[name])]
        low, high = self._rule.score_range
        spread = high - low or abs(high) or 1
        # The range's ends are multiples of the step, or of a power of ten well below the spread.
        unit = power_of_ten(max(spread, 1e-300)) / 10
        if step is not None:
            named = step if isinstance(step, Mapping) else dict.fromkeys(cuts, step)
            stepped = [name for name in cuts if name in named]
            unit = max(steps_by_name(space, stepped, named).values(), default=unit)
        # Whole multiples of the unit that lie strictly outside the scores.
        wide = (
            min([(math.ceil(low / unit) - 1) * unit, *ends]),
            max([(high // unit + 1) * unit, *ends]),
        )
        space = narrowed(
            with_ranges(space, dict.fromkeys(cuts, wide)), request.limits, request.where
        )
        # A loaded result hands back the order of the cuts as constraints, so drop the repeats.
        return with_constraints(space, dict.fromkeys(constraints_of(space)))

    def without_cuts(self, request: Request) -> Domain:
        """Return the domain without the cuts."""
        space, steps, names = self.domain.space, self.domain.steps or {}, self._rule.names
        # A constraint is a form: a constant, and then a factor for each weight and each cut.
        own, first_cut = set(constraints_of(self._whole)), 1 + len(names)
        constraints = [form for form in constraints_of(space) if form not in own]
        if any(any(form[first_cut:]) for form in constraints):
            raise InputError("where cannot name a cut; narrow the cuts with limits")
        weights = Space.simplex(names) if names else Space.box()
        for_weights = replace(
            request,
            limits={name: ranges_of(space)[name] for name in names},
            where=[as_constraint(weights, form[:first_cut]) for form in constraints],
            step={name: size for name, size in steps.items() if name in names} or None,
        )
        return undecided_domain(weights, for_weights, Goal.TUNE)

    @property
    def counts(self) -> tuple[int, int]:
        """The lowest and the highest place of any cut, in steps."""
        assert self.step
        return self.ranges[0][0] // self.step, self.ranges[-1][1] // self.step

    def place_cut(self, cut: int, below: Fraction | None, above: Fraction | None) -> Fraction:
        """Return a short decimal for the cut of this index, above `below` and at most `above`.

        Those two are the scores on either side of the cut, or None where there is none.
        """
        low, high = self.ranges[cut]
        if self.step and below is not None:
            # On a step, the cut takes the middle one of the multiples above `below`.
            below = (below // self.step + 1) * self.step
        low = low if below is None else max(low, below)
        high = high if above is None else min(high, above)
        if self.step:
            return (low + high // self.step * self.step) / 2 // self.step * self.step
        place = short_decimal(low, high)
        if below is not None and float(place) == float(below):
            # Between neighbouring floats, the cut must round to the upper one to part them.
            upper = Fraction(math.nextafter(float(below), math.inf))
            if (halfway := (Fraction(float(below)) + upper) / 2) < high:
                return short_decimal(halfway, high)
        return place


def _in_rising_order(ranges: Sequence[Range], step: Fraction | None) -> list[Range]:
    """Narrow the cuts' ranges to what cuts in rising order, and on the step, can reach."""
    lows, highs = zip(*ranges, strict=True)
    if step:
        lows = tuple(math.ceil(low / step) * step for low in lows)
        highs = tuple(high // step * step for high in highs)
    falling = list(accumulate(reversed(highs), min))
    tight = list(zip(accumulate(lows, max), reversed(falling), strict=True))
    if any(low > high for low, high in tight):
        among = " among the multiples of the step" if step else ""
        raise InputError(f"the limits leave no cuts in rising order{among}; loosen them")
    return tight
