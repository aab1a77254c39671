"""Special searches for item prices: with no bundles, and with one product a buyer."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations

from exactune._solve import Scored
from exactune.geometry.internal import Form, constraints_of
from exactune.pricing._optimisers import SeparableSolver
from exactune.pricing._scope import Formulation
from exactune.pricing._search import BoxSearch

# With more, the best prices without bundles can take long to prove.
_MAX_PROVED_ITEMS = 4
# The work for each second of the time limit, up to so many. It takes about a quarter of one.
_BASELINE_WORK = 50_000_000
_BASELINE_SECONDS = 20


def without_bundles(formulation: Formulation, *, is_separable: bool) -> Scored | None:
    """Find prices for the items alone. The domain's `follows` put the bundles out of reach.

    Many items that compete get a fixed amount of work, which leaves time for the main search.
    """
    catalogue, domain, runner = (
        formulation.catalogue,
        formulation.domain,
        formulation.problem.runner,
    )
    count, options = len(catalogue.names) - len(domain.follows), catalogue.options
    plain = [o for o, units in enumerate(options) if o and not any(units[count:])]
    alone = replace(formulation, catalogue=catalogue.only(*plain))
    if count <= _MAX_PROVED_ITEMS:
        return BoxSearch.optimum(alone)
    if is_separable:
        parts = [catalogue.only(option) for option in plain if sum(options[option]) == 1]
        prices, score = SeparableSolver(formulation, parts, None).search()
        return Scored(prices | {name: domain.highest(name) for name in domain.follows}, score)
    seconds = min(runner.time_limit or _BASELINE_SECONDS, _BASELINE_SECONDS)
    search = BoxSearch(alone)
    search.advance(runner.check, int(seconds * _BASELINE_WORK), runner.threads)
    return search.incumbent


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
    singly = (option for option, units in enumerate(catalogue.options) if sum(units) == 1)
    return replace(
        formulation.narrowed(order=_consistency(masks)), catalogue=catalogue.only(*singly)
    )


def _consistency(masks: Sequence[int]) -> list[Form]:
    """Return forms that say: a set costs no more than its two parts, or than a larger set."""

    def excess(dearer: Sequence[int], cheaper: int) -> Form:
        return (Fraction(0), *(Fraction((mask in dearer) - (mask == cheaper)) for mask in masks))

    splits = [excess([a, b], a | b) for a, b in combinations(masks, 2) if not a & b]
    nested = [(a, b) for a, b in permutations(masks, 2) if a & b == b]
    return splits + [excess([a], b) for a, b in nested if (a ^ b).bit_count() == 1]
