"""Tuning prices, as a problem for the search that all families share."""

import math
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting
from exactune._runtime import Runner
from exactune._solve import (
    Affine,
    Claim,
    Goal,
    Landscape,
    Outlook,
    Problem,
    Proof,
    Request,
    Scored,
    Tiling,
    group_numbers,
    whole_weights,
)
from exactune.geometry.internal import Frame, centre_of, ranges_of
from exactune.pricing._buyers import Buyers
from exactune.pricing._cells import PriceCells
from exactune.pricing._landscape import PriceLandscape
from exactune.pricing._money import percentage
from exactune.pricing._optimisers import AmongCorners, Optimiser
from exactune.pricing._scope import price_scope
from exactune.pricing._search import Offer
from exactune.pricing._seller import BaselineSearch, Seller


class PriceProblem(Problem):
    """A seller, weighted buyers and the allowed prices. The score is the profit per example."""

    algorithm: Seller

    def __init__(self, seller: Seller, request: Request, goal: Goal) -> None:
        if goal is Goal.TUNE and seller.ties == "worst" and request.step is None:
            raise InputError(
                "with ties against the seller, real prices can always come closer to a tie and "
                "earn more; pass a step, such as step=0.01"
            )
        if isinstance(given := request.examples, Buyers):
            everyone = replace(given, weights=whole_weights(request.weights, len(given.weights)))
        else:
            everyone = seller.buyers(given, request.weights)
        count, groups = len(everyone.weights), request.groups
        self.algorithm, self.everyone, self.weights = seller, everyone, everyone.weights
        self.groups = np.arange(count) if groups is None else group_numbers(groups, count)
        self.request = replace(
            request,
            examples=everyone,
            weights=None if request.weights is None else everyone.weights.tolist(),
            groups=None if groups is None else self.groups.tolist(),
        )
        self._buyers = buyers = everyone if goal is Goal.PARTITION else everyone.that_count()
        self._scope = price_scope(
            seller.space,
            seller.ceilings(buyers),
            request.limits,
            request.where,
            request.step,
            request.offset,
        )
        self.space, self.steps = self._scope.space, self._scope.steps
        if goal is Goal.TUNE and seller.min_share:
            self._check_the_share()
        if goal is Goal.TUNE and self.is_open_ended:
            warnings.warn(
                "there are probably too many prices for a proof; pass time_limit or gap, or press "
                "Ctrl-C, to get the best prices found and a bound",
                stacklevel=6,
            )

    def _check_the_share(self) -> None:
        seller = self.algorithm
        if self.request.method != "auto" and any(seller.catalogue(self._buyers).costs):
            raise InputError(
                f"method={self.request.method!r} cannot be combined with both min_share and costs; "
                "leave out the method"
            )
        # Without prices on the step, the search has the better message.
        is_in_range = all(
            self._scope.lowest(n) <= high for n, (_, high) in ranges_of(self.space).items()
        )
        if is_in_range and (most := self.greatest_share) < seller.min_share:
            raise InputError(
                f"no prices reach a min_share of {percentage(seller.min_share)}: even at the "
                f"lowest that are allowed, only {percentage(most)} of the buyers buy from us; "
                "ask for a smaller share"
            )

    @property
    def _lowest_prices(self) -> Setting:
        return {name: self._scope.lowest(name) for name in self.space.names}

    @property
    def greatest_share(self) -> Fraction:
        """The largest share that allowed prices serve. A higher price never wins a buyer."""
        return self.algorithm.share_served(self._buyers, self._lowest_prices)

    def is_searched(self, setting: Setting) -> bool:
        return self._scope.holds(setting) and self.may_be_advised(setting)

    def may_be_advised(self, setting: Setting) -> bool:
        least = self.algorithm.min_share
        return not least or self.algorithm.share_served(self._buyers, setting) >= least

    @property
    def is_open_ended(self) -> bool:
        return self.runner.time_limit is None and self._is_hopeless

    @property
    def _is_hopeless(self) -> bool:
        provable = self.algorithm.provable_buyers(self._buyers, self._scope)
        return not self.request.gap and len(self._buyers.values) > provable

    @property
    def run_seconds(self) -> float:
        """The estimated time of a plain run, from a hundredth of the markets. Others count as 0."""
        buyers, count = self._buyers, len(self._buyers.weights) // 100
        if buyers.largest_example == 1 or not count:
            return 0
        sample = replace(buyers, weights=buyers.weights * (np.arange(len(buyers.weights)) < count))
        middle = {name: (3 * low + high) / 4 for name, (low, high) in ranges_of(self.space).items()}
        sample, began = sample.that_count(), time.monotonic()
        with suppress(LimitError):
            self.algorithm.profit(sample, middle)
        return 100 * (time.monotonic() - began)

    def score(self, setting: Setting) -> Fraction:
        profit = self.algorithm.profit(self._buyers, setting, self.runner.check)
        return profit / self._buyers.total_weight

    def baselines(self) -> dict[str, Setting | Callable[[], Scored | None]]:
        kinds = self.algorithm.simpler_kinds(self._buyers, self._scope)
        return {name: partial(self._best_of_a_kind, search) for name, search in kinds.items()}

    def _best_of_a_kind(self, search: BaselineSearch) -> Scored | None:
        """Return the best prices of a simpler kind, or None if it has none or too many ties."""
        try:
            offer = search(self.runner)
        except _native.TooManyCellsError:
            return None
        if offer is None or not self.may_be_advised(offer.setting):
            return None
        return Scored(offer.setting, offer.profit / self._buyers.total_weight)

    def landscape(self) -> Landscape:
        return PriceLandscape(self.algorithm, self._buyers, self._scope, self.score, self.runner)

    def proof(self, start: Scored | None) -> Proof:
        seller, buyers = self.algorithm, self._buyers
        optimiser = seller.optimiser(buyers, self._scope, self.request.gap)
        if self.request.method != "auto":
            cells = PriceCells(seller.parts(buyers), buyers, self.request.method, self.runner)
            optimiser = AmongCorners(
                lambda: filter(self.is_searched, cells.corners(Frame(self.space))),
                partial(seller.profit, buyers, check=self.runner.check),
                optimiser,
            )
        if start is None and seller.min_share and self.is_searched(lowest := self._lowest_prices):
            start = Scored(lowest, self.score(lowest))
        optimiser.best = start and Offer(start.setting, start.score * buyers.total_weight)
        return _PriceProof(
            optimiser, self.runner, buyers.total_weight, self._is_hopeless, self.may_be_advised
        )

    def rests_on_a_tie(self, answer: Scored, *, is_hurried: bool) -> bool:
        """Say whether the profit falls when ties go against the seller."""
        seller, buyers = self.algorithm, self._buyers
        return (
            seller.ties == "seller"
            and seller.profit(buyers, answer.setting, self.runner.check, worst=True)
            < answer.score * buyers.total_weight
        )

    def reweighted(self, weights: NDArray[Any], runner: Runner) -> Self:
        request = replace(self.request, weights=weights.tolist(), groups=None, runner=runner)
        problem = type(self)(self.algorithm, request, Goal.SCORE)
        if self.algorithm.min_share:
            # A part of the buyers may not reach the share that all of them do.
            share = min(self.algorithm.min_share, problem.greatest_share)
            problem.algorithm, _ = self.algorithm.serving(share, self.everyone)
        return problem

    def serving(self, share: Fraction, runner: Runner) -> Self:
        """Return the same problem with another `min_share`."""
        seller, buyers = self.algorithm.serving(share, self.everyone)
        request = replace(self.request, examples=buyers, runner=runner, method="auto")
        return type(self)(seller, request, Goal.SCORE)

    def tiling(self) -> Tiling:
        seller, buyers, frame = self.algorithm, self._buyers, Frame(self.space)
        parts = seller.parts(buyers)
        cells = PriceCells(parts, buyers, self.request.method, self.runner).within(frame)

        def score(leaf: int) -> Affine:
            sold = seller.sold(buyers, frame.setting(centre_of(cells.cell(leaf))))
            return parts[0].as_affine(sold, -parts[0].cost(sold), buyers.total_weight)

        def outcome(setting: Setting) -> object:
            payment = partial(parts[0].as_affine, constant=Fraction(0))
            purchases = seller.purchases(buyers, setting, payment)
            return purchases[0] if parts[0].supply is None else tuple(purchases)

        return Tiling(frame, cells, score, outcome if len(buyers.weights) == 1 else None)


@dataclass
class _PriceProof(Proof):
    """Runs an optimiser, and turns its total profits into profits per example."""

    optimiser: Optimiser
    runner: Runner
    total_weight: int
    is_hopeless: bool
    serves_enough: Callable[[Setting], bool]

    def run(self) -> None:
        with self.runner.bar.shown("Searching"):
            self.optimiser.run(self.runner)

    def outlook(self) -> Outlook:
        best, bound = self.optimiser.standing()
        profit = None if best is None else float(best.profit)
        most = max(float(bound), -math.inf if profit is None else profit) / self.total_weight
        return Outlook(most, profit and profit / self.total_weight, is_hopeless=self.is_hopeless)

    def conclude(self) -> Claim:
        offer, bound = self.optimiser.conclude(self.runner)
        most = bound / self.total_weight
        if offer is None:
            return Claim(most)
        if not self.serves_enough(offer.setting):
            # The search of real prices includes the edge of each region, where a tie lost a buyer.
            if self.runner.stop:
                return Claim(most)
            raise InputError(
                "this min_share with these costs needs a step, such as step=0.01: a buyer who is "
                "served at a loss must not be indifferent, and real prices can always come closer "
                "to that"
            )
        # Short of the optimum, a tie at real prices may add to what the search saw.
        return Claim(most, [offer.setting], (offer.profit / self.total_weight, most))
