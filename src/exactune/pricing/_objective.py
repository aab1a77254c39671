"""The objective of both pricing families: the profit per example.

The `Seller` knows what buyers choose and which search suits them, and `PriceObjective` offers that
to the shared code. A price's *ceiling* is the amount above which nobody pays it, where its range is
cut off. Prices without a step are called *real*.
"""

import math
import time
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import cast

import numpy as np

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Floats, Setting
from exactune._solve import (
    Affine,
    Baselines,
    Goal,
    Objective,
    Problem,
    Request,
    Scored,
    Solver,
    Tiling,
    cached_by_weights,
)
from exactune.geometry.internal import centre_of, constraints_of, ranges_of
from exactune.pricing._amounts import percentage
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._examples import Buyers
from exactune.pricing._sales import Sales
from exactune.pricing._seller import BaselineSearch, Seller
from exactune.pricing._solvers._cells import PriceCells, VertexSolver
from exactune.pricing._solvers._formulation import Formulation, PriceDomain
from exactune.pricing._solvers._local_search import LocalSearch

# Buyers times options that a picture weighs at each point. Beyond this it takes a sample.
_MAX_DRAWN_CHOICES = 8_000
# The work of a plain run for each option, and for each buyer's look at one, alone or in a market.
_OPTION_WORK, _CHOICE_WORK, _MARKET_CHOICE_WORK = 4e-5, 6e-9, 2e-7


class PriceObjective(Objective):
    """A seller's profit per example: per buyer or, with a supply, per market."""

    algorithm: Seller
    examples: Buyers
    # The searches of prices include every boundary.
    searches_faces = False

    def __init__(self, seller: Seller, buyers: Buyers) -> None:
        self.algorithm, self.examples, self.size = seller, buyers, len(buyers.weights)
        self._catalogue, self._parts = seller.catalogue(buyers), seller.parts(buyers)

    def problem(self, request: Request, goal: Goal) -> Problem:
        """Return the problem that the user asks for, or refuse one that no search could meet."""
        if goal is Goal.TUNE and self.algorithm.ties == "worst" and request.step is None:
            raise InputError(
                "with ties against the seller, real prices can always come closer to a tie and "
                "earn more; pass a step, such as step=0.01"
            )
        problem = Problem.of(self, PriceDomain.of(self.algorithm.space, request), request)
        problem = self._own(problem, self.examples if goal is Goal.PARTITION else None)
        if goal is Goal.TUNE and self.algorithm.min_share:
            self._check_the_share(problem)
        return problem

    @cached_by_weights
    def _buyers(self, problem: Problem) -> Buyers:
        """Return the buyers under the problem's weights, without those of weight 0."""
        return self.examples.weighted(problem.weights).without_zero_weights()

    def _own(self, problem: Problem, buyers: Buyers | None = None) -> Problem:
        """Return a problem with this objective, and with each price's range ending at its ceiling.

        The ceilings are for these `buyers`, or by default for those who have a weight.
        """
        ceilings = self.algorithm.ceilings(buyers or self._buyers(problem))
        return replace(problem, objective=self, domain=domain_of(problem).up_to(ceilings))

    def _formulation(self, problem: Problem, gap: Fraction = Fraction(0)) -> Formulation:
        return Formulation(problem, self._catalogue, self._buyers(problem), domain_of(problem), gap)

    # The score.

    def sales(self, problem: Problem, setting: Setting) -> Sales:
        """Return the plain run under the problem's weights, with all amounts per example."""
        buyers, check = self._buyers(problem), problem.runner.check
        return Sales(self.algorithm, buyers, setting, Fraction(1, buyers.total_weight), check)

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        return self.sales(problem, setting).profit()

    def statistics(self, problem: Problem, setting: Setting) -> Floats:
        profits = np.zeros((self.size, 1))
        profits[problem.weights > 0, 0] = self.sales(problem, setting).profits()
        return profits

    def ideal(self, problem: Problem) -> float:
        """Leave the bound to the solvers, which find a finite one however early they stop."""
        return math.inf

    def baselines(self, problem: Problem) -> Baselines:
        """Return the searches for the best prices of simpler kinds, such as a flat fee."""

        def best_if_allowed(search: BaselineSearch) -> Scored | None:
            with suppress(_native.TooManyCellsError):
                if (best := search()) and self.allows(problem, best.setting):
                    return best
            return None

        searches = self.algorithm.baseline_searches(self._formulation(problem))
        return {name: partial(best_if_allowed, search) for name, search in searches.items()}

    def rests_on_a_tie(self, problem: Problem, answer: Scored) -> bool:
        return self.sales(problem, answer.setting).rests_on_ties

    def run_work(self, problem: Problem) -> float:
        options = sum(len(part.options) for part in self._parts)
        choice = _CHOICE_WORK if self._catalogue.supply is None else _MARKET_CHOICE_WORK
        return options * (_OPTION_WORK + choice * len(self.examples.values))

    def run_seconds(self, problem: Problem) -> float:
        """Time a plain run on a hundredth of the markets. Without markets, one takes no time."""
        buyers = self._buyers(problem)
        if buyers.largest_example == 1 or not (count := len(buyers.weights) // 100):
            return 0
        sample = buyers.weighted(buyers.weights * (np.arange(len(buyers.weights)) < count))
        ranges = ranges_of(problem.space).items()
        # Each price is tried a quarter of the way up its range.
        typical = {name: (3 * low + high) / 4 for name, (low, high) in ranges}
        sample, began = sample.without_zero_weights(), time.monotonic()
        with suppress(LimitError):
            Sales(self.algorithm, sample, typical).profit()
        return 100 * (time.monotonic() - began)

    # The share of the buyers who are served, and variants of a problem.

    def allows(self, problem: Problem, setting: Setting) -> bool:
        """Say whether the prices serve at least `min_share` of the buyers."""
        least = self.algorithm.min_share
        return not least or self.sales(problem, setting).share_served >= least

    def greatest_share(self, problem: Problem) -> Fraction:
        """Return the most that allowed prices serve. A higher price never wins a buyer."""
        return self.sales(problem, domain_of(problem).lowest_prices).share_served

    def serving(self, problem: Problem, share: Fraction) -> Problem:
        """Return the problem with another `min_share`."""
        # A share counts whole buyers, so it can turn values for items into values for baskets.
        seller = self.algorithm.serving(share)
        buyers = seller.choosing(self.examples.stated or self.examples)
        return PriceObjective(seller, buyers)._own(replace(problem, method="auto"))

    def under_worst_ties(self, problem: Problem, setting: Setting) -> Problem:
        """Return the problem with every tie against the seller, on a step to suit these prices."""
        problem = replace(problem, domain=domain_of(problem).in_steps(setting), method="auto")
        return PriceObjective(self.algorithm.with_worst_ties(), self.examples)._own(problem)

    def solves_folds(self, problem: Problem) -> bool:
        """Leave a fold to the local search, unless its proof is about as quick."""
        are_apart = self.algorithm.are_bought_apart and not constraints_of(problem.space)
        # Under a `min_share`, real prices may have no best.
        has_a_best = bool(problem.domain.steps) or not self.algorithm.min_share
        is_simple = are_apart or (len(problem.reduced.free) <= 2 and not self._catalogue.supply)
        return is_simple and has_a_best and super().solves_folds(problem)

    def fold(self, problem: Problem) -> Problem:
        """Adapt a problem to new weights, such as those of a fold in cross-validation."""
        problem = replace(problem, domain=replace(domain_of(problem), is_for_a_fold=True))
        if least := self.algorithm.min_share:
            # A part of the buyers may not reach the share that all of them do.
            return self.serving(problem, min(least, self.greatest_share(problem)))
        return self._own(problem)

    def _check_the_share(self, problem: Problem) -> None:
        """Refuse a `min_share` that no prices reach, or that the method cannot handle."""
        if problem.method != "auto" and any(self._catalogue.costs):
            raise InputError(
                f"method={problem.method!r} cannot be combined with both min_share and costs; "
                "leave out the method"
            )
        # Without prices on the step, the search has the better message.
        lowest, least = domain_of(problem).lowest_prices, self.algorithm.min_share
        is_in_range = all(lowest[n] <= high for n, (_, high) in ranges_of(problem.space).items())
        if is_in_range and (most := self.greatest_share(problem)) < least:
            raise InputError(
                f"no prices reach a min_share of {percentage(least)}: even at the lowest that are "
                f"allowed, only {percentage(most)} of the buyers buy from us; "
                "ask for a smaller share"
            )

    # The proof.

    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        """Return the seller's own solver or, for a method of the paper, one that tries vertices."""
        lowest = domain_of(problem).lowest_prices
        if start is None and self.algorithm.min_share and problem.is_feasible(lowest):
            start = Scored(lowest, problem.score(lowest))
        own = partial(self.algorithm.solver, self._formulation(problem, problem.gap))
        if problem.method == "auto":
            return own(start)
        cells = PriceCells(self._parts, self._buyers(problem), problem.method, problem.runner)
        return VertexSolver(problem, cells.vertices(problem.reduced), start, own)

    def tiling(self, problem: Problem) -> Tiling:
        """Return the cells in which no choice changes, each with its profit as an affine form."""
        seller, reduced, catalogue = self.algorithm, problem.reduced, self._catalogue
        buyers = self.examples.weighted(problem.weights)
        cells = PriceCells(self._parts, buyers, problem.method, problem.runner).within(reduced)

        def score(leaf: int) -> Affine:
            sold = Sales(seller, buyers, reduced.setting(centre_of(cells.cell(leaf)))).sold
            return catalogue.as_affine(sold, -catalogue.cost(sold), buyers.total_weight)

        def outcome(setting: Setting) -> object:
            payment = partial(catalogue.as_affine, constant=Fraction(0))
            purchases = Sales(seller, buyers, setting).purchases_paying(payment)
            return purchases[0] if catalogue.supply is None else tuple(purchases)

        # `cells` numbers each cell by a `leaf`. Only a single example has an outcome to show.
        return Tiling(reduced, cells, score, outcome if self.size == 1 else None)

    # The primal heuristic.

    def trial_domain(self, problem: Problem) -> PriceDomain:
        """Try real prices in the unit of the buyers' values, where the best ones mostly lie."""
        domain = domain_of(problem)
        return domain if domain.steps else domain.with_common_step(self.examples.unit)

    def strategy(self, problem: Problem, start: Scored | None) -> LocalSearch | None:
        return self.local_search(problem, start.setting if start else None)

    def local_search(self, problem: Problem, start: Setting | None) -> LocalSearch | None:
        """Return the search for good prices without a proof, if there is one for these buyers."""
        choosers = self.algorithm.choosers(self._buyers(problem))
        if not problem.reduced.free or choosers is None:
            return None
        return LocalSearch(replace(self._formulation(problem), buyers=choosers), start)

    # Pictures.

    def surface(self, problem: Problem, settings: Floats) -> Floats:
        """Estimate the score at each row of `settings`, in floats, for a picture."""
        shares, total = problem.shares, np.zeros(len(settings))
        if np.count_nonzero(shares) > (most := self._most_drawn):
            shares = np.random.default_rng(0).multinomial(most, shares) / most
        return sum((_earned(part, self.examples, shares, settings) for part in self._parts), total)

    def surface_caveat(self, problem: Problem) -> str:
        caveats = []
        if np.count_nonzero(problem.weights) > (most := self._most_drawn):
            caveats.append(f"The picture is estimated from a sample of {most:,} examples.")
        if self.algorithm.min_share:
            caveats.append("The picture also shows prices that serve too few buyers.")
        return " ".join(caveats)

    @cached_property
    def _most_drawn(self) -> int:
        """The most examples that a picture weighs."""
        choices = self.examples.largest_example * sum(len(part.options) for part in self._parts)
        return max(_MAX_DRAWN_CHOICES // choices, 1)


def objective_of(problem: Problem) -> PriceObjective:
    return cast(PriceObjective, problem.objective)


def domain_of(problem: Problem) -> PriceDomain:
    return cast(PriceDomain, problem.domain)


def _earned(part: Catalogue, buyers: Buyers, shares: Floats, settings: Floats) -> Floats:
    """Return the mean profit from one catalogue at each row of prices, in floats.

    `shares` are the examples' weights, which add up to 1.
    """
    # `units` has a row per option. `payments` and `profits` are settings by options.
    units = np.array(part.options, dtype=float)
    payments = settings @ units[:, : len(part.names)].T
    profits = payments - units @ np.array(part.costs, dtype=float)
    # Ties are settled buyer by buyer: an option seems cheaper, or under worst ties dearer, by a
    # tiny share of its profit.
    felt_payments = payments - (1e-9 if part.ties_help else -1e-9) * profits
    total, rows = np.zeros(len(settings)), np.arange(len(settings))
    for example in np.flatnonzero(shares).tolist():
        stock = (
            None if part.supply is None else np.tile(part.supply, (len(settings), 1)).astype(float)
        )
        for row in buyers.example(example):
            values = np.array([0, *(row[c] for c in part.columns[1:])]) * float(buyers.unit)
            utilities = values - felt_payments
            if stock is not None:
                # Rule out the options that need an item which is sold out.
                utilities[(stock == 0) @ (units.T > 0)] = -np.inf
            chosen = utilities.argmax(axis=1)
            total += shares[example] * profits[rows, chosen]
            if stock is not None:
                stock -= units[chosen]
    return total
