"""The fast search for one tariff among many buyers."""

import math
from fractions import Fraction

from exactune import _native
from exactune._runtime import Runner
from exactune.geometry.internal import constraints_of, ranges_of
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._scope import Scope
from exactune.pricing._search import Offer, ScopeSearch, best_of

_MAX_BINS = 2**24
# At worst every bin is read at every unit price. Past this, halving boxes is faster.
_MAX_READS_PER_BUYER = 1_000_000


class TariffSearch(ScopeSearch):
    """The search for one tariff: a sweep along the unit price if possible, else the usual one."""

    def __init__(
        self, catalogue: Catalogue, buyers: Buyers, scope: Scope, gap: Fraction = Fraction(0)
    ) -> None:
        super().__init__(catalogue, buyers, scope, gap)
        self._step = max((scope.steps or {}).values(), default=Fraction(0))
        self._sweep = self._prepare_sweep()
        self._is_swept = False

    def run(self, runner: Runner) -> None:
        if self._sweep is None:
            super().run(runner)
        else:
            self._sweep.run(runner.check)
            self._is_swept = True

    @property
    def best(self) -> Offer | None:
        if self._sweep is None or (found := self._sweep.best) is None:
            return super().best
        *counts, profit = found
        names = self.catalogue.names
        setting = {name: counts[i % 2] * self._step for i, name in enumerate(names)}
        return best_of(super().best, Offer(setting, profit * self.unit))

    @property
    def bound(self) -> Fraction | float:
        return -math.inf if self._is_swept else super().bound

    def _prepare_sweep(self) -> _native.TariffSweep | None:
        if (ends := self._ends_in_steps()) is None:
            return None
        count, width = self.buyers.values.shape
        top_value = max(self.buyers.highest, 0) * self.buyers.unit
        bins = width * (top_value // self._step + 2)
        unit_prices = ends[3] - ends[2] + 1
        if (
            max(bins, unit_prices * 16) > _MAX_BINS
            or bins * unit_prices > _MAX_READS_PER_BUYER * count
            or self.buyers.total_weight * width >= 2**62
        ):
            return None
        return _native.TariffSweep(
            self.buyers.values_in(self.unit),
            self.buyers.weights,
            top_value=top_value // self.unit,
            step=self._step // self.unit,
            unit_cost=self.catalogue.costs[1] // self.unit,
            ends=ends,
            ties_help=self.catalogue.ties_help,
        )

    def _ends_in_steps(self) -> list[int] | None:
        """Return the ranges of the fee and the unit price in steps, or None if no sweep applies."""
        scope, names = self.scope, self.catalogue.names
        if self._model is None or constraints_of(scope.space) or scope.offsets:
            return None
        if self.catalogue.min_share or self.catalogue.has_free_goods:
            return None
        if set((scope.steps or {}).values()) != {self._step}:
            return None
        if any(scope.follows.get(name) != names[i % 2] for i, name in enumerate(names) if i > 1):
            return None
        ends = []
        for part in (0, 1):
            ranges = list(ranges_of(scope.space).values())[part::2]
            if isinstance(fixed := scope.follows.get(names[part]), Fraction):
                ranges.append((fixed, fixed))
            lows, highs = zip(*ranges, strict=True)
            ends += [math.ceil(max(lows) / self._step), math.floor(min(highs) / self._step)]
        return ends if ends[0] <= ends[1] and ends[2] <= ends[3] else None
