"""The most profitable prices in a scope, through the native branch-and-bound."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting, as_integers
from exactune._runtime import Runner
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._coordinates import Coordinates
from exactune.pricing._plain_run import MAX_TIED_PATHS
from exactune.pricing._scope import Scope

_MAX_QUEUED_BYTES = 2**27
_ALL_WORK = 2**62


class Offer(NamedTuple):
    """A list of prices, and the total profit that it earns."""

    setting: Setting
    # Summed over the examples, with their whole weights.
    profit: Fraction


def best_of(*offers: Offer | None) -> Offer | None:
    """Return the most profitable offer, or the first of several such."""
    return max(filter(None, offers), key=lambda offer: offer.profit, default=None)


def native_search(
    model: _native.PriceModel,
    unit: Fraction,
    catalogue: Catalogue,
    buyers: Buyers,
    gap: Fraction = Fraction(0),
    sharing: int = 1,
) -> _native.PriceSearch:
    """Set up the search of a model whose amounts count in `unit`."""
    supply = None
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
        gap=float(gap),
        max_bytes=_MAX_QUEUED_BYTES // sharing,
    )


class ScopeSearch:
    """A search for the best prices in a scope, which can be paused and continued.

    `best` and `bound` are valid at any time. Set `to_beat` to start from a known offer.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        buyers: Buyers,
        scope: Scope,
        gap: Fraction = Fraction(0),
        sharing: int = 1,
    ) -> None:
        """Prepare the search. It is one of `sharing`, which split the memory and any overtime."""
        self.catalogue, self.buyers, self.scope, self._gap = catalogue, buyers, scope, gap
        self._sharing = sharing
        self._coordinates = Coordinates(scope, catalogue, buyers)
        self._model = self._coordinates.model()
        self._search: _native.PriceSearch | None = None
        self.unit = self._coordinates.unit
        self.to_beat: Offer | None = None

    def run(self, runner: Runner) -> None:
        self.advance(runner.check, _ALL_WORK, runner.threads)

    def find_a_bound(self, check: Check, work: int) -> None:
        """Search just enough for a first bound, and then do about `work` more."""
        self.advance(check, work // self._sharing)

    def advance(self, check: Check, work: int, threads: int = 1) -> bool:
        """Halve boxes for a while, and say whether any are left."""
        if self._model is None:
            return False
        self._search = self._search or native_search(
            self._model, self.unit, self.catalogue, self.buyers, self._gap, self._sharing
        )
        if self.to_beat:
            coordinates = self._coordinates.point(self.to_beat.setting)
            *point, profit = as_integers([1, *coordinates, self.to_beat.profit / self.unit])
            self._search.offer(point, profit)
        return self._search.run(threads, check, work)

    @property
    def best(self) -> Offer | None:
        if self._search is None or (found := self._search.best) is None:
            return self.to_beat
        point, profit = found
        own = Offer(self._coordinates.setting(point), self.unit * profit / point[0])
        return best_of(self.to_beat, own)

    @property
    def bound(self) -> Fraction | float:
        """A profit, perhaps infinite, that no setting better than `best` exceeds."""
        if self._model is None:
            return -math.inf
        bound = self._search.bound if self._search else math.inf
        if math.isinf(bound):
            return bound
        whole = Fraction(bound) if self.scope.steps is None else math.floor(bound)
        return whole * self.unit


def best_offer(make_search: Callable[[], ScopeSearch], runner: Runner) -> Offer | None:
    """Make a search only now, run it to its end, and return what it finds."""
    search = make_search()
    search.run(runner)
    return search.best
