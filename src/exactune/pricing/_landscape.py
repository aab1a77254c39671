"""Scoring single price lists, and lines of them, for the search under a time limit."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

from exactune import _native
from exactune._errors import LimitError
from exactune._numbers import Setting
from exactune._runtime import Runner
from exactune._solve import Landscape
from exactune.pricing._buyers import Buyers
from exactune.pricing._coordinates import Line
from exactune.pricing._scope import Scope, varying_prices
from exactune.pricing._search import native_search
from exactune.pricing._seller import Seller


class PriceLandscape(Landscape):
    """The profit at a point or along a line, negated as a loss.

    Real prices are tried in the unit of the buyers' values, where the best ones mostly lie.
    """

    steps: Mapping[str, Fraction]

    def __init__(
        self,
        seller: Seller,
        buyers: Buyers,
        scope: Scope,
        score: Callable[[Setting], Fraction],
        runner: Runner,
    ) -> None:
        self._catalogue, self._choosers = seller.catalogue(buyers), seller.choosers(buyers)
        self._score, self._runner, self._total_weight = score, runner, buyers.total_weight
        self.steps = scope.steps or dict.fromkeys(varying_prices(scope.space), buyers.unit)
        self.offsets = scope.offsets

    def loss(self, setting: Setting) -> float:
        # The plain run is quick, except in markets.
        found = self._search(setting, setting, 1) if self._catalogue.supply else None
        return found[1] if found else -float(self._score(setting))

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        counts = [(end[name] - start[name]) / step for name, step in self.steps.items()]
        if any(count.denominator > 1 for count in counts):
            return None
        return self._search(start, end, math.gcd(*(count.numerator for count in counts)))

    def _search(self, start: Setting, end: Setting, length: int) -> tuple[Fraction, float] | None:
        if self._choosers is None:
            return None
        try:
            line = Line(start, end, length, self._catalogue, self._choosers)
            search = native_search(line.model(), line.unit, self._catalogue, self._choosers)
            search.run(1, self._runner.check)
        except (LimitError, _native.TooManyCellsError):
            return None
        if search.best is None:  # No point of the line serves enough buyers.
            return None
        (scale, place), profit = search.best
        return Fraction(place, scale * length), -float(
            profit * line.unit / scale / self._total_weight
        )
