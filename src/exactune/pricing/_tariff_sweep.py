"""The fast search for one tariff among many buyers."""

import math
from fractions import Fraction

from exactune import _native
from exactune._solve import Scored
from exactune.geometry.internal import constraints_of, ranges_of
from exactune.pricing._scope import Formulation
from exactune.pricing._search import BoxSearch, best_of

_MAX_BINS = 2**24
# At worst every bin is read at every unit price. Past this, halving boxes is faster.
_MAX_READS_PER_BUYER = 1_000_000


class TariffSearch(BoxSearch):
    """The search for one tariff: a sweep along the unit price if possible, else the usual one."""

    def __init__(self, formulation: Formulation) -> None:
        super().__init__(formulation)
        self._step = max((formulation.domain.steps or {}).values(), default=Fraction(0))
        self._sweep = self._prepare_sweep()
        self._is_swept = False

    def run(self) -> None:
        if self._sweep is None:
            super().run()
        else:
            self._sweep.run(self.runner.check)
            self._is_swept = True

    @property
    def incumbent(self) -> Scored | None:
        if self._sweep is None or (found := self._sweep.best) is None:
            return super().incumbent
        *counts, profit = found
        names = self.formulation.catalogue.names
        setting = {name: counts[i % 2] * self._step for i, name in enumerate(names)}
        return best_of(super().incumbent, Scored(setting, profit * self.score_unit))

    @property
    def bound(self) -> Fraction | float:
        return -math.inf if self._is_swept else super().bound

    def _prepare_sweep(self) -> _native.TariffSweep | None:
        if (ends := self._ends_in_steps()) is None:
            return None
        buyers, catalogue = self.formulation.buyers, self.formulation.catalogue
        unit = self._coordinates.unit
        count, width = buyers.values.shape
        top_value = max(buyers.highest, 0) * buyers.unit
        bins = width * (top_value // self._step + 2)
        unit_prices = ends[3] - ends[2] + 1
        if (
            max(bins, unit_prices * 16) > _MAX_BINS
            or bins * unit_prices > _MAX_READS_PER_BUYER * count
            or buyers.total_weight * width >= 2**62
        ):
            return None
        return _native.TariffSweep(
            buyers.values_in(unit),
            buyers.weights,
            top_value=top_value // unit,
            step=self._step // unit,
            unit_cost=catalogue.costs[1] // unit,
            ends=ends,
            ties_help=catalogue.ties_help,
        )

    def _ends_in_steps(self) -> list[int] | None:
        """Return the ranges of the fee and the unit price in steps, or None if no sweep applies."""
        domain, catalogue = self.formulation.domain, self.formulation.catalogue
        names = catalogue.names
        if self._model is None or constraints_of(domain.space) or domain.offsets:
            return None
        if catalogue.min_share or catalogue.has_free_goods:
            return None
        if set((domain.steps or {}).values()) != {self._step}:
            return None
        if any(domain.follows.get(name) != names[i % 2] for i, name in enumerate(names) if i > 1):
            return None
        ends = []
        for part in (0, 1):
            ranges = list(ranges_of(domain.space).values())[part::2]
            if isinstance(fixed := domain.follows.get(names[part]), Fraction):
                ranges.append((fixed, fixed))
            lows, highs = zip(*ranges, strict=True)
            ends += [math.ceil(max(lows) / self._step), math.floor(min(highs) / self._step)]
        return ends if ends[0] <= ends[1] and ends[2] <= ends[3] else None
