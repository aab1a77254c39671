"""The two shortcuts in the search for item prices: one price at a time, and one product a buyer."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

from exactune.geometry.internal import Form, constraints_of
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._optimisers import Apart
from exactune.pricing._scope import Scope
from exactune.pricing._search import ScopeSearch


def one_at_a_time(parts: Sequence[Catalogue], buyers: Buyers, scope: Scope) -> Apart:
    """Return the search for items that are bought with no regard to each other."""
    lowest = {name: scope.lowest(name) for name in scope.space.names}
    searches, ceilings = {}, {}
    for item, (name, part) in enumerate(zip(lowest, parts, strict=True)):
        others = {other: price for other, price in lowest.items() if other != name}
        searches[name] = partial(ScopeSearch, part, buyers, replace(scope, follows=others))
        count = min(buyers.largest_example, part.supply[item]) if part.supply else 1
        margin = buyers.highest * buyers.unit - part.costs[item]
        ceilings[name] = buyers.total_weight * count * max(margin, Fraction(0))
    return Apart(searches, ceilings)


def with_one_product_each(
    catalogue: Catalogue, scope: Scope, masks: Sequence[int]
) -> tuple[Catalogue, Scope]:
    """Narrow the search to prices at which nobody gains by combining products, if that is safe.

    Every set of items must be on sale, as `masks` has them. A set's price can then fall to that of
    the cheapest way to get it. Buyers pay what they paid before, and the seller hands over no more.
    That needs prices that are free to fall so, and ties that cannot bring back the costlier way.
    """
    names = catalogue.names
    can_fall = (
        not (constraints_of(scope.space) or scope.offsets)
        and not any(map(scope.lowest, names))
        and len({(scope.steps or {}).get(name) for name in names}) == 1
    )
    if not can_fall or (any(catalogue.costs) and not catalogue.ties_help):
        return catalogue, scope
    singly = (option for option, units in enumerate(catalogue.options) if sum(units) == 1)
    return catalogue.only(*singly), replace(scope, order=_consistency(masks))


def _consistency(masks: Sequence[int]) -> list[Form]:
    """Return forms that say: a set costs no more than its two parts, or than a larger set."""

    def excess(dearer: Sequence[int], cheaper: int) -> Form:
        return (Fraction(0), *(Fraction((mask in dearer) - (mask == cheaper)) for mask in masks))

    splits = [excess([a, b], a | b) for a, b in combinations(masks, 2) if not a & b]
    nested = [(a, b) for a, b in permutations(masks, 2) if a & b == b]
    return splits + [excess([a], b) for a, b in nested if (a ^ b).bit_count() == 1]
