"""The native branch-and-bound over boxes of prices."""

import math
from fractions import Fraction
from itertools import chain

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._errors import LimitError
from exactune._numbers import Setting, as_integers
from exactune._solve import Scored
from exactune.pricing._coordinates import Coordinates, native_model
from exactune.pricing._money import common_unit
from exactune.pricing._plain_run import MAX_TIED_PATHS
from exactune.pricing._scope import Formulation

_MAX_QUEUED_BYTES = 2**27
_ALL_WORK = 2**62


class BoxSearch:
    """A search for the best prices of a formulation, which can be paused and continued.

    `incumbent` and `bound` are valid at any time. Set `start` to begin from known prices.
    """

    def __init__(self, formulation: Formulation, sharing: int = 1) -> None:
        """Prepare one of `sharing` searches that split the memory and any overtime."""
        self.formulation, self.runner = formulation, formulation.problem.runner
        self.start: Scored | None = None
        self._coordinates, self._sharing = Coordinates(formulation), sharing
        self._model = self._coordinates.model()
        self._native: _native.PriceSearch | None = None
        # The score that a total profit of 1 in the native search stands for.
        self.score_unit = self._coordinates.unit / formulation.total_weight

    def run(self) -> None:
        self.advance(self.runner.check, _ALL_WORK, self.runner.threads)

    def find_a_bound(self, check: Check, work: int) -> None:
        """Search just enough for a first bound, and then do about `work` more."""
        self.advance(check, work // self._sharing)

    def advance(self, check: Check, work: int, threads: int = 1) -> bool:
        """Halve boxes for a while, and say whether any are left."""
        if self._model is None:
            return False
        self._native = self._native or _native_search(
            self.formulation, self._model, self._coordinates.unit, self._sharing
        )
        if self.start:
            coordinates = self._coordinates.point(self.start.setting)
            *point, profit = as_integers([1, *coordinates, self.start.score / self.score_unit])
            self._native.offer(point, profit)
        return self._native.run(threads, check, work)

    @property
    def incumbent(self) -> Scored | None:
        """The best prices so far."""
        if self._native is None or (found := self._native.best) is None:
            return self.start
        point, profit = found
        own = Scored(self._coordinates.setting(point), self.score_unit * profit / point[0])
        return best_of(self.start, own)

    @property
    def bound(self) -> Fraction | float:
        """A score, perhaps infinite, that no setting better than the incumbent exceeds."""
        if self._model is None:
            return -math.inf
        bound = self._native.bound if self._native else math.inf
        if math.isinf(bound):
            return bound
        is_real = self.formulation.domain.steps is None
        return (Fraction(bound) if is_real else math.floor(bound)) * self.score_unit

    @classmethod
    def optimum(cls, formulation: Formulation) -> Scored | None:
        """Run a search to its end, and return what it finds."""
        search = cls(formulation)
        search.run()
        return search.incumbent


def best_of(*candidates: Scored | None) -> Scored | None:
    """Return the most profitable prices, or the first of several such."""
    return max(filter(None, candidates), key=lambda each: each.score, default=None)


def best_on_segment(
    formulation: Formulation, start: Setting, end: Setting, steps: int
) -> tuple[Fraction, float] | None:
    """Walk from `start` to `end` in equal steps. Return the best share of the way, and its loss.

    None stands for too many digits or ties, or for no prices that serve enough buyers.
    """
    catalogue = formulation.catalogue
    forms = [(start[name], (end[name] - start[name]) / steps) for name in catalogue.names]
    unit = common_unit([formulation.buyers.unit, *catalogue.costs, *chain(*forms)])
    try:
        model = native_model(formulation, forms, unit, ([0], [steps]))
        search = _native_search(formulation, model, unit)
        search.run(1, formulation.problem.runner.check)
    except (LimitError, _native.TooManyCellsError):
        return None
    if search.best is None:
        return None
    (scale, place), profit = search.best
    return Fraction(place, scale * steps), -float(profit * unit / scale / formulation.total_weight)


def _native_search(
    formulation: Formulation, model: _native.PriceModel, unit: Fraction, sharing: int = 1
) -> _native.PriceSearch:
    """Set up the search of a model whose amounts count in `unit`."""
    catalogue, buyers, supply = formulation.catalogue, formulation.buyers, None
    if catalogue.supply is not None:
        stock = [min(count, buyers.largest_example) for count in catalogue.supply]
        supply = (buyers.starts.tolist(), stock, MAX_TIED_PATHS)
    values = buyers.values_in(unit)
    if catalogue.min_share and catalogue.ties_help:
        # Nobody takes what is worth nothing. On the edge of a real region it might seem so.
        values = np.where(values > 0, values, -1)
    halves = np.column_stack([buyers.weights >> 62, buyers.weights & (2**62 - 1)])
    return _native.PriceSearch(
        model,
        values=values,
        columns=catalogue.columns,
        weights=halves.astype(np.int64, copy=False),
        supply=supply,
        gap=float(formulation.gap),
        max_bytes=_MAX_QUEUED_BYTES // sharing,
    )
