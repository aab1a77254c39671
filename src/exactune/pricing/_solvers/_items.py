"""The special searches for items: one price at a time, no bundles, and one product a buyer.

A *product* is an item or a bundle. The prices of the items come first, and then the bundles'.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations

from exactune._numbers import Setting
from exactune._solve import Effort, Progress, Scored, Solution, Solver
from exactune.geometry.internal import Form, constraints_of
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._solvers._branch_and_bound import BoxSearch, StagedSolver, progress_of
from exactune.pricing._solvers._formulation import Formulation

# The most items whose best prices without bundles are proved, since more can take long.
_MAX_PROVED_ITEMS = 4
# More items get this much work for each second of the time limit, up to so many seconds.
_BASELINE_WORK, _BASELINE_SECONDS = 0.5, 20


class SeparableSolver(Solver):
    """Finds each price by itself, where items are bought with no regard to each other."""

    def __init__(
        self, formulation: Formulation, parts: Sequence[Catalogue], start: Scored | None
    ) -> None:
        """Prepare the search. `parts[i]` is the catalogue in which only item i is on sale."""
        self._formulation, self._parts, self._start = formulation, parts, start
        self._prices: Setting = {}
        # Each item's profit at its best price or, until that is known, an upper bound.
        self._profits: list[Fraction] = []
        buyers = formulation.buyers
        for item, part in enumerate(parts):
            count = min(buyers.largest_example, part.supply[item]) if part.supply else 1
            margin = buyers.highest * buyers.unit - part.costs[item]
            self._profits.append(count * max(margin, Fraction(0)))

    def run(self) -> None:
        with self._formulation.problem.runner.bar.shown("Searching"):
            self.search()

    def search(self) -> Scored:
        """Do the work of `run` without a progress bar, and return the best prices."""
        whole, lowest = self._formulation, self._formulation.domain.lowest_prices
        for item, (name, part) in enumerate(zip(lowest, self._parts, strict=False)):
            whole.problem.runner.check()
            others = {other: price for other, price in lowest.items() if other != name}
            alone = replace(whole, catalogue=part, gap=Fraction(0), pinned=others)
            # One price is always in reach, so its search is never given up.
            alone = replace(alone, problem=replace(whole.problem, effort=Effort()))
            solver = StagedSolver([BoxSearch(alone)], None)
            solver.search()
            solution = solver.solution()
            (setting,) = solution.settings
            self._prices[name], self._profits[item] = setting[name], Fraction(solution.bound)
        return Scored(self._prices, self._bound)

    def progress(self) -> Progress:
        return progress_of(self._bound, self._start)

    def solution(self) -> Solution:
        start, bound = self._start, self._bound
        if len(self._prices) == len(self._parts):
            return Solution.at(Scored(self._prices, bound))
        if start is None:
            return Solution(bound)
        # The prices that are done earn their most, so the whole earns no less than the start.
        return Solution(bound, [start.setting | self._prices], (start.score, bound))

    @property
    def _bound(self) -> Fraction:
        return sum(self._profits, Fraction(0))


def without_bundles(formulation: Formulation, *, is_separable: bool) -> Scored | None:
    """Find prices for the items alone. The `pinned` prices put the bundles out of reach.

    Many items that compete get a fixed amount of work, which leaves time for the main search.

    `is_separable` says that each item's best price is independent of the others.
    """
    catalogue, domain, pinned = formulation.catalogue, formulation.domain, formulation.pinned
    count, options = len(catalogue.names) - len(pinned), catalogue.options
    # The first `count` prices are the items'. These options pay no other.
    plain = [o for o, units in enumerate(options) if o and not any(units[count:])]
    alone = replace(formulation, catalogue=catalogue.only(*plain))
    if count <= _MAX_PROVED_ITEMS:
        return BoxSearch.optimum(alone)
    if is_separable:
        parts = [catalogue.only(option) for option in plain if sum(options[option]) == 1]
        prices, score = SeparableSolver(formulation, parts, None).search()
        return Scored(prices | {name: domain.highest(name) for name in pinned}, score)
    seconds = min(formulation.problem.runner.time_limit or _BASELINE_SECONDS, _BASELINE_SECONDS)
    return BoxSearch.optimum(alone, float(seconds) * _BASELINE_WORK)


def with_one_product_each(formulation: Formulation, masks: Sequence[int]) -> Formulation:
    """Narrow the search to prices at which nobody gains by combining products, if that is safe.

    Every set of items must be on sale, as `masks` has them. A set's price can then fall to that of
    the cheapest way to get it. Buyers pay what they paid before, and the seller hands over no more.
    That needs prices that are free to fall so, and ties that cannot bring back the costlier way.
    """
    catalogue, domain = formulation.catalogue, formulation.domain
    names = catalogue.names
    can_fall = (
        not (constraints_of(domain.space) or domain.offsets)
        and not any(map(domain.lowest, names))
        and len({(domain.steps or {}).get(name) for name in names}) == 1
    )
    if not can_fall or (any(catalogue.costs) and not catalogue.ties_help):
        return formulation
    singly = catalogue.only(*(o for o, units in enumerate(catalogue.options) if sum(units) == 1))
    return replace(formulation, catalogue=singly, cutting_planes=_consistency(masks))


def _consistency(masks: Sequence[int]) -> list[Form]:
    """Return forms that say: a set costs no more than its two parts, or than a larger set."""

    def excess(dearer: Sequence[int], cheaper: int) -> Form:
        """Return the sum of the prices of the sets `dearer`, less the price of `cheaper`."""
        return (Fraction(0), *(Fraction((mask in dearer) - (mask == cheaper)) for mask in masks))

    splits = [excess([a, b], a | b) for a, b in combinations(masks, 2) if not a & b]
    nested = [(a, b) for a, b in permutations(masks, 2) if a & b == b]
    # Sets that differ by one item are enough, since the other inequalities follow from those.
    return splits + [excess([a], b) for a, b in nested if (a ^ b).bit_count() == 1]
