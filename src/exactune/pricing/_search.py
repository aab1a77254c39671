"""The most profitable prices in a scope, through the native branch-and-bound."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting, as_integers
from exactune.geometry._checks import Check, never_stop
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._coordinates import Coordinates
from exactune.pricing._plain_run import MAX_TIED_PATHS
from exactune.pricing._scope import Scope, varying_prices
from exactune.search._runner import Runner

_MAX_QUEUED_BYTES = 2**27
_ALL_WORK = 2**62
# About a fifth of a second.
_OVERTIME_WORK = 30_000_000


class Offer(NamedTuple):
    setting: Setting
    # Summed over the examples, with their whole weights.
    profit: Fraction


def best_of(*offers: Offer | None) -> Offer | None:
    """The first of the most profitable."""
    return max(filter(None, offers), key=lambda offer: offer.profit, default=None)


class ScopeSearch:
    """`best` and `bound` are valid at any time. `best` starts as `to_beat`, if that is set."""

    def __init__(
        self,
        catalogue: Catalogue,
        buyers: Buyers,
        scope: Scope,
        gap: Fraction = Fraction(0),
        sharing: int = 1,
    ) -> None:
        """`sharing` counts the searches that share the memory, and the time to find a bound."""
        self._catalogue, self._buyers, self._scope, self._gap = catalogue, buyers, scope, gap
        self._sharing = sharing
        self._coordinates = Coordinates(scope, catalogue, buyers)
        self._model = self._coordinates.model()
        self._search: _native.PriceSearch | None = None
        self.unit = self._coordinates.unit
        self.to_beat: Offer | None = None

    def run(self, check: Check) -> None:
        self.advance(check, _ALL_WORK)

    def find_a_bound(self) -> None:
        """For a search that may have been stopped before it had one."""
        if self.bound == math.inf:
            self.to_beat, self._search = self.best, None
            with suppress(_native.TooManyCellsError):
                self.advance(never_stop, _OVERTIME_WORK // self._sharing)

    def advance(self, check: Check, work: int) -> bool:
        """Halves boxes for a while, and says whether any are left. If `check` raises, that ends."""
        if self._model is None:
            return False
        self._search = self._search or self._start(self._model)
        if self.to_beat:
            coordinates = self._coordinates.point(self.to_beat.setting)
            *point, profit = as_integers([1, *coordinates, self.to_beat.profit / self.unit])
            self._search.consider(point, profit)
        return self._search.run(check, work)

    def _start(self, model: _native.PriceModel) -> _native.PriceSearch:
        buyers, supply = self._buyers, None
        if self._catalogue.supply is not None:
            stock = [min(count, buyers.largest_example) for count in self._catalogue.supply]
            supply = (buyers.starts.tolist(), stock, MAX_TIED_PATHS)
        halves = np.column_stack([buyers.weights >> 62, buyers.weights & (2**62 - 1)])
        return _native.PriceSearch(
            model,
            values=buyers.values_in(self.unit),
            columns=self._catalogue.columns,
            weights=halves.astype(np.int64, copy=False),
            supply=supply,
            gap=float(self._gap),
            max_bytes=_MAX_QUEUED_BYTES // self._sharing,
        )

    @property
    def best(self) -> Offer | None:
        if self._search is None or (found := self._search.best) is None:
            return self.to_beat
        point, profit = found
        own = Offer(self._coordinates.setting(point), self.unit * profit / point[0])
        return best_of(self.to_beat, own)

    @property
    def bound(self) -> Fraction | float:
        """No setting earns more than the greater of this and `best`. It may be infinite."""
        if self._model is None:
            return -math.inf
        bound = self._search.bound if self._search else math.inf
        if math.isinf(bound):
            return bound
        whole = Fraction(bound) if self._scope.steps is None else math.floor(bound)
        return whole * self.unit


def solve(search: ScopeSearch) -> Offer | None:
    """For a quick search, whatever the time limit. None if it is empty or has too many ties."""
    try:
        search.run(never_stop)
    except _native.TooManyCellsError:
        return None
    return search.best


def optimise(
    searches: Sequence[ScopeSearch], best: Offer | None, runner: Runner
) -> tuple[Offer, Fraction]:
    """The best offer of the last search, and a bound. The scopes before lie in its scope."""
    search, final = searches[0], searches[-1]

    def check() -> None:
        # There must be an answer, so the time limit waits for the first.
        if offer := search.best:
            line = f"profit per example {float(offer.profit / final._buyers.total_weight):.6g}"
            if 0 < offer.profit < (bound := final.bound) < math.inf:
                line += f", bound {float(bound / offer.profit - 1):.2%} higher"
            bar.set_postfix_str(line + runner.time_left)
            runner.check()

    with (
        runner.bar("Searching", bar_format="{desc}: {elapsed}{postfix}") as bar,
        runner.searching(),
    ):
        for search in searches:
            search.to_beat = best
            search.run(check)
            best = search.best
    final.to_beat = best_of(best, search.best)
    final.find_a_bound()

    if (best := final.best) is None or final.bound == math.inf:
        if runner.status == "interrupted":
            raise KeyboardInterrupt
        if runner.status == "limit":
            raise LimitError("too many buyers are indifferent; use smaller markets or fewer items")
        raise InputError(
            f"no {'setting' if final._scope.steps is None else 'multiple of the step'} lies in "
            f"{final._scope.space!r}; loosen the limits or constraints"
        )
    if final.bound > best.profit:
        return best, Fraction(final.bound)
    if final._scope.steps is None:
        with runner.searching():
            best = _shortened(final, best, runner.check)
    return best, best.profit


def _shortened(real: ScopeSearch, best: Offer, check: Check) -> Offer:
    """Equally good prices with no more decimals than the values have, or two more, if any are."""
    buyers, scope = real._buyers, real._scope
    for step in (buyers.unit, buyers.unit / 100):
        on_steps = replace(scope, steps=dict.fromkeys(varying_prices(scope.space), step))
        if on_steps.holds(best.setting):
            break
        with suppress(LimitError):
            search = type(real)(real._catalogue, buyers, on_steps)
            if best.profit % search.unit == 0:
                search.to_beat = Offer(best.setting, best.profit - search.unit)
                search.run(check)
                if (found := search.best) and found.profit == best.profit:
                    return found
    return best
