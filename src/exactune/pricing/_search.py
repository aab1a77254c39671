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
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._coordinates import Coordinates
from exactune.pricing._plain_run import MAX_TIED_PATHS
from exactune.pricing._scope import Scope, varying_prices
from exactune.search._runner import Check, Runner, never_stop

_MAX_QUEUED_BYTES = 2**27
_ALL_WORK = 2**63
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
    """`best` and `bound` are valid whenever `run` has returned or raised."""

    def __init__(
        self, catalogue: Catalogue, buyers: Buyers, scope: Scope, gap: Fraction = Fraction(0)
    ) -> None:
        self._scope = scope
        self._coordinates = Coordinates(scope, catalogue, buyers)
        self._given: Offer | None = None
        self._search = None
        if (model := self._coordinates.model()) is None:
            return
        scale = buyers.unit // self._coordinates.unit
        supply = None
        if catalogue.supply is not None:
            stock = [min(count, buyers.largest_example) for count in catalogue.supply]
            supply = (buyers.starts.tolist(), stock, MAX_TIED_PATHS)
        halves = np.column_stack([buyers.weights >> 62, buyers.weights & (2**62 - 1)])
        self._search = _native.PriceSearch(
            model,
            values=buyers.values if scale == 1 else buyers.values * scale,
            columns=catalogue.columns,
            weights=halves.astype(np.int64, copy=False),
            supply=supply,
            gap=float(gap),
            max_bytes=_MAX_QUEUED_BYTES,
        )

    def run(self, to_beat: Offer | None, check: Check, max_work: int = _ALL_WORK) -> None:
        self._given = to_beat
        if self._search is None:
            return
        if to_beat:
            coordinates = self._coordinates.point(to_beat.setting)
            *point, profit = as_integers([1, *coordinates, to_beat.profit / self._coordinates.unit])
            self._search.consider(point, profit)
        self._search.run(check, max_work)

    @property
    def best(self) -> Offer | None:
        if self._search is None or (found := self._search.best) is None:
            return self._given
        point, profit = found
        own = Offer(self._coordinates.setting(point), self._coordinates.unit * profit / point[0])
        return best_of(self._given, own)

    @property
    def bound(self) -> Fraction | float:
        """No setting earns more than the greater of this and `best`. It may be infinite."""
        bound = self._search.bound if self._search else -math.inf
        if math.isinf(bound):
            return bound
        whole = Fraction(bound) if self._scope.steps is None else math.floor(bound)
        return whole * self._coordinates.unit


def solve(catalogue: Catalogue, buyers: Buyers, scope: Scope) -> Offer | None:
    """For a quick search, whatever the time limit. None if it is empty or has too many ties."""
    search = ScopeSearch(catalogue, buyers, scope)
    try:
        search.run(None, never_stop)
    except _native.TooManyCellsError:
        return None
    return search.best


def optimise(
    catalogue: Catalogue,
    buyers: Buyers,
    scopes: Sequence[Scope],
    best: Offer | None,
    gap: Fraction,
    runner: Runner,
) -> tuple[Offer, Fraction]:
    """The best offer in the last scope, and a bound. The scopes before lie in it, and come first."""
    *narrower, scope = scopes
    search = final = ScopeSearch(catalogue, buyers, scope, gap)

    def check() -> None:
        # There must be an answer, so the time limit waits for the first.
        if offer := search.best:
            line = f"profit per example {float(offer.profit / buyers.total_weight):.6g}"
            if search is final and 0 < offer.profit < (bound := search.bound) < math.inf:
                line += f", at most {float(bound / offer.profit - 1):.2%} below the best"
            bar.set_postfix_str(line)
            runner.check()

    with (
        runner.bar("Searching", bar_format="{desc}: {elapsed}{postfix}") as bar,
        runner.searching(),
    ):
        for each in narrower:
            search = ScopeSearch(catalogue, buyers, each)
            search.run(best, check)
            best = search.best
        search = final
        search.run(best, check)
    best = best_of(best, search.best)
    if final.bound == math.inf:
        with suppress(_native.TooManyCellsError):
            final.run(best, never_stop, _OVERTIME_WORK)
        best = final.best

    if best is None or final.bound == math.inf:
        if runner.status == "interrupted":
            raise KeyboardInterrupt
        if runner.status == "limit":
            raise LimitError("too many buyers are indifferent; use smaller markets or fewer items")
        raise InputError(
            f"no {'setting' if scope.steps is None else 'multiple of the step'} lies in "
            f"{scope.space!r}; loosen the limits or constraints"
        )
    if final.bound > best.profit:
        return best, Fraction(final.bound)
    if scope.steps is None:
        with runner.searching():
            best = _shortened(catalogue, buyers, scope, best, runner.check)
    return best, best.profit


def _shortened(
    catalogue: Catalogue, buyers: Buyers, scope: Scope, best: Offer, check: Check
) -> Offer:
    """Equally good prices with no more decimals than the values have, or two more, if any are."""
    for step in (buyers.unit, buyers.unit / 100):
        on_steps = replace(scope, steps=dict.fromkeys(varying_prices(scope.space), step))
        if on_steps.holds(best.setting):
            break
        with suppress(LimitError):
            search = ScopeSearch(catalogue, buyers, on_steps)
            unit = search._coordinates.unit
            if best.profit % unit == 0:
                search.run(Offer(best.setting, best.profit - unit), check)
                if (found := search.best) and found.profit == best.profit:
                    return found
    return best
