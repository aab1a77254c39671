"""What tariffs and item prices share."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from exactune._errors import InputError, require_choice
from exactune._numbers import Number, Setting, as_text, exact, setting_as_text
from exactune.geometry._frame import Frame
from exactune.geometry._space import Space
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue, Units
from exactune.pricing._cells import PriceCells
from exactune.pricing._money import MAX_DIGITS
from exactune.pricing._plain_run import PlainRun
from exactune.pricing._scope import Scope, price_scope
from exactune.pricing._search import Offer, best_of
from exactune.pricing._study import PriceStudy
from exactune.search._affine import Affine
from exactune.search._family import Family, Request
from exactune.search._partition import Cell, Partition
from exactune.search._result import Baseline, Result, Scored, as_baselines
from exactune.search._weights import whole_weights


class PriceFamily(Family):
    _score_name = "profit"
    _is_maximised = True

    def __init__(self, names: Sequence[str], ties: str) -> None:
        require_choice("rule for ties", ties, ["seller", "worst"])
        self._ties = ties
        self._space = Space.box(**dict.fromkeys(names, (0, 10 ** (MAX_DIGITS + 1))))

    @abstractmethod
    def _buyers(self, examples: object, weights: Iterable[Number] | None) -> Buyers: ...

    @abstractmethod
    def _catalogue(self, buyers: Buyers) -> Catalogue: ...

    def _parts(self, buyers: Buyers) -> list[Catalogue]:
        """A buyer chooses from each of these, with no regard to the others."""
        return [self._catalogue(buyers)]

    @abstractmethod
    def _ceilings(self, buyers: Buyers) -> list[Fraction]:
        """For each price, an amount above which nobody pays it."""

    @abstractmethod
    def _simple_offers(self, buyers: Buyers, scope: Scope) -> dict[str, Offer | None]:
        """The best prices of each simpler kind."""

    @abstractmethod
    def _purchase(self, units: Units, payment: Fraction | Affine) -> object: ...

    @abstractmethod
    def _provable_buyers(self, buyers: Buyers, scope: Scope) -> float:
        """Roughly the most among whom a proof takes no more than a minute or two."""

    @abstractmethod
    def _optimise(
        self, buyers: Buyers, scope: Scope, start: Offer | None, request: Request
    ) -> tuple[Offer, Fraction]:
        """The best offer, which is no worse than `start`, and a bound."""

    def _read(self, request: Request) -> Buyers:
        if isinstance(read := request.examples, Buyers):
            return replace(read, weights=whole_weights(request.weights, len(read.weights)))
        return self._buyers(request.examples, request.weights)

    def _scope(self, buyers: Buyers, request: Request) -> Scope:
        ceilings = self._ceilings(buyers)
        return price_scope(self._space, ceilings, request.limits, request.where, request.step)

    def _needs_a_limit(self, request: Request) -> bool:
        buyers = self._read(request)
        return self._is_open_ended(buyers, self._scope(buyers, request), request)

    def _is_open_ended(self, buyers: Buyers, scope: Scope, request: Request) -> bool:
        has_an_end = request.runner.time_limit is not None or request.gap > 0
        return not has_an_end and len(buyers.values) > self._provable_buyers(buyers, scope)

    def _evaluate(self, request: Request, setting: Setting) -> Fraction:
        buyers = self._read(request)
        return self._profit(buyers, setting) / buyers.total_weight

    def _score_baselines(self, request: Request) -> dict[str, Baseline]:
        buyers = self._read(request).that_count()
        offers = self._baselines(buyers, self._scope(buyers, request), request)
        return as_baselines(_scored(offers, buyers))

    def _tune(self, request: Request) -> Result:
        if self._ties == "worst" and request.step is None:
            raise InputError(
                "with ties against the seller, real prices can always come closer to a tie and "
                "earn more; pass a step, such as step=0.01"
            )
        study = PriceStudy(self, everyone := self._read(request), request)
        buyers = everyone.that_count()
        scope = self._scope(buyers, request)
        runner = request.runner
        if self._is_open_ended(buyers, scope, request):
            warnings.warn(
                "there are probably too many prices for a proof; pass time_limit or gap, or press "
                "Ctrl-C, to get the best prices found and a bound",
                stacklevel=3,
            )
        baselines = self._baselines(buyers, scope, request)
        start = best_of(*(offer for offer in baselines.values() if scope.holds(offer.setting)))
        optimise = self._optimise if request.method == "auto" else self._try_corners
        (setting, promised), bound = optimise(buyers, scope, start, request)

        # Short of the optimum, a tie at real prices may add to what the search saw.
        if not promised <= (profit := self._profit(buyers, setting)) <= bound:
            raise self._mismatch(
                f"the search promised a total profit of {promised} at {setting_as_text(setting)}, "
                f"but the plain algorithm gives {profit}"
            )
        stopped_by = "gap" if runner.status == "optimal" else runner.status
        result = Result(
            exact_params=setting,
            score=profit / buyers.total_weight,
            bound=bound / buyers.total_weight,
            status="optimal" if profit == bound else stopped_by,
            on_boundary=self._ties == "seller"
            and self._profit(buyers, setting, worst=True) < profit,
            space=scope.space,
            _baselines=_scored(baselines, buyers),
            family=self,
        )
        result._record.attach(study)
        return result

    def _study(self, request: Request) -> PriceStudy:
        return PriceStudy(self, self._read(request), request)

    def _content(self, examples: Iterable[Any]) -> object:
        buyers = examples if isinstance(examples, Buyers) else self._buyers(examples, None)
        return buyers.values, buyers.unit, buyers.starts

    def _try_corners(
        self, buyers: Buyers, scope: Scope, start: Offer | None, request: Request
    ) -> tuple[Offer, Fraction]:
        """As `_optimise`, by the paper's methods."""
        cells = PriceCells(self._parts(buyers), buyers, request.method, request.runner)
        frame, tried = Frame(scope.space), set()
        with request.runner.searching():
            for setting in cells.corners(frame):
                if (prices := tuple(setting.values())) not in tried:
                    tried.add(prices)
                    start = best_of(start, Offer(setting, self._profit(buyers, setting)))
        if start and request.runner.status == "optimal":
            return start, start.profit
        # The cells give no bound until all are known. The other search has one at once.
        return self._optimise(buyers, scope, start, request)

    def _partition(self, request: Request) -> Partition:
        buyers = self._read(request)
        frame = Frame(self._scope(buyers, request).space)
        parts = self._parts(buyers)

        def score(cell: Cell) -> Affine:
            sold = self._sold(buyers, cell.point)
            return parts[0].as_affine(sold, -parts[0].cost(sold), buyers.total_weight)

        def outcome(setting: Setting) -> object:
            payment = partial(parts[0].as_affine, constant=Fraction(0))
            purchases = self._purchases(buyers, setting, payment)
            return purchases[0] if parts[0].supply is None else tuple(purchases)

        cells = PriceCells(parts, buyers, request.method, request.runner).within(frame)
        return Partition(frame, cells, score, outcome if len(buyers.weights) == 1 else None, self)

    def _apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        if options:
            raise InputError(f"apply takes the buyers' values, and no {next(iter(options))}")
        buyers = self._buyers(data, None)
        payment = partial(self._catalogue(buyers).payment, setting=setting)
        return self._purchases(buyers, setting, payment)

    def _purchases(
        self, buyers: Buyers, setting: Setting, payment: Callable[[Units], Fraction | Affine]
    ) -> list[Any]:
        parts = self._parts(buyers)
        choices = [PlainRun(part, buyers, setting).choices().tolist() for part in parts]
        baskets = list(zip(*choices, strict=True))
        purchases = {}
        for basket in set(baskets):
            chosen = [part.options[option] for part, option in zip(parts, basket, strict=True)]
            units = tuple(map(sum, zip(*chosen, strict=True)))
            purchases[basket] = self._purchase(units, payment(units))
        return [purchases[basket] for basket in baskets]

    def _baselines(self, buyers: Buyers, scope: Scope, request: Request) -> dict[str, Offer]:
        simple = self._simple_offers(buyers, scope)
        offers = {name: offer for name, offer in simple.items() if offer}
        if request.baseline is not None:
            offers["baseline"] = Offer(request.baseline, self._profit(buyers, request.baseline))
        return offers

    def _sold(self, buyers: Buyers, setting: Setting, *, worst: bool = False) -> list[int]:
        parts = [replace(part, ties_help=False) if worst else part for part in self._parts(buyers)]
        by_part = [PlainRun(part, buyers, setting).sold() for part in parts]
        return list(map(sum, zip(*by_part, strict=True)))

    def _profit(self, buyers: Buyers, setting: Setting, *, worst: bool = False) -> Fraction:
        """Summed over the examples, with their whole weights."""
        return self._catalogue(buyers).profit(self._sold(buyers, setting, worst=worst), setting)


def checked_cost(cost: object, what: str) -> Fraction:
    if (number := exact(cost, what)) < 0:
        raise InputError(f"{what} is {as_text(number)}, but a cost cannot be negative")
    return number


def _scored(offers: dict[str, Offer], buyers: Buyers) -> dict[str, Scored]:
    return {
        name: Scored(setting, profit / buyers.total_weight)
        for name, (setting, profit) in offers.items()
    }
