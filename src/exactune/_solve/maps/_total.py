"""A weighted sum of examples' maps."""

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
        longest, self.scale = max(denominators).bit_length(), 1
        # Otherwise the native sum is a little too low, and only the methods here are exact.
        self.is_exact = not any(each.fraction_bits for each in maps)
        for denominator in denominators:
            self.scale = math.lcm(self.scale, denominator)
            if self.scale.bit_length() > longest + _MAX_SCALE_BITS:
                self.scale, self.is_exact = 1 << longest + _MAX_SCALE_BITS, False
                break

    @cached_property
    def factors(self) -> list[Cost]:
        """By map, what its numbers are multiplied by."""
        rates = {d: Fraction(self.scale, d) for d in {each.denominator for each in self.maps}}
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
