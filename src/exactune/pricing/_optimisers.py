"""The ways in which searches are put together to find the most profitable prices."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting
from exactune._runtime import Runner
from exactune.pricing._scope import varying_prices
from exactune.pricing._search import Offer, ScopeSearch, best_of

# For a search that was stopped before it had a bound. The work is shared among its parts.
_OVERTIME_SECONDS = 0.2
_OVERTIME_WORK = 30_000_000


class Optimiser(ABC):
    """A search for the best offer that can be stopped. `best` may be set to an offer to beat."""

    best: Offer | None = None

    @abstractmethod
    def run(self, runner: Runner) -> None: ...

    @abstractmethod
    def standing(self) -> tuple[Offer | None, Fraction | float]:
        """Return the best offer so far, and a profit that no better one exceeds."""

    @abstractmethod
    def conclude(self, runner: Runner) -> tuple[Offer | None, Fraction]:
        """Return the best offer and a finite bound, searching for a moment if there is no bound."""


class Widening(Optimiser):
    """Runs searches in turn, each over a scope that holds the scopes before it."""

    def __init__(self, searches: Sequence[ScopeSearch]) -> None:
        self._searches = searches
        self._present, self._final = searches[0], searches[-1]

    def run(self, runner: Runner) -> None:
        for search in self._searches:
            self._present, search.to_beat = search, self.best
            search.run(runner)
            self.best = search.best
        if self.best and self._final.scope.steps is None and self._final.bound <= self.best.profit:
            self.best = _shortened(self._final, self.best, runner)

    def standing(self) -> tuple[Offer | None, Fraction | float]:
        return best_of(self.best, self._present.best), self._final.bound

    def conclude(self, runner: Runner) -> tuple[Offer | None, Fraction]:
        final = self._final
        final.to_beat = self.standing()[0]
        with suppress(_native.TooManyCellsError):
            if final.bound == math.inf:
                final.find_a_bound(never_stop, 0)
                with runner.overtime(_OVERTIME_SECONDS):
                    final.find_a_bound(runner.check, _OVERTIME_WORK)
        best, bound = final.best, final.bound
        if bound == math.inf or (best is None and runner.stop == "limit"):
            raise LimitError("too many buyers are indifferent; use smaller markets or fewer items")
        if best or bound > -math.inf:
            return best, Fraction(max(bound, best.profit) if best else bound)
        kind = "setting" if final.scope.steps is None else "multiple of the step"
        kind += " plus the offset" * bool(final.scope.offsets)
        kind += " that reaches min_share" * bool(final.catalogue.min_share)
        raise InputError(
            f"no {kind} lies in {final.scope.space!r}; loosen the limits or constraints"
        )


class Apart(Optimiser):
    """Finds each price by itself, where the profits of the prices simply add up."""

    def __init__(
        self, searches: Mapping[str, Callable[[], ScopeSearch]], ceilings: Mapping[str, Fraction]
    ) -> None:
        """Take each price's search, and a ceiling on the profit that it can bring."""
        self._searches, self._ceilings = searches, ceilings
        self._done: dict[str, tuple[Offer, Fraction]] = {}

    def run(self, runner: Runner) -> None:
        for name, make_search in self._searches.items():
            runner.check()
            (one := Widening([make_search()])).run(runner)
            offer, bound = one.conclude(runner)
            assert offer, "a finished search has an offer, or it raises"
            self._done[name] = offer, bound

    def standing(self) -> tuple[Offer | None, Fraction]:
        bounds = dict(self._ceilings) | {name: bound for name, (_, bound) in self._done.items()}
        return self.best, sum(bounds.values(), Fraction(0))

    def conclude(self, runner: Runner) -> tuple[Offer | None, Fraction]:
        start = self.best
        setting = {name: offer.setting[name] for name, (offer, _) in self._done.items()}
        if len(setting) < len(self._searches):
            # The prices that are done earn their most, so the whole earns no less than the start.
            return start and Offer(start.setting | setting, start.profit), self.standing()[1]
        own = Offer(setting, sum((offer.profit for offer, _ in self._done.values()), Fraction(0)))
        return start if start and start.profit > own.profit else own, self.standing()[1]


class AmongCorners(Optimiser):
    """Tries the corners of all cells, as the paper does.

    That gives no bound until all corners are known, so a stopped search takes one from `fallback`.
    """

    def __init__(
        self,
        corners: Callable[[], Iterable[Setting]],
        profit: Callable[[Setting], Fraction],
        fallback: Optimiser,
    ) -> None:
        self._corners, self._profit, self._fallback = corners, profit, fallback
        self._is_done = False

    def run(self, runner: Runner) -> None:
        tried = set()
        for setting in self._corners():
            if (prices := tuple(setting.values())) not in tried:
                tried.add(prices)
                self.best = best_of(self.best, Offer(setting, self._profit(setting)))
        self._is_done = True

    def standing(self) -> tuple[Offer | None, float]:
        return self.best, math.inf

    def conclude(self, runner: Runner) -> tuple[Offer | None, Fraction]:
        if self.best and self._is_done:
            return self.best, self.best.profit
        self._fallback.best = self.best
        return self._fallback.conclude(runner)


def _shortened(real: ScopeSearch, best: Offer, runner: Runner) -> Offer:
    """Look for equally good prices with no more decimals than the values have, or two more."""
    buyers, scope = real.buyers, real.scope
    for step in (buyers.unit, buyers.unit / 100):
        on_steps = replace(scope, steps=dict.fromkeys(varying_prices(scope.space), step))
        if on_steps.holds(best.setting):
            break
        with suppress(LimitError):
            search = type(real)(real.catalogue, buyers, on_steps)
            if best.profit % search.unit == 0:
                search.to_beat = Offer(best.setting, best.profit - search.unit)
                search.run(runner)
                if (found := search.best) and found.profit == best.profit:
                    return found
    return best
