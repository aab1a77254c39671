"""The stable setting: prices for new buyers, which rest on no tie and on no single buyer.

The optimum lies exactly on some buyers' values, and new buyers have slightly different ones. So
each buyer gets *look-alikes*, whose values are theirs times a random factor, and the prices are
searched again with every tie against the seller. That is kernel smoothing.

Smoothing harms where many buyers name the same amount, as in surveys. The buyers themselves then
show a clear loss, and the stable setting is the optimum made safe: a step or so lower.
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from exactune._errors import LimitError
from exactune._numbers import Setting
from exactune._solve import Problem, whole_weights
from exactune.pricing._amounts import Amounts
from exactune.pricing._examples import Buyers
from exactune.pricing._objective import PriceObjective, domain_of, objective_of
from exactune.pricing._sales import Sales
from exactune.pricing._solvers._formulation import PriceDomain
from exactune.pricing._solvers._local_search import MARKET_EFFORT

# The work of each local search, in seconds of a typical core.
_WORK = 0.025
# The share that may come off a price to settle ties.
_SHARE_OFF = Fraction(1, 250)
# Safe prices may lose this share of the profit. Among many buyers, a few are indifferent at any
# prices, and they may account for the second share.
_SLIGHT_LOSS, _FEW_TIES = Fraction(3, 100), Fraction(1, 500)
# A buyer gets as many look-alikes as fit into so many choices of options, within these limits.
_MOST_CHOICES, _FEWEST_ALIKE, _MOST_ALIKE = 40_000, 3, 8
# Together, a buyer's look-alikes weigh this many times as much as the buyer.
_ALIKE_WEIGHT = 3
# The factors' logarithms reach this share of the buyers' relative spread, up to the limit.
_REACH, _MOST_REACH = 0.65, 0.32
# Fewer different buyers than this show no spread.
_FEWEST_BUYERS = 8
# A loss of this many standard errors on the buyers themselves is clear.
_CLEAR_LOSS = 2


def stable_prices(problem: Problem, best: Setting, seed: int) -> Setting | None:
    """Return the prices for new buyers, given the `best` ones for a problem's own."""
    # `strict` is the problem with every tie against the seller.
    strict = objective_of(problem).under_worst_ties(problem, best)
    if (safe := _made_safe(problem, strict, best)) is None:
        return None
    with suppress(LimitError):
        if smoothed := _with_look_alikes(strict, seed):
            smooth = _climbed(smoothed, safe)
            if strict.is_feasible(smooth) and not _loses_clearly(strict, smooth, safe):
                return slightly_lower(problem, smooth) or safe
    return safe


def slightly_lower(problem: Problem, setting: Setting) -> Setting | None:
    """Return these prices or, if they rest on ties, any safe ones that earn nearly as much."""
    sales = objective_of(problem).sales(problem, setting)
    if not sales.rests_on_ties:
        return setting
    if setting not in (domain := domain_of(problem)):
        # The user's present prices need not keep to the limits.
        domain = replace(domain, space=problem.algorithm.space)
    below = _just_below(domain.in_steps(setting), sales)
    is_allowed = below.setting in domain and problem.objective.allows(problem, below.setting)
    loss, size = sales.profit() - below.profit(), abs(sales.profit())
    from_ties = sales.at(below.setting).profit() - below.profit()
    is_close = loss <= _SLIGHT_LOSS * size and from_ties <= _FEW_TIES * size
    return below.setting if is_allowed and is_close else None


def _made_safe(problem: Problem, strict: Problem, setting: Setting) -> Setting | None:
    """Return allowed prices close by that do best under worst ties."""
    sales = objective_of(problem).sales(problem, setting)
    if not sales.rests_on_ties:
        return setting
    below = _just_below(domain_of(strict), sales)
    found = [sales.under_worst_ties, below]
    if (climbed := _climbed(strict, below.setting)) != below.setting:
        found.append(below.at(climbed))
    allowed = (each for each in found if strict.is_feasible(each.setting))
    return best.setting if (best := max(allowed, key=Sales.profit, default=None)) else None


def _just_below(domain: PriceDomain, sales: Sales) -> Sales:
    """Return the sales under worst ties at slightly lower prices, which win those buyers over.

    One step off each price settles most ties. A share off each also settles those between two
    products, in favour of the dearer.
    """
    lowered = (domain.lowered(sales.setting, share) for share in (Fraction(0), _SHARE_OFF))
    return max(map(sales.under_worst_ties.at, lowered), key=Sales.profit)


def _climbed(problem: Problem, start: Setting) -> Setting:
    """Return the best prices of a brief local search. With many buyers there is no time for one."""
    if search := objective_of(problem).local_search(problem, start):
        for _ in range(int(_WORK / search.line_work)):
            start = search.step().setting
    return start


def _with_look_alikes(problem: Problem, seed: int) -> Problem | None:
    """Return the problem with the buyers' look-alikes, or None if those would not help."""
    seller, buyers = objective_of(problem).algorithm, objective_of(problem).examples
    stated = (buyers.stated or buyers).weighted(problem.weights).without_zero_weights()
    values, (count, width) = stated.values, stated.values.shape
    options = len(seller.catalogue(buyers).options) * len(seller.parts(buyers))
    effort = MARKET_EFFORT if stated.largest_example > 1 else 1
    alike = min(_MOST_CHOICES // (count * options * effort), _MOST_ALIKE)
    # Many buyers need no smoothing. And where most have a twin, new ones will repeat them too.
    if alike < _FEWEST_ALIKE or len(np.unique(values, axis=0)) < max(_FEWEST_BUYERS, count / 2):
        return None
    highest = values.max(axis=1).clip(min=0)
    reach = min(_REACH * highest.std() / max(highest.mean(), 1), _MOST_REACH)
    # A buyer's look-alikes are evenly spaced from -1 to 1, after a random shift.
    places = (np.arange(alike)[:, None] + np.random.default_rng(seed).random(count)) * 2 / alike - 1
    percents = np.rint(100 * np.exp(reach * np.vstack([np.zeros(count), places]))).astype(np.int64)
    sizes, own = np.tile(stated.sizes, alike + 1), stated.weights.astype(object)
    weights = whole_weights(np.r_[alike * own, np.tile(_ALIKE_WEIGHT * own, alike)], len(sizes))
    scaled = Amounts((percents[:, :, None] * values).reshape(-1, width), stated.unit / 100)
    everyone = replace(Buyers.of(scaled, sizes, stated.quantities), weights=weights)
    objective = PriceObjective(seller, seller.choosing(everyone))
    return replace(problem, objective=objective, weights=weights, cache={})


def _loses_clearly(problem: Problem, setting: Setting, other: Setting) -> bool:
    """Say whether some prices earn less than the others by more than the noise."""
    own, others = (problem.objective.statistics(problem, each)[:, 0] for each in (setting, other))
    loss = problem.shares @ (others - own)
    return bool(loss > _CLEAR_LOSS * np.linalg.norm(problem.shares * (others - own - loss)))
