"""A weighted sum of examples' maps, in the whole numbers that the native code adds up.

Each map has a denominator of its own, and the sum brings all to one, `scale`. Where that would be
too long, the sum is rounded down. It still gives a bound, and `costs_on` gives the exact costs.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from exactune import _native
from exactune._solve.maps._instance import Cost, ExampleMap
from exactune.geometry.internal import centre_of, homogeneous

# A common denominator of many fractions is as long as all of theirs, and each map's weight would
# be as long. Past this many bits the weights are rounded instead, to about as many.
_MAX_SCALE_BITS = 128


class MapTotal:
    """The sum of some maps times whole weights. Its native sum counts in 1 / `scale` of a cost."""

    def __init__(self, maps: Sequence[ExampleMap], weights: Sequence[int]) -> None:
        self.maps, self._weights = maps, weights
        denominators = {each.denominator for each in maps}
        most_bits = max(denominators).bit_length() + _MAX_SCALE_BITS
        self.scale = 1
        # Whether the native sum is exact. If not, it is a little too low.
        self.is_exact = not any(each.fraction_bits for each in maps)
        for denominator in denominators:
            self.scale = math.lcm(self.scale, denominator)
            if self.scale.bit_length() > most_bits:
                self.scale, self.is_exact = 1 << most_bits, False
                break

    @cached_property
    def factors(self) -> list[Cost]:
        """Each map's factor in the native sum: its weight times `scale` over its denominator."""
        rates = {d: Fraction(self.scale, d) for d in {each.denominator for each in self.maps}}
        # Whole rates become integers, which multiply far faster than fractions.
        whole = {d: rate.numerator if rate.denominator == 1 else rate for d, rate in rates.items()}
        pairs = zip(self._weights, self.maps, strict=True)
        return [weight * whole[each.denominator] for weight, each in pairs]

    @cached_property
    def native(self) -> _native.MapSum:
        pairs = zip(self.maps, self.factors, strict=True)
        return _native.MapSum([(each.tree, factor, each.fraction_bits) for each, factor in pairs])

    def costs_on(self, cell: _native.Polytope) -> list[Cost]:
        """Return each map's exact cost on a cell of the sum."""
        point = homogeneous(centre_of(cell))
        return [each.as_cost(each.cells.cost(each.cells.locate(point))) for each in self.maps]
