"""Special searches for item prices: one price at a time, no bundles, and one product a buyer."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

from exactune._runtime import Runner
from exactune.geometry.internal import Form, constraints_of
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._optimisers import Apart
from exactune.pricing._scope import Scope
from exactune.pricing._search import Offer, ScopeSearch, best_offer

# With more, the best prices without bundles can take long to prove.
_MAX_PROVED_ITEMS = 4
# The work for each second of the time limit, up to so many. It takes about a quarter of one.
_BASELINE_WORK = 50_000_000
_BASELINE_SECONDS = 20


def one_at_a_time(parts: Sequence[Catalogue], buyers: Buyers, scope: Scope) -> Apart:
    """Return the search for items that are bought with no regard to each other.

    `parts` has a catalogue for each of the first prices.
    """
    lowest = {name: scope.lowest(name) for name in scope.space.names}
    searches, ceilings = {}, {}
    for item, (name, part) in enumerate(zip(lowest, parts, strict=False)):
        others = {other: price for other, price in lowest.items() if other != name}
        searches[name] = partial(ScopeSearch, part, buyers, replace(scope, follows=others))
        count = min(buyers.largest_example, part.supply[item]) if part.supply else 1
        margin = buyers.highest * buyers.unit - part.costs[item]
        ceilings[name] = buyers.total_weight * count * max(margin, Fraction(0))
    return Apart(searches, ceilings)


def without_bundles(
    catalogue: Catalogue, buyers: Buyers, scope: Scope, runner: Runner, *, are_apart: bool
) -> Offer | None:
    """Find prices for the items alone. The scope's `follows` put the bundles out of reach.

    Many items that compete get a fixed amount of work, which leaves time for the main search.
    """
    count, options = len(catalogue.names) - len(scope.follows), catalogue.options
    plain = [o for o, units in enumerate(options) if o and not any(units[count:])]
    search = partial(ScopeSearch, catalogue.only(*plain), buyers, scope)
    if count <= _MAX_PROVED_ITEMS:
        return best_offer(search, runner)
    if are_apart:
        parts = [catalogue.only(option) for option in plain if sum(options[option]) == 1]
        (apart := one_at_a_time(parts, buyers, scope)).run(runner)
        offer, _ = apart.conclude(runner)
        dearest = {name: scope.highest(name) for name in scope.follows}
        return offer and Offer(offer.setting | dearest, offer.profit)
    seconds = min(runner.time_limit or _BASELINE_SECONDS, _BASELINE_SECONDS)
    (own := search()).advance(runner.check, int(seconds * _BASELINE_WORK), runner.threads)
    return own.best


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
